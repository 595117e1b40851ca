/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand, and are tested by registration-spectra and -data. */
#include "cuda/motion/register/rigid.h"

#include "cuda/motion/homography/regression.h"
#include "cuda/motion/register/candidate.h"

/* The motion is refitted on each of the first frames. From then on, one frame in CHECK_INTERVAL is
 * checked. */
#define FIRST_FRAMES 3
#define CHECK_INTERVAL 15

/* A check confirms the motion with this much evidence (see CuvAlignment), if the frame's own fit is
 * within MAX_MOVED samples of it. */
#define CONFIRMING_EVIDENCE 2
#define MAX_MOVED 3

/* A check that does not confirm the motion contradicts it if MIN_COMPARABLE patches could be
 * compared or, without pixels, if both images have MIN_FEATURES. The motion is dropped after
 * MAX_CONTRADICTIONS such frames in a row on which registration fails too. */
#define MIN_COMPARABLE 24
#define MIN_FEATURES 40
#define MAX_CONTRADICTIONS 8

/* Another motion differs from the held one if they are this many uncertainties apart, and this many
 * frame pixels. That is measured halfway to the corners. */
#define UNCERTAINTIES 2
#define MIN_CHANGE 0.5

/* Widens each patch's tolerance, so that the robust fit averages the frames' parallax instead of
 * keeping one frame's patches. */
#define POOL_TOLERANCE 3.0f

static void
forget (CuvRigidMotion *self)
{
  for (int i = 0; i < CUV_RIGID_POOLED_FRAMES; i++)
    g_clear_pointer (&self->patches[i], g_array_unref);
  *self = (CuvRigidMotion){ .scratch = self->scratch };
}

void
cuv_rigid_motion_clear (CuvRigidMotion *self)
{
  forget (self);
  g_clear_pointer (&self->scratch, cuv_pass_scratch_free);
}

gboolean
cuv_rigid_motion_skip_check (CuvRigidMotion *self, CuvSize frame_size)
{
  if (self->until_check == 0 || !cuv_size_equal (frame_size, self->frame_size))
    return FALSE;
  self->until_check--;
  return TRUE;
}

void
cuv_rigid_motion_doubt (CuvRigidMotion *self)
{
  self->until_check = 0;
}

/* Aligns patches under the held motion, and leaves them in the scratch. It finds none if there are
 * no pixels, or if the motion came from features alone. */
static gboolean
find_patches (CuvRigidMotion *self, CuvStream *stream, const CuvRegisterJob *job,
    CuvAlignment *pass, GError **error)
{
  const CuvAlignParams params = { job->frame.levels, job->reference.levels, job->params.motion,
    .across_spectra = self->finding.across_spectra };
  const CuvPassJob pass_job = { &params, cuv_register_job_to_square (job, self->motion.matrix),
    self->finding.step };

  if (!self->scratch)
    self->scratch = cuv_pass_scratch_new (stream);
  *pass = (CuvAlignment){ 0 };
  return !cuv_register_job_has_pixels (job) || self->finding.step == 0
      || cuv_pass_run (self->scratch, &pass_job, pass, error);
}

static void
note_agreement (CuvRigidMotion *self)
{
  self->until_check = self->n_checks < FIRST_FRAMES ? 0 : CHECK_INTERVAL - 1;
  self->n_contradictions = 0;
}

static void
count_check (CuvRigidMotion *self, int n_patches)
{
  GArray **slot = &self->patches[self->n_checks % CUV_RIGID_POOLED_FRAMES];

  g_clear_pointer (slot, g_array_unref);
  *slot = g_array_append_vals (
      g_array_new (FALSE, FALSE, sizeof (CuvCorrespondence)), self->scratch->points, n_patches);
  self->n_checks++;
  note_agreement (self);
}

static CuvMotionCandidate
fit_pool (const CuvRigidMotion *self, const CuvRegisterJob *job)
{
  const CuvRegressionParams params = { job->params.motion,
    cuv_register_job_to_square (job, self->motion.matrix), MAX_MOVED };
  g_autoptr (GArray) pool = g_array_new (FALSE, FALSE, sizeof (CuvCorrespondence));
  CuvEquations equations;

  for (int i = 0; i < MIN (self->n_checks, CUV_RIGID_POOLED_FRAMES); i++)
    g_array_append_vals (pool, self->patches[i]->data, self->patches[i]->len);
  for (guint i = 0; i < pool->len; i++) {
    CuvCorrespondence *point = &g_array_index (pool, CuvCorrespondence, i);

    point->uu /= POOL_TOLERANCE * POOL_TOLERANCE;
    point->uv /= POOL_TOLERANCE * POOL_TOLERANCE;
    point->vv /= POOL_TOLERANCE * POOL_TOLERANCE;
  }

  g_autofree float *residuals = g_new (float, pool->len);
  CuvMotionCandidate pooled = { .support = (int) pool->len, .coverage = self->motion.coverage };

  cuv_regress (
      (const CuvCorrespondence *) pool->data, (int) pool->len, &params, residuals, &equations);
  cuv_candidate_fit (&pooled, job, &equations);
  return pooled;
}

