/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/warp/properties.h"

#include "gst/common/properties.h"

#define MAX_COORDINATE 1e9
#define UNKNOWN_COORDINATE (-MAX_COORDINATE)

#define FIELD(member) offsetof (GstCudaVisionWarpProperties, member)
#define SRC_QUAD FIELD (placement_props.quad_text[CUV_SIDE_SRC])
#define DST_QUAD FIELD (placement_props.quad_text[CUV_SIDE_DST])

/* The coordinates of the corners are not stored, so they have 16 offsets past the end. */
#define FIRST_COORDINATE sizeof (GstCudaVisionWarpProperties)

static const GEnumValue losses[] = {
  { GST_CUDA_VISION_ON_LOST_HOLD, "Use the last valid matrix, or else the identity", "hold" },
  { GST_CUDA_VISION_ON_LOST_IDENTITY, "Use the identity", "identity" },
  { GST_CUDA_VISION_ON_LOST_DROP, "Drop the frame", "drop" },
  { 0 },
};

static void
set_visible_point (GstCudaVisionWarpProperties *self, const char *text, GError **error)
{
  CuvPlacement *placement = &self->settings.placement;
  gboolean is_set = text && *text;

  if (is_set && !cuv_user_point_parse (&placement->visible_point, text, error))
    return;
  placement->has_visible_point = is_set;
  g_free (self->visible_point_text);
  self->visible_point_text = is_set ? g_strdup (text) : NULL;
}

/* Corners are set one by one, so the quad may be invalid for a moment. Each frame checks it. */
static void
set_coordinate (GstCudaVisionWarpProperties *self, guint coordinate, double pixels)
{
  guint side = coordinate / CUV_QUAD_VALUES;
  guint index = coordinate % CUV_QUAD_VALUES;

  if (pixels != UNKNOWN_COORDINATE) {
    gst_cuda_vision_placement_properties_set_coordinate (
        &self->placement_props, &self->settings.placement, side, index, pixels);
  }
}

/* Before the first frame, there is no size to turn a percentage into pixels. */
static double
get_coordinate (const GstCudaVisionWarpProperties *self, guint coordinate)
{
  guint side = coordinate / CUV_QUAD_VALUES;
  guint index = coordinate % CUV_QUAD_VALUES;
  const CuvUserQuad *quad = &self->settings.placement.quad[side];

  if (quad->percent[index] && self->placement_props.sizes[side].width == 0)
    return UNKNOWN_COORDINATE;
  return cuv_user_quad_get_pixels (quad, index, self->placement_props.sizes[side]);
}

void
gst_cuda_vision_warp_properties_set (
    GstCudaVisionWarpProperties *self, gsize field, const GValue *value, GError **error)
{
  GstCudaVisionPlacementProperties *props = &self->placement_props;
  CuvPlacement *placement = &self->settings.placement;

  if (field >= FIRST_COORDINATE) {
    set_coordinate (self, field - FIRST_COORDINATE, g_value_get_double (value));
  } else if (field == FIELD (placement_props.matrix_text)) {
    gst_cuda_vision_placement_properties_set_matrix (
        props, placement, g_value_get_string (value), error);
  } else if (field == SRC_QUAD || field == DST_QUAD) {
    gst_cuda_vision_placement_properties_set_quad (props, placement,
        field == SRC_QUAD ? CUV_SIDE_SRC : CUV_SIDE_DST, g_value_get_string (value), error);
  } else if (field == FIELD (visible_point_text)) {
    set_visible_point (self, g_value_get_string (value), error);
  } else if (field != FIELD (settings.direction)
      || gst_cuda_vision_check_direction (value, error)) {
    gst_cuda_vision_field_set (self, field, value);
  }
}

void
gst_cuda_vision_warp_properties_get (
    const GstCudaVisionWarpProperties *self, gsize field, GValue *value)
{
  if (field >= FIRST_COORDINATE)
    g_value_set_double (value, get_coordinate (self, field - FIRST_COORDINATE));
  else
    gst_cuda_vision_field_get (self, field, value);
}

