/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The general kernel's third part: converts samples to the output's colours, and stores them. */
#pragma once

#include "cuda/render/warp/filter.cuh"
#include "cuda/render/warp/store.h"
#include "cuda/render/warp/tile.cuh"

/* The output's channels, each from 0 to 1. */
struct Units {
  float value[CUV_MAX_CHANNELS];
};

/* Converts a batch, for a Path of input.cuh. Channels that are not in the mask `writes` may be left
 * unset. */
template <typename P>
CUV_DEVICE void
convert_inside (const CuvOutput &output, unsigned writes, const CuvFiltered *samples, Units *units)
{
  constexpr int FIRST = P::CHANNELS == CUV_CHANNELS_CHROMA ? 1 : 0;
  constexpr int END = P::CHANNELS == CUV_CHANNELS_FIRST ? 1
      : P::CHANNELS == CUV_CHANNELS_FOUR                ? 4
                                                        : 3;

#pragma unroll
  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    if (P::CHANNELS == CUV_CHANNELS_THREE && c > 0 && writes == 1)
      return;

#pragma unroll
    for (int i = 0; i < P::BATCH; i++) {
      float unit = P::IS_FIXED && !P::CONVERTS && c < CUV_ALPHA
          ? output.biased_black[c]
          : output.color.m[c][CUV_MAX_CHANNELS];

#pragma unroll
      for (int k = FIRST; k < END; k++) {
        if ((c == CUV_ALPHA) == (k == CUV_ALPHA))
          unit = fmaf (output.color.m[c][k], samples[i].value[k], unit);
      }
      units[i].value[c] = __saturatef (unit);
    }
  }
}

/* Takes a batch through the colour curve, for convert_inside() to go on from. */
template <typename P>
CUV_DEVICE void
apply_curve (const CuvLightCurve &curve, CuvFiltered *samples)
{
#pragma unroll
  for (int i = 0; i < P::BATCH; i++) {
#pragma unroll
    for (int c = 0; c < CUV_ALPHA; c++)
      samples[i].value[c] -= P::BIAS;
    cuv_light_convert (&curve, samples[i].value);
  }
}

/* Converts a sample that a constant border or the clip may have a share of. */
CUV_DEVICE Units
convert_at_edge (const CuvWarpGeneralArgs &args, const CuvFiltered &sample, bool converts)
{
  Units units;

  cuv_warp_convert (&args, sample, converts, false, units.value);
#pragma unroll
  for (float &value : units.value)
    value = __saturatef (value * args.output.unit);
  return units;
}

/* The range, over the tile, of the fraction of a sample that the clip keeps. Each edge is tested on
 * its own. */
CUV_DEVICE Range
get_clip_range (const CuvWarpGrid &grid, const Rect &tile)
{
  Range kept = { 1, 1 };

#pragma unroll
  for (const CuvEdge &edge : grid.clip) {
    const float corner = edge.a * tile.x + edge.b * tile.y + edge.c;
    const float across = edge.a * (tile.width - 1), down = edge.b * (tile.height - 1);

    kept.low = fminf (kept.low, corner + fminf (across, 0) + fminf (down, 0));
    kept.high = fminf (kept.high, corner + fmaxf (across, 0) + fmaxf (down, 0));
  }
  return kept;
}

/* Stores the samples of one column of a grid. */
struct ColumnWriter {
  const CuvOutput &output;
  unsigned writes;
  uint32_t pitch, start; /* in bytes; `start` is from the first sample to the column's row 0 */
  CuvOutputKind kind;

  /* For column x of the grid, whose rows count from `top`. The output is not one of triples. */
  __device__ __forceinline__ ColumnWriter (
      const CuvOutput &described, const CuvWarpGrid &grid, int x, int top)
      : output (described), writes (grid.writes), pitch (grid.dst_pitch),
        start (top * pitch + x * grid.dst_step), kind (output.kind)
  {
  }

  /* A column of triples needs its neighbours, and a CUDA warp whose lanes all make the same rows.
   * So those are for whole tiles that are at least as wide as that. */
  __device__ __forceinline__ ColumnWriter (
      const CuvOutput &described, const CuvWarpGrid &grid, const Rect &tile, int x)
      : ColumnWriter (described, grid, tile.x + x, tile.y)
  {
    if (kind == CUV_OUTPUT_TRIPLES && tile.width == max (1 << grid.tile_width_log2, WARP))
      start += x % 4;
    else if (kind == CUV_OUTPUT_TRIPLES)
      kind = CUV_OUTPUT_BYTES;
  }

