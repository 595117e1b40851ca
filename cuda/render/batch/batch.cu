/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel of a batch: many warps into the slots of one tensor. Each CUDA warp takes a tile, and
 * each of its threads a column. Networks' inputs are small, so most input pixels are read once or
 * not at all, and staging them would gain nothing. They are read in place (window.cuh). Other tiles
 * take the plain code of resample.h. */
#include "cuda/render/batch/slot.h"
#include "cuda/render/batch/window.cuh"
#include "cuda/render/warp/column.cuh"

namespace batch
{

/* Floats hold a position in a footprint of this size to 1/8000 of a pixel. */
constexpr FilterSupport SUPPORT = { 0, 4, 4, 2048, CUV_AREA_RIM };

/* A tile, and this thread's part in it. */
struct Job {
  const CuvWarpGeneralArgs &args;
  const TileMap &map;
  Rect tile;
  Column column;
  ColumnMap column_map;
  bool is_clipped;
  bool prefetches; /* not for crops, whose one frame is soon in the cache */

  /* The tile's largest box, which is also every box of it if `is_uniform`. */
  float2 largest;
  bool is_uniform;
};

CUV_DEVICE Spot
locate_with_box (const Job &job, int row, CuvJacobian &footprint)
{
  Spot spot;

  job.column_map.locate ({ row }, 0, &spot, &footprint);
  if (job.args.is_auto)
    fade_footprint (job.args.grid[0], spot, footprint);
  return spot;
}

template <bool HAS_BOX>
CUV_DEVICE Spot
locate (const Job &job, int row)
{
  CuvJacobian footprint;
  Spot spot;

  if (HAS_BOX && !job.is_uniform)
    return locate_with_box (job, row, footprint);
  job.column_map.locate ({ row }, 0, &spot, &footprint);
  spot.box = HAS_BOX ? job.largest : float2{ 1, 1 };
  return spot;
}

/* The three-channel path of output.cuh. */
template <int ROWS>
struct Finish {
  static constexpr CuvChannelSet CHANNELS = CUV_CHANNELS_THREE;
  static constexpr bool CONVERTS = false, IS_FIXED = false;
  static constexpr int BATCH = ROWS;
};

/* The output's description is copied, so that the compiler need not reload it after each store. */
template <int ROWS>
CUV_DEVICE void
finish (const Job &job, const int (&rows)[ROWS], CuvFiltered *samples, bool at_edge, bool converts)
{
  const CuvWarpGrid &grid = job.args.grid[0];
  Units units[ROWS];

  if (at_edge) {
#pragma unroll
    for (int k = 0; k < ROWS; k++) {
      if (job.is_clipped)
        cuv_warp_clip (
            &job.args, &grid, job.tile.x + job.column.x, job.tile.y + rows[k], &samples[k]);
      units[k] = convert_at_edge (job.args, samples[k], converts);
    }
  } else {
    convert_inside<Finish<ROWS>> (job.args.output, 7, samples, units);
  }

  const CuvOutput output = job.args.output;

  ColumnWriter (output, grid, job.tile.x + job.column.x, job.tile.y).store_tensor (rows, units);
}

/* IS_NV12 stands for 8-bit 4:2:0 with U and V in pairs. */
template <typename Sample, bool IS_NV12>
struct Reader {
  InPlaceGroup<Sample, 0, IS_NV12 ? 1 : 0> luma;
  InPlaceGroup<Sample, 1, IS_NV12 ? 2 : 0> chroma;
  bool has_chroma;
  float y_scale;

  __device__ __forceinline__ Reader (const CuvImage &image, const TileMap &map)
      : luma (image, image.channel[0], map.left, map.top),
        chroma (image, image.channel[1], map.left, map.top),
        has_chroma (IS_NV12 || image.n_channels > 1),
        y_scale (sizeof (Sample) > 1 ? get_y_scale (image.shift) : Y_SCALE)
  {
  }

  /* For boxes of up to N - 1 pixels. The last batch repeats the column's last row if it has to. */
  template <int N, int ROWS>
  __device__ __forceinline__ void warp_small_boxes (const Job &job) const
  {
    const int last = job.column.get_last_row (job.tile);

    /* Each lane prefetches a different row, so that only the first batch waits for memory. */
    if (job.prefetches) {
      const Spot ahead = locate<(N > 2)> (job, threadIdx.x % job.tile.height);

      luma.template prefetch<N> (ahead);
      if (has_chroma)
        chroma.template prefetch<(IS_NV12 ? N / 2 + 1 : N)> (ahead);
    }

#pragma unroll 1
    for (int y = job.column.y; y <= last; y += ROWS * job.column.step) {
      CuvFiltered samples[ROWS] = {};
      int rows[ROWS];

#pragma unroll
      for (int k = 0; k < ROWS; k++) {
        rows[k] = k == 0 ? y : min (y + k * job.column.step, last);

        const Spot spot = locate<(N > 2)> (job, rows[k]);

        luma.template read_small<N> (spot, y_scale, samples[k].value);
        if (has_chroma) {
          chroma.template read_small<(IS_NV12 ? N / 2 + 1 : N)> (
              spot, y_scale, samples[k].value + 1);
        }
      }
      finish (job, rows, samples, job.is_clipped, false);
    }
  }

