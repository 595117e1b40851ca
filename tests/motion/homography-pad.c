/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pad `reference` of cudahomography. A reference that is moved by x gives a shift of x, so each
 * result tells which of them was used. */
#include <gst/check/gstharness.h>

#include "tests/support/motion.h"
#include "tests/support/suite.h"

#define SEED 1

static GstHarness *frames, *references;

static void
start (GstHarness *stream, gboolean is_live)
{
  g_autoptr (GstSample) sample = scene_sample_new (scene_shifted (SEED, 0, 0));

  gst_harness_set_live (stream, is_live);
  gst_harness_set_src_caps (stream, gst_caps_ref (gst_sample_get_caps (sample)));
}

/* The frames start after the pad exists, so that it can tell that one thread runs both streams. */
static void
set_up_pads (gboolean is_live)
{
  frames = gst_harness_new_with_padnames ("cudahomography", "sink", "src");
  references = gst_harness_new_with_element (frames->element, "reference", NULL);
  start (frames, is_live);
}

static void
set_up (gboolean is_live)
{
  set_up_pads (is_live);
  start (references, is_live);
}

static void
tear_down (void)
{
  g_clear_pointer (&references, gst_harness_teardown);
  g_clear_pointer (&frames, gst_harness_teardown);
}

static GstBuffer *
make_frame (int milliseconds, double x)
{
  g_autoptr (GstSample) sample = scene_sample_new (scene_shifted (SEED, x, 0));
  GstBuffer *buffer = gst_buffer_copy (gst_sample_get_buffer (sample));

  GST_BUFFER_PTS (buffer) = milliseconds * GST_MSECOND;
  GST_BUFFER_DURATION (buffer) = 40 * GST_MSECOND;
  return buffer;
}

static void
push_reference (int milliseconds, double x)
{
  fail_unless_equals_int (gst_harness_push (references, make_frame (milliseconds, x)), GST_FLOW_OK);
}

static Motion
register_at (int milliseconds)
{
  g_autoptr (GstBuffer) out = gst_harness_push_and_pull (frames, make_frame (milliseconds, 0));
  g_autoptr (GstSample) sample = gst_sample_new (out, NULL, NULL, NULL);

  return motion_from_sample (sample);
}

static void
assert_uses (int milliseconds, double x)
{
  motion_assert_shift (register_at (milliseconds), x, 0, 0.01);
}

GST_START_TEST (test_nearest_in_running_time)
{
  GstSegment segment;

  set_up (__i__);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.start = 5 * GST_SECOND;
  fail_unless (gst_harness_push_event (references, gst_event_new_segment (&segment)));
  for (int i = 0; i < 5; i++)
    push_reference (5000 + 100 * i, i);

  assert_uses (10, 0);
  assert_uses (49, 0);
  assert_uses (51, 1);
  assert_uses (290, 3);
  assert_uses (900, 4);
}
GST_END_TEST;

static gpointer
push_references (gpointer unused)
{
  start (references, FALSE);
  for (int i = 0; gst_harness_push (references, make_frame (40 * i, i % 5)) == GST_FLOW_OK; i++)
    continue;
  return NULL;
}

/* The frames wait for the references, and the references for space in the queue. Stopping ends that
 * wait. */
GST_START_TEST (test_streams_that_are_not_live_keep_in_step)
{
  set_up_pads (FALSE);

  GThread *thread = g_thread_new ("references", push_references, NULL);

  for (int i = 0; i < 50; i++)
    assert_uses (40 * i, i % 5);
  gst_element_set_state (frames->element, GST_STATE_READY);
  g_thread_join (thread);
}
GST_END_TEST;

/* More than the queue holds. */
static gpointer
push_many_references (gpointer unused)
{
  start (references, FALSE);
  for (int i = 0; i < 10; i++)
    push_reference (40 * i, i % 5);
  return NULL;
}

GST_START_TEST (test_a_gap_in_the_frames_does_not_hold_the_reference)
{
  set_up_pads (FALSE);

  GThread *thread = g_thread_new ("references", push_many_references, NULL);

  fail_unless (gst_harness_push_event (frames, gst_event_new_gap (0, 360 * GST_MSECOND)));
  g_thread_join (thread);
  assert_uses (360, 4);
}
GST_END_TEST;

