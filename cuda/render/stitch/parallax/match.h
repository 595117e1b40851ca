/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures the disparity in a patch around each node of a join.
 *
 * An exhaustive search at half the resolution compares the directions of the gradients (orientation
 * correlation: Fitch, Kadyrov, Christmas and Kittler, BMVC 2002), which needs no equal exposure.
 * Lucas-Kanade steps then refine its result. A patch whose pictures have not changed keeps its
 * measurement, so noise moves nothing. */
#pragma once

#include "cuda/render/stitch/parallax/join.h"

/* The search, in samples of half the resolution: its patch, and its shifts on each axis. A thread
 * tries CUV_SEARCH_RUN shifts that lie side by side. */
#define CUV_SEARCH_PATCH 10
#define CUV_SEARCH_RUN 3
#define CUV_SEARCH_COLUMNS 27
#define CUV_SEARCH_ROWS 13
#define CUV_SEARCH_WIDTH (CUV_SEARCH_PATCH + CUV_SEARCH_COLUMNS - 1)
#define CUV_SEARCH_HEIGHT (CUV_SEARCH_PATCH + CUV_SEARCH_ROWS - 1)
#define CUV_SEARCH_RUNS (CUV_SEARCH_COLUMNS / CUV_SEARCH_RUN * CUV_SEARCH_ROWS)

/* A shift loses this share of its score for each of those samples from the prediction. */
#define CUV_SEARCH_PENALTY 0.015f

#define CUV_REFINE_PATCH 16
#define CUV_REFINE_STEPS 3

/* A patch's certainty rises from none to all between these correlations. */
#define CUV_MIN_CORRELATION 0.6f
#define CUV_FULL_CORRELATION 0.95f

/* The squared gradient that noise alone may give. */
#define CUV_NOISE_GRADIENT 0.5f

/* A gradient of this many levels for each sample counts half. */
#define CUV_FAINT_GRADIENT 2.0f

/* A block of 4 x 4 samples has changed if its mean has, by this many levels. */
#define CUV_CHANGED_LEVELS 5.0f

typedef struct {
  float halved[(CUV_SEARCH_WIDTH + 2) * (CUV_SEARCH_HEIGHT + 2)];
  CuvSpot patch[CUV_SEARCH_PATCH * CUV_SEARCH_PATCH];
  CuvSpot window[CUV_SEARCH_WIDTH * CUV_SEARCH_HEIGHT];
  struct {
    float score;
    int shift;
  } best[CUV_SEARCH_RUNS];
} CuvSearchMemory;

typedef struct {
  int x, y;
} CuvSampleIndex;

/* The mean of a square of samples from a corner on. It is negative if any of them is. */
CUV_INLINE float
cuv_strip_get_mean (const CuvJoin *join, int which, int left, int top, int side)
{
  float sum = 0;
  int signs = 0;

  CUV_UNROLL
  for (int i = 0; i < side * side; i++) {
    const float luma = cuv_strip_get_luma (join, which, left + i % side, top + i / side);

    sum += luma;
    signs |= cuv_float_bits (luma);
  }
  return signs < 0 ? -1 : sum / (float) (side * side);
}

/* Compares both cameras' patches with their signature, and renews that if they differ. */
CUV_INLINE bool
cuv_patch_notice_change (const CuvJoin *join, int node, CuvSampleIndex centre, bool is_forced)
{
  const int side = CUV_REFINE_PATCH / 4;
  CUV_SHARED float means[CUV_SIGNATURE_SIZE];
  float *signature = join->signatures[node];
  bool differs = is_forced;

  CUV_TEAM_FOR (i, CUV_SIGNATURE_SIZE) {
    means[i] = cuv_strip_get_mean (
        join, i / 16, centre.x + (i % 4 - 2) * side, centre.y + (i / 4 % 4 - 2) * side, side);
    differs = differs || fabsf (means[i] - signature[i]) > CUV_CHANGED_LEVELS;
  }
  differs = cuv_team_any (differs);
  CUV_TEAM_FOR (i, differs ? CUV_SIGNATURE_SIZE : 0)
    signature[i] = means[i];
  return differs;
}

/* Gives a rectangle of gradients at half the resolution, each with a length of up to 1. Returns
 * whether any is strong. It is a barrier. */
