/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the mesh, in two steps. The first follows the cameras' maps, and is needed only when they
 * or the view change. The second applies the fields, and decides which cameras each tile needs. The
 * kernels and the CPU back end share this. */
#pragma once

#include "cuda/common/team.h"
#include "cuda/render/stitch/mesh.h"

/* A block takes a tile, with a thread for each node. */
#define CUV_MESH_THREADS 160
#define CUV_FOR_TILE_NODES(node)           \
  CUV_FOR_THREADS (node, CUV_MESH_THREADS) \
    if ((node) < CUV_TILE_NODES)

typedef struct {
  CuvStitchGeometry geometry;
  CuvStitchMesh mesh;
  /* For each tile: the cameras that it may need, which have layers reserved, and the correction
   * that it may need. */
  const CuvStitchTile *plans;
  float ramp;  /* from a seam to where one camera has all the weight, in the panorama's pixels */
  float reach; /* from a seam to where the correction ends */
  CuvCameraSet may_have_holes; /* those with a mask or alpha */
  /* For each reserved layer, its spots without any offsets. They are NaN further than `far` from
   * the camera's region. */
  CuvSpot *unmoved;
  float far;
  uint8_t binning[CUV_MAX_CAMERAS];
} CuvStitchMeshArgs;

CUV_INLINE int
cuv_tile_find_node (CuvStitchTile tile, int camera, int node)
{
  const int before = cuv_camera_set_count (tile.cameras & (CUV_CAMERA (camera) - 1));

  return (tile.first_layer + before) * CUV_TILE_NODES + node;
}

CUV_STEP void
cuv_stitch_locate_mesh (const void *data, int block, int unused)
{
  const CuvStitchMeshArgs *args = (const CuvStitchMeshArgs *) data;
  const CuvStitchGeometry *geometry = &args->geometry;
  const CuvStitchTile plan = args->plans[block];

  CUV_FOR_TILE_NODES (node)
  {
    const CuvSpot at = cuv_tile_locate_node (geometry, plan, node), nowhere = { NAN, NAN };
    const CuvGridCell cell = cuv_grid_find_cell (geometry->fields.grid, at);

    CUV_FOR_CAMERAS (camera, plan.cameras) {
      args->unmoved[cuv_tile_find_node (plan, camera, node)] =
          cuv_fields_get_nodes (&geometry->fields, camera)[cell.first].distance < -args->far
          ? nowhere
          : cuv_camera_locate (&geometry->camera[camera].map, geometry->size, at);
    }
  }
}

/* How far a position lies within a camera's picture, in the frame's pixels. It may be NaN. */
CUV_INLINE float
cuv_camera_get_depth (const CuvCameraGeometry *camera, CuvSpot at)
{
  const float depth = fminf (fminf (at.x, (float) (camera->map.input.width - 1) - at.x),
      fminf (at.y, (float) (camera->map.input.height - 1) - at.y));

  return camera->has_rim ? fminf (depth,
             (1 - sqrtf (cuv_rim_get_radius2 (&camera->circle, at))) * camera->circle.radius.y)
                         : depth;
}

/* A camera also fades out towards its frame's edge, in case the ramp is wider than the overlap. It
 * always keeps a trace of weight, so that it fills in where the others show nothing. */
CUV_INLINE float
cuv_camera_weigh (const CuvCameraGeometry *camera, CuvSpot at, float seam_distance, float ramp)
{
  const float least_fade = 0.01f, trace = 1e-7f;

  return cuv_stitch_rise (seam_distance, ramp)
      * cuv_limit (cuv_camera_get_depth (camera, at) / (camera->scale * ramp), least_fade, 1)
      + trace;
}

/* Adds an offset to a coordinate, but does not move it out of the frame. Local alignment thus takes
 * nothing from the panorama's outline. */
CUV_INLINE float
cuv_mesh_move (float position, float offset, int size, float margin)
{
  return offset < 0 ? fmaxf (position + offset, position > margin ? margin : position)
                    : fminf (position + offset,
                        position < (float) size - margin ? (float) size - margin : position);
}

CUV_INLINE CuvSpot
cuv_camera_move_spot (const CuvCameraGeometry *camera, CuvSpot spot, CuvSpot offset)
{
  const float margin = CUV_CELL * camera->scale;
  CuvSpot moved = { cuv_mesh_move (spot.x, offset.x, camera->map.input.width, margin),
    cuv_mesh_move (spot.y, offset.y, camera->map.input.height, margin) };

  if (camera->has_rim && cuv_rim_hides (&camera->circle, moved))
    moved.x = moved.y = NAN;
  return moved;
}

