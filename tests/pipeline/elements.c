/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every element must handle: caps, timestamps, flags, events and queries. */
#include "tests/support/detector.h"
#include "tests/support/rig.h"
#include "tests/support/suite.h"

#include <gst/check/gstharness.h>

#define DEVICE_CAPS "video/x-raw(memory:CUDAVisionMemory)"

static const char *const filters[] = { "cudawarpperspective", "cudavisionoverlay", "cudaredact",
  DETECTOR };

static GstHarness *
harness_new (const char *filter, const Frame *frame)
{
  g_autofree char *line = g_strdup_printf (UPLOAD " ! %s ! " DOWNLOAD, filter);
  GstHarness *harness = gst_harness_new_parse (line);

  gst_harness_set_sink_caps_str (harness, "video/x-raw");
  gst_harness_set_src_caps (harness, gst_video_info_to_caps (&frame->info));
  return harness;
}

static GstBuffer *
buffer_new (const Frame *frame)
{
  g_autoptr (GstSample) sample = frame_to_sample (frame, NULL);

  return gst_buffer_copy (gst_sample_get_buffer (sample));
}

GST_START_TEST (test_timestamps_and_flags_are_kept)
{
  const GstBufferFlags flags = GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_MARKER;
  g_autoptr (Frame) frame = frame_new_noise ("NV12", 64, 48, 1);
  GstHarness *harness = harness_new (filters[__i__], frame);

  for (guint n = 0; n < 4; n++) {
    GstBuffer *in = buffer_new (frame);

    GST_BUFFER_PTS (in) = n * GST_SECOND + 1;
    GST_BUFFER_DTS (in) = n * GST_SECOND;
    GST_BUFFER_DURATION (in) = 123;
    GST_BUFFER_OFFSET (in) = n;
    GST_BUFFER_FLAG_SET (in, n % 2 ? 0 : flags);
    fail_unless_equals_int (gst_harness_push (harness, in), GST_FLOW_OK);

    g_autoptr (GstBuffer) out = gst_harness_pull (harness);
    fail_unless_equals_uint64 (GST_BUFFER_PTS (out), n * GST_SECOND + 1);
    fail_unless_equals_uint64 (GST_BUFFER_DTS (out), n * GST_SECOND);
    fail_unless_equals_uint64 (GST_BUFFER_DURATION (out), 123);
    fail_unless_equals_uint64 (GST_BUFFER_OFFSET (out), n);
    fail_unless_equals_int (GST_BUFFER_FLAGS (out) & flags, n % 2 ? 0 : flags);
  }
  gst_harness_set_upstream_latency (harness, 40 * GST_MSECOND);
  fail_unless_equals_uint64 (gst_harness_query_latency (harness), 40 * GST_MSECOND);
  gst_harness_teardown (harness);
}
GST_END_TEST;

GST_START_TEST (test_flush)
{
  g_autoptr (Frame) before = frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (Frame) after = frame_new_noise ("NV12", 64, 48, 2);
  GstHarness *harness = harness_new (filters[__i__], before);
  GstSegment segment;

  gst_buffer_unref (gst_harness_push_and_pull (harness, buffer_new (before)));
  fail_unless (gst_harness_push_event (harness, gst_event_new_flush_start ()));
  fail_unless_equals_int (gst_harness_push (harness, buffer_new (before)), GST_FLOW_FLUSHING);
  fail_unless (gst_harness_push_event (harness, gst_event_new_flush_stop (TRUE)));
  gst_segment_init (&segment, GST_FORMAT_TIME);
  fail_unless (gst_harness_push_event (harness, gst_event_new_segment (&segment)));

  g_autoptr (GstBuffer) out = gst_harness_push_and_pull (harness, buffer_new (after));
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);
  g_autoptr (GstSample) sample = gst_sample_new (out, caps, NULL, NULL);
  frame_assert_sample (sample, after, "the frame after a flush");
  gst_harness_teardown (harness);
}
GST_END_TEST;

