/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The second step of patch.h: finds a patch's best integer offset by correlating normalised
 * gradient fields (Haber and Modersitzki, 2006). They keep an edge's direction and little of its
 * contrast, so they tolerate changes of lighting, even from day to night. Unlike the paper's
 * measure, the product is not squared: an edge must keep its polarity. Across spectra it need not,
 * and the gradients' angles are doubled, as in correlate/field.h. */
#pragma once

#include "cuda/motion/align/grid.h"

/* The share of a patch's samples that must be present in both images. */
#define CUV_PATCH_MIN_PRESENT 0.6f

/* Times the squared offset in samples, this is subtracted from the correlation. On an edge or a
 * repeating pattern, the nearest of several equally good offsets then wins. */
#define CUV_PATCH_OFFSET_PENALTY 0.002f

/* Finds each image's mean gradient magnitude. FALSE if too little of the patch is present. */
CUV_INLINE bool
cuv_patch_measure_contrast (const CuvPatchMemory *memory, float *reference, float *frame)
{
  float sums[3] = { 0 };

  CUV_TEAM_FOR (i, CUV_PATCH_SAMPLES) {
    const int x = i % CUV_PATCH_SIZE, y = i / CUV_PATCH_SIZE;
    const CuvGradientSample a = cuv_patch_gradient (memory, x, y);
    const CuvGradientSample b =
        cuv_window_gradient (memory, x + CUV_PATCH_MAX_OFFSET, y + CUV_PATCH_MAX_OFFSET);

    if (a.present && b.present) {
      sums[0] += 1;
      sums[1] += sqrtf (a.dx * a.dx + a.dy * a.dy);
      sums[2] += sqrtf (b.dx * b.dx + b.dy * b.dy);
    }
  }
  cuv_team_sum (sums, 3);
  *reference = sums[1] / sums[0];
  *frame = sums[2] / sums[0];
  return sums[0] >= CUV_PATCH_MIN_PRESENT * CUV_PATCH_SAMPLES;
}

/* Scales gradients well above `contrast` to a length near 1, and those well below it to near 0. */
CUV_INLINE CuvPatchPoint
cuv_gradient_normalize (CuvGradientSample gradient, float contrast, bool ignores_polarity)
{
  const float scale =
      1 / sqrtf (gradient.dx * gradient.dx + gradient.dy * gradient.dy + contrast * contrast);
  const float x = gradient.dx * scale, y = gradient.dy * scale;
  const CuvPatchPoint field = { ignores_polarity ? x * x - y * y : x,
    ignores_polarity ? 2 * x * y : y };

  return field;
}

/* Makes both normalised gradient fields, and returns the sum of squares of the patch's. */
CUV_INLINE float
cuv_patch_make_fields (
    CuvPatchMemory *memory, float reference_contrast, float frame_contrast, bool ignores_polarity)
{
  float energy = 0;

  CUV_TEAM_FOR (i, CUV_PATCH_SAMPLES) {
    const int x = i % CUV_PATCH_SIZE, y = i / CUV_PATCH_SIZE;
    const CuvPatchPoint field = cuv_gradient_normalize (
        cuv_patch_gradient (memory, x, y), reference_contrast, ignores_polarity);

    memory->field[0][y][x] = field.x;
    memory->field[1][y][x] = field.y;
    energy += field.x * field.x + field.y * field.y;
  }
  CUV_TEAM_FOR (i, CUV_WINDOW_SIZE * CUV_WINDOW_SIZE) {
    const int x = i % CUV_WINDOW_SIZE, y = i / CUV_WINDOW_SIZE;
    const CuvPatchPoint field = cuv_gradient_normalize (
        cuv_window_gradient (memory, x, y), frame_contrast, ignores_polarity);

    memory->window_field[0][y][x] = field.x;
    memory->window_field[1][y][x] = field.y;
  }
  cuv_team_sum (&energy, 1);
  return energy;
}

/* Four independent sums let a CPU vectorise the loop, and a GPU hide its latency. */
CUV_INLINE float
cuv_patch_correlate (const CuvPatchMemory *memory, int left, int top, float patch_energy)
{
  float product[4] = { 0 }, energy[4] = { 0 };

  for (int axis = 0; axis < 2; axis++) {
    for (int y = 0; y < CUV_PATCH_SIZE; y++) {
      const float *a = memory->field[axis][y], *b = &memory->window_field[axis][top + y][left];

      CUV_UNROLL
      for (int x = 0; x < CUV_PATCH_SIZE; x += 4) {
        CUV_UNROLL
        for (int k = 0; k < 4; k++) {
          product[k] += a[x + k] * b[x + k];
          energy[k] += b[x + k] * b[x + k];
        }
      }
    }
  }
  return (product[0] + product[1] + product[2] + product[3])
      / sqrtf (patch_energy * (energy[0] + energy[1] + energy[2] + energy[3]) + 1);
}

/* Returns the index of the best offset, counted row by row. */
CUV_INLINE int
cuv_patch_search (CuvPatchMemory *memory, float patch_energy)
{
  float best_score = -2;
  int best = 0;

  CUV_TEAM_FOR (i, CUV_PATCH_OFFSETS * CUV_PATCH_OFFSETS) {
    memory->correlation[i] =
        cuv_patch_correlate (memory, i % CUV_PATCH_OFFSETS, i / CUV_PATCH_OFFSETS, patch_energy);
  }
  cuv_team_barrier ();

  CUV_UNROLL
  for (int i = 0; i < CUV_PATCH_OFFSETS * CUV_PATCH_OFFSETS; i++) {
    const int x = i % CUV_PATCH_OFFSETS - CUV_PATCH_MAX_OFFSET;
    const int y = i / CUV_PATCH_OFFSETS - CUV_PATCH_MAX_OFFSET;
    const float score = memory->correlation[i] - CUV_PATCH_OFFSET_PENALTY * (float) (x * x + y * y);

    best = score > best_score ? i : best;
    best_score = score > best_score ? score : best_score;
  }
  return best;
}
