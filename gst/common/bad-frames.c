/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/bad-frames.h"

#include "cuda/common/error.h"
#include "gst/common/debug.h"
#include "gst/common/report.h"

#define WARNING_INTERVAL (10 * G_TIME_SPAN_SECOND)

/* More unsuitable frames than this in a row are an error. */
#define MAX_UNSUITABLE 30

void
gst_cuda_vision_bad_frames_clear (GstCudaVisionBadFrames *self)
{
  g_free (self->first_cause);
  *self = (GstCudaVisionBadFrames){ 0 };
}

void
gst_cuda_vision_bad_frames_note_good (GstCudaVisionBadFrames *self)
{
  self->had_good_frame = TRUE;
  self->n_unsuitable = 0;
  g_clear_pointer (&self->first_cause, g_free);
}

void
gst_cuda_vision_bad_frames_note_dropped (GstCudaVisionBadFrames *self, const GError *cause)
{
  if (!self->first_cause)
    self->first_cause = g_strdup (cause->message);
}

static gboolean
is_recoverable (GstCudaVisionBadFrames *self, const GError *cause)
{
  const gboolean is_unsuitable =
      cause->domain == GST_STREAM_ERROR || g_error_matches (cause, CUV_ERROR, CUV_ERROR_INVALID);

  return g_error_matches (cause, GST_STREAM_ERROR, GST_CUDA_VISION_DAMAGED_FRAME)
      || (is_unsuitable && self->had_good_frame && ++self->n_unsuitable <= MAX_UNSUITABLE);
}

gboolean
gst_cuda_vision_bad_frames_should_drop (
    GstCudaVisionBadFrames *self, GstObject *owner, const GError *cause)
{
  const gint64 now = g_get_monotonic_time ();

  if (!is_recoverable (self, cause))
    return FALSE;

  GST_DEBUG_OBJECT (owner, "dropping a frame: %s", cause->message);
  gst_cuda_vision_bad_frames_note_dropped (self, cause);
  if (now < self->next_warning) {
    self->unreported++;
    return TRUE;
  }

  g_autofree char *others = self->unreported == 0
      ? g_strdup ("")
      : g_strdup_printf (", like %" G_GUINT64_FORMAT " since the last warning", self->unreported);

  gst_cuda_vision_report_warning (owner, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "%s. The frame is dropped%s", cause->message, others);
  self->unreported = 0;
  self->next_warning = now + WARNING_INTERVAL;
  return TRUE;
}

GstFlowReturn
gst_cuda_vision_bad_frames_report (
    GstCudaVisionBadFrames *self, GstElement *element, const GError *cause)
{
  if (g_error_matches (cause, CUV_ERROR, CUV_ERROR_INTERRUPTED))
    return GST_FLOW_FLUSHING;
  if (gst_cuda_vision_bad_frames_should_drop (self, GST_OBJECT (element), cause))
    return GST_FLOW_OK;
  gst_cuda_vision_report_error (element, cause);
  return GST_FLOW_ERROR;
}

void
gst_cuda_vision_bad_frames_end_stream (GstCudaVisionBadFrames *self, GstElement *element)
{
  if (self->first_cause && (!self->had_good_frame || self->n_unsuitable > 1)) {
    GST_ELEMENT_ERROR (element, STREAM, FORMAT,
        ("The stream ended in frames that could not be used. %s", self->first_cause), (NULL));
  }
}

void
gst_cuda_vision_push_gap (GstPad *pad, const GstSegment *segment, GstBuffer *dropped)
{
  if (segment->format == GST_FORMAT_TIME && GST_BUFFER_PTS_IS_VALID (dropped)) {
    gst_pad_push_event (
        pad, gst_event_new_gap (GST_BUFFER_PTS (dropped), GST_BUFFER_DURATION (dropped)));
  }
}
