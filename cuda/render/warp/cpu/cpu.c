/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each run is made as if it lay wholly in the input. The samples that show only the border then get
 * its colour, and the few on an edge are made again by the plain sampler. */
#include "cuda/render/warp/cpu/cpu.h"

#include "cuda/common/vectorised.h"
#include "cuda/render/warp/cpu/area.h"
#include "cuda/render/warp/cpu/blocks.h"
#include "cuda/render/warp/cpu/curve.h"
#include "cuda/render/warp/cpu/light.h"
#include "cuda/render/warp/cpu/linear.h"
#include "cuda/render/warp/cpu/store.h"
#include "cuda/render/warp/cpu/homography.h"
#include "cuda/render/warp/plain.h"

/* Beyond this many pixels outside the input, no tap of chroma reaches it. */
#define BORDER_REACH 3

/* The plain sampler makes this many samples in the time that blocks.h takes for any run. */
#define FEW_SAMPLES 10

typedef struct {
  const CuvWarpRunArgs *args;
  const CuvWarpGrid *grid;
  int left, count;
  bool changes_colors;
  bool scales_rows;               /* with the separable filter of cpu/area.h */
  bool is_linear;                 /* or nearest, or automatic and linear in this tile */
  float border[CUV_MAX_CHANNELS]; /* in the output's channels */
  CuvTileCurve curve;
  CuvTileBoxes boxes;
} Tile;

static void
make_plain_sample (const Tile *tile, int i, int y)
{
  cuv_warp_make_plain_sample (&tile->args->general, tile->grid, tile->left + i, y);
}

CUV_INLINE int
unite_marks (const CuvRunInts *marks)
{
  int all = 0;

  CUV_FOR_RUN (i)
    all |= marks->at[i];
  return all;
}

/* Sets the marks, and returns whether any sample is shown. */
CUV_INLINE bool
mark_clipped (const Tile *tile, int y, CuvRunInts *restrict marks)
{
  const CuvEdge *edges = tile->grid->clip;
  int is_shown = 0;

  CUV_FOR_RUN (i) {
    float kept = 1;

    CUV_UNROLL_EVERYWHERE
    for (int k = 0; k < 4; k++)
      kept *= cuv_limit (
          edges[k].a * (float) (tile->left + i) + edges[k].b * (float) y + edges[k].c, 0, 1);
    marks->at[i] = kept == 0 ? CUV_IN_BORDER : kept < 1 ? CUV_NEEDS_PLAIN : 0;
    is_shown |= kept > 0;
  }
  return is_shown;
}

/* Whether every tap of every channel is in the input, going by every `stride`th sample. */
CUV_INLINE bool
is_well_inside (const CuvImage *image, const CuvRunPositions *at, int stride)
{
  const float middle_x = (float) (image->width - 1) / 2, middle_y = (float) (image->height - 1) / 2;
  const float x = (float) at->x - middle_x, y = (float) at->y - middle_y;
  int inside = -1;

  for (int i = 0; i < CUV_RUN; i += stride) {
    inside &= -(fabsf (x + at->dx.at[i]) < middle_x - BORDER_REACH)
        & -(fabsf (y + at->dy.at[i]) < middle_y - BORDER_REACH);
  }
  return inside;
}

/* Sets the marks, and replaces NaN, which has no taps. */
CUV_INLINE void
mark_outside (
    const CuvImageSampler *sampler, CuvRunPositions *restrict at, CuvRunInts *restrict marks)
{
  const float middle_x = (float) (sampler->image.width - 1) / 2,
              middle_y = (float) (sampler->image.height - 1) / 2;
  const float x = (float) at->x - middle_x, y = (float) at->y - middle_y;
  const float reach = sampler->border == CUV_BORDER_CONSTANT ? BORDER_REACH : INFINITY;

  CUV_FOR_RUN (i) {
    const float beyond_x = fabsf (x + at->dx.at[i]) - middle_x,
                beyond_y = fabsf (y + at->dy.at[i]) - middle_y;
    const float beyond = beyond_y > beyond_x ? beyond_y : beyond_x;

    marks->at[i] = beyond < reach ? beyond > 0 : CUV_IN_BORDER;
    at->dx.at[i] = beyond < reach ? at->dx.at[i] : 0;
  }
}

/* What a filter has done. Only after MARKED are the marks set. */
typedef enum { UNSUITED, INSIDE, MARKED } Outcome;

/* `footprints` may be NULL. The area filter's positions may be coarser as its boxes grow, so its
 * runs may be of any length. */
