/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU's quick way to warp, for the linear filter and for plain scaling. Its results are the
 * plain sampler's, but for rounding. Private to cuda/render/. */
#pragma once

#include "cuda/render/warp/args.h"
#include "cuda/runtime/backend.h"

/* Whether it can do a warp whose filter has been chosen. */
gboolean cuv_warp_suits_runs (const CuvWarpGeneralArgs *args);

gboolean cuv_warp_in_runs (CuvStream *stream, const CuvWarpGeneralArgs *args, GError **error);
