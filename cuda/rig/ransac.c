/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/rig/ransac.h"

#include "cuda/rig/bundle.h"

/* All constants here were chosen by hand, and are exercised by test_cameras_inside_a_sphere.
 *
 * Only the MAX_MATCHES matches with the best ratio test are used, and a pair keeps at most
 * MAX_OBSERVATIONS of them. Both limit the time. */
#define MAX_MATCHES 500
#define MAX_OBSERVATIONS 100

/* Sampling ends once WANTED_SAMPLES samples are expected to have been free of outliers. One is not
 * enough, since most of them guess the focal length wrongly. */
#define WANTED_SAMPLES 60
#define MAX_SAMPLES 1500

/* The range of guessed focal lengths, in diagonals: 118 to 14 degrees. A fit may go beyond it. */
#define SHORTEST_GUESS 0.3
#define LONGEST_GUESS 4

/* A shorter focal length, in diagonals, is rejected: the diagonal would span over 155 degrees. */
#define SHORTEST_FOCAL 0.11

/* An inlier lies within one pixel plus this fraction of the diagonal, which allows for parallax. */
#define INLIER_TOLERANCE 0.004

/* Distortion is tried only with this many inliers, and this median error in pixels. */
#define MIN_INLIERS_FOR_DISTORTION 10
#define MIN_ERROR_FOR_DISTORTION 0.4

/* The rounds of fitting the cameras to the inliers and selecting the inliers again. */
#define REFITS 3
#define SEED 1

typedef struct {
  CuvObservation observation; /* with a deviation of one pixel */
  CuvVector to;
} Match;

struct CuvRansac {
  int from, to;
  Match match[MAX_MATCHES]; /* sorted by the ratio test, the best first */
  int count;
  double squared_tolerance;
};

static void
add_match (CuvRansac *self, const CuvRig *rig, const CuvPair *match)
{
  const CuvRigCamera *to = &rig->camera[self->to];
  CuvCorrespondence found = { .uu = 1, .vv = 1, .precision = 1 };
  CuvMatrix to_plane = CUV_MATRIX_IDENTITY;
  CuvVector from_point, to_point;

  if (!cuv_rig_camera_get_point (
          &rig->camera[self->from], (CuvPoint){ match->x, match->y }, &from_point)
      || !cuv_rig_camera_get_point (to, (CuvPoint){ match->u, match->v }, &to_point))
    return;
  if (cuv_rig_camera_has_lens (to)) {
    to_plane = cuv_matrix_multiply (cuv_matrix_from_focal (to->focal, to->focal, (CuvPoint){ 0 }),
        cuv_matrix_transpose (cuv_rotation_towards (to_point)));
  } else {
    found.u = (float) to_point.x;
    found.v = (float) to_point.y;
  }
  self->match[self->count++] =
      (Match){ cuv_observation_new (&rig->camera[self->from], to, from_point, &to_plane, &found),
        to_point };
}

/* One blob may give several keypoints that differ only in their angle. */
static gboolean
repeats_position (const CuvPair *matches, guint index)
{
  for (guint i = 0; i < index; i++) {
    if (matches[i].x == matches[index].x && matches[i].y == matches[index].y)
      return TRUE;
  }
  return FALSE;
}

CuvRansac *
cuv_ransac_new (const CuvRig *rig, int from, int to, const GArray *matches)
{
  CuvRansac *self = g_new (CuvRansac, 1);

  self->from = from;
  self->to = to;
  self->count = 0;
  self->squared_tolerance =
      pow (1 + INLIER_TOLERANCE * cuv_rig_camera_get_diagonal (&rig->camera[to]), 2);

  for (guint i = 0; i < matches->len && self->count < MAX_MATCHES; i++) {
    if (!repeats_position (&g_array_index (matches, CuvPair, 0), i))
      add_match (self, rig, &g_array_index (matches, CuvPair, i));
  }
  return self;
}

static void
get_rays (const CuvRigCamera *camera, const CuvVector points[2], CuvVector rays[2])
{
  for (int i = 0; i < 2; i++) {
    rays[i] = cuv_vector_normalize ((CuvVector){
        points[i].x, points[i].y, points[i].w * cuv_rig_camera_get_point_scale (camera) });
  }
}

