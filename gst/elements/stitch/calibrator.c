/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/stitch/calibrator.h"

#include "cuda/rig/displacement.h"
#include "cuda/rig/stale.h"
#include "gst/core/scope.h"
#include "gst/elements/stitch/debug.h"
#include "gst/elements/stitch/fisheyes.h"

/* All constants here were chosen by hand.
 *
 * The seconds between two attempts of one kind. It is just under 0.5, so that rounded frame times
 * do not delay them by a frame. The timers back off linearly: each failure beyond
 * FAILURES_BEFORE_BACKOFF adds BACKOFF seconds, up to MAX_BACKOFF. */
#define PERIOD 0.49
#define FAILURES_BEFORE_BACKOFF 6
#define BACKOFF 0.25
#define MAX_BACKOFF 2.5

/* If CUV_FEATURES_QUICK leaves a camera unplaced, one in this many attempts also tries
 * CUV_FEATURES_THOROUGH. */
#define THOROUGH_EVERY 4

/* A frame with fewer keypoints is reported as blank. */
#define MIN_FEATURES 8

void
gst_cuda_vision_calibrator_clear (GstCudaVisionCalibrator *self)
{
  cuv_overlap_search_clear (&self->search);
  g_clear_pointer (&self->search.features, cuv_camera_features_free);
  g_clear_pointer (&self->history, cuv_history_free);
}

void
gst_cuda_vision_calibrator_advance_timers (
    GstCudaVisionCalibrator *self, const GstCudaVisionStitchScene *scene)
{
  self->placement_timer.seconds_left -= scene->seconds;
  self->displacement_timer.seconds_left -= scene->seconds;
  self->rig_check_timer.seconds_left -= scene->seconds;

  /* Freeing waits for the device. So the memory is kept while more attempts are expected, which is
   * until one succeeds or is long overdue. */
  if (self->search.features && scene->calibrate != GST_CUDA_VISION_CALIBRATE_CONTINUOUS
      && (self->placement_timer.failures == 0 || self->placement_timer.seconds_left < -MAX_BACKOFF))
    gst_cuda_vision_calibrator_clear (self);
}

gboolean
gst_cuda_vision_calibrator_is_due (const GstCudaVisionCalibrator *self, CuvCameraSet cameras)
{
  return (cameras & ~self->tried) || self->placement_timer.seconds_left <= 0;
}

static void
restart_timer (GstCudaVisionRetryTimer *timer, gboolean has_failed)
{
  timer->failures = has_failed ? timer->failures + 1 : 0;
  timer->seconds_left =
      PERIOD + CLAMP ((timer->failures - FAILURES_BEFORE_BACKOFF) * BACKOFF, 0, MAX_BACKOFF);
}

static gboolean
load_frame (GstCudaVisionCalibrator *self, const GstCudaVisionStitchInput *input, int index,
    double aspect, CuvFeatureEffort effort, GError **error)
{
  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (self->session, error);
  const CuvImage image =
      gst_cuda_vision_scope_open_frame (&scope, input->frame, input->info, CUV_ACCESS_READ);
  const CuvCameraFrame frame = { image, aspect, input->mask };

  return gst_cuda_vision_scope_end (&scope,
      scope.ok && cuv_camera_features_load (self->search.features, index, &frame, effort, error));
}

static gboolean
load_frames (GstCudaVisionCalibrator *self, const GstCudaVisionStitchScene *scene,
    const CuvRig *rig, CuvCameraSet cameras, CuvFeatureEffort effort, GError **error)
{
  if (!self->search.features)
    self->search.features = cuv_camera_features_new (self->session->stream);
  CUV_FOR_CAMERAS (i, cameras) {
    if (!load_frame (self, &scene->input[i], i, rig->camera[i].aspect, effort, error))
      return FALSE;
    if (effort != CUV_FEATURES_NONE) {
      GST_DEBUG_OBJECT (scene->input[i].pad, "found %d features",
          cuv_camera_features_count_keypoints (self->search.features, i));
    }
  }
  return TRUE;
}

