/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Multiband blending (Burt and Adelson, 1983) as a correction, shared by the kernels and the CPU
 * back end.
 *
 * Let G(k) be a camera's picture blurred to level k, and w(k) its weight under a ramp that doubles
 * in width with each level. Blending each band with its own weight gives the sum over the cameras
 * of
 *
 *   w(0) * picture + the sum over k >= 1 of (w(k) - w(k - 1)) * G(k).
 *
 * The first term is a narrow feather. The rest is smooth, is 0 away from the seams, and depends
 * only on the differences between two cameras. So each seam has a small pyramid of that difference,
 * and the correction is added while the output is written. A level is the blurred difference over
 * the blurred share that both cameras show, so the pictures' edges leave no halo. */
#pragma once

#include "cuda/common/team.h"
#include "cuda/render/stitch/mesh.h"
#include "cuda/render/stitch/square.h"

/* Level 0 has cells like the mesh's, and is no band of its own. */
#define CUV_MAX_BAND_LEVELS 8

/* Level k's ramp, from the seam to its end, is this many pixels times 2^k. */
#define CUV_BAND_RAMP 6.0f

typedef struct __attribute__ ((aligned (16))) {
  float color[3];
  float share;
} CuvBandSample;

typedef struct __attribute__ ((aligned (16))) {
  CuvSpot in[2];
} CuvSpotPair;

/* Two cameras whose regions are near each other. */
typedef struct {
  int camera[2];
  float cell_side[2]; /* in each one's frame */
  CuvRect cells;      /* the part of the panorama that they correct; in a ring, x may be negative */
  CuvSpotPair *spots; /* the centre of each of those cells */
  CuvBandSample *levels[CUV_MAX_BAND_LEVELS]; /* of the first camera less the second */
} CuvSeam;

typedef struct {
  const CuvSeam *seams; /* device memory */
  int n_seams, n_levels;
} CuvBands;

typedef struct {
  CuvBands bands;
  CuvStitchGeometry geometry;
} CuvPrepareSeamsArgs;

typedef struct {
  CuvBands bands;
  CuvStitchGeometry geometry;
  bool is_aligned, has_vignetting;
  float black[3];
  /* The scale of a Cauchy weight on the differences. A larger one comes from something that only
   * one camera sees, and would spread as a halo. */
  float mismatch;
  CuvStitchSource sources[CUV_MAX_CAMERAS];
} CuvSubtractArgs;

typedef struct {
  CuvBands bands;
  int level;
} CuvReduceArgs;

typedef struct {
  CuvBands bands;
  CuvStitchGeometry geometry;
  int n_tiles; /* the first ones of the mesh, which may have a correction */
  const CuvStitchTile *tiles;
  CuvBandSample *corrections; /* CUV_TILE_NODES for each of those tiles */
} CuvCorrectArgs;

CUV_INLINE CuvSize
cuv_seam_get_level_size (const CuvSeam *seam, int level)
{
  const CuvSize size = { ((seam->cells.width - 1) >> level) + 1,
    ((seam->cells.height - 1) >> level) + 1 };

  return size;
}

CUV_INLINE void
cuv_band_add (CuvBandSample *sum, CuvBandSample sample, float weight)
{
  CUV_UNROLL
  for (int c = 0; c < 3; c++)
    sum->color[c] += weight * sample.color[c];
  sum->share += weight * sample.share;
}

CUV_INLINE CuvSpot
cuv_seam_locate_cell (const CuvSeam *seam, CuvSize panorama, int cell)
{
  const int column = seam->cells.x + cell % seam->cells.width;
  const int row = seam->cells.y + cell / seam->cells.width;
  const CuvSpot centre = { ((float) column + 0.5f) * CUV_CELL
        + (float) (column < 0 ? panorama.width : 0),
    ((float) row + 0.5f) * CUV_CELL };

  return centre;
}

/* A thread fills in the spots of one cell. */
CUV_STEP void
cuv_stitch_prepare_seams (const void *data, int block, int index)
{
  const CuvPrepareSeamsArgs *args = (const CuvPrepareSeamsArgs *) data;

  CUV_FOR_THREADS (thread, CUV_TEAM_THREADS) {
    const CuvSeam *seam = &args->bands.seams[index];
    const int cell = block * CUV_TEAM_THREADS + thread;

    for (int i = 0; i < 2 && cell < seam->cells.width * seam->cells.height; i++) {
      seam->spots[cell].in[i] = cuv_camera_locate (&args->geometry.camera[seam->camera[i]].map,
          args->geometry.size, cuv_seam_locate_cell (seam, args->geometry.size, cell));
    }
  }
}

