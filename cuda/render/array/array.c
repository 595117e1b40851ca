/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/array/array.h"

#include "cuda/render/array/items.h"
#include "cuda/render/warp/source.h"
#include "cuda/runtime/copy.h"
#include "cuda/runtime/step.h"

gsize
cuv_array_align (CuvArray *array, gboolean is_planar)
{
  return cuv_array_pack (array, is_planar, CUV_ALIGNMENT);
}

gboolean
cuv_array_is_aligned (const CuvArray *array, gboolean is_planar)
{
  const gint64 pitch = array->strides[is_planar], plane = is_planar ? array->strides[0] : 0;
  CuvArray packed = *array;

  cuv_array_pack (&packed, 0, 1);
  for (int axis = is_planar + 1; axis < 3; axis++) {
    if (array->shape[axis] > 1 && array->strides[axis] != packed.strides[axis])
      return FALSE;
  }
  return ((guintptr) array->data | pitch | plane) % CUV_SOURCE_ALIGNMENT == 0
      && pitch >= packed.strides[is_planar] && pitch <= G_MAXINT / array->shape[is_planar];
}

/* The lowest address that the array uses or, with a positive `sign`, one past the highest. */
static guintptr
get_span_edge (const CuvArray *array, int sign)
{
  guintptr end = (guintptr) array->data + (sign > 0 ? cuv_item_get_bytes (array->type) : 0);

  for (int i = 0; i < array->n_axes; i++)
    end += array->strides[i] * sign > 0 ? array->strides[i] * (array->shape[i] - 1) : 0;
  return end;
}

gboolean
cuv_arrays_overlap (const CuvArray *a, const CuvArray *b)
{
  return get_span_edge (a, -1) < get_span_edge (b, 1)
      && get_span_edge (b, -1) < get_span_edge (a, 1);
}

CuvImage
cuv_array_get_image (const CuvArray *array, gboolean is_planar, gboolean is_bgr)
{
  const int bytes = cuv_item_get_bytes (array->type);
  const int count = (int) array->shape[is_planar ? 0 : 2];
  CuvImage image = { (int) array->shape[is_planar + 1], (int) array->shape[is_planar],
    count == 1 ? CUV_MODEL_GRAY : CUV_MODEL_RGB, count,
    .has_alpha = count == 4 && array->type < CUV_FLOAT16, .full_range = true,
    .depth = array->type == CUV_UINT16 ? 16 : 8,
    .float_bytes = array->type >= CUV_FLOAT16 ? bytes : 0 };

  for (int c = 0; c < count; c++) {
    const gint64 index = is_bgr && count > 1 && c < 3 ? 2 - c : c;

    image.channel[c] = (CuvChannel){ array->data + index * (is_planar ? array->strides[0] : bytes),
      (int) array->strides[is_planar], is_planar ? bytes : count * bytes, image.width,
      image.height };
  }
  return image;
}

gboolean
cuv_array_copy (CuvStream *stream, CuvCopyKind kind, const CuvArray *dst, const CuvArray *src,
    gboolean is_planar, GError **error)
{
  const gint64 *shape = src->shape;

  if (kind == CUV_COPY_ON_DEVICE) {
    const CuvCopyItemsArgs args = { *dst, *src };

    return CUV_RUN_STEP (stream, cuv_copy_items,
        cuv_divide_up ((int) (shape[0] * shape[1] * shape[2]), CUV_ITEM_THREADS), 1,
        CUV_ITEM_THREADS, args, error);
  }

  const CuvPlaneCopy rows = { dst->data, src->data, dst->strides[is_planar],
    src->strides[is_planar], (is_planar ? 1 : shape[1]) * shape[2] * cuv_item_get_bytes (src->type),
    shape[0] * (is_planar ? shape[1] : 1) };

  return cuv_copy (stream, kind, &rows, 1, error);
}
