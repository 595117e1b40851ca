/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One pass of an alignment: places a lattice of patches over the overlap at one resolution, finds
 * them in the frame (patch.h), and fits the motion to them (regression.h). A patch on an edge
 * constrains the motion only across that edge. */
#pragma once

#include "cuda/motion/align/lattice.h"
#include "cuda/motion/homography/equations.h"
#include "cuda/runtime/block.h"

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
  double area;  /* of their lattice cells, in the reference */
  double error; /* RMS residual, in reference pixels */
  double moved; /* RMS difference between `matrix` and the start, in samples */

  /* If sought, and if many found patches disagree: the motion that fits most of those. */
  gboolean has_second_motion;
  CuvMatrix second_motion;
} CuvAlignment;

/* The memory of one stream's passes. */
typedef struct {
  CuvStream *stream;
  CuvBlock *patches;
  CuvCorrespondence points[CUV_MAX_PATCHES]; /* the patches that were found */
  float residuals[CUV_MAX_PATCHES];          /* their squared residuals, in samples */
} CuvPassScratch;

CuvPassScratch *cuv_pass_scratch_new (CuvStream *stream);

/* Waits for the stream. */
void cuv_pass_scratch_free (CuvPassScratch *scratch);

/* Returns its pinned memory for CUV_MAX_PATCHES, or NULL on an error. */
gpointer cuv_pass_scratch_get_patches (CuvPassScratch *scratch, GError **error);

typedef struct {
  const CuvAlignParams *params;
  CuvMatrix start;
  double step;
  gboolean skips_ransac; /* skip RANSAC: refine the start even if more patches fit another motion */
  gboolean ignores_overlay; /* leave out the patches that are still and in the border */
  gboolean seeks_second_motion;
} CuvPassJob;

/* Waits for the result. If no patch is found, its matrix is the start. */
gboolean cuv_pass_run (
    CuvPassScratch *scratch, const CuvPassJob *job, CuvAlignment *result, GError **error);
