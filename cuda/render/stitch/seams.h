/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shares the panorama among the cameras, on the host. A point goes to the camera that shows it
 * furthest from its edges and in most detail. The pictures play no part. These are the *nominal*
 * seams, from which those of parallax/ start.
 *
 * It works on a coarse grid with a bounded number of nodes, whose last ones lie at or past the
 * panorama's last pixels. */
#pragma once

#include "cuda/render/stitch/camera.h"
#include "cuda/render/stitch/geometry.h"

typedef struct {
  CuvSpot spot;
  float centrality; /* up to 1 in the frame's middle; 0 exactly where the camera shows nothing */
} CuvSeamNode;

typedef struct {
  CuvSize size;
  CuvChart panorama;
  gboolean wraps;   /* it is a full ring, and the grid's last column is its first */
  CuvFields fields; /* in host memory, with no offsets */

  /* The masks are NULL here. tables.c sets them in its copy. */
  CuvCameraGeometry camera[CUV_MAX_CAMERAS];
  CuvSeamNode *nodes[CUV_MAX_CAMERAS];

  float typical_side; /* of a square with the area that one camera covers in the panorama */
} CuvSeams;

CuvSeams *cuv_seams_new (
    const CuvStitchCamera cameras[CUV_MAX_CAMERAS], const CuvChart *panorama, CuvSize size);
void cuv_seams_free (CuvSeams *seams);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CuvSeams, cuv_seams_free)

/* How far a node lies inside a camera's region. */
static inline float
cuv_seams_get_distance (const CuvSeams *seams, int camera, int node)
{
  return cuv_fields_get_nodes (&seams->fields, camera)[node].distance;
}

/* The cameras whose regions come within `reach` pixels of a point. */
CuvCameraSet cuv_seams_find_near (const CuvSeams *seams, CuvSpot at, float reach);

/* The cameras that may show some of a rectangle. */
CuvCameraSet cuv_seams_find_touching (const CuvSeams *seams, CuvRect rect);
