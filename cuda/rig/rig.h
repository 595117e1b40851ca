/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The camera model. A rig is a set of cameras that share one optical centre. A camera's *place* is
 * its rotation, focal length and radial distortion. It has a *lens* if its intrinsics are given, or
 * estimated beforehand as a fisheye's. Then only its rotation is adjusted. Cameras that slide along
 * a flat scene fit this model too: they get a very long focal length, which gives the same output.
 *
 * Calibration works on a camera's *points*: homogeneous coordinates that do not depend on its
 * place. Without a lens they are square pixels from the frame's centre. With one they are rays. */
#pragma once

#include "cuda/geometry/cameras.h"
#include "cuda/geometry/lens.h"
#include "cuda/geometry/rim.h"
#include "cuda/geometry/rotation.h"

/* The strongest barrel and pincushion distortion. Chosen by hand. In this range OpenCV's rational
 * model, which the renderer uses, approximates the division model. */
#define CUV_MIN_LAMBDA (-0.4)
#define CUV_MAX_LAMBDA 0.15

typedef struct {
  CuvSize size;
  double aspect;      /* of the pixels */
  double focal;       /* in square pixels */
  CuvMatrix rotation; /* from the camera's rays to the rig's */

  /* The radial distortion of a camera without a lens, in the division model (Fitzgibbon, CVPR
   * 2001). Dividing a point by 1 + lambda r^2 undistorts it, where r is 1 in the frame's corners.
   * The rig file calls it "bend". */
  double lambda;

  /* The lens, whose ideal image is the camera's rays. Without one the model is CUV_LENS_NONE, and
   * the principal point is the frame's centre. */
  CuvLensParams params;
  CuvLens lens;
  CuvRim rim; /* only with a lens */

  /* It is the second circle in the frames of a 360 camera, whose number is CUV_OTHER_LENS of its
   * own. */
  gboolean is_back_lens;
} CuvRigCamera;

#define CUV_OTHER_LENS(camera) ((camera) ^ 1)

typedef struct {
  CuvRigCamera camera[CUV_MAX_CAMERAS];
  CuvCameraSet placed;
} CuvRig;

/* Returns a camera with no rotation, and a default focal length unless there is a lens. It uses
 * only the model, the camera matrix and the distortion of `lens`. */
CuvRigCamera cuv_rig_camera_new (CuvSize size, double aspect, const CuvLensParams *lens);

/* Gives it a fisheye lens with that focal length in rows, centre and first coefficient. */
void cuv_rig_camera_set_fisheye (CuvRigCamera *camera, double focal, CuvPoint centre, double k1);

static inline gboolean
cuv_rig_camera_has_lens (const CuvRigCamera *camera)
{
  return camera->params.model != CUV_LENS_NONE;
}

static inline gboolean
cuv_rig_camera_is_pinhole (const CuvRigCamera *camera)
{
  return !cuv_rig_camera_has_lens (camera) && camera->lambda == 0;
}

/* In square pixels. */
double cuv_rig_camera_get_diagonal (const CuvRigCamera *camera);
CuvPoint cuv_rig_camera_get_centre (const CuvRigCamera *camera);

/* The camera's lens, or one made from its focal length and lambda. Its ideal image is the rays. */
CuvLensParams cuv_rig_camera_get_params (const CuvRigCamera *camera);

/* Gives `camera` the place of `old`, which may have another size or lens. FALSE if their frames
 * differ in aspect ratio, and so cannot have the same field of view. */
gboolean cuv_rig_camera_copy_place (CuvRigCamera *camera, const CuvRigCamera *old);

/* The factor from the x and y of a ray to those of its point. */
static inline double
cuv_rig_camera_get_point_scale (const CuvRigCamera *camera)
{
  return cuv_rig_camera_has_lens (camera) ? 1 : camera->focal;
}

/* Both take a pixel of the frame, and are FALSE outside the lens's valid area. The ray is in the
 * rig's coordinates, and has a length of 1. */
gboolean cuv_rig_camera_get_point (const CuvRigCamera *camera, CuvPoint pixel, CuvVector *point);
gboolean cuv_rig_camera_get_ray (const CuvRigCamera *camera, CuvPoint pixel, CuvVector *ray);

/* The r^2 of the division model. It is 0 with a lens. */
double cuv_rig_camera_get_radius2 (const CuvRigCamera *camera, CuvVector point);

/* Applies the division model's distortion. Without a lens the result has a w of 1. */
CuvVector cuv_rig_camera_distort_point (const CuvRigCamera *camera, CuvVector undistorted);

/* Takes one of the rig's rays to a pixel, which may lie outside the frame. FALSE if there is none.
 */
gboolean cuv_rig_camera_project (const CuvRigCamera *camera, CuvVector ray, CuvPoint *pixel);

/* Whether it falls within the frame and the rim. */
gboolean cuv_rig_camera_sees (const CuvRigCamera *camera, CuvVector ray);

/* The rig's rays through a grid of pixels that includes the frame's edges, or its rim. */
#define CUV_GRID_STEPS 32
typedef struct {
  CuvVector ray[(CUV_GRID_STEPS + 1) * (CUV_GRID_STEPS + 1)];
  int count;
} CuvRayGrid;

void cuv_rig_camera_cast_rays (const CuvRigCamera *camera, CuvRayGrid *grid);

/* Gives `camera` exactly the place of `old` if it is almost there, so that the output does not
 * shift when a camera comes back. Returns whether it did. */
gboolean cuv_rig_camera_restore_place (CuvRigCamera *camera, const CuvRigCamera *old);

/* Takes one camera's points to another's: undistort, apply a homography, and distort. */
typedef struct {
  CuvMatrix matrix; /* between undistorted points */
  double from_lambda, to_lambda;
} CuvPointTransfer;

CuvPointTransfer cuv_rig_camera_get_transfer (const CuvRigCamera *from, const CuvRigCamera *to);

/* The back lens of the rig's 360 camera, or -1. */
int cuv_rig_find_back_lens (const CuvRig *rig);

/* Rotates all placed cameras together, so that the rig's y axis points down and the first camera
 * looks along a longitude of 0. */
void cuv_rig_straighten (CuvRig *rig);
