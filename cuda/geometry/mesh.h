/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small, smooth displacement of each point of a frame, which corrects motion that a homography
 * cannot describe. It is the sum of two uniform cubic B-splines: one down the frame, for the rows
 * of a rolling shutter, and a coarse one across all of it, for parallax. Kernels include this
 * file. */
#pragma once

#include "cuda/common/inline.h"
#include "cuda/geometry/coordinates.h"

#define CUV_MESH_ROW_NODES 32
#define CUV_MESH_MAX_GRID_NODES 48
#define CUV_MESH_NODES (CUV_MESH_ROW_NODES + CUV_MESH_MAX_GRID_NODES)

/* Plain data. The outer nodes lie on the centres of the frame's outer pixels. All zeros is no mesh.
 */
typedef struct {
  float per_width, per_height; /* 1 over the distance between those centres */
  float unit;                  /* the pixels that a node's value of 1 stands for */
  uint8_t columns, rows;       /* of the grid; both at least 2 */
  uint8_t has_rows;            /* some of the first CUV_MESH_ROW_NODES are not 0 */
  uint8_t unused;
  int16_t node[CUV_MESH_NODES]
              [2]; /* x and y of the rows' nodes, and then of the grid's, row by row */
} CuvMesh;

typedef struct {
  float x, y;
} CuvOffset;

/* The four nodes around a position, and their weights. */
typedef struct {
  int index[4];
  float weight[4];
} CuvSplineTaps;

CUV_INLINE bool
cuv_mesh_exists (const CuvMesh *mesh)
{
  return mesh->unit > 0;
}

/* `share` runs from 0 at the first node to 1 at the last. The end nodes are repeated outwards. */
CUV_INLINE CuvSplineTaps
cuv_spline_get_taps (float share, int n_nodes)
{
  const float position = cuv_saturate (share) * (float) (n_nodes - 1);
  const int span = (int) position;
  const float t = position - (float) span, s = 1 - t;
  const CuvSplineTaps taps = {
    { cuv_clamp (span - 1, 0, n_nodes - 1), span, cuv_clamp (span + 1, 0, n_nodes - 1),
        cuv_clamp (span + 2, 0, n_nodes - 1) },
    { s * s * s * (1.0f / 6), 2.0f / 3 - t * t * (1 - t / 2), 2.0f / 3 - s * s * (1 - s / 2),
        t * t * t * (1.0f / 6) },
  };

  return taps;
}

CUV_INLINE CuvOffset
cuv_spline_evaluate (const int16_t (*nodes)[2], CuvSplineTaps taps)
{
  CuvOffset sum = { 0, 0 };

  CUV_UNROLL_EVERYWHERE
  for (int i = 0; i < 4; i++) {
    sum.x += taps.weight[i] * (float) nodes[taps.index[i]][0];
    sum.y += taps.weight[i] * (float) nodes[taps.index[i]][1];
  }
  return sum;
}

/* What to add to a position to find the pixel that belongs there. */
CUV_INLINE CuvOffset
cuv_mesh_get_offset (const CuvMesh *mesh, float x, float y)
{
  const CuvSplineTaps across = cuv_spline_get_taps (x * mesh->per_width, mesh->columns);
  const CuvSplineTaps down = cuv_spline_get_taps (y * mesh->per_height, mesh->rows);
  CuvOffset sum = { 0, 0 };

  if (mesh->has_rows)
    sum = cuv_spline_evaluate (
        mesh->node, cuv_spline_get_taps (y * mesh->per_height, CUV_MESH_ROW_NODES));
  CUV_UNROLL_EVERYWHERE
  for (int i = 0; i < 4; i++) {
    const CuvOffset row = cuv_spline_evaluate (
        &mesh->node[CUV_MESH_ROW_NODES + down.index[i] * mesh->columns], across);

    sum.x += down.weight[i] * row.x;
    sum.y += down.weight[i] * row.y;
  }
  sum.x *= mesh->unit;
  sum.y *= mesh->unit;
  return sum;
}

#ifndef __cplusplus
/* Whether a mesh from outside is safe to evaluate. */
static inline bool
cuv_mesh_is_valid (const CuvMesh *mesh)
{
  return mesh->unit > 0 && mesh->unit < 1 && mesh->per_width > 0 && mesh->per_width <= 1
      && mesh->per_height > 0 && mesh->per_height <= 1 && mesh->columns >= 2 && mesh->rows >= 2
      && mesh->columns * mesh->rows <= CUV_MESH_MAX_GRID_NODES;
}

/* Finds the position that shows a pixel, by fixed-point iteration. A mesh's slope is far below 1,
 * so this many steps leave less than a hundredth of a pixel. */
static inline CuvPoint
cuv_mesh_undo (const CuvMesh *mesh, CuvPoint pixel)
{
  CuvPoint position = pixel;

  for (int step = 0; step < 8; step++) {
    const CuvOffset offset = cuv_mesh_get_offset (mesh, (float) position.x, (float) position.y);
    const CuvPoint before = position;

    position = (CuvPoint){ pixel.x - offset.x, pixel.y - offset.y };
    if (fabs (position.x - before.x) + fabs (position.y - before.y) < 0.01)
      break;
  }
  return position;
}
#endif
