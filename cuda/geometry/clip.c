/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/geometry/clip.h"

#include <math.h>
#include <string.h>

static CuvVector
mix (CuvVector a, CuvVector b, double t)
{
  return (CuvVector){ a.x + t * (b.x - a.x), a.y + t * (b.y - a.y), a.w + t * (b.w - a.w) };
}

/* Points within the bounds have a product with each edge that is not negative. */
static CuvVector
get_edge (CuvBounds bounds, int index)
{
  const CuvVector edges[] = { { 1, 0, -bounds.left }, { -1, 0, bounds.right },
    { 0, 1, -bounds.top }, { 0, -1, bounds.bottom } };

  return edges[index];
}

gboolean
cuv_map_line_to_input (const CuvMatrix *map, CuvBounds bounds, CuvPoint ends[2])
{
  CuvVector v[2] = { cuv_matrix_apply (map, ends[0].x, ends[0].y),
    cuv_matrix_apply (map, ends[1].x, ends[1].y) };

  for (int i = 0; i < 4; i++) {
    double da = cuv_vector_dot (v[0], get_edge (bounds, i)),
           db = cuv_vector_dot (v[1], get_edge (bounds, i));

    if (da < 0 && db < 0)
      return FALSE;
    if (da < 0 || db < 0)
      v[db < 0] = mix (v[0], v[1], da / (da - db));
  }
  for (int i = 0; i < 2; i++) {
    double x = v[i].x / v[i].w, y = v[i].y / v[i].w;

    if (!(v[i].w > 0) || !isfinite (x + y))
      return FALSE;
    ends[i] =
        (CuvPoint){ CLAMP (x, bounds.left, bounds.right), CLAMP (y, bounds.top, bounds.bottom) };
  }
  return TRUE;
}

/* One step of Sutherland and Hodgman's algorithm. */
int
cuv_polygon_cut (CuvVector *polygon, int length, CuvVector edge)
{
  CuvVector kept[CUV_MAX_POLYGON_CORNERS];
  int n = 0, first_outside = 0;

  while (first_outside < length && cuv_vector_dot (polygon[first_outside], edge) >= 0)
    first_outside++;
  if (first_outside == length)
    return length;

  for (int i = 0; i < length; i++) {
    const CuvVector a = polygon[i], b = polygon[i + 1 < length ? i + 1 : 0];
    const double da = cuv_vector_dot (a, edge), db = cuv_vector_dot (b, edge);

    if (da >= 0)
      kept[n++] = a;
    if ((da >= 0) != (db >= 0))
      kept[n++] = mix (a, b, da / (da - db));
  }
  memcpy (polygon, kept, n * sizeof *kept);
  return n;
}

CuvVector
cuv_quad_get_edge (const CuvQuad *quad, int index)
{
  const CuvPoint a = quad->corner[index], b = quad->corner[(index + 1) % 4];
  const CuvPoint inner = quad->corner[(index + 2) % 4];
  const CuvVector edge = { a.y - b.y, b.x - a.x, a.x * b.y - a.y * b.x };

  return cuv_vector_dot (edge, (CuvVector){ inner.x, inner.y, 1 }) > 0
      ? edge
      : (CuvVector){ -edge.x, -edge.y, -edge.w };
}

gboolean
cuv_quad_contains (const CuvQuad *quad, CuvPoint point)
{
  for (int i = 0; i < 4; i++) {
    if (!(cuv_vector_dot (cuv_quad_get_edge (quad, i), (CuvVector){ point.x, point.y, 1 }) >= 0))
      return FALSE;
  }
  return TRUE;
}

/* Moves a rectangle by `forward`, and cuts it to `window` and to `within`, which may be NULL.
 * Returns the number of corners. */
static int
clip_rectangle (const CuvMatrix *forward, CuvBounds rectangle, CuvBounds window,
    const CuvQuad *within, CuvPoint *corners)
{
  CuvVector polygon[CUV_MAX_CLIPPED_CORNERS] = {
    cuv_matrix_apply (forward, rectangle.left, rectangle.top),
    cuv_matrix_apply (forward, rectangle.right, rectangle.top),
    cuv_matrix_apply (forward, rectangle.right, rectangle.bottom),
    cuv_matrix_apply (forward, rectangle.left, rectangle.bottom),
  };
  int length = 4;

  /* Clipping before the division also cuts off what lies beyond the horizon. */
  for (int i = 0; i < 4; i++)
    length = cuv_polygon_cut (polygon, length, get_edge (window, i));
  for (int i = 0; within && i < 4 && length <= CUV_MAX_CLIPPED_CORNERS / 2; i++)
    length = cuv_polygon_cut (polygon, length, cuv_quad_get_edge (within, i));
  for (int i = 0; i < length; i++) {
    corners[i] = (CuvPoint){ CLAMP (polygon[i].x / polygon[i].w, window.left, window.right),
      CLAMP (polygon[i].y / polygon[i].w, window.top, window.bottom) };
  }
  return length;
}

int
cuv_map_find_shown (const CuvMatrix *map, CuvBounds input, CuvBounds output, const CuvQuad *within,
    CuvPoint corners[CUV_MAX_CLIPPED_CORNERS])
{
  const CuvMatrix forward = cuv_matrix_invert (map);

  return clip_rectangle (&forward, input, output, within, corners);
}

/* Finds the area and the centroid, by the shoelace formula. */
static void
measure (CuvOverlap *self)
{
  double area = 0, x = 0, y = 0;

  for (int i = 0; i < self->n_corners; i++) {
    const CuvPoint a = self->corner[i], b = self->corner[(i + 1) % self->n_corners];
    const double triangle = (a.x * b.y - a.y * b.x) / 2;

    area += triangle;
    x += triangle * (a.x + b.x) / 3;
    y += triangle * (a.y + b.y) / 3;
  }
  self->area = fabs (area);
  self->centre = (CuvPoint){ x / area, y / area };
}

gboolean
cuv_overlap_find (CuvOverlap *self, const CuvMatrix *matrix, CuvBounds frame, CuvBounds reference)
{
  self->n_corners = clip_rectangle (matrix, frame, reference, NULL, self->corner);
  measure (self);
  return self->area >= 1;
}

CuvOverlap
cuv_overlap_to_frame (const CuvOverlap *self, const CuvMatrix *matrix)
{
  const CuvMatrix inverse = cuv_matrix_invert (matrix);
  CuvOverlap moved = { self->n_corners };

  for (int i = 0; i < self->n_corners; i++)
    moved.corner[i] = cuv_matrix_move (&inverse, self->corner[i]);
  measure (&moved);
  return moved;
}
