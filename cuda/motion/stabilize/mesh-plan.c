/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/stabilize/mesh-plan.h"

#include <glib.h>

#define ROWS CUV_MESH_ROW_NODES

/* The longest smoothing of the rows and of the grid. The grid's was fitted with the constants of
 * plan.c, and the rest here were chosen by hand. deshake-cases tests them. */
#define ROW_SECONDS 0.1
#define GRID_SECONDS 0.05

/* The corrections saturate at these shares of the picture's shorter side. */
#define MAX_ROW_SHARE 0.04
#define MAX_GRID_SHARE 0.006

/* A mesh that moves nothing by this many pixels is left out. */
#define MIN_REACH 0.02

/* Filters the nodes from `first` up to `end`. */
static void
filter (CuvMeshPlan *self, const CuvNodeValues *const *moves, int count, int first, int end,
    double step, float limit, CuvNodeValues *correction)
{
  /* The poles are those of a Butterworth filter, whose cutoff is `step` radians a frame. */
  const double angle = MIN (step / G_SQRT2, 1), radius = exp (-angle);
  const float recent = (float) (2 * radius * cos (angle)), older = (float) (-radius * radius);
  const float gain = 1 - recent - older;
  float response[2] = { gain, 0 }, later = 1 - gain;

  for (int i = first; i < end; i++) {
    for (int axis = 0; axis < 2; axis++) {
      self->carried[0].node[i][axis] += moves[0]->node[i][axis];
      self->carried[1].node[i][axis] += moves[0]->node[i][axis];
      correction->node[i][axis] =
          recent * self->carried[0].node[i][axis] + older * self->carried[1].node[i][axis];
    }
  }

  /* A move shifts all later frames, so its weight is the rest of the impulse response. */
  for (int k = 1; k < count; k++) {
    const float next = recent * response[0] + older * response[1];

    for (int i = first; i < end; i++) {
      for (int axis = 0; axis < 2; axis++)
        correction->node[i][axis] -= gain * later * moves[k]->node[i][axis];
    }
    later -= next;
    response[1] = response[0];
    response[0] = next;
  }

  for (int i = first; i < end; i++) {
    for (int axis = 0; axis < 2; axis++) {
      float *value = &correction->node[i][axis];
      const float square = *value * *value / (limit * limit);

      *value /= sqrtf (sqrtf (1 + square * square));
      self->carried[1].node[i][axis] = self->carried[0].node[i][axis];
      self->carried[0].node[i][axis] = *value;
    }
  }
}

CuvNodeValues
cuv_mesh_plan_step (CuvMeshPlan *self, const CuvNodeValues *const *moves, int count, double seconds,
    double smoothing, double size)
{
  CuvNodeValues correction;

  filter (self, moves, count, 0, ROWS, seconds / MIN (smoothing, ROW_SECONDS),
      (float) (MAX_ROW_SHARE * size), &correction);
  filter (self, moves, count, ROWS, CUV_MESH_NODES, seconds / MIN (smoothing, GRID_SECONDS),
      (float) (MAX_GRID_SHARE * size), &correction);
  return correction;
}

static double
get_largest (const CuvNodeValues *values, int first, int end, int axis)
{
  float largest = 0;

  for (int i = first; i < end; i++)
    largest = MAX (largest, fabsf (values->node[i][axis]));
  return largest;
}

/* A B-spline stays within the range of its nodes. */
CuvPoint
cuv_mesh_plan_get_reach (const CuvNodeValues *correction)
{
  return (CuvPoint){
    get_largest (correction, 0, ROWS, 0) + get_largest (correction, ROWS, CUV_MESH_NODES, 0),
    get_largest (correction, 0, ROWS, 1) + get_largest (correction, ROWS, CUV_MESH_NODES, 1),
  };
}

CuvMesh
cuv_mesh_plan_make_mesh (
    const CuvMeshLayout *layout, const CuvNodeValues *correction, CuvPoint limit)
{
  const CuvPoint reach = cuv_mesh_plan_get_reach (correction);
  const CuvPoint gain = { reach.x > limit.x ? limit.x / reach.x : 1,
    reach.y > limit.y ? limit.y / reach.y : 1 };
  const double largest = MAX (gain.x * reach.x, gain.y * reach.y);

  if (!(largest >= MIN_REACH))
    return (CuvMesh){ 0 };

  CuvMesh mesh = { 1 / (float) MAX (layout->size.width - 1, 1),
    1 / (float) MAX (layout->size.height - 1, 1), (float) (largest / G_MAXINT16),
    (guint8) layout->columns, (guint8) layout->rows };
  const float scale[2] = { (float) (gain.x / mesh.unit), (float) (gain.y / mesh.unit) };

  mesh.has_rows =
      get_largest (correction, 0, ROWS, 0) + get_largest (correction, 0, ROWS, 1) >= MIN_REACH;
  for (int i = mesh.has_rows ? 0 : ROWS; i < CUV_MESH_NODES; i++) {
    for (int axis = 0; axis < 2; axis++)
      mesh.node[i][axis] = (gint16) (scale[axis] * correction->node[i][axis]);
  }
  return mesh;
}
