/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/arrays/devices.h"

#include "gst/api/error.h"
#include "gst/arrays/arrays.h"
#include "gst/core/backend.h"
#include "gst/memory/memory.h"

const GstCudaVisionArrayDevice *
gst_cuda_vision_array_device_get (int device_id, GError **error)
{
  static GMutex lock;
  static GHashTable *by_id;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (!by_id)
    by_id = g_hash_table_new (NULL, NULL);

  GstCudaVisionArrayDevice *self = g_hash_table_lookup (by_id, GINT_TO_POINTER (device_id));

  if (self)
    return self;

  CuvDevice *device = device_id == GST_CUDA_VISION_DEVICE_CPU
      ? cuv_device_open_cpu ()
      : cuv_device_open_cuda (device_id, error);

  if (!device)
    return NULL;
  self = g_new (GstCudaVisionArrayDevice, 1);
  *self = (GstCudaVisionArrayDevice){ device,
    gst_cuda_vision_allocator_new (NULL, device, CUV_MEMORY_DEVICE),
    gst_object_ref_sink (gst_bin_new ("arrays")) };
  g_hash_table_insert (by_id, GINT_TO_POINTER (device_id), self);
  return self;
}

gboolean
gst_cuda_vision_arrays_find_default_device (gint *device_id, GError **fallback, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (CuvDevice) device = gst_cuda_vision_backend_open (0, fallback, &cause);

  *device_id = device && cuv_device_is_cuda (device) ? 0 : GST_CUDA_VISION_DEVICE_CPU;
  return (device && gst_cuda_vision_array_device_get (*device_id, &cause))
      || gst_cuda_vision_api_forward (error, cause);
}

GstBuffer *
gst_cuda_vision_arrays_allocate (gint device_id, gsize size, GError **error)
{
  g_autoptr (GError) cause = NULL;
  const GstCudaVisionArrayDevice *on = gst_cuda_vision_array_device_get (device_id, &cause);
  GstBuffer *buffer = on ? gst_buffer_new_allocate (on->allocator, MAX (size, 1), NULL) : NULL;

  if (!on) {
    gst_cuda_vision_api_forward (error, cause);
  } else if (!buffer) {
    gst_cuda_vision_api_fail (error, GST_CUDA_VISION_ERROR_DEVICE,
        "Out of memory: could not allocate %" G_GSIZE_FORMAT " bytes", size);
  }
  return buffer;
}

gboolean
gst_cuda_vision_arrays_hand_over (gint device_id, gpointer from, gpointer to, GError **error)
{
  g_autoptr (GError) cause = NULL;
  const GstCudaVisionArrayDevice *on = gst_cuda_vision_array_device_get (device_id, &cause);
  g_autoptr (CuvStream) stream = on ? cuv_stream_borrow (on->device, to) : NULL;

  return (stream && cuv_stream_follow (stream, from, &cause))
      || gst_cuda_vision_api_forward (error, cause);
}
