/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudastabilize replaces each frame's motion with the correction that removes camera shake. It
 * reads no pixels. cuda/motion/stabilize/smoother.h describes the method.
 *
 *   gst-launch-1.0 videotestsrc horizontal-speed=2 ! cudavisionupload \
 *       ! cudahomography mode=previous ! cudastabilize look-ahead=0.5 \
 *       ! cudawarpperspective use-meta=true ! cudavisiondownload ! videoconvert ! autovideosink
 */
#include "gst/common/format.h"
#include "gst/core/filter.h"
#include "gst/elements/elements.h"
#include "gst/elements/stabilize/look-ahead.h"
#include "gst/elements/stabilize/motion-reader.h"
#include "gst/meta/motion-query.h"

GST_DEBUG_CATEGORY_STATIC (stabilize_debug);
#define GST_CAT_DEFAULT stabilize_debug

/* The first zoom is chosen from this many frames, since clips often begin with a repeated frame. It
 * is also the fewest that the smoother plans a new shot from: CUV_PLAN_HISTORY + 1. */
#define FRAMES_FOR_FIRST_ZOOM 4

/* Gap events longer than this in total end the wait for those frames. Chosen by hand. */
#define MAX_FIRST_GAP_SECONDS 0.25

/* Timestamps are often rounded to a millisecond, and is_due() adds two intervals between them. */
#define ROUNDING_SECONDS 0.002

/* The automatic look-ahead for a source that is not live. More is hardly steadier. */
#define FILE_LOOK_AHEAD 0.5

#define FIELD(member) offsetof (GstCudaVisionStabilize, member)

/* A locked view is given up once it is lost, or too far to correct, for this long. A flash or a
 * passing vehicle takes less. */
#define MAX_OUT_OF_RANGE_SECONDS 1.0

typedef struct {
  CuvSmoothing smoothing;
  double look_ahead;
  gboolean lock;
} Settings;

static const Settings defaults = {
  { .smoothing = 1, .max_correction = 0.1, .zoom = 1, .max_zoom = 1.15 }
};

G_DECLARE_FINAL_TYPE (GstCudaVisionStabilize, gst_cuda_vision_stabilize, GST, CUDA_VISION_STABILIZE,
    GstCudaVisionFilter)

struct _GstCudaVisionStabilize {
  GstCudaVisionFilter parent;

  /* Under the object lock. */
  Settings settings;
  enum { SOURCE_UNKNOWN, SOURCE_LIVE, SOURCE_FILE } source;
  gboolean wants_new_view;

  /* For the streaming thread. */
  GstCudaVisionMotionReader reader;
  GstCudaVisionLookAhead queue;
  CuvSmoother *smoother; /* NULL before the first frame */
  double duration;       /* of the newest frame */
  double gap;            /* the seconds of gap events since the newest frame */
  double out_of_range;   /* the seconds since a locked view could last be held */
  gboolean has_output, has_warned;
};

G_DEFINE_TYPE (GstCudaVisionStabilize, gst_cuda_vision_stabilize, GST_TYPE_CUDA_VISION_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    cudastabilize, "cudastabilize", GST_RANK_NONE, gst_cuda_vision_stabilize_get_type ())

/* Upstream can answer only once it streams. The answer is cached, so that the automatic look-ahead
 * does not change in mid-stream. */
static gboolean
is_live (GstCudaVisionStabilize *self)
{
  GST_OBJECT_LOCK (self);
  const gboolean is_known = self->source != SOURCE_UNKNOWN;
  gboolean live = self->source == SOURCE_LIVE;
  GST_OBJECT_UNLOCK (self);

  if (is_known)
    return live;

  g_autoptr (GstQuery) query = gst_query_new_latency ();

  /* A source that cannot answer yet is one that waits for data, and so is live. */
  live = TRUE;
  if (gst_pad_peer_query (self->parent.in.pad, query))
    gst_query_parse_latency (query, &live, NULL, NULL);
  GST_OBJECT_LOCK (self);
  self->source = live ? SOURCE_LIVE : SOURCE_FILE;
  GST_OBJECT_UNLOCK (self);
  return live;
}

