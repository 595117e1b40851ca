/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GLib's locks are futexes and GStreamer's counts are atomics, in libraries that were not built
 * for ThreadSanitizer. These wrappers interpose the real functions, and declare their
 * happens-before order to it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <gst/gst.h>
#include <sanitizer/tsan_interface.h>

#define REAL(name)                                           \
  __extension__({                                            \
    static void *found;                                      \
    void *real = __atomic_load_n (&found, __ATOMIC_RELAXED); \
    if (!real) {                                             \
      real = dlsym (RTLD_NEXT, #name);                       \
      __atomic_store_n (&found, real, __ATOMIC_RELAXED);     \
    }                                                        \
    (__typeof__ (&(name))) real;                             \
  })

const char *__tsan_default_options (void);
const char *__tsan_default_suppressions (void);

const char *
__tsan_default_options (void)
{
  return "halt_on_error=1 detect_deadlocks=0";
}

/* What the libraries do to their own memory cannot be judged. Nor can the freeing of a detached
 * thread's thread-local variables: glibc leaves that to another thread, once the kernel has told it
 * that the first is gone, and the sanitizer does not see that signal. */
const char *
__tsan_default_suppressions (void)
{
  return "called_from_lib:libglib-2.0.so\n"
         "called_from_lib:libgstreamer-1.0.so\n"
         "race:_dl_deallocate_tls\n";
}

void
g_mutex_lock (GMutex *mutex)
{
  REAL (g_mutex_lock) (mutex);
  __tsan_acquire (mutex);
}

void
g_mutex_unlock (GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_mutex_unlock) (mutex);
}

void
g_rec_mutex_lock (GRecMutex *mutex)
{
  REAL (g_rec_mutex_lock) (mutex);
  __tsan_acquire (mutex);
}

void
g_rec_mutex_unlock (GRecMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_rec_mutex_unlock) (mutex);
}

void
g_cond_wait (GCond *cond, GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_cond_wait) (cond, mutex);
  __tsan_acquire (mutex);
}

gboolean
g_cond_wait_until (GCond *cond, GMutex *mutex, gint64 end_time)
{
  __tsan_release (mutex);
  gboolean signalled = REAL (g_cond_wait_until) (cond, mutex, end_time);
  __tsan_acquire (mutex);
  return signalled;
}

/* A job of a thread pool comes after the push that queued it. */
typedef struct {
  GFunc func;
  gpointer user_data;
} PoolFunc;

static void
run_job (gpointer job, gpointer pool_func)
{
  __tsan_acquire (pool_func);
  ((PoolFunc *) pool_func)->func (job, ((PoolFunc *) pool_func)->user_data);
}

/* The PoolFunc is never freed, since jobs may outlast g_thread_pool_free(). */
GThreadPool *
g_thread_pool_new (
    GFunc func, gpointer user_data, gint max_threads, gboolean exclusive, GError **error)
{
  PoolFunc *pool_func = g_new (PoolFunc, 1);

  *pool_func = (PoolFunc){ func, user_data };
  return REAL (g_thread_pool_new) (run_job, pool_func, max_threads, exclusive, error);
}

gboolean
g_thread_pool_push (GThreadPool *pool, gpointer job, GError **error)
{
  __tsan_release (pool->user_data);
  return REAL (g_thread_pool_push) (pool, job, error);
}

/* The last owner of a box clears it after all that the other owners did. */
static __thread GDestroyNotify pending_clear;

static void
clear_box (gpointer box)
{
  __tsan_acquire (box);
  if (pending_clear)
    pending_clear (box);
}

void
g_atomic_rc_box_release_full (gpointer box, GDestroyNotify clear)
{
  __tsan_release (box);
  pending_clear = clear;
  REAL (g_atomic_rc_box_release_full) (box, clear_box);
}
