/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The estimator on synthetic features with a known motion, on the back end that
 * GST_CUDA_VISION_BACKEND names. Matching is checked against brute force in double precision. */
#include <math.h>
#include <string.h>

#include "cuda/motion/homography/homography.h"
#include "tests/kernels/feature-set.h"

#define SIDE 800.0

static int side;
static CuvMatcher *matcher;
static CuvHomography *estimator;

/* A unit vector near `base`. */
static void
perturb (GRand *random, const float *base, double amount, int size, float *result)
{
  double length = 0;

  for (int k = 0; k < size; k++) {
    result[k] = (float) ((base ? base[k] : 0) + g_rand_double_range (random, -amount, amount));
    length = hypot (length, result[k]);
  }
  for (int k = 0; k < size; k++)
    result[k] /= (float) length;
}

/* Some consecutive descriptors differ by less than the rounding error of 16 bits. */
static Set
random_set (GRand *random, int count, int size)
{
  const Set set = { count, size, g_new (CuvKeypoint, count + 1),
    g_new (float, (gsize) (count + 1) * size) };

  for (int i = 0; i < count; i++) {
    set.points[i] = (CuvKeypoint){ .size = 20, .laplacian = i / 8 % 3 ? 1 : -1 };
    set.points[i].x = (float) g_rand_double_range (random, 0, SIDE);
    set.points[i].y = (float) g_rand_double_range (random, 0, SIDE);
    perturb (random, i % 8 > 4 ? descriptor_of (&set, i - 1) : NULL, 0.001, size,
        descriptor_of (&set, i));
  }
  return set;
}

static void
apply (const double *m, double x, double y, double *u, double *v)
{
  const double w = m[6] * x + m[7] * y + m[8];

  *u = (m[0] * x + m[1] * y + m[2]) / w;
  *v = (m[3] * x + m[4] * y + m[5]) / w;
}

/* Each reference descriptor resembles one of the frame's, but only one keypoint in `period` lies
 * where `motion` puts it. */
static Set
moved_set (GRand *random, const Set *frame, int count, const double *motion, int period)
{
  const Set set = random_set (random, count, frame->size);

  for (int i = 0; i < MIN (count, frame->count); i++) {
    double u, v;

    perturb (random, descriptor_of (frame, i), 0.002, set.size, descriptor_of (&set, i));
    apply (motion, frame->points[i].x, frame->points[i].y, &u, &v);
    if (i % period == 0) {
      set.points[i].x = (float) (u + g_rand_double_range (random, -0.2, 0.2));
      set.points[i].y = (float) (v + g_rand_double_range (random, -0.2, 0.2));
    }
  }
  return set;
}

static int
count_matches (const Set *frame, const Set *reference, double ratio)
{
  int matches = 0;

  for (int i = 0; i < frame->count; i++) {
    double nearest = INFINITY, second = INFINITY;
    for (int j = 0; j < reference->count; j++) {
      double squared = frame->points[i].laplacian == reference->points[j].laplacian ? 0 : INFINITY;
      for (int k = 0; k < frame->size && squared < second; k++)
        squared += pow ((double) descriptor_of (frame, i)[k] - descriptor_of (reference, j)[k], 2);
      second = fmin (second, fmax (nearest, squared));
      nearest = fmin (nearest, squared);
    }
    matches += second < INFINITY && nearest < ratio * ratio * second;
  }
  return matches;
}

/* Runs twice, and checks that the results agree with each other and with the flags. */
static CuvHomographyResult
estimate (const Set *frame, const Set *reference, CuvMotion motion)
{
  const CuvMatchParams matching = { 0.8f, false, 1, 1 };
  const CuvHomographyParams params = { motion, { 3 }, 10, CUV_DEFAULT_MOTION_LIMITS };
  g_autoptr (GPtrArray) blocks = g_ptr_array_new_with_free_func ((GDestroyNotify) cuv_block_free);
  g_autoptr (CuvBlock) flags =
      side_new_block (side, CUV_MEMORY_DEVICE, NULL, MAX (frame->count, 1));
  const CuvFeatures from = set_upload (frame, side, blocks),
                    to = set_upload (reference, side, blocks);
  CuvHomographyResult result[2];
  CuvPairs pairs;

  for (int run = 0; run < 2; run++)
    MUST (cuv_matcher_run (matcher, &from, &to, &matching, &pairs, &error)
        && cuv_homography_estimate (
            estimator, &pairs, &params, cuv_block_get_data (flags), &result[run], &error));
  g_assert_cmpmem (
      &result[0].matrix, sizeof result[0].matrix, &result[1].matrix, sizeof result[1].matrix);

  g_autofree guint8 *marks = block_read (flags, streams[side]);
  int inliers = 0;
  for (int i = 0; i < frame->count; i++)
    inliers += marks[i];
  g_assert_cmpint (inliers, ==, result[0].inliers);
  return result[0];
}

