/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The homography onto four corners. Kernels include this file. */
#pragma once

#include "cuda/common/inline.h"
#include "cuda/geometry/coordinates.h"

/* The map from the unit square. Its w is 1 at the first corner, so positive on a convex quad. */
CUV_INLINE CuvMatrix
cuv_matrix_from_square (const CuvPoint p[4])
{
  CuvMatrix matrix;
  double *m = matrix.m;
  CuvPoint a = { p[1].x - p[2].x, p[1].y - p[2].y }, b = { p[3].x - p[2].x, p[3].y - p[2].y };
  CuvPoint skew = { p[0].x - p[3].x - a.x, p[0].y - p[3].y - a.y };
  double area = a.x * b.y - a.y * b.x;

  m[6] = (skew.x * b.y - skew.y * b.x) / area;
  m[7] = (a.x * skew.y - a.y * skew.x) / area;
  m[8] = 1;
  m[0] = p[1].x * (m[6] + 1) - p[0].x;
  m[1] = p[3].x * (m[7] + 1) - p[0].x;
  m[2] = p[0].x;
  m[3] = p[1].y * (m[6] + 1) - p[0].y;
  m[4] = p[3].y * (m[7] + 1) - p[0].y;
  m[5] = p[0].y;
  return matrix;
}
