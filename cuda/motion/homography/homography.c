/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Validates a back end's estimate, and converts it to pixels. The constants were chosen by hand,
 * and are tested by tests/kernels/estimator.c, registration-unrelated and registration-pixels. */
#include "cuda/motion/homography/homography.h"

#include "cuda/motion/homography/backends.h"
#include "cuda/runtime/copy.h"

/* Inliers must lie in this many more cells than a minimal sample, which always fits its model. */
#define EXTRA_CELLS 4

/* The inliers' standard deviation must exceed this many frame pixels in every direction. */
#define MIN_SPREAD 3

/* Multiplies the variance that the weighted residuals suggest, which is too low: the weights
 * suppress large residuals, and one blob often gives several keypoints. */
#define VARIANCE_FACTOR 4

struct CuvHomography {
  CuvStream *stream;
  CuvHomographyScratch scratch;
  CuvEstimate estimate; /* the last one */
};

CuvHomography *
cuv_homography_new (CuvStream *stream)
{
  CuvHomography *estimator = g_new0 (CuvHomography, 1);

  estimator->stream = stream;
  return estimator;
}

void
cuv_homography_free (CuvHomography *estimator)
{
  cuv_stream_wait (estimator->stream, NULL);
  g_clear_pointer (&estimator->scratch.state, cuv_block_free);
  g_clear_pointer (&estimator->scratch.estimate, cuv_block_free);
  g_free (estimator);
}

/* One blob often gives several keypoints, so chance inliers can be many, but lie in few cells. */
static gboolean
has_support (const CuvEstimate *estimate, const CuvHomographyParams *params)
{
  const int needed = MAX (params->min_inliers, CUV_MIN_MATCHES);
  int cells = 0;

  for (int i = 0; i < CUV_CELL_WORDS; i++)
    cells += __builtin_popcount (estimate->cells[i]);
  return (int) estimate->inlier_sums[CUV_INLIER_COUNT] >= needed
      && cells >= MIN (needed, cuv_sample_size (params->motion) + EXTRA_CELLS);
}

/* The axes of the inliers' covariance, in the frame's squared pixels. */
static CuvEllipse
get_spread (const CuvEstimate *estimate)
{
  const float *inlier_sums = estimate->inlier_sums, scale = estimate->model.scale;
  const float count = inlier_sums[CUV_INLIER_COUNT];
  const float x = inlier_sums[CUV_INLIER_X] / count, y = inlier_sums[CUV_INLIER_Y] / count;
  const float xx = inlier_sums[CUV_INLIER_XX] / count - x * x,
              yy = inlier_sums[CUV_INLIER_YY] / count - y * y;
  const float xy = inlier_sums[CUV_INLIER_XY] / count - x * y;
  CuvEllipse spread = cuv_jacobian_get_ellipse ((CuvJacobian){ xx, xy, xy, yy });

  spread.major /= scale * scale;
  spread.minor /= scale * scale;
  return spread;
}

static CuvEquations
get_normalized_motion (const CuvModel *model)
{
  CuvEquations equations = { { { model->x, model->y }, { model->u, model->v }, model->scale } };

  for (int i = 0; i < CUV_UNKNOWNS; i++)
    equations.h[i] = model->h[i];
  return equations;
}

static void
validate (
    const CuvEstimate *estimate, const CuvHomographyParams *params, CuvHomographyResult *result)
{
  const CuvModel *model = &estimate->model;
  const double count = estimate->inlier_sums[CUV_INLIER_COUNT];

  result->matches = estimate->matches;
  if (!has_support (estimate, params))
    return;

  const CuvEquations motion = get_normalized_motion (model);
  const CuvPoint centre = { model->x + estimate->inlier_sums[CUV_INLIER_X] / count / model->scale,
    model->y + estimate->inlier_sums[CUV_INLIER_Y] / count / model->scale };
  const CuvMatrix matrix = cuv_normalization_get_matrix (&motion.normalization, motion.h);

  /* Collinear inliers do not constrain the motion across their line. */
  if (!cuv_matrix_is_within (&matrix, centre, params->limits)
      || (params->motion >= CUV_MOTION_AFFINE
          && !(get_spread (estimate).minor > MIN_SPREAD * MIN_SPREAD)))
    return;

  result->matrix = cuv_matrix_scale_to (&matrix, centre);
  result->error = sqrt (estimate->inlier_sums[CUV_INLIER_ERROR] / count);
  result->inliers = (int) count;
  result->valid = true;
}

