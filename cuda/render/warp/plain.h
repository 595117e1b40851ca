/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps by the plain sampler alone (resample.h). Its code is large, so the host compiles it only
 * here. Private to cuda/render/. */
#pragma once

#include "cuda/render/warp/args.h"
#include "cuda/runtime/device.h"

/* Queues a whole warp, on either back end. */
gboolean cuv_warp_plainly (CuvStream *stream, const CuvWarpGeneralArgs *args, GError **error);

/* Makes one sample at once, on the CPU. */
void cuv_warp_make_plain_sample (
    const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid, int x, int y);
