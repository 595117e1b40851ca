/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/placement/shape.h"

/* The focal length that is assumed where a quad does not reveal it, in diagonals of the frame. It
 * is that of a 35 mm lens on a full-frame camera. */
#define USUAL_FOCAL_LENGTH 0.8

/* The estimated focal length is clamped to these multiples of the usual one. Chosen by hand. */
#define MIN_FOCAL_RATIO 0.3
#define MAX_FOCAL_RATIO 6.0

/* The expected error, in radians, of a right angle between corners that a user picked. It is the
 * weight of the usual focal length in the estimate. Chosen by hand. */
#define ANGLE_NOISE 0.002

static double
get_length (CuvVector side, double focal_ratio)
{
  return hypot (hypot (side.x, side.y), focal_ratio * side.w);
}

/* Finds the focal length at which the rectangle's sides are perpendicular, as a multiple of the
 * usual one. Their dot product is planar_term + depth_term * ratio^2. If two edges of the quad are
 * parallel, depth_term is 0 and any ratio fits, so this is least squares with a prior of 1. */
static double
find_focal_ratio (CuvVector across, CuvVector down)
{
  const double lengths = get_length (across, 1) * get_length (down, 1);
  const double planar_term = (across.x * down.x + across.y * down.y) / lengths;
  const double depth_term = across.w * down.w / lengths, prior = ANGLE_NOISE * ANGLE_NOISE;
  const double squared = (prior - planar_term * depth_term) / (prior + depth_term * depth_term);

  return sqrt (
      CLAMP (squared, MIN_FOCAL_RATIO * MIN_FOCAL_RATIO, MAX_FOCAL_RATIO * MAX_FOCAL_RATIO));
}

double
cuv_estimate_shape (
    const CuvMatrix *square, const CuvLens *lens, CuvSize frame, double pixel_aspect)
{
  const gboolean is_calibrated =
      lens->model != CUV_LENS_NONE && lens->projection == CUV_VIEW_PERSPECTIVE;
  const double focal_length = USUAL_FOCAL_LENGTH * hypot (frame.width * pixel_aspect, frame.height);
  const CuvMatrix usual_camera = { { pixel_aspect, 0, -pixel_aspect * (frame.width - 1) / 2, 0, 1,
      -(frame.height - 1) / 2.0, 0, 0, focal_length } };

  /* The first two columns of the map to rays are the rectangle's sides in space. */
  const CuvMatrix rays = cuv_matrix_chain (square, is_calibrated ? &lens->to_view : &usual_camera);
  const CuvVector across = { rays.m[0], rays.m[3], rays.m[6] },
                  down = { rays.m[1], rays.m[4], rays.m[7] };
  const double focal_ratio = is_calibrated ? 1 : find_focal_ratio (across, down);

  return get_length (across, focal_ratio) / get_length (down, focal_ratio);
}
