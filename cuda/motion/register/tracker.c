/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand. test_weak_first_frame_gives_way in tests/motion/homography.c
 * covers the first frame, and test_dark_frames in test_stabilize_cases.py covers skipping. */
#include "cuda/motion/register/tracker.h"

#include "cuda/geometry/geometry.h"

/* A first frame can still be replaced if it has fewer features than this times `min_inliers`. */
#define WEAK_FACTOR 4

/* After this many skipped frames in a row, any lost frame with enough features counts as a cut. */
#define MAX_SKIPPED 30

/* The automatic threshold, in pixels of the coarser image. It is OpenCV's default too. */
#define AUTO_THRESHOLD 3

/* A smaller threshold counts as this one, since the estimator needs it to be above 0 as a float. */
#define MIN_THRESHOLD 0.01

/* While a reference stays lost, the search across spectra runs on the first frames, and then on one
 * in SPECTRA_INTERVAL. A reference that moves needs new views for each search, so only one frame in
 * VIEWS_INTERVAL has that. */
#define SPECTRA_FIRST_FRAMES 8
#define SPECTRA_INTERVAL 8
#define VIEWS_INTERVAL 30

/* One frame in this many is registered without regard to the usual coverage. */
#define FULL_INTERVAL 30

/* The work on one frame. */
typedef struct {
  CuvStream *stream;
  const CuvTrackJob *job;
  CuvTrackResult *result;
  GError **error;
} Task;

static void
clear_views (CuvTracker *self)
{
  /* Freeing the detector waits for the stream, so it comes first. */
  g_clear_pointer (&self->view_params.detector, cuv_detector_free);
  cuv_views_clear (&self->reference_views);
  cuv_views_clear (&self->frame_views);
  self->view_params.max_tilt = 0;
}

void
cuv_tracker_clear (CuvTracker *self)
{
  g_clear_pointer (&self->registrar, cuv_registrar_free);
  cuv_rigid_motion_clear (&self->rigid);
  clear_views (self);
  *self = (CuvTracker){ 0 };
}

void
cuv_tracker_interrupt (CuvTracker *self)
{
  if (self->mode == CUV_TRACK_PREVIOUS)
    self->needs[CUV_ROLE_REFERENCE] = FALSE;
  self->needs[CUV_ROLE_SKIPPED] = FALSE;
  self->last_size = (CuvSize){ 0 };
  self->n_lost = 0;
  cuv_rigid_motion_doubt (&self->rigid);
}

void
cuv_tracker_restart (CuvTracker *self, CuvTrackMode mode)
{
  self->mode = mode;
  self->needs[CUV_ROLE_REFERENCE] = mode == CUV_TRACK_IMAGE;
  self->reference_moves = self->spectra_are_pooled = FALSE;
  cuv_tracker_interrupt (self);
  cuv_rigid_motion_clear (&self->rigid);
  clear_views (self);
}

void
cuv_tracker_renew_reference (CuvTracker *self)
{
  self->reference_moves = self->views_are_stale = TRUE;
}

/* Between consecutive frames, the identity is likelier than a repeat of the last motion, so it
 * comes first. That also picks the smallest of the motions that fit a repeating pattern. */
static void
add_guesses (const CuvTracker *self, CuvRegisterJob *job)
{
  const gboolean has_last = cuv_size_equal (self->last_size, job->frame.size);

  if (cuv_size_equal (job->frame.size, job->reference.size)
      && (self->mode == CUV_TRACK_PREVIOUS || !has_last))
    job->guesses[job->n_guesses++] = (CuvGuess){ CUV_MATRIX_IDENTITY };
  if (has_last)
    job->guesses[job->n_guesses++] = self->last;
  if (has_last && self->mode != CUV_TRACK_PREVIOUS && self->n_frames % FULL_INTERVAL != 0)
    job->usual_coverage = self->usual_coverage;
}

