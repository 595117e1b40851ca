/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What goes through the warp beside the colours: crops, regions, pointer events and alpha. */
#include "gst/common/compat.h"
#include "tests/support/suite.h"
#include "tests/support/warp-rig.h"

#define DOUBLE_AND_SHIFT "matrix=2,0,10.5,0,2,20.5,0,0,1"

static GstBuffer *
buffer_new (const Frame *frame)
{
  g_autoptr (GstSample) sample = frame_to_sample (frame, &(Layout){ 8, FALSE });

  return gst_buffer_copy (gst_sample_get_buffer (sample));
}

static GstSample *
process (Rig *rig, GstBuffer *buffer, const Frame *like)
{
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&like->info);
  g_autoptr (GstSample) sample = gst_sample_new (buffer, caps, NULL, NULL);

  return rig_process_sample (rig, sample);
}

/* Caps give the size of the crop after videocrop, and of the whole frame after some decoders. */
GST_START_TEST (test_crop_is_the_picture)
{
  g_autoptr (Frame) whole = frame_new_noise (frame_formats[__i__ / 2], 96, 64, 1);
  g_autoptr (Frame) part = frame_new (frame_formats[__i__ / 2], 50, 30);
  g_autoptr (GstBuffer) buffer = buffer_new (whole);
  g_autoptr (Rig) rig = warp_rig_new ("", 70, 50);
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);

  *crop = (GstVideoCropMeta){ crop->meta, 12, 6, 50, 30 };
  frame_paste (part, whole, -12, -6);
  warp_rig_set (rig, &warp_keystone);
  g_autoptr (GstSample) sample = process (rig, buffer, __i__ % 2 ? whole : part);
  g_autoptr (Frame) out = frame_new_from_sample (sample);

  warp_assert_right (out, part, &warp_keystone);
  fail_if (gst_buffer_get_video_crop_meta (gst_sample_get_buffer (sample)));
}
GST_END_TEST;

static const struct {
  const char *properties;
  GstVideoRectangle in, out;
} regions[] = {
  { DOUBLE_AND_SHIFT, { 4, 6, 10, 8 }, { 18, 32, 20, 16 } },
  { DOUBLE_AND_SHIFT, { 40, 30, 20, 15 }, { 90, 80, 10, 20 } },
  { DOUBLE_AND_SHIFT, { 50, 0, 10, 10 }, { 0 } },
  { "matrix=0,-1,47,1,0,0,0,0,1", { 4, 6, 10, 8 }, { 34, 4, 8, 10 } },
};

GST_START_TEST (test_region_follows_the_picture)
{
  const GstVideoRectangle in = regions[__i__].in, out = regions[__i__].out;
  g_autoptr (Frame) frame = frame_new ("NV12", 64, 48);
  g_autoptr (GstBuffer) buffer = buffer_new (frame);
  g_autoptr (Rig) rig = warp_rig_new (regions[__i__].properties, 100, 100);
  GstVideoRegionOfInterestMeta *region =
      gst_buffer_add_video_region_of_interest_meta (buffer, "face", in.x, in.y, in.w, in.h);

  region->id = 7;
  gst_video_region_of_interest_meta_add_param (region, gst_structure_new_empty ("detection"));
  g_autoptr (GstSample) sample = process (rig, buffer, frame);

  region = gst_buffer_get_video_region_of_interest_meta_id (gst_sample_get_buffer (sample), 7);
  if (out.w == 0) {
    fail_if (region, "a region outside the output was kept");
    return;
  }
  fail_unless (region && gst_video_region_of_interest_meta_get_param (region, "detection"));
  fail_unless_equals_string (g_quark_to_string (region->roi_type), "face");
  fail_unless_equals_int (region->x, out.x);
  fail_unless_equals_int (region->y, out.y);
  fail_unless_equals_int (region->w, out.w);
  fail_unless_equals_int (region->h, out.h);
}
GST_END_TEST;

/* A caption at 8,4 with a size of 12x6, in a frame of 60x36. */
static const struct {
  const char *before, *properties;
  GstVideoRectangle out;
} captions[] = {
  { "", DOUBLE_AND_SHIFT, { 26, 28, 24, 12 } },
  { "", "fit=contain", { 24, 48, 36, 18 } },
  { "", "src-quad=3.5,1.5,39.5,1.5,39.5,19.5,3.5,19.5", { 20, 20, 60, 60 } },
  { "", "matrix=2,0,10,0,2,20,0.004,0,1", { 0 } },
  { "cudalens camera-matrix=50,50,30,18 distortion=-0.2,0,0,0,0 !", "", { 0 } },
};

