/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/stitch/exposure.h"

#include <string.h>

#include "cuda/runtime/copy.h"
#include "cuda/runtime/scratch.h"
#include "cuda/runtime/step.h"

/* The constants were chosen by hand, and kernels-stitch exercises them. */
#define MAX_PROBES_PER_PAIR 1024

/* A probe reads a square of this many of the output's pixels each way. */
#define PROBE_SIDE 4

/* The seconds between two measurements of the overlaps, and the time constant of the gains. */
#define INTERVAL 0.1
#define TIME_CONSTANT 0.5

/* The factor on the vignetting's earlier sums at each measurement, and how fast its correction
 * follows the estimate, in stops a second. */
#define FORGETTING_FACTOR 0.97
#define VIGNETTING_SPEED 0.5

/* The gains and the vignetting are each measured with the other's last estimate. So for a new
 * camera, the first frame is measured this often. */
#define FIRST_ROUNDS 3

typedef struct {
  int camera[2];
} Pair;

static void
forget_probes (CuvExposure *self)
{
  g_clear_pointer (&self->pairs, g_array_unref);
  g_clear_pointer (&self->batches, cuv_block_free);
  g_clear_pointer (&self->sums, cuv_block_free);
  self->is_measuring = FALSE;
}

void
cuv_exposure_clear (CuvExposure *self)
{
  forget_probes (self);
  cuv_exposure_reset (self);
}

void
cuv_exposure_reset (CuvExposure *self)
{
  memset (self->balances, 0, sizeof self->balances);
  memset (self->targets, 0, sizeof self->targets);
  self->vignetting = (CuvVignetting){ 0 };
  self->fit = (CuvVignettingFit){ 0 };
  self->followed = 0;
}

/* A node counts for two cameras only if it lies in the region of one of them. Its weight grows
 * towards the middle of both frames. */
static float
weigh_node (const CuvSeams *seams, Pair pair, int node)
{
  const int a = pair.camera[0], b = pair.camera[1];

  if (cuv_seams_get_distance (seams, a, node) < 0 && cuv_seams_get_distance (seams, b, node) < 0)
    return 0;
  return seams->nodes[a][node].centrality * seams->nodes[b][node].centrality;
}

static void
add_batches (const CuvSeams *seams, Pair pair, GArray *batches)
{
  const int a = pair.camera[0], b = pair.camera[1],
            n_nodes = cuv_grid_count_nodes (seams->fields.grid);
  const CuvProbeBatch empty = { { a, b },
    { PROBE_SIDE * seams->camera[a].scale, PROBE_SIDE * seams->camera[b].scale } };
  int shared = 0, seen = 0, taken = 0;

  for (int i = 0; i < n_nodes; i++)
    shared += weigh_node (seams, pair, i) > 0;

  const int stride = cuv_divide_up (shared, MAX_PROBES_PER_PAIR);

  for (int i = 0; i < n_nodes && shared > 0; i++) {
    const float weight = weigh_node (seams, pair, i);

    if (weight == 0 || seen++ % stride != 0)
      continue;
    if (taken % CUV_TEAM_THREADS == 0)
      g_array_append_val (batches, empty);

    const CuvSpot first = seams->nodes[a][i].spot, second = seams->nodes[b][i].spot;

    g_array_index (batches, CuvProbeBatch, batches->len - 1).probe[taken++ % CUV_TEAM_THREADS] =
        (CuvStitchProbe){ { first, second },
          { cuv_camera_get_falloff_radius2 (&seams->camera[a], first),
              cuv_camera_get_falloff_radius2 (&seams->camera[b], second) },
          weight * (float) stride };
  }
}

gboolean
cuv_exposure_prepare (CuvExposure *self, CuvStream *stream, const CuvSeams *seams, GError **error)
{
  g_autoptr (GArray) batches = g_array_new (FALSE, FALSE, sizeof (CuvProbeBatch));

  if (!cuv_stream_wait (stream, error))
    return FALSE;
  forget_probes (self);
  self->cameras = seams->fields.cameras;
  self->followed &= seams->fields.cameras;
  self->pairs = g_array_new (FALSE, FALSE, sizeof (Pair));

  CUV_FOR_CAMERAS (first, seams->fields.cameras) {
    CUV_FOR_CAMERAS (second, seams->fields.cameras & CUV_CAMERAS_ABOVE (first)) {
      const Pair pair = { { first, second } };

      add_batches (seams, pair, batches);
      while (self->pairs->len < batches->len)
        g_array_append_val (self->pairs, pair);
    }
  }
  if (batches->len == 0)
    return TRUE;

  const gsize size = batches->len * sizeof (CuvProbeBatch);

  return cuv_block_reserve (&self->batches, stream->device, CUV_MEMORY_DEVICE, size, error)
      && cuv_block_reserve (&self->sums, stream->device, CUV_MEMORY_PINNED,
          batches->len * sizeof (float[CUV_BATCH_SUMS]), error)
      && cuv_copy_bytes (stream, CUV_COPY_UPLOAD_PAGEABLE, cuv_block_get_data (self->batches),
          batches->data, size, error);
}

