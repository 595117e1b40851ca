/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudabatchtensor makes one tensor of up to 256 cameras' frames, in one launch.
 *
 *   gst-launch-1.0 cudabatchtensor name=b width=640 height=640 fit=contain dtype=float16 \
 *       ! filesink location=batch.f16 \
 *       videotestsrc num-buffers=1 ! cudavisionupload ! b. \
 *       videotestsrc num-buffers=1 pattern=ball ! cudavisionupload ! b.
 *
 * This file decides when frames are taken and when a batch leaves. collector.c holds the frames. */
#include "gst/common/flushing.h"
#include "gst/common/properties.h"
#include "gst/common/report.h"
#include "gst/elements/batch/collector.h"
#include "gst/elements/elements.h"

#define FIELD(member) offsetof (GstCudaVisionBatch, member)

#define MAX_CAMERAS 256
#define MAX_TIMEOUT (3600 * GST_SECOND)

typedef struct {
  GstCudaVisionBatchSettings batch;
  GstClockTime timeout;
  gboolean keeps_frames;
} Settings;

G_DECLARE_FINAL_TYPE (
    GstCudaVisionBatch, gst_cuda_vision_batch, GST, CUDA_VISION_BATCH, GstCudaVisionAggregator)

struct _GstCudaVisionBatch {
  GstCudaVisionAggregator parent;

  GstCudaVisionLive live;
  GstCudaVisionCollector *collector;

  /* Under the object lock. `settings` is from the end of the last valid g_object_set(). */
  GstCudaVisionBatchProperties properties;
  guint64 timeout;
  gboolean keeps_frames;
  Settings settings;

  /* For the streaming thread. */
  CuvTensor first;           /* the size and N that a 0 in the properties stands for */
  CuvTensor negotiated;      /* all zeros until there are caps */
  GstClockTime latency;      /* GstAggregator's, which it adds to a deadline; NONE unless live */
  GstClockTime longest_wait; /* the latency that this element reports */
  GstClockTime deadline;     /* in running time, or NONE while no frame waits */
  GstClockTime last_start;
};

G_DEFINE_TYPE (GstCudaVisionBatch, gst_cuda_vision_batch, GST_TYPE_CUDA_VISION_AGGREGATOR)
GST_ELEMENT_REGISTER_DEFINE (
    cudabatchtensor, "cudabatchtensor", GST_RANK_NONE, gst_cuda_vision_batch_get_type ())
#define PARENT_CLASS GST_AGGREGATOR_CLASS (gst_cuda_vision_batch_parent_class)

static GstClockTime
get_now (GstCudaVisionBatch *self)
{
  const GstClockTime now = gst_element_get_current_running_time (GST_ELEMENT (self));

  return GST_CLOCK_TIME_IS_VALID (now) ? now : 0;
}

/* Streams that are not live are read in running-time order, as in a muxer. Otherwise one branch of
 * a tee could block the other. Returns the earliest end time among the pads' next frames: those
 * that start before it are due. */
static GstClockTime
find_due_time (const GPtrArray *pads)
{
  GstClockTime due = GST_CLOCK_TIME_NONE;

  for (guint i = 0; i < pads->len; i++) {
    g_auto (GstCudaVisionArrival) next = { 0 };

    if (gst_cuda_vision_aggregator_pad_peek (pads->pdata[i], &next))
      due = MIN (due, MAX (next.end, 1));
  }
  return due;
}

/* Returns FALSE if all cameras have ended. */
static gboolean
take_frames (GstCudaVisionBatch *self, const GPtrArray *pads, GstClockTime now)
{
  const GstClockTime due =
      GST_CLOCK_TIME_IS_VALID (self->latency) ? GST_CLOCK_TIME_NONE : find_due_time (pads);
  gboolean has_more_input = pads->len == 0;

  for (guint i = 0; i < pads->len; i++) {
    has_more_input |= gst_cuda_vision_collector_take (self->collector, pads->pdata[i], due, now)
        || !gst_aggregator_pad_is_eos (pads->pdata[i]);
  }
  return has_more_input;
}

static void
fill_in_tensor (GstCudaVisionBatch *self, CuvTensor *tensor, CuvSize frame, guint n_pads)
{
  if (self->first.n_slots == 0)
    self->first = (CuvTensor){ .size = frame, .n_slots = (int) MAX (n_pads, 1) };
  if (tensor->size.width == 0)
    tensor->size.width = self->first.size.width;
  if (tensor->size.height == 0)
    tensor->size.height = self->first.size.height;
  if (tensor->n_slots == 0)
    tensor->n_slots = self->first.n_slots;
}

