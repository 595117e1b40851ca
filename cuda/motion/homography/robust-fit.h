/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The work of regression.h, for one team (team.h): in a kernel, or on the host.
 *
 * The correction is a homography near the identity, applied after the start. Its algebraic error is
 * linear in its parameters, so each point gives two fixed equations and the fit is a robust linear
 * regression: RANSAC (Fischler and Bolles, 1981) in which all points count equally, then
 * iteratively reweighted least squares with Tukey's biweight (Beaton and Tukey, 1974).
 *
 * Residuals are in each point's unit (correspondence.h). The constants were chosen by hand;
 * tests/kernels/maths.c tests the fit and its stated uncertainty with up to 40% outliers. */
#pragma once

#include "cuda/common/team.h"
#include "cuda/motion/homography/regression-args.h"
#include "cuda/motion/homography/robust.h"

/* RANSAC scores on at most this many points, and stops at the first hypothesis with this score. */
#define CUV_FIT_SCORED_POINTS 128
#define CUV_FIT_CLEAR_MAJORITY 0.75f

/* The weight of a point in a minimal sample: 1 / 0.2^2, for a standard deviation of 0.2 units. */
#define CUV_FIT_SAMPLE_WEIGHT 25

/* The biweight's cutoff is this many times the RMS residual, kept between the minimum and 1 unit.
 */
#define CUV_FIT_CUTOFF_PER_RMS 4
#define CUV_FIT_MIN_CUTOFF 0.33f
#define CUV_FIT_MAX_ROUNDS 8

/* Reweighting stops early if a round moves the points by less than this many units. */
#define CUV_FIT_CONVERGED 0.004f

/* A point for each lane, in normalised coordinates: where the start puts it, and its target.
 * (a b; 0 c) is the Cholesky factor of its metric. Lanes without a point are zeros. */
typedef struct __attribute__ ((aligned (16))) {
  float x[CUV_LANES], y[CUV_LANES], u[CUV_LANES], v[CUV_LANES];
  float a[CUV_LANES], b[CUV_LANES], c[CUV_LANES], precision[CUV_LANES];
} CuvFitGroup;

#define CUV_FIT_GROUPS(points) (((points) + CUV_LANES - 1) / CUV_LANES)

typedef struct {
  const CuvRegressionParams *params;
  CuvFitGroup *groups;
  int count;
  /* The typical squared residual from a change of 1 in a parameter, for each row of the matrix. */
  float sensitivity[3];
} CuvFitProblem;

typedef struct {
  float du, dv, squared;
} CuvFitResidual;

CUV_INLINE CuvFitResidual
cuv_fit_get_residual (const CuvFitGroup *group, int lane, const float *change)
{
  const float x = group->x[lane], y = group->y[lane], u = group->u[lane], v = group->v[lane];
  const float w = change[6] * x + change[7] * y;
  const float du = (u - x) + u * w - (change[0] * x + change[1] * y + change[2]);
  const float dv = (v - y) + v * w - (change[3] * x + change[4] * y + change[5]);
  const float first = group->a[lane] * du + group->b[lane] * dv, second = group->c[lane] * dv;
  const CuvFitResidual residual = { du, dv, first * first + second * second };

  return residual;
}

