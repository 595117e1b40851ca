/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* LO-RANSAC (Chum, Matas and Kittler, 2003) with a fixed amount of work and fixed random numbers,
 * shared by the kernels and the CPU back end.
 *
 * 1. Hypotheses come from minimal samples of the matches, and are scored on the matches.
 * 2. The best hypothesis of each group is locally optimised (LO), and the best result is kept.
 * 3. That is refined by iteratively reweighted least squares with Cauchy weights. This uses both
 *    neighbours of each keypoint if they fit the model, even if they failed the ratio test.
 *
 * The constants, including those inside the functions, were chosen by hand. They are tested by
 * tests/kernels/estimator.c, and against OpenCV's MAGSAC by registration-peer. */
#pragma once

#include "cuda/motion/homography/model.h"

#define CUV_HYPOTHESES 4096     /* with 25% inliers, about 16 uniform samples have no outlier */
#define CUV_HYPOTHESIS_GROUPS 8 /* and so the number of local optimisations */
#define CUV_LO_STEPS 5          /* of Gauss-Newton, except that the last only scores */
#define CUV_REFINE_STEPS 7      /* the same, except that the first only measures the noise */

/* Steps 1 and 2 use at most this many matches, spread evenly over all, which bounds their time. */
#define CUV_RANSAC_MATCHES 1024

/* The 32-bit words of a hashed bitmap of the grid cells that contain inliers. */
#define CUV_CELL_WORDS 32

/* The sums over the inliers. */
enum {
  CUV_INLIER_COUNT,
  CUV_INLIER_ERROR,
  CUV_INLIER_X,
  CUV_INLIER_Y,
  CUV_INLIER_XX,
  CUV_INLIER_XY,
  CUV_INLIER_YY
};

typedef struct {
  CuvModel model;
  int matches;
  float sums[CUV_SUMS]; /* of the last refinement step */
  float inlier_sums[CUV_SUMS];
  uint32_t cells[CUV_CELL_WORDS];
} CuvEstimate;

/* The index of match `rank` in the subset that RANSAC uses, or -1 if it is left out. */
CUV_INLINE int
cuv_ransac_slot (uint32_t rank, uint32_t matches)
{
  const uint32_t slot = rank * CUV_RANSAC_MATCHES / matches;

  if (matches <= CUV_RANSAC_MATCHES)
    return (int) rank;
  return (rank + 1) * CUV_RANSAC_MATCHES / matches > slot ? (int) slot : -1;
}

/* The finaliser of MurmurHash3. */
CUV_INLINE uint32_t
cuv_hash_bits (uint32_t value)
{
  value = (value ^ value >> 16) * 0x85ebca6bu;
  value = (value ^ value >> 13) * 0xc2b2ae35u;
  return value ^ value >> 16;
}

CUV_INLINE int
cuv_sample_size (CuvMotion motion)
{
  return (int) motion + 1;
}

/* Draws 1 to 4 random matches, depending on the hypothesis, and returns the one with the lowest
 * ratio. Such matches are more often right but may cluster, so some hypotheses sample uniformly. */
CUV_INLINE CuvPair
cuv_draw_match (const CuvPair *matches, int count, int hypothesis, int member)
{
  const CuvPair *best = NULL;

  CUV_UNROLL
  for (int draw = 0; draw < 4; draw++) {
    const uint32_t random =
        cuv_hash_bits (0x9e3779b9u * (uint32_t) (16 * hypothesis + 4 * member + draw + 1));
    const CuvPair *drawn = &matches[(random >> 16) * count >> 16];
    if (draw == 0 || (draw <= hypothesis % 4 && drawn->ratio < best->ratio))
      best = drawn;
  }
  return *best;
}

