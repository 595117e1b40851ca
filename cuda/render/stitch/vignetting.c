/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand. kernels-stitch and stitch-data exercise them. */
#include "cuda/render/stitch/vignetting.h"

/* In stops, at a camera's circle: the least falloff that is evened out, the most, and the least
 * change that replaces an estimate. */
#define MIN_FALLOFF 0.08
#define MAX_FALLOFF 1.0
#define MIN_CHANGE 0.04

/* A falloff counts if it is this many standard errors. Neighbouring probes err together, so this
 * many of them count as one. */
#define SIGNIFICANCE 3
#define PROBES_PER_SAMPLE 8

/* The standard deviations of priors that the terms in r^2 and in r^4 are 0, in stops. */
#define SQUARE_PRIOR 0.6
#define FOURTH_PRIOR 0.25

void
cuv_vignetting_fit_fade (CuvVignettingFit *self, double kept)
{
  for (int i = 0; i < CUV_FALLOFF_SUMS; i++)
    self->sums[i] *= kept;
}

/* An overlap's mean ratio is its cameras' difference of exposure, and says nothing here. */
void
cuv_vignetting_fit_add (CuvVignettingFit *self, const double sums[CUV_FALLOFF_SUMS])
{
  const double weight = sums[CUV_FALLOFF_WEIGHT], *terms = sums + CUV_FALLOFF_TERMS;

  if (!(weight > 0))
    return;
  self->sums[CUV_FALLOFF_WEIGHT] += weight;
  for (int i = 0, product = CUV_FALLOFF_PRODUCTS; i < 3; i++) {
    for (int k = 0; k <= i; k++, product++)
      self->sums[product] += sums[product] - terms[i] * terms[k] / weight;
  }
}

void
cuv_vignetting_fit_solve (CuvVignettingFit *self)
{
  const double *p = self->sums + CUV_FALLOFF_PRODUCTS, weight = self->sums[CUV_FALLOFF_WEIGHT];
  double k[2] = { self->target.k[0], self->target.k[1] }, spread = 0;

  if (weight < 2 * PROBES_PER_SAMPLE)
    return;

  /* The priors' weight depends on the residuals, and they on the solution. */
  for (int round = 0; round < 3; round++) {
    const double residuals = p[5] - 2 * (k[0] * p[3] + k[1] * p[4]) + k[0] * k[0] * p[0]
        + 2 * k[0] * k[1] * p[1] + k[1] * k[1] * p[2];
    const double variance = PROBES_PER_SAMPLE * fmax (residuals / weight, 1e-5);
    const double a = p[0] + variance / (SQUARE_PRIOR * SQUARE_PRIOR);
    const double c = p[2] + variance / (FOURTH_PRIOR * FOURTH_PRIOR);
    const double determinant = a * c - p[1] * p[1];

    k[0] = (c * p[3] - p[1] * p[4]) / determinant;
    k[1] = (a * p[4] - p[1] * p[3]) / determinant;
    spread = sqrt (variance * (a + c - 2 * p[1]) / determinant);
  }

  const double falloff = k[0] + k[1];
  /* Half as much keeps an estimate that is in use, so that it does not come and go. */
  const double needed =
      (self->target.k[0] != 0 ? 0.5 : 1) * fmax (MIN_FALLOFF, SIGNIFICANCE * spread);
  const double scale = falloff > needed ? fmin (MAX_FALLOFF / falloff, 1) : 0;

  if (scale == 0
      || fabs (scale * k[0] - self->target.k[0]) + fabs (scale * k[1] - self->target.k[1])
          > MIN_CHANGE)
    self->target = (CuvVignetting){ { (float) (scale * k[0]), (float) (scale * k[1]) } };
}