/* Makes one cell of level 0. */
CUV_INLINE void
cuv_seam_subtract (const CuvSubtractArgs *args, const CuvSeam *seam, int cell, bool is_exact)
{
  const CuvStitchGeometry *geometry = &args->geometry;
  CuvBandSample difference = { { 0, 0, 0 }, 0 };
  bool is_shown = true;

  if (cell >= seam->cells.width * seam->cells.height)
    return;

  CuvSpotPair spots = seam->spots[cell];

  CUV_UNROLL
  for (int i = 0; i < 2; i++) {
    const int camera = seam->camera[i];

    if (args->is_aligned) {
      const CuvGridCell around = cuv_grid_find_cell (
          geometry->fields.grid, cuv_seam_locate_cell (seam, geometry->size, cell));

      spots.in[i] =
          cuv_spot_add (spots.in[i], 1, cuv_fields_read (&geometry->fields, camera, around).offset);
    }
    is_shown &= cuv_source_shows_square (
        &args->sources[camera], &geometry->camera[camera], spots.in[i], seam->cell_side[i]);
  }

  if (is_shown) {
    float colors[2][4];

    CUV_UNROLL
    for (int i = 0; i < 2; i++) {
      const int camera = seam->camera[i];

      cuv_source_read_square (
          &args->sources[camera], is_exact, spots.in[i], seam->cell_side[i], colors[i]);
      if (args->has_vignetting) {
        cuv_color_apply_gain (colors[i], args->black,
            cuv_camera_get_gain (&geometry->camera[camera], geometry->vignetting, spots.in[i]));
      }
    }

    const float *a = colors[0], *b = colors[1];
    const CuvBandSample whole = { { a[0] - b[0], a[1] - b[1], a[2] - b[2] }, 1 };
    const float mismatch =
        fmaxf (fmaxf (fabsf (whole.color[0]), fabsf (whole.color[1])), fabsf (whole.color[2]))
        / args->mismatch;

    if (fminf (a[3], b[3]) > 254)
      cuv_band_add (&difference, whole, 1 / (1 + mismatch * mismatch));
  }
  seam->levels[0][cell] = difference;
}

/* A thread makes one cell of level 0. */
CUV_STEP void
cuv_stitch_subtract (const void *data, int block, int seam)
{
  const CuvSubtractArgs *args = (const CuvSubtractArgs *) data;

  CUV_FOR_THREADS (thread, CUV_TEAM_THREADS)
    cuv_seam_subtract (args, &args->bands.seams[seam], block * CUV_TEAM_THREADS + thread, false);
}

/* The same where a camera is shrunk, so that four points would alias. */
CUV_STEP void
cuv_stitch_subtract_areas (const void *data, int block, int seam)
{
  const CuvSubtractArgs *args = (const CuvSubtractArgs *) data;

  CUV_FOR_THREADS (thread, CUV_TEAM_THREADS)
    cuv_seam_subtract (args, &args->bands.seams[seam], block * CUV_TEAM_THREADS + thread, true);
}

/* A thread makes one cell of a level from the level before, with a [1 3 3 1] filter. */
CUV_STEP void
cuv_stitch_reduce (const void *data, int block, int index)
{
  const CuvReduceArgs *args = (const CuvReduceArgs *) data;

  CUV_WAIT_FOR_PREVIOUS_STEP ();
  CUV_FOR_THREADS (thread, CUV_TEAM_THREADS) {
    const CuvSeam *seam = &args->bands.seams[index];
    const CuvSize size = cuv_seam_get_level_size (seam, args->level);
    const CuvSize finer = cuv_seam_get_level_size (seam, args->level - 1);
    const CuvBandSample *from = seam->levels[args->level - 1];
    const int cell = block * CUV_TEAM_THREADS + thread;
    CuvBandSample sum = { { 0, 0, 0 }, 0 };

    if (cell >= size.width * size.height)
      continue;
    CUV_UNROLL
    for (int tap = 0; tap < 16; tap++) {
      const int i = tap % 4, j = tap / 4;
      const int x = cuv_clamp (cell % size.width * 2 + i - 1, 0, finer.width - 1);
      const int y = cuv_clamp (cell / size.width * 2 + j - 1, 0, finer.height - 1);

      cuv_band_add (
          &sum, from[y * finer.width + x], (float) ((i % 3 ? 3 : 1) * (j % 3 ? 3 : 1)) / 64);
    }
    seam->levels[args->level][cell] = sum;
  }
}

/* Interpolates a level at a position in cells from the seam's corner. A level may be one cell wide
 * or high, which a CuvGrid cannot. */
