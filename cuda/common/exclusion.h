/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pixels on which no keypoint may depend, as a summed-area table, so that a detector can test a
 * rectangle of any size with four reads. Kernels include this file. */
#pragma once

#include "cuda/common/inline.h"

typedef struct {
  /* sums[y * pitch + x] counts the excluded pixels above and left of (x, y). It is device memory,
   * with one row and one column more than the image, or NULL if no pixel is excluded. */
  const uint32_t *sums;
  int pitch;
} CuvExclusion;

/* Tests whether a rectangle, which must lie within the image, holds an excluded pixel. */
CUV_INLINE bool
cuv_exclusion_touches (const CuvExclusion *exclusion, int left, int top, int width, int height)
{
  if (!exclusion->sums)
    return false;

  const uint32_t *upper = exclusion->sums + (top * exclusion->pitch + left);
  const uint32_t *lower = upper + (ptrdiff_t) (height * exclusion->pitch);

  return lower[width] - lower[0] != upper[width] - upper[0];
}
