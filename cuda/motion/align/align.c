/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Coarse-to-fine alignment: schedules the passes (pass.h) and decides the outcome.
 *
 * 1. Run the finest pass from the start. If it is confirmed and finds enough patches, skip to 4.
 * 2. Go from coarse to fine, and keep the best confirmed pass. Coarse passes search further and
 *    work on blurred images. But their patches span both a subject and its background, so the fit
 *    may be a compromise between two motions. prefers_finer() therefore favours finer passes.
 * 3. If the result is confirmed but lacks a majority at the finest step, also follow the second
 *    motion, which was fitted to the patches that disagreed in 2.
 * 4. If the result may be a compromise between the scene and an overlay, such as a caption, repeat
 *    1 to 3 from it, without the still patches in the frame's border. The new result always
 *    replaces the old.
 * 5. Confirm the motion if is_confirmed(). Otherwise report an overlay if any pass looked like one,
 *    and a contradiction if enough patches could be compared.
 *
 * The constants were chosen by hand. registration-data and -unrelated test the thresholds of
 * evidence; registration-cases and -pixels test those for overlays and second motions. */
#include "cuda/motion/align/align.h"

/* The overlap has at least this many samples in the coarsest pass: the area of a dozen patches. */
#define MIN_SAMPLES 3000

/* The evidence, in patches (see CuvAlignment), needed to continue from a pass's motion, and to
 * confirm a motion with and without supporting feature matches. */
#define EVIDENCE_TO_FOLLOW 1.5
#define EVIDENCE_WITH_MATCHES 3
#define EVIDENCE_WITHOUT_MATCHES 7

/* Without matches, this share of the textured patches must also agree, since a part of a repeating
 * structure can fit in the wrong place. */
#define SUPPORT_WITHOUT_MATCHES 0.1

/* Evidence counts only if at least this share of the found patches agrees. */
#define MIN_AGREEING_SHARE 0.25

/* If this share of the patches is found, no better motion can lie beyond the search range. */
#define MOSTLY_FOUND 0.6

/* From this mean correlation on, the patches show the same content, and not just similar content.
 * Text that has slipped by a line reaches 0.90, and the real clips of stabilize-data have at least
 * 0.92. */
#define CONVINCING_CORRELATION 0.92

/* This many independent patches with texture in both images can contradict a motion. */
#define MIN_TEXTURED 12

/* A pass is repeated from its own result until that moves by less than CONVERGED samples. A repeat
 * is discarded if it keeps less than REPEAT_AGREEING of the agreeing patches. */
#define CONVERGED 0.5
#define MAX_REPEATS 3
#define REPEAT_AGREEING 0.8

/* For the same motion, a finer pass is preferred if it keeps this share of the support. */
#define KEPT_SUPPORT 0.6

/* If this share of the patches agrees, no other motion can have more. */
#define MAJORITY 0.5

/* Agreeing patches that are mostly still may be an overlay, such as a clock or a logo. They are
 * taken for one if they give little evidence in the frame's inner part and are less than
 * OVERLAY_SUPPORT of the textured patches. Captions at both top and bottom can exceed that, so if
 * the inner part has texture, being less than OVERLAY_COVERAGE of all patches is also enough. Both
 * limits double for a coarse pass, which has at most COARSE_PATCHES. */
#define COARSE_PATCHES 150
#define OVERLAY_SUPPORT 0.2
#define OVERLAY_COVERAGE 0.35

/* A fit may be a compromise between an overlay and a moving scene if more than these shares of its
 * agreeing patches are still in the border, and displaced, and under 70% of all patches agree. */
#define MIXED_STILL_SHARE 0.2
#define MIXED_DISPLACED_SHARE 0.1

/* One alignment in progress. */
typedef struct {
  CuvPassScratch *scratch;
  const CuvAlignParams *params;
  gboolean has_matches;
  int finest;           /* step */
  double comparable;    /* the maximum over all passes */
  gboolean saw_overlay; /* some pass agreed only on what may be an overlay */
  gboolean ignores_overlay;
  double mixed_step; /* of the last confirmed pass that may_mix_overlay(), or 0 */

  /* From the last pass that had a second motion; the step is 0 if none had. */
  CuvMatrix second_motion;
  double second_step;
} Search;

static double
get_share (int part, int whole)
{
  return (double) part / MAX (whole, 1);
}

/* A pass's support is the share of the textured patches that agree. */
static double
get_support (const CuvAlignment *pass)
{
  return get_share (pass->agreeing, pass->textured);
}

static gboolean
has_majority (const CuvAlignment *pass)
{
  return get_share (pass->agreeing, pass->present) >= MAJORITY;
}

