/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A sink pad of GstCudaVisionAggregator: one camera, with its placement, its newest caps and its
 * orientation. */
#pragma once

#include <gst/base/gstaggregator.h>

#include "gst/core/orientation.h"
#include "gst/core/placement-properties.h"
#include "gst/core/port.h"

#define GST_TYPE_CUDA_VISION_AGGREGATOR_PAD (gst_cuda_vision_aggregator_pad_get_type ())
#define GST_CUDA_VISION_AGGREGATOR_PAD(object) \
  G_TYPE_CHECK_INSTANCE_CAST (                 \
      object, GST_TYPE_CUDA_VISION_AGGREGATOR_PAD, GstCudaVisionAggregatorPad)

typedef struct {
  GstAggregatorPad parent;

  guint number; /* the N of sink_N */
  GstCudaVisionLive live;
  CuvPlacement at_start; /* all zeros if the pad was requested later */

  /* The streaming thread writes these under the object lock, and so may read them freely. */
  GstCaps *caps;       /* the newest, or NULL */
  GstClockTime period; /* of one frame at the caps' rate, or GST_CLOCK_TIME_NONE */
  GstCudaVisionOrientation orientation;

  /*< private >*/
  /* Under the object lock. `published` is `placement` as the last g_object_set() left it. */
  GstCudaVisionPlacementProperties placement_props;
  CuvPlacement placement, published;
  GstClockTime next_pts; /* the end of the last buffer. NONE stands for the segment's start */

  GMutex release_lock; /* guards the next field */
  gboolean is_released;
} GstCudaVisionAggregatorPad;

typedef struct {
  GstAggregatorPadClass parent_class;

  /* They run when the element starts and stops, and `stop` also when the pad is finalised. Both are
   * optional. */
  gboolean (*start) (GstCudaVisionAggregatorPad *pad, GError **error);
  void (*stop) (GstCudaVisionAggregatorPad *pad);
} GstCudaVisionAggregatorPadClass;

GType gst_cuda_vision_aggregator_pad_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaVisionAggregatorPad, gst_object_unref)

/* Returns the placement that the properties give. The sizes are noted, so that later values with
 * percentages can be checked as they are set. Any thread. */
CuvPlacement gst_cuda_vision_aggregator_pad_get_placement (
    GstCudaVisionAggregatorPad *self, CuvSize frame, CuvSize output);

/* Puts the pad's name before the error's message, and returns FALSE. */
gboolean gst_cuda_vision_aggregator_pad_prefix_error (
    GstCudaVisionAggregatorPad *self, GError **error);

/* A buffer, with what its pad knew when it was at the head of the queue. It owns both references.
 */
typedef struct {
  GstBuffer *buffer;
  GstCaps *caps; /* may be NULL */
  GstCudaVisionOrientation orientation;
  GstSegment segment;

  /* In running time. Without a duration or a frame rate it lasts a nanosecond. A buffer outside its
   * segment starts and ends at 0. */
  GstClockTime start, end;
} GstCudaVisionArrival;

/* Describes the next buffer, which stays in the queue. FALSE if there is none. Any thread. */
gboolean gst_cuda_vision_aggregator_pad_peek (
    GstCudaVisionAggregatorPad *self, GstCudaVisionArrival *arrival);

void gst_cuda_vision_arrival_clear (GstCudaVisionArrival *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCudaVisionArrival, gst_cuda_vision_arrival_clear)

/* Gives `port` the arrival's caps, and returns its frame on the device, with its lens. */
GstBuffer *gst_cuda_vision_arrival_import (
    const GstCudaVisionArrival *self, GstCudaVisionPort *port, CuvLensParams *lens, GError **error);

/* gst_aggregator_pad_is_inactive(), which aborts if the pad has not joined its element yet, or has
 * been released meanwhile. Such a pad counts as inactive. */
gboolean gst_cuda_vision_aggregator_pad_is_inactive (GstCudaVisionAggregatorPad *self);

/* The rest is for GstCudaVisionAggregator. */

/* Call it before the pad leaves its element. */
void gst_cuda_vision_aggregator_pad_note_release (GstCudaVisionAggregatorPad *self);

/* Starting fails on an invalid property. */
gboolean gst_cuda_vision_aggregator_pad_start (GstCudaVisionAggregatorPad *self, GError **error);
void gst_cuda_vision_aggregator_pad_stop (GstCudaVisionAggregatorPad *self);

/* Notes a serialised event. FALSE for caps that are not raw video. */
gboolean gst_cuda_vision_aggregator_pad_note_event (
    GstCudaVisionAggregatorPad *self, GstEvent *event);

/* Takes each buffer in turn and returns it. A buffer without a timestamp gets the end time of the
 * previous one. */
GstBuffer *gst_cuda_vision_aggregator_pad_stamp (
    GstCudaVisionAggregatorPad *self, GstBuffer *buffer);
