/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/geometry/geometry.h"

#include <math.h>
#include <string.h>

#include "cuda/geometry/square.h"

/* Both are relative to the terms that cancel, so neither depends on scale or units. */
#define SINGULAR_TOLERANCE 1e-12
#define QUAD_TOLERANCE 1e-9

static const char *const corner_names[] = { "top left", "top right", "bottom right",
  "bottom left" };

static gboolean
invalid (GError **error, const char *cause)
{
  g_set_error_literal (error, CUV_ERROR, CUV_ERROR_INVALID, cause);
  return FALSE;
}

static gboolean
is_finite (const CuvMatrix *matrix)
{
  for (int i = 0; i < 9; i++) {
    if (!isfinite (matrix->m[i]))
      return FALSE;
  }
  return TRUE;
}

static CuvMatrix
divide (CuvMatrix matrix, double divisor)
{
  for (int i = 0; i < 9; i++)
    matrix.m[i] /= divisor;
  return matrix;
}

/* Keeps the sign, and makes the last row of an affine map exactly 0, 0, 1 or its negative. */
static CuvMatrix
normalize (CuvMatrix matrix)
{
  const double *m = matrix.m;

  return divide (matrix, fmax (fabs (m[6]), fmax (fabs (m[7]), fabs (m[8]))));
}

static double
determinant (const CuvMatrix *matrix)
{
  const double *m = matrix->m;
  const CuvMatrix adjugate = cuv_matrix_adjugate (matrix);

  return m[0] * adjugate.m[0] + m[1] * adjugate.m[3] + m[2] * adjugate.m[6];
}

/* The inverse times the absolute value of the determinant. */
static CuvMatrix
invert_unscaled (const CuvMatrix *matrix)
{
  const CuvMatrix adjugate = cuv_matrix_adjugate (matrix);

  return determinant (matrix) < 0 ? divide (adjugate, -1) : adjugate;
}

CuvMatrix
cuv_matrix_invert (const CuvMatrix *matrix)
{
  return normalize (invert_unscaled (matrix));
}

CuvMatrix
cuv_matrix_conjugate (const CuvMatrix *matrix, const CuvMatrix *change)
{
  return normalize (
      cuv_matrix_multiply (*change, cuv_matrix_multiply (*matrix, invert_unscaled (change))));
}

gboolean
cuv_matrix_mirrors (const CuvMatrix *matrix)
{
  return determinant (matrix) < 0;
}

CuvMatrix
cuv_matrix_negate (const CuvMatrix *matrix)
{
  return divide (*matrix, -1);
}

CuvMatrix
cuv_matrix_stretch (CuvSize size, CuvRect to)
{
  const double x = (double) to.width / size.width, y = (double) to.height / size.height;

  return (CuvMatrix){ { x, 0, to.x + (x - 1) / 2, 0, y, to.y + (y - 1) / 2, 0, 0, 1 } };
}

CuvMatrix
cuv_matrix_multiply (CuvMatrix left, CuvMatrix right)
{
  CuvMatrix product = { 0 };

  CUV_UNROLL_EVERYWHERE
  for (int i = 0; i < 27; i++)
    product.m[i / 3] += left.m[i / 9 * 3 + i % 3] * right.m[i % 3 * 3 + i / 3 % 3];
  return product;
}

CuvMatrix
cuv_matrix_chain (const CuvMatrix *first, const CuvMatrix *second)
{
  return normalize (cuv_matrix_multiply (*second, *first));
}

gboolean
cuv_matrix_check (const CuvMatrix *matrix, GError **error)
{
  if (!is_finite (matrix))
    return invalid (error, "the matrix holds a number that is not finite");

  const CuvMatrix m = normalize (*matrix), inverse = cuv_matrix_invert (&m);
  double terms = 0;

  for (int c = 0; c < 3; c++) {
    terms += fabs (m.m[c] * m.m[3 + (c + 1) % 3] * m.m[6 + (c + 2) % 3])
        + fabs (m.m[c] * m.m[3 + (c + 2) % 3] * m.m[6 + (c + 1) % 3]);
  }
  if (!(fabs (determinant (&m)) > SINGULAR_TOLERANCE * terms) || !is_finite (&inverse))
    return invalid (error, "the matrix is singular, so it flattens the picture onto a line");
  return TRUE;
}

static double
distance (CuvPoint a, CuvPoint b)
{
  return hypot (a.x - b.x, a.y - b.y);
}

