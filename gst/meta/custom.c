/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/custom.h"

#include <math.h>

#include "gst/common/compat.h"
#include "gst/common/format.h"

const char *const gst_cuda_vision_custom_meta_names[] = { GST_CUDA_VISION_FEATURES_META_NAME,
  GST_CUDA_VISION_HOMOGRAPHY_META_NAME, GST_CUDA_VISION_LENS_META_NAME,
  GST_CUDA_VISION_WARP_META_NAME };

GstCustomMeta *
gst_cuda_vision_arrays_meta_get_owner (const GstCudaVisionArraysMeta *arrays)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (arrays->buffer, arrays->name);

  return meta && gst_meta_compare_seqnum (&meta->meta, &arrays->meta) < 0 ? meta : NULL;
}

GstCudaVisionArraysMeta *
gst_cuda_vision_custom_meta_get_arrays (GstBuffer *buffer, GstCustomMeta *meta)
{
  const GType api = gst_meta_get_info (GST_CUDA_VISION_ARRAYS_META_NAME)->api;
  gpointer state = NULL;
  GstMeta *arrays;

  while ((arrays = gst_buffer_iterate_meta_filtered (buffer, &state, api))) {
    if (gst_cuda_vision_arrays_meta_get_owner ((GstCudaVisionArraysMeta *) arrays) == meta)
      break;
  }
  return (GstCudaVisionArraysMeta *) arrays;
}

static GstStructure *
replace_meta (GstBuffer *buffer, const char *name)
{
  GstCustomMeta *old = gst_buffer_get_custom_meta (buffer, name);
  GstCudaVisionArraysMeta *old_arrays =
      old ? gst_cuda_vision_custom_meta_get_arrays (buffer, old) : NULL;

  if (old)
    gst_buffer_remove_meta (buffer, &old->meta);
  if (old_arrays)
    gst_buffer_remove_meta (buffer, &old_arrays->meta);

  GstStructure *fields = gst_custom_meta_get_structure (gst_buffer_add_custom_meta (buffer, name));

  if (g_str_equal (name, GST_CUDA_VISION_FEATURES_META_NAME)
      || g_str_equal (name, GST_CUDA_VISION_HOMOGRAPHY_META_NAME)) {
    gst_buffer_add_meta (
        buffer, gst_meta_get_info (GST_CUDA_VISION_ARRAYS_META_NAME), (gpointer) name);
    if (GST_CUDA_VISION_HAVE_META_SERIALIZATION)
      gst_structure_set (fields, GST_CUDA_VISION_NO_TEXT_FIELD, GST_TYPE_OBJECT, NULL, NULL);
  }
  return fields;
}

GstStructure *
gst_cuda_vision_custom_meta_set (GstBuffer *dst, const char *name, const GstStructure *from)
{
  GstStructure *to = replace_meta (dst, name);

  for (int i = 0; i < gst_structure_n_fields (from); i++) {
    const char *field = gst_structure_nth_field_name (from, i);

    gst_structure_set_value (to, field, gst_structure_get_value (from, field));
  }
  return to;
}

static GstStructure *
record_visible_region (GstStructure *fields, GstBuffer *buffer, const GstVideoInfo *info)
{
  GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (info, buffer);

  gst_structure_set (fields, "picture-x", G_TYPE_INT, visible.x, "picture-y", G_TYPE_INT, visible.y,
      "picture-width", G_TYPE_INT, visible.w, "picture-height", G_TYPE_INT, visible.h, NULL);
  return fields;
}

GstStructure *
gst_cuda_vision_custom_meta_add (GstBuffer *buffer, const char *name, const GstVideoInfo *info)
{
  return record_visible_region (replace_meta (buffer, name), buffer, info);
}

void
gst_cuda_vision_custom_meta_record_corner (GstStructure *fields, GstBuffer *buffer)
{
  const GstVideoRectangle visible =
      gst_cuda_vision_format_get_visible_region (&(GstVideoInfo){ 0 }, buffer);

  if (!gst_structure_has_field (fields, "picture-x")) {
    gst_structure_set (
        fields, "picture-x", G_TYPE_INT, visible.x, "picture-y", G_TYPE_INT, visible.y, NULL);
  }
}

