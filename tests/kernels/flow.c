/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The flow's kernels against the CPU back end, and against the known motion of a synthetic scene.
 */
#include <string.h>

#include "cuda/motion/flow/flow.h"
#include "tests/kernels/sides.h"

#define WAVES 40

/* In pixels, at the frame's corners. The back ends add in different orders, so a patch at a
 * threshold may end an iteration earlier or get another state. */
#define MAX_ERROR 0.1
#define MAX_DIFFERENCE 0.02
#define MAX_DIFFERING 4

typedef struct {
  const char *name;
  CuvSize size;
  float aspect;
  CuvMatrix motion; /* from the frame to the reference, in square pixels */
  gboolean starts_near, is_masked;
  int bar; /* at the left and the right */
} Scene;

static const Scene scenes[] = {
  { "still", { 131, 97 }, 1, { { 1, 0, 0, 0, 1, 0, 0, 0, 1 } } },
  { "shift", { 251, 203 }, 1, { { 1, 0, 17.3, 0, 1, -12.6, 0, 0, 1 } } },
  { "tilt", { 257, 150 }, 1, { { 1.01, -0.02, 2, 0.02, 0.99, -4, 4e-5, -6e-5, 1 } } },
  { "wide-pixels", { 160, 203 }, 1.5f, { { 1, -0.02, 5, 0.02, 1, -3, 0, 0, 1 } } },
  { "turn", { 201, 199 }, 1, { { 0.9, -0.45, 55, 0.45, 0.9, -35, 0, 0, 1 } }, .starts_near = TRUE },
  { "masked", { 251, 203 }, 1, { { 1, 0, -3.4, 0, 1, 2.2, 0, 0, 1 } }, .is_masked = TRUE },
  { "bars", { 300, 170 }, 1, { { 1, 0, 2.7, 0, 1, 1.4, 0, 0, 1 } }, .bar = 60 },
};

/* Waves of 8 to 120 pixels, so that every level has texture. */
static double
add_waves (CuvPoint p)
{
  double sum = 0;

  for (int i = 0; i < WAVES; i++) {
    const double rate = 0.8 * pow (0.065, (double) i / WAVES), angle = 2.4 * i;

    sum += 7 * sin (rate * (p.x * cos (angle) + p.y * sin (angle)) + i * i);
  }
  return sum;
}

/* The masked half of the scene stands still. The frame is darker than the reference. */
static CuvPyramid *
make_pyramid (int side, const Scene *scene, gboolean is_frame)
{
  const CuvSize size = scene->size;
  g_autofree guint8 *pixels = g_malloc_n (size.width, size.height);
  g_autofree guint8 *mask = g_malloc_n (size.width, size.height);

  for (int i = 0; i < size.width * size.height; i++) {
    const int x = i % size.width, y = i / size.width;
    const CuvPoint own = { x * (double) scene->aspect, y };

    mask[i] = !scene->is_masked || x > size.width * 0.55;

    const double value =
        add_waves (is_frame && mask[i] ? cuv_matrix_move (&scene->motion, own) : own);

    pixels[i] = x < scene->bar || x >= size.width - scene->bar
        ? 0
        : (guint8) CLAMP (round (is_frame ? 110 + 0.8 * value : 128 + value), 0, 255);
  }
  return side_new_pyramid (side, pixels, mask, size.width, size.height, scene->aspect);
}

static void
measure (
    int side, CuvFlow *flow, const Scene *scene, CuvAlignment *alignment, CuvLocalMotion *local)
{
  g_autoptr (CuvPyramid) frame = make_pyramid (side, scene, TRUE);
  g_autoptr (CuvPyramid) reference = make_pyramid (side, scene, FALSE);
  const CuvMatrix offset = { { 1, 0, 4, 0, 1, -5, 0, 0, 1 } };
  const CuvFlowJob job = { cuv_pyramid_get_levels (frame), cuv_pyramid_get_levels (reference),
    scene->starts_near ? cuv_matrix_chain (&scene->motion, &offset) : CUV_MATRIX_IDENTITY, TRUE,
    CUV_MOTION_HOMOGRAPHY };

  g_assert_true (cuv_flow_suits (job.frame, job.reference));
  MUST (cuv_flow_queue (flow, &job, cuv_flow_begin (flow, &error), &error)
      && cuv_flow_wait (flow, &error));
  cuv_flow_get_alignment (flow, alignment);
  cuv_flow_get_local_motion (flow, 0, local);
}

/* At the corners of the part that can be seen. */
static double
get_distance (const Scene *scene, const CuvMatrix *a, const CuvMatrix *b)
{
  CuvBounds seen = cuv_bounds_from_size (scene->size, scene->aspect);

  seen.left += scene->is_masked ? 0.55 * seen.right : scene->bar;
  seen.right -= scene->bar;

  const CuvQuad quad = cuv_quad_from_bounds (seen);

  return cuv_matrices_get_distance (a, b, quad.corner, 4);
}

/* One flow serves all scenes, so its graph is updated for each. */
static void
test_scenes (void)
{
  CuvFlow *flows[] = { cuv_flow_new (streams[CPU]), cuv_flow_new (streams[GPU]) };

  for (const Scene *scene = scenes; scene < scenes + G_N_ELEMENTS (scenes); scene++) {
    CuvAlignment found[2];
    CuvLocalMotion local[2];
    int differing = 0;

    g_test_message ("%s", scene->name);
    for (int side = CPU; side <= GPU; side++) {
      measure (side, flows[side], scene, &found[side], &local[side]);
      g_assert_cmpfloat (get_distance (scene, &scene->motion, &found[side].matrix), <, MAX_ERROR);
      g_assert_cmpint (found[side].agreeing, >, 0.8 * found[side].present);
      g_assert_cmpfloat_with_epsilon (local[side].bars.left, scene->bar, 1.5);
      g_assert_cmpfloat_with_epsilon (local[side].bars.right, scene->bar, 1.5);
    }
    g_assert_cmpfloat (
        get_distance (scene, &found[CPU].matrix, &found[GPU].matrix), <, MAX_DIFFERENCE);
    g_assert_cmpint (local[CPU].count, ==, local[GPU].count);
    for (int i = 0; i < local[CPU].count; i++) {
      const CuvLocalShift a = local[CPU].shift[i], b = local[GPU].shift[i];

      differing += !(fabsf (a.dx - b.dx) + fabsf (a.dy - b.dy) < MAX_DIFFERENCE);
    }
    g_assert_cmpint (differing, <=, MAX_DIFFERING);
  }
  cuv_flow_free (flows[CPU]);
  cuv_flow_free (flows[GPU]);
}

static void
test_same_bytes (void)
{
  CuvFlow *flow = cuv_flow_new (streams[GPU]);
  CuvAlignment found[2];
  CuvLocalMotion local[2] = { 0 };

  for (int i = 0; i < 2; i++)
    measure (GPU, flow, &scenes[2], &found[i], &local[i]);
  g_assert_cmpmem (&local[0], sizeof *local, &local[1], sizeof *local);
  g_assert_cmpmem (&found[0].matrix, sizeof (CuvMatrix), &found[1].matrix, sizeof (CuvMatrix));
  cuv_flow_free (flow);
}

int
main (int argc, char **argv)
{
  sides_init (&argc, &argv);
  g_test_add_func ("/flow/scenes", test_scenes);
  g_test_add_func ("/flow/same-bytes", test_same_bytes);
  return sides_run ();
}
