/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/stitch/camera.h"

#include "cuda/render/stitch/host.h"
#include "cuda/rig/setup.h"
#include "gst/memory/frame.h"

GstCudaVisionCamera *
gst_cuda_vision_camera_new (GstCudaVisionSession *session, GstCudaVisionStitchPad *pad)
{
  GstCudaVisionCamera *self = g_new0 (GstCudaVisionCamera, 1);

  self->pad = gst_object_ref (pad);
  self->input.pad = GST_PAD (pad);
  self->last_good.placement = pad->parent.at_start;
  self->input.info = &self->port.info;
  gst_cuda_vision_port_init (&self->port, session, GST_PAD (pad));
  self->port.deinterlaces = TRUE;
  return self;
}

static void
forget_mask (GstCudaVisionCamera *self)
{
  g_clear_pointer (&self->input.mask, g_bytes_unref);
  g_clear_pointer (&self->mask_image, cuv_mask_image_unref);
}

void
gst_cuda_vision_camera_free (GstCudaVisionCamera *self)
{
  gst_cuda_vision_arrival_clear (&self->selected);
  gst_clear_buffer (&self->input.frame);
  forget_mask (self);
  gst_cuda_vision_bad_frames_clear (&self->bad_frames);
  gst_cuda_vision_port_clear (&self->port);
  gst_object_unref (self->pad);
  g_free (self);
}

/* Takes the arrival. */
static void
select_arrival (GstCudaVisionCamera *self, GstCudaVisionArrival arrival)
{
  g_auto (GstCudaVisionArrival) before = self->selected;

  self->selected = arrival;
  if (self->selected.buffer == before.buffer && self->selected.caps == before.caps)
    return;
  self->input.direction =
      gst_cuda_vision_orientation_resolve (&self->selected.orientation, GST_VIDEO_ORIENTATION_AUTO);
  gst_clear_buffer (&self->input.frame);
  self->is_imported = FALSE;
}

void
gst_cuda_vision_camera_select (GstCudaVisionCamera *self)
{
  select_arrival (self, gst_cuda_vision_stitch_pad_get_shown (self->pad));
}

gboolean
gst_cuda_vision_camera_select_ahead (GstCudaVisionCamera *self)
{
  GstCudaVisionArrival next = { 0 };

  if (self->selected.buffer || !gst_cuda_vision_aggregator_pad_peek (&self->pad->parent, &next))
    return FALSE;
  select_arrival (self, next);
  return TRUE;
}

/* Finds a damaged frame now. Once all cameras are opened together, it would drop the output. */
static gboolean
check_frame (GstCudaVisionCamera *self, GstBuffer *buffer, GError **error)
{
  GstCudaVisionFrame frame;

  if (!gst_cuda_vision_frame_map (&frame, buffer, &self->port.info, NULL,
          self->port.session->device, CUV_ACCESS_READ, error))
    return FALSE;
  gst_video_frame_unmap (&frame.video);
  return TRUE;
}

static gboolean
import_frame (GstCudaVisionCamera *self, GError **error)
{
  GstCudaVisionPort *port = &self->port;
  CuvLensParams lens;
  g_autoptr (GstBuffer) frame =
      gst_cuda_vision_arrival_import (&self->selected, port, &lens, error);

  if (!frame || !check_frame (self, frame, error))
    return FALSE;

  const GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (&port->info, frame);

  self->input.size = (CuvSize){ visible.w, visible.h };
  self->input.peak_nits = port->peak_nits;
  self->input.lens = lens;
  self->input.frame = g_steal_pointer (&frame);
  return TRUE;
}

/* A frame that is shown several times is imported once. */
static gboolean
update_frame (GstCudaVisionCamera *self, GError **error)
{
  g_autoptr (GError) cause = NULL;

  if (self->is_imported || !self->selected.buffer
      || gst_cuda_vision_buffer_is_gap (self->selected.buffer))
    return TRUE;

  if (import_frame (self, &cause)) {
    gst_cuda_vision_bad_frames_note_good (&self->bad_frames);
  } else if (!gst_cuda_vision_bad_frames_should_drop (
                 &self->bad_frames, GST_OBJECT (self->pad), cause)) {
    g_propagate_error (error, g_steal_pointer (&cause));
    return FALSE;
  }
  self->is_imported = TRUE;
  return TRUE;
}

