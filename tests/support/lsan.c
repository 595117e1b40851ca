/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Delays LeakSanitizer's check until no thread is exiting. gst_deinit() tells idle pool
 * threads to end, and does not join them. The sanitizer forgets such a thread before the C library
 * has freed its thread-local data, and would report that data as leaked. */
#include <stdlib.h>
#include <string.h>

#include <glib.h>

#define PATIENCE (10 * G_TIME_SPAN_SECOND)

/* The calling thread is always one of them. */
static guint
count_awake_threads (void)
{
  g_autoptr (GDir) threads = g_dir_open ("/proc/self/task", 0, NULL);
  const char *thread;
  guint count = 0;

  while (threads && (thread = g_dir_read_name (threads))) {
    g_autofree char *path = g_build_filename ("/proc/self/task", thread, "status", NULL);
    g_autofree char *status = NULL;

    count += !g_file_get_contents (path, &status, NULL, NULL) || !strstr (status, "State:\tS");
  }
  return count;
}

static void
wait_for_threads (void)
{
  gint64 deadline = g_get_monotonic_time () + PATIENCE;

  /* One look can miss a thread that is woken while the others are read. */
  for (int quiet_looks = 0; quiet_looks < 3 && g_get_monotonic_time () < deadline;) {
    g_usleep (G_TIME_SPAN_MILLISECOND);
    quiet_looks = count_awake_threads () > 1 ? 0 : quiet_looks + 1;
  }
}

/* Handlers run in reverse order, which puts this one between gst_deinit() and the leak check. */
__attribute__ ((constructor)) static void
install (void)
{
  if (atexit (wait_for_threads) != 0)
    abort ();
}
