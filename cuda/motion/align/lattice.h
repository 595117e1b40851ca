/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Places patches evenly over the overlap of two images. A `matrix` leads from the frame to the
 * reference. */
#pragma once

#include "cuda/geometry/clip.h"
#include "cuda/motion/align/args.h"
#include "cuda/motion/homography/params.h"

/* The lattice covers the overlap's bounding box, so some of its patches lie outside the overlap. */
#define CUV_MAX_PATCHES 1024

/* The overlap has at most this many samples at the finest step, which bounds the resolution. */
#define CUV_MAX_SAMPLES 1e6

typedef struct {
  const CuvLevels *frame, *reference;
  CuvMotion motion;
  CuvBars bars;            /* which both images have, and which are ignored */
  gboolean across_spectra; /* only the edges' directions are compared */
  double enough_coverage;  /* if above 0: a finest pass in which this share of the patches agrees
                              ends an alignment */
} CuvAlignParams;

CuvBounds cuv_levels_get_bounds (const CuvLevels *levels);

/* Finds the overlap, and the cuv_patch_basis() at its centre. */
gboolean cuv_lattice_find_overlap (const CuvAlignParams *params, const CuvMatrix *matrix,
    double step, CuvOverlap *overlap, CuvJacobian *basis);

/* The overlap's bounding box, in the samples of that basis. */
CuvBounds cuv_lattice_measure_overlap (const CuvOverlap *overlap, CuvJacobian basis);

/* Returns the number of samples that the overlap holds at a step of 1, or 0 if there is none. */
double cuv_lattice_count_samples (const CuvAlignParams *params, const CuvMatrix *matrix);

/* Fills all of `args` but `patches`, for about `wanted` patches. FALSE if there is no overlap. */
gboolean cuv_lattice_lay_out (const CuvAlignParams *params, const CuvMatrix *matrix, double step,
    int wanted, CuvPatchArgs *args);
