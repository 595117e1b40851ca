/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/aggregator.h"

#include <string.h>

#include "gst/common/debug.h"
#include "gst/common/format.h"
#include "gst/common/properties.h"
#include "gst/common/report.h"
#include "gst/meta/lens-event.h"

#define PAD_PREFIX "sink_"

/* The frames that a pad queues when `latency` is 0, and the most surfaces that a decoder is asked
 * to reserve. */
#define QUEUED_FRAMES 2
#define MAX_HELD_FRAMES 32

static void child_proxy_init (gpointer interface, gpointer unused);

G_DEFINE_ABSTRACT_TYPE_WITH_CODE (GstCudaVisionAggregator, gst_cuda_vision_aggregator,
    GST_TYPE_AGGREGATOR, G_IMPLEMENT_INTERFACE (GST_TYPE_CHILD_PROXY, child_proxy_init))
#define PARENT_CLASS GST_AGGREGATOR_CLASS (gst_cuda_vision_aggregator_parent_class)
#define PARENT_ELEMENT_CLASS GST_ELEMENT_CLASS (gst_cuda_vision_aggregator_parent_class)
#define GET_CLASS(self) ((GstCudaVisionAggregatorClass *) G_OBJECT_GET_CLASS (self))

GPtrArray *
gst_cuda_vision_aggregator_get_pads (GstCudaVisionAggregator *self)
{
  GST_OBJECT_LOCK (self);
  GPtrArray *pads = g_ptr_array_ref (self->pads);
  GST_OBJECT_UNLOCK (self);
  return pads;
}

/* Makes self->pads a copy that may be changed, and returns the old array. Call it under the object
 * lock, and drop the array outside it. */
static GPtrArray *
copy_pads (GstCudaVisionAggregator *self)
{
  GPtrArray *old = self->pads;

  self->pads = g_ptr_array_new_full (old->len + 1, gst_object_unref);
  for (guint i = 0; i < old->len; i++)
    g_ptr_array_add (self->pads, gst_object_ref (old->pdata[i]));
  return old;
}

static guint
get_number (const GPtrArray *pads, guint index)
{
  return index < pads->len ? ((GstCudaVisionAggregatorPad *) pads->pdata[index])->number
                           : G_MAXUINT;
}

/* Returns the number that `name` asks for, or else the lowest free one. It may be out of range. */
static guint64
choose_number (const GPtrArray *pads, const char *name)
{
  guint number = 0;

  if (name && g_str_has_prefix (name, PAD_PREFIX) && g_ascii_isdigit (name[strlen (PAD_PREFIX)]))
    return g_ascii_strtoull (name + strlen (PAD_PREFIX), NULL, 10);
  while (get_number (pads, number) == number)
    number++;
  return number;
}

/* A camera that cannot answer, such as one that has not connected, would fail the whole query. The
 * element would then not know that the others are live, and would wait for it for ever. */
static GstPadProbeReturn
ask_camera_for_latency (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  GstQuery *query = info->data;

  if (GST_QUERY_TYPE (query) != GST_QUERY_LATENCY)
    return GST_PAD_PROBE_OK;

  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);

  if (!peer || !gst_pad_query (peer, query))
    gst_query_set_latency (query, FALSE, 0, GST_CLOCK_TIME_NONE);
  return GST_PAD_PROBE_HANDLED;
}

