/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The general kernels, which warp between any two formats. A block takes one tile of one grid. It
 * stages the tile's footprint in shared memory, or reads it in place where most of it would go
 * unused. Other tiles take the plain code of resample.h. */
#include "cuda/render/warp/column.cuh"
#include "cuda/render/warp/resample.h"
#include "cuda/render/warp/stage.cuh"

namespace general
{

/* Stages the planes that the grid reads. Returns false if they do not fit. A gray input's one plane
 * stands for all three channels. All threads of the block must call it. */
CUV_DEVICE bool
stage_input (
    const CuvWarpGeneralArgs &args, CuvChannelSet channels, TileMemory<> &memory, Input &input)
{
  const CuvSource &source = args.source;
  const TileMap &map = memory.map;
  uint8_t *shared = reinterpret_cast<uint8_t *> (memory.stage);
  /* The chroma plane of packed YUV holds the luma too, though not its border. */
  const bool skips_luma = channels == CUV_CHANNELS_CHROMA
      || (channels == CUV_CHANNELS_THREE && source.packing == CUV_PACKING_PAIRS
          && (source.clamps || map.footprint == Footprint::INSIDE));
  const int end = channels == CUV_CHANNELS_FIRST ? 1 : source.n_planes;
  int used = 0;
  bool fits = true;

  input = { { shared, shared, shared } };
#pragma unroll 1
  for (int p = skips_luma; p < end; p++) {
    const CuvSourcePlane &plane = source.plane[p];
    const Stage stage = measure_stage (subsample (map, source, p), plane.bytes);

    fits = stage_fits (stage, used);
    if (!fits)
      break;
    start_staging (shared + used, stage, plane, plane.bytes,
        p > 0 ? source.chroma_border : args.border, AllRows ());
#pragma unroll
    for (int c = 0; c < 3; c++)
      input.origin[c] = c >= p ? used + stage.origin : input.origin[c];
    input.pitch[0] = p == 0 ? stage.pitch : input.pitch[0];
    input.pitch[1] = stage.pitch;
    used += stage.rows * stage.pitch;
  }
  if (skips_luma) {
    input.origin[0] = input.origin[1] + 2 * (map.left & 1);
    input.pitch[0] = input.pitch[1];
  }
  finish_copies_to_shared ();
  return fits;
}

/* Clamped positions stay within the footprint only if it overlaps the input by some samples. */
CUV_DEVICE bool
can_read_in_place (const CuvSource &source, const TileMap &map)
{
  constexpr int OVERLAP = 4;

  return map.left + map.width > OVERLAP && map.left + OVERLAP < source.plane[0].width
      && map.top + map.height > OVERLAP && map.top + OVERLAP < source.plane[0].height;
}

CUV_DEVICE Input
find_input_in_place (const CuvSource &source, const TileMap &map)
{
  Input input;

#pragma unroll
  for (int c = 0; c < 3; c++) {
    const CuvSourcePlane &plane = source.plane[c];
    const Rect footprint = subsample (map, source, c);

    input.base[c] = plane.data;
    input.origin[c] = footprint.y * uint32_t (plane.pitch) + footprint.x * plane.bytes;
    input.pitch[c > 0] = plane.pitch;
  }
  return input;
}

template <typename Sample, int N, bool CONVERTS, typename... Arguments>
CUV_DEVICE void
warp_any_channels (CuvChannelSet channels, const Arguments &...arguments)
{
  if constexpr (CONVERTS)
    warp_column<Path<Sample, CUV_CHANNELS_THREE, N, CONVERTS>> (arguments...);
  else if (channels == CUV_CHANNELS_FIRST)
    warp_column<Path<Sample, CUV_CHANNELS_FIRST, N>> (arguments...);
  else if (channels == CUV_CHANNELS_CHROMA)
    warp_column<Path<Sample, CUV_CHANNELS_CHROMA, N>> (arguments...);
  else if (channels == CUV_CHANNELS_THREE)
    warp_column<Path<Sample, CUV_CHANNELS_THREE, N>> (arguments...);
  else if constexpr (sizeof (Sample) == 1)
    warp_column<Path<Sample, CUV_CHANNELS_FOUR, N>> (arguments...);
}

/* Boxes of up to one sample are the linear filter, and those of up to two have three taps. */
enum class Boxes { TINY, SMALL, ANY, REDUCED };

/* Which kind of filter the boxes of a CUDA warp's columns need, going by their ends. All its lanes
 * get the same answer, to avoid divergence. It also sets a Column's `fades`. All must call it. */
CUV_DEVICE Boxes
classify_boxes (const CuvWarpGeneralArgs &args, const CuvWarpGrid &grid, const Rect &tile,
    const ColumnMap &column, bool &fades)
{
  /* The margins allow for what lies between the ends, but let a shrink of exactly 2 be small. */
  constexpr float TINY = 1.0001f, SMALL = 2.001f, SAFE_WASTE = 0.97f * CUV_AREA_MAX_WASTE,
                  SAFE_BOX = 0.97f * CUV_AREA_MAX_BOX;
  const bool is_chroma = grid.channels == CUV_CHANNELS_CHROMA;
  Spot end;
  CuvJacobian footprint;

  /* Adjacent columns differ little, so each lane takes one end. */
  column.locate ({ threadIdx.x % 2 ? tile.height - 1 : 0 }, 0, &end, &footprint);
  if (args.is_auto) {
    const float shrink = cuv_area_get_shrink (footprint, grid.per_pixel_x, grid.per_pixel_y);

    if (__all_sync (ALL_LANES, shrink < CUV_AUTO_LINEAR_SHRINK))
      return Boxes::TINY;
    fades = __any_sync (ALL_LANES, shrink < 1.02f * CUV_AUTO_AREA_SHRINK);
  }
  if (__any_sync (ALL_LANES, fmaxf (end.box.x, end.box.y) > SAFE_BOX) && args.sampler.n_copies > 0)
    return Boxes::REDUCED;

  const float side = fmaxf (end.box.x * (is_chroma && args.source.sub_x ? 0.5f : 1),
      end.box.y * (is_chroma && args.source.sub_y ? 0.5f : 1));
  if (__any_sync (ALL_LANES, side > SMALL || cuv_area_get_waste (footprint) > SAFE_WASTE))
    return Boxes::ANY;
  return __any_sync (ALL_LANES, side > TINY) ? Boxes::SMALL : Boxes::TINY;
}

/* Returns false if the column's boxes have to come from a reduced copy. */
template <typename Sample, int N, bool CONVERTS>
CUV_DEVICE bool
warp_staged (const CuvWarpGeneralArgs &args, const CuvWarpGrid &grid, const Rect &tile,
    const TileMap &map, const Input &input, const ColumnMap &column_map, Column column,
    bool is_clipped)
{
  const bool has_column = column.x < tile.width;

  if constexpr (N == 3) {
    const Boxes boxes = classify_boxes (args, grid, tile, column_map, column.fades);

    if (has_column && boxes == Boxes::ANY)
      warp_any_channels<Sample, ANY_BOX, CONVERTS> (
          grid.channels, args, grid, tile, map, input, column_map, column, is_clipped);
    if (has_column && boxes == Boxes::TINY)
      warp_any_channels<Sample, 2, CONVERTS> (
          grid.channels, args, grid, tile, map, input, column_map, column, is_clipped);
    if (boxes != Boxes::SMALL)
      return boxes != Boxes::REDUCED;
  }
  if (has_column)
    warp_any_channels<Sample, N, CONVERTS> (
        grid.channels, args, grid, tile, map, input, column_map, column, is_clipped);
  return true;
}

/* TOO_LARGE holds for the whole block, and a shorter tile may fit. */
enum class Outcome { DONE, UNSUITED, TOO_LARGE };

template <bool IN_PLACE>
using Memory = TileMemory<IN_PLACE ? CHUNK : CUV_WARP_STAGE_BYTES>;

/* Finds the tile's footprint, and fills the tile and returns false if all of it is border. All
 * threads of the block must call it. */
template <CuvInterpolation INTERPOLATION, bool ANY_MAP, typename Shared>
CUV_DEVICE bool
map_or_fill (const CuvWarpGeneralArgs &args, const CuvWarpGrid &grid, const Rect &tile,
    Column column, Shared &memory)
{
  constexpr int REACH = CUV_GENERAL_REACH (INTERPOLATION);
  constexpr FilterSupport SUPPORT = { 0, REACH, REACH, CUV_GENERAL_MAX_EXTENT,
    INTERPOLATION == CUV_INTERPOLATION_AREA ? CUV_AREA_RIM : 0 };

  const int src_width = args.source.plane[0].width, src_height = args.source.plane[0].height;
  const bool is_shown = !args.clips || get_clip_range (grid, tile).high > 0;

  if (is_shown && ANY_MAP && args.map_kind != CUV_MAP_HOMOGRAPHY)
    map_curved_tile (
        grid.map, tile, src_width, src_height, SUPPORT, args.border, memory.map, memory.curve);
  else if (is_shown)
    map_tile (grid.map.matrix, tile, src_width, src_height, SUPPORT, args.border, memory.map);

  if (is_shown && memory.map.footprint != Footprint::BORDER)
    return true;
  if (column.x < tile.width)
    fill_border (args, grid, tile, column.x, column.y, column.step);
  return false;
}

/* Warps the thread's column of a mapped tile, if a fast path suits it. All threads of the block
 * must call it. */
template <CuvInterpolation INTERPOLATION, typename Sample, bool IN_PLACE, bool ANY_MAP,
    bool CONVERTS>
CUV_DEVICE Outcome
warp_quickly (const CuvWarpGeneralArgs &args, const CuvWarpGrid &grid, const Rect &tile,
    Column column, Memory<IN_PLACE> &memory)
{
  constexpr int N = INTERPOLATION == CUV_INTERPOLATION_NEAREST ? 1
      : INTERPOLATION == CUV_INTERPOLATION_CUBIC               ? 4
      : INTERPOLATION == CUV_INTERPOLATION_AREA                ? 3
                                                               : 2;

  const TileMap &map = memory.map;
  const bool is_clipped = args.clips && get_clip_range (grid, tile).low < 1;
  const bool is_curved = ANY_MAP && args.map_kind != CUV_MAP_HOMOGRAPHY;
  const auto map_column = [&] {
    return ColumnMap (map, is_curved ? &memory.curve : nullptr, min (column.x, tile.width - 1));
  };

  if (map.footprint == Footprint::IRREGULAR)
    return Outcome::TOO_LARGE;

  if constexpr (IN_PLACE) {
    if (!can_read_in_place (args.source, map))
      return Outcome::UNSUITED;
    if (column.x < tile.width)
      warp_column<Path<Sample, CUV_CHANNELS_THREE, N, false, true>> (args, grid, tile, map,
          find_input_in_place (args.source, map), map_column (), column, is_clipped);
    return Outcome::DONE;
  } else {
    Input input;

    if (!stage_input (args, grid.channels, memory, input))
      return Outcome::TOO_LARGE;
    return warp_staged<Sample, N, CONVERTS> (
               args, grid, tile, map, input, map_column (), column, is_clipped)
        ? Outcome::DONE
        : Outcome::UNSUITED;
  }
}

/* Keeping the plain code out of line makes the in-place kernel 8% faster, but the others slower. */
template <CuvInterpolation INTERPOLATION>
static __device__ __noinline__ void
warp_out_of_line (const CuvWarpGeneralArgs &args, const CuvWarpGrid &grid, int x, int y)
{
  cuv_warp_one_sample (&args, &grid, x, y, INTERPOLATION, false);
}

template <CuvInterpolation INTERPOLATION, bool IN_PLACE, bool CONVERTS>
CUV_DEVICE void
warp_plainly (
    const CuvWarpGeneralArgs &args, const CuvWarpGrid &grid, const Rect &tile, Column column)
{
#pragma unroll 1
  for (int y = column.y; y < tile.height && column.x < tile.width; y += column.step) {
    if constexpr (IN_PLACE)
      warp_out_of_line<INTERPOLATION> (args, grid, tile.x + column.x, tile.y + y);
    else
      cuv_warp_one_sample (&args, &grid, tile.x + column.x, tile.y + y, INTERPOLATION, CONVERTS);
  }
}

/* Boxes through a lens differ too much in size for one height of tile, so a tile that is too large
 * goes on in strips of half the height. The first strip is the mapped tile. All threads of the
 * block must call it. */
template <typename Sample, bool CONVERTS>
CUV_DEVICE void
warp_in_strips (const CuvWarpGeneralArgs &args, const CuvWarpGrid &grid, Rect strip, Column column,
    Memory<false> &memory)
{
  constexpr CuvInterpolation AREA = CUV_INTERPOLATION_AREA;
  constexpr int LOWEST_STRIP = 4;
  const int bottom = strip.y + strip.height;

  for (bool is_shown = true;;
       is_shown = map_or_fill<AREA, true> (args, grid, strip, column, memory)) {
    forget (column.x);
    forget (column.y);

    const Outcome outcome = !is_shown ? Outcome::DONE
        : grid.channels == CUV_CHANNELS_UNSUITED
        ? Outcome::UNSUITED
        : warp_quickly<AREA, Sample, false, true, CONVERTS> (args, grid, strip, column, memory);

    if (outcome == Outcome::TOO_LARGE && strip.height > LOWEST_STRIP) {
      strip.height = (strip.height + 1) / 2;
    } else {
      if (outcome != Outcome::DONE)
        warp_plainly<AREA, false, CONVERTS> (args, grid, strip, column);
      strip.y += strip.height;
      strip.height = min (strip.height, bottom - strip.y);
    }
    if (strip.height == 0)
      return;
    __syncthreads ();
  }
}

template <CuvInterpolation INTERPOLATION, typename Sample, bool IN_PLACE, bool ANY_MAP,
    bool CONVERTS>
CUV_DEVICE void
warp_tile (const CuvWarpGeneralArgs &args)
{
  const CuvWarpGrid &grid = args.grid[int (blockIdx.y) >= args.grid[0].tile_rows];
  const int row = blockIdx.y - grid.first_tile_row;
  const int shift = grid.tile_width_log2, left = blockIdx.x << shift;
  const int top = (grid.runs_upwards ? grid.tile_rows - 1 - row : row) * grid.tile_height;
  const Rect tile = { left, top, min (1 << shift, grid.width - left),
    min (grid.tile_height, grid.height - top) };
  const Column column = { int (threadIdx.x) & ((1 << shift) - 1), int (threadIdx.x) >> shift,
    CUV_WARP_THREADS >> shift };
  const bool is_suited = grid.channels != CUV_CHANNELS_UNSUITED;
  __shared__ Memory<IN_PLACE> memory;

  if (tile.width <= 0
      || (is_suited && !map_or_fill<INTERPOLATION, ANY_MAP> (args, grid, tile, column, memory)))
    return;
  if constexpr (INTERPOLATION == CUV_INTERPOLATION_AREA && ANY_MAP)
    warp_in_strips<Sample, CONVERTS> (args, grid, tile, column, memory);
  else if (!is_suited
      || warp_quickly<INTERPOLATION, Sample, IN_PLACE, ANY_MAP, CONVERTS> (
             args, grid, tile, column, memory)
          != Outcome::DONE)
    warp_plainly<INTERPOLATION, IN_PLACE, CONVERTS> (args, grid, tile, column);
}

} // namespace general

