/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The luma pyramid on the GPU against the CPU back end. It is integer arithmetic, so every level
 * must be the same. */
#include "tests/kernels/sides.h"

static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_NV12,
  GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_ARGB, GST_VIDEO_FORMAT_UYVY, GST_VIDEO_FORMAT_P010_10LE,
  GST_VIDEO_FORMAT_GRAY16_LE };

/* They grow and shrink, since one pyramid serves them all. */
static const struct {
  int width, height, levels;
} sizes[] = { { 1, 1, 1 }, { 1, 37, 1 }, { 131, 1, 1 }, { 31, 31, 2 }, { 259, 131, 4 }, { 2, 3, 1 },
  { 128, 64, 3 }, { 515, 30, 1 }, { 33, 301, 2 } };

static guint16 *
download_level (int side, CuvLevel level)
{
  const gsize row = level.width * sizeof *level.data;

  return side_download (side, level.data, row, row, level.height);
}

/* Masks the upper left quarter, and single pixels elsewhere. */
static guint8 *
random_mask (GRand *random, int width, int height)
{
  guint8 *mask = random_bytes (random, (gsize) width * height);

  for (int i = 0; i < width * height; i++)
    mask[i] = mask[i] < 24 || (2 * (i % width) < width && 2 * (i / width) < height) ? 0 : mask[i];
  return mask;
}

static void
build (CuvPyramid **pyramids, GRand *random, GstVideoFormat format, int width, int height,
    int halvings, gboolean masked)
{
  const int alignment = g_rand_boolean (random) ? 4 : CUV_ALIGNMENT;
  const int bit_depth = g_rand_boolean (random) ? 16 : 12;
  g_autofree guint8 *mask = random_mask (random, width, height);
  g_autofree guint8 *noise = NULL;

  for (int side = CPU; side <= GPU; side++) {
    g_autoptr (Picture) picture =
        picture_new (cuv_stream_get_device (streams[side]), format, width, height, alignment);
    g_autoptr (CuvBlock) keep =
        side_new_block (side, CUV_MEMORY_DEVICE, mask, (gsize) width * height);

    noise = noise ? noise : random_bytes (random, picture->info.size);
    block_write (picture->block, streams[side], noise);
    MUST (cuv_pyramid_build_reduced (pyramids[side], &picture->image, bit_depth,
              masked ? cuv_block_get_data (keep) : NULL, 1, halvings, &error)
        && cuv_stream_wait (streams[side], &error));
  }
}

static void
compare_levels (const CuvLevels *cpu, const CuvLevels *gpu, gboolean masked)
{
  for (int i = 0; i < cpu->n_levels; i++) {
    const int count = cpu->level[i].width * cpu->level[i].height;
    g_autofree guint16 *expected = download_level (CPU, cpu->level[i]);
    g_autofree guint16 *found = download_level (GPU, gpu->level[i]);
    int voids = 0;

    g_assert_cmpmem (found, count * sizeof *found, expected, count * sizeof *expected);
    for (int k = 0; k < count; k++)
      voids += found[k] == CUV_LEVEL_VOID;
    g_assert_cmpint (voids > 0, ==, masked);
  }
}

static void
test_noise (gconstpointer masked)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (CuvPyramid) cpu = cuv_pyramid_new (streams[CPU]);
  g_autoptr (CuvPyramid) gpu = cuv_pyramid_new (streams[GPU]);

  for (gsize f = 0; f < G_N_ELEMENTS (formats); f++) {
    for (gsize s = 0; s < G_N_ELEMENTS (sizes); s++) {
      build ((CuvPyramid *[]){ cpu, gpu }, random, formats[f], sizes[s].width, sizes[s].height, 0,
          masked != NULL);
      g_assert_cmpint (cuv_pyramid_get_levels (gpu)->n_levels, ==, sizes[s].levels);
      compare_levels (cuv_pyramid_get_levels (cpu), cuv_pyramid_get_levels (gpu), masked != NULL);
    }
  }
}

static void
test_reduced (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (CuvPyramid) cpu = cuv_pyramid_new (streams[CPU]);
  g_autoptr (CuvPyramid) gpu = cuv_pyramid_new (streams[GPU]);

  for (int i = 0; i < 3 * (int) G_N_ELEMENTS (formats); i++) {
    const int halvings = 1 + i % 3;

    build ((CuvPyramid *[]){ cpu, gpu }, random, formats[i / 3], 301, 75, halvings, i % 4 == 3);
    g_assert_cmpint (cuv_pyramid_get_levels (gpu)->level[0].width, ==, (300 >> halvings) + 1);
    compare_levels (cuv_pyramid_get_levels (cpu), cuv_pyramid_get_levels (gpu), i % 4 == 3);
  }
}

/* Symmetric filters keep a ramp, so each pixel away from the edges holds its own position. */
static void
test_ramp (void)
{
  enum { WIDTH = 141, HEIGHT = 101, RIM = 2 };
  static guint8 pixels[HEIGHT][WIDTH];

  for (int i = 0; i < WIDTH * HEIGHT; i++)
    pixels[i / WIDTH][i % WIDTH] = i % WIDTH + i / WIDTH;

  g_autoptr (CuvPyramid) pyramid = side_new_pyramid (GPU, *pixels, NULL, WIDTH, HEIGHT, 1);
  const CuvLevels *levels = cuv_pyramid_get_levels (pyramid);

  g_assert_cmpint (levels->n_levels, ==, 3);
  for (int i = 0; i < levels->n_levels; i++) {
    const CuvLevel level = levels->level[i];
    g_autofree guint16 *found = download_level (GPU, level);

    for (int y = RIM; y < level.height - RIM; y++) {
      for (int x = RIM; x < level.width - RIM; x++)
        g_assert_cmpint (found[y * level.width + x], ==, 256 * (((x + y + 1) << i) - 1));
    }
  }
}

int
main (int argc, char **argv)
{
  sides_init (&argc, &argv);
  g_test_add_data_func ("/pyramid/plain", NULL, test_noise);
  g_test_add_data_func ("/pyramid/masked", GINT_TO_POINTER (TRUE), test_noise);
  g_test_add_func ("/pyramid/reduced", test_reduced);
  g_test_add_func ("/pyramid/ramp", test_ramp);
  return sides_run ();
}
