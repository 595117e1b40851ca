/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/detect/detector-filter.h"

#include <math.h>

#include "cuda/text/numbers.h"

#define FIELD(member) offsetof (GstCudaVisionDetectorFilter, member)

G_DEFINE_ABSTRACT_TYPE (
    GstCudaVisionDetectorFilter, gst_cuda_vision_detector_filter, GST_TYPE_CUDA_VISION_FILTER)

static const GstCudaVisionDetectorFilterClass *
get_class (GstCudaVisionDetectorFilter *self)
{
  return G_TYPE_INSTANCE_GET_CLASS (
      self, GST_TYPE_CUDA_VISION_DETECTOR_FILTER, GstCudaVisionDetectorFilterClass);
}

static gboolean
detect (GstCudaVisionDetectorFilter *self, GstCudaVisionDetectorJob *job, GstBuffer **buffer,
    GstCudaVisionFeatures *features, GError **error)
{
  GstCudaVisionFilter *filter = &self->parent;

  /* An interlaced frame passes through unchanged, and so does any frame between two of nvcodec's
   * elements. The detector then works on a copy, if it needs one. */
  gboolean keeps_input = gst_cuda_vision_port_is_interlaced (&filter->in, *buffer)
      || (filter->out.memory == GST_CUDA_VISION_CAPS_NVCODEC
          && filter->in.memory == GST_CUDA_VISION_CAPS_NVCODEC);
  g_autoptr (GstBuffer) copy = keeps_input ? gst_buffer_ref (*buffer) : NULL;
  GstBuffer **on_device = keeps_input ? &copy : buffer;

  if (!gst_cuda_vision_port_import (&filter->in, on_device, error))
    return FALSE;
  job->frame = *on_device;
  return gst_cuda_vision_detector_run (&self->detector, &filter->session, job, features, error)
      && gst_cuda_vision_low_contrast_check (
          &self->low_contrast, &self->detector, &filter->session, job, features, error);
}

static GstFlowReturn
gst_cuda_vision_detector_filter_process (
    GstCudaVisionFilter *filter, GstBuffer **buffer, GError **error)
{
  GstCudaVisionDetectorFilter *self = GST_CUDA_VISION_DETECTOR_FILTER (filter);
  g_auto (GstCudaVisionFeatures) features = { 0 };

  if (!gst_cuda_vision_mask_location_update (
          &self->mask.location, &filter->live, filter->session.stream, error))
    return GST_FLOW_ERROR;

  GST_OBJECT_LOCK (self);
  g_autoptr (GArray) exclude = gst_cuda_vision_mask_properties_get_exclude (&self->mask);
  GstCudaVisionDetectorJob job = { self->settings, self->descriptors, exclude,
    self->mask.location.image, .info = &filter->in.info };
  gboolean post_messages = self->post_messages;
  GST_OBJECT_UNLOCK (self);

  if (!detect (self, &job, buffer, &features, error))
    return GST_FLOW_ERROR;
  GST_CAT_LOG_OBJECT (get_class (self)->category, self, "found %u keypoints%s", features.count,
      features.truncated ? ", and left weaker ones out" : "");

  /* This shares the memory, and copies no pixels. */
  *buffer = gst_buffer_make_writable (*buffer);
  gst_cuda_vision_detector_settings_write (
      &job.settings, gst_cuda_vision_features_set (*buffer, &filter->in.info, &features));

  if (post_messages) {
    gst_cuda_vision_filter_post_message (filter, *buffer,
        gst_structure_new (get_class (self)->name, "count", G_TYPE_UINT, features.count,
            "truncated", G_TYPE_BOOLEAN, features.truncated, "descriptor-size", G_TYPE_UINT,
            features.descriptor_size, NULL));
  }
  return GST_FLOW_OK;
}

static gboolean
gst_cuda_vision_detector_filter_start (GstCudaVisionFilter *filter, GError **error)
{
  GstCudaVisionDetectorFilter *self = GST_CUDA_VISION_DETECTOR_FILTER (filter);

  return gst_cuda_vision_mask_location_update (&self->mask.location, &filter->live, NULL, error);
}

