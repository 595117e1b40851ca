/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/align/bar-search.h"

#include "cuda/motion/align/bars.h"
#include "cuda/runtime/step.h"

/* Bars leave at least this share of each side to the picture. A portrait clip in a wide frame has
 * 0.32. Anything thinner is an object before a plain background. */
#define MIN_PICTURE_SHARE 0.2

gboolean
cuv_bar_search_queue (CuvBarSearch *self, const CuvAlignParams *params, GError **error)
{
  CuvBarArgs args = { { params->frame->level[0], params->reference->level[0] } };

  if (!cuv_block_reserve (
          &self->widths, self->stream->device, CUV_MEMORY_PINNED, sizeof (int[2][4]), error))
    return FALSE;
  args.widths = (int (*)[4]) cuv_block_get_data (self->widths);
  self->is_pending =
      CUV_RUN_STEP (self->stream, cuv_align_bars, 4, 2, CUV_TEAM_THREADS, args, error);
  return self->is_pending;
}

static int
get_common_width (const CuvBarSearch *self, int side)
{
  int (*widths)[4] = (int (*)[4]) cuv_block_get_data (self->widths);
  const int least = MIN (widths[0][side], widths[1][side]),
            most = MAX (widths[0][side], widths[1][side]);

  return least > 0 && most <= least + 1 ? most : 0;
}

/* The width of the bar on a side, given the frame's length from there to the opposite side. */
static float
get_bar (const CuvBarSearch *self, int side, int length)
{
  const int bar = get_common_width (self, side), opposite = get_common_width (self, side ^ 2);

  return length - bar - opposite >= MIN_PICTURE_SHARE * length ? (float) bar : 0;
}

gboolean
cuv_bar_search_finish (CuvBarSearch *self, CuvAlignParams *params, GError **error)
{
  const float aspect = params->frame->aspect;
  const CuvLevel *frame = &params->frame->level[0];

  if (!self->is_pending)
    return TRUE;
  self->is_pending = FALSE;
  if (!cuv_stream_wait (self->stream, error))
    return FALSE;
  params->bars =
      (CuvBars){ aspect * get_bar (self, 0, frame->width), get_bar (self, 1, frame->height),
        aspect * get_bar (self, 2, frame->width), get_bar (self, 3, frame->height) };
  return TRUE;
}
