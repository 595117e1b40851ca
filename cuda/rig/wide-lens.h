/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Estimates the lens of wide cameras that nobody has calibrated. It is a fisheye around the rim's
 * centre or the frame's, and the same for all. Its field of view and its projection are those under
 * which one rotation explains the most matches. */
#pragma once

#include "cuda/rig/camera-features.h"
#include "cuda/rig/rig.h"

typedef struct {
  CuvCameraSet cameras; /* those that are loaded, with keypoints */
  CuvCameraSet wide;    /* of those, the ones that get the lens; they have none, and no place */
  gboolean is_certain;  /* they are fisheyes, so the lens need not do better than none */
} CuvWideLensJob;

/* `found` says whether the cameras got a lens. It waits for the stream. */
gboolean cuv_wide_lens_estimate (CuvRig *rig, CuvCameraFeatures *features,
    const CuvWideLensJob *job, gboolean *found, GError **error);
