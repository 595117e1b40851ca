/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A *join* is a seam between two cameras that follows the scene. It is worked out in a *strip*: a
 * small picture that is laid along the nominal seam, with the first camera's side on the left. So
 * nothing depends on the panorama's projection, its poles or its ends. These steps run for each
 * frame, but 2 and 3 at most ten times a second:
 *
 * 1. sample.h reads both cameras into the strip.
 * 2. match.h measures the *disparity*, by how much the second lies off the first, in patches.
 * 3. smooth.h makes a smooth field of that.
 * 4. cost.h finds what still differs once both cameras have moved by their share of that field.
 * 5. cut.h leads the seam around that.
 * 6. apply.h writes the seam and the disparity into the cameras' fields (geometry.h).
 *
 * Positions and lengths are in the strip's samples. The constants of these files were chosen on the
 * rigs of stitch-data. The kernels and the CPU back end share them. */
#pragma once

#include "cuda/common/team.h"
#include "cuda/render/stitch/geometry.h"

/* The spacing of the guide's nodes, and of the patches. */
#define CUV_GUIDE_STEP 4
#define CUV_PATCH_STEP 12

/* The most nodes of the grid on which the seam is sought. */
#define CUV_CUT_COLUMNS 128
#define CUV_CUT_ROWS 256

/* A camera's picture in the window. Luma is negative where the camera shows nothing. */
typedef struct {
  float *luma;
  CuvSpot *chroma;
} CuvStripPicture;

/* What the nominal seams say of a point. */
typedef struct __attribute__ ((aligned (16))) {
  /* The first camera moves by this share of the disparity, and the second by the rest. It rises
   * from 0 on the first's side to 1 on the second's, so each is left alone on its own side. */
  float share;
  float strength; /* scales the disparity, and is 0 where three cameras or a ring's ends meet */
  float freedom;  /* 1 where the seam may lie, and 0 where it would touch a third camera's */
  float distance; /* inside the first camera's nominal region, in the panorama's pixels */
} CuvJoinGuide;

/* A symmetric matrix that weighs a disparity by direction, like an inverse covariance. An edge has
 * weight only across itself. */
typedef struct {
  float xx, xy, yy;
} CuvCertainty;

/* A patch's *signature* shows whether it has changed. It is the means of its 4 x 4 blocks, in both
 * cameras. */
#define CUV_SIGNATURE_SIZE 32

typedef struct __attribute__ ((aligned (16))) {
  CuvSpot at, disparity;
  CuvCertainty certainty; /* at most 1 in any direction, and 0 if nothing was found */
  float has_changed; /* 1 if the pictures have changed here since they were matched, or else 0 */
} CuvJoinPatch;

typedef struct __attribute__ ((aligned (16))) {
  CuvSpot disparity;
  float changed; /* the share of the patches around that had changed */
} CuvDisparityTarget;

typedef struct __attribute__ ((aligned (16))) {
  float detail;   /* the mean squared difference of the two cameras' gradients */
  float texture;  /* the mean squared gradient */
  float color;    /* how far their colours are apart, or from the background's, in levels */
  float one_only; /* the share that only one camera shows */
} CuvJoinDifference;

typedef struct {
  int camera[2];
  bool aligns;    /* or else only the seam moves */
  bool is_ring;   /* the strip goes all the way round */
  float side[2];  /* of a sample, in each camera's pixels */
  float pixels;   /* and in the panorama's */
  CuvChart chart; /* its x runs down the strip, and its y across */
  CuvSize size;   /* of the strip */

  /* The *window* is the columns around the overlap. Positions count from its left edge, so those of
   * the strip start at -window_x. */
  int window_x, window_width;

  /* The guide covers the whole strip. */
  CuvGrid guide_grid;
  CuvJoinGuide *guide;
  CuvSpot *spots[2];

  CuvStripPicture picture[2];

  /* These have an element for each node of `patch_grid`, which covers the window. */
  CuvGrid patch_grid;
  CuvJoinPatch *patches;
  float (*signatures)[CUV_SIGNATURE_SIZE];
  float *trust;
  CuvDisparityTarget *targets;
  CuvSpot *disparities; /* they follow the targets */

  /* The window is also cut into cells, through one of which the seam runs in each row. */
  CuvSize cells;
  CuvSpot cell_size;
  CuvJoinDifference *differences;
  float (*backgrounds)[3];           /* the colour that each cell usually has */
  uint8_t (*costs)[CUV_CUT_COLUMNS]; /* as cuv_cost_encode() gives them */
  float *seam, *slow_seam;           /* for each row, in columns */
} CuvJoin;

