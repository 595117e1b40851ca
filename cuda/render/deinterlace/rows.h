/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The deinterlacer's step. The filter looks only up and down, so a plane is just rows of bytes or
 * words, however its channels are packed. A thread takes a chunk of 16 bytes in two rows, one of
 * each field. It writes both to the output, and copies both to the next frame's history. */
#pragma once

#include "cuda/common/image.h"
#include "cuda/common/step.h"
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

/* Where one thread reads and writes. */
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

  for (int i = 0; i < count; i++) {
    CuvLanes stored[CUV_N_TAPS], tap[CUV_N_TAPS];

    CUV_UNROLL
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

#ifdef __cplusplus
/* Interpolates four bytes or two words. */
CUV_INLINE uint32_t
cuv_deinterlace_word (const CuvDeinterlaceArgs *args, const uint32_t *words, bool is_deep)
{
  CuvLanes result[2];

  CUV_UNROLL
  for (int half = 0; half < 2; half++) {
    const unsigned selector = is_deep ? CUV_SELECT_BYTES (2 * half, 2 * half + 1, 4, 4)
                                      : CUV_SELECT_BYTES (half, 4, half + 2, 4);
    CuvLanes tap[CUV_N_TAPS];

    CUV_UNROLL
    for (int t = 0; t < CUV_N_TAPS; t++)
      tap[t] = cuv_permute (words[t], 0, selector) >> (is_deep ? args->shift : 0);
    result[half] =
        cuv_deinterlace_interpolate (tap, is_deep ? args->depth : 8, args->has_previous, !is_deep);
  }
  return is_deep ? (result[0] + (result[1] << 16)) << args->shift : result[0] + (result[1] << 8);
}

CUV_INLINE void
cuv_deinterlace_vector (
    const CuvDeinterlaceArgs *args, const CuvDeinterlaceChunk *chunk, bool is_deep)
{
  uint4 tap[CUV_N_TAPS];
  uint32_t words[4][CUV_N_TAPS];

  CUV_UNROLL
  for (int t = 0; t < CUV_N_TAPS; t++) {
    tap[t] = *(const uint4 *) chunk->tap[t];
    words[0][t] = tap[t].x;
    words[1][t] = tap[t].y;
    words[2][t] = tap[t].z;
    words[3][t] = tap[t].w;
  }
  if (chunk->has_row[0]) {
    const uint4 kept = chunk->first_is_below ? tap[CUV_TAP_DOWN_1] : tap[CUV_TAP_UP_1];

    *(uint4 *) chunk->dst[0] = kept;
    *(uint4 *) chunk->next_history[0] = kept;
  }

  const uint4 result = make_uint4 (cuv_deinterlace_word (args, words[0], is_deep),
      cuv_deinterlace_word (args, words[1], is_deep),
      cuv_deinterlace_word (args, words[2], is_deep),
      cuv_deinterlace_word (args, words[3], is_deep));

  if (chunk->has_row[1]) {
    *(uint4 *) chunk->next_history[1] = tap[CUV_TAP_CENTRE];
    *(uint4 *) chunk->dst[1] = result;
  }
}
#endif

CUV_INLINE void
cuv_deinterlace_chunk (
    const CuvDeinterlaceArgs *args, const CuvDeinterlacePlane *plane, int x, int pair, bool is_deep)
{
  const CuvDeinterlaceChunk chunk = cuv_deinterlace_locate (plane, x, pair);
  const int bytes = cuv_clamp (plane->row_bytes - x, 0, CUV_DEINTERLACE_CHUNK_BYTES);

#ifdef __cplusplus
  if (x < plane->vector_bytes) {
    cuv_deinterlace_vector (args, &chunk, is_deep);
    return;
  }
#endif
  cuv_deinterlace_samples (args, &chunk, is_deep ? bytes / 2 : bytes, is_deep);
}

CUV_INLINE void
cuv_deinterlace_block (const CuvDeinterlaceArgs *args, int block_x, int block_y, bool is_deep)
{
  int index = 0, start_block_y = 0;

  while (block_y >= args->plane[index].end_block_y)
    start_block_y = args->plane[index++].end_block_y;

  const CuvDeinterlacePlane *plane = &args->plane[index];

  CUV_FOR_THREADS (thread, CUV_DEINTERLACE_THREADS) {
    const int x = (block_x * CUV_DEINTERLACE_BLOCK_CHUNKS + thread % CUV_DEINTERLACE_BLOCK_CHUNKS)
        * CUV_DEINTERLACE_CHUNK_BYTES;
    const int pair = (block_y - start_block_y) * CUV_DEINTERLACE_BLOCK_PAIRS
        + thread / CUV_DEINTERLACE_BLOCK_CHUNKS;

    if (x < plane->row_bytes && 2 * pair < plane->rows)
      cuv_deinterlace_chunk (args, plane, x, pair, is_deep);
  }
}

CUV_STEP void
cuv_deinterlace_bytes (const void *data, int block_x, int block_y)
{
  cuv_deinterlace_block ((const CuvDeinterlaceArgs *) data, block_x, block_y, false);
}

CUV_STEP void
cuv_deinterlace_words (const void *data, int block_x, int block_y)
{
  cuv_deinterlace_block ((const CuvDeinterlaceArgs *) data, block_x, block_y, true);
}
