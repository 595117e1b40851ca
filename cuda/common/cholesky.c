/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The factor is L D L', without square roots. L has a unit diagonal, so 1 / D is stored there. */
#include "cuda/common/cholesky.h"

#include "cuda/common/inline.h"

/* A pivot below this fraction of its diagonal entry counts as 0. */
#define LEAST_PIVOT 1e-13

/* The stabiliser solves this band several times for each frame. Calls with a constant reach get
 * loops that are fully unrolled, and take a third of the time. */
#define UNROLLED_BAND 9

#define UNROLL_BAND _Pragma ("GCC unroll 9")

/* Row `i` has `reach` entries before its diagonal. */
CUV_INLINE gboolean
factor_row (const CuvBandMatrix *matrix, int i, int reach, gsize band)
{
  const double *restrict above = cuv_band_matrix_at (matrix, i - reach, i - reach);
  double *restrict row = cuv_band_matrix_at (matrix, i, i - reach);
  double pivot = row[reach];

  UNROLL_BAND
  for (int j = 0; j < reach; j++) {
    const double entry = row[j], scaled = entry * above[j * band + j];

    UNROLL_BAND
    for (int k = j + 1; k < reach; k++)
      row[k] -= entry * above[k * band + j];
    pivot -= entry * scaled;
    row[j] = scaled;
  }
  if (!(pivot > LEAST_PIVOT * fabs (row[reach])))
    return FALSE;
  row[reach] = 1 / pivot;
  return TRUE;
}

static inline gboolean
is_unrolled (const CuvBandMatrix *matrix, int row)
{
  return matrix->band == UNROLLED_BAND && row >= UNROLLED_BAND;
}

gboolean
cuv_cholesky_factor (const CuvBandMatrix *matrix)
{
  for (int i = 0; i < matrix->size; i++) {
    if (!(is_unrolled (matrix, i) ? factor_row (matrix, i, UNROLLED_BAND, UNROLLED_BAND)
                                  : factor_row (matrix, i, MIN (i, matrix->band), matrix->band)))
      return FALSE;
  }
  return TRUE;
}

CUV_INLINE void
substitute_forwards (const CuvBandMatrix *factor, int i, int reach, double *vector)
{
  const double *row = cuv_band_matrix_at (factor, i, i - reach);
  double rest = vector[i];

  UNROLL_BAND
  for (int k = 0; k < reach; k++)
    rest -= row[k] * vector[i - reach + k];
  vector[i] = rest;
}

/* Adds row `i` of L, times `amount`, to the entries before `i`. */
CUV_INLINE void
add_row (const CuvBandMatrix *factor, int i, int reach, double amount, double *vector)
{
  const double *row = cuv_band_matrix_at (factor, i, i - reach);

  UNROLL_BAND
  for (int k = 0; k < reach; k++)
    vector[i - reach + k] += row[k] * amount;
}

void
cuv_cholesky_solve (const CuvBandMatrix *factor, double *vector)
{
  for (int i = 0; i < factor->size; i++) {
    if (is_unrolled (factor, i))
      substitute_forwards (factor, i, UNROLLED_BAND, vector);
    else
      substitute_forwards (factor, i, MIN (i, factor->band), vector);
  }
  for (int i = 0; i < factor->size; i++)
    vector[i] *= *cuv_band_matrix_at (factor, i, i);
  for (int i = factor->size - 1; i > 0; i--) {
    if (is_unrolled (factor, i))
      add_row (factor, i, UNROLLED_BAND, -vector[i], vector);
    else
      add_row (factor, i, MIN (i, factor->band), -vector[i], vector);
  }
}
