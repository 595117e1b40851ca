/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The shape of a rectangle in a picture: its true aspect ratio, width over height. */
#pragma once

#include "cuda/geometry/lens.h"

/* Estimates the shape of a rectangle seen in perspective, from the right angle between its sides,
 * as in Zhang and He, "Whiteboard scanning and image enhancement" (2007). `square` maps the unit
 * square to its corners, in the ideal picture if there is a lens. Without one, the principal point
 * is taken to be the centre of the frame. */
double cuv_estimate_shape (
    const CuvMatrix *square, const CuvLens *lens, CuvSize frame, double pixel_aspect);
