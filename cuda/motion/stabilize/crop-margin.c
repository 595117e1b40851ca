/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/stabilize/crop-margin.h"

/* 2^-20 is a millionth of the correction, which is far below a pixel. */
#define BISECTIONS 20

/* The constraints on the shift are omitted if `max_shift` is this many times the margin that the
 * zoom leaves, since the border then limits a correction first. Chosen by hand. */
#define SHIFT_SAFETY_FACTOR 1.3

/* The violation grows as the correction moves the point `at` along `axis` (0 for x, 1 for y) in the
 * direction `sign`. */
static CuvCropConstraint
make_constraint (int axis, double sign, CuvPoint at, double violation, double slack)
{
  return (CuvCropConstraint){ violation, slack,
    { axis ? 0 : sign, axis ? sign : 0, sign * (axis ? at.x : -at.y) } };
}

/* The distance from a corner of the zoomed output to the limit in the input. */
static CuvPoint
get_border_slack (const CuvCropMargin *self)
{
  const double share = self->zoom > 0 ? 1 - 1 / self->zoom : INFINITY;

  return (CuvPoint){ MAX (share * self->corner.x - self->inset.x, 0),
    MAX (share * self->corner.y - self->inset.y, 0) };
}

CuvPoint
cuv_crop_margin_get_size (const CuvCropMargin *self)
{
  const CuvPoint slack = get_border_slack (self);

  return (CuvPoint){ MIN (slack.x, self->max_shift.x), MIN (slack.y, self->max_shift.y) };
}

int
cuv_crop_margin_get_constraints (
    const CuvCropMargin *self, const CuvPose *correction, CuvCropConstraint *constraints)
{
  const CuvMatrix forward = cuv_pose_to_matrix (correction), back = cuv_matrix_adjugate (&forward);
  const CuvPoint slack = get_border_slack (self);
  const CuvPoint view = { self->corner.x / self->zoom, self->corner.y / self->zoom };
  const gboolean limits_shift = SHIFT_SAFETY_FACTOR * slack.x > self->max_shift.x
      || SHIFT_SAFETY_FACTOR * slack.y > self->max_shift.y;
  int count = 0;

  for (int i = 0; i < 4; i++) {
    const CuvPoint side = { i & 1 ? 1 : -1, i & 2 ? 1 : -1 };

    for (int sign = -1; sign <= 1 && limits_shift; sign += 2) {
      const CuvPoint corner = { side.x * self->corner.x, side.y * self->corner.y };
      const CuvPoint moved = cuv_matrix_move (&forward, corner);

      constraints[count++] = make_constraint (
          0, sign, corner, sign * (moved.x - corner.x) - self->max_shift.x, self->max_shift.x);
      constraints[count++] = make_constraint (
          1, sign, corner, sign * (moved.y - corner.y) - self->max_shift.y, self->max_shift.y);
    }
    if (self->zoom > 0) {
      const CuvPoint shown = { side.x * view.x, side.y * view.y };
      const CuvPoint source = cuv_matrix_move (&back, shown);

      constraints[count++] =
          make_constraint (0, -side.x, shown, side.x * source.x - view.x - slack.x, slack.x);
      constraints[count++] =
          make_constraint (1, -side.y, shown, side.y * source.y - view.y - slack.y, slack.y);
    }
  }
  return count;
}

double
cuv_crop_margin_get_wobble_usage (const CuvCropMargin *self, const CuvPose *correction)
{
  const double *v = correction->value, x = self->corner.x, y = self->corner.y;
  const double keystone = fabs (v[CUV_POSE_KEYSTONE_X]) * x + fabs (v[CUV_POSE_KEYSTONE_Y]) * y;
  const double across = (fabs (v[CUV_POSE_SCALE] + v[CUV_POSE_STRETCH]) + keystone) * x
      + fabs (v[CUV_POSE_SHEAR]) * y;
  const double down = (fabs (v[CUV_POSE_SCALE] - v[CUV_POSE_STRETCH]) + keystone) * y
      + fabs (v[CUV_POSE_SHEAR]) * x;
  const CuvPoint size = cuv_crop_margin_get_size (self);

  return MAX (across / MAX (size.x, 1e-12), down / MAX (size.y, 1e-12));
}

double
cuv_crop_margin_get_usage (const CuvCropMargin *self, const CuvPose *correction)
{
  CuvCropConstraint constraints[CUV_MAX_CROP_CONSTRAINTS];
  const int count = cuv_crop_margin_get_constraints (self, correction, constraints);
  double most = 0;

  for (int i = 0; i < count; i++) {
    const double usage = 1 + constraints[i].violation / MAX (constraints[i].slack, 1e-12);

    most = isnan (usage) ? INFINITY : MAX (most, usage);
  }
  return most;
}

CuvPoint
cuv_crop_margin_get_rest (const CuvCropMargin *self, const CuvPose *correction)
{
  CuvCropConstraint constraints[CUV_MAX_CROP_CONSTRAINTS];
  const int count = cuv_crop_margin_get_constraints (self, correction, constraints);
  CuvPoint rest = cuv_crop_margin_get_size (self);

  for (const CuvCropConstraint *c = constraints; c < constraints + count; c++) {
    double *along = c->gradient[CUV_POSE_X] != 0 ? &rest.x : &rest.y;

    *along = CLAMP (-c->violation, 0, *along);
  }
  return rest;
}

CuvPose
cuv_crop_margin_confine (const CuvCropMargin *self, CuvPose correction)
{
  CuvPose fitting = { { 0 } };
  double share = 0;

  if (cuv_crop_margin_get_usage (self, &correction) <= 1)
    return correction;
  for (int i = 1; i <= BISECTIONS; i++) {
    const CuvPose tried = cuv_pose_scale (correction, share + ldexp (1, -i));

    if (cuv_crop_margin_get_usage (self, &tried) <= 1) {
      share += ldexp (1, -i);
      fitting = tried;
    }
  }
  return fitting;
}
