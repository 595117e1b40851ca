/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* plan.h states the cost that this minimises, and pose.h defines the path and the wobble. */
#include "cuda/motion/stabilize/plan.h"

#include <string.h>

#include "cuda/common/cholesky.h"
#include "cuda/common/inline.h"

#define HISTORY CUV_PLAN_HISTORY
#define PATH_SIZE CUV_POSE_PATH_SIZE

/* The weights and time constants below were fitted to the first 240 frames of the walks and the
 * other clips of docs/accuracy.md. tests/motion/test_stabilize_data.py measures the result on the
 * same clips, and stabilize-path.c on simulated motion.
 *
 * The weight of jerk against acceleration. A larger value makes the acceleration change more
 * gently. */
#define JERK_SECONDS 0.008

/* The longest smoothing of the wobble. It is short, so that shear and stretch cannot accumulate. */
#define WOBBLE_SECONDS 0.175

/* WOBBLE_SECONDS is divided by 1 + this * usage^2, where usage is the fraction of the crop margin
 * in use. So less wobble is corrected when the path needs the margin. */
#define WOBBLE_USAGE_FACTOR 3.5

/* The fraction of the crop margin at which the wobble's correction saturates. */
#define MAX_WOBBLE_USAGE 0.42

/* The penalties on known frames. A stiffness is in radians a second, and its fourth power weighs
 * the squared violation. The onset is the fraction of the crop margin at which a penalty starts: it
 * is below 1 because the solution always exceeds it a little. */
#define KNOWN_STIFFNESS 50
#define KNOWN_ONSET 0.994

/* Predicted frames may be wrong, so their penalties are softer, and their onset falls towards
 * FORECAST_ONSET with the lead time. That keeps part of the margin for errors, and slows the output
 * before it reaches a limit. Their weight fades with the lead time, as the forecast gets less
 * reliable. */
#define FORECAST_STIFFNESS 19
#define FORECAST_ONSET 0.06
#define TIGHTENING_SECONDS 0.205 /* the onset's time constant */
#define FADING_SECONDS 0.22      /* the weight's */

/* Bounds on the work, chosen by hand: Newton steps, and halvings in each line search. The solution
 * is also taken once a step moves the first free node by less than CONVERGED, in half frames. The
 * next frame's plan goes on from there. */
#define MAX_STEPS 40
#define BISECTIONS 8
#define CONVERGED 1e-4

/* The nodes whose corrections are not fixed, with the normal equations of their derivatives. The
 * matrix is the same for every component. */
typedef struct {
  CuvPlanNode *nodes;
  int count;
  CuvBandMatrix normal;
  CuvPose *rhs;
} Problem;

static double
square (double value)
{
  return value * value;
}

static gsize
count_values (const CuvBandMatrix *matrix)
{
  return (gsize) matrix->size * (matrix->band + 1);
}

/* A free node's weight in an integral over time. */
static double
get_duration (const Problem *self, int node)
{
  const CuvPlanNode *at = &self->nodes[node];

  return at->time > 0 ? at->time - at[-1].time : at[1].time - at->time;
}

/* Adds the square of a derivative of the output's path: the sum of `factor` times the HISTORY + 1
 * nodes up to `last`. Those before `first` have no factor, and those before 0 are fixed. */
static void
add_derivative (const Problem *self, int first, int last, const double *factor, double weight)
{
  CuvPose constant = { { 0 } };

  factor += HISTORY - last;
  for (int node = first; node <= last; node++) {
    cuv_pose_add (&constant, &self->nodes[node].camera, factor[node]);
    if (node < 0)
      cuv_pose_add (&constant, &self->nodes[node].correction, -factor[node]);
  }
  for (int node = MAX (first, 0); node <= last; node++) {
    cuv_pose_add (&self->rhs[node], &constant, weight * factor[node]);
    for (int other = MAX (first, 0); other <= node; other++)
      *cuv_band_matrix_at (&self->normal, node, other) += weight * factor[node] * factor[other];
  }
}

/* The acceleration and the jerk that end at each node, as divided differences. */
static void
add_derivatives (const Problem *self, int n_fixed)
{
  double before[HISTORY + 1] = { 0 };

  for (int last = MAX (2 - n_fixed, -1); last < self->count; last++) {
    const CuvPlanNode *at = &self->nodes[last];
    const double older = at[-1].time - at[-2].time, newer = at->time - at[-1].time;
    const double unit = 2 / (older * newer * (older + newer));
    const double acceleration[] = { 0, unit * newer, -unit * (older + newer), unit * older };

    if (last >= 0)
      add_derivative (self, last - 2, last, acceleration, (older + newer) / 2);
    if (last >= 0 && last + n_fixed >= HISTORY) {
      const double change[] = { -before[1], acceleration[1] - before[2],
        acceleration[2] - before[3], acceleration[3] };

      add_derivative (
          self, last - 3, last, change, square (JERK_SECONDS) * 3 / (at->time - at[-3].time));
    }
    memcpy (before, acceleration, sizeof before);
  }
}

