/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/homography/reference-pad.h"

#include <gst/video/video.h>

#include "gst/common/bad-frames.h"
#include "gst/core/filter.h"

/* A stream that is not live blocks while MAX_FRAMES are queued. A live one never blocks, and keeps
 * up to MAX_LIVE_FRAMES, in case the element's own stream lags that far behind. */
#define MAX_FRAMES 2
#define MAX_LIVE_FRAMES 32

#define MAX_WAIT (3 * GST_SECOND)

typedef struct {
  GstSample *sample;
  GstClockTime time; /* running time, or none */
} Frame;

/* What the pad knows of its own stream, or of the element's. */
typedef struct {
  gboolean is_live;
  GstClockTime latency;
  gboolean is_flushing, has_ended;
  GThread *thread;      /* if one thread runs both streams, neither may wait */
  gboolean was_queried; /* for `is_live` and `latency`; only its streaming thread uses this */
} Stream;

struct _GstCudaVisionReferencePad {
  GstPad parent;
  GstPad *element_pad;
  gulong probe;

  /* Under the lock. */
  GMutex lock;
  GCond changed;
  Stream own, element;
  GQueue frames;
  GstClockTime given_time;   /* of the frame that was given last, or none */
  GstClockTime known_until;  /* the running time up to which no nearer frame will come, or none */
  GstClockTime element_time; /* the running time that the element's stream has reached, or none */
  gboolean is_stalled;       /* a wait timed out, and this stream has not caught up since */
  gboolean is_seeking;
};

G_DEFINE_TYPE (GstCudaVisionReferencePad, gst_cuda_vision_reference_pad, GST_TYPE_PAD)

static void
frame_free (gpointer frame)
{
  g_clear_pointer (&((Frame *) frame)->sample, gst_sample_unref);
  g_free (frame);
}

GstPadTemplate *
gst_cuda_vision_reference_pad_new_template (void)
{
  g_autoptr (GstCaps) caps = gst_cuda_vision_caps_new_for_copies ();

  GST_MINI_OBJECT_FLAG_SET (caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_type_mark_as_plugin_api (gst_cuda_vision_reference_pad_get_type (), 0);
  return gst_pad_template_new_with_gtype (
      "reference", GST_PAD_SINK, GST_PAD_REQUEST, caps, gst_cuda_vision_reference_pad_get_type ());
}

static void
set_flushing (GstCudaVisionReferencePad *self, gboolean is_flushing)
{
  g_mutex_lock (&self->lock);
  GQueue old = self->frames;

  g_queue_init (&self->frames);
  self->own.is_flushing = is_flushing;
  self->own.has_ended = self->is_stalled = FALSE;
  self->given_time = self->known_until = self->element_time = GST_CLOCK_TIME_NONE;
  self->own.thread = NULL;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);

  g_queue_clear_full (&old, frame_free);
}

static GstClockTime
get_duration (GstBuffer *buffer, GstCaps *caps)
{
  int rate_n = 0, rate_d = 1;

  if (GST_BUFFER_DURATION_IS_VALID (buffer))
    return MIN (GST_BUFFER_DURATION (buffer), MAX_WAIT);
  gst_structure_get_fraction (gst_caps_get_structure (caps, 0), "framerate", &rate_n, &rate_d);
  return rate_n > 0 ? gst_util_uint64_scale_int (GST_SECOND, rate_d, rate_n) : 0;
}

static GstClockTime
get_running_time (GstPad *pad, GstClockTime time)
{
  g_autoptr (GstEvent) event = gst_pad_get_sticky_event (pad, GST_EVENT_SEGMENT, 0);
  const GstSegment *segment = NULL;

  if (event)
    gst_event_parse_segment (event, &segment);
  return segment && segment->format == GST_FORMAT_TIME
      ? gst_segment_to_running_time (segment, GST_FORMAT_TIME, time)
      : GST_CLOCK_TIME_NONE;
}

/* Cameras and decoders have few buffers, and would stop if those were queued here. */
static GstBuffer *
detach_from_pool (GstBuffer *buffer, GstCaps *caps)
{
  const gboolean is_ours = gst_cuda_vision_caps_get_memory (caps, 0) == GST_CUDA_VISION_CAPS_OURS;

  return buffer->pool && !is_ours ? gst_buffer_copy_deep (buffer) : gst_buffer_ref (buffer);
}

