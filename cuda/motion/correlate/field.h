/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first step of a correlation: resamples an image, and gives each sample its gradient divided
 * by the size of the gradients around it. That keeps an edge's direction and little of its
 * contrast. A field can also ignore polarity, by doubling each gradient's angle (Granlund, 1978).
 * It then stays the same where a contrast is reversed, as between a thermal and a visible camera.
 */
#pragma once

#include "cuda/common/team.h"
#include "cuda/features/luma/levels.h"

#define CUV_MAX_FIELDS 6

/* A team makes a square of this side. Energy is averaged over this many samples to each side. */
#define CUV_FIELD_TILE 32
#define CUV_FIELD_REACH 3

/* Gradients far below this many 8-bit levels per sample count as none. Chosen by hand. */
#define CUV_FIELD_NOISE 0.5f

typedef struct __attribute__ ((aligned (8))) {
  float re, im;
} CuvComplex;

typedef struct {
  CuvLevels image[2];           /* field i is of image i % 2 */
  float map[CUV_MAX_FIELDS][9]; /* from a field's samples, counted from its centre, to that image */
  int size;                     /* of each field's side: a multiple of the tile's */
  bool ignores_polarity;
  CuvComplex *fields;
} CuvFieldArgs;

#define CUV_FIELD_SPAN (CUV_FIELD_TILE + 2 * CUV_FIELD_REACH)

typedef struct {
  float value[CUV_FIELD_SPAN + 2][CUV_FIELD_SPAN + 2];
  CuvComplex gradient[CUV_FIELD_SPAN]
                     [CUV_FIELD_SPAN]; /* 0 outside the image and where it is masked */
  float row_energy[CUV_FIELD_SPAN][CUV_FIELD_TILE];
} CuvFieldMemory;

/* (x, y) is the tile's centre. */
CUV_INLINE void
cuv_field_resample (
    const CuvLevels *image, const float *map, float x, float y, CuvFieldMemory *memory)
{
  const int side = CUV_FIELD_SPAN + 2;
  const float middle = (float) (side - 1) / 2;
  const CuvSampler sampler =
      cuv_sampler_new (image, cuv_point_get_jacobian (map, cuv_point_project (map, x, y)));

  CUV_TEAM_FOR (i, side * side) {
    const int column = i % side, row = i / side;
    const CuvProjected at =
        cuv_point_project (map, x + (float) column - middle, y + (float) row - middle);

    memory->value[row][column] =
        cuv_levels_contain (image, at.x, at.y) ? cuv_sampler_read (&sampler, at.x, at.y) : NAN;
  }
  cuv_team_barrier ();

  CUV_TEAM_FOR (i, CUV_FIELD_SPAN * CUV_FIELD_SPAN) {
    const int column = i % CUV_FIELD_SPAN, row = i / CUV_FIELD_SPAN;
    const float dx = (memory->value[row + 1][column + 2] - memory->value[row + 1][column]) / 2;
    const float dy = (memory->value[row + 2][column + 1] - memory->value[row][column + 1]) / 2;

    memory->gradient[row][column].re = isnan (dx + dy) ? 0 : dx;
    memory->gradient[row][column].im = isnan (dx + dy) ? 0 : dy;
  }
  cuv_team_barrier ();
}

CUV_STEP void
cuv_correlate_field (const void *data, int tile, int field)
{
  const CuvFieldArgs *args = (const CuvFieldArgs *) data;
  const int taps = 2 * CUV_FIELD_REACH + 1, tiles = args->size / CUV_FIELD_TILE;
  const int left = tile % tiles * CUV_FIELD_TILE, top = tile / tiles * CUV_FIELD_TILE;
  const float to_centre = (float) (CUV_FIELD_TILE - args->size) / 2;
  CUV_SHARED CuvFieldMemory memory;

  cuv_field_resample (&args->image[field % 2], args->map[field], (float) left + to_centre,
      (float) top + to_centre, &memory);
  CUV_TEAM_FOR_TABLE (y, CUV_FIELD_SPAN, x, CUV_FIELD_TILE)
  {
    const CuvComplex *g = &memory.gradient[y][x];
    float energy = 0;

    for (int i = 0; i < taps; i++)
      energy += g[i].re * g[i].re + g[i].im * g[i].im;
    memory.row_energy[y][x] = energy;
  }
  cuv_team_barrier ();

  CUV_TEAM_FOR (i, CUV_FIELD_TILE * CUV_FIELD_TILE) {
    const int x = i % CUV_FIELD_TILE, y = i / CUV_FIELD_TILE;
    const CuvComplex g = memory.gradient[y + CUV_FIELD_REACH][x + CUV_FIELD_REACH];
    CuvComplex *result = args->fields + ((field * args->size + top + y) * args->size + left + x);
    float energy = 0;

    for (int k = 0; k < taps; k++)
      energy += memory.row_energy[y + k][x];

    const float scale = 1
        / (energy / (float) (taps * taps) + g.re * g.re + g.im * g.im
            + CUV_FIELD_NOISE * CUV_FIELD_NOISE);

    result->re =
        args->ignores_polarity ? (g.re * g.re - g.im * g.im) * scale : g.re * sqrtf (scale);
    result->im = args->ignores_polarity ? 2 * g.re * g.im * scale : g.im * sqrtf (scale);
  }
}
