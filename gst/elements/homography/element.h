/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudahomography's state, and the choice of its reference (choice.c). */
#pragma once

#include "gst/common/timeline.h"
#include "gst/core/filter.h"
#include "gst/detect/mask-properties.h"
#include "gst/elements/homography/pixels.h"
#include "gst/elements/homography/properties.h"
#include "gst/elements/homography/reference-pad.h"
#include "gst/elements/homography/reference.h"
#include "gst/meta/motion-query.h"

GST_DEBUG_CATEGORY_EXTERN (gst_cuda_vision_homography_debug);

G_DECLARE_FINAL_TYPE (GstCudaVisionHomography, gst_cuda_vision_homography, GST,
    CUDA_VISION_HOMOGRAPHY, GstCudaVisionFilter)

struct _GstCudaVisionHomography {
  GstCudaVisionFilter parent;

  /* Under the object lock. Without `pad`, `location` or `sample`, the reference is a frame of the
   * element's own stream. */
  GstCudaVisionHomographySettings settings;
  GstCudaVisionLivePath location;
  GstSample *sample;
  GstCudaVisionReferencePad *pad;
  GstCudaVisionMaskProperties mask;

  /* For the streaming thread. */
  CuvTracker tracker;
  GstCudaVisionReference images[CUV_N_ROLES];
  guint64 n_frames;
  GstCudaVisionReference next;      /* while `location` is pending */
  GstCudaVisionReference displaced; /* the image, while the pad overrides it */
  GstCudaVisionBadFrames bad_references;
  GstCudaVisionTimeline timeline;
  gboolean format_is_readable;
  GstCudaVisionFeatureAllocators feature_allocators;
  GstAllocator *flag_allocator;
  GstCudaVisionMotionNeeds needs;
  guint64 n_inputs;
  gboolean uses_features; /* the first frame had them */
  CuvFlow *flow;          /* for the local motion, with features */
  GstCudaVisionPixelQueue pixels;
};

/* Switches to the image from reference-location or set-reference, if there is a new one. With a
 * NULL `detector`, the image is opened but gets no features yet. */
gboolean gst_cuda_vision_homography_change_reference (
    GstCudaVisionHomography *self, const CuvDetectorSettings *detector, GError **error);

/* The same, but an image that is not valid leaves the last good one in use. */
gboolean gst_cuda_vision_homography_update_reference (
    GstCudaVisionHomography *self, const CuvDetectorSettings *detector, GError **error);

/* Makes the pad's frame that is nearest to `buffer` the reference. An image reference waits in
 * `displaced` until `pad` is NULL again. */
void gst_cuda_vision_homography_follow_pad (
    GstCudaVisionHomography *self, GstCudaVisionReferencePad *pad, GstBuffer *buffer);

/* Finds the features of the pad's frame. If that frame is damaged, the element's own frames pass on
 * with an invalid motion, and are not dropped. */
gboolean gst_cuda_vision_homography_prepare_pad_frame (
    GstCudaVisionHomography *self, const CuvDetectorSettings *detector, GError **error);
