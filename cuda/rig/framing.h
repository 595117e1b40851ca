/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides what the output shows of an arrangement: the whole canvas, the largest rectangle of it
 * that the cameras fill, or the view of a virtual camera. It runs on the host. */
#pragma once

#include "cuda/render/stitch/stitch.h"
#include "cuda/rig/arrangement.h"
#include "cuda/rig/virtual-camera.h"

typedef struct {
  gboolean has_projection; /* FALSE for projection=auto */
  CuvViewProjection projection;
  gboolean covers;  /* fit=cover */
  CuvLensTurn turn; /* this and `fov` are as in CuvVirtualCamera */
  double fov;
} CuvFramingSettings;

/* It starts as zeros. */
typedef struct {
  CuvFramingSettings settings;
  CuvCanvas canvas; /* holds the whole rig, unless that is empty; the rig's file has it */

  /*< private >*/
  CuvCanvas cropped; /* `canvas`, or with `covers` the part of it that the cameras fill */
  CuvCameraSet pads; /* the cameras that count for that crop */

  /* What a virtual camera looks into: the whole rig, in the automatic projection. */
  CuvCanvas panorama;

  /* There has been a virtual camera. It stays set, so that the renderer keeps its tables when the
   * angles pass through 0. */
  gboolean has_view;
} CuvFraming;

/* For a new rig. It keeps `canvas` if that is not NULL and has the projection that is asked for. */
void cuv_framing_follow_rig (CuvFraming *framing, const CuvRig *rig, const CuvCanvas *canvas);

/* For a rig whose cameras have changed, but that keeps its canvas. */
void cuv_framing_update_crop (CuvFraming *framing, const CuvRig *rig);

typedef enum {
  CUV_FRAMING_SAME,     /* at most the result of cuv_framing_get_view() has changed */
  CUV_FRAMING_NEW_MAPS, /* call cuv_framing_get_cameras() again */
  CUV_FRAMING_NEW_SIZE, /* call that and cuv_framing_get_size() again */
} CuvFramingChange;

/* Takes the settings and the cameras that have a pad, for each frame. */
CuvFramingChange cuv_framing_configure (
    CuvFraming *framing, const CuvRig *rig, CuvCameraSet pads, const CuvFramingSettings *settings);

/* As cuv_arrangement_get_size(). A view with a fov has the size of the first camera's frame. */
CuvSize cuv_framing_get_size (
    const CuvFraming *framing, const CuvArrangement *arrangement, gboolean includes_unplaced);

/* Sets the panorama and the cameras of `params`, but for their masks. `invalid_camera` is as in
 * cuv_arrangement_get_map(). */
gboolean cuv_framing_get_cameras (const CuvFraming *framing, const CuvArrangement *arrangement,
    CuvSize output, double output_aspect, CuvStitchParams *params, int *invalid_camera,
    GError **error);

/* Sets `has_view` and `view` of `params`. It is quick enough for every frame. */
void cuv_framing_get_view (const CuvFraming *framing, const CuvArrangement *arrangement,
    CuvSize output, double output_aspect, CuvStitchParams *params);
