/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds where a homography puts the samples of a run, and their footprints. */
#pragma once

#include "cuda/render/warp/cpu/run.h"

/* The run's middle is located in doubles, and the others from there in floats. Returns false if
 * floats are too coarse for that: near the horizon, or if it spans more than `max_extent` pixels.
 */
CUV_INLINE bool
cuv_run_locate_by_matrix (
    const CuvMatrix *matrix, int left, int y, float max_extent, CuvRunPositions *restrict to)
{
  const int half = CUV_RUN / 2;
  const double *m = matrix->m, x = left + half;
  const double per_w = 1 / (m[6] * x + m[7] * y + m[8]);
  const double u = (m[0] * x + m[1] * y + m[2]) * per_w, v = (m[3] * x + m[4] * y + m[5]) * per_w;
  const float step_u = (float) ((m[0] - u * m[6]) * per_w),
              step_v = (float) ((m[3] - v * m[6]) * per_w);
  const float step_w = (float) (m[6] * per_w);

  if (!(per_w > 0 && fabs (u) + fabs (v) < CUV_RUN_FAR && fabsf (step_w) * CUV_RUN < 1
          && (fabsf (step_u) + fabsf (step_v)) * CUV_RUN < max_extent))
    return false;
  to->x = (int) u;
  to->y = (int) v;

  const float part_u = (float) (u - to->x), part_v = (float) (v - to->y);

  CUV_FOR_RUN (i) {
    const float steps = (float) (i - half) / (1 + (float) (i - half) * step_w);

    to->dx.at[i] = part_u + steps * step_u;
    to->dy.at[i] = part_v + steps * step_v;
  }
  return true;
}

/* `at` is that function's result. */
CUV_INLINE void
cuv_run_measure_by_matrix (const CuvMatrix *matrix, int left, int y,
    const CuvRunPositions *restrict at, CuvRunFootprints *restrict to)
{
  const int half = CUV_RUN / 2;
  const double *m = matrix->m, per_w = 1 / (m[6] * (left + half) + m[7] * y + m[8]);
  const CuvJacobian middle = { (float) ((m[0] - at->x * m[6]) * per_w),
    (float) ((m[1] - at->x * m[7]) * per_w), (float) ((m[3] - at->y * m[6]) * per_w),
    (float) ((m[4] - at->y * m[7]) * per_w) };
  const float across = (float) (m[6] * per_w), down = (float) (m[7] * per_w);

  CUV_FOR_RUN (i) {
    const float dx = at->dx.at[i], dy = at->dy.at[i];
    const CuvJacobian j = { middle.xx - dx * across, middle.xy - dx * down, middle.yx - dy * across,
      middle.yy - dy * down };

    cuv_run_set_footprint (
        to, i, cuv_jacobian_clamp (cuv_jacobian_scale (j, 1 / (1 + (float) (i - half) * across))));
  }
}
