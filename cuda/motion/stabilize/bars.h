/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides whether a shot has letterbox or pillarbox bars. Uniform edges count as bars if they are
 * equally wide on opposite sides, and either end in a straight line or have stood still while the
 * picture moved. */
#pragma once

#include "cuda/geometry/geometry.h"
#include "cuda/motion/flow/local-motion.h"

/* The bars on two opposite sides. Lengths are in pixels. */
typedef struct {
  double width; /* of each; 0 for none */

  /*< private >*/
  double candidate,
      travel; /* a width that is not confirmed, and the picture's shift since it began */
} CuvBarPair;

/* Initialise it to zeros. */
typedef struct {
  CuvBarPair sides, ends; /* left and right; top and bottom */
  double uncertainty;     /* by how much the true bars may be wider */
} CuvShotBars;

/* Takes a frame's local motion, and its centre's shift since the frame before. */
void cuv_shot_bars_update (
    CuvShotBars *self, const CuvLocalMotion *local, CuvPoint shift, CuvSize size);
