/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a registration is given. */
#pragma once

#include "cuda/features/luma/levels.h"
#include "cuda/geometry/geometry.h"
#include "cuda/motion/homography/params.h"

#define CUV_MAX_GUESSES 2

/* What is known of a frame or a reference. */
typedef struct {
  CuvFeatures features;
  const CuvLevels *levels; /* if either image has NULL, only the features are used */
  CuvSize size;
  float aspect; /* pixel aspect ratio; the motion models apply to square pixels */
} CuvRegisterImage;

typedef struct {
  CuvMatrix matrix; /* with a positive w on its visible side */
  gboolean across_spectra;
} CuvGuess;

typedef struct {
  CuvRegisterImage frame, reference;
  CuvHomographyParams params;
  float max_ratio;
  gboolean is_one_camera; /* the reference is an earlier frame of the same stream */

  /* Likely motions, such as the last result. They are only starts for an alignment with the
   * reference, so errors do not accumulate. */
  CuvGuess guesses[CUV_MAX_GUESSES];
  int n_guesses;

  /* 0, or the coverage of a recent result. If the matches are overwhelming (see register.c) and
   * their first alignment nearly reaches it, they are on the same surface as before, so no other
   * motion is tried. */
  double usual_coverage;

  /* NULL, or device memory with a byte for each of the frame's keypoints. With a valid result it is
   * 1 for an inlier, and else 0. */
  guint8 *inlier_flags;
} CuvRegisterJob;

static inline gboolean
cuv_register_job_has_pixels (const CuvRegisterJob *job)
{
  return job->frame.levels && job->reference.levels;
}

/* Convert a motion between the images' own pixels and square ones. */
static inline CuvMatrix
cuv_register_job_to_square (const CuvRegisterJob *job, CuvMatrix matrix)
{
  return cuv_matrix_scale_x (matrix, 1.0 / job->frame.aspect, job->reference.aspect);
}

static inline CuvMatrix
cuv_register_job_from_square (const CuvRegisterJob *job, CuvMatrix matrix)
{
  return cuv_matrix_scale_x (matrix, job->frame.aspect, 1.0 / job->reference.aspect);
}
