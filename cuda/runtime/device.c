/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "config.h"

#include "cuda/runtime/backend-cpu.h"
#include "cuda/runtime/backend-gpu.h"
#include "cuda/runtime/device.h"
#include "cuda/runtime/timeline.h"

static GMutex devices_lock;
static GSList *devices;

static CuvDevice *
create_device (gboolean cuda, int ordinal, GError **error)
{
  if (!cuda)
    return cuv_cpu_device_new ();
#ifdef HAVE_CUDA
  return cuv_gpu_device_new (ordinal, error);
#else
  g_set_error_literal (error, CUV_ERROR, CUV_ERROR_UNAVAILABLE,
      "This build has no CUDA back end, because it was made without nvcc");
  return NULL;
#endif
}

static void
destroy_device (CuvDevice *device)
{
  if (device->workers)
    g_thread_pool_free (device->workers, FALSE, TRUE);
  cuv_timeline_free_all (device);
  device->backend->close (device);
  g_free (device);
}

/* Returns a reference to the device if it is open. Otherwise `created`, which may be NULL, becomes
 * that device. */
static CuvDevice *
find_or_add (gboolean cuda, int ordinal, CuvDevice *created)
{
  CuvDevice *device = NULL;

  g_mutex_lock (&devices_lock);
  for (GSList *item = devices; item && !device; item = item->next) {
    if (cuv_device_is_cuda (item->data) == cuda && cuv_device_get_ordinal (item->data) == ordinal)
      device = item->data;
  }
  if (!device && created) {
    device = created;
    devices = g_slist_prepend (devices, device);
  }
  if (device)
    device->refs++;
  g_mutex_unlock (&devices_lock);
  return device;
}

/* Opening a GPU is slow and every allocation takes the lock, so it happens outside. If two threads
 * open the same device, the one that finishes later discards its copy. */
static CuvDevice *
open_device (gboolean cuda, int ordinal, GError **error)
{
  CuvDevice *device = find_or_add (cuda, ordinal, NULL);
  CuvDevice *created = device ? NULL : create_device (cuda, ordinal, error);

  if (created) {
    device = find_or_add (cuda, ordinal, created);
    if (device != created)
      destroy_device (created);
  }
  return device;
}

CuvDevice *
cuv_device_open_cuda (int ordinal, GError **error)
{
  return open_device (TRUE, ordinal, error);
}

CuvDevice *
cuv_device_open_cpu (void)
{
  return open_device (FALSE, 0, NULL);
}

CuvDevice *
cuv_device_ref (CuvDevice *device)
{
  g_mutex_lock (&devices_lock);
  device->refs++;
  g_mutex_unlock (&devices_lock);
  return device;
}

void
cuv_device_unref (CuvDevice *device)
{
  g_mutex_lock (&devices_lock);
  const gboolean last = --device->refs == 0;
  if (last)
    devices = g_slist_remove (devices, device);
  g_mutex_unlock (&devices_lock);
  if (last)
    destroy_device (device);
}

void
cuv_device_keep_context (CuvDevice *device)
{
  g_atomic_int_set (&device->keeps_context, TRUE);
}

gboolean
cuv_device_is_cuda (const CuvDevice *device)
{
  return device->backend->is_cuda;
}

int
cuv_device_get_ordinal (const CuvDevice *device)
{
  return device->ordinal;
}

const char *
cuv_device_get_name (const CuvDevice *device)
{
  return device->name;
}

gpointer
cuv_device_get_context (const CuvDevice *device)
{
  return device->context;
}

CuvStream *
cuv_stream_borrow (CuvDevice *device, gpointer handle)
{
  CuvStream *stream = g_new (CuvStream, 1);

  *stream = (CuvStream){ .device = cuv_device_ref (device), .handle = handle, .borrowed = TRUE };
  return stream;
}

CuvStream *
cuv_stream_new (CuvDevice *device, GError **error)
{
  g_autofree CuvStream *stream = g_new0 (CuvStream, 1);

  stream->device = device;
  if (!device->backend->stream_open (stream, error))
    return NULL;
  if (!cuv_timeline_attach (stream, error)) {
    device->backend->stream_close (stream);
    return NULL;
  }
  stream->own_handle = stream->handle;
  if (!cuv_device_is_cuda (device))
    stream->cpu_threads = MIN (g_get_num_processors (), CUV_MAX_CPU_THREADS);
  cuv_device_ref (device);
  return g_steal_pointer (&stream);
}

void
cuv_stream_free (CuvStream *stream)
{
  if (!stream->borrowed)
    cuv_stream_wait (stream, NULL);
  if (stream->staging)
    stream->free_staging (stream->staging);
  cuv_timeline_detach (stream);
  if (!stream->borrowed)
    stream->device->backend->stream_close (stream);
  cuv_device_unref (stream->device);
  g_free (stream);
}

CuvDevice *
cuv_stream_get_device (const CuvStream *stream)
{
  return stream->device;
}

gboolean
cuv_stream_follow (CuvStream *stream, gpointer handle, GError **error)
{
  CuvStream other = { .device = stream->device, .handle = handle, .borrowed = TRUE };

  return cuv_timeline_hand_over (&other, stream, error);
}

gboolean
cuv_stream_lead (CuvStream *stream, gpointer handle, GError **error)
{
  CuvStream other = { .device = stream->device, .handle = handle, .borrowed = TRUE };

  return cuv_timeline_hand_over (stream, &other, error);
}

gboolean
cuv_stream_redirect (CuvStream *stream, gpointer handle, GError **error)
{
  gpointer target = handle ? handle : stream->own_handle;
  const gboolean ok = cuv_stream_lead (stream, target, error);

  if (!ok)
    cuv_stream_wait (stream, NULL);
  stream->handle = target;
  return ok;
}

gboolean
cuv_stream_wait (CuvStream *stream, GError **error)
{
  return stream->device->backend->stream_wait (stream, error);
}

void
cuv_stream_set_cpu_threads (CuvStream *stream, guint threads)
{
  stream->cpu_threads = threads;
}

void
cuv_stream_set_lender (CuvStream *stream, CuvLendFunc lend, gpointer lender)
{
  stream->lend = lend;
  stream->lender = lender;
}
