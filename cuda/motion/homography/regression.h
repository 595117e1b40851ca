/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Corrects a roughly right motion so that it fits the largest consistent group of correspondences.
 * It is deterministic. robust-fit.h has the method. */
#pragma once

#include "cuda/motion/homography/equations.h"
#include "cuda/motion/homography/regression-args.h"

/* Fits on the host, and returns the corrected motion. `residuals` gets each point's squared
 * residual, in the point's unit. `equations` may be NULL. `count` is at least 1. */
CuvMatrix cuv_regress (const CuvCorrespondence *points, int count,
    const CuvRegressionParams *params, float *residuals, CuvEquations *equations);

/* The same results from a fit that a kernel has made. */
CuvMatrix cuv_regression_finish (
    const CuvRegression *fit, const CuvMatrix *start, CuvEquations *equations);
