/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/aggregator-pad.h"

#include "gst/common/bad-frames.h"
#include "gst/common/format.h"
#include "gst/common/properties.h"
#include "gst/meta/lens-event.h"

#define FIELD(member) offsetof (GstCudaVisionAggregatorPad, member)
#define GET_CLASS(pad) ((GstCudaVisionAggregatorPadClass *) G_OBJECT_GET_CLASS (pad))

G_DEFINE_TYPE (GstCudaVisionAggregatorPad, gst_cuda_vision_aggregator_pad, GST_TYPE_AGGREGATOR_PAD)

gboolean
gst_cuda_vision_aggregator_pad_prefix_error (GstCudaVisionAggregatorPad *self, GError **error)
{
  g_prefix_error (error, "%s: ", GST_OBJECT_NAME (self));
  return FALSE;
}

CuvPlacement
gst_cuda_vision_aggregator_pad_get_placement (
    GstCudaVisionAggregatorPad *self, CuvSize frame, CuvSize output)
{
  GST_OBJECT_LOCK (self);
  const CuvPlacement placement = self->published;
  self->placement_props.sizes[CUV_SIDE_SRC] = frame;
  self->placement_props.sizes[CUV_SIDE_DST] = output;
  GST_OBJECT_UNLOCK (self);
  return placement;
}

gboolean
gst_cuda_vision_aggregator_pad_start (GstCudaVisionAggregatorPad *self, GError **error)
{
  self->at_start =
      gst_cuda_vision_aggregator_pad_get_placement (self, (CuvSize){ 0 }, (CuvSize){ 0 });
  return (gst_cuda_vision_live_check (&self->live, error)
             && cuv_placement_check (&self->at_start, error)
             && (!GET_CLASS (self)->start || GET_CLASS (self)->start (self, error)))
      || gst_cuda_vision_aggregator_pad_prefix_error (self, error);
}

void
gst_cuda_vision_aggregator_pad_stop (GstCudaVisionAggregatorPad *self)
{
  if (GET_CLASS (self)->stop)
    GET_CLASS (self)->stop (self);
  gst_cuda_vision_live_stop (&self->live);

  GST_OBJECT_LOCK (self);
  self->placement_props.sizes[CUV_SIDE_SRC] = self->placement_props.sizes[CUV_SIDE_DST] =
      (CuvSize){ 0 };
  gst_clear_caps (&self->caps);
  self->period = self->next_pts = GST_CLOCK_TIME_NONE;
  self->orientation = (GstCudaVisionOrientation){ 0 };
  GST_OBJECT_UNLOCK (self);
}

void
gst_cuda_vision_aggregator_pad_note_release (GstCudaVisionAggregatorPad *self)
{
  g_mutex_lock (&self->release_lock);
  self->is_released = TRUE;
  g_mutex_unlock (&self->release_lock);
}

gboolean
gst_cuda_vision_aggregator_pad_is_inactive (GstCudaVisionAggregatorPad *self)
{
  g_mutex_lock (&self->release_lock);
  g_autoptr (GstObject) element = gst_object_get_parent (GST_OBJECT (self));
  const gboolean is_inactive =
      self->is_released || !element || gst_aggregator_pad_is_inactive (&self->parent);
  g_mutex_unlock (&self->release_lock);
  return is_inactive;
}

/* The period is rounded up, so that a timestamp made by adding periods is never early. */
static gboolean
set_caps (GstCudaVisionAggregatorPad *self, GstEvent *event)
{
  GstVideoInfo info;
  GstCaps *caps;

  gst_event_parse_caps (event, &caps);
  if (!gst_cuda_vision_format_parse_caps (&info, caps))
    return FALSE;
  gst_caps_replace (&self->caps, caps);
  self->period = info.fps_n > 0
      ? gst_util_uint64_scale_int_ceil (GST_SECOND, info.fps_d, info.fps_n)
      : GST_CLOCK_TIME_NONE;
  return TRUE;
}

gboolean
gst_cuda_vision_aggregator_pad_note_event (GstCudaVisionAggregatorPad *self, GstEvent *event)
{
  GST_OBJECT_LOCK (self);
  gst_cuda_vision_orientation_edit_event (&self->orientation, &event);
  if (GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT)
    self->next_pts = GST_CLOCK_TIME_NONE;
  const gboolean ok = GST_EVENT_TYPE (event) != GST_EVENT_CAPS || set_caps (self, event);
  GST_OBJECT_UNLOCK (self);
  return ok;
}

GstBuffer *
gst_cuda_vision_aggregator_pad_stamp (GstCudaVisionAggregatorPad *self, GstBuffer *buffer)
{
  const gboolean has_pts = GST_BUFFER_PTS_IS_VALID (buffer);

  if (!has_pts)
    buffer = gst_buffer_make_writable (buffer);

  GST_OBJECT_LOCK (self);
  if (!has_pts) {
    GST_BUFFER_PTS (buffer) =
        GST_CLOCK_TIME_IS_VALID (self->next_pts) ? self->next_pts : self->parent.segment.start;
  }
  self->next_pts = GST_BUFFER_PTS (buffer)
      + (GST_BUFFER_DURATION_IS_VALID (buffer)         ? GST_BUFFER_DURATION (buffer)
              : GST_CLOCK_TIME_IS_VALID (self->period) ? self->period
                                                       : GST_SECOND / GST_CUDA_VISION_USUAL_RATE);
  GST_OBJECT_UNLOCK (self);
  return buffer;
}

