/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/lens/properties.h"

#include <string.h>

#include "cuda/lens/refuse.h"
#include "cuda/text/numbers.h"
#include "gst/common/properties.h"
#include "gst/core/turn-properties.h"

#define MAX_SHOWN_LOCATION 300

typedef GstCudaVisionLensProperties Properties;

#define FIELD(member) offsetof (Properties, member)

static const GEnumValue models[] = {
  { CUV_LENS_NONE, "As the file or the number of coefficients says", "auto" },
  { CUV_LENS_PINHOLE, "OpenCV's standard model", "pinhole" },
  { CUV_LENS_FISHEYE, "OpenCV's fisheye model", "fisheye" },
  { CUV_LENS_UNIFIED, "Mei's unified model: xi, k1, k2, p1, p2", "unified" },
  { CUV_LENS_DOUBLE_SPHERE, "The double sphere model: xi, alpha", "double-sphere" },
  { CUV_LENS_EXTENDED_UNIFIED, "The extended unified model: alpha, beta", "extended-unified" },
  { 0 },
};

static const GEnumValue projections[] = {
  { CUV_VIEW_PERSPECTIVE, "Straight lines stay straight", "perspective" },
  { CUV_VIEW_CYLINDRICAL, "A panorama in which upright lines stay straight", "cylindrical" },
  { CUV_VIEW_EQUIRECTANGULAR, "Longitude across and latitude down", "equirectangular" },
  { 0 },
};

static GParamSpec *
new_text (const char *name, const char *nick, const char *blurb)
{
  return g_param_spec_string (name, nick, blurb, NULL, GST_CUDA_VISION_PARAM_LIVE);
}

