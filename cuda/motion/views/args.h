/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arguments and launch shapes of the kernels that render views and search them. */
#pragma once

#include "cuda/features/luma/levels.h"
#include "cuda/features/match/pair.h"

#define CUV_MAX_VIEWS 120 /* views.c makes up to 118 */
#define CUV_RENDER_THREADS 128

/* The most matches that vote, since voting takes quadratic time. The features are divided into that
 * many groups, and each contributes its match with the lowest ratio. Chosen by hand. */
#define CUV_VIEW_MATCHES 4096
#define CUV_SELECT_VIEW_THREADS 128

/* A view's pixel (x, y) shows the source image at (u, v) + to_source (x, y), in square pixels. */
typedef struct {
  CuvJacobian to_source;
  float u, v;
  int end; /* the number of features in this view and all before it */
} CuvView;

typedef struct {
  CuvLevels source;
  CuvView view;
  CuvChannel result;
} CuvRenderArgs;

/* One match gives a whole affine map: the tilt from its view, and the scale, rotation and position
 * from its keypoints. "Frame" here means the frame or one of its views. */
typedef struct __attribute__ ((aligned (16))) {
  float x, y; /* in the frame; NaN if there is no match */
  float u, v; /* in the reference */
  CuvJacobian to_frame;
} CuvViewMatch;

typedef struct {
  CuvPairs pairs; /* from the features of the reference's views to the frame's */
  CuvView views[CUV_MAX_VIEWS];
  float right, bottom; /* of the reference */
  CuvViewMatch *matches;
  int count; /* of groups: a multiple of CUV_SELECT_VIEW_THREADS */
} CuvSelectViewArgs;

typedef struct {
  const CuvViewMatch *matches;
  int count;
  CuvViewMatch *host_matches; /* these two are pinned memory */
  int *votes;
} CuvVoteArgs;
