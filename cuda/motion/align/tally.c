/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand, and are tested by registration-data, -unrelated and -cases. */
#include "cuda/motion/align/tally.h"

/* A patch is displaced if it moved by more than this many samples. */
#define MIN_DISPLACEMENT 3

/* A patch on a straight edge often agrees by chance. So its weight in the evidence is EDGE_WEIGHT
 * across the edge, and 0 along it. Both rise linearly to 1 at FULL_ISOTROPY. */
#define EDGE_WEIGHT 0.2
#define FULL_ISOTROPY 0.25

/* The share of the found patches that is assumed to agree even if the images are unrelated. */
#define CHANCE_AGREEMENT 0.12

/* The frame's border on each side, as shares of its width and height. */
#define BORDER_WIDTH 0.1
#define BORDER_HEIGHT 0.22

static double
get_squared_distance (const CuvCorrespondence *point, CuvPoint a, CuvPoint b)
{
  const double u = a.x - b.x, v = a.y - b.y;

  return point->uu * u * u + 2 * point->uv * u * v + point->vv * v * v;
}

static CuvBounds
get_inner_part (CuvBounds frame)
{
  return (CuvBounds){ BORDER_WIDTH * frame.right, BORDER_HEIGHT * frame.bottom,
    (1 - BORDER_WIDTH) * frame.right, (1 - BORDER_HEIGHT) * frame.bottom };
}

/* In squared samples. */
static double
get_squared_displacement (const CuvCorrespondence *point)
{
  return get_squared_distance (
      point, (CuvPoint){ point->x, point->y }, (CuvPoint){ point->u, point->v });
}

gboolean
cuv_is_still_at_border (const CuvCorrespondence *point, CuvBounds frame)
{
  return get_squared_displacement (point) < 1
      && !cuv_bounds_contain (get_inner_part (frame), (CuvPoint){ point->x, point->y });
}

/* The evidence in each direction, as a symmetric matrix. */
typedef struct {
  double xx, xy, yy;
} Evidence;

static Evidence
get_evidence (const CuvPatch *patch)
{
  const CuvCorrespondence *point = &patch->point;
  const double corner = MIN (patch->isotropy * (1 / FULL_ISOTROPY), 1);
  const double edge = EDGE_WEIGHT * (1 - corner) / (point->uu + point->vv);

  return (Evidence){ corner + edge * point->uu, edge * point->uv, corner + edge * point->vv };
}

static void
add_evidence (Evidence *sum, Evidence part, double weight)
{
  *sum = (Evidence){ sum->xx + weight * part.xx, sum->xy + weight * part.xy,
    sum->yy + weight * part.yy };
}

static double
get_min_eigenvalue (Evidence e)
{
  return (e.xx + e.yy) / 2 - hypot ((e.xx - e.yy) / 2, e.xy);
}

void
cuv_tally_patches (const CuvPatchSet *set, CuvAlignment *result)
{
  const CuvBounds inner = get_inner_part (set->frame);
  double errors = 0, independent = 0;
  Evidence evidence = { 0 }, inner_evidence = { 0 };

  for (const CuvPatch *p = set->patches; p < set->patches + set->count; p++) {
    if (p->state == CUV_PATCH_ABSENT)
      continue;

    /* Overlapping patches share pixels, so each counts as a fraction of an independent one. */
    const double independent_share = MIN (set->cell / p->area, 1);
    const CuvCorrespondence *point = &p->point;
    const CuvPoint from = { point->x, point->y };
    const gboolean is_inner = cuv_bounds_contain (inner, from);

    result->present++;
    result->textured += p->state != CUV_PATCH_FLAT;
    result->inner_textured += p->state != CUV_PATCH_FLAT && is_inner;
    result->comparable += p->state >= CUV_PATCH_DIFFERENT ? independent_share : 0;
    if (p->state != CUV_PATCH_FOUND)
      continue;

    const gboolean agrees = set->residuals[result->found++] < CUV_MAX_RESIDUAL * CUV_MAX_RESIDUAL;
    const Evidence own = get_evidence (p);
    const double weight = (agrees - CHANCE_AGREEMENT) * independent_share;

    add_evidence (&evidence, own, weight);
    add_evidence (&inner_evidence, own, is_inner ? weight : 0);
    if (!agrees)
      continue;

    const CuvPoint to = cuv_matrix_move (&result->matrix, from);
    const double displacement = get_squared_displacement (point);

    result->agreeing++;
    result->still += displacement < 1;
    result->still_at_border += displacement < 1 && !is_inner;
    result->displaced += displacement > MIN_DISPLACEMENT * MIN_DISPLACEMENT;
    result->moved += get_squared_distance (point, to, cuv_matrix_move (&set->start, from));
    errors += (to.x - point->u) * (to.x - point->u) + (to.y - point->v) * (to.y - point->v);
    independent += independent_share;
    result->correlation += p->correlation;
  }
  result->evidence = get_min_eigenvalue (evidence);
  result->inner_evidence = get_min_eigenvalue (inner_evidence);
  if (result->agreeing == 0)
    return;

  result->area = result->agreeing * set->cell;
  result->correlation /= result->agreeing;
  result->moved = sqrt (result->moved / result->agreeing);
  result->error = sqrt (errors / result->agreeing);
  /* The fit treated overlapping patches as independent, which overstates its precision. */
  for (int i = 0; i < CUV_UNKNOWNS * CUV_UNKNOWNS; i++)
    result->equations.information[i / CUV_UNKNOWNS][i % CUV_UNKNOWNS] *=
        independent / result->agreeing;
  for (int i = 0; i < CUV_UNKNOWNS; i++)
    result->equations.pull[i] *= independent / result->agreeing;
}
