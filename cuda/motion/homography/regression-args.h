/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the fit of regression.h is given, and what it finds. Kernels include this file. */
#pragma once

#include "cuda/common/inline.h"
#include "cuda/motion/homography/correspondence.h"
#include "cuda/motion/homography/params.h"

typedef struct {
  CuvMotion motion;
  CuvMatrix start;   /* from the frame to the reference, with a positive w at the points */
  float start_error; /* how far off the start may be, in the points' unit */

  /* The most RANSAC hypotheses to try. With 0, the points that agree with the start are fitted,
   * even if a larger group agrees with another motion. */
  int hypotheses;
} CuvRegressionParams;

/* The sums over the points. The normal matrix comes first. It has only 36 distinct entries: each of
 * the 6 products of two of (x, y, 1), times each of the 6 entries of a symmetric 3 x 3 metric on
 * the homography's rows. */
enum {
  CUV_FIT_PRODUCTS = 6,
  CUV_FIT_RIGHT = CUV_FIT_PRODUCTS * CUV_FIT_PRODUCTS,
  CUV_FIT_WEIGHT = CUV_FIT_RIGHT + CUV_UNKNOWNS, /* the biweights */
  CUV_FIT_RESIDUAL,                              /* those times the squared residuals */
  CUV_FIT_CHI_SQUARE,                            /* and times the precisions too */
  CUV_FIT_SUMS,
};

/* The index of the product of two of (x, y, 1). */
CUV_INLINE int
cuv_fit_get_product_index (int first, int second)
{
  return first + second + (first > 0 && second > 0);
}

/* The sum that holds an entry of the normal matrix. */
CUV_INLINE int
cuv_fit_get_sum_index (int row, int column)
{
  return CUV_FIT_PRODUCTS * cuv_fit_get_product_index (row / 3, column / 3)
      + cuv_fit_get_product_index (row % 3, column % 3);
}

/* The correction that follows the start. It works on the reference's positions, less the centre and
 * times the scale. */
typedef struct {
  float centre_u, centre_v, scale;
  float change[CUV_UNKNOWNS]; /* from the identity */
  float sums[CUV_FIT_SUMS];
} CuvRegression;
