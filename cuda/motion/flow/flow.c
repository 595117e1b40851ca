/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand, and are tested by tests/kernels/flow.c and stabilize-data. */
#include "cuda/motion/flow/flow.h"

#include "cuda/motion/align/lattice.h"
#include "cuda/motion/flow/steps.h"
#include "cuda/motion/homography/regression.h"
#include "cuda/runtime/block.h"
#include "cuda/runtime/graph.h"
#include "cuda/runtime/step.h"

#define HYPOTHESES 48

/* How far off the start may be, in samples. */
#define START_ERROR 30

/* If less than this share of the found patches agrees, as under strong vibration or parallax, the
 * motion is fitted again with a tolerance that is LOOSENING times as large. */
#define MIN_AGREEING_SHARE 0.35
#define LOOSENING 5.0f

/* Fine patches are at least this many samples apart, which is half of their side. */
#define MIN_SPACING 8

/* A rolling shutter shifts each row separately, so the fine lattice's rows are closer than its
 * columns by this factor. With the golden ratio as the stagger, its patches also lie evenly between
 * the rows. */
#define ROW_DENSITY 1.4
#define STAGGER 0.618034f

struct CuvFlow {
  CuvStream *stream;
  CuvGraph *graph;
  CuvBlock *scratch, *output;

  /* Of the last job. */
  CuvFlowArgs args;
  CuvRegressionParams fit;
};

CuvFlow *
cuv_flow_new (CuvStream *stream)
{
  CuvFlow *self = g_new0 (CuvFlow, 1);

  self->stream = stream;
  self->graph = cuv_graph_new (stream);
  return self;
}

void
cuv_flow_free (CuvFlow *self)
{
  cuv_stream_wait (self->stream, NULL);
  cuv_graph_free (self->graph);
  g_clear_pointer (&self->scratch, cuv_block_free);
  g_clear_pointer (&self->output, cuv_block_free);
  g_free (self);
}

int
cuv_flow_count_halvings (CuvSize size)
{
  int halvings = 0;

  while (ldexp ((double) size.width * size.height, -2 * halvings) > CUV_MAX_SAMPLES)
    halvings++;
  return halvings;
}

static CuvSize
get_size (const CuvLevels *levels)
{
  return (CuvSize){ levels->level[0].width, levels->level[0].height };
}

gboolean
cuv_flow_suits (const CuvLevels *frame, const CuvLevels *reference)
{
  return cuv_size_equal (get_size (frame), get_size (reference))
      && frame->aspect == reference->aspect
      && frame->n_levels > cuv_flow_count_halvings (get_size (frame)) + CUV_FLOW_FINE_LEVELS;
}

/* Spreads at most `count` patches over the image, less `margin` pixels on each side. */
static CuvFlowLattice
lay_out (
    CuvSize size, double margin, int count, double min_spacing, double row_density, float stagger)
{
  const double width = size.width - 1 - 2 * margin, height = size.height - 1 - 2 * margin;
  const double spacing = MAX (sqrt (width * height * row_density / count), min_spacing);
  const int columns = CLAMP ((int) (width / spacing), 1, count);
  const int rows = CLAMP ((int) (height / min_spacing), 1, count / columns);

  return (CuvFlowLattice){ columns, rows, (float) (margin + width / columns / 2),
    (float) (margin + (stagger > 0 ? 0 : height / rows / 2)), (float) (width / columns),
    (float) (height / rows), stagger };
}

static void
set_arguments (CuvFlow *self, const CuvFlowJob *job)
{
  const CuvSize size = get_size (job->frame);
  const double aspect = job->frame->aspect;
  const CuvMatrix start = cuv_matrix_scale_x (job->start, aspect, 1 / aspect);
  CuvFlowArgs *args = &self->args;

  args->frame = *job->frame;
  args->reference = *job->reference;
  args->finest = cuv_flow_count_halvings (size);
  args->starts_at_rest = TRUE;
  for (int i = 0; i < 9; i++)
    args->starts_at_rest &= job->start.m[i] == CUV_MATRIX_IDENTITY.m[i];
  cuv_matrix_to_floats (&start, args->start);

  const double step = 1 << args->finest;

  args->coarse = lay_out (
      size, 0, CUV_FLOW_COARSE_PATCHES, step * (MIN_SPACING << CUV_FLOW_FINE_LEVELS), 1, 0);
  args->fine = lay_out (
      size, step * CUV_PATCH_SIZE / 4, CUV_FLOW_PATCHES, step * MIN_SPACING, ROW_DENSITY, STAGGER);
  args->scratch = (CuvFlowScratch *) cuv_block_get_data (self->scratch);
  args->output = (CuvFlowOutput *) cuv_block_get_data (self->output);
  self->fit = (CuvRegressionParams){ job->motion, job->start, START_ERROR, HYPOTHESES };
}

static int
count_patches (const CuvFlow *self)
{
  return self->args.fine.columns * self->args.fine.rows;
}