static gboolean
check_corners_differ (const CuvPoint p[4], GError **error)
{
  double extent = fmax (distance (p[0], p[2]), distance (p[1], p[3]));

  for (int i = 0; i < 4; i++) {
    for (int j = i + 1; j < 4; j++) {
      if (distance (p[i], p[j]) <= QUAD_TOLERANCE * extent) {
        g_set_error (error, CUV_ERROR, CUV_ERROR_INVALID,
            "a corner is repeated: the %s and the %s are the same point", corner_names[i],
            corner_names[j]);
        return FALSE;
      }
    }
  }
  return TRUE;
}

/* The cross product, which is positive if the path a, b, c turns right. */
static double
get_turn (CuvPoint a, CuvPoint b, CuvPoint c)
{
  return (b.x - a.x) * (c.y - b.y) - (b.y - a.y) * (c.x - b.x);
}

gboolean
cuv_quad_check_corners (const CuvQuad *quad, GError **error)
{
  const CuvPoint *p = quad->corner;

  for (int i = 0; i < 4; i++) {
    if (!isfinite (p[i].x * p[i].x + p[i].y * p[i].y))
      return invalid (error, "a corner is not finite, or too far away to compute with");
  }
  if (!check_corners_differ (p, error))
    return FALSE;

  for (int i = 0; i < 4; i++) {
    CuvPoint a = p[i], b = p[(i + 1) % 4], c = p[(i + 2) % 4];

    if (fabs (get_turn (a, b, c)) <= QUAD_TOLERANCE * distance (a, b) * distance (b, c)) {
      g_set_error (error, CUV_ERROR, CUV_ERROR_INVALID,
          "the %s, %s and %s corners are collinear: they lie on one line", corner_names[i],
          corner_names[(i + 1) % 4], corner_names[(i + 2) % 4]);
      return FALSE;
    }
  }
  return TRUE;
}

gboolean
cuv_quad_check (const CuvQuad *quad, GError **error)
{
  const CuvPoint *p = quad->corner;
  int right_turns = 0;

  if (!cuv_quad_check_corners (quad, error))
    return FALSE;
  for (int i = 0; i < 4; i++)
    right_turns += get_turn (p[i], p[(i + 1) % 4], p[(i + 2) % 4]) > 0;

  if (right_turns == 2) {
    return invalid (error,
        "the quad is not convex but a bow-tie, as two sides cross; the order is top left, "
        "top right, bottom right, bottom left");
  }
  if (right_turns % 2 == 1)
    return invalid (error, "the quad is not convex: one corner points inwards");
  return TRUE;
}

/* 1 or -1 if w has that sign all over the frame, or 0 if the horizon cuts it. */
static int
side_of_frame (const CuvMatrix *m, CuvSize size)
{
  gboolean positive = FALSE, negative = FALSE;

  for (int i = 0; i < 4; i++) {
    double w =
        cuv_matrix_apply (m, (i & 1 ? size.width : 0) - 0.5, (i & 2 ? size.height : 0) - 0.5).w;

    positive |= w > 0;
    negative |= w < 0;
  }
  return positive - negative;
}

/* With the centre on the horizon, the side below it wins, and then the one to its right. */
static int
side_of_centre (const CuvMatrix *matrix, CuvSize size)
{
  double w = cuv_matrix_apply (matrix, (size.width - 1) / 2.0, (size.height - 1) / 2.0).w;

  if (w == 0)
    w = matrix->m[7] != 0 ? matrix->m[7] : matrix->m[6];
  return w > 0 ? 1 : -1;
}

CuvMatrix
cuv_map_from_matrix (const CuvMatrix *matrix, gboolean inverse, CuvSize input, CuvSize output)
{
  const CuvMatrix given = normalize (*matrix), inverted = cuv_matrix_invert (&given);
  const CuvMatrix *forward = inverse ? &inverted : &given, *backward = inverse ? &given : &inverted;
  const int side = side_of_frame (forward, input);

  return divide (*backward, side != 0 ? side : side_of_centre (backward, output));
}

CuvMatrix
cuv_map_from_view (const CuvMatrix *matrix, CuvSize view)
{
  const CuvMatrix forward = normalize (*matrix);
  const int side = side_of_frame (&forward, view);

  /* Areas scale by the determinant over the cube of w. */
  const double unmirrored = copysign (1, determinant (&forward));

  return divide (cuv_matrix_invert (&forward), side != 0 ? side : unmirrored);
}

