/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the motion between frames into stabilising corrections, by receding-horizon optimisation
 * (model predictive control). For each frame it optimises the output's path (plan.h) over the known
 * frames of the shot and a prediction of later ones (forecast.h), and outputs only the first
 * correction. So the same method works with any look-ahead, or none. What a homography cannot
 * correct is left to a mesh (mesh-plan.h).
 *
 * It runs on the host. Use a smoother from one thread at a time. */
#pragma once

#include "cuda/motion/stabilize/shot.h"

typedef struct {
  double smoothing;      /* the time constant in seconds; 0 turns the correction off */
  double max_correction; /* how far a corner may move, as a fraction of the width and height */
  double zoom, max_zoom; /* max_zoom is 0, or at least 1 */
} CuvSmoothing;

typedef struct {
  CuvMatrix matrix; /* from the frame's pixels to the output's, with the zoom */
  CuvMesh mesh;     /* from the output to the frame, it is applied after the inverse of `matrix` */
  CuvSize bars;     /* their width at the left and the right, and their height above and below */
} CuvCorrection;

typedef struct CuvSmoother CuvSmoother;

CuvSmoother *cuv_smoother_new (void);
void cuv_smoother_free (CuvSmoother *smoother);

/* Adds the next frame. The first must be a cut. Push ahead of popping to give a look-ahead. */
void cuv_smoother_push (CuvSmoother *smoother, const CuvFrameMotion *input);

/* Returns the correction of the oldest frame that was pushed and not yet popped, which must exist.
 */
CuvCorrection cuv_smoother_pop (CuvSmoother *smoother, const CuvSmoothing *settings);
