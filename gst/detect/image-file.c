/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/detect/image-file.h"

#include <string.h>

#include "cuda/common/luma.h"
#include "cuda/text/text-file.h"
#include "gst/common/compat.h"
#include "gst/common/format.h"
#include "gst/detect/image-decode.h"

/* The file is opened during a state change, which nothing can interrupt. */
#define OPENING_TIMEOUT (300 * G_TIME_SPAN_MILLISECOND)

/* How often a thread that waits for the image checks whether its stream was interrupted. */
#define POLL_INTERVAL (20 * G_TIME_SPAN_MILLISECOND)

/* Transparent parts become white, or black if the rest has a mean luma above this. The limit
 * favours white: features match only with the right polarity, and a logo in orange or light blue is
 * usually printed on white. */
#define MAX_LUMA_ON_WHITE 200

#define ALPHA 3

/* The owner and the reading thread each hold a reference. */
struct GstCudaVisionImageFile {
  char *path;
  GCancellable *cancellable;

  GMutex lock;
  GCond finished;
  GstSample *sample; /* one of these two is set when the reading has finished */
  GError *error;
};

static gboolean
check_file (const char *path, GError **error)
{
  g_autoptr (GError) cause = NULL;
  gsize size;

  if (cuv_file_check (path, &size, &cause))
    return TRUE;
  g_set_error_literal (error, GST_RESOURCE_ERROR,
      g_file_test (path, G_FILE_TEST_EXISTS) ? GST_RESOURCE_ERROR_OPEN_READ
                                             : GST_RESOURCE_ERROR_NOT_FOUND,
      cause->message);
  return FALSE;
}

/* EXIF's orientations 5 to 8 swap the axes. Some also reverse the stored columns or rows. */
static gboolean
turn_upright (GstCudaVisionBitmap *image, GError **error)
{
  const int tag = image->orientation;

  if (tag < 2 || tag > 8)
    return TRUE;

  const GstVideoInfo stored = image->info;
  const gboolean swaps = tag >= 5;
  const gboolean reverses_x = tag == 2 || tag == 3 || tag == 7 || tag == 8;
  const gboolean reverses_y = tag == 3 || tag == 4 || tag == 6 || tag == 7;
  const gsize bytes = GST_VIDEO_INFO_COMP_PSTRIDE (&stored, 0);
  g_autofree guint8 *from = g_steal_pointer (&image->pixels);

  if (!gst_cuda_vision_bitmap_allocate (image, GST_VIDEO_INFO_FORMAT (&stored),
          swaps ? stored.height : stored.width, swaps ? stored.width : stored.height, error))
    return FALSE;
  for (int y = 0; y < stored.height; y++) {
    for (int x = 0; x < stored.width; x++) {
      const gsize u = reverses_x ? stored.width - 1 - x : x;
      const gsize v = reverses_y ? stored.height - 1 - y : y;

      memcpy (image->pixels + (swaps ? u : v) * image->info.stride[0] + (swaps ? v : u) * bytes,
          from + (gsize) y * stored.stride[0] + x * bytes, bytes);
    }
  }
  return TRUE;
}

static int
choose_background (const CuvImage *image)
{
  guint64 luma = 0, weight = 0;

  for (int y = 0; y < image->height; y++) {
    for (int x = 0; x < image->width; x++) {
      const guint alpha = *cuv_sample_address (&image->channel[ALPHA], x, y);

      luma += alpha * cuv_luma (image, 8, x, y);
      weight += alpha;
    }
  }
  return luma > MAX_LUMA_ON_WHITE * weight ? 0 : 255;
}

static void
make_opaque (GstCudaVisionBitmap *rgba)
{
  GstVideoFrame frame = { .info = rgba->info, .data = { rgba->pixels } };
  const CuvImage image = gst_cuda_vision_format_get_mapped_image (&frame);
  const int background = choose_background (&image);

  for (guint8 *pixel = rgba->pixels; pixel < rgba->pixels + rgba->info.size; pixel += 4) {
    const int alpha = pixel[ALPHA];

    for (int c = 0; alpha < 255 && c < ALPHA; c++)
      pixel[c] = (pixel[c] * alpha + background * (255 - alpha) + 127) / 255;
    pixel[ALPHA] = 255;
  }
}

static GstSample *
read_sample (GstCudaVisionImageFile *self, GError **error)
{
  GstCudaVisionBitmap image = { 0 };

  if (!gst_cuda_vision_image_decode (self->path, self->cancellable, &image, error)
      || !turn_upright (&image, error)) {
    g_free (image.pixels);
    return NULL;
  }
  if (GST_VIDEO_INFO_HAS_ALPHA (&image.info))
    make_opaque (&image);

  g_autoptr (GstBuffer) buffer = gst_buffer_new_wrapped (image.pixels, image.info.size);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&image.info);

  return gst_sample_new (buffer, caps, NULL, NULL);
}

static void
image_file_clear (gpointer data)
{
  GstCudaVisionImageFile *self = data;

  g_free (self->path);
  g_object_unref (self->cancellable);
  g_clear_pointer (&self->sample, gst_sample_unref);
  g_clear_error (&self->error);
  g_cond_clear (&self->finished);
  g_mutex_clear (&self->lock);
}

static void
read_in_thread (GstObject *unused, gpointer data)
{
  GstCudaVisionImageFile *self = data;
  GError *error = NULL;
  GstSample *sample = read_sample (self, &error);

  g_mutex_lock (&self->lock);
  self->sample = sample;
  self->error = error;
  g_cond_signal (&self->finished);
  g_mutex_unlock (&self->lock);
  g_atomic_rc_box_release_full (self, image_file_clear);
}

/* Returns whether the reading has finished, after which its results no longer change. */
static gboolean
wait_for_thread (GstCudaVisionImageFile *self, GTimeSpan timeout)
{
  const gint64 deadline = g_get_monotonic_time () + timeout;
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);

  while (!self->sample && !self->error) {
    if (!g_cond_wait_until (&self->finished, &self->lock, deadline))
      return FALSE;
  }
  return TRUE;
}

GstCudaVisionImageFile *
gst_cuda_vision_image_file_open (const char *path, GError **error)
{
  if (!check_file (path, error))
    return NULL;

  g_autoptr (GstObject) any_object = gst_object_ref_sink (gst_bin_new (NULL));
  GstCudaVisionImageFile *self = g_atomic_rc_box_new0 (GstCudaVisionImageFile);

  self->path = g_strdup (path);
  self->cancellable = g_cancellable_new ();
  g_mutex_init (&self->lock);
  g_cond_init (&self->finished);

  /* gst_deinit() waits for this call to return. It would not wait for a GThread of ours. */
  gst_object_call_async (any_object, read_in_thread, g_atomic_rc_box_acquire (self));

  if (wait_for_thread (self, OPENING_TIMEOUT) && self->error) {
    g_propagate_error (error, g_error_copy (self->error));
    g_clear_pointer (&self, gst_cuda_vision_image_file_close);
  }
  return self;
}

GstSample *
gst_cuda_vision_image_file_get_sample (
    GstCudaVisionImageFile *self, CuvStream *stream, GError **error)
{
  while (!wait_for_thread (self, POLL_INTERVAL)) {
    if (!cuv_stream_may_go_on (stream, error))
      return NULL;
  }
  if (self->sample)
    return gst_sample_ref (self->sample);
  g_propagate_error (error, g_error_copy (self->error));
  return NULL;
}

void
gst_cuda_vision_image_file_close (GstCudaVisionImageFile *self)
{
  g_cancellable_cancel (self->cancellable);
  g_atomic_rc_box_release_full (self, image_file_clear);
}
