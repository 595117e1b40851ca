/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The gradients around a keypoint, from which its angles and its descriptor are made. The kernels
 * and the CPU back end share this. */
#pragma once

#include "cuda/common/power.h"
#include "cuda/features/sift/space.h"

/* A keypoint in the layer that is nearest to its scale. Lengths are in that layer's pixels. */
typedef struct {
  const float *layer;
  int pitch;
  int centre;                   /* the index of its nearest pixel */
  int left, top, right, bottom; /* the offsets from there to the outermost pixels with a gradient */
  float sigma;
} CuvSiftSite;

typedef struct {
  float length;
  float turns; /* its direction, from +x towards +y: -0.5 to 0.5 */
} CuvSiftGradient;

CUV_INLINE CuvSiftSite
cuv_sift_locate (const CuvSiftSpace *space, const CuvSiftParams *params, const CuvKeypoint *point)
{
  const int index = point->octave + params->upscale;
  const CuvSiftOctave *octave = &space->octave[index];
  const float per_pixel = 1 / cuv_sift_pixel_size (params, index);
  const float sigma = point->size / 2 * per_pixel;
  const int layer = cuv_clamp (
      cuv_round ((float) params->layers * log2f (sigma / params->sigma)), 1, params->layers);
  const int x = cuv_round ((point->x - cuv_sift_origin (params)) * per_pixel);
  const int y = cuv_round ((point->y - cuv_sift_origin (params)) * per_pixel);
  const CuvSiftSite site = { cuv_sift_layer (octave, layer), octave->pitch, y * octave->pitch + x,
    1 - x, 1 - y, octave->width - 2 - x, octave->height - 2 - y, sigma };

  return site;
}

/* atan2() in turns, to 0.001 degrees. The polynomial for the first octant is formula 4.4.49 of
 * Abramowitz and Stegun's handbook. */
CUV_INLINE float
cuv_sift_direction (float x, float y)
{
  const float per_radian = 0.15915494f, least = 1e-30f;
  const bool is_steep = fabsf (y) > fabsf (x);
  const float slope = fabsf (is_steep ? x : y) * cuv_reciprocal (fabsf (is_steep ? y : x) + least);
  const float s = slope * slope;
  float turns = per_radian * slope
      * (0.9998660f + s * (-0.3302995f + s * (0.1801410f + s * (-0.0851330f + s * 0.0208351f))));

  turns = is_steep ? 0.25f - turns : turns;
  return copysignf (x < 0 ? 0.5f - turns : turns, y);
}

/* The central difference at an offset within the site's bounds. */
CUV_INLINE CuvSiftGradient
cuv_sift_gradient (const CuvSiftSite *site, int x, int y)
{
  const float *pixel = site->layer + (site->centre + y * site->pitch + x);
  const float across = pixel[1] - pixel[-1], down = pixel[site->pitch] - pixel[-site->pitch];
  const CuvSiftGradient gradient = { cuv_length (across, down), cuv_sift_direction (across, down) };

  return gradient;
}

/* A Gaussian's weight at a squared distance d is cuv_exp2 (d * this). */
CUV_INLINE float
cuv_sift_falloff (float sigma)
{
  return -CUV_LOG2_E / (2 * sigma * sigma);
}
