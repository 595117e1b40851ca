/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/stabilize/shot.h"

#include "cuda/motion/stabilize/crop-margin.h"
#include "cuda/motion/stabilize/plan.h"

/* A locked view needs this many times the margin that it has used. Chosen by hand. */
#define LOCK_SAFETY_FACTOR 1.5

CuvPoint
cuv_shot_frame_get_corner (const CuvShotFrame *frame, const CuvShotBars *bars)
{
  const CuvSize size = frame->layout.size;

  return (
      CuvPoint){ frame->to_centred.m[0] * fmax ((size.width - 1) / 2.0 - bars->sides.width, 0.5),
    frame->to_centred.m[4] * fmax ((size.height - 1) / 2.0 - bars->ends.width, 0.5) };
}

static void
begin (CuvShot *self, const CuvFrameMotion *input)
{
  const double x = (input->size.width - 1) / 2.0, y = (input->size.height - 1) / 2.0;
  const double down = 1 / fmax (y, 0.5), across = down * input->aspect;

  /* Bars often outlast a cut. If they do not, the next frame shows that. */
  const CuvShotBars bars = cuv_size_equal (input->size, self->latest.layout.size)
      ? self->latest.bars
      : (CuvShotBars){ 0 };

  self->shake = (CuvShakeMeter){ 0 };
  cuv_deformation_init (&self->deformation, input->size, input->aspect);
  self->latest = (CuvShotFrame){ TRUE, input->seconds, CUV_MATRIX_IDENTITY,
    { { across, 0, -across * x, 0, down, -down * y, 0, 0, 1 } }, { .seconds = input->seconds },
    .bars = bars, .layout = self->deformation.layout };
}

/* A motion is too large to treat as a pose if it moves a corner by the frame's size, or if its
 * perspective changes a corner's homogeneous w by half. */
static gboolean
is_small_motion (const CuvShotFrame *frame, const CuvMatrix *matrix)
{
  const CuvPose motion = cuv_pose_from_matrix (matrix);
  const CuvPoint corner = cuv_shot_frame_get_corner (frame, &(CuvShotBars){ 0 });
  const double size = 2 * fmax (corner.x, corner.y);

  return cuv_crop_margin_get_usage (&(CuvCropMargin){ corner, { size, size } }, &motion) < 1
      && fabs (motion.value[CUV_POSE_KEYSTONE_X]) * corner.x
          + fabs (motion.value[CUV_POSE_KEYSTONE_Y])
      < 0.5;
}

/* Assumes that the drift continues, which leaves the correction nearly unchanged. The drift decays
 * with a time constant of one second. */
static void
assume_motion (CuvShot *self)
{
  CuvShotFrame *frame = &self->latest;
  const CuvPose drift = cuv_pose_scale (frame->forecast.drift, frame->seconds);

  frame->motion = cuv_pose_to_matrix (&drift);
  frame->forecast.mean = cuv_pose_scale (frame->forecast.mean, exp (-frame->seconds));
  frame->forecast.drift = cuv_pose_scale (frame->forecast.drift, exp (-frame->seconds));
  self->assumed_motion = cuv_matrix_chain (&frame->motion, &self->assumed_motion);
}

/* FALSE if the motion is too large. */
static gboolean
take_motion (CuvShot *self, const CuvFrameMotion *input)
{
  CuvShotFrame *frame = &self->latest;
  const CuvMatrix measured = cuv_matrix_conjugate (&input->matrix, &frame->to_centred);
  const gboolean is_locked = input->kind == CUV_FRAME_MOTION_TO_FIXED;

  frame->motion = measured;
  if (input->kind != CUV_FRAME_MOTION_TO_PREVIOUS) {
    const CuvMatrix earlier = !is_locked ? self->assumed_motion
        : frame->is_locked               ? cuv_pose_to_matrix (&frame->to_fixed)
                                         : measured;
    const CuvMatrix back = cuv_matrix_invert (&earlier);

    frame->motion = cuv_matrix_chain (&measured, &back);
  }
  if (!is_small_motion (frame, &frame->motion)
      || (is_locked && !is_small_motion (frame, &measured)))
    return FALSE;

  const CuvPose motion = cuv_pose_from_matrix (&frame->motion);

  if (input->local) {
    cuv_shot_bars_update (&frame->bars, input->local,
        (CuvPoint){ motion.value[CUV_POSE_X] / frame->to_centred.m[0],
            motion.value[CUV_POSE_Y] / frame->to_centred.m[4] },
        input->size);
  }
  if (input->local && input->kind == CUV_FRAME_MOTION_TO_PREVIOUS) {
    frame->deformation =
        cuv_deformation_update (&self->deformation, input->local, &input->matrix, frame->seconds);
  }

  const CuvPoint corner = cuv_shot_frame_get_corner (frame, &frame->bars);

  cuv_forecast_update (&frame->forecast, &motion, frame->seconds);
  frame->needed = cuv_shake_meter_update (&self->shake, &motion, frame->seconds, corner);
  frame->is_locked = is_locked;
  if (is_locked) {
    frame->to_fixed = cuv_pose_from_matrix (&measured);

    const double held = LOCK_SAFETY_FACTOR * cuv_zoom_get_used_margin (&frame->to_fixed, corner);

    frame->needed =
        (CuvNeededMargin){ fmax (frame->needed.margin, held), fmax (frame->needed.bound, held) };
  }
  return TRUE;
}

void
cuv_shot_advance (CuvShot *self, const CuvFrameMotion *input)
{
  CuvShotFrame *frame = &self->latest;

  frame->begins_shot = FALSE;
  frame->seconds = fmax (input->seconds, CUV_PLAN_MIN_SECONDS);
  frame->deformation = (CuvNodeValues){ 0 };
  if (input->kind == CUV_FRAME_MOTION_UNKNOWN) {
    assume_motion (self);
    return;
  }
  if (input->kind == CUV_FRAME_MOTION_CUT || !take_motion (self, input))
    begin (self, input);
  self->assumed_motion = CUV_MATRIX_IDENTITY;
}