static gboolean
try_placing (GstCudaVisionCalibrator *self, const GstCudaVisionStitchScene *scene,
    const CuvCalibrationJob *job, CuvFeatureEffort effort, CuvRig *rig, GError **error)
{
  CuvLensKind kinds[CUV_MAX_CAMERAS];
  CuvCalibrationReport report;

  for (int i = 0; i < CUV_MAX_CAMERAS; i++)
    kinds[i] = scene->input[i].lens_kind;
  if (!load_frames (self, scene, rig, job->cameras, effort, error)
      || !cuv_rig_calibrate_any_lenses (rig, self->search.features, job, kinds, &report, error))
    return FALSE;
  GST_INFO_OBJECT (self->session->element,
      "calibrated: %d of %d cameras have a place, by %d overlaps with median errors up to %.2f px",
      cuv_camera_set_count (rig->placed & job->cameras), cuv_camera_set_count (job->cameras),
      report.pairs, report.error);
  return TRUE;
}

/* Finds the fisheyes' rims, tries two cameras as a back-to-back pair, and calibrates with quick
 * features. If some of `wanted` are still unplaced and `is_thorough` is set, it starts again with
 * thorough features, and keeps the rig that has more cameras. */
static gboolean
calibrate (GstCudaVisionCalibrator *self, const GstCudaVisionStitchScene *scene,
    const CuvCalibrationJob *job, CuvCameraSet wanted, gboolean is_thorough, CuvRig *rig,
    GError **error)
{
  CuvRig thorough = *rig;

  if (!gst_cuda_vision_find_rims (
          self->session, scene, job->cameras & ~rig->placed, &thorough, error))
    return FALSE;

  CuvRig quick = thorough;

  if (!rig->placed && job->may_fit_distortion && cuv_camera_set_count (job->cameras) == 2
      && !gst_cuda_vision_place_back_to_back (self->session, scene, job->cameras, &quick, error))
    return FALSE;
  if (!try_placing (self, scene, job, CUV_FEATURES_QUICK, &quick, error)
      || ((wanted & ~quick.placed) && is_thorough
          && !try_placing (self, scene, job, CUV_FEATURES_THOROUGH, &thorough, error)))
    return FALSE;
  *rig = cuv_camera_set_count (thorough.placed) > cuv_camera_set_count (quick.placed) ? thorough
                                                                                      : quick;
  return TRUE;
}

gboolean
gst_cuda_vision_calibrator_place (GstCudaVisionCalibrator *self,
    const GstCudaVisionStitchScene *scene, const CuvCalibrationJob *job, CuvCameraSet wanted,
    CuvRig *rig, CuvCameraSet *blank, GError **error)
{
  CuvCalibrationJob with_history = *job;

  /* The history does not apply if a camera is new, or has changed its size, lens or placement. */
  if (job->cameras & ~self->tried) {
    self->placement_timer.failures = 0;
    g_clear_pointer (&self->history, cuv_history_free);
  }
  if (!self->history)
    self->history = cuv_history_new ();
  cuv_history_begin_frame (self->history);
  with_history.history = self->history;
  if (!calibrate (self, scene, &with_history, wanted,
          self->placement_timer.failures % THOROUGH_EVERY == 0, rig, error))
    return FALSE;

  *blank = 0;
  CUV_FOR_CAMERAS (i, job->cameras) {
    if (cuv_camera_features_count_keypoints (self->search.features, i) < MIN_FEATURES)
      *blank |= CUV_CAMERA (i);
  }

  /* Only the newly placed cameras get a reference frame. The others keep their older one, so that a
   * displacement since then is still detected. */
  CUV_FOR_CAMERAS (i, wanted & rig->placed) {
    cuv_camera_features_keep_reference (self->search.features, i);
  }
  self->tried |= job->cameras;
  restart_timer (&self->placement_timer, (wanted & ~rig->placed) != 0);
  if (self->placement_timer.failures == 0) {
    cuv_camera_features_drop_keypoints (self->search.features);
    g_clear_pointer (&self->history, cuv_history_free);
  }
  return TRUE;
}

