/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The path and the zoom that cudastabilize plans, on the exact motion of a simulated camera. */
#include "tests/support/suite.h"
#include "tests/support/take.h"

#include <math.h>

#define FPS 30
#define SHAKE 4

/* In pixels, for rounding. */
#define NO_BORDER 0.01
/* The measured zoom includes the scale that the correction itself has. */
#define ZOOM_TOLERANCE 0.005

static const char *const modes[] = { "", "look-ahead=0.5" };
#define N_MODES ((int) G_N_ELEMENTS (modes))

static void
assert_no_border (const Take *take)
{
  for (int n = 0; n < take->n_out; n++)
    fail_unless (take_border (take, n) < NO_BORDER, "frame %d shows %g px of border", n,
        take_border (take, n));
}

static TakeFormat
draw_format (GRand *random)
{
  static const int rates[] = { 5, 12, 25, 30, 60, 120 };
  static const int shapes[][2] = { { 1, 1 }, { 16, 11 }, { 10, 11 }, { 2, 1 }, { 1, 2 } };
  const int *shape = shapes[g_rand_int_range (random, 0, G_N_ELEMENTS (shapes))];
  TakeFormat format = { .par_n = shape[0], .par_d = shape[1] };

  format.width = g_rand_int_range (random, 16, 400);
  format.height = g_rand_int_range (random, 16, 400);
  format.fps = rates[g_rand_int_range (random, 0, G_N_ELEMENTS (rates))];
  return format;
}

/* Shakes from faint to far beyond the crop margin, with drift, sudden shifts, lost frames and cuts.
 * Odd seeds add wobble, whose correction scales the frame, so their zoom cannot be measured. */
GST_START_TEST (test_random_takes_show_no_border)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  const TakeFormat format = draw_format (random);
  const gboolean wobbles = __i__ % 2;
  const int zoom = g_rand_boolean (random) ? 100 : g_rand_int_range (random, 100, 120);
  const int max_zoom = zoom + g_rand_int_range (random, 0, 30);
  const int look_ahead = __i__ % 3 ? g_rand_int_range (random, 1, 700) : 0;
  const double amplitude =
      MIN (format.width, format.height) * exp (g_rand_double_range (random, -7, -2));
  g_autoptr (Take) take =
      take_new (format, "zoom=%de-2 max-zoom=%de-2 look-ahead=%de-3", zoom, max_zoom, look_ahead);
  Point drift = { 0 };

  while (take->n_in < 80) {
    const int event = g_rand_int_range (random, 0, 50);
    CameraPose pose = take_draw_shake (take, random, amplitude);

    drift.x += amplitude * (event == 0 ? 3 : g_rand_double (random) / 2);
    drift.y += amplitude * g_rand_double_range (random, -0.5, 0.5);
    pose.x += drift.x;
    pose.y += drift.y;
    if (wobbles) {
      pose.zoom = g_rand_double_range (random, -0.02, 0.02);
      pose.shear = g_rand_double_range (random, -0.02, 0.02);
      pose.stretch = g_rand_double_range (random, -0.02, 0.02);
      pose.keystone = g_rand_double_range (random, -0.02, 0.02);
    }
    if (event == 1 || event == 2)
      take->fields = event == 1 ? "valid=false, cut=true" : "valid=false, cut=false";
    take_move_to (take, pose);
  }
  take_finish (take);

  assert_no_border (take);
  for (int n = 0; n < take->n_out && !wobbles; n++) {
    const double chosen = take_zoom (take, n);

    fail_unless (
        chosen > zoom / 100.0 - ZOOM_TOLERANCE && chosen < max_zoom / 100.0 + ZOOM_TOLERANCE,
        "frame %d has a zoom of %g, outside %d%% to %d%%", n, chosen, zoom, max_zoom);
  }
}
GST_END_TEST;

