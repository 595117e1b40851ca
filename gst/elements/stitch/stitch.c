/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudastitch joins up to 16 cameras into one video, or the two circles of a 360 camera.
 *
 *   gst-launch-1.0 cudastitch name=s sink_0::matrix=1,0,0,0,1,0 sink_1::matrix=1,0,240,0,1,0 \
 *       ! cudavisiondownload ! videoconvert ! autovideosink \
 *       videotestsrc ! cudavisionupload ! s.sink_0 \
 *       videotestsrc pattern=ball ! cudavisionupload ! s.sink_1
 *
 * schedule.c selects the frames for each output time, and output.c stitches them. This file
 * connects the two. */
#include "gst/common/properties.h"
#include "gst/common/report.h"
#include "gst/core/aggregator.h"
#include "gst/elements/elements.h"
#include "gst/elements/stitch/debug.h"
#include "gst/elements/stitch/output.h"
#include "gst/elements/stitch/schedule.h"

GST_DEBUG_CATEGORY (gst_cuda_vision_stitch_debug);

G_DECLARE_FINAL_TYPE (
    GstCudaVisionStitch, gst_cuda_vision_stitch, GST, CUDA_VISION_STITCH, GstCudaVisionAggregator)

struct _GstCudaVisionStitch {
  GstCudaVisionAggregator parent;

  GstCudaVisionStitchProperties properties;

  /* For the streaming thread. */
  GstCudaVisionSchedule schedule;
  GstCudaVisionStitchOutput output;
  gboolean has_new_input_caps;
};

G_DEFINE_TYPE (GstCudaVisionStitch, gst_cuda_vision_stitch, GST_TYPE_CUDA_VISION_AGGREGATOR)
GST_ELEMENT_REGISTER_DEFINE (
    cudastitch, "cudastitch", GST_RANK_NONE, gst_cuda_vision_stitch_get_type ())
#define PARENT_CLASS GST_AGGREGATOR_CLASS (gst_cuda_vision_stitch_parent_class)

/* Gives each pad a camera with its frame, and frees the cameras whose pads are gone. */
static void
update_cameras (GstCudaVisionStitch *self, const GPtrArray *pads)
{
  GstCudaVisionStitchPad *by_number[CUV_MAX_CAMERAS] = { NULL };

  for (guint i = 0; i < pads->len; i++)
    by_number[((GstCudaVisionAggregatorPad *) pads->pdata[i])->number] = pads->pdata[i];

  for (guint i = 0; i < CUV_MAX_CAMERAS; i++) {
    GstCudaVisionCamera **camera = &self->output.cameras[i];

    if (*camera && (*camera)->pad != by_number[i])
      g_clear_pointer (camera, gst_cuda_vision_camera_free);
    if (!*camera && by_number[i])
      *camera = gst_cuda_vision_camera_new (&self->parent.session, by_number[i]);
    if (*camera)
      gst_cuda_vision_camera_select (*camera);
  }
}

static GstFlowReturn
fill_slot (GstCudaVisionStitch *self, GstBuffer *slot)
{
  const GstVideoInfo *out = &self->output.out.info;
  const gboolean may_get_caps = self->output.needs_caps;
  GstBuffer *frame = NULL;

  GST_OBJECT_LOCK (self);
  const GstCudaVisionStitchSettings settings = self->properties.settings;
  GST_OBJECT_UNLOCK (self);

  const GstFlowReturn flow =
      gst_cuda_vision_stitch_output_make (&self->output, &settings, slot, &frame);

  if (!frame)
    return flow;

  /* Downstream may have refused the new rate, and kept the old caps. */
  if (may_get_caps)
    gst_cuda_vision_schedule_set_rate (
        &self->schedule, (GstCudaVisionFraction){ out->fps_n, out->fps_d });
  return gst_aggregator_finish_buffer (GST_AGGREGATOR (self), frame);
}

static GstFlowReturn
gst_cuda_vision_stitch_aggregate (GstAggregator *aggregator, gboolean timeout)
{
  GstCudaVisionStitch *self = GST_CUDA_VISION_STITCH (aggregator);
  g_autoptr (GPtrArray) pads = gst_cuda_vision_aggregator_get_pads (&self->parent);
  g_autoptr (GstBuffer) slot = NULL;
  GstFlowReturn flow = gst_cuda_vision_schedule_advance (&self->schedule, pads, timeout, &slot);

  update_cameras (self, pads);
  if (slot)
    flow = fill_slot (self, slot);

  /* The sources would report this, but those of still images have already ended. */
  if (flow == GST_FLOW_NOT_NEGOTIATED)
    GST_ELEMENT_FLOW_ERROR (self, flow);
  return flow;
}

/* This is for handlers of the signal samples-selected. */
static GstSample *
gst_cuda_vision_stitch_peek_next_sample (GstAggregator *aggregator, GstAggregatorPad *pad)
{
  g_auto (GstCudaVisionArrival) shown =
      gst_cuda_vision_stitch_pad_get_shown (GST_CUDA_VISION_STITCH_PAD (pad));

  return shown.buffer ? gst_sample_new (shown.buffer, shown.caps, &shown.segment, NULL) : NULL;
}

static void
follow_input_caps (GstCudaVisionStitch *self)
{
  g_autoptr (GPtrArray) pads = gst_cuda_vision_aggregator_get_pads (&self->parent);
  GstCaps *inputs[CUV_MAX_CAMERAS] = { NULL };

  for (guint i = 0; i < pads->len; i++) {
    const GstCudaVisionAggregatorPad *pad = pads->pdata[i];

    inputs[pad->number] = pad->caps;
  }
  gst_cuda_vision_preferred_caps_follow_inputs (&self->output.preferred, inputs);
}

