/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/homography/feature-set.h"

#include "cuda/motion/register/undistort.h"
#include "gst/core/array.h"
#include "gst/memory/memory.h"
#include "gst/meta/lens-event.h"

void
gst_cuda_vision_feature_set_clear (GstCudaVisionFeatureSet *self)
{
  gst_cuda_vision_features_clear (&self->features);
  *self = (GstCudaVisionFeatureSet){ 0 };
}

void
gst_cuda_vision_feature_allocators_clear (GstCudaVisionFeatureAllocators *self)
{
  gst_cuda_vision_allocator_retire (&self->keypoints);
  gst_cuda_vision_allocator_retire (&self->descriptors);
  gst_cuda_vision_allocator_retire (&self->ideal_keypoints);
}

void
gst_cuda_vision_feature_set_read_size (
    GstCudaVisionFeatureSet *self, const GstVideoInfo *info, GstBuffer *buffer)
{
  const GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (info, buffer);

  self->size = (CuvSize){ visible.w, visible.h };
  self->par_n = info->par_n;
  self->par_d = info->par_d;
}

void
gst_cuda_vision_feature_set_read_kind (GstCudaVisionFeatureSet *self, const GstStructure *fields)
{
  const char *name = gst_structure_get_string (fields, "detector");
  gboolean root = FALSE;

  gst_structure_get_boolean (fields, "root", &root);
  g_snprintf (self->kind, sizeof self->kind, "%s%s", name && root ? "root " : "", name ? name : "");
}

gboolean
gst_cuda_vision_feature_set_check_comparable (
    const GstCudaVisionFeatureSet *frame, const GstCudaVisionFeatureSet *reference, GError **error)
{
  if (*frame->kind && *reference->kind && !g_str_equal (frame->kind, reference->kind)) {
    g_autofree char *ours = g_utf8_make_valid (frame->kind, -1);
    g_autofree char *theirs = g_utf8_make_valid (reference->kind, -1);

    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "The frame has descriptors of the kind \"%s\", but the reference has \"%s\". Give both the "
        "same detector and value of root, or call set-reference when they change",
        ours, theirs);
    return FALSE;
  }
  if (frame->features.descriptor_size != reference->features.descriptor_size) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "The frame has descriptors of %u floats, but the reference has %u. Give both the same "
        "detector and value of extended, or call set-reference when they change",
        frame->features.descriptor_size, reference->features.descriptor_size);
    return FALSE;
  }
  return TRUE;
}

gboolean
gst_cuda_vision_feature_set_import (GstCudaVisionFeatureSet *self, GstCudaVisionSession *session,
    GstCudaVisionFeatureAllocators *allocators, const GstCudaVisionFeatures *features,
    const GstStructure *fields, GError **error)
{
  GstCudaVisionFeatures *own = &self->features;

  if (!cuv_descriptor_size_is_valid (features->descriptor_size)) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "Descriptors of %u floats cannot be matched: they must have a multiple of 32, up to 256",
        features->descriptor_size);
    return FALSE;
  }
  if (features->count > CUV_MAX_FEATURES) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "%u features cannot be matched: the limit is %d", features->count, CUV_MAX_FEATURES);
    return FALSE;
  }

  self->settings = gst_cuda_vision_detector_settings_read (fields);
  gst_cuda_vision_feature_set_read_kind (self, fields);
  *own = *features;
  own->descriptors = NULL;
  own->mask = features->mask ? gst_buffer_ref (features->mask) : NULL;
  own->keypoints = gst_cuda_vision_array_import (session, &allocators->keypoints,
      features->keypoints, own->count, sizeof (CuvKeypoint), error);
  if (own->keypoints) {
    own->descriptors = gst_cuda_vision_array_import (session, &allocators->descriptors,
        features->descriptors, own->count, own->descriptor_size * sizeof (float), error);
  }
  return own->descriptors != NULL;
}

gboolean
gst_cuda_vision_feature_set_read_lens (GstCudaVisionFeatureSet *self, GstCudaVisionPort *port,
    GstCudaVisionFeatureAllocators *allocators, GstBuffer *buffer, GError **error)
{
  const guint count = self->features.count;
  CuvLensParams params;

  if (!gst_cuda_vision_lens_find (port->pad, buffer, &port->info, &params, error))
    return FALSE;
  self->lens = cuv_lens_from_params (&params);
  if (self->lens.model == CUV_LENS_NONE || count == 0)
    return TRUE;

  g_autoptr (GstBuffer) ideal = gst_cuda_vision_array_new (
      port->session, &allocators->ideal_keypoints, count, sizeof (CuvKeypoint), error);
  if (!ideal)
    return FALSE;

  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (port->session, error);
  const CuvKeypoint *from =
      gst_cuda_vision_scope_open_array (&scope, self->features.keypoints, CUV_ACCESS_READ);
  CuvKeypoint *to = gst_cuda_vision_scope_open_array (&scope, ideal, CUV_ACCESS_WRITE);

  if (!gst_cuda_vision_scope_end (&scope,
          scope.ok
              && cuv_undistort_keypoints (
                  port->session->stream, &self->lens, self->size, from, to, (int) count, error)))
    return FALSE;
  gst_buffer_replace (&self->features.keypoints, ideal);
  return TRUE;
}

CuvFeatures
gst_cuda_vision_feature_set_open (const GstCudaVisionFeatureSet *self, GstCudaVisionScope *scope)
{
  const GstCudaVisionFeatures *features = &self->features;
  const CuvKeypoint *keypoints =
      gst_cuda_vision_scope_open_array (scope, features->keypoints, CUV_ACCESS_READ);
  const float *descriptors =
      gst_cuda_vision_scope_open_array (scope, features->descriptors, CUV_ACCESS_READ);

  return (CuvFeatures){ keypoints, descriptors, (int) features->count,
    (int) features->descriptor_size };
}
