/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loads a scene's frames for cuda/rig/, and schedules calibration and the checks of a saved
 * rig and for displaced cameras. The functions are for the streaming thread. After an error they
 * leave the rig as it was, and are due again. */
#pragma once

#include "cuda/rig/calibrate.h"
#include "cuda/rig/overlap.h"
#include "gst/core/session.h"
#include "gst/elements/stitch/scene.h"

/* A timer whose period grows for as long as the attempts fail. */
typedef struct {
  double seconds_left;
  int failures;
} GstCudaVisionRetryTimer;

/* It starts as zeros but for the session, and must be cleared before that closes. */
typedef struct {
  GstCudaVisionSession *session;

  /* The cameras that were part of an attempt at placing. Remove one to make the next due now. */
  CuvCameraSet tried;

  CuvOverlapSearch search; /* kept, so that checks allocate nothing; its features are freed here */
  CuvCalibrationHistory *history; /* while some camera has no place */
  GstCudaVisionRetryTimer placement_timer, displacement_timer, rig_check_timer;
} GstCudaVisionCalibrator;

/* Frees the device memory. The calibrator stays usable. */
void gst_cuda_vision_calibrator_clear (GstCudaVisionCalibrator *calibrator);

/* Call it once for each output frame. It also frees device memory that is no longer needed. */
void gst_cuda_vision_calibrator_advance_timers (
    GstCudaVisionCalibrator *calibrator, const GstCudaVisionStitchScene *scene);

/* Whether one of `cameras` has not been tried, or it is time for another attempt. */
gboolean gst_cuda_vision_calibrator_is_due (
    const GstCudaVisionCalibrator *calibrator, CuvCameraSet cameras);

/* Adds the job's cameras to the rig, and tries again later unless all of `wanted` have a place.
 * `blank` gets those with almost no features. */
gboolean gst_cuda_vision_calibrator_place (GstCudaVisionCalibrator *calibrator,
    const GstCudaVisionStitchScene *scene, const CuvCalibrationJob *job, CuvCameraSet wanted,
    CuvRig *rig, CuvCameraSet *blank, GError **error);

/* As gst_cuda_vision_place_360_camera(). It tries again later unless the lenses are measured. */
gboolean gst_cuda_vision_calibrator_place_360_camera (GstCudaVisionCalibrator *calibrator,
    const GstCudaVisionStitchScene *scene, int camera, CuvRig *rig, gboolean *is_measured,
    GError **error);

/* If a check is due, compares the arrangement's rig with the frames. If they clearly contradict it,
 * `fresh` gets a rig that is calibrated from them. Otherwise `fresh` has no placed camera, and
 * `is_confirmed` says whether the frames agree with the rig. */
gboolean gst_cuda_vision_calibrator_check_rig (GstCudaVisionCalibrator *calibrator,
    const GstCudaVisionStitchScene *scene, const CuvArrangement *arrangement,
    gboolean *is_confirmed, CuvRig *fresh, GError **error);

/* If a check is due, recalibrates those of `cameras` that were displaced. `changed` gets them. */
gboolean gst_cuda_vision_calibrator_follow_displaced (GstCudaVisionCalibrator *calibrator,
    const GstCudaVisionStitchScene *scene, CuvCameraSet cameras, CuvRig *rig, CuvCameraSet *changed,
    GError **error);
