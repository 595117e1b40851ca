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

/* Positions are clamped to this distance from 0. */
#define CUV_RUN_FAR 1e6f

/* Sample i is at (x + dx[i], y + dy[i]). dx is NaN where the map shows nothing. */
typedef struct {
  int x, y;
  CuvRunFloats dx, dy;
} CuvRunPositions;

/* The CuvJacobian of each sample. */
typedef struct {
  CuvRunFloats xx, xy, yx, yy;
} CuvRunFootprints;

CUV_INLINE void
cuv_run_set_footprint (CuvRunFootprints *footprints, int i, CuvJacobian j)
{
  footprints->xx.at[i] = j.xx;
  footprints->xy.at[i] = j.xy;
  footprints->yx.at[i] = j.yx;
  footprints->yy.at[i] = j.yy;
}

/* The flags that mark a sample. CUV_NEEDS_PLAIN leaves it to the plain sampler, as on the input's
 * edge. CUV_IN_BORDER gives it the border's colour, and takes precedence. */
enum { CUV_NEEDS_PLAIN = 1, CUV_IN_BORDER = 2 };

/* How much of sample `k` lies in a box, whose ends are as in CuvSpan. */
CUV_INLINE float
cuv_run_get_overlap (float start, float end, int k)
{
  return cuv_limit (end, (float) k, (float) (k + 1))
      - cuv_limit (start, (float) k, (float) (k + 1));
}

/* The warp, and where each channel of the input lies in its plane. */
typedef struct {
  CuvWarpGeneralArgs general;
  int byte[CUV_MAX_CHANNELS]; /* of the channel's first sample */
} CuvWarpRunArgs;

/* Finds those bytes. It fails unless each plane's channels fill it without gaps, in samples of at
 * most a word. */
bool cuv_run_find_bytes (const CuvImage *image, int byte[CUV_MAX_CHANNELS]);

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
