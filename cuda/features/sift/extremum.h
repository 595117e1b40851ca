/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From an extremum of the differences of Gaussians (DoG) to a keypoint without an angle, shared by
 * the kernels and the CPU back end. Difference k is layer k + 1 less layer k. Differences 1 to
 * `layers` are searched, and the two outer ones serve only as their neighbours. */
#pragma once

#include "cuda/features/sift/space.h"

/* The most iterations of the sub-pixel refinement, as in OpenCV. */
#define CUV_SIFT_MAX_VISITS 5

/* A pixel of one difference. */
typedef struct {
  int octave, layer, x, y;
} CuvSiftCell;

/* The Taylor series of the differences around a cell, along x, y and the layers (s). */
typedef struct {
  float value;
  float x, y, s;
  float xx, yy, ss, xy, xs, ys;
} CuvSiftQuadric;

/* The magnitude that an extremum must exceed to be refined: half of what a keypoint needs, rounded
 * down to whole gray levels. */
CUV_INLINE float
cuv_sift_least_extremum (const CuvSiftParams *params)
{
  return floorf (0.5f * params->contrast_threshold / (float) params->layers * 255);
}

/* `highest` and `lowest` are those of the 27 cells around and including the one with `value`. */
CUV_INLINE bool
cuv_sift_is_extremum (float value, float highest, float lowest, float least)
{
  return (value > least && value >= highest) || (value < -least && value <= lowest);
}

CUV_INLINE CuvSiftQuadric
cuv_sift_fit_quadric (const CuvSiftOctave *octave, CuvSiftCell cell)
{
  const int pitch = octave->pitch, centre = cell.y * pitch + cell.x;
  const float *layers[4];

  CUV_UNROLL
  for (int k = 0; k < 4; k++)
    layers[k] = cuv_sift_layer (octave, cell.layer - 1 + k) + centre;

#define DOG(s, x, y) (layers[(s) + 2][(y) *pitch + (x)] - layers[(s) + 1][(y) *pitch + (x)])
  const float value = DOG (0, 0, 0);
  const CuvSiftQuadric quadric = {
    value,
    (DOG (0, 1, 0) - DOG (0, -1, 0)) / 2,
    (DOG (0, 0, 1) - DOG (0, 0, -1)) / 2,
    (DOG (1, 0, 0) - DOG (-1, 0, 0)) / 2,
    DOG (0, 1, 0) + DOG (0, -1, 0) - 2 * value,
    DOG (0, 0, 1) + DOG (0, 0, -1) - 2 * value,
    DOG (1, 0, 0) + DOG (-1, 0, 0) - 2 * value,
    (DOG (0, 1, 1) - DOG (0, -1, 1) - DOG (0, 1, -1) + DOG (0, -1, -1)) / 4,
    (DOG (1, 1, 0) - DOG (1, -1, 0) - DOG (-1, 1, 0) + DOG (-1, -1, 0)) / 4,
    (DOG (1, 0, 1) - DOG (1, 0, -1) - DOG (-1, 0, 1) + DOG (-1, 0, -1)) / 4,
  };
#undef DOG
  return quadric;
}

/* Gives the offset from the cell to the quadric's stationary point, by the adjugate of its Hessian.
 * If the Hessian is singular, the offset is 0. */
CUV_INLINE void
cuv_sift_find_offset (const CuvSiftQuadric *q, float *offset)
{
  const float xx = q->yy * q->ss - q->ys * q->ys, xy = q->xs * q->ys - q->xy * q->ss;
  const float yy = q->xx * q->ss - q->xs * q->xs, xs = q->xy * q->ys - q->xs * q->yy;
  const float ss = q->xx * q->yy - q->xy * q->xy, ys = q->xy * q->xs - q->xx * q->ys;
  const float determinant = q->xx * xx + q->xy * xy + q->xs * xs;
  const float factor = determinant != 0 ? -1 / determinant : 0;

  offset[0] = (xx * q->x + xy * q->y + xs * q->s) * factor;
  offset[1] = (xy * q->x + yy * q->y + ys * q->s) * factor;
  offset[2] = (xs * q->x + ys * q->y + ss * q->s) * factor;
}

/* Moves the cell until the stationary point lies within it. Returns false if that takes too long,
 * or leads out of the searched part of the octave. */
