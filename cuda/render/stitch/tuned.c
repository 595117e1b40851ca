/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/stitch/tuned.h"

#include <glib.h>

/* Whether the rows of the plane that holds channels `first` to `last` start at multiples of
 * `bytes`. */
static gboolean
is_aligned (const CuvImage *image, int first, int last, guint bytes)
{
  guintptr start = G_MAXSIZE;

  for (int c = first; c <= last; c++)
    start = MIN (start, (guintptr) image->channel[c].data);
  return (start | image->channel[first].pitch) % bytes == 0;
}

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

static gboolean
is_rgba (const CuvImage *image)
{
  return image->model == CUV_MODEL_RGB && image->n_channels == 4 && image->depth == 8
      && image->channel[0].step == 4 && is_aligned (image, 0, 3, 4);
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
  const guint bytes = image->channel[0].step;

  return is_yuv (image) && image->channel[1].sub_y && is_aligned (image, 0, 0, 4 * bytes)
      && ((guint) image->channel[1].step > bytes
              ? is_aligned (image, 1, 2, 4 * bytes)
              : is_aligned (image, 1, 1, 2 * bytes) && is_aligned (image, 2, 2, 2 * bytes));
}

const char *
cuv_stitch_choose_tuned_kernel (const CuvImage *dst, const CuvImage *frames, CuvCameraSet cameras)
{
  const gboolean from_bytes = all_are (frames, cameras, is_yuv8);
  const gboolean from_words = all_are (frames, cameras, is_yuv16);

  if (is_rgba (dst) && is_aligned (dst, 0, 3, 16)) {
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
