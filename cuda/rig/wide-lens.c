/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand. stitch-lenses and stitch-data exercise them. */
#include "cuda/rig/wide-lens.h"

#include "cuda/rig/ransac.h"

/* The pairs with the most matches decide, if they have at least MIN_MATCHES. */
#define MAX_PAIRS 3
#define MIN_MATCHES 15

/* The angles from the axis to the rim or the frame's corner that are tried, in degrees. */
#define LEAST_ANGLE 45
#define MOST_ANGLE 125
#define ANGLE_STEP 8
#define REFINEMENTS 4

/* A fisheye must explain this many times as many matches as a camera without distortion. */
#define IMPROVEMENT 1.3

/* The first coefficients of the equidistant, equisolid and stereographic projections. */
static const double projection_k1[] = { 0, -1.0 / 24, 1.0 / 12 };

typedef struct {
  int from, to;
  const GArray *matches;
} Pair;

typedef struct {
  const CuvRig *rig;
  CuvCameraSet wide;
  Pair pairs[MAX_PAIRS + 1];
  int n_pairs;
} Problem;

typedef struct {
  double degrees, k1, score;
} Guess;

static gboolean
choose_pairs (Problem *self, CuvCameraFeatures *features, CuvCameraSet cameras, GError **error)
{
  CUV_FOR_CAMERAS (to, cameras) {
    CUV_FOR_CAMERAS (from, cameras & (CUV_CAMERA (to) - 1)) {
      Pair pair = { from, to };
      int at = self->n_pairs;

      if (!((CUV_CAMERA (from) | CUV_CAMERA (to)) & self->wide))
        continue;
      if (!cuv_camera_features_match (features, from, to, &pair.matches, error))
        return FALSE;
      if (pair.matches->len < MIN_MATCHES)
        continue;
      for (; at > 0 && self->pairs[at - 1].matches->len < pair.matches->len; at--)
        self->pairs[at] = self->pairs[at - 1];
      self->pairs[at] = pair;
      self->n_pairs = MIN (self->n_pairs + 1, MAX_PAIRS);
    }
  }
  return TRUE;
}

static void
set_lenses (CuvRig *rig, CuvCameraSet cameras, Guess guess)
{
  const double angle = CUV_DEGREES (guess.degrees);

  CUV_FOR_CAMERAS (i, cameras) {
    CuvRigCamera *camera = &rig->camera[i];
    const gboolean has_rim = cuv_rim_exists (&camera->rim);
    const double radius = has_rim ? camera->rim.radius.y : cuv_rig_camera_get_diagonal (camera) / 2;

    cuv_rig_camera_set_fisheye (camera, radius / (angle * (1 + guess.k1 * angle * angle)),
        has_rim ? (CuvPoint){ camera->rim.centre.x, camera->rim.centre.y }
                : (CuvPoint){ (camera->size.width - 1) / 2.0, (camera->size.height - 1) / 2.0 },
        guess.k1);
  }
}

static double
score_rig (const Problem *self, const CuvRig *rig)
{
  double score = 0;

  for (const Pair *pair = self->pairs; pair < self->pairs + self->n_pairs; pair++) {
    CuvRig trial = *rig;

    trial.camera[pair->from].lambda = trial.camera[pair->to].lambda = 0;

    g_autofree CuvRansac *ransac = cuv_ransac_new (&trial, pair->from, pair->to, pair->matches);

    score += cuv_ransac_score (ransac, &trial);
  }
  return score;
}

static void
try_guess (const Problem *self, Guess guess, Guess *best)
{
  CuvRig rig = *self->rig;

  set_lenses (&rig, self->wide, guess);
  guess.score = score_rig (self, &rig);
  if (guess.score > best->score)
    *best = guess;
}

/* A search for the angle that halves its step each round. */
static Guess
refine (const Problem *self, Guess best)
{
  for (int i = 1; i <= REFINEMENTS; i++) {
    const Guess around = best;

    for (int sign = -1; sign <= 1; sign += 2)
      try_guess (self, (Guess){ around.degrees + ldexp (sign * ANGLE_STEP, -i), around.k1 }, &best);
  }
  return best;
}

gboolean
cuv_wide_lens_estimate (CuvRig *rig, CuvCameraFeatures *features, const CuvWideLensJob *job,
    gboolean *found, GError **error)
{
  Problem self = { rig, job->wide };
  Guess best = { 0 };

  *found = FALSE;
  if (!choose_pairs (&self, features, job->cameras, error))
    return FALSE;

  const double needed =
      fmax (job->is_certain ? 0 : IMPROVEMENT * score_rig (&self, rig), MIN_MATCHES / 2.0);

  for (gsize i = 0; i < G_N_ELEMENTS (projection_k1); i++) {
    Guess own = { 0 };

    for (int degrees = LEAST_ANGLE; degrees <= MOST_ANGLE; degrees += ANGLE_STEP)
      try_guess (&self, (Guess){ degrees, projection_k1[i] }, &own);

    /* The projections differ little, so give up early if the first is far from enough. */
    if (i == 0 && own.score < 0.8 * needed)
      return TRUE;
    own = refine (&self, own);

    /* Parallax can look like another projection, so a rarer one must do clearly better. */
    if (own.score > 1.03 * best.score)
      best = own;
  }
  *found = best.score >= needed;
  if (*found)
    set_lenses (rig, job->wide, best);
  return TRUE;
}
