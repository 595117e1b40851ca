/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first step of patch.h: resamples both images around a patch onto one grid, at the lower of
 * their resolutions. The later steps read these samples and their gradients. */
#pragma once

#include "cuda/common/team.h"
#include "cuda/motion/align/args.h"

#define CUV_PATCH_SAMPLES (CUV_PATCH_SIZE * CUV_PATCH_SIZE)
#define CUV_PATCH_OFFSETS (2 * CUV_PATCH_MAX_OFFSET + 1)

/* The window is the part of the frame that is searched. */
#define CUV_WINDOW_SIZE (CUV_PATCH_SIZE + 2 * CUV_PATCH_MAX_OFFSET)

/* With this pitch, the threads of a warp that each try one offset read different banks. */
#define CUV_WINDOW_PITCH (32 + CUV_PATCH_OFFSETS)

/* The team's shared memory. Intensities have a border of one sample, for central differences. */
typedef struct __attribute__ ((aligned (16))) {
  float field[2][CUV_PATCH_SIZE][CUV_PATCH_SIZE];
  float patch[CUV_PATCH_SIZE + 2][CUV_PATCH_SIZE + 2];
  float window[CUV_WINDOW_SIZE + 2][CUV_WINDOW_SIZE + 2];
  float window_field[2][CUV_WINDOW_SIZE][CUV_WINDOW_PITCH];
  float correlation[CUV_PATCH_OFFSETS * CUV_PATCH_OFFSETS];
} CuvPatchMemory;

/* The grid of one patch, on which (0, 0) is the centre. */
typedef struct {
  float u, v;
  CuvJacobian basis;
  CuvSampler reference, frame;
} CuvPatchGrid;

CUV_INLINE CuvPatchPoint
cuv_patch_to_reference (const CuvPatchGrid *grid, float x, float y)
{
  const CuvPatchPoint point = { grid->u + grid->basis.xx * x + grid->basis.xy * y,
    grid->v + grid->basis.yx * x + grid->basis.yy * y };

  return point;
}

CUV_INLINE CuvProjected
cuv_patch_to_frame (const CuvPatchArgs *args, const CuvPatchGrid *grid, float x, float y)
{
  const CuvPatchPoint p = cuv_patch_to_reference (grid, x, y);

  return cuv_point_project (args->h, p.x, p.y);
}

/* FALSE if the patch's centre is not in both images. */
CUV_INLINE bool
cuv_patch_place (const CuvPatchArgs *args, int column, int row, CuvPatchGrid *grid)
{
  grid->u = args->origin_u + args->lattice.xx * (float) column + args->lattice.xy * (float) row;
  grid->v = args->origin_v + args->lattice.yx * (float) column + args->lattice.yy * (float) row;

  const CuvProjected p = cuv_point_project (args->h, grid->u, grid->v);
  if (!cuv_levels_contain (&args->reference, grid->u, grid->v)
      || !cuv_levels_contain (&args->frame, p.x, p.y))
    return false;

  const CuvJacobian to_frame = cuv_point_get_jacobian (args->h, p);
  grid->basis = cuv_patch_basis (cuv_jacobian_invert (to_frame), args->step);
  grid->reference = cuv_sampler_new (&args->reference, grid->basis);
  grid->frame = cuv_sampler_new (&args->frame, cuv_jacobian_chain (grid->basis, to_frame));
  return true;
}

CUV_INLINE bool
cuv_patch_may_read (const CuvPatchArgs *args, const CuvLevels *image, float x, float y)
{
  return x >= args->bars.left && y >= args->bars.top
      && x <= (float) (image->level[0].width - 1) * image->aspect - args->bars.right
      && y <= (float) (image->level[0].height - 1) - args->bars.bottom;
}

/* Both return NaN outside the image and where it is masked. */
CUV_INLINE float
cuv_patch_read_reference (const CuvPatchArgs *args, const CuvPatchGrid *grid, float x, float y)
{
  const CuvPatchPoint p = cuv_patch_to_reference (grid, x, y);

  return cuv_patch_may_read (args, &args->reference, p.x, p.y)
      ? cuv_sampler_read (&grid->reference, p.x, p.y)
      : NAN;
}

CUV_INLINE float
cuv_patch_read_frame (const CuvPatchArgs *args, const CuvPatchGrid *grid, float x, float y)
{
  const CuvProjected p = cuv_patch_to_frame (args, grid, x, y);

  return cuv_patch_may_read (args, &args->frame, p.x, p.y)
      ? cuv_sampler_read (&grid->frame, p.x, p.y)
      : NAN;
}

/* The position of sample `index` in a row of `size`. */
CUV_INLINE float
cuv_patch_position (int index, int size)
{
  return (float) index - (float) (size - 1) / 2;
}

CUV_INLINE void
cuv_patch_resample (const CuvPatchArgs *args, const CuvPatchGrid *grid, CuvPatchMemory *memory)
{
  const int patch = CUV_PATCH_SIZE + 2, window = CUV_WINDOW_SIZE + 2;

  CUV_TEAM_FOR (i, patch * patch) {
    memory->patch[i / patch][i % patch] = cuv_patch_read_reference (
        args, grid, cuv_patch_position (i % patch, patch), cuv_patch_position (i / patch, patch));
  }
  CUV_TEAM_FOR (i, window * window) {
    memory->window[i / window][i % window] = cuv_patch_read_frame (args, grid,
        cuv_patch_position (i % window, window), cuv_patch_position (i / window, window));
  }
  cuv_team_barrier ();
}

/* A sample with its gradient by central differences. */
typedef struct {
  float value, dx, dy;
  bool present;
} CuvGradientSample;

CUV_INLINE CuvGradientSample
cuv_gradient_at (const float *samples, int pitch, int x, int y)
{
  const float *at = samples + ((y + 1) * pitch + x + 1);
  const float dx = (at[1] - at[-1]) / 2, dy = (at[pitch] - at[-pitch]) / 2;
  const bool present = !isnan (at[0] + dx + dy);
  const CuvGradientSample gradient = { present ? at[0] : 0, present ? dx : 0, present ? dy : 0,
    present };

  return gradient;
}

CUV_INLINE CuvGradientSample
cuv_patch_gradient (const CuvPatchMemory *memory, int x, int y)
{
  return cuv_gradient_at ((const float *) memory->patch, CUV_PATCH_SIZE + 2, x, y);
}

CUV_INLINE CuvGradientSample
cuv_window_gradient (const CuvPatchMemory *memory, int x, int y)
{
  return cuv_gradient_at ((const float *) memory->window, CUV_WINDOW_SIZE + 2, x, y);
}
