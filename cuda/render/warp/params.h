/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a warp is asked to do. Kernels include this file. */
#pragma once

#include <stdint.h>

#include "cuda/geometry/locate.h"
#include "cuda/render/sample/taps.h"

typedef enum {
  CUV_STORE_LEVELS, /* whole levels, as the output image describes them */
  CUV_STORE_FLOAT16,
  CUV_STORE_FLOAT32,
} CuvStoreType;

/* For floats, the output image is 8-bit RGB or gray whose steps and pitches are those of the
 * floats. Channel c gets its unrounded level times scale[c] plus offset[c]. The level is clamped,
 * unless the input is a float image. */
typedef struct {
  CuvStoreType type;
  float scale[3], offset[3];
} CuvStore;

typedef struct {
  /* Its sizes are not read. What it does not show gets the border colour in every border mode. An
   * edge of its clip that runs between two rows or columns is sharp, and any other is antialiased.
   */
  CuvMap map;
  CuvInterpolation interpolation;
  CuvBorder border;
  uint32_t border_argb;
  CuvStore store;
} CuvWarpParams;
