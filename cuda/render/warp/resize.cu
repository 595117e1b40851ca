/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The resize kernels. Under plain scaling all boxes are upright and alike, so their means separate.
 * A block first sums the rows of each box into shared memory, in wide loads that take a plane as
 * bytes or words whatever its channels. It then sums across those. So each pixel is read about
 * once, and the work is spread by the input's size, which keeps the GPU busy for a small output. */
#include "cuda/render/warp/output.cuh"
#include "cuda/render/warp/resample.h"
#include "cuda/render/warp/resize.h"

namespace resize
{

constexpr int CHUNK = CUV_RESIZE_CHUNK, ROWS = CUV_RESIZE_ROWS;

/* The box of sample `index` among a plane's samples. */
CUV_DEVICE CuvSpan
find_span (const CuvResizeAxis &axis, int index, int sub, float site)
{
  const double position = fma (axis.scale, double (index), axis.offset);
  const int whole = int (position);

  return cuv_span_in_channel (whole, float (position - whole), axis.box, sub, site);
}

/* The offset, in a row of a plane, of the first chunk that the tile from `left` on reads. */
CUV_DEVICE int
find_first_byte (const CuvSource &source, const CuvResizeAxis &axis, int left, int p)
{
  const int lowest = axis.scale < 0 ? min (left + axis.tile, axis.size) - 1 : left;
  const CuvSpan span = find_span (axis, lowest, p > 0 && source.sub_x, source.site_x);

  return cuv_clamp (span.first, 0, source.plane[p].width - 1) * source.plane[p].bytes & -CHUNK;
}

/* Reads the last `bytes` of a row, which are less than a chunk. */
static __device__ __noinline__ uint2
load_row_end (const uint8_t *chunk, int bytes)
{
  uint64_t value = 0;

#pragma unroll 1
  for (int i = 0; i < bytes; i++)
    value |= uint64_t (chunk[i]) << 8 * i;
  return { uint32_t (value), uint32_t (value >> 32) };
}

/* Sums one chunk down a box. The sums lack a factor of Y_SCALE, as in weights.cuh. */
template <typename Sample>
CUV_DEVICE void
sum_down (const CuvSourcePlane &plane, int offset, CuvSpan span, uint32_t mask, float4 *result)
{
  constexpr int COUNT = CHUNK / sizeof (Sample), BATCH = 3;
  const int bytes = plane.width * plane.bytes - offset;
  const int last = cuv_clamp (span.first + span.count - 1, 0, plane.height - 1);
  const auto find_row = [&] (int i) {
    return plane.data + (uint32_t (cuv_clamp (span.first + i, 0, last)) * plane.pitch + offset);
  };
  float sums[COUNT] = {};

  span.scale *= X_SCALE;
#pragma unroll 1
  for (int first = 0; first < span.count && bytes > 0; first += BATCH) {
    uint2 rows[BATCH];

    if (bytes >= CHUNK) {
#pragma unroll
      for (int i = 0; i < BATCH; i++)
        rows[i] = *reinterpret_cast<const uint2 *> (find_row (first + i));
    } else {
#pragma unroll
      for (int i = 0; i < BATCH; i++)
        rows[i] = load_row_end (find_row (first + i), bytes);
    }
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      const float weight = fmaxf (cuv_span_weigh (span, first + i), 0);

#pragma unroll
      for (int k = 0; k < COUNT; k++) {
        const uint32_t word = k < COUNT / 2 ? rows[i].x : rows[i].y;

        sums[k] += weight
            * (sizeof (Sample) == 1 ? byte_as_tap (word, k % 4)
                                    : bits_as_tap ((k % 2 ? word >> 16 : word) & mask));
      }
    }
  }
#pragma unroll
  for (int k = 0; k < COUNT; k += 4)
    result[k / 4] = { sums[k], sums[k + 1], sums[k + 2], sums[k + 3] };
}

/* What a block shares. The spans are those of the first plane, and of the others. */
template <typename Sample>
struct TileSums {
  static constexpr int PER_CHUNK = CHUNK / sizeof (Sample);

  float4 sums[CUV_RESIZE_MAX_CHUNKS * PER_CHUNK / 4];
  CuvSpan row_spans[2][CUV_RESIZE_TALLEST_TILE];
  int first_byte[CUV_SOURCE_MAX_PLANES];
};

/* Sums the input down the boxes of each of the tile's rows. Rows past the output repeat its last.
 * All threads of the block must call it. */
template <typename Sample>
CUV_DEVICE void
sum_tile_down (
    const CuvSource &source, const CuvResizeGrid &grid, int left, int top, TileSums<Sample> &shared)
{
  const int chunks = grid.first_chunk[CUV_SOURCE_MAX_PLANES];
  const int lane = threadIdx.x % WARP, is_chroma = lane % 2;

  if (int (threadIdx.x) < 2 * grid.y.tile) {
    shared.row_spans[is_chroma][lane / 2] = find_span (
        grid.y, min (top + lane / 2, grid.y.size - 1), is_chroma && source.sub_y, source.site_y);
  } else if (threadIdx.x / WARP == 1 && lane < source.n_planes) {
    shared.first_byte[lane] =
        find_first_byte (source, grid.x, left, lane) - grid.first_chunk[lane] * CHUNK;
  }
  __syncthreads ();

#pragma unroll 1
  for (int i = threadIdx.x; i < chunks * grid.y.tile; i += CUV_RESIZE_THREADS) {
    const int row = int ((i + 0.5f) * cuv_reciprocal (float (chunks))), chunk = i - row * chunks;
    const int p = (chunk >= grid.first_chunk[1]) + (chunk >= grid.first_chunk[2]);

    sum_down<Sample> (source.plane[p], shared.first_byte[p] + chunk * CHUNK,
        shared.row_spans[p > 0][row], 0xffffu << source.shift & 0xffff,
        shared.sums + i * (shared.PER_CHUNK / 4));
  }
  __syncthreads ();
}

