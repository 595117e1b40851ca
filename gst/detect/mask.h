/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A mask (cuda/features/mask.h) with its bytes in a device buffer that metas can carry. */
#pragma once

#include "cuda/features/mask.h"
#include "gst/core/session.h"

/* It starts as zeros, and is for the streaming thread. Clear it while the session's stream is idle.
 */
typedef struct {
  CuvMask drawn;
  GstBuffer *bytes; /* or NULL. A change makes a new buffer, since metas share this one */
  GstAllocator *allocator;
} GstCudaVisionMask;

void gst_cuda_vision_mask_clear (GstCudaVisionMask *self);

/* Redraws it if `params` or the size has changed. */
gboolean gst_cuda_vision_mask_update (GstCudaVisionMask *self, GstCudaVisionSession *session,
    const CuvMaskParams *params, CuvSize size, GError **error);
