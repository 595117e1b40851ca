/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Renders the output from any formats to any. It is the reference for the tuned kernels and the
 * CPU's runs, and renders all that they do not take. */
#pragma once

#include "cuda/render/stitch/bands.h"

typedef struct {
  CuvImage dst;
  CuvStitchMesh mesh;
  const CuvBandSample *corrections; /* or NULL */
  float background[CUV_MAX_CHANNELS];
  float alpha_scale; /* from an alpha of 255 to the output's */
  bool is_hard;      /* the camera with the most weight has the pixel to itself */
  CuvStitchSource sources[CUV_MAX_CAMERAS]; /* their matrices give the output's stored values */
} CuvStitchBlendArgs;

/* One camera at the four nodes around a cell, row by row. */
typedef struct {
  CuvSpot spot[4];
  float weight[4];
} CuvCellLayer;

/* The index of a cell's node among those of its tile. */
CUV_INLINE int
cuv_cell_find_node (int cell, int corner)
{
  return (cell / CUV_TILE_COLUMNS + corner / 2) * CUV_TILE_NODE_PITCH + cell % CUV_TILE_COLUMNS
      + corner % 2;
}

CUV_INLINE CuvCellLayer
cuv_cell_load (const CuvStitchMesh *mesh, int layer, int cell, bool with_weights)
{
  CuvCellLayer nodes;

  CUV_UNROLL
  for (int corner = 0; corner < 4; corner++) {
    const int index = layer * CUV_TILE_NODES + cuv_cell_find_node (cell, corner);

    nodes.spot[corner] = mesh->spots[index];
    nodes.weight[corner] = with_weights ? mesh->weights[index] : 1;
  }
  return nodes;
}

/* All are 1 if the mesh has none. */
CUV_INLINE void
cuv_cell_load_gains (const CuvStitchMesh *mesh, int layer, int cell, float gains[4])
{
  CUV_UNROLL
  for (int corner = 0; corner < 4; corner++)
    gains[corner] =
        mesh->gains ? mesh->gains[layer * CUV_TILE_NODES + cuv_cell_find_node (cell, corner)] : 1;
}

/* These take a position in pixels from the cell's first. */
CUV_INLINE CuvSpot
cuv_cell_locate (const CuvCellLayer *nodes, float x, float y)
{
  return cuv_spot_mix (cuv_spot_mix (nodes->spot[0], nodes->spot[2], y / CUV_CELL),
      cuv_spot_mix (nodes->spot[1], nodes->spot[3], y / CUV_CELL), x / CUV_CELL);
}

CUV_INLINE float
cuv_cell_interpolate (const float *corners, float x, float y)
{
  const float left = corners[0] + y / CUV_CELL * (corners[2] - corners[0]);
  const float right = corners[1] + y / CUV_CELL * (corners[3] - corners[1]);

  return left + x / CUV_CELL * (right - left);
}

/* The footprint of a cell's samples, from its first node and the two beside that. */
CUV_INLINE CuvJacobian
cuv_cell_measure (CuvSpot first, CuvSpot right, CuvSpot below, int sub_x, int sub_y)
{
  const float across = (float) (1 << sub_x) / CUV_CELL, down = (float) (1 << sub_y) / CUV_CELL;
  const CuvJacobian footprint = { (right.x - first.x) * across, (below.x - first.x) * down,
    (right.y - first.y) * across, (below.y - first.y) * down };

  return footprint;
}

/* The multiband correction at a cell's nodes, for each channel. */
CUV_INLINE void
cuv_cell_load_corrections (
    const CuvStitchBlendArgs *args, CuvStitchTile tile, int cell, float corrections[3][4])
{
  CUV_UNROLL
  for (int corner = 0; corner < 4; corner++) {
    CuvBandSample node = { { 0, 0, 0 }, 0 };

    if (args->corrections && tile.correction >= 0)
      node =
          args->corrections[tile.correction * CUV_TILE_NODES + cuv_cell_find_node (cell, corner)];
    CUV_UNROLL
    for (int c = 0; c < 3; c++)
      corrections[c][corner] = node.color[c];
  }
}

/* Adds a camera's weight to a sample's total, and gives the share by which the sample's running
 * mean moves to that camera's value. */
CUV_INLINE float
cuv_blend_take_share (float *total, float weight, bool is_hard)
{
  const float before = *total;

  *total = is_hard ? cuv_max (before, weight) : before + weight;
  if (is_hard || before == 0)
    return weight > before ? 1 : 0;
  return weight * cuv_reciprocal (*total);
}

/* The running means of a row of a cell's samples, in all channels. */
typedef struct {
  float mean[CUV_CELL][4], total[CUV_CELL];
} CuvBlendRow;

/* A transparent pixel counts for less than the trace of weight that any other camera has. */
CUV_INLINE float
cuv_blend_get_opacity (float alpha)
{
  return alpha * (1.0f / 255) + 1e-12f;
}

CUV_INLINE void
cuv_blend_add_color (CuvBlendRow *row, int i, const float *color, float weight, bool is_hard)
{
  const float opacity = cuv_blend_get_opacity (color[3]);
  const float share = cuv_blend_take_share (&row->total[i], weight * opacity, is_hard);

  CUV_UNROLL
  for (int c = 0; c < 3; c++)
    row->mean[i][c] += share * (color[c] - row->mean[i][c]);
  row->mean[i][3] = fmaxf (row->mean[i][3], color[3]);
}

/* Adds a camera to the row that starts `top` pixels down the cell. `sub_x` is that of the
 * output's channels, as a constant. A sample has the weight of those of its pixels that the camera
 * shows. */
