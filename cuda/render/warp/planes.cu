/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plane kernels, which warp 8-bit planes without changing their channels. One launch covers all
 * planes of a frame, and a block takes one tile of one plane. It stages the tile's footprint in
 * shared memory and filters it in fixed point.
 *
 * C is always the number of interleaved channels in a plane, and so the bytes per pixel. */
#include <type_traits>

#include "cuda/render/warp/alpha.cuh"
#include "cuda/render/warp/locator.cuh"
#include "cuda/render/warp/planes.h"
#include "cuda/render/warp/stage.cuh"

/* Adjacent output pixels that one thread computes in each pass. */
template <int C>
constexpr int PIXELS_PER_THREAD = C == 3 ? 1 : 4 / C;

/* The part of a tile that one thread writes. The block works down the tile in passes of `pass_rows`
 * rows, and in each pass a thread stores one 32-bit word. */
template <int C>
struct ThreadOutput {
  int passes, pass_rows;
  int x, y;   /* the thread's first pixel, relative to the tile */
  int offset; /* the byte offset of its word in an output row */
  int bytes;  /* bytes of that word that lie within the row; 4 or more means all */
  int rows;   /* rows from its next word to the bottom of the tile */
  uint8_t *dst;
  uint32_t step; /* bytes from one pass to the next */

  __device__ __forceinline__ ThreadOutput (const CuvWarpPlane &plane, const Rect &tile)
  {
    constexpr unsigned PASS_PIXELS = CUV_WARP_THREADS * PIXELS_PER_THREAD<C>;
    const int shift = plane.tile_width_log2;

    passes = ((tile.height << shift) + PASS_PIXELS - 1) / PASS_PIXELS;
    pass_rows = PASS_PIXELS >> shift;
    y = threadIdx.x * PIXELS_PER_THREAD<C> >> shift;
    x = threadIdx.x * PIXELS_PER_THREAD<C> - (y << shift);
    /* Four three-byte pixels make three words, so every fourth thread writes nothing. */
    offset = tile.x * C + (C == 3 ? (x - x / 4) * 4 : x * C);
    bytes = C == 3 && x % 4 == 3 ? 0 : plane.dst_width * C - offset;
    dst = plane.dst + ptrdiff_t (tile.y + y) * plane.dst_pitch + offset;
    rows = tile.height - y;
    step = pass_rows * plane.dst_pitch;
  }

  /* Stores the word of one pass, and moves on to the next. WHOLE skips the checks for the edges of
   * the output. */
  template <bool WHOLE>
  __device__ __forceinline__ void store (uint32_t word)
  {
    if (!WHOLE && rows <= 0) {
      /* This thread's row is below the tile. */
    } else if ((WHOLE && C != 3) || bytes >= 4) {
      *reinterpret_cast<uint32_t *> (dst) = word;
    } else if (!WHOLE && C != 4) {
#pragma unroll
      for (int i = 0; i < 3; i++) {
        if (i < bytes)
          dst[i] = word >> 8 * i;
      }
    }
    dst += step;
    rows -= pass_rows;
  }
};

/* Adapts a plane's selector to a thread that computes its pixels from number `first` on, and then
 * those before. */
template <int C>
CUV_DEVICE unsigned
turn_selector (unsigned selector, int first)
{
  return C >= 3 ? selector : selector * 0x10001 >> 4 * (4 - first * C);
}

/* Packs byte number BYTE of each value into the word that this thread stores. The selector finds
 * the values at bytes 0, 1, 4 and 5, or a 3-byte pixel's last at 4. With 3-byte pixels the word
 * includes bytes of the next lane's pixel, so all lanes of the CUDA warp must call it. */
template <int C, int BYTE>
CUV_DEVICE uint32_t
pack_word (const uint32_t *values, unsigned selector)
{
  constexpr int PAIR = CUV_SELECT_BYTES (BYTE, 4 + BYTE, 0, 0);
  const uint32_t low = __byte_perm (values[0], values[1], PAIR);

  if constexpr (C == 3)
    return join_triples (__byte_perm (low, values[2], selector + (selector >> 2 & 0x111) * BYTE));
  else
    return __byte_perm (low, __byte_perm (values[2], values[3], PAIR), selector);
}

