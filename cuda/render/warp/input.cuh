/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The general kernel's second part: reads the input at one position. The input's packing is a
 * template parameter here, so that the offsets of the taps are constants in the loads. */
#pragma once

#include "cuda/render/warp/args.h"
#include "cuda/render/warp/filter.cuh"

/* A filter has N taps along each axis as in find_axis_taps(), or this for boxes of any size. */
constexpr int ANY_BOX = 0;

/* What sets one loop of the general kernel apart from the others. */
template <typename SampleType, CuvChannelSet SET, int TAPS, bool HAS_CURVE = false,
    bool READS_IN_PLACE = false>
struct Path {
  using Sample = SampleType;
  static constexpr CuvChannelSet CHANNELS = SET;
  static constexpr int N = TAPS;
  static constexpr bool CONVERTS = HAS_CURVE;
  static constexpr bool IN_PLACE = READS_IN_PLACE;

  /* Linear 8-bit taps are filtered in fixed point, and positions and levels then include its bias.
   */
  static constexpr bool IS_FIXED = N == 2 && sizeof (Sample) == 1 && SET != CUV_CHANNELS_FOUR;
  static constexpr float BIAS = IS_FIXED ? FIXED_POINT_BIAS : 0;

  /* Only these paths read CuvSource's `clamps`. The mere test would slow the others by a tenth. */
  static constexpr bool CAN_CLAMP = IS_FIXED && SET != CUV_CHANNELS_FIRST;

  /* Samples in a batch, which share the tests for the packing and the kind of output. */
  static constexpr int BATCH = N == ANY_BOX ? 1
      : N <= 2 && SET != CUV_CHANNELS_FOUR  ? CUV_GENERAL_BATCH
      : N <= 3 && SET == CUV_CHANNELS_FIRST ? CUV_GENERAL_BATCH
      : SET == CUV_CHANNELS_THREE && N == 4 ? 1
      : SET == CUV_CHANNELS_FOUR && N > 2   ? 1
                                            : 2;
};

/* Where a tile's footprint lies, in shared or global memory. */
struct Input {
  const uint8_t *base[3];
  uint32_t origin[3]; /* from each channel's base to the footprint's first pixel, modulo 2^32 */
  uint32_t pitch[2];  /* of the first channel, and of the others */
};

/* Moves the origins to where the loads of a path count from. */
template <typename P>
CUV_DEVICE Input
prepare_input (const CuvSource &source, Input input)
{
  const uint32_t bias =
      P::IS_FIXED ? __float_as_uint (FIXED_POINT_BIAS) >> FRACTION_BITS : INDEX_BIAS;

#pragma unroll
  for (int c = 0; c < 3; c++) {
    const int step = c > 0 && source.n_planes > 1 ? source.plane[1].bytes : source.plane[0].bytes;
    const bool loads_pixels = P::IS_FIXED ? c > 0 || source.packing != CUV_PACKING_PAIRS
                                          : source.packing == CUV_PACKING_PACKED4;

    input.origin[c] += (loads_pixels ? 0 : source.byte[c]) - bias * (input.pitch[c > 0] + step);
  }
  return input;
}

/* CHANNELS channels from number FIRST on, whose samples have the same positions. */
template <typename Sample, CuvPacking PACKING, int FIRST, int CHANNELS>
struct ChannelGroup {
  static constexpr int COUNT = CHANNELS;
  static constexpr int STEP = sizeof (Sample)
      * (PACKING == CUV_PACKING_PLANAR            ? 1
              : PACKING == CUV_PACKING_SEMIPLANAR ? 1 + FIRST
              : PACKING == CUV_PACKING_PAIRS      ? 2 + 2 * FIRST
              : PACKING == CUV_PACKING_PACKED3    ? 3
                                                  : 4);
  const CuvWarpGeneralArgs &args;
  const Input &input;
  uint32_t pitch = input.pitch[FIRST];

  /* Gives the offset of a sample of the group's first channel. */
  __device__ __forceinline__ uint32_t locate (uint32_t column, uint32_t row) const
  {
    return keep_apart (row * pitch + input.origin[FIRST]) + column * STEP;
  }

  __device__ __forceinline__ const uint8_t *find (int c, uint32_t offset) const
  {
    return input.base[FIRST + c] + (offset + (input.origin[FIRST + c] - input.origin[FIRST]));
  }

  __device__ __forceinline__ void load (uint32_t offset, int column, float *taps) const
  {
#pragma unroll
    for (int c = 0; c < COUNT; c++) {
      if constexpr (PACKING == CUV_PACKING_PACKED4) {
        taps[c] =
            byte_as_tap (load_pixel<4> (find (0, offset) + column * STEP), args.source.byte[c]);
      } else {
        uint32_t bits = *reinterpret_cast<const Sample *> (find (c, offset) + column * STEP);

        if constexpr (sizeof (Sample) > 1 && PACKING == CUV_PACKING_SEMIPLANAR)
          bits &= ~0u << args.source.shift;
        taps[c] = bits_as_tap (bits);
      }
    }
  }

  /* The weight of a colour with that tap of alpha, over Y_SCALE. */
  __device__ __forceinline__ float weigh (float alpha) const
  {
    return fmaf (alpha, args.sampler.weighs_alpha ? X_SCALE : 0,
        (args.sampler.weighs_alpha ? CUV_ALPHA_FLOOR : 1) / Y_SCALE);
  }

