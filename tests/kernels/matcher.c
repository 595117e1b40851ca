/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The matcher against one that measures every pair, on the back end that GST_CUDA_VISION_BACKEND
 * names. Each keypoint's x is its index, so a pair tells which neighbour was found. */
#include "cuda/features/match/neighbour.h"
#include "tests/kernels/feature-set.h"

#define RELATIVE_TOLERANCE 1e-5

static int side;
static CuvMatcher *matcher;

static const CuvMatchParams many_to_one = { 0.8f, false, 1, 1 }, one_to_one = { 0.8f, true, 1, 1 };

/* Makes a descriptor a unit vector about `distance` from `base`, or anywhere if that is NULL. */
static void
place (GRand *random, const Set *set, int index, const float *base, double distance)
{
  const double amount = distance * sqrt (3.0 / set->size);
  float *descriptor = descriptor_of (set, index);
  double squares = 0;

  for (int k = 0; k < set->size; k++) {
    descriptor[k] = (float) ((base ? base[k] : 0) + amount * g_rand_double_range (random, -1, 1));
    squares += (double) descriptor[k] * descriptor[k];
  }
  for (int k = 0; k < set->size; k++)
    descriptor[k] /= (float) sqrt (squares);
}

/* Makes a keypoint resemble another, and with a distance of 0 equal it. */
static void
imitate (GRand *random, const Set *set, int index, const Set *source, int original, double distance)
{
  set->points[index].laplacian = source->points[original].laplacian;
  if (distance > 0)
    place (random, set, index, descriptor_of (source, original), distance);
  else
    memmove (
        descriptor_of (set, index), descriptor_of (source, original), set->size * sizeof (float));
}

static Set
random_set (GRand *random, int count, int size, double dark_share)
{
  const Set set = { count, size, g_new0 (CuvKeypoint, count + 1),
    g_new0 (float, (gsize) (count + 1) * size) };

  for (int i = 0; i < count; i++) {
    set.points[i].x = (float) i;
    set.points[i].y = (float) g_rand_double_range (random, 0, 800);
    set.points[i].size = (float) g_rand_double_range (random, 9, 90);
    set.points[i].angle = (float) g_rand_double_range (random, 0, 360);
    set.points[i].laplacian = g_rand_double (random) < dark_share ? 1 : -1;
    place (random, &set, i, NULL, 1);
  }
  return set;
}

/* Two keypoints in three resemble one of the reference's, often the same one. */
static Set
similar_set (GRand *random, const Set *reference, int count)
{
  const Set set = random_set (random, count, reference->size, 0.5);

  for (int i = 0; i < count && reference->count > 0; i++) {
    const int original = g_rand_int_range (random, 0, reference->count);
    if (i % 3 < 2)
      imitate (
          random, &set, i, reference, original, pow (10, g_rand_double_range (random, -3, 0.3)));
  }
  return set;
}

static CuvNeighbour
measure (const Set *frame, int index, const Set *reference, int other)
{
  if (cuv_is_dark_blob (&frame->points[index]) != cuv_is_dark_blob (&reference->points[other]))
    return CUV_NO_NEIGHBOUR;
  return cuv_measure_neighbour (
      descriptor_of (frame, index), descriptor_of (reference, other), frame->size, other);
}

static CuvPair *
match_plainly (const Set *frame, const Set *reference, const CuvMatchParams *params)
{
  g_autofree CuvNeighbourPair *found = g_new (CuvNeighbourPair, frame->count);
  CuvPair *pairs = g_new0 (CuvPair, 2 * (gsize) frame->count);

  for (int i = 0; i < frame->count; i++) {
    found[i] = (CuvNeighbourPair){ CUV_NO_NEIGHBOUR, CUV_NO_NEIGHBOUR };
    for (int j = 0; j < reference->count; j++) {
      const CuvNeighbour neighbour = measure (frame, i, reference, j);
      found[i].second = MIN (found[i].second, MAX (found[i].nearest, neighbour));
      found[i].nearest = MIN (found[i].nearest, neighbour);
    }
  }
  for (int i = 0; i < frame->count; i++) {
    bool is_match = cuv_passes_ratio_test (found[i], params->max_ratio);

    /* With equal indices, neighbours compare as their distances do. */
    for (int j = 0; j < frame->count && params->one_to_one; j++) {
      if ((guint32) found[j].nearest == (guint32) found[i].nearest
          && cuv_passes_ratio_test (found[j], params->max_ratio)
          && (found[j].nearest < found[i].nearest
              || (found[j].nearest == found[i].nearest && j < i)))
        is_match = false;
    }
    for (int second = 0; second < 2; second++)
      pairs[2 * i + second] = cuv_make_pair (
          &frame->points[i], reference->points, found[i], second, is_match && !second, params);
  }
  return pairs;
}

