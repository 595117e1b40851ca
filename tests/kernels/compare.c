/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares the kernels of the overlay, the normalizer and SURF with the plain CPU back end on
 * seeded random input, at pitches that the elements never use, and checks that the padding stays as
 * it was. */
#include "config.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/features/luma/normalize.h"
#include "cuda/features/surf/surf.h"
#include "cuda/render/overlay/overlay.h"
#include "cuda/runtime/backend.h"
#include "cuda/runtime/copy.h"
#include "tests/kernels/found.h"
#include "tests/kernels/pair.h"

static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_NV12,
  GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_ARGB, GST_VIDEO_FORMAT_NV21,
  GST_VIDEO_FORMAT_Y42B, GST_VIDEO_FORMAT_UYVY, GST_VIDEO_FORMAT_P010_10LE };

/* The share of samples that differ by more than `tolerance`. All other bytes must be the same. */
static double
share_that_differs (const Pair *pair, int tolerance)
{
  const CuvImage *image = &pair->on[CPU]->image;
  const guint8 *start = cuv_block_get_data (pair->on[CPU]->block);
  g_autofree guint8 *cpu = block_read (pair->on[CPU]->block, streams[CPU]);
  g_autofree guint8 *gpu = block_read (pair->on[GPU]->block, streams[GPU]);
  const gsize bytes = image->depth > 8 ? 2 : 1;
  int wrong = 0, total = 0;

  for (int c = 0; c < image->n_channels; c++) {
    const CuvChannel *channel = &image->channel[c];
    const gboolean in_pairs = bytes == 1 && c == 0 && channel->step == 2;
    for (int y = 0; y < channel->height; y++) {
      for (int x = 0; x < channel->width + (in_pairs && channel->width % 2); x++, total++) {
        const gsize at =
            channel->data - start + (gsize) y * channel->pitch + (gsize) x * channel->step;
        const int difference = bytes == 1
            ? cpu[at] - gpu[at]
            : GST_READ_UINT16_LE (cpu + at) - GST_READ_UINT16_LE (gpu + at);
        wrong += abs (difference) > tolerance << image->shift;
        memcpy (cpu + at, pair->noise + at, bytes);
        memcpy (gpu + at, pair->noise + at, bytes);
      }
    }
  }
  g_assert_true (memcmp (cpu, pair->noise, pair->on[CPU]->info.size) == 0);
  g_assert_true (memcmp (gpu, pair->noise, pair->on[GPU]->info.size) == 0);
  return (double) wrong / total;
}

static void
test_overlay (void)
{
  for (guint seed = 0; seed < G_N_ELEMENTS (formats); seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    g_auto (Pair) frame = pair_new (random, formats[seed], 201, 133);
    CuvKeypoint points[40] = { { NAN, 5, 5 }, { 5, 1e30f, 5 }, { 5, 5, INFINITY }, { 5, 5, -9 },
      { 9, 9, 9, NAN } };

    for (guint i = 5; i < G_N_ELEMENTS (points); i++) {
      points[i].x = (float) g_rand_double_range (random, -20, 220);
      points[i].y = (float) g_rand_double_range (random, -20, 150);
      points[i].size = (float) g_rand_int_range (random, 0, 200);
      points[i].angle = (float) g_rand_double_range (random, 0, 360);
    }
    for (int side = CPU; side <= GPU; side++) {
      g_autoptr (CuvBlock) block = NULL;
      MUST (block = cuv_block_new (
                cuv_stream_get_device (streams[side]), CUV_MEMORY_DEVICE, sizeof points, &error));
      block_write (block, streams[side], points);

      /* The keypoints' own bytes serve as flags: some are 0 and most are not. */
      const guint8 *data = cuv_block_get_data (block);
      const CuvImage *image = &frame.on[side]->image;
      const CuvMatrix view = { { 1, 0.2, -30, -0.1, 1.5, -20, 0.002 * seed, -0.002 * seed, 1 } };

      MUST (cuv_overlay_keypoints (streams[side], image, (const CuvKeypoint *) data,
          seed % 2 ? data : NULL, G_N_ELEMENTS (points), 0xff20e040, &error));
      MUST (cuv_overlay_outline (
          streams[side], image, &(CuvLens){ 0 }, &view, (CuvSize){ 150, 120 }, 0xffe02040, &error));
      MUST (cuv_stream_wait (streams[side], &error));
    }
    g_assert_cmpfloat (share_that_differs (&frame, 0), <, 0.001);
  }
}

