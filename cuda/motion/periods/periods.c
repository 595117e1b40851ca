/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* 1. Cross-correlate the reference with the aligned frame: the whole overlap, and its middle at
 *    finer scales. The motion itself gives the peak at zero shift, the zero peak. The overlap
 *    repeats if another peak is nearly as high.
 * 2. Autocorrelate the reference. The periods are the highest peak, and the highest in another
 *    direction, since those cancel most of the pattern.
 * 3. The rivals are the peaks of the phase correlation, and then the neighbouring periods.
 *
 * The constants were chosen by hand on the scenes of tests/support/patterns.py, and are tested by
 * registration-patterns on other seeds. */
#include "cuda/motion/periods/periods.h"

/* Each scale is this much finer than the one before, down to about the images' own. */
#define SCALES 3
#define SCALE_STEP 3.2

/* A peak within this many samples of zero shift is the zero peak. */
#define ZERO_PEAK_RADIUS 2

/* A period's peak has this share of the zero peak, and this share of a perfect correlation. */
#define RIVAL_SHARE 0.5
#define MIN_CORRELATION 0.15

/* Across spectra any grid fits any other, so a weaker period of the reference counts too. */
#define SPECTRA_SHARE 0.3

/* A subject that moves gives a second peak too. But only a pattern gives the reference's
 * autocorrelation a peak with this share of its height. */
#define SELF_SHARE 0.33

/* From this autocorrelation on, a pattern is regular. */
#define REGULAR_CORRELATION 0.6

/* A shorter period than this many of the tiles' samples is tested by one of its multiples, since
 * its difference would only be the gradient. */
#define MIN_PERIOD 6

/* The sine of the least angle between two periods. */
#define MIN_SINE 0.4

/* A peak of the phase correlation is a rival if it is this many times the RMS. */
#define RIVAL_PEAK 4.5
#define MAX_PHASE_RIVALS 2

/* The samples that the tiles of uniqueness.c cover, at most. */
#define TILED_SAMPLES 200000

typedef struct {
  CuvCorrelator *correlator;
  const CuvAlignParams *params;
  const CuvMatrix *matrix;
  double shortest; /* the shortest period that counts, in the reference */
  double highest;  /* the correlation of the best peak that find_shifts() last found */

  /* For each scale, from the grid to the reference. */
  CuvMatrix to_reference[SCALES];
  int n_scales;
} Search;

static void
choose_scales (Search *self, const CuvOverlap *overlap, CuvJacobian unit)
{
  const CuvBounds box = cuv_lattice_measure_overlap (overlap, unit);
  const CuvMatrix from_samples = cuv_matrix_from_jacobian (unit, (CuvPoint){ 0 }, (CuvPoint){ 0 });
  const CuvPoint centre = cuv_matrix_move (
      &from_samples, (CuvPoint){ (box.left + box.right) / 2, (box.top + box.bottom) / 2 });
  double step = fmax (fmax (box.right - box.left, box.bottom - box.top) / CUV_GRID_PICTURE, 1);

  while (self->n_scales < SCALES && step >= 1 / sqrt (SCALE_STEP)) {
    self->to_reference[self->n_scales++] = cuv_matrix_from_jacobian (
        cuv_jacobian_scale (unit, (float) fmax (step, 1)), (CuvPoint){ 0 }, centre);
    step /= SCALE_STEP;
  }
}

