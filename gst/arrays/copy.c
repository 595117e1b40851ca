/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies of arrays and frames, to and from a device. */
#include "cuda/render/array/array.h"
#include "gst/arrays/call.h"
#include "gst/memory/frame.h"

gboolean
gst_cuda_vision_arrays_copy (const GstCudaVisionPlace *place, const GstCudaVisionPicture *dst,
    const GstCudaVisionPicture *src, GError **error)
{
  GstCudaVisionCall call;
  CuvArray items;

  if (gst_cuda_vision_call_begin (&call, place)
      && gst_cuda_vision_call_open_array (&call, &dst->array, CUV_ACCESS_WRITE)
      && gst_cuda_vision_call_stage (&call, src, &dst->array, &items))
    gst_cuda_vision_call_write_picture (&call, dst, &items);
  return gst_cuda_vision_call_end (&call, error);
}

gboolean
gst_cuda_vision_arrays_reduce_to_levels (const GstCudaVisionPlace *place,
    const GstCudaVisionPicture *dst, const GstCudaVisionPicture *src, GError **error)
{
  GstCudaVisionCall call;
  CuvArray items;

  if (gst_cuda_vision_call_begin (&call, place)
      && gst_cuda_vision_call_open_array (&call, &dst->array, CUV_ACCESS_WRITE)
      && gst_cuda_vision_call_stage (&call, src, &dst->array, &items)) {
    g_autoptr (CuvBlock) scratch = NULL;

    cuv_array_reduce_to_levels (
        call.stream, &dst->array.items, &items, src->is_planar, &scratch, &call.error);
  }
  return gst_cuda_vision_call_end (&call, error);
}

gboolean
gst_cuda_vision_arrays_copy_frame (
    gint device_id, GstBuffer *dst, GstBuffer *src, const GstVideoInfo *info, GError **error)
{
  const GstCudaVisionPlace place = { device_id };
  GstCudaVisionFrame to, from;
  GstCudaVisionCall call;

  if (gst_cuda_vision_call_begin (&call, &place)
      && gst_cuda_vision_frame_open (
          &from, src, info, NULL, call.stream, CUV_ACCESS_READ, &call.error)) {
    if (gst_cuda_vision_frame_open (
            &to, dst, info, NULL, call.stream, CUV_ACCESS_WRITE, &call.error)) {
      gst_cuda_vision_frame_copy (&to, &from, &call.error);
      gst_cuda_vision_frame_close (&to, &call.error);
    }
    gst_cuda_vision_frame_close (&from, &call.error);
  }
  return gst_cuda_vision_call_end (&call, error);
}

GstBuffer *
gst_cuda_vision_arrays_import_frame (
    gint device_id, GstBuffer *frame, GstCaps *caps, GError **error)
{
  const GstCudaVisionPlace place = { device_id };
  g_autoptr (GstBuffer) copy = gst_buffer_ref (frame);
  GstCudaVisionCall call;

  if (gst_cuda_vision_call_begin (&call, &place)) {
    g_auto (GstCudaVisionPort) port = { 0 };

    if (gst_cuda_vision_call_init_port (&call, &port, caps))
      gst_cuda_vision_port_copy (&port, &copy, &call.error);
  }
  return gst_cuda_vision_call_end (&call, error) ? g_steal_pointer (&copy) : NULL;
}
