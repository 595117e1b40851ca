/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A scope holds the frames and arrays that one piece of work on a session's stream uses. Opening
 * a buffer makes the stream wait for that buffer's earlier users, and ending the scope makes its
 * later users wait for this work. A scope must be ended, after a failure too.
 *
 *   GstCudaVisionScope scope = gst_cuda_vision_scope_begin (session, error);
 *   CuvImage image = gst_cuda_vision_scope_open_frame (&scope, buffer, info, CUV_ACCESS_WRITE);
 *   gboolean queued = scope.ok && cuv_foo (session->stream, &image, error);
 *
 *   return gst_cuda_vision_scope_end (&scope, queued);
 */
#pragma once

#include "cuda/geometry/cameras.h"
#include "cuda/geometry/coordinates.h"
#include "gst/core/session.h"
#include "gst/memory/frame.h"

/* Each camera of cudastitch, and its output. */
#define GST_CUDA_VISION_SCOPE_MAX_FRAMES (CUV_MAX_CAMERAS + 1)
#define GST_CUDA_VISION_SCOPE_MAX_ARRAYS 8

typedef struct {
  gboolean ok; /* FALSE once opening anything has failed, after which nothing more is opened */

  /*< private >*/
  CuvStream *stream;
  GError **error;
  guint n_frames, n_arrays;
  GstCudaVisionFrame frames[GST_CUDA_VISION_SCOPE_MAX_FRAMES];
  struct {
    GstMemory *memory;
    CuvAccess access;
  } arrays[GST_CUDA_VISION_SCOPE_MAX_ARRAYS];
} GstCudaVisionScope;

/* The first failure of the scope goes to `error`. Buffers must outlive the scope. */
GstCudaVisionScope gst_cuda_vision_scope_begin (GstCudaVisionSession *session, GError **error);

/* Returns the visible region of a frame that is on the session's device. Writing needs a writable
 * buffer. */
CuvImage gst_cuda_vision_scope_open_frame (
    GstCudaVisionScope *scope, GstBuffer *buffer, const GstVideoInfo *info, CuvAccess access);

/* The same for any region within the buffer's frame. */
CuvImage gst_cuda_vision_scope_open_region (GstCudaVisionScope *scope, GstBuffer *buffer,
    const GstVideoInfo *info, const GstVideoRectangle *region, CuvAccess access);

/* Returns the device address of an array from array.h. An array that is NULL or has no memory gives
 * NULL and is no failure, so test `ok` and not the address. */
gpointer gst_cuda_vision_scope_open_array (
    GstCudaVisionScope *scope, GstBuffer *array, CuvAccess access);

/* Closes everything. Pass FALSE for `queued` if the work failed. Returns TRUE if the opening, the
 * work and the closing all succeeded. */
gboolean gst_cuda_vision_scope_end (GstCudaVisionScope *scope, gboolean queued);
