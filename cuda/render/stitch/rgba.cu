/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Renders the output where it and all cameras are RGB with four bytes a pixel, in any order. A
 * cell that lies well inside its cameras reads and writes whole words. The general code takes any
 * other, and any whose colours have to be weighed by alpha. */
#include "cuda/render/stitch/inside.cuh"

namespace rgba
{

/* That leaves each thread 128 registers. */
constexpr int MIN_RESIDENT_BLOCKS = 4;

/* Returns false, and a wrong colour, if the four taps differ in alpha. */
CUV_DEVICE bool
read_pixel (const CuvStitchSource &source, CuvSpot at, float *color)
{
  const CuvChannel &red = source.channel[0];
  const CuvBilinear taps = find_inner_taps (red.pitch, 4, at);
  const uint8_t *first = red.data - find_byte (red.data) + taps.first;
  const auto *upper = reinterpret_cast<const uint32_t *> (first);
  const auto *lower = reinterpret_cast<const uint32_t *> (first + taps.down);
  const uint32_t words[4] = { upper[0], upper[1], lower[0], lower[1] };
  const auto mix = [&] (const uint8_t *channel) {
    const unsigned selector = CUV_SELECT_BYTES (0, 4, 4, 4) + find_byte (channel);
    const auto pick = [&] (int i) { return int (__byte_perm (words[i], 0, selector)); };

    return cuv_bilinear_mix (&taps, pick (0), pick (1), pick (2), pick (3));
  };

  /* From RGB to RGB, the matrix has only gains and offsets. */
#pragma unroll
  for (int c = 0; c < 3; c++)
    color[c] = source.matrix[c][c] * mix (source.channel[c].data) + source.matrix[c][3];

  const unsigned shift = 8 * find_byte (source.alpha), mask = source.alpha ? 0xffu << shift : 0;

  color[3] = source.alpha ? words[0] >> shift & 0xff : 255;
  return (((words[0] ^ words[1]) | (words[0] ^ words[2]) | (words[0] ^ words[3])) & mask) == 0;
}

/* Corrects and writes a row of the cell that starts at pixel (x, y). */
CUV_DEVICE void
store_row (const CuvImage &dst, const float (*colors)[4], const float (*corrections)[4], int x,
    int y, int row)
{
  uint32_t words[CUV_CELL];

#pragma unroll
  for (int i = 0; i < CUV_CELL; i++) {
    float color[4];

#pragma unroll
    for (int c = 0; c < 4; c++)
      color[c] = colors[i][c] + (c < 3 ? cuv_cell_interpolate (corrections[c], i, row) : 0);
    words[i] = pack_pixel (dst, color);
  }
  *reinterpret_cast<uint4 *> (
      find_pixel (dst, x, y + row)) = { words[0], words[1], words[2], words[3] };
}

/* Reads a row of a cell from one layer. Returns false as read_pixel() does. */
CUV_DEVICE bool
read_row (const CuvStitchBlendArgs &args, const CuvStitchSource &source, const CuvCellLayer &nodes,
    int layer, int row, float (*colors)[4])
{
  bool ok = true;

#pragma unroll
  for (int i = 0; i < CUV_CELL; i++)
    ok &= read_pixel (source, cuv_cell_locate (&nodes, i, row), colors[i]);
  if (args.mesh.gains) {
    float gains[4];

    cuv_cell_load_gains (&args.mesh, layer, threadIdx.x, gains);
#pragma unroll
    for (int i = 0; i < CUV_CELL; i++)
      cuv_color_apply_gain (colors[i], args.background, cuv_cell_interpolate (gains, i, row));
  }
  return ok;
}

/* This and the next return false if the general code has to render the cell again. */
CUV_DEVICE bool
render_plain_cell (
    const CuvStitchBlendArgs &args, CuvStitchTile tile, const CuvCellLayer &nodes, int x, int y)
{
  const CuvStitchSource &source = args.sources[__ffs (tile.cameras) - 1];
  float corrections[3][4];
  bool ok = true;

  cuv_cell_load_corrections (&args, tile, threadIdx.x, corrections);
#pragma unroll 2
  for (int row = 0; row < CUV_CELL; row++) {
    float colors[CUV_CELL][4];

    ok &= read_row (args, source, nodes, tile.first_layer, row, colors);
    store_row (args.dst, colors, corrections, x, y, row);
  }
  return ok;
}

CUV_DEVICE bool
render_blended_cell (const CuvStitchBlendArgs &args, CuvStitchTile tile, int x, int y)
{
  bool ok = x + CUV_CELL <= args.dst.width && y + CUV_CELL <= args.dst.height;

#pragma unroll 1
  for (int top = 0; ok && top < CUV_CELL; top++) {
    CuvBlendRow row = {};
    float corrections[3][4];
    int layer = tile.first_layer;

    CUV_FOR_CAMERAS (camera, tile.cameras) {
      const CuvStitchSource &source = args.sources[camera];
      const CuvCellLayer nodes = cuv_cell_load (&args.mesh, layer++, threadIdx.x, true);

      if (!is_well_inside (source, nodes)) {
        ok &= is_outside (source, nodes);
        continue;
      }

      float colors[CUV_CELL][4];

      ok &= read_row (args, source, nodes, layer - 1, top, colors);
#pragma unroll
      for (int i = 0; i < CUV_CELL; i++) {
        cuv_blend_add_color (
            &row, i, colors[i], cuv_cell_interpolate (nodes.weight, i, top), args.is_hard);
      }
    }
    ok &= row.total[0] > 0;
    cuv_cell_load_corrections (&args, tile, threadIdx.x, corrections);
    store_row (args.dst, row.mean, corrections, x, y, top);
  }
  return ok;
}

} // namespace rgba

extern "C" __global__ void
__launch_bounds__ (CUV_STITCH_THREADS, rgba::MIN_RESIDENT_BLOCKS)
    cuv_stitch_blend_rgba (const CuvStitchBlendArgs __grid_constant__ args)
{
  wait_for_previous_kernel ();

  const CuvStitchTile tile = args.mesh.tiles[blockIdx.x];
  const int x = tile.x + threadIdx.x % CUV_TILE_COLUMNS * CUV_CELL;
  const int y = tile.y + threadIdx.x / CUV_TILE_COLUMNS * CUV_CELL;
  CuvCellLayer nodes;

  const bool is_done = is_plain_cell (args, tile, x, y, nodes)
      ? rgba::render_plain_cell (args, tile, nodes, x, y)
      : rgba::render_blended_cell (args, tile, x, y);

  if (!is_done && x < args.dst.width)
    cuv_blend_channels (&args, tile, threadIdx.x, x, y, 0, false);
}