/* Adds the group's equations at `change`, with the biweight for that cutoff. */
CUV_INLINE void
cuv_fit_add_group (
    const CuvFitGroup *group, const float *change, float cutoff, float (*sums)[CUV_LANES])
{
  float metric[CUV_FIT_PRODUCTS][CUV_LANES], products[CUV_FIT_PRODUCTS][CUV_LANES];

  CUV_FOR_LANES (lane) {
    const CuvFitResidual r = cuv_fit_get_residual (group, lane, change);
    const float x = group->x[lane], y = group->y[lane], u = group->u[lane], v = group->v[lane];
    const float a = group->a[lane], b = group->b[lane], c = group->c[lane];
    const float share = cuv_keep_positive (1 - r.squared * (1 / (cutoff * cutoff)));
    const float biweight = share * share;
    const float weight = biweight * group->precision[lane];
    const float uu = weight * a * a, uv = weight * a * b, vv = weight * (b * b + c * c);
    const float uw = -(uu * u + uv * v), vw = -(uv * u + vv * v);
    const float ru = uu * r.du + uv * r.dv, rv = uv * r.du + vv * r.dv, rw = uw * r.du + vw * r.dv;

    metric[0][lane] = uu;
    metric[1][lane] = uv;
    metric[2][lane] = uw;
    metric[3][lane] = vv;
    metric[4][lane] = vw;
    metric[5][lane] = -(uw * u + vw * v);
    products[0][lane] = x * x;
    products[1][lane] = x * y;
    products[2][lane] = x;
    products[3][lane] = y * y;
    products[4][lane] = y;
    products[5][lane] = 1;
    sums[CUV_FIT_RIGHT][lane] += ru * x;
    sums[CUV_FIT_RIGHT + 1][lane] += ru * y;
    sums[CUV_FIT_RIGHT + 2][lane] += ru;
    sums[CUV_FIT_RIGHT + 3][lane] += rv * x;
    sums[CUV_FIT_RIGHT + 4][lane] += rv * y;
    sums[CUV_FIT_RIGHT + 5][lane] += rv;
    sums[CUV_FIT_RIGHT + 6][lane] += rw * x;
    sums[CUV_FIT_RIGHT + 7][lane] += rw * y;
    sums[CUV_FIT_WEIGHT][lane] += biweight;
    sums[CUV_FIT_RESIDUAL][lane] += biweight * r.squared;
    sums[CUV_FIT_CHI_SQUARE][lane] += weight * r.squared;
  }
  CUV_UNROLL_EVERYWHERE
  for (int i = 0; i < CUV_FIT_RIGHT; i++) {
    CUV_FOR_LANES (lane)
      sums[i][lane] += metric[i / CUV_FIT_PRODUCTS][lane] * products[i % CUV_FIT_PRODUCTS][lane];
  }
}

/* Moves `change` to the solution of the equations that were summed at it, and returns the squared
 * distance by which that moves a typical point. A weak prior of no change (ridge regression) keeps
 * unconstrained parameters as in the start. */
CUV_INLINE float
cuv_fit_take_step (const CuvFitProblem *problem, const float *sums, CuvMotion motion, float *change)
{
  const float prior = 1 / (problem->params->start_error * problem->params->start_error);
  float system[CUV_UNKNOWNS][CUV_UNKNOWNS + 1], step[CUV_UNKNOWNS], moved = 0;

  CUV_UNROLL_EVERYWHERE
  for (int i = 0; i < CUV_UNKNOWNS; i++) {
    const float ridge = prior * problem->sensitivity[i / 3];

    CUV_UNROLL_EVERYWHERE
    for (int j = 0; j < CUV_UNKNOWNS; j++)
      system[i][j] = sums[cuv_fit_get_sum_index (i, j)] + (i == j ? ridge : 0);
    system[i][CUV_UNKNOWNS] = sums[CUV_FIT_RIGHT + i] - ridge * change[i];
  }
  cuv_motion_solve (system, motion, step);
  CUV_UNROLL
  for (int i = 0; i < CUV_UNKNOWNS; i++) {
    change[i] += step[i];
    moved += problem->sensitivity[i / 3] * step[i] * step[i];
  }
  return moved;
}

/* Puts point `from` of the problem at index `to` of other groups, with another precision. */
CUV_INLINE void
cuv_fit_copy_point (
    const CuvFitProblem *problem, int from, CuvFitGroup *groups, int to, float precision)
{
  const CuvFitGroup *source = &problem->groups[from / CUV_LANES];
  CuvFitGroup *target = &groups[to / CUV_LANES];
  const int i = from % CUV_LANES, k = to % CUV_LANES;

  target->x[k] = source->x[i];
  target->y[k] = source->y[i];
  target->u[k] = source->u[i];
  target->v[k] = source->v[i];
  target->a[k] = source->a[i];
  target->b[k] = source->b[i];
  target->c[k] = source->c[i];
  target->precision[k] = precision;
}

/* The mean of cuv_score_error(): a soft share of the points that agree, from 0 to 1. */
CUV_INLINE float
cuv_fit_score (const CuvFitGroup *groups, int count, const float *change)
{
  float lanes[1][CUV_LANES] = { { 0 } }, sum;

  for (int i = 0; i < CUV_FIT_GROUPS (count); i++) {
    CUV_FOR_LANES (lane) {
      const float share =
          cuv_keep_positive (1 - cuv_fit_get_residual (&groups[i], lane, change).squared);

      lanes[0][lane] += groups[i].precision[lane] * share * share * share;
    }
  }
  cuv_sum_lanes (lanes, 1, &sum);
  return sum / (float) count;
}

