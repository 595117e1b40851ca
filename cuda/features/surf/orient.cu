/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives each contender its rank, which is its slot in the result, and an angle if it is kept. One
 * warp handles one contender. */
#include "cuda/features/rank/list.cuh"
#include "cuda/features/surf/args.h"

namespace orient
{

constexpr int ROUNDS = (CUV_SURF_WAVELETS + WARP - 1) / WARP;

/* These fit on a multiprocessor of any GPU, with 64 registers for each thread. */
constexpr int MIN_RESIDENT_BLOCKS = 8;

/* Each of the first WINDOW_LANES lanes sums three windows, which start in its six bins. */
constexpr int WINDOWS_PER_LANE = 3, BINS_PER_LANE = 2 * WINDOWS_PER_LANE;
constexpr int WINDOW_LANES = CUV_SURF_WINDOWS / WINDOWS_PER_LANE;

/* The bins are stored from the first one of window 0 on. */
struct __align__ (16) Bins { int x[CUV_SURF_DIRECTION_BINS], y[CUV_SURF_DIRECTION_BINS]; };

CUV_DEVICE void
fill_bins (
    const CuvIntegral &integral, const CuvKeypoint &point, const CuvWavelet *wavelets, Bins &bins)
{
  const int lane = threadIdx.x % WARP;
  const float scale = cuv_surf_scale (point.size);
  CuvGradient gradients[ROUNDS];
  float weights[ROUNDS];

#pragma unroll
  for (int round = 0; round < ROUNDS; round++) {
    const CuvWavelet wavelet = wavelets[min (round * WARP + lane, CUV_SURF_WAVELETS - 1)];
    gradients[round] = cuv_surf_wavelet (&integral, point.x, point.y, scale, wavelet);
    weights[round] = wavelet.weight;
  }
  for (int i = lane; i < int (sizeof bins / sizeof (uint4)); i += WARP)
    reinterpret_cast<uint4 *> (&bins)[i] = make_uint4 (0, 0, 0, 0);
  __syncwarp ();

#pragma unroll
  for (int round = 0; round < ROUNDS; round++) {
    const unsigned bin = cuv_surf_weigh_gradient (&gradients[round], scale, weights[round]);
    const unsigned place = (bin + CUV_SURF_WINDOW_RADIUS) % CUV_SURF_DIRECTION_BINS;

    if (round * WARP + lane < CUV_SURF_WAVELETS) {
      atomicAdd (&bins.x[place], gradients[round].x);
      atomicAdd (&bins.y[place], gradients[round].y);
    }
  }
  __syncwarp ();
}

/* Sums one coordinate over the lane's windows. A window has 23 bins, so it is those of four lanes,
 * give or take a few at each end. The spare lanes repeat the first ones. */
CUV_DEVICE void
sum_windows (const int *bins, int *sums)
{
  static_assert (2 * CUV_SURF_WINDOW_RADIUS + 1 == 4 * BINS_PER_LANE - 1);
  const unsigned lane = threadIdx.x % WARP % WINDOW_LANES;
  const auto ahead = [lane] (int value, int lanes) {
    return __shfl_sync (ALL_LANES, value, lane + lanes);
  };
  const int2 *own = reinterpret_cast<const int2 *> (bins + lane * BINS_PER_LANE);
  const int2 a = own[0], b = own[1], c = own[2];
  const int one_lane = a.x + a.y + b.x + b.y + c.x + c.y;
  const int two_lanes = one_lane + ahead (one_lane, 1);
  const int four_lanes = two_lanes + ahead (two_lanes, 2);

  sums[0] = four_lanes - ahead (c.y, 3);
  sums[1] = four_lanes - (a.x + a.y) + ahead (a.x, 4);
  sums[2] = four_lanes - (a.x + a.y + b.x + b.y) + ahead (a.x + a.y + b.x, 4);
}

/* Finds the keypoint's orientation by the method in orientation.h. All lanes of the warp must call
 * it. Of equal windows, the first wins. */
CUV_DEVICE float
find_angle (
    const CuvIntegral &integral, const CuvKeypoint &point, const CuvWavelet *wavelets, Bins &bins)
{
  int x[WINDOWS_PER_LANE], y[WINDOWS_PER_LANE];
  CuvGradient best = {};

  fill_bins (integral, point, wavelets, bins);
  sum_windows (bins.x, x);
  sum_windows (bins.y, y);
#pragma unroll
  for (int window = 0; window < WINDOWS_PER_LANE; window++) {
    if (cuv_surf_squared_length ({ x[window], y[window] }) > cuv_surf_squared_length (best))
      best = { x[window], y[window] };
  }

  const float strongest = warp_max (cuv_surf_squared_length (best));
  const int winner =
      __ffs (__ballot_sync (ALL_LANES, cuv_surf_squared_length (best) == strongest)) - 1;
  __syncwarp ();
  return __shfl_sync (ALL_LANES, cuv_surf_angle (best), winner);
}

} // namespace orient

/* The host launches this before it knows the count. If the list has overflowed or a bucket is too
 * full, it does nothing, and the host launches it again after dealing with that. */
extern "C" __global__ void
__launch_bounds__ (CUV_SURF_ORIENT_THREADS, orient::MIN_RESIDENT_BLOCKS)
    cuv_surf_rank_and_orient (const CuvSurfOrientArgs __grid_constant__ args)
{
  __shared__ orient::Bins bins[CUV_SURF_ORIENT_WARPS];
  const CuvCandidateList &list = args.list;
  const int warp = threadIdx.x / WARP;

  wait_for_previous_kernel ();
  const CuvRankReport report = list.state->report;
  if (report.found > list.capacity
      || (report.fullest_bucket > CUV_RANK_CROWDED_BUCKET && !args.sorted))
    return;

  /* The contenders' keys come first, but the list's own order is better for the cache. */
  const bool by_key = args.sorted || report.contenders < report.found;
  for (uint32_t i = blockIdx.x * CUV_SURF_ORIENT_WARPS + warp; i < report.contenders;
       i += gridDim.x * CUV_SURF_ORIENT_WARPS) {
    const uint32_t index = by_key ? list.keys[i].candidate : i;
    CuvCandidate &candidate = list.candidates[index];
    CuvKeypoint point = candidate.point;
    const uint32_t rank = args.sorted ? i : find_rank (list, { point.response, index }, false);

    if (rank < list.limit && !args.upright)
      point.angle = orient::find_angle (args.integral, point, args.wavelets, bins[warp]);
    if (threadIdx.x % WARP == 0) {
      candidate.point.angle = point.angle;
      candidate.slot = rank;
    }
  }
}
