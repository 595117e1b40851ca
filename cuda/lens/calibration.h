/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One camera's calibration, from a file or from properties, and the checks of its numbers. */
#pragma once

#include "cuda/lens/stereo.h"

#define CUV_MAX_CALIBRATIONS 16384

/* For each element of a rotation matrix, which files may give with few decimals. */
#define CUV_FILE_ROTATION_TOLERANCE 0.01

/* Pixel centres are at integer coordinates. */
typedef struct {
  char *name, *alias;  /* the alias is a second name, or NULL */
  char mode[48];       /* a video mode that also selects it, as in "1920x1080@59.94", or "" */
  gboolean needs_name; /* it is never the default, even as the file's first camera */
  gboolean is_from_file;
  GError *refusal; /* why this camera cannot be used. The others in its file still can */

  CuvSize size;            /* 0x0 if it is not known */
  CuvLensModel model;      /* CUV_LENS_NONE if it is not known */
  char unknown_model[128]; /* the file's name for a model that is not supported, or "" */
  CuvMatrix camera;
  gboolean scales_about_first_pixel; /* as in Gyroflow, and not about the picture's corner */
  gboolean has_distortion;
  guint n_distortion;
  double distortion[CUV_MAX_DISTORTION];

  gboolean is_rectified; /* whether new_camera and rotation are set: ROS's P and R */
  CuvMatrix new_camera, rotation;

  /* A camera of a pair is rectified once the frames' size is known. */
  gboolean is_paired, is_second;
  CuvStereoPair pair;
} CuvCalibration;

/* Returns an empty array of calibrations, which owns their names and refusals. */
GArray *cuv_calibrations_new (void);

/* Appends a blank calibration and returns it, or fails if there are too many. */
CuvCalibration *cuv_calibrations_add (GArray *cameras, const char *name, GError **error);

/* Finds a usable camera by its name, its video mode with or without the rate, or else its index,
 * counted from 0. NULL means the first. */
const CuvCalibration *cuv_calibrations_find (
    const GArray *cameras, const char *name, GError **error);

/* `values` are a camera matrix row by row, or fx, fy, cx and cy. */
gboolean cuv_calibration_make_camera (
    const double *values, guint count, CuvMatrix *camera, GError **error);

/* These two check the numbers and store them. */
gboolean cuv_calibration_set_distortion (
    CuvCalibration *self, const double *values, guint count, GError **error);
gboolean cuv_calibration_set_size (
    CuvCalibration *self, double width, double height, GError **error);

/* Checks the pose, and lets both cameras be rectified with each other. */
gboolean cuv_calibration_make_pair (
    CuvCalibration *first, CuvCalibration *second, const CuvStereoPose *pose, GError **error);

/* Checks that the principal point lies inside a picture of that size. */
gboolean cuv_calibration_check_centre (const CuvCalibration *self, CuvSize size, GError **error);

/* Whether it also lies near enough to the centre that the calibration can be for that size. */
gboolean cuv_calibration_suits (const CuvCalibration *self, CuvSize size);

/* Always fails, with an error that names the model. */
gboolean cuv_calibration_refuse_model (const char *name, GError **error);

/* Infers an unknown model from the number of coefficients, and checks that the two agree. */
gboolean cuv_calibration_settle_model (CuvCalibration *self, GError **error);

/* Does what depends on the frames' size, once and after the model is settled: checks a calibration
 * that has no size against them, and rectifies a pair. The numbers stay in their own pixels. */
gboolean cuv_calibration_settle_size (CuvCalibration *self, CuvSize frame, GError **error);
