/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A repeating pattern agrees with a motion that is off by whole periods, and with another scene
 * that has the same pattern. This finds the periods and the rival motions. uniqueness.h decides
 * among them, from the parts of the scene that do not repeat. */
#pragma once

#include "cuda/motion/align/pass.h"
#include "cuda/motion/correlate/correlator.h"

#define CUV_MAX_RIVALS 6

typedef struct {
  /* The directions in which the overlap repeats: up to 3. For each, a motion from the reference to
   * the place in it that repeats it. */
  int count;
  CuvMatrix period[3];
  gboolean is_regular; /* the pattern is most of the texture */
  double step;         /* as in CuvAlignment, at which the periods can be told apart */

  CuvMatrix rivals[CUV_MAX_RIVALS]; /* motions that may be right instead, the likeliest first */
  int n_rivals;
} CuvPeriods;

/* Waits for the result. `matrix` is a motion that was aligned at that `step`. If it `is_weak`, it
 * may have the wrong scale or angle, so that only every few lines of a pattern meet. The
 * cross-correlation may then not show the pattern, so the reference's autocorrelation is searched
 * too. */
gboolean cuv_periods_find (CuvCorrelator *correlator, CuvPassScratch *passes,
    const CuvAlignParams *params, const CuvMatrix *matrix, double step, gboolean is_weak,
    CuvPeriods *periods, GError **error);
