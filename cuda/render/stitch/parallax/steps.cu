/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of the joins. */
#include "cuda/render/stitch/parallax/apply.h"
#include "cuda/render/stitch/parallax/cost.h"
#include "cuda/render/stitch/parallax/cut.h"
#include "cuda/render/stitch/parallax/match.h"
#include "cuda/render/stitch/parallax/smooth.h"

CUV_DEFINE_STEP_KERNEL (cuv_join_prepare_guide, CuvJoinFieldArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_join_prepare_fields, CuvJoinFieldArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_join_sample, CuvJoinSampleArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_join_match, CuvJoinArgs, CUV_TEAM_THREADS)
CUV_DEFINE_EAGER_STEP_KERNEL (cuv_join_rate_patches, CuvJoinArgs, CUV_TEAM_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_join_smooth, CuvJoinArgs, CUV_TEAM_THREADS)
CUV_DEFINE_EAGER_STEP_KERNEL (cuv_join_compare, CuvJoinArgs, CUV_TEAM_THREADS)
CUV_DEFINE_EAGER_STEP_KERNEL (cuv_join_weigh, CuvJoinArgs, CUV_TEAM_THREADS)
CUV_DEFINE_EAGER_STEP_KERNEL (cuv_join_cut, CuvJoinArgs, CUV_TEAM_THREADS)
CUV_DEFINE_EAGER_STEP_KERNEL (cuv_join_apply, CuvJoinFieldArgs, CUV_TEAM_THREADS)
