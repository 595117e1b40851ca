/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the stitcher's steps know of the cameras, and of where each one counts.
 *
 * The cameras' maps and the seams refer to the *panorama*. That is the output itself, unless a
 * virtual camera looks into it. Each camera has a *field* over the panorama: a coarse grid that
 * says how far a point is from the camera's seams, and how local alignment moves it. The kernels
 * and the CPU back end share this file. */
#pragma once

#include "cuda/common/power.h"
#include "cuda/geometry/cameras.h"
#include "cuda/geometry/chart.h"
#include "cuda/geometry/rim.h"

/* Node (column, row) lies that many steps from the origin. There are at least 2 x 2. */
typedef struct {
  float step;
  int columns, rows;
} CuvGrid;

/* The nodes around a position, as the index of the top left one, and the shares of the others. */
typedef struct {
  int first;
  float x, y;
} CuvGridCell;

/* A position outside the grid, or NaN, moves onto its edge. */
CUV_INLINE CuvGridCell
cuv_grid_find_cell (CuvGrid grid, CuvSpot at)
{
  const float per_step = cuv_reciprocal (grid.step);
  const float x = cuv_limit (at.x * per_step, 0, (float) (grid.columns - 1));
  const float y = cuv_limit (at.y * per_step, 0, (float) (grid.rows - 1));
  const int column = cuv_clamp ((int) x, 0, grid.columns - 2);
  const int row = cuv_clamp ((int) y, 0, grid.rows - 2);
  const CuvGridCell cell = { row * grid.columns + column, x - (float) column, y - (float) row };

  return cell;
}

/* The corners of a cell go row by row. */
CUV_INLINE int
cuv_grid_get_corner (CuvGrid grid, CuvGridCell cell, int corner)
{
  return cell.first + corner / 2 * grid.columns + corner % 2;
}

CUV_INLINE float
cuv_grid_weigh_corner (CuvGridCell cell, int corner)
{
  return (corner % 2 ? cell.x : 1 - cell.x) * (corner / 2 ? cell.y : 1 - cell.y);
}

CUV_INLINE CuvSpot
cuv_grid_locate_node (CuvGrid grid, int index)
{
  const int row = index / grid.columns, column = index % grid.columns;
  const CuvSpot at = { (float) column * grid.step, (float) row * grid.step };

  return at;
}

CUV_INLINE int
cuv_grid_count_nodes (CuvGrid grid)
{
  return grid.columns * grid.rows;
}

CUV_INLINE CuvSpot
cuv_spot_add (CuvSpot a, float factor, CuvSpot b)
{
  const CuvSpot sum = { a.x + factor * b.x, a.y + factor * b.y };

  return sum;
}

/* Interpolates one spot for each node. */
CUV_INLINE CuvSpot
cuv_grid_read_spots (CuvGrid grid, const CuvSpot *spots, CuvSpot at)
{
  const CuvGridCell cell = cuv_grid_find_cell (grid, at);
  CuvSpot sum = { 0, 0 };

  CUV_UNROLL
  for (int i = 0; i < 4; i++)
    sum = cuv_spot_add (
        sum, cuv_grid_weigh_corner (cell, i), spots[cuv_grid_get_corner (grid, cell, i)]);
  return sum;
}

typedef struct __attribute__ ((aligned (16))) {
  /* How far the point lies inside the camera's region, in the panorama's pixels. It is negative
   * outside. The second is from a smoothed seam that follows slowly, for the wide bands. */
  float distance, slow_distance;
  CuvSpot offset; /* in the frame's pixels */
} CuvFieldNode;

typedef struct {
  CuvGrid grid;
  CuvCameraSet cameras;
  CuvFieldNode *nodes; /* those of one camera after another */
} CuvFields;

CUV_INLINE CuvFieldNode *
cuv_fields_get_nodes (const CuvFields *fields, int camera)
{
  const int before = cuv_camera_set_count (fields->cameras & (CUV_CAMERA (camera) - 1));

  return fields->nodes + (ptrdiff_t) before * cuv_grid_count_nodes (fields->grid);
}