/* The camera is at rest, is shaken for 10 s, and is put down again. */
GST_START_TEST (test_zoom_changes_slowly)
{
  const TakeFormat format = { 160, 120, 15, 1, 1 };
  g_autoptr (Take) take = take_new (format, "%s", modes[__i__]);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (int n = 0; n < 50 * format.fps; n++) {
    const CameraPose shake = take_draw_shake (take, random, 5);

    take_move_to (take,
        n >= 2 * format.fps && n < 12 * format.fps ? (CameraPose){ shake.x, shake.y }
                                                   : (CameraPose){ 0 });
  }
  take_finish (take);

  assert_no_border (take);
  for (int n = 1; n < take->n_out; n++) {
    const double rate = (take_zoom (take, n) / take_zoom (take, n - 1) - 1) * format.fps;

    fail_unless (fabs (rate) < 0.0205, "at frame %d the zoom changes by %g a second", n, rate);
  }
  fail_unless (take_zoom (take, 0) < 1.001);
  fail_unless (take_zoom (take, 11 * format.fps) > 1.08);
  fail_unless (take_zoom (take, take->n_out - 1) < 1.005);

  const Jolts jolts = take_jolts (take, 10 * format.fps, 12 * format.fps);

  fail_unless (
      jolts.output < 0.1 * jolts.camera, "%g px of %g are left", jolts.output, jolts.camera);
}
GST_END_TEST;

/* Exactly still, or with the noise of a measurement. */
GST_START_TEST (test_still_camera_is_not_zoomed)
{
  g_autoptr (Take) take = take_new (TAKE_DEFAULT_FORMAT, "%s", modes[__i__ % N_MODES]);

  take_shake (take, 1, __i__ / N_MODES ? 0.02 : 0, 3 * FPS);
  take_finish (take);
  assert_no_border (take);
  for (int n = 0; n < take->n_out; n++) {
    fail_unless (fabs (take_zoom (take, n) - 1) < 1e-3, "a zoom of %g", take_zoom (take, n));
    fail_unless (take_displacement (take, n) < 0.1);
  }
}
GST_END_TEST;

static const char *const limits[] = { "max-zoom=0 max-correction=0.065", "max-zoom=1.15",
  "max-zoom=1.15 look-ahead=0.5" };

/* A shaken camera that suddenly pans by half a frame each second, and as suddenly stops. */
GST_START_TEST (test_meets_the_limit_without_a_jolt)
{
  g_autoptr (Take) take = take_new (TAKE_DEFAULT_FORMAT, "%s", limits[__i__]);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  const double speed = 0.5 * take->format.width / FPS;
  double largest = 0;

  for (int n = 0; n < 6 * FPS; n++) {
    CameraPose pose = take_draw_shake (take, random, 1);

    pose.x += speed * CLAMP (n - 2 * FPS, 0, 2 * FPS);
    take_move_to (take, pose);
  }
  take_finish (take);
  for (int n = 0; n < take->n_out; n++)
    largest = fmax (largest, take_displacement (take, n));

  const Jolts jolts = take_jolts (take, 0, take->n_out);

  g_print (
      "%s: a change of speed by %.1f px leaves a jolt of %.2f px, and moves the frame by %.1f px\n",
      limits[__i__], speed, jolts.output, largest);
  fail_unless (largest > 0.03 * take->format.width, "the limit was not approached");
  fail_unless (jolts.output < speed / 2);
}
GST_END_TEST;

/* A shot of 40 frames, and one of 30 that starts with a cut. Each is a shake on a pan. */
static Take *
film_two_shots (const char *properties, const char *cut, double first_pan, double second_pan)
{
  Take *take = take_new (TAKE_DEFAULT_FORMAT, "%s", properties);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (int n = 0; n < 70; n++) {
    CameraPose pose = take_draw_shake (take, random, SHAKE);

    pose.x += n * (n < 40 ? first_pan : second_pan);
    take->fields = n == 40 ? cut : NULL;
    take_move_to (take, pose);
  }
  take_finish (take);
  return take;
}

static double
compare_corrections (const Take *a, const Take *b, int first, int end)
{
  double worst = 0;

  for (int n = first; n < end; n++)
    worst = fmax (
        worst, motion_distance (&take_frame (a, n)->correction, &take_frame (b, n)->correction));
  return worst;
}

