/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Ranks each contender, and writes those that are kept to the result, with their descriptors. One
 * warp handles one contender. */
#include "cuda/features/rank/list.cuh"
#include "cuda/features/sift/args.h"
#include "cuda/features/sift/descriptor.h"
#include "cuda/features/sift/walk.cuh"

namespace describe
{

/* Neighbouring lanes mostly add to the same bins, and atomics on one word are serialised. So there
 * are several copies of each sum. */
constexpr int COPIES = 2, WORDS = CUV_SIFT_SUMS * COPIES;
constexpr int BINS_PER_LANE = CUV_SIFT_DESCRIPTOR_SIZE / WARP;

struct __align__ (16) Sums { int word[WORDS]; };

CUV_DEVICE void
fill_sums (const CuvSiftSite &site, float angle, bool root, Sums &sums)
{
  const int lane = threadIdx.x % WARP;
  const CuvSiftLattice lattice = cuv_sift_lay_lattice (&site, angle, root);

  for (int i = lane; i < WORDS / 4; i += WARP)
    reinterpret_cast<int4 *> (sums.word)[i] = {};
  __syncwarp ();

  walk_grid (lattice.columns, lattice.rows, [&] (int column, int row) {
    CuvSiftSample sample;

    if (cuv_sift_take_sample (&site, &lattice, column, row, &sample))
      cuv_sift_add_sample (&sample, sums.word + lane % COPIES, COPIES);
  });
  __syncwarp ();
}

CUV_DEVICE void
write_descriptor (const Sums &sums, bool root, float *descriptor)
{
  const int lane = threadIdx.x % WARP;
  float bins[BINS_PER_LANE], squares = 0, sum = 0;

#pragma unroll
  for (int i = 0; i < BINS_PER_LANE; i++) {
    bins[i] = cuv_sift_total_bin (sums.word, COPIES, i * WARP + lane);
    squares += bins[i] * bins[i];
  }
  squares = warp_sum (squares);
#pragma unroll
  for (int i = 0; i < BINS_PER_LANE; i++)
    sum += bins[i] = cuv_sift_square_bin (cuv_sift_cap_bin (bins[i], squares), root);
  sum = warp_sum (sum);
#pragma unroll
  for (int i = 0; i < BINS_PER_LANE; i++)
    descriptor[i * WARP + lane] = cuv_sift_finish_bin (bins[i], sum);
}

} // namespace describe

extern "C" __global__ void
__launch_bounds__ (CUV_SIFT_KEYPOINT_WARPS *WARP)
    cuv_sift_describe_keypoints (const CuvSiftDescribeArgs __grid_constant__ args)
{
  __shared__ describe::Sums sums[CUV_SIFT_KEYPOINT_WARPS];
  const CuvSiftFrame &frame = args.frame;
  const int warp = threadIdx.x / WARP;
  const uint32_t place = blockIdx.x * CUV_SIFT_KEYPOINT_WARPS + warp;

  wait_for_previous_kernel ();
  if (place >= args.contenders)
    return;

  const uint32_t index = args.by_key ? frame.list.keys[place].candidate : place;
  const CuvKeypoint point = frame.list.candidates[index].point;
  const uint32_t rank =
      args.sorted ? place : find_rank (frame.list, { point.response, index }, true);

  if (rank >= frame.list.limit)
    return;
  if (threadIdx.x % WARP == 0)
    args.keypoints[rank] = point;
  if (!args.descriptors)
    return;
  describe::fill_sums (cuv_sift_locate (&frame.space, &frame.params, &point), point.angle,
      frame.params.root, sums[warp]);
  describe::write_descriptor (
      sums[warp], frame.params.root, args.descriptors + rank * CUV_SIFT_DESCRIPTOR_SIZE);
}