/* The caps follow from the properties, whatever downstream wants. Batches have no steady rate. */
static gboolean
set_caps (GstCudaVisionBatch *self, const CuvTensor *tensor, GError **error)
{
  GstAggregator *aggregator = GST_AGGREGATOR (self);

  if (gst_cuda_vision_tensors_have_same_caps (tensor, &self->negotiated))
    return TRUE;

  g_autoptr (GstCaps) caps = gst_cuda_vision_tensor_to_caps (tensor, 0, 1);
  const gboolean is_accepted = gst_pad_peer_query_accept_caps (aggregator->srcpad, caps);

  if (is_accepted)
    gst_aggregator_set_src_caps (aggregator, caps);
  if (gst_cuda_vision_pad_is_flushing (aggregator->srcpad)) {
    g_set_error_literal (error, CUV_ERROR, CUV_ERROR_INTERRUPTED, "The source pad is flushing");
    return FALSE;
  }
  if (!is_accepted) {
    g_autofree char *text = gst_caps_to_string (caps);

    g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
        "Downstream refuses the output that the properties give: %s", text);
    return FALSE;
  }
  self->negotiated = *tensor;
  return TRUE;
}

/* Turns the batch's running time into a timestamp. Timestamps never decrease, even if live cameras
 * differ in latency. */
static void
set_timestamp (GstCudaVisionBatch *self, GstBuffer *batch)
{
  GstSegment *segment = &GST_AGGREGATOR_PAD (GST_AGGREGATOR_SRC_PAD (self))->segment;

  self->last_start = MAX (self->last_start, GST_BUFFER_PTS (batch));
  GST_OBJECT_LOCK (self);
  GST_BUFFER_PTS (batch) = segment->position =
      gst_segment_position_from_running_time (segment, GST_FORMAT_TIME, self->last_start);
  GST_OBJECT_UNLOCK (self);
}

static GstFlowReturn
push_batch (GstCudaVisionBatch *self, const Settings *settings, GError **error)
{
  if (!set_caps (self, &settings->batch.tensor, error))
    return GST_FLOW_ERROR;

  GstBuffer *batch = gst_cuda_vision_collector_make_batch (
      self->collector, &settings->batch, settings->keeps_frames, error);

  if (!batch)
    return *error ? GST_FLOW_ERROR : GST_FLOW_OK;
  set_timestamp (self, batch);
  gst_cuda_vision_live_note_frame (&self->live);
  gst_aggregator_selected_samples (GST_AGGREGATOR (self), GST_BUFFER_PTS (batch),
      GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE, NULL);
  return gst_aggregator_finish_buffer (GST_AGGREGATOR (self), batch);
}

static void
raise_latency (GstCudaVisionBatch *self, GstClockTime wait)
{
  if (!GST_CLOCK_TIME_IS_VALID (self->latency) || wait <= self->longest_wait)
    return;
  self->longest_wait = wait;
  gst_aggregator_set_latency (GST_AGGREGATOR (self), wait, GST_CLOCK_TIME_NONE);
  self->latency = gst_aggregator_get_latency (GST_AGGREGATOR (self));
}

/* Pushes the full batches, and a partial one if its oldest frame has timed out by `now`. An invalid
 * `now` pushes all that is left. */
static GstFlowReturn
push_due_batches (
    GstCudaVisionBatch *self, Settings *settings, guint n_pads, GstClockTime now, GError **error)
{
  GstFlowReturn flow = GST_FLOW_OK;

  self->deadline = GST_CLOCK_TIME_NONE;
  while (flow == GST_FLOW_OK) {
    const GstCudaVisionBacklog backlog =
        gst_cuda_vision_collector_get_backlog (self->collector, settings->batch.direction);

    if (backlog.count == 0)
      break;

    const GstClockTime wait = GST_CLOCK_TIME_IS_VALID (settings->timeout)
        ? MIN (settings->timeout, MAX_TIMEOUT)
        : backlog.period;

    fill_in_tensor (self, &settings->batch.tensor, backlog.size, n_pads);
    raise_latency (self, wait);
    if ((int) backlog.count < settings->batch.tensor.n_slots && GST_CLOCK_TIME_IS_VALID (now)
        && (!GST_CLOCK_TIME_IS_VALID (self->latency) || now < backlog.taken_at + wait)) {
      self->deadline = backlog.taken_at + wait;
      break;
    }
    flow = push_batch (self, settings, error);
  }
  return flow;
}

