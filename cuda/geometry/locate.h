/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A map says where each point of an output lies in an input. Elements, metas, the warp, the
 * stitcher and the pyramid all use this one type, so they cannot disagree. Kernels include this
 * file.
 *
 * A new kind of map needs a case in cuv_map_project(). The warp's kernels fit polynomials to
 * that function (render/warp/curve.cuh), and the stitcher tabulates it. */
#pragma once

#include "cuda/geometry/jacobian.h"
#include "cuda/geometry/mesh.h"
#include "cuda/geometry/projection.h"

/* A mesh as a part of a map. It starts as zeros, and only the warp sets more than `nodes`. */
typedef struct {
  const CuvMesh *nodes; /* or NULL. It must outlive the map, and kernels need it in device memory */
  float span;           /* the least distance between its nodes, in pixels */

  /* For a matrix that leads to the samples of a subsampled channel, as in CuvChannel. */
  uint8_t sub_x, sub_y;
  float site_x, site_y;
} CuvMapMesh;

typedef struct {
  /* From the output to the input or, with a lens, to the lens's ideal picture. It is finite and
   * invertible, and may have any scale. Without a lens its sign matters: output points whose w is
   * not positive lie beyond the horizon, and show nothing. */
  CuvMatrix matrix;
  CuvLens lens;
  CuvSize input, output;

  /* If set, the output outside this convex quad shows nothing. The functions here ignore it. */
  bool clips;
  CuvQuad clip;

  CuvMapMesh mesh; /* comes between the matrix and the lens */
} CuvMap;

typedef enum {
  CUV_MAP_HOMOGRAPHY, /* the matrix alone */
  CUV_MAP_CURVED,     /* the matrix, and then a mesh, a lens or both */
} CuvMapKind;

CUV_INLINE CuvMapKind
cuv_map_get_kind (const CuvMap *map)
{
  return map->lens.model == CUV_LENS_NONE && !map->mesh.nodes ? CUV_MAP_HOMOGRAPHY : CUV_MAP_CURVED;
}

CUV_INLINE bool
cuv_map_shows_nothing (const CuvMap *map)
{
  const double *m = map->matrix.m;

  return cuv_map_get_kind (map) == CUV_MAP_HOMOGRAPHY && m[6] == 0 && m[7] == 0 && m[8] < 0;
}

/* A position in the input, in floats. It is NaN where a map shows nothing. */
typedef struct __attribute__ ((aligned (8))) {
  float x, y;
} CuvSpot;

/* A position in the input, as an integer plus a small float. A float alone is too coarse: at x =
 * 16000 its rounding could change an 8-bit result by a quarter of a level. */
typedef struct {
  int x, y;
  float dx, dy; /* added to x and y */
} CuvPosition;

/* Maps an output point to the input. Returns false if it lies beyond the horizon, or so near it
 * that 1 / w could overflow. Coordinates are clamped to +-2^30, so that they fit an int. */
CUV_INLINE bool
cuv_homography_locate (const CuvMatrix *matrix, double x, double y, CuvPosition *position)
{
  const double *map = matrix->m;
  const double limit = 1 << 30;
  const double w = map[6] * x + map[7] * y + map[8];

  if (!(w > 1e-300))
    return false;

  const double scale = 1 / w;
  const double u = fmin (fmax ((map[0] * x + map[1] * y + map[2]) * scale, -limit), limit);
  const double v = fmin (fmax ((map[3] * x + map[4] * y + map[5]) * scale, -limit), limit);
  position->x = (int) u;
  position->y = (int) v;
  position->dx = (float) (u - position->x);
  position->dy = (float) (v - position->y);
  return true;
}

/* Takes a homogeneous point of a lens's ideal picture to the frame, as cuv_lens_project() does. */
CUV_INLINE bool
cuv_lens_project_ideal (const CuvLens *lens, double x, double y, double w, CuvSpot *spot)
{
  const double *m = lens->to_view.m;
  const CuvRay view = { (float) (m[0] * x + m[1] * y + m[2] * w),
    (float) (m[3] * x + m[4] * y + m[5] * w), (float) (m[6] * x + m[7] * y + m[8] * w) };

  return cuv_lens_project (lens, view, &spot->x, &spot->y);
}

CUV_INLINE CuvSpot
cuv_lens_locate (const CuvLens *lens, double x, double y, double w)
{
  CuvSpot spot;

  if (!cuv_lens_project_ideal (lens, x, y, w, &spot))
    spot.x = spot.y = NAN;
  return spot;
}

CUV_INLINE CuvSpot
cuv_map_mesh_move (const CuvMapMesh *mesh, float x, float y)
{
  const float step_x = (float) (1 << mesh->sub_x), step_y = (float) (1 << mesh->sub_y);
  const CuvOffset offset =
      cuv_mesh_get_offset (mesh->nodes, x * step_x + mesh->site_x, y * step_y + mesh->site_y);
  const CuvSpot spot = { x + offset.x / step_x, y + offset.y / step_y };

  return spot;
}

