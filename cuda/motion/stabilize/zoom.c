/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/stabilize/zoom.h"

/* The constants here were chosen by hand, with the clips of docs/accuracy.md in view. The tests of
 * the zoom in tests/motion/stabilize-path.c and test_stabilize_data.py guard them.
 *
 * The shake is the difference of two moving averages of the velocity, with these time constants. */
#define QUICK_SECONDS 0.015
#define SLOW_SECONDS 0.05

/* The margin is the distance that the shake would cover in MARGIN_SECONDS. A speed below
 * STILL_SPEED, in half frames a second, is not visible and needs none. About half of it is noise.
 */
#define MARGIN_SECONDS 0.9
#define STILL_SPEED 0.025

/* A tremor has a high speed but a small amplitude. So the margin is at most SAFETY_FACTOR times the
 * camera's excursion in the last EXCURSION_SECONDS. Beyond TREMOR_MARGIN that bound grows with the
 * square. Less than MIN_EXCURSION_SECONDS of a shot cannot tell a tremor from the start of a
 * walk. */
#define EXCURSION_SECONDS 1.0
#define MIN_EXCURSION_SECONDS 0.4
#define SAFETY_FACTOR 2
#define TREMOR_MARGIN 0.01

/* The first zoom is chosen from a few frames, which may happen to be calm, and the rate limit makes
 * a zoom that is too small slow to correct. So the first margin is scaled up if less than
 * RELIABLE_PEAK_SECONDS of the shot is known. Above STEADY_MARGIN, which a gimbal or a tripod stays
 * below, it grows with the cube of the needed margin. */
#define RELIABLE_PEAK_SECONDS 0.5
#define STEADY_MARGIN 0.035

/* The time constant with which the peak of the needed margin decays. */
#define PEAK_DECAY_SECONDS 3.0

/* Limits on the change of the zoom factor in a second. It may rise faster than it falls, since too
 * little margin is more visible than too much. The zoom approaches its goal with the time constant
 * APPROACH_SECONDS, and its rate is smoothed over RATE_SECONDS. */
#define MAX_RISE_RATE 0.02
#define MAX_FALL_RATE 0.01
#define APPROACH_SECONDS 1.0
#define RATE_SECONDS 0.25

double
cuv_zoom_get_used_margin (const CuvPose *correction, CuvPoint corner)
{
  const double roll = fabs (correction->value[CUV_POSE_ROLL]);
  const double across = fabs (correction->value[CUV_POSE_X]) + roll * corner.y;
  const double down = fabs (correction->value[CUV_POSE_Y]) + roll * corner.x;

  return fmax (across, down) / fmin (corner.x, corner.y);
}

static void
approach (CuvPose *average, CuvPose value, double gain)
{
  cuv_pose_add (&value, average, -1);
  cuv_pose_add (average, &value, gain);
}

CuvNeededMargin
cuv_shake_meter_update (CuvShakeMeter *self, const CuvPose *motion, double seconds, CuvPoint corner)
{
  const CuvPose velocity = cuv_pose_scale (*motion, 1 / seconds);

  if (!self->has_velocity)
    *self = (CuvShakeMeter){ TRUE, velocity, velocity };

  /* At a low frame rate, both averages would be the last velocity. */
  approach (&self->quick, velocity, -expm1 (-seconds / QUICK_SECONDS));
  approach (&self->slow, velocity, fmin (-expm1 (-seconds / SLOW_SECONDS), 0.5));

  CuvPose shake = self->quick;

  cuv_pose_add (&shake, &self->slow, -1);

  const double speed = cuv_zoom_get_used_margin (&shake, corner);

  self->excursion = cuv_pose_scale (self->excursion, exp (-seconds / EXCURSION_SECONDS));
  cuv_pose_add (&self->excursion, motion, 1);

  const double excursion = cuv_zoom_get_used_margin (&self->excursion, corner);

  return (CuvNeededMargin){ speed > STILL_SPEED ? MARGIN_SECONDS * (speed - STILL_SPEED / 2) : 0,
    SAFETY_FACTOR * excursion * fmax (excursion / TREMOR_MARGIN, 1) };
}

void
cuv_zoom_step (CuvZoom *self, CuvNeededMargin needed, double known_seconds, double least,
    double most, double seconds)
{
  if (self->value == 0) {
    needed.margin *= sqrt (fmax (RELIABLE_PEAK_SECONDS / known_seconds, 1));
    needed.margin *= pow (fmax (needed.margin / STEADY_MARGIN, 1), 2);
    if (known_seconds < MIN_EXCURSION_SECONDS)
      needed.bound = INFINITY;
  }
  self->needed_margin = fmax (self->needed_margin * exp (-seconds / PEAK_DECAY_SECONDS),
      fmin (fmin (needed.margin, needed.bound), 1));

  const double goal = CLAMP (1 / fmax (1 - self->needed_margin, 1 / most), least, most);
  const double rate =
      CLAMP ((goal - self->value) / APPROACH_SECONDS, -MAX_FALL_RATE, MAX_RISE_RATE);

  if (self->value == 0) {
    self->value = goal;
    return;
  }
  self->rate -= (rate - self->rate) * expm1 (-seconds / RATE_SECONDS);
  self->value = CLAMP (self->value + self->rate * fmin (seconds, RATE_SECONDS), least, most);
}
