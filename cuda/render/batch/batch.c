/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/batch/batch.h"

#include <string.h>

#include "cuda/render/batch/steps.h"
#include "cuda/render/warp/cpu/cpu.h"
#include "cuda/render/warp/gpu-general.h"
#include "cuda/render/warp/plain.h"
#include "cuda/render/warp/plan.h"
#include "cuda/render/warp/warp.h"
#include "cuda/runtime/scratch.h"
#include "cuda/runtime/step.h"

G_STATIC_ASSERT (CUV_BATCH_MAX_PLANS >= CUV_BATCH_SLOTS_PER_LAUNCH);
G_STATIC_ASSERT (MAX (sizeof (CuvWriteArgs), sizeof (CuvPlaceQuadsArgs)) <= 4096);

/* A thread makes at most this many samples, and fewer if that would leave a multiprocessor less
 * than WANTED_TILES. Both were tuned on batch/ and crops/ of the benchmark. */
#define MAX_SAMPLES 16
#define WANTED_TILES 32

/* What a plan was made from. The image's addresses are relative to its first sample. */
typedef struct {
  CuvWarpJob job;
  float box; /* for which a crop's frame needs reduced copies */
  gboolean is_crop;
  CuvTensorFormat format;
  CuvSize size;
} PlanKey;

typedef struct {
  PlanKey key;
  gboolean is_reusable; /* not one with reduced copies, which are made for each frame */
  guint64 last_launch;
  CuvBlock *copies;
} PlanEntry;

struct CuvBatcher {
  CuvStream *stream;
  CuvBlock *plans, *maps;
  GPtrArray *entries; /* of PlanEntry, one for each plan */
  guint next;         /* where the search for a plan begins */
  guint64 launch;     /* counts them from 1 */
};

static void
free_entry (gpointer data)
{
  PlanEntry *entry = data;

  g_clear_pointer (&entry->copies, cuv_block_free);
  g_free (entry);
}

CuvBatcher *
cuv_batcher_new (CuvStream *stream)
{
  CuvBatcher *self = g_new0 (CuvBatcher, 1);

  self->stream = stream;
  self->entries = g_ptr_array_new_with_free_func (free_entry);
  return self;
}

void
cuv_batcher_free (CuvBatcher *self)
{
  if (!self->stream->lend)
    cuv_stream_wait (self->stream, NULL);
  g_clear_pointer (&self->plans, cuv_block_free);
  g_clear_pointer (&self->maps, cuv_block_free);
  g_ptr_array_unref (self->entries);
  g_free (self);
}

static gboolean
write_to_device (CuvStream *stream, gpointer to, gconstpointer from, gsize size, GError **error)
{
  CuvWriteArgs args = { 0 };

  for (gsize done = 0; done < size; done += sizeof args.chunks) {
    const gsize bytes = MIN (size - done, sizeof args.chunks);

    args.to = (CuvChunk *) ((guint8 *) to + done);
    args.count = (int) (bytes / sizeof (CuvChunk));
    memcpy (args.chunks, (const guint8 *) from + done, bytes);
    if (!CUV_RUN_STEP (stream, cuv_batch_write, 1, 1, CUV_TEAM_THREADS, args, error))
      return FALSE;
  }
  return TRUE;
}

static guintptr
get_address (const CuvImage *image)
{
  return (guintptr) image->channel[0].data;
}

static gboolean
make_plan (CuvBatcher *self, const CuvTensor *tensor, const CuvWarpJob *job, PlanEntry *entry,
    CuvWarpPlan *to, GError **error)
{
  CuvWarpParams params = job->params;
  CuvWarpPlan plan = { { .sampler.image = job->image } };
  CuvWarpGeneralArgs *args = &plan.args;

  args->dst = cuv_tensor_get_image (tensor, &params.store);
  cuv_warp_plan (args, &params);
  if (!cuv_warp_make_reduced_copies (self->stream, &args->sampler,
          entry->key.is_crop ? entry->key.box : cuv_warp_choose_filter (args), &entry->copies,
          error))
    return FALSE;

  /* Slots are not aligned to words. */
  cuv_warp_plan_output (args);
  if (args->output.kind == CUV_OUTPUT_TRIPLES)
    args->output.kind = CUV_OUTPUT_BYTES;
  for (int c = 0; c < CUV_MAX_CHANNELS; c++)
    cuv_plan_move_channel (args, c, -get_address (&job->image), -(guintptr) tensor->data);

  const gboolean ok = write_to_device (self->stream, to, &plan, sizeof plan, error);

  entry->is_reusable = ok && args->sampler.n_copies == 0;
  return ok;
}

/* Returns a plan that cannot be reused and is not in this launch, or else a new one. If the table
 * is full, it returns the least recently used. */