/* The same from the output of a curved map. */
CUV_INLINE bool
cuv_map_project (const CuvMap *map, double x, double y, CuvSpot *spot)
{
  const double *m = map->matrix.m;
  double u = m[0] * x + m[1] * y + m[2], v = m[3] * x + m[4] * y + m[5];
  double w = m[6] * x + m[7] * y + m[8];

  if (map->mesh.nodes) {
    const float per_w = 1 / (float) w, limit = 1 << 30;

    *spot = cuv_map_mesh_move (&map->mesh, (float) u * per_w, (float) v * per_w);

    const bool is_shown = w > 0 && fabsf (spot->x) + fabsf (spot->y) < limit;

    if (map->lens.model == CUV_LENS_NONE)
      return is_shown;
    if (is_shown) {
      u = spot->x;
      v = spot->y;
      w = 1;
    }
  }
  return cuv_lens_project_ideal (&map->lens, u, v, w, spot);
}

/* A mesh hardly changes a map's footprints, so estimates of them use the map without it. */
CUV_INLINE CuvMap
cuv_map_without_mesh (const CuvMap *map)
{
  CuvMap plain = *map;

  plain.mesh.nodes = NULL;
  return plain;
}

/* `kind` is the map's. A kernel that serves one kind passes a constant, and has no code for others.
 */
CUV_INLINE CuvSpot
cuv_map_locate_spot (const CuvMap *map, CuvMapKind kind, double x, double y)
{
  CuvSpot spot = { NAN, NAN };
  CuvPosition at;

  if (kind == CUV_MAP_CURVED) {
    if (!cuv_map_project (map, x, y, &spot))
      spot.x = spot.y = NAN;
  } else if (cuv_homography_locate (&map->matrix, x, y, &at)) {
    spot.x = (float) at.x + at.dx;
    spot.y = (float) at.y + at.dy;
  }
  return spot;
}

/* The same for an output sample, with all the precision that the kind has. Returns false where the
 * map shows nothing. */
CUV_INLINE bool
cuv_map_locate (const CuvMap *map, int x, int y, CuvPosition *position)
{
  if (cuv_map_get_kind (map) == CUV_MAP_HOMOGRAPHY)
    return cuv_homography_locate (&map->matrix, x, y, position);

  const CuvSpot spot = cuv_map_locate_spot (map, CUV_MAP_CURVED, x, y);

  if (isnan (spot.x))
    return false;
  position->x = (int) spot.x;
  position->y = (int) spot.y;
  position->dx = spot.x - (float) position->x;
  position->dy = spot.y - (float) position->y;
  return true;
}

/* The Jacobian at an output sample that falls at `at`. Its columns are the sides of the sample's
 * footprint: the parallelogram that it covers in the input. */
CUV_INLINE CuvJacobian
cuv_map_get_footprint (const CuvMap *map, int x, int y, CuvPosition at)
{
  float side[2][2] = { { 0, 0 }, { 0, 0 } };

  for (int axis = 0; axis < 2; axis++) {
    if (cuv_map_get_kind (map) == CUV_MAP_HOMOGRAPHY) {
      const double *m = map->matrix.m;
      const float scale = cuv_reciprocal ((float) (m[6] * x + m[7] * y + m[8]));

      side[axis][0] = (float) (m[axis] - (at.x + (double) at.dx) * m[6 + axis]) * scale;
      side[axis][1] = (float) (m[3 + axis] - (at.y + (double) at.dy) * m[6 + axis]) * scale;
    } else {
      /* These are the sample's own edges. Its neighbours may lie past the end of a panorama. */
      const double dx = axis ? 0 : 0.5, dy = axis ? 0.5 : 0;
      const CuvSpot before = cuv_map_locate_spot (map, CUV_MAP_CURVED, x - dx, y - dy);
      const CuvSpot after = cuv_map_locate_spot (map, CUV_MAP_CURVED, x + dx, y + dy);
      const float bend = cuv_length (before.x + after.x - 2 * ((float) at.x + at.dx),
          before.y + after.y - 2 * ((float) at.y + at.dy));

      /* The sample is taken as a point at the rim of what a lens shows, and where the map jumps,
       * as it does straight behind a fisheye. */
      if (2 * bend < cuv_length (after.x - before.x, after.y - before.y)) {
        side[axis][0] = after.x - before.x;
        side[axis][1] = after.y - before.y;
      }
    }
  }

  const CuvJacobian j = { side[0][0], side[1][0], side[0][1], side[1][1] };
  return cuv_jacobian_clamp (j);
}
