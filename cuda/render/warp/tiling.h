/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the shape of a warp's tiles. Private to cuda/render/warp/. */
#pragma once

#include "cuda/geometry/locate.h"
#include "cuda/runtime/device.h"

#define CUV_TILE_HEIGHT_STEP 8
#define CUV_MAX_TILE_HEIGHT 64

/* The map is looked at in a grid of 3 x 3 points across the output. */
#define CUV_TILING_PROBES 9

typedef struct {
  int width, height; /* of the output */

  struct {
    CuvJacobian jacobian; /* in absolute values; infinite where nothing is shown */
    double max_side;      /* of a tile over which a bicubic fits the lens there */
  } probe[CUV_TILING_PROBES];
  double max_side; /* the least of those, which also allows for a mesh */

  /* The caller sets these. */
  double rim;   /* output pixels that the filter covers around a tile */
  int taps;     /* input pixels that it reads besides, along each axis */
  double bytes; /* staged for each input pixel */
  double rows;  /* staged for each input row, over all planes */
} CuvTiling;

CuvTiling cuv_tiling_new (const CuvMap *map, int width, int height);

/* Moves the probes of a homography into a quad of the output. */
void cuv_tiling_heed_only_quad (CuvTiling *tiling, const CuvMatrix *matrix, const CuvQuad *quad);

/* Replaces every probe by the median one, or by the centre's if that shrinks less. */
void cuv_tiling_heed_only_typical (CuvTiling *tiling);

/* Whether, at the centre, an output row crosses the input at a slope under `slope`. */
gboolean cuv_tiling_is_flatter (const CuvTiling *tiling, double slope);

/* The input pixels for each output pixel at the centre. */
double cuv_tiling_get_shrink (const CuvTiling *tiling);

/* The most input pixels that a step spans along either of its axes, at any probe. */
double cuv_tiling_get_longest_step (const CuvTiling *tiling);

gboolean cuv_tiling_shrinks_most_below (const CuvTiling *tiling);

/* Whether the shortest tile of that width fits in shared memory at the centre, or at every
 * probe. */
gboolean cuv_tiling_can_stage_centre (const CuvTiling *tiling, int tile_width);
gboolean cuv_tiling_can_stage_all (const CuvTiling *tiling, int tile_width);

/* Returns a multiple of CUV_TILE_HEIGHT_STEP, up to `tallest`. */
int cuv_tiling_choose_height (
    const CuvTiling *tiling, const CuvDevice *device, int tile_width, int tallest);

/* The same for costly samples, made `batch` at a time: the height that leaves the least work to the
 * busiest multiprocessor. Fewer than `wanted` tiles on one are taken to be no faster. */
int cuv_tiling_balance_height (const CuvTiling *tiling, const CuvDevice *device, int tile_width,
    int tallest, int batch, int wanted);
