/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/stitch/parallax/layout.h"

#include "cuda/geometry/rotation.h"
#include "cuda/render/stitch/host.h"

/* The constants were chosen as join.h says.
 *
 * A frame's diagonal has this many samples, unless they would be smaller than a pixel. */
#define SAMPLES_PER_DIAGONAL 500.0f

/* On each side of the nominal seam, as shares of a camera's typical side: how far the strip
 * reaches, and how far the window does. */
#define STRIP_REACH 0.38f
#define WINDOW_REACH 0.28f

/* The window has this many samples beyond the overlap, for what alignment brings into it. */
#define WINDOW_MARGIN 12

/* In samples. A strip that would be larger gets larger samples, and a shorter seam gets no join. */
#define MAX_STRIP_WIDTH 640
#define MAX_STRIP_HEIGHT 2048
#define MIN_STRIP_HEIGHT 32

/* The least size of a cell, in samples. */
#define CELL_WIDTH 2.0f
#define CELL_HEIGHT 4.0f

/* A seam is straight if its deviation from a line is less than this share of its length. */
#define MAX_DEVIATION 0.12

/* A node of the nominal grid that lies near the seam of two cameras. Their regions are the nearest
 * two, and at least one of them shows it. */
typedef struct {
  CuvVector ray;
  float distance;     /* inside the first camera's region */
  gboolean is_shared; /* both show it */
  gboolean is_on_seam;
} Point;

static GArray *
collect_points (const CuvSeams *seams, int a, int b)
{
  const CuvGrid grid = seams->fields.grid;
  GArray *points = g_array_new (FALSE, FALSE, sizeof (Point));

  for (int i = 0; i < cuv_grid_count_nodes (grid); i++) {
    const int shown = (seams->nodes[a][i].centrality > 0) + (seams->nodes[b][i].centrality > 0);
    const float first = cuv_seams_get_distance (seams, a, i);
    const float least = MIN (first, cuv_seams_get_distance (seams, b, i));
    CuvCameraSet nearer = 0;
    CuvRay ray;

    if (shown == 0 || least < -STRIP_REACH * seams->typical_side)
      continue;
    CUV_FOR_CAMERAS (other, seams->fields.cameras)
      nearer |= cuv_seams_get_distance (seams, other, i) > least ? CUV_CAMERA (other) : 0;
    if (nearer & ~CUV_CAMERA (a) & ~CUV_CAMERA (b))
      continue;
    cuv_chart_find_ray (&seams->panorama, cuv_grid_locate_node (grid, i), &ray);

    const Point point = { cuv_vector_normalize ((CuvVector){ ray.x, ray.y, ray.z }), first,
      shown == 2, shown == 2 && least > -grid.step };

    g_array_append_val (points, point);
  }
  return points;
}

#define FOR_POINTS(point, points)                       \
  for (const Point *(point) = (Point *) (points)->data; \
       (point) < (Point *) (points)->data + (points)->len; (point)++)

/* The rotation from a strip's rays to the panorama's. The strip's equator is the great circle that
 * fits the seam best, and the first camera lies above it. FALSE if the seam has too few points. */
static gboolean
find_rotation (const GArray *points, CuvMatrix *rotation)
{
  CuvMatrix scatter = { { 0 } };
  CuvVector sum = { 0 }, normal = { 0 };
  int count = 0;

  FOR_POINTS (point, points)
  {
    const double ray[3] = { point->ray.x, point->ray.y, point->ray.w };

    normal = cuv_vector_add (normal, point->distance > 0 ? -1 : 1, point->ray);
    if (!point->is_on_seam)
      continue;
    for (int i = 0; i < 9; i++)
      scatter.m[i] += ray[i / 3] * ray[i % 3];
    sum = cuv_vector_add (sum, 1, point->ray);
    count++;
  }
  if (count < 4)
    return FALSE;

  /* Inverse iteration finds the direction in which the seam's rays spread least. */
  const CuvMatrix inverse = cuv_matrix_adjugate (&scatter);
  double side = 0;

  for (int i = 0; i < 8; i++)
    normal = cuv_vector_normalize (cuv_matrix_apply_to_vector (&inverse, normal));
  FOR_POINTS (point, points)
  side -= copysign (1, point->distance) * cuv_vector_dot (normal, point->ray);
  normal = cuv_vector_scale (normal, copysign (1, side));

  /* A ring has no middle. Its ends are put at the bottom, where the camera's support is. */
  const CuvVector middle =
      cuv_vector_length (sum) > 0.3 * count ? sum : (CuvVector){ 1e-3, -1, 2e-3 };
  const CuvVector along = cuv_vector_normalize (cuv_vector_cross (normal, middle));

  *rotation =
      cuv_matrix_transpose (cuv_matrix_from_rows (along, normal, cuv_vector_cross (along, normal)));
  return isfinite (along.x);
}

/* Angles in a strip: x along the seam, and y across. */
typedef struct {
  CuvBounds shown, shared, seam;
  double deviation; /* of the seam from the equator, as a root mean square */
} Extent;

static Extent
measure_extent (const GArray *points, const CuvChart *chart)
{
  Extent extent = { CUV_BOUNDS_EMPTY, CUV_BOUNDS_EMPTY, CUV_BOUNDS_EMPTY };
  int count = 0;

  FOR_POINTS (point, points)
  {
    const CuvSpot at = cuv_chart_locate (
        chart, (CuvRay){ (float) point->ray.x, (float) point->ray.y, (float) point->ray.w });

    cuv_bounds_extend (&extent.shown, at.x, at.y);
    if (point->is_shared)
      cuv_bounds_extend (&extent.shared, at.x, at.y);
    if (point->is_on_seam) {
      cuv_bounds_extend (&extent.seam, at.x, at.y);
      extent.deviation += at.y * at.y;
      count++;
    }
  }
  extent.deviation = sqrt (extent.deviation / count);
  return extent;
}

