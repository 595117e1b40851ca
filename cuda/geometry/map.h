/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves points and boxes through a map (locate.h) in both directions, on the host. */
#pragma once

#include "cuda/geometry/lens.h"
#include "cuda/geometry/locate.h"

typedef enum { CUV_MAP_TO_INPUT, CUV_MAP_TO_OUTPUT } CuvMapDirection;

/* Moves a point, even outside the pictures or the clip. FALSE if it lies beyond the horizon or
 * where the lens shows nothing. */
gboolean cuv_map_move_point (const CuvMap *map, CuvMapDirection direction, CuvPoint *point);

/* Replaces a box by the bounding box, on the other side, of the part of it that both pictures show.
 * FALSE if there is no such part. */
gboolean cuv_map_move_box (const CuvMap *map, CuvMapDirection direction, CuvBounds *box);

/* The same towards the output, for many points or boxes. The map must outlive it. */
typedef struct {
  const CuvMap *map;
  CuvLensInverse lens;
  CuvMatrix forward;
} CuvMapInverse;

CuvMapInverse cuv_map_invert (const CuvMap *map);
gboolean cuv_map_inverse_move_point (const CuvMapInverse *self, CuvPoint *point);
gboolean cuv_map_inverse_move_box (const CuvMapInverse *self, CuvBounds *box);
