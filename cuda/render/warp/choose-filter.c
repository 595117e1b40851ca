/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures a warp's footprints, and chooses the cheapest way to antialias them. */
#include "cuda/geometry/geometry.h"
#include "cuda/render/warp/plan.h"
#include "cuda/render/warp/resample.h"

/* Footprints are measured at this many points each way. */
#define HOMOGRAPHY_PROBES 3
#define LENS_PROBES 5

/* The largest of each over the part of the output that shows the input. */
typedef struct {
  float shrink, box;
} Extremes;

static void
include (Extremes *largest, const CuvWarpGrid *grid, CuvJacobian j)
{
  largest->shrink =
      fmaxf (largest->shrink, cuv_area_get_shrink (j, grid->per_pixel_x, grid->per_pixel_y));
  largest->box = fmaxf (largest->box, cuv_jacobian_get_box_side (j));
}

/* A homography's footprints are largest at a corner. Returns FALSE if one is beyond the horizon. */
static gboolean
measure_corners (const CuvWarpGrid *grid, const CuvQuad *quad, Extremes *largest)
{
  *largest = (Extremes){ 0 };
  for (const CuvPoint *p = quad->corner; p < quad->corner + 4; p++) {
    if (!(cuv_matrix_apply (&grid->map.matrix, p->x, p->y).w > 0))
      return FALSE;
    include (largest, grid, cuv_matrix_get_jacobian (&grid->map.matrix, *p));
  }
  return TRUE;
}

/* Returns infinity if the output has a horizon, where footprints are unbounded, or if no probe
 * through a lens hits the input. */
static Extremes
measure_output (const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid)
{
  const CuvMap map = cuv_map_without_mesh (&grid->map);
  const gboolean has_lens = map.lens.model != CUV_LENS_NONE;
  const int probes = has_lens ? LENS_PROBES : HOMOGRAPHY_PROBES;
  /* The test for border uses this in place of a probe's own footprint, which is huge behind a
   * fisheye. */
  const CuvJacobian widest = { CUV_AREA_MAX_BOX, 0, 0, CUV_AREA_MAX_BOX };
  Extremes largest = { 0 };

  for (int i = 0; i < probes * probes; i++) {
    const int x = i % probes * (grid->width - 1) / (probes - 1);
    const int y = i / probes * (grid->height - 1) / (probes - 1);
    CuvPosition at;

    if (cuv_map_locate (&map, x, y, &at)) {
      if (!has_lens || !cuv_area_is_border (&args->sampler, at, widest))
        include (&largest, grid, cuv_map_get_footprint (&map, x, y, at));
    } else if (!has_lens) {
      return (Extremes){ INFINITY, INFINITY };
    }
  }
  return largest.box > 0 ? largest : (Extremes){ INFINITY, INFINITY };
}

static Extremes
measure_footprints (const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid)
{
  Extremes largest;
  CuvQuad inset;

  return cuv_warp_find_inset (args, grid, &inset) && measure_corners (grid, &inset, &largest)
      ? largest
      : measure_output (args, grid);
}

/* Tests whether every box is exactly 2 x 2 pixels of the input, whose mean is also the linear
 * sample at its centre. */
static gboolean
halves_exactly (const CuvWarpGeneralArgs *args)
{
  const double *m = args->grid[0].map.matrix.m, slack = 1e-9;

  return args->map_kind == CUV_MAP_HOMOGRAPHY && args->n_grids == 1
      && !args->sampler.image.channel[1].sub_x
      && fabs (m[1]) + fabs (m[3]) + fabs (m[6]) + fabs (m[7]) < slack / CUV_MAX_SIZE
      && fabs (fabs (m[0]) - 2) + fabs (fabs (m[4]) - 2) < slack
      && fabs (m[2] - floor (m[2]) - 0.5) + fabs (m[5] - floor (m[5]) - 0.5) < slack;
}

/* Tests whether the warp only shifts by whole pixels, flips, or swaps the axes. */
static gboolean
moves_whole_pixels (const CuvWarpGeneralArgs *args)
{
  const double *m = args->grid[0].map.matrix.m;

  for (int i = 0; i < 6; i++) {
    if (m[i] != floor (m[i]))
      return FALSE;
  }
  return args->map_kind == CUV_MAP_HOMOGRAPHY && m[6] == 0 && m[7] == 0 && m[8] == 1
      && fabs (m[0]) + fabs (m[1]) == 1 && fabs (m[3]) + fabs (m[4]) == 1;
}

/* Where no pixels are mixed, weighing colours by alpha would only add rounding errors. */
static void
keep_floats_exact (CuvWarpGeneralArgs *args)
{
  if (moves_whole_pixels (args))
    args->interpolation = CUV_INTERPOLATION_NEAREST;
  if (args->interpolation == CUV_INTERPOLATION_NEAREST && !args->clips)
    args->sampler.weighs_alpha = FALSE;
}

float
cuv_warp_choose_filter (CuvWarpGeneralArgs *args)
{
  if (args->sampler.image.float_bytes)
    keep_floats_exact (args);
  if (args->interpolation != CUV_INTERPOLATION_AREA)
    return 0;

  const Extremes largest = measure_footprints (args, &args->grid[args->n_grids - 1]);

  /* The margin keeps a shrink of exactly the limit linear, whatever the rounding. */
  if ((args->is_auto && largest.shrink < CUV_AUTO_LINEAR_SHRINK + 1e-4f) || halves_exactly (args))
    args->interpolation = CUV_INTERPOLATION_LINEAR;
  else if (cuv_warp_only_scales (args) && largest.box <= CUV_AREA_MAX_WIDE_BOX)
    args->sampler.reads_wide_boxes = TRUE;
  else
    return largest.box;
  return 0;
}
