/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides when CPU time may be spent to save latency, and which threads go first. Private to
 * cuda/runtime/.
 *
 * A thread that is alone with the device gains tens of microseconds by spinning while it waits, and
 * by sharing an upload among several threads. When many threads wait, the device is the limit, so
 * both would only take cores from the others. */
#pragma once

#include <glib.h>

/* A period in which one thread waits for the device or uploads to it. */
typedef struct {
  gint64 since; /* on the monotonic clock, in microseconds */
} CuvPace;

CuvPace cuv_pace_begin (void);
void cuv_pace_end (CuvPace *pace);

/* Whether more threads are between begin and end than one pipeline accounts for. */
gboolean cuv_pace_is_crowded (void);

/* Call this between two polls of the device. It returns at once or sleeps. */
void cuv_pace_pause (const CuvPace *pace);

/* The length of that sleep in microseconds, or 0, for a thread that has waited for `waited` while
 * `threads` are waiting in all. */
gint64 cuv_pace_choose_sleep (gint64 waited, int threads);

/* A driver call that creates, frees or loads something needs the driver's lock exclusively, and can
 * wait seconds for it while other threads launch without pause. Make such calls between begin and
 * end. */
typedef gboolean CuvExclusive;

CuvExclusive cuv_pace_begin_exclusive (void);
void cuv_pace_end_exclusive (CuvExclusive *exclusive);

/* Streams call this every few launches. It sleeps while such calls are under way, but not for long,
 * since one of them may be waiting for work that depends on the caller. */
void cuv_pace_yield_to_exclusive (void);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CuvPace, cuv_pace_end)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CuvExclusive, cuv_pace_end_exclusive)
