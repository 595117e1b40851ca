/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The step that copies between arrays of three axes. */
#pragma once

#include "cuda/common/array.h"
#include "cuda/common/step.h"

#define CUV_ITEM_THREADS 256

typedef struct {
  CuvArray dst, src;
} CuvCopyItemsArgs;

/* A thread copies one item, of fewer than 2^31. */
CUV_STEP void
cuv_copy_items (const void *data, int block, int unused)
{
  const CuvArray *dst = &((const CuvCopyItemsArgs *) data)->dst;
  const CuvArray *src = &((const CuvCopyItemsArgs *) data)->src;
  const int bytes = cuv_item_get_bytes (src->type);
  const uint32_t height = (uint32_t) src->shape[1], width = (uint32_t) src->shape[2];

  CUV_FOR_THREADS (thread, CUV_ITEM_THREADS) {
    const uint32_t index = block * CUV_ITEM_THREADS + thread, row = index / width;
    const uint32_t first = row / height, second = row - first * height, third = index - row * width;

    if (first >= src->shape[0])
      break;

    uint8_t *to =
        dst->data + first * dst->strides[0] + second * dst->strides[1] + third * dst->strides[2];
    const uint8_t *from =
        src->data + first * src->strides[0] + second * src->strides[1] + third * src->strides[2];

    if (bytes == 1)
      *to = *from;
    else if (bytes == 2)
      *(uint16_t *) to = *(const uint16_t *) from;
    else if (bytes == 4)
      *(uint32_t *) to = *(const uint32_t *) from;
    else
      *(uint64_t *) to = *(const uint64_t *) from;
  }
}
