/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shortlists the nearest neighbours of each float descriptor by brute force on the tensor cores.
 *
 * The scores of all pairs (see score.cuh) are computed twice and never stored, so memory is linear
 * in the counts. The first pass finds each query's two best scores. The second lists the few
 * descriptors within the rounding error of the second best, for pairs.cu to measure. A score
 * depends only on its two descriptors, so the order of slots and slices affects neither result. */
#include "cuda/features/match/args.h"
#include "cuda/features/match/mma.cuh"
#include "cuda/features/match/score.cuh"

namespace match
{

/* The reference descriptors that one mma instruction takes. */
constexpr int COLUMNS = 8;

/* How many blocks should fit on a multiprocessor at once. Four leave 128 registers for each thread,
 * which is too few for the code of sm_100 and later. */
#if __CUDA_ARCH__ >= 1000
constexpr int MIN_RESIDENT_BLOCKS = 3;
#else
constexpr int MIN_RESIDENT_BLOCKS = 4;
#endif

struct Span {
  int first, end;
};

CUV_DEVICE Span
slots_of (const CuvMatchArgs &args, int set, bool dark)
{
  const int bright = args.counters->blobs[set][0];

  return dark ? Span{ bright, args.set[set].features.count } : Span{ 0, bright };
}

/* A lane's quarter of a packed descriptor. */
template <int SIZE>
struct Fragment {
  uint32_t word[SIZE / 8];
};

template <int SIZE>
CUV_DEVICE Fragment<SIZE>
load_fragment (const CuvPackedSet &set, int slot)
{
  const uint4 *chunks =
      reinterpret_cast<const uint4 *> (set.packed) + slot * (SIZE / 8) + threadIdx.x % 4;
  Fragment<SIZE> fragment;

#pragma unroll
  for (int i = 0; i < SIZE / 32; i++) {
    const uint4 chunk = __ldg (chunks + 4 * i);
    fragment.word[4 * i] = chunk.x;
    fragment.word[4 * i + 1] = chunk.y;
    fragment.word[4 * i + 2] = chunk.z;
    fragment.word[4 * i + 3] = chunk.w;
  }
  return fragment;
}

/* A lane's part of the COLUMNS reference descriptors of one step, and their score_bias(). */
template <int SIZE>
struct Columns {
  Fragment<SIZE> fragment;
  float start[2];
};

/* Columns past the end repeat the last, with a bias of -INFINITY. */
template <int SIZE>
CUV_DEVICE Columns<SIZE>
load_columns (const CuvPackedSet &set, int first, int end)
{
  const int lane = threadIdx.x % WARP, own = first + lane % 4 * 2;

  return { load_fragment<SIZE> (set, min (first + lane / 4, end - 1)),
    { own < end ? __ldg (set.bias + own) : -INFINITY,
        own + 1 < end ? __ldg (set.bias + own + 1) : -INFINITY } };
}

/* A warp's queries, and the slice of the reference that it compares them with. */
template <int SIZE>
struct Tile {
  static constexpr int QUERIES = CUV_MATCH_QUERIES (SIZE);
  static constexpr int ROWS = QUERIES / 8; /* the queries of one lane, which lie 8 slots apart */

