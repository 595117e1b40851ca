/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets the threads of a step (step.h) work together. A team is a block of threads on
 * the GPU, and a single thread on the CPU. All of its members must reach each barrier and sum. */
#pragma once

#include "cuda/common/step.h"

#define CUV_TEAM_THREADS 128
#define CUV_TEAM_MAX_SUMS 16

/* CUV_TEAM_SIZE is the number of members. A member that sums over many items takes CUV_LANES of
 * them at a time, with a sum for each lane, which a CPU vectorises. */
#ifdef __cplusplus
#define CUV_TEAM_SIZE CUV_TEAM_THREADS
#define CUV_LANES 1
#define CUV_FOR_LANES(lane) for (int lane = 0; lane < 1; lane++)

#define CUV_TEAM_FOR(i, count) for (int i = threadIdx.x; i < (count); i += CUV_TEAM_THREADS)

/* The same over a table whose number of columns divides the team. A CPU vectorises the columns, so
 * no column may depend on another. */
#define CUV_TEAM_FOR_TABLE(row, rows, column, columns)                                    \
  for (int row = threadIdx.x / (columns), column = threadIdx.x % (columns); row < (rows); \
       row += CUV_TEAM_THREADS / (columns))

CUV_INLINE bool
cuv_team_is_leader ()
{
  return threadIdx.x == 0;
}

CUV_INLINE void
cuv_team_barrier ()
{
  __syncthreads ();
}

/* Whether it holds for any member. It is also a barrier. */
CUV_INLINE bool
cuv_team_any (bool condition)
{
  return __syncthreads_or (condition);
}

/* Replaces each member's two bit masks by their bitwise OR over the block. It is also a barrier,
 * and may be called once in a kernel. */
CUV_INLINE void
cuv_team_unite (uint32_t *first, uint32_t *second)
{
  __shared__ uint32_t parts[WARP][2];
  uint32_t sets[2] = { *first, *second };

  CUV_UNROLL
  for (int i = 0; i < 2; i++) {
#if __CUDA_ARCH__ >= 800
    sets[i] = __reduce_or_sync (ALL_LANES, sets[i]);
#else
    for (int distance = WARP / 2; distance > 0; distance /= 2)
      sets[i] |= __shfl_xor_sync (ALL_LANES, sets[i], distance);
#endif
    if (threadIdx.x % WARP == 0)
      parts[threadIdx.x / WARP][i] = sets[i];
  }
  __syncthreads ();
  for (unsigned i = 0; i < blockDim.x / WARP; i++) {
    *first |= parts[i][0];
    *second |= parts[i][1];
  }
}

/* Replaces each member's values by the team's totals, which are added in a fixed order. It is also
 * a barrier. */
CUV_INLINE void
cuv_team_sum (float *values, int count)
{
  constexpr int GROUPS = CUV_TEAM_THREADS / CUV_TEAM_MAX_SUMS;
  /* The odd length puts the rows in different banks. */
  __shared__ float parts[CUV_TEAM_MAX_SUMS][CUV_TEAM_THREADS + 1];
  __shared__ float totals[CUV_TEAM_MAX_SUMS][GROUPS];
  const int row = threadIdx.x % CUV_TEAM_MAX_SUMS, group = threadIdx.x / CUV_TEAM_MAX_SUMS;

  CUV_UNROLL
  for (int i = 0; i < count; i++)
    parts[i][threadIdx.x] = values[i];
  __syncthreads ();

  if (row < count) {
    float total = 0;
    CUV_UNROLL
    for (int i = 0; i < CUV_TEAM_MAX_SUMS; i++)
      total += parts[row][group * CUV_TEAM_MAX_SUMS + i];
    totals[row][group] = total;
  }
  __syncthreads ();

  CUV_UNROLL
  for (int i = 0; i < count; i++) {
    values[i] = 0;
    CUV_UNROLL
    for (int k = 0; k < GROUPS; k++)
      values[i] += totals[i][k];
  }
}
#else
#define CUV_TEAM_SIZE 1
#define CUV_LANES 4

#ifdef __clang__
#define CUV_INDEPENDENT _Pragma ("clang loop vectorize(assume_safety)")
#else
#define CUV_INDEPENDENT _Pragma ("GCC ivdep")
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names to declare. */
#define CUV_FOR_LANES(lane) CUV_INDEPENDENT for (int lane = 0; lane < CUV_LANES; lane++)
#define CUV_TEAM_FOR(i, count) for (int i = 0; i < (count); i++)
#define CUV_TEAM_FOR_TABLE(row, rows, column, columns) \
  for (int row = 0; row < (rows); row++)               \
  CUV_INDEPENDENT for (int column = 0; column < (columns); column++)
/* NOLINTEND(bugprone-macro-parentheses) */
#define cuv_team_is_leader() true
#define cuv_team_barrier()
#define cuv_team_any(condition) (condition)
#define cuv_team_unite(first, second)
#define cuv_team_sum(values, count)
#endif

/* Adds up the lanes of `count` sums. */
CUV_INLINE void
cuv_sum_lanes (float (*lanes)[CUV_LANES], int count, float *sums)
{
  CUV_UNROLL
  for (int i = 0; i < count; i++) {
    sums[i] = lanes[i][0];
    for (int lane = 1; lane < CUV_LANES; lane++)
      sums[i] += lanes[i][lane];
  }
}

/* The same over the whole team, for any `count`. It is a barrier. */
CUV_INLINE void
cuv_team_sum_lanes (float (*lanes)[CUV_LANES], int count, float *sums)
{
  cuv_sum_lanes (lanes, count, sums);
  CUV_UNROLL
  for (int first = 0; first < count; first += CUV_TEAM_MAX_SUMS) {
    cuv_team_sum (sums + first, cuv_clamp (count - first, 0, CUV_TEAM_MAX_SUMS));
  }
}
