/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/filter.h"

#include "gst/common/compat.h"
#include "gst/common/debug.h"
#include "gst/common/format.h"
#include "gst/common/report.h"
#include "gst/core/fixate.h"
#include "gst/meta/lens-event.h"

/* The flow for a buffer that holds no usable frame. Unlike GST_CUDA_VISION_FLOW_DROPPED, it does
 * not mark the next frame as a discontinuity, which would make that frame lose its motion too. */
#define FLOW_SKIPPED GST_FLOW_CUSTOM_SUCCESS_1

G_DEFINE_ABSTRACT_TYPE (GstCudaVisionFilter, gst_cuda_vision_filter, GST_TYPE_BASE_TRANSFORM)
#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS (gst_cuda_vision_filter_parent_class)

static gboolean
gst_cuda_vision_filter_stop (GstBaseTransform *trans)
{
  GstCudaVisionFilter *self = GST_CUDA_VISION_FILTER (trans);
  GstCudaVisionFilterClass *klass = GST_CUDA_VISION_FILTER_GET_CLASS (self);

  if (klass->stop)
    klass->stop (self);
  gst_cuda_vision_port_clear (&self->in);
  gst_cuda_vision_port_clear (&self->out);
  gst_cuda_vision_session_close (&self->session);
  gst_cuda_vision_live_stop (&self->live);
  gst_cuda_vision_bad_frames_clear (&self->bad_frames);
  return TRUE;
}

static gboolean
gst_cuda_vision_filter_start (GstBaseTransform *trans)
{
  GstCudaVisionFilter *self = GST_CUDA_VISION_FILTER (trans);
  GstCudaVisionFilterClass *klass = GST_CUDA_VISION_FILTER_GET_CLASS (self);
  g_autoptr (GError) error = NULL;

  gst_cuda_vision_report_rearm (self);
  if (gst_cuda_vision_live_check (&self->live, &error)
      && gst_cuda_vision_session_open (&self->session, &error)
      && (!klass->start || klass->start (self, &error)))
    return TRUE;

  gst_cuda_vision_report_error (self, error);
  gst_cuda_vision_filter_stop (trans);
  return FALSE;
}

/* The kinds of memory that the other pad can have when the pad in `direction` has `memory`. */
static guint
get_other_memories (
    GstCudaVisionFilter *self, GstPadDirection direction, GstCudaVisionCapsMemory memory)
{
  if (gst_cuda_vision_port_can_export_to_nvcodec (&self->out))
    return GST_CUDA_VISION_CAPS_ANY_MEMORY;

  /* We cannot make nvcodec's memory, but a frame that is only read can still pass on in it. */
  gboolean is_nvcodec = memory == GST_CUDA_VISION_CAPS_NVCODEC;
  guint passed_on = is_nvcodec && self->pixels == GST_CUDA_VISION_PIXELS_READ ? memory : 0;

  if (direction == GST_PAD_SINK)
    return GST_CUDA_VISION_CAPS_OURS | GST_CUDA_VISION_CAPS_SYSTEM | passed_on;
  return is_nvcodec ? passed_on : GST_CUDA_VISION_CAPS_ANY_MEMORY;
}

static gboolean
outputs_video (GstCudaVisionFilter *self)
{
  return !GST_CUDA_VISION_FILTER_GET_CLASS (self)->describe_output;
}

