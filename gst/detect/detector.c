/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/detect/detector.h"

#include "gst/core/array.h"
#include "gst/core/scope.h"
#include "gst/memory/memory.h"

static const GType value_types[] = {
  [CUV_OPTION_BOOL] = G_TYPE_BOOLEAN,
  [CUV_OPTION_INT] = G_TYPE_INT,
  [CUV_OPTION_FLOAT] = G_TYPE_DOUBLE,
};

void
gst_cuda_vision_detector_option_to_value (
    const CuvDetectorOption *option, double number, GValue *value)
{
  if (!G_IS_VALUE (value))
    g_value_init (value, value_types[option->type]);
  if (option->type == CUV_OPTION_BOOL)
    g_value_set_boolean (value, number != 0);
  else if (option->type == CUV_OPTION_INT)
    g_value_set_int (value, (int) number);
  else
    g_value_set_double (value, number);
}

double
gst_cuda_vision_detector_option_from_value (const GValue *value)
{
  if (G_VALUE_HOLDS_DOUBLE (value))
    return g_value_get_double (value);
  return G_VALUE_HOLDS_INT (value) ? g_value_get_int (value) : g_value_get_boolean (value);
}

/* The meta has no field for "extended", which follows from its descriptor-size. */
static gboolean
is_extended_option (const CuvDetectorOption *option)
{
  return g_str_equal (option->name, "extended");
}

void
gst_cuda_vision_detector_settings_write (const CuvDetectorSettings *settings, GstStructure *fields)
{
  gst_structure_set (fields, "detector", G_TYPE_STRING, settings->type->name, "max-features",
      G_TYPE_INT, settings->max_features, "bit-depth", G_TYPE_INT, settings->bit_depth, "normalize",
      G_TYPE_BOOLEAN, settings->normalize, NULL);
  for (int i = 0; i < settings->type->n_options; i++) {
    const CuvDetectorOption *option = &settings->type->options[i];
    GValue value = G_VALUE_INIT;

    if (is_extended_option (option))
      continue;
    gst_cuda_vision_detector_option_to_value (option, settings->options[i], &value);
    gst_structure_take_value (fields, option->name, &value);
  }
}

static gboolean
read_option (CuvDetectorSettings *settings, int index, const GstStructure *fields)
{
  const CuvDetectorOption *option = &settings->type->options[index];
  const GValue *value = gst_structure_get_value (fields, option->name);
  double *number = &settings->options[index];
  guint size;

  if (is_extended_option (option) && gst_structure_get_uint (fields, "descriptor-size", &size))
    *number = size == 2U * settings->type->descriptor_size;
  else if (value && G_VALUE_TYPE (value) == value_types[option->type])
    *number = gst_cuda_vision_detector_option_from_value (value);
  else
    return FALSE;
  return *number >= option->min && *number <= option->max;
}

CuvDetectorSettings
gst_cuda_vision_detector_settings_read (const GstStructure *fields)
{
  CuvDetectorSettings settings = { cuv_detector_type_find (
      gst_structure_get_string (fields, "detector")) };
  gboolean ok = settings.type
      && gst_structure_get_int (fields, "max-features", &settings.max_features)
      && gst_structure_get_int (fields, "bit-depth", &settings.bit_depth)
      && settings.max_features >= 0 && settings.bit_depth == CLAMP (settings.bit_depth, 8, 16);

  gst_structure_get_boolean (fields, "normalize", &settings.normalize);
  for (int i = 0; ok && i < settings.type->n_options; i++)
    ok = read_option (&settings, i, fields);
  return ok ? settings : (CuvDetectorSettings){ 0 };
}

void
gst_cuda_vision_detector_clear (GstCudaVisionDetector *self)
{
  /* Freeing the detector waits for the stream, so it comes first. */
  g_clear_pointer (&self->detector, cuv_detector_free);
  gst_cuda_vision_mask_clear (&self->mask);
  gst_cuda_vision_allocator_retire (&self->keypoint_allocator);
  gst_cuda_vision_allocator_retire (&self->descriptor_allocator);
}

static gboolean
detect (GstCudaVisionDetector *self, GstCudaVisionScope *scope, const CuvDetectorSettings *settings,
    const CuvImage *image, GstCudaVisionFeatures *features, GError **error)
{
  const guint8 *mask = gst_cuda_vision_scope_open_array (
      scope, settings->normalize ? self->mask.bytes : NULL, CUV_ACCESS_READ);
  CuvDetection result;

  gst_buffer_replace (&features->mask, self->mask.bytes);
  if (!scope->ok
      || !cuv_detector_detect (
          self->detector, settings, image, mask, self->mask.drawn.device.exclusion, &result, error))
    return FALSE;
  features->count = result.count;
  features->truncated = result.truncated;
  return TRUE;
}

static gboolean
describe (GstCudaVisionDetector *self, GstCudaVisionSession *session,
    GstCudaVisionFeatures *features, GError **error)
{
  features->keypoints = gst_cuda_vision_array_new (
      session, &self->keypoint_allocator, features->count, sizeof (CuvKeypoint), error);
  if (!features->keypoints)
    return FALSE;
  features->descriptors = gst_cuda_vision_array_new (session, &self->descriptor_allocator,
      features->count, features->descriptor_size * sizeof (float), error);
  if (!features->descriptors)
    return FALSE;

  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (session, error);
  CuvKeypoint *keypoints =
      gst_cuda_vision_scope_open_array (&scope, features->keypoints, CUV_ACCESS_WRITE);
  float *descriptors =
      gst_cuda_vision_scope_open_array (&scope, features->descriptors, CUV_ACCESS_WRITE);

  return gst_cuda_vision_scope_end (
      &scope, scope.ok && cuv_detector_describe (self->detector, keypoints, descriptors, error));
}

gboolean
gst_cuda_vision_detector_run (GstCudaVisionDetector *self, GstCudaVisionSession *session,
    const GstCudaVisionDetectorJob *job, GstCudaVisionFeatures *features, GError **error)
{
  if (!self->detector)
    self->detector = cuv_detector_new (job->settings.type, session->stream);
  features->descriptor_size =
      job->descriptors ? cuv_detector_settings_get_descriptor_size (&job->settings) : 0;

  /* The frame is closed before the descriptors are queued, so that a download can overlap them. */
  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (session, error);
  CuvImage image =
      gst_cuda_vision_scope_open_frame (&scope, job->frame, job->info, CUV_ACCESS_READ);
  const CuvMaskParams mask = { job->settings.roi, job->exclude, job->mask_image };
  gboolean found = scope.ok
      && gst_cuda_vision_mask_update (
          &self->mask, session, &mask, (CuvSize){ image.width, image.height }, error)
      && detect (self, &scope, &job->settings, &image, features, error);

  return gst_cuda_vision_scope_end (&scope, found) && describe (self, session, features, error);
}