/* The weight of a node's squared correction. The output follows motion below `cutoff`, in radians a
 * second, and suppresses motion above it. */
static double
get_decay_weight (const Problem *self, int node, double cutoff)
{
  return square (square (cutoff)) * get_duration (self, node);
}

/* The wobble has no penalties to couple its components, so they share one factor. */
static void
plan_wobble (const Problem *self, const CuvCropMargin *margin, double cutoff)
{
  const gsize n_values = count_values (&self->normal);
  g_autofree double *values = g_new (double, n_values + self->count);
  const CuvBandMatrix factor = { values, self->count, HISTORY };
  double *solution = values + n_values;

  memcpy (values, self->normal.values, n_values * sizeof (double));
  for (int node = 0; node < self->count; node++)
    *cuv_band_matrix_at (&factor, node, node) += get_decay_weight (self, node, cutoff);
  if (!cuv_cholesky_factor (&factor))
    return;

  for (int component = PATH_SIZE; component < CUV_POSE_SIZE; component++) {
    for (int node = 0; node < self->count; node++)
      solution[node] = self->rhs[node].value[component];
    cuv_cholesky_solve (&factor, solution);
    for (int node = 0; node < self->count; node++)
      self->nodes[node].correction.value[component] = solution[node];
  }

  for (CuvPlanNode *node = self->nodes; node < self->nodes + self->count; node++) {
    /* usage * gain is close to `usage` for small values, and approaches 1 smoothly. */
    const double usage =
        cuv_crop_margin_get_wobble_usage (margin, &node->correction) / MAX_WOBBLE_USAGE;
    const double gain = 1 / sqrt (sqrt (sqrt (1 + square (square (square (usage))))));

    for (int i = PATH_SIZE; i < CUV_POSE_SIZE; i++)
      node->correction.value[i] *= gain;
  }
}

/* A constraint, linearised in its node's x, y and roll. `violation` is the distance past its onset.
 * If that is positive, it costs `weight` times its square. */
typedef struct {
  gsize row; /* of the node's first unknown */
  double weight, violation, gradient[PATH_SIZE];
  double change; /* of the violation, over a full Newton step */
} Penalty;

/* Returns the number of penalties. */
static int
list_penalties (const Problem *self, const CuvCropMargin *margin, Penalty *penalties)
{
  Penalty *next = penalties;

  for (int node = 0; node < self->count; node++) {
    const CuvPlanNode *at = &self->nodes[node];
    const double onset = at->lead_time == 0 ? KNOWN_ONSET
                                            : FORECAST_ONSET
            + (KNOWN_ONSET - FORECAST_ONSET) * exp (-at->lead_time / TIGHTENING_SECONDS);
    const double weight = at->lead_time == 0
        ? get_decay_weight (self, node, KNOWN_STIFFNESS)
        : get_decay_weight (self, node, FORECAST_STIFFNESS) * exp (-at->lead_time / FADING_SECONDS);
    CuvCropConstraint constraints[CUV_MAX_CROP_CONSTRAINTS];
    const int count = cuv_crop_margin_get_constraints (margin, &at->correction, constraints);

    for (const CuvCropConstraint *c = constraints; c < constraints + count; c++) {
      *next++ = (Penalty){ (gsize) node * PATH_SIZE, weight, c->violation + (1 - onset) * c->slack,
        { c->gradient[0], c->gradient[1], c->gradient[2] } };
    }
  }
  return (int) (next - penalties);
}