GstVideoRectangle
gst_cuda_vision_custom_meta_get_region (const GstStructure *fields, GstVideoRectangle visible)
{
  gst_structure_get_int (fields, "picture-x", &visible.x);
  gst_structure_get_int (fields, "picture-y", &visible.y);
  gst_structure_get_int (fields, "picture-width", &visible.w);
  gst_structure_get_int (fields, "picture-height", &visible.h);
  return visible;
}

/* An element that adds a crop meta changes the visible region without notifying other metas. */
static gboolean
is_stale (const GstStructure *fields, GstVideoRectangle visible)
{
  const GstVideoRectangle recorded = gst_cuda_vision_custom_meta_get_region (fields, visible);

  return recorded.x != visible.x || recorded.y != visible.y || recorded.w != visible.w
      || recorded.h != visible.h;
}

const GstStructure *
gst_cuda_vision_custom_meta_find (GstBuffer *buffer, const char *name, const GstVideoInfo *info)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, name);
  const GstStructure *fields = meta ? gst_custom_meta_get_structure (meta) : NULL;

  if (fields && info && is_stale (fields, gst_cuda_vision_format_get_visible_region (info, buffer)))
    return NULL;
  return fields;
}

void
gst_cuda_vision_custom_meta_copy_cropped (GstBuffer *dst, GstBuffer *src, const GstVideoInfo *info)
{
  for (guint i = 0; i < GST_CUDA_VISION_N_METAS; i++) {
    const GstStructure *fields =
        gst_cuda_vision_custom_meta_find (src, gst_cuda_vision_custom_meta_names[i], info);

    if (fields)
      record_visible_region (
          gst_cuda_vision_custom_meta_set (dst, gst_cuda_vision_custom_meta_names[i], fields), dst,
          info);
  }
}

GstBuffer *
gst_cuda_vision_custom_meta_peek_buffer (const GstStructure *fields, const char *name)
{
  const GValue *value = gst_structure_get_value (fields, name);

  return value && GST_VALUE_HOLDS_BUFFER (value) ? gst_value_get_buffer (value) : NULL;
}

void
gst_cuda_vision_custom_meta_set_doubles (
    GstStructure *fields, const char *name, const double *values, guint count)
{
  GValue array = G_VALUE_INIT;

  gst_value_array_init (&array, count);
  for (guint i = 0; i < count; i++) {
    /* g_value_init() would take longer than all the rest. */
    GValue number = { G_TYPE_DOUBLE };

    g_value_set_double (&number, values[i]);
    gst_value_array_append_and_take_value (&array, &number);
  }
  gst_structure_take_value (fields, name, &array);
}

gboolean
gst_cuda_vision_custom_meta_get_doubles (
    const GstStructure *fields, const char *name, double *values, guint count)
{
  const GValue *array = gst_structure_get_value (fields, name);

  if (!array || !GST_VALUE_HOLDS_ARRAY (array) || gst_value_array_get_size (array) != count)
    return FALSE;
  for (guint i = 0; i < count; i++) {
    const GValue *number = gst_value_array_get_value (array, i);

    if (!G_VALUE_HOLDS_DOUBLE (number) || !isfinite (g_value_get_double (number)))
      return FALSE;
    values[i] = g_value_get_double (number);
  }
  return TRUE;
}

void
gst_cuda_vision_custom_meta_set_mesh (GstStructure *fields, const CuvMesh *mesh)
{
  if (!mesh || !cuv_mesh_exists (mesh))
    return;

  g_autoptr (GstBuffer) buffer = gst_buffer_new_memdup (mesh, sizeof *mesh);

  gst_structure_set (fields, "mesh", GST_TYPE_BUFFER, buffer, NULL);
}

CuvMesh
gst_cuda_vision_custom_meta_get_mesh (const GstStructure *fields)
{
  GstBuffer *buffer = gst_cuda_vision_custom_meta_peek_buffer (fields, "mesh");
  CuvMesh mesh;

  return buffer && gst_buffer_extract (buffer, 0, &mesh, sizeof mesh) == sizeof mesh
          && cuv_mesh_is_valid (&mesh)
      ? mesh
      : (CuvMesh){ 0 };
}