gboolean
cuv_map_from_quads (CuvMatrix *map, const CuvQuad *src, const CuvQuad *dst, GError **error)
{
  const CuvMatrix to_src = cuv_matrix_from_square (src->corner),
                  to_dst = cuv_matrix_from_square (dst->corner);

  /* Dividing last keeps whole-pixel shifts and quarter turns exact. */
  const CuvMatrix from_dst = invert_unscaled (&to_dst);

  *map = cuv_matrix_chain (&from_dst, &to_src);
  return cuv_matrix_check (map, error);
}

static CuvMatrix
from_columns (CuvVector a, CuvVector b, CuvVector c)
{
  return (CuvMatrix){ { a.x, b.x, c.x, a.y, b.y, c.y, a.w, b.w, c.w } };
}

gboolean
cuv_map_from_rays (CuvMatrix *map, const CuvVector src[4], const CuvQuad *dst, GError **error)
{
  /* The rays are given the lengths at which they end on a parallelogram, whose third corner is the
   * second plus the fourth minus the first. */
  const CuvMatrix rays = from_columns (src[1], src[3], src[0]), inverse = invert_unscaled (&rays);
  const CuvVector length = cuv_matrix_apply_to_vector (&inverse, src[2]);

  if (!(length.x > 0 && length.y > 0 && length.w < 0)) {
    return invalid (error,
        "the quad is not convex once the lens is undone; the order is top left, top right, "
        "bottom right, bottom left");
  }

  const CuvMatrix to_rays = { { length.x, 0, 0, 0, length.y, 0, length.w, length.w, -length.w } };
  const CuvMatrix to_dst = cuv_matrix_from_square (dst->corner),
                  from_dst = invert_unscaled (&to_dst);
  const CuvMatrix to_src = cuv_matrix_chain (&to_rays, &rays);

  *map = cuv_matrix_chain (&from_dst, &to_src);
  return cuv_matrix_check (map, error);
}

CuvJacobian
cuv_matrix_get_jacobian (const CuvMatrix *matrix, CuvPoint point)
{
  const double *m = matrix->m;
  const CuvVector v = cuv_matrix_apply (matrix, point.x, point.y);
  const double x = v.x / v.w, y = v.y / v.w;

  return (CuvJacobian){ (float) ((m[0] - x * m[6]) / v.w), (float) ((m[1] - x * m[7]) / v.w),
    (float) ((m[3] - y * m[6]) / v.w), (float) ((m[4] - y * m[7]) / v.w) };
}

double
cuv_matrices_get_distance (
    const CuvMatrix *first, const CuvMatrix *second, const CuvPoint *points, int count)
{
  const CuvMatrix back = cuv_matrix_invert (second);
  double worst = 0;

  for (const CuvPoint *point = points; point < points + count; point++) {
    const CuvPoint moved = cuv_matrix_move (&back, cuv_matrix_move (first, *point));
    const double distance = hypot (moved.x - point->x, moved.y - point->y);

    worst = isnan (distance) ? INFINITY : MAX (worst, distance);
  }
  return worst;
}

CuvMatrix
cuv_matrix_scale_to (const CuvMatrix *matrix, CuvPoint point)
{
  return divide (*matrix, cuv_matrix_apply (matrix, point.x, point.y).w);
}

/* It is written so that NaN fails. */
gboolean
cuv_matrix_is_within (const CuvMatrix *matrix, CuvPoint point, CuvMotionLimits limits)
{
  const CuvEllipse e = cuv_jacobian_get_ellipse (cuv_matrix_get_jacobian (matrix, point));

  return cuv_matrix_apply (matrix, point.x, point.y).w > 0 && e.major < limits.max_growth
      && e.minor > 1 / limits.max_growth && e.major < limits.max_stretch * e.minor;
}

CuvRect
cuv_rect_clip_roi (CuvRect roi, CuvSize size)
{
  if (roi.width == 0)
    return (CuvRect){ 0, 0, size.width, size.height };

  const int left = CLAMP (roi.x, 0, size.width), top = CLAMP (roi.y, 0, size.height);
  const int right = (int) CLAMP ((gint64) roi.x + roi.width, left, size.width);
  const int bottom = (int) CLAMP ((gint64) roi.y + roi.height, top, size.height);
  return (CuvRect){ left, top, right - left, bottom - top };
}
