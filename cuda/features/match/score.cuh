/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts between scores and bounds on distances.
 *
 * The score of a query q and a reference descriptor r, both rounded to 16 bits, is q.r - r.r / 2 +
 * SCORE_OFFSET. It is higher the nearer they are, and determines the distance between the rounded
 * descriptors. The error bounds below hold for descriptors no longer than 1. */
#pragma once

#include "cuda/common/intrinsics.cuh"

namespace match
{

/* Keeps scores positive, so that their bits compare as they do. */
constexpr float SCORE_OFFSET = 4;

/* The most by which rounding changes a distance: it moves each descriptor by up to 2^-11. */
constexpr float ROUNDING_ERROR = 1e-3f;

/* The most by which a squared distance from a score is off: twice the error of a sum of 128 or 256
 * products near SCORE_OFFSET, on tensor cores that truncate each. */
CUV_DEVICE float
sum_error (int size)
{
  return size <= 128 ? 1.5e-4f : 3e-4f;
}

/* The constant part of the scores of a reference descriptor with that squared length. */
CUV_DEVICE float
score_bias (float squares)
{
  return SCORE_OFFSET - squares / 2;
}

/* The score of a query with itself, from its score_bias(). */
CUV_DEVICE float
perfect_score (float bias)
{
  return 2 * SCORE_OFFSET - bias;
}

/* No descriptor with that score, or a lower one, is nearer to the query than this. */
CUV_DEVICE float
least_distance (float score, float perfect, int size)
{
  return fmaxf (sqrtf (fmaxf (2 * (perfect - score) - sum_error (size), 0)) - ROUNDING_ERROR, 0);
}

/* The lowest score of a descriptor that may be as near, before rounding, as one with `score`. */
CUV_DEVICE float
min_candidate_score (float score, float perfect, int size)
{
  /* sqrtf() has a branch, which would keep a caller's loads from overlapping. */
  const float squared = fmaxf (2 * (perfect - score), 0) + sum_error (size);
  const float distance = squared * rsqrtf (squared) + 2 * ROUNDING_ERROR;

  return perfect - (distance * distance + sum_error (size)) / 2;
}

} // namespace match
