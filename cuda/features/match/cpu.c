/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Brute-force matching on the CPU. Dot products of 16-bit integers, which compilers vectorise, rule
 * out most pairs. Only a pair that may beat the second nearest so far is measured in floats, so the
 * result is exact. */
#include "cuda/features/match/backends.h"

/* Descriptors are rounded to multiples of 1 / SCALE. Up to this squared length, their numbers fit
 * in 16 bits and their scores in 32. */
#define SCALE 16384
#define MAX_SQUARED_LENGTH 3.9f

/* Rounding changes each of up to 256 differences by at most 1, and so a distance by sqrt (256). */
#define ROUNDING_ERROR 16

/* The frame's descriptors, or queries, that share one pass over the reference. */
#define QUERIES 4

typedef struct {
  guint32 index;
  /* Half of the rounded descriptor's squared length. One that cannot be rounded has zeros and
   * UNROUNDED, which gives it the greatest score with every query. */
  int half_squares;
} Blob;

#define UNROUNDED (-G_MAXINT)

/* A set's keypoints of one sign. */
typedef struct {
  const float *descriptors; /* of the whole set */
  Blob *blobs;
  gint16 *rounded; /* CUV_PACKED_SIZE for each blob, and then zeros for QUERIES more */
  int count, size;
} Group;

static void
group_clear (Group *group)
{
  g_free (group->blobs);
  g_free (group->rounded);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Group, group_clear)

/* Returns Blob.half_squares. */
static int
round_descriptor (const float *descriptor, int size, gint16 *rounded)
{
  float squared_length = 0;
  int squares = 0;

  for (int k = 0; k < size; k++)
    squared_length += descriptor[k] * descriptor[k];
  if (!(squared_length <= MAX_SQUARED_LENGTH))
    return UNROUNDED;
  for (int k = 0; k < size; k++) {
    rounded[k] = (gint16) cuv_round (descriptor[k] * SCALE);
    squares += rounded[k] * rounded[k];
  }
  return squares / 2;
}

static Group
make_group (const CuvFeatures *features, gsize size, bool dark)
{
  const gsize capacity = (gsize) features->count + QUERIES, packed_size = CUV_PACKED_SIZE (size);
  Group group = { features->descriptors, g_new0 (Blob, capacity),
    g_new0 (gint16, capacity * packed_size), .size = (int) size };

  for (int i = 0; i < features->count; i++) {
    if (cuv_is_dark_blob (&features->keypoints[i]) == dark) {
      group.blobs[group.count] = (Blob){ i,
        round_descriptor (features->descriptors + i * size, (int) size,
            group.rounded + group.count * packed_size) };
      group.count++;
    }
  }
  return group;
}

/* The score of a query q and a descriptor r is q.r - r.r / 2, which is higher for a nearer r.
 * Returns a lower bound on the score of any r that is nearer than `second`. */
static int
score_to_beat (const Blob *query, CuvNeighbour second)
{
  if (query->half_squares == UNROUNDED || second == CUV_NO_NEIGHBOUR)
    return G_MININT;

  /* Nothing is nearer than 0, and a tie goes to the earlier keypoint. */
  const double distance = cuv_neighbour_distance (second);
  if (distance == 0)
    return G_MAXINT;

  const double radius = distance * SCALE + ROUNDING_ERROR;
  return (int) MAX (query->half_squares - radius * radius / 2 - 1, G_MININT);
}

/* Finds the neighbours of QUERIES blobs, starting at `first`. It is inlined because the compiler
 * vectorises only if `size`, the packed size, is a constant. */
