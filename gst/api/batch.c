/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a batch's slots, and attaches the regions that a network has found. */
#include "gst/api/api.h"

#include "gst/api/error.h"
#include "gst/common/format.h"
#include "gst/meta/analytics.h"
#include "gst/meta/batch.h"
#include "gst/meta/regions.h"

static const GArray *
get_slots (GstBuffer *buffer, guint *size, GError **error)
{
  const GArray *slots = gst_cuda_vision_batch_meta_get (buffer, size);

  if (!slots) {
    gst_cuda_vision_api_fail (error, GST_CUDA_VISION_ERROR_NO_META,
        "The buffer has no " GST_CUDA_VISION_BATCH_META_NAME
        ". cudabatchtensor and cudacroptensor attach it");
  }
  return slots;
}

gboolean
gst_cuda_vision_api_read_batch (GstBuffer *buffer, GstCudaVisionBatchInfo *batch, GError **error)
{
  const GArray *slots = get_slots (buffer, &batch->size, error);

  batch->count = slots ? slots->len : 0;
  return slots != NULL;
}

gboolean
gst_cuda_vision_api_read_slot (
    GstBuffer *buffer, guint index, GstCudaVisionSlotInfo *info, GError **error)
{
  const GArray *slots = get_slots (buffer, &(guint){ 0 }, error);

  if (!slots)
    return FALSE;
  if (index >= slots->len) {
    return gst_cuda_vision_api_fail (error, GST_CUDA_VISION_ERROR_INVALID,
        "There is no slot %u: the batch has a count of %u", index, slots->len);
  }

  const GstCudaVisionSlot *slot = &g_array_index (slots, GstCudaVisionSlot, index);

  info->pad = slot->pad;
  info->region = slot->region;
  info->label = slot->label;
  info->id = slot->id;
  info->pts = slot->pts;
  info->sample = slot->sample;
  gst_cuda_vision_api_describe_warp (&info->warp, &slot->map);
  return TRUE;
}

gboolean
gst_cuda_vision_api_add_region (GstBuffer *buffer, const gdouble box[4], const gchar *label,
    gint id, const gdouble *landmarks, guint n_landmarks, GError **error)
{
  const GstVideoRectangle at =
      gst_cuda_vision_format_get_visible_region (&(GstVideoInfo){ 0 }, buffer);
  GstCudaVisionRegion region = { { box[0] + at.x, box[1] + at.y, box[2] + at.x, box[3] + at.y }, 0,
    g_quark_from_string (label), id };
  CuvPoint points[CUV_MAX_LANDMARKS];

  if (!gst_buffer_is_writable (buffer))
    return gst_cuda_vision_api_fail (
        error, GST_CUDA_VISION_ERROR_INVALID, "The buffer is not writable");
  if (n_landmarks > CUV_MAX_LANDMARKS) {
    return gst_cuda_vision_api_fail (error, GST_CUDA_VISION_ERROR_INVALID,
        "A region has %u landmarks, and the limit is %d", n_landmarks, CUV_MAX_LANDMARKS);
  }
  for (gsize i = 0; i < n_landmarks; i++)
    points[i] = (CuvPoint){ landmarks[2 * i] + at.x, landmarks[2 * i + 1] + at.y };

  const GstVideoRegionOfInterestMeta *meta =
      gst_cuda_vision_region_attach (buffer, &region, points, n_landmarks);

  region.box = (CuvBounds){ meta->x, meta->y, meta->x + meta->w, meta->y + meta->h };
  if (cuv_bounds_have_area (region.box))
    gst_cuda_vision_analytics_attach (buffer, &region);
  return TRUE;
}
