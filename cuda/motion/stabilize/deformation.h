/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures how a frame is deformed beyond its homography, at the nodes of a mesh (geometry/mesh.h).
 *
 * It works on each patch's acceleration: the change of its residual under the homography, from one
 * frame to the next. Steady parallax, passing cars and drifting clouds have none, so only vibration
 * and the sway of the camera remain. The row nodes, which model a rolling shutter, are fitted
 * first, and are used only while they explain most of the acceleration. The grid is fitted to the
 * rest, and each of its nodes is scaled by its signal-to-noise ratio, as in a Wiener filter. */
#pragma once

#include "cuda/geometry/mesh.h"
#include "cuda/motion/flow/local-motion.h"

/* x and y in pixels, for each node of a CuvMesh. */
typedef struct {
  float node[CUV_MESH_NODES][2];
} CuvNodeValues;

/* The frame's size, and the grid's. */
typedef struct {
  CuvSize size;
  int columns, rows;
} CuvMeshLayout;

typedef struct {
  CuvMeshLayout layout;

  /*< private >*/
  int n_frames, n_patches;
  CuvLocalShift previous[CUV_FLOW_PATCHES]; /* the last frame's residuals */
  float before_rows, after_rows;            /* running means of the patches' accelerations */
  float row_gain;                           /* the rows' weight in the last frame, from 0 to 1 */
  float signal[CUV_MESH_MAX_GRID_NODES][2], noise[CUV_MESH_MAX_GRID_NODES][2];
  CuvNodeValues velocity;
} CuvDeformation;

/* Begins a shot. */
void cuv_deformation_init (CuvDeformation *self, CuvSize size, double aspect);

/* Takes the next frame's motion to the one before, and returns how far the picture at each node has
 * moved since that, apart from `matrix` and from any steady drift. `local` may hold any values. */
CuvNodeValues cuv_deformation_update (
    CuvDeformation *self, const CuvLocalMotion *local, const CuvMatrix *matrix, double seconds);
