/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The property mask-location of an element or a pad. The file is opened when the element starts,
 * and before the first frame after each change. Frames wait until it is read. */
#pragma once

#include "cuda/features/mask.h"
#include "gst/core/live.h"
#include "gst/detect/image-file.h"

/* It starts as zeros. The owner sets and gets `path`, and frees its value. */
typedef struct {
  GstCudaVisionLivePath path;
  CuvMaskImage *image; /* for the streaming thread; NULL if the property is unset */

  /*< private >*/
  GstCudaVisionImageFile *next; /* the file at the pending path, while it is being read */
} GstCudaVisionMaskLocation;

/* Call it with a NULL `stream` when the element starts, which only opens the file. Then call it for
 * each frame. */
gboolean gst_cuda_vision_mask_location_update (
    GstCudaVisionMaskLocation *self, GstCudaVisionLive *live, CuvStream *stream, GError **error);

/* The next start reads the file again. */
void gst_cuda_vision_mask_location_stop (GstCudaVisionMaskLocation *self, GstObject *owner);
