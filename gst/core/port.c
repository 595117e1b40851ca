/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/port.h"

#include "gst/common/bad-frames.h"
#include "gst/common/debug.h"
#include "gst/memory/frame.h"
#include "gst/memory/nvcodec/escort.h"
#include "gst/memory/nvcodec/nvcodec.h"
#include "gst/memory/pool.h"
#include "gst/meta/carry.h"

void
gst_cuda_vision_port_init (GstCudaVisionPort *self, GstCudaVisionSession *session, GstPad *pad)
{
  *self = (GstCudaVisionPort){ .session = session, .pad = pad };
}

static void
drop_pool (GstBufferPool **pool)
{
  if (*pool)
    gst_buffer_pool_set_active (*pool, FALSE);
  gst_clear_object (pool);
}

void
gst_cuda_vision_port_clear (GstCudaVisionPort *self)
{
  cuv_deinterlacer_clear (&self->deinterlacer);
  if (self->redirects_stream)
    cuv_stream_redirect (self->session->stream, NULL, NULL);
  self->redirects_stream = FALSE;
  drop_pool (&self->device_pool);
  drop_pool (&self->export_pool);
  gst_clear_caps (&self->caps);

  GST_OBJECT_LOCK (self->session->element);
  g_clear_pointer (&self->last_refusal, g_free);
  GST_OBJECT_UNLOCK (self->session->element);
}

gboolean
gst_cuda_vision_port_set_caps (GstCudaVisionPort *self, GstCaps *caps)
{
  gst_cuda_vision_port_clear (self);
  if (!gst_cuda_vision_format_parse_caps (&self->info, caps))
    return FALSE;
  self->memory = gst_cuda_vision_caps_get_memory (caps, 0);
  self->caps = gst_caps_ref (caps);
  self->peak_nits = gst_cuda_vision_format_get_peak_nits (caps);
  return TRUE;
}

static GstBufferPool *
new_pool (GstCudaVisionPort *self, CuvMemoryKind kind, GstCaps *caps)
{
  return gst_cuda_vision_pool_new (self->session->element, self->session->device, kind, caps);
}

static GstBuffer *
acquire (GstBufferPool *pool, const GstCudaVisionPort *port, const char *memory, GError **error)
{
  GstBuffer *buffer = NULL;
  const GstFlowReturn flow = pool && gst_buffer_pool_set_active (pool, TRUE)
      ? gst_buffer_pool_acquire_buffer (pool, &buffer, NULL)
      : GST_FLOW_ERROR;

  if (flow == GST_FLOW_FLUSHING) {
    g_set_error_literal (error, CUV_ERROR, CUV_ERROR_INTERRUPTED, "The pool is flushing");
  } else if (flow != GST_FLOW_OK) {
    g_set_error (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
        "Could not allocate a frame of %s %dx%d in %s memory", GST_VIDEO_INFO_NAME (&port->info),
        port->info.width, port->info.height, memory);
  }
  return buffer;
}

static GstBuffer *
acquire_ours (GstCudaVisionPort *self, GError **error)
{
  if (!self->device_pool)
    self->device_pool = new_pool (self, CUV_MEMORY_DEVICE, self->caps);
  return acquire (self->device_pool, self, "device", error);
}

/* Pinned frames have GStreamer's default strides, so they suit any element downstream. */
static GstBuffer *
acquire_for_export (GstCudaVisionPort *self, GError **error)
{
  gboolean pinned = self->memory == GST_CUDA_VISION_CAPS_SYSTEM;

  if (!self->export_pool && pinned) {
    self->export_pool = new_pool (self, CUV_MEMORY_PINNED, self->caps);
  } else if (!self->export_pool) {
    self->export_pool = gst_cuda_vision_nvcodec_get_pool (self->session->element, self->pad,
        self->caps, cuv_device_get_ordinal (self->session->device));
  }
  return acquire (self->export_pool, self, pinned ? "pinned" : "nvcodec's CUDA", error);
}

