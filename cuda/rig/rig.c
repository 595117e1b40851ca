/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/rig/rig.h"

#include <string.h>

/* The focal length to start from, in diagonals. At 16:9 the frame is then 60 degrees wide. */
#define DEFAULT_FOCAL 0.75

/* Aspect ratios within this fraction are equal but for rounded frame sizes. Chosen by hand. */
#define SHAPE_TOLERANCE 0.01

/* In pixels. Chosen by hand, and exercised by test_a_camera_that_returns_gets_its_old_place. */
#define SAME_PLACE_DISTANCE 0.5

CuvRigCamera
cuv_rig_camera_new (CuvSize size, double aspect, const CuvLensParams *lens)
{
  CuvRigCamera camera = { size, aspect, .rotation = CUV_MATRIX_IDENTITY };

  if (lens->model == CUV_LENS_NONE) {
    camera.focal = DEFAULT_FOCAL * cuv_rig_camera_get_diagonal (&camera);
    return camera;
  }
  camera.focal = cuv_lens_get_focal (lens);
  camera.params.model = lens->model;
  camera.params.camera = lens->camera;
  camera.params.rotation = camera.params.new_camera = CUV_MATRIX_IDENTITY;
  memcpy (camera.params.distortion, lens->distortion, sizeof lens->distortion);
  camera.lens = cuv_lens_from_params (&camera.params);
  return camera;
}

void
cuv_rig_camera_set_fisheye (CuvRigCamera *camera, double focal, CuvPoint centre, double k1)
{
  const CuvLensParams params = { CUV_LENS_FISHEYE,
    cuv_matrix_from_focal (focal / camera->aspect, focal, centre), { k1 } };
  const CuvRigCamera fisheye = cuv_rig_camera_new (camera->size, camera->aspect, &params);

  camera->focal = focal;
  camera->lambda = 0;
  camera->params = fisheye.params;
  camera->lens = fisheye.lens;
}

double
cuv_rig_camera_get_diagonal (const CuvRigCamera *camera)
{
  return hypot (camera->size.width * camera->aspect, camera->size.height);
}

CuvPoint
cuv_rig_camera_get_centre (const CuvRigCamera *camera)
{
  return (
      CuvPoint){ (camera->size.width - 1) * camera->aspect / 2, (camera->size.height - 1) / 2.0 };
}

CuvLensParams
cuv_rig_camera_get_params (const CuvRigCamera *camera)
{
  const CuvPoint centre = { (camera->size.width - 1) / 2.0, (camera->size.height - 1) / 2.0 };

  if (cuv_rig_camera_has_lens (camera))
    return camera->params;

  /* These coefficients are a Pade approximant of the factor in cuv_rig_camera_distort_point(). */
  const double z =
      camera->lambda * pow (2 * camera->focal / cuv_rig_camera_get_diagonal (camera), 2);

  return (CuvLensParams){ CUV_LENS_PINHOLE,
    cuv_matrix_from_focal (camera->focal / camera->aspect, camera->focal, centre),
    { -5 * z, 6 * z * z, 0, 0, -z * z * z, -6 * z, 10 * z * z, -4 * z * z * z },
    .rotation = CUV_MATRIX_IDENTITY, .new_camera = CUV_MATRIX_IDENTITY };
}

/* Returns the lens of `old` for a frame of another size. */
static CuvLensParams
scale_lens (const CuvRigCamera *old, CuvSize size)
{
  const double x = (double) size.width / old->size.width;
  const double y = (double) size.height / old->size.height;
  CuvLensParams params = old->params;

  params.camera = cuv_matrix_multiply (
      cuv_matrix_from_focal (x, y, (CuvPoint){ (x - 1) / 2, (y - 1) / 2 }), params.camera);
  return params;
}

static CuvRim
scale_rim (const CuvRigCamera *old, CuvSize size)
{
  const float x = (float) size.width / (float) old->size.width;
  const float y = (float) size.height / (float) old->size.height;
  const CuvRim rim = old->rim;

  return (CuvRim){ { rim.centre.x * x + (x - 1) / 2, rim.centre.y * y + (y - 1) / 2 },
    { rim.radius.x * x, rim.radius.y * y } };
}

