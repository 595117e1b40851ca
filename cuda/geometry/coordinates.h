/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Points, sizes, rectangles and matrices. Kernels include this file, so it uses no GLib.
 *
 * Coordinates are OpenCV's: x right, y down, pixel centres at integers. */
#pragma once

typedef struct {
  double x, y;
} CuvPoint;

typedef struct {
  int width, height;
} CuvSize;

/* A rectangle of whole pixels. */
typedef struct {
  int x, y, width, height;
} CuvRect;

typedef struct {
  double left, top, right, bottom;
} CuvBounds;

/* Top left, top right, bottom right, bottom left. The other way round is a mirror image. */
typedef struct {
  CuvPoint corner[4];
} CuvQuad;

/* A 3x3 matrix, row by row. It takes the point (x, y, 1) to (u, v, w), which is (u / w, v / w). */
typedef struct {
  double m[9];
} CuvMatrix;

#define CUV_MATRIX_IDENTITY ((CuvMatrix){ { 1, 0, 0, 0, 1, 0, 0, 0, 1 } })

/* As a map without a lens, it puts every point beyond the horizon. */
#define CUV_MATRIX_NOTHING ((CuvMatrix){ { 1, 0, 0, 0, 1, 0, 0, 0, -1 } })
