/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/homography/equations.h"

#include <string.h>

#include "cuda/common/cholesky.h"

#define N CUV_UNKNOWNS

/* A model is simplified only if its uncertainty is above this many frame pixels. This and the next
 * were chosen by hand, and are tested by tests/kernels/maths.c and registration-cases. */
#define MAX_CERTAIN_PIXELS 0.7

/* A simpler model is rejected if chi-square rises by this much for each parameter removed.
 * Independent errors would give 1 on average, but those of neighbouring points are correlated. */
#define MAX_CHI_SQUARE 8

/* The data cannot rule out the general model's own uncertainty, nor the change that simplifying
 * makes. But scenes tend to be simple, so this share of both counts. Tested by
 * registration-uncertainty. */
#define MODEL_ERROR_SHARE 0.5

/* For each model, a basis of the changes of `h` that it allows. Direction i adds 1 to h[first[i]],
 * and sign[i] to h[second[i]]. */
typedef struct {
  int size, first[N], second[N];
  double sign[N];
} Subspace;

static const Subspace subspaces[] = {
  [CUV_MOTION_TRANSLATION] = { 2, { 2, 5 } },
  [CUV_MOTION_SIMILARITY] = { 4, { 2, 5, 0, 3 }, { [2] = 4, [3] = 1 }, { [2] = 1, [3] = -1 } },
  [CUV_MOTION_AFFINE] = { 6, { 0, 1, 2, 3, 4, 5 } },
  [CUV_MOTION_HOMOGRAPHY] = { 8, { 0, 1, 2, 3, 4, 5, 6, 7 } },
};

static const double identity[N] = { 1, 0, 0, 0, 1 };

static double
dot (const double *a, const double *b)
{
  double sum = 0;

  for (int i = 0; i < N; i++)
    sum += a[i] * b[i];
  return sum;
}

static void
multiply (const double (*matrix)[N], const double *vector, double *product)
{
  for (int i = 0; i < N; i++)
    product[i] = dot (matrix[i], vector);
}

static double
project (const Subspace *space, int direction, const double *vector)
{
  return vector[space->first[direction]]
      + space->sign[direction] * vector[space->second[direction]];
}

/* Normal equations, reduced to one motion's unknowns and factored. */
typedef struct {
  const Subspace *space;
  double values[N * N];
  CuvBandMatrix factor;
} System;

static gboolean
system_init (System *self, CuvMotion motion, const double (*normal)[N])
{
  const Subspace *space = self->space = &subspaces[motion];

  self->factor = (CuvBandMatrix){ self->values, space->size, space->size - 1 };
  for (int i = 0; i < space->size; i++) {
    for (int j = 0; j <= i; j++) {
      *cuv_band_matrix_at (&self->factor, i, j) = project (space, j, normal[space->first[i]])
          + space->sign[i] * project (space, j, normal[space->second[i]]);
    }
  }
  return cuv_cholesky_factor (&self->factor);
}

static void
system_solve (const System *self, const double *right, double *change)
{
  const Subspace *space = self->space;
  const int size = space->size;
  double amount[N];

  for (int i = 0; i < size; i++)
    amount[i] = project (space, i, right);
  cuv_cholesky_solve (&self->factor, amount);
  memset (change, 0, N * sizeof *change);
  for (int i = 0; i < size; i++) {
    change[space->first[i]] += amount[i];
    change[space->second[i]] += space->sign[i] * amount[i];
  }
}

CuvMatrix
cuv_normalization_get_matrix (const CuvNormalization *self, const double *h)
{
  const double rows[3][3] = { { h[0], h[1], h[2] }, { h[3], h[4], h[5] }, { h[6], h[7], 1 } };
  const double centre[] = { self->reference.x, self->reference.y, 0 };
  double scaled[3][3];
  CuvMatrix matrix;

  for (int row = 0; row < 3; row++) {
    const double unit = row < 2 ? 1 : self->scale;

    scaled[row][0] = rows[row][0] * unit;
    scaled[row][1] = rows[row][1] * unit;
    scaled[row][2] = rows[row][2] * unit / self->scale - scaled[row][0] * self->frame.x
        - scaled[row][1] * self->frame.y;
  }
  for (int i = 0; i < 9; i++)
    matrix.m[i] = scaled[i / 3][i % 3] + centre[i / 3] * scaled[2][i % 3];
  return matrix;
}