CUV_INLINE bool
cuv_search_load (const CuvJoin *join, int which, CuvSampleIndex centre, int width, int height,
    float *halved, CuvSpot *gradients)
{
  const int pitch = width + 2;
  bool is_strong = false;

  CUV_TEAM_FOR (i, pitch * (height + 2)) {
    halved[i] = cuv_strip_get_mean (join, which, centre.x + 2 * (i % pitch) - pitch,
        centre.y + 2 * (i / pitch) - height - 2, 2);
  }
  cuv_team_barrier ();
  CUV_TEAM_FOR (i, width * height) {
    const float *at = halved + ((i / width + 1) * pitch + i % width + 1);
    const float x = at[1] - at[-1], y = at[pitch] - at[-pitch], faint = 2 * CUV_FAINT_GRADIENT;
    const bool is_shown = (cuv_float_bits (at[1]) | cuv_float_bits (at[-1])
                              | cuv_float_bits (at[pitch]) | cuv_float_bits (at[-pitch]))
        >= 0;
    const float scale = is_shown ? cuv_reciprocal (sqrtf (x * x + y * y + faint * faint)) : 0;

    gradients[i].x = scale * x;
    gradients[i].y = scale * y;
    is_strong |= is_shown && x * x + y * y > faint * faint;
  }
  return cuv_team_any (is_strong);
}

/* Tries one run of shifts. Of two that fit alike, the one nearer to the prediction wins. */
CUV_INLINE void
cuv_search_run (CuvSearchMemory *memory, int run)
{
  const int runs_in_row = CUV_SEARCH_COLUMNS / CUV_SEARCH_RUN;
  const int left = run % runs_in_row * CUV_SEARCH_RUN, top = run / runs_in_row;
  float sums[CUV_SEARCH_RUN] = { 0 }, best = -INFINITY;

  for (int y = 0; y < CUV_SEARCH_PATCH; y++) {
    const CuvSpot *own = memory->patch + (ptrdiff_t) y * CUV_SEARCH_PATCH;
    const CuvSpot *other = memory->window + ((top + y) * CUV_SEARCH_WIDTH + left);

    CUV_UNROLL_EVERYWHERE
    for (int i = 0; i < CUV_SEARCH_PATCH * CUV_SEARCH_RUN; i++) {
      const int x = i / CUV_SEARCH_RUN, k = i % CUV_SEARCH_RUN;

      sums[k] += own[x].x * other[x + k].x + own[x].y * other[x + k].y;
    }
  }
  CUV_UNROLL
  for (int k = 0; k < CUV_SEARCH_RUN; k++) {
    const int x = left + k - CUV_SEARCH_COLUMNS / 2, y = top - CUV_SEARCH_ROWS / 2;
    const float score = sums[k] * (1 - CUV_SEARCH_PENALTY * cuv_length ((float) x, (float) y));

    if (score > best) {
      memory->best[run].score = best = score;
      memory->best[run].shift = top * CUV_SEARCH_COLUMNS + left + k;
    }
  }
}

/* Improves `disparity`, which is a prediction. FALSE if either camera shows no detail there. */
CUV_INLINE bool
cuv_patch_search (const CuvJoin *join, CuvSampleIndex centre, CuvSpot *disparity)
{
  const CuvSampleIndex predicted = { centre.x + cuv_round (disparity->x),
    centre.y + cuv_round (disparity->y) };
  CUV_SHARED CuvSearchMemory memory;
  int best = 0;

  if (!cuv_search_load (
          join, 0, centre, CUV_SEARCH_PATCH, CUV_SEARCH_PATCH, memory.halved, memory.patch)
      || !cuv_search_load (
          join, 1, predicted, CUV_SEARCH_WIDTH, CUV_SEARCH_HEIGHT, memory.halved, memory.window))
    return false;

  /* Only what both show at the prediction counts, or a shift would gain by widening the overlap. */
  CUV_TEAM_FOR (i, CUV_SEARCH_PATCH * CUV_SEARCH_PATCH) {
    const int x = i % CUV_SEARCH_PATCH + CUV_SEARCH_COLUMNS / 2;
    const CuvSpot other =
        memory.window[(i / CUV_SEARCH_PATCH + CUV_SEARCH_ROWS / 2) * CUV_SEARCH_WIDTH + x];

    if (other.x == 0 && other.y == 0)
      memory.patch[i] = other;
  }
  cuv_team_barrier ();
  CUV_TEAM_FOR (run, CUV_SEARCH_RUNS)
    cuv_search_run (&memory, run);
  cuv_team_barrier ();

  float most = -INFINITY;

  CUV_UNROLL
  for (int run = 0; run < CUV_SEARCH_RUNS; run++) {
    best = memory.best[run].score > most ? run : best;
    most = memory.best[run].score > most ? memory.best[run].score : most;
  }

  const int shift = memory.best[best].shift;
  const int x = shift % CUV_SEARCH_COLUMNS - CUV_SEARCH_COLUMNS / 2;
  const int y = shift / CUV_SEARCH_COLUMNS - CUV_SEARCH_ROWS / 2;

  disparity->x = (float) (predicted.x - centre.x + 2 * x);
  disparity->y = (float) (predicted.y - centre.y + 2 * y);
  return true;
}

