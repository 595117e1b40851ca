/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The output's time is cut into slots of one frame. This gives each slot its timestamps, and has
 * the pads select their frames for it, with the timing of compositor. */
#pragma once

#include "gst/elements/stitch/negotiation.h"
#include "gst/elements/stitch/pad.h"

/* It starts as zeros, with `element` set. */
typedef struct {
  GstAggregator *element;

  /*< private >*/
  GstCudaVisionFraction rate;

  /* Slots are counted from `origin`, so that rounding does not add up. The next begins at
   * `position`. If the output's segment has another, a seek has come between. */
  GstClockTime origin, position;
  guint64 n_slots;

  GstClockTime late_until; /* by QoS, in running time; under the element's object lock */
} GstCudaVisionSchedule;

/* For the start and for a flush. */
void gst_cuda_vision_schedule_reset (GstCudaVisionSchedule *self);

/* Sets the rate of the slots, and the latency of one frame that follows from it. */
void gst_cuda_vision_schedule_set_rate (GstCudaVisionSchedule *self, GstCudaVisionFraction rate);

/* Skips the slots that a QoS event makes late. With NULL, none is. Any thread. */
void gst_cuda_vision_schedule_note_qos (GstCudaVisionSchedule *self, GstEvent *event);

/* Moves on to the next slot, and returns the flow for `aggregate`. If an output frame is to be
 * made, *slot is an empty buffer with its timestamps. */
GstFlowReturn gst_cuda_vision_schedule_advance (
    GstCudaVisionSchedule *self, const GPtrArray *pads, gboolean timeout, GstBuffer **slot);
