/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the output shows of an arrangement: the canvas, all of it or as much as the cameras fill, or
 * what a virtual camera sees. It runs on the host. */
#pragma once

#include "cuda/render/stitch/stitch.h"
#include "cuda/rig/arrangement.h"
#include "cuda/rig/virtual-camera.h"

typedef struct {
  gboolean has_projection; /* or else it is chosen */
  CuvViewProjection projection;
  gboolean covers;
  CuvLensTurn turn;
  double fov;
} CuvFramingSettings;

/* It starts as zeros. */
typedef struct {
  CuvFramingSettings settings;
  CuvCanvas canvas; /* holds the whole rig, unless that is empty; the rig's file has it */

  /*< private >*/
  CuvCanvas shown;    /* that canvas, or the part of it that the cameras fill */
  CuvCanvas panorama; /* that a virtual camera looks into */
  CuvCameraSet pads;  /* only these fill it */
  gboolean has_view;  /* stays set, so that an angle may pass through 0 at no cost */
} CuvFraming;

/* For a new rig. It keeps `canvas` if that is not NULL and has the projection that is asked for. */
void cuv_framing_follow_rig (CuvFraming *framing, const CuvRig *rig, const CuvCanvas *canvas);

/* For a rig whose cameras have changed, but that keeps its canvas. */
void cuv_framing_update_crop (CuvFraming *framing, const CuvRig *rig);

typedef enum {
  CUV_FRAMING_SAME, /* but for the view */
  CUV_FRAMING_NEW_MAPS,
  CUV_FRAMING_NEW_SIZE, /* and maps */
} CuvFramingChange;

CuvFramingChange cuv_framing_configure (
    CuvFraming *framing, const CuvRig *rig, CuvCameraSet pads, const CuvFramingSettings *settings);

/* As cuv_arrangement_get_size(). A view with a fov has the size of the first camera's frame. */
CuvSize cuv_framing_get_size (
    const CuvFraming *framing, const CuvArrangement *arrangement, gboolean leaves_room);

/* Sets the panorama and the cameras of `params`, but for their masks. `culprit` is as in
 * cuv_arrangement_get_map(). */
gboolean cuv_framing_get_cameras (const CuvFraming *framing, const CuvArrangement *arrangement,
    CuvSize output, double output_aspect, CuvStitchParams *params, int *culprit, GError **error);

/* Sets its view, which is quick. */
void cuv_framing_get_view (const CuvFraming *framing, const CuvArrangement *arrangement,
    CuvSize output, double output_aspect, CuvStitchParams *params);
