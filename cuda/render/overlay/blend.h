/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Blends a picture with alpha over an image of any format, by Porter and Duff's "over". A thread
 * takes the pixels that share one sample of chroma. */
#pragma once

#include "cuda/common/color.h"
#include "cuda/common/sample.h"
#include "cuda/common/step.h"

#define CUV_BLEND_THREADS 128

typedef struct {
  CuvImage image, picture;
  int x, y;                    /* of the picture in the image */
  int first_column, first_row; /* of the samples of chroma that it touches */
  float opacity;               /* multiplies the picture's alpha */
  bool converts;               /* `curve` comes before `color` */
  CuvLightCurve curve;
  CuvColorMatrix color;
} CuvBlendArgs;

/* Gives the picture's colour at a pixel of the image, in the image's channels. Returns its opacity.
 */
CUV_INLINE float
cuv_blend_read_picture (const CuvBlendArgs *args, int x, int y, float *color)
{
  float value[CUV_MAX_CHANNELS];

  x -= args->x;
  y -= args->y;
  if (x < 0 || y < 0 || x >= args->picture.width || y >= args->picture.height)
    return 0;
  CUV_UNROLL
  for (int c = 0; c < CUV_MAX_CHANNELS; c++)
    value[c] = *cuv_sample_address (&args->picture.channel[c], x, y);
  if (args->converts)
    cuv_light_convert (&args->curve, value);
  CUV_UNROLL
  for (int c = 0; c < 3; c++) {
    const float *row = args->color.m[c];

    color[c] = row[0] * value[0] + row[1] * value[1] + row[2] * value[2] + row[CUV_MAX_CHANNELS];
  }
  return args->opacity * value[3] / 255;
}

/* Mixes `share` of a colour into a sample. `weighted` is the colour times that share. */
CUV_INLINE void
cuv_blend_sample (const CuvImage *image, int c, int x, int y, float weighted, float share)
{
  uint8_t *address = cuv_sample_address (&image->channel[c], x, y);

  cuv_sample_store (image, address,
      cuv_sample_quantize (
          image, weighted + (1 - share) * (float) cuv_sample_load (image, address)));
}

/* Returns the share that a colour of that opacity has in the pixel, whose alpha it updates. */
CUV_INLINE float
cuv_blend_alpha (const CuvImage *image, int x, int y, float opacity)
{
  if (!image->has_alpha)
    return opacity;

  const float opaque = (float) ((1 << image->depth) - 1);
  const float below =
      (float) cuv_sample_load (image, cuv_sample_address (&image->channel[3], x, y)) / opaque;

  cuv_blend_sample (image, 3, x, y, opacity * opaque, opacity);
  return opacity / (opacity + (1 - opacity) * below);
}

CUV_STEP void
cuv_overlay_blend_picture (const void *data, int block, int block_row)
{
  const CuvBlendArgs *args = (const CuvBlendArgs *) data;
  const CuvImage *image = &args->image;
  const int sub_x = image->channel[1].sub_x, sub_y = image->channel[1].sub_y;

  CUV_FOR_THREADS (thread, CUV_BLEND_THREADS) {
    const int column = args->first_column + block * CUV_BLEND_THREADS + thread;
    const int row = args->first_row + block_row;
    float sums[3] = { 0, 0, 0 }, count = 0; /* of the share, and of chroma times it */

    for (int y = row << sub_y; y < (row + 1) << sub_y && y < image->height; y++) {
      for (int x = column << sub_x; x < (column + 1) << sub_x && x < image->width; x++) {
        float color[3] = { 0, 0, 0 };
        const float opacity = cuv_blend_read_picture (args, x, y, color);

        count++;
        if (opacity == 0)
          continue;

        const float share = cuv_blend_alpha (image, x, y, opacity);

        cuv_blend_sample (image, 0, x, y, share * color[0], share);
        sums[0] += share;
        sums[1] += share * color[1];
        sums[2] += share * color[2];
      }
    }
    for (int c = 1; c < 3 && c < image->n_channels && sums[0] > 0; c++)
      cuv_blend_sample (image, c, column, row, sums[c] / count, sums[0] / count);
  }
}
