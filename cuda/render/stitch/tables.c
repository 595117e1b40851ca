/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/stitch/tables.h"

#include <stdlib.h>

#include "cuda/render/stitch/host.h"
#include "cuda/render/stitch/parallax/layout.h"
#include "cuda/runtime/copy.h"
#include "cuda/runtime/scratch.h"
#include "cuda/runtime/step.h"

/* Half the diagonal of a tile of 64 x 32 pixels, rounded up. */
#define TILE_RADIUS 36.0f

/* The kinds of tiles, in the order in which they are rendered. */
typedef enum { AT_JOIN, NEAR_JOIN, AT_SEAM, NEAR_SEAM, ELSEWHERE } TileKind;

typedef struct {
  CuvStitchTile tile;
  TileKind kind;
} Plan;

void
cuv_stitch_tables_clear (CuvStitchTables *self)
{
  g_clear_pointer (&self->block, cuv_block_free);
}

static int
compare_plans (const void *a, const void *b)
{
  const Plan *first = a, *second = b;

  if (first->kind != second->kind)
    return (int) first->kind - (int) second->kind;
  return first->tile.y != second->tile.y ? first->tile.y - second->tile.y
                                         : first->tile.x - second->tile.x;
}

/* A view can show any part of the panorama in any tile. */
static Plan
plan_tile (const CuvStitchTablesJob *job, int x, int y)
{
  const CuvSeams *seams = job->seams;
  const CuvRect rect = { x, y, MIN (CUV_TILE_WIDTH, job->output.width - x),
    MIN (CUV_TILE_HEIGHT, job->output.height - y) };
  const CuvSpot centre = { (float) x + CUV_TILE_WIDTH / 2.0f, (float) y + CUV_TILE_HEIGHT / 2.0f };
  Plan plan = { { seams->fields.cameras, seams->fields.cameras, .x = x, .y = y },
    job->joins->len > 0 ? AT_JOIN : AT_SEAM };

  if (job->has_view)
    return plan;

  plan.tile.cameras = cuv_seams_find_touching (seams, rect);
  plan.tile.near = cuv_seams_find_near (seams, centre, job->reach + TILE_RADIUS);
  plan.kind =
      cuv_camera_set_count (cuv_seams_find_near (seams, centre, job->ramp + TILE_RADIUS)) > 1
      ? AT_SEAM
      : job->reach > 0 && cuv_camera_set_count (plan.tile.near) > 1 ? NEAR_SEAM
                                                                    : ELSEWHERE;

  for (guint i = 0; i < job->joins->len; i++) {
    const CuvJoin *join = &g_array_index (job->joins, CuvJoin, i);
    const CuvCameraSet both = CUV_CAMERA (join->camera[0]) | CUV_CAMERA (join->camera[1]);
    /* The fields reach a little further, since they are interpolated. */
    const float margin = TILE_RADIUS + CUV_GUIDE_STEP * join->pixels;

    if (!(plan.tile.cameras & both)
        || !cuv_join_reaches (join, &seams->panorama, centre, margin, FALSE))
      continue;
    plan.tile.near |= both;
    plan.kind = MIN (plan.kind, NEAR_JOIN);
    if (cuv_join_reaches (join, &seams->panorama, centre, margin, TRUE)) {
      plan.tile.cameras |= both;
      plan.kind = AT_JOIN;
    }
  }
  return plan;
}

/* Returns the tiles sorted by kind, and sets the counts of the tables and *n_layers. */
static CuvStitchTile *
plan_tiles (CuvStitchTables *self, const CuvStitchTablesJob *job, int *n_layers)
{
  const int across = cuv_divide_up (job->output.width, CUV_TILE_WIDTH);
  const int count = across * cuv_divide_up (job->output.height, CUV_TILE_HEIGHT);
  g_autofree Plan *plans = g_new (Plan, count);
  CuvStitchTile *tiles = g_new (CuvStitchTile, count);

  for (int i = 0; i < count; i++)
    plans[i] = plan_tile (job, i % across * CUV_TILE_WIDTH, i / across * CUV_TILE_HEIGHT);
  qsort (plans, count, sizeof *plans, compare_plans);

  *n_layers = self->n_moving = self->n_corrected = 0;
  self->args.mesh.n_tiles = count;
  for (int i = 0; i < count; i++) {
    tiles[i] = plans[i].tile;
    tiles[i].first_layer = *n_layers;
    tiles[i].correction = job->reach > 0 && plans[i].kind != ELSEWHERE ? self->n_corrected++ : -1;
    *n_layers += cuv_camera_set_count (tiles[i].cameras);
    self->n_moving += plans[i].kind <= NEAR_JOIN;
  }
  return tiles;
}

static gsize
count_field_bytes (const CuvFields *fields)
{
  return sizeof (CuvFieldNode) * cuv_grid_count_nodes (fields->grid)
      * cuv_camera_set_count (fields->cameras);
}