static guint
choose_free_plan (CuvBatcher *self)
{
  PlanEntry **entries = (PlanEntry **) self->entries->pdata;
  guint oldest = 0;

  for (guint i = 0; i < self->entries->len; i++) {
    if (!entries[i]->is_reusable && entries[i]->last_launch < self->launch)
      return i;
    if (entries[i]->last_launch < entries[oldest]->last_launch)
      oldest = i;
  }
  if (self->entries->len == CUV_BATCH_MAX_PLANS)
    return oldest;
  g_ptr_array_add (self->entries, g_new0 (PlanEntry, 1));
  return self->entries->len - 1;
}

/* Gives a slot of the launch its frame and its plan, which is made unless there is one. Keys that
 * differ only in their padding just cost an extra plan. */
static gboolean
assign_slot (CuvBatcher *self, const CuvTensor *tensor, const CuvWarpJob *job,
    const float *crop_box, CuvBatchArgs *batch, int slot, GError **error)
{
  PlanKey key;

  memset (&key, 0, sizeof key);
  key.job = *job;
  key.is_crop = crop_box != NULL;
  key.box = crop_box ? *crop_box : 0;
  key.format = tensor->format;
  key.size = tensor->size;
  for (int c = 0; c < job->image.n_channels; c++)
    cuv_move_address (&key.job.image.channel[c].data, -get_address (&job->image));

  batch->frame[slot] = get_address (&job->image);
  for (guint i = 0; i < self->entries->len; i++) {
    const guint index = (self->next + i) % self->entries->len;
    PlanEntry *entry = self->entries->pdata[index];

    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison) */
    if (entry->is_reusable && memcmp (&entry->key, &key, sizeof key) == 0) {
      entry->last_launch = self->launch;
      batch->plan[slot] = self->next = index;
      return TRUE;
    }
  }

  const guint index = batch->plan[slot] = choose_free_plan (self);
  PlanEntry *entry = self->entries->pdata[index];

  memcpy (&entry->key, &key, sizeof key);
  entry->is_reusable = FALSE;
  entry->last_launch = self->launch;
  return make_plan (
      self, tensor, job, entry, (CuvWarpPlan *) cuv_block_get_data (self->plans) + index, error);
}

static void
set_tiles (CuvBatchArgs *batch, CuvSize size, int width_log2, int height)
{
  batch->tile_width_log2 = width_log2;
  batch->tile_height = height;
  batch->tiles_across = cuv_divide_up (size.width, 1 << width_log2);
  batch->n_tiles = batch->tiles_across * cuv_divide_up (size.height, height);
}

static void
choose_gpu_tiles (const CuvDevice *device, CuvSize size, int n_slots, CuvBatchArgs *batch)
{
  const int wanted = WANTED_TILES * device->multiprocessors;
  /* A narrow tile wastes fewer lanes at the end of a row, and a rotated one reads fewer rows. */
  const int width_log2 = size.width < 256 ? 4 : 5;

  for (int samples = MAX_SAMPLES;; samples /= 2) {
    set_tiles (batch, size, width_log2, samples * 32 >> width_log2);
    if (samples <= CUV_GENERAL_BATCH || (gint64) batch->n_tiles * n_slots >= wanted)
      return;
  }
}

static gboolean
begin_launch (CuvBatcher *self, const CuvTensor *tensor, int first_slot, int n_slots,
    CuvBatchArgs *batch, GError **error)
{
  if (!cuv_scratch_reserve (&self->plans, self->stream, CUV_MEMORY_DEVICE,
          sizeof (CuvWarpPlan[CUV_BATCH_MAX_PLANS]), error))
    return FALSE;

  self->launch++;
  *batch = (CuvBatchArgs){ (const CuvWarpPlan *) cuv_block_get_data (self->plans),
    .slot_bytes = cuv_tensor_get_slot_bytes (tensor) };
  batch->tensor = (guintptr) tensor->data + first_slot * batch->slot_bytes;
  if (cuv_device_is_cuda (self->stream->device))
    choose_gpu_tiles (self->stream->device, tensor->size, n_slots, batch);
  else
    set_tiles (batch, tensor->size, CUV_RUN_LOG2, CUV_TILE_RUNS);
  return TRUE;
}

static void
warp_block_on_cpu (const void *data, int block, int slot)
{
  const CuvBatchArgs *batch = data;
  CuvWarpPlan plan;
  CuvSlotMap map;
  const CuvWarpGeneralArgs *args = &plan.args;

  cuv_batch_load_slot (batch, slot, &plan, &map);
  for (int i = 0; i < CUV_BATCH_TILES; i++) {
    const CuvRect tile = cuv_batch_get_tile (batch, args->grid, block * CUV_BATCH_TILES + i);

    if (tile.height > 0 && cuv_warp_suits_runs (args)) {
      cuv_warp_tile_in_runs (args, tile.x, tile.y);
      continue;
    }
    for (int y = tile.y; y < tile.y + tile.height; y++) {
      for (int x = tile.x; x < tile.x + tile.width; x++)
        cuv_warp_make_plain_sample (args, args->grid, x, y);
    }
  }
}

