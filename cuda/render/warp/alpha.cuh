/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plane kernels' filters for 4-byte pixels whose colours are weighted by their alpha. They take
 * and give the same as filter(). Alpha is the first byte of a pixel or the last. */
#pragma once

#include "cuda/render/warp/filter.cuh"

/* Taps that are all opaque need no weighting. This gives their bitwise AND, and shares
 * its loads with filter(). */
template <CuvInterpolation INTERPOLATION>
CUV_DEVICE uint32_t
and_taps (const uint8_t *base, int offset, int pitch)
{
  constexpr int N = INTERPOLATION == CUV_INTERPOLATION_CUBIC ? 4 : 2, BEFORE = N / 4;
  uint32_t common = ~0u;

#pragma unroll
  for (int i = 0; i < N * N; i++)
    common &= load_pixel<4> (base + (i / N - BEFORE) * pitch + offset + 4 * (i % N - BEFORE));
  return common;
}

CUV_DEVICE float
fraction_as_float (uint32_t fraction)
{
  return __uint_as_float (fraction | __float_as_uint (FIXED_POINT_BIAS)) - FIXED_POINT_BIAS;
}

/* Adding this rounds a float to an integer in its low bits. */
constexpr float ALPHA_ROUNDER = 1 << 23;

/* Linear weights times alpha, over their sum, still fit 16 bits, so dp2a does the colours. */
CUV_DEVICE void
filter_linear_with_alpha (const uint8_t *base, int offset, int pitch, uint32_t fx, uint32_t fy,
    int alpha_byte, uint32_t *result)
{
  constexpr int HALF = 1 << 15;
  constexpr float TOTAL = 0xffff;
  const float x = fraction_as_float (fx), y = fraction_as_float (fy);
  const float across[2] = { 1 - x, x }, down[2] = { 1 - y, y };
  float weight[2][2];
  PixelPair pair[2];
  uint32_t packed[2];

#pragma unroll
  for (int j = 0; j < 2; j++) {
    const uint32_t taps[2] = { load_pixel<4> (base + j * pitch + offset),
      load_pixel<4> (base + j * pitch + offset + 4) };

    pair[j] = make_pixel_pair (taps[0], taps[1]);
#pragma unroll
    for (int i = 0; i < 2; i++) {
      weight[j][i] = fmaf (byte_as_tap (taps[i], alpha_byte), across[i] * X_SCALE,
          across[i] * (CUV_ALPHA_FLOOR / Y_SCALE));
    }
  }

  const float opacity =
      fmaf (weight[0][0] + weight[0][1], down[0], (weight[1][0] + weight[1][1]) * down[1]);
  const float scale = TOTAL * cuv_reciprocal (opacity);
#pragma unroll
  for (int j = 0; j < 2; j++) {
    packed[j] = __byte_perm (__float_as_uint (fmaf (weight[j][0], down[j] * scale, ALPHA_ROUNDER)),
        __float_as_uint (fmaf (weight[j][1], down[j] * scale, ALPHA_ROUNDER)),
        CUV_SELECT_LOW_HALVES);
  }

  const uint32_t alpha = __float_as_uint (fmaf (opacity, Y_SCALE, ALPHA_ROUNDER));
#pragma unroll
  for (int c = 0; c < 4; c++) {
    result[c] = CornerWeights{ packed[0], packed[1] }.add (pair[0], pair[1], c, HALF);
    if (c == 0 || c == 3)
      result[c] =
          __byte_perm (result[c], alpha, CUV_SELECT_BYTES (0, 0, c == alpha_byte ? 4 : 2, 0));
  }
}

/* Cubic weights can be negative, and their sum tiny, so this is done in floats. */
CUV_DEVICE void
filter_cubic_with_alpha (const uint8_t *base, int offset, int pitch, uint32_t fx, uint32_t fy,
    int alpha_byte, uint32_t *result)
{
  const int first_color = alpha_byte == 0;
  float across[4], down[4], sums[3] = {}, opacity = 0;

  cuv_cubic_weights (fraction_as_float (fx), across);
  cuv_cubic_weights (fraction_as_float (fy), down);
#pragma unroll
  for (int j = 0; j < 4; j++) {
    float row[3] = {}, row_opacity = 0;

#pragma unroll
    for (int i = 0; i < 4; i++) {
      const uint32_t tap = load_pixel<4> (base + (j - 1) * pitch + offset + 4 * (i - 1));
      const float weight = fmaf (byte_as_tap (tap, alpha_byte), X_SCALE, CUV_ALPHA_FLOOR / Y_SCALE)
          * (across[i] * X_SCALE);

      row_opacity += weight;
#pragma unroll
      for (int c = 0; c < 3; c++)
        row[c] = fmaf (byte_as_tap (tap, first_color + c), weight, row[c]);
    }
    opacity = fmaf (row_opacity, down[j], opacity);
#pragma unroll
    for (int c = 0; c < 3; c++)
      sums[c] = fmaf (row[c], down[j], sums[c]);
  }

  /* From here on, values run from 0 to 1. */
  opacity *= Y_SCALE / X_SCALE / 255;
  const float scale =
      Y_SCALE * Y_SCALE / (255 * 255) * cuv_reciprocal (fmaxf (opacity, CUV_ALPHA_FLOOR / 2 / 255));
  const float values[4] = { sums[0] * scale, sums[1] * scale, sums[2] * scale, opacity };
#pragma unroll
  for (int c = 0; c < 4; c++) {
    const float value = __saturatef (first_color ? values[(c + 3) % 4] : values[c]);
    result[c] = __float_as_uint (fmaf (value, 255, ALPHA_ROUNDER)) << 24;
  }
}