static double
dot (const double *a, const double *b)
{
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Newton's equations for a step of the path. The unknowns are ordered by node and then by
 * component, which makes the matrix banded. */
typedef struct {
  CuvBandMatrix hessian;
  double *descent; /* the negative gradient */
  double *step;
} Newton;

/* Sets the terms other than the penalties, at the current corrections. */
static void
set_smoothness (const Problem *self, double cutoff, const Newton *newton)
{
  memset (newton->hessian.values, 0, count_values (&newton->hessian) * sizeof (double));
  for (int node = 0; node < self->count; node++) {
    const int row = node * PATH_SIZE;

    memcpy (&newton->descent[row], self->rhs[node].value, PATH_SIZE * sizeof (double));
    for (int other = MAX (node - HISTORY, 0); other <= node; other++) {
      const int column = other * PATH_SIZE;
      const double entry = *cuv_band_matrix_at (&self->normal, node, other)
          + (other == node ? get_decay_weight (self, node, cutoff) : 0);

      CUV_UNROLL_EVERYWHERE
      for (int i = 0; i < PATH_SIZE; i++) {
        *cuv_band_matrix_at (&newton->hessian, row + i, column + i) = entry;
        newton->descent[row + i] -= entry * self->nodes[other].correction.value[i];
        if (other < node)
          newton->descent[column + i] -= entry * self->nodes[node].correction.value[i];
      }
    }
  }
}

static void
add_penalty (const Newton *newton, const Penalty *penalty)
{
  for (int i = 0; i < PATH_SIZE; i++) {
    const int row = (int) penalty->row + i;
    const double pull = penalty->weight * penalty->gradient[i];

    newton->descent[row] -= pull * penalty->violation;
    for (int k = 0; k <= i; k++)
      *cuv_band_matrix_at (&newton->hessian, row, row - i + k) += pull * penalty->gradient[k];
  }
}

/* Returns the step length, from 0 to 1, that minimises the cost, by bisection on its slope. The
 * Newton system already accounts for every penalty but those in `crossed`, which become active or
 * inactive during the step. */
static double
line_search (const Newton *newton, const Penalty **crossed, int count)
{
  double curvature = 0, step_length = 1, interval = 1;

  for (int i = 0; i < newton->hessian.size; i++)
    curvature += newton->step[i] * newton->descent[i];
  for (int i = 0; i < BISECTIONS; i++) {
    const double tried = step_length - (interval /= 2);
    double slope = curvature * (tried - 1);

    for (int k = 0; k < count; k++) {
      const Penalty *p = crossed[k];
      const double violation = p->violation + tried * p->change;

      /* The penalty's true slope, less the one that the system assumed. */
      slope += p->weight * p->change * (MAX (violation, 0) - (p->violation > 0 ? violation : 0));
    }
    step_length = slope > 0 ? tried : step_length;
  }
  return step_length;
}

/* The constraints are linearised once, at the initial guess, so the cost is convex and piecewise
 * quadratic. Each Newton step includes the penalties that are active at its start, so a step that
 * leaves that set unchanged has reached the minimum. */
static void
plan_path (const Problem *self, const CuvCropMargin *margin, double cutoff)
{
  const int size = self->count * PATH_SIZE, band = HISTORY * PATH_SIZE;
  g_autofree double *values = g_new (double, (gsize) size *(band + 3));
  const Newton newton = { { values + 2 * (gsize) size, size, band }, values, values + size };
  g_autofree Penalty *penalties = g_new (Penalty, (gsize) self->count * CUV_MAX_CROP_CONSTRAINTS);
  const Penalty *end = penalties + list_penalties (self, margin, penalties);
  g_autofree const Penalty **crossed = g_new (const Penalty *, end - penalties);

  for (int step = 0; step < MAX_STEPS; step++) {
    int n_crossed = 0;

    set_smoothness (self, cutoff, &newton);
    for (const Penalty *p = penalties; p < end; p++) {
      if (p->violation > 0)
        add_penalty (&newton, p);
    }
    if (!cuv_cholesky_factor (&newton.hessian))
      return;
    memcpy (newton.step, newton.descent, size * sizeof (double));
    cuv_cholesky_solve (&newton.hessian, newton.step);

    for (Penalty *p = penalties; p < end; p++) {
      p->change = dot (p->gradient, &newton.step[p->row]);
      if ((p->violation > 0) != (p->violation + p->change > 0))
        crossed[n_crossed++] = p;
    }

    const double step_length = n_crossed > 0 ? line_search (&newton, crossed, n_crossed) : 1;

    for (int i = 0; i < size; i++)
      self->nodes[i / PATH_SIZE].correction.value[i % PATH_SIZE] += step_length * newton.step[i];
    if (n_crossed == 0 || (step > 0 && dot (newton.step, newton.step) < square (CONVERGED)))
      return;
    for (Penalty *p = penalties; p < end; p++)
      p->violation += step_length * p->change;
  }
}

void
cuv_plan_solve (
    CuvPlanNode *nodes, int count, int n_fixed, const CuvCropMargin *margin, double smoothing)
{
  const int n_free = count - n_fixed;
  g_autofree double *normal = g_new0 (double, (gsize) n_free *(HISTORY + 1));
  g_autofree CuvPose *rhs = g_new0 (CuvPose, n_free);
  const Problem problem = { nodes + n_fixed, n_free, { normal, n_free, HISTORY }, rhs };

  add_derivatives (&problem, n_fixed);

  /* The wobble comes first, and the path gets the margin that is left. */
  const double usage = MIN (cuv_crop_margin_get_usage (margin, &problem.nodes->correction), 1);

  plan_wobble (&problem, margin,
      MAX (1 / smoothing, (1 + WOBBLE_USAGE_FACTOR * square (usage)) / WOBBLE_SECONDS));
  plan_path (&problem, margin, 1 / smoothing);
}
