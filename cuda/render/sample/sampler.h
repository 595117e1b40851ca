/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plain sampler, which reads an image of any format between its pixels. The warp and the
 * stitcher both use it, on both back ends, and their tuned kernels are tested against it. This file
 * has its description and its results; point.h and area.h have the filters.
 *
 * Functions whose names end in _as also read floats. Their `float_bytes` is the image's. A kernel
 * passes a constant, so that one for integers has no code for floats. */
#pragma once

#include "cuda/common/sample.h"
#include "cuda/render/sample/taps.h"

typedef struct {
  CuvBorder border;
  float border_color[CUV_MAX_CHANNELS]; /* in the image's channels */

  /* The outermost chroma samples lie further in than the outermost pixels, so resampled chroma
   * would let a constant border tint those pixels. If this is set, chroma replicates its edge
   * instead, and takes in the border colour in the same proportion as luma does. */
  bool chroma_follows_luma;

  /* Colours are filtered with premultiplied alpha, so that transparent pixels leave no fringe. It
   * needs an alpha for each sample of chroma. */
  bool weighs_alpha;

  /* area.h reads boxes up to CUV_AREA_MAX_WIDE_BOX from the image itself. */
  bool reads_wide_boxes;

  /* The reduced copies (mipmap levels) for area.h, one after the other. There may be none. */
  int n_copies;
  uint8_t *copies;

  CuvImage image;
} CuvImageSampler;

#define CUV_ALPHA 3

/* Added to each alpha that weighs a colour, so that what is wholly transparent keeps its colour. */
#define CUV_ALPHA_FLOOR (1.0f / 256)

/* The result of a filter. */
typedef struct {
  float value[CUV_MAX_CHANNELS]; /* in the input's channels */
  float outside;                 /* the fraction that came from the constant border */
} CuvFiltered;

CUV_INLINE void
cuv_sample_border (const CuvImageSampler *sampler, CuvFiltered *sample)
{
  CUV_UNROLL
  for (int c = 0; c < CUV_MAX_CHANNELS; c++)
    sample->value[c] = sampler->border_color[c];
  sample->outside = 1;
}

/* The weight of a colour with that alpha. */
CUV_INLINE float
cuv_filter_weigh (const CuvImageSampler *sampler, float alpha)
{
  return sampler->weighs_alpha ? alpha + CUV_ALPHA_FLOOR : 1;
}

/* The factor that undoes the premultiplication by a filtered alpha. A cubic filter can undershoot.
 */
CUV_INLINE float
cuv_filter_get_unweighing (float alpha)
{
  return cuv_reciprocal (cuv_max (alpha + CUV_ALPHA_FLOOR, CUV_ALPHA_FLOOR / 2));
}

/* Applies it to a finished sum. */
CUV_INLINE void
cuv_filter_unweigh (const CuvImageSampler *sampler, CuvFiltered *sample)
{
  if (sampler->weighs_alpha) {
    const float scale = cuv_filter_get_unweighing (sample->value[CUV_ALPHA]);

    CUV_UNROLL
    for (int c = 0; c < CUV_ALPHA; c++)
      sample->value[c] *= scale;
  }
}

/* Adds `share` of a sample to a sum that is later passed to cuv_filter_unweigh(). */
CUV_INLINE void
cuv_filter_add (
    const CuvImageSampler *sampler, CuvFiltered *sum, const CuvFiltered *sample, float share)
{
  const float weight = share * cuv_filter_weigh (sampler, sample->value[CUV_ALPHA]);

  CUV_UNROLL
  for (int c = 0; c < CUV_MAX_CHANNELS; c++)
    sum->value[c] += (c == CUV_ALPHA ? share : weight) * sample->value[c];
  sum->outside += share * sample->outside;
}
