/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts a colour between transfer functions and primaries, by way of linear display light.
 * color.h works out the parameters. Kernels include this file.
 *
 * Light is 1 at reference white, which is 203 nits (ITU-R BT.2408). SDR is shown with a gamma
 * of 2.4 (BT.1886), and HLG on a display of 1000 nits (BT.2100). A colour outside the new gamut is
 * clipped. */
#pragma once

#include "cuda/common/image.h"
#include "cuda/common/power.h"

#define CUV_WHITE_NITS 203.0f
#define CUV_HLG_NITS 1000.0f

/* BT.2100's constants for HLG. */
#define CUV_HLG_A 0.17883277f
#define CUV_HLG_B 0.28466892f
#define CUV_HLG_C 0.55991073f
#define CUV_HLG_GAMMA 1.2f

#define CUV_SHOULDER_TERMS 6

typedef struct {
  float to_rgb[3][4]; /* from stored values to signals from 0 to 1; the last column is added */
  CuvTransfer from, to;

  /* BT.2390's tone curve. For a PQ signal past the knee, the new light is a polynomial in t, which
   * runs from 0 at the knee to 1 at the input's peak: t = signal * per_signal + at_black. */
  float per_signal, at_black, shoulder[CUV_SHOULDER_TERMS];

  float gamut[3][3];
} CuvLightCurve;

/* The exact function takes five special-function instructions, which would limit the warp's speed.
 * This minimax fit is within 0.3% plus 0.001 nits, a third of a 10-bit step. */
CUV_INLINE float
cuv_pq_to_light (float x)
{
  float sum = -2.9603809f * x + 8.186543f;

  sum = (sum * x - 6.2443267f) * x + 1.3057036f;
  return x * x * cuv_exp2 ((sum * x + 8.8629761f) * x - 3.5318078f);
}

/* SMPTE ST 2084. */
CUV_INLINE float
cuv_pq_from_light (float light)
{
  const float y = cuv_power (light * (CUV_WHITE_NITS / 10000), 0.15930176f);

  return cuv_power ((0.8359375f + 18.851563f * y) * cuv_reciprocal (1 + 18.6875f * y), 78.84375f);
}

/* Multiplies a colour by `scale` and by its luminance to that power, as HLG's OOTF and its inverse
 * do. */
CUV_INLINE void
cuv_hlg_apply_gamma (float *color, float exponent, float scale)
{
  const float luminance = 0.2627f * color[0] + 0.678f * color[1] + 0.0593f * color[2];
  const float gain = scale * cuv_power (cuv_max (luminance, 1e-12f), exponent);

  CUV_UNROLL_EVERYWHERE
  for (int c = 0; c < 3; c++)
    color[c] *= gain;
}

CUV_INLINE void
cuv_light_decode (CuvTransfer transfer, float *color)
{
  CUV_UNROLL_EVERYWHERE
  for (int c = 0; c < 3; c++) {
    const float x = color[c];

    if (transfer == CUV_TRANSFER_PQ)
      color[c] = cuv_pq_to_light (x);
    else if (transfer == CUV_TRANSFER_SDR)
      color[c] = cuv_power (x, 2.4f);
    else
      color[c] = x <= 0.5f
          ? x * x * (1.0f / 3)
          : (cuv_exp2 ((x - CUV_HLG_C) * (CUV_LOG2_E / CUV_HLG_A)) + CUV_HLG_B) * (1.0f / 12);
  }
  if (transfer == CUV_TRANSFER_HLG)
    cuv_hlg_apply_gamma (color, CUV_HLG_GAMMA - 1, CUV_HLG_NITS / CUV_WHITE_NITS);
}

/* Negative light counts as none. The signals may exceed 1. */
CUV_INLINE void
cuv_light_encode (CuvTransfer transfer, float *color)
{
  if (transfer == CUV_TRANSFER_HLG) {
    CUV_UNROLL_EVERYWHERE
    for (int c = 0; c < 3; c++)
      color[c] = cuv_max (color[c], 0) * (CUV_WHITE_NITS / CUV_HLG_NITS);
    cuv_hlg_apply_gamma (color, 1 / CUV_HLG_GAMMA - 1, 1);
  }

  CUV_UNROLL_EVERYWHERE
  for (int c = 0; c < 3; c++) {
    const float x = color[c];

    if (transfer == CUV_TRANSFER_SDR)
      color[c] = cuv_power (cuv_saturate (x), 1 / 2.4f);
    else if (transfer == CUV_TRANSFER_PQ)
      color[c] = cuv_pq_from_light (cuv_max (x, 0));
    else
      color[c] = cuv_saturate (x <= 1.0f / 12
              ? sqrtf (3 * x)
              : cuv_log2 (12 * x - CUV_HLG_B) * (CUV_HLG_A / CUV_LOG2_E) + CUV_HLG_C);
  }
}

/* Replaces the signals for red, green and blue by the new ones. All are from 0 to 1. `from` and
 * `to` are the curve's; a kernel that passes constants has no code for the others.
 *
 * The tone curve works on the largest channel and scales all three alike, which keeps hue and
 * saturation. */
CUV_INLINE void
cuv_light_convert_signals (
    const CuvLightCurve *curve, CuvTransfer from, CuvTransfer to, float *signals)
{
  float color[3] = { signals[0], signals[1], signals[2] }, gain = 1;

  cuv_light_decode (from, color);
  if (from != CUV_TRANSFER_SDR) {
    const float largest = cuv_max (cuv_max (color[0], color[1]), color[2]);
    const float signal = from == CUV_TRANSFER_PQ
        ? cuv_max (cuv_max (signals[0], signals[1]), signals[2])
        : cuv_pq_from_light (largest);
    const float share = cuv_saturate (signal * curve->per_signal + curve->at_black);
    float mapped = curve->shoulder[CUV_SHOULDER_TERMS - 1];

    CUV_UNROLL_EVERYWHERE
    for (int i = CUV_SHOULDER_TERMS - 2; i >= 0; i--)
      mapped = mapped * share + curve->shoulder[i];
    /* Below the knee this ratio exceeds 1, and the light stays as it is. */
    gain = cuv_saturate (mapped * cuv_reciprocal (largest));
  }

  CUV_UNROLL_EVERYWHERE
  for (int c = 0; c < 3; c++) {
    const float *m = curve->gamut[c];

    signals[c] = gain * (m[0] * color[0] + (m[1] * color[1] + m[2] * color[2]));
  }
  cuv_light_encode (to, signals);
}

/* Replaces three stored values by the new signals. `from` and `to` are as above. */
CUV_INLINE void
cuv_light_convert_as (const CuvLightCurve *curve, CuvTransfer from, CuvTransfer to, float *values)
{
  const float stored[3] = { values[0], values[1], values[2] };

  CUV_UNROLL_EVERYWHERE
  for (int c = 0; c < 3; c++) {
    const float *m = curve->to_rgb[c];

    values[c] = cuv_saturate (m[0] * stored[0] + (m[1] * stored[1] + (m[2] * stored[2] + m[3])));
  }
  cuv_light_convert_signals (curve, from, to, values);
}

/* The same, with the curve's own transfer functions. */
CUV_INLINE void
cuv_light_convert (const CuvLightCurve *curve, float *values)
{
  cuv_light_convert_as (curve, curve->from, curve->to, values);
}
