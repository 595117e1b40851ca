/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of the flow. */
#include "cuda/motion/flow/steps.h"

CUV_DEFINE_STEP_KERNEL (cuv_flow_coarse, CuvFlowArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_flow_fine, CuvFlowArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_flow_fit, CuvFlowFitArgs, CUV_TEAM_THREADS)
