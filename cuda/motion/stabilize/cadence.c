/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/stabilize/cadence.h"

#include <math.h>
#include <string.h>

enum { WINDOW = CUV_CADENCE_WINDOW, HALF = WINDOW / 2 };

/* A new period is adopted when it differs from the old by this factor. A smaller error only changes
 * the time constant of the smoothing a little. The constants here were chosen by hand, and
 * tests/motion/stabilize-path.c guards them with uneven timestamps and a change of rate. */
#define NEW_RATE_FACTOR 1.4

/* Seconds. Without a declared rate, two frames that arrive together must not set the period. */
#define MIN_FIRST_PERIOD (1.0 / 60)

/* Timestamps are often rounded to a millisecond. */
#define ROUNDING_SECONDS 0.0011

/* Whenever the interval changes, the trust changes by -1 to 1, according to whether the timestamps
 * or even spacing predict the picture's shift better. Errors below NOISE_PIXELS count little.
 * WHOLE_STEP_TRUST is added if both intervals are whole numbers of periods, as a sensor's mostly
 * are, and OTHER_STEP_TRUST if not. */
#define NOISE_PIXELS 0.3
#define WHOLE_STEP_TRUST 0.4
#define OTHER_STEP_TRUST (-0.5)

/* The timestamps are followed above MIN_TRUST. The trust stays between -MAX_DISTRUST and MAX_TRUST.
 * While negative, it is multiplied by DISTRUST_DECAY at each unchanged interval. */
#define MIN_TRUST 0.2
#define MAX_TRUST 1.5
#define MAX_DISTRUST 5
#define DISTRUST_DECAY 0.95

static double
get_mean_of_half (const double *seconds)
{
  double sum = 0;

  for (int i = 0; i < HALF; i++)
    sum += seconds[i];
  return sum / HALF;
}

static void
start (CuvCadence *self, double nominal_period, double stamped_seconds)
{
  *self = (CuvCadence){ .nominal_period = nominal_period };
  self->period = nominal_period > 0 ? nominal_period : fmax (stamped_seconds, MIN_FIRST_PERIOD);
  self->stamped = self->period;
  for (int i = 0; i < WINDOW; i++)
    self->recent[i] = self->period;
}

static void
update_period (CuvCadence *self, double stamped_seconds)
{
  memmove (self->recent + 1, self->recent, (WINDOW - 1) * sizeof *self->recent);
  self->recent[0] = stamped_seconds;

  /* Both halves must agree. Frames that arrive in bursts leave a mean unchanged, unlike a median,
   * and a single long interval changes only one half. */
  const double newer = get_mean_of_half (self->recent);
  const double older = get_mean_of_half (self->recent + HALF);

  if (fmin (newer, older) > self->period * NEW_RATE_FACTOR
      || fmax (newer, older) < self->period / NEW_RATE_FACTOR)
    self->period = fmax (newer, self->nominal_period);
}

/* The squared distance from a shift to the one that the last frame's velocity would give. */
static double
get_prediction_error (const CuvCadence *self, CuvPoint shift, double time_ratio)
{
  const double x = shift.x - time_ratio * self->shift.x, y = shift.y - time_ratio * self->shift.y;

  return x * x + y * y;
}

static void
update_trust (CuvCadence *self, CuvPoint shift, double stamped, gboolean is_whole)
{
  const double if_even = get_prediction_error (self, shift, 1);
  const double if_stamped = get_prediction_error (self, shift, stamped / self->stamped);

  if (stamped == self->stamped) {
    self->trust *= self->trust < 0 ? DISTRUST_DECAY : 1;
    return;
  }
  self->trust += (if_even - if_stamped) / (if_even + if_stamped + NOISE_PIXELS * NOISE_PIXELS)
      + (is_whole && self->was_whole ? WHOLE_STEP_TRUST : OTHER_STEP_TRUST);
  self->trust = CLAMP (self->trust, -MAX_DISTRUST, MAX_TRUST);
}

double
cuv_cadence_advance (CuvCadence *self, double nominal_period, double stamped_seconds,
    gboolean follows_gap, const CuvPoint *shift)
{
  if (self->period == 0 || nominal_period != self->nominal_period)
    start (self, nominal_period, stamped_seconds);

  const double unit = nominal_period > 0 ? nominal_period : self->period;
  const double whole = fmax (round (stamped_seconds / unit), 1) * unit;
  const gboolean is_whole = fabs (stamped_seconds - whole) <= ROUNDING_SECONDS;
  const double stamped = is_whole                                  ? whole
      : fabs (stamped_seconds - self->stamped) <= ROUNDING_SECONDS ? self->stamped
                                                                   : stamped_seconds;

  if (follows_gap) {
    self->has_shift = FALSE;
    return fmax (round (stamped_seconds / self->period), 1) * self->period;
  }

  update_period (self, stamped_seconds);
  if (shift && self->has_shift)
    update_trust (self, *shift, stamped, is_whole);
  self->has_shift = shift != NULL;
  self->shift = shift ? *shift : (CuvPoint){ 0 };
  self->stamped = stamped;
  self->was_whole = is_whole;
  return self->trust > MIN_TRUST ? stamped : self->period;
}
