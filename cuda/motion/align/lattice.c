/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/align/lattice.h"

/* Patches lie at least MIN_SPACING samples apart. The centres of the outermost lie MARGIN samples
 * inside the overlap's bounding box. Chosen by hand. */
#define MIN_SPACING (CUV_PATCH_SIZE / 2.0)
#define MARGIN 7

/* The pyramid's filters spread a bar by about this many samples. */
#define BAR_SPREAD 2

/* A start that scales or stretches by more than these factors is treated as having no overlap. */
static const CuvMotionLimits limits = { .max_growth = 64, .max_stretch = 48 };

CuvBounds
cuv_levels_get_bounds (const CuvLevels *levels)
{
  return cuv_bounds_from_size (
      (CuvSize){ levels->level[0].width, levels->level[0].height }, levels->aspect);
}

static CuvBounds
get_picture (const CuvLevels *levels, CuvBars bars)
{
  const CuvBounds b = cuv_levels_get_bounds (levels);

  return (CuvBounds){ b.left + bars.left, b.top + bars.top, b.right - bars.right,
    b.bottom - bars.bottom };
}

gboolean
cuv_lattice_find_overlap (const CuvAlignParams *params, const CuvMatrix *matrix, double step,
    CuvOverlap *overlap, CuvJacobian *basis)
{
  if (!cuv_overlap_find (overlap, matrix, get_picture (params->frame, params->bars),
          get_picture (params->reference, params->bars)))
    return FALSE;

  const CuvMatrix inverse = cuv_matrix_invert (matrix);
  const CuvPoint centre = cuv_matrix_move (&inverse, overlap->centre);

  *basis = cuv_patch_basis (cuv_matrix_get_jacobian (matrix, centre), (float) step);
  return cuv_matrix_is_within (matrix, centre, limits);
}

double
cuv_lattice_count_samples (const CuvAlignParams *params, const CuvMatrix *matrix)
{
  CuvOverlap overlap;
  CuvJacobian basis;

  if (!cuv_lattice_find_overlap (params, matrix, 1, &overlap, &basis))
    return 0;
  return overlap.area / cuv_jacobian_determinant (basis);
}

CuvBounds
cuv_lattice_measure_overlap (const CuvOverlap *overlap, CuvJacobian basis)
{
  const CuvJacobian to_samples = cuv_jacobian_invert (basis);
  CuvBounds box = CUV_BOUNDS_EMPTY;

  for (const CuvPoint *p = overlap->corner; p < overlap->corner + overlap->n_corners; p++) {
    const double x = to_samples.xx * p->x + to_samples.xy * p->y;
    const double y = to_samples.yx * p->x + to_samples.yy * p->y;

    cuv_bounds_extend (&box, x, y);
  }
  return box;
}

/* Spreads patches evenly over the overlap's bounding box, both measured in samples. */
static void
lay_out (CuvPatchArgs *args, const CuvOverlap *overlap, CuvJacobian basis, int wanted)
{
  const CuvBounds box = cuv_lattice_measure_overlap (overlap, basis);
  const double width = fmax (box.right - box.left - 2 * MARGIN, 0);
  const double height = fmax (box.bottom - box.top - 2 * MARGIN, 0);
  double spacing =
      fmax (sqrt (overlap->area / cuv_jacobian_determinant (basis) / wanted), MIN_SPACING);

  while ((width / spacing + 1) * (height / spacing + 1) > CUV_MAX_PATCHES)
    spacing *= 1.1;
  args->columns = (int) (width / spacing) + 1;
  args->rows = (int) (height / spacing) + 1;

  const double across = args->columns > 1 ? width / (args->columns - 1) : spacing;
  const double down = args->rows > 1 ? height / (args->rows - 1) : spacing;
  const double x = (box.left + box.right - across * (args->columns - 1)) / 2;
  const double y = (box.top + box.bottom - down * (args->rows - 1)) / 2;

  args->origin_u = (float) (basis.xx * x + basis.xy * y);
  args->origin_v = (float) (basis.yx * x + basis.yy * y);
  args->lattice = cuv_jacobian_chain ((CuvJacobian){ (float) across, 0, 0, (float) down }, basis);
}

static float
widen (float bar, double step)
{
  return bar > 0 ? (float) (bar + BAR_SPREAD * step + 1) : 0;
}

gboolean
cuv_lattice_lay_out (const CuvAlignParams *params, const CuvMatrix *matrix, double step, int wanted,
    CuvPatchArgs *args)
{
  const CuvMatrix inverse = cuv_matrix_invert (matrix);
  const CuvBars bars = params->bars;
  CuvOverlap overlap;
  CuvJacobian basis;

  if (!cuv_lattice_find_overlap (params, matrix, step, &overlap, &basis))
    return FALSE;
  *args = (CuvPatchArgs){ *params->reference, *params->frame, .step = (float) step,
    .bars = { widen (bars.left, step), widen (bars.top, step), widen (bars.right, step),
        widen (bars.bottom, step) },
    .across_spectra = params->across_spectra };
  cuv_matrix_to_floats (&inverse, args->h);
  lay_out (args, &overlap, basis, wanted);
  return TRUE;
}
