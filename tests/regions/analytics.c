/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The detections of GStreamer's analytics library are moved, cropped and hidden as regions are. */
#include "config.h"

#include "gst/common/compat.h"
#include "tests/regions/regions.h"

#ifdef HAVE_ANALYTICS
#include <gst/analytics/analytics.h>

#define WARP UPLOAD " %s ! cudawarpperspective %s ! " DOWNLOAD " ! video/x-raw,width=100,height=100"

static GstAnalyticsRelationMeta *
get_meta (GstSample *sample)
{
  return gst_buffer_get_analytics_relation_meta (gst_sample_get_buffer (sample));
}

static GstSample *
new_sample (const Frame *frame)
{
  GstSample *sample = frame_to_sample (frame, NULL);

  gst_buffer_add_analytics_relation_meta (gst_sample_get_buffer (sample));
  return sample;
}

/* Adds a detection that is related to a class. */
static void
add_car (GstSample *sample, GstVideoRectangle box, const char *class)
{
  GstAnalyticsRelationMeta *meta = get_meta (sample);
  GstAnalyticsODMtd detection;
  GstAnalyticsClsMtd item;

  fail_unless (gst_analytics_relation_meta_add_od_mtd (
      meta, g_quark_from_string ("car"), box.x, box.y, box.w, box.h, 0.75f, &detection));
  fail_unless (
      gst_analytics_relation_meta_add_one_cls_mtd (meta, 1, g_quark_from_string (class), &item));
  fail_unless (gst_analytics_relation_meta_set_relation (
      meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, detection.id, item.id));
}

static GstAnalyticsODMtd
get_first_detection (GstSample *sample)
{
  GstAnalyticsODMtd detection;

  fail_unless (get_meta (sample));
  fail_unless (gst_analytics_relation_meta_iterate (
      get_meta (sample), &(gpointer){ NULL }, gst_analytics_od_mtd_get_mtd_type (), &detection));
  return detection;
}

static void
assert_near_region (GstSample *sample, GstVideoRectangle box, int tolerance)
{
  const GstVideoRegionOfInterestMeta *r =
      gst_buffer_get_video_region_of_interest_meta (gst_sample_get_buffer (sample));
  const int errors[] = { box.x - (int) r->x, box.y - (int) r->y,
    box.x + box.w - (int) (r->x + r->w), box.y + box.h - (int) (r->y + r->h) };

  for (int i = 0; i < 4; i++)
    fail_unless (abs (errors[i]) <= tolerance, "side %d is %d pixels off", i, errors[i]);
}

static const struct {
  const char *lens, *warp;
} warps[] = {
  { "", "matrix=2,0,10.5,0,2,20.5" },
  { "", "matrix=0,-1,47,1,0,0" },
  { "", "matrix=2,0.3,10,0,2,20,0.004,0,1" },
  { "! cudalens camera-matrix=60,60,32,24 distortion=-0.2,0,0,0,0", "" },
};

/* The first car is outside the picture, and is dropped with its class. The output's buffers are
 * reused, and must not keep earlier detections. */
GST_START_TEST (test_detections_follow_the_warp)
{
  const GstVideoRectangle box = { 14, 6, 10, 8 };
  g_autoptr (Frame) frame = frame_new ("NV12", 64, 48);
  g_autoptr (GstSample) in = new_sample (frame);
  g_autoptr (Rig) rig = rig_new (WARP, warps[__i__].lens, warps[__i__].warp);

  add_car (in, (GstVideoRectangle){ 200, 0, 10, 10 }, "blue");
  add_car (in, box, "red");
  regions_add (in, "car", box);
  for (int i = 0; i < 8; i++) {
    g_autoptr (GstSample) out = rig_process_sample (rig, in);
    GstAnalyticsODMtd detection = get_first_detection (out);
    GstAnalyticsClsMtd class;
    GstVideoRectangle moved;
    float confidence;

    fail_unless_equals_int (gst_analytics_relation_get_length (get_meta (out)), 2);
    gst_analytics_od_mtd_get_location (
        &detection, &moved.x, &moved.y, &moved.w, &moved.h, &confidence);
    assert_near_region (out, moved, 0);
    fail_unless_equals_float (confidence, 0.75);
    fail_unless_equals_int (
        gst_analytics_od_mtd_get_obj_type (&detection), g_quark_from_string ("car"));
    fail_unless (gst_analytics_relation_meta_get_direct_related (get_meta (out), detection.id,
        GST_ANALYTICS_REL_TYPE_RELATE_TO, gst_analytics_cls_mtd_get_mtd_type (), NULL, &class));
    fail_unless_equals_string (
        g_quark_to_string (gst_analytics_cls_mtd_get_quark (&class, 0)), "red");
  }
}
GST_END_TEST;

