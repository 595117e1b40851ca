/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/lens/view.h"

#include <string.h>

#include "cuda/lens/refuse.h"

#define RADIANS(degrees) ((degrees) * (G_PI / 180))

#define MIN_FOV 0.01

/* Sizes are rounded to suit codecs, so 2704x1520 must count as 16:9. */
#define SHAPE_TOLERANCE 0.005

/* tan (80 degrees). Nearer to 90, a perspective view shrinks the middle of the picture to nothing.
 */
#define MAX_RADIUS 5.671

/* A point this many times as far from the axis lies beyond a thin ring of invalid points: see
 * is_within_edge(). */
#define PAST_RING 1.01

#define DIRECTIONS 512
#define POINTS_PER_SIDE 128
#define BISECTIONS 24

/* For the balance, points are in normalized coordinates of the ideal camera. A point is valid if
 * the lens maps it into the frame. The valid region surrounds the optical axis, and its edge is
 * found by bisection. */
typedef struct {
  CuvLens lens;
  CuvSize size;
  CuvPoint half_size; /* half the picture's width and height at a zoom of 1 */
} Problem;

/* The part of the view that a picture shows: the centre, plus and minus scale * half_size. */
typedef struct {
  CuvPoint centre;
  double scale;
} Window;

static gboolean
is_valid (const Problem *problem, double x, double y)
{
  CuvPoint p;

  return hypot (problem->lens.projection == CUV_VIEW_PERSPECTIVE ? x : 0, y) <= MAX_RADIUS
      && cuv_lens_to_frame (&problem->lens, (CuvVector){ x, y, 1 }, &p) && p.x >= 0 && p.y >= 0
      && p.x <= problem->size.width - 1 && p.y <= problem->size.height - 1;
}

/* A pole of the rational model that cancels (geometry/lens.c) makes a thin ring of invalid points,
 * which is not the edge. */
static gboolean
is_within_edge (const Problem *problem, double x, double y)
{
  return is_valid (problem, x, y)
      || (problem->lens.model == CUV_LENS_PINHOLE
          && is_valid (problem, x * PAST_RING, y * PAST_RING));
}

/* The distance from `start` to the edge of the valid region, in multiples of `direction`. */
static double
distance_to_edge (const Problem *problem, CuvPoint start, CuvPoint direction)
{
  double distance = 0, step = 2 * MAX_RADIUS / hypot (direction.x, direction.y);

  for (int i = 0; i < BISECTIONS; i++) {
    step /= 2;

    const double tried = distance + step;

    if (is_within_edge (problem, start.x + tried * direction.x, start.y + tried * direction.y))
      distance = tried;
  }
  return distance;
}

/* One of 4 * POINTS_PER_SIDE points around the square from -1 to 1, among them its corners. */
static CuvPoint
point_on_square (int index)
{
  const double t = 2.0 * (index % POINTS_PER_SIDE) / POINTS_PER_SIDE - 1;
  const CuvPoint sides[] = { { t, -1 }, { 1, t }, { -t, 1 }, { -1, -t } };

  return sides[index / POINTS_PER_SIDE];
}

static Window
find_inner_window (const Problem *problem)
{
  const CuvPoint axis = { 0, 0 };
  const double left = distance_to_edge (problem, axis, (CuvPoint){ -1, 0 });
  const double right = distance_to_edge (problem, axis, (CuvPoint){ 1, 0 });
  const double up = distance_to_edge (problem, axis, (CuvPoint){ 0, -1 });
  const double down = distance_to_edge (problem, axis, (CuvPoint){ 0, 1 });
  Window window = { { (right - left) / 2, (down - up) / 2 }, INFINITY };

  /* Where a fisheye sees much further to one side, the midpoint lies far off the axis, so halve
   * the angle instead. */
  if (problem->lens.projection != CUV_VIEW_EQUIRECTANGULAR)
    window.centre.y = tan ((atan (down) - atan (up)) / 2);
  if (problem->lens.projection == CUV_VIEW_PERSPECTIVE)
    window.centre.x = tan ((atan (right) - atan (left)) / 2);

  for (int i = 0; i < 4 * POINTS_PER_SIDE; i++) {
    const CuvPoint p = point_on_square (i),
                   direction = { p.x * problem->half_size.x, p.y * problem->half_size.y };

    window.scale = fmin (window.scale, distance_to_edge (problem, window.centre, direction));
  }
  return window;
}

