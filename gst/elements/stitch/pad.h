/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A sink pad of cudastitch: its mask, and the frame that it shows for each output time. */
#pragma once

#include "cuda/rig/lenses.h"
#include "gst/core/aggregator-pad.h"
#include "gst/detect/mask-location.h"

#define GST_TYPE_CUDA_VISION_STITCH_PAD (gst_cuda_vision_stitch_pad_get_type ())
G_DECLARE_FINAL_TYPE (GstCudaVisionStitchPad, gst_cuda_vision_stitch_pad, GST,
    CUDA_VISION_STITCH_PAD, GstCudaVisionAggregatorPad)

struct _GstCudaVisionStitchPad {
  GstCudaVisionAggregatorPad parent;

  GstCudaVisionMaskLocation mask_location;
  CuvLensKind lens_kind; /* under the object lock */

  /*< private >*/
  /* Under the object lock, since a flush drops the frame from another thread. */
  GstCudaVisionArrival shown;
  gboolean repeats_after_eos;
  guint64 max_repeat;

  /* For the streaming thread. */
  GstClockTime silence; /* for how long no new frame has come or been waiting */
};

/* These two select the frame for the running times from `start` to `end`. The first takes the
 * frames that end earlier, and returns FALSE if the pad is then waiting for more. The second takes
 * the next frame if it starts in time, and returns FALSE if the camera has ended. */
gboolean gst_cuda_vision_stitch_pad_catch_up (GstCudaVisionStitchPad *self, GstClockTime start);
gboolean gst_cuda_vision_stitch_pad_select (
    GstCudaVisionStitchPad *self, GstClockTime start, GstClockTime end);

/* Whether the slot of that duration, which has just been selected for, is the first for which the
 * camera has been silent too long. */
gboolean gst_cuda_vision_stitch_pad_falls_silent (
    GstCudaVisionStitchPad *self, GstClockTime duration);

/* Returns a copy of the selected frame, whose buffer may be NULL. Any thread. */
GstCudaVisionArrival gst_cuda_vision_stitch_pad_get_shown (GstCudaVisionStitchPad *self);
