/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the rim of a fisheye's picture, and the two circles of a 360 camera. It runs on the host.
 *
 * Rays from the middle find the outermost point that is not black. Dark parts of the scene and
 * flare put many of those in the wrong place, so a circle is fitted to them by RANSAC. */
#pragma once

#include "cuda/geometry/rim.h"
#include "cuda/rig/luma-copy.h"

/* A copy with this many samples on its longer side is enough. */
#define CUV_RIM_SEARCH_SIDE 512

/* Returns all zeros unless a black rim clearly surrounds the picture. `aspect` is the pixels'. */
CuvRim cuv_rim_find (const CuvLumaCopy *luma, double aspect);

/* Whether a frame has the shape of two circles, side by side or one above the other. */
gboolean cuv_frame_may_hold_two_circles (CuvSize size, double aspect);

typedef enum {
  CUV_RIM_ABSENT,
  CUV_RIM_POSSIBLE, /* the corners are black */
  CUV_RIM_CLEAR,
} CuvRimFinding;

/* Finds one rim in each half of the frame. Where there is none, it gives the largest circle that
 * the half could hold. */
CuvRimFinding cuv_rim_find_two (const CuvLumaCopy *luma, double aspect, CuvRim rims[2]);
