/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frames that cudabatchtensor has taken from its pads, and the tensor that it makes of the
 * oldest of them. The functions are for the streaming thread, unless they say otherwise. */
#pragma once

#include "gst/core/aggregator.h"
#include "gst/core/batch-properties.h"

/* The most frames of one camera that wait in a decoder's memory. Further ones are copied, since a
 * decoder has few surfaces. */
#define GST_CUDA_VISION_BATCH_HELD_FRAMES 2

typedef struct GstCudaVisionCollector GstCudaVisionCollector;

GstCudaVisionCollector *gst_cuda_vision_collector_new (GstCudaVisionSession *session);
void gst_cuda_vision_collector_free (GstCudaVisionCollector *self);

/* Drops the frames, for a flush. `stop` also frees all that is on the device. */
void gst_cuda_vision_collector_flush (GstCudaVisionCollector *self);
void gst_cuda_vision_collector_stop (GstCudaVisionCollector *self);

/* Takes a pad's next frame, if that starts before the running time `before`. Its timeout counts
 * from `now`. Any thread. */
gboolean gst_cuda_vision_collector_take (GstCudaVisionCollector *self,
    GstCudaVisionAggregatorPad *pad, GstClockTime before, GstClockTime now);

/* Whether a frame has been taken and not yet imported. */
gboolean gst_cuda_vision_collector_has_taken (GstCudaVisionCollector *self);

/* Brings the frames that were taken to the device, and drops those that are bad. With `keeps`, none
 * remains in a decoder's memory. It also forgets the cameras that are not among `pads`. */
gboolean gst_cuda_vision_collector_import (
    GstCudaVisionCollector *self, const GPtrArray *pads, gboolean keeps, GError **error);

/* What is known of the frames that are imported. */
typedef struct {
  guint count;

  /* Of the oldest, if there is one. */
  GstClockTime taken_at, period;
  CuvSize size; /* after the rotation that `direction` asks for */
} GstCudaVisionBacklog;

GstCudaVisionBacklog gst_cuda_vision_collector_get_backlog (
    GstCudaVisionCollector *self, GstVideoOrientationMethod direction);

/* Makes a batch of the oldest frames, with its meta. Its timestamp is the earliest running time
 * among them. Returns NULL without an error if all of them proved bad. */
GstBuffer *gst_cuda_vision_collector_make_batch (GstCudaVisionCollector *self,
    const GstCudaVisionBatchSettings *settings, gboolean keeps, GError **error);

/* Posts an error at the end of a stream in which no camera had a usable frame. */
void gst_cuda_vision_collector_end_stream (GstCudaVisionCollector *self);
