/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/warp/steering.h"

#include "gst/common/format.h"

gboolean
gst_cuda_vision_steering_update (GstCudaVisionSteering *self, GstBuffer *buffer,
    const GstVideoInfo *info, GstCudaVisionOnLost on_lost)
{
  GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (info, buffer);
  const CuvSize frame = { visible.w, visible.h };
  GstCudaVisionRegistration meta;

  if (!gst_cuda_vision_homography_meta_get (buffer, info, &meta)) {
    meta = (GstCudaVisionRegistration){
      .reference = self->reference, .reference_par_n = self->par_n, .reference_par_d = self->par_d
    };
  } else {
    self->is_fixed = meta.kind == GST_CUDA_VISION_REFERENCE_FIXED;
  }

  /* A matrix that was found for other sizes is not worth holding. */
  gboolean holds = on_lost == GST_CUDA_VISION_ON_LOST_HOLD && cuv_size_equal (frame, self->frame)
      && cuv_size_equal (meta.reference, self->reference);

  if (meta.result.valid)
    self->map = cuv_map_from_view (&meta.result.matrix, frame);
  else if (!holds)
    self->map = CUV_MATRIX_IDENTITY;

  self->mesh = meta.result.valid ? meta.mesh : (CuvMesh){ 0 };
  self->bars =
      meta.result.valid && cuv_size_equal (frame, meta.reference) ? meta.bars : (CuvSize){ 0 };
  self->frame = frame;
  self->reference = meta.reference;
  self->par_n = meta.reference_par_n;
  self->par_d = meta.reference_par_d;
  return meta.result.valid || on_lost != GST_CUDA_VISION_ON_LOST_DROP;
}

void
gst_cuda_vision_steering_flush (GstCudaVisionSteering *self)
{
  self->map = CUV_MATRIX_IDENTITY;
}
