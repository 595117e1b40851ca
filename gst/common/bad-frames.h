/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides whether a failure drops one frame or ends the stream, and limits the rate of warnings.
 *
 * A damaged frame is always dropped. So is an unsuitable one, such as one that lacks a meta. But an
 * unsuitable first frame, a long run of them, or a failure of the device is an error. The functions
 * are for the streaming thread. */
#pragma once

#include <gst/gst.h>

/* The code, in the domain GST_STREAM_ERROR, for a buffer that does not hold what it claims to. */
#define GST_CUDA_VISION_DAMAGED_FRAME GST_STREAM_ERROR_WRONG_TYPE

/* Sets such an error, and gives FALSE. */
#define GST_CUDA_VISION_FAIL_AS_DAMAGED(error, ...) \
  (g_set_error (error, GST_STREAM_ERROR, GST_CUDA_VISION_DAMAGED_FRAME, __VA_ARGS__), FALSE)

/* It starts as zeros. */
typedef struct {
  gboolean had_good_frame;

  /*< private >*/
  char *first_cause;  /* since the last good frame */
  guint n_unsuitable; /* since the last good frame */
  guint64 unreported;
  gint64 next_warning; /* by the monotonic clock */
} GstCudaVisionBadFrames;

void gst_cuda_vision_bad_frames_clear (GstCudaVisionBadFrames *self);

void gst_cuda_vision_bad_frames_note_good (GstCudaVisionBadFrames *self);

/* Records a dropped frame without a warning. It is for an element with several inputs. */
void gst_cuda_vision_bad_frames_note_dropped (GstCudaVisionBadFrames *self, const GError *cause);

/* Returns TRUE if `owner`, an element or a pad, is to drop the frame and go on. It may then post a
 * warning. */
gboolean gst_cuda_vision_bad_frames_should_drop (
    GstCudaVisionBadFrames *self, GstObject *owner, const GError *cause);

/* Returns the flow that follows from a failure: FLUSHING after an interruption, OK if the frame is
 * to be dropped, and otherwise ERROR, which it posts. */
GstFlowReturn gst_cuda_vision_bad_frames_report (
    GstCudaVisionBadFrames *self, GstElement *element, const GError *cause);

/* Call it at EOS. It posts an error if all frames were bad, or the last two or more were
 * unsuitable. */
void gst_cuda_vision_bad_frames_end_stream (GstCudaVisionBadFrames *self, GstElement *element);

/* Whether the buffer stands for a gap. videorate flags its repeated frames too, but those have
 * pixels. */
static inline gboolean
gst_cuda_vision_buffer_is_gap (GstBuffer *buffer)
{
  return GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size (buffer) == 0;
}

/* Sends a gap event in place of a dropped frame. It lets a sink preroll, and a muxer go on. */
void gst_cuda_vision_push_gap (GstPad *pad, const GstSegment *segment, GstBuffer *dropped);
