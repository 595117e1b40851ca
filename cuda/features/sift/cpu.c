/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SIFT on the CPU, which is the reference for the kernels. Each pass is split among the threads in
 * bands of rows. */
#include "cuda/features/sift/private.h"

#include <string.h>

#include "cuda/common/vectorised.h"
#include "cuda/features/sift/descriptor.h"
#include "cuda/features/sift/extremum.h"
#include "cuda/features/sift/orientation.h"

/* Rows are filtered in runs of a fixed length, which compilers turn into vector code. It divides
 * the pitch. */
#define RUN 32

/* The rows, or the keypoints, in one block. */
#define BAND 8

typedef struct Pass Pass;

struct Pass {
  const CuvSift *sift;
  void (*do_item) (const Pass *pass, int index);
  int octave, layer;

  GArray *found;
  GMutex *lock; /* for `found` */

  const CuvKeypoint *keypoints;
  float *descriptors;

  int count;
};

static void
run_band (const void *data, int band, int unused)
{
  const Pass *pass = data;

  for (int i = band * BAND; i < MIN ((band + 1) * BAND, pass->count); i++)
    pass->do_item (pass, i);
}

static gboolean
run_pass (Pass pass, int count, GError **error)
{
  pass.count = count;
  return cuv_launch (pass.sift->stream,
      &(CuvLaunch){ .blocks_x = cuv_divide_up (count, BAND),
          .blocks_y = 1,
          .args = &pass,
          .args_size = sizeof pass,
          .run_block = run_band },
      error);
}

static void
seed_row (const Pass *pass, int y)
{
  const CuvSift *sift = pass->sift;
  const CuvSiftOctave *octave = &sift->space.octave[0];
  const CuvImage *image = &sift->image;
  const int gap = sift->params.upscale, bit_depth = sift->params.bit_depth;
  float *to = cuv_sift_get_seed (sift);

  for (int x = 0; x < image->width + gap; x++) {
    if (sift->params.upscale)
      cuv_sift_store_doubled (image, bit_depth, x, y, octave, to);
    else
      to[y * octave->pitch + x] = (float) cuv_luma (image, bit_depth, x, y);
  }
}

static gboolean
seed (CuvSift *sift, GError **error)
{
  const CuvSiftOctave *octave = &sift->space.octave[0];
  float *to = cuv_sift_get_seed (sift);

  memset (octave->claims, 0, sift->claim_words * sizeof (guint32));
  /* The last run of a row reads its padding, where uninitialised floats could be slow denormals. */
  for (int y = 0; y < octave->height; y++)
    memset (to + (gsize) y * octave->pitch + octave->width, 0,
        (octave->pitch - octave->width) * sizeof *to);
  return run_pass ((Pass){ sift, seed_row }, sift->image.height + sift->params.upscale, error);
}

/* lines[i] is the row of pixels that tap i weighs, for i from -radius to radius. */
static CUV_VECTORISED void
filter (const CuvSiftGaussian *gaussian, const float *const *lines, int length, float *to)
{
  for (int x = 0; x < length; x += RUN) {
    float sums[RUN];

    for (int k = 0; k < RUN; k++)
      sums[k] = gaussian->taps[0] * lines[0][x + k];
    for (int i = 1; i <= gaussian->radius; i++) {
#pragma GCC unroll 8
      for (int k = 0; k < RUN; k++)
        sums[k] += gaussian->taps[i] * (lines[-i][x + k] + lines[i][x + k]);
    }
    memcpy (to + x, sums, sizeof sums);
  }
}

