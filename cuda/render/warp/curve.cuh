/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A tile's map through a lens or a mesh. That is evaluated at 4 x 4 points of the tile, and the
 * bicubic polynomial through them stands for it. So a pixel costs no more than under a homography,
 * whatever the model, and no table is read. The polynomial is checked at 16 more points, and a tile
 * that it does not fit is IRREGULAR. */
#pragma once

#include "cuda/geometry/locate.h"
#include "cuda/render/warp/tile.cuh"

/* A position relative to the footprint's corner is the sum of c[j][i] * x^i * y^j, where (x, y) is
 * relative to the tile. The first index is 0 for u and 1 for v. */
struct __align__ (16) TileCurve { float c[2][4][4]; };

/* A polynomial in y alone, for one column of the tile. */
struct Cubic {
  float c[4];

  __device__ __forceinline__ float operator() (float y) const
  {
    return fmaf (fmaf (fmaf (c[3], y, c[2]), y, c[1]), y, c[0]);
  }

  __device__ __forceinline__ float get_slope (float y) const
  {
    return fmaf (fmaf (3 * c[3], y, 2 * c[2]), y, c[1]);
  }
};

CUV_DEVICE Cubic
take_column (const TileCurve &curve, int axis, float x)
{
  Cubic column;

#pragma unroll
  for (int j = 0; j < 4; j++) {
    const float *c = curve.c[axis][j];
    column.c[j] = Cubic{ { c[0], c[1], c[2], c[3] } }(x);
  }
  return column;
}

/* The same for the derivative by x. */
CUV_DEVICE Cubic
take_column_slope (const TileCurve &curve, int axis, float x)
{
  Cubic column;

#pragma unroll
  for (int j = 0; j < 4; j++) {
    const float *c = curve.c[axis][j];
    column.c[j] = Cubic{ { c[0], c[1], c[2], c[3] } }.get_slope (x);
  }
  return column;
}

/* The cubic through the values of four lanes that are `stride` apart, at 0, 1, 2 and 3. It comes
 * from Newton's forward differences, which lose far less precision than a matrix would. */
CUV_DEVICE Cubic
interpolate_lanes (float value, int stride)
{
  const int first = threadIdx.x & 15 & ~(3 * stride);
  float v[4];

#pragma unroll
  for (int i = 0; i < 4; i++)
    v[i] = __shfl_sync (ALL_LANES, value, first + i * stride);

  const float d1 = v[1] - v[0], d2 = (v[2] - v[1]) - d1, d3 = ((v[3] - v[2]) - (v[2] - v[1])) - d2;
  return { { v[0], d1 - d2 / 2 + d3 * (1.0f / 3), (d2 - d3) / 2, d3 * (1.0f / 6) } };
}

/* Coefficient `index` of cubic (start + scale * x), as a polynomial in x. */
CUV_DEVICE float
get_coefficient (const Cubic &cubic, int index, float start, float scale)
{
  const float *c = cubic.c;

  return index == 0 ? cubic (start)
      : index == 1  ? cubic.get_slope (start) * scale
      : index == 2  ? fmaf (3 * c[3], start, c[2]) * scale * scale
                    : c[3] * scale * scale * scale;
}

/* Control point `index` of the cubic as a Bezier curve, which lies within their range. */
CUV_DEVICE float
get_control_point (const Cubic &cubic, int index)
{
  const float *c = cubic.c;

  return c[0] + index * c[1]
      + (index == 3          ? 9
                : index == 2 ? 3
                             : 0)
      * c[2]
      + (index == 3 ? 27 : 0) * c[3];
}

CUV_DEVICE Range
range_over_nodes (float value)
{
  Range range = { value, value };

#pragma unroll
  for (int distance = 1; distance < 16; distance *= 2) {
    range.low = fminf (range.low, __shfl_xor_sync (ALL_LANES, range.low, distance));
    range.high = fmaxf (range.high, __shfl_xor_sync (ALL_LANES, range.high, distance));
  }
  return range;
}

/* Whether the lanes' points are farther from the input than about the spread of those distances.
 * That needs no fit, and so also serves where the map is not smooth, as straight behind a fisheye.
 */
CUV_DEVICE bool
lies_far_outside (CuvSpot spot, int src_width, int src_height)
{
  constexpr float FILTER_REACH = 8;
  const float distance = cuv_length (fmaxf (fmaxf (-spot.x, spot.x - src_width), 0),
      fmaxf (fmaxf (-spot.y, spot.y - src_height), 0));

  return __all_sync (ALL_LANES, distance > FILTER_REACH)
      && __all_sync (ALL_LANES, 1.75f * distance > 0.75f * warp_max (distance) + FILTER_REACH);
}

/* All lanes of a CUDA warp must call it, and all get the result. The first 16 take the nodes, and
 * the others the checks. Only the TileMap's footprint is set. */
