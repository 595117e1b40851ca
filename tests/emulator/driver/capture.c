/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The capture of a stream's work into a graph, and the calls that a capture forbids. There is at
 * most one capture at a time, in the global mode and on one stream. */
#include "driver/driver.h"

#include <pthread.h>

/* CUDA does not list its "potentially unsafe" calls. These are all that allocate, free, load or
 * wait, which errs on the strict side. */
static const char *const unsafe_calls[] = { "cuDevicePrimaryCtxRelease", "cuDevicePrimaryCtxRetain",
  "cuEventQuery", "cuEventSynchronize", "cuKernelGetFunction", "cuLibraryGetKernel",
  "cuLibraryLoadData", "cuLibraryUnload", "cuMemAlloc", "cuMemFree", "cuMemFreeHost",
  "cuMemHostAlloc", "cuStreamQuery", "cuStreamSynchronize", "cuTexObjectCreate",
  "cuTexObjectDestroy", NULL };

/* These include the capturing stream, so no mode allows them. */
static const char *const conflicting_calls[] = { "cuCtxRecordEvent", "cuCtxSynchronize", NULL };

static struct {
  EmuStream *stream; /* NULL while nothing is captured */
  pthread_t thread;
  GPtrArray *graph;
  gboolean is_invalidated;
} capture;

static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static gboolean
invalidate_if (gboolean is_forbidden)
{
  capture.is_invalidated |= is_forbidden;
  return is_forbidden;
}

gboolean
emu_capture_allows_call (const char *function)
{
  if (!capture.stream)
    return TRUE;

  const gboolean is_restricted = thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL
      || (thread_mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
          && pthread_equal (capture.thread, pthread_self ()));

  return !invalidate_if (g_strv_contains (conflicting_calls, function)
      || (is_restricted && g_strv_contains (unsafe_calls, function)));
}

gboolean
emu_capture_allows_legacy_stream (void)
{
  return !invalidate_if (capture.stream && emu_stream_is_blocking (capture.stream));
}

gboolean
emu_capture_take (EmuStream *stream, EmuWork work)
{
  if (stream != capture.stream)
    return FALSE;
  emu_graph_add (capture.graph, work);
  return TRUE;
}

CUresult
cuThreadExchangeStreamCaptureMode (CUstreamCaptureMode *mode)
{
  const CUstreamCaptureMode previous = thread_mode;

  thread_mode = *mode;
  *mode = previous;
  return CUDA_SUCCESS;
}

CUresult
cuStreamBeginCapture (CUstream handle, CUstreamCaptureMode mode)
{
  EMU_ENTER (EMU_NEEDS_CONTEXT);
  EmuStream *stream = emu_handle_find (EMU_STREAM, handle);
  EMU_REQUIRE (stream, CUDA_ERROR_INVALID_HANDLE);
  EMU_REQUIRE (!capture.stream && mode == CU_STREAM_CAPTURE_MODE_GLOBAL, CUDA_ERROR_NOT_SUPPORTED);
  capture.stream = stream;
  capture.thread = pthread_self ();
  capture.graph = emu_graph_new ();
  capture.is_invalidated = FALSE;
  return CUDA_SUCCESS;
}

CUresult
cuStreamEndCapture (CUstream handle, CUgraph *graph)
{
  EMU_ENTER (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (capture.stream && capture.stream == emu_handle_find (EMU_STREAM, handle)
          && pthread_equal (capture.thread, pthread_self ()),
      CUDA_ERROR_ILLEGAL_STATE);
  g_autoptr (GPtrArray) captured = g_steal_pointer (&capture.graph);

  capture.stream = NULL;
  *graph = capture.is_invalidated ? NULL : emu_handle_add (EMU_GRAPH, g_steal_pointer (&captured));
  return *graph ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}
