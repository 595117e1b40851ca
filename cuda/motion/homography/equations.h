/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A fitted motion with its information matrix. That gives, without fitting again, the uncertainty
 * by first-order propagation of the covariance, and the best fit of each simpler model with its
 * increase in chi-square (a Wald test). */
#pragma once

#include "cuda/geometry/clip.h"
#include "cuda/motion/homography/params.h"

/* Normalised coordinates: each image's centre is subtracted, and both are multiplied by `scale`. */
typedef struct {
  CuvPoint frame, reference;
  double scale;
} CuvNormalization;

typedef struct {
  CuvNormalization normalization;
  double h[CUV_UNKNOWNS]; /* the matrix in those coordinates; its ninth number is 1 */
  double information[CUV_UNKNOWNS][CUV_UNKNOWNS]; /* the inverse of the covariance of `h` */

  /* `information` times the step from `h` to the best fit. It is not 0 where a prior has held `h`
   * back. */
  double pull[CUV_UNKNOWNS];
} CuvEquations;

typedef struct {
  CuvMatrix matrix;
  CuvMotion motion;
  double uncertainty; /* the RMS error to expect at the corners, in the frame; may be infinite */

  /* If the model was simplified: the further error to expect, should the scene not fit that model.
   */
  double model_error;
} CuvFit;

/* Converts `h` to a matrix in pixels, whose w is 1 at normalization->frame. */
CuvMatrix cuv_normalization_get_matrix (const CuvNormalization *normalization, const double *h);

/* Model selection. Starts with `motion`, and moves to the next simpler model while the overlap's
 * corners are uncertain and the chi-square test accepts that model. `overlap` is in the frame. */
CuvFit cuv_equations_choose (
    const CuvEquations *equations, CuvMotion motion, const CuvOverlap *overlap);
