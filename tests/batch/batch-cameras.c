/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whatever one camera of cudabatchtensor does, the others go on, and each frame is in one batch. */
#include "tests/batch/batch-rig.h"

#include <gst/check/gsttestclock.h>

#define PATIENCE (120 * G_TIME_SPAN_SECOND)

/* A test clock releases no wait by itself. This thread releases those whose time has come. */
static struct {
  GThread *thread;
  int must_stop; /* atomic */
} releaser;

static gpointer
release_due_waits (gpointer clock)
{
  for (; !g_atomic_int_get (&releaser.must_stop); g_usleep (200)) {
    GstClockID released = gst_test_clock_process_next_clock_id (clock);

    g_clear_pointer (&released, gst_clock_id_unref);
  }
  gst_object_unref (clock);
  return NULL;
}

static void
stop_releaser (void)
{
  g_atomic_int_set (&releaser.must_stop, TRUE);
  g_clear_pointer (&releaser.thread, g_thread_join);
  g_atomic_int_set (&releaser.must_stop, FALSE);
}

static StitchRig *
cameras_new (const char *properties, gboolean is_live, int n_cameras)
{
  StitchRig *rig = batch_rig_new (properties, is_live, n_cameras);

  stop_releaser ();
  if (is_live)
    releaser.thread = g_thread_new ("releaser", release_due_waits, gst_object_ref (rig->clock));
  return rig;
}

/* Returns when the element waits for that time, and so has taken the oldest frame. */
static void
await_deadline (StitchRig *rig, GstClockTime deadline)
{
  const gint64 end = g_get_monotonic_time () + PATIENCE;

  while (gst_test_clock_get_next_entry_time (GST_TEST_CLOCK (rig->clock)) != deadline) {
    if (g_get_monotonic_time () > end)
      fail ("the element does not wait for %" GST_TIME_FORMAT, GST_TIME_ARGS (deadline));
    g_usleep (200);
  }
}

static void
expect_after (StitchRig *rig, GstClockTime wait, const char *slots)
{
  const GstClockTime deadline = gst_clock_get_time (rig->clock) + wait;

  await_deadline (rig, deadline);
  gst_test_clock_set_time (GST_TEST_CLOCK (rig->clock), deadline);
  batch_rig_expect (rig, slots);
}

static void
end (StitchRig *rig, int number)
{
  stitch_rig_push_event (rig, number, gst_event_new_eos ());
}

/* Two cameras, after their first batch. */
static StitchRig *
running_pair_new (gboolean is_live)
{
  StitchRig *rig = cameras_new ("", is_live, 2);

  batch_rig_push_all (rig, 2, 0);
  batch_rig_expect (rig, "0:0 1:0");
  return rig;
}

GST_START_TEST (test_camera_starts_late_and_stalls)
{
  const GstClockTime wait = __i__ ? 5 * GST_MSECOND : TILE_PERIOD;
  g_autoptr (StitchRig) rig = cameras_new (__i__ ? "timeout=5000000" : "", TRUE, 2);

  stitch_rig_push (rig, 1, 0);
  expect_after (rig, wait, "1:0 -");
  batch_rig_push_all (rig, 2, 1);
  batch_rig_expect (rig, "0:1 1:1");
  stitch_rig_push (rig, 0, 2);
  expect_after (rig, wait, "0:2 -");
  stitch_rig_push (rig, 0, 3);
  stitch_rig_push (rig, 0, 4);
  batch_rig_expect (rig, "0:3 0:4");

  /* A frame that is late is not dropped. */
  stitch_rig_push (rig, 1, 2);
  expect_after (rig, wait, "1:2 -");
}
GST_END_TEST;

GST_START_TEST (test_timeout_of_zero_waits_for_nothing)
{
  g_autoptr (StitchRig) rig = cameras_new ("timeout=0", TRUE, 3);

  stitch_rig_push (rig, 2, 0);
  batch_rig_expect (rig, "2:0 - -");
}
GST_END_TEST;

GST_START_TEST (test_timeout_is_declared_as_latency)
{
  g_autoptr (StitchRig) rig = running_pair_new (TRUE);
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  GstClockTime latency;

  fail_unless (gst_pad_query (stitch_rig_peek_output (rig), query));
  gst_query_parse_latency (query, NULL, &latency, NULL);
  fail_unless_equals_uint64 (latency, TILE_PERIOD);
}
GST_END_TEST;