/* A triangle needs the same orientation in both images, and an area above 8 square pixels. */
CUV_INLINE bool
cuv_is_valid_triangle (const CuvPair *a, const CuvPair *b, const CuvPair *c)
{
  const float min_doubled_area = 16;
  const float in_frame = (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
  const float in_reference = (b->u - a->u) * (c->v - a->v) - (b->v - a->v) * (c->u - a->u);

  return (in_frame > min_doubled_area && in_reference > min_doubled_area)
      || (in_frame < -min_doubled_area && in_reference < -min_doubled_area);
}

/* FALSE if the sample is nearly collinear, mirrored, or all within 2 pixels of its centre. */
CUV_INLINE bool
cuv_make_hypothesis (
    const CuvPair *matches, int count, CuvMotion motion, int hypothesis, CuvModel *model)
{
  const int size = cuv_sample_size (motion);
  const CuvModel identity = { { 1, 0, 0, 0, 1, 0, 0, 0 }, 0, 0, 0, 0, 1, 0, 0 };
  float sums[CUV_SUMS] = { 0 }, spread = 0;
  CuvPair sample[4];

  *model = identity;
  if (count < 4)
    return false;

  CUV_UNROLL
  for (int i = 0; i < 4; i++) {
    const float share = i < size ? 1 / (float) size : 0;
    sample[i] = cuv_draw_match (matches, count, hypothesis, i < size ? i : 0);
    model->x += share * sample[i].x;
    model->y += share * sample[i].y;
    model->u += share * sample[i].u;
    model->v += share * sample[i].v;
  }
  CUV_UNROLL
  for (int i = 0; i < 4; i++) {
    if (size > (i == 0 ? 2 : 3)
        && !cuv_is_valid_triangle (&sample[i], &sample[(i + 1) % 4], &sample[(i + 2) % 4]))
      return false;
    spread = fmaxf (spread, fmaxf (fabsf (sample[i].x - model->x), fabsf (sample[i].y - model->y)));
  }
  if (size > 1 && !(spread > 2))
    return false;
  model->scale = 1 / fmaxf (spread, 2);

  /* Linearising at the measured points instead of the projected ones makes one step the exact
   * solution of the direct linear transform. */
  CUV_UNROLL
  for (int i = 0; i < 4; i++) {
    const float x = (sample[i].x - model->x) * model->scale,
                y = (sample[i].y - model->y) * model->scale;
    const float u = (sample[i].u - model->u) * model->scale,
                v = (sample[i].v - model->v) * model->scale;
    const CuvProjection linearized = { x, y, u, v, 1, u - x, v - y, 0, 0, 0 };
    cuv_add_equations (&linearized, (float) (i < size), sums);
  }
  return cuv_model_step (model, sums, motion) && cuv_model_determinant (model) > 0;
}

/* An inlier's score: 1 minus Tukey's loss. As in MSAC (Torr and Zisserman, 2000), closer inliers
 * score higher, so a model that fits one plane beats a compromise between two. */
CUV_INLINE float
cuv_score_error (float relative_error)
{
  const float share = relative_error < 1 ? 1 - relative_error : 0;

  return share * share * share;
}

CUV_INLINE float
cuv_score_pair (const CuvModel *model, const CuvPair *pair, CuvTolerance threshold)
{
  CuvProjection p;

  return cuv_project (model, pair, threshold, &p) ? cuv_score_error (p.relative_error) : 0;
}

/* The threshold starts wider and shrinks, since a hypothesis is accurate only near its sample. */
CUV_INLINE void
cuv_lo_add_pair (
    const CuvModel *model, const CuvPair *pair, CuvTolerance threshold, int step, float *sums)
{
  const float widening = step == 0 ? 2.5f : step == 1 ? 1.5f : 1;
  const CuvTolerance widened = { threshold.pixels * widening, threshold.follows_scale };
  CuvProjection p;

  if (cuv_project (model, pair, widened, &p)) {
    cuv_add_equations (&p, cuv_score_error (p.relative_error), sums);
    sums[CUV_SUM_SCORE] += cuv_score_error (p.relative_error * widening * widening);
  }
}

CUV_INLINE void
cuv_lo_update (CuvModel *model, const float *sums, CuvMotion motion, int step)
{
  model->score = sums[CUV_SUM_SCORE];
  if (step < CUV_LO_STEPS - 1)
    cuv_model_step (model, sums, motion);
}

/* Adds a pair with a Cauchy weight, on its error relative to its variance. The variance grows with
 * `size_error`, since a keypoint of the wrong size tends to be poorly located too. */
CUV_INLINE void
cuv_refine_add_pair (
    const CuvModel *model, const CuvPair *pair, CuvTolerance threshold, float *sums)
{
  CuvProjection p;

  if (!cuv_project (model, pair, threshold, &p))
    return;

  const float precision = 1 / (pair->variance * (p.size_error + 0.04f)),
              noise = p.error * precision;
  const float weight = model->noise > 0 ? 1 / (1 + noise / (2 * model->noise)) : 1;
  cuv_add_equations (&p, weight * precision, sums);
  sums[CUV_SUM_WEIGHT] += weight;
  sums[CUV_SUM_NOISE] += weight * noise;
}

CUV_INLINE void
cuv_refine_update (CuvModel *model, const float *sums, CuvMotion motion)
{
  const bool first = model->noise == 0;

  if (!first)
    cuv_model_step (model, sums, motion);
  model->noise = fmaxf (sums[CUV_SUM_NOISE] / sums[CUV_SUM_WEIGHT] * (first ? 0.5f : 1), 1e-12f);
}

/* Adds an inlier to the sums, and returns the bit of its cell. Returns -1 for any other pair. */
CUV_INLINE int
cuv_count_inlier (
    const CuvModel *model, const CuvPair *pair, CuvTolerance threshold, float *inlier_sums)
{
  CuvProjection p;

  if (!(model->score > 0) || !cuv_pair_is_match (pair) || !cuv_project (model, pair, threshold, &p))
    return -1;

  inlier_sums[CUV_INLIER_COUNT] += 1;
  inlier_sums[CUV_INLIER_ERROR] += p.error;
  inlier_sums[CUV_INLIER_X] += p.x;
  inlier_sums[CUV_INLIER_Y] += p.y;
  inlier_sums[CUV_INLIER_XX] += p.x * p.x;
  inlier_sums[CUV_INLIER_XY] += p.x * p.y;
  inlier_sums[CUV_INLIER_YY] += p.y * p.y;

  /* Cells are 8 pixels wide in the reference, or in the frame if that is clearly coarser. */
  const bool in_frame = cuv_model_determinant (model) > 2;
  const uint32_t column = cuv_round (fminf (fabsf (in_frame ? pair->x : pair->u), 1e6f) / 8),
                 row = cuv_round (fminf (fabsf (in_frame ? pair->y : pair->v), 1e6f) / 8);
  return (int) (cuv_hash_bits (row << 16 ^ column) % (32 * CUV_CELL_WORDS));
}