/* BLOCKS should fit on a multiprocessor at once, which limits the registers per thread. */
#define GENERAL_KERNEL(name, INTERPOLATION, Sample, IN_PLACE, ANY_MAP, CONVERTS, BLOCKS)         \
  extern "C" __global__ void __launch_bounds__ (CUV_WARP_THREADS, resident_blocks (BLOCKS))      \
      cuv_warp_##name (const CuvWarpGeneralArgs __grid_constant__ args)                          \
  {                                                                                              \
    general::warp_tile<CUV_INTERPOLATION_##INTERPOLATION, Sample, IN_PLACE, ANY_MAP, CONVERTS> ( \
        args);                                                                                   \
  }

#define GENERAL_KERNELS(name, INTERPOLATION, ANY_MAP, CONVERTS, BLOCKS)              \
  GENERAL_KERNEL (name##8, INTERPOLATION, uint8_t, false, ANY_MAP, CONVERTS, BLOCKS) \
  GENERAL_KERNEL (name##16, INTERPOLATION, uint16_t, false, ANY_MAP, CONVERTS, BLOCKS)

GENERAL_KERNELS (nearest_general, NEAREST, true, false, 8)
GENERAL_KERNELS (linear_general, LINEAR, true, false, 8)
GENERAL_KERNELS (cubic_general, CUBIC, true, false, 7)
GENERAL_KERNELS (area_general, AREA, true, false, 7)
GENERAL_KERNELS (linear_converting, LINEAR, true, true, 7)
GENERAL_KERNELS (area_converting, AREA, true, true, 6)
GENERAL_KERNEL (linear_in_place, LINEAR, uint8_t, true, true, false, 7)

/* The commonest cases do without the registers that a lens's polynomial takes. */
GENERAL_KERNELS (linear_homography, LINEAR, false, false, 8)
GENERAL_KERNEL (linear_large_homography8, LINEAR, uint8_t, false, false, false, 7)
GENERAL_KERNELS (area_homography, AREA, false, false, 7)