/* The panorama's pixels for each radian, in the middle of a strip. A plane magnifies its sides. */
static float
get_resolution (const CuvChart *panorama, const CuvChart *strip)
{
  const float depth = panorama->projection == CUV_VIEW_PERSPECTIVE ? strip->rotation[8] : 1;

  return panorama->focal.y / powf (fmaxf (depth, 0.2f), 1.5f);
}

static float
choose_sample_size (const CuvSeams *seams, const CuvJoin *join, float length)
{
  float pixels =
      MAX (length / MAX_STRIP_HEIGHT, 2 * STRIP_REACH * seams->typical_side / MAX_STRIP_WIDTH);

  for (int i = 0; i < 2; i++) {
    const CuvCameraGeometry *camera = &seams->camera[join->camera[i]];
    const float diagonal = (camera->has_rim ? 2.5f : 2) * camera->circle.radius.y;

    pixels = MAX (pixels, MAX (diagonal / SAMPLES_PER_DIAGONAL, 1) / camera->scale);
  }
  return pixels;
}

static void
lay_out_grids (CuvJoin *join)
{
  const int width = join->window_width, height = join->size.height;

  join->guide_grid = cuv_grid_cover (join->size, CUV_GUIDE_STEP);
  join->patch_grid = cuv_grid_cover ((CuvSize){ width, height }, CUV_PATCH_STEP);
  join->cells = (CuvSize){ MIN ((int) ((float) width / CELL_WIDTH), CUV_CUT_COLUMNS),
    MIN ((int) ((float) height / CELL_HEIGHT), CUV_CUT_ROWS) };
  join->cell_size = (CuvSpot){ (float) width / (float) join->cells.width,
    (float) height / (float) join->cells.height };
}

static gboolean
lay_out_strip (const CuvSeams *seams, const GArray *points, CuvJoin *join)
{
  CuvChart *chart = &join->chart;
  CuvMatrix rotation;

  if (!find_rotation (points, &rotation))
    return FALSE;
  *chart = (CuvChart){ CUV_VIEW_EQUIRECTANGULAR, { 1, 1 } };
  cuv_matrix_to_floats (&rotation, chart->rotation);

  const Extent extent = measure_extent (points, chart);
  const float resolution = get_resolution (&seams->panorama, chart);
  const double slack = seams->fields.grid.step / resolution;
  const double start = MAX (extent.shown.left - slack, -G_PI);
  const double length = MIN (extent.shown.right + slack, G_PI) - start;

  join->pixels = choose_sample_size (seams, join, (float) length * resolution);

  const float focal = resolution / join->pixels, side = seams->typical_side / join->pixels;
  const float half_width = ceilf (STRIP_REACH * side);
  const double left =
      MAX ((extent.shared.top - slack) * focal - WINDOW_MARGIN, -WINDOW_REACH * side);
  const double right =
      MIN ((extent.shared.bottom + slack) * focal + WINDOW_MARGIN, WINDOW_REACH * side);

  chart->focal = (CuvSpot){ focal, focal };
  chart->centre = (CuvSpot){ (float) -start * focal, half_width };
  join->is_ring = length > 2 * G_PI - slack;
  join->size = (CuvSize){ 2 * (int) half_width, (int) ceil (length * focal) + 1 };
  join->window_x = (int) (half_width + left);
  join->window_width = (int) (right - left);
  for (int i = 0; i < 2; i++)
    join->side[i] = join->pixels * seams->camera[join->camera[i]].scale;
  if (join->size.height < MIN_STRIP_HEIGHT || join->window_width < WINDOW_MARGIN
      || extent.deviation > MAX_DEVIATION * (extent.seam.right - extent.seam.left))
    return FALSE;
  lay_out_grids (join);
  return TRUE;
}

GArray *
cuv_joins_lay_out (const CuvSeams *seams, const CuvStitchCamera cameras[CUV_MAX_CAMERAS])
{
  GArray *joins = g_array_new (FALSE, FALSE, sizeof (CuvJoin));

  CUV_FOR_CAMERAS (a, seams->fields.cameras) {
    CUV_FOR_CAMERAS (b, seams->fields.cameras & CUV_CAMERAS_ABOVE (a)) {
      g_autoptr (GArray) points = collect_points (seams, a, b);
      CuvJoin join = { { a, b }, !cameras[a].keeps_geometry && !cameras[b].keeps_geometry };

      if (lay_out_strip (seams, points, &join))
        g_array_append_val (joins, join);
    }
  }
  return joins;
}

gboolean
cuv_join_reaches (const CuvJoin *join, const CuvChart *panorama, CuvSpot pixel, float margin,
    gboolean window_only)
{
  const CuvSpot at = cuv_chart_transfer (panorama, &join->chart, pixel);
  const float samples = margin / join->pixels, fade = (float) join->size.width / 8;
  const int left = window_only ? join->window_x : 0;
  const int right = window_only ? left + join->window_width : join->size.width;

  return at.y > (float) left - samples && at.y < (float) right + samples && at.x > -samples - fade
      && at.x < (float) join->size.height + samples + fade;
}
