/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The memory layout of GStreamer's video formats, and their description for the kernels. Regions
 * are in pixels from the buffer's top left corner. These functions keep no state. */
#pragma once

#include <gst/video/video.h>

#include "cuda/common/image.h"

/* The frame rate that is assumed for a variable rate, as in compositor. */
#define GST_CUDA_VISION_USUAL_RATE 25

/* The buffer flags that a progressive frame must not have. */
#define GST_CUDA_VISION_INTERLACING_FLAGS                                                   \
  (GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF | GST_VIDEO_BUFFER_FLAG_RFF \
      | GST_VIDEO_BUFFER_FLAG_ONEFIELD)

/* One plane: `rows` rows of `row_bytes` bytes, `pitch` bytes apart, starting at byte `offset`. */
typedef struct {
  gsize offset, pitch;
  gsize row_bytes, rows;
} GstCudaVisionPlane;

/* The bytes of a memory that hold data. The rest is padding, which is never copied. */
typedef struct {
  guint n_planes;
  GstCudaVisionPlane plane[GST_VIDEO_MAX_PLANES];
} GstCudaVisionPlaneLayout;

/* Like gst_video_info_from_caps(), but always keeps the chroma siting of the caps, and takes an
 * unknown pixel aspect ratio, 0/1, as square. */
gboolean gst_cuda_vision_format_parse_caps (GstVideoInfo *info, const GstCaps *caps);

/* Changes the strides, offsets and size in `info` to those of a device frame, whose rows are
 * aligned to CUV_ALIGNMENT. */
void gst_cuda_vision_format_align (GstVideoInfo *info);

/* Returns the layout of `region` within a frame described by `info`, or of the whole frame if
 * `region` is NULL. If the region starts inside a chroma sample, the layout starts at that sample.
 * In YUY2 and UYVY it then includes both pixels that share the sample. */
GstCudaVisionPlaneLayout gst_cuda_vision_format_get_layout (
    const GstVideoInfo *info, const GstVideoRectangle *region);

/* Whether `row_bytes` includes bytes that belong to no sample, as in YUY2 with an odd width. */
gboolean gst_cuda_vision_format_has_unused_bytes (const GstVideoInfo *info);

/* Whether both are YUV, both RGB or both gray. */
gboolean gst_cuda_vision_format_have_same_model (
    const GstVideoFormatInfo *a, const GstVideoFormatInfo *b);

CuvTransfer gst_cuda_vision_format_get_transfer (const GstVideoColorimetry *colorimetry);
CuvPrimaries gst_cuda_vision_format_get_primaries (const GstVideoColorimetry *colorimetry);

/* CuvImage's `peak_nits` for fixed caps: the content's light level, or else the peak of its
 * mastering display, or else 0. */
guint16 gst_cuda_vision_format_get_peak_nits (const GstCaps *caps);

/* Describes an image of `width` by `height` pixels at `planes`, with the format, strides and
 * colorimetry of `info`. The result points into the planes. Its `peak_nits` is 0, since only caps
 * have that. */
CuvImage gst_cuda_vision_format_get_image (
    const GstVideoInfo *info, guint8 *const planes[], int width, int height);

/* The same for a whole frame that is mapped for the CPU. The image is not for kernels. */
CuvImage gst_cuda_vision_format_get_mapped_image (const GstVideoFrame *frame);

/* Returns the visible region: the buffer's crop meta, or else the whole size in `info`. */
GstVideoRectangle gst_cuda_vision_format_get_visible_region (
    const GstVideoInfo *info, GstBuffer *buffer);

/* Fails, as for a damaged frame, unless the visible region lies within the buffer's frame. */
gboolean gst_cuda_vision_format_check_visible_region (
    const GstVideoInfo *info, GstBuffer *buffer, GError **error);
