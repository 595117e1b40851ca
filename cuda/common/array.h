/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An array with any strides, as NumPy and DLPack describe one. Kernels include this file. */
#pragma once

#include <stdint.h>

#include "cuda/common/inline.h"

#define CUV_MAX_AXES 4

/* Images have the first four types. */
typedef enum {
  CUV_UINT8,
  CUV_UINT16,
  CUV_FLOAT16,
  CUV_FLOAT32,
  CUV_FLOAT64,
  CUV_INT32,
  CUV_INT64,
  CUV_UINT32,
  CUV_N_ITEM_TYPES,
} CuvItemType;

typedef struct {
  uint8_t *data; /* the first item; it and the strides are multiples of an item's size */
  CuvItemType type;
  int n_axes;
  int64_t shape[CUV_MAX_AXES], strides[CUV_MAX_AXES]; /* strides are in bytes */
} CuvArray;

CUV_INLINE int
cuv_item_get_bytes (CuvItemType type)
{
  if (type == CUV_UINT8)
    return 1;
  if (type <= CUV_FLOAT16)
    return 2;
  return type == CUV_FLOAT64 || type == CUV_INT64 ? 8 : 4;
}

/* Sets the strides so that the items follow each other, and returns the array's bytes. From `axis`
 * outwards the strides are multiples of `alignment`. */
CUV_INLINE int64_t
cuv_array_pack (CuvArray *array, int axis, int alignment)
{
  int64_t bytes = cuv_item_get_bytes (array->type);

  for (int i = array->n_axes - 1; i >= 0; i--) {
    if (i == axis)
      bytes = (bytes + alignment - 1) / alignment * alignment;
    array->strides[i] = bytes;
    bytes *= array->shape[i];
  }
  return bytes;
}