CUV_INLINE bool
locate (const Tile *tile, int y, CuvRunPositions *at, CuvRunFootprints *footprints)
{
  const CuvMap *map = &tile->grid->map;

  if (tile->args->general.map_kind == CUV_MAP_CURVED) {
    cuv_run_locate_on_curve (&tile->curve, map, tile->left, y, at, footprints);
    return true;
  }
  if (!cuv_run_locate_by_matrix (
          &map->matrix, tile->left, y, footprints ? CUV_RUN_FAR : CUV_GENERAL_MAX_EXTENT, at))
    return false;
  if (footprints)
    cuv_run_measure_by_matrix (&map->matrix, tile->left, y, at, footprints);
  return true;
}

/* `clipped` may be NULL. What it marks, and what lies past the row's end, adds no blocks. */
CUV_INLINE Outcome
filter_in_blocks (const Tile *tile, int y, const CuvRunInts *clipped,
    CuvRunFloats values[CUV_MAX_CHANNELS], CuvRunInts *restrict marks)
{
  const bool is_area = tile->args->general.interpolation == CUV_INTERPOLATION_AREA;
  const int count = tile->count;
  CuvRunFootprints footprints;
  CuvRunPositions at;

  if (count <= FEW_SAMPLES || !locate (tile, y, &at, is_area ? &footprints : NULL))
    return UNSUITED;
  *marks = clipped ? *clipped : (CuvRunInts){ 0 };
  CUV_FOR_RUN (i)
    marks->at[i] = i < count ? marks->at[i] : CUV_IN_BORDER;
  cuv_run_filter_in_blocks (tile->args, tile->grid, &at, &footprints, values, marks);
  return MARKED;
}

CUV_INLINE Outcome
filter_linear (const Tile *tile, int y, CuvRunFloats values[CUV_MAX_CHANNELS], CuvRunInts *marks)
{
  const CuvWarpGeneralArgs *args = &tile->args->general;
  CuvRunPositions at;

  if (!locate (tile, y, &at, NULL))
    return UNSUITED;

  /* A straight run lies between its ends. */
  const bool is_inside = args->map_kind == CUV_MAP_CURVED
      ? is_well_inside (&args->sampler.image, &at, 1)
      : is_well_inside (&args->sampler.image, &at, CUV_RUN - 1);

  if (!is_inside)
    mark_outside (&args->sampler, &at, marks);
  cuv_run_filter_linear (tile->args, tile->grid->reads, &at, values, is_inside ? NULL : marks);
  if (!is_inside && args->border == CUV_BORDER_REPLICATE) {
    CUV_FOR_RUN (i)
      marks->at[i] &= ~CUV_NEEDS_PLAIN;
  }
  return is_inside ? INSIDE : MARKED;
}

CUV_INLINE Outcome
filter (const Tile *tile, int y, const CuvRunInts *clipped, CuvRunFloats values[CUV_MAX_CHANNELS],
    CuvRunInts *marks)
{
  if (tile->is_linear)
    return filter_linear (tile, y, values, marks);
  if (!tile->scales_rows)
    return filter_in_blocks (tile, y, clipped, values, marks);
  cuv_run_filter_area (tile->args, tile->grid, &tile->boxes, tile->left, y, values);
  return INSIDE;
}

/* `filtered` has the channels in the mask `reads`. `marks` may be NULL. */
CUV_INLINE void
finish_run (
    const Tile *tile, int y, unsigned reads, CuvRunFloats *filtered, const CuvRunInts *marks)
{
  const CuvWarpGeneralArgs *args = &tile->args->general;
  const int all_marks = marks ? unite_marks (marks) : 0;
  const bool converts = tile->changes_colors || !reads;
  CuvRunFloats converted[CUV_MAX_CHANNELS], *values = converts ? converted : filtered;

  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    const float border = tile->border[c];

    if (!(tile->grid->writes >> c & 1))
      continue;
    if (converts)
      cuv_run_convert (args->color.m[c], reads, filtered, &converted[c]);
    if (all_marks & CUV_IN_BORDER) {
      CUV_FOR_RUN (i)
        values[c].at[i] = marks->at[i] & CUV_IN_BORDER ? border : values[c].at[i];
    }
  }
  cuv_run_store (args, tile->grid, tile->left, y, values, tile->count);
  for (int i = 0; (all_marks & CUV_NEEDS_PLAIN) && i < tile->count; i++) {
    if (marks->at[i] == CUV_NEEDS_PLAIN)
      make_plain_sample (tile, i, y);
  }
}

CUV_INLINE void
make_run (const Tile *tile, int y)
{
  const CuvWarpGeneralArgs *args = &tile->args->general;
  const bool clips = args->clips;
  CuvRunFloats filtered[CUV_MAX_CHANNELS];
  CuvRunInts marks, clipped;
  const bool is_shown = !clips || mark_clipped (tile, y, &clipped);
  unsigned reads = is_shown ? tile->grid->reads : 0;
  const Outcome outcome =
      is_shown ? filter (tile, y, clips ? &clipped : NULL, filtered, &marks) : INSIDE;

  if (outcome == UNSUITED) {
    for (int i = 0; i < tile->count; i++)
      make_plain_sample (tile, i, y);
    return;
  }
  if (is_shown && args->converts)
    reads = cuv_run_convert_light (&args->curve, reads, filtered);
  if (outcome == MARKED && clips) {
    CUV_FOR_RUN (i)
      marks.at[i] |= clipped.at[i];
  }
  finish_run (tile, y, reads, filtered, outcome == MARKED ? &marks : clips ? &clipped : NULL);
}

