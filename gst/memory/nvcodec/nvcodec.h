/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The memory and pools of nvcodec, the plugin with GStreamer's own CUDA elements.
 *
 * Our kernels work in place on nvcodec's memory if it is in our CUDA context. CUDA does not promise
 * that they can read another context's memory, so that is copied on the device, in the other
 * context's default stream, which is ordered after nvcodec's work. Decoders have few surfaces, so a
 * filter must not keep one of their frames after its chain function returns. */
#pragma once

#include <gst/video/video.h>

#include "cuda/runtime/block.h"

#define GST_CUDA_VISION_NVCODEC_FEATURE "memory:CUDAMemory"

/* This equals nvcodec's GST_MAP_CUDA, with which a map returns device pointers. */
#define GST_MAP_CUDA_VISION_NVCODEC (GST_MAP_FLAG_LAST << 1)

/* Describes one memory of nvcodec's. The handles last as long as the memory. */
typedef struct {
  gpointer context;   /* a CUcontext */
  gboolean is_shared; /* the context is ours, so kernels can work on the memory */
  gpointer stream;    /* the CUstream that orders the work on the memory, or NULL */

  /* No write is queued on that stream. nvcodec clears its flag before another thread's wait has
   * ended, and only a map blocks until then. So trust this only if it is true both before and after
   * the map. */
  gboolean is_written;

  /*< private >*/
  gboolean in_offered_pool; /* the element downstream chose that stream */
} GstCudaVisionNvcodecMemory;

/* Whether the buffer consists of exactly one memory of nvcodec's. */
gboolean gst_cuda_vision_nvcodec_owns (GstBuffer *buffer);

/* Whether we can use nvcodec's memory on the device. Call it only after a GPU has been opened. */
gboolean gst_cuda_vision_nvcodec_is_available (void);

/* Whether this GStreamer's nvcodec can allocate frames of a format. It loads nothing. */
gboolean gst_cuda_vision_nvcodec_has_format (GstVideoFormat format);

/* Needs both gst_cuda_vision_nvcodec_owns() and _is_available(). */
GstCudaVisionNvcodecMemory gst_cuda_vision_nvcodec_describe (GstBuffer *buffer, CuvDevice *device);

/* Call these before and after queueing work on shared memory, while it is mapped. From 1.24 on,
 * events order the work after nvcodec's earlier work on the memory and before its later work, so
 * the buffer can be pushed or released at once. If the memory has no stream, as on 1.22, its users
 * expect finished work, so end waits on the CPU. */
gboolean gst_cuda_vision_nvcodec_begin (
    const GstCudaVisionNvcodecMemory *memory, CuvStream *stream, CuvAccess access, GError **error);
gboolean gst_cuda_vision_nvcodec_end (
    const GstCudaVisionNvcodecMemory *memory, CuvStream *stream, GError **error);

/* Returns a reference to a pool of nvcodec's memory, configured for `caps`, or NULL. It prefers a
 * pool that the peer of `srcpad` offers to a new one in the pipeline's context, which is ours on
 * GPU `ordinal` if there was none. Call it from the streaming thread. */
GstBufferPool *gst_cuda_vision_nvcodec_get_pool (
    GstElement *element, GstPad *srcpad, GstCaps *caps, int ordinal);
