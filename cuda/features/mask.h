/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pixels that a detector ignores. A mask is a byte for each pixel of a frame, without padding:
 * 0 where the pixel is ignored, and otherwise 255. Masks are drawn on the CPU. */
#pragma once

#include "cuda/common/exclusion.h"
#include "cuda/common/image.h"
#include "cuda/geometry/coordinates.h"
#include "cuda/runtime/block.h"

/* A black and white image that can be scaled to any frame. It never changes, so threads may share
 * it. */
typedef struct CuvMaskImage CuvMaskImage;

/* `image` is in host memory. This fails only if `stream` is interrupted. */
CuvMaskImage *cuv_mask_image_new (const CuvImage *image, CuvStream *stream, GError **error);
CuvMaskImage *cuv_mask_image_ref (CuvMaskImage *image);
void cuv_mask_image_unref (CuvMaskImage *image);

/* Returns a frame's mask, which the caller frees. A pixel is ignored if any black pixel of the
 * image overlaps it. */
guint8 *cuv_mask_image_scale (const CuvMaskImage *image, CuvSize frame);

/* A mask's device memory. Initialise with zeros, and use it on one stream only. The owner frees
 * `block` when that is idle. */
typedef struct {
  const guint8 *bytes;    /* NULL if no pixel is ignored, or if they were not asked for */
  CuvExclusion exclusion; /* the summed-area table */
  CuvBlock *block;
} CuvDeviceMask;

/* Replaces the contents by the mask `bytes`, which is host memory and is read before this returns.
 * NULL ignores no pixel. Without `with_bytes`, only the table is uploaded. */
gboolean cuv_device_mask_upload (CuvDeviceMask *mask, CuvStream *stream, const guint8 *bytes,
    CuvSize size, gboolean with_bytes, GError **error);

/* What to ignore. The pointers may be NULL, and their targets must never change. */
typedef struct {
  CuvRect roi;     /* all outside it is ignored, unless its width is 0 */
  GArray *exclude; /* of CuvUserRect */
  CuvMaskImage *image;
} CuvMaskParams;

/* Initialise with zeros. Use it on one stream only, which must be idle when it is cleared. */
typedef struct {
  /* Only the summed-area table. It leaves out `roi`, so that keypoints near its edge are kept, as
   * in OpenCV. */
  CuvDeviceMask device;

  /*< private >*/
  CuvMaskParams params;
  CuvSize size;
} CuvMask;

void cuv_mask_clear (CuvMask *mask);

/* Whether the last cuv_mask_draw() had these arguments, so that its results still hold. */
gboolean cuv_mask_is_current (const CuvMask *mask, const CuvMaskParams *params, CuvSize size);

/* Rebuilds the summed-area table. *bytes gets the mask in host memory, or NULL if no pixel is
 * ignored. The caller frees it, after a failure too. */
gboolean cuv_mask_draw (CuvMask *mask, CuvStream *stream, const CuvMaskParams *params, CuvSize size,
    guint8 **bytes, GError **error);
