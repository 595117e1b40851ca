/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels for the commonest change of colours: HDR as a GPU decodes it, in P010 or the like, to
 * 8-bit 4:2:0 SDR, by a homography and the linear filter.
 *
 * The number of instructions limits this warp, and the general kernel would stage each footprint
 * twice, for luma and for chroma. Here a thread makes 2 x 2 pixels and their chroma sample. */
#include "cuda/render/warp/output.cuh"
#include "cuda/render/warp/resample.h"
#include "cuda/render/warp/stage.cuh"
#include "cuda/render/warp/weights.cuh"

namespace tone_map
{

/* A staged plane of 16-bit samples, as filter_taps() takes it. */
template <int CHANNELS>
struct Plane {
  static constexpr int COUNT = CHANNELS, STEP = 2 * CHANNELS;
  const uint8_t *shared;
  uint32_t origin, pitch;

  __device__ __forceinline__ Plane (const uint8_t *memory, int start, const Stage &stage)
      : shared (memory), origin (start + stage.origin - INDEX_BIAS * (stage.pitch + STEP)),
        pitch (stage.pitch)
  {
  }

  __device__ __forceinline__ uint32_t locate (uint32_t column, uint32_t row) const
  {
    return keep_apart (row * pitch + origin) + column * STEP;
  }

  __device__ __forceinline__ void load (uint32_t offset, int column, float *taps) const
  {
#pragma unroll
    for (int c = 0; c < COUNT; c++)
      taps[c] =
          bits_as_tap (reinterpret_cast<const uint16_t *> (shared + offset)[column * COUNT + c]);
  }

  __device__ __forceinline__ void filter (float u, float v, float scale, float *values) const
  {
    filter_taps (*this, find_axis_taps<2> (u, 0, X_SCALE), find_axis_taps<2> (v, 0, scale), values);
  }
};

/* Clearing the samples' unused low bits here is cheaper than doing it for each tap. All threads of
 * the block must call it. */
CUV_DEVICE void
clear_unused_bits (uint4 *stage, int bytes, int shift)
{
  const uint32_t mask = 0x10001u * uint16_t (0xffff << shift);

#pragma unroll 2
  for (int i = threadIdx.x; i < bytes / CHUNK; i += CUV_WARP_THREADS)
    stage[i] =
        make_uint4 (stage[i].x & mask, stage[i].y & mask, stage[i].z & mask, stage[i].w & mask);
  __syncthreads ();
}

/* Gives the SDR signals for red, green and blue at any position of a staged tile. */
template <CuvTransfer FROM>
struct Sampler {
  const CuvLightCurve &curve;
  TileMap map;
  Plane<1> luma;
  Plane<2> chroma;
  float2 chroma_offset;
  float scale; /* of the vertical weights, which also undo the samples' shift */

