/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/rig/lenses.h"

#include "cuda/rig/wide-lens.h"

gboolean
cuv_rig_calibrate_any_lenses (CuvRig *rig, CuvCameraFeatures *features,
    const CuvCalibrationJob *job, const CuvLensKind kinds[CUV_MAX_CAMERAS],
    CuvCalibrationReport *report, GError **error)
{
  CuvWideLensJob fisheyes = { job->cameras, .is_certain = TRUE }, others = { job->cameras };
  gboolean found = FALSE;

  CUV_FOR_CAMERAS (i, job->may_fit_distortion ? job->cameras & ~rig->placed : 0) {
    if (cuv_rig_camera_has_lens (&rig->camera[i]) || kinds[i] == CUV_LENS_KIND_ORDINARY)
      continue;
    if (kinds[i] == CUV_LENS_KIND_FISHEYE || cuv_rim_exists (&rig->camera[i].rim))
      fisheyes.wide |= CUV_CAMERA (i);
    else
      others.wide |= CUV_CAMERA (i);
  }
  if (fisheyes.wide && !cuv_wide_lens_estimate (rig, features, &fisheyes, &found, error))
    return FALSE;
  CUV_FOR_CAMERAS (i, job->cameras & ~rig->placed) {
    if (!cuv_rig_camera_has_lens (&rig->camera[i]))
      rig->camera[i].rim = (CuvRim){ 0 };
  }

  /* Cameras that may be of either kind are tried as ordinary ones first. */
  CuvRig wide = *rig;
  CuvCalibrationReport wide_report;

  if (!cuv_rig_calibrate (rig, features, job, report, error))
    return FALSE;
  if (!others.wide || !((others.wide & ~rig->placed) || report->fits_poorly))
    return TRUE;

  if (!cuv_wide_lens_estimate (&wide, features, &others, &found, error)
      || (found && !cuv_rig_calibrate (&wide, features, job, &wide_report, error)))
    return FALSE;
  if (found && (wide.placed & others.wide)
      && cuv_camera_set_count (wide.placed) >= cuv_camera_set_count (rig->placed)) {
    *rig = wide;
    *report = wide_report;
  }
  return TRUE;
}
