/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/rig/canvas.h"

#include <stdlib.h>

#include "cuda/common/image.h"

/* Angles from the middle of a plane, or from a cylinder's equator. A projection is chosen
 * automatically up to the first two, and is cropped at the last two. Chosen by hand, and exercised
 * by test_cameras_inside_a_sphere and test_another_projection_makes_a_new_canvas. */
#define AUTO_PERSPECTIVE_ANGLE CUV_DEGREES (55)
#define AUTO_CYLINDER_ANGLE CUV_DEGREES (65)
#define PERSPECTIVE_LIMIT CUV_DEGREES (75)
#define CYLINDER_LIMIT CUV_DEGREES (70)

/* The cameras may be this many pixels wider or higher than the canvas, so that a small calibration
 * error does not add empty rows or columns. Chosen by hand. */
#define OVERHANG 0.5

/* The longitudes and latitudes that a camera sees. The longitudes may pass 180 degrees. */
static CuvBounds
get_angles (const CuvRigCamera *camera)
{
  const CuvVector axis = cuv_matrix_get_column (&camera->rotation, 2);
  const double heading = atan2 (axis.x, axis.w);
  CuvBounds angles = CUV_BOUNDS_EMPTY;
  CuvRayGrid grid;

  cuv_bounds_extend (&angles, heading, atan2 (axis.y, hypot (axis.x, axis.w)));
  cuv_rig_camera_cast_rays (camera, &grid);
  for (const CuvVector *ray = grid.ray; ray < grid.ray + grid.count; ray++) {
    cuv_bounds_extend (&angles, heading + remainder (atan2 (ray->x, ray->w) - heading, 2 * G_PI),
        asin (CLAMP (ray->y, -1, 1)));
  }
  for (int pole = -1; pole <= 1; pole += 2) {
    if (cuv_rig_camera_sees (camera, (CuvVector){ 0, pole, 0 })) {
      cuv_bounds_extend (&angles, heading - G_PI, pole * G_PI_2);
      cuv_bounds_extend (&angles, heading + G_PI, pole * G_PI_2);
    }
  }
  return angles;
}

/* The same for the whole rig. Its longitudes start after the widest gap between cameras. Without a
 * gap they go once around, with a longitude of 0 in the middle. */
static CuvBounds
get_rig_angles (const CuvRig *rig)
{
  CuvBounds angles[CUV_MAX_CAMERAS], all = { -G_PI, INFINITY, G_PI, -INFINITY };

  CUV_FOR_CAMERAS (i, rig->placed) {
    angles[i] = get_angles (&rig->camera[i]);
    all.top = fmin (all.top, angles[i].top);
    all.bottom = fmax (all.bottom, angles[i].bottom);
  }
  CUV_FOR_CAMERAS (first, rig->placed) {
    double span = 0;

    CUV_FOR_CAMERAS (i, rig->placed) {
      const double start = fmod (angles[i].left - angles[first].left + 4 * G_PI, 2 * G_PI);

      span = fmax (span, start + angles[i].right - angles[i].left);
    }
    if (span < all.right - all.left - 1e-9) {
      all.left = angles[first].left;
      all.right = all.left + span;
    }
  }
  return all;
}

/* The rotation into a camera that looks along a longitude and a latitude, and is not rolled. */
static CuvMatrix
look_along (double longitude, double latitude)
{
  return cuv_matrix_multiply (cuv_rotation_from_vector ((CuvVector){ latitude, 0, 0 }),
      cuv_rotation_from_vector ((CuvVector){ 0, -longitude, 0 }));
}

static CuvMatrix
look_at_middle (CuvBounds angles)
{
  return look_along ((angles.left + angles.right) / 2, (angles.top + angles.bottom) / 2);
}

/* What the rig covers of a plane at a distance of 1, up to PERSPECTIVE_LIMIT. */
static CuvBounds
get_plane_bounds (const CuvRig *rig, const CuvMatrix *rotation)
{
  const double limit = tan (PERSPECTIVE_LIMIT);
  CuvBounds bounds = CUV_BOUNDS_EMPTY;
  CuvRayGrid grid;

  cuv_bounds_extend (&bounds, 0, 0);
  CUV_FOR_CAMERAS (i, rig->placed) {
    cuv_rig_camera_cast_rays (&rig->camera[i], &grid);
    for (int k = 0; k < grid.count; k++) {
      const CuvVector ray = cuv_matrix_apply_to_vector (rotation, grid.ray[k]);
      const double depth = fmax (ray.w, fmax (fabs (ray.x), fabs (ray.y)) / limit);

      cuv_bounds_extend (&bounds, ray.x / depth, ray.y / depth);
    }
  }
  return bounds;
}

CuvViewProjection
cuv_canvas_choose_projection (const CuvRig *rig)
{
  const CuvBounds angles = get_rig_angles (rig);
  const CuvMatrix rotation = look_at_middle (angles);
  const CuvBounds b = get_plane_bounds (rig, &rotation);

  if (fmax (fmax (-b.left, b.right), fmax (-b.top, b.bottom)) < tan (AUTO_PERSPECTIVE_ANGLE))
    return CUV_VIEW_PERSPECTIVE;
  return fmax (-angles.top, angles.bottom) < AUTO_CYLINDER_ANGLE ? CUV_VIEW_CYLINDRICAL
                                                                 : CUV_VIEW_EQUIRECTANGULAR;
}

