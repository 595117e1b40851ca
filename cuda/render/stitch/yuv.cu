/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Renders the output where all cameras are YUV with samples of one size, and it is YUV 4:2:0, as
 * for an encoder, or RGB with four bytes a pixel. quads.cuh has what depends on the output. */
#include "cuda/render/stitch/quads.cuh"

namespace yuv
{

/* What is known of a source's layout. Constants save instructions and loads. */
enum class Layout {
  ANY,
  PLANAR,      /* luma has a plane to itself */
  SEMI_PLANAR, /* and U and V lie side by side in aligned pairs */
  PACKED,      /* there is a sample between two of luma */
};

template <typename Sample>
CUV_DEVICE bool
is_semi_planar (const CuvStitchSource &source)
{
  constexpr int SIZE = sizeof (Sample);
  const CuvChannel &u = source.channel[1];
  const auto first = reinterpret_cast<uintptr_t> (u.data);

  return source.channel[0].step == SIZE && u.step == 2 * SIZE
      && source.channel[2].data == u.data + SIZE && (first | u.pitch) % (2 * SIZE) == 0;
}

/* Reads one camera within a cell. */
template <typename Sample, Layout LAYOUT, bool INSIDE>
struct Reader {
  const CuvStitchSource &source;
  const CuvCellLayer &nodes;

  __device__ __forceinline__ CuvBilinear find_taps (
      const CuvChannel &channel, int step, CuvSpot at) const
  {
    return INSIDE ? find_inner_taps (channel.pitch, step, at) : cuv_bilinear_clamped (&channel, at);
  }

  __device__ __forceinline__ float luma (float x, float y) const
  {
    const CuvChannel &channel = source.channel[0];
    const int step = LAYOUT == Layout::ANY ? channel.step
        : LAYOUT == Layout::PACKED         ? 2 * sizeof (Sample)
                                           : sizeof (Sample);
    const CuvBilinear taps = find_taps (channel, step, cuv_cell_locate (&nodes, x, y));

    return cuv_bilinear_read<Sample> (&taps, channel.data);
  }