typedef struct {
  const CuvJoin *joins; /* device memory */
  /* The first frame takes several rounds, whose results apply at once and which measure every
   * patch. Before its first round, the arrays that carry state between frames are unwritten. */
  bool is_first_round, is_first_frame;
  float seconds; /* since the frame before */
  float gains[CUV_MAX_CAMERAS][3];
} CuvJoinArgs;

/* A cost is kept in a byte as its square root, so that a join's costs fit in shared memory. */
#define CUV_COST_UNIT (48.0f / (255 * 255))

CUV_INLINE uint8_t
cuv_cost_encode (float cost)
{
  return (uint8_t) cuv_round (cuv_limit (sqrtf (cost / CUV_COST_UNIT), 0, 255));
}

CUV_INLINE CuvSpot
cuv_join_from_chart (const CuvJoin *join, CuvSpot pixel)
{
  const CuvSpot at = { pixel.y - (float) join->window_x, pixel.x };

  return at;
}

CUV_INLINE CuvSpot
cuv_join_to_guide (const CuvJoin *join, CuvSpot at)
{
  at.x += (float) join->window_x;
  return at;
}

/* Where a point of the strip lies in the frame of the first or the second camera. */
CUV_INLINE CuvSpot
cuv_join_locate (const CuvJoin *join, int which, CuvSpot at)
{
  return cuv_grid_read_spots (join->guide_grid, join->spots[which], cuv_join_to_guide (join, at));
}

CUV_INLINE CuvJoinGuide
cuv_join_read_guide (const CuvJoin *join, CuvSpot at)
{
  const CuvGridCell cell = cuv_grid_find_cell (join->guide_grid, cuv_join_to_guide (join, at));
  CuvJoinGuide sum = { 0, 0, 0, 0 };

  CUV_UNROLL
  for (int i = 0; i < 4; i++) {
    const CuvJoinGuide node = join->guide[cuv_grid_get_corner (join->guide_grid, cell, i)];
    const float weight = cuv_grid_weigh_corner (cell, i);

    sum.share += weight * node.share;
    sum.strength += weight * node.strength;
    sum.freedom += weight * node.freedom;
    sum.distance += weight * node.distance;
  }
  return sum;
}

/* The points of the two cameras' strips that are shown at `at`. */
CUV_INLINE void
cuv_join_align (const CuvJoin *join, CuvJoinGuide guide, CuvSpot at, CuvSpot *moved)
{
  const CuvSpot disparity = cuv_grid_read_spots (join->patch_grid, join->disparities, at);

  moved[0] = cuv_spot_add (at, -guide.share * guide.strength, disparity);
  moved[1] = cuv_spot_add (at, (1 - guide.share) * guide.strength, disparity);
}

/* The x at which `seam` or `slow_seam` crosses a row of the strip. */
CUV_INLINE float
cuv_join_read_seam (const CuvJoin *join, const float *seam, float y)
{
  const int last = join->cells.height - 1;
  const float row = cuv_limit ((y + 0.5f) / join->cell_size.y - 0.5f, 0, (float) last);
  const int above = (int) row;
  const float column =
      seam[above] + (row - (float) above) * (seam[above + (above < last)] - seam[above]);

  return (column + 0.5f) * join->cell_size.x - 0.5f;
}

/* These two have no branches, so that the loads of several calls can be in flight together. */
CUV_INLINE float
cuv_strip_get_luma (const CuvJoin *join, int which, int x, int y)
{
  const bool is_inside = ((unsigned) x < (unsigned) join->window_width)
      & ((unsigned) y < (unsigned) join->size.height);
  const float luma = join->picture[which].luma[is_inside ? y * join->window_width + x : 0];

  return is_inside ? luma : -1;
}

/* The same between samples. It is negative if any of the four is. */
CUV_INLINE float
cuv_strip_read_luma (const CuvJoin *join, int which, CuvSpot at)
{
  const int width = join->window_width;
  const bool is_inside = (at.x >= 0) & (at.x < (float) (width - 1)) & (at.y >= 0)
      & (at.y < (float) (join->size.height - 1));
  const int left = is_inside ? (int) at.x : 0, top = is_inside ? (int) at.y : 0;
  const float *first = join->picture[which].luma + (top * width + left);
  const float a = first[0], b = first[1], c = first[width], d = first[width + 1];
  const float x = at.x - (float) left, upper = a + x * (b - a), lower = c + x * (d - c);
  const int signs =
      cuv_float_bits (a) | cuv_float_bits (b) | cuv_float_bits (c) | cuv_float_bits (d);

  return is_inside & (signs >= 0) ? upper + (at.y - (float) top) * (lower - upper) : -1;
}
