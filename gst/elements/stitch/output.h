/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes one output frame from the cameras' selected frames: it runs the placer, negotiates the caps
 * that follow from its result, and renders. The functions are for the streaming thread. */
#pragma once

#include "cuda/render/stitch/stitch.h"
#include "gst/elements/stitch/camera.h"
#include "gst/elements/stitch/negotiation.h"
#include "gst/elements/stitch/properties.h"

typedef struct {
  GstCudaVisionCamera *cameras[CUV_MAX_CAMERAS]; /* by the pad's number, or NULL */
  GstCudaVisionPort out; /* the element initialises it, and is a GstAggregator */

  GstCudaVisionPreferredCaps preferred;
  gboolean needs_caps; /* `preferred` or downstream has changed since the caps were chosen */

  /*< private >*/
  GstCudaVisionPlacer *placer;
  CuvStitcher *stitcher;
  GstCudaVisionBadFrames bad_frames;
  GstClockTime last_pts;
  double waited; /* the seconds for which the first frame has been held back */
} GstCudaVisionStitchOutput;

/* Call these while the session is open. `location` is the rig file, empty or NULL. It is safe to
 * stop after a failed start, or without one. */
gboolean gst_cuda_vision_stitch_output_start (
    GstCudaVisionStitchOutput *self, const char *location, GError **error);
void gst_cuda_vision_stitch_output_stop (GstCudaVisionStitchOutput *self);

/* Call it once the pads are flushed. Releases the cameras' frames, and keeps their placements. */
void gst_cuda_vision_stitch_output_flush (GstCudaVisionStitchOutput *self);

/* Sets *frame to a new frame with the times of the buffer `slot`, or leaves it NULL if the
 * cameras have yet to start or this one is dropped. It posts its errors. */
GstFlowReturn gst_cuda_vision_stitch_output_make (GstCudaVisionStitchOutput *self,
    const GstCudaVisionStitchSettings *settings, GstBuffer *slot, GstBuffer **frame);
