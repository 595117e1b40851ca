/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand on the scenes of tests/support/patterns.py, and are tested by
 * registration-patterns on other seeds. */
#include "cuda/motion/periods/uniqueness.h"

#include "cuda/motion/periods/difference.h"
#include "cuda/runtime/step.h"

G_STATIC_ASSERT (sizeof (CuvDifference) <= sizeof (CuvPatch));

/* A tile does not repeat if its contrast is at least UNIQUE_SHARE of that of the STRONG_RANK-th
 * strongest, and MIN_CONTRAST levels. Below CLEAR_CONTRAST it may be noise. */
#define UNIQUE_SHARE 0.35
#define STRONG_RANK 6
#define MIN_CONTRAST 1
#define CLEAR_CONTRAST 4

/* A tile confirms the motion from this correlation on. A straight edge, such as the margin that all
 * pages share, has EDGE_WEIGHT. That rises linearly to 1 at FULL_ISOTROPY. */
#define CONFIRMING_CORRELATION 0.55
#define EDGE_WEIGHT 0.07
#define FULL_ISOTROPY 0.3
#define MIN_CONFIRMING 2

/* Across spectra, a corner of a regular table fits a corner of any other, with up to 9 tiles. */
#define MIN_CONFIRMING_ACROSS 12

static float
find_strong_contrast (const CuvDifference *tiles, int count)
{
  float strongest[STRONG_RANK] = { 0 };

  for (int i = 0; i < count; i++) {
    float contrast = tiles[i].contrast;

    for (int rank = 0; rank < STRONG_RANK; rank++) {
      const float lesser = MIN (contrast, strongest[rank]);

      strongest[rank] = MAX (contrast, strongest[rank]);
      contrast = lesser;
    }
  }
  return strongest[STRONG_RANK - 1];
}

/* Across spectra, any contrast may be reversed. */
static CuvUniqueness
count_tiles (const CuvDifference *tiles, int count, gboolean across_spectra, gboolean is_regular)
{
  const int least = across_spectra && is_regular ? MIN_CONFIRMING_ACROSS : MIN_CONFIRMING;
  const float strong = find_strong_contrast (tiles, count);
  double unique = 0, confirming = 0;

  for (const CuvDifference *tile = tiles; tile < tiles + count; tile++) {
    if (tile->contrast < MAX (UNIQUE_SHARE * strong, MIN_CONTRAST))
      continue;

    const double weight = EDGE_WEIGHT + (1 - EDGE_WEIGHT) * MIN (tile->isotropy / FULL_ISOTROPY, 1);

    unique += weight;
    if (fabsf (tile->correlation) > CONFIRMING_CORRELATION)
      confirming += tile->correlation > 0 || across_spectra ? weight : -weight;
  }
  return (CuvUniqueness){ confirming >= least ? confirming / unique : 0,
    strong < CLEAR_CONTRAST || unique < 2 * MIN_CONFIRMING };
}

gboolean
cuv_uniqueness_test (CuvPassScratch *scratch, const CuvAlignParams *params,
    const CuvPeriods *periods, const CuvMatrix *matrix, CuvUniqueness *result, GError **error)
{
  CuvDifferenceArgs args;

  *result = (CuvUniqueness){ 0 };
  if (!cuv_lattice_lay_out (params, matrix, periods->step, CUV_MAX_PATCHES, &args.lattice))
    return TRUE;
  if (!(args.tiles = cuv_pass_scratch_get_patches (scratch, error)))
    return FALSE;

  for (int i = 0; i < periods->count; i++) {
    cuv_matrix_to_floats (&periods->period[i], args.period);
    if (!CUV_RUN_STEP (scratch->stream, cuv_periods_compare, args.lattice.columns,
            args.lattice.rows, CUV_TEAM_THREADS, args, error)
        || !cuv_stream_wait (scratch->stream, error))
      return FALSE;

    const CuvUniqueness own = count_tiles (args.tiles, args.lattice.columns * args.lattice.rows,
        params->across_spectra, periods->is_regular);

    if (i == 0 || own.confirmed < result->confirmed)
      *result = own;
  }
  return TRUE;
}