/* Hypothesis 0 is the start. The others cycle through the models up to the wanted one: simple
 * models need few points, so their samples are often free of outliers. */
CUV_INLINE void
cuv_fit_make_hypothesis (const CuvFitProblem *problem, int hypothesis, float *change)
{
  const int index = hypothesis - 1;
  const CuvMotion motion = (CuvMotion) (index % (problem->params->motion + 1));
  CuvFitGroup sample[CUV_FIT_GROUPS (CUV_MIN_MATCHES)];
  float lanes[CUV_FIT_SUMS][CUV_LANES] = { { 0 } }, sums[CUV_FIT_SUMS];

  if (hypothesis == 0)
    return;
  CUV_UNROLL
  for (int k = 0; k < CUV_MIN_MATCHES; k++) {
    cuv_fit_copy_point (problem, (int) (cuv_hash_bits (4 * index + k + 1) % problem->count), sample,
        k, k < cuv_sample_size (motion) ? CUV_FIT_SAMPLE_WEIGHT : 0);
  }
  CUV_UNROLL
  for (int k = 0; k < CUV_FIT_GROUPS (CUV_MIN_MATCHES); k++)
    cuv_fit_add_group (&sample[k], change, INFINITY, lanes);
  cuv_sum_lanes (lanes, CUV_FIT_SUMS, sums);
  cuv_fit_take_step (problem, sums, motion, change);
}

/* Each member tries one hypothesis at a time. They are judged in order, so the winner does not
 * depend on the team's size. */
CUV_INLINE void
cuv_fit_run_ransac (const CuvFitProblem *problem, float *best)
{
  const int stride = 1 + problem->count / CUV_FIT_SCORED_POINTS;
  const int n_scored = (problem->count + stride - 1) / stride;
  const int n_hypotheses = problem->params->hypotheses + 1;
  CUV_SHARED CuvFitGroup scored[CUV_FIT_GROUPS (CUV_FIT_SCORED_POINTS)];
  CUV_SHARED float tried[CUV_TEAM_SIZE][CUV_UNKNOWNS + 1]; /* a change, and its score */
  float best_score = -1;

  CUV_TEAM_FOR (i, CUV_FIT_GROUPS (n_scored) * CUV_LANES)
    cuv_fit_copy_point (problem, i < n_scored ? i * stride : 0, scored, i, (float) (i < n_scored));

  for (int first = 0; first < n_hypotheses && best_score < CUV_FIT_CLEAR_MAJORITY;
       first += CUV_TEAM_SIZE) {
    const int count = cuv_clamp (n_hypotheses - first, 0, CUV_TEAM_SIZE);
    int winner = -1;

    cuv_team_barrier ();
    CUV_TEAM_FOR (i, count) {
      float change[CUV_UNKNOWNS] = { 0 };

      cuv_fit_make_hypothesis (problem, first + i, change);
      tried[i][CUV_UNKNOWNS] = cuv_fit_score (scored, n_scored, change);
      CUV_UNROLL
      for (int k = 0; k < CUV_UNKNOWNS; k++)
        tried[i][k] = change[k];
    }
    cuv_team_barrier ();
    for (int i = 0; i < count; i++) {
      if (best_score < CUV_FIT_CLEAR_MAJORITY && tried[i][CUV_UNKNOWNS] > best_score) {
        best_score = tried[i][CUV_UNKNOWNS];
        winner = i;
      }
    }
    CUV_UNROLL
    for (int k = 0; k < CUV_UNKNOWNS; k++)
      best[k] = winner < 0 ? best[k] : tried[winner][k];
  }
}

/* Leaves the result's sums at its final `change`. */
CUV_INLINE void
cuv_fit_reweight (const CuvFitProblem *problem, CuvRegression *result)
{
  float cutoff = 1;
  bool is_last = false;

  for (int round = 0;; round++) {
    float lanes[CUV_FIT_SUMS][CUV_LANES] = { { 0 } };

    CUV_TEAM_FOR (i, CUV_FIT_GROUPS (problem->count))
      cuv_fit_add_group (&problem->groups[i], result->change, cutoff, lanes);
    cuv_team_sum_lanes (lanes, CUV_FIT_SUMS, result->sums);
    /* A lane without a point has no residual, and so a biweight of 1. */
    result->sums[CUV_FIT_WEIGHT] -= (float) ((CUV_LANES - problem->count % CUV_LANES) % CUV_LANES);
    if (is_last || round == CUV_FIT_MAX_ROUNDS)
      return;

    const float rms =
        sqrtf (result->sums[CUV_FIT_RESIDUAL] / (result->sums[CUV_FIT_WEIGHT] + 1e-9f));
    const float moved =
        cuv_fit_take_step (problem, result->sums, problem->params->motion, result->change);

    is_last = round > 0 && moved < CUV_FIT_CONVERGED * CUV_FIT_CONVERGED;
    if (!is_last)
      cutoff = fminf (fmaxf (CUV_FIT_CUTOFF_PER_RMS * rms, CUV_FIT_MIN_CUTOFF), 1);
  }
}

