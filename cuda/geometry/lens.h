/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A calibrated camera, and the ideal camera that is to take its place. A lens leads from the ideal
 * picture to the frame. */
#pragma once

#include "cuda/geometry/geometry.h"
#include "cuda/geometry/projection.h"

#define CUV_MAX_DISTORTION 14

/* As metas and the rig file spell them, by CuvLensModel and by CuvViewProjection. */
extern const char *const cuv_lens_model_names[6];
extern const char *const cuv_view_projection_names[3];

/* By CuvLensModel. A pinhole may have fewer. */
extern const int cuv_lens_n_coefficients[6];

/* The arguments of OpenCV's initUndistortRectifyMap(), and the kind of view. */
typedef struct {
  CuvLensModel model;
  CuvMatrix camera;
  double distortion[CUV_MAX_DISTORTION]; /* those not given are 0 */
  CuvMatrix rotation;                    /* from the camera's rays to the ideal camera's */
  CuvMatrix new_camera; /* from the view's coordinates to the ideal picture's pixels */
  CuvViewProjection projection;
} CuvLensParams;

/* Compares the numbers bit for bit. */
gboolean cuv_lens_params_equal (const CuvLensParams *a, const CuvLensParams *b);

/* Checks that CUV_MAX_DISTORTION finite coefficients are within the model's ranges, and that those
 * which it does not have are 0. */
gboolean cuv_lens_check_distortion (CuvLensModel model, const double *distortion, GError **error);

/* The focal length in rows of pixels: how far the picture moves for a radian at the axis. */
double cuv_lens_get_focal (const CuvLensParams *params);

/* The coefficients have passed the check above. All numbers are finite, and the three matrices are
 * invertible, with a positive determinant. */
CuvLens cuv_lens_from_params (const CuvLensParams *params);

/* Makes the lens suit a frame that has been cropped, scaled, flipped or rotated by the affine
 * `matrix`. The ideal picture changes in the same way. */
void cuv_lens_move (CuvLensParams *params, const CuvMatrix *matrix);

/* The angle from the axis, in radians, at which a lens is cut off. */
double cuv_lens_get_limit_angle (const CuvLens *lens);

/* Points of the ideal picture are homogeneous: in a perspective view, a negative w is a ray that
 * points backwards. Both are FALSE where the lens shows nothing. Without a lens they change
 * nothing, and only a positive w is visible. */
gboolean cuv_lens_to_frame (const CuvLens *lens, CuvVector ideal, CuvPoint *frame);
gboolean cuv_lens_to_ideal (const CuvLens *lens, CuvPoint frame, CuvVector *ideal);

/* For many points. The lens must outlive it. */
typedef struct {
  const CuvLens *lens;
  CuvMatrix camera, rotation, to_pixels;
} CuvLensInverse;

CuvLensInverse cuv_lens_invert (const CuvLens *lens);
gboolean cuv_lens_inverse_to_ideal (const CuvLensInverse *self, CuvPoint frame, CuvVector *ideal);

/* Keeps the result of cuv_lens_from_params(), which takes microseconds. It starts as zeros. */
typedef struct {
  CuvLensParams params;
  CuvLens lens;
} CuvLensCache;

const CuvLens *cuv_lens_cache_get (CuvLensCache *self, const CuvLensParams *params);