GST_START_TEST (test_no_plan_reaches_across_a_cut)
{
  const char *properties = __i__ % 2 ? "look-ahead=0.5 max-zoom=1.15" : "max-zoom=0";
  const char *cut = __i__ / 2 ? "valid=false, cut=true" : "valid=false";
  g_autoptr (Take) take = film_two_shots (properties, cut, 2, 2);
  g_autoptr (Take) other_start = film_two_shots (properties, cut, -3, 2);
  g_autoptr (Take) other_end = film_two_shots (properties, cut, 2, -3);

  fail_unless (compare_corrections (take, other_end, 0, 40) < 1e-6);
  fail_unless (compare_corrections (take, other_end, 40, 70) > 1);
  fail_unless (compare_corrections (take, other_start, 0, 40) > 1);
  fail_unless (compare_corrections (take, other_start, 40, 70) < 1e-6);
}
GST_END_TEST;

/* A frame is lost or dropped just after a sudden shift, when a reset would show as a jump. */
GST_START_TEST (test_only_a_cut_resets_the_path)
{
  const gboolean is_lost = __i__ / 2;
  g_autoptr (Take) take =
      take_new (TAKE_DEFAULT_FORMAT, "max-zoom=0 look-ahead=%s", __i__ % 2 ? "0.5" : "0");

  for (int n = 0; n < 90; n++) {
    if (n == 45 && is_lost) {
      take->fields = "valid=false, cut=false";
    } else if (n == 45) {
      take->flags = GST_BUFFER_FLAG_DISCONT;
      take->pts += GST_SECOND / FPS;
    }
    take_move_to (take, (CameraPose){ .y = n < 40 ? 0 : 8 });
  }
  take_finish (take);
  fail_unless (take_displacement (take, 44) > 2);
  fail_unless (
      take_jolts (take, 0, 90).output < 0.5, "a jolt of %g px", take_jolts (take, 0, 90).output);
}
GST_END_TEST;

/* A camera that pans by 5 px a frame, with a shake on top. */
static Take *
film_pan (const char *properties, int burst, int lateness_ms)
{
  Take *take = take_new (TAKE_DEFAULT_FORMAT, "%s", properties);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (int n = 0; n < 4 * FPS; n++) {
    CameraPose pose = take_draw_shake (take, random, 1);

    pose.x += 5 * n;
    take->pts =
        (n - n % burst) * GST_SECOND / FPS + (n % burst + n * n % (lateness_ms + 1)) * GST_MSECOND;
    take_move_to (take, pose);
  }
  take_finish (take);
  return take;
}

/* Frames arrive several together, or each some milliseconds late. */
static const int arrivals[][2] = { { 1, 18 }, { 2, 0 }, { 3, 0 }, { 5, 0 }, { 10, 0 } };

GST_START_TEST (test_uneven_timestamps_cause_no_jolt)
{
  const int *arrival = arrivals[__i__ / N_MODES];
  g_autoptr (Take) even = film_pan (modes[__i__ % N_MODES], 1, 0);
  g_autoptr (Take) uneven = film_pan (modes[__i__ % N_MODES], arrival[0], arrival[1]);
  const double least = take_jolts (even, FPS, 4 * FPS).output;
  const double jolt = take_jolts (uneven, FPS, 4 * FPS).output;

  fail_unless (jolt < least + 0.1, "a jolt of %g px, and of %g with even times", jolt, least);
}
GST_END_TEST;

/* A camera in the dark delivers a third of the rate in its caps. The smoothing must still last the
 * same number of seconds. */
GST_START_TEST (test_follows_a_lasting_change_of_rate)
{
  g_autoptr (Take) dark = take_new (TAKE_DEFAULT_FORMAT, "max-zoom=0");
  g_autoptr (Take) slow = take_new ((TakeFormat){ 320, 240, FPS / 3, 1, 1 }, "max-zoom=0");

  for (int n = 0; n < 60; n++) {
    dark->pts = slow->pts;
    take_move_to (dark, (CameraPose){ .y = n < 20 ? 0 : 8 });
    take_move_to (slow, (CameraPose){ .y = n < 20 ? 0 : 8 });
  }
  take_finish (dark);
  take_finish (slow);
  fail_unless (take_displacement (dark, 21) > 2);
  fail_unless (compare_corrections (dark, slow, 0, 60) < 0.1);
}
GST_END_TEST;