/* Call it under the object lock. */
static void
find_running_times (const GstCudaVisionAggregatorPad *self, GstCudaVisionArrival *arrival)
{
  const GstSegment *segment = &self->parent.segment;
  const GstClockTime pts = GST_BUFFER_PTS (arrival->buffer);
  const GstClockTime duration = GST_BUFFER_DURATION_IS_VALID (arrival->buffer)
      ? GST_BUFFER_DURATION (arrival->buffer)
      : GST_CLOCK_TIME_IS_VALID (self->period) ? self->period
                                               : 0;
  guint64 from, to;

  if (segment->format != GST_FORMAT_TIME
      || !gst_segment_clip (segment, GST_FORMAT_TIME, pts, pts + MAX (duration, 1), &from, &to))
    return;
  from = gst_segment_to_running_time (segment, GST_FORMAT_TIME, from);
  to = gst_segment_to_running_time (segment, GST_FORMAT_TIME, to);
  if (GST_CLOCK_TIME_IS_VALID (from) && GST_CLOCK_TIME_IS_VALID (to)) {
    arrival->start = MIN (from, to);
    arrival->end = MAX (MAX (from, to), arrival->start + 1);
  }
}

gboolean
gst_cuda_vision_aggregator_pad_peek (
    GstCudaVisionAggregatorPad *self, GstCudaVisionArrival *arrival)
{
  *arrival = (GstCudaVisionArrival){ gst_aggregator_pad_peek_buffer (&self->parent) };
  if (!arrival->buffer)
    return FALSE;

  GST_OBJECT_LOCK (self);
  gst_caps_replace (&arrival->caps, self->caps);
  arrival->orientation = self->orientation;
  arrival->segment = self->parent.segment;
  find_running_times (self, arrival);
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

void
gst_cuda_vision_arrival_clear (GstCudaVisionArrival *self)
{
  gst_clear_buffer (&self->buffer);
  gst_clear_caps (&self->caps);
}

GstBuffer *
gst_cuda_vision_arrival_import (
    const GstCudaVisionArrival *self, GstCudaVisionPort *port, CuvLensParams *lens, GError **error)
{
  g_autoptr (GstBuffer) frame = gst_buffer_ref (self->buffer);

  if (!self->caps
      || (self->caps != port->caps && !gst_cuda_vision_port_set_caps (port, self->caps))) {
    (void) GST_CUDA_VISION_FAIL_AS_DAMAGED (error, "A frame arrived before any caps");
    return NULL;
  }
  if (!gst_cuda_vision_format_check_visible_region (&port->info, frame, error)
      || !gst_cuda_vision_lens_find (port->pad, frame, &port->info, lens, error)
      || !gst_cuda_vision_port_import (port, &frame, error))
    return NULL;
  return g_steal_pointer (&frame);
}

static void
gst_cuda_vision_aggregator_pad_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  const gsize field = gst_cuda_vision_field_from_pspec (pspec);
  GstCudaVisionAggregatorPad *self = GST_CUDA_VISION_AGGREGATOR_PAD (object);
  const char *text = g_value_get_string (value);
  g_autoptr (GError) error = NULL;

  gst_cuda_vision_live_begin_set (&self->live);
  if (field == FIELD (placement_props.matrix_text)) {
    gst_cuda_vision_placement_properties_set_matrix (
        &self->placement_props, &self->placement, text, &error);
  } else {
    gst_cuda_vision_placement_properties_set_quad (&self->placement_props, &self->placement,
        field == FIELD (placement_props.quad_text[CUV_SIDE_SRC]) ? CUV_SIDE_SRC : CUV_SIDE_DST,
        text, &error);
  }
  gst_cuda_vision_live_end_set (&self->live, pspec, error);
}

static void
publish (GstObject *object, GError **error)
{
  GstCudaVisionAggregatorPad *self = GST_CUDA_VISION_AGGREGATOR_PAD (object);

  self->published = self->placement;
}

static void
gst_cuda_vision_aggregator_pad_finalize (GObject *object)
{
  GstCudaVisionAggregatorPad *self = GST_CUDA_VISION_AGGREGATOR_PAD (object);

  gst_cuda_vision_aggregator_pad_stop (self);
  gst_cuda_vision_live_clear (&self->live);
  g_mutex_clear (&self->release_lock);
  gst_cuda_vision_placement_properties_clear (&self->placement_props);
  G_OBJECT_CLASS (gst_cuda_vision_aggregator_pad_parent_class)->finalize (object);
}

static void
gst_cuda_vision_aggregator_pad_class_init (GstCudaVisionAggregatorPadClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = gst_cuda_vision_aggregator_pad_set_property;
  object_class->get_property = gst_cuda_vision_field_get_property;
  object_class->finalize = gst_cuda_vision_aggregator_pad_finalize;
  gst_cuda_vision_live_class_init (object_class);
  gst_cuda_vision_placement_properties_install (object_class, FIELD (placement_props));
}

static void
gst_cuda_vision_aggregator_pad_init (GstCudaVisionAggregatorPad *self)
{
  gst_cuda_vision_live_init (&self->live, GST_OBJECT (self));
  gst_cuda_vision_live_set_publish_func (&self->live, publish);
  self->placement.quad[CUV_SIDE_SRC] = self->placement.quad[CUV_SIDE_DST] = cuv_whole_frame;
  self->published = self->placement;
  self->period = self->next_pts = GST_CLOCK_TIME_NONE;
  g_mutex_init (&self->release_lock);
  GST_PAD_SET_ACCEPT_INTERSECT (self);
}
