/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudalens attaches a camera's calibration to each frame, for a warp downstream to undo the lens.
 * It touches no pixels, so it needs no device.
 *
 *   gst-launch-1.0 videotestsrc num-buffers=30 ! cudavisionupload \
 *       ! cudalens camera-matrix=250,250,159.5,119.5 distortion=-0.3,0.1,0,0,0 balance=1 \
 *       ! cudawarpperspective ! cudavisiondownload ! videoconvert ! autovideosink
 */
#include "cuda/lens/file.h"
#include "gst/common/format.h"
#include "gst/core/filter.h"
#include "gst/elements/elements.h"
#include "gst/elements/lens/properties.h"
#include "gst/memory/nvcodec/escort.h"
#include "gst/meta/lens-event.h"

GST_DEBUG_CATEGORY_STATIC (lens_debug);
#define GST_CAT_DEFAULT lens_debug

#define GST_TYPE_CUDA_VISION_LENS (gst_cuda_vision_lens_get_type ())
G_DECLARE_FINAL_TYPE (
    GstCudaVisionLens, gst_cuda_vision_lens, GST, CUDA_VISION_LENS, GstBaseTransform)

/* What the lens is made from, apart from the frame's size and yaw, pitch and roll. */
typedef struct {
  CuvCalibration calibration;
  CuvLensView view;
} Settings;

/* The properties as the last whole g_object_set() left them. */
typedef struct {
  CuvLensTurn turn;
  gboolean is_new; /* no frame has read the two fields below */
  Settings settings;
  GError *conflict; /* why the properties contradict each other */
} Published;

struct _GstCudaVisionLens {
  GstBaseTransform parent;

  /* The object lock guards these. */
  GstCudaVisionLensProperties properties;
  Published published;
  GstCudaVisionLive live;
  gboolean is_started;

  /* These belong to the streaming thread. */
  GstVideoInfo info;
  gboolean is_nvcodec;     /* whether the frames are in its memory */
  Settings settings;       /* the last good ones */
  CuvLensParams params;    /* before yaw, pitch and roll */
  CuvSize size;            /* that `params` are for, or 0x0 after new caps */
  CuvLensParams announced; /* in the last event, or all zeros if one is due */
  gboolean is_interned;    /* whether `announced` has been interned */
  GstCudaVisionBadFrames bad_frames;
};

