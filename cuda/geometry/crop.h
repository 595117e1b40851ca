/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From a box, a quad or landmarks to the matrix of a crop. It is what a placement with a src-quad
 * gives without a lens, in a form that takes nanoseconds and that kernels can include, since the
 * regions may be in device memory. */
#pragma once

#include "cuda/geometry/fit.h"
#include "cuda/geometry/square.h"

/* A region is empty if it reaches beyond this many pixels, or has a side of less than this. */
#define CUV_CROP_MAX_COORDINATE 1e6f
#define CUV_CROP_MIN_SIDE 1e-2

#define CUV_MAX_LANDMARKS 128

/* What the crops of one frame have in common. */
typedef struct {
  CuvSize frame, size;
  double aspect; /* of the frame's pixels */
  CuvFitMode fit;
  double margin;    /* the share of its size by which a region grows on every side */
  uint8_t order[4]; /* the region's corner that goes to each corner of the crop */
} CuvCropping;

/* The points of a crop that landmarks are aligned to. */
typedef struct {
  int count; /* 0 for none */
  struct {
    float x, y;
  } point[CUV_MAX_LANDMARKS];
} CuvTemplate;

/* The points of the frame that go to the corners of a crop, as in CuvQuad. */
typedef struct {
  float x[4], y[4];
  int is_aligned; /* it comes from landmarks, so the frame's edge blends as in cv2.warpAffine */
} CuvCropQuad;

CUV_INLINE CuvCropQuad
cuv_crop_quad_from_corners (const CuvCropping *cropping, const CuvQuad *region)
{
  const CuvPoint *p = region->corner;
  const double x = (p[0].x + p[1].x + p[2].x + p[3].x) / 4;
  const double y = (p[0].y + p[1].y + p[2].y + p[3].y) / 4;
  CuvCropQuad quad = { { 0 }, { 0 }, 0 };

  for (int i = 0; i < 4; i++) {
    const CuvPoint corner = p[cropping->order[i]];

    quad.x[i] = (float) (corner.x + 2 * cropping->margin * (corner.x - x));
    quad.y[i] = (float) (corner.y + 2 * cropping->margin * (corner.y - y));
  }
  return quad;
}

/* A box has pixel edges at integers. One that is inside out gives an empty quad. */
CUV_INLINE CuvCropQuad
cuv_crop_quad_from_box (const CuvCropping *cropping, CuvBounds box)
{
  const double left = box.left - 0.5, right = (box.right > box.left ? box.right : box.left) - 0.5;
  const double top = box.top - 0.5, bottom = (box.bottom > box.top ? box.bottom : box.top) - 0.5;
  const CuvQuad region = { { { left, top }, { right, top }, { right, bottom }, { left, bottom } } };

  return cuv_crop_quad_from_corners (cropping, &region);
}

/* The sums for the similarity that takes landmarks to a template with the least squared error in
 * the crop: Umeyama, "Least-squares estimation of transformation parameters between two point
 * patterns" (1991). It starts as zeros. */
typedef struct {
  double count, x, y, u, v, norm, dot, cross;
} CuvSimilaritySums;

/* Landmarks are taken in square pixels, and mirrored if the crop mirrors the frame. */
CUV_INLINE double
cuv_cropping_get_x_scale (const CuvCropping *cropping)
{
  return (cropping->order[0] + 1) % 4 == cropping->order[1] ? cropping->aspect : -cropping->aspect;
}

CUV_INLINE void
cuv_similarity_add (
    CuvSimilaritySums *sums, const CuvCropping *cropping, CuvPoint landmark, CuvPoint wanted)
{
  const double x = landmark.x * cuv_cropping_get_x_scale (cropping), y = landmark.y;

  sums->count++;
  sums->x += x;
  sums->y += y;
  sums->u += wanted.x;
  sums->v += wanted.y;
  sums->norm += x * x + y * y;
  sums->dot += x * wanted.x + y * wanted.y;
  sums->cross += x * wanted.y - y * wanted.x;
}

