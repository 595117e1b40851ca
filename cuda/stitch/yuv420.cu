/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Renders the output where it and all cameras are 8-bit YUV 4:2:0, as from decoders. A thread keeps
 * its cell in registers, and stores whole words.
 *
 * Gains and colour matrices mix luma and chroma. For that, the four pixels of a quad share its one
 * chroma sample, and that sample takes their mean luma. So each plane is still sampled only once.
 */
#include "cuda/common/intrinsics.cuh"
#include "cuda/stitch/blend.h"

namespace yuv420
{

constexpr int QUADS = CUV_CELL / 2; /* on each axis of a cell */

/* 2 x 2 pixels. */
struct Quad {
  float luma[4], chroma[2];
};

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

/* Adding 2^23 and rounding down leaves the whole part of a position in the low bits of the float.
 */
template <bool INSIDE>
CUV_DEVICE CuvBilinear
find_taps (const CuvChannel &channel, int step, CuvSpot at)
{
  constexpr float SHIFTER = 1 << 23;

  if (!INSIDE)
    return cuv_bilinear_clamped (&channel, at);

  const float x = __fadd_rd (at.x, SHIFTER), y = __fadd_rd (at.y, SHIFTER);
  const uint32_t pitch = channel.pitch, bias = __float_as_uint (SHIFTER) * (pitch + step);

  return { __float_as_uint (y) * pitch + (__float_as_uint (x) * step - bias), uint32_t (step),
    pitch, at.x - (x - SHIFTER), at.y - (y - SHIFTER) };
}

/* Gives one camera's quad at (left, top) of the cell, in the output's colours. */
template <bool INSIDE>
CUV_DEVICE Quad
read_quad (const CuvStitchSource &source, const CuvChannel &dst_chroma, const CuvCellLayer &nodes,
    int left, int top)
{
  const CuvChannel &luma = source.channel[0], &chroma = source.channel[1];
  const CuvSpot site = cuv_cell_locate (&nodes, left + dst_chroma.site_x, top + dst_chroma.site_y);
  const CuvBilinear chroma_taps = find_taps<INSIDE> (
      chroma, chroma.step, { (site.x - chroma.site_x) / 2, (site.y - chroma.site_y) / 2 });
  const float u = cuv_bilinear_read (&chroma_taps, chroma.data, false, 0);
  const float v = cuv_bilinear_read (&chroma_taps, source.channel[2].data, false, 0);
  const auto from_chroma = [&] (int c) {
    return source.matrix[c][1] * u + (source.matrix[c][2] * v + source.matrix[c][3]);
  };
  float sum = 0;
  Quad quad;

#pragma unroll
  for (int i = 0; i < 4; i++) {
    const CuvBilinear taps =
        find_taps<INSIDE> (luma, 1, cuv_cell_locate (&nodes, left + i % 2, top + i / 2));
    const float y = cuv_bilinear_read (&taps, luma.data, false, 0);

    quad.luma[i] = source.matrix[0][0] * y + from_chroma (0);
    sum += y;
  }
#pragma unroll
  for (int c = 1; c < 3; c++)
    quad.chroma[c - 1] = source.matrix[c][0] / 4 * sum + from_chroma (c);
  return quad;
}

/* Moves the running means of a row of quads towards one camera's. */
template <bool INSIDE>
CUV_DEVICE void
add_camera (const CuvStitchBlendArgs &args, const CuvStitchSource &source,
    const CuvCellLayer &nodes, int top, Quad *means, Quad *totals)
{
#pragma unroll
  for (int q = 0; q < QUADS; q++) {
    const Quad own = read_quad<INSIDE> (source, args.dst.channel[1], nodes, 2 * q, top);
    float sum = 0;

#pragma unroll
    for (int i = 0; i < 4; i++) {
      const float x = 2 * q + i % 2, y = top + i / 2;
      const bool is_shown = INSIDE || cuv_source_shows (&source, cuv_cell_locate (&nodes, x, y));
      const float weight = is_shown ? cuv_cell_interpolate (nodes.weight, x, y) : 0;

      means[q].luma[i] += cuv_blend_take_share (&totals[q].luma[i], weight, args.is_hard)
          * (own.luma[i] - means[q].luma[i]);
      sum += weight;
    }

    const float share = cuv_blend_take_share (&totals[q].chroma[0], sum, args.is_hard);
    totals[q].chroma[1] = totals[q].chroma[0];
#pragma unroll
    for (int c = 0; c < 2; c++)
      means[q].chroma[c] += share * (own.chroma[c] - means[q].chroma[c]);
  }
}

/* Adds the multiband correction where `totals` is not 0. */
CUV_DEVICE void
correct (
    const CuvStitchBlendArgs &args, CuvStitchTile tile, int top, const Quad *totals, Quad *quads)
{
  const CuvChannel &chroma = args.dst.channel[1];
  float nodes[3][4];

  cuv_cell_load_corrections (&args, tile, threadIdx.x, nodes);
#pragma unroll
  for (int q = 0; q < QUADS; q++) {
#pragma unroll
    for (int i = 0; i < 4; i++) {
      if (totals[q].luma[i] != 0)
        quads[q].luma[i] += cuv_cell_interpolate (nodes[0], 2 * q + i % 2, top + i / 2);
    }
#pragma unroll
    for (int c = 0; c < 2; c++) {
      if (totals[q].chroma[c] != 0)
        quads[q].chroma[c] +=
            cuv_cell_interpolate (nodes[c + 1], 2 * q + chroma.site_x, top + chroma.site_y);
    }
  }
}

/* Rounds two values to bytes, with the first as the low one. */
CUV_DEVICE uint32_t
pack (float low, float high)
{
  return min (__float2uint_rz (low + 0.5f), 255u) | min (__float2uint_rz (high + 0.5f), 255u) << 8;
}

/* Stores the first `count` bytes of a Word, or all. */
template <typename Word>
CUV_DEVICE void
store (uint8_t *to, Word word, int count)
{
  if (count >= int (sizeof word)) {
    *reinterpret_cast<Word *> (to) = word;
    return;
  }
#pragma unroll 1
  for (int i = 0; i < count; i++)
    to[i] = word >> 8 * i;
}

/* Writes a row of quads that starts at pixel (x, y). */
CUV_DEVICE void
store_quads (const CuvImage &dst, int x, int y, const Quad *quads)
{
  static_assert (QUADS == 2);
  const CuvChannel &luma = dst.channel[0], &u = dst.channel[1], &v = dst.channel[2];
  const uint32_t us = pack (quads[0].chroma[0], quads[1].chroma[0]),
                 vs = pack (quads[0].chroma[1], quads[1].chroma[1]);
  const uint32_t row = uint32_t (y / 2) * u.pitch;

#pragma unroll
  for (int i = 0; i < 2; i++) {
    const uint32_t word = pack (quads[0].luma[2 * i], quads[0].luma[2 * i + 1])
        | pack (quads[1].luma[2 * i], quads[1].luma[2 * i + 1]) << 16;

    if (y + i < luma.height)
      store (luma.data + (uint32_t (y + i) * luma.pitch + x), word, luma.width - x);
  }
  if (u.step == 1) {
    store (u.data + (row + x / 2), uint16_t (us), u.width - x / 2);
    store (v.data + (row + x / 2), uint16_t (vs), u.width - x / 2);
  } else {
    const bool u_first = u.data < v.data;
    const unsigned selector =
        u_first ? CUV_SELECT_BYTES (0, 4, 1, 5) : CUV_SELECT_BYTES (4, 0, 5, 1);

    store (
        (u_first ? u.data : v.data) + (row + x), __byte_perm (us, vs, selector), 2 * u.width - x);
  }
}

CUV_DEVICE Quad
make_flat_quad (float luma, float u, float v)
{
  return { { luma, luma, luma, luma }, { u, v } };
}

/* Most cells lie well inside the only camera of their tile, and need no weights. */
CUV_DEVICE bool
try_one_camera (const CuvStitchBlendArgs &args, CuvStitchTile tile, int x, int y)
{
  if (__popc (tile.cameras) != 1)
    return false;

  const CuvStitchSource &source = args.sources[__ffs (tile.cameras) - 1];
  const CuvCellLayer nodes = cuv_cell_load (&args.mesh, tile.first_layer, threadIdx.x, false);
  const Quad shown[QUADS] = { make_flat_quad (1, 1, 1), make_flat_quad (1, 1, 1) };
  Quad quads[QUADS][QUADS];

  if (!is_well_inside (source, nodes))
    return false;
#pragma unroll
  for (int q = 0; q < QUADS * QUADS; q++)
    quads[q / QUADS][q % QUADS] =
        read_quad<true> (source, args.dst.channel[1], nodes, q % QUADS * 2, q / QUADS * 2);
#pragma unroll
  for (int row = 0; row < QUADS; row++) {
    if (args.corrections && tile.correction >= 0)
      correct (args, tile, 2 * row, shown, quads[row]);
    if (y + 2 * row < args.dst.height)
      store_quads (args.dst, x, y + 2 * row, quads[row]);
  }
  return true;
}

CUV_DEVICE void
blend_row (const CuvStitchBlendArgs &args, CuvStitchTile tile, int x, int y, int top)
{
  const Quad black = make_flat_quad (args.background[0], args.background[1], args.background[2]);
  Quad means[QUADS] = { black, black }, totals[QUADS] = {};
  int layer = tile.first_layer;

  for (uint32_t left = tile.cameras; left; layer++) {
    const CuvStitchSource &source = args.sources[cuv_take_camera (&left)];
    const CuvCellLayer nodes = cuv_cell_load (&args.mesh, layer, threadIdx.x, true);

    if (is_well_inside (source, nodes))
      add_camera<true> (args, source, nodes, top, means, totals);
    else
      add_camera<false> (args, source, nodes, top, means, totals);
  }
  if (args.corrections && tile.correction >= 0)
    correct (args, tile, top, totals, means);
  store_quads (args.dst, x, y + top, means);
}

} // namespace yuv420

#ifndef NB
#define NB 6
#endif
extern "C" __global__ void
__launch_bounds__ (CUV_STITCH_THREADS, NB)
    cuv_stitch_blend_yuv420 (const CuvStitchBlendArgs __grid_constant__ args)
{
  const int x = blockIdx.x * CUV_TILE_WIDTH + threadIdx.x % CUV_TILE_COLUMNS * CUV_CELL;
  const int y = blockIdx.y * CUV_TILE_HEIGHT + threadIdx.x / CUV_TILE_COLUMNS * CUV_CELL;

  wait_for_previous_kernel ();
  const CuvStitchTile tile = args.mesh.tiles[blockIdx.y * args.mesh.tiles_across + blockIdx.x];
  if (x >= args.dst.width || y >= args.dst.height || yuv420::try_one_camera (args, tile, x, y))
    return;
#pragma unroll 1
  for (int top = 0; top < CUV_CELL && y + top < args.dst.height; top += 2)
    yuv420::blend_row (args, tile, x, y, top);
}