static Settings
get_settings (GstCudaVisionStabilize *self)
{
  GST_OBJECT_LOCK (self);
  Settings settings = self->settings;
  GST_OBJECT_UNLOCK (self);

  if (settings.look_ahead < 0)
    settings.look_ahead = is_live (self) ? 0 : FILE_LOOK_AHEAD;
  return settings;
}

static gboolean
gst_cuda_vision_stabilize_answer_query (GstCudaVisionFilter *filter, GstQuery *query)
{
  GstCudaVisionStabilize *self = GST_CUDA_VISION_STABILIZE (filter);

  if (!gst_cuda_vision_is_motion_query (query))
    return FALSE;

  GstCudaVisionMotionNeeds needs = { TRUE, get_settings (self).look_ahead > 0 && !is_live (self) };

  GST_OBJECT_LOCK (self);
  needs.new_view = self->wants_new_view;
  self->wants_new_view = FALSE;
  GST_OBJECT_UNLOCK (self);
  gst_cuda_vision_motion_query_answer (query, needs);
  return TRUE;
}

/* Asks cudahomography for a new view once the locked one cannot be held. The shake would otherwise
 * never be corrected again. */
static void
watch_locked_view (GstCudaVisionStabilize *self, const CuvSmoothing *settings, double seconds)
{
  const double zoom = MAX (settings->zoom, settings->max_zoom);
  const double max_distance =
      MIN (settings->max_correction, settings->max_zoom > 0 ? (1 - 1 / zoom) / 2 : 1);

  self->out_of_range = self->reader.distance > max_distance ? self->out_of_range + seconds : 0;
  if (self->out_of_range < MAX_OUT_OF_RANGE_SECONDS && !self->reader.has_other_size)
    return;
  GST_INFO_OBJECT (self, "the locked view cannot be held");
  self->out_of_range = 0;
  GST_OBJECT_LOCK (self);
  self->wants_new_view = TRUE;
  GST_OBJECT_UNLOCK (self);
}

static GstFlowReturn
gst_cuda_vision_stabilize_process (GstCudaVisionFilter *filter, GstBuffer **buffer, GError **error)
{
  GstCudaVisionStabilize *self = GST_CUDA_VISION_STABILIZE (filter);
  const GstVideoInfo *info = &filter->in.info;
  const Settings settings = get_settings (self);
  CuvFrameMotion motion;

  if (!gst_cuda_vision_motion_reader_read (
          &self->reader, *buffer, info, settings.lock, &motion, error))
    return GST_FLOW_ERROR;
  watch_locked_view (self, &settings.smoothing, motion.seconds);
  if (motion.kind == CUV_FRAME_MOTION_CUT)
    GST_DEBUG_OBJECT (
        self, "a shot begins at %" GST_TIME_FORMAT, GST_TIME_ARGS (GST_BUFFER_PTS (*buffer)));
  else if (motion.kind == CUV_FRAME_MOTION_UNKNOWN)
    GST_DEBUG_OBJECT (self, "a frame's motion is unknown, so the drift is assumed");

  if (self->reader.lost_frames && !self->has_warned) {
    self->has_warned = TRUE;
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("Frames were dropped between cudahomography and cudastabilize, so their motion is missing "
         "and shake remains. Put videorate or a leaky queue before the detector, or after the "
         "warp"),
        (NULL));
  }

  if (!self->smoother)
    self->smoother = cuv_smoother_new ();
  cuv_smoother_push (self->smoother, &motion);
  self->duration = gst_cuda_vision_timeline_get_duration (&self->reader.timeline, *buffer, info);
  self->gap = 0;
  gst_cuda_vision_look_ahead_push (
      &self->queue, g_steal_pointer (buffer), self->reader.stamped_seconds);
  return GST_FLOW_OK;
}

/* Whether to output a frame that is `age` seconds older than the newest. It is due if waiting for
 * one more frame would delay it by more than the look-ahead. */
static gboolean
is_due (const GstCudaVisionStabilize *self, const Settings *settings, double age)
{
  const guint count = self->queue.frames.length;

  if (settings->smoothing.max_zoom > 0 && !self->has_output && count < FRAMES_FOR_FIRST_ZOOM
      && self->gap <= MAX_FIRST_GAP_SECONDS)
    return FALSE;
  return settings->look_ahead == 0 || count > GST_CUDA_VISION_MAX_HELD_FRAMES
      || age + self->duration + self->gap > settings->look_ahead + ROUNDING_SECONDS;
}

