/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudastitch: what happens to one camera does not stop the rest. The clock is the test's own. */
#include "tests/support/stitch-rig.h"
#include "tests/support/suite.h"
#include "tests/support/usage.h"

#define TWO_TILES DOWNLOAD " ! video/x-raw,format=GRAY8,width=64,height=24"

static void
push_both (StitchRig *rig, int index)
{
  stitch_rig_push (rig, 0, index);
  stitch_rig_push (rig, 1, index);
}

/* Two live cameras, whose frame 0 has come out. */
static StitchRig *
start_pair (void)
{
  StitchRig *rig = stitch_rig_new_row (TWO_TILES, TRUE, 2);

  push_both (rig, 0);
  stitch_rig_expect (rig, 0, "00");
  return rig;
}

GST_START_TEST (test_latency_is_one_frame_and_the_property)
{
  g_autoptr (StitchRig) rig = start_pair ();
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  GstClockTime latency;
  gboolean is_live;

  rig_set (rig->rig, "s", "latency", "5000000");
  fail_unless (gst_pad_query (stitch_rig_peek_output (rig), query));
  gst_query_parse_latency (query, &is_live, &latency, NULL);
  fail_unless (is_live);
  fail_unless_equals_uint64 (latency, TILE_PERIOD + 5 * GST_MSECOND);
}
GST_END_TEST;

GST_START_TEST (test_stalled_camera_is_repeated_for_as_long_as_asked)
{
  g_autoptr (StitchRig) rig = start_pair ();

  g_object_set (rig->camera[1].pad, "max-last-buffer-repeat", (guint64) TILE_PERIOD, NULL);
  stitch_rig_push (rig, 0, 1);
  stitch_rig_expect_at_deadline (rig, 1, "10");
  stitch_rig_push (rig, 0, 2);
  stitch_rig_expect_at_deadline (rig, 2, "20");
  stitch_rig_push (rig, 0, 3);
  stitch_rig_expect_at_deadline (rig, 3, "3-");
  push_both (rig, 4);
  stitch_rig_expect (rig, 4, "44");
  stitch_rig_expect_at_deadline (rig, 5, "44");
}
GST_END_TEST;

GST_START_TEST (test_camera_that_starts_late)
{
  g_autoptr (StitchRig) rig = stitch_rig_new_row (TWO_TILES, TRUE, 2);

  stitch_rig_push (rig, 1, 0);
  stitch_rig_expect_at_deadline (rig, 0, "-0");
  push_both (rig, 1);
  stitch_rig_expect (rig, 1, "11");
}
GST_END_TEST;

/* The second camera starts at frame 2, or a minute later. */
GST_START_TEST (test_open_size_counts_on_a_late_camera)
{
  g_autoptr (StitchRig) rig = stitch_rig_new_row (DOWNLOAD, FALSE, 2);
  g_autoptr (Frame) late = stitch_tile_new (1, 0);

  stitch_rig_push (rig, 0, 0);
  stitch_rig_push_frame (rig, 1, late, __i__ ? 2 : (int) (60 * GST_SECOND / TILE_PERIOD));
  stitch_rig_expect (rig, 0, "0-");
}
GST_END_TEST;

/* The second camera stalls after its first frame, or never starts. */
GST_START_TEST (test_silent_camera_is_warned_of_once)
{
  const gboolean starts = __i__;
  g_autoptr (StitchRig) rig = starts ? start_pair () : stitch_rig_new_row (TWO_TILES, TRUE, 2);
  g_autoptr (Frame) tile = stitch_tile_new (0, 0);
  g_autoptr (GstBus) bus = gst_element_get_bus (rig->rig->pipeline);

  for (int index = starts; index < (int) (5 * GST_SECOND / TILE_PERIOD); index++) {
    stitch_rig_push_frame (rig, 0, tile, index);
    stitch_rig_expect_at_deadline (rig, index, starts ? "00" : "0-");

    g_autoptr (GstMessage) message = gst_bus_pop_filtered (bus, GST_MESSAGE_WARNING);
    g_autoptr (GError) warning = NULL;

    fail_unless_equals_int (message != NULL, index == 2 * GST_SECOND / TILE_PERIOD - 1);
    if (message) {
      gst_message_parse_warning (message, &warning, NULL);
      fail_unless (
          strstr (warning->message, starts ? "sink_1 sends no frames" : "sink_1 has not started"));
    }
  }
}
GST_END_TEST;

