/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The motion between two cameras that are fixed relative to each other. It pools the patches of the
 * first few frames into one fit, and then holds that fit exactly. It checks the fit periodically
 * against a frame's patches. Use it from one thread at a time. */
#pragma once

#include "cuda/motion/align/pass.h"
#include "cuda/motion/register/register.h"

#define CUV_RIGID_POOLED_FRAMES 8 /* the newest replaces the oldest; chosen by hand */

/* Initialise it to zeros. */
typedef struct {
  gboolean has_motion;
  CuvHomographyResult motion; /* without matches or inliers */
  CuvFinding finding;

  /*< private >*/
  CuvSize frame_size, reference_size;
  int n_checks, until_check, n_contradictions;

  CuvPassScratch *scratch;
  GArray *patches[CUV_RIGID_POOLED_FRAMES]; /* of CuvCorrespondence, for each frame */
  int n_differing;                          /* checks in a row that found another motion */
  gboolean is_contradicted;                 /* by the last check */
} CuvRigidMotion;

/* Forgets the motion. Call it before the stream is freed. */
void cuv_rigid_motion_clear (CuvRigidMotion *rigid);

/* Returns TRUE if the next frame, of that size, can use the motion without a check. It then counts
 * that frame. */
gboolean cuv_rigid_motion_skip_check (CuvRigidMotion *rigid, CuvSize frame_size);

/* Makes the next frame check the motion. */
void cuv_rigid_motion_doubt (CuvRigidMotion *rigid);

/* Checks the motion on the job's pixels, and waits. Unless it sets *is_confirmed, the caller then
 * registers the frame, and passes the outcome to cuv_rigid_motion_learn(). */
gboolean cuv_rigid_motion_check (CuvRigidMotion *rigid, CuvStream *stream,
    const CuvRegisterJob *job, gboolean *is_confirmed, GError **error);
gboolean cuv_rigid_motion_learn (CuvRigidMotion *rigid, CuvStream *stream,
    const CuvRegisterJob *job, const CuvHomographyResult *result, CuvFinding finding,
    GError **error);
