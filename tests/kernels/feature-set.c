/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/kernels/feature-set.h"

void
set_clear (Set *set)
{
  g_free (set->points);
  g_free (set->descriptors);
}

static const void *
upload (int side, GPtrArray *blocks, const void *bytes, gsize size)
{
  CuvBlock *block = side_new_block (side, CUV_MEMORY_DEVICE, size ? bytes : NULL, MAX (size, 1));

  g_ptr_array_add (blocks, block);
  return cuv_block_get_data (block);
}

CuvFeatures
set_upload (const Set *set, int side, GPtrArray *blocks)
{
  const gsize count = set->count;

  return (CuvFeatures){ upload (side, blocks, set->points, count * sizeof (CuvKeypoint)),
    upload (side, blocks, set->descriptors, count * set->size * sizeof (float)), set->count,
    set->size };
}
