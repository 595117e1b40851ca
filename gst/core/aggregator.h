/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCudaVisionAggregator is the base class of the elements with many cameras. It has the numbered
 * sink pads, opens the device, and answers queries. A subclass implements GstAggregator's
 * `aggregate` and `get_next_time`, and sets the source pad's caps from there. */
#pragma once

#include "gst/core/aggregator-pad.h"

#define GST_TYPE_CUDA_VISION_AGGREGATOR (gst_cuda_vision_aggregator_get_type ())
#define GST_CUDA_VISION_AGGREGATOR(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CUDA_VISION_AGGREGATOR, GstCudaVisionAggregator)
#define GST_CUDA_VISION_AGGREGATOR_CLASS(klass) \
  G_TYPE_CHECK_CLASS_CAST (klass, GST_TYPE_CUDA_VISION_AGGREGATOR, GstCudaVisionAggregatorClass)

typedef struct {
  GstAggregator parent;

  /* Its GPU is final before any camera's caps reach the streaming thread. */
  GstCudaVisionSession session;

  /*< private >*/
  GMutex device_lock; /* the cameras' threads hold it to settle the session and to make pools */
  GstCudaVisionPort refusals;
  GPtrArray *pads;             /* under the object lock; copied on write */
  GstClockTime camera_latency; /* the longest of a live camera so far, or GST_CLOCK_TIME_NONE */
} GstCudaVisionAggregator;

typedef struct {
  GstAggregatorClass parent_class;

  guint max_pads;

  /* As in GstCudaVisionFilterClass. */
  gboolean (*start) (GstCudaVisionAggregator *self, GError **error);
  void (*stop) (GstCudaVisionAggregator *self);

  /* How many frames of a camera the element holds, beside those that wait in its pad. */
  guint held_frames;
} GstCudaVisionAggregatorClass;

GType gst_cuda_vision_aggregator_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaVisionAggregator, gst_object_unref)

/* Adds the templates. `pad_type` is a GstCudaVisionAggregatorPad. Takes `src_caps`. */
void gst_cuda_vision_aggregator_class_add_pads (
    GstCudaVisionAggregatorClass *klass, GType pad_type, GstCaps *src_caps);

/* Returns a reference to an array of the sink pads, by rising number. It never changes, and keeps
 * them alive, so the application can release a pad at any time. Any thread. */
GPtrArray *gst_cuda_vision_aggregator_get_pads (GstCudaVisionAggregator *self);
