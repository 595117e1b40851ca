/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How cudastabilize holds frames back: latency, events, timestamps and upstream's buffers. The Take
 * checks the order, pixels and timestamps of every frame. */
#include "tests/support/suite.h"
#include "tests/support/take.h"

#define SHAKE 4
#define LOOK_AHEAD "look-ahead=0.5 max-zoom=1.15"
#define HELD 15 /* frames, with LOOK_AHEAD and FILM_DEFAULT */
#define MAX_HELD 600

static int
count_held (const Take *take)
{
  return take->n_in - take->n_out;
}

static void
assert_steady (const Take *take, int first, int end)
{
  const Jolts jolts = take_jolts (take, first, end);

  fail_unless (jolts.output < 0.1 * jolts.camera, "a jolt of %g px is left of %g", jolts.output,
      jolts.camera);
}

static GstClockTime
query_latency (Take *take)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  GstClockTime latency;

  fail_unless (gst_pad_peer_query (take->harness->sinkpad, query));
  gst_query_parse_latency (query, NULL, &latency, NULL);
  return latency;
}

static gboolean
pop_latency_messages (Take *take)
{
  gboolean found = FALSE;

  for (GstMessage *message; (message = gst_bus_pop_filtered (take->bus, GST_MESSAGE_LATENCY));) {
    gst_message_unref (message);
    found = TRUE;
  }
  return found;
}

static const struct {
  const char *properties;
  int fps;
  int milliseconds; /* the look-ahead, which is the least latency allowed */
} delays[] = {
  { "", 30, 0 },
  { "look-ahead=0.5", 30, 500 },
  { "look-ahead=0.5 max-zoom=1.15", 10, 500 },
  { "look-ahead=0.25", 10, 250 },
  { "look-ahead=0.01", 25, 10 },
  { "look-ahead=2", 60, 2000 },
};

/* A live sink would find a frame late if it were held for longer than the latency. */
GST_START_TEST (test_latency_covers_the_wait)
{
  const TakeFormat format = { 64, 48, delays[__i__].fps, 1, 1 };
  const GstClockTime upstream = 7 * GST_MSECOND, period = GST_SECOND / format.fps;
  const GstClockTime asked = delays[__i__].milliseconds * GST_MSECOND;
  g_autoptr (Take) take = take_new (format, "max-zoom=0 %s", delays[__i__].properties);
  GstClockTime longest = 0;

  gst_harness_set_upstream_latency (take->harness, upstream);
  while (take->n_in < 3 * format.fps) {
    take_shake (take, take->n_in, 1, 1);
    longest = MAX (longest, count_held (take) * period);
  }

  const GstClockTime latency = query_latency (take) - upstream;

  fail_unless (latency >= asked && latency <= (asked > 0 ? asked + period : 0),
      "the latency is %" GST_TIME_FORMAT, GST_TIME_ARGS (latency));
  fail_unless (longest <= latency + GST_USECOND && longest + period >= asked,
      "a frame waits for %" GST_TIME_FORMAT, GST_TIME_ARGS (longest));
  take_finish (take);
}
GST_END_TEST;

GST_START_TEST (test_look_ahead_changes_while_playing)
{
  static const int tenths[] = { 5, 10, 2, 0, 4 };
  g_autoptr (Take) take = take_new (TAKE_DEFAULT_FORMAT, "look-ahead=0.3");

  take_shake (take, 1, SHAKE, 20);
  for (guint i = 0; i < G_N_ELEMENTS (tenths); i++) {
    pop_latency_messages (take);
    g_object_set (take->harness->element, "look-ahead", tenths[i] / 10.0, NULL);
    take_shake (take, i, SHAKE, 1);
    fail_unless (pop_latency_messages (take));
    fail_unless_equals_int (
        GST_TIME_AS_MSECONDS (query_latency (take) + GST_USECOND), 100 * tenths[i]);

    take_shake (take, 10 + i, SHAKE, 35);
    fail_unless_equals_int (count_held (take), 3 * tenths[i]);
    fail_if (pop_latency_messages (take));
  }
  take_finish (take);
  assert_steady (take, 0, take->n_out);
}
GST_END_TEST;