static GstAggregatorPad *
gst_cuda_vision_aggregator_create_new_pad (
    GstAggregator *aggregator, GstPadTemplate *templ, const char *name, const GstCaps *caps)
{
  GstCudaVisionAggregator *self = GST_CUDA_VISION_AGGREGATOR (aggregator);
  const guint limit = GET_CLASS (self)->max_pads;
  GstCudaVisionAggregatorPad *pad = NULL;
  g_autoptr (GPtrArray) old = NULL;
  guint index = 0;

  GST_OBJECT_LOCK (self);
  const guint64 number = choose_number (self->pads, name);

  while (number < limit && get_number (self->pads, index) < number)
    index++;
  if (number < limit && get_number (self->pads, index) != number) {
    g_autofree char *own_name = g_strdup_printf (PAD_PREFIX "%u", (guint) number);

    pad = g_object_new (GST_PAD_TEMPLATE_GTYPE (templ), "name", own_name, "direction", GST_PAD_SINK,
        "template", templ, NULL);
    pad->number = number;
    gst_pad_add_probe (GST_PAD (pad), GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PUSH,
        ask_camera_for_latency, NULL, NULL);
    old = copy_pads (self);
    g_ptr_array_insert (self->pads, (int) index, gst_object_ref (pad));
  }
  GST_OBJECT_UNLOCK (self);

  if (!pad) {
    GST_ELEMENT_WARNING (self, CORE, PAD,
        ("There is no free pad sink_%" G_GUINT64_FORMAT ". The limit is %u cameras, on sink_0 to "
         "sink_%u",
            number, limit, limit - 1),
        (NULL));
  }
  return GST_AGGREGATOR_PAD (pad);
}

static GstPad *
gst_cuda_vision_aggregator_request_new_pad (
    GstElement *self, GstPadTemplate *templ, const char *name, const GstCaps *caps)
{
  GstPad *pad = PARENT_ELEMENT_CLASS->request_new_pad (self, templ, name, caps);

  if (pad)
    gst_child_proxy_child_added (GST_CHILD_PROXY (self), G_OBJECT (pad), GST_OBJECT_NAME (pad));
  return pad;
}

static void
gst_cuda_vision_aggregator_release_pad (GstElement *element, GstPad *pad)
{
  GstCudaVisionAggregator *self = GST_CUDA_VISION_AGGREGATOR (element);

  gst_child_proxy_child_removed (GST_CHILD_PROXY (self), G_OBJECT (pad), GST_OBJECT_NAME (pad));
  gst_cuda_vision_aggregator_pad_note_release (GST_CUDA_VISION_AGGREGATOR_PAD (pad));
  PARENT_ELEMENT_CLASS->release_pad (element, pad);

  GST_OBJECT_LOCK (self);
  GPtrArray *old = copy_pads (self);
  g_ptr_array_remove (self->pads, pad);
  GST_OBJECT_UNLOCK (self);
  g_ptr_array_unref (old);
}

static GObject *
get_child_by_index (GstChildProxy *self, guint index)
{
  GST_OBJECT_LOCK (self);
  GObject *pad = g_list_nth_data (GST_ELEMENT (self)->sinkpads, index);
  if (pad)
    gst_object_ref (pad);
  GST_OBJECT_UNLOCK (self);
  return pad;
}

static guint
get_children_count (GstChildProxy *self)
{
  GST_OBJECT_LOCK (self);
  const guint count = GST_ELEMENT (self)->numsinkpads;
  GST_OBJECT_UNLOCK (self);
  return count;
}

static void
child_proxy_init (gpointer interface, gpointer unused)
{
  GstChildProxyInterface *proxy = interface;

  proxy->get_child_by_index = get_child_by_index;
  proxy->get_children_count = get_children_count;
}

static GstBuffer *
gst_cuda_vision_aggregator_clip (GstAggregator *self, GstAggregatorPad *pad, GstBuffer *buffer)
{
  return gst_cuda_vision_aggregator_pad_stamp (GST_CUDA_VISION_AGGREGATOR_PAD (pad), buffer);
}

static gboolean
settle (GstCudaVisionAggregator *self)
{
  g_autoptr (GError) error = NULL;

  /* A released pad can still get events after the element has stopped. */
  g_mutex_lock (&self->device_lock);
  const gboolean ok =
      self->session.stream && gst_cuda_vision_session_settle (&self->session, &error);
  g_mutex_unlock (&self->device_lock);

  if (error)
    gst_cuda_vision_report_error (self, error);
  return ok;
}

