/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of calibration that look at a scene's frames on the host: the rims of fisheyes, and two
 * of them that stand back to back. The functions are for the streaming thread, and wait for the
 * device. */
#pragma once

#include "cuda/rig/rig.h"
#include "gst/core/session.h"
#include "gst/elements/stitch/scene.h"

/* Sets the rim of each of `cameras` that may be a fisheye and has one. */
gboolean gst_cuda_vision_find_rims (GstCudaVisionSession *session,
    const GstCudaVisionStitchScene *scene, CuvCameraSet cameras, CuvRig *rig, GError **error);

/* Places the rig's only two cameras if they have rims and no lenses, and their rims match. */
gboolean gst_cuda_vision_place_back_to_back (GstCudaVisionSession *session,
    const GstCudaVisionStitchScene *scene, CuvCameraSet cameras, CuvRig *rig, GError **error);

/* Places both lenses of `camera` in an empty rig, if its frame is a 360 camera's or its pad says
 * so. If the frame shows too little to measure them, they get typical values, and `is_measured` is
 * FALSE. Unclear rims are tried only if `is_thorough`. */
gboolean gst_cuda_vision_place_360_camera (GstCudaVisionSession *session,
    const GstCudaVisionStitchScene *scene, int camera, gboolean is_thorough, CuvRig *rig,
    gboolean *is_measured, GError **error);
