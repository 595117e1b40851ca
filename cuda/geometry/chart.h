/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A chart lays a grid of pixels over the rays from one point: on a plane, a cylinder or a sphere.
 * Kernels include this file. */
#pragma once

#include "cuda/geometry/locate.h"

typedef struct {
  CuvViewProjection projection;
  CuvSpot focal, centre; /* a pixel is the view's coordinates times the first, plus the second */
  float rotation[9];     /* from the chart's own rays to the common ones */
} CuvChart;

/* FALSE past a full turn or a pole, where the ray only continues the formula. */
CUV_INLINE bool
cuv_chart_find_ray (const CuvChart *chart, CuvSpot pixel, CuvRay *ray)
{
  CuvRay own = { (pixel.x - chart->centre.x) / chart->focal.x,
    (pixel.y - chart->centre.y) / chart->focal.y, 1 };
  const bool exists = cuv_view_make_ray (chart->projection, &own);

  *ray = cuv_ray_transform (chart->rotation, own);
  return exists;
}

/* Gives NaN for a ray behind a plane. */
CUV_INLINE CuvSpot
cuv_chart_locate (const CuvChart *chart, CuvRay ray)
{
  const float *m = chart->rotation;
  const float x = m[0] * ray.x + m[3] * ray.y + m[6] * ray.z;
  const float y = m[1] * ray.x + m[4] * ray.y + m[7] * ray.z;
  const float z = m[2] * ray.x + m[5] * ray.y + m[8] * ray.z;
  CuvSpot view = { NAN, NAN };

  if (chart->projection != CUV_VIEW_PERSPECTIVE) {
    const float radius = sqrtf (x * x + z * z);

    view.x = atan2f (x, z);
    view.y = chart->projection == CUV_VIEW_CYLINDRICAL ? y / radius : atan2f (y, radius);
  } else if (z > 0) {
    view.x = x / z;
    view.y = y / z;
  }

  const CuvSpot pixel = { view.x * chart->focal.x + chart->centre.x,
    view.y * chart->focal.y + chart->centre.y };
  return pixel;
}

/* From a pixel of one chart to the other's pixel on the same ray. */
CUV_INLINE CuvSpot
cuv_chart_transfer (const CuvChart *from, const CuvChart *to, CuvSpot pixel)
{
  CuvRay ray;

  cuv_chart_find_ray (from, pixel, &ray);
  return cuv_chart_locate (to, ray);
}

#ifndef __cplusplus
/* For a picture whose rays are not known. It is taken to be a plane that is 53 degrees wide. */
static inline CuvChart
cuv_chart_from_flat_picture (CuvSize size)
{
  const float width = (float) size.width, height = (float) size.height,
              focal = fmaxf (width, height);

  return (CuvChart){ CUV_VIEW_PERSPECTIVE, { focal, focal }, { (width - 1) / 2, (height - 1) / 2 },
    { 1, 0, 0, 0, 1, 0, 0, 0, 1 } };
}
#endif
