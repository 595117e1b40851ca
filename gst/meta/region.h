/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The geometry of one detection, whichever meta it came from. Its box counts from the buffer's
 * corner, with pixel edges at integers. */
#pragma once

#include <gst/video/video.h>

#include "cuda/geometry/crop.h"
#include "cuda/geometry/map.h"

typedef struct {
  CuvBounds box;
  double angle; /* the box's rotation about its centre: radians, from +x towards +y */
  GQuark label;
  int id;
  const GValue *landmarks; /* NULL, or the array, which belongs to the buffer */
} GstCudaVisionRegion;

/* The corners, with pixel centres at integers. */
CuvQuad gst_cuda_vision_region_get_corners (const GstCudaVisionRegion *region);

/* The smallest box of whole pixels that contains `box`. */
CuvBounds gst_cuda_vision_box_round_outwards (CuvBounds box);

/* Moves a region from a warp's input, of which `visible` is the visible region, to whole pixels of
 * its output. FALSE if none of it is shown. */
gboolean gst_cuda_vision_region_move (
    GstCudaVisionRegion *region, GstVideoRectangle visible, const CuvMapInverse *map);
