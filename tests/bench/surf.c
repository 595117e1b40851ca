/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SURF with descriptors, with the frame and the results on the device. */

#include "tests/bench/bench.h"

#define WARM_UP 5
#define RUNS 50

void
find_features (Bench *bench, CuvSurf *surf, const Picture *frame, const CuvSurfParams *params,
    Features *features)
{
  CuvDetection result;

  MUST (cuv_surf_detect (surf, &frame->image, params, &result, &error) && result.count > 0);
  features_reserve (bench, features, result.count, 64);
  MUST (cuv_surf_describe (surf, (CuvKeypoint *) cuv_block_get_data (features->keypoints),
      (float *) cuv_block_get_data (features->descriptors), &error));
  MUST (cuv_stream_wait (bench->stream, &error));
}

static void
bench_size (Bench *bench, int width, int height, int max_features, double opencv_us)
{
  g_autofree char *name = max_features
      ? g_strdup_printf ("surf/%dx%d/max-features=%d", width, height, max_features)
      : g_strdup_printf ("surf/%dx%d", width, height);
  g_autoptr (GBytes) pixels = report_wants (name) ? load_frame (bench, name, width, height) : NULL;

  if (!pixels)
    return;

  const CuvSurfParams params = {
    .threshold = 400, .octaves = 4, .layers = 3, .max_features = max_features
  };
  g_autoptr (Picture) frame = upload_frame (bench, pixels, width, height);
  g_autoptr (CuvSurf) surf = cuv_surf_new (bench->stream);
  g_auto (Features) features = { 0 };
  double times[WARM_UP + RUNS];

  for (int run = 0; run < WARM_UP + RUNS; run++) {
    const double start = now_us ();
    find_features (bench, surf, frame, &params, &features);
    times[run] = now_us () - start;
  }

  const double median = percentile (times + WARM_UP, RUNS, 0.5);
  if (opencv_us > 0)
    report_add (name, (Figures){ median, opencv_us, "OpenCV" },
        "%u keypoints; the peer's figure is a stated one, from an H100", features.count);
  else
    report_add (name, (Figures){ median }, "%u keypoints", features.count);
}

void
bench_surf (Bench *bench)
{
  /* OpenCV 4.13's SURF_CUDA on the same frames, timed in the same way. */
  bench_size (bench, 752, 480, 0, 860);
  bench_size (bench, 1920, 1080, 0, 2090);
  bench_size (bench, 3840, 2160, 0, 5210);
  bench_size (bench, 1920, 1080, 2000, 0);
}
