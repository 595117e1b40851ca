/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Work on the CPU polls often for an interruption, and then stops at once. */
#include "cuda/features/luma/pyramid.h"
#include "cuda/render/warp/warp.h"
#include "tests/kernels/picture.h"

#define WIDTH 40
#define HEIGHT 128

/* The most rows that may pass between two polls: those of one of the warp's tiles. */
#define MAX_ROWS 32

typedef gboolean (*Work) (CuvStream *stream, const CuvImage *image, GError **error);

static gboolean
warp (CuvStream *stream, const CuvImage *image, GError **error)
{
  g_autoptr (Picture) output =
      picture_new (cuv_stream_get_device (stream), GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT, 1);

  return cuv_warp (
      stream, &output->image, image, &(CuvWarpParams){ { CUV_MATRIX_IDENTITY } }, NULL, error);
}

static gboolean
build_pyramid (CuvStream *stream, const CuvImage *image, GError **error)
{
  CuvPyramid *pyramid = cuv_pyramid_new (stream);
  const gboolean ok = cuv_pyramid_build (pyramid, image, 16, NULL, 1, error);

  cuv_pyramid_free (pyramid);
  return ok;
}

static gboolean
count_down (gpointer questions_left)
{
  return --*(int *) questions_left < 0;
}

static void
test_stops_at_each_question (gconstpointer data)
{
  const Work work = *(const Work *) data;
  g_autoptr (CuvDevice) device = cuv_device_open_cpu ();
  g_autoptr (CuvStream) stream = cuv_stream_new (device, NULL);
  g_autoptr (Picture) input = picture_new (device, GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT, 1);
  int allowed, left;

  memset (cuv_block_get_data (input->block), 0, cuv_block_get_size (input->block));
  cuv_stream_set_cpu_threads (stream, 1);
  cuv_stream_set_interrupt (stream, count_down, &left);
  for (allowed = 0;; allowed++) {
    g_autoptr (GError) error = NULL;

    left = allowed;
    if (work (stream, &input->image, &error))
      break;
    g_assert_error (error, CUV_ERROR, CUV_ERROR_INTERRUPTED);
    g_assert_cmpint (left, ==, -1);
  }
  g_assert_cmpint (allowed, >=, HEIGHT / MAX_ROWS);
}

int
main (int argc, char **argv)
{
  static const Work works[] = { warp, build_pyramid };

  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/interrupt/warp", &works[0], test_stops_at_each_question);
  g_test_add_data_func ("/interrupt/pyramid", &works[1], test_stops_at_each_question);
  return g_test_run ();
}