static gboolean
launch (CuvBatcher *self, const CuvBatchArgs *batch, int n_slots, gboolean has_lens,
    gboolean has_floats, GError **error)
{
  const char *kernel = has_floats ? "cuv_batch_warp_floats"
      : has_lens                  ? "cuv_batch_warp_any_map"
                                  : "cuv_batch_warp_homography";

  return cuv_launch (self->stream,
      &(CuvLaunch){ kernel, cuv_divide_up (batch->n_tiles, CUV_BATCH_TILES), n_slots,
          CUV_TEAM_THREADS, batch, sizeof *batch, .starts_early = TRUE,
          .run_block = warp_block_on_cpu },
      error);
}

/* All of its output lies beyond the horizon, so it reads nothing. */
static CuvWarpJob
make_empty_job (guint32 border_argb)
{
  return (CuvWarpJob){ cuv_image_from_gray8 ((CuvChannel){ NULL, 1, 1, 1, 1 }),
    { { CUV_MATRIX_NOTHING }, .border_argb = border_argb } };
}

gboolean
cuv_batcher_warp (
    CuvBatcher *self, const CuvTensor *tensor, const CuvWarpJob *jobs, int count, GError **error)
{
  const CuvWarpJob empty = make_empty_job (jobs->params.border_argb);

  for (int first = 0; first < tensor->n_slots; first += CUV_BATCH_SLOTS_PER_LAUNCH) {
    const int n_slots = MIN (tensor->n_slots - first, CUV_BATCH_SLOTS_PER_LAUNCH);
    gboolean has_lens = FALSE, has_floats = FALSE;
    CuvBatchArgs batch;

    if (!begin_launch (self, tensor, first, n_slots, &batch, error))
      return FALSE;
    for (int slot = 0; slot < n_slots; slot++) {
      const CuvWarpJob *job = first + slot < count ? &jobs[first + slot] : &empty;

      has_lens |= cuv_map_get_kind (&job->params.map) != CUV_MAP_HOMOGRAPHY;
      has_floats |= job->image.float_bytes != 0;
      if (!assign_slot (self, tensor, job, NULL, &batch, slot, error))
        return FALSE;
    }
    if (!launch (self, &batch, n_slots, has_lens, has_floats, error))
      return FALSE;
  }
  return TRUE;
}

static CuvSlotMap *
reserve_maps (CuvBatcher *self, GError **error)
{
  return cuv_scratch_reserve (&self->maps, self->stream, CUV_MEMORY_DEVICE,
             sizeof (CuvSlotMap[CUV_MAX_BATCH_SIZE]), error)
      ? (CuvSlotMap *) cuv_block_get_data (self->maps)
      : NULL;
}

/* The maps are in place. `box` is the widest that is not read from the frame itself. */
static gboolean
warp_crops (
    CuvBatcher *self, const CuvTensor *tensor, const CuvWarpJob *frame, float box, GError **error)
{
  CuvWarpJob job = *frame;
  CuvBatchArgs batch;

  job.params.map = (CuvMap){ CUV_MATRIX_IDENTITY, frame->params.map.lens };
  if (box < CUV_AREA_MAX_BOX || job.params.interpolation < CUV_INTERPOLATION_AREA)
    box = 0;
  if (!begin_launch (self, tensor, 0, tensor->n_slots, &batch, error)
      || !assign_slot (self, tensor, &job, &box, &batch, 0, error))
    return FALSE;
  batch.maps = (const CuvSlotMap *) cuv_block_get_data (self->maps);
  return launch (self, &batch, tensor->n_slots,
      cuv_map_get_kind (&job.params.map) == CUV_MAP_CURVED, job.image.float_bytes != 0, error);
}

/* No box of a crop is much wider than this. */
static float
estimate_box (const CuvCropping *cropping, const CuvCropQuad *quad)
{
  return (fmaxf (fabsf (quad->x[2] - quad->x[0]), fabsf (quad->x[3] - quad->x[1]))
             + fmaxf (fabsf (quad->y[2] - quad->y[0]), fabsf (quad->y[3] - quad->y[1])))
      / (float) MIN (cropping->size.width, cropping->size.height);
}

