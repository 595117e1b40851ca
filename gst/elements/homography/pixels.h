/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudahomography without a detector: gives frames to a pixel tracker, and holds them until their
 * motion is known. The functions are for the streaming thread. */
#pragma once

#include "cuda/motion/register/pixel-tracker.h"
#include "gst/core/port.h"
#include "gst/detect/mask.h"

/* It starts as zeros, and must be cleared before the session closes. */
typedef struct {
  GQueue frames;

  /*< private >*/
  CuvPixelTracker *tracker;
  GstCudaVisionMask mask;
} GstCudaVisionPixelQueue;

void gst_cuda_vision_pixel_queue_clear (GstCudaVisionPixelQueue *self);

/* Drops the frames that are held. */
void gst_cuda_vision_pixel_queue_flush (GstCudaVisionPixelQueue *self);

typedef struct {
  CuvTracker *tracker; /* the same for every frame */
  CuvTrackSettings settings;
  CuvMaskParams mask;
  gboolean follows_break;
} GstCudaVisionPixelJob;

/* Queues the work on a frame in any memory, and on success takes it. */
gboolean gst_cuda_vision_pixel_queue_push (GstCudaVisionPixelQueue *self, GstCudaVisionPort *port,
    const GstCudaVisionPixelJob *job, GstBuffer **buffer, GError **error);

/* Waits for the oldest frame's motion, and hands the frame to the caller, after a failure too.
 * `local` is as in cuv_pixel_tracker_finish(). */
gboolean gst_cuda_vision_pixel_queue_pop (GstCudaVisionPixelQueue *self, GstBuffer **buffer,
    CuvPixelResult *result, CuvLocalMotion *local, GError **error);
