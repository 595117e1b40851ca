/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each row of a tile is one of the warp's runs, and the cameras are read by the warp's filters. A
 * row of subsampled chroma fills half a run, and the rest has no weight. */
#include "cuda/render/stitch/cpu.h"

#include "cuda/common/vectorised.h"
#include "cuda/render/warp/cpu/blocks.h"
#include "cuda/render/warp/cpu/light.h"
#include "cuda/render/warp/cpu/linear.h"
#include "cuda/render/warp/cpu/store.h"
#include "cuda/render/warp/plan.h"
#include "cuda/runtime/backend.h"

G_STATIC_ASSERT (CUV_TILE_WIDTH == CUV_RUN);

/* The floats from one node of an array to the next. */
#define STRIDE(nodes) (sizeof *(nodes) / sizeof (float))

typedef struct {
  const CuvStitchBlendArgs *args;
  bool filters_areas;
  CuvWarpGeneralArgs output;
  CuvWarpRunArgs camera[CUV_MAX_CAMERAS]; /* only those that `readable` names */
  CuvCameraSet readable;
} Job;

/* A row of samples in a tile. */
typedef struct {
  int top; /* in pixels from the tile's first */
  int sub_x, sub_y;
  float site_x, site_y;
} Row;

/* As CuvBlendRow. */
typedef struct {
  CuvRunFloats mean[CUV_MAX_CHANNELS], total;
} Blend;

/* One camera's part of the mesh in a tile. */
typedef struct {
  const CuvStitchSource *source;
  const CuvWarpRunArgs *input;
  const CuvSpot *spots;
  const float *weights, *gains;
} Layer;

/* Interpolates one value for each of the tile's nodes at the row's samples. `stride` and
 * `row.sub_x` are constants. */
CUV_INLINE void
interpolate (const float *nodes, size_t stride, Row row, CuvRunFloats *restrict to)
{
  const float *upper = nodes + row.top / CUV_CELL * stride * CUV_TILE_NODE_PITCH;
  const float *lower = upper + stride * CUV_TILE_NODE_PITCH;
  const float down = ((float) (row.top % CUV_CELL) + row.site_y) / CUV_CELL;
  const int per_cell = CUV_CELL >> row.sub_x;

  for (int cell = 0; cell < CUV_TILE_COLUMNS; cell++) {
    const size_t near = cell * stride, far = near + stride;
    const float left = upper[near] + down * (lower[near] - upper[near]);
    const float right = upper[far] + down * (lower[far] - upper[far]);

    CUV_UNROLL_EVERYWHERE
    for (int i = 0; i < per_cell; i++)
      to->at[cell * per_cell + i] =
          left + ((float) (i << row.sub_x) + row.site_x) / CUV_CELL * (right - left);
  }
  for (int i = CUV_RUN >> row.sub_x; i < CUV_RUN; i++)
    to->at[i] = 0;
}

CUV_INLINE void
locate (const Layer *layer, Row row, CuvRunPositions *at)
{
  at->x = at->y = 0;
  interpolate (&layer->spots->x, STRIDE (layer->spots), row, &at->dx);
  interpolate (&layer->spots->y, STRIDE (layer->spots), row, &at->dy);
}

/* Locates a row of pixels, and gives their weights, which are 0 where the camera shows nothing. */
CUV_INLINE void
weigh_pixels (const Layer *layer, int top, CuvRunPositions *restrict at, CuvRunFloats *restrict to)
{
  const CuvStitchSource unmasked = { { layer->source->channel[0] } };

  locate (layer, (Row){ top }, at);
  interpolate (layer->weights, 1, (Row){ top }, to);
  CUV_FOR_RUN (i)
    to->at[i] =
        cuv_source_shows (&unmasked, (CuvSpot){ at->dx.at[i], at->dy.at[i] }) ? to->at[i] : 0;
  for (int i = 0; layer->source->mask && i < CUV_RUN; i++) {
    if (!cuv_source_shows (layer->source, (CuvSpot){ at->dx.at[i], at->dy.at[i] }))
      to->at[i] = 0;
  }
}

/* The same for samples of any row, whose weight is that of their pixels. Those without any are
 * moved to the frame's corner. Returns false if none has any. */
