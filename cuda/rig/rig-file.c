/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/rig/rig-file.h"

#include <errno.h>
#include <unistd.h>

#include <glib/gstdio.h>

#include "cuda/common/image.h"
#include "cuda/text/numbers.h"
#include "cuda/text/refuse.h"
#include "cuda/text/text-file.h"

#define VERSION 1
#define MAX_MIB 1

/* This accepts a rotation that was copied with four decimals. */
#define ROTATION_TOLERANCE 1e-3

/* Bounds that no real rig comes near, and within which nothing overflows a float. */
#define MAX_NUMBER 1e12
#define MIN_POSITIVE 1e-3

typedef struct {
  GKeyFile *file;
  char name[24];
} Group;

/* A file may have [sink_N] and [sink_N back] for each pad. */
#define N_CAMERA_GROUPS (2 * CUV_MAX_CAMERAS)

typedef struct {
  Group group;
  int pad;    /* the N in its name */
  int camera; /* its index in the rig */
  gboolean is_back_lens;
} CameraGroup;

/* The back lenses come last. */
static CameraGroup
get_camera_group (GKeyFile *file, int index)
{
  const int camera = index % CUV_MAX_CAMERAS;
  const gboolean is_back_lens = index >= CUV_MAX_CAMERAS;
  CameraGroup own = { { file }, is_back_lens ? CUV_OTHER_LENS (camera) : camera, camera,
    is_back_lens };

  g_snprintf (
      own.group.name, sizeof own.group.name, "sink_%d%s", own.pad, is_back_lens ? " back" : "");
  return own;
}

static gboolean
refuse (const Group *group, const char *key, const char *cause, GError **error)
{
  return REFUSE (error, "%s in [%s]: %s", key, group->name, cause);
}

static char *
read_text (const Group *group, const char *key, GError **error)
{
  char *text = g_key_file_get_value (group->file, group->name, key, NULL);

  if (!text)
    refuse (group, key, "it is missing", error);
  return text ? g_strstrip (text) : NULL;
}

static gboolean
read_numbers (const Group *group, const char *key, guint count, double *values, GError **error)
{
  g_autofree char *text = read_text (group, key, error);
  g_autoptr (GError) cause = NULL;

  if (!text)
    return FALSE;
  if (!cuv_numbers_parse (text, count, values, NULL, &cause))
    return refuse (group, key, cause->message, error);
  for (guint i = 0; i < count; i++) {
    if (fabs (values[i]) > MAX_NUMBER)
      return refuse (group, key, "a number is too large", error);
  }
  return TRUE;
}

static gboolean
read_positive (const Group *group, const char *key, double *value, GError **error)
{
  return read_numbers (group, key, 1, value, error)
      && (*value >= MIN_POSITIVE || refuse (group, key, "it must be positive", error));
}

static gboolean
read_size (const Group *group, CuvSize *size, GError **error)
{
  double sides[2];

  if (!read_numbers (group, "size", 2, sides, error))
    return FALSE;
  for (int i = 0; i < 2; i++) {
    if (sides[i] < 1 || sides[i] > CUV_MAX_SIZE || sides[i] != floor (sides[i])) {
      return refuse (
          group, "size", "expected whole numbers from 1 to " G_STRINGIFY (CUV_MAX_SIZE), error);
    }
  }
  *size = (CuvSize){ (int) sides[0], (int) sides[1] };
  return TRUE;
}

static gboolean
read_rotation (const Group *group, CuvMatrix *rotation, GError **error)
{
  return read_numbers (group, "rotation", 9, rotation->m, error)
      && (cuv_rotation_is_valid (rotation, ROTATION_TOLERANCE)
          || refuse (group, "rotation", "the matrix is not a rotation", error));
}

/* Returns the index of the value among the names, or -1. */
static int
read_choice (
    const Group *group, const char *key, const char *const *names, int count, GError **error)
{
  g_autofree char *text = read_text (group, key, error);
  g_autoptr (GString) cause = g_string_new ("expected ");

  for (int i = 0; text && i < count; i++) {
    if (g_ascii_strcasecmp (text, names[i]) == 0)
      return i;
    g_string_append_printf (cause, "%s%s", i == 0 ? "" : i < count - 1 ? ", " : " or ", names[i]);
  }
  if (text)
    refuse (group, key, cause->str, error);
  return -1;
}

