/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Computes one output sample, from any format to any other: it locates the sample in the input,
 * interpolates there, and stores it. Both back ends do so wherever their faster paths do not apply.
 */
#pragma once

#include "cuda/common/step.h"
#include "cuda/render/sample/area.h"
#include "cuda/render/warp/store.h"

/* Whether a map, whose w is about 1, only scales, shifts, flips or swaps the axes. */
CUV_INLINE bool
cuv_matrix_only_scales (const CuvMatrix *matrix)
{
  const double *m = matrix->m, slack = 1e-4 / CUV_MAX_SIZE;
  const double longest = fabs (m[0]) + fabs (m[1]) + fabs (m[3]) + fabs (m[4]);

  return m[8] > 0 && fmin (fabs (m[1]) + fabs (m[3]), fabs (m[0]) + fabs (m[4])) < slack
      && fabs (m[6]) + fabs (m[7]) < slack / CUV_MAX_SIZE
      && fabs (m[2]) + fabs (m[5]) + longest * CUV_MAX_SIZE < 1e8;
}

/* What the area filter takes for a footprint, if the warp's filter is the automatic one. */
CUV_INLINE float
cuv_warp_get_auto_scale (const CuvWarpGrid *grid, CuvJacobian footprint)
{
  return cuv_area_get_auto_scale (
      footprint, cuv_area_get_shrink (footprint, grid->per_pixel_x, grid->per_pixel_y));
}

CUV_INLINE CuvJacobian
cuv_warp_get_footprint (
    const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid, int x, int y, CuvPosition at)
{
  const CuvJacobian footprint = cuv_map_get_footprint (&grid->map, x, y, at);

  return args->is_auto ? cuv_jacobian_scale (footprint, cuv_warp_get_auto_scale (grid, footprint))
                       : footprint;
}

/* Clips, converts and stores a filter's result. */
CUV_INLINE void
cuv_warp_finish_sample (const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid, int x, int y,
    CuvFiltered sample, bool converts)
{
  float values[CUV_MAX_CHANNELS];

  if (args->clips)
    cuv_warp_clip (args, grid, x, y, &sample);
  cuv_warp_convert (args, sample, converts, false, values);
  cuv_warp_store (args, grid->writes, x, y, values);
}

/* Filters the input for one output sample. What is clipped away is not read: its footprint may be
 * huge, or hold NaN. */
CUV_INLINE void
cuv_warp_filter_as (const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid, int x, int y,
    CuvInterpolation interpolation, int float_bytes, CuvFiltered *sample)
{
  CuvPosition at;

  if ((args->clips && cuv_warp_get_kept_share (grid, x, y) <= 0)
      || !cuv_map_locate (&grid->map, x, y, &at))
    cuv_sample_border (&args->sampler, sample);
  else if (interpolation == CUV_INTERPOLATION_AREA)
    cuv_sample_area_as (&args->sampler, grid->reads, at,
        cuv_warp_get_footprint (args, grid, x, y, at), float_bytes, sample);
  else
    cuv_sample_point_as (&args->sampler, grid->reads, at, interpolation, float_bytes, sample);
}

/* Makes one sample from a float image. The output has one grid. */
CUV_STEP void
cuv_warp_one_float_sample (const CuvWarpGeneralArgs *args, int x, int y)
{
  const CuvWarpGrid *grid = args->grid;
  /* This tells the compiler that it is not 0. */
  const int float_bytes = args->sampler.image.float_bytes == 2 ? 2 : 4;
  float values[CUV_MAX_CHANNELS];
  CuvFiltered sample;

  if (args->interpolation == CUV_INTERPOLATION_LINEAR)
    cuv_warp_filter_as (args, grid, x, y, CUV_INTERPOLATION_LINEAR, float_bytes, &sample);
  else if (args->interpolation == CUV_INTERPOLATION_NEAREST)
    cuv_warp_filter_as (args, grid, x, y, CUV_INTERPOLATION_NEAREST, float_bytes, &sample);
  else if (args->interpolation == CUV_INTERPOLATION_CUBIC)
    cuv_warp_filter_as (args, grid, x, y, CUV_INTERPOLATION_CUBIC, float_bytes, &sample);
  else
    cuv_warp_filter_as (args, grid, x, y, CUV_INTERPOLATION_AREA, float_bytes, &sample);
  if (args->clips)
    cuv_warp_clip (args, grid, x, y, &sample);
  cuv_warp_convert (args, sample, false, true, values);
  cuv_warp_store_from_floats (args, grid->writes, x, y, values);
}

/* In a kernel the input must have integers, since floats have kernels of their own. */
CUV_INLINE void
cuv_warp_one_sample (const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid, int x, int y,
    CuvInterpolation interpolation, bool converts)
{
  CuvFiltered sample;

#ifndef __cplusplus
  if (args->sampler.image.float_bytes) {
    cuv_warp_one_float_sample (args, x, y);
    return;
  }
#endif
  cuv_warp_filter_as (args, grid, x, y, interpolation, 0, &sample);
  cuv_warp_finish_sample (args, grid, x, y, sample, converts);
}

/* Passing the commonest case as constants lets the compiler unroll its loops. */
CUV_STEP void
cuv_warp_any_sample (const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid, int x, int y)
{
  if (args->interpolation == CUV_INTERPOLATION_LINEAR && !args->converts)
    cuv_warp_one_sample (args, grid, x, y, CUV_INTERPOLATION_LINEAR, false);
  else
    cuv_warp_one_sample (args, grid, x, y, args->interpolation, args->converts);
}

/* A thread makes one sample. The rows of the second grid follow those of the first. */
CUV_STEP void
cuv_warp_plain (const void *data, int block, int row)
{
  const CuvWarpGeneralArgs *args = (const CuvWarpGeneralArgs *) data;
  const bool is_second = row >= args->grid[0].height;
  const CuvWarpGrid *grid = &args->grid[is_second];
  const int y = is_second ? row - args->grid[0].height : row;

  CUV_FOR_THREADS (thread, CUV_WARP_THREADS) {
    const int x = block * CUV_WARP_THREADS + thread;

    if (x < grid->width)
      cuv_warp_any_sample (args, grid, x, y);
  }
}
