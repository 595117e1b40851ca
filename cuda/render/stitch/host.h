/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small functions that the stitcher's host code shares. */
#pragma once

#include <string.h>

#include "cuda/common/team.h"
#include "cuda/render/stitch/geometry.h"
#include "cuda/runtime/backend.h"

/* For deciding whether cached work is still valid. Equal structs may differ in their padding or in
 * the sign of a zero, so use it only where a false change merely costs time. */
static inline gboolean
cuv_has_same_bytes (gconstpointer a, gconstpointer b, gsize size)
{
  return memcmp (a, b, size) == 0;
}

/* The smallest grid whose last nodes lie at or past `size`. */
static inline CuvGrid
cuv_grid_cover (CuvSize size, int step)
{
  const CuvGrid grid = { (float) step, cuv_divide_up (size.width, step) + 1,
    cuv_divide_up (size.height, step) + 1 };

  return grid;
}

/* The blocks of CUV_TEAM_THREADS that give each item a thread. */
static inline int
cuv_count_blocks (int items)
{
  return cuv_divide_up (items, CUV_TEAM_THREADS);
}