static void *
from_device (const void *data, gsize size)
{
  return side_download (side, data, size, size, 1);
}

/* Runs twice, and checks that the results agree with each other and with the bits. */
static CuvPair *
match (const Set *frame, const Set *reference, const CuvMatchParams *params)
{
  g_autoptr (GPtrArray) blocks = g_ptr_array_new_with_free_func ((GDestroyNotify) cuv_block_free);
  const CuvFeatures from = set_upload (frame, side, blocks),
                    to = set_upload (reference, side, blocks);
  const gsize count = frame->count, size = count * 2 * sizeof (CuvPair), words = (count + 31) / 32;
  CuvPairs result;

  MUST (cuv_matcher_run (matcher, &from, &to, params, &result, &error));
  g_autofree CuvPair *earlier = from_device (result.pairs, size);
  MUST (cuv_matcher_run (matcher, &from, &to, params, &result, &error));
  CuvPair *pairs = from_device (result.pairs, size);
  g_autofree guint32 *bits = from_device (result.match_bits, words * sizeof *bits);

  g_assert_cmpint (result.count, ==, frame->count);
  g_assert_cmpmem (pairs, size, earlier, size);
  for (gsize i = 0; i < 32 * words; i++)
    g_assert_cmpint (
        bits[i / 32] >> i % 32 & 1, ==, i < count && cuv_pair_is_match (&pairs[2 * i]));
  return pairs;
}

static void
assert_near (float value, float expected)
{
  if (value != expected && !(isnan (value) && isnan (expected)))
    g_assert_cmpfloat (fabsf (value - expected), <=, RELATIVE_TOLERANCE * fabsf (expected));
}

static void
assert_same_keypoints (const CuvPair *pair, const CuvPair *expected)
{
  assert_near (pair->x, expected->x);
  assert_near (pair->y, expected->y);
  assert_near (pair->u, expected->u);
  assert_near (pair->v, expected->v);
  assert_near (pair->size_ratio, expected->size_ratio);
  assert_near (pair->rotation, expected->rotation);
}

static void
assert_same_pairs (const CuvPair *pairs, const CuvPair *expected, int count)
{
  for (int i = 0; i < count; i++) {
    assert_same_keypoints (&pairs[i], &expected[i]);
    assert_near (pairs[i].variance, expected[i].variance);
    assert_near (pairs[i].ratio, expected[i].ratio);
  }
}

static int
count_matches (const CuvPair *pairs, int keypoints)
{
  int matches = 0;

  for (int i = 0; i < 2 * keypoints; i++)
    matches += cuv_pair_is_match (&pairs[i]);
  return matches;
}

/* Returns the number of matches. */
static int
assert_exact (const Set *frame, const Set *reference, const CuvMatchParams *params)
{
  g_autofree CuvPair *pairs = match (frame, reference, params);
  g_autofree CuvPair *expected = match_plainly (frame, reference, params);

  assert_same_pairs (pairs, expected, 2 * frame->count);
  return count_matches (pairs, frame->count);
}

static void
test_counts (void)
{
  static const struct {
    int frame, reference;
    double dark_share;
  } cases[] = { { 1, 0, 0.5 }, { 5, 1, 0.5 }, { 1, 2, 1 }, { 33, 2, 0 }, { 31, 7, 0.5 },
    { 64, 8, 1 }, { 65, 9, 0 }, { 513, 17, 0.1 }, { 3, 4097, 0.5 }, { 257, 300, 0.9 } };

  for (guint seed = 0; seed < 2 * G_N_ELEMENTS (cases); seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    g_auto (Set) reference =
        random_set (random, cases[seed / 2].reference, 64 << seed % 2, cases[seed / 2].dark_share);
    g_auto (Set) frame = similar_set (random, &reference, cases[seed / 2].frame);
    const int matches =
        assert_exact (&frame, &reference, seed % 4 < 2 ? &one_to_one : &many_to_one);

    g_assert_cmpint (matches > 0, ==, reference.count >= 2);
  }
}

static void
test_parameters (gconstpointer size)
{
  const CuvMatchParams any_ratio = { 1, true, 16.0f / 11, 0.9f }, strict = { 0.3f, false, 0.5f, 2 };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_auto (Set) reference = random_set (random, 131, GPOINTER_TO_INT (size), 0.5);
  g_auto (Set) frame = similar_set (random, &reference, 301);
  const int unique = assert_exact (&frame, &reference, &one_to_one);
  const int all = assert_exact (&frame, &reference, &many_to_one);

  g_assert_cmpint (unique, >, 80);
  g_assert_cmpint (all, >, reference.count);
  g_assert_cmpint (assert_exact (&frame, &reference, &any_ratio), >, unique);
  g_assert_cmpint (assert_exact (&frame, &reference, &strict), <, all);
}

