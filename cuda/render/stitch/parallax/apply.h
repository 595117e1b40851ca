/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Connects the joins with the panorama: prepares each one's guide, and writes their seams and
 * disparities into the cameras' fields.
 *
 * A point of the panorama belongs to the join of the two cameras whose nominal regions are nearest.
 * A join's effect fades to nothing towards the border of those points, so joins never conflict. */
#pragma once

#include "cuda/render/stitch/parallax/join.h"

/* A node of the fields, as its join sees it. */
typedef struct __attribute__ ((aligned (16))) {
  int join;      /* or -1 */
  float nominal; /* the mean of the two cameras' distances, which is 0 unless a third is near */
  CuvSpot at;
  CuvJoinGuide guide;
} CuvJoinSite;

typedef struct {
  const CuvJoin *joins;
  int n_joins;
  CuvStitchGeometry geometry; /* with the nominal fields */
  CuvFields fields;           /* those that move */
  CuvJoinSite *sites;         /* for each of their nodes */
} CuvJoinFieldArgs;

/* `pixel` is a point of the panorama, and `at` is the same in the strip. */
CUV_INLINE CuvJoinSite
cuv_join_make_site (const CuvJoinFieldArgs *args, int index, CuvSpot pixel, CuvSpot at)
{
  const CuvJoin *join = &args->joins[index];
  const CuvFields *nominal = &args->geometry.fields;
  const CuvGridCell cell = cuv_grid_find_cell (nominal->grid, pixel);
  const float first = cuv_fields_read (nominal, join->camera[0], cell).distance;
  const float second = cuv_fields_read (nominal, join->camera[1], cell).distance;
  float third = -1e6f;

  CUV_FOR_CAMERAS (
      other, nominal->cameras & ~CUV_CAMERA (join->camera[0]) & ~CUV_CAMERA (join->camera[1]))
    third = fmaxf (third, cuv_fields_read (nominal, other, cell).distance);

  /* These are in the panorama's pixels, to the nominal seam and to the join's border. */
  const float distance = (first - second) / 2, to_border = (fminf (first, second) - third) / 2;
  const float half_width = (float) join->size.width / 2, margin = half_width / 4;
  const float across = cuv_join_to_guide (join, at).x - half_width;
  const float to_end = fminf (at.y, (float) (join->size.height - 1) - at.y);
  const float inside = fminf (half_width - fabsf (across), to_end + margin);

  /* The share follows a ramp across the strip, but ends sooner where the border is nearer. */
  const float ramp = cuv_stitch_rise (across, half_width);
  const float progress = -distance / (fabsf (distance) + cuv_keep_positive (to_border) + 1e-3f);
  const CuvJoinSite site = { to_border > 0 && inside > 0 ? index : -1, (first + second) / 2, at,
    { ramp + progress * (progress > 0 ? 1 - ramp : ramp),
        cuv_saturate ((cuv_keep_positive (to_border) + fabsf (distance)) / (margin * join->pixels))
            * (join->is_ring ? cuv_stitch_rise (to_end - margin / 2, margin / 2) : 1),
        cuv_saturate (to_border / nominal->grid.step) * cuv_saturate (inside / margin),
        distance } };

  return site;
}

/* A thread makes one node of a guide. */
CUV_STEP void
cuv_join_prepare_guide (const void *data, int block, int index)
{
  const CuvJoinFieldArgs *args = (const CuvJoinFieldArgs *) data;
  const CuvJoin *join = &args->joins[index];

  CUV_FOR_THREADS (thread, CUV_TEAM_THREADS) {
    const int node = block * CUV_TEAM_THREADS + thread;

    if (node >= cuv_grid_count_nodes (join->guide_grid))
      continue;

    const CuvSpot in_guide = cuv_grid_locate_node (join->guide_grid, node);
    const CuvSpot in_chart = { in_guide.y, in_guide.x };
    const CuvSpot pixel = cuv_chart_transfer (&join->chart, &args->geometry.panorama, in_chart);

    join->guide[node] =
        cuv_join_make_site (args, index, pixel, cuv_join_from_chart (join, in_chart)).guide;
    for (int i = 0; i < 2; i++) {
      const CuvMap *map = &args->geometry.camera[join->camera[i]].map;

      join->spots[i][node] = cuv_map_locate_spot (map, cuv_map_get_kind (map), pixel.x, pixel.y);
    }
  }
}

/* A thread gives one node of the fields its nominal values, and its site. */
CUV_STEP void
cuv_join_prepare_fields (const void *data, int block, int unused)
{
  const CuvJoinFieldArgs *args = (const CuvJoinFieldArgs *) data;
  const CuvFields *nominal = &args->geometry.fields;

  CUV_FOR_THREADS (thread, CUV_TEAM_THREADS) {
    const int node = block * CUV_TEAM_THREADS + thread;

    if (node >= cuv_grid_count_nodes (args->fields.grid))
      continue;

    const CuvSpot pixel = cuv_grid_locate_node (args->fields.grid, node);
    CuvJoinSite site = { -1, 0, { 0, 0 }, { 0, 0, 0, 0 } };

    CUV_FOR_CAMERAS (camera, nominal->cameras) {
      cuv_fields_get_nodes (&args->fields, camera)[node] =
          cuv_fields_read (nominal, camera, cuv_grid_find_cell (nominal->grid, pixel));
    }
    for (int i = 0; i < args->n_joins && site.join < 0; i++) {
      const CuvJoin *join = &args->joins[i];
      const CuvSpot in_chart = cuv_chart_transfer (&args->geometry.panorama, &join->chart, pixel);

      site = cuv_join_make_site (args, i, pixel, cuv_join_from_chart (join, in_chart));
    }
    args->sites[node] = site;
  }
}

/* A thread renews one node of two cameras' fields. */
CUV_STEP void
cuv_join_apply (const void *data, int block, int unused)
{
  const CuvJoinFieldArgs *args = (const CuvJoinFieldArgs *) data;

  CUV_WAIT_FOR_PREVIOUS_STEP ();
  CUV_FOR_THREADS (thread, CUV_TEAM_THREADS) {
    const int node = block * CUV_TEAM_THREADS + thread;

    if (node >= cuv_grid_count_nodes (args->fields.grid) || args->sites[node].join < 0)
      continue;

    const CuvJoinSite site = args->sites[node];
    const CuvJoin *join = &args->joins[site.join];
    const CuvJoinGuide guide = site.guide;
    float distances[2];
    CuvSpot moved[2];

    cuv_join_align (join, guide, site.at, moved);
    CUV_UNROLL
    for (int i = 0; i < 2; i++) {
      const float seam = cuv_join_read_seam (join, i ? join->slow_seam : join->seam, site.at.y);

      distances[i] =
          guide.distance + guide.freedom * ((seam - site.at.x) * join->pixels - guide.distance);
    }
    CUV_UNROLL
    for (int i = 0; i < 2; i++) {
      const float sign = i ? -1 : 1;
      CuvFieldNode result = {
        site.nominal + sign * distances[0], site.nominal + sign * distances[1],
        cuv_spot_add (cuv_join_locate (join, i, moved[i]), -1, cuv_join_locate (join, i, site.at))
      };

      if (isnan (result.offset.x))
        result.offset.x = result.offset.y = 0;
      cuv_fields_get_nodes (&args->fields, join->camera[i])[node] = result;
    }
  }
}
