/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/session.h"

#include "gst/common/context.h"
#include "gst/common/debug.h"
#include "gst/common/flushing.h"
#include "gst/common/properties.h"
#include "gst/common/report.h"
#include "gst/core/backend.h"
#include "gst/memory/nvcodec/context.h"

static void
weak_ref_free (gpointer ref)
{
  g_weak_ref_clear (ref);
  g_free (ref);
}

/* A pipeline is warned of the fallback to the CPU once, not once for each element. Its elements
 * each hold a reference to one object, *notice, until they stop. Returns TRUE for the first of
 * them. */
static gboolean
share_notice (GstElement *element, GObject **notice)
{
  static GMutex lock;
  GQuark quark = g_quark_from_static_string ("gst-cuda-vision-fallback");
  g_autoptr (GstObject) pipeline = gst_cuda_vision_report_get_pipeline (element);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GWeakRef *shared = g_object_get_qdata (G_OBJECT (pipeline), quark);

  if (!shared) {
    shared = g_new0 (GWeakRef, 1);
    g_object_set_qdata_full (G_OBJECT (pipeline), quark, shared, weak_ref_free);
  }

  *notice = g_weak_ref_get (shared);
  if (*notice)
    return FALSE;

  *notice = g_object_new (G_TYPE_OBJECT, NULL);
  g_weak_ref_set (shared, *notice);
  return TRUE;
}

static CuvDevice *
open_backend (GstElement *element, int ordinal, GObject **notice, GError **error)
{
  g_autoptr (GError) cause = NULL;
  CuvDevice *device = gst_cuda_vision_backend_open (ordinal, &cause, error);

  if (cause && !*notice && share_notice (element, notice)) {
    GST_ELEMENT_WARNING (element, RESOURCE, NOT_FOUND, ("%s", cause->message),
        ("Set " GST_CUDA_VISION_BACKEND_VARIABLE
         " to cpu to silence this warning, or to cuda to make it an error"));
  }
  return device;
}

void
gst_cuda_vision_session_init (GstCudaVisionSession *self, GstElement *element)
{
  *self = (GstCudaVisionSession){ .element = element, .device_id = -1, .settled_ordinal = -1 };
}

GParamSpec *
gst_cuda_vision_session_new_device_id_spec (void)
{
  return g_param_spec_int ("cuda-device-id", "CUDA device ID",
      "The GPU to use (-1 = that of the neighbouring elements, or else GPU 0)", -1, G_MAXINT, -1,
      GST_CUDA_VISION_PARAM_READY);
}

/* The GPU that the property, a neighbour or the application asks for, or -1. */
static int
find_ordinal (GstCudaVisionSession *self)
{
  GST_OBJECT_LOCK (self->element);
  int ordinal = self->device_id;
  GST_OBJECT_UNLOCK (self->element);

  if (ordinal >= 0)
    return ordinal;

  g_autoptr (GstContext) context =
      gst_cuda_vision_context_find (self->element, GST_CUDA_VISION_CONTEXT_TYPE, GST_PAD_SINK);

  ordinal = gst_cuda_vision_context_get_ordinal (context);
  return ordinal >= 0 ? ordinal : gst_cuda_vision_nvcodec_find_ordinal (self->element);
}

static void
release_device (GstCudaVisionSession *self)
{
  g_clear_pointer (&self->stream, cuv_stream_free);
  g_clear_pointer (&self->device, cuv_device_unref);
}

static gboolean
is_flushing (gpointer pad)
{
  return gst_cuda_vision_pad_is_flushing (pad);
}

gboolean
gst_cuda_vision_session_open (GstCudaVisionSession *self, GError **error)
{
  int wanted = find_ordinal (self);
  int ordinal = MAX (wanted, 0);

  if (self->stream && ordinal == self->opened_ordinal)
    return TRUE;

  release_device (self);
  self->opened_ordinal = ordinal;
  self->device = open_backend (self->element, ordinal, &self->fallback_notice, error);
  if (!self->device)
    return FALSE;
  GST_INFO_OBJECT (self->element, "running on %s", cuv_device_get_name (self->device));

  GST_OBJECT_LOCK (self->element);
  self->on_cpu = !cuv_device_is_cuda (self->device);
  GST_OBJECT_UNLOCK (self->element);

  if (cuv_device_is_cuda (self->device))
    gst_cuda_vision_nvcodec_prepare_for_decoders (self->element, ordinal);

  self->stream = gst_cuda_vision_backend_new_stream (self->device, error);
  if (!self->stream) {
    release_device (self);
    return FALSE;
  }
  cuv_stream_set_interrupt (self->stream, is_flushing, self->element->srcpads->data);
  return TRUE;
}

gboolean
gst_cuda_vision_session_settle (GstCudaVisionSession *self, GError **error)
{
  if (self->settled_ordinal >= 0)
    return TRUE;
  if (!gst_cuda_vision_session_open (self, error))
    return FALSE;

  /* This waits for the final choice, so that a wrong guess leaves no context on another GPU. */
  cuv_device_keep_context (self->device);

  GST_OBJECT_LOCK (self->element);
  self->settled_ordinal = self->opened_ordinal;
  GST_OBJECT_UNLOCK (self->element);
  return TRUE;
}

void
gst_cuda_vision_session_close (GstCudaVisionSession *self)
{
  release_device (self);
  g_clear_object (&self->fallback_notice);

  GST_OBJECT_LOCK (self->element);
  self->settled_ordinal = -1;
  self->on_cpu = FALSE;
  GST_OBJECT_UNLOCK (self->element);
}

gboolean
gst_cuda_vision_session_answer_query (GstCudaVisionSession *self, GstQuery *query)
{
  if (GST_QUERY_TYPE (query) != GST_QUERY_CONTEXT)
    return FALSE;

  GST_OBJECT_LOCK (self->element);
  int ordinal = self->settled_ordinal >= 0 ? self->settled_ordinal : self->device_id;
  GST_OBJECT_UNLOCK (self->element);

  if (gst_cuda_vision_nvcodec_asks_for_context (query)) {
    return gst_cuda_vision_session_may_use_gpu (self)
        && gst_cuda_vision_nvcodec_answer (
            self->element, query, ordinal >= 0 ? ordinal : find_ordinal (self));
  }
  return ordinal >= 0 && gst_cuda_vision_context_answer (query, ordinal);
}

gboolean
gst_cuda_vision_session_may_use_gpu (GstCudaVisionSession *self)
{
  GST_OBJECT_LOCK (self->element);
  gboolean on_cpu = self->on_cpu;
  GST_OBJECT_UNLOCK (self->element);

  return !on_cpu && !gst_cuda_vision_backend_is_cpu_only ();
}