/* Equal descriptors, and ones closer together than 16 bits can tell, in both sets. */
static void
test_ties (gconstpointer size)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  g_auto (Set) reference = random_set (random, 600, GPOINTER_TO_INT (size), 0.3);

  for (int i = 200; i < reference.count; i++)
    imitate (random, &reference, i, &reference, i % 100, i % 2 ? 0 : 2e-4);

  g_auto (Set) frame = similar_set (random, &reference, 150);
  for (int i = 0; i < frame.count; i++) {
    if (i >= 100)
      imitate (random, &frame, i, &frame, i - 100, 0);
    else if (i % 2)
      imitate (random, &frame, i, &reference, 2 * i + i / 2 % 2, i % 3 ? 0 : 1e-5);
  }
  g_assert_cmpint (assert_exact (&frame, &reference, &one_to_one), >, 30);
}

/* The result is exact while equal descriptors fit a shortlist. One more makes it crowded. */
static void
test_limit (gconstpointer size)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (3);
  g_auto (Set) reference = random_set (random, 700, GPOINTER_TO_INT (size), 1);
  g_auto (Set) frame = random_set (random, 1, reference.size, 1);

  for (int i = 1; i < CUV_MAX_CANDIDATES; i++)
    imitate (random, &reference, 10 * i, &reference, 0, 0);
  imitate (random, &frame, 0, &reference, 0, 0.1);
  g_assert_cmpint (assert_exact (&frame, &reference, &many_to_one), ==, 0);

  imitate (random, &reference, 1, &reference, 0, 0);
  g_autofree CuvPair *pairs = match (&frame, &reference, &many_to_one);
  assert_near (pairs[0].u, side == GPU ? NAN : 0);
  assert_near (pairs[1].u, side == GPU ? NAN : 1);
  g_assert_cmpint (count_matches (pairs, 1), ==, 0);
}

/* The rule of match.h for a keypoint without a second pair. */
static void
assert_crowded (
    const Set *frame, int index, const Set *reference, const CuvPair *pair, const CuvPair *exact)
{
  const float nearest =
      cuv_neighbour_distance (measure (frame, index, reference, (int) exact[0].u));
  const float second = cuv_neighbour_distance (measure (frame, index, reference, (int) exact[1].u));
  const float error = MIN (0.004f + 0.0003f / second, 0.03f);
  int candidates = 0;

  for (int j = 0; j < reference->count; j++)
    candidates += cuv_neighbour_distance (measure (frame, index, reference, j)) <= second + error;
  g_assert_cmpint (candidates, >, CUV_MAX_CANDIDATES);
  if (!isnan (pair->u))
    assert_same_keypoints (pair, exact);
  g_assert_cmpfloat (pair->ratio, >=, exact->ratio);
  if (nearest < many_to_one.max_ratio * (second - error))
    g_assert_true (cuv_pair_is_match (pair));
}

/* A pattern of four motifs whose copies differ by various amounts, with a few descriptors that
 * stand out by various amounts. */
static void
test_repeating (gconstpointer size)
{
  static const double spreads[] = { 0, 1e-4, 3e-3, 0.03 };
  g_autoptr (GRand) random = g_rand_new_with_seed (4);
  g_auto (Set) reference = random_set (random, 701, GPOINTER_TO_INT (size), 0.5);
  const int flaws = 64;

  for (int i = 4; i < reference.count; i++)
    imitate (random, &reference, i, &reference, i % 4, i < flaws ? 0.0001 * i * i : spreads[i % 4]);

  g_auto (Set) frame = similar_set (random, &reference, 259);
  for (int i = 0; i < 2 * flaws; i++)
    imitate (random, &frame, i, &reference, i % flaws, i < flaws ? 0.002 : 0.05);

  g_autofree CuvPair *pairs = match (&frame, &reference, &many_to_one);
  g_autofree CuvPair *exact = match_plainly (&frame, &reference, &many_to_one);
  int crowded = 0, crowded_matches = 0;
  for (gsize i = 0; i < (gsize) frame.count; i++) {
    if (isnan (pairs[2 * i + 1].u) && !isnan (exact[2 * i + 1].u)) {
      assert_crowded (&frame, (int) i, &reference, &pairs[2 * i], &exact[2 * i]);
      crowded++;
      crowded_matches += cuv_pair_is_match (&pairs[2 * i]);
    } else {
      assert_same_pairs (&pairs[2 * i], &exact[2 * i], 2);
    }
  }
  g_assert_cmpint (crowded > 100, ==, side == GPU);
  g_assert_cmpint (crowded_matches > 30, ==, side == GPU);

  /* One to one, each keypoint of the reference that had matches keeps one. */
  g_autofree CuvPair *unique = match (&frame, &reference, &one_to_one);
  for (int j = 0; j < reference.count; j++) {
    int before = 0, after = 0;
    for (int i = 0; i < 2 * frame.count; i++) {
      before += pairs[i].u == (float) j && cuv_pair_is_match (&pairs[i]);
      after += unique[i].u == (float) j && cuv_pair_is_match (&unique[i]);
    }
    g_assert_cmpint (after, ==, MIN (before, 1));
  }
}