/* What a kernel does besides resampling. */
enum class Extra { NONE, WEIGH_ALPHA, MAP_LEVELS };

/* What sets one plane kernel apart from the others, besides the planes' layout. */
template <CuvInterpolation FILTER, Extra EXTRA, bool HAS_LENS>
struct Variant {
  static constexpr CuvInterpolation INTERPOLATION = FILTER;
  static constexpr bool ALPHA = EXTRA == Extra::WEIGH_ALPHA, LEVELS = EXTRA == Extra::MAP_LEVELS;
  static constexpr bool LENS = HAS_LENS;
};

/* Gives the output's level, in the low byte, for `level` / `unit` of the input. */
CUV_DEVICE uint32_t
map_level (const CuvWarpPlanesArgs &args, float level, float unit = 1)
{
  constexpr float ROUNDER = 1 << 23;

  return __float_as_uint (
      fmaf (__saturatef (fmaf (level, args.gain / unit, args.offset)), 255, ROUNDER));
}

/* Where a tile's footprint lies, in shared or global memory. */
struct Window {
  const uint8_t *base;
  int origin, pitch;
  bool is_staged;
};

/* Filters a tile. WHOLE means that every thread has pixels to write in every pass. Without WEIGHS,
 * an alpha kernel assumes that all taps are opaque, and returns whether that was true for this
 * thread. */
template <int C, typename V, bool WHOLE, bool WEIGHS>
CUV_DEVICE bool
filter_tile (const CuvWarpPlanesArgs &args, const CuvWarpPlane &plane, Window from,
    const TileMemory<> &memory, const Rect &tile, ThreadOutput<C> output)
{
  constexpr bool CUBIC = V::INTERPOLATION == CUV_INTERPOLATION_CUBIC;
  constexpr int PIXELS = PIXELS_PER_THREAD<C>,
                BYTE = V::LEVELS ? 0 : RESULT_BYTE<C, V::INTERPOLATION>;
  [[maybe_unused]] constexpr int UNROLL = !WHOLE || CUBIC ? 1 : C >= 3 && !WEIGHS ? 4 : 2;

  const TileMap map = memory.map;
  /* Subtracting the effect of the positions' bias from the origin once saves removing it from every
   * position. */
  const uint32_t bias = __float_as_uint (FIXED_POINT_BIAS) >> FRACTION_BITS;
  const uint32_t biased_origin = from.origin - bias * (from.pitch + C);
  /* Threads past the output's edge recompute its last pixels, so that their taps stay in the
   * footprint. */
  const std::conditional_t<V::LENS, CurvedLocator<PIXELS>, ProjectiveLocator<PIXELS>> locate (map,
      memory.curve, WHOLE ? output.x : min (output.x, tile.width - PIXELS), tile.height / 2,
      from.is_staged && plane.is_turned);
  const unsigned selector = turn_selector<C> (plane.selector, locate.first);
  const float pass_rows = output.pass_rows;
  float next_y = output.y;
  uint32_t common_bits = ~0u;

#pragma unroll UNROLL
  for (int pass = 0; pass < output.passes; pass++, next_y += pass_rows) {
    const float y = WHOLE ? next_y : fminf (next_y, tile.height - 1);
    uint32_t values[4];

#pragma unroll
    for (int i = 0; i < PIXELS; i++) {
      const FixedPosition at = locate (y, i);
      const uint32_t fx = at.u % FIXED_ONE, fy = at.v % FIXED_ONE;
      const int offset =
          (at.v >> FRACTION_BITS) * from.pitch + (at.u >> FRACTION_BITS) * C + biased_origin;

      if constexpr (WEIGHS && CUBIC) {
        filter_cubic_with_alpha (from.base, offset, from.pitch, fx, fy, args.alpha_byte, values);
      } else if constexpr (WEIGHS) {
        filter_linear_with_alpha (from.base, offset, from.pitch, fx, fy, args.alpha_byte, values);
      } else if constexpr (V::LEVELS) {
        values[i] = map_level (args,
            bilinear (load_pixel_pair<1> (from.base, offset),
                load_pixel_pair<1> (from.base + from.pitch, offset), 0, fx, fy, 0),
            FIXED_ONE * FIXED_ONE);
      } else {
        filter<C, V::INTERPOLATION> (from.base, offset, from.pitch, fx, fy, &values[i * C]);
        if constexpr (V::ALPHA)
          common_bits &= and_taps<V::INTERPOLATION> (from.base, offset, from.pitch);
      }
    }
    output.template store<WHOLE> (pack_word<C, BYTE> (values, selector));
  }
  return uint8_t (common_bits >> 8 * args.alpha_byte) == 0xff;
}

