/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The deinterlacer's kernels. */
#include "cuda/common/step.h"
#include "cuda/render/deinterlace/rows.h"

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

CUV_INLINE void
cuv_deinterlace_chunk (
    const CuvDeinterlaceArgs *args, const CuvDeinterlacePlane *plane, int x, int pair, bool is_deep)
{
  const CuvDeinterlaceChunk chunk = cuv_deinterlace_locate (plane, x, pair);
  const int bytes = cuv_clamp (plane->row_bytes - x, 0, CUV_DEINTERLACE_CHUNK_BYTES);

  if (x < plane->vector_bytes) {
    cuv_deinterlace_vector (args, &chunk, is_deep);
    return;
  }
  cuv_deinterlace_samples (args, &chunk, is_deep ? bytes / 2 : bytes, is_deep);
}

CUV_INLINE void
cuv_deinterlace_block (const CuvDeinterlaceArgs *args, int block_x, int block_y, bool is_deep)
{
  int first_pair;
  const CuvDeinterlacePlane *plane = cuv_deinterlace_find_plane (args, block_y, &first_pair);

  CUV_FOR_THREADS (thread, CUV_DEINTERLACE_THREADS) {
    const int x = (block_x * CUV_DEINTERLACE_BLOCK_CHUNKS + thread % CUV_DEINTERLACE_BLOCK_CHUNKS)
        * CUV_DEINTERLACE_CHUNK_BYTES;
    const int pair = first_pair + thread / CUV_DEINTERLACE_BLOCK_CHUNKS;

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

CUV_DEFINE_STEP_KERNEL (cuv_deinterlace_bytes, CuvDeinterlaceArgs, CUV_DEINTERLACE_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_deinterlace_words, CuvDeinterlaceArgs, CUV_DEINTERLACE_THREADS)
