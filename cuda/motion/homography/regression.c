/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/homography/regression.h"

#include "cuda/motion/homography/robust-fit.h"

#define N CUV_UNKNOWNS

static CuvMatrix
get_normalizing_matrix (CuvPoint centre, double scale)
{
  return (CuvMatrix){ { scale, 0, -scale * centre.x, 0, scale, -scale * centre.y, 0, 0, 1 } };
}

/* Finds the derivatives of the correction's parameters by those of the whole motion. In normalised
 * coordinates, the correction is the whole motion times the inverse of the start. */
static void
differentiate_correction (
    const CuvEquations *equations, const CuvMatrix *start, double (*by_parameter)[N])
{
  const CuvNormalization *normalization = &equations->normalization;
  const double *h = equations->h;
  const CuvMatrix whole = { { h[0], h[1], h[2], h[3], h[4], h[5], h[6], h[7], 1 } };
  const CuvMatrix to_reference = cuv_matrix_multiply (
      get_normalizing_matrix (normalization->reference, normalization->scale), *start);
  const CuvMatrix back =
      cuv_matrix_multiply (get_normalizing_matrix (normalization->frame, normalization->scale),
          cuv_matrix_invert (&to_reference));
  const CuvMatrix correction = cuv_matrix_multiply (whole, back);
  const double per_w = 1 / correction.m[8];

  for (int k = 0; k < N; k++) {
    const double *row = &back.m[(gsize) 3 * (k % 3)], w_change = k >= 6 ? row[2] : 0;

    for (int i = 0; i < N; i++)
      by_parameter[k][i] =
          ((i / 3 == k / 3 ? row[i % 3] : 0) - correction.m[i] * per_w * w_change) * per_w;
  }
}

/* Linearises the whole motion, not the correction, since model selection applies to the whole. */
static void
make_equations (const CuvRegression *fit, const CuvMatrix *start, const CuvMatrix *matrix,
    CuvEquations *equations)
{
  const CuvPoint in_reference = { fit->centre_u, fit->centre_v };
  const CuvMatrix inverse = cuv_matrix_invert (matrix);
  const CuvPoint centre = cuv_matrix_move (&inverse, in_reference);
  const CuvJacobian j = cuv_matrix_get_jacobian (matrix, centre);
  const double unit = cuv_matrix_apply (matrix, centre.x, centre.y).w * fit->scale;
  double by_parameter[N][N];

  /* Scale the stated precisions by the reduced chi-square. A point counts as 1.5 equations: an edge
   * gives 1 and a corner 2. The added 1s keep a fit to few points from looking exact. */
  const double variance =
      (fit->sums[CUV_FIT_CHI_SQUARE] + 1) / (MAX (1.5 * fit->sums[CUV_FIT_WEIGHT] - N, 0) + 1);

  *equations = (CuvEquations){ { centre, in_reference, fit->scale },
    { j.xx, j.xy, 0, j.yx, j.yy, 0, matrix->m[6] / unit, matrix->m[7] / unit } };
  differentiate_correction (equations, start, by_parameter);
  for (int row = 0; row < N; row++) {
    for (int i = 0; i < N; i++) {
      double product = 0;

      for (int k = 0; k < N; k++)
        product += by_parameter[row][k] * fit->sums[cuv_fit_get_sum_index (k, i)];
      for (int column = 0; column < N; column++)
        equations->information[row][column] += product / variance * by_parameter[column][i];
      equations->pull[row] += by_parameter[row][i] * fit->sums[CUV_FIT_RIGHT + i] / variance;
    }
  }
}

CuvMatrix
cuv_regression_finish (const CuvRegression *fit, const CuvMatrix *start, CuvEquations *equations)
{
  const CuvPoint centre = { fit->centre_u, fit->centre_v };
  double h[N] = { 1, 0, 0, 0, 1 };

  for (int i = 0; i < N; i++)
    h[i] += fit->change[i];

  const CuvMatrix correction =
      cuv_normalization_get_matrix (&(CuvNormalization){ centre, centre, fit->scale }, h);
  const CuvMatrix matrix = cuv_matrix_chain (start, &correction);

  if (equations)
    make_equations (fit, start, &matrix, equations);
  return matrix;
}

CuvMatrix
cuv_regress (const CuvCorrespondence *points, int count, const CuvRegressionParams *params,
    float *residuals, CuvEquations *equations)
{
  g_autofree CuvFitGroup *groups = g_new (CuvFitGroup, CUV_FIT_GROUPS (count));
  CuvRegression fit;

  cuv_fit_robustly (points, count, params, groups, &fit, residuals);
  return cuv_regression_finish (&fit, &params->start, equations);
}
