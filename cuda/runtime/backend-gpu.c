/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA back end of the runtime: each function of CuvBackend, written with the driver API. */
#include "cuda/runtime/backend-gpu.h"
#include "cuda/runtime/context.h"
#include "cuda/runtime/graph-gpu.h"
#include "cuda/runtime/pace.h"

/* A pitch must be below 2 GiB. */
#define MAX_PIECE_BYTES ((gsize) 1 << 30)

static gboolean
allocate (CuvDevice *device, CuvMemoryKind kind, gsize size, guint8 **data, GError **error)
{
  g_auto (CuvExclusive) exclusive = cuv_pace_begin_exclusive ();
  CUdeviceptr address = 0;
  void *host = NULL;
  const gboolean pinned = kind == CUV_MEMORY_PINNED;
  const gboolean ok = pinned ? CUV_GPU_CALL (device, error, cuMemHostAlloc, &host, size,
                          CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP)
                             : CUV_GPU_CALL (device, error, cuMemAlloc, &address, size);

  *data = pinned ? host : GSIZE_TO_POINTER (address);
  if (!ok) {
    if (*data)
      device->backend->release (device, kind, *data);
    g_prefix_error (error, "Could not allocate %" G_GSIZE_FORMAT " bytes of %s memory: ", size,
        pinned ? "pinned" : "device");
  }
  return ok;
}

static void
release (CuvDevice *device, CuvMemoryKind kind, guint8 *data)
{
  g_auto (CuvExclusive) exclusive = cuv_pace_begin_exclusive ();

  if (kind == CUV_MEMORY_PINNED)
    (void) CUV_GPU_CALL (device, NULL, cuMemFreeHost, data);
  else
    (void) CUV_GPU_CALL (device, NULL, cuMemFree, (CUdeviceptr) data);
}

static gboolean
copy_2d (CuvStream *stream, CuvCopyKind kind, const CuvPlaneCopy *plane, GError **error)
{
  const gboolean from_host = kind == CUV_COPY_UPLOAD_PINNED;
  const gboolean to_host = kind == CUV_COPY_DOWNLOAD;
  const CUDA_MEMCPY2D request = {
    .srcMemoryType = from_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
    .srcHost = plane->src,
    .srcDevice = (CUdeviceptr) plane->src,
    .srcPitch = plane->src_pitch,
    .dstMemoryType = to_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
    .dstHost = plane->dst,
    .dstDevice = (CUdeviceptr) plane->dst,
    .dstPitch = plane->dst_pitch,
    .WidthInBytes = plane->row_bytes,
    .Height = plane->rows,
  };

  stream->has_unmarked_work = TRUE;
  return CUV_GPU_CALL (stream->device, error, cuMemcpy2DAsync, &request, stream->handle);
}

