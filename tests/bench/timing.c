/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Clocks and statistics. The device's context is current in the main thread. */
#include <gmodule.h>
#include <stdlib.h>

#include "tests/bench/bench.h"

#define RUNS 9
#define CALLS_PER_RUN 100
#define SPIN_CYCLES 6000000
#define COPY_THREADS 256

extern const unsigned long long bench_fatbin[];

static int
compare_doubles (const void *a, const void *b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

double
percentile (double *values, int count, double share)
{
  qsort (values, count, sizeof *values, compare_doubles);
  return values[MIN ((int) (share * count), count - 1)];
}

double
now_us (void)
{
  return (double) gst_util_get_timestamp () / 1000;
}

static void
launch (Bench *bench, const char *name, guint blocks, guint threads, void **arguments)
{
  static CUlibrary library;
  CUkernel kernel;

  if (!library)
    MUST (
        CUV_CALL (&error, cuLibraryLoadData, &library, bench_fatbin, NULL, NULL, 0, NULL, NULL, 0));
  MUST (CUV_CALL (&error, cuLibraryGetKernel, &kernel, library, name));
  MUST (CUV_CALL (&error, cuLaunchKernel, (CUfunction) kernel, blocks, 1, 1, threads, 1, 1, 0,
      bench->stream->handle, arguments, NULL));
}

void
queue_copy (Bench *bench, CuvBlock *to, CuvBlock *from)
{
  guint8 *dst = cuv_block_get_data (to), *src = cuv_block_get_data (from);
  guint32 count = cuv_block_get_size (to) / 16;
  void *arguments[] = { &dst, &src, &count };

  launch (bench, "bench_copy", (count + COPY_THREADS - 1) / COPY_THREADS, COPY_THREADS, arguments);
}

double
time_on_device (Bench *bench, Work work, gpointer data)
{
  __typeof__ (cuEventElapsedTime) *elapsed = find_in_driver (G_STRINGIFY (cuEventElapsedTime));
  long long cycles = SPIN_CYCLES;
  void *arguments[] = { &cycles };
  double times[RUNS];
  CUevent start, end;
  int index = 0;

  MUST (CUV_CALL (&error, cuEventCreate, &start, 0) && CUV_CALL (&error, cuEventCreate, &end, 0));
  work (bench, index++, data);
  for (int run = 0; run < RUNS; run++) {
    float milliseconds;

    launch (bench, "bench_spin", 1, 1, arguments);
    MUST (CUV_CALL (&error, cuEventRecord, start, bench->stream->handle));
    for (int i = 0; i < CALLS_PER_RUN; i++)
      work (bench, index++, data);
    MUST (CUV_CALL (&error, cuEventRecord, end, bench->stream->handle));
    MUST (CUV_CALL (&error, cuEventSynchronize, end));
    MUST (cuv_driver_check (elapsed (&milliseconds, start, end), "cuEventElapsedTime", &error));
    times[run] = 1000.0 * milliseconds / CALLS_PER_RUN;
  }
  MUST (CUV_CALL (&error, cuEventDestroy, start) && CUV_CALL (&error, cuEventDestroy, end));
  return percentile (times, RUNS, 0.5);
}

gpointer
find_in_driver (const char *symbol)
{
  GModule *module = g_module_open ("libcuda.so.1", G_MODULE_BIND_LAZY);
  gpointer function = NULL;

  MUST (module && g_module_symbol (module, symbol, &function));
  g_module_close (module);
  return function;
}

double
count_used_mib (void)
{
  __typeof__ (cuMemGetInfo) *get_info = find_in_driver (G_STRINGIFY (cuMemGetInfo));
  size_t available, total;

  MUST (cuv_driver_check (get_info (&available, &total), "cuMemGetInfo", &error));
  return (double) (total - available) / (1 << 20);
}
