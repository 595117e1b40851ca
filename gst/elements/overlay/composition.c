/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/overlay/composition.h"

#include "cuda/render/overlay/overlay.h"
#include "gst/common/bad-frames.h"
#include "gst/core/array.h"
#include "gst/core/scope.h"
#include "gst/memory/memory.h"

typedef struct {
  GstBuffer *bytes;
  GstVideoInfo info;
} Picture;

static void
free_picture (gpointer data)
{
  Picture *picture = data;

  gst_clear_buffer (&picture->bytes);
  g_free (picture);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Picture, free_picture)

void
gst_cuda_vision_compositions_clear (GstCudaVisionCompositions *self)
{
  g_clear_pointer (&self->pictures, g_hash_table_unref);
  gst_cuda_vision_allocator_retire (&self->allocator);
}

/* GStreamer scales the pixels to the size at which they are shown, and makes their alpha straight.
 * It must not apply the global alpha, which it would write into the shared rectangle. */
static Picture *
upload (GstCudaVisionCompositions *self, GstCudaVisionSession *session,
    GstVideoOverlayRectangle *rectangle, GError **error)
{
  GstBuffer *pixels = gst_video_overlay_rectangle_get_pixels_argb (
      rectangle, GST_VIDEO_OVERLAY_FORMAT_FLAG_GLOBAL_ALPHA);
  const GstVideoMeta *meta = pixels ? gst_buffer_get_video_meta (pixels) : NULL;
  const gsize size = meta
      ? meta->offset[0] + (gsize) (meta->height - 1) * meta->stride[0] + 4 * (gsize) meta->width
      : 0;
  g_autoptr (Picture) picture = g_new0 (Picture, 1);

  if (!meta || meta->stride[0] < 0 || size > MIN (gst_buffer_get_size (pixels), G_MAXINT)
      || !gst_video_info_set_format (&picture->info, meta->format, meta->width, meta->height)) {
    (void) GST_CUDA_VISION_FAIL_AS_DAMAGED (error, "An overlay's pixels do not fit its video meta");
    return NULL;
  }
  picture->info.offset[0] = meta->offset[0];
  picture->info.stride[0] = meta->stride[0];
  picture->bytes = gst_cuda_vision_array_import (session, &self->allocator, pixels, size, 1, error);
  return picture->bytes ? g_steal_pointer (&picture) : NULL;
}

/* A rectangle keeps its sequence number, which is the key, when it is resized. */
static Picture *
take_picture (GHashTable *pictures, gpointer key, guint width, guint height)
{
  g_autoptr (Picture) picture = NULL;

  if (!pictures || !g_hash_table_steal_extended (pictures, key, NULL, (gpointer *) &picture)
      || (guint) picture->info.width != width || (guint) picture->info.height != height)
    return NULL;
  return g_steal_pointer (&picture);
}

/* Moves the rectangle's picture from `earlier` to self->pictures, or makes it. */
static gboolean
blend_rectangle (GstCudaVisionCompositions *self, GHashTable *earlier,
    GstCudaVisionSession *session, const CuvImage *image, GstVideoOverlayRectangle *rectangle,
    GError **error)
{
  gpointer key = GUINT_TO_POINTER (gst_video_overlay_rectangle_get_seqnum (rectangle));
  guint width, height;
  int x, y;

  gst_video_overlay_rectangle_get_render_rectangle (rectangle, &x, &y, &width, &height);
  if (MAX (width, height) > CUV_MAX_SIZE) {
    return GST_CUDA_VISION_FAIL_AS_DAMAGED (
        error, "An overlay of %ux%u is larger than the limit of %d", width, height, CUV_MAX_SIZE);
  }
  if (MIN (width, height) == 0)
    return TRUE;

  Picture *picture = take_picture (earlier, key, width, height);

  if (!picture && !(picture = upload (self, session, rectangle, error)))
    return FALSE;
  g_hash_table_insert (self->pictures, key, picture);

  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (session, error);
  guint8 *bytes = gst_cuda_vision_scope_open_array (&scope, picture->bytes, CUV_ACCESS_READ);

  if (!scope.ok)
    return gst_cuda_vision_scope_end (&scope, FALSE);

  guint8 *const planes[GST_VIDEO_MAX_PLANES] = { bytes + picture->info.offset[0] };
  const CuvImage source = gst_cuda_vision_format_get_image (
      &picture->info, planes, picture->info.width, picture->info.height);

  return gst_cuda_vision_scope_end (&scope,
      cuv_overlay_blend (session->stream, image, &source, x, y,
          gst_video_overlay_rectangle_get_global_alpha (rectangle), error));
}

gboolean
gst_cuda_vision_compositions_blend (GstCudaVisionCompositions *self, GstCudaVisionSession *session,
    const CuvImage *image, GstBuffer *buffer, GError **error)
{
  g_autoptr (GHashTable) earlier = g_steal_pointer (&self->pictures);
  GstVideoOverlayCompositionMeta *meta;

  self->pictures = g_hash_table_new_full (NULL, NULL, NULL, free_picture);
  while ((meta = gst_buffer_get_video_overlay_composition_meta (buffer))) {
    for (guint i = 0; i < gst_video_overlay_composition_n_rectangles (meta->overlay); i++) {
      if (!blend_rectangle (self, earlier, session, image,
              gst_video_overlay_composition_get_rectangle (meta->overlay, i), error))
        return FALSE;
    }
    if (!gst_buffer_remove_meta (buffer, &meta->meta))
      break;
  }
  return TRUE;
}