/* Takes one step, with gain and bias left free, and sets the patch's certainty. */
CUV_INLINE void
cuv_patch_refine (const CuvJoin *join, CuvSampleIndex centre, CuvJoinPatch *patch)
{
  enum { N, A, B, X, Y, AA, AB, BB, XX, XY, YY, XA, YA, XB, YB, SUMS };
  const int side = CUV_REFINE_PATCH;
  float s[SUMS] = { 0 };

  CUV_TEAM_FOR (i, side * side) {
    const int x = centre.x + i % side - side / 2, y = centre.y + i / side - side / 2;
    const CuvSpot other = { (float) x + patch->disparity.x, (float) y + patch->disparity.y };
    const float own = cuv_strip_get_luma (join, 0, x, y),
                seen = cuv_strip_read_luma (join, 1, other);
    const float left = cuv_strip_get_luma (join, 0, x - 1, y);
    const float right = cuv_strip_get_luma (join, 0, x + 1, y);
    const float above = cuv_strip_get_luma (join, 0, x, y - 1);
    const float below = cuv_strip_get_luma (join, 0, x, y + 1);

    if ((cuv_float_bits (own) | cuv_float_bits (seen) | cuv_float_bits (left)
            | cuv_float_bits (right) | cuv_float_bits (above) | cuv_float_bits (below))
        < 0)
      continue;

    /* Centring the intensities reduces the rounding error of their squares. */
    const float a = own - 128, b = seen - 128, dx = (right - left) / 2, dy = (below - above) / 2;
    const float terms[SUMS] = { 1, a, b, dx, dy, a * a, a * b, b * b, dx * dx, dx * dy, dy * dy,
      dx * a, dy * a, dx * b, dy * b };

    CUV_UNROLL_EVERYWHERE
    for (int k = 0; k < SUMS; k++)
      s[k] += terms[k];
  }
  cuv_team_sum (s, SUMS);

  const float per_sample = 1 / (s[N] + 1e-3f), a = s[A] * per_sample, b = s[B] * per_sample;
  const float aa = fabsf (s[AA] - s[A] * a) + 1, bb = fabsf (s[BB] - s[B] * b) + 1;
  const float correlation = (s[AB] - s[A] * b) / sqrtf (aa * bb), gain = sqrtf (aa / bb);
  const float xx = s[XX] - s[X] * s[X] * per_sample, yy = s[YY] - s[Y] * s[Y] * per_sample;
  const float xy = s[XY] - s[X] * s[Y] * per_sample;
  const float error_x = gain * (s[XB] - s[X] * b) - (s[XA] - s[X] * a);
  const float error_y = gain * (s[YB] - s[Y] * b) - (s[YA] - s[Y] * a);

  /* The damping keeps a patch from sliding along an edge, or after noise. */
  const float damping = 0.1f * (xx + yy) + CUV_NOISE_GRADIENT * s[N] + 1;
  const CuvJacobian damped = { xx + damping, xy, xy, yy + damping };
  const CuvJacobian inverse = cuv_jacobian_invert (damped);
  const float likeness = cuv_saturate (
      (correlation - CUV_MIN_CORRELATION) / (CUV_FULL_CORRELATION - CUV_MIN_CORRELATION));
  const float weight = likeness * likeness * cuv_saturate (3 * s[N] / (float) (side * side) - 0.5f);

  patch->disparity.x -= cuv_limit (inverse.xx * error_x + inverse.xy * error_y, -1, 1);
  patch->disparity.y -= cuv_limit (inverse.yx * error_x + inverse.yy * error_y, -1, 1);
  patch->certainty.xx = weight * (1 - damping * inverse.xx);
  patch->certainty.xy = weight * -damping * inverse.xy;
  patch->certainty.yy = weight * (1 - damping * inverse.yy);
}

/* A team measures one patch. */
CUV_STEP void
cuv_join_match (const void *data, int node, int index)
{
  const CuvJoinArgs *args = (const CuvJoinArgs *) data;
  const CuvJoin *join = &args->joins[index];

  if (!join->aligns || node >= cuv_grid_count_nodes (join->patch_grid))
    return;

  const CuvSpot at = cuv_grid_locate_node (join->patch_grid, node), none = { 0, 0 };
  const CuvSampleIndex centre = { (int) at.x, (int) at.y };
  CuvJoinPatch patch = { at, args->is_first_round ? none : join->disparities[node], { 0, 0, 0 },
    1 };

  if (!cuv_patch_notice_change (join, node, centre, args->is_first_frame)) {
    if (cuv_team_is_leader ())
      join->patches[node].has_changed = 0;
    return;
  }
  if (cuv_patch_search (join, centre, &patch.disparity)) {
    for (int step = 0; step < CUV_REFINE_STEPS; step++)
      cuv_patch_refine (join, centre, &patch);
  }

  /* It was measured in the first camera, which moves too. */
  patch.at = cuv_spot_add (at, cuv_join_read_guide (join, at).share, patch.disparity);
  if (cuv_team_is_leader ())
    join->patches[node] = patch;
}
