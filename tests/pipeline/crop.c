/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* videocrop on device frames, and dragged while they flow. */
#include "tests/support/detector.h"
#include "tests/support/suite.h"

#define WIDTH 160
#define HEIGHT 120

static Frame *
cut (const Frame *whole, int left, int top)
{
  Frame *part = frame_new (GST_VIDEO_INFO_NAME (&whole->info), WIDTH - left, HEIGHT - top);

  frame_paste (part, whole, -left, -top);
  return part;
}

/* Each passes device frames on to a sink that knows nothing of crop metas. */
static const char *const readers[] = { "cudavisionoverlay", UPLOAD,
  "cudavisionoverlay ! tee ! queue",
  DETECTOR " ! cudahomography mode=previous ! cudastabilize max-zoom=0" };

GST_START_TEST (test_crop_on_the_device_is_applied)
{
  g_autoptr (Frame) whole = frame_new_noise ("NV12", WIDTH, HEIGHT, 1);
  g_autoptr (Frame) part = cut (whole, 10, 6);
  g_autoptr (Rig) rig = rig_new (UPLOAD " ! videocrop left=10 top=6 ! %s", readers[__i__]);
  g_autoptr (GstSample) sample = rig_process (rig, whole);
  const GstVideoCropMeta *meta = gst_buffer_get_video_crop_meta (gst_sample_get_buffer (sample));

  fail_if (meta && (meta->x || meta->y), "the frame would be cropped twice");
  frame_assert_sample (sample, part, readers[__i__]);
}
GST_END_TEST;

GST_START_TEST (test_features_are_those_of_the_crop)
{
  g_autoptr (Frame) whole = frame_new_noise ("GRAY8", WIDTH, HEIGHT, 1);
  g_autoptr (Frame) part = cut (whole, 10, 6);
  g_autoptr (Rig) rig = rig_new (UPLOAD " ! videocrop left=10 top=6 ! " DETECTOR);
  g_autoptr (Features) found = features_process (rig, whole);
  g_autoptr (Features) expected = features_detect (part, "");

  fail_unless (expected->count > 0);
  features_assert_equal (found, expected, "behind videocrop");
}
GST_END_TEST;

/* A change just after videocrop has negotiated gives the frame the new edge with the old width.
 * That happens now and then when a user drags. */
static GstPadProbeReturn
drag (GstPad *pad, GstPadProbeInfo *info, gpointer crop)
{
  if (GST_EVENT_TYPE (info->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  g_object_set (crop, "left", 30, NULL);
  return GST_PAD_PROBE_REMOVE;
}

GST_START_TEST (test_dragged_crop_costs_one_frame)
{
  static const char *const lines[] = { "videocrop name=crop left=10 ! " UPLOAD,
    UPLOAD " ! videocrop name=crop left=10 ! cudavisionoverlay" };
  g_autoptr (Frame) whole = frame_new_noise ("NV12", WIDTH, HEIGHT, 1);
  g_autoptr (Frame) last = frame_new_noise ("NV12", WIDTH, HEIGHT, 2);
  g_autoptr (Frame) part = cut (last, 30, 0);
  g_autoptr (Rig) rig = rig_new ("%s ! " DOWNLOAD " ! video/x-raw", lines[__i__]);
  GstElement *crop = rig_element (rig, "crop");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (crop, "src");

  gst_sample_unref (rig_process (rig, whole));
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, drag, crop, NULL);
  g_object_set (crop, "left", 20, NULL);
  rig_push (rig, whole);
  rig_push (rig, last);

  g_autoptr (GstSample) sample = rig_pull (rig, "sink");
  frame_assert_sample (sample, part, "after the drag");
  rig_expect_message (rig, GST_MESSAGE_WARNING, "crop meta", "dropped", NULL);
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  suite_require_elements ((const char *[]){ "videocrop", NULL });
  tcase_add_loop_test (quick, test_dragged_crop_costs_one_frame, 0, 1);
  if (!suite_can_run (GST_CHECK_VERSION (1, 22, 0), "this videocrop takes no device frames"))
    return;

  tcase_add_loop_test (quick, test_dragged_crop_costs_one_frame, 1, 2);
  tcase_add_loop_test (quick, test_crop_on_the_device_is_applied, 0, G_N_ELEMENTS (readers));
  tcase_add_test (quick, test_features_are_those_of_the_crop);
}
