/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU's vectorised warp works on runs: neighbouring samples of one row. Each of its loops
 * goes over a whole run, also past the row's end, so that it has no remainder and no branch. */
#pragma once

#include <string.h>

#include "cuda/render/warp/cpu/tile.h"
#include "cuda/render/warp/resample.h"

#define CUV_CACHE_LINE 64

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare. */
#define CUV_FOR_RUN(i) for (int i = 0; i < CUV_RUN; i++)

typedef struct {
  _Alignas(64) float at[CUV_RUN];
} CuvRunFloats;

typedef struct {
  _Alignas(64) int32_t at[CUV_RUN];
} CuvRunInts;

/* The warp, and where each channel of the input lies in its plane. */
typedef struct {
  CuvWarpGeneralArgs general;
  int byte[CUV_MAX_CHANNELS]; /* of the channel's first sample */
} CuvWarpRunArgs;

CUV_INLINE const uint8_t *
cuv_run_get_plane (const CuvWarpRunArgs *args, int c)
{
  return args->general.sampler.image.channel[c].data - args->byte[c];
}

/* Whether two channels are interleaved, so that what was read for one serves the other. */
CUV_INLINE bool
cuv_run_shares_samples (const CuvWarpRunArgs *args, int c, int other)
{
  const CuvChannel *channels = args->general.sampler.image.channel;

  return other >= 0 && cuv_run_get_plane (args, c) == cuv_run_get_plane (args, other)
      && channels[c].step == channels[other].step;
}
