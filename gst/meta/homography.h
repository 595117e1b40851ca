/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCudaVisionHomographyMeta, a GstCustomMeta. docs/metas.md describes its fields. */
#pragma once

#include "cuda/geometry/geometry.h"
#include "cuda/geometry/mesh.h"
#include "cuda/motion/homography/params.h"
#include "gst/cudavision/cudavision.h"
#include "gst/meta/custom.h"

/* The meta's fields. The matrix maps this frame's visible region to the reference, with pixel
 * centres at integers. */
typedef struct {
  CuvHomographyResult result;
  CuvSize reference;
  int reference_par_n, reference_par_d; /* its pixel aspect ratio, or 0/0 if that is not known */
  GstCudaVisionReferenceKind kind;
  GstBuffer *inlier_flags; /* one byte per keypoint of the features meta, or NULL */
  GstBuffer *local_motion; /* a CuvLocalMotion in system memory, or NULL */

  /* With mode=previous: the frame was not registered, but has too little texture to count as a
   * cut. The next frame is matched to the last good one. */
  gboolean is_weak;
  guint64 sequence; /* counts the frames that were registered, from 1; 0 if not known */

  /* From cudastabilize, as in CuvCorrection. */
  CuvMesh mesh;
  CuvSize bars;
} GstCudaVisionRegistration;

/* Whether the frame is lost and begins a new shot. */
gboolean gst_cuda_vision_registration_is_cut (const GstCudaVisionRegistration *registration);

/* Adds the meta to a writable buffer, in place of any earlier one. The meta takes its own
 * references to `inlier_flags` and `local_motion`. */
void gst_cuda_vision_homography_meta_set (
    GstBuffer *buffer, const GstVideoInfo *info, const GstCudaVisionRegistration *registration);

/* Reads the meta. Returns FALSE if it is absent, has no "valid" field, or was made for another
 * visible region. `info` is NULL if the buffer is not known to be video.
 *
 * The matrix is finite and invertible if the result is valid, and the identity otherwise. If the
 * meta gives no reference size, that of the visible region is used when `info` is given.
 * `inlier_flags` and `local_motion` belong to the meta. */
gboolean gst_cuda_vision_homography_meta_get (
    GstBuffer *buffer, const GstVideoInfo *info, GstCudaVisionRegistration *registration);

/* Sets the fields that the meta and the bus message share: all that cudahomography finds, except
 * the two buffers. */
void gst_cuda_vision_homography_meta_fill (
    GstStructure *fields, const GstCudaVisionRegistration *registration);

/* Removes the inlier flags from a writable buffer. Call it when the buffer gets new keypoints,
 * since the flags refer to the old ones. */
void gst_cuda_vision_homography_meta_forget_inliers (GstBuffer *buffer);
