/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand, and are tested by registration-data, -unrelated and -cases. */
#include "cuda/motion/align/pass.h"

#include "cuda/motion/align/patch.h"
#include "cuda/motion/homography/regression.h"
#include "cuda/runtime/step.h"

#define WANTED_PATCHES 360

#define HYPOTHESES 48 /* the most that RANSAC tries in one fit */

/* A second motion is fitted if more than this share of the patches is found but disagrees. */
#define SECOND_MOTION_SHARE 0.25

CuvPassScratch *
cuv_pass_scratch_new (CuvStream *stream)
{
  CuvPassScratch *self = g_new0 (CuvPassScratch, 1);

  self->stream = stream;
  return self;
}

void
cuv_pass_scratch_free (CuvPassScratch *self)
{
  cuv_stream_wait (self->stream, NULL);
  g_clear_pointer (&self->patches, cuv_block_free);
  g_free (self);
}

gpointer
cuv_pass_scratch_get_patches (CuvPassScratch *self, GError **error)
{
  return cuv_block_reserve (&self->patches, self->stream->device, CUV_MEMORY_PINNED,
             sizeof (CuvPatch[CUV_MAX_PATCHES]), error)
      ? cuv_block_get_data (self->patches)
      : NULL;
}

static gboolean
find_patches (CuvPassScratch *scratch, CuvPatchArgs *args, GError **error)
{
  args->patches = cuv_pass_scratch_get_patches (scratch, error);
  return args->patches
      && CUV_RUN_STEP (scratch->stream, cuv_align_patches, args->columns, args->rows,
          CUV_TEAM_THREADS, *args, error)
      && cuv_stream_wait (scratch->stream, error);
}

/* Overwrites the scratch's points and residuals. */
static void
find_second_motion (CuvPassScratch *scratch, const CuvPassJob *job, CuvAlignment *result)
{
  const CuvRegressionParams fit = { job->params->motion, job->start, CUV_PATCH_MAX_OFFSET / 2.0f,
    HYPOTHESES };
  int count = 0;

  for (int i = 0; i < result->found; i++) {
    if (!(scratch->residuals[i] < CUV_MAX_RESIDUAL * CUV_MAX_RESIDUAL))
      scratch->points[count++] = scratch->points[i];
  }
  result->has_second_motion = count > SECOND_MOTION_SHARE * result->present;
  if (result->has_second_motion)
    result->second_motion = cuv_regress (scratch->points, count, &fit, scratch->residuals, NULL);
}

gboolean
cuv_pass_run (CuvPassScratch *scratch, const CuvPassJob *job, CuvAlignment *result, GError **error)
{
  CuvPatchArgs args;
  int count = 0;

  *result = (CuvAlignment){ .matrix = job->start, .step = job->step };
  if (!cuv_lattice_lay_out (job->params, &job->start, job->step, WANTED_PATCHES, &args))
    return TRUE;
  if (!find_patches (scratch, &args, error))
    return FALSE;

  for (CuvPatch *p = args.patches; p < args.patches + args.columns * args.rows; p++) {
    if (p->state != CUV_PATCH_FOUND)
      continue;
    if (job->ignores_overlay
        && cuv_is_still_at_border (&p->point, cuv_levels_get_bounds (&args.frame)))
      p->state = CUV_PATCH_ABSENT;
    else
      scratch->points[count++] = p->point;
  }
  if (count > 0) {
    const CuvRegressionParams fit = { job->params->motion, job->start, CUV_PATCH_MAX_OFFSET / 2.0f,
      job->skips_ransac ? 0 : HYPOTHESES };

    result->matrix =
        cuv_regress (scratch->points, count, &fit, scratch->residuals, &result->equations);
  }
  cuv_tally_patches (
      &(CuvPatchSet){ args.patches, args.columns * args.rows, scratch->residuals, job->start,
          cuv_jacobian_determinant (args.lattice), cuv_levels_get_bounds (&args.frame) },
      result);
  if (job->seeks_second_motion)
    find_second_motion (scratch, job, result);
  return TRUE;
}
