/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A motion that could be a registration's result. Positions are in square pixels. */
#pragma once

#include "cuda/motion/align/tally.h"
#include "cuda/motion/register/job.h"

/* From this `coverage` on, no other motion is likely to have more. Chosen by hand. */
#define CUV_CONVINCING_COVERAGE 0.4

/* The other fields are meaningful only if `exists` is set. */
typedef struct {
  gboolean exists;
  CuvFit fit;
  CuvOverlap overlap; /* in the frame */
  double error;
  int support; /* inliers or patches */

  /* The share of the overlap that its inliers span, or of its patches that agree. */
  double coverage;

  /* Set only for a motion from feature matches that has not been aligned. */
  double inlier_area;   /* of the frame */
  gboolean is_estimate; /* it has the estimator's model, so its inliers need no recount */

  /* If an alignment confirmed it; otherwise zeros. */
  double agreement; /* the share of the textured patches that agree */
  double area;      /* of the reference */
  double step;      /* as in CuvAlignment */
  gboolean is_finest, across_spectra;

  double evidence; /* as in CuvAlignment; this and `fit.matrix` are set even without `exists` */
} CuvMotionCandidate;

/* The part of the frame that a motion takes into the reference. FALSE if there is none. */
gboolean cuv_register_job_find_overlap (
    const CuvRegisterJob *job, const CuvMatrix *matrix, CuvOverlap *in_frame);

/* Selects the motion model, and sets `exists` if the result is usable: it has enough support, an
 * overlap, a small uncertainty, and no weakly supported horizon across the reference. The fit's
 * `uncertainty` then includes its `model_error`. */
void cuv_candidate_fit (
    CuvMotionCandidate *candidate, const CuvRegisterJob *job, const CuvEquations *equations);

/* The same for an alignment that is confirmed. `inliers` counts the matches that support it. */
CuvMotionCandidate cuv_candidate_from_alignment (
    const CuvRegisterJob *job, const CuvAlignment *alignment, int inliers);

/* The largest distance between it and another motion over the overlap, in the frame's pixels. */
double cuv_candidate_get_distance (const CuvMotionCandidate *candidate, const CuvMatrix *other);
