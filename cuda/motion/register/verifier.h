/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns proposed motions into candidates that the pixels confirm. Positions are in square pixels.
 * Each function waits for its result. */
#pragma once

#include "cuda/motion/align/align.h"
#include "cuda/motion/align/bar-search.h"
#include "cuda/motion/periods/uniqueness.h"
#include "cuda/motion/register/candidate.h"

typedef struct {
  /* What the pixels have shown since cuv_verifier_begin(). */
  gboolean has_compared;
  gboolean saw_difference; /* both images have texture, and it did not match */
  gboolean saw_repetition; /* a motion was dropped that only a repeating pattern agreed with */

  CuvAlignParams params; /* the caller may set `enough_coverage` */

  /*< private >*/
  const CuvRegisterJob *job;
  CuvPassScratch *passes;
  CuvCorrelator correlator;
  CuvBarSearch bars;
} CuvVerifier;

void cuv_verifier_init (CuvVerifier *verifier, CuvStream *stream);
void cuv_verifier_clear (CuvVerifier *verifier);

/* Starts on a job, which must outlive the calls below. It may queue work, so call it early. */
gboolean cuv_verifier_begin (CuvVerifier *verifier, const CuvRegisterJob *job, GError **error);

/* `inliers` is the number of matches, or of a view's cells, that support `start`. Gives a candidate
 * only if it is confirmed. `outcome` may be NULL. */
gboolean cuv_verifier_align (CuvVerifier *verifier, const CuvMatrix *start, int inliers,
    CuvMotionCandidate *candidate, CuvAlignOutcome *outcome, GError **error);

/* The same across spectra. `is_likely` is as in cuv_spectra_align(). */
gboolean cuv_verifier_align_across (CuvVerifier *verifier, const CuvMatrix *start,
    gboolean is_likely, CuvMotionCandidate *candidate, GError **error);

/* If the scene repeats, this keeps the candidate, moves it to the right period, or drops it. */
gboolean cuv_verifier_settle_period (
    CuvVerifier *verifier, CuvMotionCandidate *candidate, GError **error);
