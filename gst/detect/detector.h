/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a detector on GStreamer's buffers. The features meta names the detector and its settings, so
 * that cudahomography can run the same detector on its reference. */
#pragma once

#include "cuda/features/detector.h"
#include "gst/detect/mask.h"
#include "gst/meta/features.h"

/* An option's value as a property or a field. `value` must be unset, or of the option's type. */
void gst_cuda_vision_detector_option_to_value (
    const CuvDetectorOption *option, double number, GValue *value);
double gst_cuda_vision_detector_option_from_value (const GValue *value);

/* Adds the detector's name and settings to the fields of a features meta. `roi` is left out, since
 * it would mean nothing for another image. */
void gst_cuda_vision_detector_settings_write (
    const CuvDetectorSettings *settings, GstStructure *fields);

/* The reverse. The result has no `type` if the fields name no detector of this build, or if a
 * setting is missing or out of range. */
CuvDetectorSettings gst_cuda_vision_detector_settings_read (const GstStructure *fields);

/* What to find in one frame. The pointers are borrowed. */
typedef struct {
  CuvDetectorSettings settings;
  gboolean descriptors;
  GArray *exclude; /* these two are as in CuvMaskParams */
  CuvMaskImage *mask_image;
  GstBuffer *frame; /* on the session's device */
  const GstVideoInfo *info;
} GstCudaVisionDetectorJob;

/* It starts as zeros. Use it from the streaming thread and with one type of detector, and clear it
 * before the session closes. */
typedef struct {
  CuvDetector *detector;
  GstCudaVisionMask mask;
  GstAllocator *keypoint_allocator, *descriptor_allocator;
} GstCudaVisionDetector;

void gst_cuda_vision_detector_clear (GstCudaVisionDetector *detector);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCudaVisionDetector, gst_cuda_vision_detector_clear)

/* Fills the empty `features`. The caller clears them, after a failure too. */
gboolean gst_cuda_vision_detector_run (GstCudaVisionDetector *detector,
    GstCudaVisionSession *session, const GstCudaVisionDetectorJob *job,
    GstCudaVisionFeatures *features, GError **error);
