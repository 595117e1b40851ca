/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses among the candidate motions, in this order:
 *
 * 1. Match the features and estimate a motion. Without pixels, that is the result.
 * 2. Align the pixels from that motion. Take the aligned motion if it is confirmed and usable. Drop
 *    the estimate if the pixels contradict it, unless its matches are overwhelming.
 * 3. Unless the motion is now convincing, align from each guess until one gives a usable motion.
 *    That wins, unless the current motion is confirmed, and either the same or clearly larger.
 * 4. Unless its matches are overwhelming, check that it is not off by a period of a repeating
 *    pattern (periods.h).
 * 5. The caller may then ask for the searches, whose proposals go through 2 and 4.
 *
 * Positions are in square pixels, except in the job's guesses and the result. The constants were
 * chosen by hand, with the data sets of docs/accuracy.md in view, and are tested by
 * registration-data, -cases, -patterns and -tracking. */
#include "cuda/motion/register/register.h"

#include "cuda/features/match/match.h"
#include "cuda/motion/homography/homography.h"
#include "cuda/motion/register/verifier.h"
#include "cuda/motion/spectra/search.h"
#include "cuda/motion/views/search.h"

/* Matching time grows with the product of the counts. So if both sets are larger, only this many of
 * the strongest features are tried first. */
#define FIRST_FEATURES 16384

/* A convincing motion has this share of the smaller feature set as inliers. A repeating pattern,
 * which may fit in the wrong place, has far fewer. */
#define CONVINCING_INLIER_SHARE 0.2

/* The matches are called overwhelming if at least this many, and this share of them, are inliers,
 * and those span this share of the overlap. A repeating pattern cannot reach that, since few of its
 * matches pass the ratio test. */
#define OVERWHELMING_INLIERS 50
#define OVERWHELMING_SHARE 0.3
#define OVERWHELMING_COVERAGE 0.25

/* This share of the job's `usual_coverage` is enough. */
#define USUAL_SHARE 0.75

/* To beat a guess, the features' motion needs this many times the guess's confirmed area. */
#define GUESS_ADVANTAGE 1.1

/* Two motions are the same if they differ by less than this at the corners, in frame pixels. */
#define SAME_MOTION_PIXELS 2

/* A result with less than DOUBTFUL_COVERAGE is doubtful, unless its matches are overwhelming or
 * CONVINCING_AGREEMENT of the textured patches agree. */
#define CONVINCING_AGREEMENT 0.6
#define DOUBTFUL_COVERAGE 0.2

/* A guess from the views counts as supported by matches if its inliers lie in this many cells. */
#define VIEW_CELLS_AS_MATCHES 16

struct CuvRegistrar {
  CuvStream *stream;
  CuvMatcher *matcher;
  CuvHomography *estimator;
  CuvVerifier verifier;
  CuvSpectraSearch spectra;
  CuvViewSearch *views; /* made when first needed */

  /* Of the last run. */
  CuvRegisterJob job;
  CuvPairs pairs;
  int n_matched; /* the features of the smaller set that were matched */
  CuvMotionCandidate best;
  gboolean is_overwhelming;    /* `best` came from overwhelming matches */
  gboolean has_usual_coverage; /* `best` has USUAL_SHARE of the job's `usual_coverage` */
};

CuvRegistrar *
cuv_registrar_new (CuvStream *stream)
{
  CuvRegistrar *self = g_new0 (CuvRegistrar, 1);

  self->stream = self->spectra.correlator.stream = stream;
  self->matcher = cuv_matcher_new (stream);
  self->estimator = cuv_homography_new (stream);
  cuv_verifier_init (&self->verifier, stream);
  return self;
}

void
cuv_registrar_free (CuvRegistrar *self)
{
  cuv_verifier_clear (&self->verifier);
  cuv_correlator_clear (&self->spectra.correlator);
  g_clear_pointer (&self->views, cuv_view_search_free);
  cuv_homography_free (self->estimator);
  cuv_matcher_free (self->matcher);
  g_free (self);
}

/* Uses at most `limit` features of each image. */
static gboolean
match (CuvRegistrar *self, int limit, CuvHomographyResult *result, GError **error)
{
  const CuvRegisterJob *job = &self->job;
  const CuvMatchParams matching = { job->max_ratio, true, job->frame.aspect,
    job->reference.aspect };
  CuvFeatures frame = job->frame.features, reference = job->reference.features;

  frame.count = MIN (frame.count, limit);
  reference.count = MIN (reference.count, limit);
  self->n_matched = MIN (frame.count, reference.count);
  return cuv_matcher_run (self->matcher, &frame, &reference, &matching, &self->pairs, error)
      && (!job->inlier_flags || frame.count == job->frame.features.count
          || cuv_homography_clear_flags (self->estimator, job->inlier_flags + frame.count,
              job->frame.features.count - frame.count, error))
      && cuv_homography_estimate (
          self->estimator, &self->pairs, &job->params, job->inlier_flags, result, error);
}

