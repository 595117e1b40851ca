/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/geometry/map.h"

#include "cuda/common/image.h"
#include "cuda/geometry/clip.h"

/* A curve is sampled in this many steps. The error is about 1/4000 of its distance from its
 * chord. */
#define STEPS 64
#define BISECTIONS 16

/* The rows and columns along which the limit of a lens is sought inside a box. */
#define GRID_LINES 16

/* Adaptive subdivision: a box's side is halved, at most MAX_DEPTH times, until its middle lies
 * within MAX_BULGE pixels of its chord. That leaves an error of a quarter as much. An S-curve has
 * its middle on its chord, so no piece may exceed the fraction LONGEST_PIECE of its picture. */
#define MAX_BULGE 0.2
#define MAX_DEPTH 4
#define LONGEST_PIECE 0.1

/* An outline has up to 8 << MAX_DEPTH corners, and clipping adds some. */
G_STATIC_ASSERT (3 * (8 << MAX_DEPTH) <= CUV_MAX_POLYGON_CORNERS);

CuvMapInverse
cuv_map_invert (const CuvMap *map)
{
  return (CuvMapInverse){ map, cuv_lens_invert (&map->lens), cuv_matrix_invert (&map->matrix) };
}

static CuvVector
pass_mesh (const CuvMap *map, CuvMapDirection direction, CuvVector v)
{
  if (!map->mesh.nodes || !(v.w > 0))
    return v;

  CuvPoint point = { v.x / v.w, v.y / v.w };

  if (direction == CUV_MAP_TO_OUTPUT) {
    point = cuv_mesh_undo (map->mesh.nodes, point);
  } else {
    const CuvOffset offset =
        cuv_mesh_get_offset (map->mesh.nodes, (float) point.x, (float) point.y);

    point = (CuvPoint){ point.x + offset.x, point.y + offset.y };
  }
  return (CuvVector){ point.x, point.y, 1 };
}

/* The result is homogeneous, and lies beyond the horizon unless its w is positive. Towards the
 * input, only the inverse's `map` is read. */
static gboolean
move (const CuvMapInverse *self, CuvMapDirection direction, CuvPoint point, CuvVector *moved)
{
  const CuvMap *map = self->map;

  if (direction == CUV_MAP_TO_INPUT) {
    const gboolean is_seen = cuv_lens_to_frame (&map->lens,
        pass_mesh (map, direction, cuv_matrix_apply (&map->matrix, point.x, point.y)), &point);

    *moved = (CuvVector){ point.x, point.y, 1 };
    return is_seen;
  }
  if (!cuv_lens_inverse_to_ideal (&self->lens, point, moved))
    return FALSE;
  *moved = cuv_matrix_apply_to_vector (&self->forward, pass_mesh (map, direction, *moved));
  return TRUE;
}

static gboolean
move_point (const CuvMapInverse *self, CuvMapDirection direction, CuvPoint *point)
{
  CuvVector moved;

  if (!move (self, direction, *point, &moved))
    return FALSE;
  *point = (CuvPoint){ moved.x / moved.w, moved.y / moved.w };
  return moved.w > 0;
}

gboolean
cuv_map_inverse_move_point (const CuvMapInverse *self, CuvPoint *point)
{
  return move_point (self, CUV_MAP_TO_OUTPUT, point);
}

gboolean
cuv_map_move_point (const CuvMap *map, CuvMapDirection direction, CuvPoint *point)
{
  const CuvMapInverse inverse =
      direction == CUV_MAP_TO_OUTPUT ? cuv_map_invert (map) : (CuvMapInverse){ map };

  return move_point (&inverse, direction, point);
}

/* The search for what a window of the output shows of a window of the input. The arrays are indexed
 * by the direction that leads to their side. */
typedef struct {
  const CuvMap *map;
  const CuvMapInverse *inverse;
  CuvBounds window[2], found[2];
} Search;

static CuvMapDirection
reverse (CuvMapDirection direction)
{
  return direction == CUV_MAP_TO_INPUT ? CUV_MAP_TO_OUTPUT : CUV_MAP_TO_INPUT;
}

static void
include (CuvBounds *b, CuvPoint p)
{
  *b = (CuvBounds){ MIN (b->left, p.x), MIN (b->top, p.y), MAX (b->right, p.x),
    MAX (b->bottom, p.y) };
}

static CuvBounds
intersect (CuvBounds a, CuvBounds b)
{
  return (CuvBounds){ MAX (a.left, b.left), MAX (a.top, b.top), MIN (a.right, b.right),
    MIN (a.bottom, b.bottom) };
}

