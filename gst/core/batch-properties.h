/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties that cudabatchtensor and cudacroptensor share. */
#pragma once

#include "cuda/render/batch/batch.h"
#include "gst/core/sampling-properties.h"
#include "gst/core/tensor.h"

/* Plain data, so that each batch can work with a consistent copy. */
typedef struct {
  CuvTensor tensor;
  CuvWarpParams sampling;
  CuvFitMode fit;
  GstVideoOrientationMethod direction;
} GstCudaVisionBatchSettings;

/* Use it under the element's object lock. batch-size is `tensor.tensor.n_slots`, and each element
 * installs it with its own meaning. */
typedef struct {
  GstCudaVisionTensorProperties tensor;
  CuvWarpParams sampling;
  CuvFitMode fit;
  GstVideoOrientationMethod direction;
} GstCudaVisionBatchProperties;

/* These are as in tensor.h. */
void gst_cuda_vision_batch_properties_install (GObjectClass *klass, gsize offset, int default_side);
void gst_cuda_vision_batch_properties_init (GstCudaVisionBatchProperties *self, int default_side);
void gst_cuda_vision_batch_properties_set (
    GstCudaVisionBatchProperties *self, gsize field, const GValue *value, GError **error);

/* For the publish function of live.h. On an error it leaves `settings` as they are. */
gboolean gst_cuda_vision_batch_properties_publish (
    const GstCudaVisionBatchProperties *self, GstCudaVisionBatchSettings *settings, GError **error);