CUV_INLINE CuvBandSample
cuv_seam_read_level (const CuvSeam *seam, int level, CuvSpot at)
{
  const CuvSize size = cuv_seam_get_level_size (seam, level);
  const float scale = 1 / (float) (1 << level);
  const float x = cuv_limit (at.x * scale - 0.5f, 0, (float) (size.width - 1));
  const float y = cuv_limit (at.y * scale - 0.5f, 0, (float) (size.height - 1));
  const int left = (int) x, top = (int) y;
  const int right = left + 1 < size.width, down = top + 1 < size.height ? size.width : 0;
  const CuvGridCell cell = { top * size.width + left, x - (float) left, y - (float) top };
  CuvBandSample sum = { { 0, 0, 0 }, 0 };

  CUV_UNROLL
  for (int i = 0; i < 4; i++) {
    cuv_band_add (&sum, seam->levels[level][cell.first + i % 2 * right + i / 2 * down],
        cuv_grid_weigh_corner (cell, i));
  }
  return sum;
}

/* A camera's weight at a level, before the weights are made to add up to 1. The wider a ramp, the
 * more it follows the slow seam, so that the brightness changes gently when a seam moves. */
CUV_INLINE float
cuv_band_weigh (CuvFieldNode field, int level)
{
  const float slow = cuv_saturate ((float) level / 3);

  return cuv_stitch_rise (field.distance + slow * (field.slow_distance - field.distance),
      CUV_BAND_RAMP * (float) (1 << level));
}

/* Adds one seam's correction at a point of the panorama. `near` has all cameras that count there.
 */
CUV_INLINE void
cuv_seam_correct (const CuvCorrectArgs *args, const CuvSeam *seam, CuvCameraSet near, CuvSpot at,
    CuvBandSample *sum)
{
  /* Where two cameras hardly overlap, their difference fades out. */
  const float least_share = 0.0005f;
  const CuvFields *fields = &args->geometry.fields;
  const CuvCameraSet both = CUV_CAMERA (seam->camera[0]) | CUV_CAMERA (seam->camera[1]);
  const bool wraps = seam->cells.x < 0 && at.x > (float) args->geometry.size.width / 2;
  const CuvSpot in_cells = { (at.x - (float) (wraps ? args->geometry.size.width : 0)) / CUV_CELL
        - (float) seam->cells.x,
    at.y / CUV_CELL - (float) seam->cells.y };

  if ((both & ~near)
      || !(in_cells.x >= 0 && in_cells.x <= (float) seam->cells.width && in_cells.y >= 0
          && in_cells.y <= (float) seam->cells.height))
    return;

  const CuvGridCell cell = cuv_grid_find_cell (fields->grid, at);
  const CuvFieldNode first = cuv_fields_read (fields, seam->camera[0], cell);
  const CuvFieldNode second = cuv_fields_read (fields, seam->camera[1], cell);
  float finer[2] = { 0, 0 };

  CUV_UNROLL
  for (int level = 0; level < CUV_MAX_BAND_LEVELS && level < args->bands.n_levels; level++) {
    float own[2] = { cuv_band_weigh (first, level), cuv_band_weigh (second, level) };
    float total = 1e-9f + own[0] + own[1];

    CUV_FOR_CAMERAS (other, near & ~both)
      total += cuv_band_weigh (cuv_fields_read (fields, other, cell), level);
    own[0] *= cuv_reciprocal (total);
    own[1] *= cuv_reciprocal (total);

    const float factor = own[0] * finer[1] - own[1] * finer[0];

    if (factor != 0) {
      const CuvBandSample blurred = cuv_seam_read_level (seam, level, in_cells);

      cuv_band_add (sum, blurred, factor * cuv_reciprocal (blurred.share + least_share));
    }
    finer[0] = own[0];
    finer[1] = own[1];
  }
}

/* A thread makes the correction at one node of a tile. */
CUV_STEP void
cuv_stitch_correct (const void *data, int block, int unused)
{
  const CuvCorrectArgs *args = (const CuvCorrectArgs *) data;

  CUV_FOR_THREADS (thread, CUV_TEAM_THREADS) {
    const int item = block * CUV_TEAM_THREADS + thread, node = item % CUV_TILE_NODES;
    CuvBandSample sum = { { 0, 0, 0 }, 0 };

    if (item / CUV_TILE_NODES >= args->n_tiles)
      continue;

    const CuvStitchTile tile = args->tiles[item / CUV_TILE_NODES];

    if (tile.correction < 0)
      continue;

    const CuvSpot at = cuv_tile_locate_node (&args->geometry, tile, node);

    for (int i = 0; i < args->bands.n_seams; i++)
      cuv_seam_correct (args, &args->bands.seams[i], tile.near, at, &sum);
    args->corrections[item] = sum;
  }
}
