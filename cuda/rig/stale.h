/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks a saved rig against the pictures, since cameras may have traded pads or been moved. */
#pragma once

#include "cuda/rig/overlap.h"

typedef enum {
  CUV_RIG_UNDECIDED, /* some camera shows too little, as in the dark */
  CUV_RIG_CONFIRMED,
  CUV_RIG_DOUBTED, /* an overlap has detail, and the two cameras do not show the same there */
} CuvRigVerdict;

/* `cameras` are placed and loaded, with or without keypoints. It waits for the stream. */
gboolean cuv_rig_check (const CuvRig *rig, CuvOverlapSearch *search, CuvCameraSet cameras,
    CuvRigVerdict *verdict, GError **error);

/* Whether an overlap of `fresh` is clearly elsewhere in `saved`, among the cameras of both. */
gboolean cuv_rigs_disagree (const CuvRig *saved, const CuvRig *fresh);

/* Whether two cameras point exactly alike, which means that they had the same picture, such as a
 * card that says "no signal". */
gboolean cuv_rig_has_twins (const CuvRig *rig);