static gboolean
estimate (CuvRegistrar *self, CuvHomographyResult *result, GError **error)
{
  const CuvRegisterJob *job = &self->job;
  const gboolean tries_strongest = cuv_register_job_has_pixels (job)
      && MIN (job->frame.features.count, job->reference.features.count) > FIRST_FEATURES;
  CuvMotionCandidate *best = &self->best;

  if (!match (self, tries_strongest ? FIRST_FEATURES : CUV_MAX_FEATURES, result, error)
      || (tries_strongest && !result->valid && !match (self, CUV_MAX_FEATURES, result, error)))
    return FALSE;

  *best = (CuvMotionCandidate){ .error = result->error, .support = result->inliers };
  if (result->valid) {
    const CuvEquations equations = cuv_homography_get_equations (self->estimator);

    best->inlier_area = cuv_homography_get_inlier_area (self->estimator);
    cuv_candidate_fit (best, job, &equations);
    best->is_estimate = best->fit.motion == job->params.motion;
  }
  self->is_overwhelming = best->exists
      && result->inliers >= MAX (OVERWHELMING_INLIERS, OVERWHELMING_SHARE * result->matches)
      && best->coverage >= OVERWHELMING_COVERAGE;
  return TRUE;
}

static gboolean
is_same_motion (const CuvMotionCandidate *candidate, const CuvMatrix *other)
{
  return cuv_candidate_get_distance (candidate, other) < SAME_MOTION_PIXELS;
}

/* Between two cameras, an estimate from overwhelming matches is kept even if the pixels contradict
 * it or hardly support it. The images are then of different spectra, and the features come from an
 * application, since those of our detectors do not match across spectra. */
static gboolean
align_estimate (CuvRegistrar *self, GError **error)
{
  CuvMotionCandidate *best = &self->best, aligned;
  CuvAlignOutcome outcome;

  const double enough = self->is_overwhelming ? USUAL_SHARE * self->job.usual_coverage : 0;

  self->verifier.params.enough_coverage = enough;
  if (!cuv_verifier_align (
          &self->verifier, &best->fit.matrix, best->support, &aligned, &outcome, error))
    return FALSE;
  self->verifier.params.enough_coverage = 0;
  self->has_usual_coverage =
      enough > 0 && aligned.exists && aligned.is_finest && aligned.coverage >= enough;

  const gboolean keeps_estimate = self->is_overwhelming && !self->job.is_one_camera
      && outcome != CUV_PIXELS_SHOW_OVERLAY && aligned.coverage < DOUBTFUL_COVERAGE;

  if (!keeps_estimate
      && (aligned.exists || outcome == CUV_PIXELS_CONTRADICT || outcome == CUV_PIXELS_SHOW_OVERLAY))
    *best = aligned;
  self->is_overwhelming &= best->exists;
  return TRUE;
}

static gboolean
is_convincing (const CuvRegistrar *self, int inliers)
{
  const CuvMotionCandidate *best = &self->best;

  return best->exists && best->area > 0 && best->coverage >= CUV_CONVINCING_COVERAGE
      && inliers >= CONVINCING_INLIER_SHARE * self->n_matched;
}

/* If the features and a guess lead to the same motion, the features' version is kept if it is
 * confirmed, so that a frame's result does not depend on earlier frames. */
static gboolean
try_guesses (CuvRegistrar *self, GError **error)
{
  const CuvRegisterJob *job = &self->job;
  CuvMotionCandidate *best = &self->best, other = { 0 };
  const gboolean confirmed = best->exists && best->area > 0;

  for (const CuvGuess *guess = job->guesses; guess < job->guesses + job->n_guesses && !other.exists;
       guess++) {
    const CuvMatrix start = cuv_register_job_to_square (job, guess->matrix);

    if ((confirmed && is_same_motion (best, &start))
        || (guess->across_spectra && self->is_overwhelming))
      continue;
    if (!(guess->across_spectra
                ? cuv_verifier_align_across (&self->verifier, &start, TRUE, &other, error)
                : cuv_verifier_align (&self->verifier, &start, 0, &other, NULL, error)))
      return FALSE;
  }

  const gboolean guess_wins = other.exists
      && (confirmed ? GUESS_ADVANTAGE * other.area > best->area
                  && !is_same_motion (best, &other.fit.matrix)
                    : !self->is_overwhelming || job->is_one_camera
                  || other.coverage >= DOUBTFUL_COVERAGE);

  if (guess_wins) {
    *best = other;
    self->is_overwhelming = FALSE;
  }
  return TRUE;
}

/* On entry, `result` holds the estimator's result, or an earlier one of this function. */
static gboolean
write_result (CuvRegistrar *self, CuvHomographyResult *result, GError **error)
{
  const CuvRegisterJob *job = &self->job;
  const CuvMotionCandidate *best = &self->best;

  if (!best->exists) {
    *result = (CuvHomographyResult){ .matrix = CUV_MATRIX_IDENTITY, .matches = result->matches };
    return TRUE;
  }

  if (!best->is_estimate) {
    result->matrix = cuv_matrix_scale_to (&best->fit.matrix, best->overlap.centre);
    result->error = best->error; /* stays only if no match is an inlier */
    if (!cuv_homography_count_inliers (self->estimator, &self->pairs, &job->params,
            best->overlap.centre, job->inlier_flags, result, error))
      return FALSE;
  }
  result->matrix = cuv_register_job_from_square (job, result->matrix);
  result->uncertainty = best->fit.uncertainty;
  result->coverage = best->coverage;
  result->valid = true;
  return TRUE;
}