/* The longest focal length at which a pinhole's two points span the same angle as two rays, or NaN.
 * The square of the angle's tangent gives a quadratic in the square of the focal length. */
static double
solve_focal (const CuvVector points[2], const CuvVector rays[2])
{
  const CuvVector p = points[0], q = points[1];
  const double a = pow (tan (cuv_vector_get_angle (rays[0], rays[1])), 2);
  const double dot = p.x * q.x + p.y * q.y, cross = p.x * q.y - p.y * q.x;
  const double b = 2 * a * dot - (p.x - q.x) * (p.x - q.x) - (p.y - q.y) * (p.y - q.y);
  const double c = a * dot * dot - cross * cross;

  return sqrt ((sqrt (b * b - 4 * a * c) - b) / (2 * a));
}

static gboolean
has_plausible_focal (const CuvRigCamera *camera)
{
  return cuv_rig_camera_has_lens (camera)
      || (camera->focal > SHORTEST_FOCAL * cuv_rig_camera_get_diagonal (camera)
          && isfinite (camera->focal));
}

/* Squaring the random number favours the matches with the best ratio test. */
static const Match *
draw_match (const CuvRansac *self, GRand *random)
{
  return &self->match[(int) (pow (g_rand_double (random), 2) * self->count)];
}

/* Fits `from` and the focal length of `to` to two random matches. `to` has no rotation. */
static gboolean
make_hypothesis (const CuvRansac *self, GRand *random, CuvRigCamera *from, CuvRigCamera *to)
{
  const Match *first = draw_match (self, random), *second = draw_match (self, random);
  const CuvVector from_points[2] = { first->observation.from, second->observation.from };
  const CuvVector to_points[2] = { first->to, second->to };
  const double guess =
      SHORTEST_GUESS * pow (LONGEST_GUESS / SHORTEST_GUESS, g_rand_double (random));
  CuvVector from_rays[2], to_rays[2];

  if (!cuv_rig_camera_has_lens (to)) {
    get_rays (from, from_points, from_rays);
    to->focal = cuv_rig_camera_has_lens (from) ? solve_focal (to_points, from_rays)
                                               : guess * cuv_rig_camera_get_diagonal (to);
  }
  get_rays (to, to_points, to_rays);

  /* Half of the samples give two cameras without a lens the same field of view. That is the usual
   * case, and is less sensitive to noise than solving for the second focal length. */
  if (!cuv_rig_camera_has_lens (from)) {
    from->focal = !cuv_rig_camera_has_lens (to) && g_rand_boolean (random)
        ? guess * cuv_rig_camera_get_diagonal (from)
        : solve_focal (from_points, to_rays);
  }
  get_rays (from, from_points, from_rays);
  from->rotation = cuv_rotation_from_two_rays (from_rays, to_rays);
  return first != second && has_plausible_focal (from) && has_plausible_focal (to)
      && isfinite (from->rotation.m[0]);
}

/* Each match counts 1 if it fits exactly, falling quadratically to 0 at twice the tolerance. */
static double
get_msac_score (const CuvRansac *self, const CuvPointTransfer *transfer)
{
  const double scale = 1 / (4 * self->squared_tolerance);
  double score = 0;

  for (int i = 0; i < self->count; i++) {
    const double residual =
        cuv_observation_get_squared_residual (&self->match[i].observation, transfer) * scale;

    score += residual < 1 ? 1 - residual : 0;
  }
  return score;
}

static void
find_best_hypothesis (const CuvRansac *self, CuvRig *rig)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (SEED);
  CuvRigCamera from = rig->camera[self->from], to = rig->camera[self->to];
  double best = 0;

  to.rotation = CUV_MATRIX_IDENTITY;
  for (int i = 0; i < MAX_SAMPLES && i * pow (best / self->count, 2) < WANTED_SAMPLES; i++) {
    if (!make_hypothesis (self, random, &from, &to))
      continue;

    const CuvPointTransfer transfer = cuv_rig_camera_get_transfer (&from, &to);
    const double score = get_msac_score (self, &transfer);

    if (score > best) {
      best = score;
      rig->camera[self->from] = from;
      rig->camera[self->to] = to;
    }
  }
}

