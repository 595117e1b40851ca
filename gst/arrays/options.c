/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/arrays/options.h"

#include "gst/api/error.h"
#include "gst/elements/warp/warp.h"

GBytes *
gst_cuda_vision_arrays_read_options (GstElement *element, GError **error)
{
  GstCudaVisionWarp *warp = GST_CUDA_VISION_WARP (element);
  const GstCudaVisionOptions options = { warp->settings,
    gst_cuda_vision_warp_tensor_get_format (warp) };
  g_autoptr (GError) cause = NULL;

  if (gst_cuda_vision_live_check (&warp->parent.live, &cause))
    return g_bytes_new (&options, sizeof options);
  gst_cuda_vision_api_fail (error, GST_CUDA_VISION_ERROR_INVALID, "%s", cause->message);
  return NULL;
}

CuvDirection
gst_cuda_vision_options_get_direction (
    const GstCudaVisionOptions *self, const GstCudaVisionInput *input)
{
  return self->warp.direction == GST_VIDEO_ORIENTATION_AUTO ? input->orientation
                                                            : (CuvDirection) self->warp.direction;
}

CuvTensor
gst_cuda_vision_options_get_tensor (const GstCudaVisionOptions *self, const CuvArray *array)
{
  const gint64 *size = array->shape + (self->format.layout == CUV_TENSOR_NCHW ? 2 : 1);

  return (CuvTensor){ self->format, { (int) size[1], (int) size[0] }, (int) array->shape[0] };
}
