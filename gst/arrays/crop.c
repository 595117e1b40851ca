/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Crops regions of a picture into a tensor. The regions may be on the host or on the device. */
#include "cuda/placement/crops.h"
#include "gst/api/api.h"
#include "gst/arrays/options.h"

G_STATIC_ASSERT (sizeof (CuvCropQuad) == GST_CUDA_VISION_CROP_RECORD_BYTES);

/* What remains to be done. Each batch takes its part from the front. */
typedef struct {
  GstCudaVisionCall *call;
  CuvBatcher *batcher;
  CuvWarpJob frame;
  CuvCropping cropping;
  CuvRegionArray regions;
  CuvTensor tensor;
  CuvCropQuad *records; /* on the device; NULL if the regions are on the host */
  GstCudaVisionWarpInfo *warps;
} Work;

static gboolean
stays_on_device (const Work *work)
{
  return work->records && work->frame.params.map.lens.model == CUV_LENS_NONE;
}

/* Only the host can place a crop through a lens, so the regions are then downloaded. */
static gboolean
crop_batch (Work *work)
{
  GError **error = &work->call->error;
  const int count = work->tensor.n_slots;

  work->regions.points.shape[0] = count;
  if (work->records
      && !cuv_batcher_place_regions (
          work->batcher, &work->frame, &work->cropping, &work->regions, work->records, error))
    return FALSE;
  if (stays_on_device (work))
    return cuv_batcher_crop_placed (
        work->batcher, &work->tensor, &work->frame, &work->cropping, work->regions.kind, error);

  g_autofree CuvCropQuad *quads = g_new (CuvCropQuad, count);
  g_autofree CuvMap *maps = g_new (CuvMap, count);

  for (int i = 0; !work->records && i < count; i++)
    quads[i] = cuv_region_array_get_quad (&work->regions, &work->cropping, i);
  if ((work->records
          && !gst_cuda_vision_call_download (
              work->call, quads, work->records, count * sizeof *quads))
      || !cuv_crop (
          work->batcher, &work->tensor, &work->frame, &work->cropping, quads, count, maps, error))
    return FALSE;
  for (int i = 0; i < count; i++)
    gst_cuda_vision_api_describe_warp (&work->warps[i], &maps[i]);
  return TRUE;
}

static gboolean
crop_all (Work work)
{
  for (int left = work.tensor.n_slots; left > 0; left -= work.tensor.n_slots) {
    const int count = work.tensor.n_slots = MIN (left, CUV_MAX_BATCH_SIZE);

    if (!crop_batch (&work))
      return FALSE;
    work.regions.points.data += count * work.regions.points.strides[0];
    work.tensor.data += count * cuv_tensor_get_slot_bytes (&work.tensor);
    work.records = work.records ? work.records + count : NULL;
    work.warps += count;
  }
  return TRUE;
}

static gboolean
open_regions (Work *work, const GstCudaVisionCrops *crops)
{
  work->regions.kind = crops->kind;
  work->regions.points = crops->points.items;
  if (crops->kind == CUV_REGION_LANDMARKS
      && !cuv_template_set (&work->regions.wanted, crops->template_points,
          (int) crops->points.items.shape[1], &work->call->error)) {
    g_prefix_error (&work->call->error, "template is invalid: ");
    return FALSE;
  }
  if (crops->points.device_id == GST_CUDA_VISION_DEVICE_CPU)
    return TRUE;
  work->records = (CuvCropQuad *) crops->records.items.data;
  return gst_cuda_vision_call_open_array (work->call, &crops->points, CUV_ACCESS_READ)
      && gst_cuda_vision_call_open_array (work->call, &crops->records, CUV_ACCESS_WRITE);
}

gboolean
gst_cuda_vision_arrays_crop (const GstCudaVisionPlace *place, const GstCudaVisionOptions *options,
    const GstCudaVisionCrops *crops, const GstCudaVisionArray *tensor,
    const GstCudaVisionPicture *picture, GstCudaVisionWarpInfo *warps, GBytes **cropping,
    GError **error)
{
  GstCudaVisionCall call;
  GstCudaVisionInput input;
  Work work = { &call, .tensor = gst_cuda_vision_options_get_tensor (options, &tensor->items),
    .warps = warps };
  const gboolean has_begun = gst_cuda_vision_call_begin (&call, place);

  call.takes_any_rows = TRUE;
  if (has_begun && open_regions (&work, crops)
      && gst_cuda_vision_call_open_input (&call, picture, tensor, &input)
      && gst_cuda_vision_call_open_output (&call, tensor, &work.tensor.data)) {
    g_autoptr (CuvBatcher) batcher = work.batcher = cuv_batcher_new (call.stream);

    work.frame = (CuvWarpJob){ input.image, options->warp.params };
    work.frame.params.map.lens = input.lens;
    work.cropping = (CuvCropping){ { input.image.width, input.image.height }, work.tensor.size,
      input.pixel_aspect, options->warp.placement.fit, crops->margin };
    cuv_cropping_set_direction (
        &work.cropping, gst_cuda_vision_options_get_direction (options, &input));
    if (crop_all (work) && gst_cuda_vision_call_close_output (&call, tensor, work.tensor.data)
        && stays_on_device (&work))
      *cropping = g_bytes_new (&work.cropping, sizeof work.cropping);
  }
  return gst_cuda_vision_call_end (&call, error);
}

void
gst_cuda_vision_arrays_describe_crops (
    gconstpointer cropping, gconstpointer records, gsize count, GstCudaVisionWarpInfo *warps)
{
  for (gsize i = 0; i < count; i++) {
    const CuvMap map = cuv_crop_get_map (cropping, (const CuvCropQuad *) records + i);

    gst_cuda_vision_api_describe_warp (&warps[i], &map);
  }
}