/* Gives a surface for each scale, and then the coarsest one's phase correlation. */
static const CuvSurface *
correlate (const Search *self, gboolean with_frame, GError **error)
{
  const CuvMatrix to_other = with_frame ? cuv_matrix_invert (self->matrix) : CUV_MATRIX_IDENTITY;
  CuvCorrelationJob job = { { self->params->reference,
                                with_frame ? self->params->frame : self->params->reference },
    .field_size = CUV_GRID, .ignores_polarity = with_frame && self->params->across_spectra,
    .n_fields = 2 * self->n_scales, .n_partners = self->n_scales,
    .n_layers = 2 * self->n_scales + with_frame };

  for (int i = 0; i < self->n_scales; i++) {
    const int own = 2 * i, other = own + 1;

    job.field_map[own] = self->to_reference[i];
    job.field_map[other] = cuv_matrix_chain (&self->to_reference[i], &to_other);
    job.layer[i] = (CuvLayer){ 1, 0, (guint8) own };
    job.layer[self->n_scales + i] = (CuvLayer){ 1, 0, (guint8) other, (guint8) i };
  }
  if (with_frame)
    job.layer[2 * (gsize) self->n_scales] = (CuvLayer){ 1, 0, .field = 1, .whitens = true };
  return cuv_correlator_run (self->correlator, &job, error);
}

static gboolean
is_zero_peak (const CuvPeak *peak)
{
  return peak->x * peak->x + peak->y * peak->y < ZERO_PEAK_RADIUS * ZERO_PEAK_RADIUS;
}

static double
get_zero_peak_value (const CuvSurface *surface)
{
  double value = 0;

  for (const CuvPeak *peak = surface->peaks; peak < surface->peaks + CUV_GRID; peak++)
    value = is_zero_peak (peak) ? MAX (value, peak->value) : value;
  return value;
}

static CuvPoint
get_shift (const Search *self, const CuvPeak *peak, int scale)
{
  const double *m = self->to_reference[scale].m;

  return (CuvPoint){ m[0] * peak->x + m[1] * peak->y, m[3] * peak->x + m[4] * peak->y };
}

/* Finds the shifts of the highest peak, and of the highest that is not parallel to it, among those
 * with `share` of the zero peak. Returns how many there are. */
static int
find_shifts (Search *self, const CuvSurface *surfaces, double share, CuvPoint shifts[2])
{
  for (int found = 0; found < 2; found++) {
    const CuvPoint other = found ? shifts[0] : (CuvPoint){ 0 };
    double best = MIN_CORRELATION;

    for (int scale = 0; scale < self->n_scales; scale++) {
      const CuvSurface *surface = &surfaces[scale];
      const double least = share * get_zero_peak_value (surface),
                   perfect = cuv_surface_get_perfect_value (surface);

      for (const CuvPeak *peak = surface->peaks; peak < surface->peaks + CUV_GRID; peak++) {
        if (peak->value <= MAX (least, best * perfect) || is_zero_peak (peak))
          continue;

        const CuvPoint shift = get_shift (self, peak, scale);
        const double length = hypot (shift.x, shift.y);

        if (length >= self->shortest
            && fabs (shift.x * other.y - shift.y * other.x)
                >= MIN_SINE * length * hypot (other.x, other.y)) {
          shifts[found] = shift;
          best = peak->value / perfect;
        }
      }
    }
    if (best == MIN_CORRELATION)
      return found;
    if (found == 0)
      self->highest = best;
  }
  return 2;
}

/* Parallel lines repeat along themselves at any distance, so the second shift may be slanted. Only
 * its part across the first also cancels what crosses the lines, such as a blind's cords. If that
 * part is no period, it cancels nothing and does no harm. FALSE if it is short, or the second shift
 * itself. */
static gboolean
find_shift_across (const Search *self, const CuvPoint shifts[2], CuvPoint *across)
{
  const double length = hypot (shifts[0].x, shifts[0].y);
  const double along = (shifts[1].x * shifts[0].x + shifts[1].y * shifts[0].y) / length;

  *across = (CuvPoint){ shifts[1].x - along * shifts[0].x / length,
    shifts[1].y - along * shifts[0].y / length };
  return hypot (across->x, across->y) >= self->shortest
      && fabs (along) > self->shortest / MIN_PERIOD;
}

static CuvMatrix
make_shift (CuvPoint shift, double times)
{
  return (CuvMatrix){ { 1, 0, times * shift.x, 0, 1, times * shift.y, 0, 0, 1 } };
}

