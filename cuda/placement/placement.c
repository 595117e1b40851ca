/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/placement/placement.h"

#include "cuda/geometry/clip.h"
#include "cuda/placement/shape.h"
#include "cuda/text/numbers.h"
#include "cuda/text/refuse.h"

#define SRC CUV_SIDE_SRC
#define DST CUV_SIDE_DST

/* Scaling an axis does not change whether a quad is valid. So any frame size will do for checking
 * one, unless it mixes pixels and percentages along an axis. */
#define ANY_SIZE ((CuvSize){ 100, 100 })

/* In pixels. It absorbs the rounding of a matrix that takes one edge exactly to another. */
#define EDGE_TOLERANCE 1e-3

/* The points tested along a side that a lens bends. They underestimate its bulge by about 1/64. */
#define CURVED_SIDE_STEPS 8

const CuvUserQuad cuv_whole_frame = {
  { 0, 0, 100, 0, 100, 100, 0, 100 },
  { TRUE, TRUE, TRUE, TRUE, TRUE, TRUE, TRUE, TRUE },
};

gboolean
cuv_matrix_parse (CuvMatrix *matrix, const char *text, GError **error)
{
  CuvMatrix parsed = CUV_MATRIX_IDENTITY;
  guint count;

  if (!cuv_numbers_parse_up_to (text, 9, parsed.m, NULL, &count, error))
    return FALSE;
  if (count != 9 && count != 6)
    return REFUSE (error, "expected 9 numbers but found %u. An affine matrix may have 6", count);
  if (!cuv_matrix_check (&parsed, error))
    return FALSE;
  *matrix = parsed;
  return TRUE;
}

gboolean
cuv_user_point_parse (CuvUserPoint *position, const char *text, GError **error)
{
  CuvUserPoint parsed;

  if (!cuv_numbers_parse (text, 2, parsed.value, parsed.percent, error))
    return FALSE;
  *position = parsed;
  return TRUE;
}

static double
to_pixels (double value, gboolean percent, int size)
{
  return percent ? value * size / 100 - 0.5 : value;
}

static CuvPoint
resolve_point (const double *value, const gboolean *percent, CuvSize frame)
{
  return (CuvPoint){ to_pixels (value[0], percent[0], frame.width),
    to_pixels (value[1], percent[1], frame.height) };
}

double
cuv_user_quad_get_pixels (const CuvUserQuad *quad, guint index, CuvSize frame)
{
  return to_pixels (
      quad->value[index], quad->percent[index], index % 2 == 0 ? frame.width : frame.height);
}

static CuvQuad
resolve (const CuvUserQuad *quad, CuvSize frame)
{
  CuvQuad pixels;

  for (gsize i = 0; i < 4; i++)
    pixels.corner[i] = resolve_point (quad->value + 2 * i, quad->percent + 2 * i, frame);
  return pixels;
}

static gboolean
mixes_units (const CuvUserQuad *quad)
{
  for (guint i = 2; i < CUV_QUAD_VALUES; i++) {
    if (quad->percent[i] != quad->percent[i % 2])
      return TRUE;
  }
  return FALSE;
}

gboolean
cuv_user_quad_parse (CuvUserQuad *quad, const char *text, CuvSize frame, GError **error)
{
  CuvUserQuad parsed;

  if (!cuv_numbers_parse (text, CUV_QUAD_VALUES, parsed.value, parsed.percent, error))
    return FALSE;

  if (!mixes_units (&parsed))
    frame = ANY_SIZE;

  const CuvQuad pixels = resolve (&parsed, frame);

  if (frame.width > 0 && !cuv_quad_check_corners (&pixels, error))
    return FALSE;

  *quad = parsed;
  return TRUE;
}

char *
cuv_user_quad_to_string (const CuvUserQuad *quad)
{
  GString *text = g_string_new (NULL);
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  for (guint i = 0; i < CUV_QUAD_VALUES; i++) {
    if (i > 0)
      g_string_append_c (text, i % 2 == 1 ? ',' : ' ');
    g_string_append (text, g_ascii_dtostr (number, sizeof number, quad->value[i]));
    if (quad->percent[i])
      g_string_append_c (text, '%');
  }
  return g_string_free (text, FALSE);
}