  /* Loads the 8-bit pixel at `offset` and its right neighbour. */
  template <bool IN_PLACE>
  __device__ __forceinline__ PixelPair load_pair (uint32_t offset) const
  {
    const uint8_t *pixel = find (0, offset);

    if constexpr (COUNT == 1) {
      return make_pixel_pair (pixel[0], pixel[STEP]);
    } else if constexpr (PACKING == CUV_PACKING_PLANAR) {
      const uint8_t *other = find (1, offset);
      return { { __byte_perm (make_pixel_pair (pixel[0], pixel[1]).word[0],
          make_pixel_pair (other[0], other[1]).word[0], CUV_SELECT_LOW_HALVES) } };
    } else {
      /* The right pixel starts this many bytes into the two words. */
      constexpr int RIGHT = STEP == 3 && !IN_PLACE ? 3 : 4;
      const int *byte = args.source.byte + FIRST;
      uint2 words;

      /* Aligned words could extend past the input's last row. */
      if constexpr (RIGHT == 3)
        words = load_six_bytes (input.base[0], offset);
      else
        words = { load_pixel<STEP> (pixel), load_pixel<STEP> (pixel + STEP) };

      /* Multiplying by 0x11 selects a channel in both pixels. */
      return { { __byte_perm (words.x, words.y,
                     (byte[0] | byte[1] << 8) * 0x11 + CUV_SELECT_BYTES (0, RIGHT, 0, RIGHT)),
          __byte_perm (
              words.x, words.y, byte[COUNT - 1] * 0x11 + CUV_SELECT_BYTES (0, RIGHT, 0, 0)) } };
    }
  }
};

/* A dot product that is added to the bits of the bias makes a float: the bias plus the level. */
template <typename P, typename Group>
CUV_DEVICE void
filter_in_fixed_point (const Group &group, float2 at, float *values)
{
  const uint32_t u = __float_as_uint (at.x), v = __float_as_uint (at.y);
  const uint32_t offset = group.locate (u >> FRACTION_BITS, v >> FRACTION_BITS);
  const CornerWeights weights = find_corner_weights<FRACTION_BITS> (u % FIXED_ONE, v % FIXED_ONE);
  const PixelPair upper = group.template load_pair<P::IN_PLACE> (offset),
                  lower = group.template load_pair<P::IN_PLACE> (offset + group.pitch);

#pragma unroll
  for (int c = 0; c < Group::COUNT; c++)
    values[c] = __int_as_float (weights.add (upper, lower, c, __float_as_int (P::BIAS)));
}

/* A position and a box around it, in the samples of one plane. */
struct Spot {
  float2 at, box;
};

/* Sets `values`, or with ANY_BOX adds `share` of the box to them. */
template <typename P, CuvPacking PACKING, int FIRST, int COUNT>
CUV_DEVICE void
read_group (
    const CuvWarpGeneralArgs &args, const Input &input, Spot spot, float share, float *values)
{
  const ChannelGroup<typename P::Sample, PACKING, FIRST, COUNT> group = { args, input };
  const float y_scale = sizeof (typename P::Sample) > 1 ? get_y_scale (args.source.shift) : Y_SCALE;

  if constexpr (P::IS_FIXED) {
    filter_in_fixed_point<P> (group, spot.at, values + FIRST);
  } else if constexpr (P::N == ANY_BOX) {
    add_box (group, { spot.at.x, spot.box.x }, { spot.at.y, spot.box.y }, y_scale * share,
        values + FIRST);
  } else {
    filter_taps (group, find_axis_taps<P::N> (spot.at.x, spot.box.x, X_SCALE),
        find_axis_taps<P::N> (spot.at.y, spot.box.y, y_scale), values + FIRST);
  }
}

template <typename P, CuvPacking PACKING>
CUV_DEVICE void
read_batch (const CuvWarpGeneralArgs &args, const Input &input, const Spot *luma,
    const Spot *chroma, float share, CuvFiltered *samples)
{
#pragma unroll
  for (int k = 0; k < P::BATCH; k++) {
    float *values = samples[k].value;

    if constexpr (PACKING >= CUV_PACKING_PACKED3) {
      read_group<P, PACKING, 0, P::CHANNELS == CUV_CHANNELS_FOUR ? 4 : 3> (
          args, input, luma[k], share, values);
    } else {
      if constexpr (P::CHANNELS != CUV_CHANNELS_CHROMA)
        read_group<P, PACKING, 0, 1> (args, input, luma[k], share, values);
      if constexpr (P::CHANNELS != CUV_CHANNELS_FIRST)
        read_group<P, PACKING, 1, 2> (args, input, chroma[k], share, values);
    }
  }
}

/* Chooses among the layouts that the path's samples and channels can have. */
template <typename P>
CUV_DEVICE void
read_any_packing (const CuvWarpGeneralArgs &args, const Input &input, const Spot *luma,
    const Spot *chroma, float share, CuvFiltered *samples)
{
  constexpr bool IS_DEEP = sizeof (typename P::Sample) > 1;
  const CuvPacking packing = args.source.packing;

#define READ(PACKING) \
  read_batch<P, CUV_PACKING_##PACKING> (args, input, luma, chroma, share, samples)
  if constexpr (P::CHANNELS == CUV_CHANNELS_FOUR) {
    READ (PACKED4);
  } else if constexpr (P::CHANNELS == CUV_CHANNELS_FIRST && !IS_DEEP) {
    packing == CUV_PACKING_PAIRS ? READ (PAIRS) : READ (PLANAR);
  } else if (packing == CUV_PACKING_SEMIPLANAR) {
    READ (SEMIPLANAR);
  } else if (IS_DEEP || packing == CUV_PACKING_PLANAR) {
    READ (PLANAR);
  } else if constexpr (!IS_DEEP) {
    if (P::CHANNELS == CUV_CHANNELS_CHROMA || packing == CUV_PACKING_PAIRS)
      READ (PAIRS);
    else if constexpr (P::CHANNELS == CUV_CHANNELS_THREE)
      packing == CUV_PACKING_PACKED3 ? READ (PACKED3) : READ (PACKED4);
  }
#undef READ
}
