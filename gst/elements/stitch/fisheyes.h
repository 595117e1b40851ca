/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of calibration that look at a scene's frames on the host: the rims of fisheyes, and two
 * of them that stand back to back. The functions are for the streaming thread, and wait for the
 * device. */
#pragma once

#include "cuda/rig/rig.h"
#include "gst/core/session.h"
#include "gst/elements/stitch/scene.h"

/* Searches those of `cameras` that may be fisheyes for the edge of their image circle, and sets
 * their `rim`. It is all zeros if none is found. */
gboolean gst_cuda_vision_find_rims (GstCudaVisionSession *session,
    const GstCudaVisionStitchScene *scene, CuvCameraSet cameras, CuvRig *rig, GError **error);

/* Tries to place two `cameras` in an empty rig as fisheyes that stand back to back. They must have
 * rims, frames of one size and no lenses, and show the same scene along their rims. Otherwise the
 * rig is left as it is, which is no error. */
gboolean gst_cuda_vision_place_back_to_back (GstCudaVisionSession *session,
    const GstCudaVisionStitchScene *scene, CuvCameraSet cameras, CuvRig *rig, GError **error);

/* Places both lenses of `camera` in an empty rig, if its frame is a 360 camera's or its pad says
 * so. If the frame shows too little to measure them, they get typical values, and `is_measured` is
 * FALSE. A frame with black corners but no clear circles is tried only if `is_thorough`, and is
 * placed only if it can be measured. */
gboolean gst_cuda_vision_place_360_camera (GstCudaVisionSession *session,
    const GstCudaVisionStitchScene *scene, int camera, gboolean is_thorough, CuvRig *rig,
    gboolean *is_measured, GError **error);
