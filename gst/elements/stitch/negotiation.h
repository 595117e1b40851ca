/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the output's rate and caps. The rate is needed before any frame is selected, and the size
 * is known only afterwards, so these are two steps. The functions are for the streaming thread. */
#pragma once

#include "cuda/geometry/cameras.h"
#include "cuda/geometry/coordinates.h"
#include "gst/core/port.h"

/* As a rate, 0/1 stands for a variable one, or for a still image. */
typedef struct {
  int n, d;
} GstCudaVisionFraction;

/* The caps that the output should have, as far as downstream allows. It starts as zeros. */
typedef struct {
  GstCaps *format; /* the caps of the camera whose format it follows */
  GstCudaVisionFraction rate;
  CuvSize size; /* in square pixels */
} GstCudaVisionPreferredCaps;

/* Gives GST_CUDA_VISION_USUAL_RATE for a variable rate. */
GstCudaVisionFraction gst_cuda_vision_rate_or_default (GstCudaVisionFraction rate);

void gst_cuda_vision_preferred_caps_clear (GstCudaVisionPreferredCaps *self);

/* Takes the highest rate of the cameras, and the format in which they lose the least. `inputs` has
 * NULL for a camera without caps. */
void gst_cuda_vision_preferred_caps_follow_inputs (
    GstCudaVisionPreferredCaps *self, GstCaps *const inputs[CUV_MAX_CAMERAS]);

/* The nearest rate that downstream of `out` takes. */
GstCudaVisionFraction gst_cuda_vision_preferred_caps_choose_rate (
    const GstCudaVisionPreferredCaps *self, GstCudaVisionPort *out);

/* Whether downstream of `out` takes one size only. */
gboolean gst_cuda_vision_stitch_size_is_fixed (GstCudaVisionPort *out);

/* Returns fixed caps, or NULL if downstream takes none. `format` and `size` must be set. */
GstCaps *gst_cuda_vision_preferred_caps_choose_caps (
    const GstCudaVisionPreferredCaps *self, GstCudaVisionPort *out);
