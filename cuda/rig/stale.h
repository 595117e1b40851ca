/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks a saved rig against the pictures, since cameras may have traded pads or been moved. */
#pragma once

#include "cuda/rig/overlap.h"

typedef enum {
  CUV_RIG_UNDECIDED,  /* some camera shows too little, as in the dark */
  CUV_RIG_CONFIRMED,  /* each camera has an aligned overlap, and none is misaligned */
  CUV_RIG_MISALIGNED, /* an overlap has detail, and the two cameras do not show the same there */
} CuvRigCheckResult;

/* Aligns patches in each overlap that the rig predicts. `cameras` are placed and loaded, with or
 * without keypoints. It waits for the stream. */
gboolean cuv_rig_check (const CuvRig *rig, CuvOverlapSearch *search, CuvCameraSet cameras,
    CuvRigCheckResult *result, GError **error);

/* Whether the rigs clearly differ in how some two cameras overlap. Only the cameras of both count,
 * and a rotation of a whole rig does not. */
gboolean cuv_rigs_disagree (const CuvRig *saved, const CuvRig *fresh);

/* Whether two cameras have the same optical axis. They were then calibrated from identical frames,
 * such as a "no signal" card, and the rig is probably wrong. */
gboolean cuv_rig_has_coincident_cameras (const CuvRig *rig);
