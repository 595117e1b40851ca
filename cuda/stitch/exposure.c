/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/stitch/exposure.h"

#include <string.h>

#include "cuda/common/cholesky.h"
#include "cuda/runtime/scratch.h"
#include "cuda/stitch/pass.h"
#include "cuda/stitch/probe.h"

#define MOST_PROBES_OF_A_PAIR 1024

/* A probe reads a square of this many of the output's pixels each way. */
#define PROBE_SIDE 4

/* The overlaps are measured this often, and the gains follow with this time constant. */
#define INTERVAL 0.1
#define TIME_CONSTANT 0.5

/* A mean that is near this level counts less, since noise and the black level then decide the
 * ratio. A covered camera thus darkens no other. */
#define DARK_LEVEL 8.0

/* The pull of a gain towards 1, in the weight of one probe. It decides only what the overlaps leave
 * open, such as the brightness of the whole. */
#define PULL 0.002

/* No pair is taken to differ by more than this factor. */
#define MOST_RATIO 8.0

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
  memset (self->gains, 0, sizeof self->gains);
  self->followed = 0;
}

/* A node counts for two cameras if one of them owns it, and the more, the better both see it. */
static float
weigh_node (const CuvSeams *seams, Pair pair, int node)
{
  const int a = pair.camera[0], b = pair.camera[1];

  if (seams->distances[a][node] < 0 && seams->distances[b][node] < 0)
    return 0;
  return seams->nodes[a][node].centrality * seams->nodes[b][node].centrality;
}

static void
add_batches (const CuvSeams *seams, Pair pair, GArray *batches)
{
  const int a = pair.camera[0], b = pair.camera[1], n_nodes = seams->columns * seams->rows;
  const CuvProbeBatch empty = { { a, b },
    { PROBE_SIDE * seams->views[a].scale, PROBE_SIDE * seams->views[b].scale } };
  int shared = 0, seen = 0, taken = 0;

  for (int i = 0; i < n_nodes; i++)
    shared += weigh_node (seams, pair, i) > 0;

  const int stride = cuv_divide_up (shared, MOST_PROBES_OF_A_PAIR);

  for (int i = 0; i < n_nodes && shared > 0; i++) {
    const float weight = weigh_node (seams, pair, i);

    if (weight == 0 || seen++ % stride != 0)
      continue;
    if (taken % CUV_TEAM_THREADS == 0)
      g_array_append_val (batches, empty);
    g_array_index (batches, CuvProbeBatch, batches->len - 1).probe[taken++ % CUV_TEAM_THREADS] =
        (CuvProbe){ { seams->nodes[a][i].spot, seams->nodes[b][i].spot }, weight * (float) stride };
  }
}

gboolean
cuv_exposure_prepare (CuvExposure *self, CuvStream *stream, const CuvSeams *seams, GError **error)
{
  g_autoptr (GArray) batches = g_array_new (FALSE, FALSE, sizeof (CuvProbeBatch));

  if (!cuv_stream_wait (stream, error))
    return FALSE;
  forget_probes (self);
  self->cameras = seams->cameras;
  self->followed &= seams->cameras;
  self->pairs = g_array_new (FALSE, FALSE, sizeof (Pair));

  for (guint32 firsts = seams->cameras; firsts;) {
    const int first = cuv_take_camera (&firsts);

    for (guint32 seconds = firsts; seconds;) {
      const Pair pair = { { first, cuv_take_camera (&seconds) } };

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
          batches->len * sizeof (float[CUV_PROBE_SUMS]), error)
      && cuv_stitch_upload (stream, cuv_block_get_data (self->batches), batches->data, size, error);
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
    (float (*)[CUV_PROBE_SUMS]) cuv_block_get_data (self->sums) };

  memcpy (args.sources, sources, sizeof args.sources);
  for (int i = 0; i < CUV_MAX_CAMERAS; i++)
    self->is_gray[i] = sources[i].n_colors == 1;
  if (cuv_device_is_cuda (stream->device)) {
    self->is_measuring = CUV_LAUNCH_EARLY (stream, "cuv_stitch_probe_kernel", self->pairs->len, 1,
                             CUV_TEAM_THREADS, args, error)
        && cuv_block_end (self->sums, stream, CUV_ACCESS_WRITE, error);
  } else {
    for (guint i = 0; i < self->pairs->len; i++)
      cuv_stitch_probe (&args, (int) i);
  }
  return self->is_measuring;
}

