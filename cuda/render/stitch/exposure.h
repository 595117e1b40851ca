/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures the overlaps ten times a second, and smooths each camera's gains and the vignetting over
 * time. Private to cuda/render/stitch/. */
#pragma once

#include "cuda/render/stitch/balance.h"
#include "cuda/render/stitch/seams.h"
#include "cuda/render/stitch/vignetting.h"
#include "cuda/runtime/block.h"

/* It starts as zeros. */
typedef struct {
  CuvBalance balances[CUV_MAX_CAMERAS];
  CuvVignetting vignetting;

  /*< private >*/
  CuvBalance targets[CUV_MAX_CAMERAS];
  CuvVignettingFit fit;
  guint32 cameras;  /* those of the tables */
  guint32 followed; /* those that have been measured before */
  GArray *pairs;    /* the two cameras of each batch of probes */
  gboolean is_gray[CUV_MAX_CAMERAS];
  gboolean is_measuring;
  double seconds; /* since the last measurement began */
  CuvBlock *batches, *sums;
} CuvExposure;

/* The stream must be idle. */
void cuv_exposure_clear (CuvExposure *exposure);

/* Chooses the probes for new seams. The cameras that stay keep their balances. */
gboolean cuv_exposure_prepare (
    CuvExposure *exposure, CuvStream *stream, const CuvSeams *seams, GError **error);

/* Sets every gain to 1, and forgets the measurements. */
void cuv_exposure_reset (CuvExposure *exposure);

/* Brings the public fields up to date for one frame. The sources' matrices give RGB from 0 to 255.
 * It waits for this frame only if a camera is new. Otherwise it uses an earlier measurement. */
gboolean cuv_exposure_follow (CuvExposure *exposure, CuvStream *stream,
    const CuvStitchSource sources[CUV_MAX_CAMERAS], double seconds, GError **error);