/* A detection that repeats a region of interest counts once. */
GST_START_TEST (test_detections_are_cropped)
{
  const GstVideoRectangle both = { 3, 4, 8, 8 };
  g_autoptr (Frame) frame = frame_new ("NV12", 64, 48);
  g_autoptr (GstSample) in = new_sample (frame);
  g_autoptr (Rig) rig = rig_new (UPLOAD " ! cudacroptensor width=8 height=8 roi-type=car");

  regions_add (in, "car", both);
  add_car (in, both, "blue");
  add_car (in, (GstVideoRectangle){ 30, 20, 8, 8 }, "red");
  g_autoptr (GstSample) batch = rig_process_sample (rig, in);

  fail_unless_equals_int (batch_get_info (batch).count, 2);
  slot_assert_shows (batch, 0, 0, 0, 3, 4);
  slot_assert_shows (batch, 1, 0, 0, 30, 20);
}
GST_END_TEST;

static void
assert_redacts (GstSample *in, GstVideoRectangle box)
{
  g_autoptr (Rig) rig = rig_new (UPLOAD " ! cudaredact mode=fill ! " DOWNLOAD);
  g_autoptr (Frame) expected = frame_new_from_sample (in);
  g_autoptr (Frame) black = frame_new ("RGB", box.w, box.h);
  g_autoptr (GstSample) out = rig_process_sample (rig, in);

  frame_paste (expected, black, box.x, box.y);
  frame_assert_sample (out, expected, "a redacted detection");
}

GST_START_TEST (test_detections_are_redacted)
{
  const GstVideoRectangle box = { -3, 5, 20, 11 };
  g_autoptr (Frame) frame = frame_new_noise ("RGB", 64, 48, 1);
  g_autoptr (GstSample) in = new_sample (frame);

  add_car (in, box, "red");
  assert_redacts (in, box);
}
GST_END_TEST;

GST_START_TEST (test_add_region_adds_a_detection)
{
  g_autoptr (Frame) frame = frame_new ("RGB", 64, 48);
  g_autoptr (GstSample) in = frame_to_sample (frame, NULL);
  GstVideoRectangle box;

  fail_unless (gst_cuda_vision_add_region (
      gst_sample_get_buffer (in), (double[]){ 1.5, 2, 10.2, 12 }, "car", 0, NULL, 0, NULL));

  GstAnalyticsODMtd detection = get_first_detection (in);

  gst_analytics_od_mtd_get_location (&detection, &box.x, &box.y, &box.w, &box.h, &(float){ 0 });
  fail_unless (box.x == 1 && box.y == 2 && box.w == 10 && box.h == 10);
}
GST_END_TEST;

#if GST_CUDA_VISION_HAVE_ORIENTED_DETECTIONS
/* A box of 20x10 around 30,25. */
static GstSample *
new_oriented_sample (float angle)
{
  g_autoptr (Frame) frame = frame_new_noise ("RGB", 64, 48, 1);
  GstSample *sample = new_sample (frame);

  fail_unless (gst_analytics_relation_meta_add_oriented_od_mtd (
      get_meta (sample), 0, 20, 20, 20, 10, angle, 1, &(GstAnalyticsODMtd){ 0 }));
  return sample;
}

