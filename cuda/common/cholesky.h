/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Solves symmetric, positive definite systems on the host, whether dense or banded. */
#pragma once

#include <glib.h>

/* The lower half of a matrix that is 0 further than `band` from its diagonal. `values` holds
 * `size` times (`band` + 1) doubles. A dense matrix has a band of `size` - 1. */
typedef struct {
  double *values;
  int size, band;
} CuvBandMatrix;

/* `column` is at most `row`, and within the band. */
static inline double *
cuv_band_matrix_at (const CuvBandMatrix *matrix, int row, int column)
{
  return &matrix->values[(gsize) (row + 1) * matrix->band + column];
}

/* Replaces the values by their factor. FALSE if the matrix is singular to within rounding. */
gboolean cuv_cholesky_factor (const CuvBandMatrix *matrix);

/* Replaces the right side in `vector` by the solution. */
void cuv_cholesky_solve (const CuvBandMatrix *factor, double *vector);
