/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps through a homography, a mesh and a lens, with conversion of the format in the same pass. */
#pragma once

#include "cuda/render/sample/sampler.h"
#include "cuda/render/warp/params.h"
#include "cuda/runtime/block.h"

/* Queues one kernel that writes every sample of `dst` and no padding between rows. The images do
 * not overlap, and may differ in size, layout, depth, colour model, range, matrix, transfer
 * function and primaries.
 *
 * `dst` may be a float image only if `src` is one. The output of a float image is SDR, and is a
 * float image, a tensor, or 8-bit RGB or gray. Only integers are clamped. A NaN or an infinity
 * spoils just the samples that give it weight. If both images have alpha, it must not be negative.
 *
 * Where it antialiases a shrink of more than 16, or of 64 in plain scaling, it first makes reduced
 * copies of the input in *scratch, a fifteenth of its size in all. *scratch starts as NULL and
 * serves one stream, which must be idle when the caller frees it. `scratch` itself may be NULL for
 * nearest, linear and cubic. */
gboolean cuv_warp (CuvStream *stream, const CuvImage *dst, const CuvImage *src,
    const CuvWarpParams *params, CuvBlock **scratch, GError **error);

/* A map that has a mesh must pass through this before a warp, and is then of no use to the host.
 * *memory is as *scratch above. */
gboolean cuv_warp_place_mesh (CuvStream *stream, CuvMap *map, CuvBlock **memory, GError **error);

/* Warps a window of `dst` in one way, and all around it in another. The window grows to even
 * pixels. */
gboolean cuv_warp_with_window (CuvStream *stream, const CuvImage *dst, const CuvImage *src,
    const CuvWarpParams *inside, const CuvWarpParams *outside, CuvBounds window, CuvBlock **scratch,
    GError **error);

/* Gives a sampler the reduced copies that area.h needs for footprints up to `box` pixels wide, and
 * queues their making. *scratch is as above. */
gboolean cuv_warp_make_reduced_copies (
    CuvStream *stream, CuvImageSampler *sampler, float box, CuvBlock **scratch, GError **error);
