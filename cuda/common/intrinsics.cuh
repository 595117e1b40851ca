/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Wrappers for GPU instructions, and sums across the lanes of a warp. Each instruction has a plain
 * fallback for GPUs that lack it, and for the host compiler, which builds the kernels for the
 * emulator. */
#pragma once

#include "cuda/common/inline.h"

#define CUV_DEVICE static __device__ __forceinline__

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffu;

/* An optimisation barrier. It returns its argument, but keeps the compiler from merging the sum
 * that made it with later ones, which would undo what was moved out of a loop. */
CUV_DEVICE uint32_t
keep_apart (uint32_t value)
{
#ifdef __CUDA_ARCH__
  asm("" : "+r"(value));
#endif
  return value;
}

/* Keeps the compiler from moving what depends on `value` out of a loop, where it would spill. */
CUV_DEVICE void
forget (int &value)
{
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(value));
#endif
}

/* The dp2a instruction: adds to `sum` the dot product of two 16-bit weights and two unsigned bytes.
 * HALF is 0 for the low two bytes and 1 for the high two. Weight is int16_t or uint16_t; CUDA has
 * no function for signed weights with unsigned bytes. */
template <int HALF, typename Weight>
CUV_DEVICE int
dot2 (uint32_t weights, uint32_t bytes, int sum)
{
#if __CUDA_ARCH__ >= 610
  if (Weight (-1) > 0)
    return HALF == 0 ? __dp2a_lo (weights, bytes, uint32_t (sum))
                     : __dp2a_hi (weights, bytes, uint32_t (sum));
  if (HALF == 0)
    asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
  else
    asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
  return sum;
#else
  bytes >>= 16 * HALF;
  return sum + Weight (weights) * int (bytes & 0xff)
      + Weight (weights >> 16) * int (bytes >> 8 & 0xff);
#endif
}

/* Adds the lowest COUNT bytes to `sum`, as a dot product (dp4a) with COUNT ones. */
template <int COUNT>
CUV_DEVICE uint32_t
add_bytes (uint32_t bytes, uint32_t sum)
{
#if __CUDA_ARCH__ >= 610
  return __dp4a (bytes, 0x01010101u >> 8 * (4 - COUNT), sum);
#else
  for (int i = 0; i < COUNT; i++)
    sum += bytes >> 8 * i & 0xff;
  return sum;
#endif
}

/* Starts an asynchronous copy (cp.async) of 16 aligned bytes to shared memory. Many such copies can
 * be in flight without occupying registers. The rest of the 128-byte line is prefetched into L2,
 * since the next tile will need it. */
CUV_DEVICE void
start_copy_to_shared (void *shared, const void *global)
{
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;"
               :
               : "r"(unsigned (__cvta_generic_to_shared (shared))), "l"(global)
               : "memory");
#else
  *static_cast<uint4 *> (shared) = *static_cast<const uint4 *> (global);
#endif
}

/* Waits until the copies of every thread have arrived. All threads of the block must call it. */
CUV_DEVICE void
finish_copies_to_shared ()
{
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" : : : "memory");
#endif
  __syncthreads ();
}

/* A kernel whose launch sets `starts_early` must call this in every thread, before it touches
 * global memory or returns. It waits until the previous kernel's results are there. */
CUV_DEVICE void
wait_for_previous_kernel ()
{
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
}

/* Lets a kernel that starts early do so before this one has ended. */
CUV_DEVICE void
let_next_kernel_start ()
{
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

CUV_DEVICE void
prefetch_to_l2 (const void *address)
{
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#endif
}

/* Gives every lane the sum over the warp, by a butterfly reduction. */
template <typename T>
CUV_DEVICE T
warp_sum (T value)
{
#pragma unroll
  for (int distance = WARP / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync (ALL_LANES, value, distance);
  return value;
}

CUV_DEVICE float
warp_max (float value)
{
#pragma unroll
  for (int distance = WARP / 2; distance > 0; distance /= 2)
    value = fmaxf (value, __shfl_xor_sync (ALL_LANES, value, distance));
  return value;
}

/* Gives the inclusive prefix sum: the sum over this lane and all lanes below it. */
CUV_DEVICE uint32_t
warp_prefix_sum (uint32_t value)
{
#pragma unroll
  for (int distance = 1; distance < WARP; distance *= 2) {
    const uint32_t below = __shfl_up_sync (ALL_LANES, value, distance);
    if (threadIdx.x % WARP >= unsigned (distance))
      value += below;
  }
  return value;
}