static void
scale_mask (GstCudaVisionCamera *self, CuvMaskImage *image, CuvSize size)
{
  forget_mask (self);
  self->input.mask =
      g_bytes_new_take (cuv_mask_image_scale (image, size), (gsize) size.width * size.height);
  self->mask_image = cuv_mask_image_ref (image);
  self->mask_size = size;
}

static gboolean
update_mask (GstCudaVisionCamera *self, GError **error)
{
  GstCudaVisionMaskLocation *location = &self->pad->mask_location;

  if (!gst_cuda_vision_mask_location_update (
          location, &self->pad->parent.live, self->port.session->stream, error))
    return FALSE;

  if (!location->image)
    forget_mask (self);
  else if (self->input.frame
      && (location->image != self->mask_image
          || !cuv_size_equal (self->input.size, self->mask_size)))
    scale_mask (self, location->image, self->input.size);
  return TRUE;
}

static gboolean
is_checked (const GstCudaVisionCamera *self, const CuvPlacement *wanted, CuvSize output)
{
  return cuv_has_same_bytes (wanted, &self->checked.placement, sizeof *wanted)
      && cuv_has_same_bytes (&self->input.lens, &self->checked.lens, sizeof self->input.lens)
      && cuv_size_equal (self->input.size, self->checked.frame)
      && cuv_size_equal (output, self->checked.output);
}

/* If the last good placement does not suit these frames either, the camera falls back on none. */
static void
accept_if_valid (GstCudaVisionCamera *self, const CuvPlacement *wanted, CuvSize output)
{
  const CuvFramePair frames = {
    .size = { self->input.size, output },
    .pixel_aspect = { 1, 1 },
    .chroma_block = { 1, 1 },
    .lens = cuv_lens_from_params (&self->input.lens),
  };
  GstCudaVisionLastPlacement *last = &self->last_good;
  CuvSolvedPlacement solution;
  g_autoptr (GError) cause = NULL;

  if (!cuv_placement_is_by_hand (wanted)) {
    *last = (GstCudaVisionLastPlacement){ *wanted };
  } else if (!gst_cuda_vision_last_placement_solve (
                 last, &self->pad->parent.live, wanted, &frames, &solution, &cause)) {
    if (!last->is_in_use)
      gst_cuda_vision_live_warn (
          &self->pad->parent.live, GST_CUDA_VISION_VALUE_STAYS, cause->message);
    *last = (GstCudaVisionLastPlacement){ .is_in_use = TRUE };
  }
  self->checked.placement = *wanted;
  self->checked.frame = self->input.size;
  self->checked.output = output;
  self->checked.lens = self->input.lens;
}

static void
update_placement (GstCudaVisionCamera *self, CuvSize output)
{
  const CuvPlacement wanted =
      gst_cuda_vision_aggregator_pad_get_placement (&self->pad->parent, self->input.size, output);
  const gboolean has_output = output.width > 0;
  const CuvSize size = has_output ? output : self->input.size;

  /* A placement that was invalid from the start goes to the placer, which posts the error. */
  if (self->input.size.width == 0
      || (!has_output
          && cuv_has_same_bytes (&wanted, &self->pad->parent.at_start, sizeof wanted))) {
    self->input.placement = wanted;
  } else {
    if (!is_checked (self, &wanted, size))
      accept_if_valid (self, &wanted, size);
    self->input.placement = self->last_good.placement;
  }
}

gboolean
gst_cuda_vision_camera_prepare (GstCudaVisionCamera *self, CuvSize output, GError **error)
{
  GstCudaVisionLive *live = &self->pad->parent.live;

  /* A camera that joins late must not end a stream that is running. */
  if (output.width > 0)
    gst_cuda_vision_live_note_frame (live);
  if (!gst_cuda_vision_live_check (live, error) || !update_frame (self, error)
      || !update_mask (self, error))
    return gst_cuda_vision_aggregator_pad_prefix_error (&self->pad->parent, error);
  gst_cuda_vision_live_note_frame (live);
  update_placement (self, output);

  GST_OBJECT_LOCK (self->pad);
  self->input.lens_kind = self->pad->lens_kind;
  GST_OBJECT_UNLOCK (self->pad);
  return TRUE;
}
