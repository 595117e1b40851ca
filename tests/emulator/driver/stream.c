/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Streams and events. Work runs as late as CUDA allows, so that a missing wait gives wrong data
 * every time instead of once in a while. */
#include "driver/driver.h"

#define MAX_QUEUED 1024

/* Polling must make progress, or a caller would poll for ever. */
#define QUERIES_UNTIL_READY 2

/* Reference counted: events and waits outlive the handle, and so does queued work. */
struct EmuStream {
  GQueue work;
  guint64 n_done;
  gboolean blocking;
  CUdevice device; /* only for a stream that has a handle */
  int n_queries;
};

/* The moment at which a stream has done its first `position` pieces of work. */
typedef struct {
  EmuStream *stream; /* NULL for an event that was never recorded */
  guint64 position;
} Point;

typedef struct {
  Point point;
  int n_queries;
} Event;

static GList *busy_streams; /* each holds a reference */

static EmuStream *
get_legacy_stream (void)
{
  static EmuStream *legacy;

  if (!legacy)
    legacy = g_rc_box_new0 (EmuStream);
  return legacy;
}

static EmuStream *
get_per_thread_stream (void)
{
  static GPrivate own = G_PRIVATE_INIT (NULL);
  static GPtrArray *all; /* work may outlive its thread */

  if (!g_private_get (&own)) {
    EmuStream *stream = g_rc_box_new0 (EmuStream);

    stream->blocking = TRUE;
    all = all ? all : g_ptr_array_new ();
    g_ptr_array_add (all, stream);
    g_private_set (&own, stream);
  }
  return g_private_get (&own);
}

EmuStream *
emu_stream_find (CUstream handle)
{
  if (handle == CU_STREAM_PER_THREAD)
    return get_per_thread_stream ();
  if (!handle || handle == CU_STREAM_LEGACY)
    return emu_capture_allows_legacy_stream () ? get_legacy_stream () : NULL;

  EmuStream *stream = emu_handle_find (EMU_STREAM, handle);

  return stream && stream->device == emu_context_get_current_device () ? stream : NULL;
}

gboolean
emu_stream_is_blocking (const EmuStream *stream)
{
  return stream->blocking;
}

static Point
get_end (EmuStream *stream)
{
  return (Point){ stream, stream->n_done + stream->work.length };
}

static gboolean
is_reached (Point point)
{
  return !point.stream || point.stream->n_done >= point.position;
}

static void
reach (Point point)
{
  EmuStream *stream = point.stream;

  if (is_reached (point))
    return;
  while (!is_reached (point)) {
    EmuWork *work = g_queue_pop_head (&stream->work);

    if (work->run && !emu_is_lost ())
      work->run (work->data);
    if (work->destroy)
      work->destroy (work->data);
    g_free (work);
    stream->n_done++;
  }
  if (g_queue_is_empty (&stream->work)) {
    busy_streams = g_list_remove (busy_streams, stream);
    g_rc_box_release (stream);
  }
}

void
emu_stream_finish (EmuStream *stream)
{
  reach (get_end (stream));
}

void
emu_stream_finish_all (void)
{
  while (busy_streams)
    emu_stream_finish (busy_streams->data);
}

static void
append (EmuStream *stream, EmuWork work)
{
  if (g_queue_is_empty (&stream->work))
    busy_streams = g_list_prepend (busy_streams, g_rc_box_acquire (stream));
  g_queue_push_tail (&stream->work, g_memdup2 (&work, sizeof work));
}

static void
run_wait (gpointer point)
{
  reach (*(Point *) point);
}

/* Also frees an Event, which starts with its Point. */
static void
free_point (gpointer data)
{
  Point *point = data;

  if (point->stream)
    g_rc_box_release (point->stream);
  g_free (point);
}

static void
append_wait (EmuStream *stream, Point point)
{
  if (is_reached (point))
    return;
  point.stream = g_rc_box_acquire (point.stream);
  append (stream, (EmuWork){ run_wait, g_memdup2 (&point, sizeof point), free_point });
}

void
emu_stream_queue (EmuStream *stream, EmuWorkFunc run, gpointer data, GDestroyNotify destroy)
{
  if (emu_capture_take (stream, (EmuWork){ run, data, destroy }))
    return;
  if (stream->blocking) {
    append_wait (stream, get_end (get_legacy_stream ()));
  } else if (stream == get_legacy_stream ()) {
    for (GList *l = busy_streams; l; l = l->next) {
      if (((EmuStream *) l->data)->blocking)
        append_wait (stream, get_end (l->data));
    }
  }
  append (stream, (EmuWork){ run, data, destroy });
  if (stream->work.length > MAX_QUEUED)
    reach ((Point){ stream, get_end (stream).position - MAX_QUEUED });
}

