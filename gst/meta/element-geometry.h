/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How GStreamer's own elements move the picture. Before 1.28 most of them drop a meta without
 * telling it why, so this reads their caps and properties instead. */
#pragma once

#include <gst/video/video.h>

#include "cuda/geometry/geometry.h"

/* Maps a frame's pixels to those of the same frame further downstream, with pixel centres at
 * integers. */
typedef struct {
  CuvMatrix matrix;
  CuvSize input;
} GstCudaVisionGeometry;

typedef enum {
  GST_CUDA_VISION_GEOMETRY_KNOWN,
  GST_CUDA_VISION_GEOMETRY_UNKNOWN, /* nothing is known of what the element does */
  GST_CUDA_VISION_GEOMETRY_CHANGED, /* its present settings do not give that frame's size */
} GstCudaVisionGeometryState;

/* Extends `geometry`, which starts at the pad `src` of an element, back to its pad `sink`. Any
 * thread may call it. */
GstCudaVisionGeometryState gst_cuda_vision_geometry_extend (
    GstCudaVisionGeometry *geometry, GstElement *element, GstPad *sink, GstPad *src);

/* The part of its output in which a scaler with `add-borders` puts the picture. */
CuvRect gst_cuda_vision_geometry_fit (const GstVideoInfo *in, const GstVideoInfo *out);
