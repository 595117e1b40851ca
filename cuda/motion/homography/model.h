/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A motion model and its Gauss-Newton fit to the transfer error in the reference, shared by the
 * kernels and the CPU back end. */
#pragma once

#include "cuda/features/match/pair.h"
#include "cuda/motion/homography/solve.h"

/* The matrix's ninth entry is 1. Coordinates are centred and scaled, which keeps the normal
 * equations well enough conditioned for floats. */
typedef struct {
  float h[8];
  float x, y, u, v; /* the centres */
  float scale;      /* the model's units in one pixel */
  float noise;      /* the weighted mean of squared error / variance; 0 if unknown */
  float score;      /* 0 if there is no model */
} CuvModel;

/* A pair's frame point (x, y) and its projection (u, v), in the model's units. */
typedef struct {
  float x, y, u, v;
  float inverse_w;
  float du, dv;         /* the residual: from the projection to the pair's reference point */
  float error;          /* squared, in the reference's pixels */
  float relative_error; /* `error` over the squared limit, so below 1 */
  float size_error;     /* 0 if the pair's size ratio is the model's scale, up to 2 */
} CuvProjection;

/* The distinct terms of the normal equations. There are as many sums as a warp has lanes. */
enum {
  CUV_SUM_PLAIN = 0,       /* xx, xy, x, yy, y and 1 */
  CUV_SUM_BY_U = 6,        /* the first five of those, times u */
  CUV_SUM_BY_V = 11,       /* times v */
  CUV_SUM_BY_SQUARES = 16, /* xx, xy and yy, times uu + vv */
  CUV_SUM_RIGHT = 19,
  CUV_SUM_WEIGHT = 27,
  CUV_SUM_NOISE,
  CUV_SUM_SCORE,
  CUV_SUMS = 32,
};

CUV_INLINE float
cuv_model_determinant (const CuvModel *model)
{
  const float *h = model->h;

  return h[0] * (h[4] - h[5] * h[7]) - h[1] * (h[3] - h[5] * h[6])
      + h[2] * (h[3] * h[7] - h[4] * h[6]);
}

/* FALSE if the residual exceeds `limit`, the point is beyond the horizon, or the keypoints' size
 * ratio is off the model's local scale by a factor of two, which rules out most chance inliers. */
CUV_INLINE bool
cuv_project (const CuvModel *model, const CuvPair *pair, CuvTolerance limit, CuvProjection *p)
{
  const float *h = model->h;
  const float pixels =
      limit.pixels * (limit.follows_scale && pair->size_ratio > 1 ? pair->size_ratio : 1);

  p->x = (pair->x - model->x) * model->scale;
  p->y = (pair->y - model->y) * model->scale;
  p->inverse_w = 1 / (h[6] * p->x + h[7] * p->y + 1);
  p->u = (h[0] * p->x + h[1] * p->y + h[2]) * p->inverse_w;
  p->v = (h[3] * p->x + h[4] * p->y + h[5]) * p->inverse_w;
  p->du = (pair->u - model->u) * model->scale - p->u;
  p->dv = (pair->v - model->v) * model->scale - p->v;
  p->error = (p->du * p->du + p->dv * p->dv) * (1 / (model->scale * model->scale));
  if (!(p->error < pixels * pixels && p->inverse_w > 0))
    return false;
  p->relative_error = p->error / (pixels * pixels);

  const float size_ratio = p->inverse_w * sqrtf (cuv_model_determinant (model) * p->inverse_w);
  p->size_error = pair->size_ratio > 0
      ? 2 * fabsf (size_ratio - pair->size_ratio) / (size_ratio + pair->size_ratio)
      : 0;
  return p->size_error < 2.0f / 3;
}

CUV_INLINE void
cuv_add_equations (const CuvProjection *p, float weight, float *sums)
{
  const float x = p->x * p->inverse_w, y = p->y * p->inverse_w, one = p->inverse_w;
  const float wx = weight * x, wy = weight * y, w1 = weight * one;
  const float moments[] = { wx * x, wx * y, wx * one, wy * y, wy * one, w1 * one };
  const float squares = p->u * p->u + p->v * p->v, along = -(p->u * p->du + p->v * p->dv);
  const float right[] = { wx * p->du, wy * p->du, w1 * p->du, wx * p->dv, wy * p->dv, w1 * p->dv,
    wx * along, wy * along };

  CUV_UNROLL
  for (int i = 0; i < 8; i++) {
    sums[CUV_SUM_RIGHT + i] += right[i];
    if (i < 6)
      sums[CUV_SUM_PLAIN + i] += moments[i];
    if (i < 5) {
      sums[CUV_SUM_BY_U + i] += moments[i] * p->u;
      sums[CUV_SUM_BY_V + i] += moments[i] * p->v;
    }
    if (i < 3)
      sums[CUV_SUM_BY_SQUARES + i] += moments[i + i / 2] * squares;
  }
}

/* The entry of the normal equations, with the right side as column 8. */
CUV_INLINE float
cuv_equation_entry (const float *sums, int row, int column)
{
  const int low = row < column ? row : column, high = row < column ? column : row;
  const int a = low % 3 < high % 3 ? low % 3 : high % 3, b = low % 3 + high % 3 - a;
  const int moment = a * (5 - a) / 2 + b;

  if (column == 8)
    return sums[CUV_SUM_RIGHT + row];
  if (low >= 6)
    return sums[CUV_SUM_BY_SQUARES + a + b];
  if (high >= 6)
    return -sums[(low < 3 ? CUV_SUM_BY_U : CUV_SUM_BY_V) + moment];
  return low / 3 == high / 3 ? sums[CUV_SUM_PLAIN + moment] : 0;
}

/* Takes one Gauss-Newton step. FALSE, with the model unchanged, if the system is singular. */
CUV_INLINE bool
cuv_model_step (CuvModel *model, const float *sums, CuvMotion motion)
{
  float system[8][9], step[8];

  CUV_UNROLL
  for (int i = 0; i < 8 * 9; i++)
    system[i / 9][i % 9] = cuv_equation_entry (sums, i / 9, i % 9);

  const bool regular = cuv_motion_solve (system, motion, step);

  CUV_UNROLL
  for (int i = 0; i < 8; i++)
    model->h[i] += regular ? step[i] : 0;
  return regular;
}