static void
blur_row (const Pass *pass, int y)
{
  const CuvSift *sift = pass->sift;
  const CuvSiftOctave *octave = &sift->space.octave[pass->octave];
  const int layer = pass->layer;
  const CuvSiftGaussian *gaussian = &sift->gaussians[layer];
  const int radius = gaussian->radius, width = octave->width;
  const float *from = layer > 0 ? cuv_sift_layer (octave, layer - 1) : cuv_sift_get_seed (sift);
  g_autofree float *padded = g_new0 (float, octave->pitch + 2 * radius);
  float *row = padded + radius;
  const float *rows[2 * CUV_SIFT_MAX_RADIUS + 1] = { 0 }, *shifts[G_N_ELEMENTS (rows)] = { 0 };

  for (int i = -radius; i <= radius; i++) {
    rows[radius + i] = from
        + (gsize) cuv_border_index (y + i, octave->height, CUV_BORDER_REFLECT101) * octave->pitch;
    shifts[radius + i] = row + i;
  }
  filter (gaussian, rows + radius, octave->pitch, row);
  for (int i = 1; i <= radius; i++) {
    row[-i] = row[cuv_border_index (-i, width, CUV_BORDER_REFLECT101)];
    row[width - 1 + i] = row[cuv_border_index (width - 1 + i, width, CUV_BORDER_REFLECT101)];
  }
  filter (gaussian, shifts + radius, octave->pitch,
      cuv_sift_layer (octave, layer) + (gsize) y * octave->pitch);
}

/* Makes the first layer of an octave from the octave before. */
static void
halve_row (const Pass *pass, int y)
{
  const CuvSiftOctave *next = &pass->sift->space.octave[pass->octave], *octave = next - 1;
  const float *from = cuv_sift_layer (octave, pass->sift->params.layers);

  for (int x = 0; x < next->pitch; x++)
    next->base[y * next->pitch + x] = x < next->width ? from[2 * y * octave->pitch + 2 * x] : 0;
}

static gboolean
is_extremum (const CuvSiftOctave *octave, CuvSiftCell cell, float value, float least)
{
  /* The cell's own difference comes first, since it is the likeliest to hold a greater one. */
  static const int order[] = { 0, -1, 1 };

  for (guint k = 0; k < G_N_ELEMENTS (order); k++) {
    const float *lower = cuv_sift_layer (octave, cell.layer + order[k]);
    const float *upper = cuv_sift_layer (octave, cell.layer + order[k] + 1);

    for (int y = cell.y - 1; y <= cell.y + 1; y++) {
      for (int i = y * octave->pitch + cell.x - 1; i <= y * octave->pitch + cell.x + 1; i++) {
        if (!cuv_sift_is_extremum (value, upper[i] - lower[i], upper[i] - lower[i], least))
          return FALSE;
      }
    }
  }
  return TRUE;
}

static void
append_for_each_angle (const CuvSift *sift, CuvKeypoint point, GArray *found)
{
  const CuvSiftSite site = cuv_sift_locate (&sift->space, &sift->params, &point);
  const CuvRect window = cuv_sift_orientation_window (&site);
  float histogram[CUV_SIFT_DIRECTIONS] = { 0 }, smoothed[CUV_SIFT_DIRECTIONS], highest = 0;

  for (int y = window.y; y < window.y + window.height; y++) {
    for (int x = window.x; x < window.x + window.width; x++) {
      float weight;
      const int bin = cuv_sift_vote (&site, x, y, &weight);

      histogram[bin] += weight;
    }
  }
  for (int bin = 0; bin < CUV_SIFT_DIRECTIONS; bin++) {
    smoothed[bin] = cuv_sift_smooth_bin (histogram, bin);
    highest = MAX (highest, smoothed[bin]);
  }
  for (int bin = 0; bin < CUV_SIFT_DIRECTIONS; bin++) {
    if (cuv_sift_find_peak (smoothed, bin, highest, &point.angle))
      g_array_append_val (found, point);
  }
}

static void
search_row (const CuvSift *sift, CuvSiftCell cell, GArray *found)
{
  const CuvSiftOctave *octave = &sift->space.octave[cell.octave];
  const float *lower = cuv_sift_layer (octave, cell.layer) + (gsize) cell.y * octave->pitch;
  const float *upper = cuv_sift_layer (octave, cell.layer + 1) + (gsize) cell.y * octave->pitch;
  const float least = cuv_sift_least_extremum (&sift->params);

  for (cell.x = CUV_SIFT_BORDER; cell.x < octave->width - CUV_SIFT_BORDER; cell.x++) {
    const float value = upper[cell.x] - lower[cell.x];
    CuvKeypoint point;

    if (fabsf (value) <= least || !is_extremum (octave, cell, value, least)
        || !cuv_sift_make_keypoint (&sift->space, &sift->params, cell, &point))
      continue;
    if (sift->params.upright)
      g_array_append_val (found, point);
    else
      append_for_each_angle (sift, point, found);
  }
}