static gboolean
is_significant (const CuvAlignment *pass, double evidence)
{
  return pass->evidence >= evidence
      && get_share (pass->agreeing, pass->found) >= MIN_AGREEING_SHARE;
}

/* A fit to an overlay alone is poorly constrained and may drift until it no longer looks still, so
 * `saw_overlay` carries the suspicion on to later passes. */
static gboolean
may_be_overlay (const Search *search, const CuvAlignment *pass)
{
  /* An overlay touches a larger share of a coarse pass's patches. */
  const double leeway = pass->present > COARSE_PATCHES ? 1 : 2;
  const gboolean is_small = get_support (pass) < leeway * OVERLAY_SUPPORT
      || (pass->inner_textured >= MIN_TEXTURED / leeway
          && get_share (pass->agreeing, pass->present) < leeway * OVERLAY_COVERAGE);

  return (search->saw_overlay || 2 * pass->still > pass->agreeing) && is_small
      && pass->inner_evidence < EVIDENCE_WITH_MATCHES;
}

static gboolean
may_mix_overlay (const CuvAlignment *pass)
{
  return get_share (pass->still_at_border, pass->agreeing) > MIXED_STILL_SHARE
      && get_share (pass->displaced, pass->agreeing) > MIXED_DISPLACED_SHARE
      && get_share (pass->agreeing, pass->present) < 2 * OVERLAY_COVERAGE;
}

static gboolean
is_confirmed (const Search *search, const CuvAlignment *pass)
{
  if (may_be_overlay (search, pass))
    return FALSE;
  if (search->has_matches)
    return is_significant (pass, EVIDENCE_WITH_MATCHES);
  return is_significant (pass, EVIDENCE_WITHOUT_MATCHES)
      && get_support (pass) >= SUPPORT_WITHOUT_MATCHES;
}

gboolean
cuv_alignment_is_convincing (const CuvAlignment *pass)
{
  return is_confirmed (&(Search){ 0 }, pass) && !may_mix_overlay (pass)
      && get_share (pass->found, pass->textured) >= MOSTLY_FOUND
      && pass->correlation >= CONVINCING_CORRELATION;
}

/* Repeats a pass at one step until its motion converges, and records what it saw in `search`. */
static gboolean
iterate_pass (Search *search, CuvPassJob job, CuvAlignment *pass, GError **error)
{
  job.ignores_overlay = search->ignores_overlay;
  for (int repeat = 0; repeat <= MAX_REPEATS; repeat++) {
    CuvAlignment next;

    if (!cuv_pass_run (search->scratch, &job, &next, error))
      return FALSE;
    search->comparable = MAX (search->comparable, next.comparable);
    search->saw_overlay |=
        may_be_overlay (search, &next) && is_significant (&next, EVIDENCE_TO_FOLLOW);
    if (repeat > 0 && next.agreeing < pass->agreeing * REPEAT_AGREEING)
      break;
    *pass = next;
    if (pass->moved < CONVERGED || !is_significant (pass, EVIDENCE_TO_FOLLOW))
      break;
    job.start = pass->matrix;
  }
  if (is_confirmed (search, pass) && may_mix_overlay (pass))
    search->mixed_step = pass->step;
  if (pass->has_second_motion && is_significant (pass, EVIDENCE_TO_FOLLOW)) {
    search->second_motion = pass->second_motion;
    search->second_step = pass->step;
  }
  return TRUE;
}

/* Whether two passes agree to half a sample at the centre of the coarser one's patches. */
static gboolean
is_same_motion (const CuvAlignment *pass, const CuvAlignment *finer)
{
  const CuvNormalization *centre = &pass->equations.normalization;
  const CuvJacobian basis =
      cuv_patch_basis (cuv_matrix_get_jacobian (&pass->matrix, centre->frame), (float) pass->step);
  const CuvPoint to = cuv_matrix_move (&finer->matrix, centre->frame);

  return hypot (to.x - centre->reference.x, to.y - centre->reference.y)
      < sqrt (cuv_jacobian_determinant (basis)) / 2;
}

/* Whether `finer`, whose step is no larger, is at least as good as `pass`. */
static gboolean
prefers_finer (const CuvAlignment *pass, const CuvAlignment *finer)
{
  if (finer->step < pass->step && has_majority (finer))
    return TRUE;
  if (finer->step < pass->step && is_same_motion (pass, finer))
    return get_support (finer) >= KEPT_SUPPORT * get_support (pass);
  return finer->area >= pass->area;
}

