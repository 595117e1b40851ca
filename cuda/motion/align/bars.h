/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the plain bars around a picture, such as those beside a portrait clip. Their edges stand
 * still however the camera moves. One team takes one side of one image. */
#pragma once

#include "cuda/common/team.h"
#include "cuda/features/luma/levels.h"

/* A row or column belongs to a bar if this many pixels of it are within this many 8-bit levels of
 * the corner, which allows for an encoder's ringing. Chosen by hand. */
#define CUV_BAR_PROBES 16
#define CUV_BAR_TOLERANCE 4

typedef struct {
  CuvLevel image[2];
  int (*widths)[4]; /* pinned memory: in pixels, for each image in the order of CuvBars */
} CuvBarArgs;

CUV_INLINE bool
cuv_bar_has_line (CuvLevel image, int side, int line)
{
  const int last = image.width * image.height - 1;
  const int length = side % 2 ? image.width : image.height;
  const int along = side % 2 ? 1 : image.width, inwards = side % 2 ? image.width : 1;
  const int corner = image.data[side < 2 ? 0 : last];
  bool is_plain = true;

  CUV_UNROLL
  for (int i = 0; i < CUV_BAR_PROBES; i++) {
    const int index = line * inwards + (2 * i + 1) * length / (2 * CUV_BAR_PROBES) * along;
    const int difference = image.data[side < 2 ? index : last - index] - corner;

    is_plain &= difference >= -256 * CUV_BAR_TOLERANCE && difference <= 256 * CUV_BAR_TOLERANCE;
  }
  return is_plain;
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
      is_plain[i] = width + i < half && cuv_bar_has_line (image, side, width + i);
    cuv_team_barrier ();
    for (plain = 0; plain < CUV_TEAM_THREADS && is_plain[plain];)
      plain++;
    cuv_team_barrier ();
  }
  if (cuv_team_is_leader ())
    args->widths[index][side] = width < half ? width : 0;
}
