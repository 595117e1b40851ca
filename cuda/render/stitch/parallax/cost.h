/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Works out what it costs to lead a join's seam through each cell: how much the two aligned
 * cameras differ around it. */
#pragma once

#include "cuda/render/stitch/parallax/sample.h"

/* A cell's cost takes in what lies within this many samples, so that the seam keeps clear of it. */
#define CUV_CLEARANCE 5.0f

/* A near object lies in two places, one for each camera. A seam between them would show it twice or
 * not at all, so a gap of up to this many samples costs this share of its sides. */
#define CUV_CLOSED_GAP 24.0f
#define CUV_GAP_SHARE 0.7f

/* A cell's difference from its background counts from the first of these on, and adds at most the
 * second. Both are in levels. */
#define CUV_LEAST_OFF_BACKGROUND 20
#define CUV_MOST_OFF_BACKGROUND 80

/* The cost of any cell, and of each sample from the nominal seam. They only break ties. */
#define CUV_COST_OF_LENGTH 0.01f
#define CUV_COST_OF_DISTANCE 0.0005f

/* Hysteresis: a cell of the last frame's seam costs only CUV_KEPT_SHARE as much, and any other cell
 * CUV_COST_OF_MOVING more. So a seam moves only to avoid something. */
#define CUV_KEPT_SHARE 0.7f
#define CUV_COST_OF_MOVING 0.04f

/* The cost where only one camera shows anything. It exceeds that of any difference. */
#define CUV_COST_OF_EDGE 12.0f

CUV_INLINE CuvSpot
cuv_join_locate_cell (const CuvJoin *join, int column, int row)
{
  const CuvSpot centre = { ((float) column + 0.5f) * join->cell_size.x - 0.5f,
    ((float) row + 0.5f) * join->cell_size.y - 0.5f };

  return centre;
}

/* One camera at one point, with its exposure matched. */
typedef struct {
  bool is_shown;
  CuvSpot gradient;
  float rgb[3];
} CuvStripPoint;

CUV_INLINE CuvStripPoint
cuv_strip_read_point (const CuvJoinArgs *args, const CuvJoin *join, int which, CuvSpot at)
{
  const float *gains = args->gains[join->camera[which]];
  const CuvSpot right = { at.x + 1, at.y }, below = { at.x, at.y + 1 };
  const float luma = cuv_strip_read_luma (join, which, at);
  const float next_x = cuv_strip_read_luma (join, which, right);
  const float next_y = cuv_strip_read_luma (join, which, below);
  CuvStripPoint point = { luma >= 0,
    { next_x < 0 ? 0 : gains[1] * (next_x - luma), next_y < 0 ? 0 : gains[1] * (next_y - luma) },
    { 0, 0, 0 } };

  const int nearest = point.is_shown ? cuv_round (at.y) * join->window_width + cuv_round (at.x) : 0;

  cuv_strip_get_rgb (luma, join->picture[which].chroma[nearest], point.rgb);
  CUV_UNROLL
  for (int c = 0; c < 3; c++)
    point.rgb[c] = point.is_shown ? fminf (gains[c] * point.rgb[c], 255) : 0;
  return point;
}

CUV_INLINE void
cuv_difference_add (CuvJoinDifference *sum, CuvJoinDifference part, float weight)
{
  sum->detail += weight * part.detail;
  sum->texture += weight * part.texture;
  sum->color += weight * part.color;
  sum->one_only += weight * part.one_only;
}

CUV_INLINE CuvJoinDifference
cuv_strip_compare (CuvStripPoint a, CuvStripPoint b)
{
  /* The blending hides a difference of this many levels. */
  const float hidden = 12.0f;
  const CuvSpot apart = cuv_spot_add (a.gradient, -1, b.gradient);
  const CuvJoinDifference edge = { 0, 0, 0, a.is_shown != b.is_shown ? 1.0f : 0 };
  const CuvJoinDifference inner = { apart.x * apart.x + apart.y * apart.y,
    (a.gradient.x * a.gradient.x + a.gradient.y * a.gradient.y + b.gradient.x * b.gradient.x
        + b.gradient.y * b.gradient.y)
        / 2,
    cuv_keep_positive (fmaxf (fmaxf (fabsf (a.rgb[0] - b.rgb[0]), fabsf (a.rgb[1] - b.rgb[1])),
                           fabsf (a.rgb[2] - b.rgb[2]))
        - hidden),
    0 };

  return a.is_shown && b.is_shown ? inner : edge;
}

/* Background subtraction: returns by how many levels a cell's colour differs from its exponential
 * moving average, and updates that. Inside a plain moving object both cameras agree, so nothing
 * else detects it. */
CUV_INLINE float
cuv_cell_follow_background (const CuvJoinArgs *args, const float *rgb, float *background)
{
  const float half_life = 2, share = 1 - cuv_exp2 (-args->seconds / half_life);
  float off = 0;

  CUV_UNROLL
  for (int c = 0; c < 3; c++) {
    const float before = args->is_first_frame ? rgb[c] : background[c];

    off = fmaxf (off, fabsf (rgb[c] - before));
    background[c] = before + share * (rgb[c] - before);
  }
  return off;
}