/* On entry `best` is the finest pass from `start`. The best confirmed pass of this descent replaces
 * it, unless the finest was confirmed and is as good. */
static gboolean
run_coarse_to_fine (
    Search *search, const CuvMatrix *start, int coarsest, CuvAlignment *best, GError **error)
{
  const CuvAlignment fine = *best;
  CuvPassJob job = { search->params, *start, coarsest };
  gboolean followed = FALSE, replaced = FALSE;
  CuvAlignment pass;

  for (; job.step > fine.step || (job.step == fine.step && followed); job.step /= 2) {
    job.seeks_second_motion = job.step > fine.step;
    if (!iterate_pass (search, job, &pass, error))
      return FALSE;
    if (!is_significant (&pass, EVIDENCE_TO_FOLLOW))
      continue;

    /* Stop if even the first significant coarse pass does not beat a confirmed finest pass. */
    if (!followed && is_confirmed (search, &fine) && prefers_finer (&pass, &fine))
      return TRUE;

    followed = TRUE;
    job.start = pass.matrix;
    job.skips_ransac = has_majority (&pass);
    if (is_confirmed (search, &pass) && (!replaced || prefers_finer (best, &pass))) {
      replaced = TRUE;
      *best = pass;
    }
  }
  if (replaced && is_confirmed (search, &fine) && prefers_finer (best, &fine))
    *best = fine;
  return TRUE;
}

/* Refines the second motion down to the finest step, and replaces `best` if it is better there. No
 * feature matches support it. With a `second_step` of 0 there is none, and nothing runs. */
static gboolean
follow_second_motion (Search *search, int finest, CuvAlignment *best, GError **error)
{
  CuvPassJob job = { search->params, search->second_motion, search->second_step / 2 };
  CuvAlignment pass;

  for (; job.step >= finest; job.step /= 2) {
    job.skips_ransac = job.step > finest;
    if (!iterate_pass (search, job, &pass, error))
      return FALSE;
    if (!is_significant (&pass, EVIDENCE_TO_FOLLOW))
      break;
    if (job.step == finest && is_significant (&pass, EVIDENCE_WITHOUT_MATCHES)
        && is_confirmed (search, &pass) && prefers_finer (best, &pass))
      *best = pass;
    job.start = pass.matrix;
  }
  return TRUE;
}

static gboolean
run_passes (Search *search, const CuvMatrix *start, CuvAlignment *result, GError **error)
{
  const double samples = cuv_lattice_count_samples (search->params, start);
  int finest = 1, coarsest = 1;

  while (samples > CUV_MAX_SAMPLES * finest * finest)
    finest *= 2;
  while (samples >= 4.0 * MIN_SAMPLES * coarsest * coarsest)
    coarsest *= 2;

  /* Steps 1 to 3 of the opening comment. */
  if (!iterate_pass (search, (CuvPassJob){ search->params, *start, finest }, result, error))
    return FALSE;

  const double enough = search->params->enough_coverage;

  search->finest = finest;
  if (is_confirmed (search, result)
      && (get_share (result->found, result->present) >= MOSTLY_FOUND
          || (enough > 0 && get_share (result->agreeing, result->present) >= enough)))
    return TRUE;

  search->second_step = 0;
  if (!run_coarse_to_fine (search, start, coarsest, result, error))
    return FALSE;
  return !is_confirmed (search, result) || (result->step == finest && has_majority (result))
      || follow_second_motion (search, finest, result, error);
}

gboolean
cuv_align (CuvPassScratch *scratch, const CuvAlignParams *params, const CuvMatrix *start,
    gboolean has_matches, CuvAlignment *result, CuvAlignOutcome *outcome, GError **error)
{
  Search search = { scratch, params, has_matches };

  if (!run_passes (&search, start, result, error))
    return FALSE;
  /* Step 4. A finer pass may have seen the compromise even if a coarser one is the result. */
  if (is_confirmed (&search, result)
      && (may_mix_overlay (result)
          || (search.mixed_step > 0 && search.mixed_step < result->step))) {
    const CuvMatrix mixed = result->matrix;

    search.ignores_overlay = TRUE;
    if (!run_passes (&search, &mixed, result, error))
      return FALSE;
  }

  result->is_finest = result->step == search.finest;
  if (is_confirmed (&search, result))
    *outcome = CUV_PIXELS_CONFIRM;
  else if (search.saw_overlay)
    *outcome = CUV_PIXELS_SHOW_OVERLAY;
  else if (search.comparable >= MIN_TEXTURED)
    *outcome = CUV_PIXELS_CONTRADICT;
  else
    *outcome = CUV_PIXELS_UNDECIDED;
  return TRUE;
}
