/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/array.h"

#include "cuda/runtime/capacity.h"
#include "gst/memory/memory.h"

/* The fewest items that an array has room for. */
#define MIN_CAPACITY 1024

GstBuffer *
gst_cuda_vision_array_new (GstCudaVisionSession *session, GstAllocator **allocator, guint count,
    gsize item_bytes, GError **error)
{
  g_autoptr (GstBuffer) array = gst_buffer_new ();

  /* An array of no items still gets memory, which tells an application its device. */
  if (item_bytes == 0)
    return g_steal_pointer (&array);

  if (!*allocator)
    *allocator =
        gst_cuda_vision_allocator_new (session->element, session->device, CUV_MEMORY_DEVICE);

  GstMemory *memory = gst_cuda_vision_memory_new_with_capacity (
      *allocator, count * item_bytes, cuv_capacity_for (count, MIN_CAPACITY) * item_bytes);

  if (!memory) {
    g_set_error (
        error, CUV_ERROR, CUV_ERROR_NO_MEMORY, "No device memory for an array of %u items", count);
    return NULL;
  }
  gst_buffer_append_memory (array, memory);
  return g_steal_pointer (&array);
}

GstBuffer *
gst_cuda_vision_array_import (GstCudaVisionSession *session, GstAllocator **allocator,
    GstBuffer *array, guint count, gsize item_bytes, GError **error)
{
  gsize size = count * item_bytes, copied = 0;
  GstMapInfo map;

  /* If the allocator exists, an empty array is allocated too, so that its oversized spare blocks
   * expire (cuda/runtime/capacity.h). */
  if (size == 0 && !*allocator)
    return gst_buffer_new ();
  if (size > 0 && gst_cuda_vision_memory_peek (array, session->device, CUV_MEMORY_DEVICE))
    return gst_buffer_ref (array);

  g_autoptr (GstBuffer) copy =
      gst_cuda_vision_array_new (session, allocator, count, item_bytes, error);

  if (!copy)
    return NULL;
  if (size == 0)
    return gst_buffer_new ();
  if (gst_buffer_map (copy, &map, GST_MAP_WRITE)) {
    copied = gst_buffer_extract (array, 0, map.data, size);
    gst_buffer_unmap (copy, &map);
  }
  if (copied == size)
    return g_steal_pointer (&copy);

  g_set_error_literal (
      error, CUV_ERROR, CUV_ERROR_FAILED, "An array could not be copied to the device");
  return NULL;
}