/* Returns the stretched image without its padding. */
static guint8 *
normalize (CuvStream *stream, CuvNormalizer *normalizer, const CuvImage *image, int bit_depth,
    const guint8 *mask, CuvContrast *contrast)
{
  const gsize width = image->width, size = width * image->height;
  guint8 *pixels = g_malloc (size);
  g_autoptr (CuvBlock) block = NULL;
  CuvImage result;

  if (mask) {
    MUST (block = cuv_block_new (cuv_stream_get_device (stream), CUV_MEMORY_DEVICE, size, &error));
    block_write (block, stream, mask);
    mask = cuv_block_get_data (block);
  }
  MUST (cuv_normalizer_measure (normalizer, image, bit_depth, mask, contrast, &error));
  MUST (cuv_normalizer_run (normalizer, image, bit_depth, mask, &result, &error));

  const CuvPlaneCopy copy = { pixels, result.channel[0].data, width, result.channel[0].pitch, width,
    image->height };
  MUST (cuv_copy (stream, CUV_COPY_DOWNLOAD, &copy, 1, &error) && cuv_stream_wait (stream, &error));
  return pixels;
}

/* Noise alone is never stretched, so this makes a dim slope with a little of it. */
static void
dim_the_noise (Pair *pair)
{
  const Picture *picture = pair->on[CPU];

  for (gsize i = 0; i < picture->info.size; i++) {
    const int slope = (int) (i * 40 / picture->info.size);

    if (picture->image.depth == 8)
      pair->noise[i] = 30 + slope + pair->noise[i] % 2;
    else
      pair->noise[i] = i % 2 ? 3 + slope / 4 : pair->noise[i] % 70;
  }
  pair_write (pair);
}

static void
test_normalize (void)
{
  static const CuvSize sizes[] = { { 1, 1 }, { 3, 301 }, { 1031, 5 }, { 257, 131 }, { 1, 7 },
    { 515, 259 }, { 66, 1 } };
  g_autoptr (CuvNormalizer) cpu = cuv_normalizer_new (streams[CPU]);
  g_autoptr (CuvNormalizer) gpu = cuv_normalizer_new (streams[GPU]);
  int stretched = 0;

  for (guint seed = 0; seed < 2 * G_N_ELEMENTS (sizes); seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    const CuvSize size = sizes[seed % G_N_ELEMENTS (sizes)];
    const gsize pixels = (gsize) size.width * size.height;
    g_auto (Pair) frame = pair_new (random,
        seed < G_N_ELEMENTS (formats) ? formats[seed] : GST_VIDEO_FORMAT_GRAY16_LE, size.width,
        size.height);
    g_autofree guint8 *mask = seed % 3 == 1 ? random_bytes (random, pixels) : NULL;
    const int bit_depth = seed % 2 ? 16 : 12;
    CuvContrast contrast[2];

    /* One mask ignores every pixel. */
    for (gsize i = 0; mask && i < pixels; i++)
      mask[i] &= seed != 4;
    if (seed != 5)
      dim_the_noise (&frame);

    g_autofree guint8 *expected =
        normalize (streams[CPU], cpu, &frame.on[CPU]->image, bit_depth, mask, &contrast[CPU]);
    g_autofree guint8 *actual =
        normalize (streams[GPU], gpu, &frame.on[GPU]->image, bit_depth, mask, &contrast[GPU]);

    g_assert_cmpmem (&contrast[GPU], sizeof *contrast, &contrast[CPU], sizeof *contrast);
    g_assert_cmpmem (actual, pixels, expected, pixels);
    g_assert_cmpfloat (share_that_differs (&frame, 0), ==, 0);
    stretched += contrast[CPU].span < CUV_LUMA_LEVELS / 2;
  }
  g_assert_cmpint (stretched, >=, G_N_ELEMENTS (sizes));
}

#ifdef HAVE_SURF
static gboolean
describe_surf (gpointer surf, CuvKeypoint *keypoints, float *descriptors, GError **error)
{
  return cuv_surf_describe (surf, keypoints, descriptors, error);
}

static Found
find_surf (int side, const Pair *frame, const CuvSurfParams *params)
{
  g_autoptr (CuvSurf) surf = cuv_surf_new (streams[side]);
  CuvDetection result;

  MUST (cuv_surf_detect (surf, &frame->on[side]->image, params, &result, &error));
  return found_read (side, result, params->extended ? 128 : 64, describe_surf, surf);
}