G_DEFINE_TYPE (GstCudaVisionLens, gst_cuda_vision_lens, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (cudalens, "cudalens", GST_RANK_NONE, GST_TYPE_CUDA_VISION_LENS)

/* Makes the message begin like a sentence, and returns it. */
static const char *
capitalise (GError *error)
{
  error->message[0] = g_ascii_toupper (error->message[0]);
  return error->message;
}

static gboolean
fail (GstCudaVisionLens *self, GError *error)
{
  GST_ELEMENT_ERROR (self, RESOURCE, SETTINGS, ("%s", capitalise (error)), (NULL));
  return FALSE;
}

/* Leaves *cameras as NULL if there is no location. */
static gboolean
read_file (const char *location, GArray **cameras, GError **error)
{
  if (!location || !*location || (*cameras = cuv_lens_file_read (location, error)))
    return TRUE;
  gst_cuda_vision_lens_properties_name_file (location, error);
  return FALSE;
}

/* The caller holds the object lock. */
static void
replace_cameras (GstCudaVisionLens *self, GArray *cameras)
{
  g_clear_pointer (&self->properties.cameras, g_array_unref);
  self->properties.cameras = cameras;
}

/* A conflict is left for the next frame to report, so that properties can be set one by one. */
static void
publish (GstObject *object, GError **unused)
{
  GstCudaVisionLens *self = GST_CUDA_VISION_LENS (object);
  Published *published = &self->published;

  published->turn = self->properties.turn;
  if (!self->is_started || !self->properties.has_changed)
    return;

  g_clear_error (&published->conflict);
  gst_cuda_vision_lens_properties_combine (
      &self->properties, &published->settings.calibration, &published->conflict);
  published->settings.view = self->properties.view;
  published->is_new = TRUE;
  self->properties.has_changed = FALSE;
}

static gboolean
make_params (GstCudaVisionLens *self, const Settings *settings, CuvSize size, GError **error)
{
  const double aspect = (double) self->info.par_n / self->info.par_d;
  CuvLensParams params;

  if (!cuv_lens_view_make (&settings->view, &settings->calibration, size, aspect, &params, error))
    return FALSE;

  GST_DEBUG_OBJECT (self, "at %dx%d, the ideal camera has fx %g, fy %g, cx %g and cy %g",
      size.width, size.height, params.new_camera.m[0], params.new_camera.m[4],
      params.new_camera.m[2], params.new_camera.m[5]);
  self->params = params;
  self->size = size;
  self->announced = (CuvLensParams){ 0 };
  return TRUE;
}

/* Makes the lens anew if the properties or the size have changed. */
static gboolean
update (GstCudaVisionLens *self, CuvSize size, CuvLensTurn *turn, GError **error)
{
  GST_OBJECT_LOCK (self);
  const gboolean has_changed = self->published.is_new;
  const Settings settings = self->published.settings;
  g_autoptr (GError) cause = g_steal_pointer (&self->published.conflict);

  *turn = self->published.turn;
  self->published.is_new = FALSE;
  GST_OBJECT_UNLOCK (self);

  if (has_changed && !cause && make_params (self, &settings, size, &cause))
    self->settings = settings;
  if (cause) {
    if (gst_cuda_vision_live_must_fail (&self->live, cause, error))
      return FALSE;
    gst_cuda_vision_live_warn (&self->live, "The last good lens stays", capitalise (cause));
  }
  return cuv_size_equal (size, self->size) || make_params (self, &self->settings, size, error);
}

/* Sends an event for a lens that has changed. A lens is interned only when a second frame uses it,
 * so that an animated view does not fill the table. */
static void
announce (GstCudaVisionLens *self, const CuvLensParams *params)
{
  if (cuv_lens_params_equal (params, &self->announced)) {
    if (!self->is_interned)
      gst_cuda_vision_lens_fields_intern (params);
    self->is_interned = TRUE;
  } else if (gst_pad_push_event (
                 self->parent.srcpad, gst_cuda_vision_lens_event_new (params, self->size))) {
    self->announced = *params;
    self->is_interned = FALSE;
  }
}

static GstFlowReturn
drop_or_fail (GstCudaVisionLens *self, GstBuffer *buffer, GError *error)
{
  capitalise (error);
  if (!gst_cuda_vision_bad_frames_should_drop (&self->bad_frames, GST_OBJECT (self), error)) {
    fail (self, error);
    return GST_FLOW_ERROR;
  }
  gst_cuda_vision_push_gap (self->parent.srcpad, &self->parent.segment, buffer);
  return GST_BASE_TRANSFORM_FLOW_DROPPED;
}

static GstFlowReturn
gst_cuda_vision_lens_transform_ip (GstBaseTransform *trans, GstBuffer *buffer)
{
  GstCudaVisionLens *self = GST_CUDA_VISION_LENS (trans);
  const GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (&self->info, buffer);
  g_autoptr (GError) error = NULL;
  CuvLensTurn turn;

  if (!gst_cuda_vision_live_check (&self->live, &error)
      || !gst_cuda_vision_format_check_visible_region (&self->info, buffer, &error)
      || !update (self, (CuvSize){ visible.w, visible.h }, &turn, &error))
    return drop_or_fail (self, buffer, error);
  gst_cuda_vision_bad_frames_note_good (&self->bad_frames);
  gst_cuda_vision_live_note_frame (&self->live);

  CuvLensParams params = self->params;

  cuv_lens_view_turn (&params, turn);
  announce (self, &params);
  gst_cuda_vision_lens_meta_set (buffer, &self->info, &params);
  if (self->is_nvcodec)
    gst_cuda_vision_escort_attach (trans->srcpad, &buffer);
  return GST_FLOW_OK;
}

static gboolean
gst_cuda_vision_lens_set_caps (GstBaseTransform *trans, GstCaps *incaps, GstCaps *outcaps)
{
  GstCudaVisionLens *self = GST_CUDA_VISION_LENS (trans);

  /* If the calibration does not fit the new caps, fail at once and do not drop frames. */
  self->bad_frames.had_good_frame = FALSE;
  self->size = (CuvSize){ 0 };
  self->is_nvcodec = gst_cuda_vision_caps_get_memory (incaps, 0) == GST_CUDA_VISION_CAPS_NVCODEC;
  return gst_cuda_vision_format_parse_caps (&self->info, incaps);
}

static gboolean
gst_cuda_vision_lens_sink_event (GstBaseTransform *trans, GstEvent *event)
{
  if (gst_cuda_vision_is_lens_event (event)) {
    gst_event_unref (event);
    return TRUE;
  }
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS) {
    gst_cuda_vision_bad_frames_end_stream (
        &GST_CUDA_VISION_LENS (trans)->bad_frames, GST_ELEMENT (trans));
  }
  return GST_BASE_TRANSFORM_CLASS (gst_cuda_vision_lens_parent_class)->sink_event (trans, event);
}

