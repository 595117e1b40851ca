/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/homography/reference.h"

#include "cuda/motion/homography/params.h"
#include "gst/common/bad-frames.h"
#include "gst/core/port.h"

#define UNUSABLE(error, ...) \
  (g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, __VA_ARGS__), FALSE)

static GstCudaVisionReferenceTools *
tools_new (GstCudaVisionSession *session)
{
  GstCudaVisionReferenceTools *tools = g_new0 (GstCudaVisionReferenceTools, 1);

  gst_cuda_vision_port_init (&tools->port, session, NULL);
  return tools;
}

static void
tools_free (GstCudaVisionReferenceTools *tools)
{
  gst_cuda_vision_detector_clear (&tools->detector);
  gst_cuda_vision_port_clear (&tools->port);
  gst_cuda_vision_feature_allocators_clear (&tools->allocators);
  g_free (tools);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaVisionReferenceTools, tools_free)

void
gst_cuda_vision_reference_clear (GstCudaVisionReference *self)
{
  g_clear_pointer (&self->tools, tools_free);
  self->is_prepared = self->has_failed = FALSE;
  gst_cuda_vision_feature_set_clear (&self->set);
  gst_cuda_vision_luma_clear (&self->luma);
  g_clear_pointer (&self->name, g_free);
  g_clear_pointer (&self->file, gst_cuda_vision_image_file_close);
  g_clear_pointer (&self->sample, gst_sample_unref);
}

static gboolean
fail_to_read (const GstCudaVisionReference *self, GError **error)
{
  g_prefix_error (error, "Could not read %s: ", self->name);
  return FALSE;
}

gboolean
gst_cuda_vision_reference_load (GstCudaVisionReference *self, const char *path, GError **error)
{
  g_autofree char *display_name = g_filename_display_name (path);

  self->name = g_strdup_printf ("reference-location \"%s\"", display_name);
  self->file = gst_cuda_vision_image_file_open (path, error);
  return self->file || fail_to_read (self, error);
}

void
gst_cuda_vision_reference_set_sample (GstCudaVisionReference *self, GstSample *sample)
{
  self->name = g_strdup ("the sample of set-reference");
  self->sample = gst_sample_ref (sample);
}

/* Replaces *frame by its copy on the device. */
static gboolean
detect (GstCudaVisionFeatureSet *set, GstCudaVisionReferenceTools *tools, GstBuffer **frame,
    const CuvDetectorSettings *settings, GError **error)
{
  GstCudaVisionPort *port = &tools->port;
  g_autoptr (GstStructure) fields = gst_structure_new_empty ("settings");

  if (!settings->type) {
    return UNUSABLE (error,
        "it has no features of its own, and those of the stream do not name a detector of this "
        "build with its settings");
  }
  set->settings = *settings;
  gst_cuda_vision_detector_settings_write (settings, fields);
  gst_cuda_vision_feature_set_read_kind (set, fields);
  if (!gst_cuda_vision_luma_check_format (port, error)
      || !gst_cuda_vision_port_import (port, frame, error))
    return FALSE;

  /* *frame is progressive from here on, whatever the caps say. */
  port->deinterlaces = FALSE;
  if (tools->detector_type != settings->type)
    gst_cuda_vision_detector_clear (&tools->detector);
  tools->detector_type = settings->type;
  return gst_cuda_vision_detector_run (&tools->detector, port->session,
      &(GstCudaVisionDetectorJob){ *settings, TRUE, .frame = *frame, .info = &port->info },
      &set->features, error);
}