static guint
compare_surf (const Pair *frame, const CuvSurfParams *params)
{
  g_auto (Found) cpu = find_surf (CPU, frame, params), gpu = find_surf (GPU, frame, params);
  const gsize floats = params->extended ? 128 : 64;
  guint unlike = 0;

  g_assert_cmpuint (gpu.result.count, ==, cpu.result.count);
  g_assert_cmpint (gpu.result.truncated, ==, cpu.result.truncated);
  for (gsize i = 0; i < cpu.result.count; i++) {
    const CuvKeypoint *a = &cpu.points[i], *b = &gpu.points[i];
    float distance = 0;

    g_assert_cmpfloat_with_epsilon (a->response, b->response, a->response * 1e-5);
    g_assert_cmpfloat (hypotf (a->x - b->x, a->y - b->y), <, 0.01);
    g_assert_cmpint (a->octave, ==, b->octave);
    g_assert_cmpint (a->laplacian, ==, b->laplacian);
    for (gsize k = i * floats; k < (i + 1) * floats; k++)
      distance = hypotf (distance, cpu.descriptors[k] - gpu.descriptors[k]);
    /* One level in a cell can move a difference to the other half of an extended descriptor. */
    unlike += !(a->size == b->size && fabsf (a->angle - b->angle) < 0.1f
        && distance < (params->extended ? 0.2f : 0.03f));
  }
  g_assert_cmpuint (unlike, <=, 1 + cpu.result.count / 50);
  return cpu.result.count;
}

static void
test_surf (void)
{
  for (int seed = 0; seed < 18; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    const int width = seed == 1 ? 2200 : g_rand_int_range (random, 150, 400),
              height = g_rand_int_range (random, 100, 300);
    g_auto (Pair) frame = pair_new (random, formats[seed % G_N_ELEMENTS (formats)], width, height);
    const CuvSurfParams params = {
      .threshold = (float) (seed % 4 * 20),
      .octaves = 1 + seed % 4,
      .layers = 1 + (seed + 2) % CUV_SURF_MAX_LAYERS,
      .max_features = seed % 5 == 4 ? 50 : 0,
      .extended = seed % 2,
      .upright = seed % 3 == 2,
      .roi = { 45, 38, seed % 6 == 3 ? 70 : 0, 60 },
    };
    compare_surf (&frame, &params);
  }
}

/* The tiles' heights and order depend on the size of the GPU, so this pretends to have a tiny one
 * and a huge one. */
static void
test_surf_tiles (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (0);
  g_auto (Pair) frame = pair_new (random, GST_VIDEO_FORMAT_GRAY8, 420, 400);
  const CuvSurfParams params = { .threshold = 0, .octaves = 4, .layers = 4, .upright = true };
  CuvDevice *device = cuv_stream_get_device (streams[GPU]);
  const int multiprocessors = device->multiprocessors;

  device->multiprocessors = 1;
  compare_surf (&frame, &params);
  device->multiprocessors = 1000;
  compare_surf (&frame, &params);
  device->multiprocessors = multiprocessors;
}

/* Thousands of equal responses crowd one bucket. */
static void
test_surf_periodic (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (0);
  g_auto (Pair) frame = pair_new (random, GST_VIDEO_FORMAT_GRAY8, 1000, 720);
  CuvSurfParams params = { .threshold = 1, .octaves = 1, .layers = 3 };

  pair_make_periodic (&frame, random, 12);
  g_assert_cmpuint (compare_surf (&frame, &params), >, CUV_RANK_CROWDED_BUCKET);

  /* The limit falls among those equal responses. */
  params.max_features = 300;
  g_assert_cmpuint (compare_surf (&frame, &params), ==, 300);
}
#endif

int
main (int argc, char **argv)
{
  sides_init (&argc, &argv);
  g_test_add_func ("/kernels/overlay", test_overlay);
  g_test_add_func ("/kernels/normalize", test_normalize);
#ifdef HAVE_SURF
  g_test_add_func ("/kernels/surf", test_surf);
  g_test_add_func ("/kernels/surf-tiles", test_surf_tiles);
  g_test_add_func ("/kernels/surf-periodic", test_surf_periodic);
#endif
  return sides_run ();
}
