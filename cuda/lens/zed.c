/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/lens/zed.h"

#include "cuda/lens/model.h"
#include "cuda/geometry/rotation.h"

typedef CuvDocumentNode Node;
typedef CuvCalibration Calibration;

/* The file gives no sizes. */
static const struct {
  const char *name;
  CuvSize size;
} modes[] = {
  { "2K", { 2208, 1242 } },
  { "FHD1200", { 1920, 1200 } },
  { "FHD", { 1920, 1080 } },
  { "HD", { 1280, 720 } },
  { "SVGA", { 960, 600 } },
  { "VGA", { 672, 376 } },
};

static const Node *
get_for_mode (const Node *map, const char *name, const char *mode)
{
  g_autofree char *written = g_strconcat (name, mode, NULL);
  g_autofree char *key = cuv_document_normalize_key (written);

  return cuv_document_node_get (map, key);
}

static gboolean
has_mode (const Node *root, const char *mode)
{
  const char *const *names = cuv_model_get_intrinsic_keys (0);

  return cuv_model_has_intrinsics (
             &(CuvKeys){ &(CuvGroup){ get_for_mode (root, "leftcam", mode) } }, names)
      && cuv_model_has_intrinsics (
          &(CuvKeys){ &(CuvGroup){ get_for_mode (root, "rightcam", mode) } }, names);
}

gboolean
cuv_zed_detect (const Node *root)
{
  for (gsize i = 0; i < G_N_ELEMENTS (modes); i++) {
    if (has_mode (root, modes[i].name))
      return TRUE;
  }
  return FALSE;
}

/* RX, CV and RZ are a rotation vector. Some files give TY and TZ once for all modes. */
static gboolean
read_pose (const Node *stereo, const char *mode, CuvStereoPose *pose, GError **error)
{
  static const char *const names[] = { "rx", "cv", "rz", "baseline", "ty", "tz" };
  double v[G_N_ELEMENTS (names)] = { 0 };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    const Node *own = get_for_mode (stereo, names[i], mode);

    if (!cuv_node_read_number (
            own ? own : cuv_document_node_get (stereo, names[i]), "pair's pose", &v[i], error))
      return FALSE;
  }
  *pose = (CuvStereoPose){ cuv_rotation_from_vector ((CuvVector){ v[0], v[1], v[2] }),
    { v[3], v[4], v[5] } };
  return TRUE;
}

static gboolean
read_mode (const Node *root, gsize mode, GArray *cameras, GError **error)
{
  CuvStereoPose pose;

  for (int side = 0; side < 2; side++) {
    const char *start = side ? "RIGHT_CAM_" : "LEFT_CAM_";
    g_autofree char *name = g_strconcat (start, modes[mode].name, NULL);
    const CuvGroup group = { get_for_mode (root, start, modes[mode].name) };
    Calibration *camera = cuv_calibrations_add (cameras, name, error);

    if (!camera
        || !cuv_model_read (
            camera, &(CuvKeys){ &group }, NULL, cuv_model_get_intrinsic_keys (0), error))
      return FALSE;
    camera->size = modes[mode].size;

    /* Modes of the same shape see different parts of the sensor, so none can stand for another. */
    camera->needs_name = TRUE;
  }

  Calibration *left = &g_array_index (cameras, Calibration, cameras->len - 2);

  return read_pose (cuv_document_node_get (root, "stereo"), modes[mode].name, &pose, error)
      && cuv_calibration_make_pair (left, left + 1, &pose, error);
}

gboolean
cuv_zed_read (const Node *root, GArray *cameras, GError **error)
{
  for (gsize i = 0; i < G_N_ELEMENTS (modes); i++) {
    if (has_mode (root, modes[i].name) && !read_mode (root, i, cameras, error))
      return FALSE;
  }
  return TRUE;
}
