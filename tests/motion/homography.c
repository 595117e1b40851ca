/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudahomography on invented features, whose motion is known exactly. */
#include "tests/support/motion.h"
#include "tests/support/suite.h"

#define MATCHER "cudahomography name=matcher"
#define EXACT 0.01

static Motion
see (Rig *rig, guint32 seed, double x, double y)
{
  return motion_process (rig, scene_sample_new (scene_shifted (seed, x, y)));
}

static Motion
see_few (Rig *rig, guint32 seed, guint count)
{
  Scene scene = scene_shifted (seed, 0, 0);

  scene.count = count;
  return motion_process (rig, scene_sample_new (scene));
}

static void
set_reference (Rig *rig, Scene scene)
{
  g_autoptr (GstSample) sample = scene_sample_new (scene);

  g_signal_emit_by_name (rig_element (rig, "matcher"), "set-reference", sample);
}

static const struct {
  const char *name;
  Motion motion;
} models[] = {
  { "translation", { TRUE, { 1, 0, 5.25, 0, 1, -3.5, 0, 0, 1 } } },
  { "similarity", { TRUE, { 1.05, -0.1, 5, 0.1, 1.05, -9, 0, 0, 1 } } },
  { "affine", { TRUE, { 1.1, 0.15, -8, -0.05, 0.9, 7, 0, 0, 1 } } },
  { "homography", { TRUE, { 1.1, 0.1, -8, -0.05, 0.95, 7, 0.001, -0.0005, 1 } } },
};

GST_START_TEST (test_models)
{
  g_autoptr (Rig) rig = rig_new (MATCHER " model=%s", models[__i__].name);

  set_reference (rig, (Scene){ 1, SCENE_FEATURES, 64, models[__i__].motion });
  Motion found = see (rig, 1, 0, 0), again = see (rig, 1, 0, 0);

  fail_unless (found.valid && motion_distance (&found, &models[__i__].motion) < EXACT);
  fail_unless (found.inliers == SCENE_FEATURES && found.error < EXACT);
  fail_unless (found.width == SCENE_WIDTH && found.height == SCENE_HEIGHT);
  fail_unless (motion_distance (&found, &again) == 0);

  if (__i__ > 0) {
    rig_set (rig, "matcher", "model", models[__i__ - 1].name);
    found = see (rig, 1, 0, 0);
    fail_unless (motion_distance (&found, &models[__i__].motion) > 1, "the model is ignored");
  }
}
GST_END_TEST;

GST_START_TEST (test_first_waits_for_features_and_recovers)
{
  g_autoptr (Rig) rig = rig_new (MATCHER);

  fail_if (see_few (rig, 1, 0).valid);
  fail_if (see_few (rig, 2, 5).valid);
  motion_assert_shift (see (rig, 1, 1, 1), 0, 0, EXACT);
  fail_if (see (rig, 2, 0, 0).valid);
  fail_if (see_few (rig, 1, 0).valid);
  fail_if (see_few (rig, 1, 3).valid);
  motion_assert_shift (see (rig, 1, 4, 3), -3, -2, EXACT);

  motion_flush (rig);
  motion_assert_shift (see (rig, 1, 5, 3), -4, -2, EXACT);
  rig_set (rig, "matcher", "min-inliers", "61");
  fail_if (see (rig, 1, 5, 3).valid);

  rig_stop (rig);
  rig_set (rig, "matcher", "min-inliers", "10");
  motion_assert_shift (see (rig, 2, 5, 3), 0, 0, EXACT);
}
GST_END_TEST;

GST_START_TEST (test_weak_first_frame_gives_way)
{
  g_autoptr (Rig) rig = rig_new (MATCHER);

  see_few (rig, 2, 12);
  motion_assert_shift (see (rig, 1, 1, 1), 0, 0, EXACT);
  motion_assert_shift (see (rig, 1, 4, 3), -3, -2, EXACT);
}
GST_END_TEST;