/* Searches for a lost image reference in simulated views. Those of the reference are kept. */
static gboolean
search_views (CuvTracker *self, const Task *task, const CuvRegisterJob *job)
{
  const CuvDetectorSettings *detector = task->job->detector;
  const double max_tilt = task->job->settings.max_tilt;
  CuvViewParams *params = &self->view_params;

  if (task->result->motion.valid || self->mode != CUV_TRACK_IMAGE || !detector->type
      || max_tilt == 0 || job->params.motion < CUV_MOTION_AFFINE
      || job->frame.features.count < CUV_MIN_MATCHES)
    return TRUE;

  if (params->max_tilt != max_tilt || !cuv_detector_settings_equal (&params->settings, detector)) {
    clear_views (self);
    *params = (CuvViewParams){ task->stream, cuv_detector_new (detector->type, task->stream),
      *detector, max_tilt };
    self->views_are_stale = TRUE;
  }
  if (self->views_are_stale
      && !cuv_views_describe_reference (
          &self->reference_views, job->reference.levels, params, task->error))
    return FALSE;
  self->views_are_stale = FALSE;
  return cuv_views_describe_frame (&self->frame_views, job->frame.levels, params, task->error)
      && cuv_registrar_search_views (self->registrar, &self->reference_views, &self->frame_views,
          &task->result->motion, task->error);
}

static gboolean
search_spectra (CuvTracker *self, const Task *task)
{
  const gboolean pools = self->spectra_are_pooled && task->job->settings.rigid;

  if (!cuv_registrar_search_spectra (self->registrar, pools, &task->result->motion, task->error))
    return FALSE;
  self->spectra_are_pooled = task->job->settings.rigid && !task->result->motion.valid;
  return TRUE;
}

static gboolean
register_and_search (CuvTracker *self, const Task *task, const CuvRegisterJob *job)
{
  /* Without guesses the frames may be unrelated images, so each gets every search. */
  const guint n_lost = task->job->settings.guess ? self->n_lost : 0;

  if (!cuv_registrar_run (self->registrar, job, &task->result->motion, task->error))
    return FALSE;
  if (self->mode == CUV_TRACK_PREVIOUS || !cuv_register_job_has_pixels (job))
    return TRUE;

  if (cuv_registrar_get_finding (self->registrar).is_doubtful
      && (n_lost < SPECTRA_FIRST_FRAMES || n_lost % SPECTRA_INTERVAL == 0)
      && !search_spectra (self, task))
    return FALSE;
  if ((!self->reference_moves || n_lost % VIEWS_INTERVAL == 0) && !search_views (self, task, job))
    return FALSE;
  self->n_lost = cuv_registrar_get_finding (self->registrar).is_doubtful ? n_lost + 1 : 0;
  return TRUE;
}

static gboolean
follow_rigid_motion (CuvTracker *self, const Task *task, const CuvRegisterJob *job)
{
  CuvTrackResult *result = task->result;
  gboolean is_confirmed;

  if (!cuv_rigid_motion_check (&self->rigid, task->stream, job, &is_confirmed, task->error))
    return FALSE;
  if (!is_confirmed
      && (!register_and_search (self, task, job)
          || !cuv_rigid_motion_learn (&self->rigid, task->stream, job, &result->motion,
              cuv_registrar_get_finding (self->registrar), task->error)))
    return FALSE;
  result->is_held = self->rigid.has_motion;
  if (result->is_held)
    result->motion = self->rigid.motion;
  return TRUE;
}

static CuvRegisterJob
make_register_job (const CuvTracker *self, const CuvTrackJob *job, CuvImageRole target)
{
  const CuvTrackSettings *settings = &job->settings;
  const CuvDetectorType *detector = job->detector->type;
  const CuvTolerance threshold = settings->threshold > 0
      ? (CuvTolerance){ (float) MAX (settings->threshold, MIN_THRESHOLD) }
      : (CuvTolerance){ AUTO_THRESHOLD, .follows_scale = true };

  return (CuvRegisterJob){
    .frame = job->image[CUV_ROLE_FRAME],
    .reference = job->image[target],
    .params = { settings->motion, threshold, settings->min_inliers,
        detector ? detector->limits : CUV_DEFAULT_MOTION_LIMITS },
    .max_ratio = (float) settings->ratio,
    .is_one_camera = self->mode != CUV_TRACK_IMAGE,
    .inlier_flags = job->inlier_flags,
  };
}

