/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds where a curved map puts the samples of a run, and their footprints. The map costs too much
 * to evaluate for each, so it is interpolated by a bicubic polynomial over the tile, or failing
 * that over each of its small squares. Only where those do not fit either is it evaluated. */
#pragma once

#include "cuda/render/warp/cpu/run.h"

/* A fit's error may be this many pixels, plus the position's relative rounding error. These are
 * within the kernels' tolerances (curve.cuh). */
#define CUV_RUN_LENS_TOLERANCE 0.001f
#define CUV_RUN_MESH_TOLERANCE 0.03f
#define CUV_RUN_ROUNDING 2e-7f

/* The side of the small squares. */
#define CUV_TILE_SQUARE 16

/* The bicubic over a tile or a square. */
typedef struct {
  bool fits;
  int x, y;
  CuvSpot node[4][4]; /* from (x, y), by row and column */
} CuvBicubic;

typedef struct {
  CuvBicubic whole;
  /* These are set only if that does not fit. */
  CuvBicubic square[CUV_TILE_RUNS / CUV_TILE_SQUARE][CUV_RUN / CUV_TILE_SQUARE];

  /* The weight of each column of nodes at a sample, and how it changes between the sample's edges.
   */
  CuvRunFloats across[4], slope[4];
} CuvTileCurve;

/* Gives the Lagrange weights at `t` for the Chebyshev-Lobatto nodes 0, 1/4, 3/4 and 1 of a side. */
CUV_INLINE void
cuv_bicubic_weigh (float t, float weight[4])
{
  const float a = t - 0.25f, b = t - 0.75f, c = t - 1;

  weight[0] = a * b * c * (-16.0f / 3);
  weight[1] = t * b * c * (32.0f / 3);
  weight[2] = t * a * c * (-32.0f / 3);
  weight[3] = t * a * b * (16.0f / 3);
}

/* The change of those weights across a sample, on a side of `length` samples. */
CUV_INLINE void
cuv_bicubic_weigh_slope (int index, int length, float slope[4])
{
  float before[4];

  cuv_bicubic_weigh (((float) index - 0.5f) / (float) length, before);
  cuv_bicubic_weigh (((float) index + 0.5f) / (float) length, slope);
  CUV_UNROLL_EVERYWHERE
  for (int k = 0; k < 4; k++)
    slope[k] -= before[k];
}

/* Gives the four nodes of the cubic along a row, from the weight of each row of nodes. */
CUV_INLINE void
cuv_bicubic_get_row (const CuvBicubic *self, const float weight[4], CuvSpot nodes[4])
{
  for (int i = 0; i < 4; i++) {
    nodes[i] = (CuvSpot){ 0, 0 };
    for (int j = 0; j < 4; j++) {
      nodes[i].x += weight[j] * self->node[j][i].x;
      nodes[i].y += weight[j] * self->node[j][i].y;
    }
  }
}

CUV_INLINE CuvSpot
cuv_run_interpolate (const CuvRunFloats weight[4], const CuvSpot nodes[4], int i)
{
  return (CuvSpot){ weight[0].at[i] * nodes[0].x + weight[1].at[i] * nodes[1].x
        + weight[2].at[i] * nodes[2].x + weight[3].at[i] * nodes[3].x,
    weight[0].at[i] * nodes[0].y + weight[1].at[i] * nodes[1].y + weight[2].at[i] * nodes[2].y
        + weight[3].at[i] * nodes[3].y };
}

static __attribute__ ((noinline)) CuvSpot
cuv_run_locate_exactly (const CuvMap *map, int x, int y)
{
  return cuv_map_locate_spot (map, CUV_MAP_CURVED, x, y);
}

static __attribute__ ((noinline)) CuvJacobian
cuv_run_measure_exactly (const CuvMap *map, int x, int y, float at_x, float at_y)
{
  return isnan (at_x) ? (CuvJacobian){ 0 }
                      : cuv_map_get_footprint (map, x, y, (CuvPosition){ 0, 0, at_x, at_y });
}

CUV_INLINE bool
cuv_bicubic_place_nodes (CuvBicubic *self, const CuvMap *map, CuvRect area)
{
  static const int quarters[] = { 0, 1, 3, 4 };

  for (int k = 0; k < 16; k++) {
    const CuvSpot spot = cuv_run_locate_exactly (
        map, area.x + quarters[k % 4] * area.width / 4, area.y + quarters[k / 4] * area.height / 4);

    if (!(fabsf (spot.x) + fabsf (spot.y) < CUV_RUN_FAR))
      return false;
    if (k == 0) {
      self->x = (int) spot.x;
      self->y = (int) spot.y;
    }
    self->node[k / 4][k % 4] = (CuvSpot){ spot.x - (float) self->x, spot.y - (float) self->y };
  }
  return true;
}

