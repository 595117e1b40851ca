/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures each keypoint's shortlist in floats, and makes its pairs. */
#include "cuda/features/match/args.h"
#include "cuda/features/match/score.cuh"

namespace match
{

/* Gives each of a keypoint's lanes the two nearest that any of them has found. */
CUV_DEVICE CuvNeighbourPair
merge_neighbours (CuvNeighbourPair found)
{
#pragma unroll
  for (int distance = 1; distance < CUV_PAIR_LANES; distance *= 2) {
    const CuvNeighbour nearest = __shfl_xor_sync (ALL_LANES, found.nearest, distance),
                       second = __shfl_xor_sync (ALL_LANES, found.second, distance);
    cuv_add_neighbour (&found, nearest);
    cuv_add_neighbour (&found, second);
  }
  return found;
}

/* The candidates in a crowded shortlist vary from run to run, so only its best is used. That is the
 * nearest neighbour if it is nearer than the lower bound for all others. */
CUV_DEVICE CuvNeighbourPair
resolve_crowded (CuvNeighbour best, float least_other_distance)
{
  const CuvNeighbour others =
      cuv_make_neighbour (least_other_distance * least_other_distance, CUV_UNKNOWN_KEYPOINT);

  if (best >> 32 < others >> 32)
    return { best, others };
  return { CUV_NO_NEIGHBOUR, CUV_NO_NEIGHBOUR };
}

/* A keypoint's lanes copy its descriptor to shared memory together. */
template <int SIZE>
CUV_DEVICE const float *
share_descriptor (const float *descriptor, int size)
{
  __shared__ float4 copies[CUV_PAIR_THREADS / CUV_PAIR_LANES][SIZE / 4];
  float4 *copy = copies[threadIdx.x / CUV_PAIR_LANES];

#pragma unroll
  for (int first = 0; first < SIZE / 4; first += CUV_PAIR_LANES) {
    const int i = first + threadIdx.x % CUV_PAIR_LANES;
    if (first < size / 4)
      copy[i] = __ldg (reinterpret_cast<const float4 *> (descriptor) + i);
  }
  __syncwarp ();
  return reinterpret_cast<const float *> (copy);
}

/* The largest SIZE serves descriptors of any size. */
template <int SIZE>
CUV_DEVICE CuvNeighbourPair
measure_shortlist (const CuvMatchArgs &args, int slot, uint32_t index)
{
  const CuvPackedSet &frame = args.set[CUV_FRAME];
  const CuvShortlist list = args.shortlists[slot];
  const int size = SIZE < CUV_MAX_DESCRIPTOR_SIZE ? SIZE : frame.features.descriptor_size;
  const float *query = share_descriptor<SIZE> (frame.features.descriptors + index * size, size);
  const bool crowded = list.count > CUV_MAX_CANDIDATES;
  CuvNeighbourPair found = { CUV_NO_NEIGHBOUR, CUV_NO_NEIGHBOUR };

  /* Place -1 stands for list.best. */
#pragma unroll 1
  for (int place = int (threadIdx.x % CUV_PAIR_LANES) - (list.best != CUV_UNKNOWN_KEYPOINT);
       place < (crowded ? 0 : list.count); place += CUV_PAIR_LANES) {
    const uint32_t other =
        place < 0 ? list.best : args.candidates[slot * CUV_MAX_CANDIDATES + place];
    cuv_add_neighbour (&found,
        cuv_measure_neighbour (
            query, args.set[CUV_REFERENCE].features.descriptors + other * size, size, other));
  }
  found = merge_neighbours (found);
  if (!crowded)
    return found;
  return resolve_crowded (found.nearest,
      least_distance (__int_as_float (list.scores.second), perfect_score (frame.bias[slot]), size));
}

/* Marks a keypoint's first pair as a match, or with a ratio of 1 cancels the match. The two
 * commute, so another thread may cancel a match before it is marked. Ratio and bit start as 0. */
CUV_DEVICE void
toggle_match (const CuvMatchArgs &args, uint32_t index, float ratio)
{
  atomicMax (reinterpret_cast<int *> (&args.pairs[2 * index].ratio), __float_as_int (ratio));
  atomicXor (&args.match_bits[index / 32], 1u << index % 32);
}

/* Whichever of two claims on a reference keypoint arrives later cancels the match of the larger.
 * Every claim but the smallest is cancelled exactly once, so the order does not matter. */
CUV_DEVICE void
claim_neighbour (const CuvMatchArgs &args, CuvNeighbourPair found, uint32_t index)
{
  const CuvNeighbour claim = cuv_make_claim (found, index);
  const CuvNeighbour earlier = atomicMin (&args.claims[uint32_t (found.nearest)], claim);

  if (earlier != CUV_NO_NEIGHBOUR)
    toggle_match (args, uint32_t (earlier > claim ? earlier : claim), 1);
}

CUV_DEVICE void
store_all_but_ratio (CuvPair &to, const CuvPair &from)
{
  static_assert (sizeof (CuvPair) == 8 * sizeof (float));
  to.x = from.x;
  to.y = from.y;
  to.u = from.u;
  to.v = from.v;
  to.size_ratio = from.size_ratio;
  to.variance = from.variance;
  to.rotation = from.rotation;
}

template <int SIZE>
CUV_DEVICE void
make_pairs (const CuvMatchArgs &args)
{
  const CuvPackedSet &frame = args.set[CUV_FRAME];
  const int thread = blockIdx.x * CUV_PAIR_THREADS + threadIdx.x, lane = thread % CUV_PAIR_LANES;
  /* Lanes past the end repeat the last keypoint, since the whole warp must shuffle. */
  const int slot = min (thread / CUV_PAIR_LANES, frame.features.count - 1);
  const uint32_t index = frame.index[slot];
  const CuvKeypoint point = frame.features.keypoints[index];
  const CuvNeighbourPair found = measure_shortlist<SIZE> (args, slot, index);

  if (thread == 0)
    *args.counters = {};
  if (lane >= 2 || slot != thread / CUV_PAIR_LANES)
    return;

  const bool second = lane == 1;
  const CuvPair pair = cuv_make_pair (&point, args.set[CUV_REFERENCE].features.keypoints, found,
      second, !second && cuv_passes_ratio_test (found, args.params.max_ratio), &args.params);
  if (!cuv_pair_is_match (&pair)) {
    args.pairs[2 * index + second] = pair;
    return;
  }
  store_all_but_ratio (args.pairs[2 * index], pair);
  toggle_match (args, index, pair.ratio);
  if (args.params.one_to_one)
    claim_neighbour (args, found, index);
}

} // namespace match

extern "C" __global__ void
__launch_bounds__ (CUV_PAIR_THREADS) cuv_match_pairs_64 (const CuvMatchArgs __grid_constant__ args)
{
  match::make_pairs<64> (args);
}

extern "C" __global__ void
__launch_bounds__ (CUV_PAIR_THREADS) cuv_match_pairs_128 (const CuvMatchArgs __grid_constant__ args)
{
  match::make_pairs<128> (args);
}

extern "C" __global__ void
__launch_bounds__ (CUV_PAIR_THREADS) cuv_match_pairs_any (const CuvMatchArgs __grid_constant__ args)
{
  match::make_pairs<CUV_MAX_DESCRIPTOR_SIZE> (args);
}
