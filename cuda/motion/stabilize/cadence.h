/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Estimates the time between the exposures of consecutive frames.
 *
 * Timestamps may be the true times of a sensor whose rate changes. But they often give the time of
 * arrival, or were altered by an editor, and a path that is smooth in such times jumps from frame
 * to frame. The picture's motion decides between the two: the timestamps are followed while they
 * make the camera's velocity smoother than even spacing does. Otherwise frames are taken to be one
 * period apart, and the period changes only when a moving average of the intervals shows a large
 * and lasting change of rate. */
#pragma once

#include <glib.h>

#include "cuda/geometry/coordinates.h"

#define CUV_CADENCE_WINDOW 16

/* Initialise it to zeros. Times are in seconds. */
typedef struct {
  double period;
  double nominal_period;             /* the period that the stream declares, or 0 */
  double recent[CUV_CADENCE_WINDOW]; /* the intervals between timestamps, the newest first */

  double trust; /* a running score of how well the timestamps fit the motion */

  /* Of the last frame. */
  gboolean has_shift, was_whole;
  CuvPoint shift;
  double stamped; /* its interval by the timestamps, with their rounding undone */
} CuvCadence;

/* Returns the seconds since the previous frame. `stamped_seconds` is that time according to the
 * timestamps. If `follows_gap`, frames may be missing, and the result is a whole number of
 * periods. `shift` is how far the picture has moved, in pixels, or NULL if that is not known. */
double cuv_cadence_advance (CuvCadence *cadence, double nominal_period, double stamped_seconds,
    gboolean follows_gap, const CuvPoint *shift);
