/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/warp/plain.h"

#include "cuda/render/warp/resample.h"
#include "cuda/runtime/step.h"

gboolean
cuv_warp_plainly (CuvStream *stream, const CuvWarpGeneralArgs *args, GError **error)
{
  return CUV_RUN_STEP (stream, cuv_warp_plain,
      cuv_divide_up (args->grid[0].width, CUV_WARP_THREADS),
      args->grid[0].height + args->grid[1].height, CUV_WARP_THREADS, *args, error);
}

void
cuv_warp_make_plain_sample (const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid, int x, int y)
{
  cuv_warp_any_sample (args, grid, x, y);
}