/* A thread compares the cameras at 2 x 2 points of one cell. */
CUV_STEP void
cuv_join_compare (const void *data, int block, int index)
{
  const CuvJoinArgs *args = (const CuvJoinArgs *) data;
  const CuvJoin *join = &args->joins[index];

  CUV_WAIT_FOR_PREVIOUS_STEP ();
  CUV_FOR_THREADS (thread, CUV_TEAM_THREADS) {
    const int cell = block * CUV_TEAM_THREADS + thread;
    const int column = cell % join->cells.width, row = cell / join->cells.width;
    CuvJoinDifference mean = { 0, 0, 0, 0 };
    float rgb[3] = { 0, 0, 0 };
    CuvSpot moved[2];

    if (row >= join->cells.height)
      continue;

    const CuvSpot centre = cuv_join_locate_cell (join, column, row);

    cuv_join_align (join, cuv_join_read_guide (join, centre), centre, moved);
    CUV_UNROLL
    for (int i = 0; i < 4; i++) {
      const CuvSpot part = { (i % 2 ? 0.25f : -0.25f) * join->cell_size.x,
        (i / 2 ? 0.25f : -0.25f) * join->cell_size.y };
      const CuvStripPoint a =
          cuv_strip_read_point (args, join, 0, cuv_spot_add (moved[0], 1, part));
      const CuvStripPoint b =
          cuv_strip_read_point (args, join, 1, cuv_spot_add (moved[1], 1, part));

      cuv_difference_add (&mean, cuv_strip_compare (a, b), 0.25f);
      CUV_UNROLL
      for (int c = 0; c < 3; c++)
        rgb[c] += (a.is_shown ? a.rgb[c] : b.rgb[c]) / 4;
    }
    mean.color += cuv_limit (
        cuv_cell_follow_background (args, rgb, join->backgrounds[cell]) - CUV_LEAST_OFF_BACKGROUND,
        0, CUV_MOST_OFF_BACKGROUND);

    /* Alignment may move both cameras out of the window, which is no place for the seam either. */
    const int x = cuv_round (centre.x), y = cuv_round (centre.y);

    if ((cuv_strip_get_luma (join, 0, x, y) < 0) != (cuv_strip_get_luma (join, 1, x, y) < 0)
        && mean.texture == 0)
      mean.one_only = 1;
    join->differences[cell] = mean;
  }
}

/* Detail counts by the share of it that differs, which makes a misaligned line cost more than
 * foliage does. Colour finds a plain object that only one camera has there. */
CUV_INLINE float
cuv_difference_get_cost (CuvJoinDifference d)
{
  const float noise = 16, relative = d.detail / (d.detail + d.texture / 2 + noise);
  const float levels = sqrtf (d.detail) / 2 + d.color;

  return 2 * relative * relative + fminf (levels / 25, 4);
}

/* A team makes one row of costs. */
CUV_STEP void
cuv_join_weigh (const void *data, int row, int index)
{
  const CuvJoinArgs *args = (const CuvJoinArgs *) data;
  const CuvJoin *join = &args->joins[index];

  CUV_WAIT_FOR_PREVIOUS_STEP ();

  const int columns = join->cells.width, rows = join->cells.height;
  const int across = cuv_round (CUV_CLEARANCE / join->cell_size.x);
  const int down = cuv_round (CUV_CLEARANCE / join->cell_size.y);
  const int gap = cuv_round (CUV_CLOSED_GAP / join->cell_size.x);
  CUV_SHARED CuvJoinDifference tall[CUV_CUT_COLUMNS];
  CUV_SHARED float colors[CUV_CUT_COLUMNS];

  if (row >= rows)
    return;
  CUV_TEAM_FOR (column, columns) {
    CuvJoinDifference sum = { 0, 0, 0, 0 };

    for (int y = row - down; y <= row + down; y++) {
      cuv_difference_add (&sum, join->differences[cuv_clamp (y, 0, rows - 1) * columns + column],
          1 / (float) (2 * down + 1));
    }
    tall[column] = sum;
    colors[column] = sum.color;
  }
  cuv_team_barrier ();

  CUV_TEAM_FOR (column, columns) {
    const CuvJoinGuide guide = cuv_join_read_guide (join, cuv_join_locate_cell (join, column, row));
    const float off_nominal = fabsf (guide.distance) / join->pixels;
    CuvJoinDifference mean = { 0, 0, 0, 0 };
    float left = 0, right = 0;

    for (int x = column - across; x <= column + across; x++)
      cuv_difference_add (&mean, tall[cuv_clamp (x, 0, columns - 1)], 1 / (float) (2 * across + 1));
    for (int x = 1; x <= gap; x++) {
      left = fmaxf (left, colors[cuv_clamp (column - x, 0, columns - 1)]);
      right = fmaxf (right, colors[cuv_clamp (column + x, 0, columns - 1)]);
    }
    mean.color = fmaxf (mean.color, CUV_GAP_SHARE * fminf (left, right));

    /* The seam returns to the nominal one where a third camera leaves no freedom, and where a
     * ring's ends meet. */
    const bool is_end = join->is_ring && (row == 0 || row == rows - 1);
    const float pull = CUV_COST_OF_DISTANCE + (is_end ? 1 : (1 - guide.freedom) / 4);
    const float cost = CUV_COST_OF_LENGTH + cuv_difference_get_cost (mean)
        + CUV_COST_OF_EDGE * mean.one_only + pull * off_nominal;
    const bool is_kept = !args->is_first_frame && join->seam[row] == (float) column;

    join->costs[row][column] =
        cuv_cost_encode (is_kept ? CUV_KEPT_SHARE * cost : cost + CUV_COST_OF_MOVING);
  }

  /* The cut copies whole rows. */
  CUV_TEAM_FOR (i, CUV_CUT_COLUMNS - columns)
    join->costs[row][columns + i] = 0;
}