CUV_INLINE bool
cuv_sift_settle (const CuvSiftOctave *octave, int layers, CuvSiftCell *cell,
    CuvSiftQuadric *quadric, float *offset)
{
  for (int visit = 0; visit < CUV_SIFT_MAX_VISITS; visit++) {
    *quadric = cuv_sift_fit_quadric (octave, *cell);
    cuv_sift_find_offset (quadric, offset);
    if (fabsf (offset[0]) < 0.5f && fabsf (offset[1]) < 0.5f && fabsf (offset[2]) < 0.5f)
      return true;
    /* This also rejects NaN. */
    if (!(fabsf (offset[0]) + fabsf (offset[1]) + fabsf (offset[2]) < 4 * CUV_MAX_SIZE))
      return false;

    cell->x += cuv_round (offset[0]);
    cell->y += cuv_round (offset[1]);
    cell->layer += cuv_round (offset[2]);
    if (cell->layer < 1 || cell->layer > layers || cell->x < CUV_SIFT_BORDER
        || cell->x >= octave->width - CUV_SIFT_BORDER || cell->y < CUV_SIFT_BORDER
        || cell->y >= octave->height - CUV_SIFT_BORDER)
      return false;
  }
  return false;
}

/* Along an edge one curvature is far greater than the other, and the position is not fixed. The
 * squared trace over the determinant grows with their ratio r as (r + 1)^2 / r. See Lowe (2004),
 * section 4.1. */
CUV_INLINE bool
cuv_sift_is_on_edge (const CuvSiftQuadric *q, float ratio)
{
  const float trace = q->xx + q->yy, determinant = q->xx * q->yy - q->xy * q->xy;

  return determinant <= 0 || trace * trace >= (ratio + 2 + 1 / ratio) * determinant;
}

/* Whether a keypoint lies in the region, and clear of the excluded pixels. Its position depends on
 * those within three sigmas of the widest Gaussian in its fit, which is two layers above its own.
 */
CUV_INLINE bool
cuv_sift_is_wanted (const CuvSiftParams *params, CuvSize frame, const CuvKeypoint *point)
{
  const CuvRect *roi = &params->roi;
  const int x = cuv_round (point->x), y = cuv_round (point->y);

  if (x < roi->x || x >= roi->x + roi->width || y < roi->y || y >= roi->y + roi->height)
    return false;
  if (!params->exclusion.sums)
    return true;

  const int reach = 1 + (int) (1.5f * point->size * exp2f (2.0f / (float) params->layers));
  const int left = cuv_clamp (x - reach, 0, x), right = cuv_clamp (x + reach + 1, x, frame.width);
  const int top = cuv_clamp (y - reach, 0, y), bottom = cuv_clamp (y + reach + 1, y, frame.height);
  return !cuv_exclusion_touches (&params->exclusion, left, top, right - left, bottom - top);
}

/* Refinement can move several extrema to one cell, where all give the same keypoint. Returns true
 * only for the first, which sets the cell's bit in `claims`. */
CUV_INLINE bool
cuv_sift_claim (const CuvSiftOctave *octave, CuvSiftCell cell)
{
  const int row = (cell.layer - 1) * octave->height + cell.y;
  uint32_t *word = octave->claims + (row * (octave->pitch / 32) + cell.x / 32);
  const uint32_t bit = 1u << cell.x % 32;

#ifdef __cplusplus
  return !(atomicOr (word, bit) & bit);
#else
  return !(__atomic_fetch_or (word, bit, __ATOMIC_RELAXED) & bit);
#endif
}

/* Makes the keypoint of an extremum, with the angle 0. Returns false if it gives none, or one that
 * another extremum has given. */
CUV_INLINE bool
cuv_sift_make_keypoint (
    const CuvSiftSpace *space, const CuvSiftParams *params, CuvSiftCell cell, CuvKeypoint *point)
{
  const CuvSiftOctave *octave = &space->octave[cell.octave];
  const float pixel = cuv_sift_pixel_size (params, cell.octave), layers = (float) params->layers;
  CuvSiftQuadric q;
  float offset[3];

  if (!cuv_sift_settle (octave, params->layers, &cell, &q, offset))
    return false;

  const float peak = (q.value + (q.x * offset[0] + q.y * offset[1] + q.s * offset[2]) / 2) / 255;
  if (fabsf (peak) * layers < params->contrast_threshold
      || cuv_sift_is_on_edge (&q, params->edge_threshold))
    return false;

  point->x = ((float) cell.x + offset[0]) * pixel + cuv_sift_origin (params);
  point->y = ((float) cell.y + offset[1]) * pixel + cuv_sift_origin (params);
  point->size = 2 * params->sigma * exp2f (((float) cell.layer + offset[2]) / layers) * pixel;
  point->angle = 0;
  point->response = fabsf (peak);
  point->octave = cell.octave - params->upscale;
  point->laplacian = peak > 0 ? 1 : -1; /* blurring brightens a dark blob */
  return cuv_sift_is_wanted (params, space->frame, point) && cuv_sift_claim (octave, cell);
}