/* The caps are chosen with the next output frame. A camera that leaves changes nothing. */
static gboolean
gst_cuda_vision_stitch_negotiate (GstAggregator *aggregator)
{
  GstCudaVisionStitch *self = GST_CUDA_VISION_STITCH (aggregator);
  GstCudaVisionStitchOutput *output = &self->output;

  if (self->has_new_input_caps)
    follow_input_caps (self);
  self->has_new_input_caps = FALSE;
  output->needs_caps = TRUE;
  gst_cuda_vision_schedule_set_rate (&self->schedule,
      gst_cuda_vision_preferred_caps_choose_rate (&output->preferred, &output->out));
  return TRUE;
}

static gboolean
gst_cuda_vision_stitch_sink_event (
    GstAggregator *aggregator, GstAggregatorPad *pad, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_CAPS) {
    GST_CUDA_VISION_STITCH (aggregator)->has_new_input_caps = TRUE;
    gst_pad_mark_reconfigure (aggregator->srcpad);
  }
  return PARENT_CLASS->sink_event (aggregator, pad, event);
}

static gboolean
gst_cuda_vision_stitch_src_event (GstAggregator *aggregator, GstEvent *event)
{
  GstCudaVisionStitch *self = GST_CUDA_VISION_STITCH (aggregator);

  GST_OBJECT_LOCK (self);
  const gboolean qos = self->properties.qos;
  GST_OBJECT_UNLOCK (self);

  if (GST_EVENT_TYPE (event) == GST_EVENT_QOS)
    gst_cuda_vision_schedule_note_qos (&self->schedule, qos ? event : NULL);
  return PARENT_CLASS->src_event (aggregator, event);
}

static GstFlowReturn
gst_cuda_vision_stitch_flush (GstAggregator *aggregator)
{
  GstCudaVisionStitch *self = GST_CUDA_VISION_STITCH (aggregator);

  gst_cuda_vision_report_rearm (self);
  gst_cuda_vision_stitch_output_flush (&self->output);
  gst_cuda_vision_schedule_reset (&self->schedule);
  return GST_FLOW_OK;
}

static gboolean
gst_cuda_vision_stitch_start (GstCudaVisionAggregator *base, GError **error)
{
  GstCudaVisionStitch *self = GST_CUDA_VISION_STITCH (base);

  GST_OBJECT_LOCK (self);
  g_autofree char *location = g_strdup (self->properties.location);
  GST_OBJECT_UNLOCK (self);

  gst_cuda_vision_schedule_reset (&self->schedule);
  gst_pad_mark_reconfigure (self->output.out.pad);
  return gst_cuda_vision_stitch_output_start (&self->output, location, error);
}

static void
gst_cuda_vision_stitch_stop (GstCudaVisionAggregator *base)
{
  gst_cuda_vision_stitch_output_stop (&GST_CUDA_VISION_STITCH (base)->output);
}

static void
gst_cuda_vision_stitch_finalize (GObject *object)
{
  GstCudaVisionStitch *self = GST_CUDA_VISION_STITCH (object);

  gst_cuda_vision_port_clear (&self->output.out);
  g_free (self->properties.location);
  G_OBJECT_CLASS (gst_cuda_vision_stitch_parent_class)->finalize (object);
}

static void
gst_cuda_vision_stitch_class_init (GstCudaVisionStitchClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstAggregatorClass *aggregator_class = GST_AGGREGATOR_CLASS (klass);
  GstCudaVisionAggregatorClass *base_class = GST_CUDA_VISION_AGGREGATOR_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (gst_cuda_vision_stitch_debug, "cudastitch", 0, "The stitcher");

  object_class->set_property = gst_cuda_vision_field_set_property;
  object_class->get_property = gst_cuda_vision_field_get_property;
  object_class->finalize = gst_cuda_vision_stitch_finalize;

  aggregator_class->aggregate = gst_cuda_vision_stitch_aggregate;
  aggregator_class->get_next_time = gst_aggregator_simple_get_next_time;
  aggregator_class->negotiate = gst_cuda_vision_stitch_negotiate;
  aggregator_class->flush = gst_cuda_vision_stitch_flush;
  aggregator_class->peek_next_sample = gst_cuda_vision_stitch_peek_next_sample;
  aggregator_class->sink_event = gst_cuda_vision_stitch_sink_event;
  aggregator_class->src_event = gst_cuda_vision_stitch_src_event;

  base_class->max_pads = CUV_MAX_CAMERAS;
  base_class->held_frames = 1;
  base_class->start = gst_cuda_vision_stitch_start;
  base_class->stop = gst_cuda_vision_stitch_stop;

  gst_cuda_vision_stitch_properties_install (
      object_class, offsetof (GstCudaVisionStitch, properties));
  gst_cuda_vision_aggregator_class_add_pads (
      base_class, GST_TYPE_CUDA_VISION_STITCH_PAD, gst_cuda_vision_caps_new_for_kernels ());
  gst_element_class_set_static_metadata (element_class, "CUDA stitcher",
      "Filter/Editor/Video/Compositor/Hardware",
      "Joins several cameras into one panorama or surround view", GST_CUDA_VISION_AUTHOR);
}

static void
gst_cuda_vision_stitch_init (GstCudaVisionStitch *self)
{
  self->properties.settings = gst_cuda_vision_stitch_defaults;
  self->schedule.element = GST_AGGREGATOR (self);
  gst_cuda_vision_port_init (
      &self->output.out, &self->parent.session, GST_AGGREGATOR_SRC_PAD (self));
}
