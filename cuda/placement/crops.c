/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/placement/crops.h"

#include "cuda/placement/placement.h"
#include "cuda/text/refuse.h"

void
cuv_cropping_set_direction (CuvCropping *cropping, CuvDirection direction)
{
  const CuvMatrix unturn = cuv_direction_get_map (direction, (CuvSize){ 2, 2 });

  for (int i = 0; i < 4; i++) {
    const CuvVector corner = cuv_matrix_apply (&unturn, i == 1 || i == 2, i >= 2);

    cropping->order[i] = (guint8) (corner.y > 0 ? 3 - corner.x : corner.x);
  }
}

gboolean
cuv_template_set (CuvTemplate *template, const double *points, int count, GError **error)
{
  CuvTemplate parsed = { count };
  gboolean differ = FALSE;

  if (count > CUV_MAX_LANDMARKS)
    return REFUSE (error, "it has %d points, and the limit is %d", count, CUV_MAX_LANDMARKS);
  for (int i = 0; i < count; i++, points += 2) {
    if (!(fabs (points[0]) + fabs (points[1]) < CUV_CROP_MAX_COORDINATE))
      return REFUSE (error, "point %d is not within a million pixels of the crop", i + 1);
    parsed.point[i].x = (float) points[0];
    parsed.point[i].y = (float) points[1];
    differ |= parsed.point[i].x != parsed.point[0].x || parsed.point[i].y != parsed.point[0].y;
  }
  if (count > 0 && !differ)
    return REFUSE (error, "it needs at least two different points");
  *template = parsed;
  return TRUE;
}

CuvCropQuad
cuv_crop_quad_from_landmarks (
    const CuvCropping *cropping, const CuvTemplate *template, const CuvPoint *landmarks)
{
  CuvSimilaritySums sums = { 0 };

  for (int i = 0; i < template->count; i++) {
    cuv_similarity_add (
        &sums, cropping, landmarks[i], (CuvPoint){ template->point[i].x, template->point[i].y });
  }
  return cuv_crop_quad_from_similarity (cropping, &sums);
}

CuvMap
cuv_crop_get_map (const CuvCropping *cropping, const CuvCropQuad *quad)
{
  const CuvCropPlace place = cuv_crop_place (cropping, quad);

  return (CuvMap){ place.matrix, .input = cropping->frame, .output = cropping->size,
    .clips = place.is_letterboxed, .clip = cuv_quad_from_bounds (place.shown) };
}

static CuvSolvedPlacement
solve_through_lens (const CuvCropping *cropping, const CuvLens *lens, const CuvCropQuad *quad)
{
  const CuvFramePair frames = { { cropping->frame, cropping->size }, { cropping->aspect, 1 },
    { 1, 1 }, *lens };
  CuvPlacement placement = { .has_quad[CUV_SIDE_SRC] = TRUE,
    .fit = quad->is_aligned ? CUV_FIT_STRETCH : cropping->fit };
  CuvSolvedPlacement solution;

  for (gsize i = 0; i < 4; i++) {
    placement.quad[CUV_SIDE_SRC].value[2 * i] = quad->x[i];
    placement.quad[CUV_SIDE_SRC].value[2 * i + 1] = quad->y[i];
  }
  if (cuv_crop_quad_is_usable (quad, cropping->frame)
      && cuv_placement_solve (&placement, &frames, &solution, NULL))
    return solution;
  return (CuvSolvedPlacement){ { CUV_MATRIX_NOTHING, .input = cropping->frame,
      .output = cropping->size } };
}

gboolean
cuv_crop (CuvBatcher *batcher, const CuvTensor *tensor, const CuvWarpJob *frame,
    const CuvCropping *cropping, const CuvCropQuad *quads, int count, CuvMap *maps, GError **error)
{
  const CuvLens *lens = &frame->params.map.lens;

  if (lens->model == CUV_LENS_NONE) {
    for (int i = 0; i < count; i++)
      maps[i] = cuv_crop_get_map (cropping, &quads[i]);
    return cuv_batcher_crop (batcher, tensor, frame, cropping, quads, count, error);
  }

  g_autofree CuvWarpParams *crops = g_new (CuvWarpParams, count);

  for (int i = 0; i < count; i++) {
    const CuvSolvedPlacement solution = solve_through_lens (cropping, lens, &quads[i]);

    maps[i] = solution.map;
    crops[i] = cuv_solved_placement_get_params (&solution, &frame->params);
  }
  return cuv_batcher_crop_by_maps (batcher, tensor, frame, crops, count, error);
}