  /* One multiply-add gives what is stored: a float, or for levels a float whose low bits are the
   * rounded level. */
  __device__ __forceinline__ float finish (const Units &units, int c) const
  {
    return fmaf (units.value[c], output.scale[c], output.offset[c]);
  }

  __device__ __forceinline__ uint32_t pack (const Units &units) const
  {
    int levels[CUV_MAX_CHANNELS];

#pragma unroll
    for (int c = 0; c < CUV_MAX_CHANNELS; c++)
      levels[c] = __float_as_int (finish (units, c));
    return cuv_warp_pack_word (levels, output.selector);
  }

  template <typename Value>
  __device__ __forceinline__ Value &find (uint8_t *first, int row) const
  {
    return *reinterpret_cast<Value *> (first + (row * pitch + start));
  }

  template <CuvChannelSet CHANNELS, typename Value, int BATCH, typename Convert>
  __device__ __forceinline__ void store_channels (
      const int (&rows)[BATCH], const Units *units, Convert convert) const
  {
#pragma unroll
    for (int c = 0; c < CUV_ALPHA; c++) {
      if (CHANNELS >= CUV_CHANNELS_THREE ? writes >> c & 1
                                         : (c == 0) == (CHANNELS == CUV_CHANNELS_FIRST)) {
#pragma unroll
        for (int k = 0; k < BATCH; k++)
          find<Value> (output.channel[c], rows[k]) = convert (finish (units[k], c));
      }
    }
  }

  /* For an output of floats, halves or bytes. */
  template <int BATCH>
  __device__ __forceinline__ void store_tensor (const int (&rows)[BATCH], const Units *units) const
  {
    constexpr CuvChannelSet ALL = CUV_CHANNELS_THREE;

    if (kind == CUV_OUTPUT_FLOATS)
      store_channels<ALL, float> (rows, units, [] (float x) { return x; });
    else if (kind == CUV_OUTPUT_HALVES)
      store_channels<ALL, uint16_t> (rows, units, [] (float x) { return cuv_float_to_half (x); });
    else
      store_channels<ALL, uint8_t> (rows, units, [] (float x) { return __float_as_int (x); });
  }

  /* All lanes of a CUDA warp that have a column must call it. */
  template <CuvChannelSet CHANNELS, int BATCH>
  __device__ __forceinline__ void store (const int (&rows)[BATCH], const Units *units) const
  {
    if (CHANNELS == CUV_CHANNELS_FOUR
        || (CHANNELS == CUV_CHANNELS_THREE && kind == CUV_OUTPUT_WORDS)) {
#pragma unroll
      for (int k = 0; k < BATCH; k++)
        find<uint32_t> (output.pixels, rows[k]) = pack (units[k]);
    } else if (kind == CUV_OUTPUT_BYTES) {
      store_channels<CHANNELS, uint8_t> (rows, units, [] (float x) { return __float_as_int (x); });
    } else if (CHANNELS == CUV_CHANNELS_THREE && kind == CUV_OUTPUT_TRIPLES) {
#pragma unroll
      for (int k = 0; k < BATCH; k++) {
        const uint32_t word = join_triples (pack (units[k]));

        if (threadIdx.x % 4 < 3)
          find<uint32_t> (output.pixels, rows[k]) = word;
      }
    } else if (CHANNELS == CUV_CHANNELS_CHROMA || kind == CUV_OUTPUT_SHORTS) {
      store_channels<CHANNELS, uint16_t> (
          rows, units, [&] (float x) { return __float_as_uint (x) << output.shift; });
    } else if (kind == CUV_OUTPUT_FLOATS) {
      store_channels<CHANNELS, float> (rows, units, [] (float x) { return x; });
    } else {
      store_channels<CHANNELS, uint16_t> (
          rows, units, [] (float x) { return cuv_float_to_half (x); });
    }
  }
};

/* Gives the border colour to the samples of column `x` from row `y` on, every `step` rows. */
CUV_DEVICE void
fill_border (const CuvWarpGeneralArgs &args, const CuvWarpGrid &grid, const Rect &tile, int x,
    int y, int step)
{
  const ColumnWriter writer (args.output, grid, tile, x);
  const float *color = args.output.border;
  const Units border = { { color[0], color[1], color[2], color[3] } };
  const Units units[] = { border, border, border, border };
  const int last = y + ((tile.height - 1 - y) & -step);

#pragma unroll 1
  for (; y <= last; y += 4 * step) {
    writer.store<CUV_CHANNELS_THREE> (
        { y, min (y + step, last), min (y + 2 * step, last), min (y + 3 * step, last) }, units);
  }
}