static Window
find_outer_window (const Problem *problem)
{
  const gboolean is_perspective = problem->lens.projection == CUV_VIEW_PERSPECTIVE;
  CuvBounds bounds = { 0 };

  for (int i = 0; i < DIRECTIONS; i++) {
    const CuvPoint direction = { cos (2 * G_PI * i / DIRECTIONS), sin (2 * G_PI * i / DIRECTIONS) };
    const double distance = distance_to_edge (problem, (CuvPoint){ 0, 0 }, direction);

    cuv_bounds_extend (&bounds, distance * direction.x, distance * direction.y);
  }

  /* Those directions can miss the frame's corners, so its edge is sampled too. */
  for (int i = 0; i < 4 * POINTS_PER_SIDE; i++) {
    const CuvPoint p = point_on_square (i);
    const CuvPoint edge = { (p.x + 1) / 2 * (problem->size.width - 1),
      (p.y + 1) / 2 * (problem->size.height - 1) };
    CuvVector v;

    if (cuv_lens_to_ideal (&problem->lens, edge, &v)
        && hypot (is_perspective ? v.x : 0, v.y) < MAX_RADIUS * v.w)
      cuv_bounds_extend (&bounds, v.x / v.w, v.y / v.w);
  }
  return (Window){ { (bounds.left + bounds.right) / 2, (bounds.top + bounds.bottom) / 2 },
    fmax ((bounds.right - bounds.left) / problem->half_size.x,
        (bounds.bottom - bounds.top) / problem->half_size.y)
        / 2 };
}

static CuvMatrix
make_camera (const CuvMatrix *camera, CuvSize size, Window window)
{
  const double fx = camera->m[0] / window.scale, fy = camera->m[4] / window.scale;

  return (CuvMatrix){ { fx, 0, (size.width - 1) / 2.0 - fx * window.centre.x, 0, fy,
      (size.height - 1) / 2.0 - fy * window.centre.y, 0, 0, 1 } };
}

/* Zooms the ideal camera, like alpha in OpenCV's getOptimalNewCameraMatrix(). At a balance of 0 the
 * picture has no border, and at 1 it shows the whole frame. The ratio of fx to fy is kept. */
static gboolean
apply_balance (CuvLensParams *params, CuvSize size, double balance, GError **error)
{
  params->new_camera = CUV_MATRIX_IDENTITY;

  const Problem problem = { cuv_lens_from_params (params), size,
    { (size.width - 1) / (2 * params->camera.m[0]),
        (size.height - 1) / (2 * params->camera.m[4]) } };
  const Window inner = is_valid (&problem, 0, 0) ? find_inner_window (&problem) : (Window){ 0 };

  if (!(inner.scale > 0 && isfinite (inner.scale)))
    return REFUSE (error, "balance needs the principal point to lie inside the frame");

  const CuvMatrix tight = make_camera (&params->camera, size, inner);
  const CuvMatrix wide = make_camera (&params->camera, size, find_outer_window (&problem));

  for (int i = 0; i < 6; i++)
    params->new_camera.m[i] = (1 - balance) * tight.m[i] + balance * wide.m[i];
  return cuv_matrix_check (&params->new_camera, error);
}

static gboolean
has_same_aspect (CuvSize calibrated, double width, double height)
{
  const double expected = width * calibrated.height / calibrated.width;

  return fabs (expected - height) <= fmax (1, SHAPE_TOLERANCE * height);
}