CUV_INLINE bool
weigh_samples (const Layer *layer, Row row, CuvRunPositions *restrict at, CuvRunFloats *restrict to)
{
  CuvRunFloats upper, lower;
  int any = 0;

  if (row.sub_x) {
    weigh_pixels (layer, row.top, at, &upper);
    weigh_pixels (layer, row.top + row.sub_y, at, &lower);
    *to = (CuvRunFloats){ 0 };
    for (int i = 0; i < CUV_RUN; i += 2)
      to->at[i / 2] = upper.at[i] + upper.at[i + 1] + lower.at[i] + lower.at[i + 1];
    locate (layer, row, at);
  } else {
    weigh_pixels (layer, row.top, at, to);
  }
  CUV_FOR_RUN (i) {
    const float dx = cuv_limit (at->dx.at[i], -CUV_RUN_FAR, CUV_RUN_FAR);
    const float dy = cuv_limit (at->dy.at[i], -CUV_RUN_FAR, CUV_RUN_FAR);

    at->dx.at[i] = to->at[i] > 0 ? dx : 0;
    at->dy.at[i] = to->at[i] > 0 ? dy : 0;
    any |= to->at[i] > 0;
  }
  return any;
}

/* Returns false if a sample needs the plain sampler. */
CUV_INLINE bool
filter_areas (const Layer *layer, Row row, unsigned reads, const CuvRunPositions *at,
    const CuvRunFloats *weights, CuvRunFloats values[CUV_MAX_CHANNELS])
{
  const CuvSpot *nodes = layer->spots + (ptrdiff_t) (row.top / CUV_CELL) * CUV_TILE_NODE_PITCH;
  const CuvWarpGrid grid = { .reads = reads,
    .per_pixel_x = 1 / (float) (1 << row.sub_x),
    .per_pixel_y = 1 / (float) (1 << row.sub_y) };
  CuvRunFootprints footprints;
  CuvRunInts marks;
  int is_left_out = 0;

  CUV_FOR_RUN (i) {
    const CuvSpot *node = &nodes[(i << row.sub_x) % CUV_RUN / CUV_CELL];

    cuv_run_set_footprint (&footprints, i,
        cuv_jacobian_clamp (
            cuv_cell_measure (node[0], node[1], node[CUV_TILE_NODE_PITCH], row.sub_x, row.sub_y)));
    marks.at[i] = weights->at[i] > 0 ? 0 : CUV_IN_BORDER;
  }
  cuv_run_filter_in_blocks (layer->input, &grid, at, &footprints, values, &marks);
  CUV_FOR_RUN (i)
    is_left_out |= marks.at[i] == CUV_NEEDS_PLAIN;
  return !is_left_out;
}

/* Adds alpha, and the colour channels that are in the mask `writes`. Returns false if a sample
 * needs the plain sampler. */
CUV_INLINE bool
add_camera (const Job *job, const Layer *layer, Row row, unsigned writes, Blend *restrict blend)
{
  const CuvStitchSource *source = layer->source;
  const bool is_hard = job->args->is_hard;
  unsigned reads = cuv_source_get_reads (source, source->alpha);
  CuvRunFloats shares, stored[CUV_MAX_CHANNELS], color, gains;
  CuvRunPositions at;
  CuvRunInts is_clamped = { 0 };

  if (!weigh_samples (layer, row, &at, &shares))
    return true;
  if (!job->filters_areas)
    cuv_run_filter_linear (layer->input, reads, &at, stored, &is_clamped);
  else if (!filter_areas (layer, row, reads, &at, &shares, stored))
    return false;
  if (source->curve)
    reads = cuv_run_convert_light (source->curve, reads, stored);

  const float to_alpha[] = { 0, 0, 0, source->alpha_scale, source->alpha ? 0 : 255 };

  cuv_run_convert (to_alpha, reads, stored, &color);
  CUV_FOR_RUN (i) {
    const float alpha = shares.at[i] > 0 ? color.at[i] : 0;

    shares.at[i] = cuv_blend_take_share (
        &blend->total.at[i], shares.at[i] * cuv_blend_get_opacity (alpha), is_hard);
    blend->mean[CUV_ALPHA].at[i] = cuv_max (blend->mean[CUV_ALPHA].at[i], alpha);
  }

  if (layer->gains)
    interpolate (layer->gains, 1, row, &gains);
  for (int c = 0; c < CUV_ALPHA; c++) {
    const float *m = source->matrix[c], black = job->args->background[c];

    if (!(writes >> c & 1))
      continue;
    cuv_run_convert ((const float[]){ m[0], m[1], m[2], 0, m[3] }, reads, stored, &color);
    if (layer->gains) {
      CUV_FOR_RUN (i)
        color.at[i] = cuv_value_apply_gain (color.at[i], black, gains.at[i]);
    }
    CUV_FOR_RUN (i) {
      const float step = shares.at[i] * (color.at[i] - blend->mean[c].at[i]);

      blend->mean[c].at[i] += shares.at[i] > 0 ? step : 0;
    }
  }
  return true;
}