/* Sums across the boxes of column x, for ROWS rows from `first_row` of the tile on. */
template <typename Sample>
CUV_DEVICE void
sum_across (const CuvSource &source, const CuvResizeGrid &grid, unsigned reads,
    const TileSums<Sample> &shared, int x, int first_row, CuvFiltered *samples)
{
  const int pitch = grid.first_chunk[CUV_SOURCE_MAX_PLANES] * shared.PER_CHUNK;
  const float *rows = reinterpret_cast<const float *> (shared.sums) + first_row * pitch;
  CuvSpan span = {};

#pragma unroll
  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    const int p = min (c, source.n_planes - 1);
    const CuvSourcePlane &plane = source.plane[p];
    const int start = source.byte[c] - shared.first_byte[p];

    if (c < 2) {
      span = find_span (grid.x, x, c > 0 && source.sub_x, source.site_x);
      span.scale *= Y_SCALE / (1 << source.shift);
    }
#pragma unroll 1
    for (int i = 0; reads >> c & 1 && i < span.count; i++) {
      const uint32_t byte = cuv_clamp (span.first + i, 0, plane.width - 1) * plane.bytes + start;
      const float weight = cuv_span_weigh (span, i);

#pragma unroll
      for (int k = 0; k < ROWS; k++)
        samples[k].value[c] += weight * rows[k * pitch + byte / sizeof (Sample)];
    }
  }
}

/* The three-channel path of output.cuh. */
template <bool HAS_CURVE>
struct Finish {
  static constexpr CuvChannelSet CHANNELS = CUV_CHANNELS_THREE;
  static constexpr bool CONVERTS = HAS_CURVE;
  static constexpr int BATCH = ROWS;
  static constexpr bool IS_FIXED = false;
  static constexpr float BIAS = 0;
};

/* For clipped tiles, and layouts that a ColumnWriter does not suit. */
template <bool CONVERTS>
static __device__ __noinline__ void
finish_plainly (
    const CuvWarpGeneralArgs &args, const CuvWarpGrid &grid, int x, int y, CuvFiltered sample)
{
  cuv_warp_finish_sample (&args, &grid, x, y, sample, CONVERTS);
}

template <typename Sample, bool CONVERTS>
CUV_DEVICE void
resize_tile (const CuvResizeArgs &args)
{
  __shared__ TileSums<Sample> shared;

  const CuvWarpGeneralArgs &general = args.general;
  const int which = int (blockIdx.y) >= args.grid[1].first_tile_row;
  const CuvResizeGrid &grid = args.grid[which];
  const CuvWarpGrid &output = general.grid[which];
  const int left = blockIdx.x * grid.x.tile, top = (blockIdx.y - grid.first_tile_row) * grid.y.tile;

  if (left >= grid.x.size)
    return;

  const Rect tile = args.swaps_axes ? Rect{ top, left, grid.y.tile, grid.x.tile }
                                    : Rect{ left, top, grid.x.tile, grid.y.tile };
  const Range kept = general.clips ? get_clip_range (output, tile) : Range{ 1, 1 };

  if (kept.high > 0)
    sum_tile_down (general.source, grid, left, top, shared);

  const int x = left + (threadIdx.x & (grid.x.tile - 1));
  const int first_row = (threadIdx.x >> (__ffs (grid.x.tile) - 1)) * ROWS;
  CuvFiltered samples[ROWS] = {};
  Units units[ROWS];
  int rows[ROWS];

  if (x >= grid.x.size || first_row >= grid.y.tile)
    return;
  if (kept.high > 0)
    sum_across (general.source, grid, output.reads, shared, x, first_row, samples);
#pragma unroll
  for (int k = 0; k < ROWS; k++)
    rows[k] = min (top + first_row + k, grid.y.size - 1);

  if (output.channels == CUV_CHANNELS_UNSUITED || output.channels == CUV_CHANNELS_FOUR
      || (kept.low < 1 && kept.high > 0)) {
#pragma unroll
    for (int k = 0; k < ROWS; k++)
      finish_plainly<CONVERTS> (general, output, args.swaps_axes ? rows[k] : x,
          args.swaps_axes ? x : rows[k], samples[k]);
    return;
  }

  if (kept.high <= 0) {
    cuv_sample_border (&general.sampler, &samples[0]);
#pragma unroll
    for (int k = 0; k < ROWS; k++)
      units[k] = k == 0 ? convert_at_edge (general, samples[0], CONVERTS) : units[0];
  } else {
    if constexpr (CONVERTS)
      apply_curve<Finish<CONVERTS>> (general.curve, samples);
    convert_inside<Finish<CONVERTS>> (general.output, output.writes, samples, units);
  }
  ColumnWriter (general.output, output, Rect{}, x).store<CUV_CHANNELS_THREE> (rows, units);
}

} // namespace resize

#define RESIZE_KERNEL(name, Sample, CONVERTS)                                          \
  extern "C" __global__ void __launch_bounds__ (CUV_RESIZE_THREADS, CUV_RESIZE_BLOCKS) \
      name (const CuvResizeArgs __grid_constant__ args)                                \
  {                                                                                    \
    resize::resize_tile<Sample, CONVERTS> (args);                                      \
  }

RESIZE_KERNEL (cuv_warp_resize8, uint8_t, false)
RESIZE_KERNEL (cuv_warp_resize16, uint16_t, false)
RESIZE_KERNEL (cuv_warp_resize_converting8, uint8_t, true)
RESIZE_KERNEL (cuv_warp_resize_converting16, uint16_t, true)
