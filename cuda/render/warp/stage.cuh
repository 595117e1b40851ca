/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stages a tile's footprint: copies it into shared memory, in aligned 16-byte chunks. The border is
 * filled in during the copy, so the filter needs no special case at the input's edges. */
#pragma once

#include "cuda/render/sample/taps.h"
#include "cuda/render/warp/curve.cuh"
#include "cuda/render/warp/source.h"

constexpr int CHUNK = CUV_SOURCE_ALIGNMENT, CHUNK_LOG2 = 4;
static_assert (CHUNK == 1 << CHUNK_LOG2);

/* Adding this many pixels makes any offset positive, so that division rounds down. */
constexpr int POSITIVE_BIAS = 1 << 20;

/* The minimum blocks per multiprocessor for __launch_bounds__. `wanted` suits the largest GPUs.
 * Others have shared memory for fewer, and each block may then have more registers. */
constexpr int
resident_blocks (int wanted)
{
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 870
  constexpr int FITTING = 7;
#elif __CUDA_ARCH__ >= 900 && __CUDA_ARCH__ < 1200
  constexpr int FITTING = 10;
#else
  constexpr int FITTING = 4;
#endif
  return wanted < FITTING ? wanted : FITTING;
}

/* All the shared memory of a block. */
template <int STAGE_BYTES = CUV_WARP_STAGE_BYTES>
struct TileMemory {
  uint4 stage[STAGE_BYTES / CHUNK];
  TileMap map;
  TileCurve curve;
};

/* Gives the footprint in the samples of one plane. */
CUV_DEVICE Rect
subsample (const TileMap &map, const CuvSource &source, int plane)
{
  const int sub_x = plane > 0 ? source.sub_x : 0, sub_y = plane > 0 ? source.sub_y : 0;
  const int left = map.left >> sub_x, top = map.top >> sub_y;

  return { left, top, ((map.left + map.width - 1) >> sub_x) - left + 1,
    ((map.top + map.height - 1) >> sub_y) - top + 1 };
}

/* The layout of a staged footprint. */
struct Stage {
  int first_chunk, chunks; /* the chunks that it takes from each input row */
  int top, rows;           /* the input rows that it takes */
  int origin, pitch;       /* in shared memory: the offset of its first pixel, and bytes per row */
};

CUV_DEVICE Stage
measure_stage (const Rect &footprint, int bytes)
{
  const int start = footprint.x * bytes, end = start + footprint.width * bytes;
  const int chunks = ((end - 1) >> CHUNK_LOG2) - (start >> CHUNK_LOG2) + 1;

  /* An odd number of chunks per row spreads a column over the banks of shared memory. */
  return { start >> CHUNK_LOG2, chunks, footprint.y, footprint.height, start & (CHUNK - 1),
    (chunks | 1) * CHUNK };
}

/* Tests whether the footprint fits after `used` bytes. One chunk is kept spare, because the filter
 * may read past the end of a row. */
CUV_DEVICE bool
stage_fits (const Stage &stage, int used)
{
  return used + stage.rows * stage.pitch <= CUV_WARP_STAGE_BYTES - CHUNK
      && stage.chunks <= CUV_WARP_THREADS;
}

/* Gives the four bytes at `offset` in an endless row of `pixel`. The offset is a multiple of 4, and
 * may be negative. */
CUV_DEVICE uint32_t
repeat_pixel (uint32_t pixel, int bytes, int offset)
{
  /* This selector lists bytes 0, 1, 2, 0, 1, 2. Each shift by 4 bits starts it one byte later. */
  constexpr int CYCLE_OF_THREE = 0x210210;

  if (bytes == 3)
    return __byte_perm (
        pixel, 0, CYCLE_OF_THREE >> 4 * (unsigned (offset + 3 * POSITIVE_BIAS) % 3));
  return __byte_perm (pixel, 0,
      bytes == 1       ? CUV_SELECT_BYTES (0, 0, 0, 0)
          : bytes == 2 ? CUV_SELECT_BYTES (0, 1, 0, 1)
                       : CUV_SELECT_BYTES (0, 1, 2, 3));
}

