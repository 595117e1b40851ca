/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Many warps into the slots of one tensor, in one launch: whole frames, or crops of one frame. Each
 * slot gets what cuv_warp() would give it, to within one level. */
#pragma once

#include "cuda/render/batch/regions.h"
#include "cuda/render/warp/tensor.h"
#include "cuda/runtime/block.h"

#define CUV_MAX_BATCH_SIZE 1024

typedef struct {
  CuvImage image;
  CuvWarpParams params; /* its `store` is not read */
} CuvWarpJob;

/* It keeps the plans of recent jobs in device memory. It serves one stream, and freeing it waits
 * for that unless the stream has a lender. */
typedef struct CuvBatcher CuvBatcher;

CuvBatcher *cuv_batcher_new (CuvStream *stream);
void cuv_batcher_free (CuvBatcher *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CuvBatcher, cuv_batcher_free)

/* All that take a tensor queue work that writes every slot. The slots past the last job, quad or
 * map get the border colour. */

/* There is at least one job, and all have the same border colour. */
gboolean cuv_batcher_warp (
    CuvBatcher *self, const CuvTensor *tensor, const CuvWarpJob *jobs, int count, GError **error);

/* Crops a frame that has no lens. Its map is not read. */
gboolean cuv_batcher_crop (CuvBatcher *self, const CuvTensor *tensor, const CuvWarpJob *frame,
    const CuvCropping *cropping, const CuvCropQuad *quads, int count, GError **error);

/* The same in two steps, for at most CUV_MAX_BATCH_SIZE regions that are on the device. The first
 * also writes their quads there. */
gboolean cuv_batcher_place_regions (CuvBatcher *self, const CuvWarpJob *frame,
    const CuvCropping *cropping, const CuvRegionArray *regions, CuvCropQuad *quads, GError **error);
gboolean cuv_batcher_crop_placed (CuvBatcher *self, const CuvTensor *tensor,
    const CuvWarpJob *frame, const CuvCropping *cropping, CuvRegionKind kind, GError **error);

/* Crops a frame by any maps. They all have the lens of the frame's map, and differ from its
 * parameters only in the matrix, the clip and a replicated edge. */
gboolean cuv_batcher_crop_by_maps (CuvBatcher *self, const CuvTensor *tensor,
    const CuvWarpJob *frame, const CuvWarpParams *crops, int count, GError **error);
