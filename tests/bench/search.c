/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudahomography, with its defaults, on a frame that does not show its reference picture. That is
 * its slowest case, since it then searches all steep views, and on some frames across spectra. */
#include <gst/check/gstharness.h>

#include "tests/bench/bench.h"

#define WARM_UP 3
#define LOST_RUNS 50
#define PREPARE_RUNS 9

/* Gives the picture in device memory, with its features. */
static GstSample *
detect (GstSample *picture)
{
  GstHarness *harness = gst_harness_new_parse ("cudavisionupload ! cudasurf");

  gst_harness_set_src_caps (harness, gst_caps_ref (gst_sample_get_caps (picture)));

  g_autoptr (GstBuffer) frame =
      gst_harness_push_and_pull (harness, gst_buffer_ref (gst_sample_get_buffer (picture)));
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);

  /* Pixels in system memory would be left unread, and the search would not be timed. */
  MUST (frame
      && !gst_caps_features_contains (gst_caps_get_features (caps, 0), "memory:SystemMemory"));
  gst_harness_teardown (harness);
  return gst_sample_new (frame, caps, NULL, NULL);
}

static GstStructure *
get_meta (GstBuffer *buffer, const char *name)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, name);

  MUST (meta);
  return gst_custom_meta_get_structure (meta);
}

/* With `renews`, the reference is set anew before each frame. */
static void
bench_case (Bench *bench, const char *name, int runs, gboolean renews)
{
  g_autoptr (GstSample) picture =
      report_wants (name) ? load_sample (bench, name, 1920, 1080) : NULL;
  g_autoptr (GstSample) reference = picture ? load_sample (bench, name, 800, 640) : NULL;

  if (!reference)
    return;
  load_plugin (bench);

  g_autoptr (GstSample) frame = detect (picture);
  g_autofree double *times = g_new (double, WARM_UP + runs);
  GstBuffer *buffer = gst_sample_get_buffer (frame);
  GstHarness *harness = gst_harness_new ("cudahomography");
  gboolean valid;
  guint keypoints;

  gst_harness_set_src_caps (harness, gst_caps_ref (gst_sample_get_caps (frame)));
  for (int run = 0; run < WARM_UP + runs; run++) {
    const double start = now_us ();

    if (run == 0 || renews)
      g_signal_emit_by_name (harness->element, "set-reference", reference);

    g_autoptr (GstBuffer) result = gst_harness_push_and_pull (harness, gst_buffer_ref (buffer));
    times[run] = now_us () - start;
    MUST (result
        && gst_structure_get_boolean (
            get_meta (result, "GstCudaVisionHomographyMeta"), "valid", &valid)
        && !valid);
  }
  gst_harness_teardown (harness);

  MUST (
      gst_structure_get_uint (get_meta (buffer, "GstCudaVisionFeaturesMeta"), "count", &keypoints));
  report_add (name, (Figures){ percentile (times + WARM_UP, runs, 0.5) },
      "%u keypoints in the frame; the first run took %.0f us", keypoints, times[0]);
}

void
bench_search (Bench *bench)
{
  bench_case (bench, "homography/lost/1920x1080", LOST_RUNS, FALSE);
  bench_case (bench, "homography/prepare/800x640", PREPARE_RUNS, TRUE);
}