  Span queries, slice;
  Fragment<SIZE> rows[ROWS];
};

/* The slot of one of the lane's queries. It may lie past the end. */
template <int SIZE>
CUV_DEVICE int
slot_of_row (const Tile<SIZE> &tile, int row)
{
  return tile.queries.first + threadIdx.x % WARP / 4 + 8 * row;
}

/* False if the warp has nothing to compare. */
template <int SIZE>
CUV_DEVICE bool
load_tile (const CuvMatchArgs &args, Tile<SIZE> &tile)
{
  constexpr int QUERIES = Tile<SIZE>::QUERIES, BLOCK_QUERIES = QUERIES * CUV_MATCH_WARPS;
  const int bright_blocks =
      (slots_of (args, CUV_FRAME, false).end + BLOCK_QUERIES - 1) / BLOCK_QUERIES;
  const bool dark = int (blockIdx.x) >= bright_blocks;
  const Span queries = slots_of (args, CUV_FRAME, dark),
             others = slots_of (args, CUV_REFERENCE, dark);
  const int first_query = queries.first + (blockIdx.x - (dark ? bright_blocks : 0)) * BLOCK_QUERIES
      + threadIdx.x / WARP * QUERIES;
  const int length =
      (others.end - others.first + COLUMNS * gridDim.y - 1) / (COLUMNS * gridDim.y) * COLUMNS;
  const int first = others.first + blockIdx.y * length;

  tile.queries = { first_query, queries.end };
  tile.slice = { first, min (first + length, others.end) };
  if (first_query >= queries.end || first >= tile.slice.end)
    return false;
#pragma unroll
  for (int row = 0; row < Tile<SIZE>::ROWS; row++)
    tile.rows[row] =
        load_fragment<SIZE> (args.set[CUV_FRAME], min (slot_of_row (tile, row), queries.end - 1));
  return true;
}

/* Calls visit (scores, slot) for each step along the slice. scores[2 * row + i] is the score of the
 * lane's query `row` with the reference's descriptor in slot + i. */
template <int SIZE, typename Visit>
CUV_DEVICE void
score_tile (const CuvMatchArgs &args, const Tile<SIZE> &tile, Visit visit)
{
  constexpr int ROWS = Tile<SIZE>::ROWS;
  const CuvPackedSet &reference = args.set[CUV_REFERENCE];
  Columns<SIZE> next = load_columns<SIZE> (reference, tile.slice.first, tile.slice.end);

  for (int column = tile.slice.first; column < tile.slice.end; column += COLUMNS) {
    const Columns<SIZE> columns = next;
    float scores[2 * ROWS];

    next = load_columns<SIZE> (reference, column + COLUMNS, tile.slice.end);
#pragma unroll
    for (int i = 0; i < 2 * ROWS; i++)
      scores[i] = columns.start[i % 2];
#pragma unroll
    for (int word = 0; word < SIZE / 8; word += 2) {
      uint32_t rows[ROWS][2];
#pragma unroll
      for (int i = 0; i < 2 * ROWS; i++)
        rows[i / 2][i % 2] = tile.rows[i / 2].word[word + i % 2];
      multiply_tile<ROWS> (scores, rows, &columns.fragment.word[word]);
    }
    visit (scores, column + threadIdx.x % 4 * 2);
    __syncwarp ();
  }
}

CUV_DEVICE CuvBestScores
merge_scores (CuvBestScores a, CuvBestScores b)
{
  return { max (a.first, b.first), max (max (a.second, b.second), min (a.first, b.first)) };
}

/* A lock-free merge_scores(): whichever value is not kept in `first` is offered to `second`. The
 * result is the same in any order. */
CUV_DEVICE void
offer_scores (CuvBestScores &best, CuvBestScores own)
{
  atomicMax (&best.second, max (own.second, min (atomicMax (&best.first, own.first), own.first)));
}

/* The first pass. */
template <int SIZE>
CUV_DEVICE void
find_best_scores (const CuvMatchArgs &args)
{
  constexpr int ROWS = Tile<SIZE>::ROWS;
  Tile<SIZE> tile;
  CuvBestScores best[ROWS] = {};

  if (!load_tile (args, tile))
    return;
  score_tile (args, tile, [&] (const float *scores, int) {
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
      const int a = __float_as_int (scores[2 * row]), b = __float_as_int (scores[2 * row + 1]);
      best[row] = merge_scores (best[row], { max (a, b), min (a, b) });
    }
  });

  /* The four lanes that share these rows merge their scores, and each offers a quarter of them. */
  const int quarter = threadIdx.x % 4;
  CuvBestScores own[(ROWS + 3) / 4] = {};
#pragma unroll
  for (int row = 0; row < ROWS; row++) {
#pragma unroll
    for (int distance = 1; distance < 4; distance *= 2)
      best[row] = merge_scores (best[row],
          { __shfl_xor_sync (ALL_LANES, best[row].first, distance),
              __shfl_xor_sync (ALL_LANES, best[row].second, distance) });
    if (row % 4 == quarter)
      own[row / 4] = best[row];
  }
#pragma unroll
  for (int i = 0; i < (ROWS + 3) / 4; i++) {
    const int slot = slot_of_row (tile, 4 * i + quarter);
    if (4 * i + quarter < ROWS && slot < tile.queries.end)
      offer_scores (args.shortlists[slot].scores, own[i]);
  }
}

/* Puts a descriptor on a query's shortlist, and returns 0. If the list has overflowed, returns a
 * new threshold that only the best score reaches. */
CUV_DEVICE float
add_candidate (const CuvMatchArgs &args, int frame_slot, int reference_slot, float score)
{
  CuvShortlist &list = args.shortlists[frame_slot];
  const uint32_t index = __ldg (args.set[CUV_REFERENCE].index + reference_slot);
  const int second = list.scores.second;

  if (__float_as_int (score) > second) {
    list.best = index;
    return 0;
  }

  const int place = atomicAdd (&list.count, 1);
  if (place >= CUV_MAX_CANDIDATES)
    return __int_as_float (second + 1);
  args.candidates[frame_slot * CUV_MAX_CANDIDATES + place] = index;
  return 0;
}

