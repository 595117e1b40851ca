/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The argument and the launch shapes of the matching kernels. The shapes affect only speed. */
#pragma once

#include "cuda/features/match/neighbour.h"

#define CUV_PACK_THREADS 128
#define CUV_PAIR_THREADS 128
#define CUV_PAIR_LANES 8 /* the threads that measure one keypoint's shortlist */

/* The 16-bit copy of a descriptor is padded with zeros to one of three sizes. */
#define CUV_PACKED_SIZE(size) ((size) <= 64 ? 64 : (size) <= 128 ? 128 : 256)

/* A warp compares some of the frame's descriptors, its queries, with a slice of the reference's. */
#define CUV_MATCH_WARPS 4
#define CUV_MATCH_QUERIES(packed_size) (4096 / (packed_size))

enum { CUV_FRAME, CUV_REFERENCE };

/* A set's descriptors in 16 bits: bright blobs from slot 0 up, and dark ones from the last slot
 * down. Their order varies from run to run, but does not affect the result. */
typedef struct {
  CuvFeatures features;
  uint32_t *packed;
  uint32_t *index; /* the keypoint in each slot */
  float *bias;     /* each slot's score_bias() */
} CuvPackedSet;

/* The bits of two positive floats, which compare as the floats do. */
typedef struct {
  int first, second;
} CuvBestScores;

/* The reference's keypoints that may be among the two nearest to one of the frame's. */
typedef struct __attribute__ ((aligned (16))) {
  CuvBestScores scores;
  uint32_t best; /* the keypoint with the best score, or CUV_UNKNOWN_KEYPOINT on a tie */
  int count;     /* of the other candidates; any number above CUV_MAX_CANDIDATES means crowded */
} CuvShortlist;

/* Zero before each run; the last kernel clears it for the next. */
typedef struct {
  uint32_t blobs[2][2]; /* the slots that are taken, by set and by sign */
} CuvMatchCounters;

typedef struct {
  CuvPackedSet set[2];
  CuvMatchParams params;
  CuvMatchCounters *counters;
  CuvShortlist *shortlists; /* by the frame's slot */
  uint32_t *candidates;     /* CUV_MAX_CANDIDATES places for each shortlist */
  CuvNeighbour *claims;     /* for each reference keypoint, the nearest match to it */

  /* The result, as in CuvPairs. */
  CuvPair *pairs;
  uint32_t *match_bits;
} CuvMatchArgs;