/* Propagates the covariance of `h` to each corner, and from there back into the frame. */
static double
measure_uncertainty (const System *system, const CuvNormalization *normalization, const double *h,
    const CuvOverlap *overlap)
{
  const CuvMatrix matrix = { { h[0], h[1], h[2], h[3], h[4], h[5], h[6], h[7], 1 } };
  double variance = 0;

  for (int i = 0; i < overlap->n_corners; i++) {
    const double x = (overlap->corner[i].x - normalization->frame.x) * normalization->scale;
    const double y = (overlap->corner[i].y - normalization->frame.y) * normalization->scale;
    const double w = cuv_matrix_apply (&matrix, x, y).w;
    const CuvPoint to = cuv_matrix_move (&matrix, (CuvPoint){ x, y });
    const CuvJacobian back =
        cuv_jacobian_invert (cuv_matrix_get_jacobian (&matrix, (CuvPoint){ x, y }));

    for (int axis = 0; axis < 2; axis++) {
      const double a = (axis ? back.yx : back.xx) / w, b = (axis ? back.yy : back.xy) / w;
      const double c = -(a * to.x + b * to.y);
      const double gradient[N] = { a * x, a * y, a, b * x, b * y, b, c * x, c * y };
      double solved[N];

      system_solve (system, gradient, solved);
      variance += dot (gradient, solved);
    }
  }
  return sqrt (variance / overlap->n_corners) / normalization->scale;
}

/* Returns the best fit within `motion`, and sets *chi_square to its increase over self->h. */
static CuvFit
constrain (
    const CuvEquations *self, CuvMotion motion, const CuvOverlap *overlap, double *chi_square)
{
  double h[N], offset[N], weighted[N];
  System system;

  *chi_square = 0;
  if (!system_init (&system, motion, self->information))
    return (
        CuvFit){ cuv_normalization_get_matrix (&self->normalization, self->h), motion, INFINITY };

  for (int i = 0; i < N; i++)
    offset[i] = self->h[i] - identity[i];
  multiply (self->information, offset, weighted);
  for (int i = 0; i < N; i++)
    weighted[i] += self->pull[i];
  system_solve (&system, weighted, h);
  for (int i = 0; i < N; i++) {
    h[i] += identity[i];
    offset[i] = self->h[i] - h[i];
  }
  multiply (self->information, offset, weighted);
  *chi_square = dot (offset, weighted) + 2 * dot (offset, self->pull);

  const double uncertainty = measure_uncertainty (&system, &self->normalization, h, overlap);
  return (CuvFit){ cuv_normalization_get_matrix (&self->normalization, h), motion,
    isnan (uncertainty) ? INFINITY : uncertainty };
}

CuvFit
cuv_equations_choose (const CuvEquations *self, CuvMotion motion, const CuvOverlap *overlap)
{
  double base_chi_square, chi_square;
  const CuvFit general = constrain (self, motion, overlap, &base_chi_square);
  CuvFit fit = general;

  while (fit.uncertainty > MAX_CERTAIN_PIXELS && fit.motion > CUV_MOTION_TRANSLATION) {
    const CuvFit simpler = constrain (self, fit.motion - 1, overlap, &chi_square);
    const int removed = subspaces[motion].size - subspaces[simpler.motion].size;

    if (!(chi_square - base_chi_square < MAX_CHI_SQUARE * removed))
      break;
    fit = simpler;
  }
  if (fit.motion != motion) {
    const double change = cuv_matrices_get_distance (
        &fit.matrix, &general.matrix, overlap->corner, overlap->n_corners);

    fit.model_error = MODEL_ERROR_SHARE * hypot (general.uncertainty, change);
  }
  return fit;
}