  __device__ __forceinline__ void warp_any_boxes (const Job &job, bool replicates) const
  {
    const CuvImageSampler &sampler = job.args.sampler;

#pragma unroll 1
    for (int y = job.column.y; y < job.tile.height; y += job.column.step) {
      const Spot spot = locate<true> (job, y);
      CuvFiltered sample = {};
      float inside[2] = { luma.read_any (spot, job.largest, replicates, y_scale, sample.value) };

      if (has_chroma) {
        inside[1] = chroma.read_any (spot, job.largest, replicates || sampler.chroma_follows_luma,
            y_scale, sample.value + 1);
      }
#pragma unroll
      for (int c = 0; c < CUV_ALPHA && !replicates; c++)
        cuv_filter_finish_channel (&sampler, c, sample.value[c], inside[c > 0], &sample);
      finish (job, { y }, &sample, job.is_clipped || !replicates || job.args.converts,
          job.args.converts);
    }
  }

  /* Returns false if the input is too small for the windows. */
  __device__ __forceinline__ bool warp (const Job &job) const
  {
    constexpr float SLACK = 1.0002f;
    const float box = fmaxf (job.largest.x, job.largest.y);
    const bool replicates =
        job.map.footprint == Footprint::INSIDE || job.args.border == CUV_BORDER_REPLICATE;
    const float2 at_least = { fmaxf (job.largest.x, 6), fmaxf (job.largest.y, 6) };

    if (!luma.can_read (at_least) || (has_chroma && !chroma.can_read (at_least)))
      return false;
    if (job.column.x >= job.tile.width)
      return true;

    if (!replicates || job.args.converts || box > 3 * SLACK)
      warp_any_boxes (job, replicates);
    else if (box > 2 * SLACK)
      warp_small_boxes<4, 1> (job);
    else if (box > SLACK)
      warp_small_boxes<3, 2> (job);
    else
      warp_small_boxes<2, 4> (job);
    return true;
  }
};

/* Measures the boxes at the ends of the tile's columns. Returns false if the plain code would split
 * them, or read them from a reduced copy. All lanes must call it. */
CUV_DEVICE bool
measure_boxes (Job &job)
{
  /* This allows for what lies between the ends. */
  const float margin = job.is_uniform ? 1 : 1.03f;
  CuvJacobian footprint;
  const Spot end = locate_with_box (job, threadIdx.x % 2 ? job.tile.height - 1 : 0, footprint);
  const float widest = job.args.sampler.reads_wide_boxes ? CUV_AREA_MAX_WIDE_BOX : CUV_AREA_MAX_BOX;

  job.largest = job.is_uniform ? end.box : float2{ warp_max (end.box.x), warp_max (end.box.y) };
  if (fmaxf (job.largest.x, job.largest.y) > 1.0001f)
    job.largest = { margin * job.largest.x, margin * job.largest.y };
  job.largest = { fmaxf (job.largest.x, 1), fmaxf (job.largest.y, 1) };
  return fmaxf (job.largest.x, job.largest.y) < widest + 0.01f
      && __all_sync (ALL_LANES, margin * cuv_area_get_waste (footprint) < CUV_AREA_MAX_WASTE);
}

/* Returns false if no fast path suits the tile. All lanes must call it. */
CUV_DEVICE bool
warp_quickly (Job &job)
{
  const CuvWarpGeneralArgs &args = job.args;
  const CuvImage &image = args.sampler.image;
  const CuvChannel *channel = image.channel;

  if (args.interpolation == CUV_INTERPOLATION_AREA ? !measure_boxes (job)
                                                   : args.interpolation != CUV_INTERPOLATION_LINEAR)
    return false;
  if ((job.map.footprint != Footprint::INSIDE && args.border > CUV_BORDER_REPLICATE)
      || channel[1].pitch != channel[2].pitch)
    return false;

  if (image.depth > 8)
    return Reader<uint16_t, false> (image, job.map).warp (job);
  if (channel[0].step == 1 && channel[1].sub_y && channel[1].step == 2
      && channel[2].data == channel[1].data + 1
      && (uintptr_t (channel[1].data) | channel[1].pitch) % 2 == 0)
    return Reader<uint8_t, true> (image, job.map).warp (job);
  return Reader<uint8_t, false> (image, job.map).warp (job);
}

static __device__ __noinline__ void
warp_plainly (const CuvWarpGeneralArgs &args, Rect tile, Column column)
{
#pragma unroll 1
  for (int y = column.y; y < tile.height && column.x < tile.width; y += column.step) {
    cuv_warp_one_sample (
        &args, &args.grid[0], tile.x + column.x, tile.y + y, args.interpolation, args.converts);
  }
}

static __device__ __noinline__ void
warp_floats (const CuvWarpGeneralArgs &args, Rect tile, Column column)
{
#pragma unroll 1
  for (int y = column.y; y < tile.height && column.x < tile.width; y += column.step)
    cuv_warp_one_float_sample (&args, tile.x + column.x, tile.y + y);
}

CUV_DEVICE void
fill_with_border (const CuvWarpGeneralArgs &args, const Rect &tile, Column column)
{
  const CuvOutput output = args.output;
  const ColumnWriter writer (output, args.grid[0], tile.x + column.x, tile.y);
  const Units border = { { output.border[0], output.border[1], output.border[2] } };

#pragma unroll 1
  for (int y = column.y; y < tile.height && column.x < tile.width; y += column.step)
    writer.store_tensor ({ y }, &border);
}

/* What the lanes of one CUDA warp share. */
struct TileShared {
  TileMap map;
  TileCurve curve;
};

/* Returns false, and does nothing, if the tile is too large for its map to be fitted and may be
 * split. All lanes must call it. */
template <bool ANY_MAP>
CUV_DEVICE bool
warp_tile (const CuvWarpGeneralArgs &args, const Rect &tile, Column column, bool prefetches,
    TileShared &shared)
{
  constexpr int LOWEST_STRIP = 4;
  const CuvWarpGrid &grid = args.grid[0];
  const CuvImage &image = args.sampler.image;
  const Range kept = args.clips ? get_clip_range (grid, tile) : Range{ 1, 1 };
  const bool is_curved = ANY_MAP && args.map_kind != CUV_MAP_HOMOGRAPHY;

  if (kept.high > 0) {
    __syncwarp ();

    const TileMap map = is_curved
        ? fit_curve (grid.map, tile, image.width, image.height, SUPPORT, args.border, shared.curve)
        : find_footprint<false> (
            grid.map.matrix.m, tile, image.width, image.height, SUPPORT, args.border);

    if (threadIdx.x % WARP == 0)
      shared.map = map;
    __syncwarp ();
  }

  if (kept.high <= 0 || shared.map.footprint == Footprint::BORDER) {
    fill_with_border (args, tile, column);
    return true;
  }
  if (shared.map.footprint != Footprint::IRREGULAR) {
    const bool has_boxes = args.interpolation == CUV_INTERPOLATION_AREA;
    const bool is_affine =
        fabsf (shared.map.w[0]) + fabsf (shared.map.w[1]) < 1e-7f * shared.map.w[2];
    Job job = { args, shared.map, tile, column,
      ColumnMap (shared.map, is_curved ? &shared.curve : nullptr, min (column.x, tile.width - 1)),
      kept.low < 1, prefetches, { 1, 1 }, !has_boxes || (!is_curved && is_affine) };

    if (warp_quickly (job))
      return true;
  } else if (is_curved && tile.height > LOWEST_STRIP) {
    return false;
  }
  warp_plainly (args, tile, column);
  return true;
}

template <bool ANY_MAP, bool FLOATS = false>
CUV_DEVICE void
warp_block (const CuvBatchArgs &batch)
{
  __shared__ CuvWarpPlan plan;
  __shared__ CuvSlotMap slot_map;
  __shared__ TileShared shared[CUV_BATCH_TILES];
  const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
  const int index = blockIdx.x * CUV_BATCH_TILES + warp, shift = batch.tile_width_log2;
  const Column column = { lane & ((1 << shift) - 1), lane >> shift, WARP >> shift };

  wait_for_previous_kernel ();
  cuv_batch_load_slot (&batch, blockIdx.y, &plan, &slot_map);
  if (index >= batch.n_tiles)
    return;

  const CuvRect tile = cuv_batch_get_tile (&batch, &plan.args.grid[0], index);
  Rect strip = { tile.x, tile.y, tile.width, tile.height };

  if constexpr (FLOATS) {
    if (plan.args.sampler.image.float_bytes)
      warp_floats (plan.args, strip, column);
    else
      warp_plainly (plan.args, strip, column);
  } else {
    do {
      if (warp_tile<ANY_MAP> (plan.args, strip, column, !batch.maps, shared[warp])) {
        strip.y += strip.height;
        strip.height = min (strip.height, tile.y + tile.height - strip.y);
      } else {
        strip.height = (strip.height + 1) / 2;
      }
    } while (ANY_MAP && strip.height > 0);
  }
}

} // namespace batch

/* The second does without a lens's polynomial, which leaves more registers for the rows. */
extern "C" __global__ void
__launch_bounds__ (CUV_TEAM_THREADS, 5)
    cuv_batch_warp_any_map (const CuvBatchArgs __grid_constant__ args)
{
  batch::warp_block<true> (args);
}

extern "C" __global__ void
__launch_bounds__ (CUV_TEAM_THREADS, 5)
    cuv_batch_warp_homography (const CuvBatchArgs __grid_constant__ args)
{
  batch::warp_block<false> (args);
}

/* For a launch in which any frame has floats. Their code would make the other kernels spill. */
extern "C" __global__ void
__launch_bounds__ (CUV_TEAM_THREADS, 4)
    cuv_batch_warp_floats (const CuvBatchArgs __grid_constant__ args)
{
  batch::warp_block<true, true> (args);
}
