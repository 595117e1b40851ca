/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand, and are tested by registration-patterns and -data. */
#include "cuda/motion/register/verifier.h"

#include "cuda/motion/spectra/align.h"

/* Thresholds on CuvUniqueness.confirmed, which lighting, parallax and moving subjects lower.
 * PLAUSIBLE is enough if no rival is confirmed, and either both frames are from one camera or each
 * rival has less than WEAK_RIVAL of the motion's evidence. With one camera, the rivals are not
 * tried from LIKELY on. With two, a regular pattern needs LIKELY, since a different page of text
 * reaches 0.2. */
#define PLAUSIBLE 0.15
#define LIKELY 0.4
#define WEAK_RIVAL 0.4

/* Two different scenes with the same regular pattern can be aligned in many ways with a small
 * overlap, and some of those pass the uniqueness test by chance. So the overlap must be at least
 * this share of the frame or of the reference. */
#define MIN_PATTERN_OVERLAP 0.5

/* A motion may fit the title of a form and still misplace its lines. So a regular pattern needs
 * this coverage or this agreement. Right motions of the seeded scenes have a coverage of 0.34 or
 * more. */
#define MIN_PATTERN_COVERAGE 0.3
#define MIN_PATTERN_AGREEMENT 0.5

/* Below this agreement, a motion may match a pattern to itself at the wrong scale. Such motions
 * reach 0.2 in 1,200 seeded scenes. */
#define WEAK_AGREEMENT 0.35

/* Parallel lines do not constrain a shear along themselves, so the rest of the scene must. The
 * uncertainty of a regular pattern's motion may therefore be at most this many samples. */
#define MAX_PATTERN_UNCERTAINTY 0.8

/* The largest uncertainty across spectra, in samples. A small part of any picture may fit by
 * chance, but leaves the rest uncertain: a wrong motion had 14, and right ones stay below this. */
#define MAX_SPECTRA_UNCERTAINTY 10

/* That chance is higher if masks leave few patches, so a lower limit then applies. */
#define FEW_PATCHES 200
#define MAX_PART_UNCERTAINTY 1.5

/* A rival that ends within this many samples of the motion has converged to it, and is no rival. */
#define SAME_SAMPLES 4

void
cuv_verifier_init (CuvVerifier *self, CuvStream *stream)
{
  *self = (CuvVerifier){
    .passes = cuv_pass_scratch_new (stream), .correlator.stream = stream, .bars.stream = stream
  };
}

void
cuv_verifier_clear (CuvVerifier *self)
{
  g_clear_pointer (&self->passes, cuv_pass_scratch_free);
  g_clear_pointer (&self->bars.widths, cuv_block_free);
  cuv_correlator_clear (&self->correlator);
}

gboolean
cuv_verifier_begin (CuvVerifier *self, const CuvRegisterJob *job, GError **error)
{
  self->job = job;
  self->params = (CuvAlignParams){ job->frame.levels, job->reference.levels, job->params.motion };
  self->has_compared = self->saw_difference = self->saw_repetition = self->bars.is_pending = FALSE;
  return !job->is_one_camera || !cuv_register_job_has_pixels (job)
      || !cuv_size_equal (job->frame.size, job->reference.size)
      || cuv_bar_search_queue (&self->bars, &self->params, error);
}

static CuvMotionCandidate
make_candidate (
    const CuvVerifier *self, const CuvAlignment *alignment, gboolean is_confirmed, int inliers)
{
  if (!is_confirmed)
    return (CuvMotionCandidate){ .fit.matrix = alignment->matrix, .evidence = alignment->evidence };
  return cuv_candidate_from_alignment (self->job, alignment, inliers);
}

gboolean
cuv_verifier_align (CuvVerifier *self, const CuvMatrix *start, int inliers,
    CuvMotionCandidate *candidate, CuvAlignOutcome *outcome, GError **error)
{
  CuvAlignment alignment;
  CuvAlignOutcome own;

  if (!cuv_bar_search_finish (&self->bars, &self->params, error)
      || !cuv_align (self->passes, &self->params, start, inliers > 0, &alignment, &own, error))
    return FALSE;
  self->has_compared = TRUE;
  self->saw_difference |= own == CUV_PIXELS_CONTRADICT || own == CUV_PIXELS_SHOW_OVERLAY;
  *candidate = make_candidate (self, &alignment, own == CUV_PIXELS_CONFIRM, inliers);
  if (outcome)
    *outcome = own;
  return TRUE;
}

