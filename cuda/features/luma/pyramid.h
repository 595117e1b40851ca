/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A Gaussian pyramid of an image's luma, with the binomial filters of levels.h. It takes 2.7 bytes
 * for each pixel of the image. */
#pragma once

#include "cuda/features/luma/levels.h"
#include "cuda/geometry/projection.h"
#include "cuda/runtime/device.h"

typedef struct CuvPyramid CuvPyramid;

/* All work goes to `stream`, which must outlive the pyramid. */
CuvPyramid *cuv_pyramid_new (CuvStream *stream);
void cuv_pyramid_free (CuvPyramid *pyramid);

/* Queues the making of all levels. `mask` is NULL, or device memory with a byte for each pixel and
 * no padding, in which 0 makes a pixel void. `aspect` is the pixel aspect ratio. */
gboolean cuv_pyramid_build (CuvPyramid *pyramid, const CuvImage *image, int bit_depth,
    const guint8 *mask, float aspect, GError **error);

/* The same for the image after a box filter has halved its size `halvings` times. */
gboolean cuv_pyramid_build_reduced (CuvPyramid *pyramid, const CuvImage *image, int bit_depth,
    const guint8 *mask, float aspect, int halvings, GError **error);

/* Builds the pyramid of the ideal (undistorted) picture from the pyramid of a frame and its lens,
 * at the frame's size. Pixels are void where the frame's are, and outside the frame. */
gboolean cuv_pyramid_build_ideal (
    CuvPyramid *pyramid, const CuvLevels *frame, const CuvLens *lens, GError **error);

/* The levels of the last build, for later work on the same stream. */
const CuvLevels *cuv_pyramid_get_levels (const CuvPyramid *pyramid);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CuvPyramid, cuv_pyramid_free)
