/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows the orientation tag for video-direction=auto. For the streaming thread. */
#pragma once

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

#include "cuda/placement/direction.h"

/* It starts as zeros. The tag of a stream takes precedence over that of its container. */
typedef struct {
  GstVideoOrientationMethod global, stream;
  gboolean has_stream_tag;
  gboolean is_followed; /* downstream has been told that the frames are upright */
} GstCudaVisionOrientation;

/* Reads an event from upstream. With `is_followed`, it removes the orientation tag from *event. */
void gst_cuda_vision_orientation_edit_event (GstCudaVisionOrientation *self, GstEvent **event);

/* Returns the rotation or flip that the property `direction` stands for. If that has changed to or
 * from "auto" since a tag went by, it sends the tag again from `element`, as it should now read. */
CuvDirection gst_cuda_vision_orientation_update (
    GstCudaVisionOrientation *self, GstBaseTransform *element, GstVideoOrientationMethod direction);

/* The same without the update. */
CuvDirection gst_cuda_vision_orientation_resolve (
    const GstCudaVisionOrientation *self, GstVideoOrientationMethod direction);