/* Records a point of that side if it is shown, and says whether it is. */
static gboolean
visit (Search *search, CuvMapDirection side, CuvPoint point)
{
  const CuvMap *map = search->map;
  const CuvMapDirection other = reverse (side);
  CuvPoint at[2] = { point, point };

  if (!cuv_bounds_contain (search->window[side], point)
      || !move_point (search->inverse, other, &at[other])
      || !cuv_bounds_contain (search->window[other], at[other])
      || (map->clips && !cuv_quad_contains (&map->clip, at[CUV_MAP_TO_OUTPUT])))
    return FALSE;
  include (&search->found[side], point);
  include (&search->found[other], at[other]);
  return TRUE;
}

/* Visits points along a line, and finds each change of visibility by bisection. Returns
 * whether all of it is shown. */
static gboolean
trace_line (Search *search, CuvMapDirection side, CuvPoint from, CuvPoint to)
{
  gboolean was_shown = visit (search, side, from), all_shown = was_shown;

  for (int i = 1; i <= STEPS; i++) {
    double before = (i - 1.0) / STEPS, after = (double) i / STEPS;
    const gboolean is_shown =
        visit (search, side, i == STEPS ? to : cuv_point_mix (from, to, after));

    for (int k = 0; is_shown != was_shown && k < BISECTIONS; k++) {
      const double middle = (before + after) / 2;

      if (visit (search, side, cuv_point_mix (from, to, middle)) == is_shown)
        after = middle;
      else
        before = middle;
    }
    was_shown = is_shown;
    all_shown &= is_shown;
  }
  return all_shown;
}

static gboolean
trace_quad (Search *search, CuvMapDirection side, CuvQuad quad)
{
  gboolean all_shown = TRUE;

  for (int i = 0; i < 4; i++)
    all_shown &= trace_line (search, side, quad.corner[i], quad.corner[(i + 1) % 4]);
  return all_shown;
}

/* Moves the corners slightly inwards, so that rounding leaves the edges inside the quad. */
static CuvQuad
shrink (CuvQuad quad)
{
  const CuvPoint centre = cuv_point_mix (quad.corner[0], quad.corner[2], 0.5);
  const CuvPoint inner =
      cuv_point_mix (centre, cuv_point_mix (quad.corner[1], quad.corner[3], 0.5), 0.5);

  for (int i = 0; i < 4; i++)
    quad.corner[i] = cuv_point_mix (quad.corner[i], inner, 1e-9);
  return quad;
}

/* What is shown is bounded by the two windows, the clip and the limit of the lens. The box is the
 * window of `side`. */
static void
search_curved (Search *search, CuvMapDirection side)
{
  const CuvMap *map = search->map;
  const CuvQuad box = cuv_quad_from_bounds (search->window[side]);
  const CuvPoint *p = box.corner;

  /* A panorama has poles, around which a box reaches the output's edge from within. */
  if (trace_quad (search, side, box) && map->lens.projection == CUV_VIEW_PERSPECTIVE)
    return;

  trace_quad (search, reverse (side), cuv_quad_from_bounds (search->window[reverse (side)]));
  if (map->clips)
    trace_quad (search, CUV_MAP_TO_OUTPUT, shrink (map->clip));
  for (int i = 1; i < GRID_LINES; i++) {
    const double t = (double) i / GRID_LINES;

    trace_line (search, side, cuv_point_mix (p[0], p[3], t), cuv_point_mix (p[1], p[2], t));
    trace_line (search, side, cuv_point_mix (p[0], p[1], t), cuv_point_mix (p[3], p[2], t));
  }
}

/* A negative scale mirrors the box. */
static CuvBounds
scale_box (CuvBounds b, CuvPoint scale, CuvPoint shift)
{
  const double x[2] = { b.left * scale.x + shift.x, b.right * scale.x + shift.x };
  const double y[2] = { b.top * scale.y + shift.y, b.bottom * scale.y + shift.y };

  return (CuvBounds){ MIN (x[0], x[1]), MIN (y[0], y[1]), MAX (x[0], x[1]), MAX (y[0], y[1]) };
}

/* A network's input is mostly a scaled frame, perhaps between bars, and has many boxes. They need
 * no polygons. Returns FALSE for any other map. */
