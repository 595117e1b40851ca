/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCudaVisionSelector is the base class of cudastitch. It has the numbered sink pads, and uses
 * GstVideoAggregator for one thing only: to select each pad's frame for each output time, with the
 * timing of compositor.
 *
 * GstVideoAggregator wants the output's caps before it selects frames, refuses inputs that differ
 * in their interlace mode, and holds a lock while its subclass draws. So it is given only a rate
 * and never any caps, and its output is an empty buffer that has just the times, a slot. The
 * subclass turns that into a frame afterwards, with no lock held. */
#pragma once

#include "gst/elements/stitch/negotiation.h"
#include "gst/elements/stitch/pad.h"

#define GST_TYPE_CUDA_VISION_SELECTOR (gst_cuda_vision_selector_get_type ())
G_DECLARE_DERIVABLE_TYPE (
    GstCudaVisionSelector, gst_cuda_vision_selector, GST, CUDA_VISION_SELECTOR, GstVideoAggregator)

/* The hooks run in the streaming thread. */
struct _GstCudaVisionSelectorClass {
  GstVideoAggregatorClass parent_class;

  /* Tells each number's pad and its selected buffer, either of which may be NULL. It runs after
   * every attempt at a selection, and before any pad handles another event. Pads cannot be released
   * meanwhile, so it should only take references. */
  void (*select) (
      GstCudaVisionSelector *self, guint number, GstCudaVisionStitchPad *pad, GstBuffer *buffer);

  /* Sets *frame to the output for the times of `slot`, or leaves it NULL. */
  GstFlowReturn (*fill_slot) (GstCudaVisionSelector *self, GstBuffer *slot, GstBuffer **frame);
};

/* Sets the rate of the slots, and the latency of one frame that follows from it. Call it from the
 * streaming thread, at the latest in GstAggregator's `negotiate`. */
void gst_cuda_vision_selector_set_rate (GstCudaVisionSelector *self, GstCudaVisionFraction rate);

/* Returns a reference to the pad with that number, or NULL. Any thread. */
GstCudaVisionStitchPad *gst_cuda_vision_selector_get_pad (
    GstCudaVisionSelector *self, guint number);
