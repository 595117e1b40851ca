/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/rig/arrangement.h"

/* An estimate of what a camera that has no place yet will add to the panorama, chosen by hand. It
 * adds EXPECTED_WIDTH of its width, since the rest overlaps a neighbour. The first MAX_EXPECTED
 * also add EXPECTED_HEIGHT of their height, since cameras are never exactly level. */
#define EXPECTED_WIDTH 0.8
#define EXPECTED_HEIGHT 0.12
#define MAX_EXPECTED 3

/* An anchor counts only once it has had a frame, since its map needs the frame's size. */
static CuvCameraSet
get_anchors (const CuvArrangement *self)
{
  CuvCameraSet anchors = 0;

  CUV_FOR_CAMERAS (i, self->by_hand & self->rig.placed) {
    anchors |= self->setup[i].size.width > 0 ? CUV_CAMERA (i) : 0;
  }
  return anchors;
}

CuvCameraSet
cuv_arrangement_get_calibrated (const CuvArrangement *self)
{
  return self->by_hand && !get_anchors (self) ? 0 : self->rig.placed & ~self->by_hand;
}

CuvCameraSet
cuv_arrangement_get_unplaced (const CuvArrangement *self)
{
  return self->present & ~self->by_hand & ~cuv_arrangement_get_calibrated (self);
}

CuvRig
cuv_arrangement_get_empty_rig (const CuvArrangement *self)
{
  CuvRig rig = { 0 };

  CUV_FOR_CAMERAS (i, self->present) {
    const CuvCameraSetup *setup = &self->setup[i];

    rig.camera[i] = cuv_rig_camera_new (setup->size, setup->pixel_aspect, &setup->lens);
  }
  return rig;
}

CuvRig
cuv_arrangement_get_initial_rig (const CuvArrangement *self)
{
  CuvRig rig = cuv_arrangement_get_empty_rig (self);

  if (self->rig.placed & (self->by_hand ? self->by_hand : self->pads))
    rig.placed = self->rig.placed;
  CUV_FOR_CAMERAS (i, rig.placed)
    rig.camera[i] = self->rig.camera[i];
  return rig;
}

/* The rotation from the rays of the upright camera to those of the stored frame. Left and right
 * stay as they are stored, since a rotation cannot mirror. */
static CuvMatrix
get_roll (CuvDirection direction)
{
  const CuvMatrix to_stored = cuv_direction_get_map (direction, (CuvSize){ 1, 1 });
  const CuvVector down = cuv_matrix_get_column (&to_stored, 1);

  return (CuvMatrix){ { down.y, down.x, 0, -down.x, down.y, 0, 0, 0, 1 } };
}

void
cuv_arrangement_turn_upright (const CuvArrangement *self, CuvRig *rig)
{
  const int back = cuv_rig_find_back_lens (rig);
  gboolean has_orientation = FALSE;

  /* The opposite axes of a 360 camera do not determine the horizon. So the rig is rolled by the
   * front lens's orientation tag instead of being straightened. */
  if (back >= 0) {
    const int front = CUV_OTHER_LENS (back);
    const CuvMatrix stored = rig->camera[front].rotation;
    const CuvMatrix upright = cuv_matrix_multiply (stored, get_roll (self->setup[front].direction));
    const CuvMatrix turn = cuv_matrix_multiply (stored, cuv_matrix_transpose (upright));

    CUV_FOR_CAMERAS (i, rig->placed)
      rig->camera[i].rotation = cuv_matrix_multiply (turn, rig->camera[i].rotation);
    return;
  }

  CUV_FOR_CAMERAS (i, rig->placed) {
    has_orientation |= self->setup[i].direction != CUV_DIRECTION_IDENTITY;
  }
  if (!has_orientation)
    return;

  /* Straightening assumes upright cameras, so their tags are applied for it and then undone. */
  CUV_FOR_CAMERAS (i, rig->placed) {
    rig->camera[i].rotation =
        cuv_matrix_multiply (rig->camera[i].rotation, get_roll (self->setup[i].direction));
  }
  cuv_rig_straighten (rig);
  CUV_FOR_CAMERAS (i, rig->placed) {
    rig->camera[i].rotation = cuv_matrix_multiply (
        rig->camera[i].rotation, cuv_matrix_transpose (get_roll (self->setup[i].direction)));
  }
}

CuvCameraSet
cuv_arrangement_get_shown (const CuvArrangement *self)
{
  const CuvCameraSet shown =
      self->present & (self->by_hand | cuv_arrangement_get_calibrated (self));

  return shown || !self->present ? shown : CUV_CAMERA (g_bit_nth_lsf (self->present, -1));
}

/* The anchor whose optical axis is closest to the camera's. */
static int
choose_anchor (const CuvArrangement *self, int camera)
{
  const CuvVector axis = cuv_matrix_get_column (&self->rig.camera[camera].rotation, 2);
  double least = INFINITY;
  int nearest = 0;

  CUV_FOR_CAMERAS (i, get_anchors (self)) {
    const double angle =
        cuv_vector_get_angle (axis, cuv_matrix_get_column (&self->rig.camera[i].rotation, 2));

    if (angle < least) {
      least = angle;
      nearest = i;
    }
  }
  return nearest;
}