GST_START_TEST (test_camera_that_ends)
{
  g_autoptr (StitchRig) rig = start_pair ();

  g_object_set (rig->camera[1].pad, "repeat-after-eos", __i__, NULL);
  stitch_rig_push_event (rig, 1, gst_event_new_eos ());
  stitch_rig_push (rig, 0, 1);
  stitch_rig_expect (rig, 1, __i__ ? "10" : "1-");
  stitch_rig_push_event (rig, 0, gst_event_new_eos ());
  stitch_rig_expect_end (rig->rig);
}
GST_END_TEST;

GST_START_TEST (test_camera_with_a_gap)
{
  g_autoptr (StitchRig) rig = start_pair ();

  stitch_rig_push_event (rig, 1, gst_event_new_gap (TILE_PERIOD, TILE_PERIOD));
  stitch_rig_push (rig, 0, 1);
  stitch_rig_expect (rig, 1, "1-");
  push_both (rig, 2);
  stitch_rig_expect (rig, 2, "22");
  fail_if (rig_pop_message (rig->rig, GST_MESSAGE_WARNING));
}
GST_END_TEST;

GST_START_TEST (test_camera_that_changes_caps_loses_no_frame)
{
  g_autoptr (StitchRig) rig = start_pair ();
  g_autoptr (Frame) tile = stitch_tile_new (1, 1);
  g_autoptr (Frame) larger = frame_new ("GRAY8", 50, 30);

  frame_paste (larger, tile, 0, 0);

  g_autoptr (Frame) deep = frame_new_from_gray ("GRAY16_LE,framerate=25/1", larger);

  stitch_rig_push (rig, 0, 1);
  stitch_rig_push_frame (rig, 1, deep, 1);
  stitch_rig_expect (rig, 1, "11");
  push_both (rig, 2);
  stitch_rig_expect (rig, 2, "22");
}
GST_END_TEST;

GST_START_TEST (test_cameras_leave_and_join)
{
  g_autoptr (StitchRig) rig = start_pair ();

  stitch_rig_remove (rig, 0);
  stitch_rig_push (rig, 1, 1);
  stitch_rig_expect (rig, 1, "-1");

  /* Time goes on even if no camera is left. */
  stitch_rig_remove (rig, 1);
  stitch_rig_add (rig, 0, UPLOAD);
  stitch_rig_push (rig, 0, 2);
  stitch_rig_expect (rig, 2, "2-");
  stitch_rig_add (rig, 1, UPLOAD);
  push_both (rig, 3);
  stitch_rig_expect (rig, 3, "33");
}
GST_END_TEST;

