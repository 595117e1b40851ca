/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/stitch/tuned.h"

#include "cuda/render/warp/plan.h"

static gboolean
is_yuv (const CuvImage *image)
{
  return image->model == CUV_MODEL_YUV && !image->has_alpha && image->channel[0].step <= 2
      && image->channel[1].pitch == image->channel[2].pitch;
}

static gboolean
is_yuv8 (const CuvImage *image)
{
  return is_yuv (image) && image->depth == 8;
}

static gboolean
is_yuv16 (const CuvImage *image)
{
  return is_yuv (image) && image->depth > 8;
}

/* Whether it is RGB with four bytes a pixel, and its rows start at multiples of `alignment`. */
static gboolean
is_aligned_rgba (const CuvImage *image, gsize alignment)
{
  return image->model == CUV_MODEL_RGB && image->depth == 8 && cuv_find_words (image, alignment);
}

static gboolean
is_rgba (const CuvImage *image)
{
  return is_aligned_rgba (image, 4);
}

static gboolean
all_are (const CuvImage *frames, CuvCameraSet cameras, gboolean (*test) (const CuvImage *))
{
  CUV_FOR_CAMERAS (i, cameras) {
    if (!test (&frames[i]))
      return FALSE;
  }
  return TRUE;
}

/* Whether it is 4:2:0, and a row of a cell can be written to each plane at once. */
static gboolean
is_aligned_420 (const CuvImage *image)
{
  const CuvChannel *y = &image->channel[0], *u = &image->channel[1], *v = &image->channel[2];
  const gsize bytes = y->step;

  if (!is_yuv (image) || !u->sub_y || !cuv_is_aligned (y->data, y->pitch, 4 * bytes))
    return FALSE;
  if (u->step > y->step) /* U and V share a plane */
    return cuv_is_aligned (MIN (u->data, v->data), u->pitch, 4 * bytes);
  return cuv_is_aligned (u->data, u->pitch, 2 * bytes)
      && cuv_is_aligned (v->data, v->pitch, 2 * bytes);
}

const char *
cuv_stitch_choose_tuned_kernel (const CuvImage *dst, const CuvImage *frames, CuvCameraSet cameras)
{
  const gboolean from_bytes = all_are (frames, cameras, is_yuv8);
  const gboolean from_words = all_are (frames, cameras, is_yuv16);

  if (is_aligned_rgba (dst, 16)) {
    return all_are (frames, cameras, is_rgba) ? "cuv_stitch_blend_rgba"
        : from_bytes                          ? "cuv_stitch_blend_yuv_to_rgba"
        : from_words                          ? "cuv_stitch_blend_yuv16_to_rgba"
                                              : NULL;
  }
  if (!is_aligned_420 (dst))
    return NULL;
  if (dst->depth > 8)
    return from_words ? "cuv_stitch_blend_yuv420_16" : NULL;
  return from_bytes ? "cuv_stitch_blend_yuv420"
      : from_words  ? "cuv_stitch_blend_yuv16_to_420"
                    : NULL;
}
