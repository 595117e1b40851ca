/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudadeshake as a part of a stream: what it holds back, the memory that it gives, and its
 * properties. */
#include <gst/check/gstharness.h>
#include <gst/video/video.h>

#include "tests/support/suite.h"

#define SIDE 64
#define FPS 10
#define SYSTEM "video/x-raw"
#define DEVICE "video/x-raw(memory:CUDAVisionMemory)"
#define FIELDS ",format=GRAY8,width=64,height=64,framerate=10/1"

/* The first zoom is chosen from this many frames. */
#define FIRST_FRAMES 4

static GstHarness *
start (const char *line, gboolean is_live, const char *downstream)
{
  GstHarness *harness = gst_harness_new_parse (line);

  gst_harness_set_live (harness, is_live);
  if (downstream)
    gst_harness_set_sink_caps_str (harness, downstream);
  gst_harness_set_src_caps_str (harness, SYSTEM FIELDS);
  return harness;
}

/* Pushes frames of one still picture, and returns how many the element then holds. */
static int
push (GstHarness *harness, int start_index, int end)
{
  for (int n = start_index; n < end; n++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (1);
    guint8 *pixels = g_malloc ((gsize) SIDE * SIDE);
    GstBuffer *frame = gst_buffer_new_wrapped (pixels, (gsize) SIDE * SIDE);

    for (int i = 0; i < SIDE * SIDE; i++)
      pixels[i] = (guint8) g_rand_int (random);
    GST_BUFFER_PTS (frame) = n * GST_SECOND / FPS;
    GST_BUFFER_DURATION (frame) = GST_SECOND / FPS;
    fail_unless_equals_int (gst_harness_push (harness, frame), GST_FLOW_OK);
  }
  return end - (int) gst_harness_buffers_received (harness);
}

static const struct {
  const char *line;
  gboolean is_live;
  int held, latency_ms;
} delays[] = {
  { "cudadeshake", TRUE, 0, 0 },
  { "cudadeshake look-ahead=0.3", TRUE, 3, 300 },
  /* One more is held, so that the host need not wait for its motion. */
  { "cudadeshake", FALSE, FPS / 2 + 1, 0 },
  { "cudadeshake look-ahead=0", FALSE, 0, 0 },
};

GST_START_TEST (test_look_ahead_suits_the_source)
{
  GstHarness *harness = start (delays[__i__].line, delays[__i__].is_live, NULL);

  fail_unless_equals_int (push (harness, 0, 10), delays[__i__].held);
  fail_unless_equals_int (GST_TIME_AS_MSECONDS (gst_harness_query_latency (harness) + GST_USECOND),
      delays[__i__].latency_ms);

  fail_unless (gst_harness_push_event (harness, gst_event_new_eos ()));
  for (guint64 n = 0; n < 10; n++) {
    g_autoptr (GstBuffer) frame = gst_harness_try_pull (harness);

    fail_unless (frame && GST_BUFFER_PTS (frame) == n * GST_SECOND / FPS);
  }
  gst_harness_teardown (harness);
}
GST_END_TEST;

GST_START_TEST (test_flush_drops_the_held_frames)
{
  GstHarness *harness = start ("cudadeshake", FALSE, NULL);
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  fail_unless_equals_int (push (harness, 0, 3), 3);
  fail_unless (gst_harness_push_event (harness, gst_event_new_flush_start ())
      && gst_harness_push_event (harness, gst_event_new_flush_stop (TRUE))
      && gst_harness_push_event (harness, gst_event_new_segment (&segment)));
  push (harness, 20, 22);
  fail_unless (gst_harness_push_event (harness, gst_event_new_eos ()));

  g_autoptr (GstBuffer) oldest = gst_harness_try_pull (harness);

  fail_unless_equals_int (gst_harness_buffers_received (harness), 2);
  fail_unless_equals_uint64 (GST_BUFFER_PTS (oldest), 20 * GST_SECOND / FPS);
  gst_harness_teardown (harness);
}
GST_END_TEST;

static const struct {
  const char *line, *downstream, *chosen;
} memories[] = {
  { "cudadeshake", NULL, SYSTEM },
  { "cudadeshake", SYSTEM ";" DEVICE, SYSTEM },
  { "cudadeshake", DEVICE ";" SYSTEM, DEVICE },
  { "cudavisionupload ! cudadeshake", NULL, DEVICE },
  { "cudavisionupload ! cudadeshake", SYSTEM, SYSTEM },
  { "cudadeshake", SYSTEM ",format=RGB,width=32", SYSTEM ",format=RGB,width=32" },
};

GST_START_TEST (test_gives_what_downstream_prefers)
{
  GstHarness *harness = start (memories[__i__].line, TRUE, memories[__i__].downstream);

  fail_unless_equals_int (push (harness, 0, FIRST_FRAMES), 0);

  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);
  g_autoptr (GstCaps) wanted = gst_caps_from_string (memories[__i__].chosen);

  fail_unless (gst_caps_is_subset (caps, wanted), "it gave %s", gst_caps_to_string (caps));
  gst_harness_teardown (harness);
}
GST_END_TEST;

GST_START_TEST (test_lock_changes_while_playing)
{
  GstHarness *harness = start ("cudadeshake name=deshake", __i__, NULL);
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (harness->element), "deshake");

  for (int round = 0; round < 4; round++) {
    g_object_set (element, "lock", round % 2, NULL);
    push (harness, 3 * round, 3 * round + 3);
  }
  fail_unless (gst_harness_push_event (harness, gst_event_new_eos ()));
  fail_unless_equals_int (gst_harness_buffers_received (harness), 12);
  gst_harness_teardown (harness);
}
GST_END_TEST;

static const char *const values[][2] = { { "look-ahead", "0.25" }, { "lock", "true" },
  { "smoothing", "2" }, { "zoom", "1.5" }, { "max-zoom", "1.25" }, { "exclude", "0,0,10,10" },
  { "mask-location", "mask.png" }, { "cuda-device-id", "1" } };

GST_START_TEST (test_property_reads_back)
{
  g_autoptr (GstElement) element =
      gst_object_ref_sink (gst_element_factory_make ("cudadeshake", NULL));
  GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (element), values[__i__][0]);
  g_auto (GValue) wanted = G_VALUE_INIT;
  g_auto (GValue) found = G_VALUE_INIT;

  g_object_get_property (G_OBJECT (element), spec->name, &found);
  fail_unless (g_param_value_defaults (spec, &found));

  fail_unless (gst_value_deserialize (g_value_init (&wanted, spec->value_type), values[__i__][1]));
  g_object_set_property (G_OBJECT (element), spec->name, &wanted);
  g_object_get_property (G_OBJECT (element), spec->name, &found);
  fail_unless_equals_int (g_param_values_cmp (spec, &found, &wanted), 0);
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_loop_test (quick, test_look_ahead_suits_the_source, 0, G_N_ELEMENTS (delays));
  tcase_add_test (quick, test_flush_drops_the_held_frames);
  tcase_add_loop_test (quick, test_gives_what_downstream_prefers, 0, G_N_ELEMENTS (memories));
  tcase_add_loop_test (quick, test_lock_changes_while_playing, 0, 2);
  tcase_add_loop_test (quick, test_property_reads_back, 0, G_N_ELEMENTS (values));
}
