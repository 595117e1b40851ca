/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What both back ends of the deinterlacer share. The filter looks only up and down, so a plane is
 * just rows of bytes or words, however its channels are packed. It works on chunks of two rows, one
 * of each field. Both are written to the output, and copied to the next frame's history. A GPU's
 * thread takes 16 bytes, and the CPU whole rows. */
#pragma once

#include "cuda/common/image.h"
#include "cuda/render/deinterlace/interpolate.h"

#define CUV_DEINTERLACE_CHUNK_BYTES 16
#define CUV_DEINTERLACE_BLOCK_CHUNKS 32
#define CUV_DEINTERLACE_BLOCK_PAIRS 4
#define CUV_DEINTERLACE_THREADS (CUV_DEINTERLACE_BLOCK_CHUNKS * CUV_DEINTERLACE_BLOCK_PAIRS)

typedef struct {
  uint8_t *dst, *next_history;
  const uint8_t *src, *previous;
  uint32_t dst_pitch, src_pitch, previous_pitch, history_pitch;
  int row_bytes, rows;
  int first_field;  /* the parity of its rows: 0 or 1 */
  int end_block_y;  /* the planes follow each other down the grid */
  int vector_bytes; /* how much of each row lies in whole, aligned chunks */
} CuvDeinterlacePlane;

typedef struct {
  CuvDeinterlacePlane plane[CUV_MAX_CHANNELS];
  int depth, shift; /* as in CuvImage */
  bool has_previous;
} CuvDeinterlaceArgs;

/* Where a chunk is read and written. */
typedef struct {
  const uint8_t *tap[CUV_N_TAPS];
  /* For the row of the first field and that of the second. The last pair may lack one of them. */
  uint8_t *dst[2], *next_history[2];
  bool has_row[2];
  bool first_is_below;
} CuvDeinterlaceChunk;

/* The nearest row of the same field, or the only row. */
CUV_INLINE uint32_t
cuv_deinterlace_clamp_row (int y, int parity, int rows)
{
  const int last = rows - 1 - ((rows - 1 - parity) & 1);

  return rows > 1 ? cuv_clamp (y, parity, last) : 0;
}

CUV_INLINE CuvDeinterlaceChunk
cuv_deinterlace_locate (const CuvDeinterlacePlane *plane, int x, int pair)
{
  const int first = plane->first_field, y = 2 * pair + 1 - first;
  CuvDeinterlaceChunk chunk;

  CUV_UNROLL
  for (int t = 0; t < CUV_N_TAPS; t++) {
    const bool is_previous = t >= CUV_TAP_PREVIOUS_UP_1;
    const int dy = t - (is_previous ? CUV_TAP_PREVIOUS_CENTRE : CUV_TAP_CENTRE);
    const uint32_t row =
        cuv_deinterlace_clamp_row (y + dy, dy % 2 ? first : 1 - first, plane->rows);

    chunk.tap[t] = is_previous ? plane->previous + (row * plane->previous_pitch + x)
                               : plane->src + (row * plane->src_pitch + x);
  }
  CUV_UNROLL
  for (int field = 0; field < 2; field++) {
    const int row = 2 * pair + (first ^ field);

    chunk.has_row[field] = row < plane->rows;
    chunk.dst[field] = plane->dst + (row * plane->dst_pitch + x);
    chunk.next_history[field] = plane->next_history + (row * plane->history_pitch + x);
  }
  chunk.first_is_below = first;
  return chunk;
}

CUV_INLINE uint32_t
cuv_deinterlace_load (const uint8_t *row, int i, bool is_deep)
{
  return is_deep ? ((const uint16_t *) row)[i] : row[i];
}

CUV_INLINE void
cuv_deinterlace_store (uint8_t *row, int i, uint32_t value, bool is_deep)
{
  if (is_deep)
    ((uint16_t *) row)[i] = (uint16_t) value;
  else
    row[i] = (uint8_t) value;
}

/* The plain code: the CPU back end, and a GPU's for chunks that are partial or not aligned. */
CUV_INLINE void
cuv_deinterlace_samples (
    const CuvDeinterlaceArgs *args, const CuvDeinterlaceChunk *chunk, int count, bool is_deep)
{
  const int depth = is_deep ? args->depth : 8, shift = is_deep ? args->shift : 0;
  const bool has_previous = args->has_previous;

  CUV_INDEPENDENT
  for (int i = 0; i < count; i++) {
    CuvLanes stored[CUV_N_TAPS], tap[CUV_N_TAPS];

    CUV_UNROLL_EVERYWHERE
    for (int t = 0; t < CUV_N_TAPS; t++) {
      stored[t] = cuv_deinterlace_load (chunk->tap[t], i, is_deep);
      tap[t] = stored[t] >> shift;
    }
    if (chunk->has_row[0]) {
      const uint32_t kept = chunk->first_is_below ? stored[CUV_TAP_DOWN_1] : stored[CUV_TAP_UP_1];

      cuv_deinterlace_store (chunk->dst[0], i, kept, is_deep);
      cuv_deinterlace_store (chunk->next_history[0], i, kept, is_deep);
    }
    if (chunk->has_row[1]) {
      cuv_deinterlace_store (chunk->dst[1], i,
          cuv_deinterlace_interpolate (tap, depth, has_previous, false) << shift, is_deep);
      cuv_deinterlace_store (chunk->next_history[1], i, stored[CUV_TAP_CENTRE], is_deep);
    }
  }
}

/* The plane of a row of blocks, and the first of its pairs of rows there. */
CUV_INLINE const CuvDeinterlacePlane *
cuv_deinterlace_find_plane (const CuvDeinterlaceArgs *args, int block_y, int *first_pair)
{
  int index = 0, start_block_y = 0;

  while (block_y >= args->plane[index].end_block_y)
    start_block_y = args->plane[index++].end_block_y;
  *first_pair = (block_y - start_block_y) * CUV_DEINTERLACE_BLOCK_PAIRS;
  return &args->plane[index];
}
