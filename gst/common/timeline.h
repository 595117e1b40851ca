/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the time between consecutive frames, and a stream's discontinuities, from the
 * timestamps. */
#pragma once

#include <gst/video/video.h>

/* It starts as zeros. */
typedef struct {
  gboolean has_pts;
  GstClockTime pts;
  double period; /* the seconds between the last two frames */
} GstCudaVisionTimeline;

typedef struct {
  double seconds; /* since the frame before; above 0 */

  /* The buffer is marked as a discontinuity, and not merely because a few frames before it were
   * dropped, as for quality of service. */
  gboolean is_break;
} GstCudaVisionInterval;

GstCudaVisionInterval gst_cuda_vision_timeline_advance (
    GstCudaVisionTimeline *timeline, GstBuffer *buffer, const GstVideoInfo *info);

/* The seconds that a frame lasts, by its own duration or else by the frame rate. Failing both, it
 * is the time since the frame before, or a thirtieth of a second. */
double gst_cuda_vision_timeline_get_duration (
    const GstCudaVisionTimeline *timeline, GstBuffer *buffer, const GstVideoInfo *info);
