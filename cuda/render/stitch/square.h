/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the mean colour of a small square of a camera's frame, for the steps that compare cameras.
 * Positions and sides are in the frame's own pixels, even if its source is binned. The kernels and
 * the CPU back end share this. */
#pragma once

#include "cuda/render/stitch/source.h"

/* Whether a camera shows the centre of a square of its frame, and no mask hides any of nine points
 * across it. A camera with a mask is never binned. */
CUV_INLINE bool
cuv_source_shows_square (
    const CuvStitchSource *source, const CuvCameraGeometry *camera, CuvSpot at, float side)
{
  bool shows = cuv_source_shows (source, cuv_spot_bin (at, source->binning))
      && !(camera->has_rim && cuv_rim_hides (&camera->circle, at));

  for (int j = -1; j <= 1 && source->mask; j++) {
    for (int i = -1; i <= 1; i++) {
      const CuvSpot point = { at.x + (float) i * side / 2, at.y + (float) j * side / 2 };

      shows = shows && cuv_source_shows (source, point);
    }
  }
  return shows;
}

/* Along one axis, up to two points that are interpolated linearly: the offsets in bytes of their
 * samples, and the weights. */
typedef struct {
  uint32_t offset[4];
  float weight[4];
} CuvSquareTaps;

CUV_INLINE CuvSquareTaps
cuv_square_find_taps (float centre, float side, int points, int size, int stride)
{
  CuvSquareTaps taps;

  CUV_UNROLL
  for (int i = 0; i < 4; i += 2) {
    const float at = cuv_limit (centre
            + (points == 1 ? 0
                    : i    ? side / 4
                           : -side / 4),
        0, (float) (size - 1));
    const int first = (int) at;

    taps.offset[i] = (uint32_t) first * stride;
    taps.offset[i + 1] = taps.offset[i] + (first + 1 < size ? stride : 0);
    taps.weight[i + 1] = (at - (float) first) / (float) points;
    taps.weight[i] = 1 / (float) points - taps.weight[i + 1];
  }
  return taps;
}

/* The mean of `points` x `points` in the square. That and `is_wide` are constants. */
CUV_INLINE float
cuv_square_read_channel (const CuvChannel *channel, const uint8_t *data, bool is_wide, int points,
    CuvSpot at, float side)
{
  const float scale_x = channel->sub_x ? 0.5f : 1, scale_y = channel->sub_y ? 0.5f : 1;
  const CuvSquareTaps across = cuv_square_find_taps (
      (at.x - channel->site_x) * scale_x, side * scale_x, points, channel->width, channel->step);
  const CuvSquareTaps down = cuv_square_find_taps (
      (at.y - channel->site_y) * scale_y, side * scale_y, points, channel->height, channel->pitch);
  float sum = 0;

  CUV_UNROLL
  for (int j = 0; j < 4; j++) {
    float row = 0;

    CUV_UNROLL
    for (int i = 0; i < 4; i++) {
      const uint8_t *sample = data + (down.offset[j] + across.offset[i]);

      if (i < 2 * points && j < 2 * points)
        row += across.weight[i] * (float) (is_wide ? *(const uint16_t *) sample : *sample);
    }
    if (j < 2 * points)
      sum += down.weight[j] * row;
  }
  return sum;
}

/* Subsampled chroma needs only one point. */
CUV_INLINE void
cuv_square_read_stored (
    const CuvStitchSource *source, bool is_wide, CuvSpot at, float side, float *stored)
{
  const CuvChannel *channel = source->channel;

  stored[0] = cuv_square_read_channel (channel, channel->data, is_wide, 2, at, side);
  if (source->n_channels > 1 && channel[1].sub_x) {
    CUV_UNROLL
    for (int c = 1; c < 3; c++)
      stored[c] = cuv_square_read_channel (&channel[c], channel[c].data, is_wide, 1, at, side);
  } else if (source->n_channels > 1) {
    CUV_UNROLL
    for (int c = 1; c < 3; c++)
      stored[c] = cuv_square_read_channel (&channel[c], channel[c].data, is_wide, 2, at, side);
  }
  if (source->alpha)
    stored[CUV_ALPHA] = cuv_square_read_channel (channel, source->alpha, is_wide, 2, at, side);
}

/* Gives three colours, and an alpha from 0 to 255. Unless the constant `is_exact` is set, it takes
 * four points, which suits a side of up to 6 of the source's pixels, and colours are not weighed by
 * alpha. */
CUV_INLINE void
cuv_source_read_square (
    const CuvStitchSource *source, bool is_exact, CuvSpot at, float side, float *color)
{
  const float binned_side = side * cuv_reciprocal ((float) source->binning);
  const CuvSpot binned = cuv_spot_bin (at, source->binning);
  const CuvJacobian square = { binned_side, 0, 0, binned_side };
  float stored[4] = { 0, 0, 0, 0 };

  if (is_exact) {
    cuv_source_read (source, true, binned, square, color);
    return;
  }
  if (source->is_wide)
    cuv_square_read_stored (source, true, binned, binned_side, stored);
  else
    cuv_square_read_stored (source, false, binned, binned_side, stored);
  cuv_source_convert (source, true, stored, color);
}
