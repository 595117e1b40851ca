/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCudaVisionDetectorFilter is the base class of the elements that find features. It has the
 * properties that all detectors share, attaches the meta and posts the message.
 *
 * A subclass sets its detector's type in class_init, and sets `settings` in its init. */
#pragma once

#include "gst/core/filter.h"
#include "gst/detect/detector.h"
#include "gst/detect/low-contrast.h"
#include "gst/detect/mask-properties.h"

#define GST_TYPE_CUDA_VISION_DETECTOR_FILTER (gst_cuda_vision_detector_filter_get_type ())
#define GST_CUDA_VISION_DETECTOR_FILTER(object) \
  G_TYPE_CHECK_INSTANCE_CAST (                  \
      object, GST_TYPE_CUDA_VISION_DETECTOR_FILTER, GstCudaVisionDetectorFilter)

typedef struct {
  GstCudaVisionFilter parent;

  CuvDetectorSettings settings; /* under the object lock */

  /*< private >*/
  gboolean descriptors, post_messages; /* under the object lock */
  GstCudaVisionMaskProperties mask;
  GstCudaVisionDetector detector;
  GstCudaVisionLowContrast low_contrast;
} GstCudaVisionDetectorFilter;

typedef struct {
  GstCudaVisionFilterClass parent_class;

  /*< private >*/
  GstDebugCategory *category;
  const char *name;
} GstCudaVisionDetectorFilterClass;

/* Installs a property for each of the type's options. The debug category and the messages are
 * named "cuda" plus the type's name. */
void gst_cuda_vision_detector_filter_class_set_type (
    GstCudaVisionDetectorFilterClass *klass, const CuvDetectorType *type);

GType gst_cuda_vision_detector_filter_get_type (void);
