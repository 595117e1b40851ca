/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The function table of the public API, and its functions that read metas. */
#include "gst/api/api.h"

#include <string.h>

#include "gst/api/error.h"
#include "gst/cudavision/table.h"
#include "gst/memory/memory.h"
#include "gst/meta/features.h"
#include "gst/meta/homography.h"
#include "gst/meta/lens.h"
#include "gst/meta/warp.h"

G_STATIC_ASSERT (sizeof (GstCudaVisionKeypoint) == sizeof (CuvKeypoint));
G_STATIC_ASSERT (
    G_SIZEOF_MEMBER (GstCudaVisionLensInfo, distortion) == CUV_MAX_DISTORTION * sizeof (double));
G_STATIC_ASSERT ((int) GST_CUDA_VISION_PROJECTION_CYLINDRICAL == (int) CUV_VIEW_CYLINDRICAL);
G_STATIC_ASSERT (
    (int) GST_CUDA_VISION_PROJECTION_EQUIRECTANGULAR == (int) CUV_VIEW_EQUIRECTANGULAR);

/* Returns the `info` with which a meta is checked against the visible region. The caps are not
 * known here, but a crop meta gives that region without them, so a placeholder will do. Without a
 * crop meta it returns NULL, which skips the check. */
static const GstVideoInfo *
get_info_if_cropped (GstBuffer *buffer)
{
  static const GstVideoInfo placeholder;
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);

  return crop && crop->width > 0 && crop->height > 0 ? &placeholder : NULL;
}

static gboolean
fail_for_missing_meta (GError **error, const char *meta, const char *element)
{
  return gst_cuda_vision_api_fail (error, GST_CUDA_VISION_ERROR_NO_META,
      "The buffer has no %s. %s attaches it, and a later warp, scale or crop voids it", meta,
      element);
}

static gboolean
read_features (GstBuffer *buffer, GstCudaVisionFeaturesInfo *info, GError **error)
{
  GstCudaVisionFeatures features;
  const GstStructure *fields =
      gst_cuda_vision_features_get (buffer, get_info_if_cropped (buffer), &features);

  if (!fields) {
    return fail_for_missing_meta (
        error, GST_CUDA_VISION_FEATURES_META_NAME, "cudasurf or cudasift");
  }

  info->count = features.count;
  info->truncated = features.truncated;
  info->descriptor_size = features.descriptor_size;
  info->keypoints = features.keypoints;
  info->descriptors = features.descriptors;
  info->detector = gst_structure_get_string (fields, "detector");
  info->mask = gst_cuda_vision_custom_meta_peek_buffer (fields, "mask");
  info->fields = fields;
  gst_structure_get_int (fields, "picture-width", &info->width);
  gst_structure_get_int (fields, "picture-height", &info->height);
  return TRUE;
}

static gboolean
read_homography (GstBuffer *buffer, GstCudaVisionHomographyInfo *info, GError **error)
{
  GstCudaVisionRegistration registration;

  if (!gst_cuda_vision_homography_meta_get (buffer, get_info_if_cropped (buffer), &registration))
    return fail_for_missing_meta (error, GST_CUDA_VISION_HOMOGRAPHY_META_NAME, "cudahomography");

  info->valid = registration.result.valid;
  memcpy (info->matrix, registration.result.matrix.m, sizeof info->matrix);
  info->matches = registration.result.matches;
  info->inliers = registration.result.inliers;
  info->error = registration.result.error;
  info->reference_width = registration.reference.width;
  info->reference_height = registration.reference.height;
  info->uncertainty = registration.result.uncertainty;
  info->coverage = registration.result.coverage;
  info->cut = gst_cuda_vision_registration_is_cut (&registration);
  info->reference_kind = registration.kind;
  info->reference_par_n = registration.reference_par_n;
  info->reference_par_d = registration.reference_par_d;
  info->sequence = registration.sequence;
  info->inlier_flags = registration.inlier_flags;
  return TRUE;
}

static gboolean
read_lens (GstBuffer *buffer, GstCudaVisionLensInfo *info, GError **error)
{
  const CuvLensParams lens = gst_cuda_vision_lens_meta_get (buffer, get_info_if_cropped (buffer));

  if (lens.model == CUV_LENS_NONE)
    return fail_for_missing_meta (error, GST_CUDA_VISION_LENS_META_NAME, "cudalens");

  info->model = (GstCudaVisionLensModel) (lens.model - CUV_LENS_PINHOLE);
  info->projection = (GstCudaVisionProjection) lens.projection;
  memcpy (info->camera_matrix, lens.camera.m, sizeof info->camera_matrix);
  memcpy (info->distortion, lens.distortion, sizeof info->distortion);
  memcpy (info->rotation, lens.rotation.m, sizeof info->rotation);
  memcpy (info->new_camera_matrix, lens.new_camera.m, sizeof info->new_camera_matrix);
  return TRUE;
}

static gboolean
read_warp (GstBuffer *buffer, GstCudaVisionWarpInfo *info, GError **error)
{
  CuvMap map;
  CuvMesh mesh;

  if (!gst_cuda_vision_warp_meta_get (buffer, get_info_if_cropped (buffer), &map, &mesh))
    return fail_for_missing_meta (error, GST_CUDA_VISION_WARP_META_NAME, "cudawarpperspective");
  gst_cuda_vision_api_describe_warp (info, &map);
  return TRUE;
}

void
gst_cuda_vision_api_register (void)
{
  static const GstCudaVisionTable table = {
    .read_features = read_features,
    .read_homography = read_homography,
    .view_new = gst_cuda_vision_api_view_new,
    .view_begin = gst_cuda_vision_api_view_begin,
    .view_end = gst_cuda_vision_api_view_end,
    .view_free = gst_cuda_vision_api_view_free,
    .wrap_frame = gst_cuda_vision_api_wrap_frame,
    .read_warp = read_warp,
    .warp_points = gst_cuda_vision_api_warp_points,
    .warp_boxes = gst_cuda_vision_api_warp_boxes,
    .read_lens = read_lens,
    .attach_meta = gst_cuda_vision_api_attach_meta,
    .read_batch = gst_cuda_vision_api_read_batch,
    .read_slot = gst_cuda_vision_api_read_slot,
    .add_region = gst_cuda_vision_api_add_region,
  };

  g_type_set_qdata (GST_TYPE_CUDA_VISION_ALLOCATOR,
      g_quark_from_static_string (GST_CUDA_VISION_TABLE_KEY), (gpointer) &table);
}
