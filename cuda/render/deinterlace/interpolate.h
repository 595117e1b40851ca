/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Motion-adaptive interpolation of one sample of the second field, at the time of the first.
 *
 * It follows the idea of Michael Niedermayer's yadif: the spatial estimate, here a cubic through
 * the first field, is clamped to a range about the temporal estimate, and the range grows with the
 * motion. Where nothing moves, the result is the second field's own sample. Unlike yadif it needs
 * no later frame, and it removes combing in still areas only if that is unmistakable, so that fine
 * still detail survives. The constants were chosen by PSNR on pans, street scenes and animation. */
#pragma once

#include "cuda/render/deinterlace/lanes.h"

/* In 8-bit levels. A smaller change between frames, or difference between fields, may be noise. */
#define CUV_DEINTERLACE_NOISE 8

/* The samples of one column, named by their row relative to the one that is interpolated. Those at
 * odd distances are the first field's. */
enum {
  CUV_TAP_UP_3,
  CUV_TAP_UP_2,
  CUV_TAP_UP_1,
  CUV_TAP_CENTRE,
  CUV_TAP_DOWN_1,
  CUV_TAP_DOWN_2,
  CUV_TAP_DOWN_3,
  CUV_TAP_PREVIOUS_UP_1, /* these three are of the previous frame */
  CUV_TAP_PREVIOUS_CENTRE,
  CUV_TAP_PREVIOUS_DOWN_1,
  CUV_N_TAPS,
};

/* The weights are -1, 9, 9 and -1 sixteenths. */
CUV_INLINE CuvLanes
cuv_deinterlace_cubic (const CuvLanes *tap, int depth, bool paired)
{
  const CuvLanes sum = cuv_lanes_excess (9 * (tap[CUV_TAP_UP_1] + tap[CUV_TAP_DOWN_1]),
      tap[CUV_TAP_UP_3] + tap[CUV_TAP_DOWN_3], paired);

  return cuv_lanes_min (
      cuv_lanes_round_shift (sum, 4, paired), cuv_lanes_all ((1U << depth) - 1, paired), paired);
}

/* The range that motion allows. Half the change reaches both temporal neighbours. Above the noise
 * it grows faster, since moving texture often changes little by chance. */
CUV_INLINE CuvLanes
cuv_deinterlace_motion_range (const CuvLanes *tap, CuvLanes noise, bool paired)
{
  const CuvLanes change =
      cuv_lanes_max (cuv_lanes_distance (tap[CUV_TAP_CENTRE], tap[CUV_TAP_PREVIOUS_CENTRE], paired),
          cuv_lanes_distance (tap[CUV_TAP_UP_1], tap[CUV_TAP_PREVIOUS_UP_1], paired)
              + cuv_lanes_distance (tap[CUV_TAP_DOWN_1], tap[CUV_TAP_PREVIOUS_DOWN_1], paired),
          paired);

  return cuv_lanes_max (cuv_lanes_round_shift (change, 1, paired),
      2 * cuv_lanes_excess (change, noise, paired), paired);
}

/* The range that combing allows, as from a light that flickers at the frame rate. Over seven rows,
 * the gap between the fields' values must be more than twice the spread within the fields. */
CUV_INLINE CuvLanes
cuv_deinterlace_comb_range (const CuvLanes *tap, CuvLanes noise, bool paired)
{
  CuvLanes low[2] = { tap[0], tap[1] }, high[2] = { tap[0], tap[1] };

  CUV_UNROLL_EVERYWHERE
  for (int row = 2; row <= CUV_TAP_DOWN_3; row++) {
    low[row % 2] = cuv_lanes_min (low[row % 2], tap[row], paired);
    high[row % 2] = cuv_lanes_max (high[row % 2], tap[row], paired);
  }

  const CuvLanes spread = high[0] - low[0] + high[1] - low[1];

  return 4
      * cuv_lanes_excess (cuv_lanes_max (low[0], low[1], paired),
          cuv_lanes_min (high[0], high[1], paired) + 2 * spread + noise, paired);
}

/* Without a previous frame its taps are ignored, and the result is the spatial estimate. */
CUV_INLINE CuvLanes
cuv_deinterlace_interpolate (const CuvLanes *tap, int depth, bool has_previous, bool paired)
{
  const CuvLanes noise = cuv_lanes_all (CUV_DEINTERLACE_NOISE << (depth - 8), paired);
  const CuvLanes spatial = cuv_deinterlace_cubic (tap, depth, paired);
  const CuvLanes temporal =
      cuv_lanes_round_shift (tap[CUV_TAP_CENTRE] + tap[CUV_TAP_PREVIOUS_CENTRE], 1, paired);
  const CuvLanes range = cuv_lanes_max (cuv_deinterlace_motion_range (tap, noise, paired),
      cuv_deinterlace_comb_range (tap, noise, paired), paired);
  const CuvLanes clamped = cuv_lanes_min (
      cuv_lanes_max (spatial + range, temporal, paired) - range, temporal + range, paired);

  return has_previous ? clamped : spatial;
}
