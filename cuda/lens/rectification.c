/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/lens/rectification.h"

#include <string.h>

#include "cuda/lens/refuse.h"
#include "cuda/geometry/rotation.h"

typedef CuvDocumentNode Node;
typedef CuvCalibration Calibration;

static const char *const projection_keys[] = { "prect", "projectionmatrix", "newcameramatrix", "p",
  "projection", "projmatrix", "proj", NULL };

/* Returns the first three columns of the first three rows. */
static CuvMatrix
take_matrix (const CuvNumbers *numbers, guint columns)
{
  CuvMatrix matrix;

  for (guint i = 0; i < 9; i++)
    matrix.m[i] = numbers->values[i / 3 * columns + i % 3];
  return matrix;
}

/* ROS leaves P and R as zeros if it does not know them. The last column of P is a baseline. KITTI's
 * R is the camera's pose, so its R_rect comes first. */
gboolean
cuv_rectification_read (
    Calibration *self, const CuvKeys *keys, const CuvMatrix *ideal, GError **error)
{
  CuvKeys own = *keys;
  CuvNumbers p, r;

  own.group = &(CuvGroup){ keys->group->node };
  if (!cuv_node_read_numbers (
          cuv_keys_find_matrix (&own, projection_keys), "projection matrix", &p, error))
    return FALSE;
  if (!ideal && cuv_numbers_are_zero (&p))
    return TRUE;

  const CuvMatrix projection = take_matrix (&p, 4);

  if (ideal)
    self->new_camera = *ideal;
  else if (!cuv_name_part_on_error ("projection matrix",
               cuv_calibration_make_camera (p.count == 12 ? projection.m : p.values,
                   p.count == 12 ? 9 : p.count, &self->new_camera, error),
               error))
    return FALSE;
  if (!cuv_node_read_numbers (cuv_keys_find_matrix (&own,
                                  CUV_NAMES ("rrect", "rectificationmatrix", "rectification",
                                      "rectmatrix", "rect", "r")),
          "rectification matrix", &r, error))
    return FALSE;

  self->is_rectified = TRUE;
  self->rotation = cuv_numbers_are_zero (&r) ? CUV_MATRIX_IDENTITY : take_matrix (&r, 3);
  return (r.count <= 9 && cuv_rotation_is_valid (&self->rotation, CUV_FILE_ROTATION_TOLERANCE))
      || REFUSE (error, "the rectification matrix is not a rotation");
}

/* Returns a number that is 1 more for a pair's second camera than for its first, or -2. */
static int
get_side (const char *name)
{
  g_autofree char *key = cuv_document_normalize_key (name);
  const int digit = *key ? g_ascii_digit_value (key[strlen (key) - 1]) : -1;

  if (strstr (key, "left") || g_str_equal (key, "l"))
    return 0;
  if (strstr (key, "right") || g_str_equal (key, "r"))
    return 1;
  return digit >= 0 ? digit : -2;
}

/* OpenCV's R and T lead from the first camera to the second. R may be a rotation vector. */
static gboolean
read_pose (const Node *rotation, const Node *translation, CuvStereoPose *pose, GError **error)
{
  CuvNumbers r, t;

  if (!cuv_node_read_numbers (rotation, "pair's rotation", &r, error)
      || !cuv_node_read_numbers (translation, "pair's translation", &t, error))
    return FALSE;
  if ((r.count != 3 && r.count != 9) || t.count != 3)
    return REFUSE (error, "a stereo pair has 9 or 3 numbers in R, and 3 in T");
  pose->rotation = r.count == 9
      ? take_matrix (&r, 3)
      : cuv_rotation_from_vector ((CuvVector){ r.values[0], r.values[1], r.values[2] });
  pose->translation = (CuvVector){ t.values[0], t.values[1], t.values[2] };
  return TRUE;
}

/* ORB-SLAM 3's Stereo.T_c1_c2 leads from the second camera to the first. */
static gboolean
read_inverse_pose (const Node *transform, CuvStereoPose *pose, GError **error)
{
  CuvNumbers t;

  if (!cuv_node_read_numbers (transform, "pair's transform", &t, error))
    return FALSE;
  if (t.count != 12 && t.count != 16)
    return REFUSE (error, "Stereo.T_c1_c2 has %u numbers, and not 16", t.count);
  pose->rotation = cuv_matrix_transpose (take_matrix (&t, 4));
  pose->translation = cuv_matrix_apply_to_vector (
      &pose->rotation, (CuvVector){ -t.values[3], -t.values[7], -t.values[11] });
  return TRUE;
}