void
gst_cuda_vision_lens_properties_install (GObjectClass *klass)
{
  gst_cuda_vision_field_install (klass, FIELD (location),
      new_text ("location", "Location",
          "A calibration file, such as OpenCV's, ROS's or Kalibr's, which is read at the start "
          "and whenever it is set after that"));
  gst_cuda_vision_field_install (klass, FIELD (camera),
      new_text ("camera", "Camera",
          "The name of a camera in the file or, unless the names are numbers, its index from 0 "
          "(unset "
          "= the first)"));
  gst_cuda_vision_field_install (klass, FIELD (camera_matrix),
      new_text ("camera-matrix", "Camera matrix",
          "The camera matrix as 9 numbers row by row or as fx,fy,cx,cy, without a file or in place "
          "of "
          "the file's"));
  gst_cuda_vision_field_install (klass, FIELD (distortion),
      new_text ("distortion", "Distortion",
          "OpenCV's 4, 5, 8, 12 or 14 distortion coefficients, or those of another model, without "
          "a file or in place of the file's"));
  gst_cuda_vision_field_install (klass, FIELD (given.model),
      g_param_spec_enum ("model", "Model",
          "The lens model that the distortion coefficients belong to",
          gst_cuda_vision_register_enum ("GstCudaVisionLensModel", models), CUV_LENS_NONE,
          GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, FIELD (new_camera_matrix),
      new_text ("new-camera-matrix", "New camera matrix",
          "The ideal camera as 9 numbers or fx,fy,cx,cy (unset = the file's P with its R, or else "
          "the "
          "camera matrix)"));
  gst_cuda_vision_field_install (klass, FIELD (view.balance),
      g_param_spec_double ("balance", "Balance",
          "Chooses the ideal camera that shows only valid pixels (0), all of the input (1), or "
          "something between (-1 = not set)",
          CUV_NO_BALANCE, 1, CUV_NO_BALANCE, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, FIELD (view.fov),
      g_param_spec_double ("fov", "Field of view",
          "Chooses the ideal camera by its horizontal field of view in degrees (0 = not set)", 0,
          360, 0, GST_CUDA_VISION_PARAM_CONTROLLABLE));
  gst_cuda_vision_field_install (klass, FIELD (view.projection),
      g_param_spec_enum ("projection", "Projection", "The ideal camera's projection",
          gst_cuda_vision_register_enum ("GstCudaVisionLensProjection", projections),
          CUV_VIEW_PERSPECTIVE, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_turn_properties_install (klass, FIELD (turn));
}

void
gst_cuda_vision_lens_properties_init (Properties *self)
{
  self->view.balance = CUV_NO_BALANCE;
}

void
gst_cuda_vision_lens_properties_finalize (Properties *self)
{
  g_free (self->location);
  g_free (self->camera);
  g_free (self->camera_matrix);
  g_free (self->distortion);
  g_free (self->new_camera_matrix);
  g_clear_pointer (&self->cameras, g_array_unref);
}

/* Blank text unsets a property. */
static const char *
get_text (const GValue *value)
{
  const char *text = g_value_get_string (value);

  return text && text[strspn (text, " \t\r\n")] ? text : NULL;
}

static gboolean
parse_camera (const char *text, CuvMatrix *camera, GError **error)
{
  double values[9];
  guint count;

  return !text
      || (cuv_numbers_parse_up_to (text, 9, values, NULL, &count, error)
          && cuv_calibration_make_camera (values, count, camera, error));
}

static gboolean
parse_distortion (const char *text, CuvCalibration *given, GError **error)
{
  double values[CUV_MAX_DISTORTION];
  guint count;

  return !text
      || (cuv_numbers_parse_up_to (text, CUV_MAX_DISTORTION, values, NULL, &count, error)
          && cuv_numbers_check_commas (text, error)
          && cuv_calibration_set_distortion (given, values, count, error));
}

/* Of new-camera-matrix, balance and fov, the one set last takes effect. */
static void
unset_ideal_camera (Properties *self)
{
  g_clear_pointer (&self->new_camera_matrix, g_free);
  self->view.has_new_camera = FALSE;
  self->view.balance = CUV_NO_BALANCE;
  self->view.fov = 0;
}

/* Parses text into the calibration or the view, and stores it if it is valid. */
static gboolean
set_text (Properties *self, gsize field, const char *text, GError **error)
{
  char **stored = G_STRUCT_MEMBER_P (self, field);

  if (field == FIELD (camera_matrix) && !parse_camera (text, &self->given.camera, error))
    return FALSE;
  if (field == FIELD (distortion) && !parse_distortion (text, &self->given, error))
    return FALSE;
  if (field == FIELD (new_camera_matrix)) {
    if (!parse_camera (text, &self->view.new_camera, error))
      return FALSE;
    if (text)
      unset_ideal_camera (self);
    self->view.has_new_camera = text != NULL;
  }
  g_free (*stored);
  *stored = g_strdup (text);
  return TRUE;
}

gboolean
gst_cuda_vision_lens_properties_set (
    Properties *self, gsize field, const GValue *value, GError **error)
{
  self->has_changed |=
      field != FIELD (turn.yaw) && field != FIELD (turn.pitch) && field != FIELD (turn.roll);

  if (G_VALUE_HOLDS_STRING (value))
    return set_text (self, field, get_text (value), error);

  const double number = G_VALUE_HOLDS_DOUBLE (value) ? g_value_get_double (value) : 0;

  if (field == FIELD (view.balance) && number < 0 && number != CUV_NO_BALANCE)
    return REFUSE (error, "it must be from 0 to 1, or -1 to unset it");
  if ((field == FIELD (view.balance) && number >= 0) || (field == FIELD (view.fov) && number > 0))
    unset_ideal_camera (self);
  gst_cuda_vision_field_set (self, field, value);
  return TRUE;
}

void
gst_cuda_vision_lens_properties_name_file (const char *location, GError **error)
{
  g_autofree char *shown = shorten (location, MAX_SHOWN_LOCATION);

  g_prefix_error (error, "cannot use the calibration \"%s\": ", shown);
}

static gboolean
take_from_file (const Properties *self, CuvCalibration *calibration, GError **error)
{
  const CuvCalibration *found = cuv_calibrations_find (self->cameras, self->camera, error);

  if (!found)
    return FALSE;
  *calibration = *found;
  calibration->name = calibration->alias = NULL;
  return found->has_distortion || self->distortion
      || REFUSE (error,
          "it has no distortion_coefficients, dist_coeffs or D. If there are none, set "
          "distortion=0,0,0,0,0");
}

gboolean
gst_cuda_vision_lens_properties_combine (
    const Properties *self, CuvCalibration *calibration, GError **error)
{
  const CuvCalibration *given = &self->given;

  *calibration = (CuvCalibration){ 0 };
  if (!(self->location && self->cameras) && !self->camera_matrix)
    return REFUSE (error, "there is no calibration: set location or camera-matrix");
  if (self->location && self->cameras && !take_from_file (self, calibration, error)) {
    gst_cuda_vision_lens_properties_name_file (self->location, error);
    return FALSE;
  }

  if (self->camera_matrix)
    calibration->camera = given->camera;
  if (self->distortion) {
    cuv_calibration_set_distortion (calibration, given->distortion, given->n_distortion, NULL);
  }
  if (given->model != CUV_LENS_NONE)
    calibration->model = given->model;
  return cuv_calibration_settle_model (calibration, error)
      && cuv_lens_check_distortion (calibration->model, calibration->distortion, error)
      && cuv_lens_view_check (&self->view, error);
}
