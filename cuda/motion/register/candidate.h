/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A motion that could be a registration's result. Positions are in square pixels. */
#pragma once

#include "cuda/motion/align/tally.h"
#include "cuda/motion/register/job.h"

/* From this `coverage` on, no other motion is likely to have more. Chosen by hand. */
#define CUV_CONVINCING_COVERAGE 0.4

/* The other fields count only if it `exists`. */
typedef struct {
  gboolean exists;
  CuvFit fit;
  CuvOverlap overlap; /* in the frame */
  double error;
  int support; /* inliers or patches */

  /* The share of the overlap that its inliers span, or of its patches that agree. */
  double coverage;

  /* If it is from features, and not aligned. */
  double inlier_area;   /* of the frame */
  gboolean is_estimate; /* nor was its model simplified, so its inliers need no recount */

  /* If an alignment confirmed it; otherwise zeros. */
  double agreement; /* the share of the textured patches that agree */
  double area;      /* of the reference */
  double step;      /* as in CuvAlignment */
  gboolean is_finest, across_spectra;

  double evidence; /* for the aligned `fit.matrix`; those two are set even if it does not exist */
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

/* How far another motion is from it, at worst over the overlap and in the frame's pixels. */
double cuv_candidate_get_distance (const CuvMotionCandidate *candidate, const CuvMatrix *other);