static gboolean
register_to (CuvTracker *self, const Task *task, CuvImageRole target)
{
  const CuvTrackSettings *settings = &task->job->settings;
  CuvRegisterJob job = make_register_job (self, task->job, target);

  if (settings->guess)
    add_guesses (self, &job);
  task->result->target = target;
  if (settings->rigid && self->mode != CUV_TRACK_PREVIOUS && target == CUV_ROLE_REFERENCE)
    return follow_rigid_motion (self, task, &job);
  cuv_rigid_motion_clear (&self->rigid);
  return register_and_search (self, task, &job);
}

/* While a camera fades in, its first usable frame may be too poor for later ones to match. So a
 * lost frame replaces a weak reference if it has at least twice the features. */
static gboolean
track_first (CuvTracker *self, const Task *task)
{
  const CuvRegisterImage *image = task->job->image;
  const int n_reference_features =
      self->needs[CUV_ROLE_REFERENCE] ? image[CUV_ROLE_REFERENCE].features.count : 0;
  const int min_features = task->job->settings.min_inliers;

  if (self->needs[CUV_ROLE_REFERENCE] && !register_to (self, task, CUV_ROLE_REFERENCE))
    return FALSE;
  if (task->result->motion.valid
      || image[CUV_ROLE_FRAME].features.count < MAX (min_features, 2 * n_reference_features)
      || n_reference_features >= WEAK_FACTOR * min_features)
    return TRUE;

  self->last_size = (CuvSize){ 0 };
  if (!register_to (self, task, CUV_ROLE_FRAME))
    return FALSE;
  task->result->new_role = CUV_ROLE_REFERENCE;
  return TRUE;
}

static gboolean
can_register_to (const CuvTracker *self, const CuvTrackJob *job, CuvImageRole target)
{
  return self->needs[target] && job->is_comparable[target]
      && (job->image[target].features.count >= CUV_MIN_MATCHES
          || (job->image[CUV_ROLE_FRAME].levels && job->image[target].levels));
}

/* Whether a frame that was just lost shows another scene, rather than having too little texture.
 * The pixels decide if they were compared, and otherwise the number of features does. MAX_SKIPPED
 * lets a new scene begin even if the comparison of pixels is never conclusive. */
static gboolean
is_cut (const CuvTracker *self, const CuvTrackJob *job, gboolean was_tried)
{
  const CuvFinding finding = cuv_registrar_get_finding (self->registrar);

  if (was_tried && self->n_skipped < MAX_SKIPPED && finding.compared_pixels)
    return finding.pixels_differ;
  return job->image[CUV_ROLE_FRAME].features.count >= job->settings.min_inliers;
}

/* A lost frame that is not a cut, such as a flash, is skipped: it does not become the reference.
 * The next frame is registered to the last good frame. If that fails, it is registered to the
 * skipped one, which may have begun a scene with little texture. */
static gboolean
track_previous (CuvTracker *self, const Task *task)
{
  CuvTrackResult *result = task->result;
  const gboolean has_reference = can_register_to (self, task->job, CUV_ROLE_REFERENCE);

  result->spans_gap = self->needs[CUV_ROLE_SKIPPED];
  if (has_reference && !register_to (self, task, CUV_ROLE_REFERENCE))
    return FALSE;

  gboolean skip = !result->motion.valid && !is_cut (self, task->job, has_reference);

  if (!result->motion.valid && can_register_to (self, task->job, CUV_ROLE_SKIPPED)
      && task->job->image[CUV_ROLE_SKIPPED].levels) {
    result->spans_gap = FALSE;
    if (!register_to (self, task, CUV_ROLE_SKIPPED))
      return FALSE;
    skip &= !result->motion.valid;
  }

  self->n_skipped = skip ? self->n_skipped + 1 : 0;
  self->needs[CUV_ROLE_SKIPPED] = FALSE;
  result->new_role = skip ? CUV_ROLE_SKIPPED : CUV_ROLE_REFERENCE;
  return TRUE;
}

