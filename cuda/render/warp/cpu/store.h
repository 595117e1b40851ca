/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts a run to the output's colours and stores it, as ../store.h does for a sample. */
#pragma once

#include "cuda/render/warp/cpu/run.h"

/* Makes one channel of the output, given its row of the colour matrix. */
CUV_INLINE void
cuv_run_convert (
    const float *row, unsigned reads, const CuvRunFloats *restrict from, CuvRunFloats *restrict to)
{
  const float black = row[CUV_MAX_CHANNELS];
  bool is_first = true;

  for (int k = 0; k < CUV_MAX_CHANNELS; k++) {
    const float factor = row[k];

    if (factor == 0 || !(reads >> k & 1))
      continue;
    if (is_first) {
      CUV_FOR_RUN (i) /* NOLINTNEXTLINE(clang-analyzer-core.*): it was filtered if it is read. */
        to->at[i] = black + factor * from[k].at[i];
    } else {
      CUV_FOR_RUN (i)
        to->at[i] += factor * from[k].at[i];
    }
    is_first = false;
  }
  if (is_first) {
    CUV_FOR_RUN (i)
      to->at[i] = black;
  }
}

/* Copies `count` items of `bytes` each, which is a constant, to a row of the channel. */
CUV_INLINE void
cuv_run_scatter (uint8_t *to, int step, const void *items, int bytes, int count)
{
  if (step == bytes && count == CUV_RUN) {
    memcpy (to, items, (size_t) bytes * CUV_RUN);
    for (size_t line = 0; line < (size_t) bytes; line++)
      __builtin_prefetch (to + (bytes + line) * CUV_CACHE_LINE, 1);
    return;
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < (size_t) count; i++)
    memcpy (to + i * step, (const uint8_t *) items + i * bytes, bytes);
}

CUV_INLINE void
cuv_run_store_levels (
    const CuvImage *dst, uint8_t *to, int step, const CuvRunFloats *values, int count)
{
  uint16_t shorts[CUV_RUN];
  uint8_t bytes[CUV_RUN];

  if (dst->depth > 8) {
    CUV_FOR_RUN (i)
      shorts[i] = (uint16_t) (cuv_sample_quantize (dst, values->at[i]) << dst->shift);
    cuv_run_scatter (to, step, shorts, 2, count);
  } else {
    CUV_FOR_RUN (i)
      bytes[i] = (uint8_t) cuv_sample_quantize (dst, values->at[i]);
    cuv_run_scatter (to, step, bytes, 1, count);
  }
}

CUV_INLINE void
cuv_run_store_floats (
    const CuvStore *store, int c, uint8_t *to, int step, const CuvRunFloats *values, int count)
{
  uint16_t halves[CUV_RUN];
  CuvRunFloats floats;

  CUV_FOR_RUN (i)
    floats.at[i] = cuv_limit (values->at[i], 0, 255) * store->scale[c] + store->offset[c];
  if (store->type == CUV_STORE_FLOAT32) {
    cuv_run_scatter (to, step, floats.at, 4, count);
    return;
  }
  CUV_FOR_RUN (i)
    halves[i] = cuv_float_to_half (floats.at[i]);
  cuv_run_scatter (to, step, halves, 2, count);
}

CUV_INLINE void
cuv_run_store_words (const CuvWarpGeneralArgs *args, int left, int y,
    const CuvRunFloats values[CUV_MAX_CHANNELS], int count)
{
  const CuvImage *dst = &args->dst;
  const CuvRunFloats *bytes[CUV_MAX_CHANNELS];
  uint32_t words[CUV_RUN];

  for (int c = 0; c < CUV_MAX_CHANNELS; c++)
    bytes[dst->channel[c].data - args->dst_words] = &values[c];
  CUV_FOR_RUN (i) {
    uint32_t word = 0;

    CUV_UNROLL_EVERYWHERE
    for (int k = 0; k < CUV_MAX_CHANNELS; k++)
      word |= (uint32_t) cuv_sample_quantize (dst, bytes[k]->at[i]) << 8 * k;
    words[i] = word;
  }
  cuv_run_scatter (
      args->dst_words + (size_t) y * dst->channel[0].pitch + (size_t) left * 4, 4, words, 4, count);
}

/* Stores the first `count` samples of the grid's channels. */
CUV_INLINE void
cuv_run_store (const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid, int left, int y,
    const CuvRunFloats values[CUV_MAX_CHANNELS], int count)
{
  if (args->dst_words) {
    cuv_run_store_words (args, left, y, values, count);
    return;
  }
  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    const CuvChannel *channel = &args->dst.channel[c];

    if (!(grid->writes >> c & 1))
      continue;
    if (c == CUV_ALPHA || args->store.type == CUV_STORE_LEVELS)
      cuv_run_store_levels (
          &args->dst, cuv_sample_address (channel, left, y), channel->step, &values[c], count);
    else
      cuv_run_store_floats (
          &args->store, c, cuv_sample_address (channel, left, y), channel->step, &values[c], count);
  }
}