static gboolean
read_lens (const Group *group, CuvLensParams *lens, GError **error)
{
  const int model =
      read_choice (group, "lens", cuv_lens_model_names, G_N_ELEMENTS (cuv_lens_model_names), error);
  const double *m = lens->camera.m;
  g_autoptr (GError) cause = NULL;

  if (model < 0)
    return FALSE;
  *lens = (CuvLensParams){ model };
  if (model == CUV_LENS_NONE)
    return TRUE;
  if (!read_numbers (group, "camera-matrix", 9, lens->camera.m, error))
    return FALSE;
  if (!cuv_matrix_check (&lens->camera, NULL) || cuv_matrix_mirrors (&lens->camera)
      || fabs (m[4]) < MIN_POSITIVE || m[8] < MIN_POSITIVE)
    return refuse (group, "camera-matrix", "it is not the matrix of a camera", error);
  return read_numbers (group, "distortion", CUV_MAX_DISTORTION, lens->distortion, error)
      && (cuv_lens_check_distortion (model, lens->distortion, &cause)
          || refuse (group, "distortion", cause->message, error));
}

static gboolean
read_lambda (const Group *group, double *lambda, GError **error)
{
  return read_numbers (group, "bend", 1, lambda, error)
      && ((*lambda >= CUV_MIN_LAMBDA && *lambda <= CUV_MAX_LAMBDA)
          || refuse (group, "bend", "it is too strong", error));
}

static gboolean
read_rim (const Group *group, CuvRigCamera *camera, GError **error)
{
  double v[3];

  if (!g_key_file_has_key (group->file, group->name, "rim", NULL))
    return TRUE;
  if (!read_numbers (group, "rim", 3, v, error))
    return FALSE;
  if (v[2] < 1)
    return refuse (group, "rim", "its radius must be at least 1", error);
  camera->rim =
      (CuvRim){ { (float) v[0], (float) v[1] }, { (float) (v[2] / camera->aspect), (float) v[2] } };
  return TRUE;
}

static gboolean
read_camera (const Group *group, CuvRigCamera *camera, GError **error)
{
  CuvLensParams lens;
  CuvSize size;
  double aspect;

  if (!read_size (group, &size, error) || !read_positive (group, "pixel-aspect", &aspect, error)
      || !read_lens (group, &lens, error))
    return FALSE;
  *camera = cuv_rig_camera_new (size, aspect, &lens);
  return read_rotation (group, &camera->rotation, error)
      && (cuv_rig_camera_has_lens (camera)
              ? read_rim (group, camera, error)
              : read_positive (group, "focal-length", &camera->focal, error)
                  && read_lambda (group, &camera->lambda, error));
}

static gboolean
read_cameras (GKeyFile *file, CuvRig *rig, GError **error)
{
  rig->placed = 0;
  for (int i = 0; i < N_CAMERA_GROUPS; i++) {
    const CameraGroup own = get_camera_group (file, i);

    if (!g_key_file_has_group (file, own.group.name))
      continue;
    if (own.is_back_lens && rig->placed != CUV_CAMERA (own.pad))
      return REFUSE (error, "[%s] needs [sink_%d], and no other camera", own.group.name, own.pad);
    if (!read_camera (&own.group, &rig->camera[own.camera], error))
      return FALSE;
    rig->camera[own.camera].is_back_lens = own.is_back_lens;
    rig->placed |= CUV_CAMERA (own.camera);
  }
  return rig->placed || REFUSE (error, "it has no camera, such as [sink_0]");
}

static gboolean
read_canvas (GKeyFile *file, CuvCanvas *canvas, GError **error)
{
  const Group group = { file, "canvas" };
  const int projection = read_choice (&group, "projection", cuv_view_projection_names,
      G_N_ELEMENTS (cuv_view_projection_names), error);
  double centre[2];

  if (projection < 0 || !read_size (&group, &canvas->size, error)
      || !read_positive (&group, "focal-length", &canvas->focal, error)
      || !read_numbers (&group, "centre", 2, centre, error)
      || !read_rotation (&group, &canvas->rotation, error))
    return FALSE;
  canvas->projection = projection;
  canvas->covers = FALSE;
  canvas->centre = (CuvPoint){ centre[0], centre[1] };
  return TRUE;
}

static gboolean
check_version (GKeyFile *file, GError **error)
{
  const Group group = { file, "rig" };
  double version;

  if (!read_positive (&group, "version", &version, error))
    return FALSE;
  return version == VERSION
      || REFUSE (error,
          "it has version %g of the format, and this plugin reads only version %d. A newer "
          "cudavision may read it",
          version, VERSION);
}

static gboolean
parse (GKeyFile *file, const char *text, GError **error)
{
  /* GLib's message would quote a line of any length. */
  if (g_key_file_load_from_data (file, text, (gsize) -1, G_KEY_FILE_KEEP_COMMENTS, NULL))
    return TRUE;
  return REFUSE (error,
      "it is damaged or of another kind: each line must be a [group], a key=value in a group, or a "
      "# comment");
}

