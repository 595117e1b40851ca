/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds letterbox and pillarbox bars of one colour, such as those beside a portrait clip. Their
 * edges stand still however the camera moves. One team takes one side of one image. */
#pragma once

#include "cuda/common/team.h"
#include "cuda/motion/align/args.h"

/* A row or column belongs to a bar if this many pixels of it are within this many 8-bit levels of
 * the corner, which allows for an encoder's ringing. Chosen by hand. */
#define CUV_BAR_PROBES 16
#define CUV_BAR_TOLERANCE 4

/* Bars leave at least this share of each side to the picture. A portrait clip in a wide frame has
 * 0.32. Anything thinner is an object before a plain background. */
#define CUV_BAR_MIN_PICTURE_SHARE 0.2f

/* In pixels, for each image in the order of CuvBars. */
typedef struct {
  int of[2][4];
  bool is_sharp[4]; /* in the first image, most of that bar's edge is one straight line */
} CuvBarWidths;

typedef struct {
  CuvLevel image[2];
  CuvBarWidths *widths;
} CuvBarArgs;

/* A uniform edge whose width differs between the two images is part of the scene, not a bar. */
CUV_INLINE int
cuv_bar_get_common_width (const CuvBarWidths *widths, int side)
{
  const int a = widths->of[0][side], b = widths->of[1][side];

  return a > 0 && b > 0 && a <= b + 1 && b <= a + 1 ? (a > b ? a : b) : 0;
}

/* The bar on a side, given the image's length from there to the opposite side. */
CUV_INLINE float
cuv_bar_get (const CuvBarWidths *widths, int side, int length)
{
  const int bar = cuv_bar_get_common_width (widths, side);
  const int picture = length - bar - cuv_bar_get_common_width (widths, side ^ 2);

  return (float) picture >= CUV_BAR_MIN_PICTURE_SHARE * (float) length ? (float) bar : 0;
}

/* The bars that both images have. Those to the left and right are multiplied by `aspect`. */
CUV_INLINE CuvBars
cuv_bars_from_widths (const CuvBarWidths *widths, CuvLevel image, float aspect)
{
  const CuvBars bars = { aspect * cuv_bar_get (widths, 0, image.width),
    cuv_bar_get (widths, 1, image.height), aspect * cuv_bar_get (widths, 2, image.width),
    cuv_bar_get (widths, 3, image.height) };

  return bars;
}

/* How many probes of a row or column match the corner's level. */
CUV_INLINE int
cuv_bar_probe_line (CuvLevel image, int side, int line)
{
  const int last = image.width * image.height - 1;
  const int length = side % 2 ? image.width : image.height;
  const int along = side % 2 ? 1 : image.width, inwards = side % 2 ? image.width : 1;
  const int corner = image.data[side < 2 ? 0 : last];
  int plain = 0;

  CUV_UNROLL
  for (int i = 0; i < CUV_BAR_PROBES; i++) {
    const int index = line * inwards + (2 * i + 1) * length / (2 * CUV_BAR_PROBES) * along;
    const int difference = image.data[side < 2 ? index : last - index] - corner;

    plain += difference >= -256 * CUV_BAR_TOLERANCE && difference <= 256 * CUV_BAR_TOLERANCE;
  }
  return plain;
}

/* An image that is plain up to its middle has no bar on that side. */
CUV_STEP void
cuv_align_bars (const void *data, int side, int index)
{
  const CuvBarArgs *args = (const CuvBarArgs *) data;
  const CuvLevel image = args->image[index];
  const int half = (side % 2 ? image.height : image.width) / 2;
  CUV_SHARED bool is_plain[CUV_TEAM_THREADS];
  int width = 0;

  for (int plain = CUV_TEAM_THREADS; plain == CUV_TEAM_THREADS; width += plain) {
    CUV_TEAM_FOR (i, CUV_TEAM_THREADS)
      is_plain[i] =
          width + i < half && cuv_bar_probe_line (image, side, width + i) == CUV_BAR_PROBES;
    cuv_team_barrier ();
    for (plain = 0; plain < CUV_TEAM_THREADS && is_plain[plain];)
      plain++;
    cuv_team_barrier ();
  }
  if (!cuv_team_is_leader ())
    return;
  args->widths->of[index][side] = width < half ? width : 0;
  if (index == 0) {
    args->widths->is_sharp[side] = width > 0 && width + 2 < half
        && cuv_bar_probe_line (image, side, width + 2) <= CUV_BAR_PROBES / 4;
  }
}
