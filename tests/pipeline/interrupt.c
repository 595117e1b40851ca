/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Long work is interrupted by a flush or a stop, and is done again afterwards. */
#include "tests/support/detector.h"
#include "tests/support/motion.h"
#include "tests/support/suite.h"

#define PICTURE DATA_DIR "/shapes.png"
#define REGISTER                                                          \
  UPLOAD " ! " DETECTOR " name=detector max-features=200 " DETECTOR_QUICK \
         " ! cudahomography name=homography"

/* A property of the detector after whose change an image reference is described again. */
#define OTHER_DESCRIPTORS (DETECTOR_IS_SIFT ? "root" : "extended")

static int is_stalling, stalled_reads; /* atomic */

/* A typefinder that outranks the others, and blocks the thread that reads an image file. */
static void
stall (GstTypeFind *find, gpointer data)
{
  g_atomic_int_inc (&stalled_reads);
  while (g_atomic_int_get (&is_stalling))
    g_usleep (1000);
}

static GstPadProbeReturn
count_arrival (GstPad *pad, GstPadProbeInfo *info, gpointer count)
{
  g_atomic_int_inc ((int *) count);
  return GST_PAD_PROBE_OK;
}

static void
wait_for_one (const int *count)
{
  const gint64 deadline = g_get_monotonic_time () + 120 * G_TIME_SPAN_SECOND;

  for (; g_atomic_int_get (count) == 0; g_usleep (1000))
    fail_if (g_get_monotonic_time () > deadline);
}

static const char *const file_properties[][2] = { { "homography", "reference-location" },
  { "detector", "mask-location" } };

/* The file is read only after the stop, so an element that waited for it would hang. */
GST_START_TEST (test_stop_does_not_wait_for_a_file)
{
  const char *element = file_properties[__i__ / 2][0], *property = file_properties[__i__ / 2][1];
  const gboolean while_playing = __i__ % 2;
  g_autoptr (Frame) frame = frame_new_noise ("GRAY8", 96, 64, 1);
  int arrivals = 0;
  g_autoptr (Rig) rig = rig_new (REGISTER);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (rig_element (rig, element), "sink");

  fail_unless (gst_type_find_register (NULL, "stall", G_MAXINT16, stall, NULL, NULL, NULL, NULL));
  g_atomic_int_set (&stalled_reads, 0);
  g_atomic_int_set (&is_stalling, TRUE);
  if (while_playing)
    gst_sample_unref (rig_process (rig, frame));
  rig_set (rig, element, property, PICTURE);
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, count_arrival, &arrivals, NULL);
  rig_push (rig, frame);
  wait_for_one (&arrivals);
  wait_for_one (&stalled_reads);
  rig_stop (rig);
  g_atomic_int_set (&is_stalling, FALSE);
  fail_if (rig_pop_message (rig, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING));
}
GST_END_TEST;

/* Sends a frame into an element that is being flushed. It posts a message only for finished work.
 */
static void
assert_gives_up (Rig *rig, const char *name, const Frame *frame)
{
  g_autoptr (GstSample) sample = frame_to_sample (frame, NULL);
  g_autoptr (GstPad) entrance = gst_element_get_static_pad (rig_element (rig, "src"), "src");
  g_autoptr (GstPad) way_out = gst_element_get_static_pad (rig_element (rig, name), "src");

  rig_set (rig, name, "post-messages", "true");
  fail_unless (gst_pad_push_event (way_out, gst_event_new_flush_start ()));
  fail_unless_equals_int (
      gst_pad_push (entrance, gst_buffer_ref (gst_sample_get_buffer (sample))), GST_FLOW_FLUSHING);
  fail_if (rig_pop_message (rig, GST_MESSAGE_ELEMENT | GST_MESSAGE_WARNING | GST_MESSAGE_ERROR));
  fail_unless (gst_pad_push_event (way_out, gst_event_new_flush_stop (FALSE)));
  motion_flush (rig);
}

/* Each changes what the element has to prepare, just before the frame that is interrupted. */
static const struct {
  const char *interrupted, *changed, *property, *value;
} changes[] = {
  { "detector", "detector", "upright", "false" },
  { "detector", "detector", "mask-location", PICTURE },
  { "homography", "homography", "refine", "false" },
  { "homography", "homography", "reference-location", PICTURE },
  { "homography", "detector", OTHER_DESCRIPTORS, "true" },
};

GST_START_TEST (test_interrupted_work_is_done_again)
{
  g_autoptr (Frame) frame = rig_load_picture (DATA_DIR, "shapes.png");
  GstSample *results[2];

  for (int interrupts = 0; interrupts < 2; interrupts++) {
    g_autoptr (Rig) rig = rig_new (REGISTER " track=false");

    if (g_str_equal (changes[__i__].property, OTHER_DESCRIPTORS))
      rig_set (rig, "homography", "reference-location", PICTURE);
    gst_sample_unref (rig_process (rig, frame));
    rig_set (rig, changes[__i__].changed, changes[__i__].property, changes[__i__].value);
    if (interrupts)
      assert_gives_up (rig, changes[__i__].interrupted, frame);
    results[interrupts] = rig_process (rig, frame);
  }

  g_autoptr (Features) plain = features_new_from_sample (results[0]);
  g_autoptr (Features) repeated = features_new_from_sample (results[1]);

  features_assert_equal (repeated, plain, "after an interruption");
  fail_unless_equals_int (
      motion_from_sample (results[1]).inliers, motion_from_sample (results[0]).inliers);
  gst_sample_unref (results[0]);
  gst_sample_unref (results[1]);
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  /* A GPU's work is too short to be worth interrupting. */
  if (!suite_on_gpu ())
    tcase_add_loop_test (quick, test_interrupted_work_is_done_again, 0, G_N_ELEMENTS (changes));
  tcase_add_loop_test (quick, test_stop_does_not_wait_for_a_file, 0, 4);
}
