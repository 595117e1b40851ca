/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/timeline.h"

#include <stdatomic.h>

#include "cuda/runtime/pace.h"

#define HALF (CUV_TIMELINE_EVENTS / 2)

/* Marks on borrowed streams are in no order, so each takes a timeline of one event. */
struct CuvTimeline {
  CuvDevice *device;
  guint64 recorded;        /* the latest position; only for the thread that holds the timeline */
  _Atomic guint64 reached; /* all work up to this position is known to be done */

  /* Position p has event p % ring_size. A stream's ring is followed by its event for hand-overs. */
  guint ring_size, n_events;
  gpointer events[];
};

static GMutex idle_lock; /* guards the idle timelines of all devices */

static CuvTimeline *
timeline_new (CuvDevice *device, guint ring_size, guint n_events, GError **error)
{
  g_autofree CuvTimeline *self = g_malloc0 (sizeof *self + n_events * sizeof (gpointer));

  self->device = device;
  self->ring_size = ring_size;
  self->n_events = n_events;
  /* Starting at ring_size makes the first pass over the ring like any later one. */
  self->reached = self->recorded = ring_size;
  return device->backend->events_new (device, self->events, n_events, error)
      ? g_steal_pointer (&self)
      : NULL;
}

static void
timeline_free (gpointer data)
{
  CuvTimeline *self = data;

  self->device->backend->events_free (self->device, self->events, self->n_events);
  g_free (self);
}

static CuvTimeline *
pop_idle (GQueue *idle, guint *n_left)
{
  g_mutex_lock (&idle_lock);
  CuvTimeline *timeline = g_queue_pop_head (idle);
  if (n_left)
    *n_left = MIN (*n_left - 1, idle->length);
  g_mutex_unlock (&idle_lock);
  return timeline;
}

static void
push_idle (GQueue *idle, CuvTimeline *timeline)
{
  g_mutex_lock (&idle_lock);
  g_queue_push_tail (idle, timeline);
  g_mutex_unlock (&idle_lock);
}

gboolean
cuv_timeline_attach (CuvStream *stream, GError **error)
{
  CuvDevice *device = stream->device;

  if (!device->backend->is_cuda)
    return TRUE;
  stream->timeline = pop_idle (&device->idle_rings, NULL);
  if (!stream->timeline)
    stream->timeline = timeline_new (device, CUV_TIMELINE_EVENTS, CUV_TIMELINE_EVENTS + 1, error);
  return stream->timeline != NULL;
}

void
cuv_timeline_detach (CuvStream *stream)
{
  if (!stream->timeline)
    return;
  stream->timeline->reached = stream->timeline->recorded;
  push_idle (&stream->device->idle_rings, g_steal_pointer (&stream->timeline));
}

void
cuv_timeline_free_all (CuvDevice *device)
{
  g_queue_clear_full (&device->idle_rings, timeline_free);
  g_queue_clear_full (&device->idle_singles, timeline_free);
}

/* Another thread may record this event again at any time. That happens only once the mark is
 * reached, so at worst a waiter also waits for later work. */
static gpointer
get_event (CuvMark mark)
{
  return mark.timeline->events[mark.position % mark.timeline->ring_size];
}

static gboolean
is_reached (CuvMark mark)
{
  return !mark.timeline || mark.timeline->reached >= mark.position;
}

/* Asks the driver, and remembers if the mark is reached. */
static gboolean
poll_mark (CuvMark mark, GError **error)
{
  CuvTimeline *self = mark.timeline;
  guint64 known = self->reached;
  gboolean done = FALSE;

  if (known < mark.position
      && !self->device->backend->event_query (self->device, get_event (mark), &done, error))
    return FALSE;
  while (done && known < mark.position
      && !atomic_compare_exchange_weak (&self->reached, &known, mark.position))
    continue;
  return TRUE;
}

gboolean
cuv_mark_wait (CuvMark mark, GError **error)
{
  if (is_reached (mark))
    return TRUE;

  g_auto (CuvPace) pace = cuv_pace_begin ();

  while (poll_mark (mark, error)) {
    if (is_reached (mark))
      return TRUE;
    cuv_pace_pause (&pace);
  }
  return FALSE;
}

gboolean
cuv_mark_order (CuvMark mark, CuvStream *stream, GError **error)
{
  if (is_reached (mark) || mark.timeline == stream->timeline)
    return TRUE;
  if (stream->handle == CUV_ALL_STREAMS)
    return cuv_mark_wait (mark, error);
  return stream->device->backend->stream_wait_event (stream, get_event (mark), error);
}

static gboolean
record_next (CuvTimeline *self, CuvStream *stream, CuvMark *mark, GError **error)
{
  *mark = (CuvMark){ self, self->recorded + 1 };
  if (!self->device->backend->event_record (stream, get_event (*mark), error))
    return FALSE;
  self->recorded++;
  return TRUE;
}

/* Reuses the oldest event that has completed, so there are only as many as were ever pending. */
static CuvTimeline *
take_single (CuvDevice *device, GError **error)
{
  guint n_left = G_MAXUINT;
  CuvTimeline *self;

  while (n_left > 0 && (self = pop_idle (&device->idle_singles, &n_left))) {
    const CuvMark latest = { self, self->recorded };

    /* A failure may concern only the stream that last used this event. */
    if (poll_mark (latest, NULL) && is_reached (latest))
      return self;
    push_idle (&device->idle_singles, self);
  }
  return timeline_new (device, 1, 1, error);
}

static gboolean
record_on_borrowed (CuvStream *stream, CuvMark *mark, GError **error)
{
  CuvTimeline *self = take_single (stream->device, error);

  if (!self)
    return FALSE;

  const gboolean ok = record_next (self, stream, mark, error);

  push_idle (&stream->device->idle_singles, self);
  return ok;
}

gboolean
cuv_mark_record (CuvStream *stream, CuvMark *mark, GError **error)
{
  CuvTimeline *self = stream->timeline;

  *mark = (CuvMark){ self, self ? self->recorded : 0 };
  if (stream->borrowed && stream->device->backend->is_cuda)
    return record_on_borrowed (stream, mark, error);

  /* Without new work the latest mark is reused, so the blocks that one kernel uses share an
   * event. */
  if (!self || !stream->has_unmarked_work)
    return TRUE;

  /* One query frees half the ring. */
  if (self->recorded % HALF == 0) {
    if (!cuv_mark_wait ((CuvMark){ self, self->recorded - HALF }, error))
      return FALSE;
    cuv_pace_yield_to_exclusive ();
  }
  stream->has_unmarked_work = !record_next (self, stream, mark, error);
  return !stream->has_unmarked_work;
}

/* One event serves every call, since a wait refers to the record that was the latest at the time.
 */
gboolean
cuv_timeline_hand_over (CuvStream *from, CuvStream *to, GError **error)
{
  const CuvBackend *backend = from->device->backend;
  const CuvTimeline *self = from->timeline ? from->timeline : to->timeline;
  CuvMark mark;

  if (!backend->is_cuda || from->handle == to->handle)
    return TRUE;
  if (!self)
    return record_on_borrowed (from, &mark, error) && cuv_mark_order (mark, to, error);
  return backend->event_record (from, self->events[self->ring_size], error)
      && backend->stream_wait_event (to, self->events[self->ring_size], error);
}
