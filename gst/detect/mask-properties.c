/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/detect/mask-properties.h"

#include "cuda/text/rectangles.h"
#include "gst/common/properties.h"

#define FIELD(member) (offset + offsetof (GstCudaVisionMaskProperties, member))

void
gst_cuda_vision_mask_properties_install (GObjectClass *klass, gsize offset)
{
  gst_cuda_vision_field_install (klass, FIELD (exclude_text),
      g_param_spec_string ("exclude", "Exclude",
          "Rectangles to ignore, each as x,y,width,height in pixels or percent", NULL,
          GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, FIELD (location.path.value),
      g_param_spec_string ("mask-location", "Mask location",
          "An image file, scaled to the frame, whose black parts are ignored", NULL,
          GST_CUDA_VISION_PARAM_LIVE));
}

static void
clear_exclude (GstCudaVisionMaskProperties *self)
{
  g_clear_pointer (&self->exclude, g_array_unref);
  g_clear_pointer (&self->exclude_text, g_free);
}

void
gst_cuda_vision_mask_properties_clear (GstCudaVisionMaskProperties *self)
{
  clear_exclude (self);
  g_clear_pointer (&self->location.path.value, g_free);
}

static void
set_exclude (GstCudaVisionMaskProperties *self, const char *text, GError **error)
{
  g_autoptr (GArray) rectangles = cuv_user_rects_parse (text ? text : "", error);

  if (!rectangles)
    return;
  clear_exclude (self);
  if (rectangles->len > 0) {
    self->exclude = g_steal_pointer (&rectangles);
    self->exclude_text = g_strdup (text);
  }
}

gboolean
gst_cuda_vision_mask_properties_set (
    GstCudaVisionMaskProperties *self, gconstpointer place, const GValue *value, GError **error)
{
  if (place == &self->exclude_text)
    set_exclude (self, g_value_get_string (value), error);
  else if (place == &self->location.path.value)
    gst_cuda_vision_live_path_set (&self->location.path, g_value_get_string (value));
  else
    return FALSE;
  return TRUE;
}

GArray *
gst_cuda_vision_mask_properties_get_exclude (const GstCudaVisionMaskProperties *self)
{
  return self->exclude ? g_array_ref (self->exclude) : NULL;
}
