/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/stitch/properties.h"

#include "gst/common/properties.h"
#include "gst/core/turn-properties.h"

#define FIELD(member) offsetof (GstCudaVisionStitchProperties, member)

const GstCudaVisionStitchSettings gst_cuda_vision_stitch_defaults = {
  .calibrate = GST_CUDA_VISION_CALIBRATE_ONCE,
  .projection = GST_CUDA_VISION_CANVAS_AUTO,
  .blend = CUV_BLEND_MULTIBAND,
  .match_exposure = TRUE,
  .parallax = TRUE,
};

static const GEnumValue calibrations[] = {
  { GST_CUDA_VISION_CALIBRATE_ONCE, "Place each camera once", "once" },
  { GST_CUDA_VISION_CALIBRATE_CONTINUOUS, "Also place a camera again when it has moved",
      "continuous" },
  { GST_CUDA_VISION_CALIBRATE_OFF, "Use only the pads' properties and the rig file", "off" },
  { 0 },
};

static const GEnumValue projections[] = {
  { GST_CUDA_VISION_CANVAS_AUTO, "Perspective while the view is narrow enough", "auto" },
  { GST_CUDA_VISION_CANVAS_PERSPECTIVE, "A plane, on which lines stay straight", "perspective" },
  { GST_CUDA_VISION_CANVAS_CYLINDRICAL, "A cylinder, for wide views", "cylindrical" },
  { GST_CUDA_VISION_CANVAS_EQUIRECTANGULAR, "Longitude and latitude, for wide and tall views",
      "equirectangular" },
  { 0 },
};

static const GEnumValue fits[] = {
  { GST_CUDA_VISION_CANVAS_CONTAIN, "All that the cameras see, with a border around it",
      "contain" },
  { GST_CUDA_VISION_CANVAS_COVER, "The largest rectangle that the cameras fill", "cover" },
  { 0 },
};

static const GEnumValue blends[] = {
  { CUV_BLEND_MULTIBAND, "Blend detail over a few pixels, and brightness over many", "multiband" },
  { CUV_BLEND_FEATHER, "Blend everything along one ramp", "feather" },
  { CUV_BLEND_NONE, "Each pixel comes from one camera", "none" },
  { 0 },
};

CuvFramingSettings
gst_cuda_vision_stitch_settings_get_framing (const GstCudaVisionStitchSettings *settings)
{
  static const CuvViewProjection views[] = {
    [GST_CUDA_VISION_CANVAS_PERSPECTIVE] = CUV_VIEW_PERSPECTIVE,
    [GST_CUDA_VISION_CANVAS_CYLINDRICAL] = CUV_VIEW_CYLINDRICAL,
    [GST_CUDA_VISION_CANVAS_EQUIRECTANGULAR] = CUV_VIEW_EQUIRECTANGULAR,
  };

  return (CuvFramingSettings){ settings->projection != GST_CUDA_VISION_CANVAS_AUTO,
    views[settings->projection], settings->fit == GST_CUDA_VISION_CANVAS_COVER, settings->turn,
    settings->fov };
}

static void
install_view (GObjectClass *klass, gsize offset)
{
  gst_cuda_vision_field_install (klass, offset + FIELD (settings.fit),
      g_param_spec_enum ("fit", "Fit", "How much of the calibrated cameras' panorama is shown",
          gst_cuda_vision_register_enum ("GstCudaVisionCanvasFit", fits),
          GST_CUDA_VISION_CANVAS_CONTAIN, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, offset + FIELD (settings.fov),
      g_param_spec_double ("fov", "Field of view",
          "Degrees across the output, which then shows a virtual camera (0 = the whole panorama)",
          0, 360, 0, GST_CUDA_VISION_PARAM_CONTROLLABLE));
  gst_cuda_vision_turn_properties_install (klass, offset + FIELD (settings.turn));
}

void
gst_cuda_vision_stitch_properties_install (GObjectClass *klass, gsize offset)
{
  gst_cuda_vision_field_install (klass, offset + FIELD (settings.calibrate),
      g_param_spec_enum ("calibrate", "Calibrate",
          "Whether cameras without a matrix or quads are placed from the video itself",
          gst_cuda_vision_register_enum ("GstCudaVisionCalibrate", calibrations),
          (int) gst_cuda_vision_stitch_defaults.calibrate, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, offset + FIELD (settings.projection),
      g_param_spec_enum ("projection", "Projection",
          "The surface on which calibrated cameras are drawn",
          gst_cuda_vision_register_enum ("GstCudaVisionCanvasProjection", projections),
          (int) gst_cuda_vision_stitch_defaults.projection, GST_CUDA_VISION_PARAM_LIVE));
  install_view (klass, offset);
  gst_cuda_vision_field_install (klass, offset + FIELD (settings.parallax),
      g_param_spec_boolean ("parallax", "Parallax",
          "Align the overlaps locally, and lead the seams around what still differs",
          gst_cuda_vision_stitch_defaults.parallax, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, offset + FIELD (settings.blend),
      g_param_spec_enum ("blend", "Blend", "How neighbouring cameras are blended at a seam",
          gst_cuda_vision_register_enum ("GstCudaVisionBlend", blends),
          (int) gst_cuda_vision_stitch_defaults.blend, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, offset + FIELD (settings.match_exposure),
      g_param_spec_boolean ("match-exposure", "Match exposure",
          "Even out the cameras' brightness, colour and vignetting, smoothly over time",
          gst_cuda_vision_stitch_defaults.match_exposure, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, offset + FIELD (qos),
      g_param_spec_boolean ("qos", "QoS", "Skip output frames that a sink reports as late", FALSE,
          GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, offset + FIELD (location),
      g_param_spec_string ("location", "Location",
          "The rig file, which is read at the start if it exists, and written when a camera is "
          "placed",
          NULL, GST_CUDA_VISION_PARAM_READY));
}
