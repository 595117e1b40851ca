/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Block matching: finds one patch of the reference in the frame, near where a motion predicts it.
 * One team (team.h) resamples both images (grid.h), finds the best integer offset (correlation.h),
 * and refines it to a fraction of a sample (subpixel.h).
 *
 * The constants in these four files were chosen by hand. tests/kernels/patches.c tests them on
 * known motions, and registration-data on real images. */
#pragma once

#include "cuda/motion/align/correlation.h"
#include "cuda/motion/align/subpixel.h"

/* Mean gradient magnitudes, in 8-bit levels per sample. Below FAINT a patch is not searched for.
 * From TEXTURED on it exceeds camera noise, so failing to find it counts against the motion. */
#define CUV_PATCH_FAINT 0.1f
#define CUV_PATCH_TEXTURED 1.0f

/* A patch is still if its positions in the two images differ by less than this many pixels. */
#define CUV_PATCH_STILL 0.5f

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
  patch->area = cuv_jacobian_determinant (grid.basis) * CUV_PATCH_SAMPLES;

  const CuvPatchState failure = reference < CUV_PATCH_TEXTURED ? CUV_PATCH_FLAT
      : frame < CUV_PATCH_TEXTURED                             ? CUV_PATCH_VANISHED
                                                               : CUV_PATCH_DIFFERENT;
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

  /* Encoders copy flat blocks, such as sky, from the previous frame along with their faint
   * artefacts. Those are still however the camera moves, so they must not count as found. */
  const float du = patch->point.u - patch->point.x, dv = patch->point.v - patch->point.y;
  const bool is_still = du * du + dv * dv < CUV_PATCH_STILL * CUV_PATCH_STILL;
  return is_still && failure == CUV_PATCH_FLAT ? failure : CUV_PATCH_FOUND;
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
