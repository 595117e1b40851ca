/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/detect/mask.h"

#include "gst/memory/memory.h"

void
gst_cuda_vision_mask_clear (GstCudaVisionMask *self)
{
  cuv_mask_clear (&self->drawn);
  gst_clear_buffer (&self->bytes);
  gst_cuda_vision_allocator_retire (&self->allocator);
}

gboolean
gst_cuda_vision_mask_update (GstCudaVisionMask *self, GstCudaVisionSession *session,
    const CuvMaskParams *params, CuvSize size, GError **error)
{
  const gsize n_bytes = (gsize) size.width * size.height;
  g_autofree guint8 *bytes = NULL;

  if (cuv_mask_is_current (&self->drawn, params, size))
    return TRUE;
  gst_clear_buffer (&self->bytes);
  if (!cuv_mask_draw (&self->drawn, session->stream, params, size, &bytes, error))
    return FALSE;
  if (!bytes)
    return TRUE;

  if (!self->allocator)
    self->allocator =
        gst_cuda_vision_allocator_new (session->element, session->device, CUV_MEMORY_DEVICE);
  self->bytes = gst_buffer_new_allocate (self->allocator, n_bytes, NULL);
  if (self->bytes && gst_buffer_fill (self->bytes, 0, bytes, n_bytes) == n_bytes)
    return TRUE;
  cuv_stream_wait (session->stream, NULL);
  cuv_mask_clear (&self->drawn);
  g_set_error_literal (error, CUV_ERROR, CUV_ERROR_NO_MEMORY, "No device memory for the mask");
  return FALSE;
}