gboolean
cuv_homography_clear_flags (CuvHomography *self, guint8 *inlier_flags, int count, GError **error)
{
  g_autofree guint8 *zeros = g_malloc0 (count);

  return cuv_copy_bytes (self->stream, CUV_COPY_UPLOAD_PAGEABLE, inlier_flags, zeros, count, error);
}

static gboolean
run (CuvHomography *self, const CuvHomographyJob *job, CuvEstimate *estimate, GError **error)
{
  *estimate = (CuvEstimate){ 0 };
  if (job->pairs.count == 0)
    return TRUE;
  if (cuv_device_is_cuda (cuv_stream_get_device (self->stream)))
    return cuv_homography_on_gpu (self->stream, &self->scratch, job, estimate, error);
  cuv_homography_on_cpu (job, estimate);
  return TRUE;
}

gboolean
cuv_homography_estimate (CuvHomography *self, const CuvPairs *pairs,
    const CuvHomographyParams *params, guint8 *inlier_flags, CuvHomographyResult *result,
    GError **error)
{
  const CuvHomographyJob job = { *pairs, *params, inlier_flags };

  *result = (CuvHomographyResult){ .matrix = CUV_MATRIX_IDENTITY };
  if (!run (self, &job, &self->estimate, error))
    return FALSE;

  validate (&self->estimate, params, result);
  return result->valid || !inlier_flags || self->estimate.inlier_sums[CUV_INLIER_COUNT] == 0
      || cuv_homography_clear_flags (self, inlier_flags, pairs->count, error);
}

CuvEquations
cuv_homography_get_equations (const CuvHomography *self)
{
  const CuvModel *model = &self->estimate.model;
  CuvEquations equations = get_normalized_motion (model);

  /* The noise is that of both axes together, in squared pixels. */
  const double variance = VARIANCE_FACTOR * model->noise / 2.0 * model->scale * model->scale;

  for (int row = 0; row < CUV_UNKNOWNS; row++) {
    for (int column = 0; column < CUV_UNKNOWNS; column++) {
      equations.information[row][column] =
          cuv_equation_entry (self->estimate.sums, row, column) / variance;
    }
  }
  return equations;
}

double
cuv_homography_get_inlier_area (const CuvHomography *self)
{
  const CuvEllipse spread = get_spread (&self->estimate);

  /* Points that fill a rectangle have a variance of a twelfth of each side's square. */
  return 12 * sqrt (spread.major * fmax (spread.minor, 0));
}

gboolean
cuv_homography_count_inliers (CuvHomography *self, const CuvPairs *pairs,
    const CuvHomographyParams *params, CuvPoint centre, guint8 *inlier_flags,
    CuvHomographyResult *result, GError **error)
{
  const CuvMatrix matrix = cuv_matrix_scale_to (&result->matrix, centre);
  const CuvJacobian j = cuv_matrix_get_jacobian (&matrix, centre);
  const CuvPoint to = cuv_matrix_move (&matrix, centre);
  const CuvModel model = { { j.xx, j.xy, 0, j.yx, j.yy, 0, (float) matrix.m[6],
                               (float) matrix.m[7] },
    (float) centre.x, (float) centre.y, (float) to.x, (float) to.y, .scale = 1, .score = 1 };
  CuvEstimate estimate;

  if (!run (self, &(CuvHomographyJob){ *pairs, *params, inlier_flags, &model }, &estimate, error))
    return FALSE;
  result->inliers = (int) estimate.inlier_sums[CUV_INLIER_COUNT];
  if (result->inliers > 0)
    result->error = sqrt ((double) estimate.inlier_sums[CUV_INLIER_ERROR] / result->inliers);
  return TRUE;
}
