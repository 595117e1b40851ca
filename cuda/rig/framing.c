/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/rig/framing.h"

#include "cuda/rig/cover.h"

/* With projection=auto, a virtual camera is perspective up to this many degrees. Chosen by hand. */
#define AUTO_PERSPECTIVE_FOV 130

void
cuv_framing_update_crop (CuvFraming *self, const CuvRig *rig)
{
  CuvRig linked = *rig;

  /* A rig file may have cameras that are not linked, and those fill nothing. */
  if (rig->placed & self->pads)
    linked.placed &= self->pads;
  self->cropped = self->settings.covers ? cuv_canvas_cover (&self->canvas, &linked) : self->canvas;
}

void
cuv_framing_follow_rig (CuvFraming *self, const CuvRig *rig, const CuvCanvas *canvas)
{
  const CuvFramingSettings *settings = &self->settings;
  const CuvViewProjection automatic = cuv_canvas_choose_projection (rig);

  if (canvas && (!settings->has_projection || canvas->projection == settings->projection))
    self->canvas = *canvas;
  else
    self->canvas =
        cuv_canvas_new (rig, settings->has_projection ? settings->projection : automatic);
  cuv_framing_update_crop (self, rig);
  self->panorama = cuv_canvas_new (rig, automatic);
}

CuvFramingChange
cuv_framing_configure (
    CuvFraming *self, const CuvRig *rig, CuvCameraSet pads, const CuvFramingSettings *settings)
{
  const CuvFramingSettings old = self->settings;
  const CuvLensTurn turn = settings->turn;
  const gboolean had_view = self->has_view;
  const gboolean projection_changed = old.has_projection != settings->has_projection
      || (old.has_projection && old.projection != settings->projection);
  const gboolean needs_new_crop = settings->covers && rig->placed && pads != self->pads;

  self->settings = *settings;
  self->pads = pads;
  self->has_view |= settings->fov > 0 || turn.yaw != 0 || turn.pitch != 0 || turn.roll != 0;
  if (!projection_changed && old.covers == settings->covers) {
    if (needs_new_crop)
      cuv_framing_update_crop (self, rig);
    return needs_new_crop || self->has_view != had_view || (old.fov > 0) != (settings->fov > 0)
        ? CUV_FRAMING_NEW_MAPS
        : CUV_FRAMING_SAME;
  }

  if (rig->placed) {
    /* cuv_framing_follow_rig() itself replaces a canvas that lacks a requested projection. That
     * leaves the return to auto, whose choice is the panorama's projection. */
    const gboolean keeps_canvas = !projection_changed || settings->has_projection
        || self->canvas.projection == self->panorama.projection;

    cuv_framing_follow_rig (self, rig, keeps_canvas ? &self->canvas : NULL);
  }
  return settings->fov > 0 ? CUV_FRAMING_NEW_MAPS : CUV_FRAMING_NEW_SIZE;
}

CuvSize
cuv_framing_get_size (
    const CuvFraming *self, const CuvArrangement *arrangement, gboolean includes_unplaced)
{
  return self->settings.fov > 0
      ? cuv_arrangement_get_upright_size (arrangement, g_bit_nth_lsf (arrangement->present, -1))
      : cuv_arrangement_get_size (arrangement, &self->cropped, includes_unplaced);
}

/* If the frames are stored mirrored, the cameras' maps mirror the canvas, and so must the chart.
 * One camera decides, since features do not match between a mirrored frame and a plain one. */
static CuvChart
get_chart (const CuvArrangement *arrangement, const CuvCanvas *canvas, CuvSize size, double aspect)
{
  CuvChart chart = cuv_canvas_get_chart (canvas, size, aspect);
  const int first = g_bit_nth_lsf (arrangement->rig.placed & arrangement->pads, -1);

  if (cuv_direction_mirrors (arrangement->setup[first].direction)) {
    chart.focal.x *= -1;
    chart.centre.x = (float) (size.width - 1) - chart.centre.x;
  }
  return chart;
}

gboolean
cuv_framing_get_cameras (const CuvFraming *self, const CuvArrangement *arrangement, CuvSize output,
    double output_aspect, CuvStitchParams *params, int *invalid_camera, GError **error)
{
  const gboolean uses_canvas = cuv_arrangement_uses_canvas (arrangement);
  const gboolean views_canvas = uses_canvas && self->has_view;
  const CuvCanvas *canvas = views_canvas ? &self->panorama : &self->cropped;
  const gboolean views_flat_picture =
      !uses_canvas && self->settings.fov > 0 && arrangement->present;
  const CuvSize size = views_canvas ? canvas->size
      : views_flat_picture          ? cuv_arrangement_get_size (arrangement, canvas, FALSE)
                                    : output;
  const double aspect = views_canvas || views_flat_picture ? 1 : output_aspect;

  params->panorama = uses_canvas ? get_chart (arrangement, canvas, size, aspect)
                                 : cuv_chart_from_flat_picture (size);
  CUV_FOR_CAMERAS (i, cuv_arrangement_get_shown (arrangement)) {
    CuvStitchCamera *camera = &params->camera[i];

    if (!cuv_arrangement_get_map (
            arrangement, canvas, i, size, aspect, &camera->map, invalid_camera, error))
      return FALSE;
    camera->keeps_geometry = (arrangement->by_hand & CUV_CAMERA (i)) != 0;
    if (arrangement->rig.placed & CUV_CAMERA (i))
      camera->rim = arrangement->rig.camera[i].rim;
  }
  return TRUE;
}

void
cuv_framing_get_view (const CuvFraming *self, const CuvArrangement *arrangement, CuvSize output,
    double output_aspect, CuvStitchParams *params)
{
  const CuvFramingSettings *settings = &self->settings;
  CuvMatrix to_panorama = CUV_MATRIX_IDENTITY;
  CuvChart unturned = cuv_chart_from_flat_picture (output);

  params->has_view = self->has_view;
  if (!self->has_view)
    return;
  if (cuv_arrangement_uses_canvas (arrangement)) {
    const CuvMatrix rotation = cuv_matrix_multiply (
        self->panorama.rotation, cuv_matrix_transpose (self->cropped.rotation));

    to_panorama = self->panorama.rotation;
    unturned = get_chart (arrangement, &self->cropped, output, output_aspect);
    cuv_matrix_to_floats (&rotation, unturned.rotation);
  }

  const CuvVirtualCamera camera = { settings->turn, settings->fov,
    settings->has_projection                    ? settings->projection
        : settings->fov <= AUTO_PERSPECTIVE_FOV ? CUV_VIEW_PERSPECTIVE
                                                : unturned.projection };

  params->view =
      cuv_virtual_camera_get_chart (&camera, &unturned, &to_panorama, output, output_aspect);
}
