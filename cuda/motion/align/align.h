/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Refines a motion by aligning patches of two images, and verifies it. The patches are spread
 * evenly over the overlap and count equally, so the motion that covers the largest area wins.
 * Positions are in square pixels. */
#pragma once

#include "cuda/motion/align/pass.h"

typedef enum {
  CUV_PIXELS_UNDECIDED, /* too few patches have texture in both images */
  CUV_PIXELS_CONTRADICT,
  CUV_PIXELS_SHOW_OVERLAY, /* they agree only on what may be a clock or a logo */
  CUV_PIXELS_CONFIRM,
} CuvAlignOutcome;

/* Waits for the result. `start` has a positive w on its visible side, and may be off by a few
 * percent of the overlap. `has_matches` says that feature matches support it, which lowers the
 * evidence needed. `result` is meaningful only with CUV_PIXELS_CONFIRM. */
gboolean cuv_align (CuvPassScratch *scratch, const CuvAlignParams *params, const CuvMatrix *start,
    gboolean has_matches, CuvAlignment *result, CuvAlignOutcome *outcome, GError **error);

/* Whether a single pass confirms its motion, without feature matches or further passes. Its patches
 * must have been tracked from coarse to fine, as the flow does. */
gboolean cuv_alignment_is_convincing (const CuvAlignment *pass);