static const double motions[][9] = {
  [CUV_MOTION_TRANSLATION] = { 1, 0, 31.5, 0, 1, -12.25, 0, 0, 1 },
  [CUV_MOTION_SIMILARITY] = { -0.6, -0.9, 900, 0.9, -0.6, 200, 0, 0, 1 },
  [CUV_MOTION_AFFINE] = { 1.2, 0.3, -40, -0.1, 0.8, 25, 0, 0, 1 },
  [CUV_MOTION_HOMOGRAPHY] = { 0.9, 0.2, 30, -0.15, 1.1, 10, 2e-4, -1.5e-4, 1 },
};

static void
test_known_motions (void)
{
  static const int counts[][2] = { { 700, 450 }, { 333, 801 }, { 520, 520 }, { 600, 577 },
    { 1900, 1700 } };

  for (guint seed = 0; seed < G_N_ELEMENTS (counts); seed++) {
    const CuvMotion motion = MIN (seed, CUV_MOTION_HOMOGRAPHY);
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    g_auto (Set) frame = random_set (random, counts[seed][0], seed % 2 ? 128 : 64);
    g_auto (Set) reference = moved_set (random, &frame, counts[seed][1], motions[motion], 3);
    const CuvHomographyResult result = estimate (&frame, &reference, motion);

    g_assert_cmpint (result.matches, ==, count_matches (&frame, &reference, 0.8f));
    g_assert_true (result.valid);
    g_assert_cmpfloat (result.error, <, 0.25);
    for (int corner = 0; corner < 4; corner++) {
      const double x = corner & 1 ? SIDE : 0, y = corner & 2 ? SIDE : 0;
      double u, v, true_u, true_v;

      apply (result.matrix.m, x, y, &u, &v);
      apply (motions[motion], x, y, &true_u, &true_v);
      g_assert_cmpfloat (hypot (u - true_u, v - true_v), <, 0.25);
    }
  }
}

static void
test_nothing_to_find (void)
{
  static const double mirror[9] = { -1, 0, SIDE, 0, 1, 0, 0, 0, 1 },
                      collapse[9] = { 0.01, 0, 9, 0, 0.01, 9, 0, 0, 1 };
  static const struct {
    int frame, reference, period;
    const double *motion;
  } cases[] = {
    { 1, 0, 1, motions[0] },
    { 0, 9, 1, motions[0] },
    { 50, 1, 1, motions[0] },
    { 3, 3, 1, motions[0] },
    { 300, 300, 1000, motions[0] },
    { 300, 300, 1, mirror },
    { 300, 300, 1, collapse },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (i);
    g_auto (Set) frame = random_set (random, cases[i].frame, 64);
    g_auto (Set) reference =
        moved_set (random, &frame, cases[i].reference, cases[i].motion, cases[i].period);
    const CuvHomographyResult result = estimate (&frame, &reference, CUV_MOTION_HOMOGRAPHY);

    g_assert_false (result.valid);
    g_assert_cmpint (result.matches, ==, count_matches (&frame, &reference, 0.8f));
    g_assert_true (result.matrix.m[0] == 1 && result.matrix.m[2] == 0);
  }
}

static void
test_points_on_a_line (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_auto (Set) frame = random_set (random, 200, 64);

  for (int i = 0; i < frame.count; i++)
    frame.points[i].y = frame.points[i].x / 2 + frame.points[i].y / 400;
  g_auto (Set) reference = moved_set (random, &frame, frame.count, motions[0], 1);
  g_assert_false (estimate (&frame, &reference, CUV_MOTION_HOMOGRAPHY).valid);
  g_assert_true (estimate (&frame, &reference, CUV_MOTION_SIMILARITY).valid);
}

/* Applications can attach features of their own. */
static void
test_any_bits (void)
{
  for (int seed = 0; seed < 4; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    g_auto (Set) frame = random_set (random, 131, 64);
    g_auto (Set) reference = moved_set (random, &frame, 77, motions[0], 1);
    const Set *corrupted = seed % 2 ? &frame : &reference;
    const gsize size = corrupted->count * (seed < 2 ? sizeof (CuvKeypoint) : sizeof (float[64]));
    g_autofree guint8 *noise = random_bytes (random, size);

    memcpy (seed < 2 ? (void *) corrupted->points : corrupted->descriptors, noise, size);
    g_assert_false (estimate (&frame, &reference, seed).valid);
  }
}

int
main (int argc, char **argv)
{
  side = sides_init_named (&argc, &argv);
  matcher = cuv_matcher_new (streams[side]);
  estimator = cuv_homography_new (streams[side]);

  g_test_add_func ("/estimator/known-motions", test_known_motions);
  g_test_add_func ("/estimator/nothing-to-find", test_nothing_to_find);
  g_test_add_func ("/estimator/points-on-a-line", test_points_on_a_line);
  g_test_add_func ("/estimator/any-bits", test_any_bits);
  const int status = g_test_run ();
  cuv_homography_free (estimator);
  cuv_matcher_free (matcher);
  sides_close ();
  return status;
}