/* The first caps go out after the cameras have been placed, and before they are rendered. */
static GstPadProbeReturn
release_at_caps (GstPad *output, GstPadProbeInfo *info, gpointer pad)
{
  if (GST_EVENT_TYPE (info->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_element_release_request_pad (GST_PAD_PARENT (output), pad);
  return GST_PAD_PROBE_REMOVE;
}

GST_START_TEST (test_pad_released_in_the_middle_of_a_picture)
{
  g_autoptr (StitchRig) rig = stitch_rig_new_row (TWO_TILES, TRUE, 2);

  gst_pad_add_probe (stitch_rig_peek_output (rig), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
      release_at_caps, rig->camera[0].pad, NULL);
  push_both (rig, 0);
  stitch_rig_expect (rig, 0, "00");
  stitch_rig_push (rig, 1, 1);
  stitch_rig_expect (rig, 1, "-1");
}
GST_END_TEST;

static void
flush (StitchRig *rig, int n_cameras)
{
  const guint32 seqnum = gst_util_seqnum_next ();

  for (int i = 0; i < 2 * n_cameras; i++) {
    GstEvent *event =
        i < n_cameras ? gst_event_new_flush_start () : gst_event_new_flush_stop (FALSE);

    gst_event_set_seqnum (event, seqnum);
    stitch_rig_push_event (rig, i % n_cameras, event);
  }
}

GST_START_TEST (test_flush_of_one_camera_and_of_all)
{
  g_autoptr (StitchRig) rig = start_pair ();

  flush (rig, 1);
  stitch_rig_push (rig, 1, 1);
  stitch_rig_expect_at_deadline (rig, 1, "-1");
  push_both (rig, 2);
  stitch_rig_expect (rig, 2, "22");

  flush (rig, 2);
  push_both (rig, 0);
  stitch_rig_expect (rig, 0, "00");
}
GST_END_TEST;

static GstPadProbeReturn
flush_output_at_caps (GstPad *output, GstPadProbeInfo *info, gpointer has_flushed)
{
  if (GST_EVENT_TYPE (info->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  gst_pad_push_event (output, gst_event_new_flush_start ());
  g_async_queue_push (has_flushed, output);
  return GST_PAD_PROBE_REMOVE;
}

GST_START_TEST (test_flush_in_the_middle_of_the_first_picture)
{
  g_autoptr (GAsyncQueue) has_flushed = g_async_queue_new ();
  g_autoptr (StitchRig) rig = stitch_rig_new_row (TWO_TILES, FALSE, 2);

  gst_pad_add_probe (stitch_rig_peek_output (rig), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
      flush_output_at_caps, has_flushed, NULL);
  push_both (rig, 0);
  g_async_queue_pop (has_flushed);
  flush (rig, 2);
  push_both (rig, 0);
  stitch_rig_expect (rig, 0, "00");
  fail_if (rig_pop_message (rig->rig, GST_MESSAGE_WARNING));
}
GST_END_TEST;

#define BALL                                                                                \
  "videotestsrc pattern=ball ! video/x-raw,format=GRAY8,width=32,height=24,framerate=25/1 " \
  "! " UPLOAD

GST_START_TEST (test_seek)
{
  g_autoptr (Rig) rig = rig_new_with_source (
      BALL " ! s.sink_0 " BALL " ! s.sink_1 " PLAIN_STITCH
           " sink_0::matrix=1,0,0,0,1,0 sink_1::matrix=1,0,32,0,1,0 ! " DOWNLOAD);
  g_autoptr (Frame) third = NULL;

  rig_set (rig, "sink", "max-buffers", "1");
  for (int n = 0; n <= 3; n++) {
    g_clear_pointer (&third, frame_free);
    third = rig_pull_frame (rig);
  }

  /* The second seek comes after the end of the stream. */
  for (int n = 0; n < 2; n++) {
    fail_unless (gst_element_seek (rig->pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
        GST_SEEK_TYPE_SET, 3 * TILE_PERIOD, GST_SEEK_TYPE_SET, 4 * TILE_PERIOD));

    g_autoptr (GstSample) sample = rig_pull (rig, "sink");

    fail_unless_equals_uint64 (GST_BUFFER_PTS (gst_sample_get_buffer (sample)), 3 * TILE_PERIOD);
    frame_assert_sample (sample, third, "after a seek");
    stitch_rig_expect_end (rig);
  }
}
GST_END_TEST;

static void
wait_for_second_tile (StitchRig *rig, int level)
{
  for (gboolean has_level = FALSE; !has_level;) {
    g_autoptr (Frame) out = rig_pull_frame (rig->rig);

    has_level = *frame_at (out, 0, TILE_WIDTH, 0) == level;
  }
}

/* The streaming thread never rests, so a release or a flush meets it at any point of its work. */
GST_START_TEST (test_cameras_come_and_go_at_full_speed)
{
  g_autoptr (StitchRig) rig = stitch_rig_new_row (TWO_TILES, FALSE, 1);
  g_autoptr (Frame) white = frame_new_color ("GRAY8", TILE_WIDTH, TILE_HEIGHT, 0xffffffff);
  g_autoptr (GstSample) lasting = stitch_sample_new (white, 0);

  GST_BUFFER_DURATION (gst_sample_get_buffer (lasting)) = 1000000000 * GST_SECOND;
  g_object_set (rig_element (rig->rig, "sink"), "max-buffers", 1, "drop", TRUE, NULL);
  stitch_rig_push_sample (rig, 0, lasting);
  stitch_rig_push_event (rig, 0, gst_event_new_eos ());
  for (int n = 0; n < 20; n++) {
    wait_for_second_tile (rig, 0);
    stitch_rig_add (rig, 1, UPLOAD);
    stitch_rig_push_sample (rig, 1, lasting);
    stitch_rig_push_event (rig, 1, gst_event_new_eos ());
    wait_for_second_tile (rig, 255);
    if (n % 2) {
      stitch_rig_push_event (rig, 1, gst_event_new_flush_start ());
      stitch_rig_push_event (rig, 1, gst_event_new_flush_stop (FALSE));
    }
    stitch_rig_remove (rig, 1);
  }
  fail_if (rig_pop_message (rig->rig, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING));
}
GST_END_TEST;

/* A decoder with two surfaces could not go on otherwise. */
GST_START_TEST (test_only_the_frame_being_shown_is_held)
{
  g_autoptr (StitchRig) rig = stitch_rig_new (TWO_TILES, TRUE);
  g_autoptr (GPtrArray) sent = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_sample_unref);

  stitch_rig_add (rig, 0, "identity");
  for (int n = 0; n < 3; n++) {
    g_autoptr (Frame) tile = stitch_tile_new (0, n);
    GstSample *sample = stitch_sample_new (tile, n);

    gst_caps_set_features_simple (
        gst_sample_get_caps (sample), gst_caps_features_from_string ("memory:CUDAVisionMemory"));
    g_ptr_array_add (sent, sample);
    stitch_rig_push_sample (rig, 0, sample);
    gst_sample_unref (rig_pull (rig->rig, "sink"));
    if (n > 0)
      ASSERT_BUFFER_REFCOUNT (gst_sample_get_buffer (sent->pdata[n - 1]), "the frame before", 1);
  }
  flush (rig, 1);
  ASSERT_BUFFER_REFCOUNT (gst_sample_get_buffer (sent->pdata[2]), "the flushed frame", 1);
}
GST_END_TEST;

/* Each camera has frames of its own, and tables that are made anew when it comes and goes. */
static void
visit (StitchRig *rig, int index)
{
  g_autoptr (Frame) large = frame_new ("GRAY8,framerate=25/1", 512, 256);

  stitch_rig_add (rig, 1, UPLOAD);
  stitch_rig_push (rig, 0, index);
  stitch_rig_push_frame (rig, 1, large, index);
  gst_sample_unref (rig_pull (rig->rig, "sink"));
  stitch_rig_remove (rig, 1);
  stitch_rig_push (rig, 0, index + 1);
  gst_sample_unref (rig_pull (rig->rig, "sink"));

  /* Messages hold on to the elements that posted them. */
  gst_bus_set_flushing (GST_ELEMENT_BUS (rig->rig->pipeline), TRUE);
  gst_bus_set_flushing (GST_ELEMENT_BUS (rig->rig->pipeline), FALSE);
}

GST_START_TEST (test_memory_returns)
{
  const gboolean restarts = __i__;
  g_autoptr (StitchRig) rig = stitch_rig_new_row (TWO_TILES, FALSE, 1);
  Usage before = { 0 };

  for (int n = 0; n < 20; n++) {
    visit (rig, restarts ? 0 : 2 * n);
    if (restarts)
      stitch_rig_stop (rig);
    if (n == 1)
      before = usage_measure ();
  }
  usage_assert_flat (before, restarts ? "restarts" : "cameras that come and go");
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_test (quick, test_latency_is_one_frame_and_the_property);
  tcase_add_test (quick, test_stalled_camera_is_repeated_for_as_long_as_asked);
  tcase_add_test (quick, test_camera_that_starts_late);
  tcase_add_loop_test (quick, test_open_size_counts_on_a_late_camera, 0, 2);
  tcase_add_loop_test (quick, test_silent_camera_is_warned_of_once, 0, 2);
  tcase_add_loop_test (quick, test_camera_that_ends, 0, 2);
  tcase_add_test (quick, test_camera_with_a_gap);
  tcase_add_test (quick, test_camera_that_changes_caps_loses_no_frame);
  tcase_add_test (quick, test_cameras_leave_and_join);
  tcase_add_test (quick, test_pad_released_in_the_middle_of_a_picture);
  tcase_add_test (quick, test_flush_of_one_camera_and_of_all);
  tcase_add_test (quick, test_flush_in_the_middle_of_the_first_picture);
  tcase_add_test (quick, test_seek);
  tcase_add_test (quick, test_cameras_come_and_go_at_full_speed);
  tcase_add_test (quick, test_only_the_frame_being_shown_is_held);

  /* A GPU's memory can be measured only by a program that runs alone. */
  if (!suite_on_gpu ())
    tcase_add_loop_test (quick, test_memory_returns, 0, 2);
}
