/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures how bright two cameras show the same points. The kernels and the CPU back end share
 * this. */
#pragma once

#include "cuda/common/team.h"
#include "cuda/stitch/source.h"

/* A level above this may be clipped, and then says nothing of the gain. */
#define CUV_PROBE_CLIPPED 250

typedef struct {
  CuvSpot in[2];
  float weight; /* 0 for a probe that only fills its batch */
} CuvProbe;

/* The probes that one team measures. All are of one pair of cameras. */
typedef struct {
  int camera[2];
  float side[2]; /* of the square that a probe reads, in each one's frame */
  CuvProbe probe[CUV_TEAM_THREADS];
} CuvProbeBatch;

/* The sums of a batch: R, G and B of each camera, weighted, and then the weights. */
#define CUV_PROBE_SUMS 7

typedef struct {
  const CuvProbeBatch *batches;
  float (*sums)[CUV_PROBE_SUMS];            /* pinned memory */
  CuvStitchSource sources[CUV_MAX_CAMERAS]; /* their matrices give RGB from 0 to 255 */
} CuvProbeArgs;

CUV_INLINE void
cuv_stitch_probe (const CuvProbeArgs *args, int index)
{
  const CuvProbeBatch *batch = &args->batches[index];
  float sums[CUV_PROBE_SUMS] = { 0 };

  CUV_TEAM_FOR (i, CUV_TEAM_THREADS) {
    const CuvProbe *probe = &batch->probe[i];
    float colors[2][4], weight = probe->weight;

    CUV_UNROLL
    for (int k = 0; k < 2; k++) {
      cuv_source_read_square (
          &args->sources[batch->camera[k]], probe->in[k], batch->side[k], colors[k]);
      if (fmaxf (fmaxf (colors[k][0], colors[k][1]), colors[k][2]) > CUV_PROBE_CLIPPED)
        weight = 0;
      weight *= colors[k][3] / 255;
    }
    CUV_UNROLL
    for (int k = 0; k < 6; k++)
      sums[k] += weight * colors[k / 3][k % 3];
    sums[6] += weight;
  }
  cuv_team_sum (sums, CUV_PROBE_SUMS);

  if (cuv_team_is_leader ()) {
    CUV_UNROLL
    for (int k = 0; k < CUV_PROBE_SUMS; k++)
      args->sums[index][k] = sums[k];
  }
}
