/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/homography/steep-views.h"

void
gst_cuda_vision_steep_views_clear (GstCudaVisionSteepViews *self)
{
  /* Freeing the detector waits for the stream, so it comes first. */
  if (self->detector)
    self->settings.type->free_state (self->detector);
  cuv_views_clear (&self->reference);
  cuv_views_clear (&self->frame);
  *self = (GstCudaVisionSteepViews){ 0 };
}

static gboolean
detect (gpointer data, const CuvImage *image, int limit, int *count, GError **error)
{
  const GstCudaVisionSteepViews *self = data;
  GstCudaVisionDetectorSettings settings = self->settings;
  CuvDetection result;

  settings.max_features = settings.max_features > 0 ? MIN (settings.max_features, limit) : limit;
  if (!settings.type->detect (
          self->detector, image, (CuvExclusion){ 0 }, &settings, &result, error))
    return FALSE;
  *count = (int) result.count;
  return TRUE;
}

static gboolean
describe (gpointer data, CuvKeypoint *keypoints, float *descriptors, GError **error)
{
  const GstCudaVisionSteepViews *self = data;

  return self->settings.type->describe (self->detector, keypoints, descriptors, error);
}

gboolean
gst_cuda_vision_steep_views_update (GstCudaVisionSteepViews *self, CuvStream *stream,
    const CuvLevels *reference, const CuvLevels *frame,
    const GstCudaVisionDetectorSettings *settings, double max_tilt, GError **error)
{
  const CuvViewDetector detector = { detect, describe, self,
    (int) settings->type->get_descriptor_size (settings) };

  if (self->max_tilt != max_tilt
      || !gst_cuda_vision_detector_settings_equal (&self->settings, settings)) {
    gst_cuda_vision_steep_views_clear (self);
    self->settings = *settings;
    self->detector = settings->type->new_state (stream);
    if (!cuv_views_describe_reference (
            &self->reference, stream, reference, max_tilt, &detector, error))
      return FALSE;
    self->max_tilt = max_tilt;
  }
  return cuv_views_describe_frame (&self->frame, stream, frame, max_tilt, &detector, error);
}
