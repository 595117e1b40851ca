/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This is the Gauss-Newton method on a Cauchy loss, whose scale follows each link's median miss.
 *
 * Longer focal lengths with smaller angles fit almost equally well, along a curved valley. So the
 * rotations are fitted again after each change of the focal lengths, before that is judged. */
#include "cuda/rig/bundle.h"

#include "cuda/common/cholesky.h"

/* A camera's unknowns are a small rotation of the rig's rays, the log of its focal length, and its
 * bend. */
enum { FOCAL = 3, BEND, CAMERA_UNKNOWNS, MAX_UNKNOWNS = CAMERA_UNKNOWNS * CUV_MAX_CAMERAS };

/* A link's are the rotation of its first camera less that of its second, and the rest of each. */
enum { FROM_FOCAL = FOCAL, FROM_BEND, TO_FOCAL, TO_BEND, LINK_UNKNOWNS };

#define MAX_ITERATIONS 30
#define MAX_HALVINGS 5

/* The largest change of any unknown in one step. */
#define MAX_STEP 0.6

/* The adjustment ends when a step lowers the cost by less than one of these shares. */
#define LEAST_GAIN 5e-4
#define LEAST_ROUGH_GAIN 2e-2

/* The loss's scale is this many median misses, and at least LEAST_SCALE standard deviations. */
#define SCALE_FACTOR 2
#define LEAST_SCALE 0.3

/* A weak pull of the log of a focal length towards that of the frame's diagonal. It decides where
 * the ties cannot, as between cameras that look the same way. */
#define FOCAL_PULL 0.02

/* A pull between the bends of neighbours. A narrow overlap shows little more than their sum. */
#define BEND_PULL 1e4

/* Keeps the equations regular, as a share of their diagonal. */
#define DAMPING 1e-12

typedef struct {
  const CuvBundle *bundle;
  double squared_scale[CUV_MAX_LINKS];
} Problem;

typedef struct {
  int index[CUV_MAX_CAMERAS][CAMERA_UNKNOWNS]; /* in the vector; -1 for what must not change */
  CuvBandMatrix matrix;
  double vector[MAX_UNKNOWNS], values[MAX_UNKNOWNS * MAX_UNKNOWNS];
} Equations;

typedef struct {
  double matrix[LINK_UNKNOWNS][LINK_UNKNOWNS], vector[LINK_UNKNOWNS];
} LinkEquations;

static void
update_scales (Problem *problem, const CuvRig *rig)
{
  for (int i = 0; i < problem->bundle->n_links; i++) {
    const double scale = SCALE_FACTOR * cuv_link_get_median_miss (problem->bundle->links[i], rig);

    problem->squared_scale[i] = fmax (scale * scale, LEAST_SCALE * LEAST_SCALE);
  }
}

static double
get_focal_excess (const CuvRigCamera *camera)
{
  return log (camera->focal / cuv_rig_camera_get_diagonal (camera));
}

static double
get_bend_pull (const CuvLink *link, const CuvRig *rig)
{
  return cuv_rig_camera_has_lens (&rig->camera[link->from])
          || cuv_rig_camera_has_lens (&rig->camera[link->to])
      ? 0
      : BEND_PULL;
}

static double
get_cost (const Problem *problem, const CuvRig *rig)
{
  double cost = 0;

  for (int i = 0; i < problem->bundle->n_links; i++) {
    const CuvLink *link = problem->bundle->links[i];
    const CuvRelation relation = cuv_link_get_relation (link, rig);
    const double scale = problem->squared_scale[i];

    cost += get_bend_pull (link, rig) * pow (relation.from_bend - relation.to_bend, 2);
    for (guint k = 0; k < link->ties->len; k++) {
      const CuvTie *tie = &g_array_index (link->ties, CuvTie, k);

      cost += scale * log (1 + cuv_tie_get_squared_miss (tie, &relation) / scale);
    }
  }
  CUV_FOR_CAMERAS (i, problem->bundle->zooming) {
    cost += FOCAL_PULL * pow (get_focal_excess (&rig->camera[i]), 2);
  }
  return cost;
}

/* Fills the lower half of the matrix. Most of a calibration's time on the host is spent here. */
static void
add_miss (
    LinkEquations *restrict sums, const double slope[LINK_UNKNOWNS], double miss, double weight)
{
#pragma GCC unroll 7
  for (int i = 0; i < LINK_UNKNOWNS; i++) {
    sums->vector[i] -= weight * slope[i] * miss;
#pragma GCC unroll 7
    for (int j = 0; j <= i; j++)
      sums->matrix[i][j] += weight * slope[i] * slope[j];
  }
}

