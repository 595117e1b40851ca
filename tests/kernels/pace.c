/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The choice between spinning and sleeping, and uploads and waits with one thread and with many. */
#include "cuda/runtime/copy.h"
#include "cuda/runtime/pace.h"
#include "tests/kernels/sides.h"

#define CROWD 8
#define MILLISECOND G_TIME_SPAN_MILLISECOND

/* Two planes that are large enough for the staging threads, and end in part of a band. */
#define ROW_BYTES ((gsize) 1917)
#define SRC_PITCH ((gsize) 1931)
#define DST_PITCH ((gsize) 2048)
#define FIRST_ROWS 701
#define ROWS 1052
#define PADDING 0x5a

static void
test_only_short_and_lone_waits_spin (void)
{
  g_assert_cmpint (cuv_pace_choose_sleep (MILLISECOND, 1), ==, 0);
  g_assert_cmpint (cuv_pace_choose_sleep (MILLISECOND, 2), ==, 0);
  g_assert_cmpint (cuv_pace_choose_sleep (0, 3), >, 0);

  for (gint64 waited = 3 * MILLISECOND; waited < G_TIME_SPAN_MINUTE; waited *= 2) {
    g_assert_cmpint (cuv_pace_choose_sleep (waited, 1), >, 0);
    g_assert_cmpint (cuv_pace_choose_sleep (waited, 1), <=, MIN (waited / 20, 2 * MILLISECOND));
  }
}

static void
test_a_larger_crowd_polls_less_often (void)
{
  g_assert_cmpint (cuv_pace_choose_sleep (0, 40), >=, 10 * cuv_pace_choose_sleep (0, 4));
  g_assert_cmpint (cuv_pace_choose_sleep (0, 10000), <=, 2 * MILLISECOND);
}

static void
test_upload (gconstpointer others)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autofree guint8 *sent = random_bytes (random, ROWS * SRC_PITCH);
  g_autoptr (CuvBlock) block = side_new_block (GPU, CUV_MEMORY_DEVICE, NULL, ROWS * DST_PITCH);
  guint8 *dst = cuv_block_get_data (block);
  const CuvPlaneCopy planes[] = {
    { dst, sent, DST_PITCH, SRC_PITCH, ROW_BYTES, FIRST_ROWS },
    { dst + FIRST_ROWS * DST_PITCH, sent + FIRST_ROWS * SRC_PITCH, DST_PITCH, SRC_PITCH, ROW_BYTES,
        ROWS - FIRST_ROWS },
  };
  CuvPace crowd[CROWD];

  for (int i = 0; i < GPOINTER_TO_INT (others); i++)
    crowd[i] = cuv_pace_begin ();
  g_assert_cmpint (cuv_pace_is_crowded (), ==, others != NULL);
  MUST (cuv_copy (streams[GPU], CUV_COPY_UPLOAD_PAGEABLE, planes, G_N_ELEMENTS (planes), &error));
  g_autofree guint8 *found = block_read (block, streams[GPU]);
  for (int i = 0; i < GPOINTER_TO_INT (others); i++)
    cuv_pace_end (&crowd[i]);
  g_assert_false (cuv_pace_is_crowded ());

  for (int y = 0; y < ROWS; y++) {
    g_assert_cmpmem (found + y * DST_PITCH, ROW_BYTES, sent + y * SRC_PITCH, ROW_BYTES);
    for (gsize x = ROW_BYTES; x < DST_PITCH; x++)
      g_assert_cmpint (found[y * DST_PITCH + x], ==, PADDING);
  }
}

int
main (int argc, char **argv)
{
  sides_init (&argc, &argv);
  g_test_add_func ("/pace/spin", test_only_short_and_lone_waits_spin);
  g_test_add_func ("/pace/polls", test_a_larger_crowd_polls_less_often);
  g_test_add_data_func ("/pace/upload/alone", NULL, test_upload);
  g_test_add_data_func ("/pace/upload/crowded", GINT_TO_POINTER (CROWD), test_upload);
  return sides_run ();
}
