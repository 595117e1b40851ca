/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Crops regions of a frame into a tensor, through the frame's lens if it has one. */
#pragma once

#include "cuda/placement/direction.h"
#include "cuda/render/batch/batch.h"

/* Sets the order of the corners, so that crops are turned or flipped as the frame would be. */
void cuv_cropping_set_direction (CuvCropping *cropping, CuvDirection direction);

/* Takes x and y of each point. Fails, and changes nothing, unless there are none or they can fix a
 * similarity. */
gboolean cuv_template_set (CuvTemplate *template, const double *points, int count, GError **error);

/* There are as many landmarks as the template has points. */
CuvCropQuad cuv_crop_quad_from_landmarks (
    const CuvCropping *cropping, const CuvTemplate *template, const CuvPoint *landmarks);

/* The map of a crop from a frame without a lens. */
CuvMap cuv_crop_get_map (const CuvCropping *cropping, const CuvCropQuad *quad);

/* Queues the crops, and gives each one's map. Of the frame's map, only the lens is read. A quad
 * that is empty, invisible or beyond what the lens sees gets a map that shows nothing. */
gboolean cuv_crop (CuvBatcher *batcher, const CuvTensor *tensor, const CuvWarpJob *frame,
    const CuvCropping *cropping, const CuvCropQuad *quads, int count, CuvMap *maps, GError **error);
