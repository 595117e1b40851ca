/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/array/array.h"

#include "cuda/render/array/items.h"
#include "cuda/render/array/levels.h"
#include "cuda/render/warp/source.h"
#include "cuda/runtime/copy.h"
#include "cuda/runtime/scratch.h"
#include "cuda/runtime/step.h"

gsize
cuv_array_align (CuvArray *array, gboolean is_planar)
{
  return cuv_array_pack (array, is_planar, CUV_ALIGNMENT);
}

gboolean
cuv_array_has_rows (const CuvArray *array, gboolean is_planar)
{
  const gint64 pitch = array->strides[is_planar];
  CuvArray packed = *array;

  cuv_array_pack (&packed, 0, 1);
  for (int axis = is_planar + 1; axis < 3; axis++) {
    if (array->shape[axis] > 1 && array->strides[axis] != packed.strides[axis])
      return FALSE;
  }
  return pitch >= packed.strides[is_planar] && pitch <= G_MAXINT / array->shape[is_planar];
}

gboolean
cuv_array_suits_warp (const CuvStream *stream, const CuvArray *array, gboolean is_planar)
{
  const guintptr bits = (guintptr) array->data | array->strides[0] | array->strides[is_planar];

  return cuv_array_has_rows (array, is_planar)
      && (!cuv_device_is_cuda (stream->device) || bits % CUV_SOURCE_ALIGNMENT == 0);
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

  /* A GPU's copy engines are slow with rows that are not aligned. */
  if (kind == CUV_COPY_ON_DEVICE
      && (cuv_device_is_cuda (stream->device) || !cuv_array_has_rows (dst, is_planar)
          || !cuv_array_has_rows (src, is_planar))) {
    const CuvCopyItemsArgs args = { *dst, *src };

    return CUV_RUN_STEP (stream, cuv_copy_items,
        cuv_divide_up ((int) (shape[0] * shape[1] * shape[2]), CUV_ITEM_THREADS), 1,
        CUV_ITEM_THREADS, args, error);
  }

  for (int plane = 0; plane < (is_planar ? shape[0] : 1); plane++) {
    const CuvPlaneCopy rows = { dst->data + plane * dst->strides[0],
      src->data + plane * src->strides[0], dst->strides[is_planar], src->strides[is_planar],
      (is_planar ? 1 : shape[1]) * shape[2] * cuv_item_get_bytes (src->type), shape[is_planar] };

    if (!cuv_copy (stream, kind, &rows, 1, error))
      return FALSE;
  }
  return TRUE;
}

static CuvArray
put_channels_last (CuvArray array, gboolean is_planar)
{
  const CuvArray given = array;

  for (int axis = 0; is_planar && axis < 3; axis++) {
    array.shape[axis] = given.shape[(axis + 1) % 3];
    array.strides[axis] = given.strides[(axis + 1) % 3];
  }
  return array;
}

/* The rows' ranges are in turn an image of one row, whose range follows them in memory. */
static const float *
find_range (CuvStream *stream, const CuvArray *src, CuvBlock **scratch, GError **error)
{
  const int rows = (int) src->shape[0];

  if (!cuv_scratch_reserve (
          scratch, stream, CUV_MEMORY_DEVICE, (rows + 1) * sizeof (float[2]), error))
    return NULL;

  const CuvRowRangesArgs each = { *src, (gpointer) cuv_block_get_data (*scratch) };
  CuvRowRangesArgs all = { { (guint8 *) each.ranges, CUV_FLOAT32, 3, { 1, rows, 2 } },
    each.ranges + rows };

  cuv_array_pack (&all.src, 0, 1);
  return CUV_RUN_STEP (stream, cuv_find_row_ranges, rows, 1, CUV_TEAM_THREADS, each, error)
          && CUV_RUN_STEP (stream, cuv_find_row_ranges, 1, 1, CUV_TEAM_THREADS, all, error)
      ? *all.ranges
      : NULL;
}

gboolean
cuv_array_reduce_to_levels (CuvStream *stream, const CuvArray *dst, const CuvArray *src,
    gboolean is_planar, CuvBlock **scratch, GError **error)
{
  CuvLevelsArgs args = { *dst, put_channels_last (*src, is_planar) };

  if (src->type >= CUV_FLOAT16 && !(args.range = find_range (stream, &args.src, scratch, error)))
    return FALSE;
  return CUV_RUN_STEP (
      stream, cuv_reduce_to_levels, (guint) dst->shape[0], 1, CUV_TEAM_THREADS, args, error);
}
