/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The correction is a homography near the identity, applied after the start. Its algebraic error is
 * linear in its parameters, so each point gives two fixed equations and the fit is a robust linear
 * regression: RANSAC (Fischler and Bolles, 1981) in which all points count equally, then
 * iteratively reweighted least squares with Tukey's biweight (Beaton and Tukey, 1974).
 *
 * Residuals are in each point's unit (correspondence.h). The constants were chosen by hand;
 * tests/kernels/maths.c tests the fit and its stated uncertainty with up to 40% outliers. */
#include "cuda/motion/homography/regression.h"

#include <string.h>

#include "cuda/motion/homography/robust.h"

#define N CUV_UNKNOWNS

/* RANSAC scores on at most this many points, and stops once score() reaches CLEAR_MAJORITY. */
#define SCORED_POINTS 128
#define CLEAR_MAJORITY 0.75f

/* The weight of a point in a minimal sample: 1 / 0.2^2, for a standard deviation of 0.2 units. */
#define SAMPLE_WEIGHT 25

/* The biweight's cutoff is this many times the RMS residual, kept between MIN_CUTOFF and 1 unit. */
#define CUTOFF_PER_RMS 4
#define MIN_CUTOFF 0.33f
#define MAX_ROUNDS 8

/* Reweighting stops early if a round moves the points by less than this many units. */
#define CONVERGED 0.004

/* Points are taken in groups of this many, which the compiler vectorises. */
#define LANES 4

/* A group of points, in normalised coordinates: where the start puts them, and their targets.
 * (a b; 0 c) is the Cholesky factor of a point's metric. */
typedef struct {
  float x[LANES], y[LANES], u[LANES], v[LANES], a[LANES], b[LANES], c[LANES];
  float precision[LANES]; /* 0 in the lanes after the last point */
} Group;

/* What one point, or a sum of points, adds to the normal equations. Their matrix has only 36
 * different entries: each of the 6 products of (x, y, 1), times each of the 6 entries of the metric
 * among the rows of the homography. */
enum { PRODUCTS = 6, RIGHT = PRODUCTS * PRODUCTS, TERMS = RIGHT + N };

typedef struct {
  float value[TERMS];
} Terms;

typedef struct {
  const CuvCorrespondence *points;
  Terms *terms;
  Group *groups;
  int count;
  CuvMotion motion;
  double sensitivity[N]; /* the typical squared residual from a change of 1 in each parameter */
  float start_error;
} Problem;

/* The term that holds an entry of the normal matrix. */
static inline int
get_term_index (int row, int column)
{
  static const int product[3][3] = { { 0, 1, 2 }, { 1, 3, 4 }, { 2, 4, 5 } };

  return PRODUCTS * product[row / 3][column / 3] + product[row % 3][column % 3];
}

/* `from` is the point over the current motion's w, `to` its target, and `residual` the target minus
 * its current projection, all in coordinates that are normalised by `scale`. */
static inline void
make_terms (const CuvCorrespondence *point, double scale, CuvVector from, CuvPoint to,
    CuvPoint residual, Terms *terms)
{
  const float x = (float) from.x, y = (float) from.y, w = (float) from.w, u = (float) to.x,
              v = (float) to.y;
  const float unit = (float) (1 / (scale * scale));
  const float uu = unit * point->uu, uv = unit * point->uv, vv = unit * point->vv;
  const float uw = -(uu * u + uv * v), vw = -(uv * u + vv * v);
  const float du = (float) residual.x, dv = (float) residual.y;
  const float ru = uu * du + uv * dv, rv = uv * du + vv * dv, rw = uw * du + vw * dv;
  const float metric[PRODUCTS] = { uu, uv, uw, vv, vw, -(uw * u + vw * v) };
  const float products[PRODUCTS] = { x * x, x * y, x * w, y * y, y * w, w * w };
  const float right[N] = { ru * x, ru * y, ru * w, rv * x, rv * y, rv * w, rw * x, rw * y };

#pragma GCC unroll 36
  for (int i = 0; i < RIGHT; i++)
    terms->value[i] = metric[i / PRODUCTS] * products[i % PRODUCTS];
  memcpy (&terms->value[RIGHT], right, sizeof right);
}

