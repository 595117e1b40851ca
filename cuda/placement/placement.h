/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A placement says where the warp puts the input, as the user gave it: by a matrix or two quads.
 * Solving it for a pair of frames gives a CuvMap. It is plain data, so that each frame can work
 * with a consistent copy. */
#pragma once

#include "cuda/geometry/fit.h"
#include "cuda/geometry/map.h"
#include "cuda/placement/direction.h"
#include "cuda/render/warp/params.h"

#define CUV_QUAD_VALUES 8

/* The two sides of a warp, as indices. */
enum { CUV_SIDE_SRC, CUV_SIDE_DST, CUV_N_SIDES };

/* x and y of each corner in turn, in pixels or in percent of the frame. */
typedef struct {
  double value[CUV_QUAD_VALUES];
  gboolean percent[CUV_QUAD_VALUES];
} CuvUserQuad;

typedef struct {
  double value[2];
  gboolean percent[2];
} CuvUserPoint;

/* All zeros stretches the whole input over the whole output. */
typedef struct {
  gboolean use_matrix, inverse;
  CuvMatrix matrix;

  /* A side without a quad uses the whole picture. With a lens, that is the ideal picture. */
  gboolean has_quad[CUV_N_SIDES];
  CuvUserQuad quad[CUV_N_SIDES];
  CuvFitMode fit;
  gboolean clip;

  gboolean has_visible_point;
  CuvUserPoint visible_point;
} CuvPlacement;

/* The input and output frames that a placement is solved for. */
typedef struct {
  CuvSize size[CUV_N_SIDES];
  double pixel_aspect[CUV_N_SIDES];
  CuvSize chroma_block; /* the output pixels that share one chroma sample */
  CuvLens lens;         /* of the input */

  /* The placement's coordinates refer to the input after this turn, and the fields above to the
   * input before it. */
  CuvDirection direction;
} CuvFramePair;

/* A placement, solved for one CuvFramePair. */
typedef struct {
  CuvMap map;

  /* All that the output shows comes from within the input, or will once it is clipped to `outline`.
   * So a constant border should not blend into the picture's edges. Never set for a matrix. */
  gboolean has_clean_edges;
  gboolean needs_outline;
  CuvQuad outline; /* the input's edges in the output */

  /* The matrix's horizon crosses the input, and the user probably meant to show the side that is
   * hidden. */
  gboolean side_is_doubtful;
} CuvSolvedPlacement;

extern const CuvUserQuad cuv_whole_frame;

/* These leave the result unchanged if the text is invalid. Convexity depends on the lens and the
 * other quad, so cuv_placement_solve() checks it. It also checks the corners of a quad that mixes
 * pixels with percentages, if `frame` is 0x0 here. */
gboolean cuv_user_point_parse (CuvUserPoint *position, const char *text, GError **error);
gboolean cuv_matrix_parse (CuvMatrix *matrix, const char *text, GError **error);
gboolean cuv_user_quad_parse (CuvUserQuad *quad, const char *text, CuvSize frame, GError **error);

char *cuv_user_quad_to_string (const CuvUserQuad *quad);
double cuv_user_quad_get_pixels (const CuvUserQuad *quad, guint index, CuvSize frame);

/* Rejects an order of corners that would be invalid with any frame size and lens. */
gboolean cuv_placement_check (const CuvPlacement *placement, GError **error);

/* Whether all that the map shows lies within its input. FALSE for a panorama, whose outline
 * says nothing of its middle. */
gboolean cuv_map_stays_in_input (const CuvMap *map);

/* An error's message names the property that is at fault. */
gboolean cuv_placement_solve (const CuvPlacement *placement, const CuvFramePair *frames,
    CuvSolvedPlacement *solution, GError **error);

/* Gives `sampling` the solution's map, and keeps a constant border out of its clean edges. */
CuvWarpParams cuv_solved_placement_get_params (
    const CuvSolvedPlacement *solution, const CuvWarpParams *sampling);
