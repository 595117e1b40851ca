/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudastabilize, on the exact motion of a simulated camera. */
#include "tests/support/motion.h"
#include "tests/support/suite.h"

#include <math.h>

#define WIDTH 768
#define HEIGHT 576
#define SHAKE 7.0

/* With a fixed zoom, each frame comes out at once and its matrix is the correction alone. */
#define STABILIZE "cudastabilize max-zoom=0"

typedef struct {
  Rig *rig;
  int fps, frames;
  Point at;
  GstBufferFlags flags; /* applies only to the next frame, as does `cut` */
  gboolean cut;
  Motion correction;
} Camera;

static void
camera_clear (Camera *camera)
{
  rig_free (camera->rig);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Camera, camera_clear)

/* The element reads no pixels, so the frames have none. Returns the output's position. */
static Point
camera_move (Camera *camera, double x, double y)
{
  g_autoptr (Frame) pixel = frame_new ("GRAY8", 1, 1);
  g_autoptr (GstCaps) caps = gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING, "GRAY8",
      "width", G_TYPE_INT, WIDTH, "height", G_TYPE_INT, HEIGHT, NULL);
  Motion motion = motion_shift (x - camera->at.x, y - camera->at.y, WIDTH, HEIGHT);

  motion.valid = !camera->cut;

  GstSample *sample = motion_sample_new (pixel, &motion);
  GstBuffer *buffer = gst_sample_get_buffer (sample);

  gst_sample_set_caps (sample, caps);
  GST_BUFFER_PTS (buffer) = camera->frames++ * GST_SECOND / camera->fps;
  GST_BUFFER_FLAG_SET (buffer, camera->flags);
  camera->correction = motion_process (camera->rig, sample);
  camera->at = (Point){ x, y };
  camera->flags = camera->cut = 0;

  Point moved = motion_apply (&camera->correction, 0, 0);

  fail_unless (camera->correction.valid);
  return (Point){ x - moved.x, y - moved.y };
}

static double
distance (Point a, Point b)
{
  return hypot (a.x - b.x, a.y - b.y);
}

static const int rates[] = { 10, 30, 60 };

GST_START_TEST (test_removes_shake)
{
  g_auto (Camera) camera = { rig_new (STABILIZE), rates[__i__] };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  const double amplitude = SHAKE * sqrt (3);
  double shake = 0, left = 0;
  Point output = camera_move (&camera, 0, 0);

  while (camera.frames < 300) {
    Point was = camera.at, seen = output;
    double x = g_rand_double_range (random, -amplitude, amplitude);

    output = camera_move (&camera, x, g_rand_double_range (random, -amplitude, amplitude));
    shake += pow (distance (camera.at, was), 2);
    left += pow (distance (output, seen), 2);
  }
  g_print ("%d fps: %.1f%% of the shake is left\n", camera.fps, 100 * sqrt (left / shake));
  fail_unless (sqrt (left / shake) < 0.05);
}
GST_END_TEST;

/* A sudden pan of a fifth of the frame each second, and a sudden stop. */
GST_START_TEST (test_follows_a_pan)
{
  g_auto (Camera) camera = { rig_new (STABILIZE), rates[__i__] };
  const double step = 0.2 * WIDTH / camera.fps;
  Point output = camera_move (&camera, 0, 0);
  double worst = 0;

  while (camera.frames < 8 * camera.fps) {
    double before = output.x;

    output = camera_move (&camera, camera.at.x + step, 0);
    worst = MAX (worst, distance (output, camera.at));
    fail_unless (output.x >= before && output.x - before < 1.8 * step, "the output jolts");
  }
  g_print ("%d fps: a pan leads by %.1f px at most, and by %.1f px after 8 s\n", camera.fps, worst,
      distance (output, camera.at));
  fail_unless (worst < 0.085 * WIDTH && distance (output, camera.at) < 3);

  while (camera.frames < 16 * camera.fps)
    output = camera_move (&camera, camera.at.x, 0);
  fail_unless (distance (output, camera.at) < 3);
}
GST_END_TEST;

GST_START_TEST (test_limits_the_correction)
{
  g_auto (Camera) camera = { rig_new (STABILIZE " max-correction=0.02"), 30 };
  double largest = 0;

  for (int n = 0; n < 100; n++) {
    Point output = camera_move (&camera, n % 2 * n, n * n / 10.0);
    double share =
        MAX (fabs (output.x - camera.at.x) / WIDTH, fabs (output.y - camera.at.y) / HEIGHT);

    largest = MAX (largest, share);
  }
  fail_unless (largest > 0.018 && largest <= 0.02 + 1e-9, "%g", largest);
}
GST_END_TEST;

