/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes an image file with gdk-pixbuf. PNG goes to libpng, WebP to libwebp and 16-bit gray TIFF
 * to libtiff, because gdk-pixbuf keeps only 8 bits and misses the orientation of PNG and WebP. Any
 * thread may call this. */
#pragma once

#include <gio/gio.h>
#include <gst/video/video.h>

/* Pixels in system memory, before the EXIF orientation is applied. */
typedef struct {
  GstVideoInfo info; /* GRAY8, GRAY16_LE, RGB or RGBA, with no side above CUV_MAX_SIZE */
  guint8 *pixels;
  int orientation; /* the value of EXIF's tag, unchecked, or 0 */
} GstCudaVisionBitmap;

/* Fills `image`, which starts as zeros. The caller frees its pixels, also after a failure. `error`
 * must not be NULL. */
gboolean gst_cuda_vision_image_decode (
    const char *path, GCancellable *cancellable, GstCudaVisionBitmap *image, GError **error);

/* Sets the info and allocates the pixels, or fails if the image is too large. */
gboolean gst_cuda_vision_bitmap_allocate (
    GstCudaVisionBitmap *image, GstVideoFormat format, guint width, guint height, GError **error);
