/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/stitch/output.h"

#include "gst/common/flushing.h"
#include "gst/core/scope.h"
#include "gst/elements/stitch/debug.h"

/* The seconds that the first output frame waits for other cameras, once one has started. Chosen by
 * hand. */
#define MAX_WAIT 3

gboolean
gst_cuda_vision_stitch_output_start (
    GstCudaVisionStitchOutput *self, const char *location, GError **error)
{
  self->last_pts = GST_CLOCK_TIME_NONE;
  self->waited = 0;
  self->placer = gst_cuda_vision_placer_new (self->out.session, location, error);
  return self->placer != NULL;
}

void
gst_cuda_vision_stitch_output_stop (GstCudaVisionStitchOutput *self)
{
  gst_cuda_vision_port_clear (&self->out);
  g_clear_pointer (&self->stitcher, cuv_stitcher_free);
  g_clear_pointer (&self->placer, gst_cuda_vision_placer_free);
  for (guint i = 0; i < CUV_MAX_CAMERAS; i++)
    g_clear_pointer (&self->cameras[i], gst_cuda_vision_camera_free);
  gst_cuda_vision_preferred_caps_clear (&self->preferred);
  gst_cuda_vision_bad_frames_clear (&self->bad_frames);
}

void
gst_cuda_vision_stitch_output_flush (GstCudaVisionStitchOutput *self)
{
  self->last_pts = GST_CLOCK_TIME_NONE;
  for (guint i = 0; i < CUV_MAX_CAMERAS; i++) {
    if (self->cameras[i])
      gst_cuda_vision_camera_select (self->cameras[i]);
  }
}

/* Returns the seconds since the frame before. */
static double
take_elapsed_seconds (GstCudaVisionStitchOutput *self, GstBuffer *slot)
{
  const GstClockTimeDiff interval = GST_CLOCK_TIME_IS_VALID (self->last_pts)
      ? GST_CLOCK_DIFF (self->last_pts, GST_BUFFER_PTS (slot))
      : 0;

  self->last_pts = GST_BUFFER_PTS (slot);
  return (double) ABS (interval) / GST_SECOND;
}

static gboolean
gather_inputs (GstCudaVisionStitchOutput *self, GstCudaVisionStitchScene *scene, GError **error)
{
  const GstVideoInfo *out = &self->out.info;
  const CuvSize output = self->out.caps ? (CuvSize){ out->width, out->height } : (CuvSize){ 0 };

  for (guint i = 0; i < CUV_MAX_CAMERAS; i++) {
    scene->input[i] = (GstCudaVisionStitchInput){ 0 };
    if (!self->cameras[i])
      continue;
    if (!gst_cuda_vision_camera_prepare (self->cameras[i], output, error))
      return FALSE;
    scene->input[i] = self->cameras[i]->input;
  }
  return TRUE;
}

/* Live cameras never start together, and the output's size would have to be guessed. */
static gboolean
waits_for_cameras (GstCudaVisionStitchOutput *self, const GstCudaVisionStitchScene *scene)
{
  gboolean has_frame = FALSE, lacks_frame = FALSE;

  if (self->out.caps)
    return FALSE;
  for (const GstCudaVisionStitchInput *input = scene->input; input < scene->input + CUV_MAX_CAMERAS;
       input++) {
    has_frame |= input->frame != NULL;
    lacks_frame |=
        input->pad && !input->frame && !gst_aggregator_pad_is_eos (GST_AGGREGATOR_PAD (input->pad));
  }
  if (!has_frame || !lacks_frame || gst_cuda_vision_stitch_size_is_fixed (&self->out))
    return FALSE;

  self->waited += scene->seconds;
  GST_LOG_OBJECT (self->out.session->element, "%.2f s without some camera", self->waited);
  return self->waited < MAX_WAIT;
}

static gboolean
fail_if_flushing (GstPad *pad, GError **error)
{
  if (!gst_cuda_vision_pad_is_flushing (pad))
    return TRUE;
  g_set_error_literal (error, CUV_ERROR, CUV_ERROR_INTERRUPTED, "The source pad is flushing");
  return FALSE;
}

static gboolean
negotiate (GstCudaVisionStitchOutput *self, GError **error)
{
  GstCudaVisionPort *out = &self->out;
  g_autoptr (GstCaps) caps = gst_cuda_vision_preferred_caps_choose_caps (&self->preferred, out);
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (out->pad);

  if (!fail_if_flushing (out->pad, error))
    return FALSE;
  if (!caps
      || (!(out->caps && gst_caps_is_equal (caps, out->caps))
          && !gst_cuda_vision_port_set_caps (out, caps))) {
    g_set_error_literal (error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
        "Downstream takes none of the frames that cudastitch can make. Put cudavisiondownload "
        "after it");
    return FALSE;
  }
  if (!current || !gst_caps_is_equal (caps, current)) {
    GST_INFO_OBJECT (out->session->element,
        "the natural size is %dx%d, and the output is %" GST_PTR_FORMAT, self->preferred.size.width,
        self->preferred.size.height, caps);
    gst_aggregator_set_src_caps (GST_AGGREGATOR (out->session->element), caps);
  }

  /* A flushing pad has dropped the caps. */
  self->needs_caps = !fail_if_flushing (out->pad, error);
  return !self->needs_caps;
}

