/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudabatchtensor holds the batches in flight, and nothing of earlier batches or cameras. */
#include "tests/batch/batch-rig.h"
#include "tests/support/usage.h"

/* In each round a camera joins and leaves, and the tensor changes its size. */
static void
run_rounds (StitchRig *rig, int first, int count)
{
  g_autoptr (Frame) frame = frame_new ("GRAY8,framerate=25/1", 320, 240);

  for (int n = first; n < first + count; n++) {
    rig_set (rig->rig, "s", "width", n % 2 ? "320" : "300");
    stitch_rig_link (rig, 1, UPLOAD);
    for (int i = 0; i < 2; i++)
      stitch_rig_push_frame (rig, i, frame, n);
    gst_sample_unref (rig_pull (rig->rig, "sink"));
    stitch_rig_remove (rig, 1);
    fail_if (rig_pop_message (rig->rig, GST_MESSAGE_ERROR));
  }
}

GST_START_TEST (test_memory_is_flat)
{
  g_autoptr (StitchRig) rig = batch_rig_new (__i__ ? "keep-frames=true" : "", FALSE, 1);

  run_rounds (rig, 0, 10);

  const Usage before = usage_measure ();

  run_rounds (rig, 10, 150);
  usage_assert_flat (before, "150 batches");
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_loop_test (quick, test_memory_is_flat, 0, 2);
}
