/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts lines and rectangles that go through a map down to the part that is visible. geometry.h says
 * what a map is. */
#pragma once

#include "cuda/geometry/geometry.h"

/* Each of the four edges that cut a rectangle can add one corner. The rest is room for what
 * rounding may do to a degenerate one. */
#define CUV_MAX_CLIPPED_CORNERS 64

#define CUV_MAX_POLYGON_CORNERS 384

/* The part of a reference that a frame shows, as a convex polygon in the reference. */
typedef struct {
  int n_corners;
  CuvPoint corner[CUV_MAX_CLIPPED_CORNERS];
  CuvPoint centre;
  double area;
} CuvOverlap;

/* Moves a line from the output to the input, and clips it to `bounds`. FALSE if nothing is left. */
gboolean cuv_map_line_to_input (const CuvMatrix *map, CuvBounds bounds, CuvPoint ends[2]);

/* Finds the part of the rectangle `output` that lies in the convex quad `within`, unless that is
 * NULL, and that the map takes into `input`. Returns the number of its corners, in the output. */
int cuv_map_find_shown (const CuvMatrix *map, CuvBounds input, CuvBounds output,
    const CuvQuad *within, CuvPoint corners[CUV_MAX_CLIPPED_CORNERS]);

/* Keeps the corners whose product with `edge` is not negative, adds those where the polygon crosses
 * it, and returns their number. That can be twice `length`, which must fit both `polygon` and
 * CUV_MAX_POLYGON_CORNERS. */
int cuv_polygon_cut (CuvVector *polygon, int length, CuvVector edge);

/* Points in the convex quad have a product with each edge that is not negative, whichever way round
 * its corners go. */
CuvVector cuv_quad_get_edge (const CuvQuad *quad, int index);

/* Whether a point lies in a convex quad or on its edge. */
gboolean cuv_quad_contains (const CuvQuad *quad, CuvPoint point);

/* `matrix` leads from the frame to the reference, with a positive w on the visible side. FALSE if
 * the two do not overlap. */
gboolean cuv_overlap_find (
    CuvOverlap *overlap, const CuvMatrix *matrix, CuvBounds frame, CuvBounds reference);

/* The same polygon in the frame. */
CuvOverlap cuv_overlap_to_frame (const CuvOverlap *overlap, const CuvMatrix *matrix);