GST_START_TEST (test_previous)
{
  g_autoptr (Rig) rig = rig_new (MATCHER " mode=previous");

  fail_if (see (rig, 1, 0, 0).valid);
  motion_assert_shift (see (rig, 1, 2, 1), -2, -1, EXACT);
  motion_assert_shift (see (rig, 1, 5, 0), -3, 1, EXACT);
  fail_if (see_few (rig, 1, 0).valid);
  motion_assert_shift (see (rig, 1, 6, 0), -1, 0, EXACT);

  fail_if (see (rig, 2, 0, 0).valid, "a cut");
  motion_assert_shift (see (rig, 2, 1, 0), -1, 0, EXACT);
  motion_flush (rig);
  fail_if (see (rig, 2, 2, 0).valid, "a flush");

  GstSample *sample = scene_sample_new (scene_shifted (2, 3, 0));
  GST_BUFFER_FLAG_SET (gst_sample_get_buffer (sample), GST_BUFFER_FLAG_DISCONT);
  fail_if (motion_process (rig, sample).valid, "a discontinuity");
  motion_assert_shift (see (rig, 2, 7, 0), -4, 0, EXACT);

  rig_set (rig, "matcher", "mode", "first");
  motion_assert_shift (see (rig, 2, 8, 0), 0, 0, EXACT);
}
GST_END_TEST;

GST_START_TEST (test_set_reference)
{
  g_autoptr (Rig) rig = rig_new (MATCHER);
  Scene empty = { 1, 0, 64 };

  see (rig, 1, 0, 0);
  set_reference (rig, scene_shifted (2, 3, 3));
  motion_assert_shift (see (rig, 2, 0, 1), 3, 2, EXACT);

  set_reference (rig, empty);
  motion_assert_shift (see (rig, 2, 0, 2), 3, 1, EXACT);
  rig_expect_message (rig, GST_MESSAGE_WARNING, "set-reference", "no features", "stays", NULL);

  g_signal_emit_by_name (rig_element (rig, "matcher"), "set-reference", NULL);
  motion_assert_shift (see (rig, 3, 1, 1), 0, 0, EXACT);
  motion_assert_shift (see (rig, 3, 2, 1), -1, 0, EXACT);
}
GST_END_TEST;

static const struct {
  guint frame_size, reference_size, reference_count;
  const char *cause;
} faults[] = {
  { 0, 64, 20, "descriptors=true" },
  { 48, 64, 20, "48 floats.*multiple of 32" },
  { 288, 64, 20, "288 floats.*up to 256" },
  { 128, 64, 20, "128 floats.*reference has 64" },
  { 64, 64, 3, "set-reference.*too few features" },
  { 64, 0, 20, "set-reference.*no features of its own" },
};

GST_START_TEST (test_errors)
{
  g_autoptr (Rig) rig = rig_new (MATCHER);
  Scene frame = scene_shifted (1, 0, 0), reference = frame;

  frame.descriptor_size = faults[__i__].frame_size;
  reference.descriptor_size = faults[__i__].reference_size;
  reference.count = faults[__i__].reference_count;
  set_reference (rig, reference);

  g_autoptr (GstSample) sample = scene_sample_new (frame);
  rig_push_sample (rig, sample);
  rig_expect_message (rig, GST_MESSAGE_ERROR, faults[__i__].cause, NULL);
}
GST_END_TEST;

GST_START_TEST (test_needs_features_without_refinement)
{
  g_autoptr (Rig) rig =
      rig_new_with_source ("videotestsrc ! " UPLOAD " ! " MATCHER " refine=false");

  rig_expect_message (rig, GST_MESSAGE_ERROR, "no features", "cudasurf or cudasift upstream", NULL);
}
GST_END_TEST;

/* The frame shows the reference at a quarter of its size, with errors of up to 1.5 of its pixels.
 * That is within the automatic threshold, but is up to 6 pixels of the reference. */
static guint
count_coarse_inliers (Rig *rig)
{
  GstSample *sample = scene_sample_new (
      (Scene){ 1, SCENE_FEATURES, 64, { TRUE, { 0.25, 0, 0, 0, 0.25, 0, 0, 0, 1 } } });
  g_autoptr (GstBuffer) array = NULL;
  GstMapInfo map;

  fail_unless (gst_structure_get (
      motion_sample_fields (sample, FEATURES_META), "keypoints", GST_TYPE_BUFFER, &array, NULL));

  GstBuffer *copy = gst_buffer_copy_deep (array);

  fail_unless (gst_buffer_map (copy, &map, GST_MAP_WRITE));
  for (gsize i = 0; i < SCENE_FEATURES; i++) {
    float *keypoint = (float *) (map.data + i * (map.size / SCENE_FEATURES)); /* x, y, size */

    keypoint[0] += 0.75f * ((float) (i % 5) - 2);
    keypoint[2] /= 4;
  }
  gst_buffer_unmap (copy, &map);
  gst_structure_set (
      motion_sample_fields (sample, FEATURES_META), "keypoints", GST_TYPE_BUFFER, copy, NULL);
  gst_buffer_unref (copy);
  return motion_process (rig, sample).inliers;
}

