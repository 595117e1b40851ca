/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Refines and verifies a motion between images of different spectra, as align/align.h does within
 * one. */
#pragma once

#include "cuda/motion/align/pass.h"

/* An edge does not lie in quite the same place in two spectra, and neighbouring patches share that
 * error. This times the uncertainty within one spectrum covered the error on the pairs of
 * docs/accuracy.md. */
#define CUV_SPECTRA_ERROR_FACTOR 2

/* Waits for the result, which is meaningful only if it is confirmed. `start` may be off by a few
 * percent of the overlap. If it `is_likely`, having been the last result or having stood out
 * clearly in a search, less evidence confirms it. */
gboolean cuv_spectra_align (CuvPassScratch *scratch, const CuvAlignParams *params,
    const CuvMatrix *start, gboolean is_likely, CuvAlignment *result, gboolean *is_confirmed,
    GError **error);