static GstCaps *
transform_video_caps (GstCudaVisionFilter *self, GstPadDirection direction, GstCaps *caps)
{
  if (self->pixels == GST_CUDA_VISION_PIXELS_NONE)
    return gst_caps_ref (caps);

  g_autoptr (GstCaps) given =
      direction == GST_PAD_SRC ? gst_cuda_vision_caps_keep_allocatable (caps) : gst_caps_ref (caps);
  g_autoptr (GstCaps) other = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (given); i++) {
    g_autoptr (GstStructure) structure = gst_structure_copy (gst_caps_get_structure (given, i));

    if (self->pixels == GST_CUDA_VISION_PIXELS_NEW_FRAME)
      gst_cuda_vision_fixate_remove_convertible_fields (structure);
    else if (self->pixels == GST_CUDA_VISION_PIXELS_WRITE && direction == GST_PAD_SINK)
      gst_cuda_vision_fixate_remove_hdr_fields (structure);
    other = gst_cuda_vision_caps_add (other, structure,
        get_other_memories (self, direction, gst_cuda_vision_caps_get_memory (given, i)));
  }
  return direction == GST_PAD_SINK ? gst_cuda_vision_caps_keep_allocatable (other)
                                   : g_steal_pointer (&other);
}

/* Returns all that `pad` can have at the frame rates of `caps`. */
static GstCaps *
transform_frame_rates (GstPad *pad, GstCaps *caps)
{
  g_autoptr (GstCaps) template = gst_pad_get_pad_template_caps (pad);
  GstCaps *other = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GValue *rate = gst_structure_get_value (gst_caps_get_structure (caps, i), "framerate");
    GstCaps *choices = gst_caps_copy (template);

    if (rate)
      gst_caps_set_value (choices, "framerate", rate);
    other = gst_caps_merge (other, choices);
  }
  return other;
}

static GstCaps *
gst_cuda_vision_filter_transform_caps (
    GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  GstCudaVisionFilter *self = GST_CUDA_VISION_FILTER (trans);
  g_autoptr (GstCaps) other = outputs_video (self)
      ? transform_video_caps (self, direction, caps)
      : transform_frame_rates (direction == GST_PAD_SINK ? trans->srcpad : trans->sinkpad, caps);

  if (direction == GST_PAD_SRC && GST_CUDA_VISION_FILTER_GET_CLASS (self)->takes_compositions)
    other = gst_cuda_vision_caps_allow_compositions (other);
  if (filter)
    return gst_caps_intersect_full (filter, other, GST_CAPS_INTERSECT_FIRST);
  return g_steal_pointer (&other);
}

/* Takes `choices`. */
static GstCaps *
fixate_video_caps (GstCudaVisionFilter *self, GstCaps *caps, GstCaps *choices)
{
  GstCudaVisionFilterClass *klass = GST_CUDA_VISION_FILTER_GET_CLASS (self);
  GstCudaVisionCapsMemory same = gst_cuda_vision_caps_get_memory (caps, 0);

  if (klass->fixate)
    klass->fixate (self, caps, &choices);
  if (self->pixels == GST_CUDA_VISION_PIXELS_NEW_FRAME)
    gst_cuda_vision_fixate_prefer_input (&choices, caps, self->out.pad);
  else if (self->pixels == GST_CUDA_VISION_PIXELS_WRITE)
    gst_cuda_vision_fixate_prefer_colours (&choices, caps, self->out.pad);

  gst_cuda_vision_caps_prefer_memory (
      &choices, klass->preferred_memory ? klass->preferred_memory : same);
  gst_cuda_vision_caps_prefer_memory (&choices, GST_CUDA_VISION_CAPS_OURS);
  gst_cuda_vision_caps_prefer_memory (&choices, GST_CUDA_VISION_CAPS_NVCODEC);
  return gst_caps_fixate (choices);
}

/* Output that is not video follows from the input and the properties, whatever downstream wants. */
static GstCaps *
choose_other_output (GstCudaVisionFilter *self, GstCaps *input)
{
  g_autoptr (GstCaps) supported = gst_pad_get_pad_template_caps (self->in.pad);
  g_autoptr (GstCaps) frames = transform_video_caps (self, GST_PAD_SINK, input);
  g_autoptr (GstCaps) frame =
      fixate_video_caps (self, input, gst_caps_intersect (frames, supported));

  if (!gst_cuda_vision_port_set_caps (&self->out, frame))
    return gst_caps_new_empty ();

  GstCaps *output = GST_CUDA_VISION_FILTER_GET_CLASS (self)->describe_output (self);

  if (!gst_pad_peer_query_accept_caps (self->out.pad, output)
      && !GST_PAD_IS_FLUSHING (self->out.pad)) {
    g_autofree char *text = gst_caps_to_string (output);

    GST_ELEMENT_WARNING (self, STREAM, FORMAT,
        ("Downstream refuses the output that the properties give: %s", text), (NULL));
  }
  return output;
}

