/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/lens/calibration.h"

#include <string.h>

#include "cuda/lens/document.h"
#include "cuda/lens/refuse.h"
#include "cuda/geometry/rotation.h"

/* These limits keep the kernels' floats from overflowing. */
#define MAX_MAGNITUDE 1e9
#define MIN_FOCAL_LENGTH 1e-3
#define MAX_SENSOR_TILT 1.0

/* A calibration for another size moves the principal point along the picture's diagonal: by a sixth
 * of each side from 720p to 1080p. A real lens is hardly ever that far off in both directions. */
#define MAX_DIAGONAL_OFFSET 0.14

#define MAX_SIDE 1000000
#define MAX_LISTED_NAMES 8

typedef CuvCalibration Calibration;

static void
clear (gpointer data)
{
  Calibration *self = data;

  g_free (self->name);
  g_free (self->alias);
  g_clear_error (&self->refusal);
}

GArray *
cuv_calibrations_new (void)
{
  GArray *cameras = g_array_new (FALSE, TRUE, sizeof (Calibration));

  g_array_set_clear_func (cameras, clear);
  return cameras;
}

Calibration *
cuv_calibrations_add (GArray *cameras, const char *name, GError **error)
{
  const Calibration blank = { .is_from_file = TRUE };

  if (cameras->len == CUV_MAX_CALIBRATIONS) {
    (void) REFUSE (error, "it holds over %d cameras", CUV_MAX_CALIBRATIONS);
    return NULL;
  }
  g_array_append_val (cameras, blank);

  Calibration *added = &g_array_index (cameras, Calibration, cameras->len - 1);

  added->name = g_strdup (name);
  return added;
}

static char *
list_names (const GArray *cameras)
{
  GString *names = g_string_new (NULL);

  for (guint i = 0; i < MIN (cameras->len, MAX_LISTED_NAMES); i++) {
    const Calibration *camera = &g_array_index (cameras, Calibration, i);
    g_autofree char *shown = shorten (*camera->mode ? camera->mode : camera->name, MAX_SHOWN_NAME);

    g_string_append (names, i > 0 ? ", " : "");
    if (*shown)
      g_string_append (names, shown);
    else
      g_string_append_printf (names, "%u", i);
  }
  g_string_append (names, cameras->len > MAX_LISTED_NAMES ? " and more" : "");
  return g_string_free (names, FALSE);
}

static gboolean
is_number (const char *text)
{
  return *text && !text[strspn (text, G_CSET_DIGITS)];
}

/* KITTI's camera 02 is also 2, and the prefix of left_cam_K is both leftcam and left_cam. */
static gboolean
has_name (const Calibration *self, const char *name)
{
  g_autofree char *key = cuv_document_normalize_key (name);

  if (is_number (name) && is_number (self->name))
    return g_str_equal (name + strspn (name, "0"), self->name + strspn (self->name, "0"));
  return g_ascii_strcasecmp (self->name, name) == 0
      || (g_ascii_isalpha (*name) && g_str_equal (self->name, key))
      || (self->alias && g_ascii_strcasecmp (self->alias, name) == 0);
}

static gboolean
has_mode (const Calibration *self, const char *mode)
{
  return g_str_has_prefix (self->mode, mode)
      && (self->mode[strlen (mode)] == '@' || self->mode[strlen (mode)] == '\0');
}

static gboolean
is_same_lens (const Calibration *a, const Calibration *b)
{
  gboolean is_same = !a->refusal == !b->refusal;

  for (int i = 0; i < CUV_MAX_DISTORTION; i++)
    is_same &= a->distortion[i] == b->distortion[i] && a->camera.m[i % 9] == b->camera.m[i % 9];
  return is_same;
}

static gboolean
find_index (const GArray *cameras, const char *name, guint64 *index, GError **error)
{
  const Calibration *all = &g_array_index (cameras, Calibration, 0), *by_mode = NULL;
  g_autofree char *shown = shorten (name, MAX_SHOWN_NAME);
  gboolean is_numbered = FALSE;

  for (*index = 0; *index < cameras->len; ++*index) {
    const Calibration *camera = &all[*index];

    if (has_name (camera, name))
      return TRUE;
    is_numbered |= is_number (camera->name);
    if (!has_mode (camera, name))
      continue;
    if (by_mode && !is_same_lens (by_mode, camera)) {
      return REFUSE (error, "\"%s\" is both camera %u (%s) and camera %u (%s), which differ", shown,
          (guint) (by_mode - all), by_mode->mode, (guint) *index, camera->mode);
    }
    by_mode = camera;
  }
  if (by_mode) {
    *index = by_mode - all;
    return TRUE;
  }

  /* If the names are numbers, an index could be mistaken for a name and pick the wrong camera. */
  if (!is_numbered && g_ascii_string_to_unsigned (name, 10, 0, cameras->len - 1, index, NULL))
    return TRUE;

  g_autofree char *names = list_names (cameras);

  return REFUSE (error, "it has no camera \"%s\", only %s", shown, names);
}

