/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of the passes that the CPU back end runs too. */
#include "cuda/common/intrinsics.cuh"
#include "cuda/stitch/blend.h"
#include "cuda/stitch/probe.h"

#define DEFINE_PASS(pass, Args)                                     \
  extern "C" __global__ void __launch_bounds__ (CUV_STITCH_THREADS) \
      pass##_kernel (const Args __grid_constant__ args)             \
  {                                                                 \
    wait_for_previous_kernel ();                                    \
    pass (&args, blockIdx.x, blockIdx.y, threadIdx.x);              \
  }

DEFINE_PASS (cuv_stitch_make_mesh, CuvStitchMeshArgs)
DEFINE_PASS (cuv_stitch_prepare_seams, CuvPrepareSeamsArgs)
DEFINE_PASS (cuv_stitch_subtract, CuvSubtractArgs)
DEFINE_PASS (cuv_stitch_reduce, CuvReduceArgs)
DEFINE_PASS (cuv_stitch_correct, CuvCorrectArgs)
DEFINE_PASS (cuv_stitch_blend, CuvStitchBlendArgs)

extern "C" __global__ void
__launch_bounds__ (CUV_TEAM_THREADS)
    cuv_stitch_probe_kernel (const CuvProbeArgs __grid_constant__ args)
{
  wait_for_previous_kernel ();
  cuv_stitch_probe (&args, blockIdx.x);
}