CUV_DEVICE TileMap
fit_curve (const CuvMap &exact, Rect tile, int src_width, int src_height, FilterSupport support,
    CuvBorder border, TileCurve &curve)
{
  /* The fit's error may be this many pixels, plus the position's relative rounding error. A mesh
   * is measured far less precisely than a lens, and is a different cubic between each two nodes. */
  constexpr float LENS_TOLERANCE = 0.002f, MESH_TOLERANCE = 0.125f, ROUNDING = 5e-7f;
  const float tolerance = exact.mesh.nodes ? MESH_TOLERANCE : LENS_TOLERANCE;

  const int lane = threadIdx.x % WARP, i = lane % 4, j = lane / 4 % 4;
  const bool is_node = lane < 16;
  const float width = max (tile.width - 1, 1) + 2 * support.rim;
  const float height = max (tile.height - 1, 1) + 2 * support.rim;
  const float x = (is_node ? i * (1.0f / 3) : (2 * i + 1) / 8.0f) * width - support.rim;
  const float y = (is_node ? j * (1.0f / 3) : (2 * j + 1) / 8.0f) * height - support.rim;
  const float per_x = 3 * cuv_reciprocal (width), per_y = 3 * cuv_reciprocal (height);
  CuvSpot spot;
  const unsigned seen = __ballot_sync (
      ALL_LANES, cuv_map_project (&exact, tile.x + double (x), tile.y + double (y), &spot));
  const float at[2] = { spot.x, spot.y };
  float low[2], high[2];
  TileMap map = {};

  if (seen == 0
      || (border == CUV_BORDER_CONSTANT && lies_far_outside (spot, src_width, src_height))) {
    map.footprint = Footprint::BORDER;
    return map;
  }
  if (seen != ALL_LANES) {
    map.footprint = Footprint::IRREGULAR;
    return map;
  }

#pragma unroll
  for (int axis = 0; axis < 2; axis++) {
    const float origin = floorf (__shfl_sync (ALL_LANES, at[axis], 0));
    const Cubic row = interpolate_lanes (at[axis] - origin + support.shift, 1);
    const Range hull =
        range_over_nodes (get_control_point (interpolate_lanes (get_control_point (row, i), 4), j));
    const float c = get_coefficient (
        interpolate_lanes (get_coefficient (row, i, support.rim * per_x, per_x), 4), j,
        support.rim * per_y, per_y);
    const float first = floorf (hull.low - FOOTPRINT_SLACK) - support.before;

    low[axis] = origin + first;
    high[axis] = origin + floorf (hull.high + FOOTPRINT_SLACK) + support.after;
    if (is_node)
      curve.c[axis][j][i] = lane == 0 ? c - first : c;
  }
  __syncwarp ();

  const float residual =
      fmaxf (fabsf (take_column (curve, 0, x) (y) - (at[0] - low[0] + support.shift)),
          fabsf (take_column (curve, 1, x) (y) - (at[1] - low[1] + support.shift)));
  const float outside =
      fmaxf (fmaxf (-high[0], -high[1]), fmaxf (low[0] - src_width, low[1] - src_height) + 1);

  /* A poor fit is still good enough to tell that a tile lies far outside. After a good fit, a
   * footprint that is not BORDER overlaps the input. */
  if (border == CUV_BORDER_CONSTANT && __all_sync (ALL_LANES, outside > 0.5f + 8 * residual)) {
    map.footprint = Footprint::BORDER;
  } else if (__all_sync (
                 ALL_LANES, residual < tolerance + ROUNDING * (fabsf (at[0]) + fabsf (at[1])))
      && fabsf (low[0]) + fabsf (low[1]) < MAX_COORDINATE && high[0] - low[0] < support.max_extent
      && high[1] - low[1] < support.max_extent) {
    const bool inside = low[0] >= 0 && low[1] >= 0 && high[0] < src_width && high[1] < src_height;

    map.footprint = inside ? Footprint::INSIDE : Footprint::EDGE;
    map.left = int (low[0]);
    map.top = int (low[1]);
    map.width = int (high[0] - low[0]) + 1;
    map.height = int (high[1] - low[1]) + 1;
  } else {
    map.footprint = Footprint::IRREGULAR;
  }
  return map;
}

/* Like map_tile(). `curve` is shared memory too. */
CUV_DEVICE void
map_curved_tile (const CuvMap &exact, Rect tile, int src_width, int src_height,
    FilterSupport support, CuvBorder border, TileMap &shared, TileCurve &curve)
{
  if (threadIdx.x < WARP) {
    const TileMap map = fit_curve (exact, tile, src_width, src_height, support, border, curve);
    if (threadIdx.x == 0)
      shared = map;
  }
  __syncthreads ();
}
