/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties of cudastitch itself. Those of its pads are in pad.h. */
#pragma once

#include "cuda/render/stitch/params.h"
#include "gst/elements/stitch/placer.h"

typedef enum {
  GST_CUDA_VISION_CANVAS_AUTO,
  GST_CUDA_VISION_CANVAS_PERSPECTIVE,
  GST_CUDA_VISION_CANVAS_CYLINDRICAL,
  GST_CUDA_VISION_CANVAS_EQUIRECTANGULAR,
} GstCudaVisionCanvasProjection;

typedef enum {
  GST_CUDA_VISION_CANVAS_CONTAIN,
  GST_CUDA_VISION_CANVAS_COVER,
} GstCudaVisionCanvasFit;

/* Plain data, so that each frame can work with a copy. */
typedef struct {
  GstCudaVisionCalibrate calibrate;
  GstCudaVisionCanvasProjection projection;
  GstCudaVisionCanvasFit fit;
  CuvLensTurn turn;
  double fov;
  CuvBlend blend;
  gboolean match_exposure, parallax;
} GstCudaVisionStitchSettings;

extern const GstCudaVisionStitchSettings gst_cuda_vision_stitch_defaults;

CuvFramingSettings gst_cuda_vision_stitch_settings_get_framing (
    const GstCudaVisionStitchSettings *settings);

/* Use it under the element's object lock. */
typedef struct {
  GstCudaVisionStitchSettings settings;
  char *location;
  gboolean qos;
} GstCudaVisionStitchProperties;

/* Installs them as fields of an instance that has its GstCudaVisionStitchProperties at `offset`. */
void gst_cuda_vision_stitch_properties_install (GObjectClass *klass, gsize offset);
