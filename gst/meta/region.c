/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/region.h"

/* This margin, in pixels, keeps rounding errors from widening a region by a pixel. */
#define EDGE_TOLERANCE 1e-6

CuvQuad
gst_cuda_vision_region_get_corners (const GstCudaVisionRegion *region)
{
  const CuvBounds b = region->box;
  CuvQuad quad = cuv_quad_from_bounds (
      (CuvBounds){ b.left - 0.5, b.top - 0.5, b.right - 0.5, b.bottom - 0.5 });

  if (region->angle == 0)
    return quad;

  const double x = (b.left + b.right - 1) / 2, y = (b.top + b.bottom - 1) / 2;
  const double cosine = cos (region->angle), sine = sin (region->angle);

  for (CuvPoint *p = quad.corner; p < quad.corner + 4; p++) {
    *p = (CuvPoint){ x + cosine * (p->x - x) - sine * (p->y - y),
      y + sine * (p->x - x) + cosine * (p->y - y) };
  }
  return quad;
}

CuvBounds
gst_cuda_vision_box_round_outwards (CuvBounds b)
{
  return (CuvBounds){ floor (b.left + EDGE_TOLERANCE), floor (b.top + EDGE_TOLERANCE),
    ceil (b.right - EDGE_TOLERANCE), ceil (b.bottom - EDGE_TOLERANCE) };
}

/* Finds an oriented bounding box of the moved corners. Its direction is the mean of their top and
 * bottom sides. */
static gboolean
move_turned_box (GstCudaVisionRegion *region, CuvQuad quad, const CuvMapInverse *map)
{
  CuvPoint *p = quad.corner;
  CuvBounds b = CUV_BOUNDS_EMPTY;

  for (int i = 0; i < 4; i++) {
    if (!cuv_map_inverse_move_point (map, &p[i]))
      return FALSE;
  }

  const double angle = atan2 (p[1].y - p[0].y + p[2].y - p[3].y, p[1].x - p[0].x + p[2].x - p[3].x);
  const double cosine = cos (angle), sine = sin (angle);

  for (int i = 0; i < 4; i++)
    cuv_bounds_extend (&b, cosine * p[i].x + sine * p[i].y, cosine * p[i].y - sine * p[i].x);

  const double u = (b.left + b.right) / 2, v = (b.top + b.bottom) / 2;
  const double x = cosine * u - sine * v + 0.5 - u, y = sine * u + cosine * v + 0.5 - v;

  if (!(fabs (x) + fabs (y) + b.right - b.left + b.bottom - b.top < CUV_CROP_MAX_COORDINATE))
    return FALSE;
  region->box = gst_cuda_vision_box_round_outwards (
      (CuvBounds){ b.left + x, b.top + y, b.right + x, b.bottom + y });
  region->angle = angle;
  return TRUE;
}

gboolean
gst_cuda_vision_region_move (
    GstCudaVisionRegion *region, GstVideoRectangle visible, const CuvMapInverse *map)
{
  CuvQuad quad = gst_cuda_vision_region_get_corners (region);
  CuvBounds b = CUV_BOUNDS_EMPTY;

  for (CuvPoint *p = quad.corner; p < quad.corner + 4; p++) {
    *p = (CuvPoint){ p->x - visible.x, p->y - visible.y };
    cuv_bounds_extend (&b, p->x, p->y);
  }
  if (!cuv_map_inverse_move_box (map, &b))
    return FALSE;
  if (region->angle == 0 || !move_turned_box (region, quad, map)) {
    region->box = gst_cuda_vision_box_round_outwards (
        (CuvBounds){ b.left + 0.5, b.top + 0.5, b.right + 0.5, b.bottom + 0.5 });
    region->angle = 0;
  }
  return cuv_bounds_have_area (region->box);
}
