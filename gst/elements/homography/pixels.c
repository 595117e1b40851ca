/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/homography/pixels.h"

#include "gst/core/scope.h"
#include "gst/meta/lens-event.h"

void
gst_cuda_vision_pixel_queue_flush (GstCudaVisionPixelQueue *self)
{
  g_queue_clear_full (&self->frames, (GDestroyNotify) gst_buffer_unref);
  if (self->tracker)
    cuv_pixel_tracker_flush (self->tracker);
}

void
gst_cuda_vision_pixel_queue_clear (GstCudaVisionPixelQueue *self)
{
  gst_cuda_vision_pixel_queue_flush (self);

  /* Freeing the tracker waits for the stream, so it comes first. */
  g_clear_pointer (&self->tracker, cuv_pixel_tracker_free);
  gst_cuda_vision_mask_clear (&self->mask);
}

gboolean
gst_cuda_vision_pixel_queue_push (GstCudaVisionPixelQueue *self, GstCudaVisionPort *port,
    const GstCudaVisionPixelJob *job, GstBuffer **buffer, GError **error)
{
  const GstVideoInfo *info = &port->info;
  const GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (info, *buffer);
  g_autoptr (GstBuffer) on_device = gst_buffer_ref (*buffer);
  CuvPixelFrame frame = { .par_n = info->par_n,
    .par_d = info->par_d,
    .settings = job->settings,
    .follows_break = job->follows_break };

  if (!self->tracker)
    self->tracker = cuv_pixel_tracker_new (port->session->stream, job->tracker);
  if (!gst_cuda_vision_lens_find (port->pad, *buffer, info, &frame.lens, error)
      || !gst_cuda_vision_mask_update (
          &self->mask, port->session, &job->mask, (CuvSize){ visible.w, visible.h }, error)
      || !gst_cuda_vision_port_import (port, &on_device, error))
    return FALSE;

  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (port->session, error);

  frame.image = gst_cuda_vision_scope_open_frame (&scope, on_device, info, CUV_ACCESS_READ);
  frame.mask = gst_cuda_vision_scope_open_array (&scope, self->mask.bytes, CUV_ACCESS_READ);

  const gboolean queued = scope.ok && cuv_pixel_tracker_queue (self->tracker, &frame, error);

  if (gst_cuda_vision_scope_end (&scope, queued)) {
    g_queue_push_tail (&self->frames, g_steal_pointer (buffer));
    return TRUE;
  }
  /* The tracker now has one frame more than the queue. */
  if (queued)
    gst_cuda_vision_pixel_queue_flush (self);
  return FALSE;
}

gboolean
gst_cuda_vision_pixel_queue_pop (GstCudaVisionPixelQueue *self, GstBuffer **buffer,
    CuvPixelResult *result, CuvLocalMotion *local, GError **error)
{
  *buffer = g_queue_pop_head (&self->frames);
  return cuv_pixel_tracker_finish (self->tracker, result, local, error);
}
