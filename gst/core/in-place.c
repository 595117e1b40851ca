/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of GstCudaVisionFilter for elements that change their frames in place. */
#include "cuda/render/warp/warp.h"
#include "gst/core/colorimetry.h"
#include "gst/core/filter.h"
#include "gst/core/scope.h"
#include "gst/meta/carry.h"

/* Replaces a frame of HDR or wide gamut by one in the colours of the source pad. */
static gboolean
convert_colours (GstCudaVisionFilter *filter, GstBuffer **buffer, GError **error)
{
  const GstVideoInfo *in = &filter->in.info;
  const GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (in, *buffer);
  const CuvWarpParams params = { { CUV_MATRIX_IDENTITY }, CUV_INTERPOLATION_LINEAR,
    CUV_BORDER_REPLICATE };
  g_autoptr (GstBuffer) output = gst_cuda_vision_port_acquire (&filter->out, error);

  if (!output)
    return FALSE;
  gst_cuda_vision_carry_to_copy (
      output, *buffer, in, visible.w == in->width && visible.h == in->height);

  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (&filter->session, error);
  CuvImage src = gst_cuda_vision_scope_open_frame (&scope, *buffer, in, CUV_ACCESS_READ);
  const CuvImage dst =
      gst_cuda_vision_scope_open_frame (&scope, output, &filter->out.info, CUV_ACCESS_WRITE);

  src.peak_nits = filter->in.peak_nits;
  if (!gst_cuda_vision_scope_end (
          &scope, scope.ok && cuv_warp (filter->session.stream, &dst, &src, &params, NULL, error)))
    return FALSE;
  gst_buffer_replace (buffer, output);
  return TRUE;
}

gboolean
gst_cuda_vision_filter_import_for_writing (
    GstCudaVisionFilter *filter, GstBuffer **buffer, GError **error)
{
  const GstVideoColorimetry *colours = &filter->in.info.colorimetry;

  if (!gst_cuda_vision_port_import (&filter->in, buffer, error)
      || (gst_cuda_vision_colorimetry_exceeds_bt709 (colours)
          && !gst_video_colorimetry_is_equal (colours, &filter->out.info.colorimetry)
          && !convert_colours (filter, buffer, error)))
    return FALSE;
  *buffer = gst_buffer_make_writable (*buffer);
  return TRUE;
}
