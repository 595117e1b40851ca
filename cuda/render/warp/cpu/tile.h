/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU warps in tiles. A tile has this many runs, one below the other, of this many samples. */
#pragma once

#define CUV_TILE_RUNS 32
#define CUV_RUN_LOG2 6
#define CUV_RUN (1 << CUV_RUN_LOG2)