static void
gst_cuda_vision_detector_filter_stop (GstCudaVisionFilter *filter)
{
  GstCudaVisionDetectorFilter *self = GST_CUDA_VISION_DETECTOR_FILTER (filter);

  gst_cuda_vision_detector_clear (&self->detector);
  gst_cuda_vision_mask_location_stop (&self->mask.location, GST_OBJECT (self));
  self->low_contrast = (GstCudaVisionLowContrast){ 0 };
}

static void
parse_roi (CuvRect *roi, const char *text, GError **error)
{
  double v[4];

  if (!text || !*text) {
    *roi = (CuvRect){ 0 };
    return;
  }
  if (!cuv_numbers_parse (text, G_N_ELEMENTS (v), v, NULL, error))
    return;

  for (guint i = 0; i < G_N_ELEMENTS (v); i++) {
    if (v[i] != floor (v[i]) || v[i] < (i < 2 ? -CUV_MAX_SIZE : 1) || v[i] > CUV_MAX_SIZE) {
      g_set_error (error, CUV_ERROR, CUV_ERROR_INVALID,
          "x, y, width and height must be whole numbers of at most %d, and the last two at least 1",
          CUV_MAX_SIZE);
      return;
    }
  }
  *roi = (CuvRect){ (int) v[0], (int) v[1], (int) v[2], (int) v[3] };
}

static char *
format_roi (CuvRect roi)
{
  return roi.width > 0 ? g_strdup_printf ("%d,%d,%d,%d", roi.x, roi.y, roi.width, roi.height)
                       : NULL;
}

static void
gst_cuda_vision_detector_filter_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstCudaVisionDetectorFilter *self = GST_CUDA_VISION_DETECTOR_FILTER (object);
  const gsize field = gst_cuda_vision_field_from_pspec (pspec);
  g_autoptr (GError) error = NULL;

  gst_cuda_vision_live_begin_set (&self->parent.live);
  if (field == FIELD (settings.roi))
    parse_roi (&self->settings.roi, g_value_get_string (value), &error);
  else if (!gst_cuda_vision_mask_properties_set (
               &self->mask, G_STRUCT_MEMBER_P (self, field), value, &error))
    gst_cuda_vision_field_set (self, field, value);
  gst_cuda_vision_live_end_set (&self->parent.live, pspec, error);
}

static void
gst_cuda_vision_detector_filter_get_property (
    GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GstCudaVisionDetectorFilter *self = GST_CUDA_VISION_DETECTOR_FILTER (object);
  const gsize field = gst_cuda_vision_field_from_pspec (pspec);

  GST_OBJECT_LOCK (self);
  if (field == FIELD (settings.roi))
    g_value_take_string (value, format_roi (self->settings.roi));
  else
    gst_cuda_vision_field_get (self, field, value);
  GST_OBJECT_UNLOCK (self);
}

