/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks video buffers against their caps, maps them, and picks the right copy between two. */
#include "gst/memory/frame.h"

#include "cuda/runtime/copy.h"
#include "gst/common/bad-frames.h"
#include "gst/memory/memory.h"

GstCudaVisionLocation
gst_cuda_vision_frame_locate (GstBuffer *buffer, CuvDevice *device)
{
  if (gst_cuda_vision_memory_peek (buffer, device, CUV_MEMORY_DEVICE))
    return GST_CUDA_VISION_LOCATION_DEVICE;
  if (gst_cuda_vision_memory_peek (buffer, device, CUV_MEMORY_PINNED))
    return GST_CUDA_VISION_LOCATION_PINNED;
  if (cuv_device_is_cuda (device) && gst_cuda_vision_nvcodec_owns (buffer)
      && gst_cuda_vision_nvcodec_is_available ())
    return GST_CUDA_VISION_LOCATION_NVCODEC;
  return GST_CUDA_VISION_LOCATION_HOST;
}

gboolean
gst_cuda_vision_frame_is_on_device (GstBuffer *buffer, CuvDevice *device)
{
  GstCudaVisionLocation location = gst_cuda_vision_frame_locate (buffer, device);

  return location == GST_CUDA_VISION_LOCATION_DEVICE
      || (location == GST_CUDA_VISION_LOCATION_NVCODEC
          && gst_cuda_vision_nvcodec_describe (buffer, device).is_shared);
}

static gboolean
check_metas (GstBuffer *buffer, const GstVideoInfo *info, GError **error)
{
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  int width = meta ? (int) meta->width : info->width;
  int height = meta ? (int) meta->height : info->height;

  if (meta
      && (meta->format != GST_VIDEO_INFO_FORMAT (info) || width < info->width
          || height < info->height || meta->n_planes != GST_VIDEO_INFO_N_PLANES (info))) {
    return GST_CUDA_VISION_FAIL_AS_DAMAGED (error,
        "A frame's video meta says %s %dx%d, but the caps say %s %dx%d",
        gst_video_format_to_string (meta->format), width, height, GST_VIDEO_INFO_NAME (info),
        info->width, info->height);
  }

  /* With a video meta, find_planes() checks where the planes end. */
  gsize least_size = meta ? 0 : info->size;

  for (guint p = 0; meta && p < meta->n_planes; p++)
    least_size = MAX (least_size, meta->offset[p] + 1);
  if (gst_buffer_get_size (buffer) < least_size) {
    return GST_CUDA_VISION_FAIL_AS_DAMAGED (error,
        "A buffer of %" G_GSIZE_FORMAT " bytes is too small for %s %dx%d, which takes "
        "%" G_GSIZE_FORMAT,
        gst_buffer_get_size (buffer), GST_VIDEO_INFO_NAME (info), width, height,
        MAX (least_size, info->size));
  }
  return gst_cuda_vision_format_check_visible_region (info, buffer, error);
}

/* gst_video_frame_map() trusts the video meta, so a wrong one would make the device read out of
 * bounds. Hence each plane is checked against its memory here. */
static gboolean
find_planes (GstCudaVisionFrame *frame, GError **error)
{
  const GstVideoFrame *video = &frame->video;

  frame->layout = gst_cuda_vision_format_get_layout (&video->info, &frame->region);
  for (guint p = 0; p < frame->layout.n_planes; p++) {
    const GstCudaVisionPlane *plane = &frame->layout.plane[p];
    const GstMapInfo *map = &video->map[video->meta ? p : 0];
    guint8 *start = video->data[p];
    gsize skip = plane->offset - video->info.offset[p];

    if (video->info.stride[p] < (gssize) plane->row_bytes) {
      return GST_CUDA_VISION_FAIL_AS_DAMAGED (error,
          "Plane %u of a frame has a stride of %d, but its rows take %" G_GSIZE_FORMAT " bytes", p,
          video->info.stride[p], plane->row_bytes);
    }
    if (start - map->data + skip + (plane->rows - 1) * plane->pitch + plane->row_bytes > map->size)
      return GST_CUDA_VISION_FAIL_AS_DAMAGED (
          error, "The memory of plane %u is too small for the frame's video meta", p);
    frame->planes[p] = start + skip;
  }
  return TRUE;
}

