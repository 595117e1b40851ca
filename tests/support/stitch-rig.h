/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A rig around cudastitch whose cameras are pads of the test's own. So a frame has reached the
 * element when its push returns. A push blocks while the camera's last frame is still queued. */
#pragma once

#include "tests/support/rig.h"

#define TILE_WIDTH 32
#define TILE_HEIGHT 24
#define TILE_PERIOD (40 * GST_MSECOND)

/* Each output pixel is then one camera's, unchanged. The element's name is "s". */
#define PLAIN_STITCH "cudastitch name=s blend=none match-exposure=false calibrate=off"

typedef struct {
  Rig *rig;
  GstClock *clock; /* a GstTestClock if the cameras are live, and otherwise NULL */
  struct {
    GstPad *source, *pad;
    GstElement *front;
  } camera[16];
} StitchRig;

/* `output` follows the element, and is caps or more elements. */
StitchRig *stitch_rig_new (const char *output, gboolean is_live);
/* The same around another aggregator, whose name must be "s". `line` ends before the sink. */
StitchRig *stitch_rig_new_around (const char *line, gboolean is_live);
void stitch_rig_free (StitchRig *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (StitchRig, stitch_rig_free)

/* Links a camera to sink_N through the elements of `front`, in any state, and places it N tiles
 * from the left. */
void stitch_rig_add (StitchRig *self, int number, const char *front);
/* The same without a placement. */
void stitch_rig_link (StitchRig *self, int number, const char *front);
void stitch_rig_remove (StitchRig *self, int number);
/* A rig with that many cameras behind uploads. */
StitchRig *stitch_rig_new_row (const char *output, gboolean is_live, int n_cameras);

/* Goes to the NULL state. The next push starts everything again. */
void stitch_rig_stop (StitchRig *self);

/* The element's source pad, without a reference. */
GstPad *stitch_rig_peek_output (StitchRig *self);

/* GRAY8 noise at 25 frames a second, which differs for each camera and index. */
Frame *stitch_tile_new (int number, int index);
/* The sample of a frame, with the times that it has at that index and its rate. */
GstSample *stitch_sample_new (const Frame *frame, int index);

GstFlowReturn stitch_rig_push_sample (StitchRig *self, int number, GstSample *sample);
void stitch_rig_push_frame (StitchRig *self, int number, const Frame *frame, int index);
void stitch_rig_push (StitchRig *self, int number, int index);
void stitch_rig_push_event (StitchRig *self, int number, GstEvent *event);

/* Pulls output frame `index`, and asserts that it is a row of tiles. `tiles` has each one's index
 * as a digit, or "-" for black. */
void stitch_rig_expect (StitchRig *self, int index, const char *tiles);
/* The same for a live rig, after its clock has reached the deadline of that frame. */
void stitch_rig_expect_at_deadline (StitchRig *self, int index, const char *tiles);
/* Asserts that the stream ends with no further frame. */
void stitch_rig_expect_end (Rig *rig);
