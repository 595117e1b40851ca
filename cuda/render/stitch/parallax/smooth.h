/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a smooth field of disparities from a join's patches, by moving least squares at three
 * scales.
 *
 * The widest is an affine fit, under which straight lines stay straight. Each finer scale adds a
 * correction whose size is limited in proportion to that scale, which limits how far any line can
 * bend. What is left is for the seam to avoid. */
#pragma once

#include "cuda/render/stitch/parallax/join.h"

/* The rows of patches on either side that a node's fit takes. */
#define CUV_FIT_ROWS 12

/* The three scales, in patches, and the limits of the two corrections, in samples. */
#define CUV_WIDE_SCALE 8.0f
#define CUV_MIDDLE_SCALE 3.0f
#define CUV_MIDDLE_LIMIT 2.5f
#define CUV_FINE_SCALE 1.5f
#define CUV_FINE_LIMIT 0.8f

/* Neighbours agree if they differ by about this many samples for each patch between them. A patch
 * is trusted if this many do. */
#define CUV_AGREEMENT 1.5f
#define CUV_SUPPORT 2.0f

/* Beyond this many samples from the seam, a patch has only this share of its weight. */
#define CUV_NEAR_SEAM 16.0f
#define CUV_FAR_WEIGHT 0.15f

/* The weights, in patches, of priors that a disparity, its slope and a correction are 0. */
#define CUV_VALUE_PRIOR 0.02f
#define CUV_SLOPE_PRIOR 1.0f
#define CUV_CORRECTION_PRIOR 0.05f

CUV_INLINE CuvSpot
cuv_certainty_apply (CuvCertainty c, CuvSpot v)
{
  const CuvSpot product = { c.xx * v.x + c.xy * v.y, c.xy * v.x + c.yy * v.y };

  return product;
}

/* The squared length of the part of `v` that the certainty has weight for. */
CUV_INLINE float
cuv_certainty_measure (CuvCertainty c, CuvSpot v)
{
  const CuvSpot product = cuv_certainty_apply (c, v);

  return (product.x * v.x + product.y * v.y) * cuv_reciprocal (fmaxf (c.xx, c.yy) + 1e-6f);
}

/* A thread rates one patch: by the neighbours that agree with it, and by its distance from the
 * seam, where alignment matters most. */
CUV_STEP void
cuv_join_rate_patches (const void *data, int block, int index)
{
  const CuvJoinArgs *args = (const CuvJoinArgs *) data;
  const CuvJoin *join = &args->joins[index];

  CUV_WAIT_FOR_PREVIOUS_STEP ();

  const CuvGrid grid = join->patch_grid;

  CUV_FOR_THREADS (thread, CUV_TEAM_THREADS) {
    const int node = block * CUV_TEAM_THREADS + thread;
    float support = 0;

    if (!join->aligns || node >= cuv_grid_count_nodes (grid))
      continue;

    const CuvJoinPatch own = join->patches[node];

    CUV_UNROLL
    for (int i = 0; i < 25; i++) {
      const int x = i % 5 - 2, y = i / 5 - 2;
      const int column = node % grid.columns + x, row = node / grid.columns + y;
      const bool exists =
          i != 12 && column >= 0 && column < grid.columns && row >= 0 && row < grid.rows;
      const CuvJoinPatch other = join->patches[exists ? row * grid.columns + column : node];
      const CuvSpot apart = cuv_spot_add (own.disparity, -1, other.disparity);
      const float tolerance = CUV_AGREEMENT * sqrtf ((float) (x * x + y * y));
      const float agreement = cuv_reciprocal (1
          + (cuv_certainty_measure (own.certainty, apart)
                + cuv_certainty_measure (other.certainty, apart))
              / (2 * tolerance * tolerance));

      support += exists ? agreement * agreement * (other.certainty.xx + other.certainty.yy) : 0;
    }

    const float off_seam = args->is_first_round
        ? 0
        : (own.at.x - cuv_join_read_seam (join, join->seam, own.at.y)) / CUV_NEAR_SEAM;
    const float nearness = cuv_reciprocal (1 + off_seam * off_seam * off_seam * off_seam);

    join->trust[node] = cuv_saturate (support / CUV_SUPPORT - 0.2f)
        * (CUV_FAR_WEIGHT + (1 - CUV_FAR_WEIGHT) * nearness);
  }
}

/* The disparity at an offset (x, y) from a node, in patches, is value + x across + y down. */
typedef struct {
  CuvSpot value, across, down;
} CuvAffineDisparity;

