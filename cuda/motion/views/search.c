/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Most matches between views are wrong, too many for RANSAC alone. So they are filtered by local
 * affine consistency:
 *
 * 1. Match the reference's views to the frame, and to each view of the frame. Each gives a set.
 * 2. Each match implies an affine map, and gets votes from nearby matches of its set that fit it.
 * 3. On the host, the matches with most votes each seed a fit: first an affine map to their voters,
 *    then twice a homography to the matches that the last fit predicts. The fits with inliers in
 *    most cells win.
 *
 * The constants here and in steps.h were chosen by hand. They are tested by the steep views of
 * registration-tracking and the real pairs of registration-data. */
#include "cuda/motion/views/search.h"

#include <string.h>

#include "cuda/features/match/match.h"
#include "cuda/motion/homography/regression.h"
#include "cuda/motion/views/steps.h"
#include "cuda/runtime/step.h"

/* More lenient than the 0.8 of Lowe (2004), since voting removes wrong matches. */
#define MAX_RATIO 0.9f

/* A set keeps the best match of each group of about this many features of the reference's views. */
#define FEATURES_PER_MATCH 8

/* The most seeds that are tried, and the most RANSAC hypotheses in a seed's first fit. */
#define MAX_SEEDS 16
#define HYPOTHESES 48

/* TOLERANCE is an inlier's largest residual, in pixels of the frame or its view. A seed's map may
 * be off by SEED_ERROR times that. Each fit after the first uses the matches within GATHER_RADIUS
 * times it. */
#define TOLERANCE 4.0f
#define SEED_ERROR 10
#define GATHER_RADIUS 3
#define ROUNDS 3 /* fits for each seed */

/* A guess needs inliers in this many cells, the fewest that fix a homography. It is no proof: the
 * pixels have to confirm each guess. */
#define MIN_CELLS 4

#define MAX_SETS (1 + CUV_MAX_FRAME_VIEWS)

typedef struct {
  CuvViewMatch matches[CUV_VIEW_MATCHES];
  int votes[CUV_VIEW_MATCHES];

  /* Only the host writes these. */
  CuvMatrix from_frame; /* to the pixels of `matches` */
  int seed;             /* the match with the most votes */
} MatchSet;

struct CuvViewSearch {
  CuvStream *stream;
  CuvMatcher *matcher;
  CuvBlock *matches, *sets;
  int slots_per_set, n_sets;

  CuvCorrespondence points[CUV_VIEW_MATCHES];
  int members[CUV_VIEW_MATCHES]; /* the match behind each point */
  float residuals[CUV_VIEW_MATCHES];
};

CuvViewSearch *
cuv_view_search_new (CuvStream *stream)
{
  CuvViewSearch *self = g_new0 (CuvViewSearch, 1);

  self->stream = stream;
  self->matcher = cuv_matcher_new (stream);
  return self;
}

void
cuv_view_search_free (CuvViewSearch *self)
{
  cuv_stream_wait (self->stream, NULL);
  cuv_matcher_free (self->matcher);
  g_clear_pointer (&self->matches, cuv_block_free);
  g_clear_pointer (&self->sets, cuv_block_free);
  g_free (self);
}

/* The features of the reference's views are the queries. The other way round, a feature's two
 * nearest neighbours would often be one point in two views, and fail the ratio test. */
static gboolean
match_and_vote (CuvViewSearch *self, const CuvViews *reference, const CuvFeatures *frame,
    float aspect, CuvMatrix from_frame, GError **error)
{
  MatchSet *set = (MatchSet *) cuv_block_get_data (self->sets) + self->n_sets;
  const CuvMatchParams matching = { MAX_RATIO, .frame_aspect = 1,
    .reference_aspect = aspect }; /* the roles are swapped */
  CuvSelectViewArgs args = { .right = reference->right,
    .bottom = reference->bottom,
    .matches = (CuvViewMatch *) cuv_block_get_data (self->matches),
    .count = self->slots_per_set };
  const CuvVoteArgs vote = { args.matches, args.count, set->matches, set->votes };

  if (frame->count < MIN_CELLS)
    return TRUE;
  memcpy (args.views, reference->view, sizeof args.views);
  set->from_frame = from_frame;
  self->n_sets++;
  return cuv_matcher_run (self->matcher, &reference->features, frame, &matching, &args.pairs, error)
      && CUV_RUN_STEP (self->stream, cuv_views_select, args.count / CUV_SELECT_VIEW_THREADS, 1,
          CUV_SELECT_VIEW_THREADS, args, error)
      && CUV_RUN_STEP (self->stream, cuv_views_vote, vote.count, 1, CUV_TEAM_THREADS, vote, error);
}

