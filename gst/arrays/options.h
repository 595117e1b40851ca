/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The settings of a call. An element parses them, so they mean just what its properties do. */
#pragma once

#include "cuda/render/warp/tensor.h"
#include "gst/arrays/call.h"
#include "gst/elements/warp/properties.h"

struct GstCudaVisionOptions {
  GstCudaVisionWarpSettings warp;
  CuvTensorFormat format;
};

CuvDirection gst_cuda_vision_options_get_direction (
    const GstCudaVisionOptions *self, const GstCudaVisionInput *input);

/* The result has no data. */
CuvTensor gst_cuda_vision_options_get_tensor (
    const GstCudaVisionOptions *self, const CuvArray *array);
