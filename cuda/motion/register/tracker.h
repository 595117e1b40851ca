/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Registers each frame of a stream to a reference, which is either given or chosen among the
 * frames. The tracker holds no images: each result tells the caller whether to keep the frame for
 * later runs. Use it from one thread at a time. */
#pragma once

#include "cuda/motion/register/candidate.h"
#include "cuda/motion/register/rigid.h"

typedef enum {
  CUV_TRACK_FIRST,    /* the reference is the first frame that has enough features */
  CUV_TRACK_PREVIOUS, /* it is the frame before */
  CUV_TRACK_IMAGE,    /* it is an image that the caller gives */
} CuvTrackMode;

typedef struct {
  CuvMotion motion;
  double ratio;     /* of Lowe's ratio test */
  double threshold; /* the largest error of an inlier, in the reference's pixels; 0 is automatic */
  double max_tilt;  /* in degrees, for the views of a lost image reference; 0 for none */
  int min_inliers;
  gboolean guess; /* also align from the last result, and from no motion */
  gboolean rigid; /* hold the motion (rigid.h); not with CUV_TRACK_PREVIOUS */
} CuvTrackSettings;

typedef enum {
  CUV_ROLE_FRAME,
  CUV_ROLE_REFERENCE,
  /* With CUV_TRACK_PREVIOUS: the frame before, if it was lost and did not become the reference. */
  CUV_ROLE_SKIPPED,
  CUV_N_ROLES,
} CuvImageRole;

typedef struct {
  /* The frame, and those images that the tracker `needs`. */
  CuvRegisterImage image[CUV_N_ROLES];
  /* Whether an image's descriptors are of the frame's kind. Only CUV_TRACK_PREVIOUS allows FALSE.
   */
  gboolean is_comparable[CUV_N_ROLES];
  const CuvDetectorSettings *detector; /* that found the frame's features; its type may be NULL */
  CuvTrackSettings settings;
  guint8 *inlier_flags; /* as in CuvRegisterJob */
} CuvTrackJob;

typedef struct {
  CuvHomographyResult motion;
  CuvImageRole target;   /* the image that `motion` maps to */
  CuvImageRole new_role; /* in which the caller must keep the frame; CUV_ROLE_FRAME for none */
  gboolean spans_gap;    /* frames were skipped between the target and this one */
  gboolean is_held;      /* the motion is a rigid one, and the inlier flags are not set */
} CuvTrackResult;

/* Initialise with zeros. Use it on one stream only, and clear it before that is freed. */
typedef struct {
  CuvTrackMode mode;
  gboolean needs[CUV_N_ROLES]; /* the caller may free any image that is not needed */

  /*< private >*/
  CuvRegistrar *registrar;
  CuvViews reference_views, frame_views;
  CuvViewParams view_params; /* that `reference_views` were made with */
  guint n_skipped;           /* in a row */
  guint n_lost;              /* frames in a row whose result was doubtful */
  gboolean reference_moves;  /* it is the current frame of a second camera */
  gboolean views_are_stale;
  gboolean spectra_are_pooled; /* the next search may add to the last one's correlations */
  CuvRigidMotion rigid;
  CuvGuess last; /* the last valid result, if `last_size` is the frame's */
  CuvSize last_size;
  double usual_coverage; /* of that result's CuvFinding */
  guint n_frames;
} CuvTracker;

void cuv_tracker_clear (CuvTracker *tracker);

/* Forgets the reference. Call it to change the mode, and for each new image reference. */
void cuv_tracker_restart (CuvTracker *tracker, CuvTrackMode mode);

/* Call it instead for an image reference that is the next frame of a second camera. */
void cuv_tracker_renew_reference (CuvTracker *tracker);

/* Call it when the next frame does not follow the last one, as after a seek. */
void cuv_tracker_interrupt (CuvTracker *tracker);

/* If the next frame can use a rigid motion without a check, this gives the frame's result and
 * returns TRUE. Otherwise the caller runs the tracker. */
gboolean cuv_tracker_hold (CuvTracker *tracker, const CuvTrackSettings *settings,
    CuvSize frame_size, CuvTrackResult *result);

/* Waits for the result. If the reference is not found, the motion is invalid; that is no error. */
gboolean cuv_tracker_run (CuvTracker *tracker, CuvStream *stream, const CuvTrackJob *job,
    CuvTrackResult *result, GError **error);

/* The likeliest motion of the next frame, which has that size. */
CuvMatrix cuv_tracker_predict (const CuvTracker *tracker, CuvSize frame_size);

/* Replaces cuv_tracker_run() when the caller already has a confirmed alignment of the frame with
 * the reference, or with itself if the tracker has none. The job needs no features. Returns FALSE,
 * and changes nothing, if the motion is not usable or the frame is due for a full run. */
gboolean cuv_tracker_accept (CuvTracker *tracker, const CuvTrackJob *job,
    const CuvAlignment *alignment, CuvTrackResult *result);
