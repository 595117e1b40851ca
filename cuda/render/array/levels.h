/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps that reduce an image of any type to 8 bits, for the detectors. A team takes one row of
 * an array of (H, W, C), which may have any strides. */
#pragma once

#include "cuda/common/array.h"
#include "cuda/common/sample.h"
#include "cuda/common/team.h"

typedef struct {
  CuvArray src;
  float (*ranges)[2]; /* the least and the greatest item of each row */
} CuvRowRangesArgs;

typedef struct {
  CuvArray dst, src;
  const float *range; /* of all items, if they are floats */
} CuvLevelsArgs;

CUV_INLINE uint8_t *
cuv_levels_find_item (const CuvArray *array, int y, int x, int c)
{
  return array->data + y * array->strides[0] + x * array->strides[1] + c * array->strides[2];
}

/* What is not finite counts as 0. */
CUV_INLINE float
cuv_levels_load_float (const CuvArray *array, int y, int x, int c)
{
  const float value =
      cuv_float_load (cuv_item_get_bytes (array->type), cuv_levels_find_item (array, y, x, c));

  return fabsf (value) < INFINITY ? value : 0;
}

CUV_STEP void
cuv_find_row_ranges (const void *data, int y, int unused)
{
  const CuvRowRangesArgs *args = (const CuvRowRangesArgs *) data;
  CUV_SHARED float lows[CUV_TEAM_SIZE], highs[CUV_TEAM_SIZE];
  float low = INFINITY, high = -INFINITY;

  CUV_TEAM_FOR (x, (int) args->src.shape[1]) {
    for (int c = 0; c < args->src.shape[2]; c++) {
      const float value = cuv_levels_load_float (&args->src, y, x, c);

      low = value < low ? value : low;
      high = value > high ? value : high;
    }
  }
  CUV_TEAM_FOR (member, CUV_TEAM_SIZE) {
    lows[member] = low;
    highs[member] = high;
  }
  cuv_team_barrier ();
  if (!cuv_team_is_leader ())
    return;
  for (int member = 0; member < CUV_TEAM_SIZE; member++) {
    low = fminf (low, lows[member]);
    high = fmaxf (high, highs[member]);
  }
  args->ranges[y][0] = low;
  args->ranges[y][1] = high;
}

/* Floats from 0 to 1 or to 255 keep their levels, and any other range is stretched. */
CUV_STEP void
cuv_reduce_to_levels (const void *data, int y, int unused)
{
  const CuvLevelsArgs *args = (const CuvLevelsArgs *) data;
  const CuvArray *src = &args->src;
  const bool is_float = src->type >= CUV_FLOAT16;
  const float low = is_float ? args->range[0] : 0, high = is_float ? args->range[1] : 1;
  const bool is_usual = low >= 0 && high <= 255;
  const float black = is_usual ? 0 : low, white = !is_usual ? high : high <= 1 ? 1 : 255;
  /* Halves keep the widest range of floats finite. */
  const float scale = white > black ? 255 / (white / 2 - black / 2) : 0;

  CUV_TEAM_FOR (x, (int) src->shape[1]) {
    for (int c = 0; c < src->shape[2]; c++) {
      const uint8_t *item = cuv_levels_find_item (src, y, x, c);
      int level;

      if (is_float)
        level = cuv_round (
            cuv_limit ((cuv_levels_load_float (src, y, x, c) / 2 - black / 2) * scale, 0, 255));
      else
        level = src->type == CUV_UINT16 ? *(const uint16_t *) item >> 8 : *item;
      *cuv_levels_find_item (&args->dst, y, x, c) = (uint8_t) level;
    }
  }
}
