/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rim of a fisheye's picture, outside which the frame is black. Kernels include this file. */
#pragma once

#include "cuda/geometry/locate.h"

/* It is a circle, or an ellipse if the pixels are not square. All zeros is no rim. */
typedef struct {
  CuvSpot centre, radius;
} CuvRim;

CUV_INLINE bool
cuv_rim_exists (const CuvRim *rim)
{
  return rim->radius.x > 0;
}

/* The squared distance from the centre, which is 1 on the rim. */
CUV_INLINE float
cuv_rim_get_radius2 (const CuvRim *rim, CuvSpot at)
{
  const float x = (at.x - rim->centre.x) * cuv_reciprocal (rim->radius.x);
  const float y = (at.y - rim->centre.y) * cuv_reciprocal (rim->radius.y);

  return x * x + y * y;
}

CUV_INLINE bool
cuv_rim_hides (const CuvRim *rim, CuvSpot at)
{
  return cuv_rim_exists (rim) && cuv_rim_get_radius2 (rim, at) > 1;
}