gboolean
cuv_rig_camera_copy_place (CuvRigCamera *camera, const CuvRigCamera *old)
{
  const double across = camera->size.width * camera->aspect / (old->size.width * old->aspect);
  const double down = (double) camera->size.height / old->size.height;

  if (fabs (across / down - 1) > SHAPE_TOLERANCE)
    return FALSE;
  if (!cuv_rig_camera_has_lens (camera) && cuv_rig_camera_has_lens (old)) {
    const CuvLensParams params = scale_lens (old, camera->size);

    *camera = cuv_rig_camera_new (camera->size, camera->aspect, &params);
  } else if (!cuv_rig_camera_has_lens (camera)) {
    /* The edges of the frame keep their rays, even if one side's length was rounded. */
    camera->focal = old->focal * down;
    camera->lambda = old->lambda;
    camera->aspect *= down / across;
  }
  camera->rotation = old->rotation;
  camera->rim = cuv_rim_exists (&old->rim) ? scale_rim (old, camera->size) : old->rim;
  camera->is_back_lens = old->is_back_lens;
  return TRUE;
}

/* The slack is for points that were put on the rim. */
static gboolean
is_within_rim (const CuvRigCamera *camera, CuvPoint pixel)
{
  return !cuv_rim_exists (&camera->rim)
      || cuv_rim_get_radius2 (&camera->rim, (CuvSpot){ (float) pixel.x, (float) pixel.y }) < 1.001f;
}

gboolean
cuv_rig_camera_get_point (const CuvRigCamera *camera, CuvPoint pixel, CuvVector *point)
{
  const CuvPoint centre = cuv_rig_camera_get_centre (camera);

  if (cuv_rig_camera_has_lens (camera))
    return is_within_rim (camera, pixel) && cuv_lens_to_ideal (&camera->lens, pixel, point);
  *point = (CuvVector){ pixel.x * camera->aspect - centre.x, pixel.y - centre.y, 1 };
  return TRUE;
}

double
cuv_rig_camera_get_radius2 (const CuvRigCamera *camera, CuvVector point)
{
  const double radius = cuv_rig_camera_get_diagonal (camera) / 2 * point.w;

  return cuv_rig_camera_has_lens (camera)
      ? 0
      : (point.x * point.x + point.y * point.y) / (radius * radius);
}

CuvVector
cuv_rig_camera_distort_point (const CuvRigCamera *camera, CuvVector undistorted)
{
  if (cuv_rig_camera_has_lens (camera))
    return undistorted;

  const double z = camera->lambda * cuv_rig_camera_get_radius2 (camera, undistorted);
  const double factor = 2 / (1 + sqrt (1 - 4 * z)) / undistorted.w;

  return (CuvVector){ undistorted.x * factor, undistorted.y * factor, 1 };
}

gboolean
cuv_rig_camera_get_ray (const CuvRigCamera *camera, CuvPoint pixel, CuvVector *ray)
{
  if (!cuv_rig_camera_get_point (camera, pixel, ray))
    return FALSE;
  ray->w += camera->lambda * cuv_rig_camera_get_radius2 (camera, *ray);
  ray->w *= cuv_rig_camera_get_point_scale (camera);
  *ray = cuv_matrix_apply_to_vector (&camera->rotation, cuv_vector_normalize (*ray));
  return TRUE;
}

gboolean
cuv_rig_camera_project (const CuvRigCamera *camera, CuvVector ray, CuvPoint *pixel)
{
  const CuvMatrix to_camera = cuv_matrix_transpose (camera->rotation);
  const CuvVector ideal = cuv_matrix_apply_to_vector (&to_camera, ray);

  if (cuv_rig_camera_has_lens (camera))
    return cuv_lens_to_frame (&camera->lens, ideal, pixel);

  const CuvPoint centre = cuv_rig_camera_get_centre (camera);
  const CuvVector point = cuv_rig_camera_distort_point (
      camera, (CuvVector){ ideal.x, ideal.y, ideal.w / camera->focal });

  *pixel = (CuvPoint){ (point.x + centre.x) / camera->aspect, point.y + centre.y };
  return ideal.w > 0 && isfinite (point.x);
}