CUV_INLINE CuvFieldNode
cuv_fields_read (const CuvFields *fields, int camera, CuvGridCell cell)
{
  const CuvFieldNode *nodes = cuv_fields_get_nodes (fields, camera);
  CuvFieldNode sum = { 0, 0, { 0, 0 } };

  CUV_UNROLL
  for (int i = 0; i < 4; i++) {
    const CuvFieldNode node = nodes[cuv_grid_get_corner (fields->grid, cell, i)];
    const float weight = cuv_grid_weigh_corner (cell, i);

    sum.distance += weight * node.distance;
    sum.slow_distance += weight * node.slow_distance;
    sum.offset = cuv_spot_add (sum.offset, weight, node.offset);
  }
  return sum;
}

/* What does not change about a camera from frame to frame. */
typedef struct {
  CuvMap map;
  float scale;        /* the frame's pixels for each of the panorama's, typically */
  float largest_step; /* the most of them, along either axis */
  const uint8_t *mask;
  CuvRim circle; /* the rim, or else the circle through the frame's corners */
  bool has_rim;
} CuvCameraGeometry;

/* A lens darkens its picture by k[0] r^2 + k[1] r^4 stops. */
typedef struct {
  float k[2];
} CuvVignetting;

/* That r^2, which is 1 on the camera's circle. A fisheye darkens only near its rim, so there it is
 * raised to the fourth power. */
CUV_INLINE float
cuv_camera_get_falloff_radius2 (const CuvCameraGeometry *camera, CuvSpot at)
{
  const float r2 = cuv_limit (cuv_rim_get_radius2 (&camera->circle, at), 0, 1);

  return camera->has_rim ? r2 * r2 * r2 * r2 : r2;
}

/* The gain that makes up for it. */
CUV_INLINE float
cuv_vignetting_get_gain (CuvVignetting vignetting, float r2)
{
  return cuv_exp2 (r2 * (vignetting.k[0] + r2 * vignetting.k[1]));
}

CUV_INLINE float
cuv_camera_get_gain (const CuvCameraGeometry *camera, CuvVignetting vignetting, CuvSpot at)
{
  return cuv_vignetting_get_gain (vignetting, cuv_camera_get_falloff_radius2 (camera, at));
}

/* The pointers are to device memory. */
typedef struct {
  const CuvCameraGeometry *camera;
  CuvFields fields;
  CuvSize size; /* of the panorama */
  CuvChart panorama, view;
  bool has_view;
  CuvVignetting vignetting;
} CuvStitchGeometry;

/* Where a pixel of the output lies in the panorama, or NaN. */
CUV_INLINE CuvSpot
cuv_geometry_locate_output (const CuvStitchGeometry *geometry, int x, int y)
{
  const CuvChart *view = &geometry->view;
  const CuvSpot pixel = { (float) x, (float) y }, nowhere = { NAN, NAN };
  /* The margin is for the nodes that lie past the output's last row. */
  const float pole = 90 * CUV_RADIANS_PER_DEGREE * view->focal.y + 8;

  if (!geometry->has_view)
    return pixel;
  if (view->projection == CUV_VIEW_EQUIRECTANGULAR && fabsf (pixel.y - view->centre.y) > pole)
    return nowhere;
  return cuv_chart_transfer (view, &geometry->panorama, pixel);
}

/* A projection may end with the panorama, as a full ring does. So past its last pixels, the map
 * goes on straight. */
CUV_INLINE CuvSpot
cuv_camera_locate (const CuvMap *map, CuvSize panorama, CuvSpot at)
{
  const float right = (float) (panorama.width - 1), bottom = (float) (panorama.height - 1);
  const float u = at.x > right ? right : at.x, v = at.y > bottom ? bottom : at.y;
  const CuvSpot last = cuv_map_locate_spot (map, cuv_map_get_kind (map), u, v);
  CuvSpot spot = last;

  for (int axis = 0; axis < 2; axis++) {
    const float beyond = axis ? at.y - v : at.x - u;

    if (beyond > 0) {
      const CuvSpot before =
          cuv_map_locate_spot (map, cuv_map_get_kind (map), u - (float) !axis, v - (float) axis);

      spot = cuv_spot_add (spot, beyond, cuv_spot_add (last, -1, before));
    }
  }
  return spot;
}

/* Rises smoothly from 0 to 1 between the distances -ramp and ramp. */
CUV_INLINE float
cuv_stitch_rise (float distance, float ramp)
{
  const float t = cuv_saturate (0.5f + distance * cuv_reciprocal (2 * ramp));

  return t * t * (3 - 2 * t);
}
