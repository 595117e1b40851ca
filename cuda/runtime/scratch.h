/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lays out several arrays in one block. Do the layout twice: from 0 to learn the size, and then
 * from the block's address. */
#pragma once

#include "cuda/runtime/block.h"

/* Returns the address *next, and moves it past `bytes`, keeping it aligned. */
static inline gpointer
cuv_scratch_take (guintptr *next, gsize bytes)
{
  const guintptr start = *next;

  *next += (bytes + CUV_ALIGNMENT - 1) / CUV_ALIGNMENT * CUV_ALIGNMENT;
  return GSIZE_TO_POINTER (start);
}

/* Replaces *block, which may be NULL, by one of `size` bytes. It is for a block that only `stream`
 * uses. Such a block records no events, so this first waits for the stream. */
gboolean cuv_scratch_replace (
    CuvBlock **block, CuvStream *stream, CuvMemoryKind kind, gsize size, GError **error);

/* Replaces such a block unless it still suits `size`, so any call may lose the contents. */
static inline gboolean
cuv_scratch_reserve (
    CuvBlock **block, CuvStream *stream, CuvMemoryKind kind, gsize size, GError **error)
{
  return cuv_block_still_suits (*block, size)
      || cuv_scratch_replace (block, stream, kind, size, error);
}
