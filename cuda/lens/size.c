/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/lens/size.h"

#include <string.h>

#include "cuda/lens/refuse.h"

/* A smaller size is taken to be a chessboard's number of squares. */
#define MIN_SIDE 32

/* How far a principal point usually lies from the picture's centre, at most, as a share of a side.
 */
#define USUAL_OFFSET 0.1

typedef CuvDocumentNode Node;
typedef CuvCalibration Calibration;

static const char *const side_keys[][2] = { { "imagewidth", "imageheight" }, { "width", "height" },
  { "w", "h" }, { "cols", "rows" }, { "camerawidth", "cameraheight" },
  { "cameracols", "camerarows" }, { "imgwidth", "imgheight" }, { "framewidth", "frameheight" },
  { "imagew", "imageh" }, { "imgw", "imgh" }, { "imgdistw", "imgdisth" },
  { "resolutionx", "resolutiony" }, { "resx", "resy" } };
static const char *const pair_keys[] = { "resolution", "imagesize", "cameraresolution",
  "calibdimension", "dim", NULL };

/* These may hold something else than a size. */
static const char *const other_pair_keys[] = { "imgsize", "framesize", "imageresolution",
  "imageshape", "imgshape", "imagedimension", "size", "s", NULL };

static const char *const pair_endings[] = { "size", "res", "resolution", "shape", "dim", "dims",
  "dimension", "dimensions", "wh", NULL };
static const char *const unrelated_words[] = { "board", "pattern", "target", "marker", "chess",
  "checker", "aruco", "grid", "square", "roi", "crop", "window", "view", "display", "screen", "out",
  "new", "rect", "undist", "map", "patch", "sensorsize", "projector", "mm", NULL };

static gboolean
is_tiny (const CuvNumbers *size)
{
  return MIN (size->values[0], size->values[1]) > 0
      && MAX (size->values[0], size->values[1]) < MIN_SIDE;
}

static gboolean
read_sides (const CuvKeys *keys, gboolean may_share, CuvNumbers *size)
{
  for (gsize i = 0; i < G_N_ELEMENTS (side_keys); i++) {
    *size = (CuvNumbers){ 0 };
    for (int j = 0; j < 2; j++) {
      const Node *side =
          (may_share ? cuv_keys_find_shared : cuv_keys_find) (keys, CUV_NAMES (side_keys[i][j]));

      if (side)
        size->values[size->count++] = cuv_node_get_number (side, -1);
    }
    if (size->count == 2 && !is_tiny (size))
      return TRUE;
  }
  *size = (CuvNumbers){ 0 };
  return FALSE;
}

/* Reads two numbers, "640x480", a map of the sides, or NumPy's rows, columns and channels. */
static gboolean
read_pair (const Node *node, CuvNumbers *size, GError **error)
{
  if (node && node->by_key && read_sides (&(CuvKeys){ &(CuvGroup){ node } }, FALSE, size))
    return TRUE;
  if (node && node->text) {
    g_autofree char *text = g_strdelimit (shorten (node->text, CUV_MAX_KEY_LENGTH), "xX*", ' ');

    return cuv_node_read_numbers (&(Node){ text }, "size", size, error);
  }
  if (!cuv_node_read_numbers (node, "size", size, error))
    return FALSE;
  if (size->count == 3 && size->values[2] <= 4)
    *size = (CuvNumbers){ { size->values[1], size->values[0] }, 2 };
  return TRUE;
}

static gboolean
is_size (const CuvNumbers *size)
{
  return size->count == 2 && !is_tiny (size)
      && cuv_calibration_set_size (&(Calibration){ 0 }, size->values[0], size->values[1], NULL);
}

static gboolean
is_unrelated_key (const char *written)
{
  g_autofree char *start = g_strndup (written, CUV_MAX_KEY_LENGTH);
  g_autofree char *key = cuv_document_normalize_key (start);
  const char *const *word = unrelated_words;

  while (*word && !strstr (key, *word))
    word++;
  return *word != NULL;
}

/* Reads an item that is a size, or is a width with a height beside it. */
static gboolean
read_item (const Node *map, guint index, CuvNumbers *size)
{
  g_autofree char *key = cuv_document_normalize_key (map->keys->pdata[index]);
  const char *width = strstr (key, "width");

  if (width) {
    g_autofree char *twin =
        g_strdup_printf ("%.*sheight%s", (int) (width - key), key, width + strlen ("width"));

    *size = (CuvNumbers){ { cuv_node_get_number (map->items->pdata[index], 0),
                              cuv_node_get_number (cuv_document_node_get (map, twin), 0) },
      2 };
    return TRUE;
  }
  for (const char *const *ending = pair_endings; *ending; ending++) {
    if (g_str_has_suffix (key, *ending))
      return read_pair (map->items->pdata[index], size, NULL);
  }
  return FALSE;
}

static void
add_size (CuvStatedSizes *self, const CuvNumbers *numbers)
{
  if (!is_size (numbers) || self->count == CUV_MAX_STATED_SIZES)
    return;

  const CuvSize size = { (int) numbers->values[0], (int) numbers->values[1] };

  for (guint i = 0; i < self->count; i++) {
    if (cuv_size_equal (self->sizes[i], size))
      return;
  }
  self->sizes[self->count++] = size;
}

