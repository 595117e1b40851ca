/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Short clips in device memory, for timing whole jobs without transfers. */
#pragma once

#include <gst/check/gstharness.h>

#include "tests/bench/bench.h"

#define CLIP_RATE 30

typedef struct {
  GstHarness *upload;
  GPtrArray *frames; /* of GstBuffer */
} Clip;

void clip_clear (Clip *clip);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Clip, clip_clear)

Clip clip_new (const Bench *bench, const char *format, int width, int height);
/* Takes the frame. */
void clip_add (Clip *clip, GstBuffer *frame);

/* Both give NV12. If their pictures are missing, they report `name` as skipped, and `frames` is
 * NULL. The walk is enlarged to 1080p, and the other is the 4K frame of photographs, shaken. */
Clip clip_load_walk (Bench *bench, const char *name);
Clip clip_load_detailed (Bench *bench, const char *name);

GstCaps *clip_get_caps (const Clip *clip);
/* Frame `index` of a stream that plays the clip forwards and backwards, from its frame `first`. */
GstBuffer *clip_get_frame (const Clip *clip, int first, int index);

/* Reports the mean wall time of the span's frames, with the device's work. Takes the harness. */
void clip_time (Bench *bench, const char *name, const Clip *clip, GstHarness *harness, Span span);