/* A segment in bytes, which is what appsrc sends by default, is replaced by one in time. */
static GstFlowReturn
gst_cuda_vision_aggregator_sink_event_pre_queue (
    GstAggregator *self, GstAggregatorPad *pad, GstEvent *event)
{
  GstSegment segment;

  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS && !settle (GST_CUDA_VISION_AGGREGATOR (self))) {
    gst_event_unref (event);
    return GST_FLOW_ERROR;
  }
  if (GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT) {
    gst_event_copy_segment (event, &segment);
    if (segment.format != GST_FORMAT_TIME) {
      gst_event_unref (event);
      gst_segment_init (&segment, GST_FORMAT_TIME);
      event = gst_event_new_segment (&segment);
    }
  }
  return PARENT_CLASS->sink_event_pre_queue (self, pad, event);
}

/* GstAggregator asks for the latency once. A camera that starts later may be the first live one, or
 * slower than the others. */
static void
update_latency (GstCudaVisionAggregator *self, GstPad *pad)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  GstClockTime latency = 0;
  gboolean is_live = FALSE;

  if (gst_pad_peer_query (pad, query))
    gst_query_parse_latency (query, &is_live, &latency, NULL);
  if (!is_live
      || (GST_CLOCK_TIME_IS_VALID (self->camera_latency) && latency <= self->camera_latency))
    return;
  self->camera_latency = latency;
  gst_pad_query (self->parent.srcpad, query);
  gst_element_post_message (GST_ELEMENT (self), gst_message_new_latency (GST_OBJECT (self)));
}

static gboolean
gst_cuda_vision_aggregator_sink_event (GstAggregator *self, GstAggregatorPad *pad, GstEvent *event)
{
  const gboolean ok = !GST_EVENT_IS_SERIALIZED (event)
      || gst_cuda_vision_aggregator_pad_note_event (GST_CUDA_VISION_AGGREGATOR_PAD (pad), event);

  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS) {
    GST_INFO_OBJECT (pad, "new caps: %" GST_PTR_FORMAT, event);
    update_latency (GST_CUDA_VISION_AGGREGATOR (self), GST_PAD (pad));
  } else if (!gst_cuda_vision_is_lens_event (event)) {
    return PARENT_CLASS->sink_event (self, pad, event);
  }
  gst_event_unref (event);
  return ok;
}

static guint
count_held_frames (GstCudaVisionAggregator *self, const GstVideoInfo *info)
{
  guint64 latency, upstream_latency;

  g_object_get (self, "latency", &latency, "min-upstream-latency", &upstream_latency, NULL);

  const double rate =
      info->fps_n > 0 ? (double) info->fps_n / info->fps_d : GST_CUDA_VISION_USUAL_RATE;
  const double waiting = ((double) latency + (double) upstream_latency) * rate / GST_SECOND;

  return (guint) MIN (GET_CLASS (self)->held_frames + QUEUED_FRAMES + waiting, MAX_HELD_FRAMES);
}

static gboolean
propose_allocation (GstCudaVisionAggregator *self, GstPad *pad, GstQuery *query)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_auto (GstCudaVisionPort) port;

  gst_cuda_vision_port_init (&port, &self->session, pad);
  if (!caps || !gst_cuda_vision_port_set_caps (&port, caps))
    return FALSE;

  g_mutex_lock (&self->device_lock);
  const gboolean ok =
      self->session.stream && gst_cuda_vision_port_propose_allocation (&port, query);
  g_mutex_unlock (&self->device_lock);

  /* Our pools grow as needed. A decoder has to be told how many of its surfaces we hold. */
  if (ok && port.memory == GST_CUDA_VISION_CAPS_NVCODEC) {
    gst_query_add_allocation_pool (
        query, NULL, port.info.size, count_held_frames (self, &port.info), 0);
  }
  return ok;
}

/* The answer depends on nothing downstream, so a camera need not wait for the streaming thread. */
static gboolean
gst_cuda_vision_aggregator_sink_query_pre_queue (
    GstAggregator *self, GstAggregatorPad *pad, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) == GST_QUERY_ALLOCATION)
    return propose_allocation (GST_CUDA_VISION_AGGREGATOR (self), GST_PAD (pad), query);
  return PARENT_CLASS->sink_query_pre_queue (self, pad, query);
}

