/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Renders the output where it and all cameras are 8-bit YUV 4:2:0, as from decoders.
 *
 * Gains and colour matrices mix luma and chroma. For that, the four pixels of a quad share its one
 * chroma sample, and that sample takes their mean luma. So each plane is still sampled only once.
 */
#include "cuda/common/intrinsics.cuh"
#include "cuda/stitch/blend.h"

#ifndef URV
#define URV 2
#endif
constexpr int UR = URV;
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

/* Reads 8-bit planes at one position among their samples. */
template <bool INSIDE>
struct Reader {
  CuvBilinear taps;

  /* Adding 2^23 and rounding down leaves the whole part of a position in the low bits of the float.
   */
  __device__ __forceinline__ Reader (const CuvChannel &channel, uint32_t step, CuvSpot at)
  {
    constexpr float SHIFTER = 1 << 23;
    const float x = __fadd_rd (at.x, SHIFTER), y = __fadd_rd (at.y, SHIFTER);
    const uint32_t pitch = channel.pitch,
                   bias = keep_apart (-__float_as_uint (SHIFTER) * (pitch + step));

    taps = INSIDE ? CuvBilinear{ __float_as_uint (y) * pitch + (__float_as_uint (x) * step + bias),
      step, pitch, at.x - (x - SHIFTER), at.y - (y - SHIFTER) }
                  : cuv_bilinear_clamped (&channel, at);
  }

  __device__ __forceinline__ float read (const uint8_t *plane) const
  {
    return cuv_bilinear_read (&taps, plane, false);
  }
};

/* Gives one camera's quad at (left, top) of the cell, in the output's colours. */
template <bool INSIDE>
CUV_DEVICE Quad
read_quad (const CuvStitchSource &source, const CuvChannel &dst_chroma, const CuvCellLayer &nodes,
    int left, int top)
{
  const CuvChannel &luma = source.channel[0], &chroma = source.channel[1];
  const CuvSpot site = cuv_cell_locate (&nodes, left + dst_chroma.site_x, top + dst_chroma.site_y);
  const Reader<INSIDE> reader (
      chroma, chroma.step, { (site.x - chroma.site_x) / 2, (site.y - chroma.site_y) / 2 });
  const float u = reader.read (chroma.data);
  const float v = reader.read (source.channel[2].data);
  const auto from_chroma = [&] (int c) {
    return source.matrix[c][1] * u + (source.matrix[c][2] * v + source.matrix[c][3]);
  };
  float sum = 0;
  Quad quad;

#pragma unroll
  for (int i = 0; i < 4; i++) {
    const float y = Reader<INSIDE> (luma, 1, cuv_cell_locate (&nodes, left + i % 2, top + i / 2))
                        .read (luma.data);

    quad.luma[i] = source.matrix[0][0] * y + from_chroma (0);
    sum += y;
  }
#pragma unroll
  for (int c = 1; c < 3; c++)
    quad.chroma[c - 1] = source.matrix[c][0] / 4 * sum + from_chroma (c);
  return quad;
}