GST_START_TEST (test_upload_offers_a_pool)
{
  g_autoptr (Frame) frame = frame_new ("NV12", 64, 48);
  GstHarness *harness = harness_new ("cudawarpperspective", frame);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&frame->info);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);

  fail_unless (gst_pad_peer_query (harness->srcpad, query));
  fail_unless (gst_query_get_n_allocation_pools (query) > 0);
  fail_unless (gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL));
  gst_harness_teardown (harness);
}
GST_END_TEST;

static gboolean
accepts (const char *element, const char *media, const char *format, int width, int height)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (element);
  g_autofree char *text = g_strdup_printf (
      "%s,format=%s,width=%d,height=%d,framerate=30/1", media, format, width, height);
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);

  fail_unless (factory, "there is no %s", element);
  return gst_element_factory_can_sink_any_caps (factory, caps);
}

GST_START_TEST (test_filter_caps)
{
  const char *filter = filters[__i__];
  g_autoptr (GstElement) element = gst_object_ref_sink (gst_element_factory_make (filter, NULL));
  int device = 0;

  fail_unless (accepts (filter, DEVICE_CAPS, "NV12", 16384, 16384));
  fail_unless (accepts (filter, "video/x-raw(memory:CUDAMemory)", "NV12", 640, 480));
  fail_if (accepts (filter, DEVICE_CAPS, "NV12", 16385, 16));
  fail_if (accepts (filter, DEVICE_CAPS, "NV12", 16, 16385));
  g_object_get (element, "cuda-device-id", &device, NULL);
  fail_unless_equals_int (device, -1);
}
GST_END_TEST;

GST_START_TEST (test_upload_caps)
{
  fail_unless (accepts (UPLOAD, "video/x-raw", "GRAY8", 16384, 16384));
  fail_if (accepts (UPLOAD, "video/x-raw", "GRAY8", 16385, 1));
  fail_if (accepts (UPLOAD, "video/x-bayer", "rggb", 640, 480));
}
GST_END_TEST;

GST_START_TEST (test_unsupported_format_is_an_error)
{
  /* The upload refuses the first, and carries the second to a filter that refuses it. */
  g_autoptr (Frame) frame = frame_new (__i__ ? "RGB10A2_LE" : "Y41B", 64, 48);
  g_autoptr (Rig) rig = rig_new (UPLOAD " ! cudawarpperspective ! " DOWNLOAD);
  g_autofree char *debug = NULL;

  rig_push (rig, frame);
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (rig->pipeline), 20 * GST_SECOND, GST_MESSAGE_ERROR);
  fail_unless (message);
  gst_message_parse_error (message, NULL, &debug);
  fail_unless (g_regex_match_simple ("not-negotiated|format", debug, 0, 0), "%s", debug);
}
GST_END_TEST;

GST_START_TEST (test_cameras_link_and_keep_their_colorimetry)
{
  static const char *const cameras[] = { "YUY2,colorimetry=2:4:7:1", "UYVY,colorimetry=bt709",
    "I420,colorimetry=1:4:0:0,chroma-site=jpeg", "Y42B,colorimetry=1:4:0:0,chroma-site=jpeg" };
  g_autoptr (Rig) rig = rig_new (UPLOAD " ! %s ! " DOWNLOAD, filters[__i__]);

  for (guint i = 0; i < G_N_ELEMENTS (cameras); i++) {
    g_autoptr (Frame) in = frame_new_noise (cameras[i], 160, 120, i);
    g_autoptr (Frame) out = rig_process_frame (rig, in);

    frame_assert_near (out, in, 0, cameras[i]);
    fail_unless (gst_video_info_is_equal (&out->info, &in->info), "%s: other caps", cameras[i]);
  }
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  const int n_filters = G_N_ELEMENTS (filters);

  tcase_add_loop_test (quick, test_timestamps_and_flags_are_kept, 0, n_filters);
  tcase_add_loop_test (quick, test_flush, 0, n_filters);
  tcase_add_test (quick, test_upload_offers_a_pool);
  tcase_add_loop_test (quick, test_filter_caps, 0, n_filters);
  tcase_add_test (quick, test_upload_caps);
  tcase_add_loop_test (quick, test_unsupported_format_is_an_error, 0, 2);
  tcase_add_loop_test (quick, test_cameras_link_and_keep_their_colorimetry, 0, n_filters);
}