static GstCaps *
gst_cuda_vision_filter_fixate_caps (
    GstBaseTransform *trans, GstPadDirection direction, GstCaps *caps, GstCaps *choices)
{
  GstCudaVisionFilter *self = GST_CUDA_VISION_FILTER (trans);

  if (outputs_video (self))
    return fixate_video_caps (self, caps, choices);
  gst_caps_unref (choices);
  return choose_other_output (self, caps);
}

static gboolean
gst_cuda_vision_filter_set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstCudaVisionFilter *self = GST_CUDA_VISION_FILTER (trans);
  GstCudaVisionFilterClass *klass = GST_CUDA_VISION_FILTER_GET_CLASS (self);
  g_autoptr (GError) error = NULL;

  if (outputs_video (self))
    gst_cuda_vision_port_clear (&self->out);
  if (!gst_cuda_vision_session_settle (&self->session, &error)) {
    gst_cuda_vision_report_error (self, error);
    return FALSE;
  }
  if (!gst_cuda_vision_port_set_caps (&self->in, incaps)
      || (outputs_video (self) && !gst_cuda_vision_port_set_caps (&self->out, outcaps)))
    return FALSE;

  if (klass->configure)
    klass->configure (self);
  return TRUE;
}

GstFlowReturn
gst_cuda_vision_filter_renegotiate (GstCudaVisionFilter *self)
{
  gst_pad_mark_reconfigure (self->out.pad);
  if (gst_base_transform_reconfigure (&self->parent))
    return GST_FLOW_OK;
  return GST_PAD_IS_FLUSHING (self->out.pad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
}

void
gst_cuda_vision_filter_set_latency (GstCudaVisionFilter *self, GstClockTime latency)
{
  GST_OBJECT_LOCK (self);
  gboolean changes = latency != self->latency;
  self->latency = latency;
  GST_OBJECT_UNLOCK (self);

  if (changes)
    gst_element_post_message (GST_ELEMENT (self), gst_message_new_latency (GST_OBJECT (self)));
}

static gboolean
gst_cuda_vision_filter_propose_allocation (
    GstBaseTransform *trans, GstQuery *decide_query, GstQuery *query)
{
  GstCudaVisionFilter *self = GST_CUDA_VISION_FILTER (trans);

  if (!self->out.caps)
    return FALSE;

  if (self->pixels == GST_CUDA_VISION_PIXELS_NONE)
    return gst_pad_peer_query (trans->srcpad, query);

  const gboolean ok =
      self->in.memory == self->out.memory && self->pixels != GST_CUDA_VISION_PIXELS_NEW_FRAME
      ? gst_cuda_vision_port_forward_allocation (&self->out, query)
      : gst_cuda_vision_port_propose_allocation (&self->in, query);

  if (GST_CUDA_VISION_FILTER_GET_CLASS (self)->takes_compositions)
    gst_query_add_allocation_meta (query, GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, NULL);
  return ok;
}

static GstFlowReturn
process (GstCudaVisionFilter *self, GstBuffer **buffer, GError **error)
{
  GstCudaVisionFilterClass *klass = GST_CUDA_VISION_FILTER_GET_CLASS (self);

  if (!gst_cuda_vision_live_check (&self->live, error))
    return GST_FLOW_ERROR;
  if (gst_cuda_vision_buffer_is_gap (*buffer))
    return FLOW_SKIPPED;
  if (!gst_cuda_vision_format_check_visible_region (&self->in.info, *buffer, error))
    return GST_FLOW_ERROR;
  return klass->process ? klass->process (self, buffer, error) : GST_FLOW_OK;
}

/* Processes *buffer if there is one. If that gives no frame, it asks the subclass for a held one.
 * *buffer is then the frame to push, the one that failed, or NULL. */
static GstFlowReturn
produce (GstCudaVisionFilter *self, gboolean drain_all, GstBuffer **buffer)
{
  GstCudaVisionFilterClass *klass = GST_CUDA_VISION_FILTER_GET_CLASS (self);
  const gboolean has_input = *buffer != NULL;
  g_autoptr (GError) error = NULL;

  if (!self->out.caps)
    return has_input ? GST_FLOW_NOT_NEGOTIATED : GST_FLOW_OK;

  GstFlowReturn flow = has_input ? process (self, buffer, &error) : GST_FLOW_OK;

  if (flow == GST_FLOW_OK && !*buffer && klass->drain)
    flow = klass->drain (self, drain_all, buffer, &error);

  if (flow == GST_FLOW_OK && *buffer && self->pixels != GST_CUDA_VISION_PIXELS_NONE
      && outputs_video (self)
      && !gst_cuda_vision_port_export (&self->out, self->in.memory, buffer, &error))
    flow = GST_FLOW_ERROR;

  if (has_input && (flow == GST_FLOW_OK || flow == GST_CUDA_VISION_FLOW_DROPPED)) {
    gst_cuda_vision_bad_frames_note_good (&self->bad_frames);
    gst_cuda_vision_live_note_frame (&self->live);
  }
  if (!error)
    return flow;
  flow = gst_cuda_vision_bad_frames_report (&self->bad_frames, GST_ELEMENT (self), error);
  return flow == GST_FLOW_OK ? FLOW_SKIPPED : flow;
}

/* It goes on when downstream refuses a frame, so that no held frame outlives its caps. */
static void
push_held_frames (GstCudaVisionFilter *self, gboolean all)
{
  for (;;) {
    g_autoptr (GstBuffer) buffer = NULL;
    const GstFlowReturn flow = produce (self, all, &buffer);

    if (!buffer)
      return;
    if (flow == GST_FLOW_OK)
      gst_pad_push (self->out.pad, g_steal_pointer (&buffer));
  }
}

/* Pushes the held frames that must precede a gap. Returns whether to send the gap downstream. */
static gboolean
begin_gap (GstCudaVisionFilter *self, GstClockTime duration)
{
  GstCudaVisionFilterClass *klass = GST_CUDA_VISION_FILTER_GET_CLASS (self);
  const gboolean is_bridged = klass->bridge_gap && klass->bridge_gap (self, duration);

  push_held_frames (self, !is_bridged);
  return !is_bridged;
}

/* Whether a frame is copied or passed on depends on its memory and not on the caps, which is more
 * than GstBaseTransform's transform functions can express. */
static GstFlowReturn
gst_cuda_vision_filter_generate_output (GstBaseTransform *trans, GstBuffer **output)
{
  GstCudaVisionFilter *self = GST_CUDA_VISION_FILTER (trans);
  g_autoptr (GstBuffer) buffer = g_steal_pointer (&trans->queued_buf);
  const GstFlowReturn flow = produce (self, FALSE, &buffer);

  if (flow == GST_FLOW_OK) {
    *output = g_steal_pointer (&buffer);
  } else if ((flow == GST_CUDA_VISION_FLOW_DROPPED || flow == FLOW_SKIPPED) && buffer
      && begin_gap (self, GST_BUFFER_DURATION (buffer))) {
    gst_cuda_vision_push_gap (trans->srcpad, &trans->segment, buffer);
  }
  return flow == FLOW_SKIPPED ? GST_FLOW_OK : flow;
}

static void
add_latency (GstCudaVisionFilter *self, GstQuery *query)
{
  GstClockTime min, max;
  gboolean live;

  GST_OBJECT_LOCK (self);
  GstClockTime own = self->latency;
  GST_OBJECT_UNLOCK (self);

  gst_query_parse_latency (query, &live, &min, &max);
  gst_query_set_latency (query, live, min + own, GST_CLOCK_TIME_IS_VALID (max) ? max + own : max);
}

static gboolean
gst_cuda_vision_filter_query (GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  GstCudaVisionFilter *self = GST_CUDA_VISION_FILTER (trans);
  GstCudaVisionFilterClass *klass = GST_CUDA_VISION_FILTER_GET_CLASS (self);

  if (gst_cuda_vision_session_answer_query (&self->session, query)
      || (direction == GST_PAD_SINK && klass->answer_query && klass->answer_query (self, query)))
    return TRUE;
  if (direction == GST_PAD_SINK)
    gst_cuda_vision_port_explain_refusal (&self->in, self->in.pad, query);
  if (GST_QUERY_TYPE (query) == GST_QUERY_DRAIN)
    push_held_frames (self, TRUE);
  if (!PARENT_CLASS->query (trans, direction, query))
    return FALSE;

  if (GST_QUERY_TYPE (query) == GST_QUERY_LATENCY)
    add_latency (self, query);
  return TRUE;
}

static gboolean
gst_cuda_vision_filter_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstCudaVisionFilter *self = GST_CUDA_VISION_FILTER (trans);
  GstCudaVisionFilterClass *klass = GST_CUDA_VISION_FILTER_GET_CLASS (self);
  GstClockTime duration;

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_FLUSH_STOP:
      gst_cuda_vision_report_rearm (self);
      gst_cuda_vision_port_reset (&self->in);
      if (klass->reset)
        klass->reset (self);
      break;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_CAPS:
    case GST_EVENT_SEGMENT:
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_STREAM_GROUP_DONE:
      push_held_frames (self, TRUE);
      break;
    case GST_EVENT_GAP:
      gst_event_parse_gap (event, NULL, &duration);
      if (begin_gap (self, duration))
        break;
      gst_event_unref (event);
      return TRUE;
    case GST_EVENT_CUSTOM_DOWNSTREAM_STICKY:
      if (self->pixels != GST_CUDA_VISION_PIXELS_NEW_FRAME
          || !gst_cuda_vision_is_lens_event (event))
        break;
      gst_event_unref (event);
      return TRUE;
    case GST_EVENT_EOS:
      push_held_frames (self, TRUE);
      gst_cuda_vision_bad_frames_end_stream (&self->bad_frames, GST_ELEMENT (self));
      break;
    default:
      break;
  }
  if (klass->edit_event)
    klass->edit_event (self, &event);
  return PARENT_CLASS->sink_event (trans, event);
}