/* An even pan, whose frame rate falls for 0.7 s. The timestamps are true, and then rounded as a
 * container does. */
GST_START_TEST (test_follows_true_timestamps)
{
  static const double slow_periods[] = { 2, 1.5, 3 };
  const double speed = 4.0 * FPS;
  g_autoptr (Take) take = take_new (TAKE_DEFAULT_FORMAT, "zoom=1.15 %s", modes[__i__ % N_MODES]);
  double times[6 * FPS], time = 0, before = 0;

  for (int n = 0; n < 6 * FPS; n++) {
    times[n] = time;
    take->pts = llround (1000 * time) * GST_MSECOND;
    take_move_to (take, (CameraPose){ .x = speed * time });
    time += (time > 4 && time < 4.7 ? slow_periods[__i__ / N_MODES] : 1) / FPS;
  }
  take_finish (take);

  for (int n = 0; n < take->n_out; n++) {
    const Point centre = { (take->format.width - 1) / 2.0, (take->format.height - 1) / 2.0 };
    const Point shown = motion_apply (&take_frame (take, n)->correction, centre.x, centre.y);
    const double position = speed * times[n] - (shown.x - centre.x) / 1.15;

    fail_unless (
        times[n] < 3 || fabs ((position - before) / (times[n] - times[n - 1]) / speed - 1) < 0.05,
        "frame %d moves by %g px in %g s", n, position - before, times[n] - times[n - 1]);
    before = position;
  }
}
GST_END_TEST;

/* As on a gimbal: a pan that speeds up gently, with the noise of a measurement. */
GST_START_TEST (test_steady_motion_is_left_alone)
{
  g_autoptr (Take) take = take_new (TAKE_DEFAULT_FORMAT, "%s", modes[__i__]);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (int n = 0; n < 5 * FPS; n++) {
    CameraPose pose = take_draw_shake (take, random, 0.02);

    pose.x += 2 * n + 0.01 * n * n;
    take_move_to (take, pose);
  }
  take_finish (take);
  for (int n = 0; n < take->n_out; n++)
    motion_assert_shift (take_frame (take, n)->correction, 0, 0, 1e-9);
}
GST_END_TEST;

/* Each moves a corner by about a quarter of a pixel, as a biased measurement or a view from a car
 * does. */
static const CameraPose biases[] = { { .shear = 0.004 }, { .stretch = 0.004 },
  { .keystone = 0.002 }, { .zoom = 0.002 } };

/* Corrected in full, these would add up to over 100 px. At first a bias looks like wobble, so the
 * correction may reach one second of it, but must then decay. */
GST_START_TEST (test_distortion_does_not_build_up)
{
  g_autoptr (Take) take = take_new (
      (TakeFormat){ 160, 120, FPS, 1, 1 }, "max-zoom=0 look-ahead=%s", __i__ % 2 ? "0.5" : "0");
  const Motion identity = motion_shift (0, 0, 0, 0);

  while (take->n_in < 15 * FPS)
    take_move_by (take, biases[__i__ / 2]);
  take_finish (take);
  for (int n = 0; n < take->n_out; n++) {
    const double distance = motion_distance (&take_frame (take, n)->correction, &identity);

    fail_unless (
        distance < (n < 10 * FPS ? 0.25 * FPS : 1.5), "frame %d is bent by %g px", n, distance);
  }
}
GST_END_TEST;

GST_START_TEST (test_wobble_is_taken_out)
{
  g_autoptr (Take) take = take_new (TAKE_DEFAULT_FORMAT, "%s", modes[__i__]);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  while (take->n_in < 3 * FPS) {
    CameraPose pose = take_draw_shake (take, random, SHAKE);

    pose.shear = g_rand_double_range (random, -0.01, 0.01);
    pose.stretch = g_rand_double_range (random, -0.01, 0.01);
    pose.keystone = g_rand_double_range (random, -0.005, 0.005);
    take_move_to (take, pose);
  }
  take_finish (take);

  /* The wobble alone has jolts of over 4 px. */
  const Jolts jolts = take_jolts (take, 0, take->n_out);

  g_print ("\"%s\": wobble leaves a jolt of %.2f px\n", modes[__i__], jolts.output);
  fail_unless (jolts.output < 1);
}
GST_END_TEST;

