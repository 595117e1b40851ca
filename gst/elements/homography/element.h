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

  /* Under the object lock. Without `pad`, `location` or `sample`, a frame is the reference. */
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
  GstCudaVisionReference displaced; /* by the pad */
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

/* Takes up an image that has been set. Without a detector, it is read but has no features yet. */
gboolean gst_cuda_vision_homography_change_reference (
    GstCudaVisionHomography *self, const CuvDetectorSettings *detector, GError **error);

/* The same, but an image that is not valid leaves the last good one in use. */
gboolean gst_cuda_vision_homography_update_reference (
    GstCudaVisionHomography *self, const CuvDetectorSettings *detector, GError **error);

/* Takes the frame of the pad that belongs to `buffer`. While there is a pad, an image is put aside.
 */
void gst_cuda_vision_homography_follow_pad (
    GstCudaVisionHomography *self, GstCudaVisionReferencePad *pad, GstBuffer *buffer);

/* A frame of the pad that cannot be used leaves the element's frames lost, and not dropped. */
gboolean gst_cuda_vision_homography_prepare_pad_frame (
    GstCudaVisionHomography *self, const CuvDetectorSettings *detector, GError **error);
