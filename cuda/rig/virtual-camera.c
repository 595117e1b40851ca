/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/rig/virtual-camera.h"

#include "cuda/geometry/rotation.h"

/* In degrees. It keeps the focal length finite. */
#define MIN_FOV 0.1

static CuvChart
make_narrowed_chart (const CuvVirtualCamera *self, CuvSize output, double aspect)
{
  const double fov = fmax (self->fov, MIN_FOV);
  const double width = self->projection == CUV_VIEW_PERSPECTIVE
      ? 2 * tan (CUV_DEGREES (fmin (fov, CUV_MAX_PERSPECTIVE_FOV)) / 2)
      : CUV_DEGREES (fov);

  return (CuvChart){ self->projection,
    { (float) (output.width / width), (float) (output.width * aspect / width) },
    { (float) (output.width - 1) / 2, (float) (output.height - 1) / 2 } };
}

CuvChart
cuv_virtual_camera_get_chart (const CuvVirtualCamera *self, const CuvChart *unturned,
    const CuvMatrix *to_panorama, CuvSize output, double output_aspect)
{
  const float mirror = copysignf (1, unturned->focal.x);
  const CuvMatrix to_level = cuv_matrix_transpose (*to_panorama);
  CuvChart chart = self->fov > 0 ? make_narrowed_chart (self, output, output_aspect) : *unturned;
  CuvRay ahead;

  /* A narrowed view starts from the output's middle, which need not lie on the canvas's axis. */
  cuv_chart_find_ray (unturned, chart.centre, &ahead);
  chart.focal.x = copysignf (chart.focal.x, mirror);

  const CuvVector start =
      cuv_matrix_apply_to_vector (&to_level, (CuvVector){ ahead.x, ahead.y, ahead.z });
  const double pitch = atan2 (-start.y, hypot (start.x, start.w));
  /* A cylinder or a sphere stays level, and is shifted instead. */
  const gboolean shifts = self->fov > 0 && self->projection != CUV_VIEW_PERSPECTIVE;
  CuvLensParams turned = { .rotation = CUV_MATRIX_IDENTITY };

  if (shifts)
    chart.centre.y +=
        chart.focal.y * (float) (self->projection == CUV_VIEW_CYLINDRICAL ? tan (pitch) : pitch);
  cuv_lens_view_turn (&turned,
      (CuvLensTurn){ atan2 (start.x, start.w) / CUV_DEGREES (1) + mirror * self->turn.yaw,
          (shifts ? 0 : pitch / CUV_DEGREES (1)) + self->turn.pitch, mirror * self->turn.roll });

  const CuvMatrix rotation =
      cuv_matrix_multiply (*to_panorama, cuv_matrix_transpose (turned.rotation));

  cuv_matrix_to_floats (&rotation, chart.rotation);
  return chart;
}