/* Centres the points in the reference, and gives them an RMS radius of about 1. */
CUV_INLINE void
cuv_fit_normalize (CuvFitProblem *problem, const CuvCorrespondence *points, CuvRegression *result)
{
  enum { U, V, SQUARES, UU, VV, SUMS };
  const float count = (float) problem->count;
  float s[SUMS] = { 0 };

  /* Offsets from the first point keep the squares small enough for floats. */
  CUV_TEAM_FOR (i, problem->count) {
    const float u = points[i].u - points->u, v = points[i].v - points->v;

    s[U] += u;
    s[V] += v;
    s[SQUARES] += u * u + v * v;
    s[UU] += points[i].uu;
    s[VV] += points[i].vv;
  }
  cuv_team_sum (s, SUMS);

  const float spread = (s[SQUARES] - (s[U] * s[U] + s[V] * s[V]) / count) / count;
  const float squared_radius = fmaxf (spread, 0) + count / (s[UU] + s[VV]);

  result->centre_u = points->u + s[U] / count;
  result->centre_v = points->v + s[V] / count;
  result->scale = 1 / sqrtf (squared_radius);
  problem->sensitivity[0] = s[UU] / count * squared_radius;
  problem->sensitivity[1] = s[VV] / count * squared_radius;
  problem->sensitivity[2] = fminf (problem->sensitivity[0], problem->sensitivity[1]);
}

CUV_INLINE void
cuv_fit_set_point (
    const CuvFitProblem *problem, const CuvRegression *result, int index, CuvCorrespondence p)
{
  const double *m = problem->params->start.m, per_w = 1 / (m[6] * p.x + m[7] * p.y + m[8]);
  const float scale = result->scale, a = sqrtf (p.uu) + 1e-9f, b = p.uv / a;
  CuvFitGroup *group = &problem->groups[index / CUV_LANES];
  const int lane = index % CUV_LANES;

  group->x[lane] = (float) ((m[0] * p.x + m[1] * p.y + m[2]) * per_w - result->centre_u) * scale;
  group->y[lane] = (float) ((m[3] * p.x + m[4] * p.y + m[5]) * per_w - result->centre_v) * scale;
  group->u[lane] = (p.u - result->centre_u) * scale;
  group->v[lane] = (p.v - result->centre_v) * scale;
  group->a[lane] = a / scale;
  group->b[lane] = b / scale;
  group->c[lane] = sqrtf (fmaxf (p.vv - b * b, 0)) / scale;
  group->precision[lane] = p.precision;
}

/* `count` is at least 1. `groups` is the team's memory for that many points. Every member gets the
 * result. `residuals` gets each point's squared residual. */
CUV_INLINE void
cuv_fit_robustly (const CuvCorrespondence *points, int count, const CuvRegressionParams *params,
    CuvFitGroup *groups, CuvRegression *result, float *residuals)
{
  CuvFitProblem problem = { params, groups, count, { 0 } };

  cuv_fit_normalize (&problem, points, result);
  if (count % CUV_LANES != 0) {
    const CuvFitGroup empty = { { 0 } };

    groups[count / CUV_LANES] = empty;
  }
  CUV_TEAM_FOR (i, count)
    cuv_fit_set_point (&problem, result, i, points[i]);
  CUV_UNROLL
  for (int i = 0; i < CUV_UNKNOWNS; i++)
    result->change[i] = 0;
  cuv_team_barrier ();

  if (params->hypotheses > 0)
    cuv_fit_run_ransac (&problem, result->change);
  cuv_fit_reweight (&problem, result);
  CUV_TEAM_FOR (i, count) {
    residuals[i] =
        cuv_fit_get_residual (&groups[i / CUV_LANES], i % CUV_LANES, result->change).squared;
  }
}
