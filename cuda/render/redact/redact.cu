/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels that hide regions. */
#include "cuda/render/redact/cells.h"

CUV_DEFINE_STEP_KERNEL (cuv_redact_average, CuvRedactArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_redact_paint, CuvRedactArgs, CUV_TEAM_THREADS)
