/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters and the result of a registration. Kernels include this file. */
#pragma once

#include <stdbool.h>

#include "cuda/common/features.h"
#include "cuda/geometry/coordinates.h"

/* A homography has 8 parameters, and a match gives 2 equations. */
#define CUV_UNKNOWNS 8
#define CUV_MIN_MATCHES 4

typedef enum {
  CUV_MOTION_TRANSLATION,
  CUV_MOTION_SIMILARITY,
  CUV_MOTION_AFFINE,
  CUV_MOTION_HOMOGRAPHY,
} CuvMotion;

/* The largest error of an inlier. */
typedef struct {
  float pixels; /* of the reference; above 0 */
  /* Where a pair's keypoint is smaller in the frame, `pixels` means frame pixels instead, since a
   * position is only as precise as the coarser image. */
  bool follows_scale;
} CuvTolerance;

typedef struct {
  CuvMotion motion;
  CuvTolerance threshold;
  int min_inliers; /* values under CUV_MIN_MATCHES count as that */
  CuvMotionLimits limits;
} CuvHomographyParams;

typedef struct {
  /* From the frame to the reference, with w = 1 at the centroid of the inliers, so that
   * positive w is the visible side. The identity unless valid. */
  CuvMatrix matrix;
  double error; /* RMS over the inliers, in the reference's pixels; 0 unless valid */
  /* The expected RMS error at the corners of the overlap, in the frame's pixels, and the share of
   * the overlap that supports the result. Both are 0 unless valid. */
  double uncertainty, coverage;
  int matches; /* that passed the ratio test */
  int inliers; /* among those; 0 unless valid */
  bool valid;
} CuvHomographyResult;
