/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/stabilize/grid-fit.h"

#include <string.h>

#define COUNT CUV_FLOW_PATCHES

/* One number for each corner of a cell: top left, top right, bottom left, bottom right. */
typedef float Corners __attribute__ ((vector_size (16)));

/* One step of iterative reweighting towards the median: a length has the weight 1 / (1 +
 * length). */
float
cuv_grid_samples_get_spread (const CuvGridSamples *samples)
{
  float lanes[2][CUV_LANES] = { 0 }, sums[2];

  for (int first = 0; first < COUNT; first += CUV_LANES) {
    CUV_FOR_LANES (lane) {
      const int i = first + lane;
      const float weight = samples->weight[0][i] + samples->weight[1][i];
      const float length = fabsf (samples->weight[0][i] * samples->value[0][i])
          + fabsf (samples->weight[1][i] * samples->value[1][i]);
      const float share = weight / (length + weight + 1e-12f);

      lanes[0][lane] += share * length;
      lanes[1][lane] += share * weight;
    }
  }
  cuv_sum_lanes (lanes, 2, sums);
  return 2 * sums[0] / (sums[1] + 1e-12f);
}

static inline Corners
get_shares (float across, float down)
{
  return ((Corners){ 1, 0, 1, 0 } + (Corners){ -1, 1, -1, 1 } * across)
      * ((Corners){ 1, 1, 0, 0 } + (Corners){ -1, -1, 1, 1 } * down);
}

/* The node at a corner of a cell. A cell has the index of its top left node. */
static inline int
get_node (int cell, int corner, int columns)
{
  return cell + (columns > 1) * (corner % 2) + columns * (corner / 2);
}

void
cuv_grid_fit_pass (
    const CuvGridPass *pass, CuvGridSamples *samples, float (*nodes)[2], float (*support)[2])
{
  const int columns = pass->columns, n_nodes = columns * pass->rows,
            n_cells = n_nodes - columns - (columns > 1);
  const float last_column = (float) (columns - 1), last_row = (float) (pass->rows - 1);
  const float per_cutoff = 1 / (pass->cutoff * pass->cutoff);
  struct {
    Corners value[2], weight[2];
  } cells[CUV_GRID_FIT_MAX_NODES] = { 0 };
  float across[COUNT], down[COUNT], weight[2][COUNT], step[CUV_GRID_FIT_MAX_NODES][2] = { 0 };
  int cell[COUNT];

  for (int i = 0; i < COUNT; i++) {
    const float x = samples->x[i] * last_column, y = samples->y[i] * last_row;
    const float wx = samples->weight[0][i], wy = samples->weight[1][i];
    const float dx = samples->value[0][i], dy = samples->value[1][i];
    const float squared = 2 * (wx * dx * dx + wy * dy * dy) / (wx + wy + 1e-12f);
    const float share = cuv_keep_positive (1 - squared * per_cutoff);

    across[i] = x - (float) (int) x;
    down[i] = y - (float) (int) y;
    cell[i] = (int) ((float) (int) y * (float) columns) + (int) x;
    weight[0][i] = share * share * wx;
    weight[1][i] = share * share * wy;
  }
  for (int i = 0; i < COUNT; i++) {
    const Corners shares = get_shares (across[i], down[i]);

    CUV_UNROLL_EVERYWHERE
    for (int axis = 0; axis < 2; axis++) {
      const Corners own = shares * weight[axis][i];

      cells[cell[i]].weight[axis] += own;
      cells[cell[i]].value[axis] += own * samples->value[axis][i];
    }
  }

  memset (support, 0, n_nodes * sizeof *support);
  for (int i = 0; i < n_cells; i++) {
    CUV_UNROLL_EVERYWHERE
    for (int k = 0; k < 8; k++) {
      step[get_node (i, k / 2, columns)][k % 2] += cells[i].value[k % 2][k / 2];
      support[get_node (i, k / 2, columns)][k % 2] += cells[i].weight[k % 2][k / 2];
    }
  }
  for (int i = 0; i < n_nodes; i++) {
    for (int axis = 0; axis < 2; axis++)
      nodes[i][axis] += step[i][axis] /= support[i][axis] + pass->prior;
  }
  if (!pass->subtracts)
    return;

  for (int i = 0; i < n_cells; i++) {
    CUV_UNROLL_EVERYWHERE
    for (int k = 0; k < 8; k++)
      cells[i].value[k % 2][k / 2] = step[get_node (i, k / 2, columns)][k % 2];
  }
  for (int i = 0; i < COUNT; i++) {
    const Corners shares = get_shares (across[i], down[i]);

    CUV_UNROLL_EVERYWHERE
    for (int axis = 0; axis < 2; axis++) {
      const Corners parts = shares * cells[cell[i]].value[axis];

      samples->value[axis][i] -= (parts[0] + parts[2]) + (parts[1] + parts[3]);
    }
  }
}
