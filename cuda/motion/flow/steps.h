/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The flow's three steps. A few coarse patches descend the pyramids from the top. Each fine patch
 * starts from the medoid of its coarse neighbours, and descends the last two levels. One team then
 * fits the motion to the fine patches. The constants were chosen by hand; see track.h. */
#pragma once

#include "cuda/motion/flow/track.h"
#include "cuda/motion/homography/robust-fit.h"

/* A level's shift is kept if its correlation reaches CUV_FLOW_FOLLOWED. A patch counts as found if
 * it reaches CUV_FLOW_FOUND. */
#define CUV_FLOW_FOLLOWED 0.6f
#define CUV_FLOW_FOUND 0.8f

/* Iterations stop at a step shorter than this many samples: ROUGH on the coarser levels, and
 * PRECISE on the finest. */
#define CUV_FLOW_ROUGH 0.1f
#define CUV_FLOW_PRECISE 0.02f

/* The levels that the fine patches descend. */
#define CUV_FLOW_FINE_LEVELS 2

CUV_INLINE CuvPatchPoint
cuv_flow_locate (const CuvFlowLattice *lattice, int column, int row)
{
  const float stagger = lattice->stagger * (float) column;
  const CuvPatchPoint centre = { lattice->origin_x + lattice->spacing_x * (float) column,
    lattice->origin_y + lattice->spacing_y * ((float) row + stagger - floorf (stagger)) };

  return centre;
}

/* The track's shift in pixels, or `before` if the patch was lost at that level. */
CUV_INLINE CuvPatchPoint
cuv_flow_follow (const CuvTrack *track, CuvPatchPoint before)
{
  const CuvPatchPoint shift = { track->peak.fraction.x * track->scale,
    track->peak.fraction.y * track->scale };

  return track->peak.correlation >= CUV_FLOW_FOLLOWED ? shift : before;
}

CUV_STEP void
cuv_flow_coarse (const void *data, int column, int row)
{
  const CuvFlowArgs *args = (const CuvFlowArgs *) data;
  const CuvBars bars = cuv_bars_from_widths (&args->scratch->bar_widths, args->frame.level[0], 1);
  const CuvPatchPoint centre = cuv_flow_locate (&args->coarse, column, row);
  CUV_SHARED CuvTrackMemory memory;
  CuvFlowShift result = { { 0, 0 }, false };

  for (int level = args->frame.n_levels - 1; level >= args->finest + CUV_FLOW_FINE_LEVELS;
       level--) {
    const CuvTrack track =
        cuv_track_patch (args, bars, level, centre, result.shift, CUV_FLOW_ROUGH, &memory);

    result.shift = cuv_flow_follow (&track, result.shift);
    result.is_found = track.peak.correlation >= CUV_FLOW_FOLLOWED;
  }
  if (cuv_team_is_leader ()) {
    args->scratch->coarse[row * args->coarse.columns + column] = result;
    if (row == 0 && column == 0) {
      args->output->bars = bars;
      for (int side = 0; side < 4; side++)
        args->output->bar_is_sharp[side] = args->scratch->bar_widths.is_sharp[side];
    }
  }
}

/* The medoid of the nearest 3 x 3 coarse shifts: the one with the least distance to the others. */
CUV_INLINE CuvPatchPoint
cuv_flow_predict (const CuvFlowArgs *args, CuvPatchPoint centre)
{
  const CuvFlowLattice *coarse = &args->coarse;
  const int column = cuv_round ((centre.x - coarse->origin_x) / coarse->spacing_x);
  const int row = cuv_round ((centre.y - coarse->origin_y) / coarse->spacing_y);
  CuvFlowShift near[9];
  CuvPatchPoint best = { 0, 0 };
  float least = INFINITY;

  CUV_UNROLL
  for (int i = 0; i < 9; i++) {
    near[i] =
        args->scratch->coarse[cuv_clamp (row + i / 3 - 1, 0, coarse->rows - 1) * coarse->columns
            + cuv_clamp (column + i % 3 - 1, 0, coarse->columns - 1)];
  }
  CUV_UNROLL
  for (int i = 0; i < 9; i++) {
    float distance = near[i].is_found ? 0 : INFINITY;

    CUV_UNROLL
    for (int k = 0; k < 9; k++)
      distance += near[k].is_found
          ? fabsf (near[i].shift.x - near[k].shift.x) + fabsf (near[i].shift.y - near[k].shift.y)
          : 0;
    if (distance < least) {
      least = distance;
      best = near[i].shift;
    }
  }
  return best;
}