GstBuffer *
gst_cuda_vision_port_acquire (GstCudaVisionPort *self, GError **error)
{
  CuvDevice *device = self->session->device;

  if (self->memory != GST_CUDA_VISION_CAPS_NVCODEC)
    return acquire_ours (self, error);

  g_autoptr (GstBuffer) theirs = acquire_for_export (self, error);

  if (!theirs)
    return NULL;
  if (!gst_cuda_vision_frame_is_on_device (theirs, device))
    return acquire_ours (self, error);

  /* Working on the pool's stream saves two events a frame, which take longer than a warp. */
  self->redirects_stream = TRUE;
  if (!cuv_stream_redirect (
          self->session->stream, gst_cuda_vision_nvcodec_describe (theirs, device).stream, error))
    return NULL;
  return g_steal_pointer (&theirs);
}

/* A crop to another size than that of the caps cannot be applied, and travels on as a meta. */
static gboolean
can_apply_crop (const GstCudaVisionPort *self, GstBuffer *buffer)
{
  const GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (&self->info, buffer);

  return visible.w == self->info.width && visible.h == self->info.height;
}

/* Cropping rows off the top may swap the field order of luma, chroma or both. The TFF flag cannot
 * express that, so these two flags hold the number of cropped rows, modulo 4. */
#define CUT_FLAG GST_VIDEO_BUFFER_FLAG_LAST
#define CUT_FLAGS (3 * CUT_FLAG)

static void
note_cut_rows (GstBuffer *copy, int rows)
{
  GST_BUFFER_FLAGS (copy) ^= rows % 4 * CUT_FLAG | rows % 2 * GST_VIDEO_BUFFER_FLAG_TFF;
}

static CuvFieldOrder
get_field_order (const GstCudaVisionPort *self, const GstCudaVisionFrame *frame)
{
  const guint flags = GST_BUFFER_FLAGS (frame->video.buffer), cut = (flags & CUT_FLAGS) / CUT_FLAG;
  const gboolean was_flagged = ((flags & GST_VIDEO_BUFFER_FLAG_TFF) != 0) != cut % 2;

  return (CuvFieldOrder){ was_flagged
        || GST_VIDEO_INFO_FIELD_ORDER (&self->info) == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST,
    frame->region.y ^ (int) cut };
}

/* Fills `dst` from `src`. Both are open, and have the same size. */
typedef gboolean (*FillFunc) (GstCudaVisionPort *self, const GstCudaVisionFrame *dst,
    const GstCudaVisionFrame *src, GError **error);

static gboolean
copy_pixels (GstCudaVisionPort *self, const GstCudaVisionFrame *dst, const GstCudaVisionFrame *src,
    GError **error)
{
  static const char *const names[] = { "device", "pinned", "nvcodec", "host" };

  GST_LOG_OBJECT (
      self->session->element, "copy from %s to %s", names[src->location], names[dst->location]);
  return gst_cuda_vision_frame_copy (dst, src, error);
}

/* Replaces *buffer by `copy`, which gets its times, flags and metas. */
static gboolean
replace (
    GstCudaVisionPort *self, GstBuffer **buffer, GstBuffer *copy, FillFunc fill, GError **error)
{
  const GstVideoInfo *info = &self->info;
  CuvStream *stream = self->session->stream;
  const gboolean crops = can_apply_crop (self, *buffer);
  const GstVideoRectangle whole = { 0, 0, info->width, info->height };
  const GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (info, *buffer);
  GstCudaVisionFrame src, dst;

  if (!crops
      && ((gint64) visible.x + visible.w > whole.w || (gint64) visible.y + visible.h > whole.h)) {
    return GST_CUDA_VISION_FAIL_AS_DAMAGED (error,
        "The crop meta, %dx%d at %d,%d, does not fit the caps' %dx%d", visible.w, visible.h,
        visible.x, visible.y, whole.w, whole.h);
  }
  if (!gst_cuda_vision_frame_open (
          &src, *buffer, info, crops ? NULL : &whole, stream, CUV_ACCESS_READ, error))
    return FALSE;

  gboolean ok =
      gst_cuda_vision_frame_open (&dst, copy, info, NULL, stream, CUV_ACCESS_WRITE, error);

  if (ok) {
    ok = fill (self, &dst, &src, error);
    ok &= gst_cuda_vision_frame_close (&dst, error);
  }
  if (!gst_cuda_vision_frame_close (&src, error) || !ok)
    return FALSE;

  gst_cuda_vision_carry_to_copy (copy, *buffer, info, crops);
  if (crops && gst_cuda_vision_port_is_interlaced (self, copy))
    note_cut_rows (copy, visible.y);
  gst_buffer_replace (buffer, copy);
  return TRUE;
}