GST_START_TEST (test_resets)
{
  g_auto (Camera) camera = { rig_new (STABILIZE), 30 };

  camera_move (&camera, 0, 0);
  for (int n = 1; n <= 10; n++)
    camera_move (&camera, 2 * n, 0);
  fail_unless (motion_apply (&camera.correction, 0, 0).x > 10);

  camera.cut = __i__ == 0;
  camera.flags = __i__ == 1 ? GST_BUFFER_FLAG_DISCONT : 0;
  if (__i__ == 2)
    motion_flush (camera.rig);
  for (int n = 0; n < 2; n++) {
    camera_move (&camera, 25, 0);
    motion_assert_shift (camera.correction, 0, 0, 1e-9);
  }
  camera_move (&camera, 25, 4);
  motion_assert_shift (camera.correction, 0, 4, 0.1);
}
GST_END_TEST;

GST_START_TEST (test_zoom_without_correction)
{
  g_auto (Camera)
      camera = { rig_new (STABILIZE " zoom=1.25 %s=0", __i__ ? "smoothing" : "max-correction"),
        30 };
  Motion zoom = { TRUE, { 1.25, 0, (1 - WIDTH) / 8.0, 0, 1.25, (1 - HEIGHT) / 8.0, 0, 0, 1 } };

  for (int n = 0; n < 3; n++) {
    camera_move (&camera, 5 * n, 0);
    fail_unless (motion_distance (&camera.correction, &zoom) < 1e-9);
  }
}
GST_END_TEST;

GST_START_TEST (test_undoes_a_roll_with_perspective)
{
  Motion roll = { TRUE, { 1, -0.02, 1, 0.02, 1, -2, 1e-4, 0, 1 }, SCENE_WIDTH, SCENE_HEIGHT };
  g_autoptr (Frame) frame = frame_new ("GRAY8", SCENE_WIDTH, SCENE_HEIGHT);
  g_autoptr (Rig) rig = rig_new (UPLOAD " ! " STABILIZE);

  motion_assert_shift (motion_process (rig, motion_sample_new (frame, &roll)), 0, 0, 1e-9);
  Motion correction = motion_process (rig, motion_sample_new (frame, &roll));
  fail_unless (motion_distance (&correction, &roll) < 0.1);
}
GST_END_TEST;

GST_START_TEST (test_keeps_the_measures_of_the_motion)
{
  g_autoptr (Rig) rig = rig_new (STABILIZE);
  g_autoptr (Frame) frame = frame_new ("GRAY8", 64, 48);
  Motion motion = motion_shift (1, 2, 64, 48);
  GstSample *sample = motion_sample_new (frame, &motion);
  double uncertainty, coverage;

  gst_structure_set (motion_sample_fields (sample, HOMOGRAPHY_META), "uncertainty", G_TYPE_DOUBLE,
      0.25, "coverage", G_TYPE_DOUBLE, 0.75, NULL);

  g_autoptr (GstSample) out = motion_pass (rig, sample);

  fail_unless (gst_structure_get (motion_sample_fields (out, HOMOGRAPHY_META), "uncertainty",
      G_TYPE_DOUBLE, &uncertainty, "coverage", G_TYPE_DOUBLE, &coverage, NULL));
  fail_unless (uncertainty == 0.25 && coverage == 0.75);
}
GST_END_TEST;

GST_START_TEST (test_needs_the_previous_frame)
{
  g_autoptr (Rig) rig = rig_new ("%s ! cudastabilize", __i__ ? "cudahomography" : UPLOAD);
  g_autoptr (GstSample) sample = scene_sample_new (scene_shifted (1, 0, 0));

  rig_push_sample (rig, sample);
  rig_expect_message (rig, GST_MESSAGE_ERROR, "cudahomography mode=previous", NULL);
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_loop_test (quick, test_removes_shake, 0, G_N_ELEMENTS (rates));
  tcase_add_loop_test (quick, test_follows_a_pan, 0, G_N_ELEMENTS (rates));
  tcase_add_test (quick, test_limits_the_correction);
  tcase_add_loop_test (quick, test_resets, 0, 3);
  tcase_add_loop_test (quick, test_zoom_without_correction, 0, 2);
  tcase_add_test (quick, test_undoes_a_roll_with_perspective);
  tcase_add_test (quick, test_keeps_the_measures_of_the_motion);
  tcase_add_loop_test (quick, test_needs_the_previous_frame, 0, 2);
}
