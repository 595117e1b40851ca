/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel that compares what does not repeat. */
#include "cuda/motion/periods/difference.h"

CUV_DEFINE_STEP_KERNEL (cuv_periods_compare, CuvDifferenceArgs, CUV_TEAM_THREADS)
