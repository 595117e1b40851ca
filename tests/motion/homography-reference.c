/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* References that cudahomography has to describe itself, as the stream's detector would. */
#include "tests/support/detector.h"
#include "tests/support/motion.h"
#include "tests/support/suite.h"

#define CHAIN \
  UPLOAD " ! " DETECTOR " name=detector %s ! cudahomography name=matcher model=translation"

static Frame *
texture (void)
{
  return frame_new_cells (128, 96, DETECTOR_IS_SIFT ? 4 : 1, 1);
}

/* A frame matches its own description feature for feature, and no other description. */
static void
assert_described_alike (Rig *rig, const Frame *frame)
{
  g_autoptr (GstSample) out = rig_process (rig, frame);
  g_autoptr (Features) features = features_new_from_sample (out);
  Motion motion = motion_from_sample (out);

  motion_assert_shift (motion, 0, 0, 0.001);
  fail_unless_equals_int (motion.inliers, features->count);
}

static void
set_reference (Rig *rig, GstSample *sample)
{
  g_signal_emit_by_name (rig_element (rig, "matcher"), "set-reference", sample);
  gst_sample_unref (sample);
}

GST_START_TEST (test_follows_the_settings)
{
  static const char *const changes[][2] = {
    { "max-features", "40" },
    { "upright", "true" },
    { "octave-layers", "2" },
#if DETECTOR_IS_SIFT
    { "root", "true" },
    { "sigma", "1.2" },
    { "edge-threshold", "5" },
    { "contrast-threshold", "0" },
    { "upscale", "false" }
#else
    { "extended", "true" },
    { "octaves", "1" }
#endif
  };
  g_autoptr (Frame) frame = texture ();
  g_autoptr (Rig) rig = rig_new (CHAIN, "max-features=20");

  set_reference (rig, frame_to_sample (frame, NULL));
  assert_described_alike (rig, frame);
  for (guint i = 0; i < G_N_ELEMENTS (changes); i++) {
    rig_set (rig, "detector", changes[i][0], changes[i][1]);
    assert_described_alike (rig, frame);
  }
}
GST_END_TEST;

GST_START_TEST (test_other_size_and_format_without_the_roi)
{
  g_autoptr (Frame) patch = texture ();
  g_autoptr (Frame) reference = frame_new_from_gray ("BGRx", patch);
  g_autoptr (Frame) frame = frame_new ("GRAY8", 256, 112);
  g_autoptr (Rig) rig = rig_new (CHAIN, "roi=128,0,128,112");

  frame_paste (frame, patch, 128, 8);
  set_reference (rig, frame_to_sample (reference, &(Layout){ .padding = 5 }));
  Motion motion = motion_process (rig, frame_to_sample (frame, NULL));

  motion_assert_shift (motion, -128, -8, 0.1);
  fail_unless (motion.width == 128 && motion.height == 96);
}
GST_END_TEST;

GST_START_TEST (test_sample_from_another_pipeline)
{
  g_autoptr (Frame) frame = texture ();
  g_autoptr (Rig) other = rig_new (UPLOAD "%s", __i__ ? " ! " DETECTOR : "");
  g_autoptr (Rig) rig = rig_new (CHAIN, "");

  set_reference (rig, rig_process (other, frame));
  rig_stop (other);
  assert_described_alike (rig, frame);
}
GST_END_TEST;

GST_START_TEST (test_bad_reference_while_playing)
{
  g_autoptr (Frame) frame = texture ();
  g_autoptr (Frame) odd = frame_new ("Y41B", 64, 64);
  g_autoptr (Rig) rig = rig_new (CHAIN, "max-features=20");

  assert_described_alike (rig, frame);
  rig_set (rig, "matcher", "reference-location", "no such file.png");
  assert_described_alike (rig, frame);
  rig_expect_message (rig, GST_MESSAGE_WARNING, "no such file.png", "stays", NULL);

  set_reference (rig, frame_to_sample (odd, NULL));
  assert_described_alike (rig, frame);
  rig_expect_message (rig, GST_MESSAGE_WARNING, "Y41B is not supported", NULL);

  set_reference (rig, gst_sample_new (NULL, NULL, NULL, NULL));
  assert_described_alike (rig, frame);
  rig_expect_message (rig, GST_MESSAGE_WARNING, "needs a buffer", NULL);
}
GST_END_TEST;

GST_START_TEST (test_bad_reference_after_a_flush)
{
  g_autoptr (Frame) frame = texture ();
  g_autoptr (Rig) rig = rig_new (CHAIN " mode=previous", "max-features=20");

  motion_process (rig, frame_to_sample (frame, NULL));
  motion_flush (rig);
  rig_set (rig, "matcher", "reference-location", "no such file.png");
  motion_process (rig, frame_to_sample (frame, NULL));
  rig_expect_message (rig, GST_MESSAGE_WARNING, "no such file.png", NULL);
  assert_described_alike (rig, frame);
}
GST_END_TEST;

GST_START_TEST (test_file_while_playing_and_after_a_restart)
{
  g_autoptr (Frame) noise = texture ();
  g_autoptr (Frame) shapes = rig_load_picture (DATA_DIR, "shapes.png");
  g_autoptr (Rig) rig = rig_new (CHAIN, "max-features=50");

  assert_described_alike (rig, noise);
  rig_set (rig, "matcher", "reference-location", DATA_DIR "/shapes.png");
  assert_described_alike (rig, shapes);

  /* A refused value does not take effect after the restart either. */
  rig_set (rig, "matcher", "reference-location", "no such file.png");
  assert_described_alike (rig, shapes);
  set_reference (rig, gst_sample_new (NULL, NULL, NULL, NULL));
  assert_described_alike (rig, shapes);
  rig_stop (rig);
  fail_if (motion_process (rig, frame_to_sample (noise, NULL)).valid);
  assert_described_alike (rig, shapes);
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_test (quick, test_follows_the_settings);
  tcase_add_test (quick, test_other_size_and_format_without_the_roi);
  tcase_add_loop_test (quick, test_sample_from_another_pipeline, 0, 2);
  tcase_add_test (quick, test_bad_reference_while_playing);
  tcase_add_test (quick, test_bad_reference_after_a_flush);
  tcase_add_test (heavy, test_file_while_playing_and_after_a_restart);
}