const Calibration *
cuv_calibrations_find (const GArray *cameras, const char *name, GError **error)
{
  g_autofree char *wanted = g_strdup (name ? name : "");
  guint64 index = 0;

  if (*g_strstrip (wanted) && !find_index (cameras, wanted, &index, error))
    return NULL;
  if (!*wanted && g_array_index (cameras, Calibration, 0).needs_name) {
    g_autofree char *names = list_names (cameras);

    (void) REFUSE (error, "set camera to one of %s", names);
    return NULL;
  }

  const Calibration *found = &g_array_index (cameras, Calibration, index);

  if (!found->refusal)
    return found;
  g_propagate_error (error, g_error_copy (found->refusal));
  return NULL;
}

static gboolean
check_magnitudes (const double *values, guint count, GError **error)
{
  for (guint i = 0; i < count; i++) {
    if (fabs (values[i]) > MAX_MAGNITUDE)
      return REFUSE (error, "%g is beyond the limit of %g", values[i], MAX_MAGNITUDE);
  }
  return TRUE;
}

gboolean
cuv_calibration_make_camera (const double *values, guint count, CuvMatrix *camera, GError **error)
{
  CuvMatrix made;
  const double *m = made.m;

  if (count == 4)
    made = (CuvMatrix){ { values[0], 0, values[2], 0, values[1], values[3], 0, 0, 1 } };
  else if (count == 9)
    memcpy (made.m, values, sizeof made.m);
  else
    return REFUSE (error, "expected 9 numbers, or fx,fy,cx,cy, but found %u", count);

  if (m[0] == 0 && m[4] == 0)
    return REFUSE (error, "the focal lengths are 0, so the camera is not calibrated");
  if (m[3] != 0 || m[6] != 0 || m[7] != 0 || m[8] != 1)
    return REFUSE (error, "a camera matrix is fx,0,cx, 0,fy,cy, 0,0,1. Is this one transposed?");
  if (m[0] < MIN_FOCAL_LENGTH || m[4] < MIN_FOCAL_LENGTH)
    return REFUSE (error, "the focal lengths must be at least %g", MIN_FOCAL_LENGTH);
  if (!check_magnitudes (m, 9, error) || !cuv_matrix_check (&made, error))
    return FALSE;
  *camera = made;
  return TRUE;
}

gboolean
cuv_calibration_set_distortion (
    Calibration *self, const double *values, guint count, GError **error)
{
  if (count != 0 && count != 2 && count != 4 && count != 5 && count != 8 && count != 12
      && count != 14)
    return REFUSE (error, "expected 2, 4, 5, 8, 12 or 14 coefficients but found %u", count);
  if (!check_magnitudes (values, count, error))
    return FALSE;
  if (count == 14 && MAX (fabs (values[12]), fabs (values[13])) > MAX_SENSOR_TILT)
    return REFUSE (error, "the sensor's tilt is over %g radian", MAX_SENSOR_TILT);

  for (guint i = 0; i < CUV_MAX_DISTORTION; i++)
    self->distortion[i] = i < count ? values[i] : 0;
  self->n_distortion = count;
  self->has_distortion = TRUE;
  return TRUE;
}

gboolean
cuv_calibration_set_size (Calibration *self, double width, double height, GError **error)
{
  if (MIN (width, height) < 1 || MAX (width, height) > MAX_SIDE || width != floor (width)
      || height != floor (height))
    return REFUSE (error, "%gx%g is not the size of a picture", width, height);
  self->size = (CuvSize){ (int) width, (int) height };
  return TRUE;
}

