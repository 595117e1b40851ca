/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What cudahomography matches against: an image that it was given, a frame of a second stream, or a
 * frame of its own stream. The functions are for the streaming thread. */
#pragma once

#include "gst/detect/image-file.h"
#include "gst/elements/homography/luma.h"

/* The objects that find an image's features. The detector needs several times the image's
 * memory. */
typedef struct {
  GstCudaVisionPort port;
  GstCudaVisionDetector detector;
  const CuvDetectorType *detector_type;
  GstCudaVisionFeatureAllocators allocators;
} GstCudaVisionReferenceTools;

/* It starts as zeros, which is no reference. */
typedef struct {
  GstCudaVisionFeatureSet set;
  GstCudaVisionLuma luma;
  char *name;                   /* for messages; NULL for a frame of the stream */
  GstCudaVisionImageFile *file; /* while `sample` is being read from it */
  GstSample *sample; /* kept to detect again when the stream's detector settings change */

  /* Only for a second stream. */
  GstCudaVisionReferenceTools *tools; /* kept from frame to frame */
  gboolean is_prepared;               /* the features and pixels are those of `sample` */
  gboolean was_detected;              /* the features were found here */
  gboolean has_failed;                /* `sample` is unusable, and is not tried again */
} GstCudaVisionReference;

void gst_cuda_vision_reference_clear (GstCudaVisionReference *reference);

/* Each gives an empty reference its image, which has no features until it is prepared. */
gboolean gst_cuda_vision_reference_load (
    GstCudaVisionReference *reference, const char *path, GError **error);
void gst_cuda_vision_reference_set_sample (GstCudaVisionReference *reference, GstSample *sample);

/* Detects the image's features with the stream's detector settings, unless that is already done.
 * After a failure the old features stay, and the same settings are not tried again, unless the
 * failure was an interruption. */
gboolean gst_cuda_vision_reference_prepare (GstCudaVisionReference *reference,
    GstCudaVisionSession *session, const CuvDetectorSettings *settings, GError **error);

/* Takes the next frame of a second stream, or NULL if there is no new one. The reference must be
 * empty, or already follow that stream. */
void gst_cuda_vision_reference_follow (
    GstCudaVisionReference *reference, GstCudaVisionSession *session, GstSample *sample);

/* Finds the features and pixels of that stream's latest frame, unless that is already done. A frame
 * with too few features is no error here. */
gboolean gst_cuda_vision_reference_prepare_frame (
    GstCudaVisionReference *reference, const CuvDetectorSettings *settings, GError **error);