static void
install_coordinates (GObjectClass *klass)
{
  static const char *const corners[] = { "top-left", "top-right", "bottom-right", "bottom-left" };

  for (guint i = 0; i < 2 * CUV_QUAD_VALUES; i++) {
    const char *side = i < CUV_QUAD_VALUES ? "src" : "dst";
    const char *corner = corners[i / 2 % 4], *axis = i % 2 == 0 ? "x" : "y";
    g_autofree char *name = g_strjoin ("-", side, corner, axis, NULL);
    g_autofree char *blurb = g_strdup_printf (
        "The %s of the %s corner of %s-quad in pixels, for animation (-1e9 = as in the quad)", axis,
        corner, side);

    gst_cuda_vision_field_install (klass, FIRST_COORDINATE + i,
        g_param_spec_double (name, name, blurb, -MAX_COORDINATE, MAX_COORDINATE, UNKNOWN_COORDINATE,
            GST_CUDA_VISION_PARAM_CONTROLLABLE & ~G_PARAM_STATIC_STRINGS));
  }
}

void
gst_cuda_vision_warp_properties_install (GObjectClass *klass)
{
  gst_cuda_vision_placement_properties_install (klass, FIELD (placement_props));
  gst_cuda_vision_field_install (klass, FIELD (settings.placement.inverse),
      g_param_spec_boolean ("inverse", "Inverse",
          "The matrix maps output to input (no effect on the quads)", FALSE,
          GST_CUDA_VISION_PARAM_CONTROLLABLE));
  gst_cuda_vision_sampling_properties_install (klass, FIELD (settings.params));
  gst_cuda_vision_field_install (klass, FIELD (settings.use_meta),
      g_param_spec_boolean ("use-meta", "Use meta",
          "Warp each frame onto the reference of its homography meta, before the matrix or quads "
          "apply",
          FALSE, GST_CUDA_VISION_PARAM_CONTROLLABLE));
  gst_cuda_vision_field_install (klass, FIELD (settings.on_lost),
      g_param_spec_enum ("on-lost", "On lost",
          "What use-meta does with a frame that has no valid homography",
          gst_cuda_vision_register_enum ("GstCudaVisionOnLost", losses),
          GST_CUDA_VISION_ON_LOST_HOLD, GST_CUDA_VISION_PARAM_CONTROLLABLE));
  gst_cuda_vision_field_install (
      klass, FIELD (settings.placement.fit), gst_cuda_vision_new_fit_spec ());
  gst_cuda_vision_field_install (klass, FIELD (settings.placement.clip),
      g_param_spec_boolean ("clip", "Clip",
          "Give the border colour to everything outside src-quad, in every border mode (no effect "
          "with matrix)",
          FALSE, GST_CUDA_VISION_PARAM_CONTROLLABLE));
  gst_cuda_vision_field_install (klass, FIELD (visible_point_text),
      g_param_spec_string ("visible-point", "Visible point",
          "A point x,y of the input, in pixels or percent, whose side of the horizon is shown "
          "(unset = the element chooses)",
          NULL, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, FIELD (settings.direction),
      gst_cuda_vision_new_direction_spec (GST_VIDEO_ORIENTATION_IDENTITY));
  install_coordinates (klass);
}

void
gst_cuda_vision_warp_properties_init (GstCudaVisionWarpProperties *self)
{
  self->settings = (GstCudaVisionWarpSettings){
    .placement.quad = { cuv_whole_frame, cuv_whole_frame },
    .params = GST_CUDA_VISION_DEFAULT_SAMPLING,
  };
}

void
gst_cuda_vision_warp_properties_clear (GstCudaVisionWarpProperties *self)
{
  gst_cuda_vision_placement_properties_clear (&self->placement_props);
  g_free (self->visible_point_text);
}