/* A navigation event counts from the frame's corner, not from the centre of the first pixel. */
static gboolean
gst_cuda_vision_filter_src_event (GstBaseTransform *trans, GstEvent *event)
{
  GstCudaVisionFilterClass *klass = GST_CUDA_VISION_FILTER_GET_CLASS (trans);
  double x, y;

  if (klass->map_pointer && GST_EVENT_TYPE (event) == GST_EVENT_NAVIGATION
      && gst_navigation_event_get_coordinates (event, &x, &y)) {
    CuvPoint position = { x - 0.5, y - 0.5 };

    if (!klass->map_pointer (GST_CUDA_VISION_FILTER (trans), &position)) {
      gst_event_unref (event);
      return TRUE;
    }
    event = gst_event_make_writable (event);
    gst_navigation_event_set_coordinates (event, position.x + 0.5, position.y + 0.5);
  }
  return PARENT_CLASS->src_event (trans, event);
}

void
gst_cuda_vision_sync_controlled_properties (GstBaseTransform *trans, GstBuffer *buffer)
{
  if (trans->segment.format != GST_FORMAT_TIME)
    return;

  GstClockTime time =
      gst_segment_to_stream_time (&trans->segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer));

  if (GST_CLOCK_TIME_IS_VALID (time))
    gst_object_sync_values (GST_OBJECT (trans), time);
}

