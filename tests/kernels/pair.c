/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/kernels/pair.h"

Pair
pair_new (GRand *random, GstVideoFormat format, int width, int height)
{
  static const int alignments[] = { 4, 16, CUV_ALIGNMENT, CUV_ALIGNMENT, CUV_ALIGNMENT };
  const int alignment = PICK (random, alignments);
  Pair pair;

  for (int side = CPU; side <= GPU; side++)
    pair.on[side] =
        picture_new (cuv_stream_get_device (streams[side]), format, width, height, alignment);
  pair.noise = random_bytes (random, pair.on[CPU]->info.size);
  pair_write (&pair);
  return pair;
}

void
pair_clear (Pair *pair)
{
  picture_free (pair->on[CPU]);
  picture_free (pair->on[GPU]);
  g_free (pair->noise);
}

void
pair_write (const Pair *pair)
{
  for (int side = CPU; side <= GPU; side++)
    block_write (pair->on[side]->block, streams[side], pair->noise);
}

void
pair_make_periodic (Pair *pair, GRand *random, int period)
{
  const CuvChannel *luma = pair->on[CPU]->image.channel;
  g_autofree guint8 *tile = random_bytes (random, (gsize) period * period);

  for (int y = 0; y < luma->height; y++) {
    for (int x = 0; x < luma->width; x++) {
      const int u = x % period, v = y % period;

      pair->noise[y * luma->pitch + x] =
          tile[v * period + u] / 4 + (MAX (u, v) <= period / 2 ? 190 : 0);
    }
  }
  pair_write (pair);
}
