/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/deinterlace/deinterlace.h"

#include "cuda/render/deinterlace/rows.h"
#include "cuda/runtime/scratch.h"
#include "cuda/runtime/backend.h"
#include "cuda/render/deinterlace/cpu.h"

void
cuv_deinterlacer_clear (CuvDeinterlacer *self)
{
  if (self->history)
    cuv_stream_wait (self->stream, NULL);
  g_clear_pointer (&self->history, cuv_block_free);
  *self = (CuvDeinterlacer){ 0 };
}

void
cuv_deinterlacer_reset (CuvDeinterlacer *self)
{
  self->size = (CuvSize){ 0 };
}

/* Channels share a plane if their first samples lie within one pixel of each other. */
static gboolean
share_plane (const CuvChannel *a, const CuvChannel *b)
{
  return ABS ((gintptr) a->data - (gintptr) b->data) < MAX (a->step, b->step);
}

/* Returns the bytes of a row of the plane that starts with channel `c`, or 0 if none does. */
static int
measure_row (const CuvImage *image, int c)
{
  const CuvChannel *first = &image->channel[c];
  int bytes = 0;

  for (const CuvChannel *other = image->channel; other < image->channel + image->n_channels;
       other++) {
    if (!share_plane (first, other))
      continue;
    if (other->data < first->data)
      return 0;

    const int last_sample = (int) (other->data - first->data) + (other->width - 1) * other->step;

    bytes = MAX (bytes, last_sample + (image->depth > 8 ? 2 : 1));
  }
  return bytes;
}

/* Fills all but the history's addresses, and returns the number of planes. */
static int
describe_planes (
    CuvDeinterlacePlane *planes, const CuvImage *dst, const CuvImage *src, CuvFieldOrder order)
{
  int count = 0, blocks_y = 0;

  for (int c = 0; c < src->n_channels; c++) {
    const CuvChannel *from = &src->channel[c], *to = &dst->channel[c];
    const int row_bytes = measure_row (src, c);
    const guintptr address_bits =
        (guintptr) from->data | (guintptr) to->data | from->pitch | to->pitch;

    if (row_bytes == 0)
      continue;
    blocks_y += (int) cuv_divide_up (from->height, 2 * CUV_DEINTERLACE_BLOCK_PAIRS);
    planes[count++] = (CuvDeinterlacePlane){
      .dst = to->data,
      .src = from->data,
      .dst_pitch = to->pitch,
      .src_pitch = from->pitch,
      .history_pitch = cuv_divide_up (row_bytes, CUV_ALIGNMENT) * CUV_ALIGNMENT,
      .row_bytes = row_bytes,
      .rows = from->height,
      .first_field = ((order.top >> from->sub_y) + !order.top_field_first) % 2,
      .end_block_y = blocks_y,
      .vector_bytes = address_bits % CUV_DEINTERLACE_CHUNK_BYTES
          ? 0
          : row_bytes - row_bytes % CUV_DEINTERLACE_CHUNK_BYTES,
    };
  }
  return count;
}

/* Returns the end of the history that starts at `next`. */
static guintptr
lay_out_history (CuvDeinterlacePlane *planes, int n_planes, int newest, guintptr next)
{
  for (CuvDeinterlacePlane *plane = planes; plane < planes + n_planes; plane++) {
    guint8 *copies[2];

    for (int i = 0; i < 2; i++)
      copies[i] = cuv_scratch_take (&next, (gsize) plane->history_pitch * plane->rows);
    plane->previous = copies[newest];
    plane->next_history = copies[!newest];
  }
  return next;
}

gboolean
cuv_deinterlacer_run (CuvDeinterlacer *self, CuvStream *stream, const CuvImage *dst,
    const CuvImage *src, CuvFieldOrder order, GError **error)
{
  CuvDeinterlaceArgs args = { .depth = src->depth,
    .shift = src->shift,
    .has_previous = self->size.width == src->width && self->size.height == src->height };
  const int n_planes = describe_planes (args.plane, dst, src, order);
  const gsize size = lay_out_history (args.plane, n_planes, 0, 0);
  int row_bytes = 0;

  cuv_deinterlacer_reset (self);
  self->stream = stream;
  if (!cuv_block_still_suits (self->history, size)) {
    args.has_previous = false;
    if (!cuv_scratch_replace (&self->history, stream, CUV_MEMORY_DEVICE, size, error))
      return FALSE;
  }
  lay_out_history (
      args.plane, n_planes, self->newest, (guintptr) cuv_block_get_data (self->history));
  for (CuvDeinterlacePlane *plane = args.plane; plane < args.plane + n_planes; plane++) {
    row_bytes = MAX (row_bytes, plane->row_bytes);
    /* The step loads the previous frame even if it ignores it, and a new history is not written. */
    plane->previous = args.has_previous ? plane->previous : plane->src;
    plane->previous_pitch = args.has_previous ? plane->history_pitch : plane->src_pitch;
  }

  const guint blocks_x = cuv_device_is_cuda (stream->device)
      ? cuv_divide_up (row_bytes, CUV_DEINTERLACE_BLOCK_CHUNKS * CUV_DEINTERLACE_CHUNK_BYTES)
      : 1;
  const CuvLaunch launch = { src->depth > 8 ? "cuv_deinterlace_words_kernel"
                                            : "cuv_deinterlace_bytes_kernel",
    blocks_x, args.plane[n_planes - 1].end_block_y, CUV_DEINTERLACE_THREADS, &args, sizeof args,
    .starts_early = TRUE, .run_block = cuv_deinterlace_rows };

  if (!cuv_launch (stream, &launch, error))
    return FALSE;
  self->newest = !self->newest;
  self->size = (CuvSize){ src->width, src->height };
  return TRUE;
}