static gboolean
follow_natural_size (GstCudaVisionStitchOutput *self, GError **error)
{
  const CuvSize size = gst_cuda_vision_placer_get_natural_size (self->placer);

  if (size.width > 0 && !cuv_size_equal (size, self->preferred.size)) {
    self->preferred.size = size;
    self->needs_caps = TRUE;
  }
  return !self->needs_caps || self->preferred.size.width == 0 || negotiate (self, error);
}

static gboolean
render (GstCudaVisionStitchOutput *self, const GstCudaVisionStitchScene *scene,
    const CuvStitchParams *params, GstBuffer *output, GError **error)
{
  GstCudaVisionSession *session = self->out.session;
  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (session, error);
  CuvImage frames[CUV_MAX_CAMERAS] = { 0 };

  if (!self->stitcher)
    self->stitcher = cuv_stitcher_new (session->stream);
  for (guint i = 0; i < CUV_MAX_CAMERAS; i++) {
    const GstCudaVisionStitchInput *input = &scene->input[i];

    if (params->camera[i].map.input.width == 0)
      continue;
    frames[i] =
        gst_cuda_vision_scope_open_frame (&scope, input->frame, input->info, CUV_ACCESS_READ);
    frames[i].peak_nits = input->peak_nits;
  }

  const CuvImage dst =
      gst_cuda_vision_scope_open_frame (&scope, output, &self->out.info, CUV_ACCESS_WRITE);
  const gboolean queued =
      scope.ok && cuv_stitcher_run (self->stitcher, &dst, frames, params, error);

  return gst_cuda_vision_scope_end (&scope, queued);
}

/* The first output frame fixes the size, which should allow for cameras whose timestamps start
 * later. So this selects their first frame early, if it is queued, for the placer alone. Returns
 * those cameras. */
static CuvCameraSet
look_ahead (GstCudaVisionStitchOutput *self)
{
  gboolean is_first_frame = FALSE;
  CuvCameraSet ahead = 0;

  for (int i = 0; i < CUV_MAX_CAMERAS && !self->out.caps; i++)
    is_first_frame |= self->cameras[i] && self->cameras[i]->selected.buffer;
  for (int i = 0; i < CUV_MAX_CAMERAS && is_first_frame; i++) {
    if (self->cameras[i] && gst_cuda_vision_camera_select_ahead (self->cameras[i]))
      ahead |= CUV_CAMERA (i);
  }
  return ahead;
}

static gboolean
place_cameras (GstCudaVisionStitchOutput *self, GstCudaVisionStitchScene *scene, gboolean *waits,
    GError **error)
{
  const CuvCameraSet ahead = look_ahead (self);

  if (!gather_inputs (self, scene, error))
    return FALSE;
  *waits = waits_for_cameras (self, scene);
  if (*waits || !gst_cuda_vision_placer_update (self->placer, scene, error))
    return *waits;

  CUV_FOR_CAMERAS (i, ahead)
    gst_cuda_vision_camera_select (self->cameras[i]);
  return !ahead
      || (gather_inputs (self, scene, error)
          && gst_cuda_vision_placer_update (self->placer, scene, error));
}

/* Returns NULL without an error while the output has no caps. */
static GstBuffer *
make_frame (GstCudaVisionStitchOutput *self, const GstCudaVisionStitchSettings *settings,
    GstBuffer *slot, GError **error)
{
  const double seconds = take_elapsed_seconds (self, slot);
  GstCudaVisionStitchScene scene = { .calibrate = settings->calibrate,
    .framing = gst_cuda_vision_stitch_settings_get_framing (settings),
    .seconds = seconds };
  CuvStitchParams params;
  gboolean waits;

  if (!place_cameras (self, &scene, &waits, error) || waits || !follow_natural_size (self, error)
      || !self->out.caps
      || !gst_cuda_vision_placer_get_geometry (
          self->placer, &scene, &self->out.info, &params, error))
    return NULL;
  params.blend = settings->blend;
  params.parallax = settings->parallax;
  params.match_exposure = settings->match_exposure;
  params.seconds = seconds;

  g_autoptr (GstBuffer) frame = gst_cuda_vision_port_acquire (&self->out, error);

  if (!frame || !render (self, &scene, &params, frame, error))
    return NULL;
  gst_buffer_copy_into (frame, slot, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  if (!gst_cuda_vision_port_export (&self->out, GST_CUDA_VISION_CAPS_OURS, &frame, error))
    return NULL;
  gst_cuda_vision_bad_frames_note_good (&self->bad_frames);
  return g_steal_pointer (&frame);
}

GstFlowReturn
gst_cuda_vision_stitch_output_make (GstCudaVisionStitchOutput *self,
    const GstCudaVisionStitchSettings *settings, GstBuffer *slot, GstBuffer **frame)
{
  GstElement *element = self->out.session->element;
  g_autoptr (GError) error = NULL;

  /* The choice of GPU is not final before some camera has caps. */
  if (!self->preferred.format)
    return GST_FLOW_OK;

  *frame = make_frame (self, settings, slot, &error);
  return error ? gst_cuda_vision_bad_frames_report (&self->bad_frames, element, error)
               : GST_FLOW_OK;
}