/* A descriptor that is not finite is never paired. Short descriptors are matched like any other. */
static void
test_odd_numbers (gconstpointer size)
{
  static const float numbers[] = { NAN, -NAN, INFINITY, -INFINITY, 1e30f, 0, 1e-40f };
  g_autoptr (GRand) random = g_rand_new_with_seed (5);
  g_auto (Set) reference = random_set (random, 203, GPOINTER_TO_INT (size), 0.5);

  for (int i = 0; i < 20; i++) {
    for (int k = 0; k < reference.size; k++)
      descriptor_of (&reference, i)[k] *= (float) i / 20;
  }

  g_auto (Set) frame = similar_set (random, &reference, 131);
  for (int i = 0; i < 56; i++) {
    const Set *set = i % 2 ? &frame : &reference;
    descriptor_of (set, 2 * i + 1)[i] = numbers[i % G_N_ELEMENTS (numbers)];
    set->points[i].size = numbers[i % G_N_ELEMENTS (numbers)] * (i % 7 < 6);
  }
  g_assert_cmpint (assert_exact (&frame, &reference, &one_to_one), >, 30);
}

/* Descriptors longer than 1 and random bits give the same bytes each time, and on the CPU the
 * exact result. */
static void
test_any_bits (gconstpointer size)
{
  for (int seed = 0; seed < 3; seed++) {
    g_autoptr (GRand) random = g_rand_new_with_seed (seed);
    g_auto (Set) reference = random_set (random, 77, GPOINTER_TO_INT (size), 0.5);
    g_auto (Set) frame = similar_set (random, &reference, 70);
    const float length = seed == 0 ? 1.97f : 512;

    for (int i = 0; i < 60 * frame.size; i++) {
      frame.descriptors[i] *= length * (i / frame.size % 3 ? 1 : 1.01f);
      reference.descriptors[i] *= length;
    }
    if (seed == 2) {
      g_autofree guint8 *noise = random_bytes (random, sizeof (float[2000]));
      memcpy (frame.descriptors, noise, sizeof (float[1000]));
      memcpy (reference.descriptors, noise, sizeof (float[2000]));
    }
    if (side == GPU)
      g_free (match (&frame, &reference, &one_to_one));
    else
      assert_exact (&frame, &reference, &one_to_one);
  }
}

static void
add_for_size (const char *name, GTestDataFunc test, int size)
{
  g_autofree char *path = g_strdup_printf ("/matcher/%s/%d", name, size);

  g_test_add_data_func (path, GINT_TO_POINTER (size), test);
}

/* Those of the detectors. */
static void
add_for_each_size (const char *name, GTestDataFunc test)
{
  add_for_size (name, test, 64);
  add_for_size (name, test, 128);
}

int
main (int argc, char **argv)
{
  side = sides_init_named (&argc, &argv);
  matcher = cuv_matcher_new (streams[side]);

  g_test_add_func ("/matcher/counts", test_counts);
  add_for_each_size ("parameters", test_parameters);
  add_for_each_size ("ties", test_ties);
  add_for_each_size ("limit", test_limit);
  add_for_each_size ("repeating", test_repeating);
  add_for_each_size ("odd-numbers", test_odd_numbers);
  add_for_each_size ("any-bits", test_any_bits);
  for (int size = 32; size <= 256; size += 32) {
    if (size != 64 && size != 128)
      add_for_size ("parameters", test_parameters, size);
  }
  add_for_size ("ties", test_ties, 256);
  add_for_size ("odd-numbers", test_odd_numbers, 96);
  const int status = g_test_run ();
  cuv_matcher_free (matcher);
  sides_close ();
  return status;
}
