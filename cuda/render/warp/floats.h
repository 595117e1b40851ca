/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The launch geometry of floats.cu. A block takes a tile, and a thread one pixel of it. */
#pragma once

#define CUV_FLOATS_TILE_WIDTH 32
#define CUV_FLOATS_TILE_HEIGHT 8
#define CUV_FLOATS_THREADS (CUV_FLOATS_TILE_WIDTH * CUV_FLOATS_TILE_HEIGHT)
