/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/rig/displacement.h"

#include "cuda/rig/calibrate.h"

/* The constants were chosen by hand, and are exercised by the tests named test_continuous_*.
 *
 * A camera has not moved if this fraction of its corner patches, and at least MIN_PATCHES, lie
 * within STILL_DISTANCE samples of where they were. The rest may be occluded. */
#define STILL_SHARE 0.25
#define STILL_DISTANCE 0.3
#define MIN_PATCHES 8

/* A patch is a corner if the smaller eigenvalue of its weights is this fraction of the larger, or
 * more. An edge would not show a motion along itself. */
#define MIN_EIGENVALUE_RATIO 0.2

/* A camera fits its neighbours if this fraction of its overlaps' textured patches is aligned. */
#define ALIGNED_SHARE 0.5

/* A new place must align this many times as many patches as the old one, plus MIN_PATCHES, and this
 * fraction of all. A passer-by who fills both views aligns only a few. */
#define IMPROVEMENT 1.5
#define NEW_ALIGNED_SHARE 0.2

static gboolean
is_corner (const CuvCorrespondence *point)
{
  const double sum = point->uu + point->vv;

  return point->uu * point->vv - point->uv * point->uv
      > sum * sum * MIN_EIGENVALUE_RATIO / pow (1 + MIN_EIGENVALUE_RATIO, 2);
}

static gboolean
check_still (CuvOverlapSearch *search, int camera, gboolean *is_still, GError **error)
{
  const CuvAlignParams params = { cuv_camera_features_get_levels (search->features, camera),
    cuv_camera_features_get_reference (search->features, camera), CUV_MOTION_TRANSLATION };
  CuvAlignment pass;
  int edges = 0, still = 0;

  *is_still = FALSE;
  if (!params.reference)
    return TRUE;
  if (!cuv_overlap_search_run_pass (
          search, &params, &CUV_MATRIX_IDENTITY, CUV_SEARCH_FINE, &pass, error))
    return FALSE;

  for (const CuvCorrespondence *p = search->scratch->points;
       p < search->scratch->points + pass.found; p++) {
    if (is_corner (p))
      still += hypotf (p->u - p->x, p->v - p->y) < STILL_DISTANCE * pass.step;
    else
      edges++;
  }
  *is_still = still >= MIN_PATCHES && still >= STILL_SHARE * (pass.textured - edges);
  return TRUE;
}

/* Sums the reports of a camera's overlaps with `others`. */
static gboolean
measure_alignment (CuvOverlapSearch *search, const CuvRig *rig, int camera, CuvCameraSet others,
    CuvOverlapReport *total, GError **error)
{
  *total = (CuvOverlapReport){ 0 };
  CUV_FOR_CAMERAS (i, others & ~CUV_CAMERA (camera)) {
    g_autoptr (CuvCameraPair) pair = cuv_camera_pair_new (camera, i);
    CuvOverlapReport report;

    if (!cuv_overlap_search_run (search, rig, CUV_SEARCH_FINE, pair, &report, error))
      return FALSE;
    total->textured += report.textured;
    total->aligned += report.aligned;
  }
  return TRUE;
}

gboolean
cuv_rig_find_displaced (const CuvRig *rig, CuvOverlapSearch *search, CuvCameraSet cameras,
    CuvDisplacementReport *report, GError **error)
{
  CuvCameraSet worst = 0;
  double worst_share = ALIGNED_SHARE;

  *report = (CuvDisplacementReport){ 0 };
  CUV_FOR_CAMERAS (i, cameras) {
    gboolean is_still;

    if (!check_still (search, i, &is_still, error))
      return FALSE;
    report->moved |= is_still ? 0 : CUV_CAMERA (i);
  }
  CUV_FOR_CAMERAS (i, report->moved) {
    CuvOverlapReport fit;

    if (!measure_alignment (search, rig, i, cameras, &fit, error))
      return FALSE;
    if (fit.textured < MIN_PATCHES || fit.aligned >= ALIGNED_SHARE * fit.textured)
      continue;
    report->displaced |= CUV_CAMERA (i);
    if (fit.aligned <= worst_share * fit.textured) {
      worst_share = (double) fit.aligned / fit.textured;
      worst = CUV_CAMERA (i);
    }
  }

  /* A displaced camera misaligns its neighbours' overlaps too. If no camera is known to be still,
   * only the worst one counts as displaced. */
  if (report->moved == cameras)
    report->displaced = worst;
  return TRUE;
}

gboolean
cuv_rig_recalibrate_displaced (CuvRig *rig, CuvOverlapSearch *search, CuvCameraSet cameras,
    CuvCameraSet displaced, CuvCameraSet *found, CuvCameraSet *changed, GError **error)
{
  CuvCalibrationReport report;
  CuvRig trial = *rig;
  gboolean has_distortion = FALSE;

  CUV_FOR_CAMERAS (i, displaced) {
    has_distortion |= rig->camera[i].lambda != 0;
  }
  trial.placed = cameras & ~displaced;
  if (!cuv_rig_calibrate (&trial, search->features,
          &(CuvCalibrationJob){ cameras, .may_fit_distortion = has_distortion }, &report, error))
    return FALSE;

  *found = trial.placed & displaced;
  *changed = 0;
  CUV_FOR_CAMERAS (i, *found) {
    CuvOverlapReport before, after;

    if (!measure_alignment (search, rig, i, cameras & ~displaced, &before, error)
        || !measure_alignment (search, &trial, i, trial.placed, &after, error))
      return FALSE;
    if (after.aligned >= IMPROVEMENT * before.aligned + MIN_PATCHES
        && after.aligned >= NEW_ALIGNED_SHARE * after.textured)
      *changed |= CUV_CAMERA (i);
  }
  CUV_FOR_CAMERAS (i, *changed) {
    rig->camera[i] = trial.camera[i];
  }
  return TRUE;
}
