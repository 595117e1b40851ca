/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Works out, on the host, the arguments that both back ends need for a warp. Private to
 * cuda/render/. */
#pragma once

#include <glib.h>

#include "cuda/render/warp/args.h"

/* Fills in `args`, in which only `dst` and the sampler's image are set and the rest is zero. */
void cuv_warp_plan (CuvWarpGeneralArgs *args, const CuvWarpParams *params);

/* Changes a planned warp's area filter to the linear one if that gives the same, or lets it read
 * wide boxes. It makes a warp that only moves floats exact. Returns the width of the boxes for
 * which it needs reduced copies, or 0. */
float cuv_warp_choose_filter (CuvWarpGeneralArgs *args);

/* Whether the warp only scales and shifts the input's axes, which it may flip or swap, repeats the
 * edge, and weighs no colour by alpha. */
gboolean cuv_warp_only_scales (const CuvWarpGeneralArgs *args);

/* If a homography shows its input only in a quad that lies within the output, finds that quad in
 * the grid's samples. The map's footprints elsewhere, which may reach a horizon, do not matter. */
gboolean cuv_warp_find_inset (
    const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid, CuvQuad *quad);

/* If `count` 8-bit channels are interleaved in one plane with no gaps, returns that plane's first
 * byte. Otherwise returns NULL. */
guint8 *cuv_find_interleaved (const CuvChannel *channels, int count);

/* The same for a whole image of four such channels, whose rows start at multiples of `alignment`.
 */
guint8 *cuv_find_words (const CuvImage *image, gsize alignment);

/* Gives the byte selector that puts such channels in their order from `first` on, where they come
 * from bytes 0, 1, 4 and 5. */
unsigned cuv_select_channels (const CuvChannel *channels, int count, const guint8 *first);

static inline gboolean
cuv_is_aligned (const guint8 *data, int pitch, gsize alignment)
{
  return ((guintptr) data | (guintptr) pitch) % alignment == 0;
}