/* One patch, as a node sees it. */
typedef struct {
  CuvSpot offset; /* in patches */
  float weight;
  CuvJoinPatch patch;
} CuvNeighbour;

/* The weight has long tails, so that a plain area takes the disparity from around it. */
CUV_INLINE CuvNeighbour
cuv_join_get_neighbour (const CuvJoin *join, CuvSpot at, int node, float scale)
{
  const CuvJoinPatch patch = join->patches[node];
  const CuvSpot offset = { (patch.at.x - at.x) / CUV_PATCH_STEP,
    (patch.at.y - at.y) / CUV_PATCH_STEP };
  const float root =
      cuv_reciprocal (1 + (offset.x * offset.x + offset.y * offset.y) / (scale * scale));
  const CuvNeighbour neighbour = { offset, join->trust[node] * root * root * root, patch };

  return neighbour;
}

/* The patches that a node's fits take. */
typedef struct {
  int first, count;
} CuvPatchRange;

CUV_INLINE CuvPatchRange
cuv_join_find_neighbours (const CuvJoin *join, int node, int rows)
{
  const CuvGrid grid = join->patch_grid;
  const int top = cuv_clamp (node / grid.columns - rows, 0, grid.rows);
  const int bottom = cuv_clamp (node / grid.columns + rows + 1, 0, grid.rows);
  const CuvPatchRange range = { top * grid.columns, (bottom - top) * grid.columns };

  return range;
}

/* Solves six equations by Gaussian elimination, which needs no pivots since they are positive
 * definite. The last column has their right side, and gets the solution. */
CUV_INLINE void
cuv_solve_six (float (*m)[7])
{
  CUV_UNROLL
  for (int pivot = 0; pivot < 6; pivot++) {
    const float scale = cuv_reciprocal (m[pivot][pivot]);

    CUV_UNROLL
    for (int row = 0; row < 6; row++) {
      const float factor = row == pivot ? 0 : m[row][pivot] * scale;

      CUV_UNROLL
      for (int column = pivot + 1; column < 7; column++)
        m[row][column] -= factor * m[pivot][column];
    }
    CUV_UNROLL
    for (int column = pivot + 1; column < 7; column++)
      m[pivot][column] *= scale;
  }
}

CUV_INLINE CuvAffineDisparity
cuv_join_fit_affine (const CuvJoin *join, int node, CuvSpot at)
{
  /* For the products 1, x, y, xx, xy and yy, the certainty's sums. Then the right side. */
  enum { RIGHT = 18, SUMS = 24 };
  const CuvPatchRange range = cuv_join_find_neighbours (join, node, CUV_FIT_ROWS);
  float s[SUMS] = { 0 }, m[6][7];

  CUV_TEAM_FOR (i, range.count) {
    const CuvNeighbour n = cuv_join_get_neighbour (join, at, range.first + i, CUV_WIDE_SCALE);
    const CuvCertainty c = n.patch.certainty;
    const CuvSpot pull = cuv_certainty_apply (c, n.patch.disparity);
    const float x = n.offset.x, y = n.offset.y, products[6] = { 1, x, y, x * x, x * y, y * y };

    CUV_UNROLL_EVERYWHERE
    for (int k = 0; k < 6; k++) {
      const float weight = n.weight * products[k];

      s[3 * k + 0] += weight * c.xx;
      s[3 * k + 1] += weight * c.xy;
      s[3 * k + 2] += weight * c.yy;
      if (k < 3) {
        s[RIGHT + 2 * k] += weight * pull.x;
        s[RIGHT + 2 * k + 1] += weight * pull.y;
      }
    }
  }
  cuv_team_sum (s, SUMS / 2);
  cuv_team_sum (s + SUMS / 2, SUMS / 2);

  /* The second term keeps a narrow overlap from deciding the slope across it. */
  const float slope_prior = CUV_SLOPE_PRIOR + 0.2f * (s[0] + s[2]);

  CUV_UNROLL
  for (int i = 0; i < 36; i++) {
    const int row = i / 6, column = i % 6, a = row / 2, b = column / 2;
    const int product = a == 0 || b == 0 ? a + b : a + b + 1;

    m[row][column] = s[3 * product + row % 2 + column % 2]
        + (row != column ? 0
                : a == 0 ? CUV_VALUE_PRIOR
                         : slope_prior);
    m[row][6] = s[RIGHT + row];
  }
  cuv_solve_six (m);

  const CuvAffineDisparity fit = { { m[0][6], m[1][6] }, { m[2][6], m[3][6] },
    { m[4][6], m[5][6] } };
  return fit;
}

