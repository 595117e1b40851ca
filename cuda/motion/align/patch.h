/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Block matching: finds one patch of the reference in the frame, near where a motion predicts it.
 * One team (team.h) resamples both images (grid.h), finds the best integer offset (correlation.h),
 * and refines it to a fraction of a sample (subpixel.h).
 *
 * The constants in these files were chosen by hand. tests/kernels/patches.c tests them on
 * known motions, and registration-data on real images. */
#pragma once

#include "cuda/motion/align/correlation.h"
#include "cuda/motion/align/subpixel.h"

/* A patch is not found if its best offset has a lower correlation, where 1 is a perfect match. */
#define CUV_PATCH_MIN_CORRELATION 0.45f
#define CUV_PATCH_MIN_ACROSS_SPECTRA 0.25f

CUV_INLINE CuvPatchState
cuv_patch_find (
    const CuvPatchArgs *args, int column, int row, CuvPatchMemory *memory, CuvPatch *patch)
{
  CuvPatchGrid grid;
  float reference, frame;

  if (!cuv_patch_place (args, column, row, &grid))
    return CUV_PATCH_ABSENT;
  cuv_patch_resample (args, &grid, memory);
  if (!cuv_patch_measure_contrast (memory, &reference, &frame))
    return CUV_PATCH_ABSENT;

  const CuvProjected centre = cuv_patch_to_frame (args, &grid, 0, 0);

  patch->point.x = centre.x;
  patch->point.y = centre.y;
  patch->area = cuv_jacobian_determinant (grid.basis) * CUV_PATCH_SAMPLES;

  const CuvPatchState failure = cuv_patch_get_failure (reference, frame);

  if (reference < CUV_PATCH_FAINT || frame < CUV_PATCH_FAINT)
    return failure;

  const int best = cuv_patch_search (
      memory, cuv_patch_make_fields (memory, reference, frame, args->across_spectra));
  const int left = best % CUV_PATCH_OFFSETS, top = best / CUV_PATCH_OFFSETS;

  /* A maximum on the window's border may belong to a peak outside the window. */
  patch->correlation = memory->correlation[best];
  if (patch->correlation
          < (args->across_spectra ? CUV_PATCH_MIN_ACROSS_SPECTRA : CUV_PATCH_MIN_CORRELATION)
      || left % (CUV_PATCH_OFFSETS - 1) == 0 || top % (CUV_PATCH_OFFSETS - 1) == 0)
    return failure;
  if (!cuv_patch_locate (args, &grid, memory, left, top, patch))
    return failure;
  return cuv_patch_accept (patch, failure);
}

/* One team searches for one patch. */
CUV_STEP void
cuv_align_patches (const void *data, int column, int row)
{
  const CuvPatchArgs *args = (const CuvPatchArgs *) data;
  CUV_SHARED CuvPatchMemory memory;
  CuvPatch patch = { { 0 } };

  patch.state = cuv_patch_find (args, column, row, &memory, &patch);
  if (cuv_team_is_leader ())
    args->patches[row * args->columns + column] = patch;
}
