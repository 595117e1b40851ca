/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/homography/properties.h"

#include "gst/common/properties.h"

#define FIELD(member) (settings + offsetof (GstCudaVisionHomographySettings, member))

const GstCudaVisionHomographySettings gst_cuda_vision_homography_defaults = {
  .mode = CUV_TRACK_FIRST,
  .tracking = { CUV_MOTION_HOMOGRAPHY, .ratio = 0.8, .max_tilt = 85, .min_inliers = 10,
      .guess = TRUE },
  .refine = TRUE,
};

static const GEnumValue modes[] = {
  { CUV_TRACK_FIRST, "The first frame that has enough features", "first" },
  { CUV_TRACK_PREVIOUS, "The frame before, as cudastabilize needs it", "previous" },
  { 0 },
};

static const GEnumValue models[] = {
  { CUV_MOTION_TRANSLATION, "A shift", "translation" },
  { CUV_MOTION_SIMILARITY, "A shift, a rotation and a zoom", "similarity" },
  { CUV_MOTION_AFFINE, "Any map that keeps parallel lines parallel", "affine" },
  { CUV_MOTION_HOMOGRAPHY, "Any view of a plane, or any turn of the camera", "homography" },
  { 0 },
};

void
gst_cuda_vision_homography_properties_install (GObjectClass *klass, gsize settings, gsize location)
{
  const GstCudaVisionHomographySettings defaults = gst_cuda_vision_homography_defaults;
  const GParamFlags flags = GST_CUDA_VISION_PARAM_CONTROLLABLE;

  gst_cuda_vision_field_install (klass, location,
      g_param_spec_string ("reference-location", "Reference location",
          "An image file of any size to use as the reference, which overrides mode", NULL,
          GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, FIELD (mode),
      g_param_spec_enum ("mode", "Mode",
          "Which frame is the reference, unless reference-location, set-reference or the pad "
          "reference gives one",
          gst_cuda_vision_register_enum ("GstCudaVisionReferenceMode", modes), defaults.mode,
          GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, FIELD (tracking.motion),
      g_param_spec_enum ("model", "Model",
          "The most general motion to fit (a simpler one is given where the data does not "
          "determine it)",
          gst_cuda_vision_register_enum ("GstCudaVisionMotionModel", models),
          defaults.tracking.motion, flags));
  gst_cuda_vision_field_install (klass, FIELD (tracking.ratio),
      g_param_spec_double ("ratio", "Ratio",
          "Lowe's ratio test: a match's descriptor distance must be less than this fraction of the "
          "second nearest descriptor's",
          0.01, 1, defaults.tracking.ratio, flags));
  gst_cuda_vision_field_install (klass, FIELD (tracking.threshold),
      g_param_spec_double ("ransac-threshold", "RANSAC threshold",
          "The largest error of an inlier, in the reference's pixels (0 = automatic: 3 pixels of "
          "the frame or the reference, whichever is coarser)",
          0, 1000, defaults.tracking.threshold, flags));
  gst_cuda_vision_field_install (klass, FIELD (tracking.min_inliers),
      g_param_spec_int ("min-inliers", "Minimum inliers",
          "A result is valid only if this many matches, or this many patches, agree with it",
          CUV_MIN_MATCHES, CUV_MAX_FEATURES, defaults.tracking.min_inliers, flags));
  gst_cuda_vision_field_install (klass, FIELD (post_messages),
      g_param_spec_boolean ("post-messages", "Post messages",
          "Post an element message named cudahomography with the result of each frame",
          defaults.post_messages, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, FIELD (refine),
      g_param_spec_boolean ("refine", "Refine",
          "Refine and verify each result on the pixels, if the frame is in device memory",
          defaults.refine, flags));
  gst_cuda_vision_field_install (klass, FIELD (tracking.guess),
      g_param_spec_boolean ("track", "Track",
          "Also try the last valid result and no motion at all, so that a frame with few matches "
          "is still found (needs refine)",
          defaults.tracking.guess, flags));
  gst_cuda_vision_field_install (klass, FIELD (tracking.rigid),
      g_param_spec_boolean ("rigid", "Rigid",
          "The frame and the reference do not move against each other: pool the evidence of "
          "several "
          "frames, then hold the matrix until it is contradicted (no effect with mode=previous)",
          defaults.tracking.rigid, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, FIELD (tracking.max_tilt),
      g_param_spec_double ("max-tilt", "Maximum tilt",
          "The steepest viewing angle, in degrees, at which an image reference is sought while it "
          "is lost (0 = off; needs refine, and the model affine or homography)",
          0, 90, defaults.tracking.max_tilt, GST_CUDA_VISION_PARAM_LIVE));
}