static inline void
add_terms (Terms *restrict sums, const Terms *restrict terms, float weight)
{
#pragma GCC unroll 11
  for (int i = 0; i < TERMS; i++)
    sums->value[i] += weight * terms->value[i];
}

static CuvPoint
normalize (CuvPoint point, CuvPoint centre, double scale)
{
  return (CuvPoint){ (point.x - centre.x) * scale, (point.y - centre.y) * scale };
}

/* After a change of the parameters. */
static inline float
get_squared_residual (const Group *group, int lane, const float *change)
{
  const float x = group->x[lane], y = group->y[lane], u = group->u[lane], v = group->v[lane];
  const float w = change[6] * x + change[7] * y;
  const float du = (u - x) + u * w - (change[0] * x + change[1] * y + change[2]);
  const float dv = (v - y) + v * w - (change[3] * x + change[4] * y + change[5]);
  const float first = group->a[lane] * du + group->b[lane] * dv, second = group->c[lane] * dv;

  return first * first + second * second;
}

/* MAX (value, 0) without a branch, which would keep a loop from being vectorised. */
static inline float
keep_positive (float value)
{
  return (value + fabsf (value)) / 2;
}

/* A weak prior of no change (ridge regression) keeps unconstrained parameters as in the start. */
static void
solve (const Problem *problem, const Terms *sums, CuvMotion motion, float *change)
{
  double normal[N][N], right[N], solution[N] = { 0 };

#pragma GCC unroll 8
  for (int i = 0; i < N; i++) {
#pragma GCC unroll 8
    for (int j = 0; j < N; j++)
      normal[i][j] = sums->value[get_term_index (i, j)];
    normal[i][i] += problem->sensitivity[i] / (problem->start_error * problem->start_error);
    right[i] = sums->value[RIGHT + i];
  }
  cuv_motion_solve (MIN (motion, problem->motion), (const double (*)[N]) normal, right, solution);
  for (int i = 0; i < N; i++)
    change[i] = (float) solution[i];
}

/* The mean of cuv_score_error(): a soft share of the points that agree, from 0 to 1. */
static float
score (const Group *groups, int count, const float *change)
{
  float sum[LANES] = { 0 };

  for (int i = 0; LANES * i < count; i++) {
    for (int lane = 0; lane < LANES; lane++) {
      const float share = keep_positive (1 - get_squared_residual (&groups[i], lane, change));

      sum[lane] += groups[i].precision[lane] * share * share * share;
    }
  }
  return (sum[0] + sum[1] + sum[2] + sum[3]) / (float) count;
}

/* Gives an even sample of the points, each with a precision of 1, and returns their number. */
static int
choose_scored_points (const Problem *problem, Group *scored)
{
  int count = 0;

  for (int i = 0; i < problem->count; i += 1 + problem->count / SCORED_POINTS, count++) {
    const Group *from = &problem->groups[i / LANES];
    Group *to = &scored[count / LANES];
    const int j = i % LANES, k = count % LANES;

    to->x[k] = from->x[j];
    to->y[k] = from->y[j];
    to->u[k] = from->u[j];
    to->v[k] = from->v[j];
    to->a[k] = from->a[j];
    to->b[k] = from->b[j];
    to->c[k] = from->c[j];
    to->precision[k] = 1;
  }
  return count;
}

/* Hypotheses cycle through the models up to problem->motion. Simple models need few points, so
 * their samples are often free of outliers. */
static void
run_ransac (const Problem *problem, int hypotheses, float *best)
{
  Group scored[SCORED_POINTS / LANES] = { 0 };
  const int count = choose_scored_points (problem, scored);
  float best_score = score (scored, count, best);

  for (int i = 0; i < hypotheses && best_score < CLEAR_MAJORITY; i++) {
    const CuvMotion motion = i % (problem->motion + 1);
    Terms sums = { 0 };
    float change[N];

    for (int k = 0; k < cuv_sample_size (motion); k++)
      add_terms (
          &sums, &problem->terms[cuv_hash_bits (4 * i + k + 1) % problem->count], SAMPLE_WEIGHT);
    solve (problem, &sums, motion, change);

    const float found = score (scored, count, change);
    if (found > best_score) {
      best_score = found;
      memcpy (best, change, sizeof change);
    }
  }
}