static const struct {
  const char *name;
  CameraPose end;
  double share[N_MODES]; /* the fraction of the camera's jolt that may remain */
} moves[] = {
  { "a pan", { .x = 320, .y = -60 }, { 0.5, 0.1 } },
  /* Without look-ahead this runs into the limit, where some of the shake gets through. */
  { "a fast pan", { .x = 640, .y = -120 }, { 0.6, 0.1 } },
  { "a zoom", { .zoom = G_LN2 }, { 0.1, 0.1 } },
  { "a quarter turn", { .roll = G_PI_2 }, { 0.2, 0.1 } },
};

/* The move takes 3 s, with a gentle start and end and a shake on top. The last frame has no shake,
 * so its correction is the output's lag. */
GST_START_TEST (test_follows_a_deliberate_move)
{
  g_autoptr (Take) take = take_new (TAKE_DEFAULT_FORMAT, "%s", modes[__i__ % N_MODES]);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  const CameraPose end = moves[__i__ / N_MODES].end;
  const double shake = 2;

  for (int n = 0; n < 10 * FPS; n++) {
    const double share = (1 - cos (G_PI * CLAMP (n / (3.0 * FPS) - 1.0 / 3, 0, 1))) / 2;
    const gboolean is_last = n == 10 * FPS - 1;
    CameraPose pose = take_draw_shake (take, random, is_last ? 0 : shake * exp (-share * end.zoom));

    pose.x += share * end.x;
    pose.y += share * end.y;
    pose.roll += share * end.roll;
    pose.zoom += share * end.zoom;
    take_move_to (take, pose);
  }
  take_finish (take);

  const Jolts jolts = take_jolts (take, 0, take->n_out);
  const double lag = take_displacement (take, take->n_out - 1);

  g_print ("\"%s\", %s: a jolt of %.2f px is left of %.1f, and the output ends %.1f px from the "
           "camera\n",
      modes[__i__ % N_MODES], moves[__i__ / N_MODES].name, jolts.output, jolts.camera, lag);
  assert_no_border (take);
  fail_unless (jolts.output < moves[__i__ / N_MODES].share[__i__ % N_MODES] * jolts.camera);
  fail_unless (lag < 0.02 * take->format.width);
  for (int n = 0; n < take->n_out; n++)
    fail_unless (take_zoom (take, n) > 1 && take_zoom (take, n) < 1.2, "frame %d has a zoom of %g",
        n, take_zoom (take, n));
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_loop_test (quick, test_random_takes_show_no_border, 0, 48);
  tcase_add_loop_test (quick, test_zoom_changes_slowly, 0, N_MODES);
  tcase_add_loop_test (quick, test_still_camera_is_not_zoomed, 0, 2 * N_MODES);
  tcase_add_loop_test (quick, test_meets_the_limit_without_a_jolt, 0, G_N_ELEMENTS (limits));
  tcase_add_loop_test (quick, test_no_plan_reaches_across_a_cut, 0, 4);
  tcase_add_loop_test (quick, test_only_a_cut_resets_the_path, 0, 4);
  tcase_add_loop_test (
      quick, test_uneven_timestamps_cause_no_jolt, 0, N_MODES * G_N_ELEMENTS (arrivals));
  tcase_add_test (quick, test_follows_a_lasting_change_of_rate);
  tcase_add_loop_test (quick, test_follows_true_timestamps, 0, 3 * N_MODES);
  tcase_add_loop_test (quick, test_steady_motion_is_left_alone, 0, N_MODES);
  tcase_add_loop_test (quick, test_distortion_does_not_build_up, 0, 2 * G_N_ELEMENTS (biases));
  tcase_add_loop_test (quick, test_wobble_is_taken_out, 0, N_MODES);
  tcase_add_loop_test (quick, test_follows_a_deliberate_move, 0, N_MODES * G_N_ELEMENTS (moves));
}
