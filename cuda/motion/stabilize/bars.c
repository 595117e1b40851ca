/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand, and are tested by deshake-cases. Lengths are in the samples in
 * which the bars were measured. */
#include "cuda/motion/stabilize/bars.h"

/* Widths that differ by no more are the same. An encoder blurs a bar's edge by about this much. */
#define SAME_WIDTH 2

/* A plain edge that is not sharp is a bar if its width stays the same while the picture moves by
 * this much. */
#define CONFIRMING_TRAVEL 3

#define MIN_WIDTH 4

static void
update_pair (CuvBarPair *self, double first, double second, gboolean is_sharp, double shift,
    double sample, int length)
{
  const double tolerance = SAME_WIDTH * sample;
  const double narrower = fmin (first, second), wider = fmax (first, second);

  /* A dark part of the picture widens a bar, and a subtitle narrows one of the two. */
  if (narrower < self->width - tolerance && fabs (wider - self->width) > tolerance)
    self->width = 0;

  if (!(narrower >= MIN_WIDTH * sample && wider - narrower <= tolerance
          && 2 * wider < length - 4 * tolerance)) {
    self->candidate = 0;
  } else if (fabs (narrower - self->candidate) > sample) {
    self->candidate = narrower;
    self->travel = 0;
  }
  self->travel += shift;
  if (self->candidate > self->width + tolerance
      && (is_sharp || fabs (self->travel) >= CONFIRMING_TRAVEL * sample))
    self->width = floor (self->candidate);
}

void
cuv_shot_bars_update (CuvShotBars *self, const CuvLocalMotion *local, CuvPoint shift, CuvSize size)
{
  const CuvBars bars = local->bars;

  update_pair (&self->sides, bars.left, bars.right, local->sharp_sides, shift.x, local->sample_size,
      size.width);
  update_pair (&self->ends, bars.top, bars.bottom, local->sharp_ends, shift.y, local->sample_size,
      size.height);
  self->uncertainty = 2 * SAME_WIDTH * local->sample_size;
}
