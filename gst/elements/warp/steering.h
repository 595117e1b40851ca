/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state of use-meta: the matrix that each frame's homography meta, or on-lost, gives the warp.
 * For the streaming thread. */
#pragma once

#include "gst/meta/homography.h"

typedef enum {
  GST_CUDA_VISION_ON_LOST_HOLD,
  GST_CUDA_VISION_ON_LOST_IDENTITY,
  GST_CUDA_VISION_ON_LOST_DROP,
} GstCudaVisionOnLost;

/* The sizes and the matrix of the latest frame. It starts as zeros. */
typedef struct {
  CuvSize frame;
  CuvSize reference; /* 0x0 until a meta has named it */
  int par_n, par_d;  /* the reference's pixel aspect ratio, or 0/0 if that is not known */
  gboolean is_fixed; /* the reference is a fixed image, and does not follow the camera */
  CuvMatrix map;     /* from the reference to the frame, as in CuvMap */
  CuvMesh mesh;      /* these two are as in CuvCorrection */
  CuvSize bars;
} GstCudaVisionSteering;

/* Reads the meta of the next frame. Returns FALSE if the frame is to be dropped. */
gboolean gst_cuda_vision_steering_update (GstCudaVisionSteering *steering, GstBuffer *buffer,
    const GstVideoInfo *info, GstCudaVisionOnLost on_lost);

/* Forgets the held matrix. The reference's size and pixel aspect ratio stay, and with them the
 * caps. */
void gst_cuda_vision_steering_flush (GstCudaVisionSteering *steering);
