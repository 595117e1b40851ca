/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses among the kernels that blend certain formats faster than blend.h does. Private to
 * cuda/render/stitch/. */
#pragma once

#include "cuda/common/image.h"
#include "cuda/geometry/cameras.h"

/* Returns the kernel's name, or NULL. They take CuvStitchBlendArgs, and use the linear filter. */
const char *cuv_stitch_choose_tuned_kernel (
    const CuvImage *dst, const CuvImage *frames, CuvCameraSet cameras);