static GstFlowReturn
gst_cuda_vision_batch_aggregate (GstAggregator *aggregator, gboolean timeout)
{
  GstCudaVisionBatch *self = GST_CUDA_VISION_BATCH (aggregator);
  g_autoptr (GPtrArray) pads = gst_cuda_vision_aggregator_get_pads (&self->parent);
  const GstClockTime now = get_now (self);
  g_autoptr (GError) error = NULL;
  GstFlowReturn flow = GST_FLOW_ERROR;

  GST_OBJECT_LOCK (self);
  Settings settings = self->settings;
  GST_OBJECT_UNLOCK (self);

  self->latency = gst_aggregator_get_latency (aggregator);

  const gboolean has_more_input = take_frames (self, pads, now);

  if (gst_cuda_vision_live_check (&self->live, &error)
      && gst_cuda_vision_collector_import (self->collector, pads, settings.keeps_frames, &error))
    flow = push_due_batches (
        self, &settings, pads->len, has_more_input ? now : GST_CLOCK_TIME_NONE, &error);

  if (g_error_matches (error, CUV_ERROR, CUV_ERROR_INTERRUPTED))
    return GST_FLOW_FLUSHING;
  if (error)
    gst_cuda_vision_report_error (self, error);
  if (flow != GST_FLOW_OK || has_more_input)
    return flow;
  gst_cuda_vision_collector_end_stream (self->collector);
  return GST_FLOW_EOS;
}

/* A live frame is taken as soon as it arrives, so that its camera never blocks and its timeout
 * starts. GstAggregator adds its latency to the result, and the difference may wrap around. */
static GstClockTime
gst_cuda_vision_batch_get_next_time (GstAggregator *aggregator)
{
  GstCudaVisionBatch *self = GST_CUDA_VISION_BATCH (aggregator);

  if (!GST_CLOCK_TIME_IS_VALID (self->latency))
    return 0;

  g_autoptr (GPtrArray) pads = gst_cuda_vision_aggregator_get_pads (&self->parent);
  gboolean has_frame = gst_cuda_vision_collector_has_taken (self->collector);

  for (guint i = 0; !has_frame && i < pads->len; i++)
    has_frame = gst_aggregator_pad_has_buffer (pads->pdata[i]);
  if (!has_frame && !GST_CLOCK_TIME_IS_VALID (self->deadline))
    return GST_CLOCK_TIME_NONE;
  return (has_frame ? 0 : self->deadline) - self->latency;
}

/* A camera's caps may have made the element live. */
static gboolean
gst_cuda_vision_batch_sink_event (GstAggregator *aggregator, GstAggregatorPad *pad, GstEvent *event)
{
  const gboolean is_caps = GST_EVENT_TYPE (event) == GST_EVENT_CAPS;
  const gboolean ok = PARENT_CLASS->sink_event (aggregator, pad, event);

  if (is_caps)
    GST_CUDA_VISION_BATCH (aggregator)->latency = gst_aggregator_get_latency (aggregator);
  return ok;
}

/* The frames that wait in the pad were accepted, and so must not be lost with it. */
static void
gst_cuda_vision_batch_release_pad (GstElement *element, GstPad *pad)
{
  GstCudaVisionBatch *self = GST_CUDA_VISION_BATCH (element);

  while (gst_cuda_vision_collector_take (
      self->collector, GST_CUDA_VISION_AGGREGATOR_PAD (pad), GST_CLOCK_TIME_NONE, get_now (self)))
    continue;
  GST_ELEMENT_CLASS (PARENT_CLASS)->release_pad (element, pad);
}

static GstFlowReturn
gst_cuda_vision_batch_flush (GstAggregator *aggregator)
{
  GstCudaVisionBatch *self = GST_CUDA_VISION_BATCH (aggregator);

  gst_cuda_vision_report_rearm (self);
  gst_cuda_vision_collector_flush (self->collector);
  self->deadline = GST_CLOCK_TIME_NONE;
  self->last_start = 0;
  return GST_FLOW_OK;
}

static gboolean
gst_cuda_vision_batch_start (GstCudaVisionAggregator *base, GError **error)
{
  GstCudaVisionBatch *self = GST_CUDA_VISION_BATCH (base);

  self->first = self->negotiated = (CuvTensor){ 0 };
  self->latency = self->deadline = GST_CLOCK_TIME_NONE;
  self->longest_wait = self->last_start = 0;
  return gst_cuda_vision_live_check (&self->live, error);
}

static void
gst_cuda_vision_batch_stop (GstCudaVisionAggregator *base)
{
  GstCudaVisionBatch *self = GST_CUDA_VISION_BATCH (base);

  gst_cuda_vision_collector_stop (self->collector);
  gst_cuda_vision_live_stop (&self->live);
}

