/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The flags, enum types and storage of properties. See gst/core/live.h for invalid values. */
#pragma once

#include <gst/gst.h>

/* For properties that the element reads when it starts. */
#define GST_CUDA_VISION_PARAM_READY \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)

/* For properties that the element reads once for each frame. */
#define GST_CUDA_VISION_PARAM_LIVE \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)
#define GST_CUDA_VISION_PARAM_CONTROLLABLE (GST_CUDA_VISION_PARAM_LIVE | GST_PARAM_CONTROLLABLE)

/* Installs a property that is stored at the offset `field` of a struct. The member there must have
 * the property's C type: gboolean (not bool), int, guint, guint64, an enum, double or an owned
 * string.
 * Properties get their IDs, and so their place in the manual, in the order of these calls. */
void gst_cuda_vision_field_install (GObjectClass *klass, gsize field, GParamSpec *pspec);
gsize gst_cuda_vision_field_from_pspec (GParamSpec *pspec);

/* These copy a value to or from the member at that offset. They take no lock. */
void gst_cuda_vision_field_set (gpointer structure, gsize field, const GValue *value);
void gst_cuda_vision_field_get (gconstpointer structure, gsize field, GValue *value);

/* GObjectClass functions for offsets into the instance. They take the object lock. */
void gst_cuda_vision_field_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec);
void gst_cuda_vision_field_get_property (
    GObject *object, guint id, GValue *value, GParamSpec *pspec);

/* Returns the enum type of a property, which the first call registers. Call it from class_init. */
static inline GType
gst_cuda_vision_register_enum (const char *name, const GEnumValue *values)
{
  GType type = g_type_from_name (name);

  if (!type)
    type = g_enum_register_static (name, values);
  gst_type_mark_as_plugin_api (type, 0);
  return type;
}
