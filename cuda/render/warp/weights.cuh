/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The general kernel's filters in floats, for 8-bit and 16-bit samples. The caller ensures that
 * every tap can be read.
 *
 * A tap needs no conversion: the bits of a small integer are a denormal float, which a GPU
 * multiplies at full speed. The weights make up for its scale of 2^-149. */
#pragma once

#include "cuda/common/intrinsics.cuh"
#include "cuda/render/sample/area.h"

#ifdef __CUDA_ARCH__
constexpr float X_SCALE = 0x1p100f, Y_SCALE = 0x1p49f;
#else
/* A CPU is slow on denormals. */
constexpr float X_SCALE = 1, Y_SCALE = 1;
#endif

/* A scale for the vertical weights that also undoes the samples' shift, by way of its exponent. */
CUV_DEVICE float
get_y_scale (int shift)
{
  return __int_as_float (__float_as_int (Y_SCALE) - (shift << 23));
}

CUV_DEVICE float
bits_as_tap (uint32_t bits)
{
#ifdef __CUDA_ARCH__
  return __uint_as_float (bits);
#else
  return float (bits);
#endif
}

CUV_DEVICE float
byte_as_tap (uint32_t word, int byte)
{
  constexpr int ZERO = 4; /* selects a byte of __byte_perm()'s second word */

  return bits_as_tap (__byte_perm (word, 0, CUV_SELECT_BYTES (byte, ZERO, ZERO, ZERO)));
}

/* Adding this, rounding down, leaves the whole part of a position in a float's low bits. The
 * float's bits are then used as the index, and INDEX_BIAS is taken from the plane's origin instead.
 */
constexpr float WHOLE_PART = 1 << 23;
constexpr uint32_t INDEX_BIAS = 0x4b000000;

/* The taps along one axis. */
template <int N>
struct AxisTaps {
  uint32_t index; /* of the first tap, or for a cubic of the second, plus INDEX_BIAS */
  float weight[N];
};

/* N is 1, 2 or 4 for the interpolations with that many taps, and 3 for a box of `width`, up to 2.
 * The weights add up to `scale`, a power of two. `position` is large enough for the first tap not
 * to be negative. */
template <int N>
CUV_DEVICE AxisTaps<N>
find_axis_taps (float position, float width, float scale)
{
  /* The margin keeps a width of 1 exact, in spite of the approximate square root. */
  const float excess = N == 3 ? __saturatef (width - 1.000001f) : 0;

  if constexpr (N == 3)
    position = fmaf (excess, -0.5f, position);

  const float biased = __fadd_rd (N == 1 ? position + 0.5f : position, WHOLE_PART);
  const float part = position - (biased - WHOLE_PART);
  AxisTaps<N> taps = { __float_as_uint (biased) };

  if constexpr (N == 1) {
    taps.weight[0] = scale;
  } else if constexpr (N == 2) {
    taps.weight[1] = fmaf (position, scale, fmaf (biased, -scale, WHOLE_PART * scale));
    taps.weight[0] = scale - taps.weight[1];
  } else if constexpr (N == 3) {
    const float each = scale * cuv_reciprocal (1 + excess);

    taps.weight[0] = fmaf (-part, each, each);
    taps.weight[1] = __saturatef (part + excess) * each;
    taps.weight[2] = scale - taps.weight[0] - taps.weight[1];
  } else {
    cuv_cubic_weights (part, taps.weight);
#pragma unroll
    for (int i = 0; i < N; i++)
      taps.weight[i] *= scale;
  }
  return taps;
}

/* Adds COLUMNS adjacent taps of each channel to `row`. Planes is a ChannelGroup of input.cuh. */
template <int COLUMNS, typename Planes>
CUV_DEVICE void
add_row (const Planes &planes, uint32_t offset, int first_column, const float *weights, float *row)
{
#pragma unroll
  for (int i = 0; i < COLUMNS; i++) {
    float taps[Planes::COUNT], colored = weights[i];

    planes.load (offset, first_column + i, taps);
    if constexpr (Planes::COUNT == 4)
      colored *= planes.weigh (taps[CUV_ALPHA]);
#pragma unroll
    for (int c = 0; c < Planes::COUNT; c++) {
      const float weight = c == CUV_ALPHA ? weights[i] : colored;
      row[c] = i == 0 ? taps[c] * weight : fmaf (taps[c], weight, row[c]);
    }
  }
}

template <int N, typename Planes>
CUV_DEVICE void
filter_taps (
    const Planes &planes, const AxisTaps<N> &across, const AxisTaps<N> &down, float *values)
{
  constexpr int BEFORE = N == 4;
  const uint32_t corner = planes.locate (across.index, down.index);

#pragma unroll
  for (int j = 0; j < N; j++) {
    float row[Planes::COUNT];

    add_row<N> (planes, corner + (j - BEFORE) * planes.pitch, -BEFORE, across.weight, row);
#pragma unroll
    for (int c = 0; c < Planes::COUNT; c++)
      values[c] = j == 0 ? row[c] * down.weight[0] : fmaf (row[c], down.weight[j], values[c]);
  }
}

/* A box along one axis, from `start` to `end` past the near edge of its first sample. */
struct BoxSide {
  uint32_t index; /* of that sample, plus INDEX_BIAS */
  float start, end, width;

  __device__ __forceinline__ BoxSide (float position, float wanted)
      : width (fminf (fmaxf (wanted, 1), CUV_AREA_MAX_BOX))
  {
    const float edge = fmaf (width, -0.5f, position + 0.5f), biased = __fadd_rd (edge, WHOLE_PART);

    index = __float_as_uint (biased);
    start = edge - (biased - WHOLE_PART);
    end = start + width;
  }
};

/* Adds the mean of a box of any size, times `scale`, to `sums`. It takes four columns at a time,
 * and so reads up to three past the box, with a weight of 0. */
template <typename Planes>
CUV_DEVICE void
add_box (const Planes &planes, BoxSide across, BoxSide down, float scale, float *sums)
{
  constexpr int COLUMNS = 4;
  const float whole = X_SCALE * cuv_reciprocal (across.width * down.width);
  uint32_t corner = planes.locate (across.index, down.index);
  float mean[Planes::COUNT] = {};

#pragma unroll 1
  do {
    float weights[COLUMNS], row_weight = 1 - down.start, rows_left = down.end - 1;

#pragma unroll
    for (int i = 0; i < COLUMNS; i++)
      weights[i] = (__saturatef (across.end - i) - (i == 0 ? across.start : 0)) * whole;

    uint32_t offset = corner;
#pragma unroll 1
    do {
      float row[Planes::COUNT];

      add_row<COLUMNS> (planes, offset, 0, weights, row);
#pragma unroll
      for (int c = 0; c < Planes::COUNT; c++)
        mean[c] = fmaf (row[c], row_weight, mean[c]);
      row_weight = __saturatef (rows_left--);
      offset += planes.pitch;
    } while (row_weight > 0);

    corner += COLUMNS * Planes::STEP;
    across.start = 0;
    across.end -= COLUMNS;
  } while (across.end > 0);

#pragma unroll
  for (int c = 0; c < Planes::COUNT; c++)
    sums[c] = fmaf (mean[c], scale, sums[c]);
}