static gboolean
search_upright (Search *search)
{
  const CuvMap *map = search->map;
  const double *m = map->matrix.m;
  const CuvPoint *clip = map->clip.corner;
  CuvBounds shown = search->window[CUV_MAP_TO_OUTPUT];

  if (!(fabs (m[1]) + fabs (m[3]) + CUV_MAX_SIZE * (fabs (m[6]) + fabs (m[7])) < 1e-12 * m[8])
      || (map->clips
          && (clip[0].x != clip[3].x || clip[1].x != clip[2].x || clip[0].y != clip[1].y
              || clip[2].y != clip[3].y)))
    return FALSE;

  const double per_w = 1 / m[8];
  const CuvPoint scale = { m[0] * per_w, m[4] * per_w }, shift = { m[2] * per_w, m[5] * per_w };

  if (map->clips) {
    shown = intersect (shown,
        scale_box ((CuvBounds){ clip[0].x, clip[0].y, clip[2].x, clip[2].y }, (CuvPoint){ 1, 1 },
            (CuvPoint){ 0, 0 }));
  }

  const CuvBounds source =
      intersect (scale_box (shown, scale, shift), search->window[CUV_MAP_TO_INPUT]);
  const CuvPoint back = { 1 / scale.x, 1 / scale.y };

  if (cuv_bounds_have_area (shown) && cuv_bounds_have_area (source)) {
    search->found[CUV_MAP_TO_INPUT] = source;
    search->found[CUV_MAP_TO_OUTPUT] = intersect (
        shown, scale_box (source, back, (CuvPoint){ -shift.x * back.x, -shift.y * back.y }));
  }
  return TRUE;
}

static void
search_straight (Search *search)
{
  const CuvMap *map = search->map;
  CuvPoint corners[CUV_MAX_CLIPPED_CORNERS];

  if (search_upright (search))
    return;

  const int count = cuv_map_find_shown (&map->matrix, search->window[CUV_MAP_TO_INPUT],
      search->window[CUV_MAP_TO_OUTPUT], map->clips ? &map->clip : NULL, corners);

  for (int i = 0; i < count; i++) {
    include (&search->found[CUV_MAP_TO_OUTPUT], corners[i]);
    include (&search->found[CUV_MAP_TO_INPUT], cuv_matrix_move (&map->matrix, corners[i]));
  }
}

/* A box's outline on the other side, as a polygon of homogeneous points. */
typedef struct {
  const Search *search;
  CuvMapDirection direction;
  double longest_piece;
  int count;
  CuvVector corner[CUV_MAX_POLYGON_CORNERS];
} Outline;

/* A bit for each side of the window that the point lies beyond. */
static unsigned
find_sides_passed (CuvVector v, CuvBounds window)
{
  return (unsigned) (v.x < window.left * v.w) | (unsigned) (v.y < window.top * v.w) << 1
      | (unsigned) (v.x > window.right * v.w) << 2 | (unsigned) (v.y > window.bottom * v.w) << 3;
}

/* Whether the curve through three points is straight enough, or stays well outside the window. */
static gboolean
is_followed (CuvVector from, CuvVector middle, CuvVector to, CuvBounds window)
{
  /* The curve lies in the triangle of its ends and this point, which is twice as far from the chord
   * as a parabola's control point. */
  const CuvVector beyond = { 4 * middle.x - 1.5 * (from.x + to.x),
    4 * middle.y - 1.5 * (from.y + to.y), 4 * middle.w - 1.5 * (from.w + to.w) };

  if (find_sides_passed (from, window) & find_sides_passed (to, window)
      & find_sides_passed (beyond, window))
    return TRUE;

  const CuvVector chord = { from.y * to.w - from.w * to.y, from.w * to.x - from.x * to.w,
    from.x * to.y - from.y * to.x };
  const double distance = cuv_vector_dot (chord, middle), limit = MAX_BULGE * middle.w;

  /* At a panorama's seam the middle lies on the chord too, but next to one of its ends. */
  const double before = fabs (middle.x * from.w - from.x * middle.w) * to.w;
  const double after = fabs (middle.x * to.w - to.x * middle.w) * from.w;
  const double slack = (window.right - window.left) * LONGEST_PIECE * from.w * middle.w * to.w;

  return MIN (MIN (from.w, to.w), middle.w) > 0 && fabs (before - after) < slack
      && distance * distance <= limit * limit * (chord.x * chord.x + chord.y * chord.y);
}

