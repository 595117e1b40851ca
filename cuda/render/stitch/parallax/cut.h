/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the cheapest seam from a join's top to its bottom, by dynamic programming (Efros and
 * Freeman, SIGGRAPH 2001). A seam that has to move does so at once, since any position between the
 * old and the new might cut what it avoids.
 *
 * The rows depend on each other, so one team does it all, and its time is that of one row's
 * instructions times the rows. */
#pragma once

#include <stdlib.h>

#include "cuda/render/stitch/parallax/join.h"

/* The most columns by which the seam moves from one row to the next. */
#define CUV_CUT_SLOPE 3

/* The total of the columns beyond the window. */
#define CUV_CUT_BARRED (1 << 30)

/* Totals are whole numbers of CUV_COST_UNIT, shifted left by this many bits. Those then hold an
 * index, so that one minimum gives both. */
#define CUV_CUT_INDEX_BITS 3

typedef struct __attribute__ ((aligned (16))) {
  uint8_t bytes[16];
} CuvCostChunk;

typedef struct {
  /* Each cell's cost. The step to the column of the row before, plus CUV_CUT_SLOPE, replaces it. */
  union {
    uint8_t cells[CUV_CUT_ROWS][CUV_CUT_COLUMNS];
    CuvCostChunk chunks[CUV_CUT_ROWS * CUV_CUT_COLUMNS / 16];
  } table;
  int totals[2][CUV_CUT_COLUMNS + 2 * CUV_CUT_SLOPE]; /* of this row and the one before */
  uint8_t seam[CUV_CUT_ROWS];
} CuvCutMemory;

/* `lengths` are those of the steps by 0 to CUV_CUT_SLOPE columns, in quarters of a row. */
CUV_INLINE void
cuv_cut_advance (int row, int columns, const int *lengths, CuvCutMemory *memory)
{
  const int *before = memory->totals[(row + 1) & 1], index_mask = (1 << CUV_CUT_INDEX_BITS) - 1;

  CUV_TEAM_FOR (column, columns) {
    const int root = memory->table.cells[row][column], cost = root * root << CUV_CUT_INDEX_BITS;
    int least = CUV_CUT_BARRED;

    CUV_UNROLL_EVERYWHERE
    for (int i = 0; i <= 2 * CUV_CUT_SLOPE; i++) {
      const int total = before[column + i] + (cost * lengths[abs (i - CUV_CUT_SLOPE)] + i);

      least = total < least ? total : least;
    }
    memory->totals[row & 1][CUV_CUT_SLOPE + column] = least & ~index_mask;
    memory->table.cells[row][column] = (uint8_t) (least & index_mask);
  }
  cuv_team_barrier ();
}

CUV_INLINE void
cuv_cut_trace_back (int rows, CuvCutMemory *memory)
{
  const int *totals = memory->totals[(rows - 1) & 1] + CUV_CUT_SLOPE;
  int least = CUV_CUT_BARRED, column = 0;

  CUV_UNROLL
  for (int i = 0; i < CUV_CUT_COLUMNS; i++) {
    column = totals[i] < least ? i : column;
    least = totals[i] < least ? totals[i] : least;
  }
  for (int row = rows - 1; row >= 0; row--) {
    memory->seam[row] = (uint8_t) column;
    column += memory->table.cells[row][column] - CUV_CUT_SLOPE;
  }
}

/* The slow seam follows the seam's mean over the rows around, and ends exactly on it. */
CUV_INLINE float
cuv_cut_follow (const CuvJoinArgs *args, const CuvJoin *join, int row, const uint8_t *seam)
{
  const int reach = 8;
  const float half_life = 0.15f, near = 0.25f;
  float mean = 0;

  CUV_UNROLL
  for (int y = -reach; y <= reach; y++)
    mean += (float) seam[cuv_clamp (row + y, 0, join->cells.height - 1)] / (float) (2 * reach + 1);
  if (args->is_first_frame || fabsf (mean - join->slow_seam[row]) < near)
    return mean;
  return mean + (join->slow_seam[row] - mean) * cuv_exp2 (-args->seconds / half_life);
}

/* A team cuts one join. */
CUV_STEP void
cuv_join_cut (const void *data, int index, int unused)
{
  const CuvJoinArgs *args = (const CuvJoinArgs *) data;
  const CuvJoin *join = &args->joins[index];
  CUV_SHARED CuvCutMemory memory;
  int lengths[CUV_CUT_SLOPE + 1];

  CUV_WAIT_FOR_PREVIOUS_STEP ();

  const CuvSize cells = join->cells;
  const CuvCostChunk *costs = (const CuvCostChunk *) join->costs;

  CUV_TEAM_FOR (i, CUV_TEAM_THREADS) {
    CUV_UNROLL
    for (int first = 0; first < CUV_CUT_ROWS * CUV_CUT_COLUMNS / 16; first += CUV_TEAM_THREADS) {
      if (first + i < cells.height * CUV_CUT_COLUMNS / 16)
        memory.table.chunks[first + i] = costs[first + i];
    }
  }
  CUV_UNROLL
  for (int i = 0; i <= CUV_CUT_SLOPE; i++) {
    lengths[i] = cuv_clamp (
        cuv_round (4 * cuv_length (1, (float) i * join->cell_size.x / join->cell_size.y)), 4 + i,
        7 + i);
  }
  CUV_TEAM_FOR (i, CUV_CUT_COLUMNS + 2 * CUV_CUT_SLOPE) {
    memory.totals[0][i] = memory.totals[1][i] =
        i < CUV_CUT_SLOPE || i >= CUV_CUT_SLOPE + cells.width ? CUV_CUT_BARRED : 0;
  }
  cuv_team_barrier ();

  for (int row = 0; row < cells.height; row++)
    cuv_cut_advance (row, cells.width, lengths, &memory);
  if (cuv_team_is_leader ())
    cuv_cut_trace_back (cells.height, &memory);
  cuv_team_barrier ();

  CUV_TEAM_FOR (row, cells.height) {
    join->seam[row] = memory.seam[row];
    join->slow_seam[row] = cuv_cut_follow (args, join, row, memory.seam);
  }
}