static void
add_tie (LinkEquations *sums, const CuvTie *tie, const CuvRelation *relation,
    const CuvRigCamera *to, double weight)
{
  const CuvVector point = cuv_tie_predict (tie, relation);
  const CuvVector from_axis = cuv_matrix_get_column (&relation->matrix, 2);
  const double shrink = cuv_tie_get_shrink (tie, relation);
  const double zoom = cuv_rig_camera_get_zoom (to) * shrink;
  const CuvVector ray = { point.x / zoom, point.y / zoom, point.w };
  const double depth = cuv_vector_dot (tie->depth, point);

  /* Each `by` is the derivative of the miss by something. */
  for (int axis = 0; axis < 2 && depth > 0; axis++) {
    const double miss = cuv_vector_dot (tie->row[axis], point) / depth;
    const CuvVector by_point =
        cuv_vector_scale (cuv_vector_add (tie->row[axis], -miss, tie->depth), 1 / depth);
    const CuvVector by_ray = { by_point.x * zoom, by_point.y * zoom, by_point.w };
    const CuvVector by_turn =
        cuv_matrix_apply_to_vector (&to->rotation, cuv_vector_cross (ray, by_ray));
    const double by_from_w = cuv_vector_dot (
        (CuvVector){ by_point.x * shrink, by_point.y * shrink, by_point.w }, from_axis);
    const double by_to_scale = -by_point.w * point.w;
    const double slope[LINK_UNKNOWNS] = { by_turn.x, by_turn.y, by_turn.w,
      by_from_w * (tie->from.w + relation->from_bend * tie->from_leverage),
      by_from_w * tie->from_leverage, by_to_scale, by_to_scale * tie->to_leverage / shrink };

    add_miss (sums, slope, miss, weight);
  }
}

static LinkEquations
sum_link (const CuvLink *link, const CuvRig *rig, double squared_scale)
{
  const CuvRelation relation = cuv_link_get_relation (link, rig);
  const double unlikeness[LINK_UNKNOWNS] = { [FROM_BEND] = 1, [TO_BEND] = -1 };
  LinkEquations sums = { 0 };

  for (guint k = 0; k < link->ties->len; k++) {
    const CuvTie *tie = &g_array_index (link->ties, CuvTie, k);

    add_tie (&sums, tie, &relation, &rig->camera[link->to],
        1 / (1 + cuv_tie_get_squared_miss (tie, &relation) / squared_scale));
  }
  add_miss (&sums, unlikeness, relation.from_bend - relation.to_bend, get_bend_pull (link, rig));
  return sums;
}

/* One of a camera's unknowns, as it enters one of a link's. */
typedef struct {
  int index, in_link, sign;
} Term;

static Term
get_term (const Equations *equations, const CuvLink *link, int number)
{
  const gboolean is_from = number < CAMERA_UNKNOWNS;
  const int unknown = number % CAMERA_UNKNOWNS;
  const int index = equations->index[is_from ? link->from : link->to][unknown];

  if (unknown >= FOCAL)
    return (Term){ index, unknown - FOCAL + (is_from ? FROM_FOCAL : TO_FOCAL), 1 };
  return (Term){ index, unknown, is_from ? 1 : -1 };
}

static void
add_link (Equations *equations, const CuvLink *link, const LinkEquations *sums)
{
  for (int i = 0; i < 2 * CAMERA_UNKNOWNS; i++) {
    const Term row = get_term (equations, link, i);

    if (row.index < 0)
      continue;
    equations->vector[row.index] += row.sign * sums->vector[row.in_link];
    for (int j = 0; j < 2 * CAMERA_UNKNOWNS; j++) {
      const Term column = get_term (equations, link, j);

      if (column.index >= 0 && column.index <= row.index) {
        *cuv_band_matrix_at (&equations->matrix, row.index, column.index) += row.sign * column.sign
            * sums->matrix[MAX (row.in_link, column.in_link)][MIN (row.in_link, column.in_link)];
      }
    }
  }
}