gboolean
cuv_calibration_make_pair (
    Calibration *first, Calibration *second, const CuvStereoPose *pose, GError **error)
{
  CuvStereoPair pair = { { first->camera, second->camera }, .pose = *pose };
  const double baseline = cuv_vector_length (pose->translation);

  if (!cuv_rotation_is_valid (&pose->rotation, CUV_FILE_ROTATION_TOLERANCE))
    return REFUSE (error, "the stereo pair's R is not a rotation");
  if (!(baseline > 0 && baseline < MAX_MAGNITUDE))
    return REFUSE (error, "the stereo pair has a baseline of %g", baseline);
  if (first->model != second->model)
    return REFUSE (error, "the stereo pair's cameras have different lens models");

  memcpy (pair.distortion[0], first->distortion, sizeof first->distortion);
  memcpy (pair.distortion[1], second->distortion, sizeof second->distortion);
  first->pair = second->pair = pair;
  first->is_paired = second->is_paired = second->is_second = TRUE;
  return TRUE;
}

gboolean
cuv_calibration_check_centre (const Calibration *self, CuvSize size, GError **error)
{
  const CuvPoint centre = { self->camera.m[2], self->camera.m[5] };

  return cuv_bounds_contain (cuv_bounds_from_size (size, 1), centre)
      || REFUSE (error,
          "the principal point (%g, %g) lies outside a picture of %dx%d, so the calibration is for "
          "another size",
          centre.x, centre.y, size.width, size.height);
}

gboolean
cuv_calibration_suits (const Calibration *self, CuvSize size)
{
  if (size.width == 0 || !cuv_calibration_check_centre (self, size, NULL))
    return FALSE;

  const double x = self->camera.m[2] / size.width - 0.5, y = self->camera.m[5] / size.height - 0.5;

  return x * y < 0 || fmin (fabs (x), fabs (y)) < MAX_DIAGONAL_OFFSET;
}

gboolean
cuv_calibration_refuse_model (const char *name, GError **error)
{
  g_autofree char *shown = shorten (name, MAX_SHOWN_NAME);

  return REFUSE (error,
      "the lens model \"%s\" is not supported, only pinhole, fisheye, unified, double-sphere and "
      "extended-unified",
      shown);
}

/* More are allowed if they are zeros, with which some ROS drivers pad their lists. */
static gboolean
check_coefficients (const Calibration *self, GError **error)
{
  const guint count = cuv_lens_n_coefficients[self->model];

  if (self->model <= CUV_LENS_PINHOLE) {
    return self->n_distortion != 2
        || REFUSE (error, "expected a pinhole's 4, 5, 8, 12 or 14 coefficients but found 2");
  }

  gboolean ok = self->n_distortion >= count || self->n_distortion == 0;

  for (guint i = count; i < self->n_distortion; i++)
    ok &= self->distortion[i] == 0;
  return ok
      || REFUSE (error, "the %s model has %u coefficients, not %u",
          cuv_lens_model_names[self->model], count, self->n_distortion);
}

gboolean
cuv_calibration_settle_model (Calibration *self, GError **error)
{
  if (self->model == CUV_LENS_NONE && *self->unknown_model) {
    return REFUSE (error,
        "the lens model \"%s\" is not supported. If it is a name for one that is, set model",
        self->unknown_model);
  }
  if (self->model == CUV_LENS_NONE
      && (int) self->n_distortion == cuv_lens_n_coefficients[CUV_LENS_FISHEYE]) {
    return REFUSE (error,
        "four coefficients may be a pinhole's or a fisheye's: set model=pinhole or model=fisheye");
  }
  if (self->model == CUV_LENS_NONE)
    self->model = CUV_LENS_PINHOLE;
  return check_coefficients (self, error);
}

gboolean
cuv_calibration_settle_size (Calibration *self, CuvSize frame, GError **error)
{
  const gboolean has_size = self->size.width > 0;
  const CuvSize size = has_size ? self->size : frame;
  CuvMatrix rotations[2];

  if (!has_size && self->is_from_file && !cuv_calibration_suits (self, frame)) {
    return REFUSE (error,
        "the calibration states no size, and its principal point (%g, %g) shows that it is not for "
        "frames of %dx%d: add its image_width and image_height to the file",
        self->camera.m[2], self->camera.m[5], frame.width, frame.height);
  }
  if (!has_size && !cuv_calibration_check_centre (self, frame, error))
    return FALSE;

  if (self->scales_about_first_pixel) {
    self->camera.m[2] += ((double) size.width / frame.width - 1) / 2;
    self->camera.m[5] += ((double) size.height / frame.height - 1) / 2;
  }
  if (!self->is_paired)
    return TRUE;
  cuv_stereo_rectify (&self->pair, self->model, size, rotations, &self->new_camera);
  self->rotation = rotations[self->is_second];
  self->is_rectified = TRUE;
  return TRUE;
}
