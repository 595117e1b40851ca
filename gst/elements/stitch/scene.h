/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The cameras and the settings of one output frame, as the element hands them to the placer. */
#pragma once

#include <gst/video/video.h>

#include "cuda/rig/framing.h"
#include "cuda/rig/lenses.h"

typedef enum {
  GST_CUDA_VISION_CALIBRATE_ONCE,
  GST_CUDA_VISION_CALIBRATE_CONTINUOUS,
  GST_CUDA_VISION_CALIBRATE_OFF,
} GstCudaVisionCalibrate;

/* One sink pad at one moment. All pointers are borrowed. */
typedef struct {
  GstPad *pad; /* NULL if there is none with this number */

  CuvPlacement placement;
  CuvLensKind lens_kind;

  /* The frame is on the session's device. It is NULL, and the rest unset, while the camera has
   * none: it has not started, has stalled or has ended. */
  GstBuffer *frame;
  const GstVideoInfo *info;
  guint16 peak_nits;      /* as in CuvImage */
  CuvSize size;           /* of the visible region */
  CuvDirection direction; /* by the orientation tag */
  CuvLensParams lens;
  GBytes *mask; /* of that size, as in cuda/features/mask.h, or NULL */
} GstCudaVisionStitchInput;

/* All that one output frame is made from. */
typedef struct {
  GstCudaVisionStitchInput input[CUV_MAX_CAMERAS]; /* by the pad's number */
  GstCudaVisionCalibrate calibrate;
  CuvFramingSettings framing;
  double seconds; /* since the output frame before; always finite, and 0 or more */
} GstCudaVisionStitchScene;