gboolean
cuv_tracker_hold (
    CuvTracker *self, const CuvTrackSettings *settings, CuvSize frame_size, CuvTrackResult *result)
{
  if (!settings->rigid || !cuv_rigid_motion_skip_check (&self->rigid, frame_size))
    return FALSE;
  *result = (CuvTrackResult){ self->rigid.motion, CUV_ROLE_REFERENCE, .is_held = TRUE };
  return TRUE;
}

static void
finish_frame (
    CuvTracker *self, const CuvTrackJob *job, const CuvTrackResult *result, CuvFinding finding)
{
  self->n_frames++;
  if (result->new_role != CUV_ROLE_FRAME)
    self->needs[result->new_role] = TRUE;
  if (result->motion.valid) {
    self->last = (CuvGuess){ result->motion.matrix, finding.across_spectra };
    self->usual_coverage = finding.usual_coverage;
    self->last_size = job->image[CUV_ROLE_FRAME].size;
  }
}

gboolean
cuv_tracker_run (CuvTracker *self, CuvStream *stream, const CuvTrackJob *job,
    CuvTrackResult *result, GError **error)
{
  const Task task = { stream, job, result, error };

  *result = (CuvTrackResult){ .motion.matrix = CUV_MATRIX_IDENTITY };
  if (!self->registrar)
    self->registrar = cuv_registrar_new (stream);

  const gboolean ok = self->mode == CUV_TRACK_IMAGE ? register_to (self, &task, CUV_ROLE_REFERENCE)
      : self->mode == CUV_TRACK_FIRST               ? track_first (self, &task)
                                                    : track_previous (self, &task);

  finish_frame (self, job, result,
      result->is_held ? self->rigid.finding : cuv_registrar_get_finding (self->registrar));
  return ok;
}

CuvMatrix
cuv_tracker_predict (const CuvTracker *self, CuvSize frame_size)
{
  return self->mode != CUV_TRACK_PREVIOUS && cuv_size_equal (self->last_size, frame_size)
      ? self->last.matrix
      : CUV_MATRIX_IDENTITY;
}

gboolean
cuv_tracker_accept (
    CuvTracker *self, const CuvTrackJob *job, const CuvAlignment *alignment, CuvTrackResult *result)
{
  const gboolean has_reference = self->needs[CUV_ROLE_REFERENCE];
  const gboolean follows_previous = self->mode == CUV_TRACK_PREVIOUS;
  const CuvImageRole target = has_reference ? CUV_ROLE_REFERENCE : CUV_ROLE_FRAME;
  const CuvRegisterJob register_job = make_register_job (self, job, target);
  const CuvMotionCandidate found = cuv_candidate_from_alignment (&register_job, alignment, 0);

  /* Each alignment starts from the last result, so an error of one period of a pattern would
   * persist. A full run every FULL_INTERVAL frames corrects it. */
  if (!found.exists || (has_reference && !follows_previous && self->n_frames % FULL_INTERVAL == 0)
      || (!has_reference && self->needs[CUV_ROLE_SKIPPED]))
    return FALSE;

  const CuvMatrix matrix = cuv_matrix_scale_to (&found.fit.matrix, found.overlap.centre);

  *result = (CuvTrackResult){ { cuv_register_job_from_square (&register_job, matrix), found.error,
                                  found.fit.uncertainty, found.coverage, alignment->found,
                                  alignment->agreeing, true },
    target, follows_previous || !has_reference ? CUV_ROLE_REFERENCE : CUV_ROLE_FRAME,
    self->needs[CUV_ROLE_SKIPPED] };
  if (follows_previous && !has_reference)
    result->motion = (CuvHomographyResult){ CUV_MATRIX_IDENTITY };

  self->needs[CUV_ROLE_SKIPPED] = FALSE;
  self->n_skipped = self->n_lost = 0;
  finish_frame (self, job, result, (CuvFinding){ 0 });
  return TRUE;
}
