/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A step is work that is written once and runs on both back ends. It is a function for one block of
 * a grid. On a GPU the block's threads all call it. On the CPU one thread calls it, and stands in
 * for them in turn. Blocks run in any order and at the same time on both.
 *
 *   In a header:      CUV_STEP void
 *                     cuv_invert (const void *data, int block_x, int block_y)
 *                     {
 *                       const CuvInvertArgs *args = (const CuvInvertArgs *) data;
 *
 *                       CUV_FOR_THREADS (thread, CUV_INVERT_THREADS)
 *                         cuv_invert_pixel (args, block_x * CUV_INVERT_THREADS + thread, block_y);
 *                     }
 *   In a .cu file:    CUV_DEFINE_STEP_KERNEL (cuv_invert, CuvInvertArgs, CUV_INVERT_THREADS)
 *   On the host:      CUV_RUN_STEP (stream, cuv_invert, blocks_x, blocks_y, CUV_INVERT_THREADS,
 *                         args, error), from cuda/runtime/step.h
 *
 * A step whose threads work together uses team.h, and declares their memory with CUV_SHARED. */
#pragma once

#include "cuda/common/inline.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names to declare. */
#ifdef __cplusplus
#include "cuda/common/intrinsics.cuh"

#define CUV_STEP CUV_INLINE
#define CUV_SHARED __shared__
#define CUV_FOR_THREADS(thread, threads) for (int thread = threadIdx.x, once = 1; once; once = 0)

#define CUV_DEFINE_STEP_KERNEL(step, Args, threads)      \
  extern "C" __global__ void __launch_bounds__ (threads) \
      step##_kernel (const Args __grid_constant__ args)  \
  {                                                      \
    wait_for_previous_kernel ();                         \
    step (&args, blockIdx.x, blockIdx.y);                \
  }

/* For a step of a few blocks that calls CUV_WAIT_FOR_PREVIOUS_STEP() itself, before it touches
 * global memory. Consecutive steps of this kind overlap up to that call. */
#define CUV_WAIT_FOR_PREVIOUS_STEP() wait_for_previous_kernel ()
#define CUV_DEFINE_EAGER_STEP_KERNEL(step, Args, threads) \
  extern "C" __global__ void __launch_bounds__ (threads)  \
      step##_kernel (const Args __grid_constant__ args)   \
  {                                                       \
    let_next_kernel_start ();                             \
    step (&args, blockIdx.x, blockIdx.y);                 \
  }
#else
/* The CPU calls a step through a pointer, so it cannot always be inlined. */
#define CUV_STEP static inline
#define CUV_SHARED
#define CUV_WAIT_FOR_PREVIOUS_STEP()
#define CUV_FOR_THREADS(thread, threads) for (int thread = 0; thread < (threads); thread++)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */
