/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Only the large shapes of a scene show in both spectra, so the passes stay coarse. Few patches are
 * found, so the first passes fit simple models. The last pass is used only if at least as many
 * patches agree as in the one before.
 *
 * The constants were chosen by hand on the pairs across spectra of docs/accuracy.md. Unrelated
 * pictures, which registration-unrelated and -data try, reach an evidence of about 3. */
#include "cuda/motion/spectra/align.h"

/* The evidence (see CuvAlignment) that confirms a motion, and a likely one. If the patches are
 * still, some must lie away from the frame's border, where cameras put text. */
#define EVIDENCE 6.5
#define EVIDENCE_IF_LIKELY 4
#define INNER_EVIDENCE 3

/* The share of the textured patches that must agree. */
#define MIN_SUPPORT 0.1

static const struct {
  double samples; /* in the overlap */
  CuvMotion motion;
  double evidence_to_go_on;
} schedule[] = {
  { 8000, CUV_MOTION_SIMILARITY, 0 },
  { 16000, CUV_MOTION_AFFINE, 1 },
  { 40000, CUV_MOTION_HOMOGRAPHY, 2 },
  { 40000, CUV_MOTION_HOMOGRAPHY, 0 },
};

/* The passes correct a start within the model, so the start must be within it too. */
static CuvMatrix
keep_only_shift (const CuvAlignParams *params, const CuvMatrix *start)
{
  const CuvBounds frame = cuv_levels_get_bounds (params->frame);
  const CuvPoint centre = { frame.right / 2, frame.bottom / 2 };

  return cuv_matrix_from_jacobian (
      (CuvJacobian){ 1, 0, 0, 1 }, centre, cuv_matrix_move (start, centre));
}

gboolean
cuv_spectra_align (CuvPassScratch *scratch, const CuvAlignParams *params, const CuvMatrix *start,
    gboolean is_likely, CuvAlignment *result, gboolean *is_confirmed, GError **error)
{
  CuvAlignParams own = *params;
  CuvPassJob job = { &own,
    params->motion == CUV_MOTION_TRANSLATION ? keep_only_shift (params, start) : *start };
  const double samples = cuv_lattice_count_samples (params, &job.start);

  own.across_spectra = TRUE;
  *is_confirmed = FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (schedule); i++) {
    CuvAlignment pass;

    own.motion = MIN (params->motion, schedule[i].motion);
    job.step = fmax (sqrt (samples / schedule[i].samples), 1);
    if (!cuv_pass_run (scratch, &job, &pass, error))
      return FALSE;
    if (i + 1 < G_N_ELEMENTS (schedule) || pass.agreeing >= result->agreeing)
      *result = pass;
    if (result->evidence <= schedule[i].evidence_to_go_on)
      return TRUE;
    job.start = pass.matrix;
  }

  const gboolean may_be_overlay =
      2 * result->still > result->agreeing && result->inner_evidence < INNER_EVIDENCE;

  *is_confirmed = result->evidence >= (is_likely ? EVIDENCE_IF_LIKELY : EVIDENCE) && !may_be_overlay
      && result->agreeing >= MIN_SUPPORT * result->textured;
  return TRUE;
}
