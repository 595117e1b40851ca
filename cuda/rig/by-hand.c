/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/rig/by-hand.h"

#include "cuda/rig/canvas.h"

#define SRC CUV_SIDE_SRC
#define DST CUV_SIDE_DST

/* A frame's image in the output is sampled at this many intervals each way. It counts as unbounded
 * if one interval is MAX_SCALE_RATIO times as long as another, as happens near the horizon. Both
 * were chosen by hand. */
#define TRACE_STEPS 16
#define MAX_SCALE_RATIO 12

/* An edge may exceed the output by this many pixels, which absorbs floating-point error. */
#define ROUNDING 0.01

gboolean
cuv_by_hand_solve (
    const CuvCameraSetup *setup, CuvSize output, double output_aspect, CuvMap *map, GError **error)
{
  const CuvFramePair frames = { { setup->size, output }, { setup->pixel_aspect, output_aspect },
    { 1, 1 }, cuv_lens_from_params (&setup->lens), setup->direction };
  CuvSolvedPlacement solution;

  if (!cuv_placement_solve (&setup->placement, &frames, &solution, error))
    return FALSE;
  map->input = solution.map.input;
  map->output = solution.map.output;
  map->matrix = solution.map.matrix;
  map->lens = solution.map.lens;
  return TRUE;
}

static void
extend_to (CuvExtent *self, double width, double height)
{
  self->end = (CuvPoint){ fmax (self->end.x, width), fmax (self->end.y, height) };
}

gboolean
cuv_extent_add_map (CuvExtent *self, const CuvMap *map)
{
  CuvExtent traced = *self;
  double shortest = INFINITY, longest = 0;

  for (int row = 0; row <= TRACE_STEPS; row++) {
    CuvPoint before = { 0 };

    for (int column = 0; column <= TRACE_STEPS; column++) {
      CuvPoint point = { (double) map->input.width * column / TRACE_STEPS - 0.5,
        (double) map->input.height * row / TRACE_STEPS - 0.5 };

      if (!cuv_map_move_point (map, CUV_MAP_TO_OUTPUT, &point))
        return FALSE;
      if (column > 0) {
        shortest = fmin (shortest, hypot (point.x - before.x, point.y - before.y));
        longest = fmax (longest, hypot (point.x - before.x, point.y - before.y));
      }
      extend_to (&traced, point.x + 0.5, point.y + 0.5);
      before = point;
    }
  }
  if (!(longest < MAX_SCALE_RATIO * shortest))
    return FALSE;
  *self = traced;
  return TRUE;
}

static const CuvUserQuad *
get_quad (const CuvCameraSetup *setup, int side)
{
  return setup->placement.has_quad[side] ? &setup->placement.quad[side] : &cuv_whole_frame;
}

/* Percentages refer to the frame's size, on both sides. */
static CuvBounds
get_quad_bounds (const CuvCameraSetup *setup, int side)
{
  CuvBounds bounds = CUV_BOUNDS_EMPTY;

  for (guint i = 0; i < CUV_QUAD_VALUES; i += 2) {
    const double x = cuv_user_quad_get_pixels (get_quad (setup, side), i, setup->size);
    const double y = cuv_user_quad_get_pixels (get_quad (setup, side), i + 1, setup->size);

    cuv_bounds_extend (&bounds, x, y);
  }
  return bounds;
}

gboolean
cuv_by_hand_follows_output (const CuvCameraSetup *setup)
{
  gboolean has_percent = FALSE;

  for (guint i = 0; i < CUV_QUAD_VALUES; i++)
    has_percent |= get_quad (setup, DST)->percent[i] && get_quad (setup, DST)->value[i] != 0;
  return has_percent && !setup->placement.use_matrix;
}

/* A quad in percent fits any output, so add the size that shows src-quad at a scale of 1. */
static void
add_at_own_resolution (CuvExtent *self, const CuvCameraSetup *setup)
{
  const CuvBounds src = get_quad_bounds (setup, SRC), dst = get_quad_bounds (setup, DST);

  extend_to (self,
      setup->size.width * setup->pixel_aspect * (src.right - src.left) / (dst.right - dst.left),
      setup->size.height * (src.bottom - src.top) / (dst.bottom - dst.top));
}

void
cuv_extent_add_setup (CuvExtent *self, const CuvCameraSetup *setup)
{
  const gboolean has_src_quad = !setup->placement.use_matrix && setup->placement.has_quad[SRC];
  CuvMap map = { 0 };

  if (cuv_by_hand_follows_output (setup)) {
    add_at_own_resolution (self, setup);
    return;
  }
  if (cuv_by_hand_solve (setup, setup->size, 1, &map, NULL)) {
    /* With a lens, a matrix refers to the ideal image, which has the frame's size. */
    if (!has_src_quad)
      map.lens = (CuvLens){ 0 };
    if (cuv_extent_add_map (self, &map))
      return;
  }
  if (setup->placement.use_matrix) {
    extend_to (self, setup->size.width, setup->size.height);
    return;
  }

  const CuvBounds quad = get_quad_bounds (setup, DST);

  if (!self->has_quads)
    self->quads = quad;
  cuv_bounds_extend (&self->quads, quad.left, quad.top);
  cuv_bounds_extend (&self->quads, quad.right, quad.bottom);
  self->has_quads = TRUE;
}

CuvSize
cuv_extent_get_size (const CuvExtent *self)
{
  CuvExtent all = *self;

  /* Leave the same margin to the right of and below the quads as to their left and above. */
  if (self->has_quads) {
    extend_to (&all, self->quads.right + fmax (self->quads.left, -0.5) + 1,
        self->quads.bottom + fmax (self->quads.top, -0.5) + 1);
  }
  return (CuvSize){ cuv_round_up_to_even (all.end.x, ROUNDING),
    cuv_round_up_to_even (all.end.y, ROUNDING) };
}