/* The second pass. */
template <int SIZE>
CUV_DEVICE void
list_candidates (const CuvMatchArgs &args)
{
  constexpr int ROWS = Tile<SIZE>::ROWS;
  Tile<SIZE> tile;
  float needed[ROWS]; /* the score that makes a candidate */

  if (!load_tile (args, tile))
    return;
#pragma unroll
  for (int row = 0; row < ROWS; row++) {
    const int slot = min (slot_of_row (tile, row), tile.queries.end - 1);
    const float bias = __ldg (args.set[CUV_FRAME].bias + slot);
    const float least = min_candidate_score (
        __int_as_float (args.shortlists[slot].scores.second), perfect_score (bias), SIZE);

    needed[row] = slot == slot_of_row (tile, row) && bias > -INFINITY ? fmaxf (least, 0) : INFINITY;
  }

  score_tile (args, tile, [&] (const float *scores, int slot) {
    bool any = false;
#pragma unroll
    for (int i = 0; i < 2 * ROWS; i++)
      any |= scores[i] >= needed[i / 2];
    if (!any)
      return;

    unsigned hits = 0;
#pragma unroll
    for (int i = 0; i < 2 * ROWS; i++)
      hits |= unsigned (scores[i] >= needed[i / 2]) << i;

    /* Looping over each lane's own hits lets the lanes' atomics overlap. The inner loops replace
     * indexing by `hit`, which would move the arrays from registers to local memory. */
    for (; hits; hits &= hits - 1) {
      const int hit = __ffs (hits) - 1;
      float score = 0;
#pragma unroll
      for (int i = 0; i < 2 * ROWS; i++)
        score = i == hit ? scores[i] : score;

      const float raised = add_candidate (args, slot_of_row (tile, hit / 2), slot + hit % 2, score);
      if (raised > 0) {
#pragma unroll
        for (int row = 0; row < ROWS; row++)
          needed[row] = row == hit / 2 ? raised : needed[row];
      }
    }
  });
}

} // namespace match

extern "C" __global__ void
cuv_match_clear (const CuvMatchArgs __grid_constant__ args)
{
  *args.counters = {};
}

/* Converts descriptors to 16 bits, and sorts them by sign with one atomic for each warp. */
extern "C" __global__ void
__launch_bounds__ (CUV_PACK_THREADS) cuv_match_pack (const CuvMatchArgs __grid_constant__ args)
{
  const CuvPackedSet &set = args.set[blockIdx.y];
  const int index = blockIdx.x * CUV_PACK_THREADS + threadIdx.x, lane = threadIdx.x % WARP;
  const int size = args.set[CUV_FRAME].features.descriptor_size;
  const bool present = index < set.features.count,
             dark = present && cuv_is_dark_blob (&set.features.keypoints[index]);
  const unsigned darks = __ballot_sync (ALL_LANES, dark),
                 brights = __ballot_sync (ALL_LANES, present) & ~darks;
  const uint32_t taken = lane < 2 ? atomicAdd (&args.counters->blobs[blockIdx.y][lane],
                             unsigned (__popc (lane ? darks : brights)))
                                  : 0;
  const int rank =
      __shfl_sync (ALL_LANES, taken, dark) + __popc ((dark ? darks : brights) & ((1u << lane) - 1));
  const int slot = dark ? set.features.count - 1 - rank : rank;

  if (!present)
    return;

  const float4 *descriptor =
      reinterpret_cast<const float4 *> (set.features.descriptors + index * size);
  uint4 *packed = reinterpret_cast<uint4 *> (set.packed) + slot * (CUV_PACKED_SIZE (size) / 8);
  float squares = 0;
#pragma unroll 8
  for (int i = 0; i < size / 8; i++) {
    const float4 a = __ldg (descriptor + 2 * i), b = __ldg (descriptor + 2 * i + 1);
    packed[i] = make_uint4 (
        pack_two (a.x, a.y), pack_two (a.z, a.w), pack_two (b.x, b.y), pack_two (b.z, b.w));
    squares +=
        (rounded_square (a.x) + rounded_square (a.y) + rounded_square (a.z) + rounded_square (a.w))
        + (rounded_square (b.x) + rounded_square (b.y) + rounded_square (b.z)
            + rounded_square (b.w));
  }

  /* A descriptor that is not finite is excluded, so that no score is NaN. */
  const bool is_finite = squares < INFINITY;
  const uint32_t zeros = pack_two (0, 0);
#pragma unroll 1
  for (int i = is_finite ? size / 8 : 0; i < CUV_PACKED_SIZE (size) / 8; i++)
    packed[i] = make_uint4 (zeros, zeros, zeros, zeros);
  set.index[slot] = index;
  set.bias[slot] = match::score_bias (is_finite ? squares : INFINITY);
  if (blockIdx.y == CUV_REFERENCE) {
    args.claims[index] = CUV_NO_NEIGHBOUR;
    return;
  }
  args.shortlists[index] = { { 0, 0 }, CUV_UNKNOWN_KEYPOINT, 0 };
  args.pairs[2 * index].ratio = 0;
  if (lane == 0)
    args.match_bits[index / WARP] = 0;
}

#define MATCH_KERNEL(name, pass, size)                                      \
  extern "C" __global__ void __launch_bounds__ (                            \
      CUV_MATCH_WARPS *WARP, (size) > 128 ? 2 : match::MIN_RESIDENT_BLOCKS) \
      name (const CuvMatchArgs __grid_constant__ args)                      \
  {                                                                         \
    match::pass<size> (args);                                               \
  }

MATCH_KERNEL (cuv_match_best_64, find_best_scores, 64)
MATCH_KERNEL (cuv_match_best_128, find_best_scores, 128)
MATCH_KERNEL (cuv_match_best_256, find_best_scores, 256)
MATCH_KERNEL (cuv_match_list_64, list_candidates, 64)
MATCH_KERNEL (cuv_match_list_128, list_candidates, 128)
MATCH_KERNEL (cuv_match_list_256, list_candidates, 256)
