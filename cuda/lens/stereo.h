/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rectifies a stereo pair by Bouguet's method, with the results of OpenCV's stereoRectify() and
 * fisheye::stereoRectify() at their defaults and with CALIB_ZERO_DISPARITY. */
#pragma once

#include "cuda/geometry/lens.h"

/* A point x of the first camera is rotation x + translation for the second. */
typedef struct {
  CuvMatrix rotation;
  CuvVector translation;
} CuvStereoPose;

typedef struct {
  CuvMatrix camera[2];
  double distortion[2][CUV_MAX_DISTORTION];
  CuvStereoPose pose;
} CuvStereoPair;

/* Gives each camera's rotation, and the ideal camera that both share. That holds NaN if the
 * calibration makes no sense for pictures of this size. */
void cuv_stereo_rectify (const CuvStereoPair *pair, CuvLensModel model, CuvSize size,
    CuvMatrix rotations[2], CuvMatrix *new_camera);