  __device__ __forceinline__ void operator() (float x, float y, float *color) const
  {
    const float per_w = cuv_reciprocal (fmaf (map.w[1], y, fmaf (map.w[0], x, map.w[2])));
    const float u = fmaf (map.u[1], y, fmaf (map.u[0], x, map.u[2])) * per_w;
    const float v = fmaf (map.v[1], y, fmaf (map.v[0], x, map.v[2])) * per_w;
    const auto &m = curve.to_rgb;
    float yuv[3];

    luma.filter (u, v, scale, yuv);
    chroma.filter (
        fmaf (u, 0.5f, chroma_offset.x), fmaf (v, 0.5f, chroma_offset.y), scale, yuv + 1);

    /* Red has no part of U, and blue none of V. */
    color[0] = __saturatef (fmaf (m[0][2], yuv[2], fmaf (m[0][0], yuv[0], m[0][3])));
    color[1] = __saturatef (
        fmaf (m[1][2], yuv[2], fmaf (m[1][1], yuv[1], fmaf (m[1][0], yuv[0], m[1][3]))));
    color[2] = __saturatef (fmaf (m[2][1], yuv[1], fmaf (m[2][0], yuv[0], m[2][3])));
    cuv_light_convert_signals (&curve, FROM, CUV_TRANSFER_SDR, color);
  }
};

/* Adding this to a level leaves it, rounded, in the second byte of the float. */
constexpr float ROUNDER = (1 << 15) + 0.5f;

CUV_DEVICE float
get_level (const CuvWarpGeneralArgs &args, int channel, const float *color)
{
  const float *m = args.color.m[channel];

  return fmaf (
      m[0], color[0], fmaf (m[1], color[1], fmaf (m[2], color[2], m[CUV_MAX_CHANNELS] + ROUNDER)));
}

/* Makes the 2 x 2 pixels at (x, y) of the tile, and those of every `step` rows below. */
template <CuvTransfer FROM>
CUV_DEVICE void
warp_column (const CuvWarpGeneralArgs &args, const Sampler<FROM> &sample, const Rect &tile, int x,
    int y, int step)
{
  const CuvChannel *to = args.dst.channel;
  uint32_t luma = (tile.y + y) * to[0].pitch + tile.x + x;
  uint32_t chroma = (tile.y + y) / 2 * to[1].pitch + (tile.x + x) / 2 * to[1].step;

#pragma unroll 1
  for (float top = y; top < tile.height; top += step) {
    float color[3];

#pragma unroll
    for (int row = 0; row < 2; row++) {
      uint32_t levels[2];

#pragma unroll
      for (int column = 0; column < 2; column++) {
        sample (x + column, top + row, color);
        levels[column] = __float_as_uint (get_level (args, 0, color));
      }
      *reinterpret_cast<uint16_t *> (to[0].data + (luma + row * to[0].pitch)) =
          __byte_perm (levels[0], levels[1], CUV_SELECT_BYTES (1, 5, 0, 0));
    }

    sample (x + to[1].site_x, top + to[1].site_y, color);
#pragma unroll
    for (int c = 1; c < 3; c++)
      to[c].data[chroma] = __float_as_uint (fminf (get_level (args, c, color), ROUNDER + 255)) >> 8;
    luma += step * to[0].pitch;
    chroma += step / 2 * to[1].pitch;
  }
}

/* Does one grid of a tile that is not staged. */
static __device__ __noinline__ void
warp_plainly (const CuvWarpGeneralArgs &args, const CuvWarpGrid &grid, Rect tile, bool is_border)
{
  const int shift = args.grid[0].tile_width_log2, step = CUV_WARP_THREADS >> shift;
  const int x = threadIdx.x & ((1 << shift) - 1), first = threadIdx.x >> shift;

  if (x < tile.width && is_border)
    fill_border (args, grid, tile, x, first, step);
#pragma unroll 1
  for (int y = first; y < tile.height && x < tile.width && !is_border; y += step)
    cuv_warp_one_sample (&args, &grid, tile.x + x, tile.y + y, CUV_INTERPOLATION_LINEAR, true);
}

template <CuvTransfer FROM>
CUV_DEVICE void
warp_tile (const CuvWarpGeneralArgs &args)
{
  constexpr int REACH = CUV_GENERAL_REACH (CUV_INTERPOLATION_LINEAR);
  constexpr FilterSupport SUPPORT = { 0, REACH, REACH, CUV_GENERAL_MAX_EXTENT, 0 };

  __shared__ TileMemory<> memory;

  const CuvWarpGrid &grid = args.grid[0];
  const CuvSource &source = args.source;
  const int shift = grid.tile_width_log2;
  const int left = blockIdx.x << shift, top = blockIdx.y * grid.tile_height;
  const Rect tile = { left, top, min (1 << shift, grid.width - left),
    min (grid.tile_height, grid.height - top) };
  const int x = 2 * threadIdx.x & ((1 << shift) - 1), y = 2 * (2 * threadIdx.x >> shift);
  const int step = 4 * CUV_WARP_THREADS >> shift;

  map_tile (grid.map.matrix, tile, source.plane[0].width, source.plane[0].height, SUPPORT,
      args.border, memory.map);

  const TileMap map = memory.map;
  const Stage luma = measure_stage (subsample (map, source, 0), 2);
  const Stage chroma = measure_stage (subsample (map, source, 1), 4);
  const int luma_bytes = luma.rows * luma.pitch;
  uint8_t *shared = reinterpret_cast<uint8_t *> (memory.stage);

  if (map.footprint < Footprint::EDGE || !stage_fits (luma, 0)
      || !stage_fits (chroma, luma_bytes)) {
    const bool is_border = map.footprint == Footprint::BORDER;

    warp_plainly (args, grid, tile, is_border);
    warp_plainly (
        args, args.grid[1], { left / 2, top / 2, tile.width / 2, tile.height / 2 }, is_border);
    return;
  }
  start_staging (shared, luma, source.plane[0], 2, args.border, AllRows ());
  start_staging (shared + luma_bytes, chroma, source.plane[1], 4, source.chroma_border, AllRows ());
  finish_copies_to_shared ();
  clear_unused_bits (memory.stage, luma_bytes + chroma.rows * chroma.pitch, source.shift);

  const Sampler<FROM> sampler = { args.curve, map, { shared, 0, luma },
    { shared, luma_bytes, chroma },
    { ((map.left & 1) - source.site_x) / 2, ((map.top & 1) - source.site_y) / 2 },
    get_y_scale (source.shift) };

  if (x < tile.width)
    warp_column (args, sampler, tile, x, y, step);
}

} // namespace tone_map

#define TONE_MAP_KERNEL(name, FROM)                                                    \
  extern "C" __global__ void __launch_bounds__ (CUV_WARP_THREADS, resident_blocks (7)) \
      name (const CuvWarpGeneralArgs __grid_constant__ args)                           \
  {                                                                                    \
    tone_map::warp_tile<FROM> (args);                                                  \
  }

TONE_MAP_KERNEL (cuv_warp_tone_map_pq, CUV_TRANSFER_PQ)
TONE_MAP_KERNEL (cuv_warp_tone_map_hlg, CUV_TRANSFER_HLG)