static gsize
lay_out (CuvStitchTables *self, const CuvStitchTablesJob *job, int n_layers, guintptr start)
{
  CuvStitchMeshArgs *args = &self->args;
  const gsize nodes = (gsize) n_layers * CUV_TILE_NODES;
  guintptr next = start;

  args->geometry.camera = cuv_scratch_take (&next, sizeof self->camera);
  args->geometry.fields.nodes = cuv_scratch_take (&next, count_field_bytes (&job->seams->fields));
  args->plans = cuv_scratch_take (&next, args->mesh.n_tiles * sizeof (CuvStitchTile));
  args->mesh.tiles = cuv_scratch_take (&next, args->mesh.n_tiles * sizeof (CuvStitchTile));
  args->mesh.spots = cuv_scratch_take (&next, nodes * sizeof (CuvSpot));
  args->unmoved = cuv_scratch_take (&next, nodes * sizeof (CuvSpot));
  args->mesh.weights = cuv_scratch_take (&next, nodes * sizeof (float));
  args->mesh.gains = cuv_scratch_take (&next, nodes * sizeof (float));
  CUV_FOR_CAMERAS (i, args->geometry.fields.cameras) {
    self->camera[i] = job->seams->camera[i];
    if (job->cameras[i].mask) {
      self->camera[i].mask = cuv_scratch_take (&next, g_bytes_get_size (job->cameras[i].mask));
      args->may_have_holes |= CUV_CAMERA (i);
    }
  }
  return next - start;
}

static gboolean
upload (CuvStream *stream, gconstpointer to, gconstpointer from, gsize size, GError **error)
{
  return size == 0
      || cuv_copy_bytes (stream, CUV_COPY_UPLOAD_PAGEABLE, (void *) to, from, size, error);
}

gboolean
cuv_stitch_tables_make (
    CuvStitchTables *self, CuvStream *stream, const CuvStitchTablesJob *job, GError **error)
{
  const CuvSeams *seams = job->seams;
  CuvStitchMeshArgs *args = &self->args;
  int n_layers;

  self->made = (CuvStitchMeshArgs){ 0 };
  *args = (CuvStitchMeshArgs){ { NULL, seams->fields, seams->size, seams->panorama,
                                   .has_view = job->has_view },
    .ramp = job->ramp, .reach = job->reach, .may_have_holes = job->with_alpha,
    .far = job->has_view && !job->with_alpha ? seams->typical_side : INFINITY };

  g_autofree CuvStitchTile *plans = plan_tiles (self, job, &n_layers);

  /* cuv_scratch_reserve() would keep an oversized block for many tables, and those are rare. */
  if (!cuv_scratch_replace (
          &self->block, stream, CUV_MEMORY_DEVICE, lay_out (self, job, n_layers, 0), error))
    return FALSE;
  lay_out (self, job, n_layers, (guintptr) cuv_block_get_data (self->block));

  CUV_FOR_CAMERAS (i, seams->fields.cameras) {
    GBytes *mask = job->cameras[i].mask;

    if (mask
        && !upload (stream, self->camera[i].mask, g_bytes_get_data (mask, NULL),
            g_bytes_get_size (mask), error))
      return FALSE;
  }
  return upload (stream, args->geometry.camera, self->camera, sizeof self->camera, error)
      && upload (stream, args->geometry.fields.nodes, seams->fields.nodes,
          count_field_bytes (&seams->fields), error)
      && upload (stream, args->plans, plans, args->mesh.n_tiles * sizeof *plans, error);
}

gboolean
cuv_stitch_tables_update_mesh (CuvStitchTables *self, CuvStream *stream,
    const CuvStitchGeometry *geometry, const CuvStitchSource *sources, GError **error)
{
  const CuvStitchMeshArgs *made = &self->made;
  CuvStitchMeshArgs args = self->args;

  args.geometry = *geometry;
  if (geometry->vignetting.k[0] == 0 && geometry->vignetting.k[1] == 0)
    args.mesh.gains = NULL;
  CUV_FOR_CAMERAS (i, geometry->fields.cameras)
    args.binning[i] = sources[i].binning;

  const gboolean is_located = made->plans
      && cuv_has_same_bytes (&made->geometry.view, &geometry->view, sizeof geometry->view);
  const gboolean is_current = is_located
      && cuv_has_same_bytes (made->binning, args.binning, sizeof args.binning)
      && cuv_has_same_bytes (
          &made->geometry.vignetting, &geometry->vignetting, sizeof (CuvVignetting));
  const int all = args.mesh.n_tiles;

  self->made.plans = NULL;
  if (!CUV_RUN_STEP (
          stream, cuv_stitch_locate_mesh, is_located ? 0 : all, 1, CUV_MESH_THREADS, args, error)
      || !CUV_RUN_STEP (stream, cuv_stitch_make_mesh, is_current ? self->n_moving : all, 1,
          CUV_MESH_THREADS, args, error))
    return FALSE;
  self->made = args;
  return TRUE;
}