/* Adds the points after `a` up to `b`, of which `from` and `to` are the images. */
static gboolean
follow_side (Outline *self, CuvPoint a, CuvPoint b, CuvVector from, CuvVector to, int depth)
{
  const CuvPoint half = cuv_point_mix (a, b, 0.5);
  CuvVector middle;

  if (!move (self->search->inverse, self->direction, half, &middle))
    return FALSE;
  if (fabs (a.x - b.x) + fabs (a.y - b.y) <= self->longest_piece
      && is_followed (from, middle, to, self->search->window[self->direction])) {
    self->corner[self->count++] = middle;
    self->corner[self->count++] = to;
    return TRUE;
  }
  return depth < MAX_DEPTH && follow_side (self, a, half, from, middle, depth + 1)
      && follow_side (self, half, b, middle, to, depth + 1);
}

/* FALSE if the result might have too many corners. */
static gboolean
cut_to_quad (Outline *self, const CuvQuad *quad)
{
  for (int i = 0; i < 4; i++) {
    if (2 * self->count > CUV_MAX_POLYGON_CORNERS)
      return FALSE;
    self->count = cuv_polygon_cut (self->corner, self->count, cuv_quad_get_edge (quad, i));
  }
  return TRUE;
}

/* The fast path for a curved map: moves the box's outline, and clips it to what is shown. FALSE for
 * a large box, and one that meets the lens's limit, a panorama's seam or, in the output, the
 * clip. */
static gboolean
search_by_outline (Search *search, CuvMapDirection direction)
{
  const CuvMap *map = search->map;
  const CuvSize size = direction == CUV_MAP_TO_OUTPUT ? map->input : map->output;
  const CuvQuad box = cuv_quad_from_bounds (search->window[reverse (direction)]);
  const CuvQuad window = cuv_quad_from_bounds (search->window[direction]);
  CuvVector moved[4];
  Outline outline;

  outline.search = search;
  outline.direction = direction;
  outline.longest_piece = LONGEST_PIECE * MAX (size.width, size.height);
  outline.count = 0;
  for (int i = 0; i < 4; i++) {
    if (!move (search->inverse, direction, box.corner[i], &moved[i])
        || (direction == CUV_MAP_TO_INPUT && map->clips
            && !cuv_quad_contains (&map->clip, box.corner[i])))
      return FALSE;
  }
  if (search->window[reverse (direction)].right - box.corner[0].x > size.width / 2.0)
    return FALSE;
  for (int i = 0; i < 4; i++) {
    if (!follow_side (
            &outline, box.corner[i], box.corner[(i + 1) % 4], moved[i], moved[(i + 1) % 4], 0))
      return FALSE;
  }
  if (!cut_to_quad (&outline, &window)
      || (direction == CUV_MAP_TO_OUTPUT && map->clips && !cut_to_quad (&outline, &map->clip)))
    return FALSE;

  for (const CuvVector *v = outline.corner; v < outline.corner + outline.count; v++)
    include (&search->found[direction], (CuvPoint){ v->x / v->w, v->y / v->w });
  search->found[direction] = intersect (search->found[direction], search->window[direction]);
  return TRUE;
}

static gboolean
move_box (const CuvMapInverse *inverse, CuvMapDirection direction, CuvBounds *box)
{
  const CuvMap *map = inverse->map;
  Search search = { map, inverse,
    { cuv_bounds_from_size (map->input, 1), cuv_bounds_from_size (map->output, 1) },
    { CUV_BOUNDS_EMPTY, CUV_BOUNDS_EMPTY } };
  CuvBounds *window = &search.window[reverse (direction)];

  *window = intersect (*window, *box);
  if (!cuv_bounds_have_area (*box) || !cuv_bounds_have_area (*window))
    return FALSE;

  if (cuv_map_get_kind (map) == CUV_MAP_HOMOGRAPHY)
    search_straight (&search);
  else if (!search_by_outline (&search, direction))
    search_curved (&search, reverse (direction));
  *box = search.found[direction];
  return cuv_bounds_have_area (*box);
}

gboolean
cuv_map_inverse_move_box (const CuvMapInverse *self, CuvBounds *box)
{
  return move_box (self, CUV_MAP_TO_OUTPUT, box);
}

gboolean
cuv_map_move_box (const CuvMap *map, CuvMapDirection direction, CuvBounds *box)
{
  CuvMapInverse inverse;

  /* For a homography the rest is not read, and clearing it would take as long as the search. */
  inverse.map = map;
  if (cuv_map_get_kind (map) != CUV_MAP_HOMOGRAPHY)
    inverse = cuv_map_invert (map);
  return move_box (&inverse, direction, box);
}
