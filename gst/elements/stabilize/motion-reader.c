/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/stabilize/motion-reader.h"

#include "gst/common/format.h"

static CuvFrameMotionKind
classify (const GstCudaVisionMotionReader *self, const GstCudaVisionRegistration *meta)
{
  if (meta->kind == GST_CUDA_VISION_REFERENCE_FIXED)
    return meta->result.valid ? CUV_FRAME_MOTION_TO_FIXED : CUV_FRAME_MOTION_UNKNOWN;
  if (!meta->result.valid)
    return meta->is_weak ? CUV_FRAME_MOTION_UNKNOWN : CUV_FRAME_MOTION_CUT;
  if (meta->kind == GST_CUDA_VISION_REFERENCE_PREVIOUS)
    return CUV_FRAME_MOTION_TO_PREVIOUS;

  /* The matrix skips frames whose motion was unknown. If those were dropped before they reached
   * this element, it maps to the previous frame that was seen here. */
  return self->was_unknown ? CUV_FRAME_MOTION_TO_LAST_KNOWN : CUV_FRAME_MOTION_TO_PREVIOUS;
}

/* The meta may come from an application or another process, so the sizes are checked. */
static const CuvLocalMotion *
read_local_motion (GstCudaVisionMotionReader *self, GstBuffer *field)
{
  const CuvLocalMotion *local = &self->local;

  return field && gst_buffer_extract (field, 0, &self->local, sizeof *local) == sizeof *local
          && local->count > 0 && local->count <= CUV_FLOW_PATCHES && local->sample_size >= 1
          && local->sample_size <= CUV_MAX_SIZE
      ? local
      : NULL;
}

/* How far the point at those fractions of the frame's width and height moves. */
static CuvPoint
get_shift (const CuvFrameMotion *motion, double across, double down)
{
  const CuvPoint point = { across * motion->size.width, down * motion->size.height };
  const CuvPoint moved = cuv_matrix_move (&motion->matrix, point);

  return (CuvPoint){ moved.x - point.x, moved.y - point.y };
}

static void
compare_with_fixed_view (GstCudaVisionMotionReader *self, const GstCudaVisionRegistration *meta,
    const CuvFrameMotion *motion)
{
  const gboolean is_fixed = meta->kind == GST_CUDA_VISION_REFERENCE_FIXED;

  self->has_other_size = is_fixed && !cuv_size_equal (motion->size, meta->reference);
  self->distance = is_fixed && !meta->result.valid ? INFINITY : 0;
  for (int corner = 0; is_fixed && corner < 4; corner++) {
    const CuvPoint shift = get_shift (motion, corner % 2, corner >= 2);

    self->distance = fmax (self->distance,
        fmax (fabs (shift.x) / motion->size.width, fabs (shift.y) / motion->size.height));
  }
}

static double
find_seconds (GstCudaVisionMotionReader *self, const CuvFrameMotion *motion, double period,
    gboolean follows_gap)
{
  const CuvPoint shift = get_shift (motion, 0.5, 0.5);

  /* The interval across a cut is not a frame period, and the new shot may have another rate. */
  if (motion->kind == CUV_FRAME_MOTION_CUT) {
    self->cadence = (CuvCadence){ 0 };
    return period > 0 ? period : motion->seconds;
  }
  return cuv_cadence_advance (&self->cadence, period, motion->seconds, follows_gap,
      motion->kind == CUV_FRAME_MOTION_TO_PREVIOUS && fabs (shift.x) + fabs (shift.y) < CUV_MAX_SIZE
          ? &shift
          : NULL);
}

gboolean
gst_cuda_vision_motion_reader_read (GstCudaVisionMotionReader *self, GstBuffer *buffer,
    const GstVideoInfo *info, gboolean locks, CuvFrameMotion *motion, GError **error)
{
  const GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (info, buffer);
  GstCudaVisionRegistration meta;
  const gboolean found = gst_cuda_vision_homography_meta_get (buffer, info, &meta);

  if (!found || (meta.kind == GST_CUDA_VISION_REFERENCE_FIXED && !locks)
      || meta.kind == GST_CUDA_VISION_REFERENCE_STABILIZED) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
        "%s. Put cudahomography mode=previous upstream",
        found ? "A frame's homography does not lead to the frame before"
              : "A frame has no homography meta");
    return FALSE;
  }

  const GstCudaVisionInterval interval =
      gst_cuda_vision_timeline_advance (&self->timeline, buffer, info);
  const gboolean has_sequence = meta.sequence > 0 && self->sequence > 0;

  *motion = (CuvFrameMotion){ classify (self, &meta), meta.result.matrix, interval.seconds,
    { visible.w, visible.h }, (double) info->par_n / info->par_d,
    read_local_motion (self, meta.local_motion) };
  if (interval.is_break || !cuv_size_equal (motion->size, self->size)
      || motion->aspect != self->aspect
      || (meta.result.valid && !cuv_size_equal (motion->size, meta.reference))) {
    motion->kind = CUV_FRAME_MOTION_CUT;
  } else if (meta.kind == GST_CUDA_VISION_REFERENCE_FIXED) {
    /* Repeated or dropped frames do not affect a matrix to a fixed reference. */
  } else if (has_sequence && meta.sequence == self->sequence) {
    /* An element such as videorate repeated the frame with its meta. Count the motion only once. */
    motion->kind = self->was_unknown ? CUV_FRAME_MOTION_UNKNOWN : CUV_FRAME_MOTION_TO_PREVIOUS;
    motion->matrix = CUV_MATRIX_IDENTITY;
    motion->local = NULL;
  } else if (has_sequence && meta.sequence > self->sequence + 1) {
    self->lost_frames = TRUE;
  }

  motion->seconds = find_seconds (self, motion,
      info->fps_n > 0 ? (double) info->fps_d / info->fps_n : 0, GST_BUFFER_IS_DISCONT (buffer));
  compare_with_fixed_view (self, &meta, motion);
  self->stamped_seconds = interval.seconds;
  self->size = motion->size;
  self->aspect = motion->aspect;
  self->sequence = meta.sequence;
  self->was_unknown = motion->kind == CUV_FRAME_MOTION_UNKNOWN;
  return TRUE;
}
