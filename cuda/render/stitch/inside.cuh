/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the tuned kernels share. Most cells lie well inside the only camera of their tile, and need
 * neither weights nor tests. */
#pragma once

#include "cuda/common/intrinsics.cuh"
#include "cuda/render/stitch/blend.h"

/* Whether every tap of a cell lies within the planes, and no pixel is masked. */
CUV_DEVICE bool
is_well_inside (const CuvStitchSource &source, const CuvCellLayer &nodes)
{
  constexpr int MARGIN = 3;
  const float right = source.channel[0].width - 1 - MARGIN,
              bottom = source.channel[0].height - 1 - MARGIN;
  bool inside = !source.mask;

#pragma unroll
  for (const CuvSpot &spot : nodes.spot)
    inside &= (spot.x >= MARGIN) & (spot.x <= right) & (spot.y >= MARGIN) & (spot.y <= bottom);
  return inside;
}

/* Whether a cell lies wholly beyond one edge of the frame. */
CUV_DEVICE bool
is_outside (const CuvStitchSource &source, const CuvCellLayer &nodes)
{
  CuvSpot low = nodes.spot[0], high = low;

#pragma unroll
  for (const CuvSpot &spot : nodes.spot) {
    low = { fminf (low.x, spot.x), fminf (low.y, spot.y) };
    high = { fmaxf (high.x, spot.x), fmaxf (high.y, spot.y) };
  }
  return high.x < -1 || high.y < -1 || low.x > source.channel[0].width
      || low.y > source.channel[0].height;
}

/* Whether the thread's cell, at pixel (x, y), is plain: wholly within the output, and well inside
 * its tile's only camera. If so, `nodes` has been loaded. */
CUV_DEVICE bool
is_plain_cell (
    const CuvStitchBlendArgs &args, CuvStitchTile tile, int x, int y, CuvCellLayer &nodes)
{
  if (__popc (tile.cameras) != 1 || x + CUV_CELL > args.dst.width || y + CUV_CELL > args.dst.height)
    return false;
  nodes = cuv_cell_load (&args.mesh, tile.first_layer, threadIdx.x, false);
  return is_well_inside (args.sources[__ffs (tile.cameras) - 1], nodes);
}

/* From the frame's pixels to a channel's samples. */
CUV_DEVICE CuvSpot
cuv_channel_locate (const CuvChannel *channel, CuvSpot at)
{
  const CuvSpot spot = { (at.x - channel->site_x) * (channel->sub_x ? 0.5f : 1),
    (at.y - channel->site_y) * (channel->sub_y ? 0.5f : 1) };

  return spot;
}

/* The four samples around a position, as offsets in bytes. */
typedef struct {
  uint32_t first, right, down;
  float x, y; /* the shares of the right and the lower ones */
} CuvBilinear;

/* Takes a position among a channel's samples. Its edge is repeated outwards, and NaN counts as 0.
 */
CUV_DEVICE CuvBilinear
cuv_bilinear_clamped (const CuvChannel *channel, CuvSpot at)
{
  const float x = fminf (at.x > 0 ? at.x : 0, (float) (channel->width - 1));
  const float y = fminf (at.y > 0 ? at.y : 0, (float) (channel->height - 1));
  const int left = (int) x, top = (int) y;
  const CuvBilinear taps = { (uint32_t) top * channel->pitch + left * channel->step,
    left + 1 < channel->width ? (uint32_t) channel->step : 0,
    top + 1 < channel->height ? (uint32_t) channel->pitch : 0, x - (float) left, y - (float) top };

  return taps;
}

CUV_DEVICE float
cuv_bilinear_mix (const CuvBilinear *taps, int a, int b, int c, int d)
{
  const float upper = (float) a + taps->x * (float) (b - a),
              lower = (float) c + taps->x * (float) (d - c);

  return upper + taps->y * (lower - upper);
}

/* The tap's index is 0 to 3, row by row. */
template <typename Word>
CUV_DEVICE Word
cuv_bilinear_load (const CuvBilinear *taps, const uint8_t *data, int tap)
{
  const uint8_t *row = data + taps->first + (tap / 2 ? taps->down : 0);

  return *reinterpret_cast<const Word *> (row + (tap % 2 ? taps->right : 0));
}

template <typename Sample>
CUV_DEVICE float
cuv_bilinear_read (const CuvBilinear *taps, const uint8_t *data)
{
  const auto load = [&] (int tap) { return cuv_bilinear_load<Sample> (taps, data, tap); };

  return cuv_bilinear_mix (taps, load (0), load (1), load (2), load (3));
}

template <typename Sample>
struct SamplePair {
  using Type = uint16_t;
};
template <>
struct SamplePair<uint16_t> {
  using Type = uint32_t;
};

/* Reads two channels whose samples lie side by side, with one load for both. */
template <typename Sample>
CUV_DEVICE CuvSpot
cuv_bilinear_read_pair (const CuvBilinear *taps, const uint8_t *data)
{
  constexpr int BITS = 8 * sizeof (Sample);
  uint32_t pairs[4];

#pragma unroll
  for (int tap = 0; tap < 4; tap++)
    pairs[tap] = cuv_bilinear_load<typename SamplePair<Sample>::Type> (taps, data, tap);
  return { cuv_bilinear_mix (
               taps, Sample (pairs[0]), Sample (pairs[1]), Sample (pairs[2]), Sample (pairs[3])),
    cuv_bilinear_mix (
        taps, pairs[0] >> BITS, pairs[1] >> BITS, pairs[2] >> BITS, pairs[3] >> BITS) };
}

/* Like cuv_bilinear_clamped(), for a cell that is well inside. Adding 2^23 and rounding down leaves
 * the whole part of a position in the low bits of the float. */
CUV_DEVICE CuvBilinear
find_inner_taps (uint32_t pitch, uint32_t step, CuvSpot at)
{
  constexpr float SHIFTER = 1 << 23;
  const float x = __fadd_rd (at.x, SHIFTER), y = __fadd_rd (at.y, SHIFTER);
  const uint32_t bias = keep_apart (-__float_as_uint (SHIFTER) * (pitch + step));

  return { __float_as_uint (y) * pitch + (__float_as_uint (x) * step + bias), step, pitch,
    at.x - (x - SHIFTER), at.y - (y - SHIFTER) };
}

CUV_DEVICE bool
is_corrected (const CuvStitchBlendArgs &args, CuvStitchTile tile)
{
  return args.corrections && tile.correction >= 0;
}

CUV_DEVICE uint32_t
to_byte (float value)
{
  return min (__float2uint_rz (value + 0.5f), 255u);
}

/* The rest is for RGB with four bytes a pixel, whose word starts at the aligned address below any
 * of its channels. */
CUV_DEVICE unsigned
find_byte (const uint8_t *channel)
{
  return reinterpret_cast<uintptr_t> (channel) % 4;
}

CUV_DEVICE uint8_t *
find_pixel (const CuvImage &image, int x, int y)
{
  return cuv_sample_address (image.channel, x, y) - find_byte (image.channel->data);
}

CUV_DEVICE uint32_t
pack_pixel (const CuvImage &image, const float *color)
{
  uint32_t word = 0;

#pragma unroll
  for (int c = 0; c < 4; c++)
    word += to_byte (color[c]) * (1u << 8 * find_byte (image.channel[c].data));
  return word;
}
