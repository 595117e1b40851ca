/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/geometry/lens.h"

#include <string.h>

#include "cuda/common/error.h"

const char *const cuv_lens_model_names[] = {
  [CUV_LENS_NONE] = "none",
  [CUV_LENS_PINHOLE] = "pinhole",
  [CUV_LENS_FISHEYE] = "fisheye",
  [CUV_LENS_UNIFIED] = "unified",
  [CUV_LENS_DOUBLE_SPHERE] = "double-sphere",
  [CUV_LENS_EXTENDED_UNIFIED] = "extended-unified",
};

const int cuv_lens_n_coefficients[] = {
  [CUV_LENS_PINHOLE] = CUV_MAX_DISTORTION,
  [CUV_LENS_FISHEYE] = 4,
  [CUV_LENS_UNIFIED] = 5,
  [CUV_LENS_DOUBLE_SPHERE] = 2,
  [CUV_LENS_EXTENDED_UNIFIED] = 2,
};

const char *const cuv_view_projection_names[] = {
  [CUV_VIEW_PERSPECTIVE] = "perspective",
  [CUV_VIEW_CYLINDRICAL] = "cylindrical",
  [CUV_VIEW_EQUIRECTANGULAR] = "equirectangular",
};

/* The limit is found by a scan of the angle in this many steps, and then by bisection. */
#define SCAN_STEPS 128
#define BISECTIONS 16

#define MAX_NEWTON_STEPS 40

/* A pinhole sees nothing at 90 degrees, and stops short of it here, in radians. */
#define MAX_PINHOLE_ANGLE 1.56

/* The half-width of the ring that a nearly cancelled pole may disturb, as a fraction of its radius.
 * It is wide enough to skip the poles of cv2.calibrateCamera()'s fits, but not the real one of
 * cuv_rig_camera_get_params(). */
#define POLE_WIDTH 0.07

/* The formula that the unified, double sphere and extended unified models share. */
typedef struct {
  double k1, k2, p1, p2, xi, alpha, beta;
} Sphere;

/* Any other model gets the neutral coefficients. */
static Sphere
get_sphere (CuvLensModel model, const double *k)
{
  switch (model) {
    case CUV_LENS_UNIFIED:
      return (Sphere){ k[1], k[2], k[3], k[4], .xi = k[0], .beta = 1 };
    case CUV_LENS_DOUBLE_SPHERE:
      return (Sphere){ .xi = k[0], .alpha = k[1], .beta = 1 };
    case CUV_LENS_EXTENDED_UNIFIED:
      return (Sphere){ .alpha = k[0], .beta = k[1] };
    default:
      return (Sphere){ .beta = 1 };
  }
}

static gboolean
refuse_coefficient (
    CuvLensModel model, const char *name, const char *range, double value, GError **error)
{
  g_set_error (error, CUV_ERROR, CUV_ERROR_INVALID, "the %s model's %s must be %s, not %g",
      cuv_lens_model_names[model], name, range, value);
  return FALSE;
}

gboolean
cuv_lens_check_distortion (CuvLensModel model, const double *distortion, GError **error)
{
  const Sphere sphere = get_sphere (model, distortion);

  for (int count = CUV_MAX_DISTORTION; count > cuv_lens_n_coefficients[model]; count--) {
    if (distortion[count - 1] != 0) {
      g_set_error (error, CUV_ERROR, CUV_ERROR_INVALID, "the %s model has %d coefficients, not %d",
          cuv_lens_model_names[model], cuv_lens_n_coefficients[model], count);
      return FALSE;
    }
  }
  if (model == CUV_LENS_UNIFIED && sphere.xi < 0)
    return refuse_coefficient (model, "xi", "0 or more", sphere.xi, error);
  if (model == CUV_LENS_DOUBLE_SPHERE && (sphere.xi <= -1 || sphere.xi > 1))
    return refuse_coefficient (model, "xi", "above -1 and at most 1", sphere.xi, error);
  if (sphere.alpha < 0 || sphere.alpha > 1)
    return refuse_coefficient (model, "alpha", "from 0 to 1", sphere.alpha, error);
  return sphere.beta > 0 || refuse_coefficient (model, "beta", "above 0", sphere.beta, error);
}

double
cuv_lens_get_focal (const CuvLensParams *params)
{
  return fabs (params->camera.m[4] / params->camera.m[8])
      / (1 + get_sphere (params->model, params->distortion).xi);
}