/* Returns FALSE without an error if the map has no pose. */
static gboolean
find_pose (const Node *map, CuvLensModel model, CuvStereoPose *pose, GError **error)
{
  const CuvKeys keys = { &(CuvGroup){ map } };
  const Node *inverse = cuv_document_node_get (map, "stereotc1c2");
  const Node *rotation = cuv_keys_find_matrix (
      &keys, CUV_NAMES ("r", "rotation", "rotationmatrix", "rot", "stereor", "rstereo"));
  const Node *translation = cuv_keys_find_matrix (&keys,
      CUV_NAMES ("t", "translation", "translationvector", "translationmatrix", "translationmm",
          "translationm", "trans", "stereot", "tstereo"));

  /* ORB-SLAM 3 does not rectify fisheyes. */
  if (inverse)
    return model == CUV_LENS_PINHOLE && read_inverse_pose (inverse, pose, error);
  return rotation && translation && read_pose (rotation, translation, pose, error);
}

/* Finds P1 and P2, or the like, beside cameras whose own keys end differently. */
static gboolean
find_projections (const CuvGroup *group, CuvKeys keys[2])
{
  static const char *const suffixes[][2] = { { "1", "2" }, { "left", "right" }, { "l", "r" } };

  for (gsize i = 0; i < G_N_ELEMENTS (suffixes); i++) {
    for (int side = 0; side < 2; side++) {
      keys[side] = (CuvKeys){ group };
      g_strlcpy (keys[side].suffix, suffixes[i][side], sizeof keys[side].suffix);
    }
    if (cuv_keys_find_matrix (&keys[0], projection_keys)
        && cuv_keys_find_matrix (&keys[1], projection_keys))
      return TRUE;
  }
  return FALSE;
}

/* Lists the maps that may describe the pair, nearest first. A pose in one camera's own group is
 * that to a chessboard or a vehicle. */
static GPtrArray *
list_shared_maps (const CuvKeys *first)
{
  const CuvGroup *own = first->group->is_part ? first->group->parent : first->group;
  GPtrArray *maps = g_ptr_array_new ();

  for (const CuvGroup *group = *first->prefix || *first->suffix ? first->group : own->parent; group;
       group = group->parent) {
    g_ptr_array_add (maps, (gpointer) group->node);
    for (const char *const *key = CUV_NAMES ("rectification", "stereo", "extrinsics", "extrinsic",
             "stereocalibration", "stereoparams");
         *key; key++)
      g_ptr_array_add (maps, (gpointer) cuv_document_node_get (group->node, *key));
  }
  return maps;
}

static gboolean
read_pair (Calibration cameras[2], const CuvKeys *first, GError **error)
{
  const int step = get_side (cameras[1].name) - get_side (cameras[0].name);
  Calibration *left = &cameras[step < 0], *right = &cameras[step >= 0];
  g_autoptr (GPtrArray) maps = list_shared_maps (first);
  CuvKeys keys[2];
  CuvStereoPose pose;

  for (guint i = 0; i < maps->len; i++) {
    const CuvGroup group = { maps->pdata[i] };

    if (!find_projections (&group, keys))
      continue;
    if (ABS (step) != 1) {
      return REFUSE (error,
          "it does not say which camera each projection matrix is for: name them 1 and 2, or left "
          "and right");
    }
    return cuv_rectification_read (left, &keys[0], NULL, error)
        && cuv_rectification_read (right, &keys[1], NULL, error);
  }

  if (ABS (step) != 1 || left->is_rectified || right->is_rectified)
    return TRUE;
  for (guint i = 0; i < maps->len && !*error; i++) {
    if (find_pose (maps->pdata[i], left->model, &pose, error))
      return cuv_calibration_make_pair (left, right, &pose, error);
  }
  return !*error;
}

void
cuv_rectification_read_pair (Calibration cameras[2], const CuvKeys *first)
{
  g_autoptr (GError) error = NULL;

  if (cameras[0].refusal || cameras[1].refusal
      || (cameras[0].is_rectified && cameras[1].is_rectified) || read_pair (cameras, first, &error))
    return;
  for (int i = 0; i < 2; i++)
    cameras[i].refusal = g_error_copy (error);
}
