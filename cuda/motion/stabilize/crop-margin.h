/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The crop margin: the limits on a correction, as inequality constraints on the frame's corners. No
 * corner may move further than `max_shift`, and the zoomed output may have to lie inside the input
 * frame. The latter is the inclusion constraint of Grundmann, Kwatra and Essa (2011). Lengths are
 * in the centred coordinates of pose.h. */
#pragma once

#include "cuda/motion/stabilize/pose.h"

typedef struct {
  CuvPoint corner;    /* the centre of the bottom right pixel */
  CuvPoint max_shift; /* how far a corner may move; above 0 */
  double zoom;        /* if above 0, the output at this zoom must show no border */
  CuvPoint inset; /* it must then also stay this far inside the input, if the zoom allows that */
} CuvCropMargin;

/* Each corner has four constraints on its shift, and two that keep it inside the input. */
#define CUV_MAX_CROP_CONSTRAINTS 24

/* One constraint, linearised at a given correction. */
typedef struct {
  double violation;                    /* the distance past the limit; negative if satisfied */
  double slack;                        /* the distance to the limit with no correction */
  double gradient[CUV_POSE_PATH_SIZE]; /* of the violation, by x, y and roll */
} CuvCropConstraint;

/* Fills `constraints`, an array of CUV_MAX_CROP_CONSTRAINTS, and returns their number. */
int cuv_crop_margin_get_constraints (
    const CuvCropMargin *margin, const CuvPose *correction, CuvCropConstraint *constraints);

/* The fraction of the margin that a correction uses: 0 for none, and 1 at the nearest limit. */
double cuv_crop_margin_get_usage (const CuvCropMargin *margin, const CuvPose *correction);

/* The same for the wobble alone, to first order, and in whichever direction it moves a corner. */
double cuv_crop_margin_get_wobble_usage (const CuvCropMargin *margin, const CuvPose *correction);

/* How far a correction may move a corner, along x and y. */
CuvPoint cuv_crop_margin_get_size (const CuvCropMargin *margin);

/* How much further the corners could move after that correction, along x and y. */
CuvPoint cuv_crop_margin_get_rest (const CuvCropMargin *margin, const CuvPose *correction);

/* Scales a correction towards the identity until it satisfies every constraint. */
CuvPose cuv_crop_margin_confine (const CuvCropMargin *margin, CuvPose correction);