/* The matrix from the calibration's pixels to the frame's. It aligns their outer edges. */
static gboolean
find_scaling (CuvSize calibrated, CuvSize size, double aspect, CuvMatrix *scaling, GError **error)
{
  *scaling = CUV_MATRIX_IDENTITY;
  if (calibrated.width == 0)
    return TRUE;
  if (!has_same_aspect (calibrated, size.width, size.height)
      && !has_same_aspect (calibrated, size.width * aspect, size.height)) {
    return REFUSE (error, "the calibration is for %dx%d, and frames of %dx%d have another shape",
        calibrated.width, calibrated.height, size.width, size.height);
  }
  *scaling = cuv_matrix_stretch (calibrated, (CuvRect){ 0, 0, size.width, size.height });
  return TRUE;
}

static CuvMatrix
make_virtual_camera (const CuvLensView *view, CuvSize size, double aspect)
{
  const double half = RADIANS (view->fov) / 2;
  const double f =
      size.width / (2 * (view->projection == CUV_VIEW_PERSPECTIVE ? tan (half) : half));

  return (CuvMatrix){ { f, 0, (size.width - 1) / 2.0, 0, f * aspect, (size.height - 1) / 2.0, 0, 0,
      1 } };
}

gboolean
cuv_lens_view_check (const CuvLensView *view, GError **error)
{
  if (view->fov > 0 && view->fov < MIN_FOV)
    return REFUSE (error, "fov must be at least %g degrees", MIN_FOV);
  if (view->projection == CUV_VIEW_PERSPECTIVE && view->fov >= 180) {
    return REFUSE (error,
        "a perspective view needs a fov below 180: set projection=cylindrical or equirectangular");
  }
  return TRUE;
}

gboolean
cuv_lens_view_make (const CuvLensView *view, const CuvCalibration *given, CuvSize size,
    double aspect, CuvLensParams *params, GError **error)
{
  CuvCalibration calibration = *given;
  CuvMatrix scaling;

  if (!cuv_calibration_settle_size (&calibration, size, error)
      || !find_scaling (calibration.size, size, aspect, &scaling, error))
    return FALSE;

  const CuvMatrix camera = cuv_matrix_multiply (scaling, calibration.camera);

  *params = (CuvLensParams){ calibration.model, camera, .rotation = CUV_MATRIX_IDENTITY,
    .new_camera = camera, .projection = view->projection };
  memcpy (params->distortion, calibration.distortion, sizeof params->distortion);

  if (!cuv_matrix_check (&camera, error))
    return FALSE;
  if (view->balance >= 0)
    return apply_balance (params, size, view->balance, error);
  if (view->fov > 0) {
    params->new_camera = make_virtual_camera (view, size, aspect);
  } else if (view->has_new_camera) {
    params->new_camera = cuv_matrix_multiply (scaling, view->new_camera);
  } else if (calibration.is_rectified && view->projection == CUV_VIEW_PERSPECTIVE) {
    params->new_camera = cuv_matrix_multiply (scaling, calibration.new_camera);
    params->rotation = calibration.rotation;
  }
  return cuv_matrix_check (&params->new_camera, error);
}

void
cuv_lens_view_turn (CuvLensParams *params, CuvLensTurn turn)
{
  const double cy = cos (RADIANS (turn.yaw)), sy = sin (RADIANS (turn.yaw));
  const double cp = cos (RADIANS (turn.pitch)), sp = sin (RADIANS (turn.pitch));
  const double cr = cos (RADIANS (turn.roll)), sr = sin (RADIANS (turn.roll));

  /* Each maps a ray to the coordinates of the camera after that turn. */
  const CuvMatrix yaw = { { cy, 0, -sy, 0, 1, 0, sy, 0, cy } };
  const CuvMatrix pitch = { { 1, 0, 0, 0, cp, sp, 0, -sp, cp } };
  const CuvMatrix roll = { { cr, sr, 0, -sr, cr, 0, 0, 0, 1 } };

  params->rotation = cuv_matrix_multiply (
      roll, cuv_matrix_multiply (pitch, cuv_matrix_multiply (yaw, params->rotation)));
}
