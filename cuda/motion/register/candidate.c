/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand, and are tested by registration-data, -cases and -tracking. */
#include "cuda/motion/register/candidate.h"

/* A motion whose horizon crosses the reference is usable only with this many inliers or agreeing
 * patches, and with CUV_CONVINCING_COVERAGE. */
#define SUPPORT_FOR_HORIZON 50

/* The largest usable uncertainty, as a share of the square root of the overlap's area. */
#define MAX_UNCERTAINTY 0.1

/* Blur shifts neighbouring patches in the same way, which their residuals do not show. This factor
 * corrects the fit's uncertainty for that. registration-uncertainty tests the result. */
#define SHARED_ERROR_FACTOR 1.4

gboolean
cuv_register_job_find_overlap (
    const CuvRegisterJob *job, const CuvMatrix *matrix, CuvOverlap *in_frame)
{
  CuvOverlap overlap;

  if (!cuv_overlap_find (&overlap, matrix,
          cuv_bounds_from_size (job->frame.size, job->frame.aspect),
          cuv_bounds_from_size (job->reference.size, job->reference.aspect)))
    return FALSE;
  *in_frame = cuv_overlap_to_frame (&overlap, matrix);
  return in_frame->area > 0;
}

/* The reference's outline in the frame is convex unless a corner lies beyond the horizon. */
static gboolean
has_convex_outline (const CuvRegisterJob *job, const CuvMatrix *matrix)
{
  const CuvMatrix inverse = cuv_matrix_invert (matrix);
  const CuvBounds b = cuv_bounds_from_size (job->reference.size, job->reference.aspect);

  for (int i = 0; i < 4; i++) {
    if (!(cuv_matrix_apply (&inverse, i & 1 ? b.right : b.left, i & 2 ? b.bottom : b.top).w > 0))
      return FALSE;
  }
  return TRUE;
}

void
cuv_candidate_fit (
    CuvMotionCandidate *candidate, const CuvRegisterJob *job, const CuvEquations *equations)
{
  const CuvMatrix matrix = cuv_normalization_get_matrix (&equations->normalization, equations->h);

  if (candidate->support < job->params.min_inliers
      || !cuv_register_job_find_overlap (job, &matrix, &candidate->overlap))
    return;
  candidate->fit = cuv_equations_choose (equations, job->params.motion, &candidate->overlap);
  if (!cuv_register_job_find_overlap (job, &candidate->fit.matrix, &candidate->overlap))
    return;

  const double limit = MAX_UNCERTAINTY * sqrt (candidate->overlap.area);

  candidate->exists = candidate->fit.uncertainty < limit;
  candidate->fit.uncertainty =
      hypot (candidate->fit.uncertainty, fmin (candidate->fit.model_error, limit));
  if (candidate->inlier_area > 0)
    candidate->coverage = MIN (candidate->inlier_area / candidate->overlap.area, 1);
  if (candidate->support < SUPPORT_FOR_HORIZON || candidate->coverage < CUV_CONVINCING_COVERAGE)
    candidate->exists &= has_convex_outline (job, &candidate->fit.matrix);
}

CuvMotionCandidate
cuv_candidate_from_alignment (const CuvRegisterJob *job, const CuvAlignment *alignment, int inliers)
{
  CuvMotionCandidate candidate = { .coverage = (double) alignment->agreeing / alignment->present,
    .error = alignment->error,
    .support = MAX (alignment->agreeing, inliers),
    .agreement = (double) alignment->agreeing / alignment->textured,
    .area = alignment->area,
    .step = alignment->step,
    .is_finest = alignment->is_finest,
    .evidence = alignment->evidence };

  cuv_candidate_fit (&candidate, job, &alignment->equations);
  candidate.fit.uncertainty *= SHARED_ERROR_FACTOR;
  return candidate;
}

double
cuv_candidate_get_distance (const CuvMotionCandidate *candidate, const CuvMatrix *other)
{
  return cuv_matrices_get_distance (
      &candidate->fit.matrix, other, candidate->overlap.corner, candidate->overlap.n_corners);
}