/* False if each channel that the grid writes is the input's channel of that number. */
static bool
changes_colors (const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid)
{
  bool changes = args->converts || (grid->writes & ~grid->reads);

  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    for (int k = 0; grid->writes >> c & 1 && k <= CUV_MAX_CHANNELS; k++)
      changes |= args->color.m[c][k] != (float) (k == c);
  }
  return changes;
}

/* A curve that fits has no jump, and the margin allows for what else lies between the probes. */
static __attribute__ ((noinline)) bool
is_linear (const Tile *tile, int top)
{
  const CuvWarpGeneralArgs *args = &tile->args->general;
  const CuvWarpGrid *grid = tile->grid;

  if (args->interpolation == CUV_INTERPOLATION_LINEAR
      || args->interpolation == CUV_INTERPOLATION_NEAREST)
    return true;
  if (!args->is_auto || (args->map_kind == CUV_MAP_CURVED && !tile->curve.whole.fits))
    return false;

  for (int probe = 0; probe < 9; probe++) {
    const int x = tile->left + probe % 3 * CUV_RUN / 2, y = top + probe / 3 * CUV_TILE_RUNS / 2;
    CuvPosition at;

    if (!cuv_map_locate (&grid->map, x, y, &at)
        || cuv_area_get_shrink (
               cuv_map_get_footprint (&grid->map, x, y, at), grid->per_pixel_x, grid->per_pixel_y)
            > 0.97f * CUV_AUTO_LINEAR_SHRINK)
      return false;
  }
  return true;
}

/* The tiles of the second grid follow those of the first. */
static CUV_VECTORISED void
make_tile (const void *data, int column, int row)
{
  const CuvWarpRunArgs *run_args = data;
  const CuvWarpGeneralArgs *args = &run_args->general;
  const int first_rows = cuv_divide_up (args->grid[0].height, CUV_TILE_RUNS);
  const CuvWarpGrid *grid = &args->grid[row >= first_rows];
  const int left = column * CUV_RUN,
            top = (row >= first_rows ? row - first_rows : row) * CUV_TILE_RUNS;
  Tile tile = { run_args, grid, left, MIN (CUV_RUN, grid->width - left),
    changes_colors (args, grid),
    args->sampler.reads_wide_boxes && fabs (grid->map.matrix.m[0]) > fabs (grid->map.matrix.m[1]) };
  CuvFiltered border;

  if (tile.count <= 0)
    return;
  cuv_sample_border (&args->sampler, &border);
  cuv_warp_convert (args, border, args->converts, false, tile.border);
  if (tile.scales_rows)
    cuv_tile_find_boxes (&tile.boxes, args, grid, left, top);
  else if (args->map_kind == CUV_MAP_CURVED)
    cuv_tile_fit_curve (&tile.curve, &grid->map, left, top);
  tile.is_linear = !tile.scales_rows && is_linear (&tile, top);

  for (int y = top; y < MIN (top + CUV_TILE_RUNS, grid->height); y++)
    make_run (&tile, y);
  g_free (tile.boxes.sums);
}

gboolean
cuv_warp_suits_runs (const CuvWarpGeneralArgs *args)
{
  int byte[CUV_MAX_CHANNELS];

  return cuv_run_find_bytes (&args->sampler.image, byte);
}

static CuvWarpRunArgs
make_args (const CuvWarpGeneralArgs *general)
{
  CuvWarpRunArgs args = { *general };

  cuv_run_find_bytes (&general->sampler.image, args.byte);
  return args;
}

void
cuv_warp_tile_in_runs (const CuvWarpGeneralArgs *general, int left, int top)
{
  const CuvWarpRunArgs args = make_args (general);

  make_tile (&args, left / CUV_RUN, top / CUV_TILE_RUNS);
}

gboolean
cuv_warp_in_runs (CuvStream *stream, const CuvWarpGeneralArgs *general, GError **error)
{
  const CuvWarpGrid *grids = general->grid;
  const CuvWarpRunArgs args = make_args (general);

  return cuv_launch (stream,
      &(CuvLaunch){ .blocks_x = cuv_divide_up (grids[0].width, CUV_RUN),
          .blocks_y = cuv_divide_up (grids[0].height, CUV_TILE_RUNS)
              + cuv_divide_up (grids[1].height, CUV_TILE_RUNS),
          .args = &args,
          .args_size = sizeof args,
          .run_block = make_tile },
      error);
}
