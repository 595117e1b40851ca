/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/kernels/found.h"

Found
found_read (
    int side, CuvDetection result, gsize descriptor_size, FoundDescribe describe, gpointer detector)
{
  g_assert_cmpuint (result.count, >, 0);

  g_autoptr (CuvBlock) points =
      side_new_block (side, CUV_MEMORY_DEVICE, NULL, result.count * sizeof (CuvKeypoint));
  g_autoptr (CuvBlock) descriptors = side_new_block (
      side, CUV_MEMORY_DEVICE, NULL, result.count * descriptor_size * sizeof (float));

  MUST (describe (detector, (CuvKeypoint *) cuv_block_get_data (points),
      (float *) cuv_block_get_data (descriptors), &error));
  return (
      Found){ result, block_read (points, streams[side]), block_read (descriptors, streams[side]) };
}

void
found_clear (Found *found)
{
  g_free (found->points);
  g_free (found->descriptors);
}
