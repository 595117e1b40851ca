/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/block.h"
#include "cuda/runtime/capacity.h"
#include "cuda/runtime/timeline.h"

struct CuvBlock {
  CuvDevice *device;
  CuvMemoryKind kind;
  guint8 *data;
  gsize size;
  gboolean wrapped;
  guint n_excessive; /* the requests in a row for which it was far too large */

  GMutex lock; /* many streams share it, so the driver is never called while it is held */
  /* Of CuvMark. Entry 0 is the last write. The others are each timeline's last read since then. */
  GArray *uses;
};

static CuvMark *
use_at (CuvBlock *block, guint index)
{
  return &g_array_index (block->uses, CuvMark, index);
}

/* Gives the uses that `access` must wait for, one at a time. A read waits only for the write. */
static gboolean
get_conflict (CuvBlock *block, CuvAccess access, guint index, CuvMark *mark)
{
  if (access == CUV_ACCESS_READ && index > 0)
    return FALSE;

  g_mutex_lock (&block->lock);
  const gboolean exists = index < block->uses->len;
  if (exists)
    *mark = *use_at (block, index);
  g_mutex_unlock (&block->lock);
  return exists;
}

static CuvBlock *
block_new (CuvDevice *device, CuvMemoryKind kind, guint8 *data, gsize size)
{
  CuvBlock *block = g_new0 (CuvBlock, 1);

  block->device = cuv_device_ref (device);
  block->kind = kind;
  block->data = data;
  block->size = size;
  g_mutex_init (&block->lock);
  block->uses = g_array_new (FALSE, TRUE, sizeof (CuvMark));
  g_array_set_size (block->uses, 1);
  return block;
}

CuvBlock *
cuv_block_new (CuvDevice *device, CuvMemoryKind kind, gsize size, GError **error)
{
  guint8 *data;

  g_return_val_if_fail (size > 0, NULL);

  if (!device->backend->allocate (device, kind, size, &data, error))
    return NULL;
  return block_new (device, kind, data, size);
}

CuvBlock *
cuv_block_new_wrapped (CuvDevice *device, guint8 *data, gsize size, GError **error)
{
  g_return_val_if_fail (size > 0, NULL);

  return device->backend->check_memory (device, data, size, error)
      ? cuv_block_new_lent (device, data, size)
      : NULL;
}

CuvBlock *
cuv_block_new_lent (CuvDevice *device, guint8 *data, gsize size)
{
  CuvBlock *block = block_new (device, CUV_MEMORY_DEVICE, data, size);

  block->wrapped = TRUE;
  return block;
}

void
cuv_block_free (CuvBlock *block)
{
  for (guint i = 0; i < block->uses->len; i++)
    cuv_mark_wait (*use_at (block, i), NULL);
  if (!block->wrapped)
    block->device->backend->release (block->device, block->kind, block->data);
  g_array_unref (block->uses);
  g_mutex_clear (&block->lock);
  cuv_device_unref (block->device);
  g_free (block);
}

guint8 *
cuv_block_get_data (const CuvBlock *block)
{
  return block->data;
}

gsize
cuv_block_get_size (const CuvBlock *block)
{
  return block->size;
}

CuvDevice *
cuv_block_get_device (const CuvBlock *block)
{
  return block->device;
}

gboolean
cuv_block_begin (CuvBlock *block, CuvStream *stream, CuvAccess access, GError **error)
{
  CuvMark mark;

  g_return_val_if_fail (stream->device == block->device, FALSE);

  for (guint i = 0; get_conflict (block, access, i, &mark); i++) {
    if (!cuv_mark_order (mark, stream, error))
      return FALSE;
  }
  return TRUE;
}

static void
add_read (CuvBlock *block, CuvMark mark)
{
  for (guint i = 1; i < block->uses->len; i++) {
    CuvMark *read = use_at (block, i);

    if (read->timeline == mark.timeline) {
      read->position = MAX (read->position, mark.position);
      return;
    }
  }
  g_array_append_val (block->uses, mark);
}

gboolean
cuv_block_end (CuvBlock *block, CuvStream *stream, CuvAccess access, GError **error)
{
  CuvMark mark;

  /* Without a mark, nobody could wait for the work later, so it has to finish now. */
  if (!cuv_mark_record (stream, &mark, error)) {
    cuv_stream_wait (stream, NULL);
    return FALSE;
  }

  g_mutex_lock (&block->lock);
  if (access == CUV_ACCESS_WRITE) {
    /* This write waited for the earlier reads, so its mark covers them too. */
    g_array_set_size (block->uses, 1);
    *use_at (block, 0) = mark;
  } else {
    add_read (block, mark);
  }
  g_mutex_unlock (&block->lock);
  return TRUE;
}

gboolean
cuv_block_wait (CuvBlock *block, CuvAccess access, GError **error)
{
  CuvMark mark;

  for (guint i = 0; get_conflict (block, access, i, &mark); i++) {
    if (!cuv_mark_wait (mark, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
cuv_block_still_suits (CuvBlock *block, gsize size)
{
  if (!block || block->size < size)
    return FALSE;
  block->n_excessive = cuv_capacity_is_excessive (block->size, size) ? block->n_excessive + 1 : 0;
  return block->n_excessive < CUV_CAPACITY_PATIENCE;
}

gboolean
cuv_block_reserve (
    CuvBlock **block, CuvDevice *device, CuvMemoryKind kind, gsize size, GError **error)
{
  if (*block && (*block)->size >= size)
    return TRUE;
  g_clear_pointer (block, cuv_block_free);
  *block = cuv_block_new (device, kind, size, error);
  return *block != NULL;
}
