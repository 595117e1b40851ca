/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/region-choice.h"

#include "cuda/text/rectangles.h"
#include "gst/common/properties.h"

#define FIELD(member) offsetof (GstCudaVisionRegionChoice, member)
#define MAX_MARGIN 10

void
gst_cuda_vision_region_choice_install (GObjectClass *klass, gsize offset)
{
  gst_cuda_vision_field_install (klass, offset + FIELD (labels_text),
      g_param_spec_string ("roi-type", "Region type",
          "Take only the frame's regions with this label, or with one of several between commas "
          "(unset = all)",
          NULL, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, offset + FIELD (rectangles_text),
      g_param_spec_string ("regions", "Regions",
          "Fixed rectangles x,y,width,height in pixels or percent", NULL,
          GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, offset + FIELD (margin),
      g_param_spec_double ("margin", "Margin",
          "The share of its width and height by which each box grows on every side", 0, MAX_MARGIN,
          0, GST_CUDA_VISION_PARAM_CONTROLLABLE));
}

void
gst_cuda_vision_region_choice_clear (GstCudaVisionRegionChoice *self)
{
  g_clear_pointer (&self->labels_text, g_free);
  g_clear_pointer (&self->rectangles_text, g_free);
  g_clear_pointer (&self->labels, g_array_unref);
  g_clear_pointer (&self->rectangles, g_array_unref);
}

/* A label may contain a comma, so the whole text also counts as a label. */
static GArray *
parse_labels (const char *text)
{
  GArray *labels = g_array_new (FALSE, FALSE, sizeof (GQuark));
  g_auto (GStrv) parts = g_strsplit (text, ",", -1);

  for (char **part = parts; *part; part++) {
    if (*g_strstrip (*part))
      g_array_append_vals (labels, &(GQuark){ g_quark_from_string (*part) }, 1);
  }
  if (labels->len > 0)
    g_array_append_vals (labels, &(GQuark){ g_quark_from_string (text) }, 1);
  return labels;
}

/* Takes `array`. An empty one stands for an unset property. */
static void
replace_array (GArray **place, GArray *array)
{
  g_clear_pointer (place, g_array_unref);
  if (array->len > 0)
    *place = array;
  else
    g_array_unref (array);
}

void
gst_cuda_vision_region_choice_set (
    GstCudaVisionRegionChoice *self, gsize field, const GValue *value, GError **error)
{
  const char *text =
      G_VALUE_HOLDS_STRING (value) && g_value_get_string (value) ? g_value_get_string (value) : "";

  if (field == FIELD (labels_text))
    replace_array (&self->labels, parse_labels (text));
  if (field == FIELD (rectangles_text)) {
    GArray *rectangles = cuv_user_rects_parse (text, error);

    if (!rectangles)
      return;
    replace_array (&self->rectangles, rectangles);
  }
  gst_cuda_vision_field_set (self, field, value);
}

GstCudaVisionRegionChoice
gst_cuda_vision_region_choice_copy (const GstCudaVisionRegionChoice *self)
{
  return (GstCudaVisionRegionChoice){ self->margin, self->adds_rectangles,
    .labels = self->labels ? g_array_ref (self->labels) : NULL,
    .rectangles = self->rectangles ? g_array_ref (self->rectangles) : NULL };
}

static gboolean
has_label (const GArray *labels, GQuark label)
{
  for (guint i = 0; i < labels->len; i++) {
    if (g_array_index (labels, GQuark, i) == label)
      return TRUE;
  }
  return FALSE;
}

GArray *
gst_cuda_vision_region_choice_find (
    const GstCudaVisionRegionChoice *self, GstBuffer *buffer, GstVideoRectangle visible)
{
  GArray *regions = g_array_new (FALSE, FALSE, sizeof (GstCudaVisionRegion));

  for (guint i = 0; self->rectangles && i < self->rectangles->len; i++) {
    const CuvRect r = cuv_user_rect_get_pixels (
        &g_array_index (self->rectangles, CuvUserRect, i), (CuvSize){ visible.w, visible.h });
    const double x = r.x + visible.x, y = r.y + visible.y;
    const GstCudaVisionRegion region = { { x, y, x + r.width, y + r.height }, .id = (int) i };

    g_array_append_val (regions, region);
  }

  guint kept = regions->len;

  if (self->labels || !self->rectangles || self->adds_rectangles)
    gst_cuda_vision_regions_collect (buffer, regions);
  for (guint i = kept; i < regions->len; i++) {
    GstCudaVisionRegion *all = (GstCudaVisionRegion *) regions->data;

    if (!self->labels || has_label (self->labels, all[i].label))
      all[kept++] = all[i];
  }
  return g_array_set_size (regions, kept);
}
