/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/timeline.h"

#define FALLBACK_SECONDS (1.0 / 30)

/* An interval between these limits is taken to mean that frames were dropped, which does not count
 * as a discontinuity. */
#define MIN_DROP_FRAMES 1.5
#define MAX_DROP_SECONDS 1.0

double
gst_cuda_vision_timeline_get_duration (
    const GstCudaVisionTimeline *self, GstBuffer *buffer, const GstVideoInfo *info)
{
  if (GST_BUFFER_DURATION_IS_VALID (buffer) && GST_BUFFER_DURATION (buffer) > 0)
    return (double) GST_BUFFER_DURATION (buffer) / GST_SECOND;
  if (info->fps_n > 0)
    return (double) info->fps_d / info->fps_n;
  return self->period > 0 ? self->period : FALLBACK_SECONDS;
}

GstCudaVisionInterval
gst_cuda_vision_timeline_advance (
    GstCudaVisionTimeline *self, GstBuffer *buffer, const GstVideoInfo *info)
{
  const GstClockTime pts = GST_BUFFER_PTS (buffer);
  const double duration = gst_cuda_vision_timeline_get_duration (self, buffer, info);

  /* It is negative in reverse playback. */
  const double elapsed = self->has_pts && GST_CLOCK_TIME_IS_VALID (pts)
      ? (double) GST_CLOCK_DIFF (self->pts, pts) / GST_SECOND
      : 0;
  const gboolean follows_drop = elapsed > MIN_DROP_FRAMES * duration && elapsed <= MAX_DROP_SECONDS;
  const GstCudaVisionInterval interval = { elapsed != 0 ? ABS (elapsed) : duration,
    GST_BUFFER_IS_DISCONT (buffer) && !follows_drop };

  if (!GST_BUFFER_IS_DISCONT (buffer))
    self->period = interval.seconds;
  self->has_pts = GST_CLOCK_TIME_IS_VALID (pts);
  self->pts = pts;
  return interval;
}