gboolean
gst_cuda_vision_port_copy (GstCudaVisionPort *self, GstBuffer **buffer, GError **error)
{
  g_autoptr (GstBuffer) copy = acquire_ours (self, error);

  return copy && replace (self, buffer, copy, copy_pixels, error);
}

gboolean
gst_cuda_vision_port_is_interlaced (const GstCudaVisionPort *self, GstBuffer *buffer)
{
  return self->info.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED
      ? GST_BUFFER_FLAG_IS_SET (buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED)
      : GST_VIDEO_INFO_IS_INTERLACED (&self->info);
}

void
gst_cuda_vision_port_reset (GstCudaVisionPort *self)
{
  cuv_deinterlacer_reset (&self->deinterlacer);
}

/* A repeated field (RFF) only makes the frame last longer, so it changes nothing here. */
static gboolean
deinterlace_pixels (GstCudaVisionPort *self, const GstCudaVisionFrame *dst,
    const GstCudaVisionFrame *src, GError **error)
{
  const CuvImage to = gst_cuda_vision_frame_get_image (dst);
  const CuvImage from = gst_cuda_vision_frame_get_image (src);
  const gboolean has_one_field =
      GST_BUFFER_FLAG_IS_SET (src->video.buffer, GST_VIDEO_BUFFER_FLAG_ONEFIELD);
  const CuvFieldOrder order = get_field_order (self, src);

  /* The rows of a missing second field must reach neither this frame nor the next. */
  if (has_one_field)
    gst_cuda_vision_port_reset (self);

  const gboolean ok =
      cuv_deinterlacer_run (&self->deinterlacer, self->session->stream, &to, &from, order, error);

  if (has_one_field)
    gst_cuda_vision_port_reset (self);
  return ok;
}

static gboolean
deinterlace (GstCudaVisionPort *self, GstBuffer **buffer, GError **error)
{
  const GstVideoInterlaceMode mode = self->info.interlace_mode;

  if (mode != GST_VIDEO_INTERLACE_MODE_INTERLEAVED && mode != GST_VIDEO_INTERLACE_MODE_MIXED) {
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "interlace-mode=%s is not supported: the fields must alternate by rows in one frame. Put "
        "deinterlace in front",
        gst_video_interlace_mode_to_string (mode));
    return FALSE;
  }

  g_autoptr (GstBuffer) progressive = acquire_ours (self, error);

  if (!progressive || !replace (self, buffer, progressive, deinterlace_pixels, error))
    return FALSE;
  GST_BUFFER_FLAG_UNSET (*buffer, GST_CUDA_VISION_INTERLACING_FLAGS | CUT_FLAGS);
  return TRUE;
}

gboolean
gst_cuda_vision_port_import (GstCudaVisionPort *self, GstBuffer **buffer, GError **error)
{
  if (GST_BUFFER_IS_DISCONT (*buffer))
    gst_cuda_vision_port_reset (self);
  if (!gst_cuda_vision_frame_is_on_device (*buffer, self->session->device)
      && !gst_cuda_vision_port_copy (self, buffer, error))
    return FALSE;
  return !self->deinterlaces || !gst_cuda_vision_port_is_interlaced (self, *buffer)
      || deinterlace (self, buffer, error);
}

static gboolean
can_pass_on (GstCudaVisionPort *self, GstCudaVisionCapsMemory origin, GstBuffer *buffer)
{
  CuvDevice *device = self->session->device;
  GstCudaVisionLocation location = gst_cuda_vision_frame_locate (buffer, device);

  if (buffer->pool && buffer->pool == self->export_pool)
    return TRUE;

  /* When the memory changes, upstream is told that any strides and crops will do, and downstream
   * may not agree. */
  if (origin != self->memory)
    return FALSE;
  if (self->memory == GST_CUDA_VISION_CAPS_SYSTEM)
    return location == GST_CUDA_VISION_LOCATION_HOST || location == GST_CUDA_VISION_LOCATION_PINNED;
  return location == GST_CUDA_VISION_LOCATION_NVCODEC || !cuv_device_is_cuda (device);
}

