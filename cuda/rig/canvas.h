/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The canvas: the plane, cylinder or sphere that a rig's cameras are projected on, and the part of
 * it that the output shows. Its coordinates are those of CuvViewProjection. */
#pragma once

#include "cuda/geometry/chart.h"
#include "cuda/geometry/map.h"
#include "cuda/rig/rig.h"

typedef struct {
  CuvViewProjection projection;
  CuvMatrix rotation; /* from the rig's rays to the canvas's */
  CuvSize size;       /* even, and within CUV_MAX_SIZE */
  double focal;       /* pixels for each unit of the canvas's coordinates */
  CuvPoint centre;    /* the canvas's coordinates at the middle of the output */

  /* An output of another shape crops it, and gets no bars. Only cuv_canvas_cover() sets this, and
   * the rig file does not have it. */
  gboolean covers;
} CuvCanvas;

/* Makes a canvas for a straightened rig, at the cameras' median focal length, and centred opposite
 * the widest gap between them. A full ring spans exactly 360 degrees. A plane or a cylinder is
 * cropped where its magnification grows too large. */
CuvCanvas cuv_canvas_new (const CuvRig *rig, CuvViewProjection projection);

/* The smallest even side of an output, up to CUV_MAX_SIZE, that is at least `length - slack`. */
int cuv_round_up_to_even (double length, double slack);

/* Perspective for a narrow rig, equirectangular if it sees near a pole, or else cylindrical. */
CuvViewProjection cuv_canvas_choose_projection (const CuvRig *rig);

/* The chart of an output into which the canvas is fitted. Its rays are the canvas's own. */
CuvChart cuv_canvas_get_chart (const CuvCanvas *canvas, CuvSize output, double output_aspect);

/* Sets the fields of a camera's map for that output. */
void cuv_canvas_get_map (const CuvCanvas *canvas, const CuvRigCamera *camera, CuvSize output,
    double output_aspect, CuvMap *map);

/* The same for a camera that continues the map of `anchor`, which was made with `anchor_lens`. */
void cuv_canvas_extend_map (const CuvRigCamera *anchor, const CuvLensParams *anchor_lens,
    const CuvMap *anchor_map, const CuvRigCamera *camera, CuvMap *map);
