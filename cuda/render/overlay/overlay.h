/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws keypoints, outlines and pictures on an image of any format in device memory. */
#pragma once

#include "cuda/common/features.h"
#include "cuda/common/image.h"
#include "cuda/geometry/lens.h"
#include "cuda/runtime/device.h"

/* Queues the drawing of a circle for each keypoint, with its size as the diameter and a radius at
 * its angle. `keypoints` is device memory and need not hold valid values. `flags` is NULL, or
 * device memory with a byte for each keypoint; those with 0 are skipped. The colour replaces the
 * pixels, without blending. */
gboolean cuv_overlay_keypoints (CuvStream *stream, const CuvImage *image,
    const CuvKeypoint *keypoints, const guint8 *flags, guint count, guint32 argb, GError **error);

/* Queues the drawing of a reference image's outline, as far as `image` shows it. `matrix` maps the
 * image, or with a lens its ideal picture, to the reference. It must have passed
 * cuv_matrix_check(). */
gboolean cuv_overlay_outline (CuvStream *stream, const CuvImage *image, const CuvLens *lens,
    const CuvMatrix *matrix, CuvSize reference, guint32 argb, GError **error);

/* Queues the drawing of the quads' sides. They need not be finite. */
gboolean cuv_overlay_quads (CuvStream *stream, const CuvImage *image, const CuvQuad *quads,
    guint n_quads, guint32 argb, GError **error);

/* Queues the blending of a picture over the image, with its corner at (x, y). The picture is RGB
 * with straight alpha, of 8 bits, and may reach outside the image. `opacity` multiplies its alpha.
 */
gboolean cuv_overlay_blend (CuvStream *stream, const CuvImage *image, const CuvImage *picture,
    int x, int y, float opacity, GError **error);