static gboolean
launch (CuvFlow *self, const CuvFlowJob *job, GError **error)
{
  set_arguments (self, job);

  const CuvFlowArgs *args = &self->args;
  const CuvBarArgs bars = { { args->frame.level[0], args->reference.level[0] },
    &args->scratch->bar_widths };
  const CuvFlowFitArgs fit = { self->fit, count_patches (self), args->scratch, args->output };

  return CUV_RUN_STEP (self->stream, cuv_align_bars, 4, 2, CUV_TEAM_THREADS, bars, error)
      && CUV_RUN_STEP (self->stream, cuv_flow_coarse, args->coarse.columns, args->coarse.rows,
          CUV_TEAM_THREADS, *args, error)
      && CUV_RUN_STEP (self->stream, cuv_flow_fine, args->fine.columns, args->fine.rows,
          CUV_TEAM_THREADS, *args, error)
      && (!job->fits
          || CUV_RUN_STEP (self->stream, cuv_flow_fit, 1, 1, CUV_TEAM_THREADS, fit, error));
}

gboolean
cuv_flow_begin (CuvFlow *self, GError **error)
{
  CuvDevice *device = self->stream->device;

  cuv_graph_begin (self->graph);
  return cuv_block_reserve (
             &self->scratch, device, CUV_MEMORY_DEVICE, sizeof (CuvFlowScratch), error)
      && cuv_block_reserve (
          &self->output, device, CUV_MEMORY_PINNED, sizeof (CuvFlowOutput), error);
}

gboolean
cuv_flow_queue (CuvFlow *self, const CuvFlowJob *job, gboolean ok, GError **error)
{
  return cuv_graph_end (self->graph, ok && (!job || launch (self, job, error)), error)
      && cuv_block_end (self->output, self->stream, CUV_ACCESS_WRITE, error);
}

gboolean
cuv_flow_wait (CuvFlow *self, GError **error)
{
  return cuv_block_wait (self->output, CUV_ACCESS_READ, error);
}

static void
fit_loosely (const CuvFlow *self, CuvPatchSet set, CuvAlignment *alignment)
{
  CuvCorrespondence points[CUV_FLOW_PATCHES];
  float residuals[CUV_FLOW_PATCHES];
  int count = 0;

  for (const CuvPatch *p = set.patches; p < set.patches + set.count; p++) {
    if (p->state == CUV_PATCH_FOUND) {
      points[count] = p->point;
      points[count].uu /= LOOSENING * LOOSENING;
      points[count].uv /= LOOSENING * LOOSENING;
      points[count++].vv /= LOOSENING * LOOSENING;
    }
  }
  *alignment = (CuvAlignment){ .step = alignment->step };
  alignment->matrix = cuv_regress (points, count, &self->fit, residuals, &alignment->equations);
  set.residuals = residuals;
  cuv_tally_patches (&set, alignment);
}

void
cuv_flow_get_alignment (const CuvFlow *self, CuvAlignment *alignment)
{
  const CuvFlowArgs *args = &self->args;
  const CuvFlowOutput *output = args->output;
  const CuvPatchSet set = { output->patches, count_patches (self), output->residuals,
    self->fit.start, args->frame.aspect * args->fine.spacing_x * args->fine.spacing_y,
    cuv_levels_get_bounds (&args->frame) };
  gboolean has_fit = FALSE;

  for (int i = 0; i < set.count && !has_fit; i++)
    has_fit = output->patches[i].state == CUV_PATCH_FOUND;
  *alignment = (CuvAlignment){ self->fit.start, .step = 1 << args->finest };
  if (has_fit)
    alignment->matrix =
        cuv_regression_finish (&output->fit, &self->fit.start, &alignment->equations);
  cuv_tally_patches (&set, alignment);
  if (alignment->agreeing < MIN_AGREEING_SHARE * alignment->found)
    fit_loosely (self, set, alignment);
}

void
cuv_flow_get_local_motion (const CuvFlow *self, int halvings, CuvLocalMotion *motion)
{
  const CuvFlowOutput *output = self->args.output;
  const float scale = (float) (1 << halvings), offset = (scale - 1) / 2;
  const float scale_x = scale / self->args.frame.aspect;
  const CuvBars bars = output->bars;

  motion->bars =
      (CuvBars){ scale * bars.left, scale * bars.top, scale * bars.right, scale * bars.bottom };
  motion->sharp_sides = output->bar_is_sharp[0] && output->bar_is_sharp[2];
  motion->sharp_ends = output->bar_is_sharp[1] && output->bar_is_sharp[3];
  motion->sample_size = scale * (float) (1 << self->args.finest);
  motion->count = count_patches (self);
  for (int i = 0; i < motion->count; i++) {
    const CuvCorrespondence *p = &output->patches[i].point;

    motion->shift[i] = (CuvLocalShift){ p->x * scale_x + offset, p->y * scale + offset };
    if (output->patches[i].state != CUV_PATCH_FOUND)
      continue;

    /* Each weight is the inverse of that axis's marginal variance, from the inverted metric. */
    const float unit = CUV_PATCH_MIN_VARIANCE * p->precision * 2 / (p->uu + p->vv)
        * (p->uu * p->vv - p->uv * p->uv);

    motion->shift[i].dx = (p->u - p->x) * scale_x;
    motion->shift[i].dy = (p->v - p->y) * scale;
    motion->shift[i].weight_x = cuv_saturate (unit / (p->vv + 1e-6f * p->uu));
    motion->shift[i].weight_y = cuv_saturate (unit / (p->uu + 1e-6f * p->vv));
  }
}