/* `across` has the weights for the area's width. */
static void
cuv_bicubic_fit (CuvBicubic *self, const CuvMap *map, CuvRect area, const CuvRunFloats across[4])
{
  /* In eighths of the sides. A fit's error is largest halfway between its nodes. */
  static const int checks[][2] = { { 4, 4 }, { 1, 4 }, { 7, 1 }, { 4, 7 } };
  const float tolerance = map->mesh.nodes ? CUV_RUN_MESH_TOLERANCE : CUV_RUN_LENS_TOLERANCE;

  self->fits = cuv_bicubic_place_nodes (self, map, area);
  for (int k = 0; self->fits && k < 4; k++) {
    const int column = checks[k][0] * area.width / 8, row = checks[k][1] * area.height / 8;
    const CuvSpot exact = cuv_run_locate_exactly (map, area.x + column, area.y + row);
    CuvSpot nodes[4];
    float down[4];

    cuv_bicubic_weigh ((float) checks[k][1] / 8, down);
    cuv_bicubic_get_row (self, down, nodes);

    const CuvSpot fitted = cuv_run_interpolate (across, nodes, column);

    self->fits =
        cuv_length (exact.x - (float) self->x - fitted.x, exact.y - (float) self->y - fitted.y)
        < tolerance + CUV_RUN_ROUNDING * (fabsf (exact.x) + fabsf (exact.y));
  }
}

/* `width` is a constant: that of each bicubic. */
CUV_INLINE void
cuv_tile_weigh_columns (CuvTileCurve *self, int width)
{
  CUV_FOR_RUN (i) {
    float weight[4], slope[4];

    cuv_bicubic_weigh ((float) (i % width) / (float) width, weight);
    cuv_bicubic_weigh_slope (i % width, width, slope);
    CUV_UNROLL_EVERYWHERE
    for (int k = 0; k < 4; k++) {
      self->across[k].at[i] = weight[k];
      self->slope[k].at[i] = slope[k];
    }
  }
}

CUV_INLINE void
cuv_tile_fit_curve (CuvTileCurve *self, const CuvMap *map, int left, int top)
{
  const int side = CUV_TILE_SQUARE;

  cuv_tile_weigh_columns (self, CUV_RUN);
  cuv_bicubic_fit (&self->whole, map, (CuvRect){ left, top, CUV_RUN, CUV_TILE_RUNS }, self->across);
  if (self->whole.fits)
    return;

  cuv_tile_weigh_columns (self, side);
  for (int y = 0; y < CUV_TILE_RUNS; y += side) {
    for (int x = 0; x < CUV_RUN; x += side) {
      cuv_bicubic_fit (&self->square[y / side][x / side], map,
          (CuvRect){ left + x, top + y, side, side }, self->across);
    }
  }
}

/* Does the samples of row `y` from `first` on that lie under a bicubic of that constant size. */
CUV_INLINE void
cuv_run_follow_bicubic (const CuvTileCurve *restrict curve, const CuvBicubic *bicubic, CuvSize size,
    int first, int y, CuvRunPositions *restrict to, CuvRunFootprints *restrict footprints)
{
  const CuvSpot origin = { (float) (bicubic->x - to->x), (float) (bicubic->y - to->y) };
  CuvSpot nodes[4], rises[4];
  float down[4];

  cuv_bicubic_weigh ((float) (y % size.height) / (float) size.height, down);
  cuv_bicubic_get_row (bicubic, down, nodes);
  for (int i = first; i < first + size.width; i++) {
    const CuvSpot spot = cuv_run_interpolate (curve->across, nodes, i);

    to->dx.at[i] = origin.x + spot.x;
    to->dy.at[i] = origin.y + spot.y;
  }
  if (!footprints)
    return;

  cuv_bicubic_weigh_slope (y % size.height, size.height, down);
  cuv_bicubic_get_row (bicubic, down, rises);
  for (int i = first; i < first + size.width; i++) {
    const CuvSpot right = cuv_run_interpolate (curve->slope, nodes, i);
    const CuvSpot below = cuv_run_interpolate (curve->across, rises, i);

    cuv_run_set_footprint (footprints, i, (CuvJacobian){ right.x, below.x, right.y, below.y });
  }
}

/* `footprints` may be NULL. */
CUV_INLINE void
cuv_run_locate_on_curve (const CuvTileCurve *curve, const CuvMap *map, int left, int y,
    CuvRunPositions *restrict to, CuvRunFootprints *restrict footprints)
{
  const int side = CUV_TILE_SQUARE;

  to->x = curve->whole.fits ? curve->whole.x : 0;
  to->y = curve->whole.fits ? curve->whole.y : 0;
  if (curve->whole.fits) {
    cuv_run_follow_bicubic (
        curve, &curve->whole, (CuvSize){ CUV_RUN, CUV_TILE_RUNS }, 0, y, to, footprints);
    return;
  }
  for (int first = 0; first < CUV_RUN; first += side) {
    const CuvBicubic *square = &curve->square[y % CUV_TILE_RUNS / side][first / side];

    if (square->fits)
      cuv_run_follow_bicubic (curve, square, (CuvSize){ side, side }, first, y, to, footprints);
    for (int i = first; !square->fits && i < first + side; i++) {
      const CuvSpot spot = cuv_run_locate_exactly (map, left + i, y);

      to->dx.at[i] = isnan (spot.x) ? NAN : cuv_limit (spot.x, -CUV_RUN_FAR, CUV_RUN_FAR);
      to->dy.at[i] = cuv_limit (spot.y, -CUV_RUN_FAR, CUV_RUN_FAR);
      if (footprints)
        cuv_run_set_footprint (
            footprints, i, cuv_run_measure_exactly (map, left + i, y, spot.x, spot.y));
    }
  }
}
