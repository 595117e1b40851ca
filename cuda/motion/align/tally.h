/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts how well a lattice of patches supports the motion that was fitted to it. */
#pragma once

#include "cuda/motion/align/args.h"
#include "cuda/motion/homography/equations.h"

/* A patch agrees with a motion if its residual is below this many samples. Chosen by hand. */
#define CUV_MAX_RESIDUAL 0.75f

/* A pass's result. The frame's border is where cameras put text; the rest is its inner part. */
typedef struct {
  CuvMatrix matrix; /* from the frame to the reference */
  CuvEquations equations;
  double step;        /* between samples, in pixels of the coarser image */
  gboolean is_finest; /* set by cuv_align() */

  /* Numbers of patches, each a subset of the one before: in both images and not masked; found, or
   * with texture in the reference; found in the frame; within the tolerance of `matrix`; and within
   * one sample of the same position in both images. */
  int present, textured, found, agreeing, still;

  /* Of the agreeing patches: those still and in the border, and those that clearly moved. */
  int still_at_border, displaced;

  /* Both are in independent patches: overlapping ones count as fractions. `comparable` counts those
   * found, or textured in both images. `evidence` is how many more agree than would by chance, in
   * the direction in which that is least: an edge counts only across itself. */
  double comparable, evidence;
  double inner_evidence; /* the evidence from the inner part */
  int inner_textured;    /* the textured patches in the inner part */

  /* Over the agreeing patches. */
  double area;        /* of their lattice cells, in the reference */
  double correlation; /* the mean */
  double error;       /* RMS residual, in reference pixels */
  double moved;       /* RMS difference between `matrix` and the start, in samples */

  /* If sought, and if many found patches disagree: the motion that fits most of those. */
  gboolean has_second_motion;
  CuvMatrix second_motion;
} CuvAlignment;

typedef struct {
  const CuvPatch *patches;
  int count;
  const float *residuals; /* squared, of each patch that was found */
  CuvMatrix start;        /* from which they were sought */
  double cell;            /* the reference's area for each patch */
  CuvBounds frame;
} CuvPatchSet;

/* Fills in the statistics of a result that has only its matrix, equations and step. */
void cuv_tally_patches (const CuvPatchSet *set, CuvAlignment *result);

gboolean cuv_is_still_at_border (const CuvCorrespondence *point, CuvBounds frame);