/* Fills, byte by byte, the columns that are not in whole chunks of the input's row, except for
 * whole chunks of a constant border. A thread keeps to one column, so that it finds its source once
 * and has many loads in flight. */
CUV_DEVICE void
stage_border_columns (
    uint8_t *shared, const Stage &stage, const CuvSourcePlane &plane, int bytes, CuvBorder border)
{
  const int row_bytes = plane.width * bytes, start = stage.first_chunk * CHUNK;
  const int end = start + stage.chunks * CHUNK;
  const bool is_constant = border == CUV_BORDER_CONSTANT;
  const int n_left = is_constant ? 0 : max (min (end, 0) - start, 0);
  const int right = max (start, row_bytes & -CHUNK);
  const int right_end = is_constant ? min (end, (row_bytes + CHUNK - 1) & -CHUNK) : end;
  const int count = n_left + max (right_end - right, 0);
  const int rows_at_once = max (CUV_WARP_THREADS / max (count, 1), 1);

#pragma unroll 1
  for (int index = threadIdx.x; index < count * rows_at_once; index += CUV_WARP_THREADS) {
    const int column = index % count,
              offset = column < n_left ? start + column : right + column - n_left;
    const int x = unsigned (offset + bytes * POSITIVE_BIAS) / bytes - POSITIVE_BIAS;
    const int channel = offset - x * bytes, source = cuv_border_index (x, plane.width, border);
    constexpr int BATCH = 4;

#pragma unroll 1
    for (int first = index / count; first < stage.rows; first += BATCH * rows_at_once) {
      uint8_t loaded[BATCH];

#pragma unroll
      for (int i = 0; i < BATCH; i++) {
        const int y = cuv_border_index (stage.top + first + i * rows_at_once, plane.height, border);
        loaded[i] = source < 0 || y < 0
            ? plane.border_pixel >> 8 * channel
            : plane.data[ptrdiff_t (y) * plane.pitch + source * bytes + channel];
      }
#pragma unroll
      for (int i = 0; i < BATCH; i++) {
        const int row = first + i * rows_at_once;
        if (row < stage.rows)
          shared[row * stage.pitch + offset - start] = loaded[i];
      }
    }
  }
}

/* AllRows and RowsUnderTile take the byte offset of a column of chunks, and give the rows of it
 * that have to be staged. */
struct AllRows {
  static constexpr bool ARE_ALL = true;

  __device__ Range operator() (int) const { return { -INFINITY, INFINITY }; }
};

/* Selects only the rows inside the tile's two slabs, widened by the filter's support. A rotated
 * tile can cover less than half of its bounding box, and staging the rest would saturate the L2
 * cache's bandwidth. */
template <int C>
struct RowsUnderTile {
  static constexpr bool ARE_ALL = false;
  const TileMap &map;
  FilterSupport support;

  __device__ Range operator() (int offset) const
  {
    constexpr float SLACK = 0.125f; /* for rounding error */
    /* A chunk can cut through a 3-byte pixel, which then sticks out by up to two thirds. */
    constexpr float OVERHANG = C == 3 ? 0.67f : 0;
    const float centre = float (offset - map.left * C + CHUNK / 2) * (1.0f / C)
        + 0.5f * (support.before - support.after);
    const float radius =
        CHUNK / 2.0f / C + 0.5f * (support.before + support.after) + OVERHANG + SLACK;
    Range rows = AllRows () (offset);

#pragma unroll
    for (const Slab &slab : map.slab) {
      const float middle = slab.slope * centre, spread = fabsf (slab.slope) * radius;
      rows = { fmaxf (rows.low, slab.low + middle - spread),
        fminf (rows.high, slab.high + middle + spread) };
    }
    return { rows.low - (support.before + 1 + SLACK), rows.high + (support.after + SLACK) };
  }
};

