/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arguments and results of the flow's kernels. Kernels include this file.
 *
 * Positions are in the pixels of the pyramids' first level, square or not, except in CuvPatch and
 * CuvRegressionParams, which have square ones. */
#pragma once

#include "cuda/motion/align/bars.h"
#include "cuda/motion/homography/regression-args.h"

/* The most patches in the fine and in the coarse lattice. Chosen by hand: four for each thread of
 * the fit, and enough coarse ones to tell a subject from its background. */
#define CUV_FLOW_PATCHES 512
#define CUV_FLOW_COARSE_PATCHES 64

/* Patch (i, j) lies at origin + spacing * (i, j), moved down by a fraction of the spacing that
 * grows by `stagger` from each column to the next. */
typedef struct {
  int columns, rows;
  float origin_x, origin_y, spacing_x, spacing_y, stagger;
} CuvFlowLattice;

/* How far a patch lies from where the start predicts it, in the frame. */
typedef struct {
  CuvPatchPoint shift;
  int is_found;
} CuvFlowShift;

/* Device memory. */
typedef struct {
  CuvBarWidths bar_widths;
  CuvFlowShift coarse[CUV_FLOW_COARSE_PATCHES];
  CuvPatch patches[CUV_FLOW_PATCHES];
  CuvCorrespondence points[CUV_FLOW_PATCHES]; /* of those that were found */
} CuvFlowScratch;

/* Pinned memory. */
typedef struct {
  CuvBars bars;
  bool bar_is_sharp[4];
  CuvPatch patches[CUV_FLOW_PATCHES];

  /* Set by the fit, if any patch was found. */
  CuvRegression fit;
  float residuals[CUV_FLOW_PATCHES]; /* squared, of each patch that was found */
} CuvFlowOutput;

typedef struct {
  CuvLevels frame, reference; /* of one size */
  float start[9];             /* from the frame to the reference */
  bool starts_at_rest;        /* `start` is the identity */
  int finest;                 /* the level at which the patches end */
  CuvFlowLattice coarse, fine;
  CuvFlowScratch *scratch;
  CuvFlowOutput *output;
} CuvFlowArgs;

typedef struct {
  CuvRegressionParams params;
  int count;
  CuvFlowScratch *scratch;
  CuvFlowOutput *output;
} CuvFlowFitArgs;
