/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Combines the cameras that are placed by hand with the calibrated rig, and derives the
 * output's size and each camera's map. A map is a lens whose ideal image is the panorama, so the
 * renderer knows nothing of rigs. It runs on the host, and the caller keeps the fields up to date.
 */
#pragma once

#include "cuda/rig/by-hand.h"
#include "cuda/rig/canvas.h"

typedef struct {
  CuvCameraSetup setup[CUV_MAX_CAMERAS];
  CuvCameraSet pads;    /* the cameras that have a pad */
  CuvCameraSet present; /* of those, the ones that have a frame now */
  CuvCameraSet by_hand; /* and the ones whose pad has a matrix or a quad */

  /* A camera that is placed by hand and is also in the rig is an *anchor*. The calibrated cameras
   * then continue the nearest anchor's map, and the canvas is not used. */
  CuvRig rig;
} CuvArrangement;

/* The cameras whose map comes from the rig, whether or not they have a frame. */
CuvCameraSet cuv_arrangement_get_calibrated (const CuvArrangement *arrangement);

/* The cameras that have a frame, but no place. */
CuvCameraSet cuv_arrangement_get_unplaced (const CuvArrangement *arrangement);

/* A rig with default values for each camera that has a frame, and with none placed. */
CuvRig cuv_arrangement_get_empty_rig (const CuvArrangement *arrangement);

/* The rig that calibration starts from. The old one is discarded if it has none of the cameras that
 * are placed by hand or, when there are no such cameras, none that has a pad. */
CuvRig cuv_arrangement_get_initial_rig (const CuvArrangement *arrangement);

/* Straightens a rig that has just been calibrated as a whole, so that the cameras' upright pictures
 * are upright in it. The rig itself always describes the frames as they are stored. */
void cuv_arrangement_turn_upright (const CuvArrangement *arrangement, CuvRig *rig);

/* The cameras that have a frame and a place. If there is none, it is the first with a frame. */
CuvCameraSet cuv_arrangement_get_shown (const CuvArrangement *arrangement);

/* Whether the panorama is a canvas, rather than placed by hand or one camera alone. */
gboolean cuv_arrangement_uses_canvas (const CuvArrangement *arrangement);

/* The size of a camera's frame in square pixels, after its orientation tag is applied. Some camera
 * must have a frame. */
CuvSize cuv_arrangement_get_upright_size (const CuvArrangement *arrangement, int camera);

/* The output's size at the cameras' own resolution, with that canvas. At least one camera must have
 * a frame. With `includes_unplaced` it grows by an estimate for each pad that has no place yet. */
CuvSize cuv_arrangement_get_size (
    const CuvArrangement *arrangement, const CuvCanvas *canvas, gboolean includes_unplaced);

/* Sets the map of a camera that is shown. If that fails, `invalid_camera` gets the camera whose
 * property is invalid, which may be this camera's anchor. */
gboolean cuv_arrangement_get_map (const CuvArrangement *arrangement, const CuvCanvas *canvas,
    int camera, CuvSize output, double output_aspect, CuvMap *map, int *invalid_camera,
    GError **error);