static gboolean
sphere_is_growing (Sphere s, double angle)
{
  const double across = sin (angle), ahead = cos (angle), z = ahead + s.xi;
  const double length = sqrt (s.beta * across * across + z * z);
  const double below = z + s.alpha * (length - z);
  const double below_slope = across * (s.alpha * (s.beta * ahead - z) / length - (1 - s.alpha));
  const double r = across * across / (below * below);

  return below > 0 && ahead * below - across * below_slope > 0
      && 1 + r * (3 * s.k1 + r * 5 * s.k2) > 0;
}

typedef struct {
  double distorted;
  gboolean is_growing;
} PinholeRadius;

static PinholeRadius
get_pinhole_radius (const double *k, double radius)
{
  const double r = radius * radius;
  const double above = 1 + r * (k[0] + r * (k[1] + r * k[4]));
  const double below = 1 + r * (k[5] + r * (k[6] + r * k[7]));
  const double above_slope = 1 + r * (3 * k[0] + r * (5 * k[1] + r * 7 * k[4]));
  const double below_slope = r * (2 * k[5] + r * (4 * k[6] + r * 6 * k[7]));
  const double factor = above / below;

  return (PinholeRadius){ radius * factor,
    factor > 0 && above_slope * below - above * below_slope > 0 };
}

/* Whether the distorted radius still grows at that angle from the axis. */
static gboolean
is_growing (const CuvLensParams *params, double angle)
{
  const double *k = params->distortion;

  if (params->model >= CUV_LENS_UNIFIED)
    return sphere_is_growing (get_sphere (params->model, k), angle);
  if (params->model == CUV_LENS_FISHEYE) {
    const double a = angle * angle;
    return 1 + a * (3 * k[0] + a * (5 * k[1] + a * (7 * k[2] + a * 9 * k[3]))) > 0;
  }

  const double radius = tan (angle);

  if (get_pinhole_radius (k, radius).is_growing)
    return TRUE;

  /* A rational fit often has a pole that a root of its numerator all but cancels. That disturbs a
   * thin ring, beyond which the curve goes on as before. */
  const PinholeRadius before = get_pinhole_radius (k, radius * (1 - POLE_WIDTH));
  const PinholeRadius after = get_pinhole_radius (k, radius * (1 + POLE_WIDTH));

  return after.is_growing && after.distorted > before.distorted;
}

/* The angle beyond which a model is not defined. */
static double
get_max_angle (const CuvLensParams *params)
{
  if (params->model != CUV_LENS_DOUBLE_SPHERE)
    return params->model == CUV_LENS_PINHOLE ? MAX_PINHOLE_ANGLE : G_PI;

  /* The bound of Usenko et al. can lie a degree before the place where the radius stops growing. */
  const Sphere s = get_sphere (params->model, params->distortion);
  const double w = fmin (s.alpha, 1 - s.alpha) / fmax (s.alpha, 1 - s.alpha);

  return atan2 (sqrt (1 - w * w), -(w + s.xi));
}

static float
find_limit (const CuvLensParams *params)
{
  double step = get_max_angle (params) / SCAN_STEPS, angle = 0;
  int steps = 0;

  for (; steps < SCAN_STEPS && is_growing (params, angle + step); steps++)
    angle += step;
  for (int i = 0; i < BISECTIONS && steps < SCAN_STEPS; i++) {
    step /= 2;
    angle += is_growing (params, angle + step) ? step : 0;
  }
  if (params->model == CUV_LENS_PINHOLE)
    return (float) (tan (angle) * tan (angle));
  return (float) (params->model == CUV_LENS_FISHEYE ? angle : cos (angle));
}

double
cuv_lens_get_limit_angle (const CuvLens *lens)
{
  const double limit = lens->limit;

  if (lens->model == CUV_LENS_PINHOLE)
    return atan (sqrt (limit));
  return lens->model == CUV_LENS_FISHEYE ? limit : acos (limit);
}

/* The homography of a sensor that is tilted about x and then y, as in the Scheimpflug principle. */
static CuvMatrix
get_tilt (double about_x, double about_y)
{
  const double cx = cos (about_x), sx = sin (about_x), cy = cos (about_y), sy = sin (about_y);

  return (CuvMatrix){ { cx, 0, 0, -sx * sy, cy, 0, sy, -cy * sx, cy * cx } };
}

