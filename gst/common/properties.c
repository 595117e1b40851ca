/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/properties.h"

#define FIELD_QUARK g_quark_from_static_string ("gst-cuda-vision-field")

void
gst_cuda_vision_field_install (GObjectClass *klass, gsize field, GParamSpec *pspec)
{
  guint n_installed;

  g_free (g_object_class_list_properties (klass, &n_installed));
  g_param_spec_set_qdata (pspec, FIELD_QUARK, GSIZE_TO_POINTER (field));
  g_object_class_install_property (klass, n_installed + 1, pspec);
}

gsize
gst_cuda_vision_field_from_pspec (GParamSpec *pspec)
{
  return GPOINTER_TO_SIZE (g_param_spec_get_qdata (pspec, FIELD_QUARK));
}

void
gst_cuda_vision_field_set (gpointer structure, gsize field, const GValue *value)
{
  gpointer member = G_STRUCT_MEMBER_P (structure, field);

  if (G_VALUE_HOLDS_BOOLEAN (value)) {
    *(gboolean *) member = g_value_get_boolean (value);
  } else if (G_VALUE_HOLDS_INT (value)) {
    *(int *) member = g_value_get_int (value);
  } else if (G_VALUE_HOLDS_UINT (value)) {
    *(guint *) member = g_value_get_uint (value);
  } else if (G_VALUE_HOLDS_UINT64 (value)) {
    *(guint64 *) member = g_value_get_uint64 (value);
  } else if (G_VALUE_HOLDS_ENUM (value)) {
    *(int *) member = g_value_get_enum (value);
  } else if (G_VALUE_HOLDS_DOUBLE (value)) {
    *(double *) member = g_value_get_double (value);
  } else {
    g_free (*(char **) member);
    *(char **) member = g_value_dup_string (value);
  }
}

void
gst_cuda_vision_field_get (gconstpointer structure, gsize field, GValue *value)
{
  gconstpointer member = (const char *) structure + field;

  if (G_VALUE_HOLDS_BOOLEAN (value))
    g_value_set_boolean (value, *(const gboolean *) member);
  else if (G_VALUE_HOLDS_INT (value))
    g_value_set_int (value, *(const int *) member);
  else if (G_VALUE_HOLDS_UINT (value))
    g_value_set_uint (value, *(const guint *) member);
  else if (G_VALUE_HOLDS_UINT64 (value))
    g_value_set_uint64 (value, *(const guint64 *) member);
  else if (G_VALUE_HOLDS_ENUM (value))
    g_value_set_enum (value, *(const int *) member);
  else if (G_VALUE_HOLDS_DOUBLE (value))
    g_value_set_double (value, *(const double *) member);
  else
    g_value_set_string (value, *(char *const *) member);
}

void
gst_cuda_vision_field_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  gst_cuda_vision_field_set (object, gst_cuda_vision_field_from_pspec (pspec), value);
  GST_OBJECT_UNLOCK (object);
}

void
gst_cuda_vision_field_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GST_OBJECT_LOCK (object);
  gst_cuda_vision_field_get (object, gst_cuda_vision_field_from_pspec (pspec), value);
  GST_OBJECT_UNLOCK (object);
}
