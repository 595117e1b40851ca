/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/common/properties.h"

#include "gst/common/report.h"

GType
gst_cuda_vision_register_enum (const char *name, const GEnumValue *values)
{
  GType type = g_enum_register_static (name, values);

  gst_type_mark_as_plugin_api (type, 0);
  return type;
}

void
gst_cuda_vision_bad_settings_init (GstCudaVisionBadSettings *self, GstObject *owner)
{
  self->owner = owner;
  self->messages = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
}

void
gst_cuda_vision_bad_settings_finalize (GstCudaVisionBadSettings *self)
{
  g_hash_table_unref (self->messages);
}

static gboolean
is_playing (GstObject *owner)
{
  g_autoptr (GstObject) element =
      GST_IS_PAD (owner) ? gst_object_get_parent (owner) : gst_object_ref (owner);

  if (!element)
    return FALSE;

  GST_OBJECT_LOCK (element);
  const GstState state = GST_STATE (element);
  GST_OBJECT_UNLOCK (element);
  return state == GST_STATE_PLAYING;
}

void
gst_cuda_vision_bad_settings_report_property (
    GstCudaVisionBadSettings *self, const GParamSpec *pspec, const GError *cause)
{
  g_autofree char *message =
      cause ? g_strdup_printf ("Invalid %s: %s", pspec->name, cause->message) : NULL;
  const gboolean plays = cause && is_playing (self->owner);

  GST_OBJECT_LOCK (self->owner);
  if (!message)
    g_hash_table_remove (self->messages, pspec->name);
  else if (!self->has_streamed && !plays)
    g_hash_table_insert (self->messages, (gpointer) pspec->name, g_steal_pointer (&message));
  GST_OBJECT_UNLOCK (self->owner);

  if (message) {
    gst_cuda_vision_report_warning (self->owner, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "%s. The last good value stays", message);
  }
}

gboolean
gst_cuda_vision_bad_settings_check (
    GstCudaVisionBadSettings *self, gboolean streaming, GError **error)
{
  GHashTableIter iter;
  gpointer message;

  GST_OBJECT_LOCK (self->owner);
  g_hash_table_iter_init (&iter, self->messages);

  gboolean ok = !g_hash_table_iter_next (&iter, NULL, &message);

  if (!ok)
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, message);
  self->has_streamed = ok && streaming;
  GST_OBJECT_UNLOCK (self->owner);
  return ok;
}

void
gst_cuda_vision_bad_settings_stop (GstCudaVisionBadSettings *self)
{
  GST_OBJECT_LOCK (self->owner);
  self->has_streamed = FALSE;
  GST_OBJECT_UNLOCK (self->owner);
}