static void
install_properties (GObjectClass *klass)
{
  const GParamFlags flags = GST_CUDA_VISION_PARAM_CONTROLLABLE;

  gst_cuda_vision_field_install (klass, FIELD (descriptors),
      g_param_spec_boolean ("descriptors", "Descriptors",
          "Compute a descriptor for each keypoint, which matching needs", TRUE, flags));
  gst_cuda_vision_field_install (klass, FIELD (settings.max_features),
      g_param_spec_int ("max-features", "Maximum features",
          "Keep only this many of the strongest keypoints (0 = the limit, which is the top of this "
          "range)",
          0, CUV_MAX_FEATURES, 0, flags));
  gst_cuda_vision_field_install (klass, FIELD (settings.roi),
      g_param_spec_string ("roi", "Region of interest",
          "The region to search, as x,y,width,height in whole pixels, which may extend past the "
          "frame (unset = the whole frame)",
          NULL, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_mask_properties_install (klass, FIELD (mask));
  gst_cuda_vision_field_install (klass, FIELD (settings.normalize),
      g_param_spec_boolean ("normalize", "Normalize",
          "Stretch each frame's contrast before detecting, for dim and thermal video", FALSE,
          flags));
  gst_cuda_vision_field_install (klass, FIELD (settings.bit_depth),
      g_param_spec_int ("bit-depth", "Bit depth",
          "How many of the low bits of GRAY16_LE are significant, such as 12 for a 12-bit camera",
          8, 16, 16, flags));
  gst_cuda_vision_field_install (klass, FIELD (post_messages),
      g_param_spec_boolean ("post-messages", "Post messages",
          "Post an element message with each frame's number of keypoints", FALSE,
          GST_CUDA_VISION_PARAM_LIVE));
}

/* An option's property has the option's index plus 1 as its id. */
static void
set_option (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  GST_CUDA_VISION_DETECTOR_FILTER (object)->settings.options[id - 1] =
      gst_cuda_vision_detector_option_from_value (value);
  GST_OBJECT_UNLOCK (object);
}

static void
get_option (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  const CuvDetectorSettings *settings = &GST_CUDA_VISION_DETECTOR_FILTER (object)->settings;

  GST_OBJECT_LOCK (object);
  gst_cuda_vision_detector_option_to_value (
      &settings->type->options[id - 1], settings->options[id - 1], value);
  GST_OBJECT_UNLOCK (object);
}

static GParamSpec *
new_option_spec (const CuvDetectorOption *o)
{
  const GParamFlags flags = GST_CUDA_VISION_PARAM_CONTROLLABLE;

  if (o->type == CUV_OPTION_BOOL)
    return g_param_spec_boolean (o->name, o->label, o->description, o->initial != 0, flags);
  if (o->type == CUV_OPTION_INT)
    return g_param_spec_int (
        o->name, o->label, o->description, (int) o->min, (int) o->max, (int) o->initial, flags);
  return g_param_spec_double (o->name, o->label, o->description, o->min, o->max, o->initial, flags);
}

void
gst_cuda_vision_detector_filter_class_set_type (
    GstCudaVisionDetectorFilterClass *klass, const CuvDetectorType *type)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  g_autofree char *name = g_strconcat ("cuda", type->name, NULL);

  klass->name = g_intern_string (name);
  GST_DEBUG_CATEGORY_INIT (klass->category, klass->name, 0, "Feature detection");
  object_class->set_property = set_option;
  object_class->get_property = get_option;
  for (int i = 0; i < type->n_options; i++)
    g_object_class_install_property (object_class, i + 1, new_option_spec (&type->options[i]));
}

static void
gst_cuda_vision_detector_filter_finalize (GObject *object)
{
  gst_cuda_vision_mask_properties_clear (&GST_CUDA_VISION_DETECTOR_FILTER (object)->mask);
  G_OBJECT_CLASS (gst_cuda_vision_detector_filter_parent_class)->finalize (object);
}

static void
gst_cuda_vision_detector_filter_class_init (GstCudaVisionDetectorFilterClass *klass)
{
  GstCudaVisionFilterClass *filter_class = GST_CUDA_VISION_FILTER_CLASS (klass);

  G_OBJECT_CLASS (klass)->set_property = gst_cuda_vision_detector_filter_set_property;
  G_OBJECT_CLASS (klass)->get_property = gst_cuda_vision_detector_filter_get_property;
  G_OBJECT_CLASS (klass)->finalize = gst_cuda_vision_detector_filter_finalize;
  filter_class->start = gst_cuda_vision_detector_filter_start;
  filter_class->process = gst_cuda_vision_detector_filter_process;
  filter_class->stop = gst_cuda_vision_detector_filter_stop;

  install_properties (G_OBJECT_CLASS (klass));
  gst_cuda_vision_filter_class_add_pads (filter_class, gst_cuda_vision_caps_new_for_kernels ());
  gst_type_mark_as_plugin_api (GST_TYPE_CUDA_VISION_DETECTOR_FILTER, 0);
}

static void
gst_cuda_vision_detector_filter_init (GstCudaVisionDetectorFilter *self)
{
  self->parent.pixels = GST_CUDA_VISION_PIXELS_READ;
  self->parent.in.deinterlaces = TRUE;
  self->descriptors = TRUE;
}