static inline float
tukey_weight (float residual, float cutoff)
{
  const float share = keep_positive (1 - residual * (1 / (cutoff * cutoff)));

  return share * share;
}

/* Sums the terms of all points with the weights that `change` gives them, and returns the weighted
 * RMS residual. */
static float
sum_weighted_terms (const Problem *problem, const float *change, float cutoff, Terms *result)
{
  float total = 1e-9f, residual_sum = 0;
  Terms sums = { 0 };

  for (int first = 0; first < problem->count; first += LANES) {
    const Group *group = &problem->groups[first / LANES];
    float residual[LANES], weight[LANES];

    for (int lane = 0; lane < LANES; lane++) {
      residual[lane] = get_squared_residual (group, lane, change);
      weight[lane] = tukey_weight (residual[lane], cutoff);
    }
    for (int lane = 0; lane < MIN (LANES, problem->count - first); lane++) {
      if (weight[lane] > 0) {
        add_terms (&sums, &problem->terms[first + lane], weight[lane] * group->precision[lane]);
        total += weight[lane];
        residual_sum += weight[lane] * residual[lane];
      }
    }
  }
  *result = sums;
  return sqrtf (residual_sum / total);
}

/* Returns the final cutoff. */
static float
reweight (const Problem *problem, float *change)
{
  float cutoff = 1;

  for (int round = 0; round < MAX_ROUNDS; round++) {
    float next[N];
    double moved = 0;
    Terms sums;
    const float rms = sum_weighted_terms (problem, change, cutoff, &sums);

    solve (problem, &sums, problem->motion, next);
    for (int i = 0; i < N; i++) {
      moved += problem->sensitivity[i] * (next[i] - change[i]) * (next[i] - change[i]);
      change[i] = next[i];
    }
    if (round > 0 && moved < CONVERGED * CONVERGED)
      break;
    cutoff = CLAMP (CUTOFF_PER_RMS * rms, MIN_CUTOFF, 1);
  }
  return cutoff;
}

/* Centres the points in the reference, and gives them an RMS radius of about 1. */
static CuvNormalization
find_normalization (const CuvCorrespondence *points, int count)
{
  double u = 0, v = 0, squares = 0, unit = 0;

  for (const CuvCorrespondence *p = points; p < points + count; p++) {
    u += p->u;
    v += p->v;
    squares += (double) p->u * p->u + (double) p->v * p->v;
    unit += p->uu + p->vv;
  }

  const CuvPoint centre = { u / count, v / count };
  const double spread = squares / count - centre.x * centre.x - centre.y * centre.y;
  return (CuvNormalization){ centre, centre, 1 / sqrt (spread + count / unit) };
}

static void
set_up (Problem *problem, const CuvMatrix *start, const CuvNormalization *normalization)
{
  const double scale = normalization->scale;
  double uu = 0, vv = 0;

  for (int i = 0; i < problem->count; i++) {
    const CuvCorrespondence *p = &problem->points[i];
    const CuvPoint from =
        normalize (cuv_matrix_move (start, (CuvPoint){ p->x, p->y }), normalization->frame, scale);
    const CuvPoint to = normalize ((CuvPoint){ p->u, p->v }, normalization->reference, scale);
    const float a = sqrtf (p->uu) + 1e-9f, b = p->uv / a, unit = (float) (1 / scale);
    Group *group = &problem->groups[i / LANES];
    const int lane = i % LANES;

    make_terms (p, scale, (CuvVector){ from.x, from.y, 1 }, to,
        (CuvPoint){ to.x - from.x, to.y - from.y }, &problem->terms[i]);
    group->x[lane] = (float) from.x;
    group->y[lane] = (float) from.y;
    group->u[lane] = (float) to.x;
    group->v[lane] = (float) to.y;
    group->a[lane] = unit * a;
    group->b[lane] = unit * b;
    group->c[lane] = unit * sqrtf (MAX (p->vv - b * b, 0));
    group->precision[lane] = p->precision;
    uu += p->uu;
    vv += p->vv;
  }

  const double by_row[] = { uu, vv, MIN (uu, vv) };

  for (int i = 0; i < N; i++)
    problem->sensitivity[i] = by_row[i / 3] / problem->count / scale / scale;
}

