/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The request pad `reference` of cudahomography. It queues the frames of a second stream, and gives
 * the element's streaming thread the one that is nearest to a running time. */
#pragma once

#include <gst/gst.h>

G_DECLARE_FINAL_TYPE (GstCudaVisionReferencePad, gst_cuda_vision_reference_pad, GST,
    CUDA_VISION_REFERENCE_PAD, GstPad)

GstPadTemplate *gst_cuda_vision_reference_pad_new_template (void);

/* `frames` is the element's own sink pad. The new pad follows its flushes, seeks and end until
 * gst_cuda_vision_reference_pad_detach(), which also deactivates it. */
GstCudaVisionReferencePad *gst_cuda_vision_reference_pad_new (
    GstPadTemplate *template, GstPad *frames);
void gst_cuda_vision_reference_pad_detach (GstCudaVisionReferencePad *pad);

/* Returns the frame nearest in time to `buffer`, or NULL if there is none or it was already
 * returned. Without a valid time, it takes the next frame.
 *
 * It waits for a frame that may be nearer: on a live stream until that frame is due, and never for
 * more than a few seconds. After a timeout, it stops waiting until the pad's stream has caught
 * up. */
GstSample *gst_cuda_vision_reference_pad_take (GstCudaVisionReferencePad *pad, GstBuffer *buffer);

/* The latency that this wait adds to a live stream. */
GstClockTime gst_cuda_vision_reference_pad_get_latency (GstCudaVisionReferencePad *pad);
