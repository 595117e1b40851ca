/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Publishes the functions on arrays. */
#include "gst/arrays/arrays.h"
#include "gst/memory/memory.h"

#define ENTRY(name) .name = gst_cuda_vision_arrays_##name

void
gst_cuda_vision_arrays_register (void)
{
  static const GstCudaVisionArrayTable table = {
    ENTRY (find_default_device),
    ENTRY (allocate),
    ENTRY (hand_over),
    ENTRY (copy),
    ENTRY (reduce_to_levels),
    ENTRY (copy_frame),
    ENTRY (import_frame),
    ENTRY (read_options),
    ENTRY (warp),
    ENTRY (to_tensor),
    ENTRY (crop),
    ENTRY (describe_crops),
    ENTRY (match),
    ENTRY (read_regions),
  };

  g_type_set_qdata (GST_TYPE_CUDA_VISION_ALLOCATOR,
      g_quark_from_static_string (GST_CUDA_VISION_ARRAY_TABLE_KEY), (gpointer) &table);
}
