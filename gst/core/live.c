/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/live.h"

#include "cuda/common/error.h"
#include "gst/common/report.h"

/* The key in `errors` for an error of the publish function. No property has this name. */
#define CONFLICT_KEY ""

/* Set once, by the first class that has a publish function. */
static GParamSpec *probe;
static GObjectClass *parent_class;
static GQuark live_quark;

static _Thread_local gboolean awaits_probe;

void
gst_cuda_vision_live_init (GstCudaVisionLive *self, GstObject *owner)
{
  self->owner = owner;
  self->errors = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
}

void
gst_cuda_vision_live_clear (GstCudaVisionLive *self)
{
  g_hash_table_unref (self->errors);
}

gboolean
gst_cuda_vision_live_is_running (GstCudaVisionLive *self)
{
  g_autoptr (GstElement) element = gst_cuda_vision_report_get_element (self->owner);

  GST_OBJECT_LOCK (self->owner);
  gboolean is_running = self->has_streamed;
  GST_OBJECT_UNLOCK (self->owner);

  if (element) {
    GST_OBJECT_LOCK (element);
    is_running |= GST_STATE (element) == GST_STATE_PLAYING;
    GST_OBJECT_UNLOCK (element);
  }
  return is_running;
}

void
gst_cuda_vision_live_warn (GstCudaVisionLive *self, const char *outcome, const char *message)
{
  gst_cuda_vision_report_warning (
      self->owner, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, "%s. %s", message, outcome);
}

gboolean
gst_cuda_vision_live_must_fail (GstCudaVisionLive *self, const GError *cause, GError **error)
{
  if (self->has_streamed && !g_error_matches (cause, CUV_ERROR, CUV_ERROR_INTERRUPTED))
    return FALSE;
  g_propagate_error (error, g_error_copy (cause));
  return TRUE;
}

static void
warn_or_record (GstCudaVisionLive *self, const char *key, const char *message)
{
  if (gst_cuda_vision_live_is_running (self)) {
    gst_cuda_vision_live_warn (self, GST_CUDA_VISION_VALUE_STAYS, message);
    return;
  }
  GST_OBJECT_LOCK (self->owner);
  g_hash_table_insert (self->errors, (gpointer) key, g_strdup (message));
  GST_OBJECT_UNLOCK (self->owner);
}

void
gst_cuda_vision_live_begin_set (GstCudaVisionLive *self)
{
  GST_OBJECT_LOCK (self->owner);
  self->n_sets++;
}

void
gst_cuda_vision_live_end_set (GstCudaVisionLive *self, const GParamSpec *pspec, const GError *cause)
{
  if (!cause)
    g_hash_table_remove (self->errors, pspec->name);
  GST_OBJECT_UNLOCK (self->owner);

  if (cause) {
    g_autofree char *message = g_strdup_printf ("Invalid %s: %s", pspec->name, cause->message);

    warn_or_record (self, pspec->name, message);
  }
}

gboolean
gst_cuda_vision_live_check (GstCudaVisionLive *self, GError **error)
{
  GHashTableIter iter;
  gpointer message;

  GST_OBJECT_LOCK (self->owner);
  g_hash_table_iter_init (&iter, self->errors);
  const gboolean ok = !g_hash_table_iter_next (&iter, NULL, &message);
  if (!ok)
    g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS, message);
  GST_OBJECT_UNLOCK (self->owner);
  return ok;
}

void
gst_cuda_vision_live_note_frame (GstCudaVisionLive *self)
{
  if (self->has_streamed)
    return;
  GST_OBJECT_LOCK (self->owner);
  self->has_streamed = TRUE;
  GST_OBJECT_UNLOCK (self->owner);
}

void
gst_cuda_vision_live_stop (GstCudaVisionLive *self)
{
  GST_OBJECT_LOCK (self->owner);
  self->has_streamed = self->has_conflict = FALSE;
  GST_OBJECT_UNLOCK (self->owner);
}

/* GObject dispatches notifications after the last property of a g_object_set(), but another thread
 * may have begun its next call by then. Notifications are frozen while any such call lasts. So we
 * notify a dummy property, `probe`, and see whether it is dispatched at once. If not, it is
 * dispatched when that call ends, and we try again. */
static gboolean
probe_arrives (GstObject *owner)
{
  const gboolean was_awaiting = awaits_probe;

  awaits_probe = TRUE;
  g_object_notify_by_pspec (G_OBJECT (owner), probe);

  const gboolean has_arrived = !awaits_probe;

  awaits_probe = was_awaiting;
  return has_arrived;
}