CUV_INLINE void
cuv_blend_add_camera (const CuvStitchBlendArgs *args, const CuvStitchSource *source,
    const CuvCellLayer *nodes, const float *gains, int sub_x, int top, bool filters_areas,
    CuvBlendRow *row)
{
  const CuvChannel *grid = &args->dst.channel[sub_x];
  const CuvSpot *corner = nodes->spot;
  const CuvJacobian whole = cuv_cell_measure (corner[0], corner[1], corner[2], sub_x, grid->sub_y);
  const CuvJacobian footprint = cuv_jacobian_scale (whole,
      cuv_area_get_auto_scale (whole,
          cuv_area_get_shrink (whole, 1 / (float) (1 << sub_x), 1 / (float) (1 << grid->sub_y))));

  CUV_UNROLL
  for (int i = 0; i < CUV_CELL >> sub_x; i++) {
    const float left = (float) (i << sub_x);
    float weight = 0, color[4];

    CUV_UNROLL
    for (int pixel = 0; pixel < (sub_x ? 4 : 1); pixel++) {
      const float x = left + (float) (pixel & 1), y = (float) (top + (pixel >> 1 & grid->sub_y));

      if (cuv_source_shows (source, cuv_cell_locate (nodes, x, y)))
        weight += cuv_cell_interpolate (nodes->weight, x, y);
    }

    if (weight == 0)
      continue;

    const float x = left + (sub_x ? grid->site_x : 0), y = (float) top + (sub_x ? grid->site_y : 0);

    cuv_source_read (source, filters_areas, cuv_cell_locate (nodes, x, y), footprint, color);
    if (args->mesh.gains)
      cuv_color_apply_gain (color, args->background, cuv_cell_interpolate (gains, x, y));
    cuv_blend_add_color (row, i, color, weight, args->is_hard);
  }
}

/* Writes a cell's samples of the subsampled channels if `sub_x` is 1, or else of all others. The
 * cell starts at the pixel (x, y). `filters_areas` is a constant, which is false if
 * no source has a curve, all alpha is plain, and none is shrunk. */
CUV_INLINE void
cuv_blend_channels (const CuvStitchBlendArgs *args, CuvStitchTile tile, int cell, int x, int y,
    int sub_x, bool filters_areas)
{
  const CuvImage *dst = &args->dst;
  const CuvChannel *grid = &dst->channel[sub_x];

  for (int top = 0; top < CUV_CELL && y + top < dst->height; top += 1 << grid->sub_y) {
    CuvBlendRow row = { { { 0 } }, { 0 } };
    float corrections[3][4];
    int layer = tile.first_layer;

    CUV_FOR_CAMERAS (camera, tile.cameras) {
      const CuvCellLayer nodes = cuv_cell_load (&args->mesh, layer, cell, true);
      float gains[4];

      cuv_cell_load_gains (&args->mesh, layer++, cell, gains);
      cuv_blend_add_camera (
          args, &args->sources[camera], &nodes, gains, sub_x, top, filters_areas, &row);
    }

    cuv_cell_load_corrections (args, tile, cell, corrections);
    CUV_UNROLL
    for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
      const CuvChannel *channel = &dst->channel[c];

      if (c >= dst->n_channels || channel->sub_x != sub_x)
        continue;

      uint8_t *to = cuv_sample_address (channel, x >> sub_x, (y + top) >> grid->sub_y);

      CUV_UNROLL
      for (int i = 0; i < CUV_CELL >> sub_x; i++, to += channel->step) {
        const float correction = c == 3
            ? 0
            : cuv_cell_interpolate (
                corrections[c], (float) (i << sub_x) + grid->site_x, (float) top + grid->site_y);
        const float value = row.total[i] > 0
            ? row.mean[i][c] * (c == CUV_ALPHA ? args->alpha_scale : 1) + correction
            : args->background[c];

        if (x + (i << sub_x) < dst->width)
          cuv_sample_store (dst, to, cuv_sample_quantize (dst, value));
      }
    }
  }
}

CUV_INLINE void
cuv_blend_cell (const CuvStitchBlendArgs *args, CuvStitchTile tile, int cell, bool filters_areas)
{
  const int x = tile.x + cell % CUV_TILE_COLUMNS * CUV_CELL;
  const int y = tile.y + cell / CUV_TILE_COLUMNS * CUV_CELL;

  if (x >= args->dst.width)
    return;
  cuv_blend_channels (args, tile, cell, x, y, 0, filters_areas);
  if (args->dst.n_channels > 1 && args->dst.channel[1].sub_x)
    cuv_blend_channels (args, tile, cell, x, y, 1, filters_areas);
}

/* A block renders a tile, with a thread for each cell. */
CUV_STEP void
cuv_stitch_blend (const void *data, int tile, int unused)
{
  const CuvStitchBlendArgs *args = (const CuvStitchBlendArgs *) data;

  CUV_FOR_THREADS (thread, CUV_STITCH_THREADS)
    cuv_blend_cell (args, args->mesh.tiles[tile], thread, false);
}

/* The same with `filters_areas`. It is a kernel of its own, since it needs more
 * registers. */
CUV_STEP void
cuv_stitch_blend_areas (const void *data, int tile, int unused)
{
  const CuvStitchBlendArgs *args = (const CuvStitchBlendArgs *) data;

  CUV_FOR_THREADS (thread, CUV_STITCH_THREADS)
    cuv_blend_cell (args, args->mesh.tiles[tile], thread, true);
}