/* Replaces the pair's observations by the best matches within `slack` times the tolerance, and sets
 * its score to the number of all such matches. */
static void
collect_inliers (const CuvRansac *self, const CuvRig *rig, double slack, CuvCameraPair *pair)
{
  const CuvPointTransfer transfer = cuv_camera_pair_get_transfer (pair, rig);

  g_array_set_size (pair->observations, 0);
  pair->score = 0;
  for (int i = 0; i < self->count; i++) {
    const CuvObservation *observation = &self->match[i].observation;

    if (cuv_observation_get_squared_residual (observation, &transfer)
            < slack * slack * self->squared_tolerance
        && pair->score++ < MAX_OBSERVATIONS)
      g_array_append_vals (pair->observations, observation, 1);
  }
}

static void
remove_inliers (CuvRansac *self, const CuvPointTransfer *transfer)
{
  int kept = 0;

  for (int i = 0; i < self->count; i++) {
    if (cuv_observation_get_squared_residual (&self->match[i].observation, transfer)
        >= 4 * self->squared_tolerance)
      self->match[kept++] = self->match[i];
  }
  self->count = kept;
}

static void
refit (const CuvRansac *self, CuvRig *rig, gboolean fits_distortion, CuvCameraPair *pair)
{
  const CuvCameraSet both = cuv_camera_pair_get_cameras (pair);

  collect_inliers (self, rig, 2, pair);
  for (int i = REFITS; i > 0 && pair->observations->len >= CUV_RANSAC_MIN_INLIERS; i--) {
    cuv_bundle_adjust (
        &(CuvBundle){ &pair, 1, CUV_CAMERA (pair->from), both, fits_distortion ? both : 0 }, rig);
    collect_inliers (self, rig, fits_distortion && i > 1 ? 2 : 1, pair);
  }
}

/* If strong distortion is ignored, only some true matches are inliers, and verification fails. */
static void
try_distortion (const CuvRansac *self, CuvRig *rig, CuvCameraPair *pair)
{
  const double error = cuv_camera_pair_get_error (pair, rig), inliers = pair->score;
  CuvRig distorted = *rig;

  if (inliers < MIN_INLIERS_FOR_DISTORTION || error < MIN_ERROR_FOR_DISTORTION)
    return;
  refit (self, &distorted, TRUE, pair);
  if (pair->score >= inliers
      && cuv_camera_pair_get_error (pair, &distorted) * inliers
          < CUV_DISTORTION_ERROR_RATIO * error * pair->score)
    *rig = distorted;
  else
    collect_inliers (self, rig, 1, pair);
}

double
cuv_ransac_score (const CuvRansac *self, CuvRig *rig)
{
  g_autoptr (CuvCameraPair) pair = cuv_camera_pair_new (self->from, self->to);

  if (self->count < CUV_RANSAC_MIN_INLIERS)
    return 0;
  find_best_hypothesis (self, rig);
  refit (self, rig, FALSE, pair);

  const CuvPointTransfer transfer = cuv_camera_pair_get_transfer (pair, rig);

  return get_msac_score (self, &transfer);
}

CuvCameraPair *
cuv_ransac_take_pair (CuvRansac *self, CuvRig *rig, gboolean may_fit_distortion)
{
  g_autoptr (CuvCameraPair) pair = cuv_camera_pair_new (self->from, self->to);

  if (self->count < CUV_RANSAC_MIN_INLIERS)
    return NULL;
  find_best_hypothesis (self, rig);
  refit (self, rig, FALSE, pair);
  if (may_fit_distortion)
    try_distortion (self, rig, pair);

  const CuvPointTransfer transfer = cuv_camera_pair_get_transfer (pair, rig);

  remove_inliers (self, &transfer);
  if (pair->observations->len < CUV_RANSAC_MIN_INLIERS
      || !has_plausible_focal (&rig->camera[self->from])
      || !has_plausible_focal (&rig->camera[self->to]))
    return NULL;
  return g_steal_pointer (&pair);
}
