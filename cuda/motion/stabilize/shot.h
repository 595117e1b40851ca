/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows the frames of a stream as they arrive, and gives the smoother (smoother.h) what it needs
 * to know of each. A shot is the frames between two cuts. */
#pragma once

#include "cuda/motion/stabilize/bars.h"
#include "cuda/motion/stabilize/deformation.h"
#include "cuda/motion/stabilize/forecast.h"
#include "cuda/motion/stabilize/zoom.h"

typedef enum {
  CUV_FRAME_MOTION_CUT,           /* the frame begins a shot */
  CUV_FRAME_MOTION_UNKNOWN,       /* the shot continues, but the motion is not known */
  CUV_FRAME_MOTION_TO_PREVIOUS,   /* the matrix maps to the previous frame */
  CUV_FRAME_MOTION_TO_LAST_KNOWN, /* it maps to the last frame that was not UNKNOWN */
  CUV_FRAME_MOTION_TO_FIXED,      /* it maps to a fixed view, which the output is to hold */
} CuvFrameMotionKind;

/* A frame's motion relative to an earlier frame. */
typedef struct {
  CuvFrameMotionKind kind;
  CuvMatrix matrix; /* in pixels, finite and invertible */
  double seconds;   /* since the previous frame's exposure; above 0 */
  CuvSize size;     /* this and the pixel aspect ratio change only at a cut */
  double aspect;
  const CuvLocalMotion *local; /* NULL, or measured against the same frame as the matrix */
} CuvFrameMotion;

/* Lengths are in the centred coordinates of pose.h, except in `bars`, `layout` and `deformation`,
 * which are in pixels. */
typedef struct {
  gboolean begins_shot;
  double seconds;
  CuvMatrix motion;     /* to the previous frame */
  CuvMatrix to_centred; /* from pixels */
  CuvForecast forecast; /* of the motion after this frame */
  CuvNeededMargin needed;

  gboolean is_locked;
  CuvPose to_fixed; /* if so, the correction that shows the fixed view */

  CuvShotBars bars;
  CuvMeshLayout layout;
  CuvNodeValues deformation;
} CuvShotFrame;

/* Initialise it to zeros. */
typedef struct {
  CuvShotFrame latest;

  /*< private >*/
  CuvMatrix assumed_motion; /* from the latest frame to the last that was not UNKNOWN */
  CuvShakeMeter shake;
  CuvDeformation deformation;
} CuvShot;

/* Makes the next frame the latest. The first must be a cut. */
void cuv_shot_advance (CuvShot *shot, const CuvFrameMotion *input);

/* Half the size of the frame less those bars, from the centre of its first pixel to that of its
 * last. */
CuvPoint cuv_shot_frame_get_corner (const CuvShotFrame *frame, const CuvShotBars *bars);
