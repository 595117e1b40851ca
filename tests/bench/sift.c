/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* SIFT with descriptors, with the frame and the results on the device. */
#include <gst/check/gstharness.h>

#include "cuda/features/sift/sift.h"
#include "tests/bench/bench.h"

#define WARM_UP 5
#define RUNS 50

static const CuvSiftParams defaults = {
  .contrast_threshold = 0.04f, .edge_threshold = 10, .sigma = 1.6f, .layers = 3, .upscale = true
};

/* Waits for them. */
static void
find_sift_features (Bench *bench, CuvSift *sift, const Picture *frame, const CuvSiftParams *params,
    Features *features)
{
  CuvDetection result;

  MUST (cuv_sift_detect (sift, &frame->image, params, &result, &error) && result.count > 0);
  features_reserve (bench, features, result.count, CUV_SIFT_DESCRIPTOR_SIZE);
  MUST (cuv_sift_describe (sift, (CuvKeypoint *) cuv_block_get_data (features->keypoints),
      (float *) cuv_block_get_data (features->descriptors), &error));
  MUST (cuv_stream_wait (bench->stream, &error));
}

/* The peer's time is a constant, and is not measured here. */
static void
bench_case (
    Bench *bench, const char *variant, CuvSize size, const CuvSiftParams *params, Figures figures)
{
  g_autofree char *name = g_strdup_printf ("sift/%dx%d%s", size.width, size.height, variant);
  g_autoptr (GBytes) pixels =
      report_wants (name) ? load_frame (bench, name, size.width, size.height) : NULL;

  if (!pixels)
    return;

  g_autoptr (Picture) frame = upload_frame (bench, pixels, size.width, size.height);
  g_autoptr (CuvSift) sift = cuv_sift_new (bench->stream);
  g_auto (Features) features = { 0 };
  double times[WARM_UP + RUNS];

  for (int run = 0; run < WARM_UP + RUNS; run++) {
    const double start = now_us ();
    find_sift_features (bench, sift, frame, params, &features);
    times[run] = now_us () - start;
  }
  figures.us = percentile (times + WARM_UP, RUNS, 0.5);
  report_add (name, figures, "%u keypoints%s", features.count,
      figures.peer ? "; the peer's figure is a stated one, from an H100" : "");
}

/* The device memory of the upload and the element together. */
static void
bench_memory (Bench *bench, CuvSize size)
{
  g_autofree char *name = g_strdup_printf ("sift/memory/%dx%d", size.width, size.height);
  g_autoptr (GBytes) pixels =
      report_wants (name) ? load_frame (bench, name, size.width, size.height) : NULL;

  if (!pixels)
    return;
  load_plugin (bench);

  const double before = count_used_mib ();
  g_autoptr (GstBuffer) frame = gst_buffer_new_wrapped_bytes (pixels);
  GstHarness *harness = gst_harness_new_parse ("cudavisionupload ! cudasift");

  gst_harness_set_src_caps (harness,
      gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING, "GRAY8", "width", G_TYPE_INT,
          size.width, "height", G_TYPE_INT, size.height, "framerate", GST_TYPE_FRACTION, 30, 1,
          NULL));
  for (int run = 0; run < RUNS; run++)
    gst_buffer_unref (gst_harness_push_and_pull (harness, gst_buffer_ref (frame)));

  const double mib = count_used_mib () - before;
  gst_harness_teardown (harness);
  report_add (name, (Figures){ .mib = mib }, "%.0f MiB, %.1f bytes a pixel", mib,
      mib * (1 << 20) / size.width / size.height);
}

void
bench_sift (Bench *bench)
{
  const CuvSize hd = { 1920, 1080 }, uhd = { 3840, 2160 };
  CuvSiftParams plain = defaults, few = defaults;

  /* CudaSift had 14,000 keypoints. No threshold gives that many at the default sigma. */
  plain.upscale = false;
  plain.contrast_threshold = 0.005f;
  plain.sigma = 1.15f;
  few.max_features = 2000;

  bench_case (bench, "", (CuvSize){ 752, 480 }, &defaults, (Figures){ 0 });
  bench_case (bench, "", hd, &defaults, (Figures){ .peer_us = 9108, .peer = "CV-CUDA" });
  bench_case (bench, "", uhd, &defaults, (Figures){ 0 });
  bench_case (bench, "/not-upscaled", hd, &plain, (Figures){ .peer_us = 640, .peer = "CudaSift" });
  bench_case (bench, "/max-features=2000", hd, &few, (Figures){ 0 });
  bench_memory (bench, hd);
  bench_memory (bench, uhd);
}
