/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NPP's warps and remap. It is opened at run time, so a ready build finds the host's own NPP. */
#include <gmodule.h>

#include "cuda/geometry/geometry.h"
#include "tests/bench/bench.h"

/* NppiSize, NppiRect and NppStreamContext. */
typedef struct {
  int width, height;
} Size;

typedef struct {
  int x, y, width, height;
} Rect;

typedef struct {
  CUstream stream;
  int device, multiprocessors, threads_per_multiprocessor, threads_per_block;
  size_t shared_per_block;
  int major, minor;
  unsigned stream_flags;
  int reserved;
} Context;

typedef int (*Warp) (const guint8 *src, Size src_size, int src_pitch, Rect src_roi, guint8 *dst,
    int dst_pitch, Rect dst_roi, const double *map, int interpolation, Context context);

typedef int (*Remap) (const guint8 *src, Size src_size, int src_pitch, Rect src_roi, const float *x,
    int x_pitch, const float *y, int y_pitch, guint8 *dst, int dst_pitch, Size dst_size,
    int interpolation, Context context);

/* NppiWarpAffineBatchCXR. It is in device memory. */
typedef struct {
  const guint8 *src;
  int src_pitch;
  guint8 *dst;
  int dst_pitch;
  const double *forward;
  double prepared[6];
} BatchEntry;

static int (*prepare_batch) (BatchEntry *entries, unsigned count, Context context);
static int (*warp_batch) (Size src_size, Rect src_roi, Rect dst_roi, int interpolation,
    BatchEntry *entries, unsigned count, Context context);

static Context context;

/* By the number of channels. */
static Warp warps[5];
static Remap remaps[5];

static int
attribute (Bench *bench, CUdevice_attribute which)
{
  int value;

  MUST (CUV_CALL (&error, cuDeviceGetAttribute, &value, which, CUV_GPU (bench->device)->handle));
  return value;
}

gboolean
npp_open (Bench *bench)
{
  static const char *const names[] = { "libnppig.so.13", "libnppig.so.12",
    "/usr/local/cuda/lib64/libnppig.so" };
  GModule *module = NULL;

  for (gsize i = 0; !module && i < G_N_ELEMENTS (names); i++)
    module = g_module_open (names[i], G_MODULE_BIND_LAZY);

  context = (Context){
    .stream = bench->stream->handle,
    .device = cuv_device_get_ordinal (bench->device),
    .multiprocessors = attribute (bench, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
    .threads_per_multiprocessor =
        attribute (bench, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
    .threads_per_block = attribute (bench, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
    .shared_per_block = attribute (bench, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
    .major = attribute (bench, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
    .minor = attribute (bench, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
    .stream_flags = CU_STREAM_NON_BLOCKING,
  };
  return module
      && g_module_symbol (module, "nppiWarpAffineBatchInit_Ctx", (gpointer *) &prepare_batch)
      && g_module_symbol (module, "nppiWarpAffineBatch_8u_C3R_Ctx", (gpointer *) &warp_batch)
      && g_module_symbol (module, "nppiWarpPerspectiveBack_8u_C1R_Ctx", (gpointer *) &warps[1])
      && g_module_symbol (module, "nppiWarpPerspectiveBack_8u_C3R_Ctx", (gpointer *) &warps[3])
      && g_module_symbol (module, "nppiWarpPerspectiveBack_8u_C4R_Ctx", (gpointer *) &warps[4])
      && g_module_symbol (module, "nppiRemap_8u_C1R_Ctx", (gpointer *) &remaps[1])
      && g_module_symbol (module, "nppiRemap_8u_C4R_Ctx", (gpointer *) &remaps[4]);
}

void
npp_warp (const Picture *dst, const Picture *src, const double *map, int interpolation)
{
  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (&src->info); plane++) {
    const CuvChannel *from = &src->image.channel[plane], *to = &dst->image.channel[plane];
    const double scale = 1 << from->sub_x;
    const double scaled[] = { map[0], map[1], map[2] / scale, map[3], map[4], map[5] / scale,
      map[6] * scale, map[7] * scale, map[8] };
    /* NPP's flags for nearest, linear and cubic are 1, 2 and 4. */
    const int status = warps[from->step](from->data, (Size){ from->width, from->height },
        from->pitch, (Rect){ 0, 0, from->width, from->height }, to->data, to->pitch,
        (Rect){ 0, 0, to->width, to->height }, scaled, 1 << interpolation, context);
    if (status < 0)
      g_error ("NPP's warp failed with status %d", status);
  }
}

void
npp_remap (const Picture *dst, const Picture *src, const float *table)
{
  const CuvChannel *from = src->image.channel, *to = dst->image.channel;
  const int pitch = to->width * (int) sizeof *table;
  const int status = remaps[from->step](from->data, (Size){ from->width, from->height },
      from->pitch, (Rect){ 0, 0, from->width, from->height }, table, pitch,
      table + (gsize) to->width * to->height, pitch, to->data, to->pitch,
      (Size){ to->width, to->height }, 1 << CUV_INTERPOLATION_LINEAR, context);

  if (status < 0)
    g_error ("NPP's remap failed with status %d", status);
}

typedef struct {
  Size src, dst;
  BatchEntry *entries;
  int count;
} Batch;

static void
run_batch (Bench *bench, int index, gpointer data)
{
  const Batch *batch = data;
  const int status = warp_batch (batch->src, (Rect){ 0, 0, batch->src.width, batch->src.height },
      (Rect){ 0, 0, batch->dst.width, batch->dst.height }, 1 << CUV_INTERPOLATION_LINEAR,
      batch->entries, batch->count, context);

  if (status < 0)
    g_error ("NPP's batch failed with status %d", status);
}

double
npp_time_batch (
    Bench *bench, const CuvTensor *tensor, const Picture **sources, const CuvMatrix *maps)
{
  const int count = tensor->n_slots, pitch = 3 * tensor->size.width;
  g_autofree BatchEntry *entries = g_new0 (BatchEntry, count);
  g_autofree CuvMatrix *forward = g_new (CuvMatrix, count);
  g_autoptr (CuvBlock) list = NULL;
  g_autoptr (CuvBlock) matrices = NULL;

  MUST (list = cuv_block_new (bench->device, CUV_MEMORY_DEVICE, count * sizeof *entries, &error));
  MUST (matrices = cuv_block_new (bench->device, CUV_MEMORY_DEVICE, count * sizeof *maps, &error));
  for (int i = 0; i < count; i++) {
    const CuvChannel *from = sources[i]->image.channel;

    forward[i] = cuv_matrix_invert (&maps[i]);
    for (int k = 0; k < 6; k++)
      forward[i].m[k] /= forward[i].m[8];
    entries[i] = (BatchEntry){ from->data, from->pitch,
      tensor->data + (gsize) i * pitch * tensor->size.height, pitch,
      ((const CuvMatrix *) cuv_block_get_data (matrices))[i].m };
  }
  block_write (list, bench->stream, entries);
  block_write (matrices, bench->stream, forward);

  Batch batch = { { sources[0]->image.width, sources[0]->image.height },
    { tensor->size.width, tensor->size.height }, (BatchEntry *) cuv_block_get_data (list), count };

  MUST (prepare_batch (batch.entries, count, context) >= 0);
  return time_on_device (bench, run_batch, &batch);
}
