/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/lens.h"

#include "gst/common/format.h"

#define META_NAME GST_CUDA_VISION_LENS_META_NAME

void
gst_cuda_vision_lens_meta_fill (GstStructure *fields, const CuvLensParams *params)
{
  gst_structure_set (fields, "model", G_TYPE_STRING, cuv_lens_model_names[params->model],
      "projection", G_TYPE_STRING, cuv_view_projection_names[params->projection], NULL);
  gst_cuda_vision_custom_meta_set_doubles (fields, "camera-matrix", params->camera.m, 9);
  gst_cuda_vision_custom_meta_set_doubles (
      fields, "distortion", params->distortion, CUV_MAX_DISTORTION);
  gst_cuda_vision_custom_meta_set_doubles (fields, "rotation", params->rotation.m, 9);
  gst_cuda_vision_custom_meta_set_doubles (fields, "new-camera-matrix", params->new_camera.m, 9);
}

/* Returns -1 if the field is none of the names. */
static int
find_name (const GstStructure *fields, const char *field, const char *const *names, int count)
{
  const char *name = gst_structure_get_string (fields, field);

  while (--count >= 0 && !(name && g_strcmp0 (name, names[count]) == 0))
    continue;
  return count;
}

static gboolean
get_matrix (const GstStructure *fields, const char *name, CuvMatrix *matrix)
{
  return gst_cuda_vision_custom_meta_get_doubles (fields, name, matrix->m, 9)
      && cuv_matrix_check (matrix, NULL);
}

CuvLensParams
gst_cuda_vision_lens_meta_read (const GstStructure *fields)
{
  const int model =
      find_name (fields, "model", cuv_lens_model_names, G_N_ELEMENTS (cuv_lens_model_names));
  const int projection = find_name (
      fields, "projection", cuv_view_projection_names, G_N_ELEMENTS (cuv_view_projection_names));
  CuvLensParams params = { model, .projection = projection };

  if (model > CUV_LENS_NONE && projection >= 0
      && get_matrix (fields, "camera-matrix", &params.camera)
      && gst_cuda_vision_custom_meta_get_doubles (
          fields, "distortion", params.distortion, CUV_MAX_DISTORTION)
      && cuv_lens_check_distortion (model, params.distortion, NULL)
      && get_matrix (fields, "rotation", &params.rotation)
      && get_matrix (fields, "new-camera-matrix", &params.new_camera))
    return params;
  return (CuvLensParams){ CUV_LENS_NONE };
}

void
gst_cuda_vision_lens_meta_set (
    GstBuffer *buffer, const GstVideoInfo *info, const CuvLensParams *params)
{
  gst_cuda_vision_lens_meta_fill (
      gst_cuda_vision_custom_meta_add (buffer, META_NAME, info), params);
}

CuvLensParams
gst_cuda_vision_lens_meta_get (GstBuffer *buffer, const GstVideoInfo *info)
{
  const GstStructure *fields = gst_cuda_vision_custom_meta_find (buffer, META_NAME, NULL);

  if (fields && gst_cuda_vision_custom_meta_find (buffer, META_NAME, info))
    return gst_cuda_vision_lens_meta_read (fields);
  if (!fields || !gst_buffer_get_video_crop_meta (buffer))
    return (CuvLensParams){ CUV_LENS_NONE };

  const GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (info, buffer);
  const GstVideoRectangle recorded = gst_cuda_vision_custom_meta_get_region (fields, visible);
  const CuvMatrix crop = { { 1, 0, (double) recorded.x - visible.x, 0, 1,
      (double) recorded.y - visible.y, 0, 0, 1 } };
  CuvLensParams params = gst_cuda_vision_lens_meta_read (fields);

  if (recorded.w < visible.w || recorded.h < visible.h)
    return (CuvLensParams){ CUV_LENS_NONE };
  cuv_lens_move (&params, &crop);
  return params;
}

void
gst_cuda_vision_lens_meta_move (GstBuffer *dst, const GstVideoInfo *dst_info, GstBuffer *src,
    const GstVideoInfo *src_info, const CuvMatrix *matrix)
{
  CuvLensParams params = gst_cuda_vision_lens_meta_get (src, src_info);

  if (matrix && params.model != CUV_LENS_NONE) {
    cuv_lens_move (&params, matrix);
    gst_cuda_vision_lens_meta_set (dst, dst_info, &params);
  } else if (gst_buffer_get_custom_meta (src, META_NAME)) {
    gst_cuda_vision_custom_meta_add (dst, META_NAME, dst_info);
  }
}