gboolean
gst_cuda_vision_frame_map (GstCudaVisionFrame *frame, GstBuffer *buffer, const GstVideoInfo *info,
    const GstVideoRectangle *region, CuvDevice *device, CuvAccess access, GError **error)
{
  guint flags = access == CUV_ACCESS_WRITE ? GST_MAP_READWRITE : GST_MAP_READ;
  GstVideoInfo expected = *info;

  *frame = (GstCudaVisionFrame){
    .region = region ? *region : gst_cuda_vision_format_get_visible_region (info, buffer),
    .location = gst_cuda_vision_frame_locate (buffer, device),
    .access = access,
  };

  if (frame->location == GST_CUDA_VISION_LOCATION_DEVICE) {
    gst_cuda_vision_format_align (&expected);
    flags |= GST_MAP_CUDA_VISION;
  } else if (frame->location == GST_CUDA_VISION_LOCATION_NVCODEC) {
    flags |= GST_MAP_CUDA_VISION_NVCODEC;
    frame->nvcodec = gst_cuda_vision_nvcodec_describe (buffer, device);
  }

  if (!check_metas (buffer, &expected, error))
    return FALSE;
  if (!gst_video_frame_map (
          &frame->video, &expected, buffer, flags | GST_VIDEO_FRAME_MAP_FLAG_NO_REF)) {
    if (frame->location == GST_CUDA_VISION_LOCATION_HOST)
      return GST_CUDA_VISION_FAIL_AS_DAMAGED (error, "A frame's memory cannot be read");
    g_set_error_literal (
        error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, "A frame could not be mapped");
    return FALSE;
  }

  /* This comes after the map, which may have replaced the memory with a copy. */
  frame->memory = gst_cuda_vision_memory_peek (buffer, device,
      frame->location == GST_CUDA_VISION_LOCATION_DEVICE ? CUV_MEMORY_DEVICE : CUV_MEMORY_PINNED);
  if (frame->location == GST_CUDA_VISION_LOCATION_NVCODEC) {
    const gboolean was_written = frame->nvcodec.is_written;

    /* A map for writing may copy nvcodec's memory, and into system memory if the device is full. */
    if (!gst_cuda_vision_nvcodec_owns (buffer)) {
      gst_video_frame_unmap (&frame->video);
      g_set_error_literal (
          error, CUV_ERROR, CUV_ERROR_NO_MEMORY, "nvcodec could not copy a frame on the device");
      return FALSE;
    }
    frame->nvcodec = gst_cuda_vision_nvcodec_describe (buffer, device);
    frame->nvcodec.is_written &= was_written;
  }

  if (!find_planes (frame, error)) {
    gst_video_frame_unmap (&frame->video);
    return FALSE;
  }
  return TRUE;
}

gboolean
gst_cuda_vision_frame_open (GstCudaVisionFrame *frame, GstBuffer *buffer, const GstVideoInfo *info,
    const GstVideoRectangle *region, CuvStream *stream, CuvAccess access, GError **error)
{
  if (!gst_cuda_vision_frame_map (
          frame, buffer, info, region, cuv_stream_get_device (stream), access, error))
    return FALSE;

  frame->stream = stream;
  if ((frame->memory && !gst_cuda_vision_memory_begin (frame->memory, stream, access, error))
      || (frame->nvcodec.is_shared
          && !gst_cuda_vision_nvcodec_begin (&frame->nvcodec, stream, access, error))) {
    gst_video_frame_unmap (&frame->video);
    return FALSE;
  }
  return TRUE;
}

gboolean
gst_cuda_vision_frame_close (GstCudaVisionFrame *frame, GError **error)
{
  gboolean ok = !frame->memory
      || gst_cuda_vision_memory_end (frame->memory, frame->stream, frame->access, error);

  if (frame->nvcodec.is_shared)
    ok = gst_cuda_vision_nvcodec_end (
        &frame->nvcodec, frame->stream, error && *error ? NULL : error);
  gst_video_frame_unmap (&frame->video);
  return ok;
}

CuvImage
gst_cuda_vision_frame_get_image (const GstCudaVisionFrame *frame)
{
  return gst_cuda_vision_format_get_image (
      &frame->video.info, frame->planes, frame->region.w, frame->region.h);
}

/* For copies, nvcodec's memory in our context counts as our device memory. */
static GstCudaVisionLocation
locate_for_copy (const GstCudaVisionFrame *frame)
{
  return frame->nvcodec.is_shared ? GST_CUDA_VISION_LOCATION_DEVICE : frame->location;
}

gboolean
gst_cuda_vision_frame_copy (
    const GstCudaVisionFrame *dst, const GstCudaVisionFrame *src, GError **error)
{
  CuvPlaneCopy planes[GST_VIDEO_MAX_PLANES];
  CuvStream *stream = dst->stream;
  guint n = dst->layout.n_planes;

  for (guint p = 0; p < n; p++) {
    const GstCudaVisionPlane *plane = &dst->layout.plane[p];

    planes[p] = (CuvPlaneCopy){ dst->planes[p], src->planes[p], plane->pitch,
      src->layout.plane[p].pitch, plane->row_bytes, plane->rows };
  }

  switch (locate_for_copy (src)) {
    case GST_CUDA_VISION_LOCATION_HOST:
      return cuv_copy (stream, CUV_COPY_UPLOAD_PAGEABLE, planes, n, error);
    case GST_CUDA_VISION_LOCATION_PINNED:
      return cuv_copy (stream, CUV_COPY_UPLOAD_PINNED, planes, n, error);
    case GST_CUDA_VISION_LOCATION_NVCODEC:
      return cuv_copy_foreign (stream, CUV_FOREIGN_SOURCE, src->nvcodec.context, planes, n, error);
    case GST_CUDA_VISION_LOCATION_DEVICE:
      break;
  }
  if (locate_for_copy (dst) == GST_CUDA_VISION_LOCATION_DEVICE)
    return cuv_copy (stream, CUV_COPY_ON_DEVICE, planes, n, error);
  if (dst->location == GST_CUDA_VISION_LOCATION_NVCODEC)
    return cuv_copy_foreign (
        stream, CUV_FOREIGN_DESTINATION, dst->nvcodec.context, planes, n, error);
  return cuv_copy (stream, CUV_COPY_DOWNLOAD, planes, n, error) && cuv_stream_wait (stream, error);
}
