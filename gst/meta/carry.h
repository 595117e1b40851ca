/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Carries timestamps, flags and metas from a frame `src` over to a new, writable frame `dst` that
 * was made from it. Metas that refer to the memory of `src` are always dropped. */
#pragma once

#include <gst/video/video.h>

#include "cuda/geometry/map.h"

/* Use this when `dst` is a plain copy. `cropped` says that it holds only the visible region. */
void gst_cuda_vision_carry_to_copy (
    GstBuffer *dst, GstBuffer *src, const GstVideoInfo *info, gboolean cropped);

/* Use this when `dst` is a warp of `src`. Regions of interest and detections move with the pixels.
 * From GStreamer 1.28, and without a lens, so do other metas that can follow a matrix. The rest of
 * those that depend on the geometry are dropped, and so are those that depend on the colours if the
 * format or colorimetry changes. */
void gst_cuda_vision_carry_through_warp (GstBuffer *dst, const GstVideoInfo *dst_info,
    GstBuffer *src, const GstVideoInfo *src_info, const CuvMap *map);