gboolean
cuv_verifier_align_across (CuvVerifier *self, const CuvMatrix *start, gboolean is_likely,
    CuvMotionCandidate *candidate, GError **error)
{
  CuvAlignment alignment;
  gboolean is_confirmed;

  if (!cuv_bar_search_finish (&self->bars, &self->params, error)
      || !cuv_spectra_align (
          self->passes, &self->params, start, is_likely, &alignment, &is_confirmed, error))
    return FALSE;
  *candidate = make_candidate (self, &alignment, is_confirmed, 0);
  candidate->fit.uncertainty *= CUV_SPECTRA_ERROR_FACTOR;
  candidate->exists &= candidate->fit.uncertainty <= candidate->step
          * (alignment.present < FEW_PATCHES ? MAX_PART_UNCERTAINTY : MAX_SPECTRA_UNCERTAINTY);
  candidate->across_spectra = is_confirmed;
  return TRUE;
}

/* Gives the first rival that is confirmed, if any, and the most evidence that any has. */
static gboolean
try_rivals (CuvVerifier *self, const CuvAlignParams *params, const CuvPeriods *periods,
    const CuvMotionCandidate *own, CuvMotionCandidate *rival, double *evidence, GError **error)
{
  const CuvPoint centre = own->overlap.centre;

  rival->exists = FALSE;
  *evidence = 0;
  for (const CuvMatrix *start = periods->rivals;
       start < periods->rivals + periods->n_rivals && !rival->exists; start++) {
    CuvUniqueness uniqueness = { 0 };

    if (!(params->across_spectra ? cuv_verifier_align_across (self, start, FALSE, rival, error)
                                 : cuv_verifier_align (self, start, 0, rival, NULL, error))
        || (rival->exists
            && !cuv_uniqueness_test (
                self->passes, params, periods, &rival->fit.matrix, &uniqueness, error)))
      return FALSE;
    rival->exists &= uniqueness.confirmed >= CUV_CONFIRMING_SHARE;
    if (cuv_matrices_get_distance (&own->fit.matrix, &rival->fit.matrix, &centre, 1)
        > SAME_SAMPLES * periods->step)
      *evidence = MAX (*evidence, rival->evidence);
  }
  return TRUE;
}

static gboolean
choose_period (CuvVerifier *self, const CuvAlignParams *params, const CuvPeriods *periods,
    CuvMotionCandidate *candidate, GError **error)
{
  const gboolean is_one_camera = self->job->is_one_camera;
  CuvUniqueness own;
  CuvMotionCandidate rival;
  double rival_evidence;

  if (!cuv_uniqueness_test (self->passes, params, periods, &candidate->fit.matrix, &own, error))
    return FALSE;

  /* If nothing tells the periods apart, the smallest motion is the likeliest for one camera. */
  if (own.confirmed >= CUV_CONFIRMING_SHARE
      || (is_one_camera && (own.is_ambiguous || own.confirmed >= LIKELY)))
    return TRUE;
  if (!try_rivals (self, params, periods, candidate, &rival, &rival_evidence, error))
    return FALSE;

  const double least = periods->is_regular && !is_one_camera ? LIKELY : PLAUSIBLE;
  const gboolean is_plausible = own.confirmed >= least
      && (is_one_camera || rival_evidence < WEAK_RIVAL * candidate->evidence);

  if (rival.exists || !is_plausible)
    *candidate = rival;
  return TRUE;
}

static double
get_area (const CuvRegisterImage *image)
{
  return (double) image->aspect * image->size.width * image->size.height;
}

/* The overlap's share of the frame or of the reference, whichever is larger. */
static double
get_overlap_share (const CuvRegisterJob *job, const CuvMotionCandidate *candidate)
{
  return fmax (candidate->overlap.area / get_area (&job->frame),
      candidate->area / candidate->coverage / get_area (&job->reference));
}

gboolean
cuv_verifier_settle_period (CuvVerifier *self, CuvMotionCandidate *candidate, GError **error)
{
  CuvAlignParams params = self->params;
  CuvPeriods periods = { 0 };

  params.across_spectra = candidate->across_spectra;
  if (candidate->exists
      && !cuv_periods_find (&self->correlator, self->passes, &params, &candidate->fit.matrix,
          candidate->step, !self->job->is_one_camera && candidate->agreement < WEAK_AGREEMENT,
          &periods, error))
    return FALSE;
  if (periods.count == 0)
    return TRUE;
  if (!choose_period (self, &params, &periods, candidate, error))
    return FALSE;
  if (candidate->exists && periods.is_regular && !self->job->is_one_camera
      && !params.across_spectra)
    candidate->exists = candidate->fit.uncertainty <= MAX_PATTERN_UNCERTAINTY * periods.step
        && get_overlap_share (self->job, candidate) >= MIN_PATTERN_OVERLAP
        && (candidate->coverage >= MIN_PATTERN_COVERAGE
            || candidate->agreement >= MIN_PATTERN_AGREEMENT);
  self->saw_repetition |= !candidate->exists;
  self->saw_difference |= !candidate->exists;
  return TRUE;
}