gboolean
gst_cuda_vision_calibrator_place_360_camera (GstCudaVisionCalibrator *self,
    const GstCudaVisionStitchScene *scene, int camera, CuvRig *rig, gboolean *is_measured,
    GError **error)
{
  /* Any letterboxed clip has black corners, so the slow search of such a frame backs off
   * exponentially. It runs after 0, 1, 2, 4, 8 ... failures. */
  const int failures = self->placement_timer.failures;
  const gboolean is_thorough = (failures & (failures - 1)) == 0;

  if (!gst_cuda_vision_place_360_camera (
          self->session, scene, camera, is_thorough, rig, is_measured, error))
    return FALSE;
  self->tried |= CUV_CAMERA (camera);
  restart_timer (&self->placement_timer, !*is_measured);
  return TRUE;
}

gboolean
gst_cuda_vision_calibrator_check_rig (GstCudaVisionCalibrator *self,
    const GstCudaVisionStitchScene *scene, const CuvArrangement *arrangement,
    gboolean *is_confirmed, CuvRig *fresh, GError **error)
{
  const CuvRig *saved = &arrangement->rig;
  const CuvCameraSet cameras = arrangement->present & saved->placed;
  CuvRigCheckResult result;

  *is_confirmed = FALSE;
  fresh->placed = 0;
  if (self->rig_check_timer.seconds_left > 0)
    return TRUE;
  if (!load_frames (self, scene, saved, cameras, CUV_FEATURES_NONE, error)
      || !cuv_rig_check (saved, &self->search, cameras, &result, error))
    return FALSE;

  *is_confirmed = result == CUV_RIG_CONFIRMED;

  /* Parallax or a passer-by can misalign an overlap too. So calibrate from scratch, and replace the
   * rig only if the result clearly differs. */
  if (result == CUV_RIG_MISALIGNED) {
    *fresh = cuv_arrangement_get_empty_rig (arrangement);
    if (!calibrate (self, scene,
            &(CuvCalibrationJob){ cameras, cameras, .may_fit_distortion = TRUE }, cameras,
            self->rig_check_timer.failures % THOROUGH_EVERY == 0, fresh, error))
      return FALSE;
    if (cuv_rig_has_coincident_cameras (fresh)) {
      fresh->placed = 0;
    } else if (!cuv_rigs_disagree (saved, fresh)) {
      *is_confirmed = fresh->placed == cameras;
      fresh->placed = 0;
    }
  }

  /* The checks back off whatever their result, since the caller ends them when it is satisfied. */
  restart_timer (&self->rig_check_timer, TRUE);
  return TRUE;
}

gboolean
gst_cuda_vision_calibrator_follow_displaced (GstCudaVisionCalibrator *self,
    const GstCudaVisionStitchScene *scene, CuvCameraSet cameras, CuvRig *rig, CuvCameraSet *changed,
    GError **error)
{
  CuvDisplacementReport report;
  CuvCameraSet found = 0;

  *changed = 0;
  if (self->displacement_timer.seconds_left > 0 || cuv_camera_set_count (cameras) < 2)
    return TRUE;
  if (!load_frames (self, scene, rig, cameras, CUV_FEATURES_NONE, error)
      || !cuv_rig_find_displaced (rig, &self->search, cameras, &report, error))
    return FALSE;
  GST_DEBUG_OBJECT (self->session->element,
      "checked the cameras: 0x%x look different, of which 0x%x do not fit their neighbours",
      report.moved, report.displaced);

  if (report.displaced) {
    if (!load_frames (self, scene, rig, cameras, CUV_FEATURES_QUICK, error)
        || !cuv_rig_recalibrate_displaced (
            rig, &self->search, cameras, report.displaced, &found, changed, error))
      return FALSE;
    cuv_camera_features_drop_keypoints (self->search.features);
  }

  /* A camera that is covered or turned away keeps its place and its reference. */
  const CuvCameraSet lost = report.displaced & ~found;

  CUV_FOR_CAMERAS (i, report.moved & ~lost) {
    cuv_camera_features_keep_reference (self->search.features, i);
  }
  restart_timer (&self->displacement_timer, report.displaced && !*changed);
  return TRUE;
}
