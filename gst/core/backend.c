/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/backend.h"

#include "cuda/runtime/presence.h"

static const char *
get_backend_choice (void)
{
  const char *choice = g_getenv (GST_CUDA_VISION_BACKEND_VARIABLE);

  return choice && *choice ? choice : "auto";
}

gboolean
gst_cuda_vision_backend_is_cpu_only (void)
{
  return g_str_equal (get_backend_choice (), "cpu");
}

CuvDevice *
gst_cuda_vision_backend_open (int ordinal, GError **fallback, GError **error)
{
  const char *choice = get_backend_choice ();

  if (g_str_equal (choice, "cpu"))
    return cuv_device_open_cpu ();
  if (g_str_equal (choice, "cuda"))
    return cuv_device_open_cuda (ordinal, error);

  if (!g_str_equal (choice, "auto")) {
    g_autofree char *escaped = g_strescape (choice, NULL);

    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        GST_CUDA_VISION_BACKEND_VARIABLE " is \"%.40s\", but must be auto, cuda or cpu", escaped);
    return NULL;
  }

  g_autoptr (GError) cause = NULL;
  CuvDevice *device = cuv_device_open_cuda (ordinal, &cause);

  if (device)
    return device;

  if (cuv_gpu_is_present ()) {
    g_set_error (error, cause->domain, cause->code,
        "This machine has an NVIDIA GPU, but it cannot be used: %s. To run on the CPU, which is "
        "much slower, set " GST_CUDA_VISION_BACKEND_VARIABLE "=cpu",
        cause->message);
    return NULL;
  }
  g_propagate_prefixed_error (
      fallback, g_steal_pointer (&cause), "Running on the CPU, which is much slower than a GPU: ");
  return cuv_device_open_cpu ();
}

static gboolean
apply_thread_count (CuvStream *stream, GError **error)
{
  const char *text = g_getenv ("GST_CUDA_VISION_THREADS");
  guint64 threads;

  if (!text || !*text)
    return TRUE;
  if (!g_ascii_string_to_unsigned (text, 10, 1, CUV_MAX_CPU_THREADS, &threads, NULL)) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS,
        "GST_CUDA_VISION_THREADS must be a whole number from 1 to %d", CUV_MAX_CPU_THREADS);
    return FALSE;
  }
  cuv_stream_set_cpu_threads (stream, (guint) threads);
  return TRUE;
}

CuvStream *
gst_cuda_vision_backend_new_stream (CuvDevice *device, GError **error)
{
  g_autoptr (CuvStream) stream = cuv_stream_new (device, error);

  return stream && apply_thread_count (stream, error) ? g_steal_pointer (&stream) : NULL;
}
