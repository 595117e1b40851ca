/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/pace.h"

/* A pipeline with a queue has one thread that uploads and one that downloads. */
#define MAX_UNCROWDED 2

/* All times are in microseconds. After a longer wait, the latency of waking up is negligible. */
#define MAX_SPIN 2000

/* A sleep lasts this long for each waiting thread, which bounds the total rate of polls. */
#define SLEEP_PER_THREAD 25

/* Back-off: a sleep also lasts at least the time waited so far, divided by this. */
#define WAITED_PER_SLEEP 32
#define MAX_SLEEP 2000

/* The longest that a stream yields to exclusive calls, which is well within a live frame's time. */
#define MAX_YIELD 10000
#define YIELD_INTERVAL 250

static gint n_exclusive; /* atomic */
static gint crowd;       /* atomic; counts the threads of all devices, since they share the cores */

CuvPace
cuv_pace_begin (void)
{
  g_atomic_int_inc (&crowd);
  return (CuvPace){ g_get_monotonic_time () };
}

void
cuv_pace_end (CuvPace *pace)
{
  g_atomic_int_add (&crowd, -1);
}

gboolean
cuv_pace_is_crowded (void)
{
  return g_atomic_int_get (&crowd) > MAX_UNCROWDED;
}

gint64
cuv_pace_choose_sleep (gint64 waited, int threads)
{
  if (threads <= MAX_UNCROWDED && waited < MAX_SPIN)
    return 0;

  const gint64 sleep = MAX ((gint64) threads * SLEEP_PER_THREAD, waited / WAITED_PER_SLEEP);
  return MIN (sleep, MAX_SLEEP);
}

void
cuv_pace_pause (const CuvPace *pace)
{
  const gint64 sleep =
      cuv_pace_choose_sleep (g_get_monotonic_time () - pace->since, g_atomic_int_get (&crowd));

  if (sleep > 0)
    g_usleep (sleep);
}

CuvExclusive
cuv_pace_begin_exclusive (void)
{
  g_atomic_int_inc (&n_exclusive);
  return TRUE;
}

void
cuv_pace_end_exclusive (CuvExclusive *exclusive)
{
  g_atomic_int_add (&n_exclusive, -1);
}

void
cuv_pace_yield_to_exclusive (void)
{
  const gint64 deadline = g_get_monotonic_time () + MAX_YIELD;

  while (g_atomic_int_get (&n_exclusive) > 0 && g_get_monotonic_time () < deadline)
    g_usleep (YIELD_INTERVAL);
}
