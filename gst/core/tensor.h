/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tensors as an element's output: their properties, their caps and their buffers. */
#pragma once

#include "cuda/render/warp/tensor.h"
#include "gst/core/session.h"

/* NNStreamer's caps for buffers that each hold one tensor, without a header. */
#define GST_CUDA_VISION_TENSOR_CAPS                            \
  "other/tensors, format=(string)static, num_tensors=(int)1, " \
  "framerate=(fraction)[0/1, 2147483647/1]"

/* Use it under the element's object lock. */
typedef struct {
  CuvTensor tensor; /* without data. A side is 0 if the element chooses it */
  char *mean_text, *std_text;
} GstCudaVisionTensorProperties;

/* Installs width, height, dtype, layout, channels, mean and std as fields, with the struct at
 * `offset`. `default_side` is 0 for an element that can choose the size. */
void gst_cuda_vision_tensor_properties_install (
    GObjectClass *klass, gsize offset, int default_side);
void gst_cuda_vision_tensor_properties_init (GstCudaVisionTensorProperties *self, int default_side);
void gst_cuda_vision_tensor_properties_clear (GstCudaVisionTensorProperties *self);

/* `field` counts from the start of `self`. An invalid value sets `error` and changes nothing. */
void gst_cuda_vision_tensor_properties_set (
    GstCudaVisionTensorProperties *self, gsize field, const GValue *value, GError **error);

GstCaps *gst_cuda_vision_tensor_to_caps (const CuvTensor *tensor, int fps_n, int fps_d);
gboolean gst_cuda_vision_tensors_have_same_caps (const CuvTensor *a, const CuvTensor *b);

/* Returns a buffer for the tensor on the session's device. *allocator is as in array.h. Retire it
 * when the tensor's size changes too. */
GstBuffer *gst_cuda_vision_tensor_new_buffer (const CuvTensor *tensor,
    GstCudaVisionSession *session, GstAllocator **allocator, GError **error);
