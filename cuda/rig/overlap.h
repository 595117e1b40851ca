/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Aligns patches between two cameras, starting where the rig says that they overlap. This gives
 * sub-pixel observations, and the evidence that the cameras show the same scene. */
#pragma once

#include "cuda/motion/periods/uniqueness.h"
#include "cuda/rig/camera-features.h"
#include "cuda/rig/camera-pair.h"

typedef enum {
  CUV_SEARCH_COARSE,  /* corrects a few percent of the overlap's size */
  CUV_SEARCH_PERIODS, /* the same, and it tries the rival periods of a repeating scene */
  CUV_SEARCH_FINE,    /* corrects up to 4 pixels */
} CuvSearchScale;

typedef struct {
  /* Numbers of patches: those with texture in the second camera; of those, the ones found; the ones
   * found near one common homography; and the ones found within a fraction of a pixel of the rig's
   * prediction. */
  int textured, found, supporting, aligned;
  double evidence; /* as in CuvAlignment */

  /* The matching patches are probably a clock or a logo: they have the same position in both
   * frames, near the edges. */
  gboolean is_overlay;

  /* With CUV_SEARCH_PERIODS: only a repeating pattern agrees, and what does not repeat differs. */
  gboolean is_only_pattern;
} CuvOverlapReport;

/* The scratch memory of the searches. It starts as zeros but for `features`, which it borrows. */
typedef struct {
  CuvCameraFeatures *features;
  CuvPassScratch *scratch;
  CuvCorrelator correlator;
  CuvPyramid *ideal[2];
} CuvOverlapSearch;

void cuv_overlap_search_clear (CuvOverlapSearch *search);

/* Appends observations to the pair, and waits. Without an overlap the report is all zeros. */
gboolean cuv_overlap_search_run (CuvOverlapSearch *search, const CuvRig *rig, CuvSearchScale scale,
    CuvCameraPair *pair, CuvOverlapReport *report, GError **error);

/* Aligns any two images once. The scratch's `points` hold the patches until the next call. */
gboolean cuv_overlap_search_run_pass (CuvOverlapSearch *search, const CuvAlignParams *params,
    const CuvMatrix *start, CuvSearchScale scale, CuvAlignment *pass, GError **error);