gboolean
cuv_rig_camera_sees (const CuvRigCamera *camera, CuvVector ray)
{
  CuvPoint pixel;

  return cuv_rig_camera_project (camera, ray, &pixel)
      && cuv_bounds_contain (cuv_bounds_from_size (camera->size, 1), pixel)
      && is_within_rim (camera, pixel);
}

/* Takes a point of the square from -1 to 1 to the frame, or to the part of it within the rim. */
static CuvPoint
spread_over_picture (const CuvRigCamera *camera, double x, double y)
{
  const CuvBounds frame = cuv_bounds_from_size (camera->size, 1);
  const CuvRim *rim = &camera->rim;

  if (!cuv_rim_exists (rim))
    return (CuvPoint){ (x + 1) / 2 * camera->size.width - 0.5,
      (y + 1) / 2 * camera->size.height - 0.5 };
  return (CuvPoint){ CLAMP (rim->centre.x + rim->radius.x * x * sqrt (1 - y * y / 2), frame.left,
                         frame.right),
    CLAMP (rim->centre.y + rim->radius.y * y * sqrt (1 - x * x / 2), frame.top, frame.bottom) };
}

void
cuv_rig_camera_cast_rays (const CuvRigCamera *camera, CuvRayGrid *grid)
{
  grid->count = 0;
  for (int row = 0; row <= CUV_GRID_STEPS; row++) {
    for (int column = 0; column <= CUV_GRID_STEPS; column++) {
      const CuvPoint pixel = spread_over_picture (
          camera, 2.0 * column / CUV_GRID_STEPS - 1, 2.0 * row / CUV_GRID_STEPS - 1);

      grid->count += cuv_rig_camera_get_ray (camera, pixel, &grid->ray[grid->count]);
    }
  }
}

/* The most that the centre or a corner of the frame moves between two places, in pixels. */
static double
get_distance (const CuvRigCamera *a, const CuvRigCamera *b)
{
  const CuvQuad frame = cuv_quad_from_bounds (cuv_bounds_from_size (a->size, 1));
  double angle = cuv_vector_get_angle (
      cuv_matrix_get_column (&a->rotation, 2), cuv_matrix_get_column (&b->rotation, 2));

  for (int i = 0; i < 4; i++) {
    CuvVector from, to;

    if (cuv_rig_camera_get_ray (a, frame.corner[i], &from)
        && cuv_rig_camera_get_ray (b, frame.corner[i], &to))
      angle = fmax (angle, cuv_vector_get_angle (from, to));
  }
  return angle * a->focal;
}

gboolean
cuv_rig_camera_restore_place (CuvRigCamera *camera, const CuvRigCamera *old)
{
  CuvRigCamera restored = *camera;

  if (!cuv_rig_camera_copy_place (&restored, old)
      || get_distance (camera, &restored) > SAME_PLACE_DISTANCE)
    return FALSE;
  *camera = restored;
  return TRUE;
}

CuvPointTransfer
cuv_rig_camera_get_transfer (const CuvRigCamera *from, const CuvRigCamera *to)
{
  const double in = 1 / cuv_rig_camera_get_point_scale (from),
               out = cuv_rig_camera_get_point_scale (to);
  const CuvMatrix rotation =
      cuv_matrix_multiply (cuv_matrix_transpose (to->rotation), from->rotation);
  const CuvPoint origin = { 0, 0 };

  return (CuvPointTransfer){ cuv_matrix_multiply (cuv_matrix_from_focal (out, out, origin),
                                 cuv_matrix_multiply (
                                     rotation, cuv_matrix_from_focal (in, in, origin))),
    from->lambda, to->lambda };
}

int
cuv_rig_find_back_lens (const CuvRig *rig)
{
  CUV_FOR_CAMERAS (i, rig->placed) {
    if (rig->camera[i].is_back_lens)
      return i;
  }
  return -1;
}
