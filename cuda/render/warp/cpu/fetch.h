/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads 2 x 2 taps for each sample of a run. They are fetched one by one as 32-bit words, each of
 * which holds all the interleaved channels, and the rest is done in vectors. */
#pragma once

#include "cuda/render/warp/cpu/run.h"

typedef struct {
  CuvRunInts x, y;        /* of the top left tap, which is clamped so that all four exist */
  CuvRunFloats weight[4]; /* top left, top right, bottom left, bottom right */
} CuvRunTaps;

/* If two samples fit in a word, each left tap's word holds the right tap too. */
typedef struct {
  CuvRunInts tap[4];
} CuvRunWords;

CUV_INLINE int32_t
cuv_run_load (const uint8_t *address, int bytes)
{
  int32_t word = 0;
  uint16_t pair;

  if (bytes == 2) {
    memcpy (&pair, address, 2);
    return pair;
  }
  memcpy (&word, address, 4);
  return word;
}

/* `step` is a constant up to 3. No byte is read that is not a tap's, so the right word of 3-byte
 * pixels starts one byte early. */
CUV_INLINE void
cuv_run_fetch_by (const uint8_t *top, const uint8_t *bottom, const CuvRunInts *restrict offsets,
    int step, CuvRunWords *restrict words)
{
#pragma GCC unroll 4
  CUV_FOR_RUN (i) {
    const size_t offset = (uint32_t) offsets->at[i];

    words->tap[0].at[i] = cuv_run_load (top + offset, 2 * step);
    words->tap[2].at[i] = cuv_run_load (bottom + offset, 2 * step);
    if (step == 3) {
      words->tap[1].at[i] = cuv_run_load (top + offset + 2, 4);
      words->tap[3].at[i] = cuv_run_load (bottom + offset + 2, 4);
    }
  }
}

/* For pixels of a whole word, of which one load takes two. `volatile` keeps the first loop scalar,
 * which is faster than building vectors from its loads. */
CUV_INLINE void
cuv_run_fetch_pairs (const uint8_t *top, const uint8_t *bottom, const volatile CuvRunInts *offsets,
    CuvRunWords *restrict words)
{
  _Alignas(64) int32_t pairs[2][CUV_RUN][2];

#pragma GCC unroll 8
  CUV_FOR_RUN (i) {
    const size_t offset = (uint32_t) offsets->at[i];

    memcpy (pairs[0][i], top + offset, sizeof pairs[0][i]);
    memcpy (pairs[1][i], bottom + offset, sizeof pairs[1][i]);
  }
  CUV_FOR_RUN (i) {
    CUV_UNROLL_EVERYWHERE
    for (int k = 0; k < 4; k++)
      words->tap[k].at[i] = pairs[k / 2][i][k % 2];
  }
}

CUV_INLINE void
cuv_run_fetch (const uint8_t *plane, const CuvChannel channel, const CuvRunTaps *restrict taps,
    CuvRunWords *restrict words)
{
  CuvRunInts offsets;

  CUV_FOR_RUN (i)
    offsets.at[i] =
        (int32_t) ((uint32_t) taps->y.at[i] * channel.pitch + taps->x.at[i] * channel.step);

  /* A tile reads more rows at once than the hardware prefetcher follows. This prefetches for the
   * next tile. */
  const uint8_t *ahead = plane + channel.pitch + (uint32_t) offsets.at[CUV_RUN - 1];

  for (size_t line = 1; line <= (size_t) channel.step; line++)
    __builtin_prefetch (ahead + line * CUV_CACHE_LINE);

  if (channel.step == 1)
    cuv_run_fetch_by (plane, plane + channel.pitch, &offsets, 1, words);
  else if (channel.step == 2)
    cuv_run_fetch_by (plane, plane + channel.pitch, &offsets, 2, words);
  else if (channel.step == 3)
    cuv_run_fetch_by (plane, plane + channel.pitch, &offsets, 3, words);
  else
    cuv_run_fetch_pairs (plane, plane + channel.pitch, &offsets, words);
}

/* Where a channel's taps are in the words. */
typedef struct {
  const CuvRunInts *word[4];
  int shift[2]; /* of the left and the right taps */
  uint32_t mask;
} CuvRunLayout;

/* `bit` is the channel's lowest in a sample of `step` bytes. */
CUV_INLINE CuvRunLayout
cuv_run_get_layout (const CuvRunWords *words, int step, int bit, uint32_t mask)
{
  const int right = step > 2;
  const CuvRunLayout layout = { { &words->tap[0], &words->tap[right], &words->tap[2],
                                    &words->tap[2 + right] },
    { bit, bit + 8 * (right ? 4 - step : step) }, mask };

  return layout;
}

/* The same for any depth, with shifts that are not constants. */
CUV_INLINE CuvRunLayout
cuv_run_get_any_layout (const CuvRunWords *words, const CuvImage *image, int step, int byte)
{
  return cuv_run_get_layout (
      words, step, 8 * byte + image->shift, image->depth > 8 ? 0xffffu >> image->shift : 0xff);
}

CUV_INLINE float
cuv_run_get_tap (const CuvRunLayout *layout, int tap, int i)
{
  return (float) (int32_t) ((uint32_t) layout->word[tap]->at[i] >> layout->shift[tap % 2]
      & layout->mask);
}

CUV_INLINE float
cuv_run_sum_taps (const CuvRunLayout *layout, const CuvRunTaps *taps, int i)
{
  return taps->weight[0].at[i] * cuv_run_get_tap (layout, 0, i)
      + taps->weight[1].at[i] * cuv_run_get_tap (layout, 1, i)
      + taps->weight[2].at[i] * cuv_run_get_tap (layout, 2, i)
      + taps->weight[3].at[i] * cuv_run_get_tap (layout, 3, i);
}