static void
turn_pair (const CuvMatrix *turn, double *x, double *y)
{
  const CuvVector turned = cuv_matrix_apply (turn, *x, *y);

  *x = turned.x;
  *y = turned.y;
}

/* Flips or rotates the camera's axes with its frame, so that its focal lengths stay positive and on
 * the diagonal. The coefficients that are not radial are pairs, which transform like a point. */
static void
turn_camera (CuvLensParams *params, const CuvMatrix *turn)
{
  const double *t = turn->m;
  const CuvMatrix back = { { t[0], t[3], 0, t[1], t[4], 0, 0, 0, 1 } };
  double *k = params->distortion;

  params->camera =
      cuv_matrix_multiply (params->camera, cuv_matrix_multiply (get_tilt (k[12], k[13]), back));
  params->camera = cuv_matrix_scale_to (&params->camera, (CuvPoint){ 0 });
  k[12] = k[13] = 0;
  if (params->model == CUV_LENS_PINHOLE) {
    turn_pair (turn, &k[3], &k[2]);
    turn_pair (turn, &k[8], &k[10]);
    turn_pair (turn, &k[9], &k[11]);
  } else if (params->model == CUV_LENS_UNIFIED) {
    turn_pair (turn, &k[4], &k[3]);
  }

  /* The view is mirrored with the camera, so that `rotation` keeps a positive determinant. */
  const CuvMatrix mirror = { { t[0] * t[4] - t[1] * t[3], 0, 0, 0, 1, 0, 0, 0, 1 } };

  params->rotation = cuv_matrix_multiply (mirror, cuv_matrix_multiply (params->rotation, back));
  params->new_camera = cuv_matrix_multiply (params->new_camera, mirror);
}

void
cuv_lens_move (CuvLensParams *params, const CuvMatrix *matrix)
{
  const double *m = matrix->m;
  const CuvMatrix turn = fabs (m[1]) > fabs (m[0])
      ? (CuvMatrix){ { 0, copysign (1, m[1]), 0, copysign (1, m[3]), 0, 0, 0, 0, 1 } }
      : (CuvMatrix){ { copysign (1, m[0]), 0, 0, 0, copysign (1, m[4]), 0, 0, 0, 1 } };

  params->camera = cuv_matrix_multiply (*matrix, params->camera);
  params->new_camera = cuv_matrix_multiply (*matrix, params->new_camera);
  if (turn.m[0] != 1 || turn.m[4] != 1)
    turn_camera (params, &turn);
}

CuvLens
cuv_lens_from_params (const CuvLensParams *params)
{
  if (params->model == CUV_LENS_NONE)
    return (CuvLens){ 0 };

  const CuvMatrix tilt = get_tilt (params->distortion[12], params->distortion[13]);
  const CuvMatrix camera = cuv_matrix_chain (&tilt, &params->camera);
  const CuvMatrix rotation = cuv_matrix_invert (&params->rotation);
  CuvLens lens = { params->model, params->projection, cuv_matrix_invert (&params->new_camera),
    .limit = find_limit (params) };

  cuv_matrix_to_floats (&rotation, lens.rotation);
  cuv_matrix_to_floats (&camera, lens.camera);

  const Sphere s = get_sphere (params->model, params->distortion);
  const double sphere[G_N_ELEMENTS (lens.k)] = { s.k1, s.k2, s.p1, s.p2, s.xi, s.alpha, s.beta };
  const double *k = params->model >= CUV_LENS_UNIFIED ? sphere : params->distortion;

  for (gsize i = 0; i < G_N_ELEMENTS (lens.k); i++)
    lens.k[i] = (float) k[i];
  return lens;
}

gboolean
cuv_lens_to_frame (const CuvLens *lens, CuvVector ideal, CuvPoint *frame)
{
  float x, y;

  if (lens->model == CUV_LENS_NONE) {
    *frame = (CuvPoint){ ideal.x / ideal.w, ideal.y / ideal.w };
    return ideal.w > 0;
  }

  const CuvVector view = cuv_matrix_apply_to_vector (&lens->to_view, ideal);
  const double size = fabs (view.x) + fabs (view.y) + fabs (view.w);

  if (!cuv_lens_project (lens,
          (CuvRay){ (float) (view.x / size), (float) (view.y / size), (float) (view.w / size) }, &x,
          &y))
    return FALSE;
  *frame = (CuvPoint){ x, y };
  return TRUE;
}

