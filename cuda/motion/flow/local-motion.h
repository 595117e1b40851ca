/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How each part of a frame has moved since the frame before, for the stabiliser. Positions are in
 * the frame's own pixels. */
#pragma once

#include "cuda/motion/flow/args.h"

typedef struct {
  float x, y;   /* in the frame */
  float dx, dy; /* from there to the frame before */
  /* How well the texture fixes dx and dy, from 0 to 1. Both are 0 if the patch was not found. */
  float weight_x, weight_y;
} CuvLocalShift;

/* Plain data. While the frame's size stays, each index belongs to the same place in it. */
typedef struct {
  CuvBars bars;
  int sharp_sides, sharp_ends; /* left and right, or top and bottom, have straight edges */
  float sample_size;           /* the pixels in one sample of the level that was measured */
  int count;
  CuvLocalShift shift[CUV_FLOW_PATCHES];
} CuvLocalMotion;