/* A placement and its frames. `unturn` maps the turned input back to the original. */
typedef struct {
  const CuvPlacement *placement;
  const CuvFramePair *frames;
  CuvSize turned_size;
  CuvMatrix unturn;
} Problem;

/* Takes a point of the turned frame to the ideal picture. */
static gboolean
find_ray (const Problem *problem, CuvPoint point, CuvVector *ray, GError **error)
{
  if (cuv_lens_to_ideal (&problem->frames->lens, cuv_matrix_move (&problem->unturn, point), ray))
    return TRUE;
  return REFUSE (error, "the point %.0f,%.0f lies outside what the lens can see", point.x, point.y);
}

static gboolean
name_property_in_error (const char *what, GError **error)
{
  g_prefix_error (error, "Invalid %s: ", what);
  return FALSE;
}

static gboolean
map_quads (
    const Problem *problem, const CuvQuad *src, const CuvQuad *dst, CuvMatrix *map, GError **error)
{
  const gboolean uses_rays =
      problem->frames->lens.model != CUV_LENS_NONE && problem->placement->has_quad[SRC];
  CuvVector rays[4];

  if (!uses_rays && !cuv_quad_check (src, error))
    return name_property_in_error ("src-quad", error);
  if (!cuv_quad_check (dst, error))
    return name_property_in_error ("dst-quad", error);

  if (uses_rays) {
    for (int i = 0; i < 4; i++) {
      if (!find_ray (problem, src->corner[i], &rays[i], error))
        return name_property_in_error ("src-quad", error);
    }
    return cuv_map_from_rays (map, rays, dst, error) || name_property_in_error ("src-quad", error);
  }
  if (!cuv_map_from_quads (map, src, dst, error))
    return name_property_in_error ("pair of src-quad and dst-quad", error);
  *map = cuv_matrix_chain (map, &problem->unturn);
  return TRUE;
}

static CuvQuad
swap_with_next (CuvQuad quad, int index)
{
  const CuvPoint corner = quad.corner[index];

  quad.corner[index] = quad.corner[index + 1];
  quad.corner[index + 1] = corner;
  return quad;
}

/* Accepts corners in zigzag order, such as row by row, if both quads have the same order. Swapping
 * corners 1 and 2, or 2 and 3, makes any such quad convex. *dst is left in convex order. */
static gboolean
map_quads_in_any_order (
    const Problem *problem, const CuvQuad *src, CuvQuad *dst, CuvMatrix *map, GError **error)
{
  for (int index = 1; index <= 2; index++) {
    const CuvQuad from = swap_with_next (*src, index), to = swap_with_next (*dst, index);

    if (cuv_quad_check (&to, NULL) && map_quads (problem, &from, &to, map, NULL)) {
      *dst = to;
      return TRUE;
    }
  }
  return map_quads (problem, src, dst, map, error);
}

/* Returns 0 for a convex quad, the index of the swap that makes a zigzag convex, or -1 for a
 * concave quad. */
static int
find_zigzag (const CuvQuad *quad)
{
  for (int index = 0; index <= 2; index++) {
    const CuvQuad untangled = index > 0 ? swap_with_next (*quad, index) : *quad;

    if (cuv_quad_check (&untangled, NULL))
      return index;
  }
  return -1;
}

gboolean
cuv_placement_check (const CuvPlacement *placement, GError **error)
{
  CuvQuad quads[CUV_N_SIDES];

  for (int side = 0; side < CUV_N_SIDES; side++) {
    const CuvUserQuad *quad = placement->has_quad[side] ? &placement->quad[side] : &cuv_whole_frame;

    if (placement->use_matrix || mixes_units (quad))
      return TRUE;
    quads[side] = resolve (quad, ANY_SIZE);
  }

  const int src = find_zigzag (&quads[SRC]), dst = find_zigzag (&quads[DST]);

  /* A concave source quad may be convex once the lens is undone. */
  if (dst >= 0 && (src < 0 || src == dst))
    return TRUE;
  if (src > 0 && dst >= 0)
    return cuv_quad_check (&quads[SRC], error) || name_property_in_error ("src-quad", error);
  return cuv_quad_check (&quads[DST], error) || name_property_in_error ("dst-quad", error);
}

