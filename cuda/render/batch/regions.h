/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a crop's region from an array, on the host or on the device. */
#pragma once

#include "cuda/common/array.h"
#include "cuda/common/sample.h"
#include "cuda/geometry/crop.h"

typedef enum {
  CUV_REGION_BOXES,     /* (N, 2, 2): the top left and bottom right, with pixel edges at integers */
  CUV_REGION_QUADS,     /* (N, 4, 2) */
  CUV_REGION_LANDMARKS, /* (N, K, 2), for a template of K points */
} CuvRegionKind;

typedef struct {
  CuvRegionKind kind;
  CuvArray points;
  CuvTemplate wanted;
} CuvRegionArray;

CUV_INLINE double
cuv_item_load (const uint8_t *item, CuvItemType type)
{
  switch (type) {
    case CUV_UINT8:
      return *item;
    case CUV_UINT16:
      return *(const uint16_t *) item;
    case CUV_FLOAT16:
      return cuv_half_to_float (*(const uint16_t *) item);
    case CUV_FLOAT32:
      return *(const float *) item;
    case CUV_INT32:
      return *(const int32_t *) item;
    case CUV_UINT32:
      return *(const uint32_t *) item;
    case CUV_INT64:
      return (double) *(const int64_t *) item;
    default:
      return *(const double *) item;
  }
}

CUV_INLINE CuvPoint
cuv_region_array_get_point (const CuvRegionArray *regions, int region, int index)
{
  const CuvArray *array = &regions->points;
  const uint8_t *x = array->data + region * array->strides[0] + index * array->strides[1];
  const CuvPoint point = { cuv_item_load (x, array->type),
    cuv_item_load (x + array->strides[2], array->type) };

  return point;
}

CUV_INLINE CuvCropQuad
cuv_region_array_get_quad (const CuvRegionArray *regions, const CuvCropping *cropping, int region)
{
  if (regions->kind == CUV_REGION_BOXES) {
    const CuvPoint first = cuv_region_array_get_point (regions, region, 0);
    const CuvPoint last = cuv_region_array_get_point (regions, region, 1);
    const CuvBounds box = { first.x, first.y, last.x, last.y };

    return cuv_crop_quad_from_box (cropping, box);
  }
  if (regions->kind == CUV_REGION_QUADS) {
    CuvQuad quad;

    for (int i = 0; i < 4; i++)
      quad.corner[i] = cuv_region_array_get_point (regions, region, i);
    return cuv_crop_quad_from_corners (cropping, &quad);
  }

  CuvSimilaritySums sums = { 0 };

  for (int i = 0; i < regions->wanted.count; i++) {
    const CuvPoint wanted = { regions->wanted.point[i].x, regions->wanted.point[i].y };

    cuv_similarity_add (&sums, cropping, cuv_region_array_get_point (regions, region, i), wanted);
  }
  return cuv_crop_quad_from_similarity (cropping, &sums);
}
