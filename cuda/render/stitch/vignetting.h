/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Estimates the lenses' vignetting from the overlaps, where one point is nearer to one camera's
 * edge than to the other's (Goldman and Chen, ICCV 2005, without the response curve). All cameras
 * share one estimate, since a narrow overlap cannot tell theirs apart. It runs on the host. */
#pragma once

#include <glib.h>

#include "cuda/render/stitch/probe.h"

/* It starts as zeros. */
typedef struct {
  CuvVignetting target;

  /*< private >*/
  double sums[CUV_FALLOFF_SUMS]; /* as in probe.h, each about its own overlap's mean */
} CuvVignettingFit;

/* Keeps this share of the evidence so far. */
void cuv_vignetting_fit_fade (CuvVignettingFit *fit, double kept);

/* Adds the sums of one overlap. */
void cuv_vignetting_fit_add (CuvVignettingFit *fit, const double sums[CUV_FALLOFF_SUMS]);

/* Renews `target` if the evidence is clearly against it. It is all zeros unless vignetting is both
 * visible and beyond doubt. */
void cuv_vignetting_fit_solve (CuvVignettingFit *fit);