static void
publish_if_idle (GstCudaVisionLive *self)
{
  g_autoptr (GError) error = NULL;
  gboolean is_new_conflict = FALSE;

  GST_OBJECT_LOCK (self->owner);
  const guint64 n_sets = self->n_sets;
  GST_OBJECT_UNLOCK (self->owner);

  if (!probe_arrives (self->owner))
    return;

  GST_OBJECT_LOCK (self->owner);
  if (self->n_sets == n_sets) {
    self->publish (self->owner, &error);
    if (!error)
      g_hash_table_remove (self->errors, CONFLICT_KEY);
    is_new_conflict = error && !self->has_conflict;
    self->has_conflict = error != NULL;
  }
  GST_OBJECT_UNLOCK (self->owner);

  /* A running element warns once. Otherwise the error has to describe the latest values. */
  if (is_new_conflict || (error && !gst_cuda_vision_live_is_running (self)))
    warn_or_record (self, CONFLICT_KEY, error->message);
}

static void
dispatch_properties_changed (GObject *object, guint n_pspecs, GParamSpec **pspecs)
{
  guint n_real = 0;

  for (guint i = 0; i < n_pspecs; i++) {
    if (pspecs[i] != probe)
      pspecs[n_real++] = pspecs[i];
  }
  if (awaits_probe && n_real == 0) {
    awaits_probe = FALSE;
    return;
  }
  publish_if_idle (g_object_get_qdata (object, live_quark));
  parent_class->dispatch_properties_changed (object, n_real, pspecs);
}

void
gst_cuda_vision_live_class_init (GObjectClass *klass)
{
  /* GObject initialises one class at a time. No class between GstObject and ours overrides this. */
  if (!probe) {
    probe = g_param_spec_ref_sink (g_param_spec_boolean ("probe", NULL, NULL, 0, G_PARAM_READABLE));
    parent_class = g_type_class_peek (GST_TYPE_OBJECT);
    live_quark = g_quark_from_static_string ("gst-cuda-vision-live");
  }
  klass->dispatch_properties_changed = dispatch_properties_changed;
}

void
gst_cuda_vision_live_set_publish_func (GstCudaVisionLive *self, GstCudaVisionPublishFunc publish)
{
  self->publish = publish;
  g_object_set_qdata (G_OBJECT (self->owner), live_quark, self);
}

void
gst_cuda_vision_live_path_set (GstCudaVisionLivePath *self, const char *path)
{
  g_free (self->value);
  self->value = path && *path ? g_strdup (path) : NULL;
  self->is_taken = FALSE;
}

gboolean
gst_cuda_vision_live_path_take (GstCudaVisionLivePath *self)
{
  if (self->is_taken)
    return FALSE;
  g_free (self->pending);
  self->pending = g_strdup (self->value);
  self->is_pending = self->is_taken = TRUE;
  return TRUE;
}

void
gst_cuda_vision_live_path_accept (GstCudaVisionLivePath *self)
{
  g_free (self->last_good);
  self->last_good = g_steal_pointer (&self->pending);
  self->is_pending = FALSE;
}

gboolean
gst_cuda_vision_live_path_reject (GstCudaVisionLivePath *self, GstCudaVisionLive *live,
    const char *property, const char *outcome, const GError *cause, GError **error)
{
  if (gst_cuda_vision_live_must_fail (live, cause, error))
    return FALSE;
  g_clear_pointer (&self->pending, g_free);
  self->is_pending = FALSE;

  GST_OBJECT_LOCK (live->owner);
  const gboolean restores = self->is_taken && g_strcmp0 (self->value, self->last_good) != 0;
  if (restores) {
    g_free (self->value);
    self->value = g_strdup (self->last_good);
  }
  GST_OBJECT_UNLOCK (live->owner);

  /* The path is restored first, so that a handler of the warning reads the old one. */
  if (restores)
    g_object_notify (G_OBJECT (live->owner), property);
  gst_cuda_vision_live_warn (live, outcome, cause->message);
  return TRUE;
}

void
gst_cuda_vision_live_path_stop (GstCudaVisionLivePath *self, GstObject *owner)
{
  GST_OBJECT_LOCK (owner);
  g_free (self->pending);
  g_free (self->last_good);
  *self = (GstCudaVisionLivePath){ .value = self->value };
  GST_OBJECT_UNLOCK (owner);
}