/* Its residual is measured in the frame, in units of TOLERANCE. */
static void
add_point (CuvViewSearch *self, const MatchSet *set, int index, int *count)
{
  const CuvViewMatch *match = &set->matches[index];
  const CuvJacobian j = match->to_frame;
  const float scale = 1 / (TOLERANCE * TOLERANCE);

  self->members[*count] = index;
  self->points[(*count)++] = (CuvCorrespondence){ match->x, match->y, match->u, match->v,
    (j.xx * j.xx + j.yx * j.yx) * scale, (j.xx * j.xy + j.yx * j.yy) * scale,
    (j.xy * j.xy + j.yy * j.yy) * scale, .precision = 4 };
}

/* Collects the matches that lie near the motion's prediction and have a similar Jacobian. */
static int
gather (CuvViewSearch *self, const MatchSet *set, const CuvMatrix *matrix)
{
  const CuvMatrix inverse = cuv_matrix_invert (matrix);
  int count = 0;

  for (int i = 0; i < self->slots_per_set; i++) {
    const CuvViewMatch *match = &set->matches[i];
    const CuvVector to = cuv_matrix_apply (&inverse, match->u, match->v);
    const double radius = GATHER_RADIUS * TOLERANCE * to.w;

    if (fabs (to.x - match->x * to.w) < radius && fabs (to.y - match->y * to.w) < radius
        && cuv_view_maps_are_alike (
            cuv_matrix_get_jacobian (matrix, (CuvPoint){ match->x, match->y }), match->to_frame))
      add_point (self, set, i, &count);
  }
  return count;
}

static void
find_seed (MatchSet *set, int count)
{
  set->seed = 0;
  for (int i = 1; i < count; i++)
    set->seed = set->votes[i] > set->votes[set->seed] ? i : set->seed;
}

/* Fits a homography, seeded by the match with most votes. Matches used in the last round of the fit
 * cannot seed another. */
static CuvViewGuess
fit_from_seed (CuvViewSearch *self, MatchSet *set)
{
  const CuvViewMatch *seed = &set->matches[set->seed];
  CuvRegressionParams params = { CUV_MOTION_AFFINE,
    cuv_matrix_from_jacobian (cuv_jacobian_invert (seed->to_frame), (CuvPoint){ seed->x, seed->y },
        (CuvPoint){ seed->u, seed->v }),
    SEED_ERROR, HYPOTHESES };
  guint8 cells[CUV_VOTE_CELLS] = { 0 };
  CuvViewGuess guess = { 0 };
  int count = 0;

  for (int i = 0; i < self->slots_per_set; i++) {
    if (cuv_view_match_find_ring (seed, &set->matches[i]) >= 0)
      add_point (self, set, i, &count);
  }
  for (int round = 0; round < ROUNDS && count > 0; round++) {
    if (round > 0)
      count = gather (self, set, &params.start);
    if (count > 0)
      params.start = cuv_regress (self->points, count, &params, self->residuals, NULL);
    params = (CuvRegressionParams){ CUV_MOTION_HOMOGRAPHY, params.start, .start_error = 1,
      .hypotheses = 0 };
  }

  set->votes[set->seed] = 0;
  for (int i = 0; i < count; i++) {
    const int cell = cuv_view_match_cell (&set->matches[self->members[i]]);

    set->votes[self->members[i]] = 0;
    if (self->residuals[i] < 1) {
      guess.cells += !cells[cell];
      cells[cell] = 1;
    }
  }
  find_seed (set, self->slots_per_set);

  const CuvMatrix to_frame = cuv_matrix_invert (&set->from_frame);
  guess.seed = cuv_matrix_move (&to_frame, (CuvPoint){ seed->x, seed->y });
  guess.matrix = cuv_matrix_chain (&set->from_frame, &params.start);
  return guess;
}

