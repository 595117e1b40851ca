/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bins a camera's frame: each square of samples becomes one, their mean. A camera that the output
 * shrinks much is read from that copy, at a scale near 1 and so by the tuned kernels. The kernels
 * and the CPU back end share this. */
#pragma once

#include "cuda/common/sample.h"
#include "cuda/common/step.h"
#include "cuda/geometry/cameras.h"

#define CUV_MAX_BINNING 16

/* A thread makes this many samples of a column, of the first channel or of both others. */
#define CUV_BIN_THREADS 128
#define CUV_BIN_ROWS 4

typedef struct {
  CuvChannel from[3];
  uint8_t *to[3]; /* planes whose rows are `pitch` apart */
  int pitch;
  uint8_t side, n_channels, shift;
  bool is_wide;
} CuvBinJob;

typedef struct {
  CuvBinJob jobs[CUV_MAX_CAMERAS];
  int rows_of_blocks; /* for each job */
} CuvBinArgs;

/* `side` and `is_wide` are the job's, and `is_inside` says that no square leaves the channel. As
 * constants, they let all of a thread's loads be in flight together. */
CUV_INLINE void
cuv_bin_column (const CuvBinJob *job, int c, int x, int top, int side, bool is_wide, bool is_inside)
{
  const CuvChannel *from = &job->from[c];
  const uint32_t count = side * side;
  uint32_t sums[CUV_BIN_ROWS] = { 0 };

  for (int j = 0; j < side; j++) {
    for (int i = 0; i < side; i++) {
      CUV_UNROLL
      for (int row = 0; row < CUV_BIN_ROWS; row++) {
        const int u = x * side + i, v = (top + row) * side + j;
        const uint8_t *sample = is_inside
            ? cuv_sample_address (from, u, v)
            : cuv_sample_address (
                from, cuv_clamp (u, 0, from->width - 1), cuv_clamp (v, 0, from->height - 1));

        sums[row] += is_wide ? *(const uint16_t *) sample >> job->shift : *sample;
      }
    }
  }
  CUV_UNROLL
  for (int row = 0; row < CUV_BIN_ROWS; row++) {
    /* Ties go up and down in turn, or the picture would brighten. */
    const uint32_t mean = (sums[row] + (count - ((x + row) & 1)) / 2) / count;
    uint8_t *to = job->to[c] + ((uint32_t) (top + row) * job->pitch + (x << is_wide));

    if (!is_inside && (top + row) * side >= from->height)
      break;
    if (is_wide)
      *(uint16_t *) to = (uint16_t) (mean << job->shift);
    else
      *to = (uint8_t) mean;
  }
}

CUV_INLINE void
cuv_bin_channel (const CuvBinJob *job, int c, int x, int top)
{
  const CuvChannel *from = &job->from[c];
  const int side = job->side;

  if (x * side >= from->width || top * side >= from->height)
    return;
  if ((x + 1) * side > from->width || (top + CUV_BIN_ROWS) * side > from->height)
    cuv_bin_column (job, c, x, top, side, job->is_wide, false);
  else if (job->is_wide)
    cuv_bin_column (job, c, x, top, side, true, true);
  else if (side == 2)
    cuv_bin_column (job, c, x, top, 2, false, true);
  else if (side == 3)
    cuv_bin_column (job, c, x, top, 3, false, true);
  else if (side == 4)
    cuv_bin_column (job, c, x, top, 4, false, true);
  else
    cuv_bin_column (job, c, x, top, side, false, true);
}

/* Each job has two sets of rows of blocks: for its first channel, and for the others. */
CUV_STEP void
cuv_stitch_bin (const void *data, int block_x, int block_y)
{
  const CuvBinArgs *args = (const CuvBinArgs *) data;
  const int set = block_y / args->rows_of_blocks;
  const CuvBinJob *job = &args->jobs[set / 2];

  CUV_FOR_THREADS (thread, CUV_BIN_THREADS) {
    for (int c = set % 2; c < (set % 2 ? job->n_channels : 1); c++) {
      cuv_bin_channel (job, c, block_x * CUV_BIN_THREADS + thread,
          block_y % args->rows_of_blocks * CUV_BIN_ROWS);
    }
  }
}
