/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds a frame in a reference of another spectrum, such as a thermal frame in a photograph.
 * Features do not match between those, but the directions of edges do. Both images must be nearly
 * upright views of one scene, and the field of view of one at most about twice that of the other.
 */
#pragma once

#include "cuda/motion/align/lattice.h"
#include "cuda/motion/correlate/correlator.h"

#define CUV_MAX_SPECTRA_GUESSES 3 /* each may cost an alignment; chosen by hand */

typedef struct {
  CuvMatrix matrix;    /* from the frame to the reference */
  gboolean stands_out; /* it scores higher than unrelated pictures do */
} CuvSpectraGuess;

/* Initialise it to zeros, and set the correlator's stream. Clear the correlator afterwards. */
typedef struct {
  CuvCorrelator correlator;
  gboolean has_sums; /* the correlator holds those of a search */
} CuvSpectraSearch;

/* Waits for up to CUV_MAX_SPECTRA_GUESSES guesses, and gives the likeliest first. With `pools`, the
 * correlations of earlier searches are added in. Their images must have had the same sizes, and the
 * same motion. */
gboolean cuv_spectra_search_run (CuvSpectraSearch *search, const CuvAlignParams *params,
    gboolean pools, CuvSpectraGuess *guesses, int *n_guesses, GError **error);
