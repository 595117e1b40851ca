/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The conversion between transfer functions and primaries, against ITU-R BT.2100, BT.2390, BT.2408
 * and BT.2087 in double precision. */
#include <glib.h>

#include "cuda/common/color.h"

static double
pq_from_nits (double nits)
{
  const double y = pow (nits / 10000, 2610.0 / 16384);

  return pow ((3424.0 / 4096 + 2413.0 / 128 * y) / (1 + 2392.0 / 128 * y), 2523.0 / 32);
}

static double
pq_to_nits (double signal)
{
  const double p = pow (signal, 32.0 / 2523);

  return 10000
      * pow (fmax (p - 3424.0 / 4096, 0) / (2413.0 / 128 - 2392.0 / 128 * p), 16384.0 / 2610);
}

static CuvImage
make_rgb (CuvTransfer transfer, CuvPrimaries primaries, int peak_nits)
{
  return (CuvImage){ .model = CUV_MODEL_RGB,
    .n_channels = 3,
    .full_range = true,
    .depth = 16,
    .transfer = transfer,
    .primaries = primaries,
    .peak_nits = peak_nits };
}

static void
convert (CuvImage to, CuvImage from, float *signals)
{
  CuvLightCurve curve;
  CuvColorMatrix matrix;

  cuv_color_curve (&to, &from, &curve, &matrix);
  for (int c = 0; c < 3; c++)
    signals[c] *= 65535;
  cuv_light_convert (&curve, signals);
}

static double
convert_gray (CuvTransfer to, CuvTransfer from, int peak_nits, double signal)
{
  float color[3] = { (float) signal, (float) signal, (float) signal };

  convert (make_rgb (to, CUV_PRIMARIES_BT709, 0), make_rgb (from, CUV_PRIMARIES_BT2020, peak_nits),
      color);
  g_assert_cmpfloat_with_epsilon (color[0], color[2], 1e-4);
  return color[1];
}

static void
test_pq (void)
{
  for (int code = 0; code < 1024; code++) {
    const double nits = pq_to_nits (code / 1023.0);

    g_assert_cmpfloat_with_epsilon (
        203 * cuv_pq_to_light ((float) code / 1023), nits, 0.003 * nits + 0.001);
    g_assert_cmpfloat_with_epsilon (cuv_pq_from_light ((float) (nits / 203)), code / 1023.0, 1e-4);
  }
}

/* Reference white is 203 nits: 58% in PQ, and 75% in HLG. */
static void
test_white (void)
{
  g_assert_cmpfloat_with_epsilon (
      convert_gray (CUV_TRANSFER_PQ, CUV_TRANSFER_SDR, 0, 1), pq_from_nits (203), 1e-4);
  g_assert_cmpfloat_with_epsilon (
      convert_gray (CUV_TRANSFER_HLG, CUV_TRANSFER_SDR, 0, 1), 0.75, 1e-3);
  g_assert_cmpfloat_with_epsilon (
      convert_gray (CUV_TRANSFER_PQ, CUV_TRANSFER_HLG, 0, 0.75), pq_from_nits (203), 1e-3);
  g_assert_cmpfloat_with_epsilon (
      convert_gray (CUV_TRANSFER_HLG, CUV_TRANSFER_PQ, 0, pq_from_nits (1000)), 1, 1e-3);
}

static void
test_tone_curve (void)
{
  static const int peaks[] = { 400, 1000, 4000, 10000 };

  for (guint i = 0; i < G_N_ELEMENTS (peaks); i++) {
    const double peak = pq_from_nits (peaks[i]), most = pq_from_nits (203) / peak,
                 knee = 1.5 * most - 0.5;

    for (int code = 0; code < 1024; code++) {
      const double e = fmin (code / 1023.0 / peak, 1), t = (e - knee) / (1 - knee);
      const double mapped = e < knee ? e
                                     : (2 * t * t * t - 3 * t * t + 1) * knee
              + (t * t * t - 2 * t * t + t) * (1 - knee) + (3 * t * t - 2 * t * t * t) * most;

      g_assert_cmpfloat_with_epsilon (
          convert_gray (CUV_TRANSFER_SDR, CUV_TRANSFER_PQ, peaks[i], code / 1023.0),
          pow (pq_to_nits (mapped * peak) / 203, 1 / 2.4), 0.5 / 255);
    }
  }
}

static void
test_gamut (void)
{
  static const double to_bt2020[3][3] = { { 0.6274, 0.3293, 0.0433 }, { 0.0691, 0.9195, 0.0114 },
    { 0.0164, 0.0880, 0.8956 } };

  for (int primary = 0; primary < 3; primary++) {
    float color[3] = { 0 };

    color[primary] = 1;
    convert (make_rgb (CUV_TRANSFER_SDR, CUV_PRIMARIES_BT2020, 0),
        make_rgb (CUV_TRANSFER_SDR, CUV_PRIMARIES_BT709, 0), color);
    for (int c = 0; c < 3; c++)
      g_assert_cmpfloat_with_epsilon (pow (color[c], 2.4), to_bt2020[c][primary], 1e-4);
  }
}

/* Colours that are darker than the tone curve's knee come back from every other encoding. */
static void
test_there_and_back (void)
{
  const CuvImage sdr = make_rgb (CUV_TRANSFER_SDR, CUV_PRIMARIES_BT709, 0);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (int i = 0; i < 1500; i++) {
    const CuvImage other = make_rgb (i % 3, i % 5, 0);
    float before[3], color[3];

    for (int c = 0; c < 3; c++)
      color[c] = before[c] = (float) g_rand_double_range (random, 0.1, 0.68);
    convert (other, sdr, color);
    convert (sdr, other, color);
    for (int c = 0; c < 3; c++)
      g_assert_cmpfloat_with_epsilon (color[c], before[c], 1.0 / 255);
  }
}

static void
test_powers (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (int i = 0; i < 100000; i++) {
    const double range = i % 2 ? 126 : exp2 (-(i % 20));
    const float x = (float) g_rand_double_range (random, -range, range), power = exp2f (x);

    g_assert_cmpfloat (fabs (cuv_exp2 (x) - exp2 ((double) x)), <=, 2 * FLT_EPSILON * power);
    g_assert_cmpfloat (fabs (cuv_log2 (power) - log2 ((double) power)), <=,
        3 * FLT_EPSILON * fabsf (log2f (power)));
  }
  g_assert_cmpfloat (cuv_power (0, 0.16f), ==, 0);
  g_assert_cmpfloat (cuv_power (1, 79), ==, 1);
  g_assert_cmpfloat (cuv_exp2 (-1000), ==, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/light/powers", test_powers);
  g_test_add_func ("/light/pq", test_pq);
  g_test_add_func ("/light/white", test_white);
  g_test_add_func ("/light/tone-curve", test_tone_curve);
  g_test_add_func ("/light/gamut", test_gamut);
  g_test_add_func ("/light/there-and-back", test_there_and_back);
  return g_test_run ();
}
