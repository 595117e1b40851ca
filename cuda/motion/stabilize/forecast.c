/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/stabilize/forecast.h"

#include <string.h>

#define ORDER CUV_FORECAST_ORDER

/* The time constants of the moving averages for the mean velocity and the autocovariance. Longer
 * ones are less noisy, and adapt more slowly. The constants here were fitted with those of plan.c.
 */
#define DRIFT_SECONDS 1.05
#define COVARIANCE_SECONDS 10.0

/* The drift is the mean velocity, shrunk towards 0 by this many times the velocity's variance
 * around it. So a pan is expected to go on, and the wandering of a hand to turn back. */
#define DRIFT_SHRINKAGE 3
#define VARIANCE_SECONDS 0.95

/* Multiplies the autocorrelation once for each frame of lag, so that a predicted shake decays. */
#define DAMPING 0.997

/* The share of white noise that is added to the variance, which keeps the fit well conditioned. */
#define RIDGE 0.001

/* The shake is predicted for at most this many frames, which bounds the cost. */
#define MAX_FRAMES 20

void
cuv_forecast_update (CuvForecast *self, const CuvPose *motion, double seconds)
{
  const double drift_gain = -expm1 (-seconds / DRIFT_SECONDS);
  const double variance_gain = -expm1 (-seconds / VARIANCE_SECONDS);
  const double kept = exp (-seconds / COVARIANCE_SECONDS);
  CuvPose shake = cuv_pose_scale (*motion, 1 / seconds);
  double weight = 1;

  for (int i = 0; i < CUV_POSE_SIZE; i++) {
    const double deviation = shake.value[i] - self->mean.value[i];
    const double mean = self->mean.value[i] += drift_gain * deviation;
    const double variance = self->variance.value[i] +=
        variance_gain * (deviation * deviation - self->variance.value[i]);

    shake.value[i] -= self->drift.value[i];
    self->drift.value[i] =
        mean * (mean * mean / (mean * mean + DRIFT_SHRINKAGE * variance + 1e-30));
  }
  for (int lag = 0; lag <= ORDER; lag++) {
    const CuvPose *earlier = lag == 0 ? &shake : &self->shake[lag - 1];

    for (int i = 0; i < CUV_POSE_SIZE; i++) {
      self->covariance[lag].value[i] =
          kept * self->covariance[lag].value[i] + weight * shake.value[i] * earlier->value[i];
    }
    /* Weighting both factors by their age is an exponential window on the signal, which keeps the
     * fitted process stable. */
    weight *= DAMPING * sqrt (kept);
  }
  memmove (&self->shake[1], &self->shake[0], (ORDER - 1) * sizeof shake);
  self->shake[0] = shake;
  self->seconds = seconds;
}

/* Solves the Yule-Walker equations of one component, by Levinson's recursion. */
static void
fit_component (const CuvForecast *self, int component, CuvPose *coefficients)
{
  double a[ORDER] = { 0 }, error = self->covariance[0].value[component] * (1 + RIDGE);

  for (int order = 0; order < ORDER && error > 1e-30; order++) {
    double rest = self->covariance[order + 1].value[component], before[ORDER];

    for (int k = 0; k < order; k++)
      rest -= a[k] * self->covariance[order - k].value[component];

    const double reflection = CLAMP (rest / error, -DAMPING, DAMPING);

    memcpy (before, a, sizeof a);
    for (int k = 0; k < order; k++)
      a[k] -= reflection * before[order - 1 - k];
    a[order] = reflection;
    error *= 1 - reflection * reflection;
  }
  for (int k = 0; k < ORDER; k++)
    coefficients[k].value[component] = a[k];
}

void
cuv_forecast_predict (const CuvForecast *self, const int *frames, int count, CuvPose *motions)
{
  CuvPose coefficients[ORDER], shake[ORDER + MAX_FRAMES], sum = { { 0 } };
  int n_predicted = 0;

  for (int i = 0; i < CUV_POSE_SIZE; i++)
    fit_component (self, i, coefficients);
  for (int k = 0; k < ORDER; k++)
    shake[ORDER - 1 - k] = self->shake[k];

  for (int i = 0; i < count; i++) {
    for (; n_predicted < MIN (frames[i], MAX_FRAMES); n_predicted++) {
      CuvPose next = { { 0 } };

      for (int k = ORDER - 1; k >= 0; k--) {
        for (int c = 0; c < CUV_POSE_SIZE; c++)
          next.value[c] += coefficients[k].value[c] * shake[n_predicted + ORDER - 1 - k].value[c];
      }
      shake[n_predicted + ORDER] = next;
      cuv_pose_add (&sum, &next, self->seconds);
    }
    motions[i] = sum;
    cuv_pose_add (&motions[i], &self->drift, frames[i] * self->seconds);
  }
}