/* As a source does for a seek that does not flush, this waits for its streaming thread. */
static GstPadProbeReturn
join_on_seek (GstPad *pad, GstPadProbeInfo *info, gpointer thread)
{
  if (GST_EVENT_TYPE (info->data) == GST_EVENT_SEEK)
    g_thread_join (g_steal_pointer ((GThread **) thread));
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (test_a_seek_without_a_flush_does_not_wait_for_room)
{
  set_up_pads (FALSE);

  GThread *thread = g_thread_new ("references", push_many_references, NULL);

  gst_pad_add_probe (
      references->srcpad, GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, join_on_seek, &thread, NULL);
  gst_harness_push_upstream_event (frames,
      gst_event_new_seek (1, GST_FORMAT_TIME, 0, GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_NONE, 0));
  fail_if (thread);
}
GST_END_TEST;

GST_START_TEST (test_a_stalled_reference_does_not_stall_the_frames)
{
  set_up (TRUE);
  fail_if (register_at (0).valid);
  push_reference (40, 2);
  for (int i = 1; i < 10; i++)
    assert_uses (40 * i, 2);
  push_reference (400, 3);
  assert_uses (400, 3);
}
GST_END_TEST;

GST_START_TEST (test_a_live_reference_never_waits)
{
  set_up (TRUE);
  for (int i = 0; i < 200; i++)
    push_reference (40 * i, i % 5);
  assert_uses (40 * 198, 3);
}
GST_END_TEST;

GST_START_TEST (test_the_end_and_flushes_of_the_reference_stay_there)
{
  set_up (FALSE);
  push_reference (0, 1);
  assert_uses (0, 1);
  push_reference (40, 2);
  fail_unless (gst_harness_push_event (references, gst_event_new_flush_start ()));
  fail_unless (gst_harness_push_event (references, gst_event_new_flush_stop (FALSE)));
  fail_unless (gst_harness_push_event (references, gst_event_new_eos ()));
  assert_uses (40, 1);

  for (GstEvent *event; (event = gst_harness_try_pull_event (frames)); gst_event_unref (event))
    fail_if (
        GST_EVENT_TYPE (event) == GST_EVENT_EOS || GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_START);
}
GST_END_TEST;

GST_START_TEST (test_a_seek_goes_to_both_streams)
{
  set_up (FALSE);
  fail_unless (gst_harness_push_upstream_event (frames,
      gst_event_new_seek (
          1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_NONE, 0)));

  for (int i = 0; i < 2; i++) {
    int seeks = 0;

    for (GstEvent *event; (event = gst_harness_try_pull_upstream_event (i ? references : frames));
         gst_event_unref (event))
      seeks += GST_EVENT_TYPE (event) == GST_EVENT_SEEK;
    fail_unless_equals_int (seeks, 1);
  }
}
GST_END_TEST;

GST_START_TEST (test_an_image_returns_when_the_pad_is_released)
{
  g_autoptr (GstSample) image = scene_sample_new (scene_shifted (SEED, 4, 0));

  set_up (TRUE);
  g_signal_emit_by_name (frames->element, "set-reference", image);
  for (int round = 0; round < 2; round++) {
    push_reference (80 * round, 1);
    assert_uses (80 * round, 1);
    gst_harness_teardown (g_steal_pointer (&references));
    assert_uses (80 * round + 40, 4);
    references = gst_harness_new_with_element (frames->element, "reference", NULL);
    start (references, TRUE);
  }
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_checked_fixture (quick, NULL, tear_down);
  tcase_add_loop_test (quick, test_nearest_in_running_time, 0, 2);
  tcase_add_test (quick, test_streams_that_are_not_live_keep_in_step);
  tcase_add_test (quick, test_a_gap_in_the_frames_does_not_hold_the_reference);
  tcase_add_test (quick, test_a_seek_without_a_flush_does_not_wait_for_room);
  tcase_add_test (quick, test_a_stalled_reference_does_not_stall_the_frames);
  tcase_add_test (quick, test_a_live_reference_never_waits);
  tcase_add_test (quick, test_the_end_and_flushes_of_the_reference_stay_there);
  tcase_add_test (quick, test_a_seek_goes_to_both_streams);
  tcase_add_test (quick, test_an_image_returns_when_the_pad_is_released);
}
