/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A block is one allocation, with a record of the queued work that uses it.
 *
 * Call cuv_block_begin() before queueing work on a block, and cuv_block_end() after. A read then
 * runs after the last write, and a write after all earlier reads and writes, whichever streams they
 * are on. The CPU waits only if it is many kernels ahead of the GPU (timeline.h). Any number of
 * threads may read a block at once, but the caller must keep other threads away between a writer's
 * begin and end. */
#pragma once

#include "cuda/runtime/device.h"

typedef enum {
  CUV_ACCESS_READ,
  CUV_ACCESS_WRITE, /* includes reading */
} CuvAccess;

/* Allocates `size` bytes, at least 1, and leaves them uninitialised. A block keeps its device
 * alive. */
CuvBlock *cuv_block_new (CuvDevice *device, CuvMemoryKind kind, gsize size, GError **error);

/* Wraps device memory that the caller owns, at any alignment. Freeing the block does not free that
 * memory. On a GPU, it fails if kernels cannot access the memory. */
CuvBlock *cuv_block_new_wrapped (CuvDevice *device, guint8 *data, gsize size, GError **error);

/* The same without that check. */
CuvBlock *cuv_block_new_lent (CuvDevice *device, guint8 *data, gsize size);

/* Waits for the work that still uses the block. */
void cuv_block_free (CuvBlock *block);

guint8 *cuv_block_get_data (const CuvBlock *block);
gsize cuv_block_get_size (const CuvBlock *block);
CuvDevice *cuv_block_get_device (const CuvBlock *block);

/* `stream` must be on the block's device, and may be freed before the block. Call cuv_block_end()
 * even if queueing the work failed, since part of it may be running. */
gboolean cuv_block_begin (CuvBlock *block, CuvStream *stream, CuvAccess access, GError **error);
gboolean cuv_block_end (CuvBlock *block, CuvStream *stream, CuvAccess access, GError **error);

/* Waits on the CPU until the queued work that conflicts with `access` is done. The CPU, or code
 * that does not use our streams, may then access the block. */
gboolean cuv_block_wait (CuvBlock *block, CuvAccess access, GError **error);

/* Tells a block with one user how much of it is needed now. Returns FALSE if it is NULL or too
 * small, or has been far too large for a while, as capacity.h describes. */
gboolean cuv_block_still_suits (CuvBlock *block, gsize size);

/* Makes *block, which may be NULL, hold at least `size` bytes. Growing it loses the contents. */
gboolean cuv_block_reserve (
    CuvBlock **block, CuvDevice *device, CuvMemoryKind kind, gsize size, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CuvBlock, cuv_block_free)