static gboolean
differs (const CuvRigidMotion *self, const CuvRegisterJob *job, const CuvMatrix *other,
    double uncertainty)
{
  const CuvMatrix held = cuv_register_job_to_square (job, self->motion.matrix);
  CuvOverlap overlap;

  if (!cuv_register_job_find_overlap (job, &held, &overlap))
    return TRUE;
  for (CuvPoint *corner = overlap.corner; corner < overlap.corner + overlap.n_corners; corner++)
    *corner = (CuvPoint){ (corner->x + overlap.centre.x) / 2, (corner->y + overlap.centre.y) / 2 };
  return cuv_matrices_get_distance (&held, other, overlap.corner, overlap.n_corners)
      > MAX (UNCERTAINTIES * hypot (self->motion.uncertainty, uncertainty), MIN_CHANGE);
}

/* The uncertainty stays that of the first frame, since later frames may repeat the same errors. */
gboolean
cuv_rigid_motion_check (CuvRigidMotion *self, CuvStream *stream, const CuvRegisterJob *job,
    gboolean *is_confirmed, GError **error)
{
  CuvAlignment pass;

  *is_confirmed = FALSE;
  if (!cuv_size_equal (job->frame.size, self->frame_size)
      || !cuv_size_equal (job->reference.size, self->reference_size))
    forget (self);
  if (!self->has_motion)
    return TRUE;
  if (!find_patches (self, stream, job, &pass, error))
    return FALSE;

  *is_confirmed = pass.evidence >= CONFIRMING_EVIDENCE && pass.moved < MAX_MOVED;
  self->is_contradicted = !*is_confirmed
      && (pass.step > 0
              ? pass.comparable >= MIN_COMPARABLE
              : MIN (job->frame.features.count, job->reference.features.count) >= MIN_FEATURES);
  if (!*is_confirmed)
    return TRUE;
  count_check (self, pass.found);

  /* While checks find a different motion, every frame is checked. Once the pool holds only such
   * frames, the motion is refitted. */
  self->n_differing = self->n_checks > FIRST_FRAMES && differs (self, job, &pass.matrix, 0)
      ? self->n_differing + 1
      : 0;
  if (self->n_checks > FIRST_FRAMES && self->n_differing < CUV_RIGID_POOLED_FRAMES) {
    self->until_check = self->n_differing > 0 ? 0 : self->until_check;
    return TRUE;
  }
  self->n_differing = 0;

  const CuvMotionCandidate pooled = fit_pool (self, job);

  if (pooled.exists
      && (self->n_checks <= FIRST_FRAMES || differs (self, job, &pooled.fit.matrix, 0)))
    self->motion.matrix = cuv_register_job_from_square (
        job, cuv_matrix_scale_to (&pooled.fit.matrix, pooled.overlap.centre));
  return TRUE;
}

gboolean
cuv_rigid_motion_learn (CuvRigidMotion *self, CuvStream *stream, const CuvRegisterJob *job,
    const CuvHomographyResult *result, CuvFinding finding, GError **error)
{
  const CuvMatrix found = cuv_register_job_to_square (job, result->matrix);
  CuvAlignment pass;

  if (!result->valid) {
    self->n_contradictions = self->is_contradicted ? self->n_contradictions + 1 : 0;
    if (self->n_contradictions >= MAX_CONTRADICTIONS)
      forget (self);
    /* If the frame only lacked texture, wait the full interval before the next check. */
    self->until_check = self->has_motion && !self->is_contradicted ? CHECK_INTERVAL - 1 : 0;
    return TRUE;
  }
  if (self->has_motion && !differs (self, job, &found, result->uncertainty)) {
    note_agreement (self);
    return TRUE;
  }

  forget (self);
  self->has_motion = TRUE;
  self->motion = *result;
  self->motion.matches = self->motion.inliers = 0;
  self->finding = finding;
  self->frame_size = job->frame.size;
  self->reference_size = job->reference.size;
  if (!find_patches (self, stream, job, &pass, error))
    return FALSE;
  count_check (self, pass.found);
  return TRUE;
}
