/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The regions of a frame: its GstVideoRegionOfInterestMetas and, if GStreamer has them, its
 * analytics detections.
 *
 * GStreamer has no meta for landmarks. Ours are a parameter of a region of interest, named
 * "landmarks", whose field "points" is an array of doubles: x and y in turn, as fractions of the
 * region's width and height. So they stay right through any element that scales or crops. */
#pragma once

#include "gst/meta/region.h"

/* Appends the regions to an array. A detection that repeats a region of interest counts once. */
void gst_cuda_vision_regions_collect (GstBuffer *buffer, GArray *regions);

/* Gives up to CUV_MAX_LANDMARKS points, with pixel centres at integers, and returns their number.
 */
guint gst_cuda_vision_region_get_landmarks (const GstCudaVisionRegion *region, CuvPoint *points);

/* Adds a region of interest to a writable buffer, with the box in whole, non-negative pixels.
 * Landmarks are as above. A box that is not finite or has no area is added as 0x0. */
GstVideoRegionOfInterestMeta *gst_cuda_vision_region_attach (
    GstBuffer *buffer, const GstCudaVisionRegion *region, const CuvPoint *landmarks, guint count);

/* Adds the moved region of interest to `dst`, unless none of it is shown. */
void gst_cuda_vision_regions_move_meta (GstBuffer *dst, GstVideoRegionOfInterestMeta *meta,
    GstVideoRectangle visible, const CuvMapInverse *map);
