/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Projective geometry on the host: from what users give, a matrix or two quads, to a map, and
 * points through that map.
 *
 * A map is a matrix from the output to the input whose sign matters: output points with a positive
 * w are visible, and the others lie beyond the horizon. Errors are CUV_ERROR_INVALID. They give the
 * cause alone, and the caller adds which property held the value. */
#pragma once

#include "cuda/common/error.h"
#include "cuda/common/features.h"
#include "cuda/geometry/coordinates.h"
#include "cuda/geometry/jacobian.h"

/* A point in homogeneous coordinates, or a line. */
typedef struct {
  double x, y, w;
} CuvVector;

static inline double
cuv_vector_dot (CuvVector a, CuvVector b)
{
  return a.x * b.x + a.y * b.y + a.w * b.w;
}

static inline CuvVector
cuv_matrix_apply (const CuvMatrix *matrix, double x, double y)
{
  const double *m = matrix->m;

  return (CuvVector){ m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5],
    m[6] * x + m[7] * y + m[8] };
}

static inline CuvVector
cuv_matrix_apply_to_vector (const CuvMatrix *matrix, CuvVector v)
{
  const double *m = matrix->m;

  return (CuvVector){ m[0] * v.x + m[1] * v.y + m[2] * v.w, m[3] * v.x + m[4] * v.y + m[5] * v.w,
    m[6] * v.x + m[7] * v.y + m[8] * v.w };
}

/* Moves a point, on whichever side of the horizon it lies. */
static inline CuvPoint
cuv_matrix_move (const CuvMatrix *matrix, CuvPoint point)
{
  const CuvVector v = cuv_matrix_apply (matrix, point.x, point.y);

  return (CuvPoint){ v.x / v.w, v.y / v.w };
}

/* The inverse times the determinant. */
static inline CuvMatrix
cuv_matrix_adjugate (const CuvMatrix *matrix)
{
  const double *m = matrix->m;

  return (
      CuvMatrix){ { m[4] * m[8] - m[5] * m[7], m[2] * m[7] - m[1] * m[8], m[1] * m[5] - m[2] * m[4],
      m[5] * m[6] - m[3] * m[8], m[0] * m[8] - m[2] * m[6], m[2] * m[3] - m[0] * m[5],
      m[3] * m[7] - m[4] * m[6], m[1] * m[6] - m[0] * m[7], m[0] * m[4] - m[1] * m[3] } };
}

/* The outer edges of a picture's pixels, with x multiplied by the pixel aspect ratio. */
static inline CuvBounds
cuv_bounds_from_size (CuvSize size, double aspect)
{
  return (CuvBounds){ -0.5 * aspect, -0.5, (size.width - 0.5) * aspect, size.height - 0.5 };
}

static inline CuvQuad
cuv_quad_from_bounds (CuvBounds b)
{
  return (CuvQuad){ { { b.left, b.top }, { b.right, b.top }, { b.right, b.bottom },
      { b.left, b.bottom } } };
}

#define CUV_BOUNDS_EMPTY ((CuvBounds){ INFINITY, INFINITY, -INFINITY, -INFINITY })

static inline void
cuv_bounds_extend (CuvBounds *b, double x, double y)
{
  *b = (CuvBounds){ fmin (b->left, x), fmin (b->top, y), fmax (b->right, x), fmax (b->bottom, y) };
}

static inline gboolean
cuv_bounds_have_area (CuvBounds b)
{
  return b.left < b.right && b.top < b.bottom;
}

static inline gboolean
cuv_bounds_contain (CuvBounds b, CuvPoint p)
{
  return p.x >= b.left && p.x <= b.right && p.y >= b.top && p.y <= b.bottom;
}

static inline CuvPoint
cuv_point_mix (CuvPoint a, CuvPoint b, double share_of_b)
{
  return (CuvPoint){ a.x + share_of_b * (b.x - a.x), a.y + share_of_b * (b.y - a.y) };
}

static inline void
cuv_matrix_to_floats (const CuvMatrix *matrix, float floats[9])
{
  for (int i = 0; i < 9; i++)
    floats[i] = (float) matrix->m[i];
}