GST_START_TEST (test_max_zoom_holds_only_the_first_frames)
{
  g_autoptr (Take) take = take_new (TAKE_DEFAULT_FORMAT, "max-zoom=1.15");

  for (int round = 0; round < 2; round++) {
    for (int n = 1; n <= 10; n++) {
      take_shake (take, n, SHAKE, 1);
      fail_unless_equals_int (count_held (take), n <= 3 ? n : 0);
    }
    take->fields = "valid=false, cut=true";
    take_shake (take, 1, SHAKE, 1);
    fail_unless_equals_int (count_held (take), 0);
    take_flush (take);
  }
}
GST_END_TEST;

GST_START_TEST (test_short_streams_come_out)
{
  for (int count = 0; count <= 5; count++) {
    g_autoptr (Take) take = take_new (TAKE_DEFAULT_FORMAT, __i__ ? LOOK_AHEAD : "max-zoom=1.15");

    take_shake (take, 1, SHAKE, count);
    take_finish (take);
  }
}
GST_END_TEST;

typedef struct {
  Take *take;
  GstEventType type;
  int frames_before; /* that were pushed when the event was, or -1 */
} Watch;

static GstPadProbeReturn
watch_event (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Watch *watch = data;

  if (GST_EVENT_TYPE (GST_PAD_PROBE_INFO_EVENT (info)) == watch->type)
    watch->frames_before = (int) gst_harness_buffers_received (watch->take->harness);
  return GST_PAD_PROBE_OK;
}

static const GstEventType barriers[] = { GST_EVENT_CAPS, GST_EVENT_SEGMENT, GST_EVENT_GAP,
  GST_EVENT_STREAM_START, GST_EVENT_SEGMENT_DONE, GST_EVENT_EOS };

GST_START_TEST (test_events_wait_for_the_held_frames)
{
  g_autoptr (Take) take = take_new (TAKE_DEFAULT_FORMAT, LOOK_AHEAD);
  Watch watch = { take, barriers[__i__], -1 };

  take_shake (take, 1, SHAKE, 40);
  fail_unless_equals_int (count_held (take), HELD);
  gst_pad_add_probe (
      take->harness->sinkpad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, watch_event, &watch, NULL);

  if (watch.type == GST_EVENT_CAPS) {
    take_set_format (take, (TakeFormat){ 201, 303, 30, 4, 3 });
  } else if (watch.type == GST_EVENT_SEGMENT) {
    take_start_segment (take, 1);
  } else if (watch.type == GST_EVENT_GAP) {
    take_send (take, gst_event_new_gap (take->pts, GST_SECOND));
    take->pts += GST_SECOND;
  } else if (watch.type == GST_EVENT_STREAM_START) {
    take_send (take, gst_event_new_stream_start ("another"));
  } else if (watch.type == GST_EVENT_SEGMENT_DONE) {
    take_send (take, gst_event_new_segment_done (GST_FORMAT_TIME, (gint64) take->pts));
  } else {
    take_finish (take);
  }
  fail_unless_equals_int (watch.frames_before, 40);
  assert_steady (take, 0, 40);

  if (watch.type != GST_EVENT_EOS) {
    take_shake (take, 2, SHAKE, 40);
    fail_unless_equals_int (count_held (take), HELD);
    take_finish (take);
    assert_steady (take, 40, 80);
    for (int n = 0; n < take->n_out; n++)
      fail_unless (take_border (take, n) < 0.01);
  }
}
GST_END_TEST;

/* The second frame, or a later one, is missing. A gap event in its place must change nothing. */
GST_START_TEST (test_short_gap_keeps_the_look_ahead)
{
  const int before = __i__ ? 40 : 1;
  g_autoptr (Take) told = take_new (TAKE_DEFAULT_FORMAT, LOOK_AHEAD);
  g_autoptr (Take) untold = take_new (TAKE_DEFAULT_FORMAT, LOOK_AHEAD);
  Take *const takes[] = { told, untold };

  for (int i = 0; i < 2; i++) {
    take_shake (takes[i], 1, SHAKE, before);
    if (takes[i] == told)
      take_send (told, gst_event_new_gap (told->pts, GST_SECOND / 30));
    fail_unless (count_held (takes[i]) >= MIN (before, HELD - 1));
    takes[i]->pts += GST_SECOND / 30;
    take_shake (takes[i], 2, SHAKE, 40);
    take_finish (takes[i]);
  }
  for (int n = 0; n < told->n_out; n++) {
    fail_unless (
        motion_distance (&take_frame (told, n)->correction, &take_frame (untold, n)->correction)
        < 0.1);
  }
}
GST_END_TEST;

