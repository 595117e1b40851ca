/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A virtual camera that looks into the panorama. Its angles are those of cudalens, counted from the
 * panorama's middle. */
#pragma once

#include "cuda/geometry/chart.h"
#include "cuda/lens/view.h"

typedef struct {
  CuvLensTurn turn;
  double fov;                   /* degrees across the output, or 0 to keep the panorama's scale */
  CuvViewProjection projection; /* with a fov */
} CuvVirtualCamera;

/* `unturned` is the output's chart without a virtual camera, and `to_panorama` the rotation from
 * level rays to the panorama's. A perspective view is at most CUV_MAX_PERSPECTIVE_FOV wide. */
#define CUV_MAX_PERSPECTIVE_FOV 170
CuvChart cuv_virtual_camera_get_chart (const CuvVirtualCamera *camera, const CuvChart *unturned,
    const CuvMatrix *to_panorama, CuvSize output, double output_aspect);
