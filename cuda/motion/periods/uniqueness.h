/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tests a motion on those parts of a repeating scene that do not repeat (difference.h). */
#pragma once

#include "cuda/motion/periods/periods.h"

/* From this `confirmed` on, a motion is at the right period, and the scene is the same. Right
 * motions of registration-patterns reach 0.9, and wrong ones 0.4. */
#define CUV_CONFIRMING_SHARE 0.75

typedef struct {
  /* Among the reference's tiles that do not repeat: the share that correlates with the frame, minus
   * the share that correlates negatively. It is 0 if too few correlate. */
  double confirmed;
  gboolean is_ambiguous; /* too few tiles are unique to contradict the motion */
} CuvUniqueness;

/* Waits for the result, which is that of the worst period. `periods` must hold at least one. */
gboolean cuv_uniqueness_test (CuvPassScratch *scratch, const CuvAlignParams *params,
    const CuvPeriods *periods, const CuvMatrix *matrix, CuvUniqueness *result, GError **error);
