/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plugin's side of gst/cudavision/arrays.h, which documents each function. */
#pragma once

#include "gst/cudavision/arrays.h"

#define GST_CUDA_VISION_ARRAY_FUNCTION(name) \
  __typeof__ (*((GstCudaVisionArrayTable *) NULL)->name) gst_cuda_vision_arrays_##name

/* Publishes the table. Call it once, when the plugin loads. */
void gst_cuda_vision_arrays_register (void);

GST_CUDA_VISION_ARRAY_FUNCTION (find_default_device);
GST_CUDA_VISION_ARRAY_FUNCTION (allocate);
GST_CUDA_VISION_ARRAY_FUNCTION (hand_over);
GST_CUDA_VISION_ARRAY_FUNCTION (copy);
GST_CUDA_VISION_ARRAY_FUNCTION (reduce_to_levels);
GST_CUDA_VISION_ARRAY_FUNCTION (copy_frame);
GST_CUDA_VISION_ARRAY_FUNCTION (import_frame);
GST_CUDA_VISION_ARRAY_FUNCTION (read_options);
GST_CUDA_VISION_ARRAY_FUNCTION (warp);
GST_CUDA_VISION_ARRAY_FUNCTION (to_tensor);
GST_CUDA_VISION_ARRAY_FUNCTION (crop);
GST_CUDA_VISION_ARRAY_FUNCTION (describe_crops);
GST_CUDA_VISION_ARRAY_FUNCTION (match);
GST_CUDA_VISION_ARRAY_FUNCTION (read_regions);
