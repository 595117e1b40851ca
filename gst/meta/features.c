/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/features.h"

#include "gst/common/debug.h"
#include "gst/common/format.h"
#include "gst/meta/homography.h"

GstStructure *
gst_cuda_vision_features_set (
    GstBuffer *buffer, const GstVideoInfo *info, const GstCudaVisionFeatures *features)
{
  GstStructure *fields =
      gst_cuda_vision_custom_meta_add (buffer, GST_CUDA_VISION_FEATURES_META_NAME, info);

  gst_cuda_vision_homography_meta_forget_inliers (buffer);

  /* clang-format off */
  gst_structure_set (fields,
      "count", G_TYPE_UINT, features->count,
      "truncated", G_TYPE_BOOLEAN, features->truncated,
      "descriptor-size", G_TYPE_UINT, features->descriptor_size,
      "keypoints", GST_TYPE_BUFFER, features->keypoints,
      "descriptors", GST_TYPE_BUFFER, features->descriptors,
      NULL);
  /* clang-format on */
  if (features->mask)
    gst_structure_set (fields, "mask", GST_TYPE_BUFFER, features->mask, NULL);
  return fields;
}

void
gst_cuda_vision_features_drop_descriptors (GstBuffer *buffer)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, GST_CUDA_VISION_FEATURES_META_NAME);
  g_autoptr (GstBuffer) none = gst_buffer_new ();

  if (meta) {
    gst_structure_set (gst_custom_meta_get_structure (meta), "descriptor-size", G_TYPE_UINT, 0,
        "descriptors", GST_TYPE_BUFFER, none, NULL);
  }
}

static gsize
get_array_size (const GstStructure *fields, const char *name)
{
  GstBuffer *array = gst_cuda_vision_custom_meta_peek_buffer (fields, name);

  return array ? gst_buffer_get_size (array) : 0;
}

static GstBuffer *
peek_mask (const GstStructure *fields, GstBuffer *buffer, const GstVideoInfo *info)
{
  GstBuffer *mask = gst_cuda_vision_custom_meta_peek_buffer (fields, "mask");

  if (!mask || !info)
    return NULL;

  GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (info, buffer);

  return gst_buffer_get_size (mask) == (gsize) visible.w * visible.h ? mask : NULL;
}

const GstStructure *
gst_cuda_vision_features_get (
    GstBuffer *buffer, const GstVideoInfo *info, GstCudaVisionFeatures *features)
{
  const GstStructure *fields =
      gst_cuda_vision_custom_meta_find (buffer, GST_CUDA_VISION_FEATURES_META_NAME, info);

  if (!fields)
    return NULL;

  *features = (GstCudaVisionFeatures){
    .keypoints = gst_cuda_vision_custom_meta_peek_buffer (fields, "keypoints"),
    .descriptors = gst_cuda_vision_custom_meta_peek_buffer (fields, "descriptors"),
    .mask = peek_mask (fields, buffer, info),
  };
  gst_structure_get_boolean (fields, "truncated", &features->truncated);
  gst_structure_get_uint (fields, "descriptor-size", &features->descriptor_size);

  /* Applications can write this meta too, so its arrays may be too short. */
  if (!gst_structure_get_uint (fields, "count", &features->count)
      || get_array_size (fields, "keypoints") / sizeof (CuvKeypoint) < features->count
      || get_array_size (fields, "descriptors") / sizeof (float)
          < (guint64) features->count * features->descriptor_size) {
    GST_WARNING ("ignoring a features meta that lacks a count, or the data for its count");
    return NULL;
  }
  return fields;
}

void
gst_cuda_vision_features_clear (GstCudaVisionFeatures *features)
{
  gst_clear_buffer (&features->keypoints);
  gst_clear_buffer (&features->descriptors);
  gst_clear_buffer (&features->mask);
  *features = (GstCudaVisionFeatures){ 0 };
}

gboolean
gst_cuda_vision_features_are_consistent (const GstStructure *fields)
{
  guint count, floats = 0;

  gst_structure_get_uint (fields, "descriptor-size", &floats);
  return gst_structure_get_uint (fields, "count", &count) && count <= CUV_MAX_FEATURES
      && (floats == 0 || cuv_descriptor_size_is_valid (floats))
      && get_array_size (fields, "keypoints") == count * sizeof (CuvKeypoint)
      && get_array_size (fields, "descriptors") == count * sizeof (float) * floats;
}
