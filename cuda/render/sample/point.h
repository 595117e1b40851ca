/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The nearest, linear and cubic filters of the plain sampler: an image's value at one position. */
#pragma once

#include "cuda/common/color.h"
#include "cuda/geometry/locate.h"
#include "cuda/render/sample/sampler.h"

/* Completes channel c from the sum over its taps in the input, of which `inside` is the weight. The
 * channels come in order. */
CUV_INLINE void
cuv_filter_finish_channel (
    const CuvImageSampler *sampler, int c, float sum, float inside, CuvFiltered *sample)
{
  if (sampler->border != CUV_BORDER_CONSTANT) {
    sample->value[c] = sum;
    return;
  }

  const bool follows = (c == 1 || c == 2) && sampler->chroma_follows_luma;
  const float outside = follows ? sample->outside : 1 - inside;
  const float weight =
      c < CUV_ALPHA ? cuv_filter_weigh (sampler, sampler->border_color[CUV_ALPHA]) : 1;

  sample->value[c] =
      (follows ? 1 - outside : 1) * sum + outside * weight * sampler->border_color[c];
  if (c == 0)
    sample->outside = outside;
}

CUV_INLINE CuvBorder
cuv_filter_get_border (const CuvImageSampler *sampler, int c)
{
  return (c == 1 || c == 2) && sampler->chroma_follows_luma ? CUV_BORDER_REPLICATE
                                                            : sampler->border;
}

CUV_INLINE float
cuv_filter_load (
    const CuvImageSampler *sampler, const CuvChannel *channel, int c, int x, int y, int float_bytes)
{
  const uint8_t *address = cuv_sample_address (channel, x, y);

  if (!float_bytes)
    return (float) cuv_sample_load (&sampler->image, address);
  return cuv_float_load (float_bytes, address) * (c == CUV_ALPHA ? CUV_FLOAT_ALPHA_SCALE : 1);
}

/* One tap of channel c, weighted by its alpha where that applies. */
CUV_INLINE float
cuv_filter_read_tap (const CuvImageSampler *sampler, const CuvChannel *channel,
    const CuvChannel *alpha, int c, int x, int y, int float_bytes)
{
  const float value = cuv_filter_load (sampler, channel, c, x, y, float_bytes);

  if (!sampler->weighs_alpha || c == CUV_ALPHA)
    return value;
  return value * (cuv_filter_load (sampler, alpha, CUV_ALPHA, x, y, float_bytes) + CUV_ALPHA_FLOOR);
}

/* Finds the taps along one axis of a channel, which may be subsampled, for a position in pixels. */
CUV_INLINE void
cuv_filter_find_taps (int whole, float part, int sub, float site, int size,
    CuvInterpolation interpolation, CuvBorder border, CuvTaps *taps)
{
  if (sub)
    part = 0.5f * (part + (float) (whole & 1) - site);
  cuv_find_taps (whole >> sub, part, size, interpolation, border, taps);
}

/* Interpolates the input channels in the mask `reads` at one position. */
CUV_INLINE void
cuv_sample_point_as (const CuvImageSampler *sampler, unsigned reads, CuvPosition at,
    CuvInterpolation interpolation, int float_bytes, CuvFiltered *sample)
{
  const int count = cuv_tap_count (interpolation);
  CuvTaps across = { { 0 }, { 0 }, 0 }, down = across;

  sample->outside = 0;

  CUV_UNROLL
  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    const CuvChannel *channel = &sampler->image.channel[c];
    const CuvBorder border = cuv_filter_get_border (sampler, c);
    float sum = 0;

    /* A channel reuses the taps of the one before it, unless their subsampling differs. */
    const CuvChannel *chroma = &sampler->image.channel[1];

    if (c == 0 || (!float_bytes && c != 2 && reads >> c && (chroma->sub_x || chroma->sub_y))) {
      cuv_filter_find_taps (at.x, at.dx, c == 1 ? channel->sub_x : 0, channel->site_x,
          channel->width, interpolation, border, &across);
      cuv_filter_find_taps (at.y, at.dy, c == 1 ? channel->sub_y : 0, channel->site_y,
          channel->height, interpolation, border, &down);
    }
    if (reads >> c & 1) {
      CUV_UNROLL
      for (int j = 0; j < count; j++) {
        float row = 0;
        CUV_UNROLL
        for (int i = 0; i < count; i++) {
          row = cuv_add_weighted (row, across.weight[i],
              cuv_filter_read_tap (sampler, channel, &sampler->image.channel[CUV_ALPHA], c,
                  across.index[i], down.index[j], float_bytes),
              float_bytes);
        }
        sum = cuv_add_weighted (sum, down.weight[j], row, float_bytes);
      }
    }
    cuv_filter_finish_channel (sampler, c, sum, across.inside * down.inside, sample);
  }
  cuv_filter_unweigh (sampler, sample);
}

CUV_INLINE void
cuv_sample_point (const CuvImageSampler *sampler, unsigned reads, CuvPosition at,
    CuvInterpolation interpolation, CuvFiltered *sample)
{
  cuv_sample_point_as (sampler, reads, at, interpolation, 0, sample);
}
