/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/warp/cpu/run.h"

#include <glib.h>

#define WORD_BYTES 4

static int
find_byte (const CuvImage *image, int c)
{
  const CuvChannel *own = &image->channel[c];
  const int whole = 12; /* every step divides this */
  int byte = 0, filled = 0;

  for (const CuvChannel *other = image->channel; other < image->channel + image->n_channels;
       other++) {
    const gintptr distance = (gintptr) own->data - (gintptr) other->data;

    if (other->step < 1 || other->step > WORD_BYTES || other->width < 2 || other->height < 2)
      return -1;
    if (ABS (distance) < WORD_BYTES) {
      byte = MAX (byte, (int) distance);
      filled += whole * (image->depth > 8 ? 2 : 1) / other->step;
    }
  }
  return filled == whole && byte < own->step ? byte : -1;
}

bool
cuv_run_find_bytes (const CuvImage *image, int byte[CUV_MAX_CHANNELS])
{
  for (int c = 0; c < image->n_channels; c++) {
    if ((byte[c] = find_byte (image, c)) < 0)
      return false;
  }
  return !image->float_bytes;
}