/* Keeps the queue across a short gap. Draining it would leave those frames without a look-ahead. */
static gboolean
gst_cuda_vision_stabilize_bridge_gap (GstCudaVisionFilter *filter, GstClockTime duration)
{
  GstCudaVisionStabilize *self = GST_CUDA_VISION_STABILIZE (filter);
  const Settings settings = get_settings (self);

  self->gap += GST_CLOCK_TIME_IS_VALID (duration) ? (double) duration / GST_SECOND : self->duration;
  return self->queue.frames.length > 0 && !is_due (self, &settings, 0);
}

/* Marks the meta valid on every frame, since the warp would otherwise reuse the last correction. */
static void
attach_correction (GstBuffer *buffer, const GstVideoInfo *info, CuvCorrection correction)
{
  const GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (info, buffer);
  GstCudaVisionRegistration meta = { 0 };

  gst_cuda_vision_homography_meta_get (buffer, info, &meta);
  meta.result.matrix = correction.matrix;
  meta.mesh = correction.mesh;
  meta.bars = correction.bars;
  meta.local_motion = NULL;
  meta.result.valid = true;
  meta.reference = (CuvSize){ visible.w, visible.h };
  meta.reference_par_n = info->par_n;
  meta.reference_par_d = info->par_d;
  meta.kind = GST_CUDA_VISION_REFERENCE_STABILIZED;

  /* The meta that is being replaced owns the flags, so keep them alive during the call. */
  GstBuffer *flags = meta.inlier_flags ? gst_buffer_ref (meta.inlier_flags) : NULL;

  gst_cuda_vision_homography_meta_set (buffer, info, &meta);
  gst_clear_buffer (&flags);
}

static GstFlowReturn
gst_cuda_vision_stabilize_drain (
    GstCudaVisionFilter *filter, gboolean all, GstBuffer **buffer, GError **error)
{
  GstCudaVisionStabilize *self = GST_CUDA_VISION_STABILIZE (filter);
  const Settings settings = get_settings (self);

  if (self->queue.frames.length == 0
      || !(all || is_due (self, &settings, gst_cuda_vision_look_ahead_get_span (&self->queue))))
    return gst_cuda_vision_flow_from_result (
        gst_cuda_vision_look_ahead_prepare_newest (&self->queue, &filter->in, error));

  self->has_output = TRUE;
  *buffer = gst_cuda_vision_look_ahead_pop (&self->queue);
  attach_correction (
      *buffer, &filter->in.info, cuv_smoother_pop (self->smoother, &settings.smoothing));

  /* A frame that was copied to the device goes back to the memory that the caps name. */
  return gst_cuda_vision_flow_from_result (filter->out.memory != GST_CUDA_VISION_CAPS_NVCODEC
      || gst_cuda_vision_port_export (&filter->out, filter->in.memory, buffer, error));
}

static void
gst_cuda_vision_stabilize_reset (GstCudaVisionFilter *filter)
{
  GstCudaVisionStabilize *self = GST_CUDA_VISION_STABILIZE (filter);

  gst_cuda_vision_look_ahead_clear (&self->queue);
  g_clear_pointer (&self->smoother, cuv_smoother_free);
  self->reader = (GstCudaVisionMotionReader){ 0 };
  self->has_output = self->wants_new_view = FALSE;
  self->out_of_range = 0;
}

static void
gst_cuda_vision_stabilize_stop (GstCudaVisionFilter *filter)
{
  GstCudaVisionStabilize *self = GST_CUDA_VISION_STABILIZE (filter);

  gst_cuda_vision_stabilize_reset (filter);
  self->has_warned = FALSE;
  GST_OBJECT_LOCK (self);
  self->source = SOURCE_UNKNOWN;
  GST_OBJECT_UNLOCK (self);
}

