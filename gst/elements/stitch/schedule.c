/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/stitch/schedule.h"

#include "gst/elements/stitch/debug.h"

static GstSegment *
get_segment (const GstCudaVisionSchedule *self)
{
  return &GST_AGGREGATOR_PAD (self->element->srcpad)->segment;
}

static GstClockTime
get_duration (const GstCudaVisionSchedule *self, guint64 n_slots)
{
  return gst_util_uint64_scale (n_slots, GST_SECOND * self->rate.d, self->rate.n);
}

void
gst_cuda_vision_schedule_reset (GstCudaVisionSchedule *self)
{
  GST_OBJECT_LOCK (self->element);
  get_segment (self)->position = self->position = GST_CLOCK_TIME_NONE;
  self->late_until = 0;
  GST_OBJECT_UNLOCK (self->element);
}

void
gst_cuda_vision_schedule_set_rate (GstCudaVisionSchedule *self, GstCudaVisionFraction rate)
{
  rate = gst_cuda_vision_rate_or_default (rate);
  if (rate.n == self->rate.n && rate.d == self->rate.d)
    return;

  GST_INFO_OBJECT (self->element, "making %d/%d frames a second", rate.n, rate.d);
  self->rate = rate;
  self->position = GST_CLOCK_TIME_NONE;
  gst_aggregator_set_latency (self->element, get_duration (self, 1), get_duration (self, 1));
}

/* Twice the lateness is skipped, as GstBaseTransform's subclasses do, so that the output catches
 * up. */
void
gst_cuda_vision_schedule_note_qos (GstCudaVisionSchedule *self, GstEvent *event)
{
  GstClockTime timestamp = 0;
  GstClockTimeDiff lateness = 0;

  if (event)
    gst_event_parse_qos (event, NULL, NULL, &lateness, &timestamp);
  GST_OBJECT_LOCK (self->element);
  self->late_until =
      lateness > 0 && GST_CLOCK_TIME_IS_VALID (timestamp) ? timestamp + 2 * lateness : 0;
  GST_OBJECT_UNLOCK (self->element);
}

static void
warn_of_silence (const GstCudaVisionSchedule *self, const GPtrArray *pads, GstClockTime duration)
{
  for (guint i = 0; i < pads->len; i++) {
    GstCudaVisionStitchPad *pad = pads->pdata[i];

    if (gst_cuda_vision_stitch_pad_falls_silent (pad, duration)) {
      GST_ELEMENT_WARNING (self->element, STREAM, FAILED,
          ("The camera on %s %s. The others go on without it", GST_PAD_NAME (pad),
              pad->parent.caps ? "sends no frames" : "has not started"),
          (NULL));
    }
  }
}

/* Returns where the next slot ends, which in reverse playback is before its beginning. */
static GstClockTime
find_next_slot (GstCudaVisionSchedule *self, const GstSegment *segment)
{
  const gboolean is_forward = segment->rate > 0;
  GstClockTime position = segment->position;

  if (!GST_CLOCK_TIME_IS_VALID (position))
    position = is_forward || !GST_CLOCK_TIME_IS_VALID (segment->stop) ? 0 : segment->stop;
  position = CLAMP (position, segment->start, segment->stop);
  if (position != self->position) {
    self->origin = self->position = position;
    self->n_slots = 0;
  }

  const GstClockTime distance = get_duration (self, self->n_slots + 1);

  return is_forward ? self->origin + MIN (distance, segment->stop - self->origin)
                    : self->origin - MIN (distance, self->origin - segment->start);
}

GstFlowReturn
gst_cuda_vision_schedule_advance (
    GstCudaVisionSchedule *self, const GPtrArray *pads, gboolean timeout, GstBuffer **slot)
{
  GST_OBJECT_LOCK (self->element);
  const GstSegment segment = *get_segment (self);
  const GstClockTime late_until = self->late_until;
  GST_OBJECT_UNLOCK (self->element);

  const GstClockTime to = find_next_slot (self, &segment), from = self->position;
  const GstClockTime start = gst_segment_to_running_time (&segment, GST_FORMAT_TIME, from);
  const GstClockTime end = gst_segment_to_running_time (&segment, GST_FORMAT_TIME, to);
  const GstClockTime pts = MIN (from, to), duration = MAX (from, to) - pts;
  gboolean is_ready = TRUE, goes_on = pads->len == 0;

  if (duration == 0)
    return GST_FLOW_EOS;
  for (guint i = 0; i < pads->len; i++)
    is_ready &= gst_cuda_vision_stitch_pad_catch_up (pads->pdata[i], start);
  if (!is_ready && !timeout)
    return GST_AGGREGATOR_FLOW_NEED_DATA;
  for (guint i = 0; i < pads->len; i++)
    goes_on |= gst_cuda_vision_stitch_pad_select (pads->pdata[i], start, end);
  if (!goes_on)
    return GST_FLOW_EOS;

  warn_of_silence (self, pads, duration);
  self->n_slots++;
  GST_OBJECT_LOCK (self->element);
  if (get_segment (self)->position == segment.position)
    get_segment (self)->position = self->position = to;
  GST_OBJECT_UNLOCK (self->element);

  const GstClockTime stream_time = gst_segment_to_stream_time (&segment, GST_FORMAT_TIME, pts);

  if (start < late_until) {
    gst_element_post_message (GST_ELEMENT (self->element),
        gst_message_new_qos (GST_OBJECT (self->element), FALSE, start, stream_time, pts, duration));
    return GST_FLOW_OK;
  }
  if (GST_CLOCK_TIME_IS_VALID (stream_time))
    gst_object_sync_values (GST_OBJECT (self->element), stream_time);
  gst_aggregator_selected_samples (self->element, pts, GST_CLOCK_TIME_NONE, duration, NULL);
  *slot = gst_buffer_new ();
  GST_BUFFER_PTS (*slot) = pts;
  GST_BUFFER_DURATION (*slot) = duration;
  return GST_FLOW_OK;
}
