/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Registers the frames of one camera that come without features: to the frame before, or to the
 * first.
 *
 * Most frames need only the optical flow (flow.h). If that is not convincing, as at a cut, a flash
 * or a large jump, this finds features itself and runs the tracker (tracker.h) on them. Both work
 * on a copy of the luma that is reduced to at most a million pixels, so no frame has to be kept.
 *
 * Use it from one thread at a time, and always with the same tracker. */
#pragma once

#include "cuda/geometry/lens.h"
#include "cuda/motion/flow/flow.h"
#include "cuda/motion/register/tracker.h"

/* With CUV_TRACK_PREVIOUS, the next frame may be queued before the last one is finished. The device
 * then works on one while the host works on the other. */
#define CUV_MAX_QUEUED_FRAMES 2

typedef struct CuvPixelTracker CuvPixelTracker;

/* All work goes to `stream`, which must outlive it, as must `tracker`. */
CuvPixelTracker *cuv_pixel_tracker_new (CuvStream *stream, CuvTracker *tracker);
void cuv_pixel_tracker_free (CuvPixelTracker *self);

typedef struct {
  CuvImage image;
  const guint8 *mask; /* as in cuv_pyramid_build() */
  int par_n, par_d;   /* the pixel aspect ratio */
  CuvLensParams lens; /* with one, the motion is the ideal picture's */
  CuvTrackSettings settings;
  gboolean follows_break; /* there is a discontinuity before it, as after a seek */
} CuvPixelFrame;

/* Does not wait. Once the queued work is done, the image and the mask are not needed again. */
gboolean cuv_pixel_tracker_queue (
    CuvPixelTracker *self, const CuvPixelFrame *frame, GError **error);

typedef struct {
  CuvTrackResult tracked; /* `matches` and `inliers` count patches, or the features that it found */
  CuvSize target_size;
  int target_par_n, target_par_d;
  gboolean was_quick;
} CuvPixelResult;

/* Waits for the oldest queued frame, which leaves the queue even if this fails. `local` may be
 * NULL. Its count is 0 unless the frame was compared with the one before. */
gboolean cuv_pixel_tracker_finish (
    CuvPixelTracker *self, CuvPixelResult *result, CuvLocalMotion *local, GError **error);

/* Forgets the queued frames. */
void cuv_pixel_tracker_flush (CuvPixelTracker *self);
