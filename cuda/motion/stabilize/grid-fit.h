/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fits a grid of nodes to scattered, noisy vectors, by normalised convolution with a bilinear
 * kernel (Knutsson and Westin, 1993). Each pass fits what the earlier ones left, with Tukey's
 * biweight against outliers. It is written so that the compiler vectorises it, since it runs for
 * every frame. */
#pragma once

#include <glib.h>

#include "cuda/motion/flow/local-motion.h"

#define CUV_GRID_FIT_MAX_NODES 64

typedef struct {
  float x[CUV_FLOW_PATCHES], y[CUV_FLOW_PATCHES]; /* as shares of the frame, from 0 to below 1 */
  float value[2][CUV_FLOW_PATCHES];               /* finite */
  float weight[2][CUV_FLOW_PATCHES]; /* of each component; 0 for a sample that is not used */
} CuvGridSamples;

/* A typical length of the values, which outliers hardly raise. */
float cuv_grid_samples_get_spread (const CuvGridSamples *samples);

typedef struct {
  int columns, rows;  /* there may be one column, but not one row */
  float cutoff;       /* a value that is longer has no weight */
  float prior;        /* the weight with which each node is held at 0 */
  gboolean subtracts; /* the fit is taken off the samples' values */
} CuvGridPass;

/* Adds the fit to `nodes`, and sets `support` to the sum of the weights at each. */
void cuv_grid_fit_pass (
    const CuvGridPass *pass, CuvGridSamples *samples, float (*nodes)[2], float (*support)[2]);