static void
gst_cuda_vision_batch_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  const gsize field = gst_cuda_vision_field_from_pspec (pspec);
  GstCudaVisionBatch *self = GST_CUDA_VISION_BATCH (object);
  g_autoptr (GError) error = NULL;

  gst_cuda_vision_live_begin_set (&self->live);
  if (field < FIELD (timeout))
    gst_cuda_vision_batch_properties_set (
        &self->properties, field - FIELD (properties), value, &error);
  else
    gst_cuda_vision_field_set (self, field, value);
  gst_cuda_vision_live_end_set (&self->live, pspec, error);
}

static void
publish (GstObject *object, GError **error)
{
  GstCudaVisionBatch *self = GST_CUDA_VISION_BATCH (object);

  gst_cuda_vision_batch_properties_publish (&self->properties, &self->settings.batch, error);
  self->settings.timeout = self->timeout;
  self->settings.keeps_frames = self->keeps_frames;
}

static void
gst_cuda_vision_batch_finalize (GObject *object)
{
  GstCudaVisionBatch *self = GST_CUDA_VISION_BATCH (object);

  gst_cuda_vision_collector_free (self->collector);
  gst_cuda_vision_tensor_properties_clear (&self->properties.tensor);
  gst_cuda_vision_live_clear (&self->live);
  G_OBJECT_CLASS (PARENT_CLASS)->finalize (object);
}

static void
install_properties (GObjectClass *klass)
{
  gst_cuda_vision_field_install (klass, FIELD (properties.tensor.tensor.n_slots),
      g_param_spec_int ("batch-size", "Batch size",
          "N of the tensor (0 = the number of pads at the first frame)", 0, CUV_MAX_BATCH_SIZE, 0,
          GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, FIELD (timeout),
      g_param_spec_uint64 ("timeout", "Timeout",
          "With live sources, the nanoseconds that a frame waits for its batch to fill, up to an "
          "hour (-1 = one frame's time)",
          0, G_MAXUINT64, GST_CLOCK_TIME_NONE, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, FIELD (keeps_frames),
      g_param_spec_boolean ("keep-frames", "Keep frames",
          "Each slot keeps its frame, for crops and drawing", FALSE, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_batch_properties_install (klass, FIELD (properties), 0);
}

static void
gst_cuda_vision_batch_class_init (GstCudaVisionBatchClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstAggregatorClass *aggregator_class = GST_AGGREGATOR_CLASS (klass);
  GstCudaVisionAggregatorClass *base_class = GST_CUDA_VISION_AGGREGATOR_CLASS (klass);

  object_class->set_property = gst_cuda_vision_batch_set_property;
  object_class->get_property = gst_cuda_vision_field_get_property;
  object_class->finalize = gst_cuda_vision_batch_finalize;
  gst_cuda_vision_live_class_init (object_class);
  GST_ELEMENT_CLASS (klass)->release_pad = gst_cuda_vision_batch_release_pad;

  aggregator_class->aggregate = gst_cuda_vision_batch_aggregate;
  aggregator_class->get_next_time = gst_cuda_vision_batch_get_next_time;
  aggregator_class->sink_event = gst_cuda_vision_batch_sink_event;
  aggregator_class->flush = gst_cuda_vision_batch_flush;

  base_class->max_pads = MAX_CAMERAS;
  base_class->held_frames = GST_CUDA_VISION_BATCH_HELD_FRAMES;
  base_class->start = gst_cuda_vision_batch_start;
  base_class->stop = gst_cuda_vision_batch_stop;

  install_properties (object_class);
  gst_cuda_vision_aggregator_class_add_pads (base_class, GST_TYPE_CUDA_VISION_AGGREGATOR_PAD,
      gst_caps_from_string (GST_CUDA_VISION_TENSOR_CAPS));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA cameras to a tensor",
      "Filter/Converter/Video/Tensor/Hardware",
      "Warps, converts and normalises many cameras' frames into one batch for a neural network",
      GST_CUDA_VISION_AUTHOR);
}

static void
gst_cuda_vision_batch_init (GstCudaVisionBatch *self)
{
  self->collector = gst_cuda_vision_collector_new (&self->parent.session);
  self->timeout = GST_CLOCK_TIME_NONE;
  gst_cuda_vision_batch_properties_init (&self->properties, 0);
  publish (GST_OBJECT (self), NULL);
  gst_cuda_vision_live_init (&self->live, GST_OBJECT (self));
  gst_cuda_vision_live_set_publish_func (&self->live, publish);
}
