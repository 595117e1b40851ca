/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hides rectangles of an image of any format. Each is cut into a few cells. One step takes the
 * cells' means, and the next replaces every sample by a value that depends on those alone. So the
 * result holds nothing more of the picture, and unlike a convolution it cannot be undone. */
#pragma once

#include "cuda/common/sample.h"
#include "cuda/common/team.h"
#include "cuda/geometry/coordinates.h"

typedef enum { CUV_REDACT_PIXELATE, CUV_REDACT_BLUR, CUV_REDACT_FILL } CuvRedactMode;

/* The most cells along a rectangle's longer side and its shorter one. People and networks stop
 * recognising faces below about 8 x 8. */
#define CUV_REDACT_LONG_CELLS 6
#define CUV_REDACT_SHORT_CELLS 4
#define CUV_REDACT_CELLS (CUV_REDACT_LONG_CELLS * CUV_REDACT_SHORT_CELLS)

/* A mean is taken over at most this many samples each way. */
#define CUV_REDACT_PROBES 32

#define CUV_REDACT_MAX_AREAS 64 /* in one launch */
#define CUV_REDACT_ROWS 4       /* that a block paints */

typedef struct {
  CuvRect rect; /* within the image, and on whole samples of chroma */
  int columns, rows;
  uint64_t covered_by; /* a bit for each later area that overlaps it, and wins there */
} CuvRedactArea;

typedef struct {
  CuvImage image;
  CuvRedactMode mode;
  float black[CUV_MAX_CHANNELS];
  float (*means)[CUV_REDACT_CELLS][CUV_MAX_CHANNELS]; /* for each area */
  CuvRedactArea areas[CUV_REDACT_MAX_AREAS];
} CuvRedactArgs;

/* A team takes one cell. */
CUV_STEP void
cuv_redact_average (const void *data, int cell, int index)
{
  const CuvRedactArgs *args = (const CuvRedactArgs *) data;
  const CuvImage *image = &args->image;
  const CuvRedactArea *area = &args->areas[index];
  const CuvRect r = area->rect;
  const int column = cell % area->columns, row = cell / area->columns;

  if (row >= area->rows)
    return;

  const int left = column * r.width / area->columns, top = row * r.height / area->rows;
  const int width = (column + 1) * r.width / area->columns - left;
  const int height = (row + 1) * r.height / area->rows - top;
  const int across = cuv_clamp (width, 1, CUV_REDACT_PROBES);
  const int down = cuv_clamp (height, 1, CUV_REDACT_PROBES);
  float sums[CUV_MAX_CHANNELS] = { 0, 0, 0, 0 };

  CUV_TEAM_FOR (i, across * down) {
    const int x = r.x + left + i % across * width / across;
    const int y = r.y + top + i / across * height / down;

    CUV_UNROLL
    for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
      const CuvChannel *channel = &image->channel[c];

      if (c < image->n_channels)
        sums[c] += (float) cuv_sample_load (
            image, cuv_sample_address (channel, x >> channel->sub_x, y >> channel->sub_y));
    }
  }
  cuv_team_sum (sums, CUV_MAX_CHANNELS);
  CUV_UNROLL
  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    if (cuv_team_is_leader ())
      args->means[index][cell][c] = sums[c] / (float) (across * down);
  }
}

/* Two adjacent cells along one axis, and the share of the second. */
typedef struct {
  int first, second;
  float share;
} CuvCellPair;

/* Blurring goes from one cell's centre to the next by a smoothstep, which leaves no creases. */
CUV_INLINE CuvCellPair
cuv_redact_find_cells (int pixel, int size, int cells, bool blurs)
{
  const float position = ((float) pixel + 0.5f) * (float) cells / (float) size - 0.5f;
  const int first = cuv_clamp ((int) floorf (blurs ? position : position + 0.5f), 0, cells - 1);
  const float t = blurs ? cuv_saturate (position - (float) first) : 0;
  const CuvCellPair pair = { first, cuv_clamp (first + 1, 0, cells - 1), t * t * (3 - 2 * t) };

  return pair;
}

CUV_INLINE bool
cuv_redact_is_covered (const CuvRedactArgs *args, uint64_t others, int x, int y)
{
  for (int i = 0; others != 0; i++, others >>= 1) {
    const CuvRect r = args->areas[i].rect;

    if (others & 1 && x >= r.x && y >= r.y && x < r.x + r.width && y < r.y + r.height)
      return true;
  }
  return false;
}

CUV_INLINE void
cuv_redact_paint_pixel (const CuvRedactArgs *args, int index, int x, int y)
{
  const CuvImage *image = &args->image;
  const CuvRedactArea *area = &args->areas[index];
  const bool blurs = args->mode == CUV_REDACT_BLUR;
  const CuvCellPair across =
      cuv_redact_find_cells (x - area->rect.x, area->rect.width, area->columns, blurs);
  const CuvCellPair down =
      cuv_redact_find_cells (y - area->rect.y, area->rect.height, area->rows, blurs);

  for (int c = 0; c < image->n_channels; c++) {
    const CuvChannel *channel = &image->channel[c];
    float value = args->mode == CUV_REDACT_FILL ? args->black[c] : 0;

    if ((x & channel->sub_x) || (y & channel->sub_y))
      continue;
    for (int i = 0; i < (blurs ? 4 : args->mode == CUV_REDACT_PIXELATE); i++) {
      const int cell = (i & 2 ? down.second : down.first) * area->columns
          + (i & 1 ? across.second : across.first);

      value += (i & 1 ? across.share : 1 - across.share) * (i & 2 ? down.share : 1 - down.share)
          * args->means[index][cell][c];
    }
    cuv_sample_store (image, cuv_sample_address (channel, x >> channel->sub_x, y >> channel->sub_y),
        cuv_sample_quantize (image, value));
  }
}

/* A team takes a few rows of one area. */
CUV_STEP void
cuv_redact_paint (const void *data, int block, int index)
{
  const CuvRedactArgs *args = (const CuvRedactArgs *) data;
  const CuvRedactArea *area = &args->areas[index];
  const int top = block * CUV_REDACT_ROWS;
  const int rows = cuv_clamp (area->rect.height - top, 0, CUV_REDACT_ROWS);

  CUV_TEAM_FOR (i, rows * area->rect.width) {
    const int x = area->rect.x + i % area->rect.width,
              y = area->rect.y + top + i / area->rect.width;

    if (!cuv_redact_is_covered (args, area->covered_by, x, y))
      cuv_redact_paint_pixel (args, index, x, y);
  }
}
