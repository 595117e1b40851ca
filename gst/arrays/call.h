/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One call on arrays: its stream, its scratch memory, and what it has opened.
 *
 *   GstCudaVisionCall call;
 *   ok = gst_cuda_vision_call_begin (&call, place) && open (&call, ...) && queue (call.stream,
 * ...); return gst_cuda_vision_call_end (&call, error);
 *
 * A function that fails sets call.error. */
#pragma once

#include "cuda/placement/placement.h"
#include "cuda/runtime/block.h"
#include "gst/arrays/arrays.h"
#include "gst/core/port.h"

typedef struct {
  CuvStream *stream;
  GError *error;
  gboolean takes_any_rows; /* its kernels read an array in place however its rows are aligned */

  /*< private >*/
  const GstCudaVisionPlace *place;
  GstCudaVisionSession session;
  GSList *memories[2]; /* on which begin was called, by CuvAccess */
  GSList *frames;      /* that are open */
  guint8 *spare;       /* the unused part of the last borrowed memory */
  gsize spare_bytes;
} GstCudaVisionCall;

/* A picture that kernels can read. */
typedef struct {
  CuvImage image;
  CuvLens lens;
  double pixel_aspect;
  CuvDirection orientation; /* what video-direction=auto stands for */
} GstCudaVisionInput;

gboolean gst_cuda_vision_call_begin (GstCudaVisionCall *self, const GstCudaVisionPlace *place);

/* Call it after a failed begin too. Returns FALSE, with an error of the public API, if anything has
 * failed. */
gboolean gst_cuda_vision_call_end (GstCudaVisionCall *self, GError **error);

/* Returns device memory that lasts for the call, or NULL. */
guint8 *gst_cuda_vision_call_borrow (GstCudaVisionCall *self, gsize size);

/* Whether the array has to be uploaded or downloaded. */
gboolean gst_cuda_vision_call_is_remote (
    const GstCudaVisionCall *self, const GstCudaVisionArray *array);

/* Orders the call's work against other work on the array. */
gboolean gst_cuda_vision_call_open_array (
    GstCudaVisionCall *self, const GstCudaVisionArray *array, CuvAccess access);

/* Opens an array picture for reading, and describes it in `items`. The array is first copied if it
 * is on the host, has strides that the kernels cannot read, or overlaps `output`. */
gboolean gst_cuda_vision_call_stage (GstCudaVisionCall *self, const GstCudaVisionPicture *picture,
    const GstCudaVisionArray *output, CuvArray *items);

/* The same for any picture. */
gboolean gst_cuda_vision_call_open_input (GstCudaVisionCall *self,
    const GstCudaVisionPicture *picture, const GstCudaVisionArray *output,
    GstCudaVisionInput *input);

/* Opens a contiguous array. Kernels write to *data, and closing downloads that if the array is on
 * the host. */
gboolean gst_cuda_vision_call_open_output (
    GstCudaVisionCall *self, const GstCudaVisionArray *array, guint8 **data);
gboolean gst_cuda_vision_call_close_output (
    GstCudaVisionCall *self, const GstCudaVisionArray *array, const guint8 *data);

/* Gives a picture that is an array the contents of `src`, which is aligned and on the device. */
gboolean gst_cuda_vision_call_write_picture (
    GstCudaVisionCall *self, const GstCudaVisionPicture *picture, const CuvArray *src);

/* Returns once the bytes are on the host. */
gboolean gst_cuda_vision_call_download (
    GstCudaVisionCall *self, gpointer to, gconstpointer from, gsize size);

/* Returns FALSE unless the caps are those of raw video. The port is for the call's stream. */
gboolean gst_cuda_vision_call_init_port (
    GstCudaVisionCall *self, GstCudaVisionPort *port, GstCaps *caps);
