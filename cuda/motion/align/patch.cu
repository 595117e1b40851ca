/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of alignment. */
#include "cuda/motion/align/bars.h"
#include "cuda/motion/align/patch.h"

CUV_DEFINE_STEP_KERNEL (cuv_align_patches, CuvPatchArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_align_bars, CuvBarArgs, CUV_TEAM_THREADS)