CUV_INLINE CuvCropQuad
cuv_crop_quad_from_similarity (const CuvCropping *cropping, const CuvSimilaritySums *s)
{
  const double norm = s->norm - (s->x * s->x + s->y * s->y) / s->count;
  const double dot = s->dot - (s->x * s->u + s->y * s->v) / s->count;
  const double cross = s->cross - (s->x * s->v - s->y * s->u) / s->count;

  /* As a complex number, the similarity is (dot + i cross) / norm. This is its inverse. */
  const double scale = norm / (dot * dot + cross * cross), a = dot * scale, b = -cross * scale;
  CuvCropQuad quad = { { 0 }, { 0 }, 1 };

  for (int i = 0; i < 4; i++) {
    const double u = (i == 1 || i == 2 ? cropping->size.width : 0) - 0.5 - s->u / s->count;
    const double v = (i >= 2 ? cropping->size.height : 0) - 0.5 - s->v / s->count;

    quad.x[i] = (float) ((a * u - b * v + s->x / s->count) / cuv_cropping_get_x_scale (cropping));
    quad.y[i] = (float) (b * u + a * v + s->y / s->count);
  }
  return quad;
}

/* Whether a quad is finite and convex, and its bounding box touches the frame. */
CUV_INLINE bool
cuv_crop_quad_is_usable (const CuvCropQuad *quad, CuvSize frame)
{
  int left_turns = 0, right_turns = 0;
  unsigned sides_within = 0;

  CUV_UNROLL
  for (int i = 0; i < 4; i++) {
    const int next = (i + 1) % 4, last = (i + 3) % 4;
    const double x = quad->x[i], y = quad->y[i];
    const double turn =
        (quad->x[next] - x) * (quad->y[last] - y) - (quad->y[next] - y) * (quad->x[last] - x);
    const bool is_finite = fabs (x) < CUV_CROP_MAX_COORDINATE && fabs (y) < CUV_CROP_MAX_COORDINATE;

    right_turns += is_finite && turn > CUV_CROP_MIN_SIDE * CUV_CROP_MIN_SIDE;
    left_turns += is_finite && turn < -CUV_CROP_MIN_SIDE * CUV_CROP_MIN_SIDE;
    sides_within |= (unsigned) (x > -0.5) | (unsigned) (y > -0.5) << 1
        | (unsigned) (x < frame.width - 0.5) << 2 | (unsigned) (y < frame.height - 0.5) << 3;
  }
  return (left_turns == 4 || right_turns == 4) && sides_within == 15;
}

/* Where a quad goes in its crop. */
typedef struct {
  CuvMatrix matrix; /* as in CuvMap. For a quad that is not usable, all is beyond its horizon */
  bool is_usable, is_letterboxed;
  CuvBounds shown; /* all of the crop, or what lies between the bars */
} CuvCropPlace;

/* The map from the unit square is that of Heckbert, "Fundamentals of texture mapping and image
 * warping" (1989). */
CUV_INLINE CuvCropPlace
cuv_crop_place (const CuvCropping *cropping, const CuvCropQuad *quad)
{
  const CuvSize size = cropping->size, one_pixel = { 1, 1 };
  CuvCropPlace place = { { { 1, 0, 0, 0, 1, 0, 0, 0, -1 } },
    cuv_crop_quad_is_usable (quad, cropping->frame), false,
    { -0.5, -0.5, size.width - 0.5, size.height - 0.5 } };

  if (!place.is_usable)
    return place;

  const double x[4] = { quad->x[0], quad->x[1], quad->x[2], quad->x[3] };
  const double y[4] = { quad->y[0], quad->y[1], quad->y[2], quad->y[3] };
  const CuvPoint corners[4] = { { x[0], y[0] }, { x[1], y[1] }, { x[2], y[2] }, { x[3], y[3] } };
  const CuvMatrix square = cuv_matrix_from_square (corners);
  CuvBounds to = place.shown;

  if (cropping->fit != CUV_FIT_STRETCH && !quad->is_aligned) {
    const double across =
        hypot ((x[1] - x[0] + x[2] - x[3]) * cropping->aspect, y[1] - y[0] + y[2] - y[3]);
    const double down =
        hypot ((x[3] - x[0] + x[2] - x[1]) * cropping->aspect, y[3] - y[0] + y[2] - y[1]);

    to = cuv_fit_place (cropping->fit, across / down, size, one_pixel);
    place.is_letterboxed = cropping->fit == CUV_FIT_CONTAIN
        && (to.right - to.left < size.width || to.bottom - to.top < size.height);
    if (place.is_letterboxed)
      place.shown = to;
  }

  const double per_x = 1 / (to.right - to.left), per_y = 1 / (to.bottom - to.top);

  CUV_UNROLL
  for (int row = 0; row < 9; row += 3) {
    double *m = place.matrix.m + row;

    m[0] = square.m[row] * per_x;
    m[1] = square.m[row + 1] * per_y;
    m[2] = square.m[row + 2] - m[0] * to.left - m[1] * to.top;
  }
  return place;
}