GST_START_TEST (test_writing_back_the_threshold_changes_nothing)
{
  g_autoptr (Rig) rig = rig_new (MATCHER);
  double threshold;

  set_reference (rig, scene_shifted (1, 0, 0));
  fail_unless_equals_int (count_coarse_inliers (rig), SCENE_FEATURES);

  g_object_get (rig_element (rig, "matcher"), "ransac-threshold", &threshold, NULL);
  g_object_set (rig_element (rig, "matcher"), "ransac-threshold", threshold, NULL);
  fail_unless_equals_int (count_coarse_inliers (rig), SCENE_FEATURES);

  rig_set (rig, "matcher", "ransac-threshold", "3");
  fail_unless (count_coarse_inliers (rig) < SCENE_FEATURES);
  rig_set (rig, "matcher", "ransac-threshold", "0");
  fail_unless_equals_int (count_coarse_inliers (rig), SCENE_FEATURES);
}
GST_END_TEST;

GST_START_TEST (test_message_and_no_copy)
{
  g_autoptr (Rig) rig = rig_new (MATCHER " post-messages=true");

  set_reference (rig, scene_shifted (1, 3, 4));
  g_autoptr (GstSample) in = scene_sample_new (scene_shifted (1, 0, 0));
  GST_BUFFER_PTS (gst_sample_get_buffer (in)) = GST_SECOND;
  g_autoptr (GstSample) out = motion_pass (rig, gst_sample_ref (in));
  g_autoptr (GstMessage) message = rig_pop_message (rig, GST_MESSAGE_ELEMENT);
  GstClockTime time;

  fail_unless (gst_buffer_peek_memory (gst_sample_get_buffer (in), 0)
      == gst_buffer_peek_memory (gst_sample_get_buffer (out), 0));
  fail_unless (message && gst_message_has_name (message, "cudahomography"));
  motion_assert_shift (motion_from_fields (gst_message_get_structure (message)), 3, 4, EXACT);
  fail_unless (gst_structure_get_uint64 (gst_message_get_structure (message), "timestamp", &time));
  fail_unless_equals_uint64 (time, GST_SECOND);
}
GST_END_TEST;

static const struct {
  const char *route;
  gboolean survives;
} routes[] = {
  { UPLOAD " ! queue ! cudavisionoverlay ! " DOWNLOAD, TRUE },
  { "videoconvert ! video/x-raw,format=RGB", TRUE },
  { "tee name=t t. ! queue ! fakesink async=false t. ! queue", TRUE },
  { "videoscale ! video/x-raw,width=80,height=60", FALSE },
  { UPLOAD " ! cudawarpperspective use-meta=true", FALSE },
};

GST_START_TEST (test_meta_survives_or_is_dropped)
{
  g_autoptr (Rig) rig = rig_new (MATCHER " ! %s", routes[__i__].route);

  set_reference (rig, scene_shifted (1, 3, 4));
  g_autoptr (GstSample) out = motion_pass (rig, scene_sample_new (scene_shifted (1, 0, 0)));

  if (routes[__i__].survives)
    motion_assert_shift (motion_from_sample (out), 3, 4, EXACT);
  else
    fail_if (gst_buffer_get_custom_meta (gst_sample_get_buffer (out), HOMOGRAPHY_META));
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_loop_test (quick, test_models, 0, G_N_ELEMENTS (models));
  tcase_add_test (quick, test_first_waits_for_features_and_recovers);
  tcase_add_test (quick, test_weak_first_frame_gives_way);
  tcase_add_test (quick, test_previous);
  tcase_add_test (quick, test_set_reference);
  tcase_add_loop_test (quick, test_errors, 0, G_N_ELEMENTS (faults));
  tcase_add_test (quick, test_needs_features_without_refinement);
  tcase_add_test (quick, test_writing_back_the_threshold_changes_nothing);
  tcase_add_test (quick, test_message_and_no_copy);
  tcase_add_loop_test (quick, test_meta_survives_or_is_dropped, 0, G_N_ELEMENTS (routes));
}
