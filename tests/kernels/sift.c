/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compares SIFT's kernels with the CPU back end. The two round differently, which can swap
 * keypoints of nearly equal strength or tip one over a threshold. So they are paired by position
 * and angle, and a few may have no counterpart. 98% of keypoints must agree both ways within 0.01
 * px, with descriptors within 0.01. */
#include <math.h>

#include "cuda/features/rank/order.h"
#include "cuda/features/sift/sift.h"
#include "cuda/runtime/backend.h"
#include "tests/kernels/found.h"
#include "tests/kernels/pair.h"

#define MAX_OFFSET 0.01f   /* in pixels */
#define MAX_TURN 0.5f      /* in degrees */
#define MAX_DISTANCE 0.01f /* between descriptors of length 1 */
#define PERCENT_WITHOUT_TWIN 2

static const CuvSiftParams defaults = {
  .contrast_threshold = 0.04f, .edge_threshold = 10, .sigma = 1.6f, .layers = 3, .bit_depth = 16
};

static gboolean
describe (gpointer sift, CuvKeypoint *keypoints, float *descriptors, GError **error)
{
  return cuv_sift_describe (sift, keypoints, descriptors, error);
}

static Found
find (int side, const Pair *frame, const CuvSiftParams *params)
{
  g_autoptr (CuvSift) sift = cuv_sift_new (streams[side]);
  CuvDetection result;

  MUST (cuv_sift_detect (sift, &frame->on[side]->image, params, &result, &error));
  return found_read (side, result, CUV_SIFT_DESCRIPTOR_SIZE, describe, sift);
}

static gboolean
are_twins (const Found *these, gsize i, const Found *those, gsize j)
{
  const CuvKeypoint *a = &these->points[i], *b = &those->points[j];
  float distance = 0;

  if (!(fabsf (a->x - b->x) < MAX_OFFSET && hypotf (a->x - b->x, a->y - b->y) < MAX_OFFSET
          && fabsf (remainderf (a->angle - b->angle, 360)) < MAX_TURN
          && fabsf (a->size / b->size - 1) < 0.01f && fabsf (a->response / b->response - 1) < 0.01f
          && a->octave == b->octave && a->laplacian == b->laplacian))
    return FALSE;
  for (int n = 0; n < CUV_SIFT_DESCRIPTOR_SIZE; n++) {
    distance = hypotf (distance,
        these->descriptors[i * CUV_SIFT_DESCRIPTOR_SIZE + n]
            - those->descriptors[j * CUV_SIFT_DESCRIPTOR_SIZE + n]);
  }
  return distance < MAX_DISTANCE;
}

static void
assert_twins (const Found *these, const Found *those)
{
  const guint count = these->result.count;
  guint without_twin = 0;

  for (guint i = 0; i < count; i++) {
    guint j = 0;

    while (j < those->result.count && !are_twins (these, i, those, j))
      j++;
    without_twin += j == those->result.count;
  }
  g_test_message ("%u of %u keypoints have no twin", without_twin, count);
  /* One place can give several keypoints, which are then lost together. */
  g_assert_cmpuint (without_twin, <=, MAX (2, count * PERCENT_WITHOUT_TWIN / 100));
}

/* Returns what the kernels found. */
static Found
compare (const Pair *frame, const CuvSiftParams *params)
{
  g_auto (Found) cpu = find (CPU, frame, params);
  const Found gpu = find (GPU, frame, params);

  g_assert_cmpuint (cpu.result.count, >=, 10);
  g_assert_cmpint (gpu.result.truncated, ==, cpu.result.truncated);
  assert_twins (&cpu, &gpu);
  assert_twins (&gpu, &cpu);
  for (guint i = 1; i < gpu.result.count; i++)
    g_assert_cmpint (cuv_rank_compare (&gpu.points[i - 1], &gpu.points[i], true), <, 0);
  return gpu;
}

/* Noise in square cells, so that a blur of that scale leaves contrast. */
static Pair
new_cells (guint32 seed, GstVideoFormat format, CuvSize size, int cell)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  Pair pair = pair_new (random, format, size.width, size.height);
  const CuvImage *image = &pair.on[CPU]->image;
  const guint8 *start = cuv_block_get_data (pair.on[CPU]->block);

  for (const CuvChannel *c = image->channel; c < image->channel + image->n_channels; c++) {
    /* Of two bytes, the low one stays noise. */
    guint8 *samples = pair.noise + (c->data - start) + (image->depth > 8);

    for (int y = 0; y < c->height; y++) {
      for (int x = 0; x < c->width; x++)
        samples[y * c->pitch + x * c->step] =
            samples[(y - y % cell) * c->pitch + (x - x % cell) * c->step];
    }
  }
  pair_write (&pair);
  return pair;
}

