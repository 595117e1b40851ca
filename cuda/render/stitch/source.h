/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a camera's frame through the plain sampler. The kernels and the CPU back end share this. */
#pragma once

#include "cuda/common/light.h"
#include "cuda/render/sample/area.h"
#include "cuda/render/stitch/geometry.h"

/* A compact CuvImageSampler, so that 16 cameras fit the 4 KB kernel argument. */
typedef struct {
  CuvChannel channel[3]; /* gray has only the first */
  uint8_t *alpha;        /* laid out like the first channel, or NULL */
  const uint8_t *mask;   /* or NULL */
  uint8_t *copies;
  const CuvLightCurve *curve; /* in device memory, or NULL; it comes before the matrix */
  float alpha_scale;          /* from a stored alpha to one of 255 */
  float matrix[3][4]; /* from stored values to the kernel's colours; the last column is added */
  uint8_t n_channels, n_copies;
  uint8_t binning; /* the side of the squares of the camera's frame that its pixels stand for */
  bool is_wide;    /* it has 16-bit words, which are read with any unused low bits */
} CuvStitchSource;

CUV_INLINE CuvSpot
cuv_spot_mix (CuvSpot a, CuvSpot b, float share)
{
  const CuvSpot mixed = { a.x + share * (b.x - a.x), a.y + share * (b.y - a.y) };

  return mixed;
}

CUV_INLINE bool
cuv_source_shows (const CuvStitchSource *source, CuvSpot at)
{
  const int width = source->channel[0].width, height = source->channel[0].height;
  const float x = at.x + 0.5f, y = at.y + 0.5f;

  return x >= 0 && x < (float) width && y >= 0 && y < (float) height
      && (!source->mask || source->mask[(int) y * width + (int) x]);
}

/* From the pixels of the camera's frame to those of a binned copy. */
CUV_INLINE CuvSpot
cuv_spot_bin (CuvSpot at, int binning)
{
  const float scale = cuv_reciprocal ((float) binning), shift = (scale - 1) / 2;
  const CuvSpot binned = { at.x * scale + shift, at.y * scale + shift };

  return binned;
}

/* The two flags are the source's. As constants, they leave a kernel only the code for that kind. */
CUV_INLINE CuvImageSampler
cuv_source_get_sampler (const CuvStitchSource *source, bool is_wide, bool has_alpha)
{
  const CuvChannel *channel = source->channel;
  CuvImageSampler sampler = { CUV_BORDER_REPLICATE, { 0 }, false, has_alpha && !channel[1].sub_x,
    false, source->n_copies, source->copies,
    { channel->width, channel->height, CUV_MODEL_RGB, source->n_channels,
        { channel[0], channel[1], channel[2], channel[0] }, has_alpha, true, is_wide ? 16 : 8 } };

  sampler.image.channel[CUV_ALPHA].data = source->alpha;
  return sampler;
}

/* The mask of the channels that it has. */
CUV_INLINE unsigned
cuv_source_get_reads (const CuvStitchSource *source, bool has_alpha)
{
  return has_alpha ? 0xf : source->n_channels > 1 ? 7 : 1;
}

/* Whether any alpha has 8 bits, and belongs to full-size channels. */
CUV_INLINE bool
cuv_source_has_plain_alpha (const CuvStitchSource *source)
{
  return !source->alpha || (!source->is_wide && !source->channel[1].sub_x);
}

/* `filters_area` is a constant. Without it, the source must have no curve, and plain alpha. */
CUV_INLINE void
cuv_source_filter (const CuvStitchSource *source, bool is_wide, bool has_alpha, bool filters_area,
    CuvSpot at, CuvJacobian footprint, CuvFiltered *result)
{
  CuvImageSampler sampler = cuv_source_get_sampler (source, is_wide, has_alpha);
  const unsigned reads = cuv_source_get_reads (source, has_alpha);
  /* Beside a horizon, a position could overflow the sampler's integers. */
  const float limit = 2 * CUV_MAX_SIZE;
  const CuvPosition centre = { 0, 0, fminf (fmaxf (at.x, -limit), limit),
    fminf (fmaxf (at.y, -limit), limit) };

  if (filters_area) {
    /* The filter indexes its channels at run time, which would cost the code below its constants.
     */
    const CuvImageSampler copy = sampler;

    cuv_sample_area (&copy, reads, centre, cuv_jacobian_clamp (footprint), result);
    return;
  }

  /* As constants, these facts of a plain alpha make the kernel a quarter faster. */
  if (has_alpha) {
    sampler.weighs_alpha = true;
    sampler.image.depth = 8;
    sampler.image.channel[1].sub_x = sampler.image.channel[1].sub_y = 0;
  }
  cuv_sample_point (&sampler, reads, centre, CUV_INTERPOLATION_LINEAR, result);
}

/* From stored values to three colours, and an alpha from 0 to 255. */
CUV_INLINE void
cuv_source_convert (const CuvStitchSource *source, bool may_have_curve, float *stored, float *color)
{
  if (may_have_curve && source->curve)
    cuv_light_convert (source->curve, stored);

  CUV_UNROLL
  for (int c = 0; c < 3; c++) {
    const float *m = source->matrix[c];

    color[c] = m[0] * stored[0] + (m[1] * stored[1] + (m[2] * stored[2] + m[3]));
  }
  color[CUV_ALPHA] = source->alpha ? stored[CUV_ALPHA] * source->alpha_scale : 255;
}

CUV_INLINE void
cuv_source_read (const CuvStitchSource *source, bool filters_area, CuvSpot at,
    CuvJacobian footprint, float *color)
{
  CuvFiltered stored;

  if (source->alpha)
    cuv_source_filter (source, source->is_wide, true, filters_area, at, footprint, &stored);
  else if (source->is_wide)
    cuv_source_filter (source, true, false, filters_area, at, footprint, &stored);
  else
    cuv_source_filter (source, false, false, filters_area, at, footprint, &stored);
  cuv_source_convert (source, filters_area, stored.value, color);
}

/* Scales a value of any channel about that channel's black. */
CUV_INLINE float
cuv_value_apply_gain (float value, float black, float gain)
{
  return black + gain * (value - black);
}

/* The same for three channels. */
CUV_INLINE void
cuv_color_apply_gain (float *color, const float *black, float gain)
{
  CUV_UNROLL
  for (int c = 0; c < 3; c++)
    color[c] = cuv_value_apply_gain (color[c], black[c], gain);
}