/* Call it in the stream's thread, without the lock. `wait` is added to a live stream's latency. */
static void
query_latency (GstCudaVisionReferencePad *self, Stream *stream, GstPad *pad, GstClockTime wait)
{
  GstClockTime latency;
  gboolean is_live;

  if (stream->was_queried)
    return;

  g_autoptr (GstQuery) query = gst_query_new_latency ();

  stream->was_queried = gst_pad_peer_query (pad, query);
  gst_query_parse_latency (query, &is_live, &latency, NULL);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  stream->is_live = stream->was_queried && is_live;
  stream->latency = stream->is_live ? MIN (latency + wait, MAX_WAIT) : 0;
}

static gboolean
is_ahead_of_element (const GstCudaVisionReferencePad *self, GstClockTime time)
{
  return !GST_CLOCK_TIME_IS_VALID (self->element_time) || time > self->element_time;
}

/* During a gap, the element's stream goes on without taking frames. */
static void
drop_passed_frames (GstCudaVisionReferencePad *self)
{
  for (const Frame *next;
       (next = g_queue_peek_nth (&self->frames, 1)) && !is_ahead_of_element (self, next->time);)
    frame_free (g_queue_pop_head (&self->frames));
}

static gboolean
must_wait_for_space (const GstCudaVisionReferencePad *self)
{
  return self->frames.length >= MAX_FRAMES && !self->own.is_live && !self->own.is_flushing
      && !self->is_seeking && !self->element.has_ended && self->element.thread != g_thread_self ();
}

static GstFlowReturn
chain (GstPad *pad, GstObject *parent, GstBuffer *input)
{
  GstCudaVisionReferencePad *self = GST_CUDA_VISION_REFERENCE_PAD (pad);
  g_autoptr (GstBuffer) buffer = input;
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

  if (!caps)
    return GST_FLOW_NOT_NEGOTIATED;

  g_autoptr (GstBuffer) own =
      gst_cuda_vision_buffer_is_gap (buffer) ? NULL : detach_from_pool (buffer, caps);
  if (!own)
    return GST_FLOW_OK;

  const GstClockTime time = get_running_time (pad, GST_BUFFER_PTS (buffer)),
                     half_duration = get_duration (buffer, caps) / 2;
  Frame *frame = g_new (Frame, 1), *dropped = NULL;

  *frame = (Frame){ gst_sample_new (own, caps, NULL, NULL), time };
  query_latency (self, &self->own, pad, half_duration);

  g_mutex_lock (&self->lock);
  self->own.thread = g_thread_self ();
  for (drop_passed_frames (self); must_wait_for_space (self); drop_passed_frames (self))
    g_cond_wait (&self->changed, &self->lock);

  const GstFlowReturn flow = self->own.is_flushing ? GST_FLOW_FLUSHING : GST_FLOW_OK;

  g_queue_push_tail (&self->frames, frame);
  if (self->own.is_flushing
      || self->frames.length > (self->element.has_ended ? MAX_FRAMES : MAX_LIVE_FRAMES))
    dropped = g_queue_pop_head (&self->frames);
  self->known_until = GST_CLOCK_TIME_IS_VALID (time) ? time + half_duration : time;
  self->is_stalled &= !is_ahead_of_element (self, time);
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->lock);

  g_clear_pointer (&dropped, frame_free);
  return flow;
}

/* Takes the serialized events of either stream. */
static void
note_event (GstCudaVisionReferencePad *self, Stream *stream, GstEvent *event)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_SEGMENT:
      stream->thread = g_thread_self ();
      stream->was_queried = stream->has_ended = FALSE;
      break;
    case GST_EVENT_EOS:
      stream->has_ended = TRUE;
      break;
    default:
      return;
  }
  g_cond_broadcast (&self->changed);
}

/* Sets *until to the running time at which a gap on `pad` ends. */
static void
note_gap (GstCudaVisionReferencePad *self, GstPad *pad, GstEvent *gap, GstClockTime *until)
{
  GstClockTime start, duration;

  gst_event_parse_gap (gap, &start, &duration);

  const GstClockTime end =
      get_running_time (pad, start + (GST_CLOCK_TIME_IS_VALID (duration) ? duration : 0));
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  *until = end;
  g_cond_broadcast (&self->changed);
}

/* No event goes on downstream, since only the element's own stream does. */
static gboolean
handle_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstCudaVisionReferencePad *self = GST_CUDA_VISION_REFERENCE_PAD (pad);
  const GstEventType type = GST_EVENT_TYPE (event);

  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
    set_flushing (self, type == GST_EVENT_FLUSH_START);
  else if (type == GST_EVENT_GAP)
    note_gap (self, pad, event, &self->known_until);
  note_event (self, &self->own, event);
  gst_event_unref (event);
  return TRUE;
}

static void
set_element_flushing (GstCudaVisionReferencePad *self, gboolean is_flushing)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->element.is_flushing = is_flushing;
  self->element.has_ended = FALSE;
  self->element_time = GST_CLOCK_TIME_NONE;
  g_cond_broadcast (&self->changed);
}

