/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU's vectorised warp. Its results are the plain sampler's, but for
 * rounding. Private to cuda/render/. */
#pragma once

#include "cuda/render/warp/args.h"
#include "cuda/render/warp/cpu/tile.h"
#include "cuda/runtime/backend.h"

/* Whether it can read the warp's input. */
gboolean cuv_warp_suits_runs (const CuvWarpGeneralArgs *args);

gboolean cuv_warp_in_runs (CuvStream *stream, const CuvWarpGeneralArgs *args, GError **error);

/* Makes one tile of the first grid at once, given its corner. */
void cuv_warp_tile_in_runs (const CuvWarpGeneralArgs *args, int left, int top);
