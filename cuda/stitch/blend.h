/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Renders the output from any formats to any. It is the CPU back end, the reference for the tuned
 * kernel in yuv420.cu, and the kernel for all that one does not take. */
#pragma once

#include "cuda/stitch/bands.h"

typedef struct {
  CuvImage dst;
  CuvStitchMesh mesh;
  const CuvBandSample *corrections; /* or NULL */
  float background[CUV_MAX_CHANNELS];
  bool is_hard; /* the camera with the most weight has the pixel to itself */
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

  *total = is_hard ? fmaxf (before, weight) : before + weight;
  if (is_hard || before == 0)
    return weight > before ? 1 : 0;
  return weight * cuv_reciprocal (*total);
}

/* One sample of the output, or a pair of chroma samples. */
typedef struct {
  int x, y;             /* its first pixel, from the cell's */
  int width, height;    /* in pixels */
  float site_x, site_y; /* where it lies, from that pixel */
} CuvBlendTarget;

/* Gives all channels at a target, less the correction, or returns false if no camera shows it. Each
 * camera has the weight of the target's pixels that it shows. */
CUV_INLINE bool
cuv_blend_target (const CuvStitchBlendArgs *args, CuvStitchTile tile, int cell,
    CuvBlendTarget target, float *mean)
{
  float total = 0;
  int layer = tile.first_layer;

  for (uint32_t left = tile.cameras; left; layer++) {
    const CuvStitchSource *source = &args->sources[cuv_take_camera (&left)];
    const CuvCellLayer nodes = cuv_cell_load (&args->mesh, layer, cell, true);
    float weight = 0, color[4];

    for (int y = target.y; y < target.y + target.height; y++) {
      for (int x = target.x; x < target.x + target.width; x++) {
        if (cuv_source_shows (source, cuv_cell_locate (&nodes, (float) x, (float) y)))
          weight += cuv_cell_interpolate (nodes.weight, (float) x, (float) y);
      }
    }

    const float share = cuv_blend_take_share (&total, weight, args->is_hard);
    if (share == 0)
      continue;

    const CuvSpot *corner = nodes.spot;
    const CuvSpot across = { (corner[1].x - corner[0].x) / CUV_CELL,
      (corner[1].y - corner[0].y) / CUV_CELL };
    const CuvSpot down = { (corner[2].x - corner[0].x) / CUV_CELL,
      (corner[2].y - corner[0].y) / CUV_CELL };

    cuv_source_read (source,
        cuv_cell_locate (
            &nodes, (float) target.x + target.site_x, (float) target.y + target.site_y),
        source->taps, across, down, color);
    CUV_UNROLL
    for (int c = 0; c < 4; c++)
      mean[c] += share * (color[c] - mean[c]);
  }
  return total > 0;
}

/* Writes a cell's samples of channel `first`, and of all others that are subsampled alike. */
CUV_INLINE void
cuv_blend_channels (
    const CuvStitchBlendArgs *args, CuvStitchTile tile, int cell, int left, int top, int first)
{
  const CuvImage *dst = &args->dst;
  const CuvChannel *grid = &dst->channel[first];
  const int columns = cuv_clamp (grid->width - (left >> grid->sub_x), 0, CUV_CELL >> grid->sub_x);
  const int rows = cuv_clamp (grid->height - (top >> grid->sub_y), 0, CUV_CELL >> grid->sub_y);
  float corrections[3][4];

  cuv_cell_load_corrections (args, tile, cell, corrections);
  for (int row = 0; row < rows; row++) {
    for (int column = 0; column < columns; column++) {
      const CuvBlendTarget target = { column << grid->sub_x, row << grid->sub_y, 1 << grid->sub_x,
        1 << grid->sub_y, grid->site_x, grid->site_y };
      float color[4] = { 0, 0, 0, 0 };
      const bool is_shown = cuv_blend_target (args, tile, cell, target, color);

      CUV_UNROLL
      for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
        const CuvChannel *channel = &dst->channel[c];

        if (c >= dst->n_channels || channel->sub_x != grid->sub_x)
          continue;
        if (c < 3)
          color[c] += cuv_cell_interpolate (
              corrections[c], (float) target.x + target.site_x, (float) target.y + target.site_y);
        cuv_sample_store (dst,
            cuv_sample_address (
                channel, (left >> grid->sub_x) + column, (top >> grid->sub_y) + row),
            cuv_sample_quantize (dst, is_shown ? color[c] : args->background[c]));
      }
    }
  }
}

/* A pass of pass.h, with a block for each tile and a thread for each cell. */
CUV_INLINE void
cuv_stitch_blend (const void *data, int tile_x, int tile_y, int cell)
{
  const CuvStitchBlendArgs *args = (const CuvStitchBlendArgs *) data;
  const CuvStitchTile tile = args->mesh.tiles[tile_y * args->mesh.tiles_across + tile_x];
  const int left = tile_x * CUV_TILE_WIDTH + cell % CUV_TILE_COLUMNS * CUV_CELL;
  const int top = tile_y * CUV_TILE_HEIGHT + cell / CUV_TILE_COLUMNS * CUV_CELL;
  const int grids = args->dst.n_channels > 1 && args->dst.channel[1].sub_x ? 2 : 1;

  for (int first = 0; first < grids; first++)
    cuv_blend_channels (args, tile, cell, left, top, first);
}
