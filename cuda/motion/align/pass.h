/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One pass of an alignment: places a lattice of patches over the overlap at one resolution, finds
 * them in the frame (patch.h), and fits the motion to them (regression.h). A patch on an edge
 * constrains the motion only across that edge. */
#pragma once

#include "cuda/motion/align/lattice.h"
#include "cuda/motion/align/tally.h"
#include "cuda/runtime/block.h"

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