CuvLensInverse
cuv_lens_invert (const CuvLens *lens)
{
  CuvLensInverse self = { lens };

  if (lens->model == CUV_LENS_NONE)
    return self;
  for (int i = 0; i < 9; i++) {
    self.camera.m[i] = lens->camera[i];
    self.rotation.m[i] = lens->rotation[i];
  }
  self.camera = cuv_matrix_invert (&self.camera);
  self.rotation = cuv_matrix_invert (&self.rotation);
  self.to_pixels = cuv_matrix_invert (&lens->to_view);
  return self;
}

/* A fisheye is radial, so Newton's method needs only the angle. The radius grows with it up to the
 * limit, which lets bisection take over where a step would leave the bracket. */
static gboolean
unproject_fisheye (const CuvLensInverse *self, CuvPoint frame, CuvVector *ray)
{
  const float *k = self->lens->k;
  const CuvPoint p = cuv_matrix_move (&self->camera, frame);
  const double radius = sqrt (p.x * p.x + p.y * p.y), tolerance = 1e-7;
  double low = 0, high = self->lens->limit, angle = MIN (radius, high);

  for (int i = 0; i < MAX_NEWTON_STEPS; i++) {
    const double a = angle * angle;
    const double excess = angle * (1 + a * (k[0] + a * (k[1] + a * (k[2] + a * k[3])))) - radius;

    if (fabs (excess) < tolerance) {
      const double scale = radius > 0 ? sinf ((float) angle) / radius : 0;

      *ray = (CuvVector){ p.x * scale, p.y * scale, cosf ((float) angle) };
      return TRUE;
    }
    *(excess < 0 ? &low : &high) = angle;
    if (!(low < high))
      break;
    angle -= excess / (1 + a * (3 * k[0] + a * (5 * k[1] + a * (7 * k[2] + a * 9 * k[3]))));
    if (!(angle > low && angle < high))
      angle = high == self->lens->limit ? high : (low + high) / 2;
  }
  return FALSE;
}

static gboolean
unproject (const CuvLensInverse *self, CuvPoint frame, CuvVector *ray)
{
  CuvRay found = { 0 };

  if (self->lens->model == CUV_LENS_FISHEYE)
    return unproject_fisheye (self, frame, ray);
  if (!cuv_lens_unproject (self->lens, (float) frame.x, (float) frame.y, &found))
    return FALSE;
  *ray = (CuvVector){ found.x, found.y, found.z };
  return TRUE;
}

gboolean
cuv_lens_inverse_to_ideal (const CuvLensInverse *self, CuvPoint frame, CuvVector *ideal)
{
  const CuvLens *lens = self->lens;
  CuvVector view;

  *ideal = (CuvVector){ frame.x, frame.y, 1 };
  if (lens->model == CUV_LENS_NONE)
    return TRUE;
  if (!unproject (self, frame, &view))
    return FALSE;

  view = cuv_matrix_apply_to_vector (&self->rotation, view);
  if (lens->projection != CUV_VIEW_PERSPECTIVE) {
    const double radius = hypot (view.x, view.w);

    view = (CuvVector){ atan2 (view.x, view.w),
      lens->projection == CUV_VIEW_CYLINDRICAL ? view.y / radius : atan2 (view.y, radius), 1 };
  }
  *ideal = cuv_matrix_apply_to_vector (&self->to_pixels, view);
  return isfinite (ideal->y);
}

gboolean
cuv_lens_to_ideal (const CuvLens *lens, CuvPoint frame, CuvVector *ideal)
{
  const CuvLensInverse inverse = cuv_lens_invert (lens);

  return cuv_lens_inverse_to_ideal (&inverse, frame, ideal);
}

gboolean
cuv_lens_params_equal (const CuvLensParams *a, const CuvLensParams *b)
{
  const gsize start = offsetof (CuvLensParams, camera), end = offsetof (CuvLensParams, projection);

  return a->model == b->model && a->projection == b->projection
      && memcmp ((const guint8 *) a + start, (const guint8 *) b + start, end - start) == 0;
}

const CuvLens *
cuv_lens_cache_get (CuvLensCache *self, const CuvLensParams *params)
{
  if (!cuv_lens_params_equal (params, &self->params)) {
    self->params = *params;
    self->lens = cuv_lens_from_params (params);
  }
  return &self->lens;
}