gboolean
gst_cuda_vision_port_export (
    GstCudaVisionPort *self, GstCudaVisionCapsMemory origin, GstBuffer **buffer, GError **error)
{
  CuvDevice *device = self->session->device;
  const gboolean must_crop = self->applies_crops && gst_buffer_get_video_crop_meta (*buffer)
      && can_apply_crop (self, *buffer);

  if (self->memory == GST_CUDA_VISION_CAPS_OURS) {
    return (!must_crop
               && gst_cuda_vision_frame_locate (*buffer, device) == GST_CUDA_VISION_LOCATION_DEVICE)
        || gst_cuda_vision_port_copy (self, buffer, error);
  }
  if (must_crop || !can_pass_on (self, origin, *buffer)) {
    g_autoptr (GstBuffer) copy = acquire_for_export (self, error);

    /* One side of a copy has to be on the device. */
    if (!copy
        || !(gst_cuda_vision_frame_is_on_device (copy, device)
            || gst_cuda_vision_port_import (self, buffer, error))
        || !replace (self, buffer, copy, copy_pixels, error))
      return FALSE;
  }
  if (self->memory == GST_CUDA_VISION_CAPS_NVCODEC)
    gst_cuda_vision_escort_attach (self->pad, buffer);
  return TRUE;
}

/* nvcodec's library is only tried once the element has started, since that loads the driver. */
gboolean
gst_cuda_vision_port_can_export_to_nvcodec (GstCudaVisionPort *self)
{
  return gst_cuda_vision_session_may_use_gpu (self->session)
      && (!gst_pad_is_active (self->pad) || gst_cuda_vision_nvcodec_is_available ());
}

static gboolean
propose_pool (GstCudaVisionPort *self, GstQuery *query, CuvMemoryKind kind)
{
  gboolean need_pool;
  GstCaps *caps;
  guint size;

  /* These are not always the pad's caps: videocrop asks for the frame before its crop. */
  gst_query_parse_allocation (query, &caps, &need_pool);

  g_autoptr (GstBufferPool) pool = caps ? new_pool (self, kind, caps) : NULL;

  if (!pool)
    return FALSE;

  g_autoptr (GstStructure) config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_get_params (config, NULL, &size, NULL, NULL);
  gst_query_add_allocation_pool (
      query, need_pool ? pool : NULL, size, GST_CUDA_VISION_POOL_MIN_BUFFERS, 0);
  return TRUE;
}

gboolean
gst_cuda_vision_port_propose_allocation (GstCudaVisionPort *self, GstQuery *query)
{
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);

  /* nvcodec's elements make their own pools. */
  if (self->memory == GST_CUDA_VISION_CAPS_NVCODEC)
    return TRUE;
  return propose_pool (self, query,
      self->memory == GST_CUDA_VISION_CAPS_OURS ? CUV_MEMORY_DEVICE : CUV_MEMORY_PINNED);
}

gboolean
gst_cuda_vision_port_forward_allocation (GstCudaVisionPort *self, GstQuery *query)
{
  const gboolean answered = gst_pad_peer_query (self->pad, query);

  /* In system memory, videocrop does the work itself. */
  if (self->memory == GST_CUDA_VISION_CAPS_SYSTEM)
    return answered;

  self->applies_crops = !gst_query_find_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  if (self->applies_crops)
    gst_query_add_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, NULL);
  if (!gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL))
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  return TRUE;
}

void
gst_cuda_vision_port_explain_refusal (GstCudaVisionPort *self, GstPad *pad, GstQuery *query)
{
  GstElement *element = self->session->element;
  GstCaps *offered = NULL;

  if (GST_QUERY_TYPE (query) == GST_QUERY_CAPS)
    gst_query_parse_caps (query, &offered);
  else if (GST_QUERY_TYPE (query) == GST_QUERY_ACCEPT_CAPS)
    gst_query_parse_accept_caps (query, &offered);
  if (!offered)
    return;

  g_autoptr (GstCaps) supported = gst_pad_get_pad_template_caps (pad);
  g_autofree char *reason = gst_cuda_vision_caps_explain_refusal (offered, supported);

  if (!reason)
    return;

  /* One failed negotiation asks several times. */
  GST_OBJECT_LOCK (element);
  gboolean is_new = g_strcmp0 (reason, self->last_refusal) != 0;
  g_free (self->last_refusal);
  self->last_refusal = g_strdup (reason);
  GST_OBJECT_UNLOCK (element);

  if (is_new)
    GST_ELEMENT_WARNING (element, STREAM, FORMAT, ("%s", reason), (NULL));
}
