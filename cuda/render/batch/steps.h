/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The steps that prepare a batch in device memory. Their data comes in the kernel's argument, so no
 * host memory has to outlast the call, and a CUDA graph can capture them. */
#pragma once

#include "cuda/render/batch/regions.h"
#include "cuda/render/batch/slot.h"

#define CUV_WRITE_CHUNKS 248
#define CUV_QUADS_PER_LAUNCH 108

/* In pixels. It absorbs the rounding of a crop whose edge is exactly the frame's. */
#define CUV_CROP_EDGE_TOLERANCE 1e-3

typedef struct {
  CuvChunk *to;
  int count;
  CuvChunk chunks[CUV_WRITE_CHUNKS];
} CuvWriteArgs;

CUV_STEP void
cuv_batch_write (const void *data, int block, int unused)
{
  const CuvWriteArgs *args = (const CuvWriteArgs *) data;

  CUV_TEAM_FOR (i, args->count)
    args->to[i] = args->chunks[i];
}

/* The edge on whose inner side a * x + b * y + c is positive. */
CUV_INLINE CuvEdge
cuv_edge_new (double a, double b, double c)
{
  const double scale = 1 / sqrt (a * a + b * b);
  const CuvEdge edge = { (float) (a * scale), (float) (b * scale), (float) (c * scale + 0.5) };

  return edge;
}

/* Clips to the part of the output that `matrix` takes into those bounds. */
CUV_INLINE void
cuv_slot_map_clip (CuvSlotMap *map, const CuvMatrix *matrix, CuvBounds bounds)
{
  const double *m = matrix->m;
  const double limits[4] = { bounds.left, bounds.top, bounds.right, bounds.bottom };

  map->clips = true;
  CUV_UNROLL
  for (int i = 0; i < 4; i++) {
    const double *row = i % 2 ? m + 3 : m, sign = i < 2 ? 1 : -1;

    map->clip[i] = cuv_edge_new (sign * (row[0] - limits[i] * m[6]),
        sign * (row[1] - limits[i] * m[7]), sign * (row[2] - limits[i] * m[8]));
  }
}

/* The bounds of what a crop shows, in the frame. */
CUV_INLINE CuvBounds
cuv_crop_place_get_source (const CuvCropPlace *place)
{
  const double *m = place->matrix.m;
  CuvBounds source = { INFINITY, INFINITY, -INFINITY, -INFINITY };

  CUV_UNROLL
  for (int i = 0; i < 4; i++) {
    const double x = i & 1 ? place->shown.right : place->shown.left;
    const double y = i & 2 ? place->shown.bottom : place->shown.top;
    const double scale = 1 / (m[6] * x + m[7] * y + m[8]);
    const double u = (m[0] * x + m[1] * y + m[2]) * scale, v = (m[3] * x + m[4] * y + m[5]) * scale;

    source.left = u < source.left ? u : source.left;
    source.top = v < source.top ? v : source.top;
    source.right = u > source.right ? u : source.right;
    source.bottom = v > source.bottom ? v : source.bottom;
  }
  return source;
}

CUV_INLINE bool
cuv_bounds_enclose (CuvBounds outer, CuvBounds inner)
{
  return inner.left > outer.left - CUV_CROP_EDGE_TOLERANCE
      && inner.top > outer.top - CUV_CROP_EDGE_TOLERANCE
      && inner.right < outer.right + CUV_CROP_EDGE_TOLERANCE
      && inner.bottom < outer.bottom + CUV_CROP_EDGE_TOLERANCE;
}

/* Keeps a constant border out of the frame's edges, by the rules of CuvSolvedPlacement. */
CUV_INLINE CuvSlotMap
cuv_slot_map_from_crop (
    const CuvCropping *cropping, CuvBorder border, const CuvCropPlace *place, bool is_aligned)
{
  const CuvMatrix identity = { { 1, 0, 0, 0, 1, 0, 0, 0, 1 } };
  const CuvBounds frame = { -0.5, -0.5, cropping->frame.width - 0.5, cropping->frame.height - 0.5 };
  const CuvBounds source = cuv_crop_place_get_source (place);
  CuvSlotMap map = { place->matrix };

  if (!place->is_usable)
    return map;

  const bool has_clean_edges = border == CUV_BORDER_CONSTANT && !is_aligned;
  const bool is_inside = cuv_bounds_enclose (frame, source);
  const bool needs_outline = has_clean_edges && !is_inside
      && (!place->is_letterboxed || cuv_bounds_enclose (source, frame));

  if (needs_outline)
    cuv_slot_map_clip (&map, &place->matrix, frame);
  else if (place->is_letterboxed)
    cuv_slot_map_clip (&map, &identity, place->shown);
  map.replicates_edge = needs_outline || (has_clean_edges && is_inside);

  const double *m = map.matrix.m;

  map.reads_wide_boxes = (map.replicates_edge || border == CUV_BORDER_REPLICATE)
      && cuv_matrix_only_scales (&map.matrix) && fabs (m[0] + m[1]) <= CUV_AREA_MAX_WIDE_BOX
      && fabs (m[3] + m[4]) <= CUV_AREA_MAX_WIDE_BOX;
  return map;
}

typedef struct {
  CuvCropping cropping;
  CuvBorder border;
  CuvSlotMap *maps;
  int n_quads, n_slots; /* the slots without a quad are empty */
  CuvCropQuad quads[CUV_QUADS_PER_LAUNCH];
} CuvPlaceQuadsArgs;

CUV_INLINE CuvSlotMap
cuv_slot_map_from_quad (const CuvCropping *cropping, CuvBorder border, const CuvCropQuad *quad)
{
  const CuvCropPlace place = cuv_crop_place (cropping, quad);

  return cuv_slot_map_from_crop (cropping, border, &place, quad->is_aligned);
}

/* A thread makes the map of one slot. It reads only its argument, so it need not wait for the
 * previous kernel until it writes. */
CUV_STEP void
cuv_batch_place_quads (const void *data, int block, int unused)
{
  const CuvPlaceQuadsArgs *args = (const CuvPlaceQuadsArgs *) data;

  CUV_FOR_THREADS (thread, CUV_TEAM_THREADS) {
    const int slot = block * CUV_TEAM_THREADS + thread;
    CuvCropQuad quad = { { 0 }, { 0 }, 0 };

    if (slot < args->n_quads)
      quad = args->quads[slot];

    const CuvSlotMap map = cuv_slot_map_from_quad (&args->cropping, args->border, &quad);

    CUV_WAIT_FOR_PREVIOUS_STEP ();
    if (slot < args->n_slots)
      args->maps[slot] = map;
  }
}

typedef struct {
  CuvCropping cropping;
  CuvBorder border;
  CuvSlotMap *maps;
  CuvCropQuad *quads;
  CuvRegionArray regions;
} CuvPlaceRegionsArgs;

/* A thread makes the quad and the map of one region. */
CUV_STEP void
cuv_batch_place_regions (const void *data, int block, int unused)
{
  const CuvPlaceRegionsArgs *args = (const CuvPlaceRegionsArgs *) data;

  CUV_FOR_THREADS (thread, CUV_TEAM_THREADS) {
    const int slot = block * CUV_TEAM_THREADS + thread;

    if (slot >= args->regions.points.shape[0])
      break;

    const CuvCropQuad quad = cuv_region_array_get_quad (&args->regions, &args->cropping, slot);

    args->quads[slot] = quad;
    args->maps[slot] = cuv_slot_map_from_quad (&args->cropping, args->border, &quad);
  }
}
