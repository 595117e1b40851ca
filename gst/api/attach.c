/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Attaches an application's own meta, once the elements' reader for it has accepted it. */
#include "gst/api/api.h"
#include "gst/api/error.h"
#include "gst/meta/features.h"
#include "gst/meta/homography.h"
#include "gst/meta/lens.h"

static gboolean
accepts_features (GstBuffer *buffer, const GstStructure *fields)
{
  return gst_cuda_vision_features_are_consistent (fields);
}

/* The reader reports an unusable matrix as valid=FALSE, so compare that with the field. */
static gboolean
accepts_homography (GstBuffer *buffer, const GstStructure *fields)
{
  GstCudaVisionRegistration registration;
  gboolean valid;

  return gst_structure_get_boolean (fields, "valid", &valid)
      && gst_cuda_vision_homography_meta_get (buffer, NULL, &registration)
      && (registration.result.valid || !valid);
}

static gboolean
accepts_lens (GstBuffer *buffer, const GstStructure *fields)
{
  return gst_cuda_vision_lens_meta_get (buffer, NULL).model != CUV_LENS_NONE;
}

typedef struct {
  const char *name;
  gboolean (*accepts) (GstBuffer *buffer, const GstStructure *fields);
  const char *needs;
} MetaKind;

static const MetaKind kinds[] = {
  { GST_CUDA_VISION_FEATURES_META_NAME, accepts_features,
      "a count of at most 262144, and buffers with exactly that many keypoints, and descriptors of "
      "0 to 256 floats, a multiple of 32" },
  { GST_CUDA_VISION_HOMOGRAPHY_META_NAME, accepts_homography,
      "the field valid, and if that is true a matrix that is finite and not singular" },
  { GST_CUDA_VISION_LENS_META_NAME, accepts_lens,
      "a known model and projection, 14 finite coefficients that suit the model, and three "
      "matrices that are finite "
      "and not singular" },
};

static const MetaKind *
find_kind (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++) {
    if (g_str_equal (name, kinds[i].name))
      return &kinds[i];
  }
  return NULL;
}

gboolean
gst_cuda_vision_api_attach_meta (
    GstBuffer *buffer, const char *name, const GstStructure *fields, GError **error)
{
  const MetaKind *kind = find_kind (name);

  if (!kind) {
    return gst_cuda_vision_api_fail (error, GST_CUDA_VISION_ERROR_INVALID,
        "%s is not a meta that an application can attach", name);
  }
  if (!gst_buffer_is_writable (buffer)) {
    return gst_cuda_vision_api_fail (error, GST_CUDA_VISION_ERROR_INVALID,
        "Attaching a meta needs a writable buffer: see gst_buffer_make_writable()");
  }

  g_autoptr (GstBuffer) scratch = gst_buffer_new ();

  gst_cuda_vision_custom_meta_set (scratch, name, fields);
  if (!kind->accepts (scratch, fields)) {
    return gst_cuda_vision_api_fail (
        error, GST_CUDA_VISION_ERROR_INVALID, "%s needs %s", name, kind->needs);
  }
  if (g_str_equal (name, GST_CUDA_VISION_FEATURES_META_NAME))
    gst_cuda_vision_homography_meta_forget_inliers (buffer);
  gst_cuda_vision_custom_meta_record_corner (
      gst_cuda_vision_custom_meta_set (buffer, name, fields), buffer);
  return TRUE;
}