GST_START_TEST (test_camera_ends)
{
  g_autoptr (StitchRig) rig = running_pair_new (__i__);

  end (rig, 0);
  for (int n = 1; n <= 3; n++)
    stitch_rig_push (rig, 1, n);
  batch_rig_expect (rig, "1:1 1:2");
  end (rig, 1);
  batch_rig_expect (rig, "1:3 -");
  stitch_rig_expect_end (rig->rig);
}
GST_END_TEST;

GST_START_TEST (test_released_camera_loses_no_frame)
{
  g_autoptr (StitchRig) rig = running_pair_new (__i__);

  stitch_rig_push (rig, 0, 1);
  stitch_rig_remove (rig, 0);
  stitch_rig_push (rig, 1, 1);
  batch_rig_expect (rig, "0:1 1:1");

  stitch_rig_link (rig, 0, UPLOAD);
  batch_rig_push_all (rig, 2, 2);
  batch_rig_expect (rig, "0:2 1:2");
}
GST_END_TEST;

GST_START_TEST (test_new_camera_leaves_the_batch_size)
{
  g_autoptr (StitchRig) rig = running_pair_new (FALSE);

  stitch_rig_link (rig, 2, UPLOAD);
  batch_rig_push_all (rig, 3, 1);
  batch_rig_expect (rig, "0:1 1:1");
  batch_rig_push_all (rig, 3, 2);
  batch_rig_expect (rig, "0:2 2:1");
  batch_rig_expect (rig, "1:2 2:2");

  rig_set (rig->rig, "s", "batch-size", "3");
  batch_rig_push_all (rig, 3, 3);
  batch_rig_expect (rig, "0:3 1:3 2:3");
}
GST_END_TEST;

/* The other camera's frame is waiting for its batch meanwhile. */
GST_START_TEST (test_camera_reconnects)
{
  const gboolean is_live = __i__ % 2, has_ended = __i__ / 2;
  g_autoptr (StitchRig) rig = running_pair_new (is_live);

  if (has_ended)
    end (rig, 0);
  stitch_rig_push (rig, 1, 1);
  if (is_live)
    await_deadline (rig, TILE_PERIOD);
  stitch_rig_push_event (rig, 0, gst_event_new_flush_start ());
  stitch_rig_push_event (rig, 0, gst_event_new_flush_stop (FALSE));
  stitch_rig_push_event (rig, 0, gst_event_new_stream_start ("again"));
  stitch_rig_push (rig, 0, 1);
  end (rig, 1);
  batch_rig_expect (rig, "0:1 1:1");
}
GST_END_TEST;

/* Frames of both sizes share a batch. */
GST_START_TEST (test_camera_changes_caps)
{
  g_autoptr (StitchRig) rig = cameras_new ("batch-size=3 interpolation=nearest", __i__, 1);
  g_autoptr (Frame) tile = stitch_tile_new (0, 1);
  g_autoptr (Frame) large = frame_new ("RGB,framerate=25/1", 2 * TILE_WIDTH, 2 * TILE_HEIGHT);

  FOR_EACH_SAMPLE (large, c, x, y)
    *frame_at (large, c, x, y) = *frame_at (tile, 0, x / 2, y / 2);
  stitch_rig_push (rig, 0, 0);
  stitch_rig_push_frame (rig, 0, large, 1);
  stitch_rig_push (rig, 0, 2);
  batch_rig_expect (rig, "0:0 0:1 0:2");
}
GST_END_TEST;

static GstPadProbeReturn
empty_one_buffer (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  info->data = gst_buffer_make_writable (info->data);
  gst_buffer_remove_all_memory (info->data);
  return GST_PAD_PROBE_REMOVE;
}

GST_START_TEST (test_bad_buffer_costs_only_itself)
{
  g_autoptr (StitchRig) rig = running_pair_new (__i__);

  gst_pad_add_probe (rig->camera[0].pad, GST_PAD_PROBE_TYPE_BUFFER, empty_one_buffer, NULL, NULL);
  batch_rig_push_all (rig, 2, 1);
  stitch_rig_push (rig, 0, 2);
  end (rig, 1);
  batch_rig_expect (rig, "0:2 1:1");
  rig_expect_message (rig->rig, GST_MESSAGE_WARNING, "^sink_0: ", "too small", "dropped", NULL);
}
GST_END_TEST;

