/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Blends a frame's GstVideoOverlayCompositionMetas. For the streaming thread. */
#pragma once

#include "cuda/common/image.h"
#include "gst/core/session.h"

/* Caches the pixels of the last frame's rectangles on the device, since text seldom changes. It
 * starts as zeros. */
typedef struct {
  GHashTable *pictures; /* by the rectangle's sequence number */
  GstAllocator *allocator;
} GstCudaVisionCompositions;

void gst_cuda_vision_compositions_clear (GstCudaVisionCompositions *self);

/* `image` is the writable buffer's visible region, which is open. The metas are removed, so that
 * nothing downstream draws them again. */
gboolean gst_cuda_vision_compositions_blend (GstCudaVisionCompositions *self,
    GstCudaVisionSession *session, const CuvImage *image, GstBuffer *buffer, GError **error);
