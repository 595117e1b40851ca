/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rasterises circles and lines, for both the kernels and the CPU back end. Everything in one launch
 * has the same colour, so threads may write the same pixel in any order. */
#pragma once

#include "cuda/common/features.h"
#include "cuda/common/sample.h"
#include "cuda/common/step.h"

#define CUV_OVERLAY_THREADS 256
#define CUV_OVERLAY_LANES 32 /* threads that draw one keypoint together */

#define CUV_OVERLAY_LINE_BLOCKS 2 /* blocks that draw one line together */
#define CUV_OVERLAY_MAX_LINES 224 /* in one launch */
#define CUV_OVERLAY_LINE_RADIUS 1 /* a line is 2 * radius + 1 pixels wide */

/* An image, and the colour to draw in it as the stored value of each channel. */
typedef struct {
  CuvImage image;
  int color[CUV_MAX_CHANNELS];
} CuvPen;

typedef struct {
  CuvPen pen;
  const CuvKeypoint *keypoints;
  const uint8_t *flags;
  int count;
} CuvOverlayArgs;

/* A line from (x, y) to (x + dx, y + dy), already clipped to the image plus the line's radius. */
typedef struct {
  float x, y, dx, dy;
} CuvLine;

typedef struct {
  CuvPen pen;
  CuvLine lines[CUV_OVERLAY_MAX_LINES];
} CuvOutlineArgs;

/* Sets the pixel nearest to a point, if it lies in the image. */
CUV_INLINE void
cuv_overlay_plot (const CuvPen *pen, float at_x, float at_y)
{
  const CuvImage *image = &pen->image;
  const int x = cuv_round (at_x), y = cuv_round (at_y);

  if (x < 0 || y < 0 || x >= image->width || y >= image->height)
    return;
  for (int c = 0; c < image->n_channels; c++) {
    const CuvChannel *channel = &image->channel[c];
    cuv_sample_store (image, cuv_sample_address (channel, x >> channel->sub_x, y >> channel->sub_y),
        pen->color[c]);
  }
}

/* Draws a keypoint's circle and the radius at its angle. The work is split among `lanes` callers,
 * and `lane` numbers this one. */
CUV_INLINE void
cuv_overlay_draw_keypoint (const CuvOverlayArgs *args, int index, int lane, int lanes)
{
  if (args->flags && !args->flags[index])
    return;

  const CuvKeypoint *point = &args->keypoints[index];
  const float limit = 2.0f * CUV_MAX_SIZE;
  const float octant_width = 0.7072f; /* sin 45 degrees, rounded up */
  const float x = point->x, y = point->y, radius = point->size / 2;

  /* The test is negated so that NaN is rejected too. */
  if (!(fabsf (x) < limit && fabsf (y) < limit && radius >= 0 && radius < limit))
    return;

  /* Stepping pixel by pixel along one octant, and mirroring it eight ways, leaves no gaps. */
  for (int step = lane; (float) step <= radius * octant_width + 1; step += lanes) {
    const float along = fminf ((float) step, radius);
    const float across = sqrtf (fmaxf (radius * radius - along * along, 0));
    for (int quadrant = 0; quadrant < 4; quadrant++) {
      const float sign_x = quadrant & 1 ? -1.0f : 1.0f, sign_y = quadrant & 2 ? -1.0f : 1.0f;
      cuv_overlay_plot (&args->pen, x + sign_x * along, y + sign_y * across);
      cuv_overlay_plot (&args->pen, x + sign_x * across, y + sign_y * along);
    }
  }

  /* OpenCV gives a negative angle to a keypoint that has no orientation. */
  if (!(point->angle >= 0 && point->angle <= 360))
    return;
  const float radians = point->angle * CUV_RADIANS_PER_DEGREE;
  const float dx = cosf (radians), dy = sinf (radians);
  for (int step = lane; (float) step <= radius; step += lanes)
    cuv_overlay_plot (&args->pen, x + (float) step * dx, y + (float) step * dy);
}

/* Draws a line. The work is split among `lanes` callers, and `lane` numbers this one. */
CUV_INLINE void
cuv_overlay_draw_line (const CuvPen *pen, const CuvLine *line, int lane, int lanes)
{
  const bool steep = fabsf (line->dy) > fabsf (line->dx);

  /* There are two steps per pixel, because ties round to even and single steps could skip the odd
   * pixels. */
  const int steps = 2 * (int) fabsf (steep ? line->dy : line->dx) + 2;

  for (int step = lane; step <= steps; step += lanes) {
    const float fraction = (float) step / (float) steps;
    const float x = rintf (line->x + cuv_multiply (fraction, line->dx));
    const float y = rintf (line->y + cuv_multiply (fraction, line->dy));

    for (int side = -CUV_OVERLAY_LINE_RADIUS; side <= CUV_OVERLAY_LINE_RADIUS; side++)
      cuv_overlay_plot (pen, steep ? x + (float) side : x, steep ? y : y + (float) side);
  }
}

/* CUV_OVERLAY_LANES threads draw one keypoint. */
CUV_STEP void
cuv_overlay_draw_keypoints (const void *data, int block, int unused)
{
  const CuvOverlayArgs *args = (const CuvOverlayArgs *) data;

  CUV_FOR_THREADS (thread, CUV_OVERLAY_THREADS) {
    const int index = (block * CUV_OVERLAY_THREADS + thread) / CUV_OVERLAY_LANES;

    if (index < args->count)
      cuv_overlay_draw_keypoint (args, index, thread % CUV_OVERLAY_LANES, CUV_OVERLAY_LANES);
  }
}

/* A row of blocks draws one line. */
CUV_STEP void
cuv_overlay_draw_lines (const void *data, int block, int line)
{
  const CuvOutlineArgs *args = (const CuvOutlineArgs *) data;

  CUV_FOR_THREADS (thread, CUV_OVERLAY_THREADS)
    cuv_overlay_draw_line (&args->pen, &args->lines[line], block * CUV_OVERLAY_THREADS + thread,
        CUV_OVERLAY_LINE_BLOCKS * CUV_OVERLAY_THREADS);
}
