/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rule by which memory follows a demand that changes from frame to frame. It grows at once, and
 * shrinks only after a while, so that a fluctuating demand allocates nothing (hysteresis). */
#pragma once

#include <glib.h>

/* A block is freed once it has had the wrong size for this many requests in a row. */
#define CUV_CAPACITY_PATIENCE 32

/* The capacity to allocate: the smallest power of two that is at least `count` and `minimum`. */
static inline gsize
cuv_capacity_for (gsize count, gsize minimum)
{
  return (gsize) 1 << g_bit_storage (MAX (count, minimum) - 1);
}

static inline gboolean
cuv_capacity_is_excessive (gsize capacity, gsize needed)
{
  return capacity / 2 > needed;
}