/* The normal equations of one channel's gains. */
typedef struct {
  double values[CUV_MAX_CAMERAS * CUV_MAX_CAMERAS];
  double right[CUV_MAX_CAMERAS];
} Equations;

static CuvBandMatrix
get_matrix (Equations *equations)
{
  return (CuvBandMatrix){ equations->values, CUV_MAX_CAMERAS, CUV_MAX_CAMERAS - 1 };
}

/* Asks that the gains make a pair's two means equal. A gray camera cannot tell colours apart, so
 * its pairs go by their luma. */
static void
add_pair (const CuvExposure *self, Pair pair, const double *sums, int channel, Equations *equations)
{
  const CuvBandMatrix matrix = get_matrix (equations);
  const int a = pair.camera[0], b = pair.camera[1];
  const gboolean by_luma = self->is_gray[a] || self->is_gray[b];
  double means[2];

  if (!(sums[6] > 0))
    return;
  for (gsize i = 0; i < 2; i++) {
    const double *rgb = sums + 3 * i;

    means[i] =
        fmax ((by_luma ? 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2] : rgb[channel]) / sums[6],
            1e-3);
  }

  const double darker = fmin (means[0], means[1]);
  const double weight = sums[6] / (1 + pow (DARK_LEVEL / darker, 8));
  const double ratio = log (CLAMP (means[1] / means[0], 1 / MOST_RATIO, MOST_RATIO));

  *cuv_band_matrix_at (&matrix, a, a) += weight;
  *cuv_band_matrix_at (&matrix, b, b) += weight;
  *cuv_band_matrix_at (&matrix, b, a) -= weight;
  equations->right[a] += weight * ratio;
  equations->right[b] -= weight * ratio;
}

static void
solve_channel (CuvExposure *self, int channel)
{
  const Pair *pairs = (Pair *) self->pairs->data;
  Equations equations = { 0 };
  const CuvBandMatrix matrix = get_matrix (&equations);
  double sums[CUV_PROBE_SUMS] = { 0 };

  for (guint i = 0; i < self->pairs->len; i++) {
    const float *batch = (float *) cuv_block_get_data (self->sums) + (gsize) i * CUV_PROBE_SUMS;

    for (int k = 0; k < CUV_PROBE_SUMS; k++)
      sums[k] += batch[k];
    if (i + 1 == self->pairs->len || memcmp (&pairs[i], &pairs[i + 1], sizeof *pairs) != 0) {
      add_pair (self, pairs[i], sums, channel, &equations);
      memset (sums, 0, sizeof sums);
    }
  }
  for (int i = 0; i < CUV_MAX_CAMERAS; i++)
    *cuv_band_matrix_at (&matrix, i, i) += PULL;
  if (!cuv_cholesky_factor (&matrix))
    return;
  cuv_cholesky_solve (&matrix, equations.right);
  for (int i = 0; i < CUV_MAX_CAMERAS; i++)
    self->targets[i][channel] = equations.right[i];
}

static gboolean
finish_measuring (CuvExposure *self, GError **error)
{
  self->is_measuring = FALSE;
  if (self->sums && !cuv_block_wait (self->sums, CUV_ACCESS_READ, error))
    return FALSE;
  for (int channel = 0; channel < 3; channel++)
    solve_channel (self, channel);
  return TRUE;
}

/* New cameras match the others at once, and then all move to their targets together. */
static void
admit_new_cameras (CuvExposure *self)
{
  for (int channel = 0; channel < 3; channel++) {
    double lag = 0;

    for (guint32 left = self->followed; left;) {
      const int i = cuv_take_camera (&left);

      lag += (self->gains[i][channel] - self->targets[i][channel])
          / __builtin_popcount (self->followed);
    }
    for (guint32 left = self->cameras & ~self->followed; left;) {
      const int i = cuv_take_camera (&left);

      self->gains[i][channel] = self->targets[i][channel] + lag;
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
    if (!start_measuring (self, stream, sources, error) || !finish_measuring (self, error))
      return FALSE;
    admit_new_cameras (self);
  } else if (self->seconds >= INTERVAL || !self->is_measuring) {
    if ((self->is_measuring && !finish_measuring (self, error))
        || !start_measuring (self, stream, sources, error))
      return FALSE;
  }

  for (int i = 0; i < CUV_MAX_CAMERAS; i++) {
    for (int channel = 0; channel < 3; channel++)
      self->gains[i][channel] += share * (self->targets[i][channel] - self->gains[i][channel]);
  }
  return TRUE;
}
