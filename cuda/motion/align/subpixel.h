/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The last step of patch.h: refines a patch's offset by Lucas-Kanade iterations (Lucas and Kanade,
 * 1981), and estimates its precision in each direction. Gain and bias are projected out of the
 * gradients, as in Hager and Belhumeur (1998), so brightness and contrast have no effect. */
#pragma once

#include "cuda/motion/align/peak.h"

#define CUV_PATCH_STEPS 3

/* Sets `field` to the patch's gradients, minus their projection onto a constant and onto the
 * patch's intensities. Returns the zero-mean normalised correlation of the two images' intensities,
 * and sets *gain to the norm of the frame's after subtracting their mean. */
CUV_INLINE float
cuv_patch_project_gradients (CuvPatchMemory *memory, int left, int top, float *gain)
{
  enum { N, A, B, X, Y, AA, AB, BB, AX, AY, SUMS };
  /* Centring the intensities reduces the rounding error of their squares. */
  const float middle = 128;
  float s[SUMS] = { 0 };

  CUV_TEAM_FOR (i, CUV_PATCH_SAMPLES) {
    const int x = i % CUV_PATCH_SIZE, y = i / CUV_PATCH_SIZE;
    const CuvGradientSample p = cuv_patch_gradient (memory, x, y);
    const CuvGradientSample q = cuv_window_gradient (memory, left + x, top + y);
    const float a = p.value - middle, b = q.value - middle;
    const float terms[SUMS] = { 1, a, b, p.dx, p.dy, a * a, a * b, b * b, a * p.dx, a * p.dy };

    CUV_UNROLL
    for (int k = 0; k < SUMS; k++)
      s[k] += p.present && q.present ? terms[k] : 0;
  }
  cuv_team_sum (s, SUMS);

  const float mean_a = s[A] / s[N], mean_b = s[B] / s[N];
  const float aa = s[AA] - s[A] * mean_a, bb = s[BB] - s[B] * mean_b;
  const float slope_x = (s[AX] - s[X] * mean_a) / aa, slope_y = (s[AY] - s[Y] * mean_a) / aa;
  const float scale = 1 / sqrtf (aa);

  CUV_TEAM_FOR (i, CUV_PATCH_SAMPLES) {
    const int x = i % CUV_PATCH_SIZE, y = i / CUV_PATCH_SIZE;
    const CuvGradientSample p = cuv_patch_gradient (memory, x, y);
    const bool used = p.present && cuv_window_gradient (memory, left + x, top + y).present;
    const float a = p.value - middle - mean_a;

    memory->field[0][y][x] = used ? (p.dx - s[X] / s[N] - slope_x * a) * scale : 0;
    memory->field[1][y][x] = used ? (p.dy - s[Y] / s[N] - slope_y * a) * scale : 0;
  }
  *gain = sqrtf (bb);
  return (s[AB] - s[A] * mean_b) * scale / *gain;
}

/* Returns the structure tensor, for intensities scaled to a norm of 1. It multiplies the
 * reference's gradients by the frame's, so noise that is in only one image averages out. */
CUV_INLINE CuvEllipse
cuv_patch_measure_structure (const CuvPatchMemory *memory, int left, int top, float gain)
{
  float s[3] = { 0 };

  CUV_TEAM_FOR (i, CUV_PATCH_SAMPLES) {
    const int x = i % CUV_PATCH_SIZE, y = i / CUV_PATCH_SIZE;
    const CuvGradientSample q = cuv_window_gradient (memory, left + x, top + y);

    s[0] += memory->field[0][y][x] * q.dx;
    s[1] += (memory->field[0][y][x] * q.dy + memory->field[1][y][x] * q.dx) / 2;
    s[2] += memory->field[1][y][x] * q.dy;
  }
  cuv_team_sum (s, 3);

  const CuvJacobian tensor = { s[0] / gain, s[1] / gain, s[1] / gain, s[2] / gain };
  CuvEllipse structure = cuv_jacobian_get_ellipse (tensor);
  structure.major = s[0] + s[2] > 0 ? structure.major : NAN;
  structure.minor = fmaxf (structure.minor, 0);
  return structure;
}

/* Returns the centroid of the gradient energy, which is where the offset was really measured. Using
 * the patch's centre instead would constrain the motion where there is no texture. */
CUV_INLINE CuvPatchPoint
cuv_patch_find_centroid (const CuvPatchMemory *memory)
{
  float s[3] = { 0 };

  CUV_TEAM_FOR (i, CUV_PATCH_SAMPLES) {
    const int x = i % CUV_PATCH_SIZE, y = i / CUV_PATCH_SIZE;
    const float dx = memory->field[0][y][x], dy = memory->field[1][y][x],
                energy = dx * dx + dy * dy;

    s[0] += energy;
    s[1] += energy * cuv_patch_position (x, CUV_PATCH_SIZE);
    s[2] += energy * cuv_patch_position (y, CUV_PATCH_SIZE);
  }
  cuv_team_sum (s, 3);

  const CuvPatchPoint centroid = { s[1] / s[0], s[2] / s[0] };
  return centroid;
}