CUV_INLINE void
find_neighbours (
    const Group *frame, int first, const Group *reference, int size, CuvNeighbourPair *found)
{
  const gint16 *queries = frame->rounded + (gsize) first * size;
  int needed[QUERIES];

  for (int q = 0; q < QUERIES; q++) {
    found[q] = (CuvNeighbourPair){ CUV_NO_NEIGHBOUR, CUV_NO_NEIGHBOUR };
    needed[q] = first + q < frame->count ? G_MININT : G_MAXINT;
  }
  for (int i = 0; i < reference->count; i++) {
    const gint16 *rounded = reference->rounded + (gsize) i * size;
    const Blob *blob = &reference->blobs[i];
    int products[QUERIES] = { 0 };

#pragma GCC unroll 16
    for (int k = 0; k < size; k++) {
#pragma GCC unroll 4
      for (int q = 0; q < QUERIES; q++)
        products[q] += queries[q * size + k] * rounded[k];
    }
#pragma GCC unroll 4
    for (int q = 0; q < QUERIES; q++) {
      if (G_LIKELY (products[q] - blob->half_squares < needed[q]))
        continue;

      const Blob *query = &frame->blobs[first + q];
      cuv_add_neighbour (&found[q],
          cuv_measure_neighbour (frame->descriptors + (gsize) query->index * frame->size,
              reference->descriptors + (gsize) blob->index * frame->size, frame->size,
              blob->index));
      needed[q] = score_to_beat (query, found[q].second);
    }
  }
}

/* Of two matches to one reference keypoint, the farther stops being a match. */
static void
claim_neighbour (const CuvMatchArgs *args, CuvNeighbourPair found, guint32 index)
{
  CuvNeighbour *winner = &args->claims[(guint32) found.nearest];
  const CuvNeighbour claim = cuv_make_claim (found, index), loser = MAX (*winner, claim);

  *winner = MIN (*winner, claim);
  if (loser != CUV_NO_NEIGHBOUR)
    args->pairs[2 * (gsize) (guint32) loser].ratio = 1;
}

static void
make_pairs (const CuvMatchArgs *args, CuvNeighbourPair found, gsize index)
{
  const bool is_match = cuv_passes_ratio_test (found, args->params.max_ratio);

  for (int second = 0; second < 2; second++)
    args->pairs[2 * index + second] =
        cuv_make_pair (&args->set[CUV_FRAME].features.keypoints[index],
            args->set[CUV_REFERENCE].features.keypoints, found, second, is_match && !second,
            &args->params);
  if (cuv_pair_is_match (&args->pairs[2 * index]) && args->params.one_to_one)
    claim_neighbour (args, found, index);
}

static gboolean
match_sign (CuvStream *stream, const CuvMatchArgs *args, bool dark, GError **error)
{
  const int size = args->set[CUV_FRAME].features.descriptor_size;
  g_auto (Group) frame = make_group (&args->set[CUV_FRAME].features, size, dark);
  g_auto (Group) reference = make_group (&args->set[CUV_REFERENCE].features, size, dark);

  for (int first = 0; first < frame.count; first += QUERIES) {
    CuvNeighbourPair found[QUERIES];

    if (!cuv_stream_may_go_on (stream, error))
      return FALSE;
    if (size <= 64)
      find_neighbours (&frame, first, &reference, 64, found);
    else if (size <= 128)
      find_neighbours (&frame, first, &reference, 128, found);
    else
      find_neighbours (&frame, first, &reference, 256, found);
    for (int q = 0; q < MIN (QUERIES, frame.count - first); q++)
      make_pairs (args, found[q], frame.blobs[first + q].index);
  }
  return TRUE;
}

gboolean
cuv_match_on_cpu (CuvStream *stream, const CuvMatchArgs *args, GError **error)
{
  for (int i = 0; i < args->set[CUV_REFERENCE].features.count; i++)
    args->claims[i] = CUV_NO_NEIGHBOUR;
  if (!match_sign (stream, args, false, error) || !match_sign (stream, args, true, error))
    return FALSE;
  for (gsize i = 0; i < (gsize) args->set[CUV_FRAME].features.count; i++) {
    if (i % 32 == 0)
      args->match_bits[i / 32] = 0;
    args->match_bits[i / 32] |= (guint32) cuv_pair_is_match (&args->pairs[2 * i]) << i % 32;
  }
  return TRUE;
}