static void
number_unknowns (
    Equations *equations, const CuvRig *rig, const CuvBundle *bundle, CuvCameraSet zooming)
{
  int size = 0;

  for (int i = 0; i < CUV_MAX_CAMERAS; i++) {
    const gboolean zooms = (zooming & CUV_CAMERA (i)) && !cuv_rig_camera_has_lens (&rig->camera[i]);

    for (int unknown = 0; unknown < FOCAL; unknown++)
      equations->index[i][unknown] = bundle->turning & CUV_CAMERA (i) ? size++ : -1;
    equations->index[i][FOCAL] = zooms ? size++ : -1;
    equations->index[i][BEND] = zooms && (bundle->bending & CUV_CAMERA (i)) ? size++ : -1;
  }
  equations->matrix = (CuvBandMatrix){ equations->values, size, size - 1 };
  for (int i = 0; i < size * size; i++)
    equations->values[i] = 0;
  for (int i = 0; i < size; i++)
    equations->vector[i] = 0;
}

/* Leaves the step in the equations' vector. FALSE if the ties do not determine one. */
static gboolean
find_step (const Problem *problem, const CuvRig *rig, CuvCameraSet zooming, Equations *equations)
{
  const CuvBundle *bundle = problem->bundle;

  number_unknowns (equations, rig, bundle, zooming);
  for (int i = 0; i < bundle->n_links; i++) {
    const LinkEquations sums = sum_link (bundle->links[i], rig, problem->squared_scale[i]);

    add_link (equations, bundle->links[i], &sums);
  }
  CUV_FOR_CAMERAS (i, zooming) {
    const int index = equations->index[i][FOCAL];

    if (index >= 0) {
      *cuv_band_matrix_at (&equations->matrix, index, index) += FOCAL_PULL;
      equations->vector[index] -= FOCAL_PULL * get_focal_excess (&rig->camera[i]);
    }
  }
  for (int i = 0; i < equations->matrix.size; i++)
    *cuv_band_matrix_at (&equations->matrix, i, i) *= 1 + DAMPING;
  if (!cuv_cholesky_factor (&equations->matrix))
    return FALSE;
  cuv_cholesky_solve (&equations->matrix, equations->vector);
  return TRUE;
}

static void
take_step (const Equations *equations, double share, CuvRig *rig)
{
  const double *step = equations->vector;
  double largest = MAX_STEP;

  for (int i = 0; i < equations->matrix.size; i++)
    largest = fmax (largest, fabs (step[i]));
  share *= MAX_STEP / largest;

  for (int i = 0; i < CUV_MAX_CAMERAS; i++) {
    const int *index = equations->index[i];
    CuvRigCamera *camera = &rig->camera[i];

    if (index[0] >= 0) {
      const CuvVector turn = { step[index[0]], step[index[1]], step[index[2]] };

      camera->rotation = cuv_matrix_multiply (
          cuv_rotation_from_vector (cuv_vector_scale (turn, share)), camera->rotation);
    }
    if (index[FOCAL] >= 0)
      camera->focal *= exp (share * step[index[FOCAL]]);
    if (index[BEND] >= 0)
      camera->bend = CLAMP (camera->bend + share * step[index[BEND]], CUV_MIN_BEND, CUV_MAX_BEND);
  }
}

static void
refit_rotations (Problem problem, CuvRig *rig)
{
  Equations equations;

  update_scales (&problem, rig);
  if (find_step (&problem, rig, 0, &equations))
    take_step (&equations, 1, rig);
}

/* Returns the share by which the cost has fallen. */
static double
improve (Problem *problem, CuvCameraSet zooming, CuvRig *rig)
{
  Equations equations;

  update_scales (problem, rig);
  if (!find_step (problem, rig, zooming, &equations))
    return 0;

  const double before = get_cost (problem, rig);

  for (int halvings = 0; halvings <= MAX_HALVINGS; halvings++) {
    CuvRig trial = *rig;

    take_step (&equations, ldexp (1, -halvings), &trial);

    double after = get_cost (problem, &trial);

    for (int i = 0; i < 2 && zooming && after > before * (1 + LEAST_GAIN); i++) {
      refit_rotations (*problem, &trial);
      after = get_cost (problem, &trial);
    }
    if (after < before) {
      *rig = trial;
      return 1 - after / before;
    }
    if (after < before * (1 + LEAST_GAIN))
      break;
  }
  return 0;
}

void
cuv_bundle_adjust (const CuvBundle *bundle, CuvRig *rig)
{
  /* Focal lengths would take the blame for rotations that are far off, so those settle first. */
  const double first_gain = 0.3, gain = bundle->is_precise ? LEAST_GAIN : LEAST_ROUGH_GAIN;
  Problem problem = { bundle };

  for (int i = 0; i < MAX_ITERATIONS && improve (&problem, 0, rig) > first_gain; i++)
    continue;
  for (int i = 0; i < MAX_ITERATIONS && improve (&problem, bundle->zooming, rig) > gain; i++)
    continue;
}