/* Each set has the cameras for which its condition holds at some node of a tile. */
typedef struct {
  CuvCameraSet near;      /* its region is within the reach of the correction */
  CuvCameraSet weighted;  /* its region is within the ramp */
  CuvCameraSet with_gaps; /* the node lies outside its picture */
  CuvCameraSet touching;  /* the node lies in its picture, or nearly */
} CuvTileSurvey;

CUV_INLINE CuvTileSurvey
cuv_mesh_survey (const CuvStitchMeshArgs *args, CuvStitchTile plan, const CuvGridCell *cells)
{
  const CuvStitchGeometry *geometry = &args->geometry;
  uint32_t low = 0, high = 0; /* two sets each */

  CUV_FOR_TILE_NODES (node)
  {
    CUV_FOR_CAMERAS (camera, plan.cameras | plan.near) {
      const CuvCameraGeometry *own = &geometry->camera[camera];
      const CuvFieldNode field = cuv_fields_read (&geometry->fields, camera, cells[node]);

      low |= (uint32_t) (fmaxf (field.distance, field.slow_distance) > -args->reach) << camera;
      if (!(plan.cameras & CUV_CAMERA (camera)))
        continue;

      const CuvSpot spot = args->unmoved[cuv_tile_find_node (plan, camera, node)];
      const float depth =
          cuv_camera_get_depth (own, cuv_camera_move_spot (own, spot, field.offset));

      low |= (uint32_t) (field.distance > -args->ramp) << (camera + CUV_MAX_CAMERAS);
      high |= (uint32_t) !(depth >= 0) << camera;
      /* A frame's corner can lie between the nodes. */
      high |= (uint32_t) (depth > -2 * CUV_CELL * own->largest_step - 1)
          << (camera + CUV_MAX_CAMERAS);
    }
  }
  cuv_team_unite (&low, &high);

  const CuvCameraSet all = CUV_CAMERA (CUV_MAX_CAMERAS) - 1;
  const CuvTileSurvey survey = { low & all, low >> CUV_MAX_CAMERAS, high & all,
    high >> CUV_MAX_CAMERAS };

  return survey;
}

CUV_STEP void
cuv_stitch_make_mesh (const void *data, int block, int unused)
{
  const CuvStitchMeshArgs *args = (const CuvStitchMeshArgs *) data;
  const CuvStitchGeometry *geometry = &args->geometry;
  const CuvStitchTile plan = args->plans[block];
  CUV_SHARED CuvGridCell cells[CUV_TILE_NODES];

  CUV_FOR_TILE_NODES (node)
  cells[node] =
      cuv_grid_find_cell (geometry->fields.grid, cuv_tile_locate_node (geometry, plan, node));

  /* The cameras with weight may leave gaps, which any other can fill. */
  const CuvTileSurvey survey = cuv_mesh_survey (args, plan, cells);
  const bool is_covered = survey.weighted & ~survey.with_gaps & ~args->may_have_holes;
  CuvStitchTile tile = plan;

  tile.cameras = (uint16_t) (is_covered ? survey.touching & survey.weighted : survey.touching);
  tile.near = (uint16_t) survey.near;
  if (!tile.cameras || cuv_camera_set_count (tile.near) < 2)
    tile.correction = -1;
  if (cuv_team_is_leader ())
    args->mesh.tiles[block] = tile;

  CUV_FOR_TILE_NODES (node)
  {
    CUV_FOR_CAMERAS (camera, tile.cameras) {
      const CuvCameraGeometry *own = &geometry->camera[camera];
      const CuvFieldNode field = cuv_fields_read (&geometry->fields, camera, cells[node]);
      const CuvSpot spot = cuv_camera_move_spot (
          own, args->unmoved[cuv_tile_find_node (plan, camera, node)], field.offset);
      const int index = cuv_tile_find_node (tile, camera, node);

      args->mesh.spots[index] = cuv_spot_bin (spot, args->binning[camera]);
      args->mesh.weights[index] = cuv_camera_weigh (own, spot, field.distance, args->ramp);
      if (args->mesh.gains)
        args->mesh.gains[index] = cuv_camera_get_gain (own, geometry->vignetting, spot);
    }
  }
}