/* Nearly all video is opaque, so that is tried first unless the footprint's centre says otherwise.
 */
template <int C, typename V, bool WHOLE>
CUV_DEVICE void
filter_staged_tile (const CuvWarpPlanesArgs &args, const CuvWarpPlane &plane, Window from,
    const TileMemory<> &memory, const Rect &tile, ThreadOutput<C> output)
{
  if constexpr (V::ALPHA) {
    const int centre = from.origin + memory.map.height / 2 * from.pitch + memory.map.width / 2 * C;

    if (from.base[centre + args.alpha_byte] != 0xff
        || !filter_tile<C, V, WHOLE, false> (args, plane, from, memory, tile, output))
      filter_tile<C, V, WHOLE, true> (args, plane, from, memory, tile, output);
  } else {
    filter_tile<C, V, WHOLE, false> (args, plane, from, memory, tile, output);
  }
}

/* Fills a tile with the border colour. */
template <int C, typename V>
CUV_DEVICE void
fill_tile (
    const CuvWarpPlanesArgs &args, const CuvWarpPlane &plane, ThreadOutput<C> output, bool whole)
{
  const uint32_t pixel = V::LEVELS ? map_level (args, plane.src.border_pixel)
                                   : __byte_perm (plane.src.border_pixel, 0, plane.order);
  const uint32_t word = repeat_pixel (pixel, C, output.offset);

#pragma unroll 1
  for (int pass = 0; pass < output.passes; pass++) {
    if (whole)
      output.template store<true> (word);
    else
      output.template store<false> (word);
  }
}

/* The slow path, which handles any map. It locates each pixel on its own, and reads its taps from
 * global memory. `map` is NULL for a homography. */
template <int C, typename V>
CUV_DEVICE void
sample_unstaged_tile (
    const CuvWarpPlane &plane, const CuvWarpPlanesArgs &args, const CuvMap *map, const Rect &tile)
{
  const int count = cuv_tap_count (V::INTERPOLATION), shift = plane.tile_width_log2;

#pragma unroll 1
  for (int index = threadIdx.x; index < tile.height << shift; index += CUV_WARP_THREADS) {
    const int x = tile.x + (index & ((1 << shift) - 1)), y = tile.y + (index >> shift);
    CuvPosition at = {};
    CuvTaps across, down;

    if (x >= plane.dst_width)
      continue;
    const bool visible = V::LENS ? cuv_map_locate (map, x, y, &at)
                                 : cuv_homography_locate (&plane.matrix, x, y, &at);
    cuv_find_taps (at.x, at.dx, plane.src.width, V::INTERPOLATION, args.border, &across);
    cuv_find_taps (at.y, at.dy, plane.src.height, V::INTERPOLATION, args.border, &down);
    const float inside = visible ? across.inside * down.inside : 0;

#pragma unroll 1
    for (int to = 0; to < C; to++) {
      const int c = plane.order >> 4 * to & 3;
      const bool weighs = V::ALPHA && c != args.alpha_byte;
      const uint32_t border = plane.src.border_pixel;
      float total =
          (1 - inside) * (weighs ? (border >> 8 * args.alpha_byte & 0xff) + CUV_ALPHA_FLOOR : 1);
      float sum = total * (border >> 8 * c & 0xff);

#pragma unroll
      for (int j = 0; j < count && visible; j++) {
        const uint8_t *row = plane.src.data + ptrdiff_t (down.index[j]) * plane.src.pitch;
#pragma unroll
        for (int i = 0; i < count; i++) {
          const uint8_t *pixel = row + across.index[i] * C;
          const float weight = down.weight[j] * across.weight[i]
              * (weighs ? pixel[args.alpha_byte] + CUV_ALPHA_FLOOR : 1);

          sum += weight * pixel[c];
          total += weight;
        }
      }
      if (weighs)
        sum /= fmaxf (total, CUV_ALPHA_FLOOR / 2);
      plane.dst[ptrdiff_t (y) * plane.dst_pitch + x * C + to] =
          V::LEVELS ? map_level (args, sum) : int (fminf (fmaxf (sum + 0.5f, 0), 255));
    }
  }
}

