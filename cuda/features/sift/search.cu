/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the extrema of the differences of Gaussians, and makes keypoints of them. The differences
 * are never stored: a thread keeps a short column of three of them in registers, and goes up
 * through the layers. */
#include "cuda/common/intrinsics.cuh"
#include "cuda/features/sift/args.h"
#include "cuda/features/sift/extremum.h"

namespace search
{

constexpr int ROWS = CUV_SIFT_SEARCH_ROWS, SPAN = ROWS + 2;
static_assert (ROWS * CUV_SIFT_MAX_LAYERS <= 64 && CUV_SIFT_SEARCH_COLUMNS == WARP - 2);

/* This many resident blocks leave each thread 96 registers, which hold its columns without
 * spilling. */
constexpr int MIN_RESIDENT_BLOCKS = 5;

/* A thread's pixels, with a neighbour above and below. */
struct Column {
  float at[SPAN];
};

CUV_DEVICE Column
load (const CuvSiftOctave &octave, int layer, const int *offsets)
{
  const float *pixels = cuv_sift_layer (&octave, layer);
  Column column;

#pragma unroll
  for (int i = 0; i < SPAN; i++)
    column.at[i] = pixels[offsets[i]];
  return column;
}

CUV_DEVICE Column
subtract (const Column &a, const Column &b)
{
  Column difference;

#pragma unroll
  for (int i = 0; i < SPAN; i++)
    difference.at[i] = a.at[i] - b.at[i];
  return difference;
}

/* Gives a bit for each row of `own` that holds an extremum. The highest and the lowest of the 27
 * cells are taken over the layers, then over the rows, and then over the lanes. */
CUV_DEVICE uint32_t
find_extrema (const Column &below, const Column &own, const Column &above, float least)
{
  Column highs, lows;
  uint32_t found = 0;

#pragma unroll
  for (int i = 0; i < SPAN; i++) {
    highs.at[i] = fmaxf (fmaxf (below.at[i], own.at[i]), above.at[i]);
    lows.at[i] = fminf (fminf (below.at[i], own.at[i]), above.at[i]);
  }
#pragma unroll
  for (int i = 0; i < ROWS; i++) {
    float high = fmaxf (fmaxf (highs.at[i], highs.at[i + 1]), highs.at[i + 2]);
    float low = fminf (fminf (lows.at[i], lows.at[i + 1]), lows.at[i + 2]);

    high = fmaxf (
        fmaxf (__shfl_up_sync (ALL_LANES, high, 1), high), __shfl_down_sync (ALL_LANES, high, 1));
    low = fminf (
        fminf (__shfl_up_sync (ALL_LANES, low, 1), low), __shfl_down_sync (ALL_LANES, low, 1));
    found |= uint32_t (cuv_sift_is_extremum (own.at[i + 1], high, low, least)) << i;
  }
  return found;
}

/* Gives ROWS bits for each difference, for the column that starts at (x, top). */
CUV_DEVICE uint64_t
search_column (const CuvSiftOctave &octave, const CuvSiftParams &params, int x, int top)
{
  const int lane = threadIdx.x % WARP, rows = min (ROWS, octave.height - CUV_SIFT_BORDER - top);
  const bool is_searched = lane > 0 && lane < WARP - 1 && x < octave.width - CUV_SIFT_BORDER;
  const uint32_t searched = is_searched ? (1u << rows) - 1 : 0;
  const float least = cuv_sift_least_extremum (&params);
  uint64_t found = 0;
  int offsets[SPAN];

#pragma unroll
  for (int i = 0; i < SPAN; i++)
    offsets[i] = min (top - 1 + i, octave.height - 1) * octave.pitch + min (x, octave.width - 1);

  const Column first = load (octave, 0, offsets), second = load (octave, 1, offsets);
  Column blurred = load (octave, 2, offsets);
  Column below = subtract (second, first), own = subtract (blurred, second);

#pragma unroll 3
  for (int layer = 1; layer <= params.layers; layer++) {
    const Column next = load (octave, layer + 2, offsets), above = subtract (next, blurred);

    found |= uint64_t (find_extrema (below, own, above, least) & searched) << (layer - 1) * ROWS;
    blurred = next;
    below = own;
    own = above;
  }
  return found;
}

} // namespace search

extern "C" __global__ void
__launch_bounds__ (CUV_SIFT_SEARCH_WARPS *WARP, search::MIN_RESIDENT_BLOCKS)
    cuv_sift_search (const CuvSiftSearchArgs __grid_constant__ args)
{
  using namespace search;
  const CuvSiftFrame &frame = args.frame;
  int index = args.first_octave, first_block = 0;

  while (int (blockIdx.x) >= args.end_block[index])
    first_block = args.end_block[index++];

  const CuvSiftOctave &octave = frame.space.octave[index];
  const unsigned block = blockIdx.x - first_block, across = args.blocks_across[index];
  const int x = CUV_SIFT_BORDER - 1 + block % across * CUV_SIFT_SEARCH_COLUMNS + threadIdx.x % WARP;
  const int top =
      CUV_SIFT_BORDER + (block / across * CUV_SIFT_SEARCH_WARPS + threadIdx.x / WARP) * ROWS;

  wait_for_previous_kernel ();
  if (top >= octave.height - CUV_SIFT_BORDER)
    return;

  for (uint64_t found = search_column (octave, frame.params, x, top); found; found &= found - 1) {
    const int bit = __ffsll (found) - 1;
    CuvKeypoint point;

    if (cuv_sift_make_keypoint (
            &frame.space, &frame.params, { index, bit / ROWS + 1, x, top + bit % ROWS }, &point)) {
      const uint32_t place = atomicAdd (frame.extrema.count, 1u);

      if (place < frame.list.capacity)
        frame.extrema.points[place] = point;
    }
  }
}
