/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Boxes that go through a lens, against a dense grid of their points. */
#include "tests/regions/regions.h"

#define GRID 100

static const char *const lenses[] = {
  "camera-matrix=260,260,160,120 distortion=-0.3,0.08,0.002,-0.001,0",
  "camera-matrix=260,250,150,130 distortion=0.2,0,0,0,0",
  "camera-matrix=150,150,160,120 model=fisheye distortion=-0.02,0.003,0,0",
};

static const char *const warps[] = { "fit=cover", "video-direction=90r",
  "src-quad=60,30,270,50,300,220,20,200" };

static gboolean
is_in_picture (const double *point, int width, int height)
{
  return point[0] >= -0.5 && point[1] >= -0.5 && point[0] <= width - 0.5
      && point[1] <= height - 0.5;
}

static void
extend (double bounds[4], const double *point)
{
  for (int i = 0; i < 2; i++) {
    bounds[i] = fmin (bounds[i], point[i] + 0.5);
    bounds[i + 2] = fmax (bounds[i + 2], point[i] + 0.5);
  }
}

/* Bounds the moved points that both pictures show. Returns the longest step between two of them,
 * which limits what the grid can miss. */
static double
sample_box (const GstCudaVisionWarpInfo *warp, GstCudaVisionWarpDirection direction,
    const double box[4], double bounds[4])
{
  const int widths[] = { warp->input_width, warp->output_width };
  const int heights[] = { warp->input_height, warp->output_height };
  double from[GRID][2], to[GRID][2], above[GRID][2], step = 0;

  for (int row = 0; row < GRID; row++) {
    for (int i = 0; i < GRID; i++) {
      from[i][0] = box[0] - 0.5 + (box[2] - box[0]) * i / (GRID - 1);
      from[i][1] = box[1] - 0.5 + (box[3] - box[1]) * row / (GRID - 1);
    }
    memcpy (to, from, sizeof to);
    fail_unless (gst_cuda_vision_warp_points (warp, direction, to[0], GRID, NULL));
    for (int i = 0; i < GRID; i++) {
      if (!is_in_picture (from[i], widths[!direction], heights[!direction])
          || !is_in_picture (to[i], widths[direction], heights[direction]))
        continue;
      extend (bounds, to[i]);
      if (row > 0 && i > 0) {
        step = fmax (step,
            hypot (to[i][0] - to[i - 1][0], to[i][1] - to[i - 1][1])
                + hypot (to[i][0] - above[i][0], to[i][1] - above[i][1]));
      }
    }
    memcpy (above, to, sizeof to);
  }
  return step;
}

/* The result holds every point. It is also tight, but where an edge of a picture cuts the box, the
 * part that is left may end in a tip that passes between the points. */
GST_START_TEST (test_boxes_bound_their_points)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);
  g_autoptr (Frame) frame = frame_new ("GRAY8", 320, 240);
  g_autoptr (Rig) rig = rig_new (UPLOAD " ! cudalens %s ! cudawarptensor width=300 height=260 %s",
      lenses[__i__ % 3], warps[__i__ / 3]);
  g_autoptr (GstSample) sample = rig_process (rig, frame);
  GstCudaVisionWarpInfo warp;
  int n_tight = 0, n_shown = 0;

  fail_unless (gst_cuda_vision_read_warp (gst_sample_get_buffer (sample), &warp, NULL));
  fail_unless (warp.has_lens);
  for (int n = 0; n < 40; n++) {
    double box[4], moved[4], bounds[4] = { INFINITY, INFINITY, -INFINITY, -INFINITY }, slack = 0;

    for (int i = 0; i < 2; i++) {
      box[i] = g_rand_double_range (rand, -30, 220);
      box[i + 2] = box[i] + g_rand_double_range (rand, 2, 200);
    }
    memcpy (moved, box, sizeof box);
    fail_unless (gst_cuda_vision_warp_boxes (&warp, n % 2, moved, 1, NULL));

    const double step = sample_box (&warp, n % 2, box, bounds);

    if (bounds[0] > bounds[2])
      continue;
    for (int i = 0; i < 4; i++) {
      const double outwards = i < 2 ? bounds[i] - moved[i] : moved[i] - bounds[i];

      fail_unless (outwards > -0.25, "side %d of box %d is %g, not %g", i, n, moved[i], bounds[i]);
      slack = fmax (slack, outwards);
    }
    n_shown++;
    n_tight += slack < step + 0.25;
  }
  fail_unless (n_shown >= 20 && n_tight >= n_shown - 2, "%d of %d are tight", n_tight, n_shown);
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  tcase_add_loop_test (quick, test_boxes_bound_their_points, 0, 9);
}
