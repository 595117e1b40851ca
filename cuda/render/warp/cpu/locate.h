/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds where the samples of a run lie in the input. A curved map costs too much to evaluate for
 * each, so it is interpolated over each tile by a bicubic polynomial, wherever that fits. */
#pragma once

#include "cuda/render/warp/cpu/run.h"

/* A fit's error may be this many pixels, plus the position's relative rounding error. These are
 * within the kernels' tolerances (curve.cuh). */
#define CUV_RUN_LENS_TOLERANCE 0.001f
#define CUV_RUN_MESH_TOLERANCE 0.03f
#define CUV_RUN_ROUNDING 2e-7f

/* Positions are clamped to this distance from 0. */
#define CUV_RUN_FAR 1e6f

/* Sample i is at (x + dx[i], y + dy[i]). dx is NaN where the map shows nothing. */
typedef struct {
  int x, y;
  CuvRunFloats dx, dy;
} CuvRunPositions;

typedef struct {
  bool fits;
  int x, y;
  CuvSpot node[4][4];     /* from (x, y), by row and column */
  CuvRunFloats across[4]; /* the weight of each column of nodes */
} CuvTileCurve;

/* Gives the Lagrange weights at `t` for the Chebyshev-Lobatto nodes 0, 1/4, 3/4 and 1 of the tile's
 * side. */
CUV_INLINE void
cuv_tile_weigh_nodes (float t, float weight[4])
{
  const float a = t - 0.25f, b = t - 0.75f, c = t - 1;

  weight[0] = a * b * c * (-16.0f / 3);
  weight[1] = t * b * c * (32.0f / 3);
  weight[2] = t * a * c * (-32.0f / 3);
  weight[3] = t * a * b * (16.0f / 3);
}

/* The four nodes of the cubic along a row. */
CUV_INLINE void
cuv_tile_get_row (const CuvTileCurve *self, int row, CuvSpot nodes[4])
{
  float weight[4];

  cuv_tile_weigh_nodes ((float) row / CUV_TILE_RUNS, weight);
  for (int i = 0; i < 4; i++) {
    nodes[i] = (CuvSpot){ 0, 0 };
    for (int j = 0; j < 4; j++) {
      nodes[i].x += weight[j] * self->node[j][i].x;
      nodes[i].y += weight[j] * self->node[j][i].y;
    }
  }
}

CUV_INLINE CuvSpot
cuv_tile_interpolate (const CuvTileCurve *self, const CuvSpot nodes[4], int i)
{
  const CuvRunFloats *weight = self->across;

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

CUV_INLINE bool
cuv_tile_place_nodes (CuvTileCurve *self, const CuvMap *map, int left, int top)
{
  static const int quarters[] = { 0, 1, 3, 4 };

  for (int k = 0; k < 16; k++) {
    const CuvSpot spot = cuv_run_locate_exactly (
        map, left + quarters[k % 4] * CUV_RUN / 4, top + quarters[k / 4] * CUV_TILE_RUNS / 4);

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

CUV_INLINE void
cuv_tile_fit_curve (CuvTileCurve *self, const CuvMap *map, int left, int top)
{
  /* In eighths of the sides. A fit's error is largest halfway between its nodes. */
  static const int checks[][2] = { { 4, 4 }, { 1, 4 }, { 7, 1 }, { 4, 7 } };
  const float tolerance = map->mesh.nodes ? CUV_RUN_MESH_TOLERANCE : CUV_RUN_LENS_TOLERANCE;

  CUV_FOR_RUN (i) {
    float weight[4];

    cuv_tile_weigh_nodes ((float) i / CUV_RUN, weight);
    CUV_UNROLL_EVERYWHERE
    for (int k = 0; k < 4; k++)
      self->across[k].at[i] = weight[k];
  }
  self->fits = cuv_tile_place_nodes (self, map, left, top);
  for (int k = 0; self->fits && k < 4; k++) {
    const int column = checks[k][0] * CUV_RUN / 8, row = checks[k][1] * CUV_TILE_RUNS / 8;
    const CuvSpot exact = cuv_run_locate_exactly (map, left + column, top + row);
    CuvSpot nodes[4];

    cuv_tile_get_row (self, row, nodes);

    const CuvSpot fitted = cuv_tile_interpolate (self, nodes, column);

    self->fits =
        cuv_length (exact.x - (float) self->x - fitted.x, exact.y - (float) self->y - fitted.y)
        < tolerance + CUV_RUN_ROUNDING * (fabsf (exact.x) + fabsf (exact.y));
  }
}

CUV_INLINE void
cuv_run_locate_on_curve (
    const CuvTileCurve *curve, const CuvMap *map, int left, int y, CuvRunPositions *restrict to)
{
  CuvSpot nodes[4];

  to->x = curve->fits ? curve->x : 0;
  to->y = curve->fits ? curve->y : 0;
  if (!curve->fits) {
    CUV_FOR_RUN (i) {
      const CuvSpot spot = cuv_run_locate_exactly (map, left + i, y);

      to->dx.at[i] = isnan (spot.x) ? NAN : cuv_limit (spot.x, -CUV_RUN_FAR, CUV_RUN_FAR);
      to->dy.at[i] = cuv_limit (spot.y, -CUV_RUN_FAR, CUV_RUN_FAR);
    }
    return;
  }
  cuv_tile_get_row (curve, y % CUV_TILE_RUNS, nodes);
  CUV_FOR_RUN (i) {
    const CuvSpot spot = cuv_tile_interpolate (curve, nodes, i);

    to->dx.at[i] = spot.x;
    to->dy.at[i] = spot.y;
  }
}

/* The run's middle is located in doubles, and the others from there in floats. Returns false if
 * floats are too coarse for that, as near the horizon. */
CUV_INLINE bool
cuv_run_locate_by_matrix (const CuvMatrix *matrix, int left, int y, CuvRunPositions *restrict to)
{
  const int half = CUV_RUN / 2;
  const double *m = matrix->m, x = left + half;
  const double per_w = 1 / (m[6] * x + m[7] * y + m[8]);
  const double u = (m[0] * x + m[1] * y + m[2]) * per_w, v = (m[3] * x + m[4] * y + m[5]) * per_w;
  const float step_u = (float) ((m[0] - u * m[6]) * per_w),
              step_v = (float) ((m[3] - v * m[6]) * per_w);
  const float step_w = (float) (m[6] * per_w);

  if (!(per_w > 0 && fabs (u) + fabs (v) < CUV_RUN_FAR && fabsf (step_w) * CUV_RUN < 1
          && (fabsf (step_u) + fabsf (step_v)) * CUV_RUN < CUV_GENERAL_MAX_EXTENT))
    return false;
  to->x = (int) u;
  to->y = (int) v;

  const float part_u = (float) (u - to->x), part_v = (float) (v - to->y);

  CUV_FOR_RUN (i) {
    const float steps = (float) (i - half) / (1 + (float) (i - half) * step_w);

    to->dx.at[i] = part_u + steps * step_u;
    to->dy.at[i] = part_v + steps * step_v;
  }
  return true;
}
