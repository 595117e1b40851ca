/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/stitch/parallax/parallax.h"

#include <string.h>

#include "cuda/render/stitch/host.h"
#include "cuda/render/stitch/parallax/cost.h"
#include "cuda/render/stitch/parallax/cut.h"
#include "cuda/render/stitch/parallax/match.h"
#include "cuda/render/stitch/parallax/smooth.h"
#include "cuda/runtime/copy.h"
#include "cuda/runtime/scratch.h"
#include "cuda/runtime/step.h"

/* The constants were chosen as join.h says.
 *
 * The fields have at most about FIELD_NODES nodes, at least MIN_FIELD_STEP pixels apart. */
#define FIELD_NODES 130000
#define MIN_FIELD_STEP 4

/* The alignment and the seam depend on each other. The first frame, which may be the only one, goes
 * through both this often. */
#define FIRST_ROUNDS 3

/* The least seconds between two measurements of the disparities. It is just under 0.1, so that
 * rounded frame times do not delay them by a frame. */
#define ALIGNING_PERIOD 0.095

void
cuv_parallax_clear (CuvParallax *self)
{
  g_clear_pointer (&self->block, cuv_block_free);
  *self = (CuvParallax){ 0 };
}

static void
lay_out_join (CuvParallax *self, CuvJoin *join, guintptr *next)
{
  const gsize guide_nodes = cuv_grid_count_nodes (join->guide_grid);
  const int samples = join->window_width * join->size.height;
  const int patches = cuv_grid_count_nodes (join->patch_grid);
  const int cells = join->cells.width * join->cells.height;

  join->guide = cuv_scratch_take (next, guide_nodes * sizeof *join->guide);
  for (int i = 0; i < 2; i++) {
    join->spots[i] = cuv_scratch_take (next, guide_nodes * sizeof (CuvSpot));
    join->picture[i].luma = cuv_scratch_take (next, samples * sizeof (float));
    join->picture[i].chroma = cuv_scratch_take (next, samples * sizeof (CuvSpot));
  }
  join->patches = cuv_scratch_take (next, patches * sizeof *join->patches);
  join->signatures = cuv_scratch_take (next, patches * sizeof *join->signatures);
  join->trust = cuv_scratch_take (next, patches * sizeof *join->trust);
  join->targets = cuv_scratch_take (next, patches * sizeof *join->targets);
  join->disparities = cuv_scratch_take (next, patches * sizeof *join->disparities);
  join->differences = cuv_scratch_take (next, cells * sizeof *join->differences);
  join->backgrounds = cuv_scratch_take (next, cells * sizeof *join->backgrounds);
  join->costs = cuv_scratch_take (next, join->cells.height * sizeof *join->costs);
  join->seam = cuv_scratch_take (next, join->cells.height * sizeof (float));
  join->slow_seam = cuv_scratch_take (next, join->cells.height * sizeof (float));

  self->aligns |= join->aligns;
  self->most_samples = MAX (self->most_samples, samples);
  self->most_patches = MAX (self->most_patches, patches);
  self->most_cells = MAX (self->most_cells, cells);
  self->most_rows = MAX (self->most_rows, join->cells.height);
}

static gsize
lay_out (CuvParallax *self, GArray *joins, guintptr start)
{
  CuvJoinFieldArgs *args = &self->args;
  const gsize nodes = cuv_grid_count_nodes (args->fields.grid);
  guintptr next = start;

  args->joins = cuv_scratch_take (&next, joins->len * sizeof (CuvJoin));
  args->sites = cuv_scratch_take (&next, nodes * sizeof *args->sites);
  args->fields.nodes = cuv_scratch_take (
      &next, nodes * cuv_camera_set_count (args->fields.cameras) * sizeof (CuvFieldNode));
  for (guint i = 0; i < joins->len; i++)
    lay_out_join (self, &g_array_index (joins, CuvJoin, i), &next);
  return next - start;
}

static CuvGrid
choose_grid (CuvSize size)
{
  int step = MIN_FIELD_STEP;

  while ((double) size.width * size.height > (double) FIELD_NODES * step * step)
    step += MIN_FIELD_STEP;
  return cuv_grid_cover (size, step);
}

