/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the joins of a panorama, and lays each one's strip along its nominal seam. It runs on the
 * host. */
#pragma once

#include "cuda/render/stitch/parallax/join.h"
#include "cuda/render/stitch/seams.h"

/* Returns an array of CuvJoin, whose pointers are NULL. A seam that is short or far from straight,
 * such as that around an inset, gets none and stays where it is. */
GArray *cuv_joins_lay_out (const CuvSeams *seams, const CuvStitchCamera cameras[CUV_MAX_CAMERAS]);

/* Whether a point of the panorama is within `margin` pixels of the join's strip, or only of its
 * window. */
gboolean cuv_join_reaches (const CuvJoin *join, const CuvChart *panorama, CuvSpot pixel,
    float margin, gboolean window_only);
