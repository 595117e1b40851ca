/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the zoom for max-zoom: enough crop margin for the shake, and none for a camera that is
 * still or moves steadily. A peak detector with exponential decay follows the margin that the shake
 * needs, and the zoom approaches the value that gives that margin at a limited rate.
 *
 * A margin is a fraction of the distance from the frame's centre to its nearest edge. */
#pragma once

#include "cuda/motion/stabilize/pose.h"

typedef struct {
  double margin; /* what shake of this speed usually needs */
  double bound;  /* an upper bound on that, from how far the camera has really moved */
} CuvNeededMargin;

/* Measures shake as the high-frequency part of the camera's velocity. Initialise it to zeros for
 * each shot. */
typedef struct {
  gboolean has_velocity;
  CuvPose quick, slow; /* moving averages of the velocity */
  CuvPose excursion;   /* a leaky sum of the motion */
} CuvShakeMeter;

/* Takes a frame's motion, and returns the margin that such shake needs. `corner` is that of
 * CuvCropMargin. */
CuvNeededMargin cuv_shake_meter_update (
    CuvShakeMeter *meter, const CuvPose *motion, double seconds, CuvPoint corner);

/* The margin that a correction's shift and roll take up. */
double cuv_zoom_get_used_margin (const CuvPose *correction, CuvPoint corner);

/* Initialise it to zeros. */
typedef struct {
  double value;         /* 0 until the first frame */
  double rate;          /* per second */
  double needed_margin; /* its recent peak */
} CuvZoom;

/* Advances by one frame. `needed` has the largest values among this frame and the known later ones,
 * which last for `known_seconds`. The first call may choose any zoom from `least` to `most`, and
 * later calls change it slowly. */
void cuv_zoom_step (CuvZoom *zoom, CuvNeededMargin needed, double known_seconds, double least,
    double most, double seconds);
