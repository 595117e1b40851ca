/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A lens as the kernels see it: where a point of the ideal picture falls in the camera's frame.
 * lens.h makes one. It is all in floats, which hold a position in a 4K frame to 0.001 pixels. */
#pragma once

#include "cuda/common/inline.h"
#include "cuda/geometry/coordinates.h"

typedef enum {
  CUV_LENS_NONE,
  CUV_LENS_PINHOLE,          /* OpenCV's k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4 tx ty */
  CUV_LENS_FISHEYE,          /* OpenCV's k1 k2 k3 k4 */
  CUV_LENS_UNIFIED,          /* xi k1 k2 p1 p2: Mei and Rives 2007 */
  CUV_LENS_DOUBLE_SPHERE,    /* xi alpha: Usenko, Demmel and Cremers 2018 */
  CUV_LENS_EXTENDED_UNIFIED, /* alpha beta: Khomutenko, Garcia and Martinet 2016 */
} CuvLensModel;

/* What the view's coordinates (x, y) mean. Rays have x to the right, y down and z ahead. */
typedef enum {
  CUV_VIEW_PERSPECTIVE,     /* the ray (x, y, 1) */
  CUV_VIEW_CYLINDRICAL,     /* x is the longitude in radians, and y the height on a unit cylinder */
  CUV_VIEW_EQUIRECTANGULAR, /* x is the longitude and y the latitude */
} CuvViewProjection;

/* All zeros is no lens. */
typedef struct {
  CuvLensModel model;
  CuvViewProjection projection;
  CuvMatrix to_view; /* from the ideal picture's pixels to the view's coordinates */
  float rotation[9]; /* from the view's rays to the camera's */
  float k[12];       /* the coefficients. The three sphere models have k1 k2 p1 p2 xi alpha beta */
  float camera[9];   /* from distorted coordinates to the frame's pixels, with the sensor's tilt */

  /* Beyond this the distorted radius no longer grows, so the picture would appear a second time. It
   * is the squared radius for a pinhole, the angle from the axis for a fisheye, and its cosine for
   * a sphere model. */
  float limit;
} CuvLens;

typedef struct {
  float x, y, z;
} CuvRay;

CUV_INLINE CuvRay
cuv_ray_transform (const float *m, CuvRay ray)
{
  const CuvRay moved = { m[0] * ray.x + m[1] * ray.y + m[2] * ray.z,
    m[3] * ray.x + m[4] * ray.y + m[5] * ray.z, m[6] * ray.x + m[7] * ray.y + m[8] * ray.z };

  return moved;
}

/* On a GPU, sinf() and cosf() bring code and local memory for huge angles, which never occur here.
 */
#ifdef __CUDA_ARCH__
#define cuv_sin(angle) sinpif ((angle) *0.31830989f)
#define cuv_cos(angle) cospif ((angle) *0.31830989f)
#else
#define cuv_sin sinf
#define cuv_cos cosf
#endif

/* Turns homogeneous coordinates of a view into their ray. In a perspective view they are that
 * already, even with a negative z, since a fisheye sees past 90 degrees. FALSE if there is no ray.
 */
CUV_INLINE bool
cuv_view_make_ray (CuvViewProjection projection, CuvRay *view)
{
  bool exists = true;

  if (projection != CUV_VIEW_PERSPECTIVE) {
    const float longitude = view->x / view->z, y = view->y / view->z;
    const bool is_sphere = projection == CUV_VIEW_EQUIRECTANGULAR;
    const float radius = is_sphere ? cuv_cos (y) : 1;

    /* These bounds are a little over pi and half of it. */
    exists = view->z > 0 && fabsf (longitude) < 3.15f && (!is_sphere || fabsf (y) < 1.575f);
    view->x = radius * cuv_sin (longitude);
    view->y = is_sphere ? cuv_sin (y) : y;
    view->z = radius * cuv_cos (longitude);
  }
  return exists;
}

/* The same for the camera's ray. */
CUV_INLINE bool
cuv_lens_find_ray (const CuvLens *lens, CuvRay view, CuvRay *ray)
{
  const bool exists = cuv_view_make_ray (lens->projection, &view);

  *ray = cuv_ray_transform (lens->rotation, view);
  return exists;
}

/* Gives the distorted coordinates of a ray of the camera, with a z of 1. FALSE if the lens does not
 * see it. */
