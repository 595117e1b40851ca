/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/scratch.h"

#include "cuda/runtime/backend.h"

gboolean
cuv_scratch_replace (
    CuvBlock **block, CuvStream *stream, CuvMemoryKind kind, gsize size, GError **error)
{
  const gboolean is_lent = stream->lend && kind == CUV_MEMORY_DEVICE;

  if (*block && !is_lent && !cuv_stream_wait (stream, error))
    return FALSE;
  g_clear_pointer (block, cuv_block_free);
  if (is_lent) {
    guint8 *data = stream->lend (stream->lender, size);

    *block = data ? cuv_block_new_lent (stream->device, data, size) : NULL;
  } else {
    *block = cuv_block_new (stream->device, kind, size, error);
  }
  return *block != NULL;
}