static void
test_settings (void)
{
  static const struct {
    GstVideoFormat format;
    CuvSize size;
    float sigma;
    int layers;
    bool upscale;
  } cases[] = {
    { GST_VIDEO_FORMAT_GRAY8, { 131, 77 }, 1.6f, 3, true },
    { GST_VIDEO_FORMAT_NV12, { 203, 131 }, 1.6f, 3, false },
    { GST_VIDEO_FORMAT_RGB, { 231, 149 }, 5, 1, true },
    { GST_VIDEO_FORMAT_ARGB, { 97, 67 }, 0.5f, 2, false },
    { GST_VIDEO_FORMAT_UYVY, { 75, 61 }, 1.2f, 8, true },
    { GST_VIDEO_FORMAT_P010_10LE, { 259, 193 }, 5, 4, false },
    { GST_VIDEO_FORMAT_GRAY16_LE, { 33, 301 }, 2.5f, 5, true },
    { GST_VIDEO_FORMAT_I420, { 1031, 29 }, 1, 6, false },
    { GST_VIDEO_FORMAT_GRAY8, { 129, 65 }, 0.5f, 1, true },
    { GST_VIDEO_FORMAT_RGBP, { 161, 127 }, 2, 7, false },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    const int cell = (int) ceilf (cases[i].sigma * (cases[i].upscale ? 2.0f : 4.0f));
    g_auto (Pair) frame = new_cells (i, cases[i].format, cases[i].size, cell);
    CuvSiftParams params = defaults;

    params.sigma = cases[i].sigma;
    params.layers = cases[i].layers;
    params.upscale = cases[i].upscale;
    params.edge_threshold = i % 2 ? 10 : 20;
    params.root = i % 3 == 1;
    params.upright = i % 4 == 3;
    params.max_features = i == 4 ? 50 : 0;
    params.roi = (CuvRect){ 31, 17, i % 8 == 1 ? 120 : 0, 500 };
    g_test_message ("case %u", i);

    Found found = compare (&frame, &params);
    found_clear (&found);
  }
}

/* The tiles' heights depend on the size of the GPU, so this pretends to have a tiny one and a huge
 * one. */
static void
test_tiles (void)
{
  g_auto (Pair) frame = new_cells (0, GST_VIDEO_FORMAT_GRAY8, (CuvSize){ 141, 411 }, 7);
  CuvDevice *device = cuv_stream_get_device (streams[GPU]);
  const int multiprocessors = device->multiprocessors;

  device->multiprocessors = 1;
  g_auto (Found) tall = compare (&frame, &defaults);
  device->multiprocessors = 1000;
  g_auto (Found) low = compare (&frame, &defaults);
  device->multiprocessors = multiprocessors;
}

/* The pattern has far more keypoints than the list's first capacity, and thousands of equal
 * responses crowd one bucket. */
static void
test_periodic (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (0);
  g_auto (Pair) frame = pair_new (random, GST_VIDEO_FORMAT_GRAY8, 440, 400);
  CuvSiftParams params = defaults;
  guint ties = 0;

  params.sigma = 0.8f;
  params.upright = true;
  pair_make_periodic (&frame, random, 5);
  g_auto (Found) all = compare (&frame, &params);
  const guint in_crowd = all.result.count / 4;

  for (guint i = 0; i < all.result.count; i++)
    ties += all.points[i].response == all.points[in_crowd].response;
  g_assert_cmpuint (ties, >, CUV_RANK_CROWDED_BUCKET);

  /* The limit falls among those equal responses. */
  params.max_features = (int) in_crowd;
  g_auto (Found) some = find (GPU, &frame, &params);
  g_assert_true (some.result.truncated);
  g_assert_cmpmem (some.points, some.result.count * sizeof (CuvKeypoint), all.points,
      in_crowd * sizeof (CuvKeypoint));
}

int
main (int argc, char **argv)
{
  sides_init (&argc, &argv);
  g_test_add_func ("/sift/settings", test_settings);
  g_test_add_func ("/sift/tiles", test_tiles);
  g_test_add_func ("/sift/periodic", test_periodic);
  return sides_run ();
}
