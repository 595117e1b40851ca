/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One camera, as the stitcher is given it. */
#pragma once

#include "cuda/geometry/cameras.h"
#include "cuda/geometry/map.h"
#include "cuda/geometry/rim.h"

typedef struct {
  /* From the panorama to the camera's frame. An `input` of 0 x 0 stands for no camera. The clip is
   * not used. */
  CuvMap map;
  /* NULL, or a byte for each pixel of the frame, without padding, in which 0 hides the pixel. */
  GBytes *mask;
  CuvRim rim;
  gboolean keeps_geometry; /* its overlaps are not aligned locally */
} CuvStitchCamera;