/* The warp turns by a quarter. */
GST_START_TEST (test_oriented_detection_follows_the_warp)
{
  g_autoptr (GstSample) in = new_oriented_sample (0.5f);
  g_autoptr (Rig) rig = rig_new (WARP, "", warps[1].warp);
  g_autoptr (GstSample) out = rig_process_sample (rig, in);
  GstAnalyticsODMtd detection = get_first_detection (out);
  GstVideoRectangle box;
  float angle;

  gst_analytics_od_mtd_get_oriented_location (
      &detection, &box.x, &box.y, &box.w, &box.h, &angle, &(float){ 0 });
  fail_unless (box.x == 13 && box.y == 25 && box.w == 20 && box.h == 10, "%d,%d %dx%d", box.x,
      box.y, box.w, box.h);
  fail_unless (fabs (angle - 0.5 - G_PI_2) < 1e-5);
}
GST_END_TEST;

GST_START_TEST (test_oriented_detection_is_cropped_and_redacted)
{
  const double cosine = cos (0.5), sine = sin (0.5);
  g_autoptr (GstSample) in = new_oriented_sample (0.5f);
  g_autoptr (GstSample) unknown = new_oriented_sample (NAN);
  g_autoptr (Rig) rig = rig_new (UPLOAD " ! cudacroptensor width=20 height=10");
  g_autoptr (GstSample) batch = rig_process_sample (rig, in);

  slot_assert_shows (batch, 0, 9.5, 4.5, 29.5, 24.5);
  slot_assert_shows (batch, 0, 19.5, 4.5, 29.5 + 10 * cosine, 24.5 + 10 * sine);
  assert_redacts (in, (GstVideoRectangle){ 18, 15, 24, 20 });
  assert_redacts (unknown, (GstVideoRectangle){ 18, 13, 24, 24 });
}
GST_END_TEST;

/* GStreamer moves a meta with a mask where it can, and rounds in its own way. */
GST_START_TEST (test_detection_beside_a_mask_follows_the_warp)
{
  const GstVideoRectangle box = { 14, 6, 10, 8 };
  g_autoptr (Frame) frame = frame_new ("NV12", 64, 48);
  g_autoptr (GstSample) in = new_sample (frame);
  g_autoptr (Rig) rig = rig_new (WARP, warps[__i__].lens, warps[__i__].warp);
  GstBuffer *mask = gst_buffer_new_allocate (NULL, 16, NULL);
  GstVideoRectangle moved;

  gst_buffer_add_video_meta (mask, 0, GST_VIDEO_FORMAT_GRAY8, 4, 4);
  add_car (in, box, "red");
  regions_add (in, "car", box);
  fail_unless (gst_analytics_relation_meta_add_segmentation_mtd (get_meta (in), mask,
      GST_SEGMENTATION_TYPE_INSTANCE, 1, &(guint){ 1 }, box.x, box.y, box.w, box.h,
      &(GstAnalyticsSegmentationMtd){ 0 }));
  g_autoptr (GstSample) out = rig_process_sample (rig, in);
  GstAnalyticsODMtd detection = get_first_detection (out);

  gst_analytics_od_mtd_get_location (
      &detection, &moved.x, &moved.y, &moved.w, &moved.h, &(float){ 0 });
  assert_near_region (out, moved, 1);
}
GST_END_TEST;
#endif
#endif

void
suite_add_tests (TCase *quick, TCase *heavy)
{
#ifdef HAVE_ANALYTICS
  tcase_add_loop_test (quick, test_detections_follow_the_warp, 0, G_N_ELEMENTS (warps));
  tcase_add_test (quick, test_detections_are_cropped);
  tcase_add_test (quick, test_detections_are_redacted);
  tcase_add_test (quick, test_add_region_adds_a_detection);
#if GST_CUDA_VISION_HAVE_ORIENTED_DETECTIONS
  tcase_add_test (quick, test_oriented_detection_follows_the_warp);
  tcase_add_test (quick, test_oriented_detection_is_cropped_and_redacted);
  tcase_add_loop_test (
      quick, test_detection_beside_a_mask_follows_the_warp, 0, G_N_ELEMENTS (warps));
#endif
#else
  suite_skip ("this build lacks GStreamer's analytics library");
#endif
}
