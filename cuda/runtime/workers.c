/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Threads claim runs of blocks until none is left, so uneven blocks and busy cores even out. The
 * caller never waits for a worker to wake up, only for one that is in the middle of a run. */
#include "cuda/runtime/workers.h"

#include "cuda/runtime/interrupt.h"

/* A launch is cut into about this many runs for each thread. The limit on a run's length bounds the
 * time between two polls of the interrupt. */
#define RUNS_PER_THREAD 16
#define MAX_RUN_BLOCKS 32

/* It is reference-counted, because a worker may wake after the launch has ended. It then finds
 * nothing to claim, and does not touch the launch's arguments. */
typedef struct {
  CuvLaunch launch;
  guint run_blocks;

  GMutex lock;
  GCond idle;
  guint next, end; /* the blocks that no thread has claimed */
  guint running;   /* the threads that are in a run */
} Job;

static void
clear_job (gpointer data)
{
  Job *job = data;

  g_mutex_clear (&job->lock);
  g_cond_clear (&job->idle);
}

/* Claims one run and does it. Returns whether any blocks are still unclaimed. */
static gboolean
run_next_blocks (Job *job)
{
  const CuvLaunch *launch = &job->launch;

  g_mutex_lock (&job->lock);
  const guint first = job->next, end = MIN (first + job->run_blocks, job->end);
  job->next = end;
  job->running++;
  g_mutex_unlock (&job->lock);

  for (guint i = first; i < end; i++)
    launch->run_block (launch->args, (int) (i % launch->blocks_x), (int) (i / launch->blocks_x));

  g_mutex_lock (&job->lock);
  const gboolean has_more = job->next < job->end;
  if (--job->running == 0)
    g_cond_signal (&job->idle);
  g_mutex_unlock (&job->lock);
  return has_more;
}

static void
run_worker (gpointer job, gpointer user_data)
{
  while (run_next_blocks (job))
    continue;
  g_atomic_rc_box_release_full (job, clear_job);
}

/* All streams of the device share one pool, which grows to the most workers that a launch wanted.
 */
static void
wake_workers (CuvDevice *device, Job *job, int count)
{
  static GMutex lock;

  g_mutex_lock (&lock);
  if (!device->workers)
    device->workers = g_thread_pool_new (run_worker, NULL, count, TRUE, NULL);
  else if (g_thread_pool_get_max_threads (device->workers) < count)
    g_thread_pool_set_max_threads (device->workers, count, NULL);
  g_mutex_unlock (&lock);

  /* Jobs that are still queued count towards `count`, since further ones would start too late. */
  for (int i = (int) g_thread_pool_unprocessed (device->workers); i < count; i++)
    g_thread_pool_push (device->workers, g_atomic_rc_box_acquire (job), NULL);
}

/* Gives up the blocks that are not yet claimed, and waits for the others. */
static void
finish (Job *job)
{
  g_mutex_lock (&job->lock);
  job->next = job->end;
  while (job->running > 0)
    g_cond_wait (&job->idle, &job->lock);
  g_mutex_unlock (&job->lock);
  g_atomic_rc_box_release_full (job, clear_job);
}

gboolean
cuv_workers_run (CuvStream *stream, const CuvLaunch *launch, GError **error)
{
  const guint blocks = launch->blocks_x * launch->blocks_y;
  const guint threads = launch->blocks_overlap ? 1 : MIN (stream->cpu_threads, blocks);
  Job *job = g_atomic_rc_box_new0 (Job);
  gboolean ok;

  job->launch = *launch;
  job->run_blocks = CLAMP (blocks / (threads * RUNS_PER_THREAD), 1, MAX_RUN_BLOCKS);
  job->end = blocks;
  g_mutex_init (&job->lock);
  g_cond_init (&job->idle);
  if (threads > 1)
    wake_workers (stream->device, job, (int) threads - 1);

  do
    ok = cuv_stream_may_go_on (stream, error);
  while (ok && run_next_blocks (job));
  finish (job);
  return ok;
}