GST_START_TEST (test_new_camera_with_a_bad_placement_only_warns)
{
  g_autoptr (StitchRig) rig = running_pair_new (FALSE);

  stitch_rig_link (rig, 2, UPLOAD);
  g_object_set (rig->camera[2].pad, "src-quad", "0,0 100%,0 10,10 0,100%", NULL);
  batch_rig_push_all (rig, 3, 1);
  batch_rig_expect (rig, "0:1 1:1");
  for (int i = 0; i < 3; i++)
    end (rig, i);
  rig_expect_message (rig->rig, GST_MESSAGE_WARNING, "sink_2", "src-quad", NULL);
  batch_rig_expect (rig, "2:1 -");
  stitch_rig_expect_end (rig->rig);
}
GST_END_TEST;

GST_START_TEST (test_restart_forgets_frames_and_batch_size)
{
  g_autoptr (StitchRig) rig = running_pair_new (FALSE);

  stitch_rig_push (rig, 0, 1);
  stitch_rig_stop (rig);
  stitch_rig_link (rig, 2, UPLOAD);
  batch_rig_push_all (rig, 3, 0);
  batch_rig_expect (rig, "0:0 1:0 2:0");
}
GST_END_TEST;

/* Each camera has its own thread, rate and length. Every other run is live, on the real clock,
 * which decides only how the frames are grouped. */
GST_START_TEST (test_each_frame_is_in_one_batch_in_order)
{
  enum { N_CAMERAS = 5 };
  const gboolean is_live = __i__ % 2;
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);
  g_autoptr (GString) line = g_string_new (NULL);
  const guint size = g_rand_int_range (rand, 1, 12);
  int rate[N_CAMERAS], length[N_CAMERAS], seen[N_CAMERAS] = { 0 }, left = 0;
  GstClockTime first_pts[N_CAMERAS], last_pts = 0;

  for (int i = 0; i < N_CAMERAS; i++) {
    rate[i] = g_rand_int_range (rand, 200, 1000);
    left += length[i] = g_rand_int_range (rand, 0, 40);
    g_string_append_printf (line,
        "videotestsrc is-live=%d num-buffers=%d ! video/x-raw,format=NV12,width=16,height=16,"
        "framerate=%d/1 ! " UPLOAD " ! s.sink_%d ",
        is_live, length[i], rate[i], i);
  }

  g_autoptr (Rig) rig =
      rig_new_with_source ("%s cudabatchtensor name=s batch-size=%u", line->str, size);

  while (left > 0) {
    g_autoptr (GstSample) batch = rig_pull (rig, "sink");
    const GstCudaVisionBatchInfo info = batch_get_info (batch);

    fail_unless_equals_int (info.size, size);
    fail_unless (is_live ? info.count > 0 : info.count == MIN (size, (guint) left));
    fail_unless (GST_BUFFER_PTS (gst_sample_get_buffer (batch)) >= last_pts);
    last_pts = GST_BUFFER_PTS (gst_sample_get_buffer (batch));
    for (guint i = 0; i < info.count; i++, left--) {
      const GstCudaVisionSlotInfo slot = batch_get_slot (batch, i);
      const GstClockTime pts = gst_util_uint64_scale (seen[slot.pad]++, GST_SECOND, rate[slot.pad]);

      fail_unless (i == 0 || slot.pad >= batch_get_slot (batch, i - 1).pad);
      if (pts == 0)
        first_pts[slot.pad] = slot.pts;
      fail_unless_equals_uint64 (slot.pts - first_pts[slot.pad], pts);
    }
  }
  fail_unless (memcmp (seen, length, sizeof seen) == 0);
  stitch_rig_expect_end (rig);
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_checked_fixture (quick, NULL, stop_releaser);
  tcase_add_loop_test (quick, test_camera_starts_late_and_stalls, 0, 2);
  tcase_add_test (quick, test_timeout_of_zero_waits_for_nothing);
  tcase_add_test (quick, test_timeout_is_declared_as_latency);
  tcase_add_loop_test (quick, test_camera_ends, 0, 2);
  tcase_add_loop_test (quick, test_released_camera_loses_no_frame, 0, 2);
  tcase_add_test (quick, test_new_camera_leaves_the_batch_size);
  tcase_add_loop_test (quick, test_camera_changes_caps, 0, 2);
  tcase_add_loop_test (quick, test_bad_buffer_costs_only_itself, 0, 2);
  tcase_add_test (quick, test_new_camera_with_a_bad_placement_only_warns);
  tcase_add_test (quick, test_restart_forgets_frames_and_batch_size);
  tcase_add_loop_test (quick, test_each_frame_is_in_one_batch_in_order, 0, 8);
  tcase_add_loop_test (quick, test_camera_reconnects, 0, 4);
}
