/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/sampling-properties.h"

#include "cuda/common/error.h"
#include "cuda/geometry/fit.h"
#include "gst/common/properties.h"

#define FIELD(member) offsetof (CuvWarpParams, member)

static const GEnumValue interpolations[] = {
  { CUV_INTERPOLATION_NEAREST, "The nearest pixel", "nearest" },
  { CUV_INTERPOLATION_LINEAR, "Bilinear", "linear" },
  { CUV_INTERPOLATION_CUBIC, "Bicubic (Catmull-Rom)", "cubic" },
  { CUV_INTERPOLATION_AREA, "The mean of each output pixel's footprint, against aliasing", "area" },
  { CUV_INTERPOLATION_AUTO, "Bilinear, and antialiased where the picture shrinks by more than 1.5",
      "auto" },
  { 0 },
};

static const GEnumValue borders[] = {
  { CUV_BORDER_CONSTANT, "The border colour", "constant" },
  { CUV_BORDER_REPLICATE, "Repeat the edge: aaa|abc|ccc", "replicate" },
  { CUV_BORDER_REFLECT, "Mirror, with the edge twice: cba|abc|cba", "reflect" },
  { CUV_BORDER_REFLECT101, "Mirror, with the edge once: bcb|abc|bab", "reflect101" },
  { CUV_BORDER_WRAP, "Tile: abc|abc|abc", "wrap" },
  { 0 },
};

static const GEnumValue fits[] = {
  { CUV_FIT_STRETCH, "Fill the output, whatever that does to the shape", "stretch" },
  { CUV_FIT_CONTAIN, "Show the whole input, between bars of the border colour", "contain" },
  { CUV_FIT_COVER, "Fill the output, and crop the rest", "cover" },
  { 0 },
};

void
gst_cuda_vision_sampling_properties_install (GObjectClass *klass, gsize offset)
{
  const CuvWarpParams defaults = GST_CUDA_VISION_DEFAULT_SAMPLING;

  gst_cuda_vision_field_install (klass, offset + FIELD (interpolation),
      g_param_spec_enum ("interpolation", "Interpolation",
          "How the input is sampled between its pixels",
          gst_cuda_vision_register_enum ("GstCudaVisionInterpolation", interpolations),
          (int) defaults.interpolation, GST_CUDA_VISION_PARAM_CONTROLLABLE));
  gst_cuda_vision_field_install (klass, offset + FIELD (border),
      g_param_spec_enum ("border-mode", "Border mode",
          "What fills the parts of the output that lie outside the input",
          gst_cuda_vision_register_enum ("GstCudaVisionBorderMode", borders), (int) defaults.border,
          GST_CUDA_VISION_PARAM_CONTROLLABLE));
  gst_cuda_vision_field_install (klass, offset + FIELD (border_argb),
      g_param_spec_uint ("border-color", "Border colour",
          "The colour of a constant border and of everything beyond the horizon, as 0xAARRGGBB", 0,
          G_MAXUINT32, defaults.border_argb, GST_CUDA_VISION_PARAM_CONTROLLABLE));
}

GParamSpec *
gst_cuda_vision_new_fit_spec (void)
{
  return g_param_spec_enum ("fit", "Fit",
      "How the input, or the rectangle that src-quad shows, goes into an output of another "
      "shape (no effect with dst-quad or matrix)",
      gst_cuda_vision_register_enum ("GstCudaVisionFit", fits), CUV_FIT_STRETCH,
      GST_CUDA_VISION_PARAM_CONTROLLABLE);
}

GParamSpec *
gst_cuda_vision_new_direction_spec (GstVideoOrientationMethod default_value)
{
  return g_param_spec_enum ("video-direction", "Video direction",
      "How to turn or flip the input before the matrix or quads apply (auto = by the orientation "
      "tag)",
      GST_TYPE_VIDEO_ORIENTATION_METHOD, (int) default_value, GST_CUDA_VISION_PARAM_CONTROLLABLE);
}

gboolean
gst_cuda_vision_check_direction (const GValue *value, GError **error)
{
  if (g_value_get_enum (value) != GST_VIDEO_ORIENTATION_CUSTOM)
    return TRUE;
  g_set_error_literal (error, CUV_ERROR, CUV_ERROR_INVALID,
      "\"custom\" is not a direction. Set matrix for any other turn");
  return FALSE;
}
