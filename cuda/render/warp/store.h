/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The last part of a warp: clips a sample, converts it to the output's colours, and stores it. The
 * kernels and the CPU back end share this file. */
#pragma once

#include "cuda/render/warp/args.h"

/* The share of output sample (x, y) that lies within the clip. */
CUV_INLINE float
cuv_warp_get_kept_share (const CuvWarpGrid *grid, int x, int y)
{
  float kept = 1;

  CUV_UNROLL
  for (int i = 0; i < 4; i++) {
    const CuvEdge edge = grid->clip[i];
    kept *= cuv_min (cuv_max (edge.a * (float) x + edge.b * (float) y + edge.c, 0), 1);
  }
  return kept;
}

/* Blends in the border by the share of output sample (x, y) that is clipped. */
CUV_INLINE void
cuv_warp_clip (
    const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid, int x, int y, CuvFiltered *sample)
{
  const float kept = cuv_warp_get_kept_share (grid, x, y);

  if (kept < 1) {
    CuvFiltered sum = { { 0, 0, 0, 0 }, 0 }, border;

    cuv_sample_border (&args->sampler, &border);
    cuv_filter_add (&args->sampler, &sum, sample, kept);
    cuv_filter_add (&args->sampler, &sum, &border, 1 - kept);
    cuv_filter_unweigh (&args->sampler, &sum);
    *sample = sum;
  }
}

/* Converts a sample to the output's channels, without rounding. `converts` is that of `args`, which
 * kernels pass as a constant, as they do `is_float` for the input. */
CUV_INLINE void
cuv_warp_convert (
    const CuvWarpGeneralArgs *args, CuvFiltered sample, bool converts, bool is_float, float *values)
{
  float colored = sample.outside; /* the border's share of the colour */

  if (args->border_opacity < 1) {
    const float lost = sample.outside * (1 - args->border_opacity);
    const bool is_clear = lost > 0.999f; /* too transparent to have a colour of its own */
    const float scale = cuv_reciprocal (1 - lost);

    CUV_UNROLL
    for (int k = 0; k < CUV_ALPHA; k++) {
      sample.value[k] = is_clear ? args->sampler.border_color[k]
                                 : (sample.value[k] - lost * args->sampler.border_color[k]) * scale;
    }
    colored = is_clear ? 1 : (sample.outside - lost) * scale;
  }
  if (converts)
    cuv_light_convert (&args->curve, sample.value);

  CUV_UNROLL
  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    values[c] = args->color.m[c][CUV_MAX_CHANNELS]
        + args->border_residual[c] * (c == CUV_ALPHA ? sample.outside : colored);
    CUV_UNROLL
    for (int k = 0; k < CUV_MAX_CHANNELS; k++)
      values[c] = cuv_add_weighted (values[c], args->color.m[c][k], sample.value[k], is_float);
  }
}

/* Packs the low bytes of four channels into one pixel, with a selector from cuv_select_channels().
 */
CUV_INLINE uint32_t
cuv_warp_pack_word (const int *levels, unsigned selector)
{
  const unsigned low_bytes = CUV_SELECT_BYTES (0, 4, 0, 0);
  const uint32_t low = cuv_permute (levels[0], levels[1], low_bytes),
                 high = cuv_permute (levels[2], levels[3], low_bytes);

  return cuv_permute (low, high, selector);
}

CUV_INLINE void
cuv_warp_store_float (const CuvStore *store, int c, uint8_t *address, float level)
{
  const float value = level * store->scale[c] + store->offset[c];

  if (store->type == CUV_STORE_FLOAT32)
    cuv_float_store (4, address, value);
  else
    cuv_float_store (2, address, value);
}

CUV_INLINE float
cuv_warp_clamp_level (float level)
{
  return cuv_min (cuv_max (level, 0), 255);
}

/* Stores the channels in the mask `writes`. */
CUV_INLINE void
cuv_warp_store (const CuvWarpGeneralArgs *args, unsigned writes, int x, int y, const float *values)
{
  if (args->dst_words) {
    int levels[CUV_MAX_CHANNELS];

    CUV_UNROLL
    for (int c = 0; c < CUV_MAX_CHANNELS; c++)
      levels[c] = cuv_sample_quantize (&args->dst, values[c]);
    ((uint32_t *) (args->dst_words + (ptrdiff_t) y * args->dst.channel[0].pitch))[x] =
        cuv_warp_pack_word (levels, args->dst_selector);
    return;
  }

  CUV_UNROLL
  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    if (!(writes >> c & 1))
      continue;

    uint8_t *address = cuv_sample_address (&args->dst.channel[c], x, y);
    if (c == CUV_ALPHA || args->store.type == CUV_STORE_LEVELS)
      cuv_sample_store (&args->dst, address, cuv_sample_quantize (&args->dst, values[c]));
    else
      cuv_warp_store_float (&args->store, c, address, cuv_warp_clamp_level (values[c]));
  }
}

/* Stores the channels in the mask `writes` of a float image. */
CUV_INLINE void
cuv_warp_store_to_floats (
    const CuvImage *dst, unsigned writes, int x, int y, const float *values, int float_bytes)
{
  CUV_UNROLL
  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    if (writes >> c & 1)
      cuv_float_store (float_bytes, cuv_sample_address (&dst->channel[c], x, y),
          values[c] * (c == CUV_ALPHA ? 1.0f / CUV_FLOAT_ALPHA_SCALE : 1));
  }
}

/* Stores what came from a float image, which is clamped only if the output has integers. */
CUV_INLINE void
cuv_warp_store_from_floats (
    const CuvWarpGeneralArgs *args, unsigned writes, int x, int y, const float *values)
{
  if (args->dst.float_bytes) {
    cuv_warp_store_to_floats (&args->dst, writes, x, y, values, args->dst.float_bytes);
    return;
  }

  CUV_UNROLL
  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    if (!(writes >> c & 1))
      continue;

    uint8_t *address = cuv_sample_address (&args->dst.channel[c], x, y);
    if (c == CUV_ALPHA || args->store.type == CUV_STORE_LEVELS)
      *address = (uint8_t) cuv_sample_quantize (&args->dst, cuv_warp_clamp_level (values[c]));
    else
      cuv_warp_store_float (&args->store, c, address, values[c]);
  }
}