/* Linearises the whole motion, not the correction, since model selection applies to the whole. */
static void
make_equations (const Problem *problem, const CuvMatrix *matrix, CuvNormalization normalization,
    const float *residuals, float cutoff, CuvEquations *equations)
{
  const CuvMatrix inverse = cuv_matrix_invert (matrix);
  const CuvPoint centre = cuv_matrix_move (&inverse, normalization.reference);
  const CuvJacobian j = cuv_matrix_get_jacobian (matrix, centre);
  const double scale = normalization.scale, w = cuv_matrix_apply (matrix, centre.x, centre.y).w;
  const double h[N] = { j.xx, j.xy, 0, j.yx, j.yy, 0, matrix->m[6] / w / scale,
    matrix->m[7] / w / scale };
  double total = 0, residual_sum = 0, sums[TERMS] = { 0 };

  normalization.frame = centre;
  *equations = (CuvEquations){ normalization };
  memcpy (equations->h, h, sizeof h);

  for (int i = 0; i < problem->count; i++) {
    const CuvCorrespondence *p = &problem->points[i];
    const double weight = tukey_weight (residuals[i], cutoff), precision = weight * p->precision;

    if (!(weight > 0))
      continue;

    const CuvPoint from = normalize ((CuvPoint){ p->x, p->y }, centre, scale);
    const double inverse_w = 1 / (h[6] * from.x + h[7] * from.y + 1);
    const CuvVector ray = { from.x * inverse_w, from.y * inverse_w, inverse_w };
    const CuvPoint to = normalize ((CuvPoint){ p->u, p->v }, normalization.reference, scale);
    const CuvPoint residual = { to.x - h[0] * ray.x - h[1] * ray.y,
      to.y - h[3] * ray.x - h[4] * ray.y };
    Terms terms;

    make_terms (p, scale, ray, to, residual, &terms);
    for (int k = 0; k < TERMS; k++)
      sums[k] += precision * terms.value[k];
    total += weight;
    residual_sum += precision * residuals[i];
  }

  /* Scale the stated precisions by the reduced chi-square. A point counts as 1.5 equations: an edge
   * gives 1 and a corner 2. The added 1s keep a fit to few points from looking exact. */
  const double variance = (residual_sum + 1) / (MAX (1.5 * total - N, 0) + 1);
  for (int i = 0; i < N * N; i++)
    equations->information[i / N][i % N] = sums[get_term_index (i / N, i % N)] / variance;
  for (int i = 0; i < N; i++)
    equations->pull[i] = sums[RIGHT + i] / variance;
}

CuvMatrix
cuv_regress (const CuvCorrespondence *points, int count, const CuvRegressionParams *params,
    float *residuals, CuvEquations *equations)
{
  const CuvNormalization normalization = find_normalization (points, count);
  g_autofree Terms *terms = g_new (Terms, count);
  g_autofree Group *groups = g_new0 (Group, count / LANES + 1);
  Problem problem = { points, terms, groups, count, params->motion,
    .start_error = params->start_error };
  double h[N] = { 1, 0, 0, 0, 1 };
  float change[N] = { 0 };

  set_up (&problem, &params->start, &normalization);
  run_ransac (&problem, params->hypotheses, change);

  const float cutoff = reweight (&problem, change);
  for (int i = 0; i < count; i++)
    residuals[i] = get_squared_residual (&groups[i / LANES], i % LANES, change);
  for (int i = 0; i < N; i++)
    h[i] += change[i];

  const CuvMatrix correction = cuv_normalization_get_matrix (&normalization, h);
  const CuvMatrix matrix = cuv_matrix_chain (&params->start, &correction);
  if (equations)
    make_equations (&problem, &matrix, normalization, residuals, cutoff, equations);
  return matrix;
}