/* A flush discards the held frames, as it does those in a queue. */
GST_START_TEST (test_flush_leaves_no_trace)
{
  const char *properties = __i__ ? LOOK_AHEAD : "max-zoom=1.15";
  g_autoptr (Take) take = take_new (TAKE_DEFAULT_FORMAT, "%s", properties);
  g_autoptr (Take) fresh = take_new (TAKE_DEFAULT_FORMAT, "%s", properties);

  take_shake (take, 1, 5 * SHAKE, 40);
  take_flush (take);
  take_shake (take, 2, SHAKE, 40);
  take_finish (take);
  take_shake (fresh, 2, SHAKE, 40);
  take_finish (fresh);

  for (int n = 0; n < 40; n++)
    fail_unless (
        motion_distance (&take_frame (take, 40 + n)->correction, &take_frame (fresh, n)->correction)
        < 1e-9);
}
GST_END_TEST;

static GstPadProbeReturn
add_motion (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  const Motion still = motion_shift (0, 0, 64, 48);

  info->data = gst_buffer_make_writable (GST_PAD_PROBE_INFO_BUFFER (info));
  motion_add_meta (GST_PAD_PROBE_INFO_BUFFER (info), &still);
  return GST_PAD_PROBE_OK;
}

static void
expect_frames (Rig *rig, int start, int step, int count)
{
  for (int n = 0; n < count; n++) {
    g_autoptr (GstSample) sample = rig_pull (rig, "sink");

    fail_unless_equals_uint64 (
        GST_BUFFER_PTS (gst_sample_get_buffer (sample)), (start + n * step) * GST_SECOND / 10);
    fail_unless (motion_from_sample (sample).valid);
  }
}

/* The sink takes one frame at a time, so each seek meets a blocked stream and held frames. */
GST_START_TEST (test_seeks)
{
  g_autoptr (Rig) rig =
      rig_new_with_source ("videotestsrc name=src"
                           " ! video/x-raw,format=NV12,width=64,height=48,framerate=10/1 ! %s ! "
                           "cudastabilize " LOOK_AHEAD,
          __i__ ? UPLOAD : "identity");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (rig_element (rig, "src"), "src");

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, add_motion, NULL, NULL);
  rig_set (rig, "sink", "max-buffers", "1");
  expect_frames (rig, 0, 1, 10);

  fail_unless (gst_element_seek_simple (
      rig->pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 60 * GST_SECOND));
  expect_frames (rig, 600, 1, 10);

  /* The last of these come out only with EOS. */
  fail_unless (gst_element_seek (rig->pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
      GST_SEEK_TYPE_SET, 2 * GST_SECOND, GST_SEEK_TYPE_SET, 3 * GST_SECOND));
  expect_frames (rig, 20, 1, 10);

  fail_unless (gst_element_seek (rig->pipeline, -1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
      GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_SET, 2 * GST_SECOND));
  expect_frames (rig, 19, -1, 20);

  rig_stop (rig);
  expect_frames (rig, 0, 1, 10);
}
GST_END_TEST;

/* Like a camera or a decoder, this pool ignores what the allocation query asks for. */
GST_START_TEST (test_small_pool_is_not_starved)
{
  g_autoptr (GstBufferPool) pool = gst_buffer_pool_new ();
  g_autoptr (Take) take = take_new (TAKE_DEFAULT_FORMAT, __i__ / 2 ? LOOK_AHEAD : "max-zoom=1.15");
  GstStructure *config = gst_buffer_pool_get_config (pool);
  const guint count = 2 + __i__ % 2;

  gst_buffer_pool_config_set_params (
      config, NULL, take->format.width * take->format.height, count, count);
  fail_unless (
      gst_buffer_pool_set_config (pool, config) && gst_buffer_pool_set_active (pool, TRUE));
  take->pool = pool;
  take_shake (take, 1, SHAKE, 40);
  take_finish (take);
  assert_steady (take, 0, 40);
  fail_unless (gst_buffer_pool_set_active (pool, FALSE));
}
GST_END_TEST;

