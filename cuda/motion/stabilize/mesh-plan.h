/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the deformation of a shot's frames (deformation.h) into meshes that remove its high
 * frequencies.
 *
 * Each node's path is smoothed by a second-order low-pass filter, run backwards through the
 * look-ahead and then forwards. That minimises the cost of plan.h without its jerk and its
 * penalties. The cutoff is high and the displacement is limited, so that no lasting bend can build
 * up in a straight line. */
#pragma once

#include "cuda/motion/stabilize/deformation.h"

/* Initialise it to zeros at the start of a shot. */
typedef struct {
  /* The last two frames' corrections, with the deformation since then added. */
  CuvNodeValues carried[2];
} CuvMeshPlan;

/* Finds the next frame's correction. `moves` points to its deformation, and then to those of the
 * `count` - 1 frames after it. `size` is the shorter side of the frame, in pixels. */
CuvNodeValues cuv_mesh_plan_step (CuvMeshPlan *self, const CuvNodeValues *const *moves, int count,
    double seconds, double smoothing, double size);

/* The most by which a correction moves any point, along x and y. */
CuvPoint cuv_mesh_plan_get_reach (const CuvNodeValues *correction);

/* Makes the mesh of a correction, scaled down if it would reach further than `limit`. There is none
 * if it is too small to see. */
CuvMesh cuv_mesh_plan_make_mesh (
    const CuvMeshLayout *layout, const CuvNodeValues *correction, CuvPoint limit);
