/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudasurf against OpenCV's stored results, and against the plain detector for other settings. */
#include "tests/support/detector.h"
#include "tests/support/suite.h"
#include "tests/support/surf-reference.h"

static const struct {
  const char *file, *properties;
} stored[] = {
  { "shapes.surf64.tsv.gz", "hessian-threshold=400" },
  { "shapes.surf128.tsv.gz", "hessian-threshold=2000 extended=true" },
  { "shapes.upright64.tsv.gz", "hessian-threshold=2000 upright=true" },
};

GST_START_TEST (test_agrees_with_opencv)
{
  g_autoptr (Frame) shapes = rig_load_picture (DATA_DIR, "shapes.png");
  g_autoptr (Features) opencv = features_load (DATA_DIR, stored[__i__].file);
  g_autoptr (Features) ours = features_detect (shapes, stored[__i__].properties);

  fail_if (ours->truncated);
  features_assert_parity (ours, opencv, stored[__i__].file);
}
GST_END_TEST;

/* This validates the reference detector, on which the tests below rely. */
GST_START_TEST (test_reference_agrees_with_opencv)
{
  g_autoptr (Frame) shapes = rig_load_picture (DATA_DIR, "shapes.png");
  g_autoptr (Features) opencv = features_load (DATA_DIR, "shapes.surf64.tsv.gz");
  g_autoptr (Features) reference = surf_reference (shapes, 400, 4, 3, NULL);

  features_assert_same_points (reference, opencv, "the tests' own detector");
}
GST_END_TEST;

static void
check_detector (
    const Frame *gray, int threshold, int octaves, int layers, const GstVideoRectangle *roi)
{
  g_autoptr (GString) properties = g_string_new (NULL);

  g_string_printf (
      properties, "hessian-threshold=%d octaves=%d octave-layers=%d", threshold, octaves, layers);
  if (roi)
    g_string_append_printf (properties, " roi=%d,%d,%d,%d", roi->x, roi->y, roi->w, roi->h);
  g_autoptr (Features) ours = features_detect (gray, properties->str);
  g_autoptr (Features) expected = surf_reference (gray, threshold, octaves, layers, roi);

  fail_unless (expected->count > 0, "%s: this case tests nothing", properties->str);
  features_assert_same_points (ours, expected, properties->str);
}

static const int pyramids[][2] = { { 1, 1 }, { 2, 2 }, { 3, 4 }, { 5, 1 }, { 2, 6 }, { 8, 8 } };

GST_START_TEST (test_octaves_and_layers)
{
  g_autoptr (Frame) shapes = rig_load_picture (DATA_DIR, "shapes.png");

  check_detector (shapes, 1500, pyramids[__i__][0], pyramids[__i__][1], NULL);
}
GST_END_TEST;

/* The narrow ones lose their large keypoints to the rule of half the footprint. */
static const GstVideoRectangle regions[] = { { 101, 53, 300, 200 }, { 0, 0, 752, 480 },
  { 500, 300, 900, 900 }, { 300, 0, 14, 480 }, { 0, 200, 752, 25 } };

GST_START_TEST (test_roi_acts_as_a_mask)
{
  g_autoptr (Frame) shapes = rig_load_picture (DATA_DIR, "shapes.png");

  check_detector (shapes, 800, 4, 3, &regions[__i__]);
}
GST_END_TEST;

static const int sizes[][2] = { { 40, 40 }, { 160, 120 }, { 129, 257 }, { 321, 63 }, { 16384, 30 },
  { 30, 16384 } };

GST_START_TEST (test_sizes)
{
  g_autoptr (Frame) noise = frame_new_noise ("GRAY8", sizes[__i__][0], sizes[__i__][1], __i__);

  check_detector (noise, 100, 4, 3, NULL);
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_loop_test (quick, test_agrees_with_opencv, 0, G_N_ELEMENTS (stored));
  tcase_add_test (quick, test_reference_agrees_with_opencv);
  tcase_add_loop_test (quick, test_octaves_and_layers, 0, G_N_ELEMENTS (pyramids));
  tcase_add_loop_test (quick, test_roi_acts_as_a_mask, 0, G_N_ELEMENTS (regions));
  tcase_add_loop_test (quick, test_sizes, 0, G_N_ELEMENTS (sizes));
}
