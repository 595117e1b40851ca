/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/align/bar-search.h"

#include "cuda/motion/align/bars.h"
#include "cuda/runtime/step.h"

gboolean
cuv_bar_search_queue (CuvBarSearch *self, const CuvAlignParams *params, GError **error)
{
  CuvBarArgs args = { { params->frame->level[0], params->reference->level[0] } };

  if (!cuv_block_reserve (
          &self->widths, self->stream->device, CUV_MEMORY_PINNED, sizeof (CuvBarWidths), error))
    return FALSE;
  args.widths = (CuvBarWidths *) cuv_block_get_data (self->widths);
  self->is_pending =
      CUV_RUN_STEP (self->stream, cuv_align_bars, 4, 2, CUV_TEAM_THREADS, args, error);
  return self->is_pending;
}

gboolean
cuv_bar_search_finish (CuvBarSearch *self, CuvAlignParams *params, GError **error)
{
  if (!self->is_pending)
    return TRUE;
  self->is_pending = FALSE;
  if (!cuv_stream_wait (self->stream, error))
    return FALSE;
  params->bars = cuv_bars_from_widths ((const CuvBarWidths *) cuv_block_get_data (self->widths),
      params->frame->level[0], params->frame->aspect);
  return TRUE;
}
