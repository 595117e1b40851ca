/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pools of frames for the cases that time one warp. */
#include "tests/bench/bench.h"

/* The input frames that are used in turn, so that the cache cannot help. */
#define POOL_BYTES ((gsize) 200 << 20)

GPtrArray *
pool_new (Bench *bench, GstVideoFormat format, CuvSize size, gboolean opaque)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autofree guint8 *noise = NULL;
  GPtrArray *pool = g_ptr_array_new_with_free_func ((GDestroyNotify) picture_free);

  for (gsize bytes = 0; bytes < POOL_BYTES;) {
    Picture *picture = picture_new (bench->device, format, size.width, size.height, CUV_ALIGNMENT);

    if (!noise) {
      noise = random_bytes (random, picture->info.size);
      for (gsize i = 3; opaque && format == GST_VIDEO_FORMAT_RGBA && i < picture->info.size; i += 4)
        noise[i] = 255;
    }
    block_write (picture->block, bench->stream, noise);
    g_ptr_array_add (pool, picture);
    bytes += picture->info.size;
  }
  return pool;
}

const Picture *
pool_pick (const GPtrArray *pool, int index)
{
  return g_ptr_array_index (pool, index % pool->len);
}

void
warp_frames (Bench *bench, int index, gpointer data)
{
  const Frames *frames = data;
  CuvImage dst = pool_pick (frames->dst, index)->image;

  /* A float image uses the memory of an 8-bit picture that is four times as wide. */
  if (frames->params.store.type == CUV_STORE_FLOAT32) {
    dst.width /= 4;
    for (int c = 0; c < dst.n_channels; c++) {
      dst.channel[c].width = dst.width;
      dst.channel[c].step = 4;
    }
  }
  MUST (cuv_warp (bench->stream, &dst, &pool_pick (frames->src, index)->image, &frames->params,
      &bench->scratch, &error));
}

void
warp_frames_with_npp (Bench *bench, int index, gpointer data)
{
  const Frames *frames = data;
  const CuvInterpolation interpolation = frames->params.interpolation;

  npp_warp (pool_pick (frames->dst, index), pool_pick (frames->src, index),
      frames->params.map.matrix.m,
      interpolation == CUV_INTERPOLATION_AREA ? CUV_INTERPOLATION_LINEAR : interpolation);
}