/* The ranking puts the keypoints in an order that does not depend on the threads. */
static void
search_layers (const Pass *pass, int index)
{
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (CuvKeypoint));

  for (int layer = 1; layer <= pass->sift->params.layers; layer++)
    search_row (
        pass->sift, (CuvSiftCell){ pass->octave, layer, .y = CUV_SIFT_BORDER + index }, found);
  g_mutex_lock (pass->lock);
  g_array_append_vals (pass->found, found->data, found->len);
  g_mutex_unlock (pass->lock);
}

static gboolean
search_octave (CuvSift *sift, int index, GArray *found, GError **error)
{
  const int height = sift->space.octave[index].height;
  gboolean ok = index == 0 || run_pass ((Pass){ sift, halve_row, index }, height, error);
  GMutex lock;

  for (int layer = index > 0; ok && layer < sift->params.layers + 3; layer++)
    ok = run_pass ((Pass){ sift, blur_row, index, layer }, height, error);
  g_mutex_init (&lock);
  ok = ok
      && run_pass ((Pass){ sift, search_layers, index, .found = found, .lock = &lock },
          MAX (height - 2 * CUV_SIFT_BORDER, 0), error);
  g_mutex_clear (&lock);
  return ok;
}

gboolean
cuv_sift_cpu_detect (CuvSift *sift, GError **error)
{
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (CuvKeypoint));

  if (!seed (sift, error))
    return FALSE;
  for (int index = 0; index < sift->space.n_octaves; index++) {
    if (!search_octave (sift, index, found, error))
      return FALSE;
  }
  return cuv_ranking_run_on_cpu (&sift->ranking, found, error);
}

static void
describe (const Pass *pass, int index)
{
  const CuvSift *sift = pass->sift;
  const CuvKeypoint *point = &pass->keypoints[index];
  float *descriptor = pass->descriptors + (gsize) index * CUV_SIFT_DESCRIPTOR_SIZE;
  const CuvSiftSite site = cuv_sift_locate (&sift->space, &sift->params, point);
  const CuvSiftLattice lattice = cuv_sift_lay_lattice (&site, point->angle, sift->params.root);
  int sums[CUV_SIFT_SUMS] = { 0 };
  float squares = 0, sum = 0;

  for (int row = 0; row < lattice.rows; row++) {
    for (int column = 0; column < lattice.columns; column++) {
      CuvSiftSample sample;

      if (cuv_sift_take_sample (&site, &lattice, column, row, &sample))
        cuv_sift_add_sample (&sample, sums, 1);
    }
  }
  for (int i = 0; i < CUV_SIFT_DESCRIPTOR_SIZE; i++) {
    descriptor[i] = cuv_sift_total_bin (sums, 1, i);
    squares += descriptor[i] * descriptor[i];
  }
  for (int i = 0; i < CUV_SIFT_DESCRIPTOR_SIZE; i++) {
    descriptor[i] =
        cuv_sift_square_bin (cuv_sift_cap_bin (descriptor[i], squares), sift->params.root);
    sum += descriptor[i];
  }
  for (int i = 0; i < CUV_SIFT_DESCRIPTOR_SIZE; i++)
    descriptor[i] = cuv_sift_finish_bin (descriptor[i], sum);
}

gboolean
cuv_sift_cpu_describe (CuvSift *sift, CuvKeypoint *keypoints, float *descriptors, GError **error)
{
  const int count = descriptors ? (int) cuv_ranking_get_detection (&sift->ranking).count : 0;

  cuv_ranking_copy_kept (&sift->ranking, keypoints);
  return run_pass (
      (Pass){ sift, describe, .keypoints = keypoints, .descriptors = descriptors }, count, error);
}
