/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbered points in a stream's work, for which other streams and the CPU can wait. Private to
 * cuda/runtime/.
 *
 * A timeline is a ring of events, which is made with its stream. So a running stream creates
 * nothing in the driver, however many blocks it uses: creating needs the driver's lock
 * exclusively, and busy threads hardly ever leave it free. An event is recorded again only after it
 * has completed, which also limits how far the CPU runs ahead of the GPU. Without that limit a
 * launch would block inside the driver once its queue is full.
 *
 * A timeline lasts as long as its device and passes from one stream to the next, so a mark stays
 * valid after its stream is freed. Any thread may wait for a mark. */
#pragma once

#include "cuda/runtime/backend.h"

/* The CPU is at most this many marks ahead, and waits until it is half as many. */
#define CUV_TIMELINE_EVENTS 32

/* The work that a stream had queued at some moment. All zeros stand for no work. */
typedef struct {
  CuvTimeline *timeline;
  guint64 position;
} CuvMark;

/* Gives a new stream its timeline, or takes it back once all the stream's work is done. */
gboolean cuv_timeline_attach (CuvStream *stream, GError **error);
void cuv_timeline_detach (CuvStream *stream);

/* Call this when the device has no streams or blocks left. */
void cuv_timeline_free_all (CuvDevice *device);

/* Marks the work queued on `stream` so far. It waits if the stream is too far ahead of the GPU. */
gboolean cuv_mark_record (CuvStream *stream, CuvMark *mark, GError **error);

/* Makes later work on `stream`, or the CPU, wait for the marked work. */
gboolean cuv_mark_order (CuvMark mark, CuvStream *stream, GError **error);
gboolean cuv_mark_wait (CuvMark mark, GError **error);

/* Makes later work on `to` wait for what is now queued on `from`. One of the two is borrowed. */
gboolean cuv_timeline_hand_over (CuvStream *from, CuvStream *to, GError **error);