static gboolean
fit_quad (const Problem *problem, const CuvQuad *src, CuvQuad *dst, GError **error)
{
  const CuvFramePair *frames = problem->frames;
  const CuvQuad unit = cuv_quad_from_bounds ((CuvBounds){ 0, 0, 1, 1 });
  double shape = frames->size[SRC].width * frames->pixel_aspect[SRC] / frames->size[SRC].height;
  CuvMatrix square;

  if (problem->placement->has_quad[SRC]) {
    if (!map_quads (problem, src, &unit, &square, error))
      return FALSE;
    shape =
        cuv_estimate_shape (&square, &frames->lens, frames->size[SRC], frames->pixel_aspect[SRC]);
  } else if (cuv_direction_swaps_axes (frames->direction)) {
    shape = 1 / shape;
  }
  *dst = cuv_quad_from_bounds (cuv_fit_place (problem->placement->fit,
      shape / frames->pixel_aspect[DST], frames->size[DST], frames->chroma_block));
  return TRUE;
}

static CuvQuad
get_frame_quad (CuvSize size, double margin)
{
  const CuvBounds b = cuv_bounds_from_size (size, 1);

  return cuv_quad_from_bounds (
      (CuvBounds){ b.left - margin, b.top - margin, b.right + margin, b.bottom + margin });
}

static gboolean
encloses (const CuvQuad *outer, const CuvQuad *inner)
{
  for (int i = 0; i < 4; i++) {
    if (!cuv_quad_contains (outer, inner->corner[i]))
      return FALSE;
  }
  return TRUE;
}

static gboolean
solve_quads (const Problem *problem, CuvSolvedPlacement *solution, GError **error)
{
  const CuvPlacement *placement = problem->placement;
  const gboolean fits = !placement->has_quad[DST] && placement->fit != CUV_FIT_STRETCH;
  CuvMap *map = &solution->map;
  const CuvQuad input = get_frame_quad (problem->turned_size, 0);
  const CuvQuad output = get_frame_quad (map->output, 0);
  const CuvQuad src =
      placement->has_quad[SRC] ? resolve (&placement->quad[SRC], problem->turned_size) : input;
  CuvQuad dst = placement->has_quad[DST] ? resolve (&placement->quad[DST], map->output) : output;

  if ((fits && !fit_quad (problem, &src, &dst, error))
      || !map_quads_in_any_order (problem, &src, &dst, &map->matrix, error))
    return FALSE;

  const gboolean is_confined = fits || placement->clip;
  const gboolean covers = fits && placement->fit == CUV_FIT_COVER;

  map->clips = is_confined && !covers && !encloses (&dst, &output);
  map->clip = dst;
  return TRUE;
}

/* FALSE if a corner lies beyond the horizon. */
static gboolean
move_quad (const CuvMap *map, CuvMapDirection direction, CuvQuad *quad)
{
  for (int i = 0; i < 4; i++) {
    if (!cuv_map_move_point (map, direction, &quad->corner[i]))
      return FALSE;
  }
  return TRUE;
}

/* A lens bends the sides of `shown`, so points along them are tried too. */
static gboolean
comes_from_input (const CuvMap *map, CuvQuad shown)
{
  const CuvQuad input = get_frame_quad (map->input, EDGE_TOLERANCE);
  const int steps = map->lens.model == CUV_LENS_NONE ? 1 : CURVED_SIDE_STEPS;

  for (int step = 0; step < steps; step++) {
    CuvQuad tried;

    for (int i = 0; i < 4; i++)
      tried.corner[i] =
          cuv_point_mix (shown.corner[i], shown.corner[(i + 1) % 4], (double) step / steps);
    if (!move_quad (map, CUV_MAP_TO_INPUT, &tried) || !encloses (&input, &tried))
      return FALSE;
  }
  return TRUE;
}

