/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/usage.h"

#include "tests/support/gpu.h"
#include "tests/support/suite.h"

#include <malloc.h>

static gint64
process_status (const char *key)
{
  g_autofree char *status = NULL;

  fail_unless (g_file_get_contents ("/proc/self/status", &status, NULL, NULL));
  const char *line = strstr (status, key);
  fail_unless (line, "/proc/self/status has no %s", key);
  return g_ascii_strtoll (line + strlen (key), NULL, 10);
}

Usage
usage_measure (void)
{
  malloc_trim (0);

  const struct mallinfo2 heap = mallinfo2 ();
  return (Usage){ .device = gpu_get_used_memory (),
    .resident = process_status ("VmRSS:") * 1024,
    .heap = (gint64) (heap.uordblks + heap.hblkhd),
    .threads = process_status ("Threads:") };
}

/* The allowances are for caches and idle pool threads. Resident memory varies by several MiB
 * anyway, which would hide a leak in the few rounds that the CPU runs. But the CPU back end has its
 * frames on the heap, which is counted to the byte. */
void
usage_assert_flat (Usage before, const char *what)
{
  Usage after = usage_measure ();

  g_print ("%s: device memory %+.1f MiB, resident %+.1f MiB, heap %+.2f MiB, threads %+d\n", what,
      (double) (after.device - before.device) / MIB,
      (double) (after.resident - before.resident) / MIB, (double) (after.heap - before.heap) / MIB,
      (int) (after.threads - before.threads));
  fail_if (after.device - before.device > 8 * MIB, "%s: device memory grows", what);
#ifndef __SANITIZE_ADDRESS__
  /* AddressSanitizer holds freed memory back, and finds leaks by itself. */
  fail_if (after.resident - before.resident > 16 * MIB, "%s: resident memory grows", what);
  fail_if (!suite_on_gpu () && after.heap - before.heap > MIB, "%s: the heap grows", what);
#endif
  fail_if (after.threads - before.threads > 3, "%s: threads pile up", what);
}
