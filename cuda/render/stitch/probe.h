/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures how bright two cameras show the same points. The kernels and the CPU back end share
 * this. */
#pragma once

#include "cuda/common/team.h"
#include "cuda/render/stitch/square.h"

/* A level above this may be clipped, and then says little of the gain. It still counts a little,
 * since large white areas should not come out in different tints. */
#define CUV_PROBE_CLIPPED 250
#define CUV_PROBE_CLIPPED_WEIGHT 0.1f

typedef struct {
  CuvSpot in[2];
  float radius2[2]; /* in each camera, as CuvVignetting has it */
  float weight;     /* 0 for a probe that only fills its batch */
} CuvStitchProbe;

/* The probes that one team measures. All are of one pair of cameras. */
typedef struct {
  int camera[2];
  float side[2]; /* of the square that a probe reads, in each one's frame */
  CuvStitchProbe probe[CUV_TEAM_THREADS];
} CuvProbeBatch;

/* The weighted sums of a batch. Each camera has red, green, blue and the square of green, and the
 * sum of the weights comes last. */
#define CUV_PROBE_CAMERA_SUMS 4
#define CUV_PROBE_SUMS (2 * CUV_PROBE_CAMERA_SUMS + 1)

/* The sums for vignetting.h follow. A probe has three terms: by how much r^2 and r^4 are larger in
 * the second camera, and by how many stops that is darker. The products of two terms are the lower
 * half of their matrix, row by row. */
enum { CUV_FALLOFF_WEIGHT, CUV_FALLOFF_TERMS, CUV_FALLOFF_PRODUCTS = 4, CUV_FALLOFF_SUMS = 10 };
#define CUV_BATCH_SUMS (CUV_PROBE_SUMS + CUV_FALLOFF_SUMS)

typedef struct {
  const CuvProbeBatch *batches;
  float (*sums)[CUV_BATCH_SUMS];            /* pinned memory */
  CuvVignetting vignetting;                 /* the levels are measured as if it were evened out */
  float stops[CUV_MAX_CAMERAS];             /* each camera's gain, as far as it is known */
  CuvStitchSource sources[CUV_MAX_CAMERAS]; /* their matrices give RGB from 0 to 255 */
} CuvProbeArgs;

/* `colors` are as the cameras show them. The weight is Geman-McClure's, since a probe that is far
 * from the current estimate shows two different things. */
CUV_INLINE void
cuv_probe_add_falloff (const CuvProbeArgs *args, const CuvProbeBatch *batch,
    const CuvStitchProbe *probe, float (*colors)[4], float *sums)
{
  const float tolerance = 0.25f, *r2 = probe->radius2, *k = args->vignetting.k;
  const float a = colors[0][1], b = colors[1][1];

  if (!(probe->weight > 0 && fminf (a, b) > 16 && fmaxf (a, b) < CUV_PROBE_CLIPPED - 10
          && fminf (colors[0][CUV_ALPHA], colors[1][CUV_ALPHA]) > 254 && fmaxf (r2[0], r2[1]) < 1))
    return;

  const float terms[3] = { r2[1] - r2[0], r2[1] * r2[1] - r2[0] * r2[0], cuv_log2 (a / b) };
  const float off = (terms[2] - k[0] * terms[0] - k[1] * terms[1] + args->stops[batch->camera[0]]
                        - args->stops[batch->camera[1]])
      / tolerance;
  const float weight = cuv_reciprocal ((1 + off * off) * (1 + off * off));

  sums[CUV_FALLOFF_WEIGHT] += weight;
  CUV_UNROLL
  for (int i = 0; i < 3; i++) {
    sums[CUV_FALLOFF_TERMS + i] += weight * terms[i];
    CUV_UNROLL
    for (int j = 0; j <= i; j++)
      sums[CUV_FALLOFF_PRODUCTS + i * (i + 1) / 2 + j] += weight * terms[i] * terms[j];
  }
}

/* A team measures one batch. */
CUV_STEP void
cuv_stitch_probe (const void *data, int index, int unused)
{
  const CuvProbeArgs *args = (const CuvProbeArgs *) data;
  const CuvProbeBatch *batch = &args->batches[index];
  const float black[3] = { 0, 0, 0 };
  float sums[CUV_BATCH_SUMS] = { 0 };

  CUV_TEAM_FOR (i, CUV_TEAM_THREADS) {
    const CuvStitchProbe *probe = &batch->probe[i];
    float colors[2][4], weight = probe->weight;

    CUV_UNROLL
    for (int k = 0; k < 2; k++) {
      cuv_source_read_square (
          &args->sources[batch->camera[k]], false, probe->in[k], batch->side[k], colors[k]);
      if (fmaxf (fmaxf (colors[k][0], colors[k][1]), colors[k][2]) > CUV_PROBE_CLIPPED)
        weight *= CUV_PROBE_CLIPPED_WEIGHT;
      weight *= colors[k][3] / 255;
    }
    cuv_probe_add_falloff (args, batch, probe, colors, sums + CUV_PROBE_SUMS);
    CUV_UNROLL
    for (int k = 0; k < 2; k++)
      cuv_color_apply_gain (
          colors[k], black, cuv_vignetting_get_gain (args->vignetting, probe->radius2[k]));
    CUV_UNROLL
    for (int k = 0; k < 2 * CUV_PROBE_CAMERA_SUMS; k++) {
      const float *color = colors[k / CUV_PROBE_CAMERA_SUMS];
      const int c = k % CUV_PROBE_CAMERA_SUMS;

      sums[k] += weight * (c < 3 ? color[c] : color[1] * color[1]);
    }
    sums[CUV_PROBE_SUMS - 1] += weight;
  }
  cuv_team_sum (sums, CUV_PROBE_SUMS);
  cuv_team_sum (sums + CUV_PROBE_SUMS, CUV_FALLOFF_SUMS);

  if (cuv_team_is_leader ()) {
    CUV_UNROLL
    for (int k = 0; k < CUV_BATCH_SUMS; k++)
      args->sums[index][k] = sums[k];
  }
}
