/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the corrections that make the output's path smoothest over one window of frames.
 *
 * The output's pose is the camera's minus the correction. The cost is the time integral of
 *
 *   acceleration^2 + (JERK_SECONDS * jerk)^2 + correction^2 / smoothing^4 + penalties.
 *
 * Velocity costs nothing, so the output follows a steady pan or zoom without lag. Penalising the
 * path's derivatives under crop constraints is the approach of Grundmann, Kwatra and Essa,
 * "Auto-directed video stabilization with robust L1 optimal camera paths" (2011). They solve a
 * linear program in the L1 norm. Here the norm is L2, the constraints are quadratic penalties, and
 * Newton's method solves the banded normal equations. A penalty allows small violations, which the
 * caller must remove with cuv_crop_margin_confine(). */
#pragma once

#include "cuda/motion/stabilize/crop-margin.h"

/* The jerk at a node depends on this many earlier nodes. */
#define CUV_PLAN_HISTORY 3

/* A shorter smoothing, or time between frames, would make the equations ill-conditioned. */
#define CUV_PLAN_MIN_SECONDS 1e-3

/* One sample of the path: a known frame, or a predicted one. */
typedef struct {
  double time;
  CuvPose camera;     /* the sum of the motions up to here */
  CuvPose correction; /* the initial guess, and then the result */
  double lead_time;   /* the seconds after the last known frame; 0 for a known frame */
} CuvPlanNode;

/* The nodes' times, in seconds, must increase from 0. The first `n_fixed` corrections have been
 * output already and do not change. `smoothing` is the time constant with which a correction
 * decays. */
void cuv_plan_solve (
    CuvPlanNode *nodes, int count, int n_fixed, const CuvCropMargin *margin, double smoothing);
