/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bundle adjustment: changes rotations and focal lengths together until the ties meet as nearly as
 * they can. It runs on the host, and the same input always gives the same bytes. */
#pragma once

#include "cuda/rig/link.h"

#define CUV_MAX_LINKS (CUV_MAX_CAMERAS * (CUV_MAX_CAMERAS - 1) / 2)

typedef struct {
  CuvLink *const *links;
  int n_links;

  /* The cameras whose rotation and whose focal length may change. A lens's never does. At least one
   * linked camera must not turn. */
  CuvCameraSet turning, zooming;
} CuvBundle;

/* The rig may be off by tens of degrees. Ties that miss by far more than most have little say. */
void cuv_bundle_adjust (const CuvBundle *bundle, CuvRig *rig);
