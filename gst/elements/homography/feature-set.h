/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A feature set is what matching needs of one image: its features on the session's device, the
 * settings that found them, and the image's size and lens. It holds references to its arrays. */
#pragma once

#include "cuda/geometry/lens.h"
#include "gst/core/port.h"
#include "gst/core/scope.h"
#include "gst/detect/detector.h"

/* It starts as zeros. */
typedef struct {
  GstCudaVisionFeatures features;
  CuvDetectorSettings settings;
  /* What the descriptors are, such as "surf" or "root sift". It is empty if that is not known. */
  char kind[32];
  CuvSize size;
  int par_n, par_d;
  CuvLens lens; /* if there is one, the keypoints are undistorted */
} GstCudaVisionFeatureSet;

/* For features that are copied to the device, or undistorted. It starts as zeros. */
typedef struct {
  GstAllocator *keypoints, *descriptors, *ideal_keypoints;
} GstCudaVisionFeatureAllocators;

void gst_cuda_vision_feature_set_clear (GstCudaVisionFeatureSet *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCudaVisionFeatureSet, gst_cuda_vision_feature_set_clear)
void gst_cuda_vision_feature_allocators_clear (GstCudaVisionFeatureAllocators *allocators);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (
    GstCudaVisionFeatureAllocators, gst_cuda_vision_feature_allocators_clear)

/* Sets the size and the pixel aspect ratio to those of the buffer's visible region. */
void gst_cuda_vision_feature_set_read_size (
    GstCudaVisionFeatureSet *set, const GstVideoInfo *info, GstBuffer *buffer);

static inline float
gst_cuda_vision_feature_set_get_aspect (const GstCudaVisionFeatureSet *set)
{
  return (float) set->par_n / (float) set->par_d;
}

/* Sets `kind` from the fields of a features meta, even if this build lacks its detector. */
void gst_cuda_vision_feature_set_read_kind (
    GstCudaVisionFeatureSet *set, const GstStructure *fields);

/* Fails if the descriptors of the two sets differ in size or kind. An unknown kind equals any. */
gboolean gst_cuda_vision_feature_set_check_comparable (
    const GstCudaVisionFeatureSet *frame, const GstCudaVisionFeatureSet *reference, GError **error);

/* Fills the features, settings and kind of an empty set from what gst_cuda_vision_features_get()
 * gave. The caller clears the set, after a failure too. */
gboolean gst_cuda_vision_feature_set_import (GstCudaVisionFeatureSet *set,
    GstCudaVisionSession *session, GstCudaVisionFeatureAllocators *allocators,
    const GstCudaVisionFeatures *features, const GstStructure *fields, GError **error);

/* Reads the buffer's lens, if it has one, and gives the set an undistorted copy of its keypoints.
 */
gboolean gst_cuda_vision_feature_set_read_lens (GstCudaVisionFeatureSet *set,
    GstCudaVisionPort *port, GstCudaVisionFeatureAllocators *allocators, GstBuffer *buffer,
    GError **error);

/* Opens the arrays for reading. */
CuvFeatures gst_cuda_vision_feature_set_open (
    const GstCudaVisionFeatureSet *set, GstCudaVisionScope *scope);
