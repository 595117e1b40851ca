/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tests a motion on the parts of a scene that do not repeat. Each image is subtracted from itself
 * one period further on (a comb filter), which cancels a repeating pattern whatever the image's
 * gain or blur. What remains of the reference correlates with what remains of the frame only if the
 * motion is at the right period, and the scene is the same. One team takes one tile. */
#pragma once

#include "cuda/motion/align/grid.h"

typedef struct {
  float contrast; /* the RMS of the reference's difference in 8-bit levels, or 0 if it is absent */
  float isotropy; /* of that difference: 0 on a straight edge, 1 if equal in all directions */
  float correlation;
} CuvDifference;

typedef struct {
  CuvPatchArgs lattice; /* of the tiles; its `patches` is not used */
  float period[9];      /* from the reference to the place in it that repeats it */
  CuvDifference *tiles; /* pinned memory */
} CuvDifferenceArgs;

#define CUV_DIFFERENCE_SPAN (CUV_PATCH_SIZE + 2)

typedef struct {
  float reference[CUV_DIFFERENCE_SPAN][CUV_DIFFERENCE_SPAN],
      frame[CUV_DIFFERENCE_SPAN][CUV_DIFFERENCE_SPAN];
  float pattern[CUV_DIFFERENCE_SPAN][CUV_DIFFERENCE_SPAN]; /* the reference's two samples, added */
} CuvDifferenceMemory;

CUV_INLINE void
cuv_difference_resample (
    const CuvDifferenceArgs *args, const CuvPatchGrid *here, CuvDifferenceMemory *memory)
{
  const int side = CUV_DIFFERENCE_SPAN;
  const CuvProjected centre = cuv_point_project (args->period, here->u, here->v);
  CuvPatchGrid there = *here;

  there.u = centre.x;
  there.v = centre.y;
  there.basis = cuv_jacobian_chain (here->basis, cuv_point_get_jacobian (args->period, centre));
  CUV_TEAM_FOR (i, side * side) {
    const float x = cuv_patch_position (i % side, side), y = cuv_patch_position (i / side, side);
    const float a = cuv_patch_read_reference (&args->lattice, here, x, y);
    const float b = cuv_patch_read_reference (&args->lattice, &there, x, y);

    memory->reference[i / side][i % side] = a - b;
    memory->pattern[i / side][i % side] = a + b;
    memory->frame[i / side][i % side] = cuv_patch_read_frame (&args->lattice, here, x, y)
        - cuv_patch_read_frame (&args->lattice, &there, x, y);
  }
  cuv_team_barrier ();
}

/* An inexact period leaves the pattern's gradient in both differences. So this is their partial
 * correlation, given a constant and that gradient. */
CUV_INLINE CuvDifference
cuv_difference_measure (const CuvDifferenceMemory *memory)
{
  enum { ONE, ACROSS, DOWN, REFERENCE, FRAME, TERMS, SUMS = TERMS * (TERMS + 1) / 2 };
  float sums[SUMS] = { 0 }, structure[3] = { 0 }, moment[TERMS][TERMS];

  CUV_TEAM_FOR (i, CUV_PATCH_SAMPLES) {
    const int x = i % CUV_PATCH_SIZE, y = i / CUV_PATCH_SIZE;
    const CuvGradientSample own = cuv_gradient_at (memory->reference[0], CUV_DIFFERENCE_SPAN, x, y);
    const CuvGradientSample pattern =
        cuv_gradient_at (memory->pattern[0], CUV_DIFFERENCE_SPAN, x, y);
    const float terms[TERMS] = { 1, pattern.dx, pattern.dy, own.value,
      memory->frame[y + 1][x + 1] };

    if (!own.present || isnan (terms[FRAME]))
      continue;
    CUV_UNROLL
    for (int j = 0; j < TERMS; j++) {
      CUV_UNROLL
      for (int k = 0; k <= j; k++)
        sums[j * (j + 1) / 2 + k] += terms[j] * terms[k];
    }
    structure[0] += own.dx * own.dx;
    structure[1] += own.dx * own.dy;
    structure[2] += own.dy * own.dy;
  }
  cuv_team_sum (sums, SUMS);
  cuv_team_sum (structure, 3);

  /* Gaussian elimination of the first three terms. The added 1 keeps a pivot from being 0. */
  CUV_UNROLL
  for (int j = 0; j < TERMS; j++) {
    CUV_UNROLL
    for (int k = 0; k <= j; k++) {
      moment[j][k] = sums[j * (j + 1) / 2 + k] + (j == k && j > ONE ? 1.0f : 0);
      CUV_UNROLL
      for (int pivot = 0; pivot < k && pivot < REFERENCE; pivot++)
        moment[j][k] -= moment[j][pivot] * moment[k][pivot] / moment[pivot][pivot];
    }
  }

  const CuvJacobian tensor = { structure[0] + 1, structure[1], structure[1], structure[2] + 1 };
  const CuvEllipse ellipse = cuv_jacobian_get_ellipse (tensor);
  const float energy = moment[REFERENCE][REFERENCE];
  const CuvDifference tile = {
    2 * sums[0] >= CUV_PATCH_SAMPLES && energy > 0 ? sqrtf (energy / sums[0]) : 0,
    ellipse.minor / ellipse.major, moment[FRAME][REFERENCE] / sqrtf (energy * moment[FRAME][FRAME])
  };

  return tile;
}

CUV_STEP void
cuv_periods_compare (const void *data, int column, int row)
{
  const CuvDifferenceArgs *args = (const CuvDifferenceArgs *) data;
  CUV_SHARED CuvDifferenceMemory memory;
  CuvDifference tile = { 0, 0, 0 };
  CuvPatchGrid grid;

  if (cuv_patch_place (&args->lattice, column, row, &grid)) {
    cuv_difference_resample (args, &grid, &memory);
    tile = cuv_difference_measure (&memory);
  }
  if (cuv_team_is_leader ())
    args->tiles[row * args->lattice.columns + column] = tile;
}