gboolean
cuv_registrar_run (
    CuvRegistrar *self, const CuvRegisterJob *job, CuvHomographyResult *result, GError **error)
{
  self->job = *job;
  self->has_usual_coverage = FALSE;
  if (!cuv_verifier_begin (&self->verifier, &self->job, error) || !estimate (self, result, error))
    return FALSE;
  if (!cuv_register_job_has_pixels (job))
    return write_result (self, result, error);

  return (!self->best.exists || align_estimate (self, error))
      && (self->has_usual_coverage || is_convincing (self, result->inliers)
          || try_guesses (self, error))
      && (self->is_overwhelming || cuv_verifier_settle_period (&self->verifier, &self->best, error))
      && write_result (self, result, error);
}

CuvFinding
cuv_registrar_get_finding (const CuvRegistrar *self)
{
  const CuvMotionCandidate *best = &self->best;
  const gboolean is_weak = best->coverage < DOUBTFUL_COVERAGE
      && best->agreement < CONVINCING_AGREEMENT && !self->is_overwhelming && !best->across_spectra;
  const double usual = !best->exists || !best->is_finest ? 0
      : self->has_usual_coverage ? MAX (self->job.usual_coverage, best->coverage)
                                 : best->coverage;

  return (CuvFinding){ best->step, best->across_spectra, usual, !best->exists || is_weak,
    self->verifier.has_compared, self->verifier.saw_difference };
}

/* A motion that was found across spectra is more precise if the ordinary alignment confirms it. */
static gboolean
align_spectra_guess (
    CuvRegistrar *self, const CuvSpectraGuess *guess, CuvMotionCandidate *found, GError **error)
{
  CuvMotionCandidate ordinary = { 0 };

  if (!cuv_verifier_align_across (&self->verifier, &guess->matrix, guess->stands_out, found, error)
      || (found->exists
          && !cuv_verifier_align (&self->verifier, &found->fit.matrix, 0, &ordinary, NULL, error)))
    return FALSE;
  if (ordinary.exists
      && (ordinary.coverage >= CUV_CONVINCING_COVERAGE
          || ordinary.agreement >= CONVINCING_AGREEMENT))
    *found = ordinary;
  return cuv_verifier_settle_period (&self->verifier, found, error);
}

gboolean
cuv_registrar_search_spectra (
    CuvRegistrar *self, gboolean pools, CuvHomographyResult *result, GError **error)
{
  const CuvAlignParams params = { self->job.frame.levels, self->job.reference.levels };
  CuvSpectraGuess guesses[CUV_MAX_SPECTRA_GUESSES];
  CuvMotionCandidate found = { 0 };
  int count = 0;

  /* Skip the search after a repeating pattern was rejected. The pattern would fit across spectra
   * too, where a wrong period is harder to detect. */
  if (!self->verifier.saw_repetition
      && !cuv_spectra_search_run (&self->spectra, &params, pools, guesses, &count, error))
    return FALSE;
  for (int i = 0; i < count && !found.exists && !self->verifier.saw_repetition; i++) {
    if (!align_spectra_guess (self, &guesses[i], &found, error))
      return FALSE;
  }
  if (!found.exists || (self->best.exists && found.area <= self->best.area))
    return TRUE;
  self->best = found;
  return write_result (self, result, error);
}

gboolean
cuv_registrar_search_views (CuvRegistrar *self, const CuvViews *reference_views,
    const CuvViews *frame_views, CuvHomographyResult *result, GError **error)
{
  const CuvViewSearchJob search = { reference_views, frame_views, self->job.frame.features,
    self->job.frame.aspect };
  CuvViewGuess guesses[CUV_MAX_VIEW_GUESSES];
  CuvMotionCandidate *best = &self->best;
  int count;

  if (!self->views)
    self->views = cuv_view_search_new (self->stream);
  if (!cuv_view_search_run (self->views, &search, guesses, &count, error))
    return FALSE;

  *best = (CuvMotionCandidate){ 0 };
  for (int i = 0; i < count && best->coverage < CUV_CONVINCING_COVERAGE; i++) {
    const int inliers = guesses[i].cells >= VIEW_CELLS_AS_MATCHES ? guesses[i].cells : 0;
    CuvMotionCandidate other;

    if (!cuv_verifier_align (&self->verifier, &guesses[i].matrix, inliers, &other, NULL, error))
      return FALSE;
    if (other.exists && other.area > best->area)
      *best = other;
  }
  return cuv_verifier_settle_period (&self->verifier, best, error)
      && write_result (self, result, error);
}