/* It stands for every meta that can follow GstVideoMetaTransformMatrix. */
GST_START_TEST (test_caption_follows_the_picture_from_1_28)
{
  const GstVideoRectangle expected = captions[__i__].out;
  g_autoptr (Frame) frame = frame_new ("NV12", 60, 36);
  g_autoptr (GstBuffer) buffer = buffer_new (frame);
  g_autoptr (GstBuffer) pixel = gst_buffer_new_memdup ("\xff\xff\xff\xff", 4);
  g_autoptr (Rig) rig = rig_new ("%s " UPLOAD " ! cudawarpperspective %s ! " DOWNLOAD
                                 " ! video/x-raw,width=180,height=180",
      captions[__i__].before, captions[__i__].properties);

  gst_buffer_add_video_meta (pixel, 0, GST_VIDEO_OVERLAY_COMPOSITION_FORMAT_RGB, 1, 1);
  g_autoptr (GstVideoOverlayRectangle) caption =
      gst_video_overlay_rectangle_new_raw (pixel, 8, 4, 12, 6, 0);
  g_autoptr (GstVideoOverlayComposition) composition = gst_video_overlay_composition_new (caption);

  gst_buffer_add_video_overlay_composition_meta (buffer, composition);
  g_autoptr (GstSample) sample = process (rig, buffer, frame);
  const GstVideoOverlayCompositionMeta *meta =
      gst_buffer_get_video_overlay_composition_meta (gst_sample_get_buffer (sample));
  guint width, height;
  int x, y;

  if (!GST_CUDA_VISION_HAVE_META_MATRIX || expected.w == 0) {
    fail_if (meta, "a caption that cannot be moved was kept");
    return;
  }
  fail_unless (meta, "the caption was dropped");
  gst_video_overlay_rectangle_get_render_rectangle (
      gst_video_overlay_composition_get_rectangle (meta->overlay, 0), &x, &y, &width, &height);
  fail_unless_equals_int (x, expected.x);
  fail_unless_equals_int (y, expected.y);
  fail_unless_equals_int (width, expected.w);
  fail_unless_equals_int (height, expected.h);
}
GST_END_TEST;

static GstPadProbeReturn
keep_navigation (GstPad *pad, GstPadProbeInfo *probe, gpointer kept)
{
  if (GST_EVENT_TYPE (probe->data) == GST_EVENT_NAVIGATION)
    gst_event_replace (kept, probe->data);
  return GST_PAD_PROBE_OK;
}

/* Moves the pointer over the output, and says whether the source gets the event, and where. */
static gboolean
point_at (const char *properties, double *x, double *y)
{
  g_autoptr (GstEvent) event = NULL;
  g_autoptr (Frame) frame = frame_new ("GRAY8", 100, 100);
  g_autoptr (Rig) rig = warp_rig_new (properties, 100, 100);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (rig_element (rig, "src"), "src");

  gst_sample_unref (rig_process (rig, frame));
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, keep_navigation, &event, NULL);
  gst_element_send_event (rig_element (rig, "sink"),
      gst_event_new_navigation (
          gst_structure_new ("application/x-gst-navigation", "event", G_TYPE_STRING, "mouse-move",
              "pointer_x", G_TYPE_DOUBLE, *x, "pointer_y", G_TYPE_DOUBLE, *y, NULL)));
  return event && gst_navigation_event_get_coordinates (event, x, y);
}

GST_START_TEST (test_pointer_is_mapped_to_the_input)
{
  double x = 50, y = 40;

  fail_unless (point_at (DOUBLE_AND_SHIFT, &x, &y));
  fail_unless (ABS (x - 20) < 1e-6 && ABS (y - 10) < 1e-6, "the pointer is at %g, %g", x, y);
}
GST_END_TEST;

GST_START_TEST (test_pointer_beyond_the_horizon_is_dropped)
{
  const char *horizon_at_20 = "inverse=true matrix=1,0,0,0,1,0,0,0.05,-1";
  double x = 50, sky = 10, ground = 80;

  fail_if (point_at (horizon_at_20, &x, &sky));
  fail_unless (point_at (horizon_at_20, &x, &ground));
}
GST_END_TEST;

#define CAMERA(color, left)                                                          \
  "videotestsrc num-buffers=1 pattern=" color " ! video/x-raw,format=NV12,width=32," \
  "height=24 ! " UPLOAD " ! cudawarpperspective border-color=0 matrix=1,0," left     \
  ",0,1,8,0,0,1 ! " DOWNLOAD " ! video/x-raw,format=BGRA,width=96,height=40 ! mix. "

GST_START_TEST (test_cameras_show_through_each_others_border)
{
  g_autoptr (Rig) rig = rig_new_with_source (CAMERA ("red", "4")
          CAMERA ("blue", "56") "compositor name=mix background=white ! video/x-raw,format=BGRA");
  g_autoptr (Frame) out = rig_pull_frame (rig);
  g_autoptr (Frame) expected = frame_new_color ("BGRA", 96, 40, 0xffffffff);
  g_autoptr (Frame) red = frame_new_color ("BGRA", 32, 24, 0xffff0000);
  g_autoptr (Frame) blue = frame_new_color ("BGRA", 32, 24, 0xff0000ff);

  frame_paste (expected, red, 4, 8);
  frame_paste (expected, blue, 56, 8);
  frame_assert_near (out, expected, 2, "two cameras");
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_loop_test (quick, test_crop_is_the_picture, 0, 2 * FRAME_N_FORMATS);
  tcase_add_loop_test (quick, test_region_follows_the_picture, 0, G_N_ELEMENTS (regions));
  tcase_add_loop_test (
      quick, test_caption_follows_the_picture_from_1_28, 0, G_N_ELEMENTS (captions));
  tcase_add_test (quick, test_pointer_is_mapped_to_the_input);
  tcase_add_test (quick, test_pointer_beyond_the_horizon_is_dropped);
  tcase_add_test (quick, test_cameras_show_through_each_others_border);
}
