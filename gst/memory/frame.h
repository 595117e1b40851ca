/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame is a region of a video buffer, opened for work on a stream. The buffer may be in our
 * memory, in nvcodec's or in any other.
 *
 * The caller owns the struct and uses it from one thread. The frame holds no reference to its
 * buffer or stream, so both must outlive it. Regions are in pixels from the buffer's top left
 * corner. */
#pragma once

#include "cuda/runtime/block.h"
#include "gst/common/format.h"
#include "gst/memory/nvcodec/nvcodec.h"

/* Where a buffer's pixels are, as seen from one device. The caps do not say this reliably. */
typedef enum {
  GST_CUDA_VISION_LOCATION_DEVICE,
  GST_CUDA_VISION_LOCATION_PINNED,
  GST_CUDA_VISION_LOCATION_NVCODEC,
  GST_CUDA_VISION_LOCATION_HOST, /* any memory that needs a CPU map, even another GPU's */
} GstCudaVisionLocation;

typedef struct {
  GstVideoFrame video;
  GstVideoRectangle region;
  GstCudaVisionLocation location;
  GstCudaVisionPlaneLayout layout;
  guint8 *planes[GST_VIDEO_MAX_PLANES]; /* the region's top left corner in each plane */

  CuvStream *stream;
  CuvAccess access;
  GstMemory *memory;                  /* NULL unless the location is DEVICE or PINNED */
  GstCudaVisionNvcodecMemory nvcodec; /* all zero unless the location is NVCODEC */
} GstCudaVisionFrame;

GstCudaVisionLocation gst_cuda_vision_frame_locate (GstBuffer *buffer, CuvDevice *device);

/* Whether kernels on `device` can work on the buffer where it is: in our device memory, or in
 * nvcodec's within our context. */
gboolean gst_cuda_vision_frame_is_on_device (GstBuffer *buffer, CuvDevice *device);

/* Checks the buffer against `info` (see bad-frames.h for damaged ones) and opens `region`, which
 * lies within its frame. NULL means the visible region. Writing
 * needs a writable buffer, and first copies memory that other buffers share. After a failure there
 * is nothing to close. */
gboolean gst_cuda_vision_frame_open (GstCudaVisionFrame *frame, GstBuffer *buffer,
    const GstVideoInfo *info, const GstVideoRectangle *region, CuvStream *stream, CuvAccess access,
    GError **error);

/* Like open, but orders nothing on a stream, for callers that do so later themselves. Finish with
 * gst_video_frame_unmap() on `video`, not with close. */
gboolean gst_cuda_vision_frame_map (GstCudaVisionFrame *frame, GstBuffer *buffer,
    const GstVideoInfo *info, const GstVideoRectangle *region, CuvDevice *device, CuvAccess access,
    GError **error);

/* Call this once the work is queued. It leaves an error that is already set as it is, so it can be
 * called after work that failed. For nvcodec's memory it may wait for the work: see nvcodec.h. */
gboolean gst_cuda_vision_frame_close (GstCudaVisionFrame *frame, GError **error);

/* Describes the region to the kernels. The frame must be on the device. */
CuvImage gst_cuda_vision_frame_get_image (const GstCudaVisionFrame *frame);

/* Copies between two open frames on the stream of `dst`. The regions have the same size, and at
 * least one is on the device. On return, a copy to the device may still be writing, and may still
 * be reading if its source is device or pinned memory. Any other copy is complete. */
gboolean gst_cuda_vision_frame_copy (
    const GstCudaVisionFrame *dst, const GstCudaVisionFrame *src, GError **error);
