/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tests a motion on those parts of a repeating scene that do not repeat (difference.h). */
#pragma once

#include "cuda/motion/periods/periods.h"

/* From this `confirmed` on, a motion is at the right period, and the scene is the same. Right
 * motions of registration-patterns reach 0.9, and wrong ones 0.4. */
#define CUV_CONFIRMING_SHARE 0.75

typedef struct {
  /* Of what does not repeat in the reference, the share that the frame shows too, less the share of
   * which it shows the opposite. It is 0 if there is too little of that. */
  double confirmed;
  gboolean is_ambiguous; /* there is also too little to contradict the motion */
} CuvUniqueness;

/* Waits for the result, which is that of the worst period. There must be one. */
gboolean cuv_uniqueness_test (CuvPassScratch *scratch, const CuvAlignParams *params,
    const CuvPeriods *periods, const CuvMatrix *matrix, CuvUniqueness *result, GError **error);