static void
gst_cuda_vision_stabilize_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  const gsize field = gst_cuda_vision_field_from_pspec (pspec);
  GstCudaVisionFilter *filter = GST_CUDA_VISION_FILTER (object);
  const double number = G_VALUE_HOLDS_DOUBLE (value) ? g_value_get_double (value) : 0;
  g_autoptr (GError) cause = NULL;

  gst_cuda_vision_live_begin_set (&filter->live);
  if (field == FIELD (settings.smoothing.max_zoom) && number > 0 && number < 1) {
    g_set_error_literal (&cause, CUV_ERROR, CUV_ERROR_INVALID,
        "it is a factor of at least 1, such as 1.15 for 15%, or 0 for off");
  } else {
    gst_cuda_vision_field_set (object, field, value);
  }
  gst_cuda_vision_live_end_set (&filter->live, pspec, cause);

  if (field == FIELD (settings.look_ahead))
    gst_cuda_vision_filter_set_latency (
        filter, (GstClockTime) llround (fmax (number, 0) * GST_SECOND));
}

static void
gst_cuda_vision_stabilize_class_init (GstCudaVisionStabilizeClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstCudaVisionFilterClass *filter_class = GST_CUDA_VISION_FILTER_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (stabilize_debug, "cudastabilize", 0, "Stabilisation");

  object_class->set_property = gst_cuda_vision_stabilize_set_property;
  object_class->get_property = gst_cuda_vision_field_get_property;

  filter_class->stop = gst_cuda_vision_stabilize_stop;
  filter_class->reset = gst_cuda_vision_stabilize_reset;
  filter_class->process = gst_cuda_vision_stabilize_process;
  filter_class->bridge_gap = gst_cuda_vision_stabilize_bridge_gap;
  filter_class->drain = gst_cuda_vision_stabilize_drain;
  filter_class->answer_query = gst_cuda_vision_stabilize_answer_query;

  gst_cuda_vision_field_install (object_class, FIELD (settings.smoothing.smoothing),
      g_param_spec_double ("smoothing", "Smoothing",
          "The time constant, in seconds, with which the output follows the camera. Longer is "
          "steadier, but slower to follow a pan (0 = no correction)",
          0, 3600, defaults.smoothing.smoothing, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (object_class, FIELD (settings.smoothing.max_correction),
      g_param_spec_double ("max-correction", "Maximum correction",
          "How far the correction may move a corner of the frame before the zoom, as a fraction of "
          "the frame's width and height",
          0, 1, defaults.smoothing.max_correction, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (object_class, FIELD (settings.smoothing.zoom),
      g_param_spec_double ("zoom", "Zoom",
          "The smallest factor by which the frame is enlarged about its centre. With max-zoom=0 it "
          "is the only one, and may be below 1",
          0.1, 10, defaults.smoothing.zoom, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (object_class, FIELD (settings.smoothing.max_zoom),
      g_param_spec_double ("max-zoom", "Maximum zoom",
          "The element zooms in as far as the shake needs, up to this factor, and limits the "
          "correction so that no border shows (0 = a fixed zoom, and a border may show)",
          0, 10, defaults.smoothing.max_zoom, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (object_class, FIELD (settings.look_ahead),
      g_param_spec_double ("look-ahead", "Look-ahead",
          "The seconds of video that are held back to plan the correction, and reported as "
          "latency. 0.5 is much steadier than 0 (-1 = 0.5, but 0 for a live source)",
          -1, 10, defaults.look_ahead, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (object_class, FIELD (settings.lock),
      g_param_spec_boolean ("lock", "Lock",
          "Accept frames from cudahomography mode=first, and hold that view as far as the zoom "
          "allows",
          defaults.lock, GST_CUDA_VISION_PARAM_LIVE));

  gst_cuda_vision_filter_class_add_pads (filter_class, gst_caps_from_string ("video/x-raw(ANY)"));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA vision stabilizer",
      "Filter/Analyzer/Video",
      "Turns the motion between frames into a correction for cudawarpperspective",
      GST_CUDA_VISION_AUTHOR);
}

static void
gst_cuda_vision_stabilize_init (GstCudaVisionStabilize *self)
{
  self->parent.pixels = GST_CUDA_VISION_PIXELS_NONE;
  self->settings = defaults;
}
