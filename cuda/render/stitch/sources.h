/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Describes the cameras' frames for the kernels, and queues the smaller copies that those read.
 * Private to cuda/render/stitch/. */
#pragma once

#include "cuda/common/color.h"
#include "cuda/render/stitch/balance.h"
#include "cuda/render/stitch/source.h"
#include "cuda/runtime/block.h"

/* It starts as zeros. */
typedef struct {
  /* The frames as the kernels read them, which may be binned. */
  CuvImage frames[CUV_MAX_CAMERAS];
  gboolean filters_areas; /* as in blend.h */

  /*< private >*/
  CuvColorCache to_rgb[CUV_MAX_CAMERAS], from_rgb[CUV_MAX_CAMERAS];
  CuvLightCurve curves[CUV_MAX_CAMERAS]; /* as they are in `device_curves` */
  CuvBlock *device_curves;
  CuvBlock *binned[CUV_MAX_CAMERAS], *reduced_copies[CUV_MAX_CAMERAS];
} CuvStitchSources;

/* The stream must be idle. It stays usable. */
void cuv_stitch_sources_clear (CuvStitchSources *sources);

typedef struct {
  const CuvImage *dst, *frames;
  CuvCameraSet cameras;
  const CuvCameraGeometry *geometry; /* of each camera */
  float shrink;                      /* the panorama's pixels for each of the output's */
} CuvStitchSourceJob;

/* Fills in each camera's element of `described`, with a matrix that gives RGB from 0 to 255. */
gboolean cuv_stitch_sources_describe (CuvStitchSources *sources, CuvStream *stream,
    const CuvStitchSourceJob *job, CuvStitchSource described[CUV_MAX_CAMERAS], GError **error);

/* Continues a source's matrix from RGB, through its balance, to the output's stored values. */
void cuv_stitch_sources_chain (CuvStitchSources *sources, int camera, const CuvBalance *balance,
    CuvImage dst, CuvStitchSource *source);
