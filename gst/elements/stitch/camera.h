/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the streaming thread keeps of one sink pad: its frame on the device, its mask and its last
 * good placement. A camera holds a reference to its pad, so that the application can release the
 * pad while an output frame is being made. */
#pragma once

#include "gst/common/bad-frames.h"
#include "gst/core/port.h"
#include "gst/elements/stitch/pad.h"
#include "gst/elements/stitch/placer.h"

typedef struct {
  GstCudaVisionStitchPad *pad;

  GstCudaVisionArrival selected; /* its buffer may be NULL */

  /* This is valid from `prepare` until the next `select`. The camera owns its frame and mask. */
  GstCudaVisionStitchInput input;

  /*< private >*/
  GstCudaVisionPort port;
  GstCudaVisionBadFrames bad_frames;
  gboolean is_imported; /* `selected` has become input.frame, or has proved unusable */

  /* What input.mask was made from. */
  CuvMaskImage *mask_image;
  CuvSize mask_size;

  /* What the pad's placement was last checked with. */
  struct {
    CuvPlacement placement;
    CuvSize frame, output;
    CuvLensParams lens;
  } checked;
  GstCudaVisionLastPlacement last_good;
} GstCudaVisionCamera;

GstCudaVisionCamera *gst_cuda_vision_camera_new (
    GstCudaVisionSession *session, GstCudaVisionStitchPad *pad);
void gst_cuda_vision_camera_free (GstCudaVisionCamera *self);

/* Notes the frame that its pad now shows, which may be none or the same as before. */
void gst_cuda_vision_camera_select (GstCudaVisionCamera *self);

/* If it has no frame, but one is waiting for a later time, selects that instead and returns TRUE.
 */
gboolean gst_cuda_vision_camera_select_ahead (GstCudaVisionCamera *self);

/* Fills `input`. `output` is the output's size, or 0x0 before its first frame. A damaged
 * frame gives a warning, and leaves the camera without a frame. */
gboolean gst_cuda_vision_camera_prepare (GstCudaVisionCamera *self, CuvSize output, GError **error);