CUresult
cuStreamCreate (CUstream *handle, unsigned flags)
{
  EMU_ENTER (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (flags <= CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE);
  EmuStream *stream = g_rc_box_new0 (EmuStream);
  stream->blocking = flags != CU_STREAM_NON_BLOCKING;
  stream->device = emu_context_get_current_device ();
  *handle = emu_handle_add (EMU_STREAM, stream);
  return CUDA_SUCCESS;
}

CUresult
cuStreamDestroy (CUstream handle)
{
  EMU_ENTER_DESPITE_FAULT (EMU_NEEDS_CONTEXT);
  EmuStream *stream = emu_handle_take (EMU_STREAM, handle);
  EMU_REQUIRE (stream, CUDA_ERROR_INVALID_HANDLE);
  g_rc_box_release (stream);
  return call.fault;
}

/* A real wait that fails leaves no work running either. */
CUresult
cuStreamSynchronize (CUstream handle)
{
  EMU_ENTER_DESPITE_FAULT (EMU_NEEDS_CONTEXT);
  EmuStream *stream = emu_stream_find (handle);
  EMU_REQUIRE (stream, CUDA_ERROR_INVALID_HANDLE);
  emu_stream_queue (stream, NULL, NULL, NULL);
  emu_stream_finish (stream);
  return call.fault;
}

CUresult
cuStreamQuery (CUstream handle)
{
  EMU_ENTER (EMU_NEEDS_CONTEXT);
  EmuStream *stream = emu_stream_find (handle);
  EMU_REQUIRE (stream, CUDA_ERROR_INVALID_HANDLE);
  if (!is_reached (get_end (stream)) && ++stream->n_queries < QUERIES_UNTIL_READY)
    return CUDA_ERROR_NOT_READY;
  stream->n_queries = 0;
  emu_stream_queue (stream, NULL, NULL, NULL);
  emu_stream_finish (stream);
  return CUDA_SUCCESS;
}

CUresult
cuStreamWaitEvent (CUstream stream_handle, CUevent event_handle, unsigned flags)
{
  EMU_ENTER (EMU_NEEDS_CONTEXT);
  EmuStream *stream = emu_stream_find (stream_handle);
  Event *event = emu_handle_find (EMU_EVENT, event_handle);
  EMU_REQUIRE (stream && event, CUDA_ERROR_INVALID_HANDLE);
  EMU_REQUIRE (flags == 0, CUDA_ERROR_INVALID_VALUE);
  append_wait (stream, event->point);
  return CUDA_SUCCESS;
}

CUresult
cuEventCreate (CUevent *handle, unsigned flags)
{
  EMU_ENTER (EMU_NEEDS_CONTEXT);
  EMU_REQUIRE (
      !(flags & ~(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING)), CUDA_ERROR_INVALID_VALUE);
  *handle = emu_handle_add (EMU_EVENT, g_new0 (Event, 1));
  return CUDA_SUCCESS;
}

CUresult
cuEventDestroy (CUevent handle)
{
  EMU_ENTER_DESPITE_FAULT (EMU_NEEDS_CONTEXT);
  Event *event = emu_handle_take (EMU_EVENT, handle);
  EMU_REQUIRE (event, CUDA_ERROR_INVALID_HANDLE);
  free_point (event);
  return call.fault;
}

static void
record (Event *event, EmuStream *stream)
{
  emu_stream_queue (stream, NULL, NULL, NULL);
  if (event->point.stream)
    g_rc_box_release (event->point.stream);
  *event = (Event){ get_end (g_rc_box_acquire (stream)) };
}

CUresult
cuEventRecord (CUevent event_handle, CUstream stream_handle)
{
  EMU_ENTER (EMU_NEEDS_CONTEXT);
  EmuStream *stream = emu_stream_find (stream_handle);
  Event *event = emu_handle_find (EMU_EVENT, event_handle);
  EMU_REQUIRE (stream && event, CUDA_ERROR_INVALID_HANDLE);
  record (event, stream);
  return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12050
CUresult
cuCtxRecordEvent (CUcontext context, CUevent handle)
{
  EMU_ENTER (EMU_NEEDS_INIT);
  Event *event = emu_handle_find (EMU_EVENT, handle);
  EMU_REQUIRE (event && emu_context_get_device (context) >= 0, CUDA_ERROR_INVALID_HANDLE);
  EmuStream *join = g_rc_box_new0 (EmuStream);
  for (GList *l = busy_streams; l; l = l->next)
    append_wait (join, get_end (l->data));
  record (event, join);
  g_rc_box_release (join);
  return CUDA_SUCCESS;
}
#endif

CUresult
cuEventQuery (CUevent handle)
{
  EMU_ENTER (EMU_NEEDS_CONTEXT);
  Event *event = emu_handle_find (EMU_EVENT, handle);
  EMU_REQUIRE (event, CUDA_ERROR_INVALID_HANDLE);
  if (!is_reached (event->point) && ++event->n_queries < QUERIES_UNTIL_READY)
    return CUDA_ERROR_NOT_READY;
  reach (event->point);
  return CUDA_SUCCESS;
}

CUresult
cuEventSynchronize (CUevent handle)
{
  EMU_ENTER_DESPITE_FAULT (EMU_NEEDS_CONTEXT);
  Event *event = emu_handle_find (EMU_EVENT, handle);
  EMU_REQUIRE (event, CUDA_ERROR_INVALID_HANDLE);
  reach (event->point);
  return call.fault;
}

CUresult
cuCtxSynchronize (void)
{
  EMU_ENTER_DESPITE_FAULT (EMU_NEEDS_CONTEXT);
  emu_stream_finish_all ();
  return call.fault;
}
