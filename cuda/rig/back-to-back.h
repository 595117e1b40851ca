/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Calibrates two fisheyes that stand back to back, as in a 360 camera. They share only a thin and
 * blurred annulus along their rims, in which features are too few. So both annuli are unwrapped and
 * correlated directly, in segments, and the lenses are fitted to where the segments match. It runs
 * on the host. */
#pragma once

#include "cuda/rig/luma-copy.h"
#include "cuda/rig/rig.h"

/* A copy with this many samples across each circle is enough. */
#define CUV_BACK_TO_BACK_SIDE 1024

/* The cameras have their rims, and get equidistant lenses and rotations. The two copies may be the
 * same. Without a clear match, it returns FALSE and gives a typical camera's values. */
gboolean cuv_back_to_back_calibrate (
    const CuvLumaCopy *const luma[2], CuvRigCamera *const cameras[2]);
