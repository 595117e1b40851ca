/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU's vectorised warp, against the plain sampler, on seeded random cases. */

#include "cuda/common/sample.h"
#include "cuda/geometry/geometry.h"
#include "cuda/render/warp/cpu/cpu.h"
#include "cuda/render/warp/plain.h"
#include "cuda/render/warp/plan.h"
#include "cuda/runtime/device.h"
#include "tests/kernels/picture.h"

#define CASES 400

static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_GRAY8, GST_VIDEO_FORMAT_NV12,
  GST_VIDEO_FORMAT_NV21, GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_Y444, GST_VIDEO_FORMAT_YUY2,
  GST_VIDEO_FORMAT_UYVY, GST_VIDEO_FORMAT_P010_10LE, GST_VIDEO_FORMAT_RGB, GST_VIDEO_FORMAT_BGR,
  GST_VIDEO_FORMAT_RGBA, GST_VIDEO_FORMAT_ARGB, GST_VIDEO_FORMAT_BGRx };

static Picture *
random_picture (CuvStream *stream, GRand *random)
{
  const GstVideoFormat format = PICK (random, formats);
  const int width = g_rand_int_range (random, 3, 200), height = g_rand_int_range (random, 3, 90);
  Picture *picture = picture_new (stream->device, format, width, height, 2);
  g_autofree guint8 *bytes = random_bytes (random, picture->info.size);

  block_write (picture->block, stream, bytes);
  return picture;
}

static CuvWarpParams
random_params (GRand *random, const CuvImage *dst, const CuvImage *src)
{
  const CuvSize size = { dst->width, dst->height };
  CuvWarpParams params = {
    { cuv_matrix_stretch (size, (CuvRect){ -2, -3, src->width + 7, src->height + 5 }) },
    CUV_INTERPOLATION_LINEAR, g_rand_int_range (random, 0, CUV_BORDER_WRAP + 1), g_rand_int (random)
  };
  double *m = params.map.matrix.m;

  if (g_rand_int_range (random, 0, 3) == 0) {
    params.interpolation =
        g_rand_boolean (random) ? CUV_INTERPOLATION_AREA : CUV_INTERPOLATION_AUTO;
    params.border = CUV_BORDER_REPLICATE;
  } else {
    for (int i = 0; i < 6; i++)
      m[i] += g_rand_double_range (random, -0.3, 0.3);
    m[6] = g_rand_double_range (random, -1.2, 1) / dst->width;
    m[7] = g_rand_double_range (random, -0.3, 0.3) / dst->height;
    if (g_rand_int_range (random, 0, 4) == 0)
      params.interpolation = CUV_INTERPOLATION_AUTO;
  }
  if (g_rand_boolean (random)) {
    m[2] += m[0] * (dst->width - 1);
    m[0] *= -1;
  }
  params.map.clips = g_rand_boolean (random);
  params.map.clip = (CuvQuad){ { { 1.3, 0.5 }, { size.width * 0.8, 1 }, { size.width, size.height },
      { -2, size.height * 0.7 } } };
  return params;
}

static int
find_largest_difference (const CuvImage *one, const CuvImage *other)
{
  int largest = 0;

  for (int c = 0; c < one->n_channels; c++) {
    for (int i = 0; i < one->channel[c].width * one->channel[c].height; i++) {
      const int x = i % one->channel[c].width, y = i / one->channel[c].width;
      const int difference = cuv_sample_load (one, cuv_sample_address (&one->channel[c], x, y))
          - cuv_sample_load (other, cuv_sample_address (&other->channel[c], x, y));

      largest = MAX (largest, ABS (difference));
    }
  }
  return largest;
}

static CuvWarpGeneralArgs
plan (const Picture *dst, const Picture *src, const CuvWarpParams *params)
{
  CuvWarpGeneralArgs args = { .dst = dst->image, .sampler.image = src->image };

  cuv_warp_plan (&args, params);
  cuv_warp_choose_filter (&args);
  return args;
}

static void
test_runs_equal_the_plain_sampler (void)
{
  g_autoptr (CuvDevice) device = cuv_device_open_cpu ();
  g_autoptr (CuvStream) stream = cuv_stream_new (device, NULL);
  int compared[2] = { 0 };

  for (int seed = 0; seed < CASES; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    g_autoptr (Picture) src = random_picture (stream, random);
    g_autoptr (Picture) quick = random_picture (stream, random);
    g_autoptr (Picture) plain = picture_new (
        device, GST_VIDEO_INFO_FORMAT (&quick->info), quick->info.width, quick->info.height, 2);
    const CuvWarpParams params = random_params (random, &quick->image, &src->image);
    const CuvWarpGeneralArgs args = plan (quick, src, &params),
                             reference = plan (plain, src, &params);

    if (!cuv_warp_suits_runs (&args))
      continue;
    MUST (cuv_warp_in_runs (stream, &args, &error));
    MUST (cuv_warp_plainly (stream, &reference, &error));
    g_test_message ("seed %d", seed);
    g_assert_cmpint (find_largest_difference (&quick->image, &plain->image), <=, 1);
    compared[args.sampler.reads_wide_boxes]++;
  }
  g_assert_cmpint (compared[FALSE], >, CASES / 2);
  g_assert_cmpint (compared[TRUE], >, CASES / 8);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/runs/equal-the-plain-sampler", test_runs_equal_the_plain_sampler);
  return g_test_run ();
}