static void
set_seeking (GstCudaVisionReferencePad *self, gboolean is_seeking)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->is_seeking = is_seeking;
  g_cond_broadcast (&self->changed);
}

/* A non-flushing seek waits for the streaming thread, so that must not block on a full queue.
 * During a flushing seek, a frame from the old position must not consume references from the
 * new. */
static gboolean
seek_both (GstCudaVisionReferencePad *self, GstEvent *seek)
{
  g_autoptr (GstPad) upstream = gst_pad_get_peer (self->element_pad);
  GstSeekFlags flags;

  gst_event_parse_seek (seek, NULL, NULL, &flags, NULL, NULL, NULL, NULL);
  set_element_flushing (self, (flags & GST_SEEK_FLAG_FLUSH) != 0);
  set_seeking (self, !(flags & GST_SEEK_FLAG_FLUSH));
  gst_pad_push_event (GST_PAD (self), gst_event_ref (seek));
  set_seeking (self, FALSE);

  const gboolean ok = upstream && gst_pad_send_event (upstream, gst_event_ref (seek));

  set_element_flushing (self, FALSE);
  return ok;
}

static GstPadProbeReturn
follow_element_event (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstCudaVisionReferencePad *self = data;
  GstEvent *event = GST_PAD_PROBE_INFO_EVENT (info);
  const GstEventType type = GST_EVENT_TYPE (event);

  if (type == GST_EVENT_SEEK) {
    GST_PAD_PROBE_INFO_FLOW_RETURN (info) = seek_both (self, event) ? GST_FLOW_OK : GST_FLOW_ERROR;
    gst_event_unref (event);
    return GST_PAD_PROBE_HANDLED;
  }
  if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
    set_element_flushing (self, type == GST_EVENT_FLUSH_START);
  else if (type == GST_EVENT_GAP)
    note_gap (self, pad, event, &self->element_time);
  note_event (self, &self->element, event);
  return GST_PAD_PROBE_OK;
}

static gboolean
handle_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  switch (GST_QUERY_TYPE (query)) {
    case GST_QUERY_CAPS:
    case GST_QUERY_ACCEPT_CAPS:
      return gst_pad_query_default (pad, parent, query);
    case GST_QUERY_ALLOCATION:
      gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
      gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
      return TRUE;
    default:
      return gst_cuda_vision_session_answer_query (
          &GST_CUDA_VISION_FILTER (parent)->session, query);
  }
}

static gboolean
activate (GstPad *pad, GstObject *parent, GstPadMode mode, gboolean is_active)
{
  set_flushing (GST_CUDA_VISION_REFERENCE_PAD (pad), !is_active);
  set_element_flushing (GST_CUDA_VISION_REFERENCE_PAD (pad), FALSE);
  return mode == GST_PAD_MODE_PUSH;
}

static GstClockTime
get_distance (GstClockTime first, GstClockTime second)
{
  return GST_CLOCK_TIME_IS_VALID (first) ? MAX (first, second) - MIN (first, second)
                                         : GST_CLOCK_TIME_NONE;
}

/* Pops frames while each is nearer to `time` than the last. Returns TRUE if no later one can be
 * nearer. */
static gboolean
advance (GstCudaVisionReferencePad *self, GstClockTime time, Frame **nearest)
{
  for (Frame *next; (next = g_queue_peek_head (&self->frames));) {
    const gboolean has_times =
        GST_CLOCK_TIME_IS_VALID (time) && GST_CLOCK_TIME_IS_VALID (next->time);

    if (has_times && next->time > time
        && next->time - time >= get_distance (self->given_time, time))
      return TRUE;
    g_clear_pointer (nearest, frame_free);
    *nearest = g_queue_pop_head (&self->frames);
    self->given_time = next->time;
    g_cond_broadcast (&self->changed);
    if (!has_times && !self->own.is_live)
      return TRUE;
  }
  if (!GST_CLOCK_TIME_IS_VALID (time) || !GST_CLOCK_TIME_IS_VALID (self->known_until))
    return self->own.is_live;
  return self->known_until >= time;
}

/* The running time by the element's clock, or 0 if that does not run. */
static GstClockTime
get_time_now (GstCudaVisionReferencePad *self)
{
  g_autoptr (GstElement) element = gst_pad_get_parent_element (GST_PAD (self));
  const GstClockTime now =
      element ? gst_element_get_current_running_time (element) : GST_CLOCK_TIME_NONE;

  return GST_CLOCK_TIME_IS_VALID (now) ? now : 0;
}

static gboolean
may_wait (const GstCudaVisionReferencePad *self)
{
  return !self->is_stalled && !self->own.has_ended && !self->own.is_flushing
      && self->own.thread != g_thread_self ();
}

