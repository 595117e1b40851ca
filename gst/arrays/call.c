/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/arrays/call.h"

#include "cuda/render/array/array.h"
#include "cuda/runtime/copy.h"
#include "gst/api/error.h"
#include "gst/arrays/devices.h"
#include "gst/core/backend.h"
#include "gst/memory/frame.h"
#include "gst/memory/memory.h"
#include "gst/meta/batch.h"
#include "gst/meta/lens-event.h"

/* Borrowing memory from the caller takes microseconds, so borrow enough for a typical call at
 * once. */
#define LEAST_LOAN ((gsize) 2 << 20)

/* For each thread. Calls that alternate between cameras then do not evict each other's lens. */
#define N_LENS_CACHES 32

typedef struct {
  GstCudaVisionPort port;
  GstBuffer *buffer;
  GstCudaVisionFrame frame;
  gboolean is_open;
} OpenFrame;

guint8 *
gst_cuda_vision_call_borrow (GstCudaVisionCall *self, gsize size)
{
  size = GST_ROUND_UP_N (MAX (size, 1), CUV_ALIGNMENT);
  if (size > self->spare_bytes) {
    const gsize wanted = MAX (size + CUV_ALIGNMENT, LEAST_LOAN);
    GstCudaVisionArray loan;

    if (!self->place->lend (self->place->lender, wanted, &loan)) {
      g_set_error_literal (&self->error, CUV_ERROR, CUV_ERROR_FAILED, "Out of scratch memory");
      return NULL;
    }
    if (!gst_cuda_vision_call_open_array (self, &loan, CUV_ACCESS_WRITE))
      return NULL;

    const gsize skipped = -(guintptr) loan.items.data % CUV_ALIGNMENT;

    self->spare = loan.items.data + skipped;
    self->spare_bytes = wanted - skipped;
  }
  self->spare += size;
  self->spare_bytes -= size;
  return self->spare - size;
}

static guint8 *
lend (gpointer call, gsize size)
{
  return gst_cuda_vision_call_borrow (call, size);
}

gboolean
gst_cuda_vision_call_begin (GstCudaVisionCall *self, const GstCudaVisionPlace *place)
{
  *self = (GstCudaVisionCall){ .place = place };

  const GstCudaVisionArrayDevice *on =
      gst_cuda_vision_array_device_get (place->device_id, &self->error);

  if (!on)
    return FALSE;
  self->stream = cuv_device_is_cuda (on->device)
      ? cuv_stream_borrow (on->device, place->stream)
      : gst_cuda_vision_backend_new_stream (on->device, &self->error);
  self->session = (GstCudaVisionSession){ on->owner, on->device, self->stream };
  if (self->stream && place->lend)
    cuv_stream_set_lender (self->stream, lend, self);
  return self->stream != NULL;
}

gboolean
gst_cuda_vision_call_end (GstCudaVisionCall *self, GError **error)
{
  for (GSList *link = self->frames; link; link = link->next) {
    OpenFrame *open = link->data;

    if (open->is_open)
      gst_cuda_vision_frame_close (&open->frame, &self->error);
    gst_clear_buffer (&open->buffer);
    gst_cuda_vision_port_clear (&open->port);
  }
  g_slist_free_full (self->frames, g_free);
  for (CuvAccess access = CUV_ACCESS_READ; access <= CUV_ACCESS_WRITE; access++) {
    for (GSList *link = self->memories[access]; link; link = link->next)
      gst_cuda_vision_memory_end (link->data, self->stream, access, &self->error);
    g_slist_free (self->memories[access]);
  }
  g_clear_pointer (&self->stream, cuv_stream_free);

  g_autoptr (GError) cause = self->error;

  return !cause || gst_cuda_vision_api_forward (error, cause);
}

gboolean
gst_cuda_vision_call_is_remote (const GstCudaVisionCall *self, const GstCudaVisionArray *array)
{
  return array->device_id != self->place->device_id;
}

gboolean
gst_cuda_vision_call_open_array (
    GstCudaVisionCall *self, const GstCudaVisionArray *array, CuvAccess access)
{
  if (!array->buffer || gst_cuda_vision_call_is_remote (self, array))
    return TRUE;

  GstMemory *memory = gst_buffer_peek_memory (array->buffer, 0);

  if (!gst_cuda_vision_memory_begin (memory, self->stream, access, &self->error))
    return FALSE;
  self->memories[access] = g_slist_prepend (self->memories[access], memory);
  return TRUE;
}

gboolean
gst_cuda_vision_call_init_port (GstCudaVisionCall *self, GstCudaVisionPort *port, GstCaps *caps)
{
  gst_cuda_vision_port_init (port, &self->session, NULL);
  if (caps && gst_caps_is_fixed (caps) && gst_cuda_vision_port_set_caps (port, caps))
    return TRUE;
  g_set_error_literal (
      &self->error, CUV_ERROR, CUV_ERROR_INVALID, "The sample needs the caps of raw video");
  return FALSE;
}

static gboolean
check_format (GstCudaVisionCall *self, const GstCudaVisionPort *port)
{
  static GstCaps *supported;

  if (g_once_init_enter (&supported))
    g_once_init_leave (&supported, gst_cuda_vision_caps_new_for_kernels ());
  for (guint i = 0; i < gst_caps_get_size (supported); i++) {
    if (gst_structure_can_intersect (
            gst_caps_get_structure (supported, i), gst_caps_get_structure (port->caps, 0)))
      return TRUE;
  }
  g_set_error (&self->error, CUV_ERROR, CUV_ERROR_INVALID,
      "The sample is %s of %dx%d, which the warp does not take", GST_VIDEO_INFO_NAME (&port->info),
      port->info.width, port->info.height);
  return FALSE;
}

