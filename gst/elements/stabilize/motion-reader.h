/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads each frame's CuvFrameMotion from its homography meta, timestamp and caps, and decides
 * whether the frame begins a new shot. Use it only from the streaming thread. */
#pragma once

#include <gst/video/video.h>

#include "cuda/motion/stabilize/cadence.h"
#include "cuda/motion/stabilize/smoother.h"
#include "gst/common/timeline.h"
#include "gst/meta/homography.h"

/* Set it to zeros to make the next frame begin a shot. */
typedef struct {
  GstCudaVisionTimeline timeline;
  double stamped_seconds; /* between the last two frames' timestamps */
  gboolean lost_frames;   /* some were dropped between cudahomography and here */

  /* For a fixed reference: how far the last frame's corners lie from it, as a share of the frame's
   * width or height, or infinity if that is not known. It is 0 for other frames. */
  double distance;
  gboolean has_other_size; /* than that reference */

  /*< private >*/
  CuvCadence cadence;
  CuvSize size;
  double aspect;
  guint64 sequence;
  gboolean was_unknown;
  CuvLocalMotion local;
} GstCudaVisionMotionReader;

/* Fails unless the frame has a homography meta of the kind that mode=previous makes or, with
 * `locks`, one with a fixed reference. `motion` may point into the reader. */
gboolean gst_cuda_vision_motion_reader_read (GstCudaVisionMotionReader *reader, GstBuffer *buffer,
    const GstVideoInfo *info, gboolean locks, CuvFrameMotion *motion, GError **error);
