/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a frame's regions, whichever metas they are in. */
#include "gst/meta/regions.h"

#include "gst/arrays/arrays.h"
#include "gst/common/format.h"

G_STATIC_ASSERT (GST_CUDA_VISION_MAX_LANDMARKS == CUV_MAX_LANDMARKS);

GArray *
gst_cuda_vision_arrays_read_regions (GstBuffer *buffer)
{
  const GstVideoRectangle at =
      gst_cuda_vision_format_get_visible_region (&(GstVideoInfo){ 0 }, buffer);
  g_autoptr (GArray) regions = g_array_new (FALSE, FALSE, sizeof (GstCudaVisionRegion));
  GArray *infos = g_array_new (FALSE, FALSE, sizeof (GstCudaVisionRegionInfo));

  gst_cuda_vision_regions_collect (buffer, regions);
  for (guint i = 0; i < regions->len; i++) {
    GstCudaVisionRegion region = g_array_index (regions, GstCudaVisionRegion, i);
    const CuvBounds b = region.box = (CuvBounds){ region.box.left - at.x, region.box.top - at.y,
      region.box.right - at.x, region.box.bottom - at.y };
    GstCudaVisionRegionInfo info = { { b.left, b.top, b.right, b.bottom }, region.angle,
      region.label, region.id };

    info.n_landmarks = gst_cuda_vision_region_get_landmarks (&region, (CuvPoint *) info.landmarks);
    g_array_append_val (infos, info);
  }
  return infos;
}
