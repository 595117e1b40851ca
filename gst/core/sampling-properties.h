/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties that say how an input is sampled, which the warp and the tensor elements share. */
#pragma once

#include <gst/video/video.h>

#include "cuda/render/warp/params.h"

#define GST_CUDA_VISION_DEFAULT_SAMPLING                     \
  ((CuvWarpParams){ .interpolation = CUV_INTERPOLATION_AUTO, \
      .border = CUV_BORDER_CONSTANT,                         \
      .border_argb = 0xff000000u })

/* Installs interpolation, border-mode and border-color as fields (see gst/common/properties.h),
 * with a CuvWarpParams at `offset`. */
void gst_cuda_vision_sampling_properties_install (GObjectClass *klass, gsize offset);

GParamSpec *gst_cuda_vision_new_fit_spec (void);
GParamSpec *gst_cuda_vision_new_direction_spec (GstVideoOrientationMethod default_value);

/* Refuses the value "custom" of video-direction. */
gboolean gst_cuda_vision_check_direction (const GValue *value, GError **error);