static gboolean
open_sample (
    GstCudaVisionCall *self, GstSample *sample, CuvLensParams *lens, GstCudaVisionInput *input)
{
  OpenFrame *open = g_new0 (OpenFrame, 1);
  GstCudaVisionPort *port = &open->port;

  self->frames = g_slist_prepend (self->frames, open);
  if (!gst_cuda_vision_call_init_port (self, port, gst_sample_get_caps (sample))
      || !check_format (self, port))
    return FALSE;

  port->deinterlaces = TRUE;
  open->buffer = gst_buffer_ref (gst_sample_get_buffer (sample));
  open->is_open = gst_cuda_vision_lens_find (NULL, open->buffer, &port->info, lens, &self->error)
      && gst_cuda_vision_port_import (port, &open->buffer, &self->error)
      && gst_cuda_vision_frame_open (&open->frame, open->buffer, &port->info, NULL, self->stream,
          CUV_ACCESS_READ, &self->error);
  if (!open->is_open)
    return FALSE;

  input->image = gst_cuda_vision_frame_get_image (&open->frame);
  input->image.peak_nits = port->peak_nits;
  input->pixel_aspect = (double) port->info.par_n / port->info.par_d;
  input->orientation = gst_cuda_vision_slot_sample_get_orientation (sample);
  return TRUE;
}

gboolean
gst_cuda_vision_call_stage (GstCudaVisionCall *self, const GstCudaVisionPicture *picture,
    const GstCudaVisionArray *output, CuvArray *items)
{
  const GstCudaVisionArray *array = &picture->array;
  const gboolean is_remote = gst_cuda_vision_call_is_remote (self, array);

  *items = array->items;
  if (!gst_cuda_vision_call_open_array (self, array, CUV_ACCESS_READ))
    return FALSE;
  if (!is_remote
      && (self->takes_any_rows ? cuv_array_has_rows (items, picture->is_planar)
                               : cuv_array_suits_warp (self->stream, items, picture->is_planar))
      && !cuv_arrays_overlap (items, &output->items))
    return TRUE;

  /* The driver stages pageable memory itself. Pinned memory is read later, so an upload waits. */
  items->data = gst_cuda_vision_call_borrow (self, cuv_array_align (items, picture->is_planar));
  return items->data
      && cuv_array_copy (self->stream, is_remote ? CUV_COPY_UPLOAD_PINNED : CUV_COPY_ON_DEVICE,
          items, &array->items, picture->is_planar, &self->error)
      && (!is_remote || cuv_stream_wait (self->stream, &self->error));
}

static gboolean
open_picture (GstCudaVisionCall *self, const GstCudaVisionPicture *picture,
    const GstCudaVisionArray *output, GstCudaVisionInput *input)
{
  CuvArray items;

  if (!gst_cuda_vision_call_stage (self, picture, output, &items))
    return FALSE;
  input->image = cuv_array_get_image (&items, picture->is_planar, picture->is_bgr);
  input->pixel_aspect = 1;
  input->orientation = CUV_DIRECTION_IDENTITY;
  return TRUE;
}

gboolean
gst_cuda_vision_call_open_input (GstCudaVisionCall *self, const GstCudaVisionPicture *picture,
    const GstCudaVisionArray *output, GstCudaVisionInput *input)
{
  static _Thread_local CuvLensCache caches[N_LENS_CACHES];
  CuvLensParams lens = { 0 };

  if (!(picture->sample ? open_sample (self, picture->sample, &lens, input)
                        : open_picture (self, picture, output, input)))
    return FALSE;
  if (picture->lens)
    lens = gst_cuda_vision_lens_fields_read (picture->lens);
  input->lens =
      *cuv_lens_cache_get (&caches[g_double_hash (&lens.camera.m[0]) % N_LENS_CACHES], &lens);
  return TRUE;
}

static gsize
count_bytes (CuvArray array)
{
  return cuv_array_pack (&array, 0, 1);
}

gboolean
gst_cuda_vision_call_open_output (
    GstCudaVisionCall *self, const GstCudaVisionArray *array, guint8 **data)
{
  *data = gst_cuda_vision_call_is_remote (self, array)
      ? gst_cuda_vision_call_borrow (self, count_bytes (array->items))
      : array->items.data;
  return *data && gst_cuda_vision_call_open_array (self, array, CUV_ACCESS_WRITE);
}

gboolean
gst_cuda_vision_call_download (GstCudaVisionCall *self, gpointer to, gconstpointer from, gsize size)
{
  return cuv_copy_bytes (self->stream, CUV_COPY_DOWNLOAD, to, from, size, &self->error)
      && cuv_stream_wait (self->stream, &self->error);
}

gboolean
gst_cuda_vision_call_close_output (
    GstCudaVisionCall *self, const GstCudaVisionArray *array, const guint8 *data)
{
  return data == array->items.data
      || gst_cuda_vision_call_download (self, array->items.data, data, count_bytes (array->items));
}

gboolean
gst_cuda_vision_call_write_picture (
    GstCudaVisionCall *self, const GstCudaVisionPicture *picture, const CuvArray *src)
{
  const gboolean is_remote = gst_cuda_vision_call_is_remote (self, &picture->array);

  return cuv_array_copy (self->stream, is_remote ? CUV_COPY_DOWNLOAD : CUV_COPY_ON_DEVICE,
             &picture->array.items, src, picture->is_planar, &self->error)
      && (!is_remote || cuv_stream_wait (self->stream, &self->error));
}
