/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fits a rectangle into a frame without changing its shape, which is its width over its height.
 * Kernels include this file. */
#pragma once

#include "cuda/common/inline.h"
#include "cuda/geometry/coordinates.h"

typedef enum {
  CUV_FIT_STRETCH,
  CUV_FIT_CONTAIN,
  CUV_FIT_COVER,
} CuvFitMode;

/* In pixels. It makes a length that ends in a half round up, whatever its rounding errors. */
#define CUV_FIT_TIE_MARGIN 1e-3

/* Centres a length on an axis of `size` pixels, and gives where it starts and ends. */
CUV_INLINE void
cuv_fit_centre (double length, int size, int block, double *start, double *end)
{
  double margin = (size - length) / 2;

  if (length < size) {
    length += CUV_FIT_TIE_MARGIN;
    length = length > size - 0.5 ? size
                                 : fmin (fmax (round (length / block), 1.0) * block, (double) size);
    margin = floor ((size - length) / 2 / block) * block;
  }
  *start = margin - 0.5;
  *end = *start + length;
}

/* Centres a rectangle in a frame. `shape` is measured in the frame's pixels, square or not. The
 * edges of a letterbox are rounded to multiples of `block`. */
CUV_INLINE CuvBounds
cuv_fit_place (CuvFitMode fit, double shape, CuvSize frame, CuvSize block)
{
  CuvBounds bounds = { -0.5, -0.5, frame.width - 0.5, frame.height - 0.5 };
  const bool is_wider = shape * frame.height > frame.width;

  if (fit == CUV_FIT_STRETCH)
    return bounds;
  if (is_wider == (fit == CUV_FIT_CONTAIN))
    cuv_fit_centre (frame.width / shape, frame.height, block.height, &bounds.top, &bounds.bottom);
  else
    cuv_fit_centre (frame.height * shape, frame.width, block.width, &bounds.left, &bounds.right);
  return bounds;
}
