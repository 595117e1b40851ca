/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the reference. In order of priority, it is a frame from the pad `reference`, an image
 * from reference-location or set-reference, or a frame of the element's own stream. */
#include "gst/elements/homography/element.h"

#define GST_CAT_DEFAULT gst_cuda_vision_homography_debug

gboolean
gst_cuda_vision_homography_change_reference (
    GstCudaVisionHomography *self, const CuvDetectorSettings *detector, GError **error)
{
  GstCudaVisionReference *next = &self->next;

  GST_OBJECT_LOCK (self);
  const gboolean is_new = gst_cuda_vision_live_path_take (&self->location);
  g_autoptr (GstSample) sample = g_steal_pointer (&self->sample);
  const gboolean is_rigid = self->settings.tracking.rigid;
  GST_OBJECT_UNLOCK (self);

  if (is_new) {
    const char *path = self->location.pending;

    gst_cuda_vision_reference_clear (next);
    if (sample)
      gst_cuda_vision_reference_set_sample (next, sample);
    else if (path && !gst_cuda_vision_reference_load (next, path, error))
      return FALSE;
  }
  if (!self->location.is_pending)
    return TRUE;
  if (detector && !gst_cuda_vision_reference_prepare (next, &self->parent.session, detector, error))
    return FALSE;

  GST_INFO_OBJECT (self, "the reference is %s", next->name ? next->name : "a frame of the stream");
  if (sample && is_rigid && self->tracker.mode == CUV_TRACK_IMAGE) {
    cuv_tracker_renew_reference (&self->tracker);
    cuv_tracker_interrupt (&self->tracker);
  } else {
    cuv_tracker_restart (&self->tracker, next->name ? CUV_TRACK_IMAGE : CUV_TRACK_FIRST);
  }
  gst_cuda_vision_reference_clear (&self->images[CUV_ROLE_REFERENCE]);
  self->images[CUV_ROLE_REFERENCE] = *next;
  *next = (GstCudaVisionReference){ 0 };
  gst_cuda_vision_live_path_accept (&self->location);
  return TRUE;
}

/* Turns *cause into an error or a warning. A failure of the device is always an error. */
static gboolean
keep_reference_or_fail (GstCudaVisionHomography *self, GError **cause, GError **error)
{
  if ((*cause)->domain == CUV_ERROR
      || g_error_matches (*cause, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT)) {
    g_propagate_error (error, g_steal_pointer (cause));
    return FALSE;
  }
  if (!gst_cuda_vision_live_path_reject (&self->location, &self->parent.live, "reference-location",
          "The last good reference stays", *cause, error))
    return FALSE;
  gst_cuda_vision_reference_clear (&self->next);
  g_clear_error (cause);
  return TRUE;
}

gboolean
gst_cuda_vision_homography_update_reference (
    GstCudaVisionHomography *self, const CuvDetectorSettings *detector, GError **error)
{
  g_autoptr (GError) cause = NULL;

  return (gst_cuda_vision_homography_change_reference (self, detector, &cause)
             || keep_reference_or_fail (self, &cause, error))
      && (!detector
          || gst_cuda_vision_reference_prepare (
              &self->images[CUV_ROLE_REFERENCE], &self->parent.session, detector, &cause)
          || keep_reference_or_fail (self, &cause, error));
}

void
gst_cuda_vision_homography_follow_pad (
    GstCudaVisionHomography *self, GstCudaVisionReferencePad *pad, GstBuffer *buffer)
{
  GstCudaVisionReference *reference = &self->images[CUV_ROLE_REFERENCE];

  if ((pad != NULL) != (reference->tools != NULL)) {
    const GstCudaVisionReference other = self->displaced;

    if (!pad || !reference->name)
      gst_cuda_vision_reference_clear (reference);
    self->displaced = *reference;
    *reference = other;
    cuv_tracker_restart (
        &self->tracker, pad || reference->name ? CUV_TRACK_IMAGE : CUV_TRACK_FIRST);
    gst_cuda_vision_filter_set_latency (&self->parent, 0);
  }
  if (!pad)
    return;

  g_autoptr (GstSample) sample = gst_cuda_vision_reference_pad_take (pad, buffer);

  if (sample && reference->sample) {
    if (gst_caps_is_equal (gst_sample_get_caps (sample), gst_sample_get_caps (reference->sample)))
      cuv_tracker_renew_reference (&self->tracker);
    else
      cuv_tracker_restart (&self->tracker, CUV_TRACK_IMAGE);
  }
  gst_cuda_vision_reference_follow (reference, &self->parent.session, sample);
  gst_cuda_vision_filter_set_latency (
      &self->parent, gst_cuda_vision_reference_pad_get_latency (pad));
}

gboolean
gst_cuda_vision_homography_prepare_pad_frame (
    GstCudaVisionHomography *self, const CuvDetectorSettings *detector, GError **error)
{
  GstCudaVisionReference *reference = &self->images[CUV_ROLE_REFERENCE];
  g_autoptr (GError) cause = NULL;

  if (!reference->sample || reference->has_failed)
    return TRUE;
  if (gst_cuda_vision_reference_prepare_frame (reference, detector, &cause)) {
    gst_cuda_vision_bad_frames_note_good (&self->bad_references);
    return TRUE;
  }
  reference->has_failed =
      gst_cuda_vision_bad_frames_should_drop (&self->bad_references, GST_OBJECT (self), cause);
  if (!reference->has_failed)
    g_propagate_error (error, g_steal_pointer (&cause));
  return reference->has_failed;
}