CUV_INLINE bool
cuv_lens_distort (const CuvLens *lens, CuvRay ray, CuvRay *distorted)
{
  const float *k = lens->k;

  distorted->z = 1;
  if (lens->model == CUV_LENS_FISHEYE) {
    const float radius = sqrtf (ray.x * ray.x + ray.y * ray.y);
    const float angle = atan2f (radius, ray.z), a2 = angle * angle;
    const float scale =
        radius > 0 ? angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3])))) / radius : 0;

    distorted->x = ray.x * scale;
    distorted->y = ray.y * scale;
    return angle < lens->limit;
  }

  /* Each sphere model is this formula with some of the coefficients fixed. */
  if (lens->model >= CUV_LENS_UNIFIED) {
    const float across = ray.x * ray.x + ray.y * ray.y, length = sqrtf (across + ray.z * ray.z);
    const float z = ray.z + k[4] * length;
    const float scale = 1 / (z + k[5] * (sqrtf (k[6] * across + z * z) - z));
    const float x = ray.x * scale, y = ray.y * scale, r2 = x * x + y * y;
    const float factor = 1 + r2 * (k[0] + r2 * k[1]) + 2 * (k[2] * y + k[3] * x);

    distorted->x = x * factor + k[3] * r2;
    distorted->y = y * factor + k[2] * r2;
    return ray.z > lens->limit * length;
  }

  const float x = ray.x / ray.z, y = ray.y / ray.z, r2 = x * x + y * y;
  const float radial =
      (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));

  distorted->x = x * radial + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x) + r2 * (k[8] + r2 * k[9]);
  distorted->y =
      y * radial + k[2] * (r2 + 2 * y * y) + 2 * k[3] * x * y + r2 * (k[10] + r2 * k[11]);
  return ray.z > 0 && r2 < lens->limit;
}

/* Takes homogeneous coordinates of the view to the frame's pixels. FALSE if the lens shows nothing
 * there; the position then only continues the formula. */
CUV_INLINE bool
cuv_lens_project (const CuvLens *lens, CuvRay view, float *x, float *y)
{
  CuvRay ray, distorted;
  const bool exists = cuv_lens_find_ray (lens, view, &ray);
  const bool is_seen = cuv_lens_distort (lens, ray, &distorted);
  const CuvRay pixel = cuv_ray_transform (lens->camera, distorted);

  *x = pixel.x / pixel.z;
  *y = pixel.y / pixel.z;
  return exists && is_seen && pixel.z > 0 && fabsf (*x) + fabsf (*y) < 1e9f;
}

/* Takes a point of a camera's frame back to its ray, which has a length of 1. FALSE if no ray
 * within the lens's limit falls there.
 *
 * It is Newton's method on the stereographic image of the ray, in which all models are nearly
 * straight and a fisheye's whole sphere is finite. Steps that leave the limit are halved. */
CUV_INLINE bool
cuv_lens_unproject (const CuvLens *lens, float x, float y, CuvRay *ray)
{
  const float delta = 1e-3f;
  const int max_steps = 40;
  float a = 0, b = 0, step_a = 0, step_b = 0, last_residual = INFINITY;

  for (int i = 0; i < max_steps; i++) {
    float at[3][2];
    bool seen = true;

    for (int k = 0; k < 3; k++) {
      const float s = a + (k == 1 ? delta : 0), t = b + (k == 2 ? delta : 0);
      const CuvRay tried = { 2 * s, 2 * t, 1 - s * s - t * t };
      CuvRay distorted;

      seen &= cuv_lens_distort (lens, tried, &distorted) || k > 0;
      distorted = cuv_ray_transform (lens->camera, distorted);
      at[k][0] = distorted.x / distorted.z;
      at[k][1] = distorted.y / distorted.z;
    }

    const float dx = x - at[0][0], dy = y - at[0][1], residual = fabsf (dx) + fabsf (dy);
    if (!(seen && residual < last_residual)) {
      step_a /= 2;
      step_b /= 2;
      a -= step_a;
      b -= step_b;
      continue;
    }

    const float scale = 1 / (1 + a * a + b * b);
    ray->x = 2 * a * scale;
    ray->y = 2 * b * scale;
    ray->z = 2 * scale - 1;
    last_residual = residual;
    if (residual < 1e-3f)
      break;

    const float xa = at[1][0] - at[0][0], xb = at[2][0] - at[0][0];
    const float ya = at[1][1] - at[0][1], yb = at[2][1] - at[0][1];
    step_a = delta * (yb * dx - xb * dy) / (xa * yb - xb * ya);
    step_b = delta * (xa * dy - ya * dx) / (xa * yb - xb * ya);
    a += step_a;
    b += step_b;
  }
  return last_residual < 0.02f;
}