/* A sample that has features needs no pixels, so it is no error if they cannot be read. */
static gboolean
read_optional_pixels (const GstCudaVisionFeatureSet *set, GstCudaVisionLuma *luma,
    GstCudaVisionPort *port, GstBuffer *pixels, GError **error)
{
  g_autoptr (GError) cause = NULL;

  if ((gst_cuda_vision_luma_check_format (port, &cause)
          && gst_cuda_vision_luma_read (luma, port, pixels, set, &cause))
      || cause->domain != CUV_ERROR)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

/* *detected tells whether the features were found here, and not taken from the sample's meta. */
static gboolean
find_features (GstCudaVisionFeatureSet *set, GstCudaVisionLuma *luma,
    GstCudaVisionReferenceTools *tools, GstSample *sample, const CuvDetectorSettings *settings,
    gboolean *detected, GError **error)
{
  GstCudaVisionPort *port = &tools->port;
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  GstCaps *caps = gst_sample_get_caps (sample);
  GstCudaVisionFeatures own;

  port->deinterlaces = TRUE;
  if (!buffer || !caps || !gst_caps_is_fixed (caps)
      || (caps != port->caps && !gst_cuda_vision_port_set_caps (port, caps))
      || port->info.width < 1)
    return UNUSABLE (error, "it needs a buffer, and the caps of a video frame");

  const GstStructure *fields = gst_cuda_vision_features_get (buffer, &port->info, &own);

  gst_cuda_vision_feature_set_read_size (set, &port->info, buffer);
  *detected = !fields || own.descriptor_size == 0;

  g_autoptr (GstBuffer) frame = gst_buffer_ref (buffer);

  return (*detected ? detect (set, tools, &frame, settings, error)
                    : gst_cuda_vision_feature_set_import (
                        set, port->session, &tools->allocators, &own, fields, error))
      && gst_cuda_vision_feature_set_read_lens (set, port, &tools->allocators, buffer, error)
      && (*detected ? gst_cuda_vision_luma_read (luma, port, frame, set, error)
                    : read_optional_pixels (set, luma, port, frame, error));
}

static gboolean
check_count (const GstCudaVisionFeatureSet *set, GError **error)
{
  return set->features.count >= CUV_MIN_MATCHES
      || UNUSABLE (error,
          "it has %s features (%u), and matching takes at least %d. Use a picture with more "
          "detail, a lower hessian-threshold or contrast-threshold, or normalize=true",
          set->features.count > 0 ? "too few" : "no", set->features.count, CUV_MIN_MATCHES);
}

gboolean
gst_cuda_vision_reference_prepare (GstCudaVisionReference *self, GstCudaVisionSession *session,
    const CuvDetectorSettings *settings, GError **error)
{
  g_auto (GstCudaVisionFeatureSet) set = { 0 };
  g_auto (GstCudaVisionLuma) luma = { 0 };
  gboolean detected;

  if (self->file
      && !(self->sample =
               gst_cuda_vision_image_file_get_sample (self->file, session->stream, error)))
    return fail_to_read (self, error);
  g_clear_pointer (&self->file, gst_cuda_vision_image_file_close);
  if (!self->sample
      || (self->set.features.count > 0
          && cuv_detector_settings_equal (&self->set.settings, settings)))
    return TRUE;

  g_autoptr (GstCudaVisionReferenceTools) tools = tools_new (session);

  if (!find_features (&set, &luma, tools, self->sample, settings, &detected, error)
      || !check_count (&set, error)) {
    /* Otherwise the stream's frame would be dropped as damaged. */
    if (g_error_matches (*error, GST_STREAM_ERROR, GST_CUDA_VISION_DAMAGED_FRAME))
      (*error)->code = GST_STREAM_ERROR_FORMAT;
    if (!g_error_matches (*error, CUV_ERROR, CUV_ERROR_INTERRUPTED))
      self->set.settings = *settings;
    g_prefix_error (error, "Could not use %s: ", self->name);
    return FALSE;
  }

  gst_cuda_vision_feature_set_clear (&self->set);
  self->set = set;
  set = (GstCudaVisionFeatureSet){ 0 };
  gst_cuda_vision_luma_clear (&self->luma);
  self->luma = luma;
  luma = (GstCudaVisionLuma){ 0 };
  if (!detected)
    g_clear_pointer (&self->sample, gst_sample_unref);
  return TRUE;
}

void
gst_cuda_vision_reference_follow (
    GstCudaVisionReference *self, GstCudaVisionSession *session, GstSample *sample)
{
  if (!self->tools) {
    self->tools = tools_new (session);
    self->name = g_strdup ("the frame at the pad reference");
  }
  if (sample) {
    g_clear_pointer (&self->sample, gst_sample_unref);
    self->sample = gst_sample_ref (sample);
    self->is_prepared = self->has_failed = FALSE;
  }
}

gboolean
gst_cuda_vision_reference_prepare_frame (
    GstCudaVisionReference *self, const CuvDetectorSettings *settings, GError **error)
{
  if (self->is_prepared
      && (!self->was_detected || cuv_detector_settings_equal (&self->set.settings, settings)))
    return TRUE;

  gst_cuda_vision_feature_set_clear (&self->set);
  self->luma.levels = NULL;
  self->is_prepared = find_features (
      &self->set, &self->luma, self->tools, self->sample, settings, &self->was_detected, error);
  if (!self->is_prepared)
    g_prefix_error (error, "Could not use %s: ", self->name);
  return self->is_prepared;
}
