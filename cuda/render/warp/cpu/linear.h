/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The linear filter for a run, and the nearest one, which gives all the weight to one of its taps.
 */
#pragma once

#include "cuda/render/warp/cpu/fetch.h"

/* The nearest filter rounds halves up. So that a float's error cannot decide that, a position this
 * many pixels below a half is rounded up too. */
#define CUV_RUN_TIE_MARGIN 1e-4f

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

CUV_INLINE void
cuv_run_set_weights (CuvRunTaps *taps, int i, float right, float down)
{
  taps->weight[0].at[i] = (1 - right) * (1 - down);
  taps->weight[1].at[i] = right * (1 - down);
  taps->weight[2].at[i] = (1 - right) * down;
  taps->weight[3].at[i] = right * down;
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

    cuv_run_set_weights (taps, i, right, down);
  }
}

CUV_INLINE void
cuv_run_keep_nearest_tap (const CuvChannel channel, CuvRunTaps *taps)
{
  const float tie_x = 0.5f - CUV_RUN_TIE_MARGIN / (float) (1 << channel.sub_x);
  const float tie_y = 0.5f - CUV_RUN_TIE_MARGIN / (float) (1 << channel.sub_y);

  CUV_FOR_RUN (i) {
    cuv_run_set_weights (taps, i, taps->weight[1].at[i] + taps->weight[3].at[i] >= tie_x ? 1 : 0,
        taps->weight[2].at[i] + taps->weight[3].at[i] >= tie_y ? 1 : 0);
  }
}

CUV_INLINE void
cuv_run_blend (
    const CuvRunLayout layout, const CuvRunTaps *restrict taps, CuvRunFloats *restrict to)
{
  CUV_FOR_RUN (i)
    to->at[i] = cuv_run_sum_taps (&layout, taps, i);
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
    cuv_run_blend_as (cuv_run_get_any_layout (words, image, step, byte), is_weight, taps, to);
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
      if (args->general.interpolation == CUV_INTERPOLATION_NEAREST)
        cuv_run_keep_nearest_tap (channels[c], &taps);
    }
    if (!cuv_run_shares_samples (args, c, fetched))
      cuv_run_fetch (cuv_run_get_plane (args, c), channels[fetched = c], &taps, &words);
    cuv_run_blend_channel (args, c, &words, &taps, &values[c]);
  }
}