/* Corrects the fit's value by at most `limit`, from the patches within about `scale`. Returns the
 * share of those that have changed. */
CUV_INLINE float
cuv_join_correct_fit (
    const CuvJoin *join, int node, CuvSpot at, float scale, float limit, CuvAffineDisparity *fit)
{
  enum { XX, XY, YY, X, Y, CHANGED, ALL, SUMS };
  const CuvPatchRange range = cuv_join_find_neighbours (join, node, (int) (2 * scale) + 2);
  float s[SUMS] = { 0 };

  CUV_TEAM_FOR (i, range.count) {
    const CuvNeighbour n = cuv_join_get_neighbour (join, at, range.first + i, scale);
    const CuvCertainty c = n.patch.certainty;
    const CuvSpot fitted =
        cuv_spot_add (cuv_spot_add (fit->value, n.offset.x, fit->across), n.offset.y, fit->down);
    const CuvSpot residual = cuv_spot_add (n.patch.disparity, -1, fitted);
    const CuvSpot pull = cuv_certainty_apply (c, residual);
    /* What cannot be reached within the limit is left alone. */
    const float excess = cuv_certainty_measure (c, residual) / (4 * limit * limit);
    const float weight = n.weight * cuv_reciprocal (1 + excess * excess);
    const float is_adjacent = cuv_saturate (2 - cuv_length (n.offset.x, n.offset.y));

    s[XX] += weight * c.xx;
    s[XY] += weight * c.xy;
    s[YY] += weight * c.yy;
    s[X] += weight * pull.x;
    s[Y] += weight * pull.y;
    s[CHANGED] += is_adjacent * n.patch.has_changed;
    s[ALL] += is_adjacent;
  }
  cuv_team_sum (s, SUMS);

  const float prior = CUV_CORRECTION_PRIOR;
  const CuvJacobian matrix = { s[XX] + prior, s[XY], s[XY], s[YY] + prior };
  const CuvJacobian inverse = cuv_jacobian_invert (matrix);
  const CuvSpot step = { inverse.xx * s[X] + inverse.xy * s[Y],
    inverse.yx * s[X] + inverse.yy * s[Y] };

  fit->value = cuv_spot_add (fit->value, limit / fmaxf (cuv_length (step.x, step.y), limit), step);
  return s[CHANGED] / (s[ALL] + 1e-3f);
}

/* Moves a disparity towards its target: quickly where the scene has changed, and elsewhere too
 * slowly to be seen. A small difference is ignored, so that the field comes to rest. */
CUV_INLINE CuvSpot
cuv_disparity_follow (CuvSpot disparity, CuvDisparityTarget target, float seconds)
{
  const float dead_band = 0.15f, slow_speed = 0.7f, half_life = 0.05f;
  const CuvSpot difference = cuv_spot_add (target.disparity, -1, disparity);
  const float length = cuv_length (difference.x, difference.y);
  const float quick =
      cuv_saturate (2 * target.changed - 0.5f) * (1 - cuv_exp2 (-seconds / half_life));

  return length < dead_band
      ? disparity
      : cuv_spot_add (disparity, cuv_limit (slow_speed * seconds / length, quick, 1), difference);
}

/* A team makes one node's target, and moves the node towards it. */
CUV_STEP void
cuv_join_smooth (const void *data, int node, int index)
{
  const CuvJoinArgs *args = (const CuvJoinArgs *) data;
  const CuvJoin *join = &args->joins[index];
  CuvDisparityTarget target = { { 0, 0 }, 0 };

  if (node >= cuv_grid_count_nodes (join->patch_grid))
    return;
  if (join->aligns) {
    const CuvSpot at = cuv_grid_locate_node (join->patch_grid, node);
    CuvAffineDisparity fit = cuv_join_fit_affine (join, node, at);

    cuv_join_correct_fit (join, node, at, CUV_MIDDLE_SCALE, CUV_MIDDLE_LIMIT, &fit);
    target.changed = cuv_join_correct_fit (join, node, at, CUV_FINE_SCALE, CUV_FINE_LIMIT, &fit);

    /* A disparity within the measurements' noise is none, which keeps an exact rig exact. */
    target.disparity = cuv_spot_add (target.disparity,
        cuv_saturate (cuv_length (fit.value.x, fit.value.y) / 0.1f - 1), fit.value);
  }
  if (cuv_team_is_leader ()) {
    join->targets[node] = target;
    join->disparities[node] = args->is_first_frame
        ? target.disparity
        : cuv_disparity_follow (join->disparities[node], target, args->seconds);
  }
}