/* Adds the multiband correction to the quad at (left, top) of the cell. */
CUV_DEVICE void
correct (const CuvImage &dst, const float (*nodes)[4], int left, int top, Quad &quad)
{
  const CuvChannel &chroma = dst.channel[1];

#pragma unroll
  for (int i = 0; i < 4; i++)
    quad.luma[i] += cuv_cell_interpolate (nodes[0], left + i % 2, top + i / 2);
#pragma unroll
  for (int c = 0; c < 2; c++)
    quad.chroma[c] +=
        cuv_cell_interpolate (nodes[c + 1], left + chroma.site_x, top + chroma.site_y);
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

CUV_DEVICE uint32_t
pack (float low, float high)
{
  return to_byte (low) | to_byte (high) << 8;
}

template <typename Word>
CUV_DEVICE void
store (uint8_t *plane, uint32_t offset, uint32_t word)
{
  *reinterpret_cast<Word *> (plane + offset) = word;
}

/* Writes a cell's whole row of quads, which starts at pixel (x, y). */
CUV_DEVICE void
store_quads (const CuvImage &dst, int x, int y, const Quad *quads)
{
  static_assert (QUADS == 2);
  const CuvChannel &luma = dst.channel[0], &u = dst.channel[1], &v = dst.channel[2];
  const uint32_t us = pack (quads[0].chroma[0], quads[1].chroma[0]),
                 vs = pack (quads[0].chroma[1], quads[1].chroma[1]);
  const uint32_t row = uint32_t (y) / 2 * u.pitch;

#pragma unroll
  for (int i = 0; i < 2; i++) {
    store<uint32_t> (luma.data, uint32_t (y + i) * luma.pitch + x,
        pack (quads[0].luma[2 * i], quads[0].luma[2 * i + 1])
            | pack (quads[1].luma[2 * i], quads[1].luma[2 * i + 1]) << 16);
  }
  if (u.step == 1) {
    store<uint16_t> (u.data, row + x / 2, us);
    store<uint16_t> (v.data, row + x / 2, vs);
  } else if (u.data < v.data) {
    store<uint32_t> (u.data, row + x, __byte_perm (us, vs, CUV_SELECT_BYTES (0, 4, 1, 5)));
  } else {
    store<uint32_t> (v.data, row + x, __byte_perm (us, vs, CUV_SELECT_BYTES (4, 0, 5, 1)));
  }
}

/* Most cells lie well inside the only camera of their tile, and need neither weights nor tests. */
CUV_DEVICE bool
try_one_camera (const CuvStitchBlendArgs &args, CuvStitchTile tile, int x, int y)
{
  if (__popc (tile.cameras) != 1 || x + CUV_CELL > args.dst.width || y + CUV_CELL > args.dst.height)
    return false;

  const CuvStitchSource &source = args.sources[__ffs (tile.cameras) - 1];
  const CuvCellLayer nodes = cuv_cell_load (&args.mesh, tile.first_layer, threadIdx.x, false);

  if (!is_well_inside (source, nodes))
    return false;
#pragma unroll UR
  for (int top = 0; top < CUV_CELL; top += 2) {
    Quad quads[QUADS];

#pragma unroll
    for (int q = 0; q < QUADS; q++)
      quads[q] = read_quad<true> (source, args.dst.channel[1], nodes, 2 * q, top);
    if (is_corrected (args, tile)) {
      float corrections[3][4];

      cuv_cell_load_corrections (&args, tile, threadIdx.x, corrections);
#pragma unroll
      for (int q = 0; q < QUADS; q++)
        correct (args.dst, corrections, 2 * q, top, quads[q]);
    }
    store_quads (args.dst, x, y + top, quads);
  }
  return true;
}

/* The running means of one quad, and the weights behind them. */
struct Blend {
  Quad mean;
  float luma_total[4], chroma_total;
};

template <bool INSIDE>
CUV_DEVICE void
add_camera (const CuvStitchBlendArgs &args, const CuvStitchSource &source,
    const CuvCellLayer &nodes, int left, int top, Blend &blend)
{
  const Quad own = read_quad<INSIDE> (source, args.dst.channel[1], nodes, left, top);
  float sum = 0;

#pragma unroll
  for (int i = 0; i < 4; i++) {
    const float x = left + i % 2, y = top + i / 2;
    const bool is_shown = INSIDE || cuv_source_shows (&source, cuv_cell_locate (&nodes, x, y));
    const float weight = is_shown ? cuv_cell_interpolate (nodes.weight, x, y) : 0;

    blend.mean.luma[i] += cuv_blend_take_share (&blend.luma_total[i], weight, args.is_hard)
        * (own.luma[i] - blend.mean.luma[i]);
    sum += weight;
  }

  const float share = cuv_blend_take_share (&blend.chroma_total, sum, args.is_hard);
#pragma unroll
  for (int c = 0; c < 2; c++)
    blend.mean.chroma[c] += share * (own.chroma[c] - blend.mean.chroma[c]);
}

/* Writes the part of a quad that lies within the output, from its pixel (x, y) on. */
CUV_DEVICE void
store_blend (const CuvStitchBlendArgs &args, int x, int y, const Blend &blend)
{
  const CuvChannel &luma = args.dst.channel[0];
  uint8_t *first = luma.data + (uint32_t (y) * luma.pitch + x);

#pragma unroll
  for (int i = 0; i < 4; i++) {
    if (x + i % 2 < luma.width && y + i / 2 < luma.height)
      first[i / 2 * luma.pitch + i % 2] =
          to_byte (blend.luma_total[i] > 0 ? blend.mean.luma[i] : args.background[0]);
  }
#pragma unroll
  for (int c = 1; c < 3; c++) {
    *cuv_sample_address (&args.dst.channel[c], x >> 1, y >> 1) =
        to_byte (blend.chroma_total > 0 ? blend.mean.chroma[c - 1] : args.background[c]);
  }
}

/* Renders the quad at (left, top) of a cell from any number of cameras. */
CUV_DEVICE void
blend_quad (
    const CuvStitchBlendArgs &args, CuvStitchTile tile, int cell, int left, int top, int x, int y)
{
  Blend blend = {};
  int layer = tile.first_layer;

  for (uint32_t cameras = tile.cameras; cameras; layer++) {
    const CuvStitchSource &source = args.sources[cuv_take_camera (&cameras)];
    const CuvCellLayer nodes = cuv_cell_load (&args.mesh, layer, cell, true);

    if (is_well_inside (source, nodes))
      add_camera<true> (args, source, nodes, left, top, blend);
    else if (!is_outside (source, nodes))
      add_camera<false> (args, source, nodes, left, top, blend);
  }
  if (is_corrected (args, tile)) {
    float corrections[3][4];

    cuv_cell_load_corrections (&args, tile, cell, corrections);
    correct (args.dst, corrections, left, top, blend.mean);
  }
  store_blend (args, x, y, blend);
}

} // namespace yuv420

