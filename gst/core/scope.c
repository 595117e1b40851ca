/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/scope.h"

#include "gst/memory/memory.h"

GstCudaVisionScope
gst_cuda_vision_scope_begin (GstCudaVisionSession *session, GError **error)
{
  /* An initialiser would also clear the lists, which take 14 kB. */
  GstCudaVisionScope scope;

  scope.ok = TRUE;
  scope.stream = session->stream;
  scope.error = error;
  scope.n_frames = scope.n_arrays = 0;
  return scope;
}

CuvImage
gst_cuda_vision_scope_open_frame (
    GstCudaVisionScope *self, GstBuffer *buffer, const GstVideoInfo *info, CuvAccess access)
{
  return gst_cuda_vision_scope_open_region (self, buffer, info, NULL, access);
}

CuvImage
gst_cuda_vision_scope_open_region (GstCudaVisionScope *self, GstBuffer *buffer,
    const GstVideoInfo *info, const GstVideoRectangle *region, CuvAccess access)
{
  g_assert (self->n_frames < G_N_ELEMENTS (self->frames));

  GstCudaVisionFrame *frame = &self->frames[self->n_frames];

  self->ok = self->ok
      && gst_cuda_vision_frame_open (
          frame, buffer, info, region, self->stream, access, self->error);
  if (!self->ok)
    return (CuvImage){ 0 };
  self->n_frames++;
  return gst_cuda_vision_frame_get_image (frame);
}

gpointer
gst_cuda_vision_scope_open_array (GstCudaVisionScope *self, GstBuffer *array, CuvAccess access)
{
  g_assert (self->n_arrays < G_N_ELEMENTS (self->arrays));
  if (!self->ok || !array || gst_buffer_n_memory (array) == 0)
    return NULL;

  GstMemory *memory = gst_buffer_peek_memory (array, 0);
  gpointer address = gst_cuda_vision_memory_begin (memory, self->stream, access, self->error);

  self->ok = address != NULL;
  if (address) {
    self->arrays[self->n_arrays].memory = memory;
    self->arrays[self->n_arrays++].access = access;
  }
  return address;
}

gboolean
gst_cuda_vision_scope_end (GstCudaVisionScope *self, gboolean queued)
{
  gboolean ok = self->ok && queued;

  for (guint i = 0; i < self->n_arrays; i++) {
    ok &= gst_cuda_vision_memory_end (
        self->arrays[i].memory, self->stream, self->arrays[i].access, self->error);
  }
  while (self->n_frames > 0)
    ok &= gst_cuda_vision_frame_close (&self->frames[--self->n_frames], self->error);
  return ok;
}