/* Warps the block's tile by the fastest path that its footprint allows. */
template <int C, typename V>
CUV_DEVICE void
warp_tile (const CuvWarpPlanesArgs &args, const CuvMap *maps, int index, TileMemory<> &memory)
{
  constexpr bool NEAREST = V::INTERPOLATION == CUV_INTERPOLATION_NEAREST,
                 CUBIC = V::INTERPOLATION == CUV_INTERPOLATION_CUBIC;
  /* With smaller pixels, a chunk is about as wide as the unused corners of the footprint, so
   * skipping them would gain nothing. */
  constexpr bool SKIP_UNUSED_ROWS = C >= 3 && !V::LENS;
  constexpr int MAX_EXTENT = 1024; /* keeps positions well below FIXED_POINT_BIAS */
  constexpr int TAPS_BEFORE = CUBIC ? 1 : 0, TAPS_AFTER = NEAREST ? 0 : 1 + TAPS_BEFORE;
  constexpr FilterSupport SUPPORT = { NEAREST ? 0.5f : 0, TAPS_BEFORE, TAPS_AFTER, MAX_EXTENT, 0 };

  const CuvWarpPlane &plane = args.plane[index];
  const CuvBorder border = args.border;
  const int width = 1 << plane.tile_width_log2;
  const int left = blockIdx.x * width,
            top = (blockIdx.y - plane.first_tile_row) * plane.tile_height;
  const int columns = plane.dst_width - left, rows = plane.dst_height - top;
  if (columns <= 0)
    return;

  const Rect tile = { left, top,
    min (width, (columns + PIXELS_PER_THREAD<C> - 1) & -PIXELS_PER_THREAD<C>),
    min (plane.tile_height, rows) };
  const ThreadOutput<C> output (plane, tile);
  const bool whole = columns >= width && output.passes * output.pass_rows == tile.height;

  if constexpr (V::LENS)
    map_curved_tile (maps[index], tile, plane.src.width, plane.src.height, SUPPORT, border,
        memory.map, memory.curve);
  else
    map_tile<SKIP_UNUSED_ROWS> (
        plane.matrix, tile, plane.src.width, plane.src.height, SUPPORT, border, memory.map);

  const TileMap map = memory.map;
  if (map.footprint == Footprint::BORDER) {
    fill_tile<C, V> (args, plane, output, whole);
    return;
  }

  uint8_t *shared = reinterpret_cast<uint8_t *> (memory.stage);
  const Stage stage = measure_stage ({ map.left, map.top, map.width, map.height }, C);
  if (map.footprint != Footprint::IRREGULAR && stage_fits (stage, 0)) {
    const Window from = { shared, stage.origin, stage.pitch, true };

    if constexpr (SKIP_UNUSED_ROWS)
      start_staging (shared, stage, plane.src, C, border, RowsUnderTile<C>{ map, SUPPORT });
    else
      start_staging (shared, stage, plane.src, C, border, AllRows ());
    finish_copies_to_shared ();
    if (whole)
      filter_staged_tile<C, V, true> (args, plane, from, memory, tile, output);
    else
      filter_staged_tile<C, V, false> (args, plane, from, memory, tile, output);
  } else if (map.footprint == Footprint::INSIDE
      && map.left + map.width + OVERREAD<C> <= plane.src.width) {
    /* The footprint is too large to stage, but it needs no border and can be read in place. */
    const uint8_t *first_row = plane.src.data + ptrdiff_t (map.top) * plane.src.pitch;
    const Window from = { first_row, map.left * C, plane.src.pitch, false };

    filter_tile<C, V, false, V::ALPHA> (args, plane, from, memory, tile, output);
  } else {
    sample_unstaged_tile<C, V> (plane, args, V::LENS ? &maps[index] : nullptr, tile);
  }
}