gboolean
cuv_parallax_prepare (CuvParallax *self, CuvStream *stream, GArray *joins,
    const CuvStitchGeometry *geometry, GError **error)
{
  CuvJoinFieldArgs *args = &self->args;
  int most_nodes = 0;

  if (joins->len == 0)
    return TRUE;
  *args = (CuvJoinFieldArgs){ NULL, (int) joins->len, *geometry,
    { choose_grid (geometry->size), geometry->fields.cameras } };
  if (!cuv_scratch_replace (
          &self->block, stream, CUV_MEMORY_DEVICE, lay_out (self, joins, 0), error))
    return FALSE;
  lay_out (self, joins, (guintptr) cuv_block_get_data (self->block));
  for (guint i = 0; i < joins->len; i++)
    most_nodes =
        MAX (most_nodes, cuv_grid_count_nodes (g_array_index (joins, CuvJoin, i).guide_grid));

  return cuv_copy_bytes (stream, CUV_COPY_UPLOAD_PAGEABLE, (void *) args->joins, joins->data,
             joins->len * sizeof (CuvJoin), error)
      && CUV_RUN_STEP (stream, cuv_join_prepare_guide, cuv_count_blocks (most_nodes), args->n_joins,
          CUV_TEAM_THREADS, *args, error)
      && CUV_RUN_STEP (stream, cuv_join_prepare_fields,
          cuv_count_blocks (cuv_grid_count_nodes (args->fields.grid)), 1, CUV_TEAM_THREADS, *args,
          error);
}

static gboolean
align (const CuvParallax *self, CuvStream *stream, const CuvJoinArgs *args, GError **error)
{
  const int joins = self->args.n_joins, patches = self->most_patches;

  return CUV_RUN_STEP (stream, cuv_join_match, patches, joins, CUV_TEAM_THREADS, *args, error)
      && CUV_RUN_STEP (stream, cuv_join_rate_patches, cuv_count_blocks (patches), joins,
          CUV_TEAM_THREADS, *args, error)
      && CUV_RUN_STEP (stream, cuv_join_smooth, patches, joins, CUV_TEAM_THREADS, *args, error);
}

static gboolean
cut (const CuvParallax *self, CuvStream *stream, const CuvJoinArgs *args, GError **error)
{
  const int joins = self->args.n_joins;

  return CUV_RUN_STEP (stream, cuv_join_compare, cuv_count_blocks (self->most_cells), joins,
             CUV_TEAM_THREADS, *args, error)
      && CUV_RUN_STEP (
          stream, cuv_join_weigh, self->most_rows, joins, CUV_TEAM_THREADS, *args, error)
      && CUV_RUN_STEP (stream, cuv_join_cut, joins, 1, CUV_TEAM_THREADS, *args, error);
}

gboolean
cuv_parallax_run (
    CuvParallax *self, CuvStream *stream, const CuvParallaxFrame *frame, GError **error)
{
  /* Joins that do not align need only their first field of zeros. */
  const gboolean aligns =
      !self->has_run || (self->aligns && self->since_alignment + frame->seconds >= ALIGNING_PERIOD);
  CuvJoinSampleArgs sample = { self->args.joins, self->args.geometry.camera, frame->vignetting,
    aligns ? 0 : (float) frame->seconds };
  CuvJoinArgs args = { self->args.joins, .is_first_frame = !self->has_run,
    .seconds = (float) frame->seconds };
  const int rounds = args.is_first_frame && self->aligns ? FIRST_ROUNDS : 1;

  memcpy (sample.sources, frame->sources, sizeof sample.sources);
  CUV_FOR_CAMERAS (i, self->args.fields.cameras) {
    for (int c = 0; c < 3; c++)
      args.gains[i][c] = (float) exp (frame->balances[i].log_gain[c]);
  }
  if (!CUV_RUN_STEP (stream, cuv_join_sample, cuv_count_blocks (self->most_samples),
          2 * self->args.n_joins, CUV_TEAM_THREADS, sample, error))
    return FALSE;
  for (int round = 0; round < rounds; round++) {
    args.is_first_round = args.is_first_frame && round == 0;
    if ((aligns && !align (self, stream, &args, error)) || !cut (self, stream, &args, error))
      return FALSE;
  }
  self->has_run = TRUE;
  self->since_alignment = aligns ? 0 : self->since_alignment + frame->seconds;
  return CUV_RUN_STEP (stream, cuv_join_apply,
      cuv_count_blocks (cuv_grid_count_nodes (self->args.fields.grid)), 1, CUV_TEAM_THREADS,
      self->args, error);
}
