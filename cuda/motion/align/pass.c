/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand, and are tested by registration-data, -unrelated and -cases. */
#include "cuda/motion/align/pass.h"

#include "cuda/motion/align/patch.h"
#include "cuda/motion/homography/regression.h"
#include "cuda/runtime/step.h"

#define WANTED_PATCHES 360

#define HYPOTHESES 48 /* the most that RANSAC tries in one fit */

/* A patch agrees with a motion if its residual is below this many samples. */
#define MAX_RESIDUAL 0.75f

/* A patch is displaced if it moved by more than this many samples. */
#define MIN_DISPLACEMENT 3

/* A patch on a straight edge often agrees by chance. So its weight in the evidence is EDGE_WEIGHT
 * across the edge, and 0 along it. Both rise linearly to 1 at FULL_ISOTROPY. */
#define EDGE_WEIGHT 0.2
#define FULL_ISOTROPY 0.25

/* The share of the found patches that is assumed to agree even if the images are unrelated. */
#define CHANCE_AGREEMENT 0.12

/* A second motion is fitted if more than this share of the patches is found but disagrees. */
#define SECOND_MOTION_SHARE 0.25

/* The frame's border on each side, as shares of its width and height. */
#define BORDER_WIDTH 0.1
#define BORDER_HEIGHT 0.22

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

static double
get_squared_distance (const CuvCorrespondence *point, CuvPoint a, CuvPoint b)
{
  const double u = a.x - b.x, v = a.y - b.y;

  return point->uu * u * u + 2 * point->uv * u * v + point->vv * v * v;
}

static gboolean
is_inner (CuvPoint point, CuvBounds frame)
{
  return fabs (point.x / frame.right - 0.5) < 0.5 - BORDER_WIDTH
      && fabs (point.y / frame.bottom - 0.5) < 0.5 - BORDER_HEIGHT;
}

/* In squared samples. */
static double
get_squared_displacement (const CuvCorrespondence *point)
{
  return get_squared_distance (
      point, (CuvPoint){ point->x, point->y }, (CuvPoint){ point->u, point->v });
}

static gboolean
is_still_at_border (const CuvCorrespondence *point, CuvBounds frame)
{
  return get_squared_displacement (point) < 1
      && !is_inner ((CuvPoint){ point->x, point->y }, frame);
}

/* The centre of a patch in the reference, whether or not it was found. */
static CuvPoint
locate_patch (const CuvPatchArgs *args, const CuvPatch *patch)
{
  const int index = (int) (patch - args->patches), row = index / args->columns;
  const double i = index % args->columns, j = row;

  return (CuvPoint){ args->origin_u + args->lattice.xx * i + args->lattice.xy * j,
    args->origin_v + args->lattice.yx * i + args->lattice.yy * j };
}

/* The evidence in each direction, as a symmetric matrix. */
typedef struct {
  double xx, xy, yy;
} Evidence;

static void
add_evidence (Evidence *evidence, const CuvPatch *patch, double weight)
{
  const CuvCorrespondence *point = &patch->point;
  const double corner = MIN (patch->isotropy / FULL_ISOTROPY, 1);
  const double edge = EDGE_WEIGHT * (1 - corner) / (point->uu + point->vv);

  evidence->xx += weight * (corner + edge * point->uu);
  evidence->xy += weight * edge * point->uv;
  evidence->yy += weight * (corner + edge * point->vv);
}

static double
get_least (Evidence e)
{
  return (e.xx + e.yy) / 2 - hypot ((e.xx - e.yy) / 2, e.xy);
}

/* Fills in the result's statistics. `residuals` has a squared residual for each found patch. */
static void
count_patches (
    const CuvPatchArgs *args, const float *residuals, const CuvMatrix *start, CuvAlignment *result)
{
  const double cell = cuv_jacobian_determinant (args->lattice);
  const CuvBounds frame = cuv_levels_get_bounds (&args->frame);
  const CuvMatrix to_frame = cuv_matrix_invert (start);
  double errors = 0, independent = 0;
  Evidence evidence = { 0 }, inner_evidence = { 0 };

  for (const CuvPatch *p = args->patches; p < args->patches + args->columns * args->rows; p++) {
    if (p->state == CUV_PATCH_ABSENT)
      continue;

    /* Overlapping patches share pixels, so each counts as a fraction of an independent one. */
    const double independent_share = MIN (cell / p->area, 1);

    result->present++;
    result->textured += p->state != CUV_PATCH_FLAT;
    result->inner_textured += p->state != CUV_PATCH_FLAT
        && is_inner (cuv_matrix_move (&to_frame, locate_patch (args, p)), frame);
    result->comparable += p->state >= CUV_PATCH_DIFFERENT ? independent_share : 0;
    if (p->state != CUV_PATCH_FOUND)
      continue;

    const gboolean agrees = residuals[result->found++] < MAX_RESIDUAL * MAX_RESIDUAL;
    const double weight = (agrees - CHANCE_AGREEMENT) * independent_share;

    add_evidence (&evidence, p, weight);
    if (is_inner ((CuvPoint){ p->point.x, p->point.y }, frame))
      add_evidence (&inner_evidence, p, weight);
    if (!agrees)
      continue;

    const CuvCorrespondence *point = &p->point;
    const CuvPoint from = { point->x, point->y }, to = cuv_matrix_move (&result->matrix, from);

    result->agreeing++;
    result->still += get_squared_displacement (point) < 1;
    result->still_at_border += is_still_at_border (point, frame);
    result->displaced += get_squared_displacement (point) > MIN_DISPLACEMENT * MIN_DISPLACEMENT;
    result->moved += get_squared_distance (point, to, cuv_matrix_move (start, from));
    errors += (to.x - point->u) * (to.x - point->u) + (to.y - point->v) * (to.y - point->v);
    independent += independent_share;
  }
  result->evidence = get_least (evidence);
  result->inner_evidence = get_least (inner_evidence);
  if (result->agreeing == 0)
    return;

  result->area = result->agreeing * cell;
  result->moved = sqrt (result->moved / result->agreeing);
  result->error = sqrt (errors / result->agreeing);
  /* The fit treated overlapping patches as independent, which overstates its precision. */
  for (int i = 0; i < CUV_UNKNOWNS * CUV_UNKNOWNS; i++)
    result->equations.information[i / CUV_UNKNOWNS][i % CUV_UNKNOWNS] *=
        independent / result->agreeing;
  for (int i = 0; i < CUV_UNKNOWNS; i++)
    result->equations.pull[i] *= independent / result->agreeing;
}

/* Overwrites the scratch's points and residuals. */
static void
find_second_motion (CuvPassScratch *scratch, const CuvPassJob *job, CuvAlignment *result)
{
  const CuvRegressionParams fit = { job->params->motion, job->start, CUV_PATCH_MAX_OFFSET / 2.0f,
    HYPOTHESES };
  int count = 0;

  for (int i = 0; i < result->found; i++) {
    if (!(scratch->residuals[i] < MAX_RESIDUAL * MAX_RESIDUAL))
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
    if (job->ignores_overlay && is_still_at_border (&p->point, cuv_levels_get_bounds (&args.frame)))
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
  count_patches (&args, scratch->residuals, &job->start, result);
  if (job->seeks_second_motion)
    find_second_motion (scratch, job, result);
  return TRUE;
}
