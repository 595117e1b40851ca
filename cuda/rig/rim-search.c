/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand. stitch-lenses and stitch-data exercise them. */
#include "cuda/rig/rim-search.h"

#include <stdlib.h>

#include "cuda/geometry/geometry.h"

/* The rays that look for the rim, and RANSAC's samples. */
#define RAYS 120
#define TRIALS 200
#define SEED 1

/* Levels are sampled on a grid with this many nodes on each side. */
#define GRID 48

/* A level is black if it lies at most this share of the way from the region's darkest level to its
 * typical one. Those two must be at least MIN_CONTRAST levels apart. */
#define BLACK_SHARE 0.15f
#define MIN_CONTRAST 10

/* A point lies on a circle if it is within this share of the radius. This share of the rays must
 * end on it. */
#define TOLERANCE 0.012
#define MIN_SUPPORT 0.25

/* MIN_OUTSIDE of the region must lie clearly outside the circle, and MIN_BLACK of that part must be
 * nearly black. The rest may be flare. */
#define MIN_OUTSIDE 0.04
#define MIN_BLACK 0.9

/* The picture fades out before it is black, so the rim is put at this share of the radius. */
#define USABLE_RADIUS 0.985

/* A part of the frame. Points are in square pixels from its middle. */
typedef struct {
  const CuvLumaCopy *luma;
  double aspect;
  CuvPoint middle; /* in the frame */
  CuvPoint half;   /* half its size */
} Region;

typedef struct {
  CuvPoint centre;
  double radius;
} Circle;

static Region
make_region (const CuvLumaCopy *luma, double aspect, CuvRect rect)
{
  return (Region){ luma, aspect,
    { rect.x + (rect.width - 1) / 2.0, rect.y + (rect.height - 1) / 2.0 },
    { (rect.width - 1) * aspect / 2, (rect.height - 1) / 2.0 } };
}

static float
read_level (const Region *region, CuvPoint p)
{
  return cuv_luma_copy_read (region->luma,
      (CuvSpot){
          (float) (region->middle.x + p.x / region->aspect), (float) (region->middle.y + p.y) });
}

static CuvPoint
locate_node (const Region *region, int index)
{
  const int column = index % GRID, row = index / GRID;

  return (CuvPoint){ region->half.x * ((2 * column + 1.0) / GRID - 1),
    region->half.y * ((2 * row + 1.0) / GRID - 1) };
}

static int
compare_floats (const void *a, const void *b)
{
  const float first = *(const float *) a, second = *(const float *) b;

  return (first > second) - (first < second);
}

/* The highest level that counts as black, from the 2nd and the 70th percentile. It is 0 unless
 * three corners are black and the picture is clearly brighter. */
static float
find_black (const Region *region)
{
  const int corners[] = { 0, GRID - 1, GRID * (GRID - 1), GRID * GRID - 1 };
  float levels[GRID * GRID], in_corner[4];

  for (int i = 0; i < GRID * GRID; i++)
    levels[i] = read_level (region, locate_node (region, i));
  for (int i = 0; i < 4; i++)
    in_corner[i] = levels[corners[i]];
  qsort (levels, G_N_ELEMENTS (levels), sizeof *levels, compare_floats);
  qsort (in_corner, 4, sizeof *in_corner, compare_floats);

  const float darkest = levels[GRID * GRID / 50], typical = levels[GRID * GRID * 7 / 10];
  const float black = darkest + BLACK_SHARE * (typical - darkest);

  return typical - darkest >= MIN_CONTRAST && darkest < typical / 2 && in_corner[2] < black ? black
                                                                                            : 0;
}

/* A ray that reaches the region's edge before it turns black gives no point. */
static int
find_edge_points (const Region *region, float black, CuvPoint *points)
{
  const double step = region->luma->scale / 2;
  int count = 0;

  for (int i = 0; i < RAYS; i++) {
    const CuvPoint direction = { cos (2 * G_PI * (i + 0.5) / RAYS),
      sin (2 * G_PI * (i + 0.5) / RAYS) };
    const double end =
        fmin (region->half.x / fabs (direction.x), region->half.y / fabs (direction.y)) - step;
    double length = end;

    while (length > end / 3
        && !(read_level (region, (CuvPoint){ length * direction.x, length * direction.y }) > black))
      length -= step;
    if (length < end && length > end / 3)
      points[count++] = (CuvPoint){ length * direction.x, length * direction.y };
  }
  return count;
}

static double
get_distance (Circle circle, CuvPoint p)
{
  return hypot (p.x - circle.centre.x, p.y - circle.centre.y) / circle.radius - 1;
}

/* Least squares on x^2 + y^2 = a x + b y + c (Kasa, 1976), over the points that lie on `near`, or
 * over all if that is NULL. */
static Circle
fit_circle (const CuvPoint *points, int count, const Circle *near)
{
  CuvMatrix normal = { { 0 } };
  double right[3] = { 0 };

  for (const CuvPoint *p = points; p < points + count; p++) {
    const double terms[3] = { p->x, p->y, 1 };

    if (near && fabs (get_distance (*near, *p)) > TOLERANCE)
      continue;
    for (int i = 0; i < 9; i++)
      normal.m[i] += terms[i / 3] * terms[i % 3];
    for (int i = 0; i < 3; i++)
      right[i] += terms[i] * (p->x * p->x + p->y * p->y);
  }

  const CuvMatrix adjugate = cuv_matrix_adjugate (&normal);
  const CuvVector v =
      cuv_matrix_apply_to_vector (&adjugate, (CuvVector){ right[0], right[1], right[2] });
  const double determinant =
      normal.m[0] * adjugate.m[0] + normal.m[1] * adjugate.m[3] + normal.m[2] * adjugate.m[6];
  const CuvPoint centre = { v.x / determinant / 2, v.y / determinant / 2 };

  return (Circle){ centre, sqrt (v.w / determinant + centre.x * centre.x + centre.y * centre.y) };
}