void
cuv_stated_sizes_add (CuvStatedSizes *self, const CuvGroup *group)
{
  const Node *map = group->node;
  CuvNumbers size;

  if (!map->by_key || cuv_node_may_be_matrix (map))
    return;
  for (const CuvGroup *outer = group; outer; outer = outer->parent) {
    if (is_unrelated_key (outer->key))
      return;
  }
  if (read_sides (&(CuvKeys){ group }, FALSE, &size))
    add_size (self, &size);
  for (guint i = 0; i < map->items->len; i++) {
    if (read_item (map, i, &size) && !is_unrelated_key (map->keys->pdata[i]))
      add_size (self, &size);
  }
}

static double
get_offset (const Calibration *self, double width, double height)
{
  return fmax (fabs (self->camera.m[2] / width - 0.5), fabs (self->camera.m[5] / height - 0.5));
}

/* NumPy and MATLAB give the height first. The principal point reveals that order. */
static CuvSize
put_width_first (const Calibration *self, CuvSize size)
{
  const gboolean is_swapped = get_offset (self, size.width, size.height) > USUAL_OFFSET
      && get_offset (self, size.height, size.width) < USUAL_OFFSET;

  return is_swapped ? (CuvSize){ size.height, size.width } : size;
}

static gboolean
read_keys (Calibration *self, const CuvKeys *keys, GError **error)
{
  const Node *pair = cuv_keys_find_shared (keys, pair_keys);
  const Node *image = cuv_keys_find_shared (keys, CUV_NAMES ("image")); /* in ROS's INI */
  const gboolean has_own_pair = cuv_keys_find (keys, pair_keys) != NULL;
  CuvNumbers size;

  if (read_sides (keys, !has_own_pair, &size)
      || read_sides (&(CuvKeys){ &(CuvGroup){ image } }, FALSE, &size)) {
    return cuv_numbers_are_zero (&size)
        || cuv_calibration_set_size (self, size.values[0], size.values[1], error);
  }

  if (!read_pair (pair, &size, error))
    return FALSE;
  for (const char *const *key = other_pair_keys; *key && size.count == 0; key++) {
    if (!read_pair (cuv_keys_find_shared (keys, CUV_NAMES (*key)), &size, NULL) || !is_size (&size))
      size.count = 0;
  }
  if (cuv_numbers_are_zero (&size))
    return TRUE;
  if (size.count != 2)
    return REFUSE (error, "the size has %u numbers, and not a width and a height", size.count);
  if (!cuv_calibration_set_size (self, size.values[0], size.values[1], error))
    return FALSE;
  self->size = put_width_first (self, self->size);
  return TRUE;
}

/* Basalt has a list of sizes beside its list of cameras. */
static gboolean
read_from_list (Calibration *self, const CuvGroup *camera)
{
  const CuvGroup *rig = camera->parent ? camera->parent->parent : NULL;
  const Node *list = rig ? cuv_document_node_get (rig->node, "resolution") : NULL;
  CuvNumbers size;

  return list && list->items && !*camera->key && camera->index < list->items->len
      && read_pair (list->items->pdata[camera->index], &size, NULL) && is_size (&size)
      && cuv_calibration_set_size (self, size.values[0], size.values[1], NULL);
}

static gboolean
choose_size (Calibration *self, const CuvStatedSizes *stated, GError **error)
{
  for (guint i = 0; i < stated->count; i++) {
    const CuvSize size = put_width_first (self, stated->sizes[i]);

    if (!cuv_calibration_suits (self, size) || cuv_size_equal (size, self->size))
      continue;
    if (self->size.width > 0) {
      return REFUSE (error,
          "it states both %dx%d and %dx%d: put image_width and image_height beside the camera "
          "matrix",
          self->size.width, self->size.height, size.width, size.height);
    }
    self->size = size;
  }
  return TRUE;
}

gboolean
cuv_size_read (
    Calibration *self, const CuvKeys *keys, const CuvStatedSizes *elsewhere, GError **error)
{
  const CuvGroup *camera = keys->group->is_part ? keys->group->parent : keys->group;

  if (!read_keys (self, keys, error))
    return FALSE;
  if (self->size.width > 0 || read_from_list (self, camera))
    return cuv_calibration_check_centre (self, self->size, error);

  for (const CuvGroup *outer = camera->parent; outer; outer = outer->parent) {
    if (read_keys (self, &(CuvKeys){ outer }, NULL) && cuv_calibration_suits (self, self->size))
      return TRUE;
    self->size = (CuvSize){ 0 };
  }
  return choose_size (self, elsewhere, error);
}

gboolean
cuv_size_read_region (Calibration *self, const CuvKeys *keys, GError **error)
{
  const Node *roi = cuv_document_node_get (keys->group->node, "roi");
  const double x = cuv_node_get_number (cuv_document_node_get (roi, "xoffset"), 0);
  const double y = cuv_node_get_number (cuv_document_node_get (roi, "yoffset"), 0);
  const double width = cuv_node_get_number (cuv_document_node_get (roi, "width"), 0);
  const double height = cuv_node_get_number (cuv_document_node_get (roi, "height"), 0);

  if (width == 0 || height == 0 || !cuv_document_node_get (roi, "xoffset"))
    return TRUE;
  if (x < 0 || y < 0 || x + width > self->size.width || y + height > self->size.height)
    return REFUSE (error, "the roi lies outside the picture");
  self->camera.m[2] -= x;
  self->camera.m[5] -= y;
  self->new_camera.m[2] -= x;
  self->new_camera.m[5] -= y;
  return cuv_calibration_set_size (self, width, height, error);
}