/* The affine map with that Jacobian which takes `from` to `to`. */
static inline CuvMatrix
cuv_matrix_from_jacobian (CuvJacobian j, CuvPoint from, CuvPoint to)
{
  return (CuvMatrix){ { j.xx, j.xy, to.x - j.xx * from.x - j.xy * from.y, j.yx, j.yy,
      to.y - j.yx * from.x - j.yy * from.y, 0, 0, 1 } };
}

/* Multiplies x by `frame` before the matrix, and by `reference` after it. */
static inline CuvMatrix
cuv_matrix_scale_x (CuvMatrix matrix, double frame, double reference)
{
  for (gsize i = 0; i < 3; i++) {
    matrix.m[3 * i] *= frame;
    matrix.m[i] *= reference;
  }
  return matrix;
}

static inline gboolean
cuv_size_equal (CuvSize a, CuvSize b)
{
  return a.width == b.width && a.height == b.height;
}

/* The matrix that scales a picture of that size to fill a rectangle. */
CuvMatrix cuv_matrix_stretch (CuvSize size, CuvRect to);

/* The matrix that applies `right` and then `left`. */
CuvMatrix cuv_matrix_multiply (CuvMatrix left, CuvMatrix right);

/* The matrix that applies `first` and then `second`. It keeps the sign of w, but not its scale. */
CuvMatrix cuv_matrix_chain (const CuvMatrix *first, const CuvMatrix *second);

/* Expresses `matrix` in other coordinates. `change` maps the old coordinates to the new. */
CuvMatrix cuv_matrix_conjugate (const CuvMatrix *matrix, const CuvMatrix *change);

/* The inverse times a positive number, so a point's w has the same sign in both directions. */
CuvMatrix cuv_matrix_invert (const CuvMatrix *matrix);

/* A matrix must be finite and invertible, whatever its scale. A quad must be finite and convex. */
gboolean cuv_matrix_check (const CuvMatrix *matrix, GError **error);
gboolean cuv_quad_check (const CuvQuad *quad, GError **error);

/* The part of a quad's check that does not depend on the order of its corners: they are finite and
 * distinct, and no three lie on a line. */
gboolean cuv_quad_check_corners (const CuvQuad *quad, GError **error);

gboolean cuv_matrix_mirrors (const CuvMatrix *matrix);

/* The same transform with the other side of its horizon visible. */
CuvMatrix cuv_matrix_negate (const CuvMatrix *matrix);

/* `matrix` has passed its check, and maps input to output unless `inverse`. The visible side is the
 * one that holds the whole input or, if the horizon cuts the input, the output's centre. A matrix
 * and its negative give the same map. */
CuvMatrix cuv_map_from_matrix (
    const CuvMatrix *matrix, gboolean inverse, CuvSize input, CuvSize output);

/* The map for a checked matrix that leads from a camera's view of a plane to that plane. If the
 * horizon cuts the view, the visible side is the one that is not mirrored. The matrix's sign does
 * not matter. */
CuvMatrix cuv_map_from_view (const CuvMatrix *matrix, CuvSize view);

/* The quads have passed their checks, and lie on the visible side. It fails only if their sizes are
 * so far apart that the map leaves the range of a double. */
gboolean cuv_map_from_quads (
    CuvMatrix *map, const CuvQuad *src, const CuvQuad *dst, GError **error);

/* The same for corners that are rays, which may point backwards. It also fails unless they bound a
 * convex part of some plane. */
gboolean cuv_map_from_rays (
    CuvMatrix *map, const CuvVector src[4], const CuvQuad *dst, GError **error);

CuvJacobian cuv_matrix_get_jacobian (const CuvMatrix *matrix, CuvPoint point);

/* How far apart two motions are, at worst over these points of their source and in its pixels. It
 * is infinite if that cannot be told. */
double cuv_matrices_get_distance (
    const CuvMatrix *first, const CuvMatrix *second, const CuvPoint *points, int count);

/* Scales a matrix so that its w is 1 at `point`. */
CuvMatrix cuv_matrix_scale_to (const CuvMatrix *matrix, CuvPoint point);

/* Whether `point` is visible, is not mirrored, and grows and stretches within the limits. */
gboolean cuv_matrix_is_within (const CuvMatrix *matrix, CuvPoint point, CuvMotionLimits limits);

/* The part of a picture that a region of interest covers. A width of 0 stands for all of it. */
CuvRect cuv_rect_clip_roi (CuvRect roi, CuvSize size);