/* FIRST is the bytes per pixel of the first plane, and REST that of any others. */
template <int FIRST, int REST, typename V>
CUV_DEVICE void
warp_planes (const CuvWarpPlanesArgs &args, const CuvMap *maps)
{
  __shared__ TileMemory<> memory;
  const int row = blockIdx.y;

  if constexpr (FIRST > 1) {
    warp_tile<FIRST, V> (args, maps, 0, memory);
  } else if constexpr (REST == 1) {
    const int index = (row >= args.plane[1].first_tile_row) + (row >= args.plane[2].first_tile_row);
    warp_tile<1, V> (args, maps, index, memory);
  } else if (row < args.plane[1].first_tile_row) {
    warp_tile<FIRST, V> (args, maps, 0, memory);
  } else {
    warp_tile<REST, V> (args, maps, 1, memory);
  }
}

/* BLOCKS should fit on a multiprocessor at once, which limits the registers per thread. */
#define PLANES_KERNEL(name, FIRST, REST, INTERPOLATION, EXTRA, BLOCKS)                      \
  extern "C" __global__ void __launch_bounds__ (CUV_WARP_THREADS, resident_blocks (BLOCKS)) \
      name (const CuvWarpPlanesArgs __grid_constant__ args)                                 \
  {                                                                                         \
    warp_planes<FIRST, REST, Variant<INTERPOLATION, Extra::EXTRA, false>> (args, nullptr);  \
  }

#define LENS_KERNEL(name, FIRST, REST, EXTRA)                                          \
  extern "C" __global__ void __launch_bounds__ (CUV_WARP_THREADS, resident_blocks (9)) \
      name (const CuvWarpLensPlanesArgs __grid_constant__ args)                        \
  {                                                                                    \
    warp_planes<FIRST, REST, Variant<CUV_INTERPOLATION_LINEAR, Extra::EXTRA, true>> (  \
        args.planes, args.map);                                                        \
  }

#define SMOOTH_KERNELS(layout, FIRST, REST, EXTRA)                                           \
  PLANES_KERNEL (cuv_warp_linear_##layout, FIRST, REST, CUV_INTERPOLATION_LINEAR, EXTRA, 10) \
  PLANES_KERNEL (cuv_warp_cubic_##layout, FIRST, REST, CUV_INTERPOLATION_CUBIC, EXTRA, 8)    \
  LENS_KERNEL (cuv_warp_lens_##layout, FIRST, REST, EXTRA)

#define PLANES_KERNELS(layout, FIRST, REST)                                                   \
  PLANES_KERNEL (cuv_warp_nearest_##layout, FIRST, REST, CUV_INTERPOLATION_NEAREST, NONE, 10) \
  SMOOTH_KERNELS (layout, FIRST, REST, NONE)

PLANES_KERNELS (planar, 1, 1)
PLANES_KERNELS (semiplanar, 1, 2)
PLANES_KERNELS (packed3, 3, 3)
PLANES_KERNELS (packed4, 4, 4)
SMOOTH_KERNELS (alpha, 4, 4, WEIGH_ALPHA)
PLANES_KERNEL (cuv_warp_linear_levels, 1, 1, CUV_INTERPOLATION_LINEAR, MAP_LEVELS, 10)