  __device__ __forceinline__ CuvSpot chroma (float x, float y) const
  {
    const CuvChannel &channel = source.channel[1];
    const CuvBilinear taps =
        find_taps (channel, LAYOUT == Layout::SEMI_PLANAR ? 2 * sizeof (Sample) : channel.step,
            cuv_channel_locate (&channel, cuv_cell_locate (&nodes, x, y)));

    if (LAYOUT == Layout::SEMI_PLANAR)
      return cuv_bilinear_read_pair<Sample> (&taps, channel.data);
    return { cuv_bilinear_read<Sample> (&taps, channel.data),
      cuv_bilinear_read<Sample> (&taps, source.channel[2].data) };
  }
};

/* Gives one camera's quad at (left, top) of the cell, in the output's colours. */
template <typename Quad, typename Reader>
CUV_DEVICE Quad
read_quad (
    const CuvStitchBlendArgs &args, const Reader &reader, int layer, int cell, int left, int top)
{
  Quad quad = Quad::read (args.dst, reader, left, top);

  if (args.mesh.gains) {
    float gains[4];

    cuv_cell_load_gains (&args.mesh, layer, cell, gains);
#pragma unroll
    for (int i = 0; i < Quad::VALUES; i++) {
      const CuvSpot at = Quad::locate (args.dst, i);
      const float black = args.background[Quad::get_channel (i)];

      quad.value[i] = cuv_value_apply_gain (
          quad.value[i], black, cuv_cell_interpolate (gains, left + at.x, top + at.y));
    }
  }
  return quad;
}

/* Adds the multiband correction to the quad at (left, top) of the cell. */
template <typename Quad>
CUV_DEVICE void
correct (const CuvImage &dst, const float (*nodes)[4], int left, int top, Quad &quad)
{
#pragma unroll
  for (int i = 0; i < Quad::VALUES; i++) {
    const CuvSpot at = Quad::locate (dst, i);

    quad.value[i] += cuv_cell_interpolate (nodes[Quad::get_channel (i)], left + at.x, top + at.y);
  }
}

template <typename Sample, typename Quad, Layout LAYOUT>
CUV_DEVICE void
render_plain_cell (
    const CuvStitchBlendArgs &args, CuvStitchTile tile, const CuvCellLayer &nodes, int x, int y)
{
  const Reader<Sample, LAYOUT, true> reader = { args.sources[__ffs (tile.cameras) - 1], nodes };

#pragma unroll
  for (int top = 0; top < CUV_CELL; top += 2) {
    Quad quads[QUADS];

#pragma unroll
    for (int q = 0; q < QUADS; q++)
      quads[q] = read_quad<Quad> (args, reader, tile.first_layer, threadIdx.x, 2 * q, top);
    if (is_corrected (args, tile)) {
      float corrections[3][4];

      cuv_cell_load_corrections (&args, tile, threadIdx.x, corrections);
#pragma unroll
      for (int q = 0; q < QUADS; q++)
        correct (args.dst, corrections, 2 * q, top, quads[q]);
    }
    Quad::store_row (args.dst, x, y + top, quads);
  }
}

/* The running means of one quad, and the weights behind them: of each pixel, and of all four. */
template <typename Quad>
struct Blend {
  Quad mean;
  float totals[5];
};

template <typename Sample, bool INSIDE, typename Quad>
CUV_DEVICE void
add_camera (const CuvStitchBlendArgs &args, const CuvStitchSource &source,
    const CuvCellLayer &nodes, int layer, int cell, int left, int top, Blend<Quad> &blend)
{
  const Quad own = read_quad<Quad> (
      args, Reader<Sample, Layout::ANY, INSIDE>{ source, nodes }, layer, cell, left, top);
  float shares[5], sum = 0;

#pragma unroll
  for (int i = 0; i < 4; i++) {
    const float x = left + i % 2, y = top + i / 2;
    const bool is_shown = INSIDE || cuv_source_shows (&source, cuv_cell_locate (&nodes, x, y));
    const float weight = is_shown ? cuv_cell_interpolate (nodes.weight, x, y) : 0;

    shares[i] = cuv_blend_take_share (&blend.totals[i], weight, args.is_hard);
    sum += weight;
  }
  shares[4] = cuv_blend_take_share (&blend.totals[4], sum, args.is_hard);
#pragma unroll
  for (int i = 0; i < Quad::VALUES; i++)
    blend.mean.value[i] += shares[Quad::get_pixel (i)] * (own.value[i] - blend.mean.value[i]);
}

/* Renders the quad at (left, top) of a cell from any number of cameras. It starts at pixel (x, y).
 */
template <typename Sample, typename Quad>
CUV_DEVICE void
blend_quad (
    const CuvStitchBlendArgs &args, CuvStitchTile tile, int cell, int left, int top, int x, int y)
{
  Blend<Quad> blend = {};
  int layer = tile.first_layer;

  CUV_FOR_CAMERAS (camera, tile.cameras) {
    const CuvStitchSource &source = args.sources[camera];
    const CuvCellLayer nodes = cuv_cell_load (&args.mesh, layer, cell, true);

    if (is_well_inside (source, nodes))
      add_camera<Sample, true> (args, source, nodes, layer, cell, left, top, blend);
    else if (!is_outside (source, nodes))
      add_camera<Sample, false> (args, source, nodes, layer, cell, left, top, blend);
    layer++;
  }
  if (is_corrected (args, tile)) {
    float corrections[3][4];

    cuv_cell_load_corrections (&args, tile, cell, corrections);
    correct (args.dst, corrections, left, top, blend.mean);
  }
#pragma unroll
  for (int i = 0; i < Quad::VALUES; i++) {
    if (!(blend.totals[Quad::get_pixel (i)] > 0))
      blend.mean.value[i] = args.background[Quad::get_channel (i)];
  }
  Quad::store (args, x, y, blend.mean, blend.totals);
}

/* With `HAS_ALL_LAYOUTS`, the rarer layouts get code of their own too. */
template <typename Sample, typename Quad, bool HAS_ALL_LAYOUTS = false>
CUV_DEVICE void
render_tile (const CuvStitchBlendArgs &args)
{
  __shared__ uint8_t other_cells[CUV_STITCH_THREADS];
  __shared__ unsigned n_other_cells;

  if (threadIdx.x == 0)
    n_other_cells = 0;
  __syncthreads ();
  wait_for_previous_kernel ();

  const CuvStitchTile tile = args.mesh.tiles[blockIdx.x];
  const int x = tile.x + threadIdx.x % CUV_TILE_COLUMNS * CUV_CELL;
  const int y = tile.y + threadIdx.x / CUV_TILE_COLUMNS * CUV_CELL;
  CuvCellLayer nodes;

  if (!is_plain_cell (args, tile, x, y, nodes))
    other_cells[atomicAdd (&n_other_cells, 1u)] = threadIdx.x;
  else if (is_semi_planar<Sample> (args.sources[__ffs (tile.cameras) - 1]))
    render_plain_cell<Sample, Quad, Layout::SEMI_PLANAR> (args, tile, nodes, x, y);
  else if (!HAS_ALL_LAYOUTS)
    render_plain_cell<Sample, Quad, Layout::ANY> (args, tile, nodes, x, y);
  else if (args.sources[__ffs (tile.cameras) - 1].channel[0].step == sizeof (Sample))
    render_plain_cell<Sample, Quad, Layout::PLANAR> (args, tile, nodes, x, y);
  else
    render_plain_cell<Sample, Quad, Layout::PACKED> (args, tile, nodes, x, y);
  __syncthreads ();

  /* Where a frame's edge crosses the tile, only a few cells are not plain. So all threads share
   * those cells' quads. */
  for (unsigned i = threadIdx.x; i < n_other_cells * QUADS * QUADS; i += CUV_STITCH_THREADS) {
    const int cell = other_cells[i / (QUADS * QUADS)], across = i % QUADS * 2,
              down = i / QUADS % QUADS * 2;
    const int quad_x = tile.x + cell % CUV_TILE_COLUMNS * CUV_CELL + across;
    const int quad_y = tile.y + cell / CUV_TILE_COLUMNS * CUV_CELL + down;

    if (quad_x < args.dst.width && quad_y < args.dst.height)
      blend_quad<Sample, Quad> (args, tile, cell, across, down, quad_x, quad_y);
  }
}

} // namespace yuv

/* Six resident blocks leave each thread 80 registers, and five leave it 96. */
#define DEFINE_KERNEL(name, resident_blocks, ...)                                    \
  extern "C" __global__ void __launch_bounds__ (CUV_STITCH_THREADS, resident_blocks) \
      name (const CuvStitchBlendArgs __grid_constant__ args)                         \
  {                                                                                  \
    yuv::render_tile<__VA_ARGS__> (args);                                            \
  }

DEFINE_KERNEL (cuv_stitch_blend_yuv420, 6, uint8_t, Quad420<uint8_t>, true)
DEFINE_KERNEL (cuv_stitch_blend_yuv420_16, 6, uint16_t, Quad420<uint16_t>)
DEFINE_KERNEL (cuv_stitch_blend_yuv16_to_420, 6, uint16_t, Quad420<uint8_t>)
DEFINE_KERNEL (cuv_stitch_blend_yuv_to_rgba, 5, uint8_t, QuadRgba)
DEFINE_KERNEL (cuv_stitch_blend_yuv16_to_rgba, 5, uint16_t, QuadRgba)