/* Turns the means into the output's values. */
CUV_INLINE void
finish (const CuvStitchBlendArgs *args, CuvStitchTile tile, Row row, unsigned writes,
    Blend *restrict blend)
{
  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    const float scale = c == CUV_ALPHA ? args->alpha_scale : 1, background = args->background[c];
    CuvRunFloats correction = { 0 };

    if (!(writes >> c & 1))
      continue;
    if (c != CUV_ALPHA && args->corrections && tile.correction >= 0) {
      interpolate (&args->corrections[(ptrdiff_t) tile.correction * CUV_TILE_NODES].color[c],
          STRIDE (args->corrections), row, &correction);
    }
    CUV_FOR_RUN (i) {
      const float value = blend->mean[c].at[i] * scale + correction.at[i];

      blend->mean[c].at[i] = blend->total.at[i] > 0 ? value : background;
    }
  }
}

/* Writes the subsampled channels if the constant `sub_x` is 1, or else all others. Returns false if
 * the tile needs the plain sampler. */
CUV_INLINE bool
blend_channels (const Job *job, CuvStitchTile tile, int sub_x)
{
  const CuvStitchBlendArgs *args = job->args;
  const CuvStitchMesh *mesh = &args->mesh;
  const CuvChannel *channel = &args->dst.channel[sub_x];
  const int left = tile.x >> sub_x, height = MIN (CUV_TILE_HEIGHT, args->dst.height - tile.y);
  Row row = { 0, sub_x, channel->sub_y, channel->site_x, channel->site_y };
  CuvWarpGrid grid = { 0 };

  for (int c = 0; c < args->dst.n_channels; c++)
    grid.writes |= (unsigned) (args->dst.channel[c].sub_x == sub_x) << c;

  for (; grid.writes && row.top < height; row.top += 1 << row.sub_y) {
    ptrdiff_t first = (ptrdiff_t) tile.first_layer * CUV_TILE_NODES;
    Blend blend = { 0 };

    CUV_FOR_CAMERAS (i, tile.cameras) {
      const Layer layer = { &args->sources[i], &job->camera[i], mesh->spots + first,
        mesh->weights + first, mesh->gains ? mesh->gains + first : NULL };

      if (!add_camera (job, &layer, row, grid.writes, &blend))
        return false;
      first += CUV_TILE_NODES;
    }
    finish (args, tile, row, grid.writes, &blend);
    cuv_run_store (&job->output, &grid, left, (tile.y + row.top) >> row.sub_y, blend.mean,
        MIN (CUV_RUN >> sub_x, cuv_divide_up (args->dst.width, 1 << sub_x) - left));
  }
  return true;
}

static CUV_VECTORISED bool
blend_in_runs (const Job *job, CuvStitchTile tile)
{
  return blend_channels (job, tile, 0) && blend_channels (job, tile, 1);
}

static void
blend_tile (const void *data, int index, int unused)
{
  const Job *job = data;
  const CuvStitchTile tile = job->args->mesh.tiles[index];

  if ((tile.cameras & ~job->readable) || !blend_in_runs (job, tile))
    (job->filters_areas ? cuv_stitch_blend_areas : cuv_stitch_blend) (job->args, index, 0);
}

gboolean
cuv_stitch_blend_in_runs (CuvStream *stream, const CuvStitchBlendArgs *args,
    const CuvStitchSources *sources, GError **error)
{
  Job job = { args, sources->filters_areas,
    { .dst = args->dst, .dst_words = cuv_find_words (&args->dst, 4) } };

  for (int i = 0; i < CUV_MAX_CAMERAS; i++) {
    const CuvStitchSource *source = &args->sources[i];
    CuvWarpRunArgs *camera = &job.camera[i];

    if (source->n_channels == 0 || !cuv_run_find_bytes (&sources->frames[i], camera->byte))
      continue;
    camera->general.sampler = cuv_source_get_sampler (source, source->is_wide, source->alpha);
    camera->general.interpolation = CUV_INTERPOLATION_AREA;
    camera->general.is_auto = true;
    job.readable |= CUV_CAMERA (i);
  }
  return cuv_launch (stream,
      &(CuvLaunch){ .blocks_x = args->mesh.n_tiles,
          .blocks_y = 1,
          .args = &job,
          .args_size = sizeof job,
          .run_block = blend_tile },
      error);
}
