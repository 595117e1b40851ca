/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A homography near the identity, as eight components that can be added and smoothed separately.
 * The sum of two poses approximates the product of their matrices to first order.
 *
 * Poses are in centred coordinates: the origin is the frame's centre, pixels are square, and the
 * centres of the top and bottom rows are at -1 and 1. */
#pragma once

#include "cuda/geometry/geometry.h"

enum {
  /* The path: shift and rotation in the image plane. */
  CUV_POSE_X,
  CUV_POSE_Y,
  CUV_POSE_ROLL,

  /* The wobble: distortion by rolling shutter, perspective and motion along the camera's axis. */
  CUV_POSE_SCALE,
  CUV_POSE_STRETCH,
  CUV_POSE_SHEAR,
  CUV_POSE_KEYSTONE_X,
  CUV_POSE_KEYSTONE_Y,

  CUV_POSE_SIZE,
  CUV_POSE_PATH_SIZE = CUV_POSE_SCALE,
};

/* All zeros is the identity. */
typedef struct {
  double value[CUV_POSE_SIZE];
} CuvPose;

static inline CuvMatrix
cuv_pose_to_matrix (const CuvPose *pose)
{
  const double *v = pose->value;

  return (CuvMatrix){ { 1 + v[3] + v[4], v[5] - v[2], v[0], v[5] + v[2], 1 + v[3] - v[4], v[1],
      v[6], v[7], 1 } };
}

static inline CuvPose
cuv_pose_from_matrix (const CuvMatrix *matrix)
{
  const double *m = matrix->m, per_w = 1 / m[8];

  return (CuvPose){ { m[2] * per_w, m[5] * per_w, (m[3] - m[1]) * per_w / 2,
      (m[0] + m[4]) * per_w / 2 - 1, (m[0] - m[4]) * per_w / 2, (m[1] + m[3]) * per_w / 2,
      m[6] * per_w, m[7] * per_w } };
}

static inline CuvPose
cuv_pose_scale (CuvPose pose, double factor)
{
  for (int i = 0; i < CUV_POSE_SIZE; i++)
    pose.value[i] *= factor;
  return pose;
}

/* Adds `other` times `factor`. */
static inline void
cuv_pose_add (CuvPose *restrict pose, const CuvPose *restrict other, double factor)
{
  CUV_UNROLL_EVERYWHERE
  for (int i = 0; i < CUV_POSE_SIZE; i++)
    pose->value[i] += factor * other->value[i];
}