static gboolean
gst_cuda_vision_aggregator_sink_query (
    GstAggregator *aggregator, GstAggregatorPad *pad, GstQuery *query)
{
  GstCudaVisionAggregator *self = GST_CUDA_VISION_AGGREGATOR (aggregator);

  if (gst_cuda_vision_session_answer_query (&self->session, query))
    return TRUE;
  if (GST_QUERY_TYPE (query) != GST_QUERY_CAPS && GST_QUERY_TYPE (query) != GST_QUERY_ACCEPT_CAPS)
    return PARENT_CLASS->sink_query (aggregator, pad, query);

  /* Each pad accepts any caps of its template. */
  gst_cuda_vision_port_explain_refusal (&self->refusals, GST_PAD (pad), query);
  return gst_pad_query_default (GST_PAD (pad), GST_OBJECT (self), query);
}

/* The output lasts as long as the longest camera, and is endless if one is. */
static gboolean
query_duration (GstCudaVisionAggregator *self, GstQuery *query)
{
  g_autoptr (GPtrArray) pads = gst_cuda_vision_aggregator_get_pads (self);
  guint64 longest = 0;
  GstFormat format;

  gst_query_parse_duration (query, &format, NULL);
  for (guint i = 0; i < pads->len; i++) {
    gint64 duration;

    if (!gst_pad_peer_query_duration (pads->pdata[i], format, &duration))
      return FALSE;
    longest = MAX (longest, (guint64) duration);
  }
  gst_query_set_duration (query, format, (gint64) longest);
  return format == GST_FORMAT_TIME && pads->len > 0;
}

static gboolean
gst_cuda_vision_aggregator_src_query (GstAggregator *aggregator, GstQuery *query)
{
  GstCudaVisionAggregator *self = GST_CUDA_VISION_AGGREGATOR (aggregator);

  if (GST_QUERY_TYPE (query) == GST_QUERY_DURATION)
    return query_duration (self, query);
  return gst_cuda_vision_session_answer_query (&self->session, query)
      || PARENT_CLASS->src_query (aggregator, query);
}

/* The subclass sets the caps when it has a frame, and asks for no pool. */
static gboolean
gst_cuda_vision_aggregator_negotiate (GstAggregator *self)
{
  return TRUE;
}

static gboolean
start (GstCudaVisionAggregator *self)
{
  g_autoptr (GPtrArray) pads = gst_cuda_vision_aggregator_get_pads (self);
  g_autoptr (GError) error = NULL;
  gboolean ok = TRUE;

  gst_cuda_vision_report_rearm (self);
  self->camera_latency = GST_CLOCK_TIME_NONE;
  for (guint i = 0; ok && i < pads->len; i++)
    ok = gst_cuda_vision_aggregator_pad_start (pads->pdata[i], &error);
  if (ok && gst_cuda_vision_session_open (&self->session, &error)
      && GET_CLASS (self)->start (self, &error))
    return TRUE;

  gst_cuda_vision_report_error (self, error);
  return FALSE;
}

static void
stop (GstCudaVisionAggregator *self)
{
  g_autoptr (GPtrArray) pads = gst_cuda_vision_aggregator_get_pads (self);

  GET_CLASS (self)->stop (self);
  for (guint i = 0; i < pads->len; i++)
    gst_cuda_vision_aggregator_pad_stop (pads->pdata[i]);
  gst_cuda_vision_port_clear (&self->refusals);

  g_mutex_lock (&self->device_lock);
  gst_cuda_vision_session_close (&self->session);
  g_mutex_unlock (&self->device_lock);
}