CUV_INLINE CuvPatchState
cuv_flow_describe (const CuvFlowArgs *args, const CuvTrack *track, CuvPatch *patch)
{
  const float aspect = args->frame.aspect, scale = track->scale;
  const CuvProjected p = cuv_point_project (args->start, track->centroid.x, track->centroid.y);
  const CuvJacobian to_square = { aspect, 0, 0, 1 };
  const CuvJacobian basis = cuv_jacobian_chain (
      cuv_jacobian_scale (cuv_point_get_jacobian (args->start, p), scale), to_square);
  const CuvPatchPoint origin = { p.x * aspect, p.y };
  const CuvPatchPoint found = { (track->centroid.x + track->peak.fraction.x * scale) * aspect,
    track->centroid.y + track->peak.fraction.y * scale };
  const CuvPatchState failure =
      cuv_patch_get_failure (track->contrast, track->contrast * track->gain);

  if (!cuv_track_is_present (track))
    return CUV_PATCH_ABSENT;
  patch->area = aspect * scale * scale * CUV_PATCH_SAMPLES;
  patch->correlation = track->peak.correlation;
  return track->has_converged && patch->correlation >= CUV_FLOW_FOUND
          && cuv_patch_set_point (patch, track->peak, basis, found, origin)
      ? cuv_patch_accept (patch, failure)
      : failure;
}

CUV_STEP void
cuv_flow_fine (const void *data, int column, int row)
{
  const CuvFlowArgs *args = (const CuvFlowArgs *) data;
  const CuvBars bars = cuv_bars_from_widths (&args->scratch->bar_widths, args->frame.level[0], 1);
  const CuvPatchPoint centre = cuv_flow_locate (&args->fine, column, row);
  CUV_SHARED CuvTrackMemory memory;
  CuvPatchPoint shift = cuv_flow_predict (args, centre);
  CuvPatch patch = { { 0 } };

  /* If noise or blur hides a patch at the finest level, keep its result from the level above. */
  for (int level = args->finest + CUV_FLOW_FINE_LEVELS - 1; level >= args->finest; level--) {
    const CuvTrack track = cuv_track_patch (args, bars, level, centre, shift,
        level > args->finest ? CUV_FLOW_ROUGH : CUV_FLOW_PRECISE, &memory);
    CuvPatch own = { { centre.x * args->frame.aspect, centre.y } };

    shift = cuv_flow_follow (&track, shift);
    own.state = cuv_flow_describe (args, &track, &own);
    if (own.state == CUV_PATCH_FOUND || own.state == CUV_PATCH_ABSENT
        || patch.state != CUV_PATCH_FOUND)
      patch = own;
  }
  if (cuv_team_is_leader ()) {
    const int index = row * args->fine.columns + column;

    args->scratch->patches[index] = args->output->patches[index] = patch;
  }
}

/* Stream compaction: lists the points of the found patches in order, and returns their number. */
CUV_INLINE int
cuv_flow_gather (const CuvFlowFitArgs *args, CuvCorrespondence *points)
{
  enum { RUN = 16, RUNS = CUV_FLOW_PATCHES / RUN };
  const CuvPatch *patches = args->scratch->patches;
  CUV_SHARED uint8_t is_found[CUV_FLOW_PATCHES], in_run[RUNS];
  int count = 0;

  CUV_TEAM_FOR (i, CUV_FLOW_PATCHES)
    is_found[i] = i < args->count && patches[i].state == CUV_PATCH_FOUND;
  cuv_team_barrier ();
  CUV_TEAM_FOR (run, RUNS) {
    int found = 0;

    for (int i = 0; i < RUN; i++)
      found += is_found[run * RUN + i];
    in_run[run] = (uint8_t) found;
  }
  cuv_team_barrier ();
  CUV_TEAM_FOR (i, CUV_FLOW_PATCHES) {
    int before = 0;

    for (int run = 0; run < i / RUN; run++)
      before += in_run[run];
    for (int k = i - i % RUN; k < i; k++)
      before += is_found[k];
    if (is_found[i])
      points[before] = patches[i].point;
  }
  for (int run = 0; run < RUNS; run++)
    count += in_run[run];
  cuv_team_barrier ();
  return count;
}

/* One team. */
CUV_STEP void
cuv_flow_fit (const void *data, int block_x, int block_y)
{
  const CuvFlowFitArgs *args = (const CuvFlowFitArgs *) data;
  CuvCorrespondence *points = args->scratch->points;
  CUV_SHARED CuvFitGroup groups[CUV_FIT_GROUPS (CUV_FLOW_PATCHES)];
  const int count = cuv_flow_gather (args, points);
  CuvRegression fit;

  if (count == 0)
    return;
  cuv_fit_robustly (points, count, &args->params, groups, &fit, args->output->residuals);
  if (cuv_team_is_leader ())
    args->output->fit = fit;
}