enum { NO_TIMESTAMPS, NO_TIMESTAMPS_OR_RATE, REVERSE, N_TIMINGS };

GST_START_TEST (test_unusual_timestamps)
{
  g_autoptr (Take) take = take_new (
      (TakeFormat){ 320, 240, __i__ == NO_TIMESTAMPS_OR_RATE ? 0 : 30, 1, 1 }, LOOK_AHEAD);

  if (__i__ == REVERSE)
    take_start_segment (take, -1);
  else
    take->pts = GST_CLOCK_TIME_NONE;
  take_shake (take, 1, SHAKE, 60);
  fail_unless_equals_int (count_held (take), HELD);
  take_finish (take);
  assert_steady (take, 0, 60);
}
GST_END_TEST;

GST_START_TEST (test_held_frames_are_limited)
{
  g_autoptr (Take) take = take_new ((TakeFormat){ 16, 16, 240, 1, 1 }, "look-ahead=10");

  while (take->n_in < MAX_HELD + 10) {
    take_move_to (take, (CameraPose){ 0 });
    fail_unless (count_held (take) <= MAX_HELD);
  }
  fail_unless (count_held (take) >= MAX_HELD - 1);
}
GST_END_TEST;

GST_START_TEST (test_held_frames_lose_their_descriptors)
{
  g_autoptr (Rig) rig = rig_new ("cudahomography mode=previous ! cudastabilize look-ahead=0.1");

  for (int n = 0; n < 10; n++) {
    g_autoptr (GstSample) sample = scene_sample_new (scene_shifted (1, n % 2, 0));

    GST_BUFFER_PTS (gst_sample_get_buffer (sample)) = n * GST_SECOND / 30;
    rig_push_sample (rig, sample);
  }

  g_autoptr (GstSample) out = rig_pull (rig, "sink");
  const GstStructure *fields = motion_sample_fields (out, FEATURES_META);
  g_autoptr (GstBuffer) descriptors = NULL;
  guint count, size;

  fail_unless (gst_structure_get (fields, "count", G_TYPE_UINT, &count, "descriptor-size",
      G_TYPE_UINT, &size, "descriptors", GST_TYPE_BUFFER, &descriptors, NULL));
  fail_unless_equals_int (count, SCENE_FEATURES);
  fail_unless (size == 0 && gst_buffer_get_size (descriptors) == 0);
}
GST_END_TEST;

GST_START_TEST (test_max_zoom_below_one_is_refused)
{
  g_autoptr (Rig) rig = rig_new ("cudastabilize max-zoom=%s", __i__ ? "0.999" : "0.15");
  g_autoptr (Frame) frame = frame_new ("GRAY8", 64, 48);
  const Motion still = motion_shift (0, 0, 64, 48);
  g_autoptr (GstSample) sample = motion_sample_new (frame, &still);

  rig_push_sample (rig, sample);
  rig_expect_message (rig, GST_MESSAGE_ERROR, "max-zoom", "\\b1\\b", NULL);
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_loop_test (quick, test_short_gap_keeps_the_look_ahead, 0, 2);
  tcase_add_loop_test (quick, test_latency_covers_the_wait, 0, G_N_ELEMENTS (delays));
  tcase_add_test (quick, test_look_ahead_changes_while_playing);
  tcase_add_test (quick, test_max_zoom_holds_only_the_first_frames);
  tcase_add_loop_test (quick, test_short_streams_come_out, 0, 2);
  tcase_add_loop_test (quick, test_events_wait_for_the_held_frames, 0, G_N_ELEMENTS (barriers));
  tcase_add_loop_test (quick, test_flush_leaves_no_trace, 0, 2);
  tcase_add_loop_test (quick, test_seeks, 0, 2);
  tcase_add_loop_test (quick, test_small_pool_is_not_starved, 0, 4);
  tcase_add_loop_test (quick, test_unusual_timestamps, 0, N_TIMINGS);
  tcase_add_test (quick, test_held_frames_are_limited);
  tcase_add_test (quick, test_held_frames_lose_their_descriptors);
  tcase_add_loop_test (quick, test_max_zoom_below_one_is_refused, 0, 2);
}