static gboolean
set_file_error (const char *verb, const char *path, const char *cause, GError **error)
{
  g_autofree char *name = g_filename_display_name (path);

  return REFUSE (error, "Could not %s the rig file \"%s\": %s", verb, name, cause);
}

gboolean
cuv_rig_file_read (const char *path, CuvRig *rig, CuvCanvas *canvas, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autofree char *text = cuv_text_file_read (path, MAX_MIB, &cause);

  if (text && parse (file, text, &cause) && check_version (file, &cause)
      && read_cameras (file, rig, &cause) && read_canvas (file, canvas, &cause))
    return TRUE;
  return set_file_error ("read", path, cause->message, error);
}

gboolean
cuv_rig_file_check_folder (const char *path, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *inside = g_build_filename (folder, ".", NULL);

  if (g_access (inside, W_OK | X_OK) == 0)
    return TRUE;
  return set_file_error (
      "write", path, errno == ENOENT ? "its folder does not exist" : g_strerror (errno), error);
}

static void
write_numbers (const Group *group, const char *key, int count, const double *values)
{
  g_autoptr (GString) text = g_string_new (NULL);
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  for (int i = 0; i < count; i++) {
    g_string_append (text, i > 0 ? " " : "");
    g_string_append (text, g_ascii_dtostr (number, sizeof number, values[i]));
  }
  g_key_file_set_value (group->file, group->name, key, text->str);
}

static void
write_camera (const Group *group, const CuvRigCamera *camera)
{
  write_numbers (group, "size", 2, (double[]){ camera->size.width, camera->size.height });
  write_numbers (group, "pixel-aspect", 1, &camera->aspect);
  write_numbers (group, "rotation", 9, camera->rotation.m);
  g_key_file_set_value (
      group->file, group->name, "lens", cuv_lens_model_names[camera->params.model]);
  if (cuv_rig_camera_has_lens (camera)) {
    write_numbers (group, "camera-matrix", 9, camera->params.camera.m);
    write_numbers (group, "distortion", CUV_MAX_DISTORTION, camera->params.distortion);
  } else {
    write_numbers (group, "focal-length", 1, &camera->focal);
    write_numbers (group, "bend", 1, &camera->lambda);
  }
  if (cuv_rim_exists (&camera->rim)) {
    write_numbers (group, "rim", 3,
        (double[]){ camera->rim.centre.x, camera->rim.centre.y, camera->rim.radius.y });
  } else {
    g_key_file_remove_key (group->file, group->name, "rim", NULL);
  }
}

static void
write_canvas (GKeyFile *file, const CuvCanvas *canvas)
{
  const Group group = { file, "canvas" };

  write_numbers (&group, "size", 2, (double[]){ canvas->size.width, canvas->size.height });
  write_numbers (&group, "focal-length", 1, &canvas->focal);
  write_numbers (&group, "centre", 2, (double[]){ canvas->centre.x, canvas->centre.y });
  write_numbers (&group, "rotation", 9, canvas->rotation.m);
  g_key_file_set_value (
      file, group.name, "projection", cuv_view_projection_names[canvas->projection]);
}

gboolean
cuv_rig_file_write (const char *path, const CuvRig *rig, const CuvCanvas *canvas, GError **error)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autofree char *old = cuv_text_file_read (path, MAX_MIB, NULL);
  g_autoptr (GError) cause = NULL;
  GStatBuf status;

  /* Saving replaces the file by another, which its permissions would not prevent. */
  if (g_stat (path, &status) == 0 && (!(status.st_mode & 0222) || g_access (path, W_OK) != 0))
    return set_file_error ("write", path, "it is read-only", error);
  if (!old || !parse (file, old, NULL)) {
    g_key_file_set_integer (file, "rig", "version", VERSION);
    g_key_file_set_comment (file, NULL, NULL,
        " Where cudastitch found its cameras. Delete this file to calibrate again.", NULL);
  }
  for (int i = 0; i < N_CAMERA_GROUPS; i++) {
    const CameraGroup own = get_camera_group (file, i);
    const CuvRigCamera *camera = &rig->camera[own.camera];

    if ((rig->placed & CUV_CAMERA (own.camera)) && camera->is_back_lens == own.is_back_lens)
      write_camera (&own.group, camera);
    else
      g_key_file_remove_group (file, own.group.name, NULL);
  }

  /* A new file's last key is required and its value is a name, so a truncated copy is refused. */
  write_canvas (file, canvas);
  return g_key_file_save_to_file (file, path, &cause)
      || set_file_error ("write", path, cause->message, error);
}
