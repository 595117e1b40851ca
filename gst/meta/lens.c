/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/lens.h"

#include "gst/common/format.h"

#define META_NAME GST_CUDA_VISION_LENS_META_NAME

void
gst_cuda_vision_lens_meta_set (
    GstBuffer *buffer, const GstVideoInfo *info, const CuvLensParams *params)
{
  gst_cuda_vision_lens_fields_write (
      gst_cuda_vision_custom_meta_add (buffer, META_NAME, info), params);
}

CuvLensParams
gst_cuda_vision_lens_meta_get (GstBuffer *buffer, const GstVideoInfo *info)
{
  const GstStructure *fields = gst_cuda_vision_custom_meta_find (buffer, META_NAME, info);

  if (fields)
    return gst_cuda_vision_lens_fields_read (fields);
  if (gst_buffer_get_video_crop_meta (buffer))
    fields = gst_cuda_vision_custom_meta_find (buffer, META_NAME, NULL);
  if (!fields)
    return (CuvLensParams){ CUV_LENS_NONE };

  const GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (info, buffer);
  const GstVideoRectangle recorded = gst_cuda_vision_custom_meta_get_region (fields, visible);
  const CuvMatrix crop = { { 1, 0, (double) recorded.x - visible.x, 0, 1,
      (double) recorded.y - visible.y, 0, 0, 1 } };
  CuvLensParams params = gst_cuda_vision_lens_fields_read (fields);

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
