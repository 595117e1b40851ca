/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/batch-properties.h"

#include "gst/common/properties.h"

#define FIELD(member) offsetof (GstCudaVisionBatchProperties, member)

void
gst_cuda_vision_batch_properties_install (GObjectClass *klass, gsize offset, int default_side)
{
  gst_cuda_vision_tensor_properties_install (klass, offset + FIELD (tensor), default_side);
  gst_cuda_vision_sampling_properties_install (klass, offset + FIELD (sampling));
  gst_cuda_vision_field_install (klass, offset + FIELD (fit), gst_cuda_vision_new_fit_spec ());
  gst_cuda_vision_field_install (klass, offset + FIELD (direction),
      gst_cuda_vision_new_direction_spec (GST_VIDEO_ORIENTATION_AUTO));
}

void
gst_cuda_vision_batch_properties_init (GstCudaVisionBatchProperties *self, int default_side)
{
  gst_cuda_vision_tensor_properties_init (&self->tensor, default_side);
  self->sampling = GST_CUDA_VISION_DEFAULT_SAMPLING;
  self->direction = GST_VIDEO_ORIENTATION_AUTO;
}

void
gst_cuda_vision_batch_properties_set (
    GstCudaVisionBatchProperties *self, gsize field, const GValue *value, GError **error)
{
  if (field < FIELD (sampling))
    gst_cuda_vision_tensor_properties_set (&self->tensor, field - FIELD (tensor), value, error);
  else if (field != FIELD (direction) || gst_cuda_vision_check_direction (value, error))
    gst_cuda_vision_field_set (self, field, value);
}

gboolean
gst_cuda_vision_batch_properties_publish (
    const GstCudaVisionBatchProperties *self, GstCudaVisionBatchSettings *settings, GError **error)
{
  if (!cuv_tensor_format_check (&self->tensor.tensor.format, error))
    return FALSE;
  *settings = (GstCudaVisionBatchSettings){ self->tensor.tensor, self->sampling, self->fit,
    self->direction };
  return TRUE;
}
