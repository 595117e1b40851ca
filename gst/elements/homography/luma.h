/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pixels of a frame or a reference, as the alignment reads them: their luma, masked and
 * normalized just as the detector saw it, and undistorted if there is a lens. The functions are for
 * the streaming thread. */
#pragma once

#include "cuda/features/luma/pyramid.h"
#include "gst/core/port.h"
#include "gst/elements/homography/feature-set.h"

/* It starts as zeros, and keeps its memory from one frame to the next. */
typedef struct {
  const CuvLevels *levels; /* NULL without pixels */

  /*< private >*/
  CuvPyramid *pyramid, *ideal_pyramid;
  CuvNormalizer *normalizer;
  GstAllocator *mask_allocator;
} GstCudaVisionLuma;

void gst_cuda_vision_luma_clear (GstCudaVisionLuma *luma);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCudaVisionLuma, gst_cuda_vision_luma_clear)

/* Checks that kernels can read the port's format. */
gboolean gst_cuda_vision_luma_check_format (const GstCudaVisionPort *port, GError **error);

/* Queues the building of the pyramid. The frame may be in any memory, but its format must have
 * passed that check. `set` holds its features. */
gboolean gst_cuda_vision_luma_read (GstCudaVisionLuma *luma, GstCudaVisionPort *port,
    GstBuffer *buffer, const GstCudaVisionFeatureSet *set, GError **error);
