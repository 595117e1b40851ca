/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The cubic and area filters for a run of any warp. Each is a sum over blocks of 2 x 2
 * taps, which are fetched as the linear filter's are. */
#pragma once

#include "cuda/render/warp/cpu/run.h"

/* Filters the channels that the grid reads, as if the input's edge were repeated. It adds to the
 * marks where that is wrong, and leaves marked samples with values that mean nothing. Only the area
 * filter reads `footprints`. */
void cuv_run_filter_in_blocks (const CuvWarpRunArgs *args, const CuvWarpGrid *grid,
    const CuvRunPositions *at, const CuvRunFootprints *footprints,
    CuvRunFloats values[CUV_MAX_CHANNELS], CuvRunInts *marks);
