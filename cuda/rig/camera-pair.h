/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The input of bundle adjustment. An *observation* is a correspondence between two cameras, in a
 * form that gives its residual quickly for any place of those cameras. A *camera pair* is two
 * cameras that overlap, with all their observations. */
#pragma once

#include "cuda/motion/homography/correspondence.h"
#include "cuda/rig/rig.h"

typedef struct {
  CuvVector from; /* a point of the first camera */

  /* Where `from` is transferred to the point p of the second camera, its two residuals are
   * dot (row[i], p) / dot (depth, p), in standard deviations. */
  CuvVector row[2], depth;
  double deviation; /* in pixels, in the direction where it is least */

  double from_radius2, to_radius2; /* see cuv_rig_camera_get_radius2() */
} CuvObservation;

typedef struct {
  int from, to;         /* the cameras' numbers */
  GArray *observations; /* of CuvObservation */

  /* The fit of these two cameras alone: the rotation from the first camera's rays to the second's,
   * their focal lengths, their mean lambda, and the median error in pixels. */
  CuvMatrix rotation;
  double from_focal, to_focal, lambda, error;

  double support; /* the share of its overlap that fitted when it was verified */
  double score;   /* higher for a pair that is more likely to be true */
} CuvCameraPair;

/* `undistorted` is a point of the first camera, and the u, v and weights of `found` say where the
 * second camera shows it. They refer to the image that `to_plane` takes that camera's undistorted
 * points to. */
CuvObservation cuv_observation_new (const CuvRigCamera *from, const CuvRigCamera *to,
    CuvVector undistorted, const CuvMatrix *to_plane, const CuvCorrespondence *found);

/* The factor from the undistorted to the distorted point of the second camera. */
static inline double
cuv_observation_get_distortion_factor (const CuvObservation *self, const CuvPointTransfer *transfer)
{
  return 1 + transfer->to_lambda * self->to_radius2;
}

/* Transfers the first camera's point to the second camera. */
static inline CuvVector
cuv_observation_predict (const CuvObservation *self, const CuvPointTransfer *transfer)
{
  const CuvVector undistorted = cuv_matrix_apply_to_vector (&transfer->matrix,
      (CuvVector){
          self->from.x, self->from.y, self->from.w + transfer->from_lambda * self->from_radius2 });
  const double factor = cuv_observation_get_distortion_factor (self, transfer);

  return (CuvVector){ undistorted.x * factor, undistorted.y * factor, undistorted.w };
}

/* The squared Mahalanobis distance. It is huge if the point lies behind the second camera. */
static inline double
cuv_observation_get_squared_residual (const CuvObservation *self, const CuvPointTransfer *transfer)
{
  const CuvVector point = cuv_observation_predict (self, transfer);
  const double depth = cuv_vector_dot (self->depth, point);
  const double a = cuv_vector_dot (self->row[0], point), b = cuv_vector_dot (self->row[1], point);

  return depth > 0 ? (a * a + b * b) / (depth * depth) : 1e18;
}

CuvCameraPair *cuv_camera_pair_new (int from, int to);
void cuv_camera_pair_free (CuvCameraPair *pair);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CuvCameraPair, cuv_camera_pair_free)

static inline CuvCameraSet
cuv_camera_pair_get_cameras (const CuvCameraPair *pair)
{
  return CUV_CAMERA (pair->from) | CUV_CAMERA (pair->to);
}

static inline CuvPointTransfer
cuv_camera_pair_get_transfer (const CuvCameraPair *pair, const CuvRig *rig)
{
  return cuv_rig_camera_get_transfer (&rig->camera[pair->from], &rig->camera[pair->to]);
}

/* The median residual of a sample of the observations, in standard deviations and in pixels. */
double cuv_camera_pair_get_median_residual (const CuvCameraPair *pair, const CuvRig *rig);
double cuv_camera_pair_get_error (const CuvCameraPair *pair, const CuvRig *rig);

/* Stores the rig's two cameras as the pair's own fit. */
void cuv_camera_pair_store_fit (CuvCameraPair *pair, const CuvRig *rig);
