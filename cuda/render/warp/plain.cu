/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel of the plain code, for the warps that no tuned kernel takes, and of a mesh's copy. */
#include "cuda/render/warp/mesh-copy.h"
#include "cuda/render/warp/resample.h"

CUV_DEFINE_STEP_KERNEL (cuv_warp_plain, CuvWarpGeneralArgs, CUV_WARP_THREADS)
CUV_DEFINE_STEP_KERNEL (cuv_warp_copy_mesh, CuvMeshCopyArgs, CUV_TEAM_THREADS)
