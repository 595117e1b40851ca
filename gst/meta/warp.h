/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCudaVisionWarpMeta, a GstCustomMeta that says how a frame was made from the warp's input.
 * docs/metas.md describes its fields. */
#pragma once

#include "cuda/geometry/map.h"
#include "gst/meta/custom.h"

/* Adds the meta to a writable buffer, in place of any earlier one. `lens` is what the map's lens
 * was made from. */
void gst_cuda_vision_warp_meta_set (
    GstBuffer *buffer, const GstVideoInfo *info, const CuvMap *map, const CuvLensParams *lens);

/* Returns FALSE if the meta is absent or incomplete, or was made for another visible region. `info`
 * is NULL if the buffer is not known to be video. If the map has a mesh, that is stored in `mesh`.
 */
gboolean gst_cuda_vision_warp_meta_get (
    GstBuffer *buffer, const GstVideoInfo *info, CuvMap *map, CuvMesh *mesh);
