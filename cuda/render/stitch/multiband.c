/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/stitch/multiband.h"

#include <string.h>

#include "cuda/geometry/geometry.h"
#include "cuda/render/stitch/host.h"
#include "cuda/render/stitch/parallax/layout.h"
#include "cuda/runtime/copy.h"
#include "cuda/runtime/scratch.h"
#include "cuda/runtime/step.h"

/* The widest ramp reaches at most this share of a camera's typical side from the seam. Chosen by
 * hand, and exercised by kernels-stitch. */
#define WIDEST_RAMP 0.2f

/* CuvSubtractArgs' mismatch, at 8 bits. Chosen by hand. */
#define MISMATCH_LEVELS 24

void
cuv_multiband_clear (CuvMultiband *self)
{
  g_clear_pointer (&self->block, cuv_block_free);
  *self = (CuvMultiband){ 0 };
}

static int
count_levels (const CuvSeams *seams)
{
  const int widest = (int) floorf (log2f (WIDEST_RAMP * seams->typical_side / CUV_BAND_RAMP));

  return CLAMP (widest + 1, 2, CUV_MAX_BAND_LEVELS);
}

float
cuv_multiband_get_reach (const CuvSeams *seams)
{
  return CUV_BAND_RAMP * (float) (1 << (count_levels (seams) - 1));
}

static const CuvJoin *
find_join (const GArray *joins, int a, int b)
{
  for (guint i = 0; i < joins->len; i++) {
    const CuvJoin *join = &g_array_index (joins, CuvJoin, i);

    if (join->camera[0] == a && join->camera[1] == b)
      return join;
  }
  return NULL;
}

/* Finds the cells within reach of wherever two cameras' seam may lie. FALSE if the two show nothing
 * in common there. */
static gboolean
find_cells (const CuvSeams *seams, const CuvJoin *join, int a, int b, CuvRect *cells)
{
  const CuvGrid grid = seams->fields.grid;
  const float reach = cuv_multiband_get_reach (seams) + grid.step;
  const double width = seams->size.width;
  CuvBounds plain = CUV_BOUNDS_EMPTY, wrapped = CUV_BOUNDS_EMPTY;
  gboolean overlap = FALSE;

  for (int i = 0; i < cuv_grid_count_nodes (grid); i++) {
    const float distance =
        MIN (cuv_seams_get_distance (seams, a, i), cuv_seams_get_distance (seams, b, i));
    const CuvSpot at = cuv_grid_locate_node (grid, i);

    if (distance > -reach
        || (join && distance > -seams->typical_side
            && cuv_join_reaches (join, &seams->panorama, at, reach, TRUE)
            && cuv_join_reaches (join, &seams->panorama, at, grid.step, FALSE))) {
      cuv_bounds_extend (&plain, at.x, at.y);
      cuv_bounds_extend (&wrapped, at.x > width / 2 ? at.x - width : at.x, at.y);
      overlap |= seams->nodes[a][i].centrality > 0 && seams->nodes[b][i].centrality > 0;
    }
  }
  if (!overlap)
    return FALSE;

  /* A seam may lie on the two ends of a ring. */
  const CuvBounds box =
      seams->wraps && wrapped.right - wrapped.left < (plain.right - plain.left) / 2 ? wrapped
                                                                                    : plain;

  *cells = (CuvRect){ (int) floor (box.left / CUV_CELL), (int) (box.top / CUV_CELL) };
  cells->width = (int) ceil (fmin (box.right, width) / CUV_CELL) - cells->x;
  cells->height = (int) ceil (fmin (box.bottom, seams->size.height) / CUV_CELL) - cells->y;
  return cells->width > 0 && cells->height > 0;
}

static GArray *
list_seams (const CuvSeams *seams, const GArray *joins)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (CuvSeam));

  CUV_FOR_CAMERAS (a, seams->fields.cameras) {
    CUV_FOR_CAMERAS (b, seams->fields.cameras & CUV_CAMERAS_ABOVE (a)) {
      CuvSeam seam = { { a, b },
        { CUV_CELL * seams->camera[a].scale, CUV_CELL * seams->camera[b].scale } };

      if (find_cells (seams, find_join (joins, a, b), a, b, &seam.cells))
        g_array_append_val (list, seam);
    }
  }
  return list;
}