/* Whether two guesses agree at the seed of `other`. */
static gboolean
is_duplicate (const CuvViewGuess *guess, const CuvViewGuess *other)
{
  const CuvMatrix back = cuv_matrix_invert (&other->matrix);
  const CuvPoint moved = cuv_matrix_move (&back, cuv_matrix_move (&guess->matrix, other->seed));

  return hypot (moved.x - other->seed.x, moved.y - other->seed.y) < TOLERANCE;
}

/* Inserts by descending `cells`, after any equals. A duplicate is skipped unless it is better, and
 * then both stay. */
static void
insert (CuvViewGuess *guesses, int *count, CuvViewGuess guess)
{
  int place = *count;

  for (int i = 0; i < *count; i++) {
    if (guesses[i].cells >= guess.cells && is_duplicate (&guesses[i], &guess))
      return;
  }
  *count = MIN (*count + 1, CUV_MAX_VIEW_GUESSES);
  for (; place > 0 && guesses[place - 1].cells < guess.cells; place--) {
    if (place < *count)
      guesses[place] = guesses[place - 1];
  }
  if (place < *count)
    guesses[place] = guess;
}

static void
fit_guesses (CuvViewSearch *self, CuvViewGuess *guesses, int *count)
{
  MatchSet *sets = (MatchSet *) cuv_block_get_data (self->sets);

  for (int i = 0; i < self->n_sets; i++)
    find_seed (&sets[i], self->slots_per_set);

  for (int attempt = 0; attempt < MAX_SEEDS && self->n_sets > 0; attempt++) {
    MatchSet *best = sets;

    for (MatchSet *set = sets; set < sets + self->n_sets; set++)
      best = set->votes[set->seed] > best->votes[best->seed] ? set : best;
    if (best->votes[best->seed] == 0)
      break;

    const CuvViewGuess guess = fit_from_seed (self, best);
    if (guess.cells >= MIN_CELLS)
      insert (guesses, count, guess);
  }
}

gboolean
cuv_view_search_run (CuvViewSearch *self, const CuvViewSearchJob *job, CuvViewGuess *guesses,
    int *n_guesses, GError **error)
{
  const int features = job->reference->features.count;
  CuvDevice *device = self->stream->device;

  *n_guesses = self->n_sets = 0;
  if (features == 0)
    return TRUE;
  self->slots_per_set = MIN (CUV_VIEW_MATCHES,
      (int) cuv_align_up (features / FEATURES_PER_MATCH + 1, CUV_SELECT_VIEW_THREADS));

  gboolean ok = cuv_block_reserve (&self->matches, device, CUV_MEMORY_DEVICE,
                    sizeof (CuvViewMatch[CUV_VIEW_MATCHES]), error)
      && cuv_block_reserve (
          &self->sets, device, CUV_MEMORY_PINNED, sizeof (MatchSet[MAX_SETS]), error)
      && match_and_vote (
          self, job->reference, &job->frame, job->frame_aspect, CUV_MATRIX_IDENTITY, error);

  for (int i = 0; ok && i < job->frame_views->n_views; i++) {
    const CuvView *view = &job->frame_views->view[i];
    const CuvFeatures squeezed = cuv_views_get_features (job->frame_views, i);

    ok = match_and_vote (self, job->reference, &squeezed, 1,
        cuv_matrix_from_jacobian (cuv_jacobian_invert (view->to_source),
            (CuvPoint){ view->u, view->v }, (CuvPoint){ 0, 0 }),
        error);
  }
  if (!cuv_stream_wait (self->stream, ok ? error : NULL) || !ok)
    return FALSE;
  fit_guesses (self, guesses, n_guesses);
  return TRUE;
}
