/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The area filter for a run of a warp that only scales. Its boxes are then the same in every row,
 * so the input's rows are summed first, with all their interleaved channels, and then its columns.
 */
#pragma once

#include <glib.h>

#include "cuda/render/warp/cpu/run.h"

/* The boxes of a tile along the rows of one channel, as in CuvSpan. */
typedef struct {
  CuvRunInts first;
  CuvRunFloats start, end;
  float scale;
  int count;       /* the most that any has */
  int left, right; /* the outermost samples of the channel that they read */
} CuvRunSpans;

typedef struct {
  CuvRunSpans across[2]; /* in the full-size channels, and in chroma */
  float box_height;
  float *sums; /* of a run's rows */
} CuvTileBoxes;

CUV_INLINE int
cuv_tile_choose_spans (int c)
{
  return c == 1 || c == 2;
}

/* The caller frees `sums`. */
static void
cuv_tile_find_boxes (
    CuvTileBoxes *self, const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid, int left, int top)
{
  const CuvImage *image = &args->sampler.image;
  CuvPosition at = { 0 };
  int longest = 0;

  cuv_map_locate (&grid->map, left, top, &at);

  const CuvBoxes boxes = cuv_area_find_boxes (cuv_warp_get_footprint (args, grid, left, top, at));

  self->box_height = boxes.height;
  for (int k = 0; k < MIN (image->n_channels, 2); k++) {
    const CuvChannel *channel = &image->channel[k];
    CuvRunSpans *spans = &self->across[k];

    spans->count = 0;
    CUV_FOR_RUN (i) {
      cuv_map_locate (&grid->map, left + i, top, &at);

      const CuvSpan span =
          cuv_span_in_channel (at.x, at.dx, boxes.width, channel->sub_x, channel->site_x);

      spans->first.at[i] = span.first;
      spans->start.at[i] = span.start;
      spans->end.at[i] = span.end;
      spans->scale = span.scale;
      spans->count = MAX (spans->count, span.count);
    }

    const int one_end = spans->first.at[0], other_end = spans->first.at[CUV_RUN - 1];

    spans->left = cuv_clamp (MIN (one_end, other_end), 0, channel->width - 1);
    spans->right = cuv_clamp (MAX (one_end, other_end) + spans->count - 1, 0, channel->width - 1);
    longest = MAX (longest, (spans->right - spans->left + 1) * channel->step);
  }
  self->sums = g_new (float, MAX (longest, 1));
}

CUV_INLINE void
cuv_run_sum_rows (const CuvWarpRunArgs *args, int c, const CuvRunSpans *across, CuvSpan down,
    float *restrict sums)
{
  const CuvImage *image = &args->general.sampler.image;
  const CuvChannel *channel = &image->channel[c];
  const int is_deep = image->depth > 8, shift = image->shift;
  const int count = (across->right - across->left + 1) * channel->step >> is_deep;
  const uint8_t *first = cuv_run_get_plane (args, c) + (size_t) across->left * channel->step;

  memset (sums, 0, count * sizeof *sums);
  for (int j = 0; j < down.count; j++) {
    const uint8_t *row =
        first + (size_t) cuv_clamp (down.first + j, 0, channel->height - 1) * channel->pitch;
    const float weight = cuv_span_weigh (down, j);

    for (int k = 0; k < (is_deep ? 0 : count); k++)
      sums[k] += weight * (float) row[k];
    for (int k = 0; k < (is_deep ? count : 0); k++)
      sums[k] += weight * (float) (((const uint16_t *) row)[k] >> shift);
  }
}

/* A channel's sums lie `stride` apart. */
CUV_INLINE void
cuv_run_sum_columns (const CuvRunSpans *restrict spans, const float *restrict sums, int stride,
    CuvRunFloats *restrict to)
{
  *to = (CuvRunFloats){ 0 };
  for (int k = 0; k < spans->count; k++) {
    CUV_FOR_RUN (i) {
      const int index = cuv_clamp (spans->first.at[i] + k, spans->left, spans->right) - spans->left;
      const int place = index * stride;

      to->at[i] += cuv_run_get_overlap (spans->start.at[i], spans->end.at[i], k) * spans->scale
          * sums[place];
    }
  }
}

/* Filters the channels that the grid reads. */
CUV_INLINE void
cuv_run_filter_area (const CuvWarpRunArgs *args, const CuvWarpGrid *grid, const CuvTileBoxes *boxes,
    int left, int y, CuvRunFloats values[CUV_MAX_CHANNELS])
{
  const CuvImage *image = &args->general.sampler.image;
  const int is_deep = image->depth > 8;
  CuvPosition at = { 0 };
  int summed = -1;

  cuv_map_locate (&grid->map, left, y, &at);
  for (int c = 0; c < image->n_channels; c++) {
    const CuvChannel *channel = &image->channel[c];
    const CuvRunSpans *across = &boxes->across[cuv_tile_choose_spans (c)];

    if (!(grid->reads >> c & 1))
      continue;
    if (!cuv_run_shares_samples (args, c, summed)) {
      cuv_run_sum_rows (args, summed = c, across,
          cuv_span_in_channel (at.y, at.dy, boxes->box_height, channel->sub_y, channel->site_y),
          boxes->sums);
    }
    cuv_run_sum_columns (
        across, boxes->sums + (args->byte[c] >> is_deep), channel->step >> is_deep, &values[c]);
  }
}
