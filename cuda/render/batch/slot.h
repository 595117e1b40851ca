/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the kernel of a batch is given, and how a block gets the arguments of its slot.
 *
 * A plan is the argument of a single warp, with its addresses relative to the frame and to the
 * slot. Plans lie in device memory and seldom change, so a launch carries only each slot's frame
 * and the number of its plan. Crops share one plan, and each has a map of its own. */
#pragma once

#include "cuda/common/team.h"
#include "cuda/render/warp/address.h"
#include "cuda/render/warp/resample.h"

#define CUV_BATCH_MAX_PLANS 256
#define CUV_BATCH_SLOTS_PER_LAUNCH 256

/* A block has this many tiles, one for each of its CUDA warps. */
#define CUV_BATCH_TILES 4

typedef struct __attribute__ ((aligned (16), may_alias)) {
  uint32_t word[4];
} CuvChunk;

typedef struct __attribute__ ((aligned (16))) {
  CuvWarpGeneralArgs args;
} CuvWarpPlan;

/* What sets one crop apart from the others of its frame. */
typedef struct __attribute__ ((aligned (16))) {
  CuvMatrix matrix;
  CuvEdge clip[4];
  bool clips;
  bool replicates_edge;  /* in place of the plan's border mode */
  bool reads_wide_boxes; /* if the plan has the area filter */
} CuvSlotMap;

typedef struct {
  const CuvWarpPlan *plans;
  const CuvSlotMap *maps; /* for each slot, or NULL; with them, all slots take slot 0's frame */
  uintptr_t tensor;       /* the address of the launch's first slot */
  size_t slot_bytes;
  int tile_width_log2, tile_height, tiles_across, n_tiles;

  uint8_t plan[CUV_BATCH_SLOTS_PER_LAUNCH];
  uintptr_t frame[CUV_BATCH_SLOTS_PER_LAUNCH];
} CuvBatchArgs;

/* Moves the addresses of channel c in the input and in the output. */
CUV_INLINE void
cuv_plan_move_channel (CuvWarpGeneralArgs *args, int c, uintptr_t frame, uintptr_t slot)
{
  if (c < args->sampler.image.n_channels)
    cuv_move_address (&args->sampler.image.channel[c].data, frame);
  if (c < args->dst.n_channels) {
    cuv_move_address (&args->dst.channel[c].data, slot);
    cuv_move_address (&args->output.channel[c], slot);
  }
}

CUV_INLINE void
cuv_plan_take_map (CuvWarpGeneralArgs *args, const CuvSlotMap *map)
{
  CUV_TEAM_FOR (i, 9)
    args->grid[0].map.matrix.m[i] = map->matrix.m[i];
  CUV_TEAM_FOR (i, 4)
    args->grid[0].clip[i] = map->clip[i];
  if (!cuv_team_is_leader ())
    return;

  args->clips = map->clips;
  args->sampler.reads_wide_boxes =
      map->reads_wide_boxes && args->interpolation == CUV_INTERPOLATION_AREA;
  if (map->reads_wide_boxes)
    args->sampler.n_copies = 0;
  if (map->replicates_edge) {
    args->border = args->sampler.border = CUV_BORDER_REPLICATE;
    args->sampler.chroma_follows_luma = false;
  }
}

/* Makes `plan`, which the team shares, the argument of a single warp into that slot. */
CUV_INLINE void
cuv_batch_load_slot (const CuvBatchArgs *batch, int slot, CuvWarpPlan *plan, CuvSlotMap *map)
{
  const int source = batch->maps ? 0 : slot;

  CUV_TEAM_FOR (i, (int) (sizeof *plan / sizeof (CuvChunk)))
    ((CuvChunk *) plan)[i] = ((const CuvChunk *) &batch->plans[batch->plan[source]])[i];
  CUV_TEAM_FOR (i, batch->maps ? (int) (sizeof *map / sizeof (CuvChunk)) : 0)
    ((CuvChunk *) map)[i] = ((const CuvChunk *) &batch->maps[slot])[i];
  cuv_team_barrier ();

  CUV_TEAM_FOR (c, CUV_MAX_CHANNELS) {
    cuv_plan_move_channel (
        &plan->args, c, batch->frame[source], batch->tensor + slot * batch->slot_bytes);
  }
  if (batch->maps)
    cuv_plan_take_map (&plan->args, map);
  cuv_team_barrier ();
}

CUV_INLINE CuvRect
cuv_batch_get_tile (const CuvBatchArgs *batch, const CuvWarpGrid *grid, int index)
{
  const int row = index / batch->tiles_across, width = 1 << batch->tile_width_log2;
  const int x = (index - row * batch->tiles_across) * width, y = row * batch->tile_height;
  const CuvRect tile = { x, y, cuv_clamp (grid->width - x, 0, width),
    cuv_clamp (grid->height - y, 0, batch->tile_height) };

  return tile;
}
