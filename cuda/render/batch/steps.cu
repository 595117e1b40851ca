/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels that prepare a batch. */
#include "cuda/render/batch/steps.h"

CUV_DEFINE_STEP_KERNEL (cuv_batch_write, CuvWriteArgs, CUV_TEAM_THREADS)
CUV_DEFINE_EAGER_STEP_KERNEL (cuv_batch_place_quads, CuvPlaceQuadsArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_batch_place_regions, CuvPlaceRegionsArgs, CUV_TEAM_THREADS)
