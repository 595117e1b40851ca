/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* 2x2 matrices: what a map does to small steps around one point. Kernels include this file. */
#pragma once

#include "cuda/common/inline.h"

/* It takes the step (x, y) to (xx * x + xy * y, yx * x + yy * y). */
typedef struct {
  float xx, xy, yx, yy;
} CuvJacobian;

/* The ellipse that a Jacobian makes of a circle of radius 1. */
typedef struct {
  float major, minor; /* the singular values; `minor` is negative for a mirror image */
  float x, y;         /* the direction of the major axis, with a length of 1 */
} CuvEllipse;

CUV_INLINE float
cuv_jacobian_determinant (CuvJacobian j)
{
  return j.xx * j.yy - j.xy * j.yx;
}

CUV_INLINE CuvJacobian
cuv_jacobian_invert (CuvJacobian j)
{
  const float scale = 1 / cuv_jacobian_determinant (j);
  const CuvJacobian inverse = { j.yy * scale, -j.xy * scale, -j.yx * scale, j.xx * scale };

  return inverse;
}

CUV_INLINE CuvJacobian
cuv_jacobian_scale (CuvJacobian j, float factor)
{
  const CuvJacobian scaled = { j.xx * factor, j.xy * factor, j.yx * factor, j.yy * factor };

  return scaled;
}

/* The longer side of the upright box that stands for a footprint. */
CUV_INLINE float
cuv_jacobian_get_box_side (CuvJacobian j)
{
  return cuv_max (cuv_length (j.xx, j.xy), cuv_length (j.yx, j.yy));
}

/* The Jacobian that applies `first` and then `second`. */
CUV_INLINE CuvJacobian
cuv_jacobian_chain (CuvJacobian first, CuvJacobian second)
{
  const CuvJacobian product = { second.xx * first.xx + second.xy * first.yx,
    second.xx * first.xy + second.xy * first.yy, second.yx * first.xx + second.yy * first.yx,
    second.yx * first.xy + second.yy * first.yy };

  return product;
}

/* Limits each element, so that positions within the footprint fit an int. NaN becomes finite too.
 */
CUV_INLINE CuvJacobian
cuv_jacobian_clamp (CuvJacobian j)
{
  const float limit = 1 << 20;
  const CuvJacobian clamped = { cuv_min (cuv_max (j.xx, -limit), limit),
    cuv_min (cuv_max (j.xy, -limit), limit), cuv_min (cuv_max (j.yx, -limit), limit),
    cuv_min (cuv_max (j.yy, -limit), limit) };

  return clamped;
}

CUV_INLINE CuvEllipse
cuv_jacobian_get_ellipse (CuvJacobian j)
{
  /* A 2x2 matrix is a scaled rotation plus a scaled reflection. As complex numbers, their product
   * has twice the angle of the major axis. */
  const float turn_x = (j.xx + j.yy) / 2, turn_y = (j.yx - j.xy) / 2;
  const float flip_x = (j.xx - j.yy) / 2, flip_y = (j.yx + j.xy) / 2;
  const float turn = sqrtf (turn_x * turn_x + turn_y * turn_y);
  const float flip = sqrtf (flip_x * flip_x + flip_y * flip_y);
  const float cosine = turn * flip > 0 ? (turn_x * flip_x - turn_y * flip_y) / (turn * flip) : 1;
  const CuvEllipse ellipse = { turn + flip, turn - flip, sqrtf (fmaxf (1 + cosine, 0) / 2),
    copysignf (sqrtf (fmaxf (1 - cosine, 0) / 2), turn_x * flip_y + turn_y * flip_x) };

  return ellipse;
}

/* The Jacobian that stretches a circle into the ellipse without rotating it. */
CUV_INLINE CuvJacobian
cuv_jacobian_from_ellipse (CuvEllipse e)
{
  const float extra = e.major - e.minor;
  const CuvJacobian j = { e.minor + extra * e.x * e.x, extra * e.x * e.y, extra * e.x * e.y,
    e.minor + extra * e.y * e.y };

  return j;
}

/* A point that has gone through a homography in floats. It is NaN beyond the horizon. */
typedef struct {
  float x, y, w;
} CuvProjected;

CUV_INLINE CuvProjected
cuv_point_project (const float *h, float x, float y)
{
  const float w = h[6] * x + h[7] * y + h[8], inverse = w > 0 ? 1 / w : NAN;
  const CuvProjected point = { (h[0] * x + h[1] * y + h[2]) * inverse,
    (h[3] * x + h[4] * y + h[5]) * inverse, w };

  return point;
}

CUV_INLINE CuvJacobian
cuv_point_get_jacobian (const float *h, CuvProjected p)
{
  const CuvJacobian j = { (h[0] - p.x * h[6]) / p.w, (h[1] - p.x * h[7]) / p.w,
    (h[3] - p.y * h[6]) / p.w, (h[4] - p.y * h[7]) / p.w };

  return j;
}
