/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts colours between the formats of two images. One matrix takes care of colour model, YUV
 * matrix, range and depth. Another transfer function or other primaries need a curve before it. */
#pragma once

#include "cuda/common/light.h"

/* The stored values of a float image are taken as they are, except that its fourth channel counts
 * this many times. That is exact, and gives its alpha about the range of an 8-bit one. */
#define CUV_FLOAT_ALPHA_SCALE 256

/* Channel c of the result is the sum of m[c][k] times channel k, plus m[c][CUV_MAX_CHANNELS]. */
typedef struct {
  float m[CUV_MAX_CHANNELS][CUV_MAX_CHANNELS + 1];
} CuvColorMatrix;

/* Computes the matrix from the stored values of `from` to those of `to`. A channel that has no
 * effect on another gets exactly 0. A source without alpha counts as opaque. */
void cuv_color_matrix (const CuvImage *to, const CuvImage *from, CuvColorMatrix *matrix);

#ifndef __cplusplus
static inline bool
cuv_color_needs_curve (const CuvImage *to, const CuvImage *from)
{
  return to->transfer != from->transfer
      || (to->primaries != from->primaries && from->model != CUV_MODEL_GRAY);
}
#endif

/* For such images, the curve comes first. The matrix takes its signals, and the stored alpha, to
 * the stored values of `to`. */
void cuv_color_curve (
    const CuvImage *to, const CuvImage *from, CuvLightCurve *curve, CuvColorMatrix *matrix);

/* Keeps the result of cuv_color_matrix() for as long as both images keep their colours. It starts
 * as zeros. */
typedef struct {
  CuvImage to, from;
  CuvColorMatrix matrix;
} CuvColorCache;

const CuvColorMatrix *cuv_color_cache_get (
    CuvColorCache *cache, const CuvImage *to, const CuvImage *from);

/* Converts an ARGB colour, which is SDR, to the image's stored values, without rounding them. */
void cuv_color_from_argb (const CuvImage *image, uint32_t argb, float value[CUV_MAX_CHANNELS]);
