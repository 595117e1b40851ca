/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The linear filter for a run. The taps are fetched one by one as 32-bit words, each of which holds
 * all the interleaved channels, and the rest is done in vectors. */
#pragma once

#include "cuda/render/warp/cpu/locate.h"

typedef struct {
  CuvRunInts x, y;        /* of the top left tap, which is clamped so that all four exist */
  CuvRunFloats weight[4]; /* top left, top right, bottom left, bottom right */
} CuvRunTaps;

/* If two samples fit in a word, each left tap's word holds the right tap too. */
typedef struct {
  CuvRunInts tap[4];
} CuvRunWords;

/* The first tap and the second one's weight along an axis, with the edge repeated. `is_clamped` is
 * NULL if both taps are known to exist. */
CUV_INLINE float
cuv_run_split (int whole, float part, int size, int *first, int *is_clamped)
{
  const float last = (float) (size - 1 - whole);
  const float within = is_clamped ? cuv_limit (part, (float) -whole, last) : part;
  const float below = floorf (within), before = !is_clamped || below < last ? below : last - 1;

  *first = whole + (int) before;
  if (is_clamped)
    *is_clamped |= within != part;
  return within - before;
}

/* Also marks the samples that have a tap outside the channel. `clamps` is a constant. */
CUV_INLINE void
cuv_run_find_taps (const CuvRunPositions *restrict at, const CuvChannel channel, bool clamps,
    CuvRunTaps *restrict taps, CuvRunInts *restrict is_clamped)
{
  const float scale_x = channel.sub_x ? 0.5f : 1, scale_y = channel.sub_y ? 0.5f : 1;
  const float shift_x = (float) (at->x & channel.sub_x) - channel.site_x;
  const float shift_y = (float) (at->y & channel.sub_y) - channel.site_y;
  const int x = at->x >> channel.sub_x, y = at->y >> channel.sub_y;

  CUV_FOR_RUN (i) {
    int *mark = clamps ? &is_clamped->at[i] : NULL;
    const float right =
        cuv_run_split (x, (at->dx.at[i] + shift_x) * scale_x, channel.width, &taps->x.at[i], mark);
    const float down =
        cuv_run_split (y, (at->dy.at[i] + shift_y) * scale_y, channel.height, &taps->y.at[i], mark);

    taps->weight[0].at[i] = (1 - right) * (1 - down);
    taps->weight[1].at[i] = right * (1 - down);
    taps->weight[2].at[i] = (1 - right) * down;
    taps->weight[3].at[i] = right * down;
  }
}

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

CUV_INLINE float
cuv_run_get_tap (const CuvRunLayout *layout, int tap, int i)
{
  return (float) (int32_t) ((uint32_t) layout->word[tap]->at[i] >> layout->shift[tap % 2]
      & layout->mask);
}

CUV_INLINE void
cuv_run_blend (
    const CuvRunLayout layout, const CuvRunTaps *restrict taps, CuvRunFloats *restrict to)
{
  CUV_FOR_RUN (i) {
    to->at[i] = taps->weight[0].at[i] * cuv_run_get_tap (&layout, 0, i)
        + taps->weight[1].at[i] * cuv_run_get_tap (&layout, 1, i)
        + taps->weight[2].at[i] * cuv_run_get_tap (&layout, 2, i)
        + taps->weight[3].at[i] * cuv_run_get_tap (&layout, 3, i);
  }
}

/* Blends alpha, and changes the weights to those of the colours. */
CUV_INLINE void
cuv_run_weigh_by_alpha (
    const CuvRunLayout layout, CuvRunTaps *restrict taps, CuvRunFloats *restrict alpha)
{
  CUV_FOR_RUN (i) {
    float weighed[4], sum = 0;

    CUV_UNROLL_EVERYWHERE
    for (int k = 0; k < 4; k++) {
      weighed[k] = taps->weight[k].at[i] * (cuv_run_get_tap (&layout, k, i) + CUV_ALPHA_FLOOR);
      sum += weighed[k];
    }
    alpha->at[i] = sum - CUV_ALPHA_FLOOR;

    const float scale = 1 / sum;

    CUV_UNROLL_EVERYWHERE
    for (int k = 0; k < 4; k++)
      taps->weight[k].at[i] = weighed[k] * scale;
  }
}

CUV_INLINE void
cuv_run_blend_as (const CuvRunLayout layout, bool is_weight, CuvRunTaps *taps, CuvRunFloats *to)
{
  if (is_weight)
    cuv_run_weigh_by_alpha (layout, taps, to);
  else
    cuv_run_blend (layout, taps, to);
}

/* A shift by a constant costs half as much or nothing, so the usual layouts have their own code. */
CUV_INLINE void
cuv_run_blend_channel (
    const CuvWarpRunArgs *args, int c, const CuvRunWords *words, CuvRunTaps *taps, CuvRunFloats *to)
{
  static const struct {
    int step, byte;
  } usual[] = { { 1, 0 }, { 2, 0 }, { 2, 1 }, { 4, 0 }, { 4, 1 }, { 4, 2 }, { 4, 3 } };
  const CuvImage *image = &args->general.sampler.image;
  const bool is_weight = c == CUV_ALPHA && args->general.sampler.weighs_alpha;
  const int step = image->channel[c].step, byte = args->byte[c];
  bool is_done = false;

  CUV_UNROLL_EVERYWHERE
  for (size_t k = 0; k < G_N_ELEMENTS (usual); k++) {
    if (image->depth == 8 && step == usual[k].step && byte == usual[k].byte) {
      cuv_run_blend_as (
          cuv_run_get_layout (words, usual[k].step, 8 * usual[k].byte, 0xff), is_weight, taps, to);
      is_done = true;
    }
  }
  if (!is_done)
    cuv_run_blend_as (cuv_run_get_layout (words, step, 8 * byte + image->shift,
                          image->depth > 8 ? 0xffffu >> image->shift : 0xff),
        is_weight, taps, to);
}

/* Filters the channels in the mask `reads`, as if the input's edge were repeated. `is_clamped`
 * marks the samples for which that matters, and is NULL if there can be none. */
CUV_INLINE void
cuv_run_filter_linear (const CuvWarpRunArgs *args, unsigned reads, const CuvRunPositions *at,
    CuvRunFloats values[CUV_MAX_CHANNELS], CuvRunInts *is_clamped)
{
  const CuvChannel *channels = args->general.sampler.image.channel;
  int located = -1, fetched = -1; /* the channels for which that was last done */
  CuvRunWords words;
  CuvRunTaps taps;

  /* Alpha comes first, and then the channels in order. */
  for (int k = 0; k < CUV_MAX_CHANNELS; k++) {
    const int c = (k + CUV_ALPHA) % CUV_MAX_CHANNELS;

    if (!(reads >> c & 1))
      continue;
    if (located < 0 || channels[c].sub_x != channels[located].sub_x
        || channels[c].sub_y != channels[located].sub_y) {
      located = c;
      if (is_clamped)
        cuv_run_find_taps (at, channels[c], true, &taps, is_clamped);
      else
        cuv_run_find_taps (at, channels[c], false, &taps, NULL);
    }
    if (!cuv_run_shares_samples (args, c, fetched))
      cuv_run_fetch (cuv_run_get_plane (args, c), channels[fetched = c], &taps, &words);
    cuv_run_blend_channel (args, c, &words, &taps, &values[c]);
  }
}