static gsize
lay_out (CuvMultiband *self, GArray *list, int n_tiles, guintptr start)
{
  guintptr next = start;

  self->bands.seams = cuv_scratch_take (&next, list->len * sizeof (CuvSeam));
  self->corrections = cuv_scratch_take (&next, n_tiles * sizeof (CuvBandSample[CUV_TILE_NODES]));
  for (guint i = 0; i < list->len; i++) {
    CuvSeam *seam = &g_array_index (list, CuvSeam, i);

    seam->spots =
        cuv_scratch_take (&next, sizeof (CuvSpotPair) * seam->cells.width * seam->cells.height);
    for (int level = 0; level < self->bands.n_levels; level++) {
      const CuvSize size = cuv_seam_get_level_size (seam, level);

      seam->levels[level] =
          cuv_scratch_take (&next, sizeof (CuvBandSample) * size.width * size.height);
      self->most_cells[level] = MAX (self->most_cells[level], size.width * size.height);
    }
  }
  return next - start;
}

gboolean
cuv_multiband_prepare (CuvMultiband *self, CuvStream *stream, const CuvSeams *seams,
    const GArray *joins, const CuvStitchTables *tables, GError **error)
{
  g_autoptr (GArray) list = list_seams (seams, joins);

  if (list->len == 0 || tables->n_corrected == 0)
    return TRUE;

  self->bands = (CuvBands){ NULL, (int) list->len, count_levels (seams) };
  if (!cuv_scratch_replace (&self->block, stream, CUV_MEMORY_DEVICE,
          lay_out (self, list, tables->n_corrected, 0), error))
    return FALSE;
  lay_out (self, list, tables->n_corrected, (guintptr) cuv_block_get_data (self->block));

  const CuvPrepareSeamsArgs args = { self->bands, tables->args.geometry };

  return cuv_copy_bytes (stream, CUV_COPY_UPLOAD_PAGEABLE, (void *) self->bands.seams, list->data,
             list->len * sizeof (CuvSeam), error)
      && CUV_RUN_STEP (stream, cuv_stitch_prepare_seams, cuv_count_blocks (self->most_cells[0]),
          list->len, CUV_TEAM_THREADS, args, error);
}

gboolean
cuv_multiband_run (CuvMultiband *self, CuvStream *stream, const CuvStitchTables *tables,
    const CuvStitchBlendArgs *blend, gboolean filters_areas, GError **error)
{
  const int n_seams = self->bands.n_seams, blocks = cuv_count_blocks (self->most_cells[0]);
  const CuvCorrectArgs correct = { self->bands, tables->made.geometry, tables->n_corrected,
    blend->mesh.tiles, self->corrections };
  CuvSubtractArgs subtract = { self->bands, tables->made.geometry, tables->n_moving > 0,
    blend->mesh.gains != NULL, .mismatch = (float) (MISMATCH_LEVELS << (blend->dst.depth - 8)) };

  memcpy (subtract.black, blend->background, sizeof subtract.black);
  memcpy (subtract.sources, blend->sources, sizeof subtract.sources);
  if (filters_areas ? !CUV_RUN_STEP (
          stream, cuv_stitch_subtract_areas, blocks, n_seams, CUV_TEAM_THREADS, subtract, error)
                    : !CUV_RUN_STEP (stream, cuv_stitch_subtract, blocks, n_seams, CUV_TEAM_THREADS,
                        subtract, error))
    return FALSE;
  for (int level = 1; level < self->bands.n_levels; level++) {
    const CuvReduceArgs reduce = { self->bands, level };

    if (!CUV_RUN_STEP (stream, cuv_stitch_reduce, cuv_count_blocks (self->most_cells[level]),
            n_seams, CUV_TEAM_THREADS, reduce, error))
      return FALSE;
  }
  return CUV_RUN_STEP (stream, cuv_stitch_correct,
      cuv_count_blocks (tables->n_corrected * CUV_TILE_NODES), 1, CUV_TEAM_THREADS, correct, error);
}
