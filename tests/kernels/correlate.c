/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The correlator and the test of periods on both back ends, against a known shift. */
#include "cuda/motion/periods/uniqueness.h"
#include "tests/kernels/sides.h"

#define WIDTH 150
#define HEIGHT 112
#define SHIFT_X 9
#define SHIFT_Y (-5)
#define PERIOD 16

typedef enum { SCENE, SHIFTED, SHIFTED_AND_REVERSED } View;

/* Blocks of random brightness, and with `repeats` a stronger grid over them. */
static CuvPyramid *
draw (int side, View view, gboolean repeats)
{
  guint8 pixels[HEIGHT][WIDTH];

  for (int i = 0; i < WIDTH * HEIGHT; i++) {
    const guint x = 64 + i % WIDTH - (view == SCENE ? 0 : SHIFT_X),
                y = 64 + i / WIDTH - (view == SCENE ? 0 : SHIFT_Y);
    g_autoptr (GRand) random = g_rand_new_with_seed (x / 7 * 1000 + y / 7);
    const int block = g_rand_int_range (random, 0, repeats ? 30 : 200);
    const int value = 20 + block + (repeats && (x % PERIOD < 3 || y % PERIOD < 3) ? 170 : 0);

    pixels[i / WIDTH][i % WIDTH] = (guint8) (view == SHIFTED_AND_REVERSED ? 255 - value : value);
  }
  return side_new_pyramid (side, pixels[0], NULL, WIDTH, HEIGHT, 1);
}

static CuvPeak
correlate (int side, View view)
{
  g_autoptr (CuvPyramid) reference = draw (side, SCENE, FALSE);
  g_autoptr (CuvPyramid) frame = draw (side, view, FALSE);
  const CuvMatrix map = { { 1, 0, WIDTH / 2.0, 0, 1, HEIGHT / 2.0, 0, 0, 1 } };
  const CuvCorrelationJob job = {
    { cuv_pyramid_get_levels (reference), cuv_pyramid_get_levels (frame) }, { map, map },
    .n_fields = 2, .field_size = CUV_GRID, .ignores_polarity = view == SHIFTED_AND_REVERSED,
    .layer = { { 1, 0, 0 }, { 1, 0, 1 } }, .n_partners = 1, .n_layers = 2
  };
  CuvCorrelator correlator = { streams[side] };
  const CuvSurface *surface;
  CuvPeak best = { 0 };

  MUST (surface = cuv_correlator_run (&correlator, &job, &error));
  for (const CuvPeak *peak = surface->peaks; peak < surface->peaks + CUV_GRID; peak++)
    best = peak->value > best.value ? *peak : best;
  best.value /= (float) cuv_surface_get_perfect_value (surface);
  cuv_correlator_clear (&correlator);
  return best;
}

static void
test_shift (gconstpointer view)
{
  const CuvPeak peaks[] = { correlate (CPU, GPOINTER_TO_INT (view)),
    correlate (GPU, GPOINTER_TO_INT (view)) };

  for (int side = CPU; side <= GPU; side++) {
    g_assert_cmpfloat (hypotf (peaks[side].x - SHIFT_X, peaks[side].y - SHIFT_Y), <, 0.2);
    g_assert_cmpfloat (peaks[side].value, >, 0.7);
  }
  g_assert_cmpfloat_with_epsilon (peaks[CPU].value, peaks[GPU].value, 0.002);
}

static void
test_periods (void)
{
  const CuvMatrix right = { { 1, 0, -SHIFT_X, 0, 1, -SHIFT_Y, 0, 0, 1 } };
  const CuvMatrix wrong = { { 1, 0, PERIOD - SHIFT_X, 0, 1, -SHIFT_Y, 0, 0, 1 } };

  for (int side = CPU; side <= GPU; side++) {
    g_autoptr (CuvPyramid) reference = draw (side, SCENE, TRUE);
    g_autoptr (CuvPyramid) frame = draw (side, SHIFTED, TRUE);
    const CuvAlignParams params = { cuv_pyramid_get_levels (frame),
      cuv_pyramid_get_levels (reference), CUV_MOTION_HOMOGRAPHY };
    CuvPassScratch *scratch = cuv_pass_scratch_new (streams[side]);
    CuvCorrelator correlator = { streams[side] };
    CuvUniqueness own, rival;
    CuvPeriods periods;

    MUST (cuv_periods_find (&correlator, scratch, &params, &right, 1, FALSE, &periods, &error));
    g_assert_cmpint (periods.count, >=, 2);
    MUST (cuv_uniqueness_test (scratch, &params, &periods, &right, &own, &error)
        && cuv_uniqueness_test (scratch, &params, &periods, &wrong, &rival, &error));
    g_assert_cmpfloat (own.confirmed, >, 0.95);
    g_assert_cmpfloat (rival.confirmed, <, 0.3);
    cuv_correlator_clear (&correlator);
    cuv_pass_scratch_free (scratch);
  }
}

int
main (int argc, char **argv)
{
  sides_init (&argc, &argv);
  g_test_add_data_func ("/correlate/shift", GINT_TO_POINTER (SHIFTED), test_shift);
  g_test_add_data_func ("/correlate/reversed", GINT_TO_POINTER (SHIFTED_AND_REVERSED), test_shift);
  g_test_add_func ("/correlate/periods", test_periods);
  return sides_run ();
}