/* The setup that fits one camera into the whole output, for when none has a place. */
static CuvCameraSetup
get_setup_alone (const CuvArrangement *self, int camera)
{
  CuvCameraSetup setup = self->setup[camera];

  setup.placement = (CuvPlacement){ .fit = CUV_FIT_CONTAIN };
  return setup;
}

gboolean
cuv_arrangement_get_map (const CuvArrangement *self, const CuvCanvas *canvas, int camera,
    CuvSize output, double output_aspect, CuvMap *map, int *invalid_camera, GError **error)
{
  *invalid_camera = camera;
  if (self->by_hand & CUV_CAMERA (camera))
    return cuv_by_hand_solve (&self->setup[camera], output, output_aspect, map, error);

  if (!(cuv_arrangement_get_calibrated (self) & CUV_CAMERA (camera))) {
    const CuvCameraSetup alone = get_setup_alone (self, camera);

    return cuv_by_hand_solve (&alone, output, output_aspect, map, error);
  }
  if (!self->by_hand) {
    cuv_canvas_get_map (canvas, &self->rig.camera[camera], output, output_aspect, map);
    if (cuv_direction_mirrors (self->setup[camera].direction))
      map->matrix = cuv_direction_get_map (CUV_DIRECTION_HORIZ, output);
    return TRUE;
  }

  const int anchor = choose_anchor (self, camera);
  CuvMap anchor_map;

  *invalid_camera = anchor;
  if (!cuv_by_hand_solve (&self->setup[anchor], output, output_aspect, &anchor_map, error))
    return FALSE;
  cuv_canvas_extend_map (&self->rig.camera[anchor], &self->setup[anchor].lens, &anchor_map,
      &self->rig.camera[camera], map);
  return TRUE;
}

gboolean
cuv_arrangement_uses_canvas (const CuvArrangement *self)
{
  return !self->by_hand && (self->rig.placed & (self->present ? self->present : self->pads));
}

/* A camera that has had no frame is assumed to have the size and lens of the first that has one. */
static CuvCameraSetup
guess_setup (const CuvArrangement *self, int camera)
{
  CuvCameraSetup setup = self->setup[camera];

  if (setup.size.width == 0) {
    setup = self->setup[g_bit_nth_lsf (self->present, -1)];
    setup.placement = self->setup[camera].placement;
  }
  return setup;
}

static CuvSize
get_size_by_hand (const CuvArrangement *self)
{
  CuvExtent extent = { 0 };

  CUV_FOR_CAMERAS (i, self->by_hand) {
    CuvCameraSetup setup = guess_setup (self, i);

    setup.direction = CUV_DIRECTION_IDENTITY;
    cuv_extent_add_setup (&extent, &setup);
  }

  const CuvSize size = cuv_extent_get_size (&extent);

  /* If the anchor's quad is in percent, the camera scales with the output and cannot size it. */
  CUV_FOR_CAMERAS (i, cuv_arrangement_get_calibrated (self)) {
    CuvMap map = { 0 };
    int anchor;

    if (cuv_arrangement_get_map (self, NULL, i, size, 1, &map, &anchor, NULL)
        && !cuv_by_hand_follows_output (&self->setup[anchor]))
      cuv_extent_add_map (&extent, &map);
  }
  return cuv_extent_get_size (&extent);
}

CuvSize
cuv_arrangement_get_upright_size (const CuvArrangement *self, int camera)
{
  CuvCameraSetup alone = guess_setup (self, camera);
  CuvExtent extent = { 0 };

  alone.placement = (CuvPlacement){ .fit = CUV_FIT_CONTAIN };
  cuv_extent_add_setup (&extent, &alone);
  return cuv_direction_turn_size (alone.direction, cuv_extent_get_size (&extent));
}

CuvSize
cuv_arrangement_get_size (
    const CuvArrangement *self, const CuvCanvas *canvas, gboolean includes_unplaced)
{
  const int first = g_bit_nth_lsf (self->present, -1);
  const CuvCameraSet placed = self->pads & (self->by_hand | cuv_arrangement_get_calibrated (self));
  const CuvSize size = self->by_hand ? get_size_by_hand (self)
      : placed                       ? canvas->size
                                     : cuv_arrangement_get_upright_size (self, first);
  double width = size.width, height = size.height;
  int expected = 0;

  CUV_FOR_CAMERAS (
      i, includes_unplaced ? self->pads & ~(placed ? placed : CUV_CAMERA (first)) : 0) {
    const CuvSize own = cuv_arrangement_get_upright_size (self, i);

    width += EXPECTED_WIDTH * own.width;
    height =
        fmax (height, own.height) + (expected++ < MAX_EXPECTED ? EXPECTED_HEIGHT * own.height : 0);
  }
  return (CuvSize){ cuv_round_up_to_even (width, 0), cuv_round_up_to_even (height, 0) };
}
