/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Predicts the camera's motion after the last known frame. The velocity of each component of the
 * pose is a drift, which is its exponential moving average where that is steady, plus a shake. The
 * shake is modelled as an autoregressive process, which describes damped oscillations such as those
 * of walking. Its coefficients solve the Yule-Walker equations for running estimates of the
 * autocovariance. */
#pragma once

#include "cuda/motion/stabilize/pose.h"

#define CUV_FORECAST_ORDER 6

/* All zeros is the start of a shot. Velocities are per second. */
typedef struct {
  CuvPose mean, variance; /* of the velocity */
  CuvPose drift;
  CuvPose shake[CUV_FORECAST_ORDER]; /* of the last frames, the latest first */
  CuvPose
      covariance[CUV_FORECAST_ORDER + 1]; /* of the shake with itself that many frames earlier */
  double seconds;                         /* between the last two frames */
} CuvForecast;

/* Updates the model with one frame's motion, which took `seconds`. */
void cuv_forecast_update (CuvForecast *forecast, const CuvPose *motion, double seconds);

/* Predicts the motion over each of `count` numbers of frames, which must increase. */
void cuv_forecast_predict (
    const CuvForecast *forecast, const int *frames, int count, CuvPose *motions);
