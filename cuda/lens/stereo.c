/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/lens/stereo.h"

#include <string.h>

#include "cuda/geometry/rotation.h"

/* OpenCV stops here, whether or not it has converged, and its principal point depends on that. */
#define UNDISTORT_ITERATIONS 5

/* Returns the rotation about `axis`, which may be zero if the angle is. */
static CuvMatrix
rotate_about (CuvVector axis, double angle)
{
  const double length = cuv_vector_length (axis);

  return length > 0 ? cuv_rotation_from_vector (cuv_vector_scale (axis, angle / length))
                    : CUV_MATRIX_IDENTITY;
}

/* Turns each camera half way to the other, and then both until the baseline lies along a side of
 * the picture. Returns whether that side is vertical. */
static gboolean
find_rotations (const CuvStereoPose *pose, gboolean may_be_vertical, CuvMatrix rotations[2])
{
  const double *r = pose->rotation.m;
  const CuvVector axis = { r[7] - r[5], r[2] - r[6], r[3] - r[1] };
  const double angle = atan2 (cuv_vector_length (axis), r[0] + r[4] + r[8] - 1);
  const CuvMatrix half = rotate_about (axis, -angle / 2);
  const CuvVector baseline = cuv_matrix_apply_to_vector (&half, pose->translation);
  const gboolean is_vertical = may_be_vertical && fabs (baseline.y) >= fabs (baseline.x);
  const CuvVector side = is_vertical ? (CuvVector){ 0, copysign (1, baseline.y), 0 }
                                     : (CuvVector){ copysign (1, baseline.x), 0, 0 };
  const CuvMatrix align =
      rotate_about (cuv_vector_cross (baseline, side), cuv_vector_get_angle (baseline, side));

  rotations[0] = cuv_matrix_multiply (align, cuv_matrix_transpose (half));
  rotations[1] = cuv_matrix_multiply (align, half);
  return is_vertical;
}

static CuvPoint
undistort_pinhole (const CuvMatrix *camera, const double *d, CuvPoint pixel)
{
  const double *k = camera->m;
  const CuvPoint start = { (pixel.x - k[2]) / k[0], (pixel.y - k[5]) / k[4] };
  CuvPoint p = start;

  for (int i = 0; i < UNDISTORT_ITERATIONS; i++) {
    const double s = p.x * p.x + p.y * p.y, xy = 2 * p.x * p.y;
    const double gain =
        (1 + s * (d[0] + s * (d[1] + s * d[4]))) / (1 + s * (d[5] + s * (d[6] + s * d[7])));

    if (gain < 0)
      return start;
    p = (CuvPoint){ (start.x - d[2] * xy - d[3] * (s + 2 * p.x * p.x) - s * (d[8] + s * d[9]))
          / gain,
      (start.y - d[3] * xy - d[2] * (s + 2 * p.y * p.y) - s * (d[10] + s * d[11])) / gain };
  }
  return p;
}

/* The focal length is the cameras' mean across the baseline, and the pictures' corners are centred.
 */
static CuvMatrix
fit_pinholes (
    const CuvStereoPair *pair, CuvSize size, const CuvMatrix rotations[2], gboolean is_vertical)
{
  const int across = is_vertical ? 0 : 4;
  const double focal = (pair->camera[0].m[across] + pair->camera[1].m[across]) / 2;
  const CuvPoint last = { size.width - 1, size.height - 1 };
  CuvPoint centre = { last.x / 2, last.y / 2 };

  for (int i = 0; i < 2; i++) {
    for (int corner = 0; corner < 4; corner++) {
      const CuvPoint pixel = { corner & 1 ? last.x : 0, corner & 2 ? last.y : 0 };
      const CuvPoint p = cuv_matrix_move (
          &rotations[i], undistort_pinhole (&pair->camera[i], pair->distortion[i], pixel));

      centre.x -= focal * p.x / 8;
      centre.y -= focal * p.y / 8;
    }
  }
  return cuv_matrix_from_focal (focal, focal, centre);
}

/* Zooms until the middles of the frame's four sides are out of the picture, or on its edge. */
static CuvMatrix
fit_fisheye (const CuvMatrix *camera, const double *distortion, CuvSize size, CuvMatrix rotation)
{
  const double w = size.width, h = size.height, aspect = camera->m[0] / camera->m[4];
  const CuvPoint middles[] = { { w / 2, 0 }, { w, h / 2 }, { w / 2, h }, { 0, h / 2 } };
  CuvLensParams params = { CUV_LENS_FISHEYE, *camera, .rotation = rotation,
    .new_camera = CUV_MATRIX_IDENTITY };
  CuvBounds bounds = CUV_BOUNDS_EMPTY;
  CuvPoint mean = { 0, 0 };

  memcpy (params.distortion, distortion, sizeof params.distortion);

  const CuvLens lens = cuv_lens_from_params (&params);

  for (int i = 0; i < 4; i++) {
    CuvVector ray;

    /* A side that has no place in a perspective view leaves the camera's own scale. */
    if (!cuv_lens_to_ideal (&lens, middles[i], &ray) || ray.w <= 0)
      return *camera;
    cuv_bounds_extend (&bounds, ray.x / ray.w, ray.y / ray.w);
    mean = (CuvPoint){ mean.x + ray.x / ray.w / 4, mean.y + ray.y / ray.w / 4 };
  }

  const double fx = fmax (w / 2 / fmin (mean.x - bounds.left, bounds.right - mean.x),
      h / 2 / fmin (mean.y - bounds.top, bounds.bottom - mean.y));

  return cuv_matrix_from_focal (
      fx, fx / aspect, (CuvPoint){ w / 2 - fx * mean.x, h / 2 - fx * mean.y });
}

void
cuv_stereo_rectify (const CuvStereoPair *pair, CuvLensModel model, CuvSize size,
    CuvMatrix rotations[2], CuvMatrix *new_camera)
{
  const gboolean is_vertical = find_rotations (&pair->pose, model == CUV_LENS_PINHOLE, rotations);
  CuvMatrix each[2] = { pair->camera[0], pair->camera[1] };

  if (model == CUV_LENS_PINHOLE) {
    *new_camera = fit_pinholes (pair, size, rotations, is_vertical);
    return;
  }
  for (int i = 0; i < 2 && model == CUV_LENS_FISHEYE; i++)
    each[i] = fit_fisheye (&pair->camera[i], pair->distortion[i], size, rotations[i]);

  const double focal = fmin (each[0].m[4], each[1].m[4]);

  *new_camera = cuv_matrix_from_focal (focal, focal,
      (CuvPoint){ (each[0].m[2] + each[1].m[2]) / 2, (each[0].m[5] + each[1].m[5]) / 2 });
}