static float
find_widest_box (const CuvCropping *cropping, CuvBorder border, const CuvCropQuad *quads, int count)
{
  float widest = 0;

  for (const CuvCropQuad *quad = quads; quad < quads + count; quad++) {
    if (!(estimate_box (cropping, quad) > CUV_AREA_MAX_BOX))
      continue;

    const CuvCropPlace place = cuv_crop_place (cropping, quad);

    if (place.is_usable
        && !cuv_slot_map_from_crop (cropping, border, &place, quad->is_aligned).reads_wide_boxes)
      widest = fmaxf (widest, estimate_box (cropping, quad));
  }
  return widest;
}

gboolean
cuv_batcher_crop (CuvBatcher *self, const CuvTensor *tensor, const CuvWarpJob *frame,
    const CuvCropping *cropping, const CuvCropQuad *quads, int count, GError **error)
{
  CuvPlaceQuadsArgs args = { *cropping, frame->params.border, reserve_maps (self, error) };

  if (!args.maps)
    return FALSE;
  for (int first = 0; first < tensor->n_slots; first += args.n_slots) {
    args.n_quads = MIN (count - first, CUV_QUADS_PER_LAUNCH);
    args.n_slots = first + args.n_quads < count ? args.n_quads : tensor->n_slots - first;
    for (int i = 0; i < args.n_quads; i++)
      args.quads[i] = quads[first + i];
    if (!CUV_RUN_STEP (self->stream, cuv_batch_place_quads,
            cuv_divide_up (args.n_slots, CUV_TEAM_THREADS), 1, CUV_TEAM_THREADS, args, error))
      return FALSE;
    args.maps += args.n_slots;
  }
  return warp_crops (
      self, tensor, frame, find_widest_box (cropping, args.border, quads, count), error);
}

gboolean
cuv_batcher_place_regions (CuvBatcher *self, const CuvWarpJob *frame, const CuvCropping *cropping,
    const CuvRegionArray *regions, CuvCropQuad *quads, GError **error)
{
  const CuvPlaceRegionsArgs args = { *cropping, frame->params.border, reserve_maps (self, error),
    quads, *regions };

  return args.maps
      && CUV_RUN_STEP (self->stream, cuv_batch_place_regions,
          cuv_divide_up ((int) regions->points.shape[0], CUV_TEAM_THREADS), 1, CUV_TEAM_THREADS,
          args, error);
}

gboolean
cuv_batcher_crop_placed (CuvBatcher *self, const CuvTensor *tensor, const CuvWarpJob *frame,
    const CuvCropping *cropping, CuvRegionKind kind, GError **error)
{
  /* Only the device knows the regions, so the frame is reduced for one of its own size. Upright
   * boxes read wide boxes in place, unless a border can reach into them. */
  const float widest = (float) (cropping->frame.width + cropping->frame.height)
      / (float) MIN (cropping->size.width, cropping->size.height);
  const gboolean reads_in_place = kind == CUV_REGION_BOXES && widest <= CUV_AREA_MAX_WIDE_BOX
      && (frame->params.border == CUV_BORDER_REPLICATE
          || (frame->params.border == CUV_BORDER_CONSTANT && cropping->fit != CUV_FIT_CONTAIN));

  return warp_crops (self, tensor, frame, reads_in_place ? 0 : widest, error);
}

gboolean
cuv_batcher_crop_by_maps (CuvBatcher *self, const CuvTensor *tensor, const CuvWarpJob *frame,
    const CuvWarpParams *crops, int count, GError **error)
{
  g_autofree CuvSlotMap *maps = g_new0 (CuvSlotMap, tensor->n_slots);
  CuvSlotMap *on_device = reserve_maps (self, error);
  float widest = 0;

  for (int slot = 0; slot < tensor->n_slots; slot++) {
    CuvWarpGeneralArgs args = { .sampler.image = frame->image };
    CuvSlotMap *map = &maps[slot];
    CuvStore store;

    /* A lens may see what lies beyond the horizon, so an empty slot is clipped away. */
    if (slot >= count || cuv_map_shows_nothing (&crops[slot].map)) {
      *map = (CuvSlotMap){ CUV_MATRIX_IDENTITY, .clips = true };
      continue;
    }
    args.dst = cuv_tensor_get_image (tensor, &store);
    cuv_warp_plan (&args, &crops[slot]);
    widest = fmaxf (widest, cuv_warp_choose_filter (&args));
    *map = (CuvSlotMap){ args.grid[0].map.matrix, .clips = args.clips,
      .replicates_edge = args.border == CUV_BORDER_REPLICATE,
      .reads_wide_boxes = args.sampler.reads_wide_boxes };
    memcpy (map->clip, args.grid[0].clip, sizeof map->clip);
  }
  return on_device
      && write_to_device (self->stream, on_device, maps, tensor->n_slots * sizeof *maps, error)
      && warp_crops (self, tensor, frame, widest, error);
}