void
gst_cuda_vision_filter_post_message (
    GstCudaVisionFilter *self, GstBuffer *buffer, GstStructure *fields)
{
  gst_cuda_vision_report_frame (GST_ELEMENT (self), &self->parent.segment, buffer, fields);
}

static void
gst_cuda_vision_filter_finalize (GObject *object)
{
  GstCudaVisionFilter *self = GST_CUDA_VISION_FILTER (object);

  gst_cuda_vision_port_clear (&self->in);
  gst_cuda_vision_live_clear (&self->live);

  G_OBJECT_CLASS (gst_cuda_vision_filter_parent_class)->finalize (object);
}

void
gst_cuda_vision_filter_class_add_sink_pad (GstCudaVisionFilterClass *klass, GstCaps *caps)
{
  g_autoptr (GstCaps) sink_caps = gst_caps_ref (caps);

  if (klass->takes_compositions)
    sink_caps = gst_cuda_vision_caps_allow_compositions (sink_caps);
  GST_MINI_OBJECT_FLAG_SET (sink_caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (GST_ELEMENT_CLASS (klass),
      gst_pad_template_new ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, sink_caps));
}

void
gst_cuda_vision_filter_class_add_pads (GstCudaVisionFilterClass *klass, GstCaps *caps)
{
  gst_cuda_vision_filter_class_add_sink_pad (klass, caps);
  GST_MINI_OBJECT_FLAG_SET (caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template (
      GST_ELEMENT_CLASS (klass), gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
  gst_caps_unref (caps);
}

static void
gst_cuda_vision_filter_class_init (GstCudaVisionFilterClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);

  object_class->set_property = gst_cuda_vision_field_set_property;
  object_class->get_property = gst_cuda_vision_field_get_property;
  object_class->finalize = gst_cuda_vision_filter_finalize;

  trans_class->start = gst_cuda_vision_filter_start;
  trans_class->stop = gst_cuda_vision_filter_stop;
  trans_class->transform_caps = gst_cuda_vision_filter_transform_caps;
  trans_class->fixate_caps = gst_cuda_vision_filter_fixate_caps;
  trans_class->set_caps = gst_cuda_vision_filter_set_caps;
  trans_class->propose_allocation = gst_cuda_vision_filter_propose_allocation;
  trans_class->query = gst_cuda_vision_filter_query;
  trans_class->sink_event = gst_cuda_vision_filter_sink_event;
  trans_class->src_event = gst_cuda_vision_filter_src_event;
  trans_class->before_transform = gst_cuda_vision_sync_controlled_properties;
  trans_class->generate_output = gst_cuda_vision_filter_generate_output;

  gst_cuda_vision_field_install (object_class, offsetof (GstCudaVisionFilter, session.device_id),
      gst_cuda_vision_session_new_device_id_spec ());
  gst_type_mark_as_plugin_api (GST_TYPE_CUDA_VISION_FILTER, 0);
}

static void
gst_cuda_vision_filter_init (GstCudaVisionFilter *self)
{
  GstBaseTransform *trans = &self->parent;

  gst_cuda_vision_session_init (&self->session, GST_ELEMENT (self));
  gst_cuda_vision_port_init (&self->in, &self->session, trans->sinkpad);
  gst_cuda_vision_port_init (&self->out, &self->session, trans->srcpad);
  gst_cuda_vision_live_init (&self->live, GST_OBJECT (self));

  gst_base_transform_set_passthrough (trans, FALSE);

  /* Preferring passthrough would make a camera upstream adopt our output size. */
  gst_base_transform_set_prefer_passthrough (trans, FALSE);
}