#ifndef NB
#define NB 6
#endif
#ifndef ROT
#define ROT 3
#endif
extern "C" __global__ void
__launch_bounds__ (CUV_STITCH_THREADS, NB)
    cuv_stitch_blend_yuv420 (const CuvStitchBlendArgs __grid_constant__ args)
{
  using namespace yuv420;
  __shared__ uint8_t hard_cells[CUV_STITCH_THREADS];
  __shared__ unsigned n_hard_cells;
  /* The last rows of tiles are slow, since pictures end there. Starting with them shortens the end
   * of the launch, when few multiprocessors have work. */
  const unsigned early_rows = min (ROT, gridDim.y);
  const int tile_y = blockIdx.y < early_rows ? gridDim.y - 1 - blockIdx.y : blockIdx.y - early_rows;
  const int left = blockIdx.x * CUV_TILE_WIDTH, top = tile_y * CUV_TILE_HEIGHT;
  const int x = left + threadIdx.x % CUV_TILE_COLUMNS * CUV_CELL,
            y = top + threadIdx.x / CUV_TILE_COLUMNS * CUV_CELL;

  if (threadIdx.x == 0)
    n_hard_cells = 0;
  __syncthreads ();
  wait_for_previous_kernel ();
  const CuvStitchTile tile = args.mesh.tiles[tile_y * args.mesh.tiles_across + blockIdx.x];
#ifdef PF
  if (threadIdx.x < 12) {
    const int ahead =
        min (tile.first_layer + PF, args.mesh.tiles_across * args.mesh.tiles_down - 200);
    asm volatile("prefetch.global.L2 [%0];" ::"l"(
        (char *) (args.mesh.spots + ahead * CUV_TILE_NODES) + 128 * threadIdx.x));
  }
#endif
  if (!try_one_camera (args, tile, x, y))
    hard_cells[atomicAdd (&n_hard_cells, 1u)] = threadIdx.x;
  __syncthreads ();

  /* The other cells are few where a picture's edge crosses the tile, so all threads share their
   * quads. */
  for (unsigned i = threadIdx.x; i < n_hard_cells * QUADS * QUADS; i += CUV_STITCH_THREADS) {
    const int cell = hard_cells[i / (QUADS * QUADS)], across = i % QUADS * 2,
              down = i / QUADS % QUADS * 2;
    const int quad_x = left + cell % CUV_TILE_COLUMNS * CUV_CELL + across;
    const int quad_y = top + cell / CUV_TILE_COLUMNS * CUV_CELL + down;

    if (quad_x < args.dst.width && quad_y < args.dst.height)
      blend_quad (args, tile, cell, across, down, quad_x, quad_y);
  }
}
