/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/warp/launch-cache.h"

#include <string.h>

#include "cuda/render/warp/address.h"

/* One thread often runs two or three warps of a pipeline. */
#define N_ENTRIES 3

typedef struct {
  CuvLaunchRequest request; /* all zeros if the entry is empty */
  CuvLaunch launch;         /* its argument is one of these two */
  CuvWarpGeneralArgs general;
  CuvTunedArgs tuned;
} Entry;

static _Thread_local struct {
  Entry entry[N_ENTRIES];
  int latest;
} cache;

static guintptr
make_relative (CuvImage *image)
{
  const guintptr base = (guintptr) image->channel[0].data / CUV_ALIGNMENT * CUV_ALIGNMENT;

  for (int c = 0; c < image->n_channels; c++)
    cuv_move_address (&image->channel[c].data, -base);
  return base;
}

void
cuv_launch_request_init (CuvLaunchRequest *self, const CuvDevice *device, const CuvImage *dst,
    const CuvImage *src, const CuvWarpParams *params)
{
  memset (&self->key, 0, sizeof self->key);
  self->key.multiprocessors = device->multiprocessors;
  self->key.dst = *dst;
  self->key.src = *src;
  self->key.params = *params;
  self->dst = make_relative (&self->key.dst);
  self->src = make_relative (&self->key.src);
}

static void
move_if_set (guint8 **address, guintptr distance)
{
  if (*address)
    cuv_move_address (address, distance);
}

static void
move_general (CuvWarpGeneralArgs *args, guintptr dst, guintptr src)
{
  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    move_if_set (&args->dst.channel[c].data, dst);
    move_if_set (&args->sampler.image.channel[c].data, src);
  }
  for (gsize c = 0; c < G_N_ELEMENTS (args->output.channel); c++)
    move_if_set (&args->output.channel[c], dst);
  for (int p = 0; p < CUV_SOURCE_MAX_PLANES; p++)
    move_if_set ((guint8 **) &args->source.plane[p].data, src);
  move_if_set (&args->output.pixels, dst);
  move_if_set (&args->dst_words, dst);
}

static void
move_planes (CuvWarpPlanesArgs *args, guintptr dst, guintptr src)
{
  for (CuvWarpPlane *plane = args->plane; plane < args->plane + CUV_PLANES_MAX; plane++) {
    move_if_set (&plane->dst, dst);
    move_if_set ((guint8 **) &plane->src.data, src);
  }
}

static void
move_to (Entry *entry, const CuvLaunchRequest *request)
{
  const guintptr dst = request->dst - entry->request.dst, src = request->src - entry->request.src;

  if (entry->launch.args == &entry->general)
    move_general (&entry->general, dst, src);
  else if (entry->general.sampler.reads_wide_boxes)
    move_general (&entry->tuned.resize.general, dst, src);
  else
    move_planes (&entry->tuned.planes.planes, dst, src);
  entry->request.dst = request->dst;
  entry->request.src = request->src;
}

const CuvLaunch *
cuv_launch_cache_find (const CuvLaunchRequest *request)
{
  for (Entry *entry = cache.entry; entry < cache.entry + N_ENTRIES; entry++) {
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): other padding only costs time. */
    if (memcmp (&entry->request.key, &request->key, sizeof request->key) == 0) {
      move_to (entry, request);
      return &entry->launch;
    }
  }
  return NULL;
}

const CuvLaunch *
cuv_launch_cache_add (
    const CuvLaunchRequest *request, const CuvDevice *device, const CuvWarpGeneralArgs *args)
{
  Entry *entry = &cache.entry[cache.latest = (cache.latest + 1) % N_ENTRIES];

  entry->general = *args;
  if (!cuv_warp_choose_kernel (device, &entry->general, &entry->tuned, &entry->launch)) {
    memset (&entry->request, 0, sizeof entry->request);
    return NULL;
  }
  memcpy (&entry->request, request, sizeof *request);
  return &entry->launch;
}