gboolean
cuv_map_stays_in_input (const CuvMap *map)
{
  return map->lens.projection == CUV_VIEW_PERSPECTIVE
      && (comes_from_input (map, get_frame_quad (map->output, 0))
          || (map->clips && comes_from_input (map, map->clip)));
}

static void
find_clean_edges (CuvSolvedPlacement *solution)
{
  const CuvMap *map = &solution->map;

  solution->has_clean_edges = cuv_map_stays_in_input (map);
  if (solution->has_clean_edges || map->lens.model != CUV_LENS_NONE)
    return;

  /* A map has only one clip, so the outline can replace the user's only if it lies within that. */
  solution->outline = get_frame_quad (map->input, 0);
  solution->has_clean_edges = solution->needs_outline =
      move_quad (map, CUV_MAP_TO_OUTPUT, &solution->outline)
      && (!map->clips || encloses (&map->clip, &solution->outline));
}

/* Whether the output could show the other side of the horizon, and that side is either the larger
 * part of the input or the one that is not mirrored. */
static gboolean
is_side_doubtful (const CuvMatrix *map, CuvSize input, CuvSize output)
{
  const CuvBounds in = cuv_bounds_from_size (input, 1), out = cuv_bounds_from_size (output, 1);
  const CuvMatrix other = cuv_matrix_negate (map);
  CuvOverlap shown, hidden;

  return cuv_overlap_find (&hidden, &other, out, in)
      && (cuv_matrix_mirrors (map) || !cuv_overlap_find (&shown, map, out, in)
          || shown.area < hidden.area);
}

static void
solve_matrix (const Problem *problem, CuvSolvedPlacement *solution)
{
  const CuvPlacement *placement = problem->placement;
  const CuvSize input = problem->turned_size, output = solution->map.output;
  const CuvMatrix map = cuv_map_from_matrix (&placement->matrix, placement->inverse, input, output);

  solution->side_is_doubtful =
      !placement->has_visible_point && is_side_doubtful (&map, input, output);
  solution->map.matrix = cuv_matrix_chain (&map, &problem->unturn);
}

static gboolean
show_visible_point (const Problem *problem, CuvMatrix *map, GError **error)
{
  const CuvUserPoint *point = &problem->placement->visible_point;
  const CuvMatrix forward = cuv_matrix_invert (map);
  CuvVector ray;

  if (!find_ray (
          problem, resolve_point (point->value, point->percent, problem->turned_size), &ray, error))
    return name_property_in_error ("visible-point", error);
  if (cuv_matrix_apply_to_vector (&forward, ray).w < 0)
    *map = cuv_matrix_negate (map);
  return TRUE;
}

gboolean
cuv_placement_solve (const CuvPlacement *placement, const CuvFramePair *frames,
    CuvSolvedPlacement *solution, GError **error)
{
  const Problem problem = { placement, frames,
    cuv_direction_turn_size (frames->direction, frames->size[SRC]),
    cuv_direction_get_map (frames->direction, frames->size[SRC]) };

  *solution = (CuvSolvedPlacement){
    .map = { .input = frames->size[SRC], .output = frames->size[DST], .lens = frames->lens }
  };
  if (placement->use_matrix)
    solve_matrix (&problem, solution);
  else if (!solve_quads (&problem, solution, error))
    return FALSE;
  if (placement->has_visible_point && !show_visible_point (&problem, &solution->map.matrix, error))
    return FALSE;
  if (!placement->use_matrix)
    find_clean_edges (solution);
  return TRUE;
}

CuvWarpParams
cuv_solved_placement_get_params (const CuvSolvedPlacement *solution, const CuvWarpParams *sampling)
{
  CuvWarpParams params = *sampling;

  params.map = solution->map;
  if (!solution->has_clean_edges || params.border != CUV_BORDER_CONSTANT)
    return params;

  params.border = CUV_BORDER_REPLICATE;
  if (solution->needs_outline) {
    params.map.clips = true;
    params.map.clip = solution->outline;
  }
  return params;
}