static gboolean
gst_cuda_vision_lens_start (GstBaseTransform *trans)
{
  GstCudaVisionLens *self = GST_CUDA_VISION_LENS (trans);
  g_autofree char *location = NULL;
  g_autoptr (GError) error = NULL;
  GArray *cameras = NULL;

  g_object_get (self, "location", &location, NULL);
  if (!gst_cuda_vision_live_check (&self->live, &error) || !read_file (location, &cameras, &error))
    return fail (self, error);

  GST_OBJECT_LOCK (self);
  replace_cameras (self, cameras);
  self->properties.has_changed = self->is_started = TRUE;
  publish (GST_OBJECT (self), NULL);
  self->settings = self->published.settings;
  error = g_steal_pointer (&self->published.conflict);
  self->is_started = !error;
  GST_OBJECT_UNLOCK (self);

  self->size = (CuvSize){ 0 };
  return !error || fail (self, error);
}

static gboolean
gst_cuda_vision_lens_stop (GstBaseTransform *trans)
{
  GstCudaVisionLens *self = GST_CUDA_VISION_LENS (trans);

  GST_OBJECT_LOCK (self);
  self->is_started = FALSE;
  replace_cameras (self, NULL);
  GST_OBJECT_UNLOCK (self);
  gst_cuda_vision_live_stop (&self->live);
  gst_cuda_vision_bad_frames_clear (&self->bad_frames);
  return TRUE;
}

static void
gst_cuda_vision_lens_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  const gsize field = gst_cuda_vision_field_from_pspec (pspec);
  GstCudaVisionLens *self = GST_CUDA_VISION_LENS (object);
  g_autoptr (GError) error = NULL;
  GArray *cameras = NULL;

  GST_OBJECT_LOCK (self);
  const gboolean is_new_file =
      field == offsetof (GstCudaVisionLensProperties, location) && self->is_started;
  GST_OBJECT_UNLOCK (self);

  /* The caller's thread reads a new file, so that no frame waits for it. */
  const gboolean is_readable =
      !is_new_file || read_file (g_value_get_string (value), &cameras, &error);

  gst_cuda_vision_live_begin_set (&self->live);
  if (is_readable)
    gst_cuda_vision_lens_properties_set (&self->properties, field, value, &error);
  if (is_readable && is_new_file)
    replace_cameras (self, cameras);
  gst_cuda_vision_live_end_set (&self->live, pspec, error);
}

static void
gst_cuda_vision_lens_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  const gsize field = gst_cuda_vision_field_from_pspec (pspec);
  GstCudaVisionLens *self = GST_CUDA_VISION_LENS (object);

  GST_OBJECT_LOCK (self);
  gst_cuda_vision_field_get (&self->properties, field, value);
  GST_OBJECT_UNLOCK (self);
}

static void
gst_cuda_vision_lens_finalize (GObject *object)
{
  GstCudaVisionLens *self = GST_CUDA_VISION_LENS (object);

  g_clear_error (&self->published.conflict);
  gst_cuda_vision_lens_properties_finalize (&self->properties);
  gst_cuda_vision_live_clear (&self->live);
  G_OBJECT_CLASS (gst_cuda_vision_lens_parent_class)->finalize (object);
}

static void
gst_cuda_vision_lens_class_init (GstCudaVisionLensClass *klass)
{
  static GstStaticPadTemplate sink = GST_STATIC_PAD_TEMPLATE (
      "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS ("video/x-raw(ANY)"));
  static GstStaticPadTemplate src = GST_STATIC_PAD_TEMPLATE (
      "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS ("video/x-raw(ANY)"));
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstBaseTransformClass *trans_class = GST_BASE_TRANSFORM_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (lens_debug, "cudalens", 0, "Calibrations and the ideal camera");

  object_class->set_property = gst_cuda_vision_lens_set_property;
  object_class->get_property = gst_cuda_vision_lens_get_property;
  object_class->finalize = gst_cuda_vision_lens_finalize;
  gst_cuda_vision_live_class_init (object_class);
  gst_cuda_vision_lens_properties_install (object_class);

  trans_class->start = gst_cuda_vision_lens_start;
  trans_class->stop = gst_cuda_vision_lens_stop;
  trans_class->set_caps = gst_cuda_vision_lens_set_caps;
  trans_class->sink_event = gst_cuda_vision_lens_sink_event;
  trans_class->before_transform = gst_cuda_vision_sync_controlled_properties;
  trans_class->transform_ip = gst_cuda_vision_lens_transform_ip;

  gst_element_class_add_static_pad_template (element_class, &sink);
  gst_element_class_add_static_pad_template (element_class, &src);
  gst_element_class_set_static_metadata (element_class, "CUDA vision lens", "Filter/Video",
      "Attaches a camera's calibration, so that a warp undistorts or gives a virtual camera",
      GST_CUDA_VISION_AUTHOR);
}

static void
gst_cuda_vision_lens_init (GstCudaVisionLens *self)
{
  gst_cuda_vision_lens_properties_init (&self->properties);
  gst_cuda_vision_live_init (&self->live, GST_OBJECT (self));
  gst_cuda_vision_live_set_publish_func (&self->live, publish);
  gst_base_transform_set_gap_aware (GST_BASE_TRANSFORM (self), TRUE);
}