/* An array is a single row, which may be longer than any pitch that the driver takes. */
static gboolean
copy (CuvStream *stream, CuvCopyKind kind, const CuvPlaneCopy *plane, GError **error)
{
  if (plane->rows > 1 || MAX (plane->dst_pitch, plane->src_pitch) <= MAX_PIECE_BYTES)
    return copy_2d (stream, kind, plane, error);

  for (gsize done = 0; done < plane->row_bytes; done += MAX_PIECE_BYTES) {
    const gsize size = MIN (plane->row_bytes - done, MAX_PIECE_BYTES);
    const CuvPlaneCopy piece = { plane->dst + done, plane->src + done, size, size, size, 1 };

    if (!copy_2d (stream, kind, &piece, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
copy_foreign (CuvStream *stream, CuvForeignSide side, gpointer context, const CuvPlaneCopy *planes,
    guint n_planes, GError **error)
{
  const gboolean reading = side == CUV_FOREIGN_SOURCE;
  CUcontext ours = stream->device->context, theirs = context;
  gboolean ok = TRUE;

  if (!cuv_gpu_enter (theirs, error))
    return FALSE;

  /* The copies go to the other context's legacy default stream (NULL), which synchronises with all
   * of that context's blocking streams. */
  for (const CuvPlaneCopy *plane = planes; ok && plane < planes + n_planes; plane++) {
    const CUDA_MEMCPY3D_PEER request = {
      .srcMemoryType = CU_MEMORYTYPE_DEVICE,
      .srcDevice = (CUdeviceptr) plane->src,
      .srcContext = reading ? theirs : ours,
      .srcPitch = plane->src_pitch,
      .srcHeight = plane->rows,
      .dstMemoryType = CU_MEMORYTYPE_DEVICE,
      .dstDevice = (CUdeviceptr) plane->dst,
      .dstContext = reading ? ours : theirs,
      .dstPitch = plane->dst_pitch,
      .dstHeight = plane->rows,
      .WidthInBytes = plane->row_bytes,
      .Height = plane->rows,
      .Depth = 1,
    };
    ok = CUV_CALL (error, cuMemcpy3DPeerAsync, &request, NULL);
  }
  ok = CUV_CALL (ok ? error : NULL, cuStreamSynchronize, NULL) && ok;
  return cuv_gpu_leave (ok, error);
}

static gboolean
is_reachable (CuvDevice *device, const guint8 *byte)
{
  const CUdeviceptr address = (CUdeviceptr) byte;
  CUcontext context = NULL;
  unsigned type = 0;
  int ordinal = -1;

  /* Memory from a pool or from cuMemMap() has no context. */
  (void) CUV_GPU_CALL (
      device, NULL, cuPointerGetAttribute, &context, CU_POINTER_ATTRIBUTE_CONTEXT, address);
  return (!context || context == device->context)
      && CUV_GPU_CALL (
          device, NULL, cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address)
      && CUV_GPU_CALL (device, NULL, cuPointerGetAttribute, &ordinal,
          CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address)
      && type == CU_MEMORYTYPE_DEVICE && ordinal == device->ordinal;
}

static gboolean
check_memory (CuvDevice *device, const guint8 *data, gsize size, GError **error)
{
  if (is_reachable (device, data) && is_reachable (device, data + size - 1))
    return TRUE;
  g_set_error (error, CUV_ERROR, CUV_ERROR_INVALID,
      "The %" G_GSIZE_FORMAT " bytes at %p are not device memory in the primary context of GPU %d",
      size, (const void *) data, device->ordinal);
  return FALSE;
}

/* Returns `ok`, and flags the context if that is FALSE. After a fault a context fails every call,
 * and every stream is waited for before it is closed, so checking the calls on streams is
 * enough. */
static gboolean
flag_context_on_failure (CuvStream *stream, gboolean ok)
{
  if (!ok)
    g_atomic_int_set (&CUV_GPU (stream->device)->maybe_broken, TRUE);
  return ok;
}

static gboolean
stream_open (CuvStream *stream, GError **error)
{
  g_auto (CuvExclusive) exclusive = cuv_pace_begin_exclusive ();
  CUstream handle = NULL;
  const gboolean ok =
      CUV_GPU_CALL (stream->device, error, cuStreamCreate, &handle, CU_STREAM_NON_BLOCKING);

  stream->handle = handle;
  if (!ok && handle)
    stream->device->backend->stream_close (stream);
  return flag_context_on_failure (stream, ok);
}

static void
stream_close (CuvStream *stream)
{
  g_auto (CuvExclusive) exclusive = cuv_pace_begin_exclusive ();

  (void) CUV_GPU_CALL (stream->device, NULL, cuStreamDestroy, stream->handle);
}

static gboolean
wait_for_context (CuvDevice *device, GError **error)
{
  return CUV_GPU_CALL (device, error, cuCtxSynchronize, );
}

/* The driver's own waits would spin for as long as they take, unless a flag is set on the context,
 * which we share with the application. */
static gboolean
poll_until_done (CuvDevice *device, CUstream stream, GError **error)
{
  g_auto (CuvPace) pace = cuv_pace_begin ();
  CUresult result;

  if (!cuv_gpu_enter (device->context, error))
    return FALSE;
  while ((result = cuv_driver.cuStreamQuery (stream)) == CUDA_ERROR_NOT_READY)
    cuv_pace_pause (&pace);

  /* The caller may free what the work uses, so it must be over even after a failed poll. */
  if (result != CUDA_SUCCESS)
    (void) cuv_driver.cuStreamSynchronize (stream);
  return cuv_gpu_leave (cuv_driver_check (result, "cuStreamQuery", error), error);
}

static gboolean
stream_wait (CuvStream *stream, GError **error)
{
  if (stream->handle == CUV_ALL_STREAMS)
    return flag_context_on_failure (stream, wait_for_context (stream->device, error));
  return flag_context_on_failure (stream, poll_until_done (stream->device, stream->handle, error));
}

static gboolean
stream_wait_event (CuvStream *stream, gpointer event, GError **error)
{
  stream->has_unmarked_work = TRUE;
  return CUV_GPU_CALL (stream->device, error, cuStreamWaitEvent, stream->handle, event, 0);
}

static void
events_free (CuvDevice *device, gpointer *events, guint count)
{
  g_auto (CuvExclusive) exclusive = cuv_pace_begin_exclusive ();

  if (!cuv_gpu_enter (device->context, NULL))
    return;
  for (guint i = 0; i < count && events[i]; i++)
    (void) CUV_CALL (NULL, cuEventDestroy, events[i]);
  cuv_gpu_leave (TRUE, NULL);
}

static gboolean
events_new (CuvDevice *device, gpointer *events, guint count, GError **error)
{
  g_auto (CuvExclusive) exclusive = cuv_pace_begin_exclusive ();
  gboolean ok = TRUE;

  if (!cuv_gpu_enter (device->context, error))
    return FALSE;
  for (guint i = 0; ok && i < count; i++)
    ok = CUV_CALL (error, cuEventCreate, (CUevent *) &events[i], CU_EVENT_DISABLE_TIMING);
  if (cuv_gpu_leave (ok, error))
    return TRUE;
  events_free (device, events, count);
  return FALSE;
}

static gboolean
event_record (CuvStream *stream, gpointer event, GError **error)
{
  CuvDevice *device = stream->device;

  if (stream->handle != CUV_ALL_STREAMS)
    return CUV_GPU_CALL (device, error, cuEventRecord, event, stream->handle);

  /* Without cuCtxRecordEvent(), waiting for the whole context here leaves the event nothing to wait
   * for. */
  return (cuv_driver.cuCtxRecordEvent
             && CUV_GPU_CALL (device, NULL, cuCtxRecordEvent, device->context, event))
      || wait_for_context (device, error);
}

static gboolean
event_query (CuvDevice *device, gpointer event, gboolean *done, GError **error)
{
  if (!cuv_gpu_enter (device->context, error))
    return FALSE;

  const CUresult result = cuv_driver.cuEventQuery (event);

  *done = result == CUDA_SUCCESS;
  /* The caller may free what the work uses, so it must be over even after a failed query. */
  if (!*done && result != CUDA_ERROR_NOT_READY)
    (void) cuv_driver.cuEventSynchronize (event);
  return cuv_gpu_leave (
      result == CUDA_ERROR_NOT_READY || cuv_driver_check (result, "cuEventQuery", error), error);
}

/* A programmatic dependent launch. */
static gboolean
launch_early (
    CuvStream *stream, const CuvLaunch *request, CUfunction function, void **extra, GError **error)
{
  CUlaunchAttribute early = { CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
    .value.programmaticStreamSerializationAllowed = 1 };
  const CUlaunchConfig config = { request->blocks_x, request->blocks_y, 1, request->threads, 1, 1,
    0, stream->handle, &early, 1 };

  return CUV_GPU_CALL (stream->device, error, cuLaunchKernelEx, &config, function, NULL, extra);
}

static gboolean
launch (CuvStream *stream, const CuvLaunch *request, GError **error)
{
  CUfunction function = cuv_gpu_find_kernel (stream->device, request->kernel, error);
  size_t size = request->args_size;
  void *extra[] = { CU_LAUNCH_PARAM_BUFFER_POINTER, (void *) request->args,
    CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END };

  stream->has_unmarked_work = TRUE;

  /* Programmatic dependent launch needs code for sm_90, even on a newer GPU. Skip it when many
   * streams are busy: a waiting kernel occupies SMs. */
  if (function && request->starts_early && CUV_GPU (stream->device)->code_architecture >= 90
      && !cuv_pace_is_crowded ())
    return launch_early (stream, request, function, extra, error);
  return function
      && CUV_GPU_CALL (stream->device, error, cuLaunchKernel, function, request->blocks_x,
          request->blocks_y, 1, request->threads, 1, 1, 0, stream->handle, NULL, extra);
}

static gboolean
texture_new (CuvDevice *device, const CuvChannel *plane, guint64 *texture, GError **error)
{
  const CUDA_RESOURCE_DESC resource = {
    .resType = CU_RESOURCE_TYPE_PITCH2D,
    .res.pitch2D = { (CUdeviceptr) plane->data, CU_AD_FORMAT_UNSIGNED_INT8, 1, plane->width,
        plane->height, plane->pitch },
  };
  const CUDA_TEXTURE_DESC sampling = {
    .addressMode = { CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP },
    .filterMode = CU_TR_FILTER_MODE_LINEAR,
  };
  g_auto (CuvExclusive) exclusive = cuv_pace_begin_exclusive ();
  CUtexObject object = 0;
  const gboolean ok =
      CUV_GPU_CALL (device, error, cuTexObjectCreate, &object, &resource, &sampling, NULL);

  *texture = object;
  return ok;
}

static void
texture_free (CuvDevice *device, guint64 texture)
{
  g_auto (CuvExclusive) exclusive = cuv_pace_begin_exclusive ();

  (void) CUV_GPU_CALL (device, NULL, cuTexObjectDestroy, texture);
}

static const CuvBackend backend = {
  .is_cuda = TRUE,
  .allocate = allocate,
  .release = release,
  .copy = copy,
  .close = cuv_gpu_close,
  .copy_foreign = copy_foreign,
  .check_memory = check_memory,
  .stream_open = stream_open,
  .stream_close = stream_close,
  .stream_wait = stream_wait,
  .stream_wait_event = stream_wait_event,
  .event_record = event_record,
  .event_query = event_query,
  .events_new = events_new,
  .events_free = events_free,
  .launch = launch,
  .graph_launch = cuv_gpu_graph_launch,
  .graph_free = cuv_gpu_graph_free,
  .texture_new = texture_new,
  .texture_free = texture_free,
};

CuvDevice *
cuv_gpu_device_new (int ordinal, GError **error)
{
  CuvGpu *gpu = g_new0 (CuvGpu, 1);

  gpu->device.backend = &backend;
  gpu->device.ordinal = ordinal;
  if (cuv_gpu_open (gpu, error))
    return &gpu->device;
  g_free (gpu);
  return NULL;
}