static int
compare_doubles (const void *a, const void *b)
{
  const double first = *(const double *) a, second = *(const double *) b;

  return (first > second) - (first < second);
}

static double
get_median_focal (const CuvRig *rig)
{
  double focals[CUV_MAX_CAMERAS];
  int count = 0;

  CUV_FOR_CAMERAS (i, rig->placed) {
    focals[count++] = rig->camera[i].focal;
  }
  qsort (focals, count, sizeof *focals, compare_doubles);
  return focals[count / 2];
}

int
cuv_round_up_to_even (double length, double slack)
{
  return 2 * (int) fmin (fmax (ceil ((length - slack) / 2), 1), CUV_MAX_SIZE / 2.0);
}

CuvCanvas
cuv_canvas_new (const CuvRig *rig, CuvViewProjection projection)
{
  const CuvBounds angles = get_rig_angles (rig);
  const double span = angles.right - angles.left;
  CuvCanvas canvas = { projection, look_along ((angles.left + angles.right) / 2, 0) };
  CuvBounds bounds = { -span / 2, angles.top, span / 2, angles.bottom };

  if (projection == CUV_VIEW_PERSPECTIVE) {
    canvas.rotation = look_at_middle (angles);
    bounds = get_plane_bounds (rig, &canvas.rotation);
  } else if (projection == CUV_VIEW_CYLINDRICAL) {
    bounds.top = tan (CLAMP (angles.top, -CYLINDER_LIMIT, CYLINDER_LIMIT));
    bounds.bottom = tan (CLAMP (angles.bottom, -CYLINDER_LIMIT, CYLINDER_LIMIT));
  }

  const double width = bounds.right - bounds.left, height = bounds.bottom - bounds.top;

  canvas.focal = fmin (get_median_focal (rig), CUV_MAX_SIZE / fmax (width, height));
  canvas.size.width = cuv_round_up_to_even (canvas.focal * width, OVERHANG);

  /* Players expect a whole sphere to be exactly twice as wide as it is high. */
  if (projection == CUV_VIEW_EQUIRECTANGULAR && span >= 2 * G_PI && height >= G_PI)
    canvas.size.width = (canvas.size.width + 2) / 4 * 4;
  if (projection != CUV_VIEW_PERSPECTIVE && span >= 2 * G_PI)
    canvas.focal = canvas.size.width / span;
  canvas.size.height = cuv_round_up_to_even (canvas.focal * height, OVERHANG);
  canvas.centre = (CuvPoint){ (bounds.left + bounds.right) / 2, (bounds.top + bounds.bottom) / 2 };
  return canvas;
}

/* `ideal` has the ideal image's projection and camera, and the rotation from the rig's rays. */
static void
set_lens (const CuvRigCamera *camera, const CuvLensParams *ideal, CuvMap *map)
{
  CuvLensParams params = cuv_rig_camera_get_params (camera);

  params.projection = ideal->projection;
  params.new_camera = ideal->new_camera;
  params.rotation = cuv_matrix_multiply (ideal->rotation, camera->rotation);
  map->input = camera->size;
  map->lens = cuv_lens_from_params (&params);
}

/* From the canvas's coordinates to the output's pixels. */
static CuvMatrix
fit_canvas (const CuvCanvas *canvas, CuvSize output, double output_aspect)
{
  const double across = output.width * output_aspect / canvas->size.width;
  const double down = (double) output.height / canvas->size.height;
  const double focal = canvas->focal * (canvas->covers ? fmax (across, down) : fmin (across, down));
  const CuvPoint axis = { (output.width - 1) / 2.0 - canvas->centre.x * focal / output_aspect,
    (output.height - 1) / 2.0 - canvas->centre.y * focal };

  return cuv_matrix_from_focal (focal / output_aspect, focal, axis);
}

CuvChart
cuv_canvas_get_chart (const CuvCanvas *canvas, CuvSize output, double output_aspect)
{
  const CuvMatrix fitted = fit_canvas (canvas, output, output_aspect);
  CuvChart chart = { canvas->projection, { (float) fitted.m[0], (float) fitted.m[4] },
    { (float) fitted.m[2], (float) fitted.m[5] } };

  cuv_matrix_to_floats (&CUV_MATRIX_IDENTITY, chart.rotation);
  return chart;
}

void
cuv_canvas_get_map (const CuvCanvas *canvas, const CuvRigCamera *camera, CuvSize output,
    double output_aspect, CuvMap *map)
{
  map->output = output;
  map->matrix = CUV_MATRIX_IDENTITY;
  set_lens (camera,
      &(CuvLensParams){ .rotation = canvas->rotation,
          .new_camera = fit_canvas (canvas, output, output_aspect),
          .projection = canvas->projection },
      map);
}

void
cuv_canvas_extend_map (const CuvRigCamera *anchor, const CuvLensParams *anchor_lens,
    const CuvMap *anchor_map, const CuvRigCamera *camera, CuvMap *map)
{
  CuvLensParams ideal = *anchor_lens;

  if (ideal.model == CUV_LENS_NONE) {
    ideal = cuv_rig_camera_get_params (anchor);
    ideal.new_camera = ideal.camera;
  }
  ideal.rotation = cuv_matrix_multiply (ideal.rotation, cuv_matrix_transpose (anchor->rotation));
  map->output = anchor_map->output;
  map->matrix = anchor_map->matrix;
  set_lens (camera, &ideal, map);
}
