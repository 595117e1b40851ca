/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Calibrates cameras whose kind of lens is not known: as ordinary ones, or as fisheyes with an
 * estimated lens (wide-lens.h), whichever fits the frames better. */
#pragma once

#include "cuda/rig/calibrate.h"

/* What the user says of a camera that has no lens. */
typedef enum {
  CUV_LENS_KIND_AUTO,
  CUV_LENS_KIND_ORDINARY,
  CUV_LENS_KIND_FISHEYE,
  CUV_LENS_KIND_DUAL_FISHEYE,
} CuvLensKind;

/* Like cuv_rig_calibrate(). The cameras that have no place have the rims that were found, and one
 * without a lens keeps its rim only if it turns out to be a fisheye. */
gboolean cuv_rig_calibrate_any_lenses (CuvRig *rig, CuvCameraFeatures *features,
    const CuvCalibrationJob *job, const CuvLensKind kinds[CUV_MAX_CAMERAS],
    CuvCalibrationReport *report, GError **error);