static gboolean
start_measuring (
    CuvExposure *self, CuvStream *stream, const CuvStitchSource *sources, GError **error)
{
  self->seconds = 0;
  self->is_measuring = TRUE;
  if (self->pairs->len == 0)
    return TRUE;

  CuvProbeArgs args = { (CuvProbeBatch *) cuv_block_get_data (self->batches),
    (float (*)[CUV_BATCH_SUMS]) cuv_block_get_data (self->sums), self->fit.target };

  memcpy (args.sources, sources, sizeof args.sources);
  for (int i = 0; i < CUV_MAX_CAMERAS; i++) {
    self->is_gray[i] = sources[i].n_channels == 1;
    args.stops[i] = (float) (self->targets[i].log_gain[1] / G_LN2);
  }
  self->is_measuring =
      CUV_RUN_STEP (stream, cuv_stitch_probe, self->pairs->len, 1, CUV_TEAM_THREADS, args, error)
      && cuv_block_end (self->sums, stream, CUV_ACCESS_WRITE, error);
  return self->is_measuring;
}

/* A gray camera cannot tell colours apart, so its overlaps go by their luma. */
static CuvOverlapLevels
get_levels (const CuvExposure *self, Pair pair, const double *sums)
{
  const gboolean by_luma = self->is_gray[pair.camera[0]] || self->is_gray[pair.camera[1]];
  CuvOverlapLevels levels = { { pair.camera[0], pair.camera[1] }, sums[CUV_PROBE_SUMS - 1] };

  for (gsize i = 0; i < 2; i++) {
    const double *own = sums + CUV_PROBE_CAMERA_SUMS * i, green = own[1] / levels.weight;

    for (int c = 0; c < 3; c++)
      levels.mean[i][c] =
          (by_luma ? 0.299 * own[0] + 0.587 * own[1] + 0.114 * own[2] : own[c]) / levels.weight;
    levels.contrast[i] = sqrt (fmax (own[3] / levels.weight - green * green, 0));
  }
  return levels;
}

static gboolean
finish_measuring (CuvExposure *self, double forgetting_factor, GError **error)
{
  const Pair *pairs = (Pair *) self->pairs->data;
  CuvOverlapLevels overlaps[CUV_MAX_CAMERAS * (CUV_MAX_CAMERAS - 1) / 2];
  double sums[CUV_BATCH_SUMS] = { 0 };
  int count = 0;

  self->is_measuring = FALSE;
  if (self->sums && !cuv_block_wait (self->sums, CUV_ACCESS_READ, error))
    return FALSE;

  cuv_vignetting_fit_fade (&self->fit, forgetting_factor);
  for (guint i = 0; i < self->pairs->len; i++) {
    const float *batch = (float *) cuv_block_get_data (self->sums) + (gsize) i * CUV_BATCH_SUMS;

    for (int k = 0; k < CUV_BATCH_SUMS; k++)
      sums[k] += batch[k];
    if (i + 1 < self->pairs->len && memcmp (&pairs[i], &pairs[i + 1], sizeof *pairs) == 0)
      continue;
    if (sums[CUV_PROBE_SUMS - 1] > 0)
      overlaps[count++] = get_levels (self, pairs[i], sums);
    cuv_vignetting_fit_add (&self->fit, sums + CUV_PROBE_SUMS);
    memset (sums, 0, sizeof sums);
  }
  cuv_balance_solve (overlaps, count, self->targets);
  cuv_vignetting_fit_solve (&self->fit);
  return TRUE;
}

/* Adds `share` times the difference of two balances. */
static void
move_balance (CuvBalance *balance, CuvBalance from, CuvBalance to, double share)
{
  for (int c = 0; c < 3; c++)
    balance->log_gain[c] += share * (to.log_gain[c] - from.log_gain[c]);
}

/* Starts a new camera's gain as far from its target as the others' are on average. It then matches
 * them at once, and all move to their targets together. */
static void
start_new_cameras (CuvExposure *self)
{
  if (cuv_camera_set_count (self->followed) < 2)
    self->vignetting = self->fit.target;
  CUV_FOR_CAMERAS (camera, self->cameras & ~self->followed) {
    self->balances[camera] = self->targets[camera];
    CUV_FOR_CAMERAS (i, self->followed) {
      move_balance (&self->balances[camera], self->targets[i], self->balances[i],
          1.0 / __builtin_popcount (self->followed));
    }
  }
  self->followed = self->cameras;
}

gboolean
cuv_exposure_follow (CuvExposure *self, CuvStream *stream,
    const CuvStitchSource sources[CUV_MAX_CAMERAS], double seconds, GError **error)
{
  const double share = 1 - exp (-seconds / TIME_CONSTANT);

  self->seconds += seconds;
  if (self->followed != self->cameras) {
    for (int round = 0; round < FIRST_ROUNDS; round++) {
      if (!start_measuring (self, stream, sources, error) || !finish_measuring (self, 0, error))
        return FALSE;
    }
    start_new_cameras (self);
  } else if (self->seconds >= INTERVAL || !self->is_measuring) {
    if ((self->is_measuring && !finish_measuring (self, FORGETTING_FACTOR, error))
        || !start_measuring (self, stream, sources, error))
      return FALSE;
  }

  for (int i = 0; i < CUV_MAX_CAMERAS; i++)
    move_balance (&self->balances[i], self->balances[i], self->targets[i], share);
  for (int i = 0; i < 2; i++) {
    const float step = (float) (VIGNETTING_SPEED * seconds), now = self->vignetting.k[i];

    self->vignetting.k[i] = CLAMP (self->fit.target.k[i], now - step, now + step);
  }
  return TRUE;
}
