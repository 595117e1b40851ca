/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mesh tells where the output lies in each camera, and how much each counts there. It has a
 * node at every fourth pixel, between which both are bilinear. That is true to 0.01 pixels for a
 * camera of 1080p on a cylinder, and leaves no lens or projection to work out for each frame.
 *
 * The output is cut into tiles. A tile has a layer of nodes for each camera that it needs. The
 * kernels and the CPU back end share this file. */
#pragma once

#include "cuda/common/step.h"
#include "cuda/render/stitch/source.h"

/* A thread renders a cell, which lies between four nodes, and a block renders a tile. */
#define CUV_CELL 4
#define CUV_TILE_COLUMNS 16
#define CUV_TILE_ROWS 8
#define CUV_TILE_WIDTH (CUV_TILE_COLUMNS * CUV_CELL)
#define CUV_TILE_HEIGHT (CUV_TILE_ROWS * CUV_CELL)
#define CUV_TILE_NODE_PITCH (CUV_TILE_COLUMNS + 1)
#define CUV_TILE_NODES (CUV_TILE_NODE_PITCH * (CUV_TILE_ROWS + 1))
#define CUV_STITCH_THREADS (CUV_TILE_COLUMNS * CUV_TILE_ROWS)

typedef struct __attribute__ ((aligned (16))) {
  uint16_t cameras; /* those that have a layer here; the layers are in that order */
  uint16_t near;    /* those whose regions are within the reach of the multiband correction */
  int first_layer;
  int correction; /* the index of that correction, or -1 */
  uint16_t x, y;  /* its first pixel */
} CuvStitchTile;

typedef struct {
  /* Those with several layers come first, or a launch would end on a few slow blocks. */
  CuvStitchTile *tiles;
  int n_tiles;
  /* CUV_TILE_NODES for each layer. Spots are in the source, which may be binned. Weights are above
   * 0, and their sum is not fixed. The gains make up for vignetting, and are NULL without any. */
  CuvSpot *spots;
  float *weights, *gains;
} CuvStitchMesh;

/* In the panorama. */
CUV_INLINE CuvSpot
cuv_tile_locate_node (const CuvStitchGeometry *geometry, CuvStitchTile tile, int node)
{
  return cuv_geometry_locate_output (geometry, tile.x + node % CUV_TILE_NODE_PITCH * CUV_CELL,
      tile.y + node / CUV_TILE_NODE_PITCH * CUV_CELL);
}