/* Returns the fraction to add to the integer offset. */
CUV_INLINE CuvPatchPoint
cuv_patch_refine (const CuvPatchArgs *args, const CuvPatchGrid *grid, const CuvPatchMemory *memory,
    int left, int top, CuvEllipse structure, float gain)
{
  CuvPatchPoint fraction = { 0, 0 };
  const CuvJacobian inverse = cuv_patch_invert_structure (structure);

  for (int step = 0; step < CUV_PATCH_STEPS; step++) {
    float s[2] = { 0 };

    CUV_TEAM_FOR (i, CUV_PATCH_SAMPLES) {
      const int x = i % CUV_PATCH_SIZE, y = i / CUV_PATCH_SIZE;
      const float moved = step == 0 ? NAN
                                    : cuv_patch_read_frame (args, grid,
                                        cuv_patch_position (left + x, CUV_WINDOW_SIZE) + fraction.x,
                                        cuv_patch_position (top + y, CUV_WINDOW_SIZE) + fraction.y);
      const float value = isnan (moved) ? memory->window[top + y + 1][left + x + 1] : moved;

      if (!isnan (value)) {
        s[0] += memory->field[0][y][x] * value;
        s[1] += memory->field[1][y][x] * value;
      }
    }
    cuv_team_sum (s, 2);
    fraction.x -= (inverse.xx * s[0] + inverse.xy * s[1]) / gain;
    fraction.y -= (inverse.yx * s[0] + inverse.yy * s[1]) / gain;
  }
  return fraction;
}

CUV_INLINE CuvPatchPeak
cuv_patch_align_intensities (
    const CuvPatchArgs *args, const CuvPatchGrid *grid, CuvPatchMemory *memory, int left, int top)
{
  CuvPatchPeak peak;
  float gain;

  peak.correlation = cuv_patch_project_gradients (memory, left, top, &gain);
  peak.structure = cuv_patch_measure_structure (memory, left, top, gain);
  peak.fraction = cuv_patch_refine (args, grid, memory, left, top, peak.structure, gain);
  return peak;
}

/* Across spectra the intensities are unrelated, so this fits a paraboloid to the correlations. */
CUV_INLINE CuvPatchPeak
cuv_patch_interpolate_peak (const CuvPatchMemory *memory, int left, int top)
{
  const int row = CUV_PATCH_OFFSETS;
  const float *c = &memory->correlation[top * row + left];
  const float mixed = (c[row - 1] + c[1 - row] - c[row + 1] - c[-row - 1]) / 4;
  const CuvJacobian curvature = { 2 * c[0] - c[1] - c[-1], mixed, mixed,
    2 * c[0] - c[row] - c[-row] };
  const float dx = (c[1] - c[-1]) / 2, dy = (c[row] - c[-row]) / 2;
  CuvPatchPeak peak = { { 0, 0 }, cuv_jacobian_get_ellipse (curvature), c[0] };

  peak.structure.minor = fmaxf (peak.structure.minor, 0);

  const CuvJacobian inverse = cuv_patch_invert_structure (peak.structure);

  peak.fraction.x = inverse.xx * dx + inverse.xy * dy;
  peak.fraction.y = inverse.yx * dx + inverse.yy * dy;
  return peak;
}

/* Sets a patch's `point` and `isotropy`, given its best integer offset. FALSE if the refinement
 * diverges, by moving 1.5 samples or more. */
CUV_INLINE bool
cuv_patch_locate (const CuvPatchArgs *args, const CuvPatchGrid *grid, CuvPatchMemory *memory,
    int left, int top, CuvPatch *patch)
{
  const CuvPatchPeak peak = args->across_spectra
      ? cuv_patch_interpolate_peak (memory, left, top)
      : cuv_patch_align_intensities (args, grid, memory, left, top);
  const CuvPatchPoint centroid = cuv_patch_find_centroid (memory);
  const CuvPatchPoint origin = cuv_patch_to_reference (grid, centroid.x, centroid.y);
  const CuvProjected found = cuv_patch_to_frame (args, grid,
      centroid.x + (float) (left - CUV_PATCH_MAX_OFFSET) + peak.fraction.x,
      centroid.y + (float) (top - CUV_PATCH_MAX_OFFSET) + peak.fraction.y);
  const CuvPatchPoint in_frame = { found.x, found.y };

  return cuv_patch_set_point (patch, peak, grid->basis, in_frame, origin)
      && fabsf (peak.fraction.x) < 1.5f && fabsf (peak.fraction.y) < 1.5f;
}
