/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCudaVisionLensMeta, a GstCustomMeta. */
#pragma once

#include "gst/meta/custom.h"
#include "gst/meta/lens-fields.h"

/* Adds the meta to a writable buffer, in place of any earlier one. */
void gst_cuda_vision_lens_meta_set (
    GstBuffer *buffer, const GstVideoInfo *info, const CuvLensParams *params);

/* Gives the lens of the visible region, also if a crop meta has narrowed that since. The model is
 * CUV_LENS_NONE if the meta is absent or incomplete, or was made for another frame. Elements call
 * gst_cuda_vision_lens_find() instead. */
CuvLensParams gst_cuda_vision_lens_meta_get (GstBuffer *buffer, const GstVideoInfo *info);

/* Gives `dst` the lens of `src`, if that has one. `matrix` leads from one visible region to the
 * other. If it is NULL, `dst` gets a meta without the lens's fields, which shows that it was lost.
 */
void gst_cuda_vision_lens_meta_move (GstBuffer *dst, const GstVideoInfo *dst_info, GstBuffer *src,
    const GstVideoInfo *src_info, const CuvMatrix *matrix);