/* A reference that was taken at an angle has no constant period, so this aligns it with itself. */
static gboolean
refine_period (
    const Search *self, CuvPassScratch *passes, double step, CuvMatrix *period, GError **error)
{
  const CuvAlignParams params = { self->params->reference, self->params->reference,
    CUV_MOTION_HOMOGRAPHY, self->params->bars };
  CuvAlignment pass;

  if (!cuv_pass_run (passes, &(CuvPassJob){ &params, *period, step }, &pass, error))
    return FALSE;
  if (2 * pass.agreeing > pass.textured)
    *period = pass.matrix;
  return TRUE;
}

static void
add_rival (const Search *self, CuvPoint shift, double times, CuvPeriods *periods)
{
  const CuvMatrix moved = make_shift (shift, times);

  periods->rivals[periods->n_rivals++] = cuv_matrix_chain (self->matrix, &moved);
}

static void
add_phase_rivals (const Search *self, const CuvSurface *surface, CuvPeriods *periods)
{
  float below = INFINITY;

  while (periods->n_rivals < MAX_PHASE_RIVALS) {
    CuvPeak best = { 0 };

    for (const CuvPeak *peak = surface->peaks; peak < surface->peaks + CUV_GRID; peak++)
      best = peak->value > best.value && peak->value < below && !is_zero_peak (peak) ? *peak : best;
    if (!(best.value > RIVAL_PEAK * surface->rms))
      return;
    add_rival (self, get_shift (self, &best, 0), -1, periods);
    below = best.value;
  }
}

gboolean
cuv_periods_find (CuvCorrelator *correlator, CuvPassScratch *passes, const CuvAlignParams *params,
    const CuvMatrix *matrix, double step, gboolean is_weak, CuvPeriods *periods, GError **error)
{
  Search self = { correlator, params, matrix };
  const CuvSurface *surfaces;
  CuvPoint shifts[3] = { 0 };
  CuvOverlap overlap;
  CuvJacobian unit;

  *periods = (CuvPeriods){
    .step = fmax (sqrt (cuv_lattice_count_samples (params, matrix) / TILED_SAMPLES), fmax (step, 1))
  };
  if (!cuv_lattice_find_overlap (params, matrix, 1, &overlap, &unit))
    return TRUE;

  const double reference_step = periods->step * sqrt (cuv_jacobian_determinant (unit));

  self.shortest = MIN_PERIOD * reference_step;
  choose_scales (&self, &overlap, unit);
  if (!(surfaces = correlate (&self, TRUE, error)))
    return FALSE;

  /* Across spectra polarity is ignored, and close lines then look like a plain surface. So the
   * reference's autocorrelation is searched even if this finds no period. */
  const int rival_directions = find_shifts (&self, surfaces, RIVAL_SHARE, shifts);
  const double rival_correlation = self.highest;
  const gboolean is_unseen = rival_directions == 0 && !params->across_spectra;

  if (is_unseen && !is_weak)
    return TRUE;
  add_phase_rivals (&self, &surfaces[self.n_scales], periods);

  const double self_share = params->across_spectra ? SPECTRA_SHARE : RIVAL_SHARE;

  if (!(surfaces = correlate (&self, FALSE, error)))
    return FALSE;

  const int own_directions = find_shifts (&self, surfaces, self_share, shifts);
  const int available = find_shifts (&self, surfaces, 0, shifts);

  if (self.highest < (is_unseen ? REGULAR_CORRELATION : SELF_SHARE * rival_correlation))
    return TRUE;
  periods->is_regular = self.highest >= REGULAR_CORRELATION;
  periods->count = MIN (MAX (rival_directions, own_directions), available);
  for (int i = 0; i < periods->count; i++) {
    add_rival (&self, shifts[i], 1, periods);
    add_rival (&self, shifts[i], -1, periods);
  }
  if (periods->count == 2 && find_shift_across (&self, shifts, &shifts[2]))
    periods->count++;
  for (int i = 0; i < periods->count; i++) {
    periods->period[i] = make_shift (shifts[i], 1);
    if (!refine_period (&self, passes, reference_step, &periods->period[i], error))
      return FALSE;
  }
  return TRUE;
}