/* GstAggregator's own `stop` is too early: a late flush may have restarted the streaming thread. */
static GstStateChangeReturn
gst_cuda_vision_aggregator_change_state (GstElement *element, GstStateChange transition)
{
  GstCudaVisionAggregator *self = GST_CUDA_VISION_AGGREGATOR (element);
  const gboolean starts = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  const GstStateChangeReturn result = starts && !start (self)
      ? GST_STATE_CHANGE_FAILURE
      : PARENT_ELEMENT_CLASS->change_state (element, transition);

  if (result == GST_STATE_CHANGE_FAILURE ? starts : transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    stop (self);
  return result;
}

static void
gst_cuda_vision_aggregator_finalize (GObject *object)
{
  GstCudaVisionAggregator *self = GST_CUDA_VISION_AGGREGATOR (object);

  gst_cuda_vision_port_clear (&self->refusals);
  g_ptr_array_unref (self->pads);
  g_mutex_clear (&self->device_lock);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

static void
add_template (
    GstElementClass *klass, const char *name, GstPadPresence presence, GType type, GstCaps *caps)
{
  GST_MINI_OBJECT_FLAG_SET (caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (klass,
      gst_pad_template_new_with_gtype (
          name, presence == GST_PAD_ALWAYS ? GST_PAD_SRC : GST_PAD_SINK, presence, caps, type));
  gst_caps_unref (caps);
}

void
gst_cuda_vision_aggregator_class_add_pads (
    GstCudaVisionAggregatorClass *klass, GType pad_type, GstCaps *src_caps)
{
  add_template (GST_ELEMENT_CLASS (klass), PAD_PREFIX "%u", GST_PAD_REQUEST, pad_type,
      gst_cuda_vision_caps_new_for_kernels ());
  add_template (
      GST_ELEMENT_CLASS (klass), "src", GST_PAD_ALWAYS, GST_TYPE_AGGREGATOR_PAD, src_caps);
  gst_type_mark_as_plugin_api (pad_type, 0);
}

static void
gst_cuda_vision_aggregator_class_init (GstCudaVisionAggregatorClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstAggregatorClass *aggregator_class = GST_AGGREGATOR_CLASS (klass);

  object_class->set_property = gst_cuda_vision_field_set_property;
  object_class->get_property = gst_cuda_vision_field_get_property;
  object_class->finalize = gst_cuda_vision_aggregator_finalize;

  element_class->request_new_pad = gst_cuda_vision_aggregator_request_new_pad;
  element_class->release_pad = gst_cuda_vision_aggregator_release_pad;
  element_class->change_state = gst_cuda_vision_aggregator_change_state;

  aggregator_class->create_new_pad = gst_cuda_vision_aggregator_create_new_pad;
  aggregator_class->clip = gst_cuda_vision_aggregator_clip;
  aggregator_class->negotiate = gst_cuda_vision_aggregator_negotiate;
  aggregator_class->sink_event_pre_queue = gst_cuda_vision_aggregator_sink_event_pre_queue;
  aggregator_class->sink_event = gst_cuda_vision_aggregator_sink_event;
  aggregator_class->sink_query_pre_queue = gst_cuda_vision_aggregator_sink_query_pre_queue;
  aggregator_class->sink_query = gst_cuda_vision_aggregator_sink_query;
  aggregator_class->src_query = gst_cuda_vision_aggregator_src_query;

  gst_cuda_vision_field_install (object_class,
      offsetof (GstCudaVisionAggregator, session.device_id),
      gst_cuda_vision_session_new_device_id_spec ());
  gst_type_mark_as_plugin_api (GST_TYPE_CUDA_VISION_AGGREGATOR, 0);
  gst_type_mark_as_plugin_api (GST_TYPE_CUDA_VISION_AGGREGATOR_PAD, 0);
}

static void
gst_cuda_vision_aggregator_init (GstCudaVisionAggregator *self)
{
  g_mutex_init (&self->device_lock);
  gst_cuda_vision_session_init (&self->session, GST_ELEMENT (self));
  gst_cuda_vision_port_init (&self->refusals, &self->session, NULL);
  self->pads = g_ptr_array_new ();
}