/* In microseconds, and perhaps negative. */
static gint64
get_longest_wait (
    const GstCudaVisionReferencePad *self, GstClockTime running_time, GstClockTime now)
{
  if (!self->own.is_live && !self->element.is_live)
    return GST_TIME_AS_USECONDS (MAX_WAIT);
  if (!GST_CLOCK_TIME_IS_VALID (running_time))
    return 0;
  return GST_TIME_AS_USECONDS (
      MIN (GST_CLOCK_DIFF (now, running_time + MAX (self->own.latency, self->element.latency)),
          MAX_WAIT));
}

static void
warn_of_stall (GstCudaVisionReferencePad *self)
{
  g_autoptr (GstElement) element = gst_pad_get_parent_element (GST_PAD (self));

  if (element) {
    GST_ELEMENT_WARNING (element, STREAM, FAILED,
        ("The pad reference got no frame for %d s, so its last frame stays in use. If a tee feeds "
         "this element, put a queue on each of its branches",
            (int) (MAX_WAIT / GST_SECOND)),
        (NULL));
  }
}

GstSample *
gst_cuda_vision_reference_pad_take (GstCudaVisionReferencePad *self, GstBuffer *buffer)
{
  const GstClockTime running_time = get_running_time (self->element_pad, GST_BUFFER_PTS (buffer));
  const gboolean is_linked = gst_pad_is_linked (GST_PAD (self));
  const GstClockTime now = get_time_now (self);
  const gint64 start = g_get_monotonic_time ();
  Frame *nearest = NULL;

  query_latency (self, &self->element, self->element_pad, 0);

  g_mutex_lock (&self->lock);
  const gboolean was_stalled = self->is_stalled;

  self->element.thread = g_thread_self ();
  self->element_time = running_time;
  while (!self->element.is_flushing && !advance (self, running_time, &nearest) && is_linked
      && may_wait (self))
    self->is_stalled = !g_cond_wait_until (
        &self->changed, &self->lock, start + get_longest_wait (self, running_time, now));

  const gboolean warns =
      self->is_stalled && !was_stalled && !self->own.is_live && !self->element.is_live;
  g_mutex_unlock (&self->lock);

  if (warns)
    warn_of_stall (self);

  GstSample *sample = nearest ? g_steal_pointer (&nearest->sample) : NULL;

  g_clear_pointer (&nearest, frame_free);
  return sample;
}

GstClockTime
gst_cuda_vision_reference_pad_get_latency (GstCudaVisionReferencePad *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return MAX (self->own.latency, self->element.latency) - self->element.latency;
}

GstCudaVisionReferencePad *
gst_cuda_vision_reference_pad_new (GstPadTemplate *template, GstPad *frames)
{
  GstPad *pad = gst_pad_new_from_template (template, "reference");
  GstCudaVisionReferencePad *self = GST_CUDA_VISION_REFERENCE_PAD (pad);

  gst_pad_set_chain_function (pad, chain);
  gst_pad_set_event_function (pad, handle_event);
  gst_pad_set_query_function (pad, handle_query);
  gst_pad_set_activatemode_function (pad, activate);
  self->element_pad = gst_object_ref (frames);
  self->probe =
      gst_pad_add_probe (frames, GST_PAD_PROBE_TYPE_EVENT_BOTH | GST_PAD_PROBE_TYPE_EVENT_FLUSH,
          follow_element_event, gst_object_ref (self), gst_object_unref);
  return self;
}

void
gst_cuda_vision_reference_pad_detach (GstCudaVisionReferencePad *self)
{
  gst_pad_remove_probe (self->element_pad, self->probe);
  gst_pad_set_active (GST_PAD (self), FALSE);
}

static void
gst_cuda_vision_reference_pad_finalize (GObject *object)
{
  GstCudaVisionReferencePad *self = GST_CUDA_VISION_REFERENCE_PAD (object);

  gst_clear_object (&self->element_pad);
  g_queue_clear_full (&self->frames, frame_free);
  g_cond_clear (&self->changed);
  g_mutex_clear (&self->lock);
  G_OBJECT_CLASS (gst_cuda_vision_reference_pad_parent_class)->finalize (object);
}

static void
gst_cuda_vision_reference_pad_class_init (GstCudaVisionReferencePadClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_cuda_vision_reference_pad_finalize;
}

static void
gst_cuda_vision_reference_pad_init (GstCudaVisionReferencePad *self)
{
  g_mutex_init (&self->lock);
  g_cond_init (&self->changed);
  self->given_time = self->known_until = self->element_time = GST_CLOCK_TIME_NONE;
}