/* Starts the copies of whole chunks. Each thread takes one column of them. */
template <typename Rows>
CUV_DEVICE void
stage_chunks (uint8_t *shared, const Stage &stage, const CuvSourcePlane &plane, int bytes,
    CuvBorder border, const Rows &needed_rows)
{
  /* Multiplying by a reciprocal is cheaper than integer division, and the 0.5 keeps it exact. */
  const float per_chunk = cuv_reciprocal (float (stage.chunks));
  const int rows_at_once = int ((CUV_WARP_THREADS + 0.5f) * per_chunk);
  const int first_row = int ((threadIdx.x + 0.5f) * per_chunk);
  const int column = threadIdx.x - first_row * stage.chunks;
  const int offset = (stage.first_chunk + column) * CHUNK, row_bytes = plane.width * bytes;
  const bool within_row = offset >= 0 && offset + CHUNK <= row_bytes;
  uint8_t *chunk = shared + first_row * stage.pitch + column * CHUNK;

  const bool all_constant = border == CUV_BORDER_CONSTANT && (offset < 0 || offset >= row_bytes);
  if (first_row >= rows_at_once || !(within_row || all_constant))
    return;

  /* Threads step over unneeded rows rather than start at their first needed one, so that adjacent
   * threads stay on the same row and their reads coalesce. */
  const Range needed = needed_rows (offset);
  const int first_needed = Rows::ARE_ALL ? 0 : int (ceilf (fmaxf (needed.low, 0))),
            last_needed =
                Rows::ARE_ALL ? stage.rows - 1 : int (floorf (fminf (needed.high, stage.rows - 1)));

  if (within_row && stage.top >= 0 && stage.top + stage.rows <= plane.height) {
    const uint8_t *source = plane.data + ptrdiff_t (stage.top + first_row) * plane.pitch + offset;
    constexpr int BATCH = Rows::ARE_ALL ? 4 : 1;

#pragma unroll 1
    for (int row = first_row; row <= last_needed;) {
#pragma unroll
      for (int i = 0; i < BATCH; i++, row += rows_at_once) {
        if (Rows::ARE_ALL ? row <= last_needed : row >= first_needed)
          start_copy_to_shared (chunk, source);
        chunk += rows_at_once * stage.pitch;
        source += rows_at_once * plane.pitch;
      }
    }
    return;
  }

  const uint32_t pixel = plane.border_pixel;
  const uint4 constant =
      make_uint4 (repeat_pixel (pixel, bytes, offset), repeat_pixel (pixel, bytes, offset + 4),
          repeat_pixel (pixel, bytes, offset + 8), repeat_pixel (pixel, bytes, offset + 12));
#pragma unroll 1
  for (int row = first_row; row <= last_needed;
       row += rows_at_once, chunk += rows_at_once * stage.pitch) {
    if (row < first_needed)
      continue;

    const int y = cuv_border_index (stage.top + row, plane.height, border);
    const uint8_t *source = plane.data + ptrdiff_t (y) * plane.pitch;

    if (y < 0 || all_constant)
      *reinterpret_cast<uint4 *> (chunk) = constant;
    else
      start_copy_to_shared (chunk, source + offset);
  }
}

/* Starts the copies of a footprint. All threads of the block must call it, and then
 * finish_copies_to_shared(). `bytes` equals plane.bytes, and is passed separately so that it can be
 * a compile-time constant. */
template <typename Rows>
CUV_DEVICE void
start_staging (uint8_t *shared, const Stage &stage, const CuvSourcePlane &plane, int bytes,
    CuvBorder border, const Rows &needed_rows)
{
  const int row_bytes = plane.width * bytes;

  stage_chunks (shared, stage, plane, bytes, border, needed_rows);
  if ((stage.first_chunk < 0 || (stage.first_chunk + stage.chunks) * CHUNK > row_bytes)
      && (border != CUV_BORDER_CONSTANT || row_bytes % CHUNK != 0))
    stage_border_columns (shared, stage, plane, bytes, border);
}
