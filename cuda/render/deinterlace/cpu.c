/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/deinterlace/cpu.h"

#include "cuda/common/vectorised.h"
#include "cuda/render/deinterlace/rows.h"

static CUV_VECTORISED void
make_pair (const CuvDeinterlaceArgs *args, const CuvDeinterlacePlane *plane, int pair)
{
  const CuvDeinterlaceChunk chunk = cuv_deinterlace_locate (plane, 0, pair);
  const bool is_deep = args->depth > 8;
  const int count = is_deep ? plane->row_bytes / 2 : plane->row_bytes;

  /* The compiler can vectorise only the calls in which it knows that both rows exist. */
  if (!chunk.has_row[0] || !chunk.has_row[1])
    cuv_deinterlace_samples (args, &chunk, count, is_deep);
  else if (is_deep)
    cuv_deinterlace_samples (args, &chunk, count, true);
  else
    cuv_deinterlace_samples (args, &chunk, count, false);
}

void
cuv_deinterlace_rows (const void *data, int unused, int block_y)
{
  int first;
  const CuvDeinterlacePlane *plane = cuv_deinterlace_find_plane (data, block_y, &first);

  for (int pair = first; pair < first + CUV_DEINTERLACE_BLOCK_PAIRS && 2 * pair < plane->rows;
       pair++)
    make_pair (data, plane, pair);
}
