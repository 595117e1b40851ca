/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cuv_light_convert() for a run. */
#pragma once

#include "cuda/render/warp/cpu/run.h"

/* Of the three colours, only those in the mask `reads` are given. Returns the channels that there
 * are afterwards. */
unsigned cuv_run_convert_light (
    const CuvLightCurve *curve, unsigned reads, CuvRunFloats values[CUV_MAX_CHANNELS]);
