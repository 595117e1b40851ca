/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stabilising pipeline with a look-ahead, on the 1080p frame as a shaking camera sees it. */
#include <gst/check/gstharness.h>

#include "tests/bench/bench.h"

#define WIDTH 1920
#define HEIGHT 1080
#define RATE 30
#define WARM_UP (2 * RATE) /* more than the look-ahead holds */
#define FRAMES 500

/* Returns the number of frames that came out. */
static int
push_and_drain (GstHarness *harness, GstBuffer *const *cycle, int index)
{
  GstBuffer *frame = gst_buffer_copy (cycle[index % SHAKE_CYCLE]);
  int count = 0;

  GST_BUFFER_PTS (frame) = gst_util_uint64_scale_int (index, GST_SECOND, RATE);
  GST_BUFFER_DURATION (frame) = GST_SECOND / RATE;
  MUST (gst_harness_push (harness, frame) == GST_FLOW_OK);
  for (; (frame = gst_harness_try_pull (harness)); count++)
    gst_buffer_unref (frame);
  return count;
}

void
bench_stabilize (Bench *bench)
{
  const char *name = "pipeline/stabilize/NV12/1920x1080";
  g_autoptr (GBytes) pixels = report_wants (name) ? load_frame (bench, name, WIDTH, HEIGHT) : NULL;

  if (!pixels)
    return;

  const char *caps = "video/x-raw,format=NV12,width=1920,height=1080,framerate=30/1";
  g_autoptr (Picture) scene = upload_frame (bench, pixels, WIDTH, HEIGHT);
  GstBuffer *cycle[SHAKE_CYCLE];
  guint inliers = 0;
  int finished = 0;

  for (int i = 0; i < SHAKE_CYCLE; i++)
    cycle[i] = shake_camera (bench, scene, i);
  load_plugin (bench);
  GstHarness *harness = gst_harness_new_parse (
      "cudavisionupload ! cudasurf hessian-threshold=400 ! cudahomography name=match mode=previous"
      " ! cudastabilize look-ahead=0.5 max-zoom=1.15"
      " ! cudawarpperspective use-meta=true ! cudavisiondownload");
  gst_harness_set_caps_str (harness, caps, caps);
  for (int i = 0; i < WARM_UP; i++)
    push_and_drain (harness, cycle, i);

  probe (harness->element, "match", "src", count_inliers, &inliers);
  const double start = now_us ();
  for (int i = WARM_UP; i < WARM_UP + FRAMES; i++)
    finished += push_and_drain (harness, cycle, i);
  const double us = (now_us () - start) / FRAMES;

  MUST (finished == FRAMES);
  gst_harness_teardown (harness);
  for (int i = 0; i < SHAKE_CYCLE; i++)
    gst_buffer_unref (cycle[i]);
  report_add (name, (Figures){ us }, "%.0f frames a second; %u inliers", 1e6 / us, inliers);
}