static gboolean
is_plausible (const Region *region, Circle circle)
{
  const double shorter = fmin (region->half.x, region->half.y);

  return hypot (circle.centre.x, circle.centre.y) < 0.25 * shorter && circle.radius > 0.7 * shorter
      && circle.radius < hypot (region->half.x, region->half.y);
}

/* Counts the points on the circle. One outside it is penalised and one inside is not, since a dark
 * scene is common and flare is rare. */
static double
score_circle (Circle circle, const CuvPoint *points, int count)
{
  double support = 0;

  for (int i = 0; i < count; i++) {
    const double distance = get_distance (circle, points[i]);

    support += fabs (distance) <= TOLERANCE ? 1 : distance > 0 ? -0.3 : 0;
  }
  return support;
}

static gboolean
is_black_outside (const Region *region, Circle circle, float black)
{
  int outside = 0, dark = 0;

  for (int i = 0; i < GRID * GRID; i++) {
    const CuvPoint p = locate_node (region, i);

    if (get_distance (circle, p) > 4 * TOLERANCE) {
      outside++;
      dark += read_level (region, p) <= 2 * black;
    }
  }
  return outside >= MIN_OUTSIDE * GRID * GRID && dark >= MIN_BLACK * outside;
}

static CuvRimFinding
find_circle (const Region *region, Circle *best)
{
  const float black = find_black (region);
  g_autoptr (GRand) random = g_rand_new_with_seed (SEED);
  CuvPoint points[RAYS];
  const int count = black > 0 ? find_edge_points (region, black, points) : 0;
  double most = 0;

  for (int trial = 0; trial < TRIALS && count >= MIN_SUPPORT * RAYS; trial++) {
    CuvPoint three[3];

    for (int i = 0; i < 3; i++)
      three[i] = points[g_rand_int_range (random, 0, count)];

    const Circle rough = fit_circle (three, 3, NULL), circle = fit_circle (points, count, &rough);
    const double support = is_plausible (region, circle) ? score_circle (circle, points, count) : 0;

    if (support > most) {
      most = support;
      *best = circle;
    }
  }
  if (most < MIN_SUPPORT * RAYS / 2) {
    *best = (Circle){ { 0, 0 }, fmin (region->half.x, region->half.y) };
    return black > 0 ? CUV_RIM_POSSIBLE : CUV_RIM_ABSENT;
  }
  return most >= MIN_SUPPORT * RAYS && is_black_outside (region, *best, black) ? CUV_RIM_CLEAR
                                                                               : CUV_RIM_POSSIBLE;
}

static CuvRim
make_rim (const Region *region, Circle circle)
{
  const double radius = USABLE_RADIUS * circle.radius;

  return (CuvRim){ { (float) (region->middle.x + circle.centre.x / region->aspect),
                       (float) (region->middle.y + circle.centre.y) },
    { (float) (radius / region->aspect), (float) radius } };
}

CuvRim
cuv_rim_find (const CuvLumaCopy *luma, double aspect)
{
  const Region region =
      make_region (luma, aspect, (CuvRect){ 0, 0, luma->frame.width, luma->frame.height });
  Circle circle;

  return find_circle (&region, &circle) == CUV_RIM_CLEAR ? make_rim (&region, circle)
                                                         : (CuvRim){ 0 };
}

gboolean
cuv_frame_may_hold_two_circles (CuvSize size, double aspect)
{
  const double shape = size.width * aspect / size.height;

  return fabs (fmax (shape, 1 / shape) - 2) < 0.3 && MIN (size.width, size.height) >= GRID;
}

CuvRimFinding
cuv_rim_find_two (const CuvLumaCopy *luma, double aspect, CuvRim rims[2])
{
  const gboolean is_stacked = luma->frame.width * aspect < luma->frame.height;
  const CuvSize half = { is_stacked ? luma->frame.width : luma->frame.width / 2,
    is_stacked ? luma->frame.height / 2 : luma->frame.height };
  Region regions[2];
  Circle circles[2] = { 0 };
  CuvRimFinding finding = CUV_RIM_CLEAR;

  for (int i = 0; i < 2; i++) {
    regions[i] = make_region (luma, aspect,
        (CuvRect){ is_stacked ? 0 : i * half.width, is_stacked ? i * half.height : 0, half.width,
            half.height });

    const CuvRimFinding own = find_circle (&regions[i], &circles[i]);

    finding = MIN (finding, own);
  }
  if (fabs (circles[0].radius / circles[1].radius - 1) > 0.06)
    finding = MIN (finding, CUV_RIM_POSSIBLE);

  for (int i = 0; i < 2; i++) {
    const CuvPoint half_size = regions[i].half;
    Circle circle = circles[i];
    /* A circle that its half cuts off must not reach into the other half. */
    const double to_other = is_stacked ? half_size.y + (2 * i - 1) * circle.centre.y
                                       : half_size.x + (2 * i - 1) * circle.centre.x;

    circle.radius = fmin (circle.radius, to_other / USABLE_RADIUS);
    rims[i] = make_rim (&regions[i], circle);
  }
  return finding;
}
