/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A cheap measurement of the contrast rules out flat frames, noise and ordinary frames. The rest
 * may still lack texture, so a trial detection with `normalize` decides. The constants were chosen
 * by hand, and are tested by detector-contrast. */
#include "gst/detect/low-contrast.h"

#include "gst/common/debug.h"
#include "gst/core/scope.h"

/* As many as cudahomography needs by default. */
#define ENOUGH_KEYPOINTS 10

/* A frame gets a trial if normalizing would amplify it by at least MIN_GAIN, and its levels would
 * then fill at least MIN_FILL of the range. Pure noise fills about an eighth. */
#define MIN_GAIN 4
#define MIN_FILL 0.2

/* A trial doubles the cost of a frame, so this many frames pass before the next one. */
#define FRAMES_BETWEEN_TRIALS 15

static gboolean
measure (GstCudaVisionDetector *detector, GstCudaVisionSession *session,
    const GstCudaVisionDetectorJob *job, CuvContrast *contrast, GError **error)
{
  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (session, error);
  CuvImage image =
      gst_cuda_vision_scope_open_frame (&scope, job->frame, job->info, CUV_ACCESS_READ);
  const guint8 *mask =
      gst_cuda_vision_scope_open_array (&scope, detector->mask.bytes, CUV_ACCESS_READ);

  return gst_cuda_vision_scope_end (&scope,
      scope.ok
          && cuv_normalizer_measure (detector->detector->normalizer, &image,
              job->settings.bit_depth, mask, contrast, error));
}

gboolean
gst_cuda_vision_low_contrast_check (GstCudaVisionLowContrast *self, GstCudaVisionDetector *detector,
    GstCudaVisionSession *session, const GstCudaVisionDetectorJob *job,
    const GstCudaVisionFeatures *features, GError **error)
{
  g_auto (GstCudaVisionFeatures) trial = { 0 };
  GstCudaVisionDetectorJob trial_job = *job;
  CuvContrast contrast = { 0 };

  if (features->count >= ENOUGH_KEYPOINTS || features->truncated || job->settings.normalize
      || self->has_warned)
    return TRUE;
  if (self->frames_to_skip > 0) {
    self->frames_to_skip--;
    return TRUE;
  }

  if (!measure (detector, session, job, &contrast, error))
    return FALSE;
  if (contrast.span * MIN_GAIN > CUV_LUMA_LEVELS
      || contrast.high - contrast.low < MIN_FILL * contrast.span)
    return TRUE;

  trial_job.settings.normalize = TRUE;
  trial_job.descriptors = FALSE;
  trial_job.settings.max_features = 0;
  if (!gst_cuda_vision_detector_run (detector, session, &trial_job, &trial, error))
    return FALSE;

  self->frames_to_skip = FRAMES_BETWEEN_TRIALS;
  self->has_warned = trial.count >= features->count + ENOUGH_KEYPOINTS;
  if (self->has_warned) {
    GST_ELEMENT_WARNING (session->element, STREAM, FORMAT,
        ("The video has too little contrast: a frame has %u keypoints, and would have %u with "
         "normalize=true%s",
            features->count, trial.count,
            GST_VIDEO_INFO_FORMAT (job->info) == GST_VIDEO_FORMAT_GRAY16_LE
                ? ". If the camera fills only the low bits, set bit-depth instead"
                : ""),
        (NULL));
  }
  return TRUE;
}
