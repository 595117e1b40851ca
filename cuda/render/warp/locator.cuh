/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plane kernels' first part: the positions of the adjacent pixels that one thread makes. */
#pragma once

#include "cuda/render/warp/curve.cuh"
#include "cuda/render/warp/filter.cuh"

/* A position in fixed point, which keeps the bits of FIXED_POINT_BIAS. */
struct FixedPosition {
  uint32_t u, v;
};

/* Locates the PIXELS adjacent pixels of a thread, from column x on, under a homography. */
template <int PIXELS>
struct ProjectiveLocator {
  const TileMap &map;
  int first; /* the pixel that comes first */
  float u0, v0, w0, offset[PIXELS];

  /* In a rotated tile, adjacent threads read rows of the footprint that are PIXELS apart, and those
   * lie in few banks. So the threads take their pixels in different orders. */
  __device__ __forceinline__ ProjectiveLocator (
      const TileMap &tile_map, const TileCurve &, float x, float, bool is_turned)
      : map (tile_map), first (is_turned ? threadIdx.x * PIXELS / 8 % PIXELS : 0)
  {
    x += first;
    u0 = fmaf (map.u[0], x, map.u[2]);
    v0 = fmaf (map.v[0], x, map.v[2]);
    w0 = fmaf (map.w[0], x, map.w[2]);
#pragma unroll
    for (int i = 1; i < PIXELS; i++)
      offset[i] = first < PIXELS - i ? float (i) : float (i - PIXELS);
  }

  __device__ __forceinline__ FixedPosition operator() (float y, int i) const
  {
    const float u = fmaf (map.u[1], y, u0), v = fmaf (map.v[1], y, v0), w = fmaf (map.w[1], y, w0);
    const float scale = cuv_reciprocal (i ? fmaf (map.w[0], offset[i], w) : w);

    return { __float_as_uint (
                 fmaf (i ? fmaf (map.u[0], offset[i], u) : u, scale, FIXED_POINT_BIAS)),
      __float_as_uint (fmaf (i ? fmaf (map.v[0], offset[i], v) : v, scale, FIXED_POINT_BIAS)) };
  }
};

/* The same through a lens. The pixels lie near the line through two columns of the curve. With
 * four, the columns are placed so that the outer pixels are off that line by half the second
 * derivative, and the inner ones by as much the other way. */
template <int PIXELS>
struct CurvedLocator {
  static constexpr float CENTRE = (PIXELS - 1) / 2.0f, SPREAD = PIXELS == 4 ? 1.118f : CENTRE;
  static constexpr int first = 0;
  Cubic start[2], change[2]; /* in u and v */
  float bend[2];

  __device__ __forceinline__ CurvedLocator (
      const TileMap &, const TileCurve &curve, float x, float middle_row, bool)
  {
#pragma unroll
    for (int axis = 0; axis < 2; axis++) {
      Cubic half_second;

      start[axis] = take_column (curve, axis, x + CENTRE - SPREAD);
      change[axis] = take_column (curve, axis, x + CENTRE + SPREAD);
#pragma unroll
      for (int j = 0; j < 4; j++) {
        change[axis].c[j] -= start[axis].c[j];
        half_second.c[j] = fmaf (3 * curve.c[axis][j][3], x + CENTRE, curve.c[axis][j][2]);
      }
      bend[axis] = half_second (middle_row);
    }
  }

  __device__ __forceinline__ uint32_t along (int axis, float y, int i) const
  {
    float position = start[axis](y);

    if constexpr (PIXELS == 4)
      position += i == 0 || i == 3 ? bend[axis] : -bend[axis];
    position += FIXED_POINT_BIAS;
    if constexpr (PIXELS > 1)
      position = fmaf (change[axis](y), (i - CENTRE + SPREAD) / (2 * SPREAD), position);
    return __float_as_uint (position);
  }

  __device__ __forceinline__ FixedPosition operator() (float y, int i) const
  {
    return { along (0, y, i), along (1, y, i) };
  }
};
