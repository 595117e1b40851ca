/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Solves the normal equations of a homography's 8 parameters, within one motion model. Simpler
 * models have parameters tied or fixed. The kernels and the host share this. */
#pragma once

#include "cuda/common/inline.h"
#include "cuda/motion/homography/params.h"

/* Reduces the normal equations to the parameters of `motion`. */
CUV_INLINE void
cuv_constrain (float (*system)[9], CuvMotion motion)
{
  /* Bit i stands for h[i]. */
  const unsigned unknowns = motion == CUV_MOTION_TRANSLATION ? 0x24
      : motion == CUV_MOTION_SIMILARITY                      ? 0x2d
      : motion == CUV_MOTION_AFFINE                          ? 0x3f
                                                             : 0xff;

  /* h[4] = h[0] and h[1] = -h[3]. */
  if (motion == CUV_MOTION_SIMILARITY) {
    CUV_UNROLL_EVERYWHERE
    for (int i = 0; i < 9; i++) {
      system[0][i] += system[4][i];
      system[3][i] -= system[1][i];
    }
    CUV_UNROLL_EVERYWHERE
    for (int i = 0; i < 8; i++) {
      system[i][0] += system[i][4];
      system[i][3] -= system[i][1];
    }
  }
  CUV_UNROLL_EVERYWHERE
  for (int row = 0; row < 8; row++) {
    CUV_UNROLL_EVERYWHERE
    for (int column = 0; column < 9; column++) {
      if (!(unknowns >> row & 1) || (column < 8 && !(unknowns >> column & 1)))
        system[row][column] = (float) (row == column);
    }
  }
}

/* `system` has the right side as column 8, and is overwritten. FALSE if it is singular: a pivot
 * falls to 1e-5 of its diagonal entry, which is about 100 times the rounding error of a float. The
 * step of such a parameter is 0. */
CUV_INLINE bool
cuv_motion_solve (float (*system)[9], CuvMotion motion, float *step)
{
  float min_pivot[8], inverse[8];
  bool regular = true;

  cuv_constrain (system, motion);
  CUV_UNROLL_EVERYWHERE
  for (int i = 0; i < 8; i++)
    min_pivot[i] = 1e-5f * system[i][i];

  /* The system is symmetric and positive definite, so elimination needs no pivoting and only the
   * upper half. The loops have constant bounds because nvcc does not unroll triangular ones for
   * sm_100 and later, which puts the system into local memory. */
  CUV_UNROLL_EVERYWHERE
  for (int pivot = 0; pivot < 8; pivot++) {
    const bool is_determined = system[pivot][pivot] > min_pivot[pivot];

    regular &= is_determined;
    inverse[pivot] = is_determined ? 1 / system[pivot][pivot] : 0;
    CUV_UNROLL_EVERYWHERE
    for (int row = 0; row < 8; row++) {
      CUV_UNROLL_EVERYWHERE
      for (int column = 0; column < 9; column++) {
        if (row > pivot && column >= row)
          system[row][column] -= system[pivot][row] * inverse[pivot] * system[pivot][column];
      }
    }
  }
  CUV_UNROLL_EVERYWHERE
  for (int row = 7; row >= 0; row--) {
    float rest = system[row][8];
    CUV_UNROLL_EVERYWHERE
    for (int column = 0; column < 8; column++) {
      if (column > row)
        rest -= system[row][column] * step[column];
    }
    step[row] = rest * inverse[row];
  }

  if (motion == CUV_MOTION_SIMILARITY) {
    step[4] = step[0];
    step[1] = -step[3];
  }
  return regular;
}
