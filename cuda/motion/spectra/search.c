/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An exhaustive search over similarities. The fields that ignore polarity are correlated over all
 * shifts, for each scale and rotation, with the wider view at the size of the grid. A peak's score
 * is its height over the RMS of its surface.
 *
 * The constants were chosen by hand on the pairs across spectra of docs/accuracy.md. */
#include "cuda/motion/spectra/search.h"

/* The frame's longer side is from SCALE_STEP^-SCALES to SCALE_STEP^SCALES times the reference's,
 * and it is turned by up to TURNS steps either way. Half a step of either moves the picture's edge
 * by about two samples. */
#define SCALES 13
#define SCALE_STEP 1.06
#define TURNS 3
#define TURN_STEP (4 * G_PI / 180)
G_STATIC_ASSERT (SCALES + 1 + (2 * SCALES + 1) * (2 * TURNS + 1) <= CUV_MAX_LAYERS);

/* The fields are finer than the grid, so that they keep the directions of thin lines. */
#define FIELD_SIZE 256
#define FIELD_PICTURE 224

/* A guess needs this score, and this share of the best one's. */
#define MIN_SCORE 6.5
#define MIN_SHARE 0.85

/* The best guess stands out from this score on. Unrelated pictures reach about 8. */
#define OUTSTANDING_SCORE 9

/* Guesses are the same if they put the frame's corners within this share of its size. */
#define SAME_SHARE 0.06

/* The share of the pooled correlations that each search keeps. */
#define POOL_DECAY 0.9f

enum { REFERENCE, FRAME };

typedef struct {
  CuvMatrix matrix;
  double score;
} Guess;

static CuvMatrix
get_field_map (const CuvLevels *image)
{
  const CuvBounds b = cuv_levels_get_bounds (image);
  const float step = (float) (fmax (b.right - b.left, b.bottom - b.top) / FIELD_PICTURE);

  return cuv_matrix_from_jacobian ((CuvJacobian){ step, 0, 0, step }, (CuvPoint){ 0 },
      (CuvPoint){ (b.left + b.right) / 2, (b.top + b.bottom) / 2 });
}

static void
add_layers (CuvCorrelationJob *job)
{
  const double full = (double) FIELD_PICTURE / CUV_GRID_PICTURE;

  for (int scale = 0; scale <= SCALES; scale++)
    job->layer[job->n_layers++] =
        (CuvLayer){ (float) (full * pow (SCALE_STEP, scale)), 0, REFERENCE };
  job->n_partners = job->n_layers;
  for (int scale = -SCALES; scale <= SCALES; scale++) {
    const double step = full * pow (SCALE_STEP, MAX (-scale, 0));

    for (int turn = -TURNS; turn <= TURNS; turn++) {
      job->layer[job->n_layers++] = (CuvLayer){ (float) (step * cos (turn * TURN_STEP)),
        (float) (step * sin (turn * TURN_STEP)), FRAME, (guint8) MAX (scale, 0) };
    }
  }
}

/* From the grid, shifted by `shift`, to the layer's image. */
static CuvMatrix
get_layer_map (const CuvCorrelationJob *job, const CuvLayer *layer, CuvPoint shift)
{
  const CuvMatrix to_field = cuv_matrix_from_jacobian (
      (CuvJacobian){ layer->a, -layer->b, layer->b, layer->a }, shift, (CuvPoint){ 0 });

  return cuv_matrix_multiply (job->field_map[layer->field], to_field);
}

static Guess
make_guess (const CuvCorrelationJob *job, const CuvLayer *layer, const CuvSurface *surface)
{
  CuvPeak best = { 0 };

  for (const CuvPeak *peak = surface->peaks; peak < surface->peaks + CUV_GRID; peak++)
    best = peak->value > best.value ? *peak : best;

  const CuvMatrix to_frame = get_layer_map (job, layer, (CuvPoint){ 0 }),
                  to_grid = cuv_matrix_invert (&to_frame);
  const CuvMatrix to_reference =
      get_layer_map (job, &job->layer[layer->partner], (CuvPoint){ best.x, best.y });

  return (Guess){ cuv_matrix_chain (&to_grid, &to_reference),
    best.value > 0 ? best.value / surface->rms : 0 };
}

static gboolean
are_same (const CuvMatrix *guess, const CuvMatrix *other, CuvBounds frame)
{
  const CuvQuad corners = cuv_quad_from_bounds (frame);

  return cuv_matrices_get_distance (guess, other, corners.corner, 4)
      < SAME_SHARE * fmax (frame.right, frame.bottom);
}

static int
choose_guesses (Guess *all, int count, CuvBounds frame, CuvSpectraGuess *guesses)
{
  double least = MIN_SCORE;
  int chosen = 0;

  while (chosen < CUV_MAX_SPECTRA_GUESSES) {
    const Guess *best = all;

    for (const Guess *guess = all; guess < all + count; guess++)
      best = guess->score > best->score ? guess : best;
    if (best->score < least)
      break;
    least = fmax (least, MIN_SHARE * best->score);
    guesses[chosen] =
        (CuvSpectraGuess){ best->matrix, chosen == 0 && best->score >= OUTSTANDING_SCORE };
    for (Guess *guess = all; guess < all + count; guess++)
      guess->score = guess == best || are_same (&guess->matrix, &guesses[chosen].matrix, frame)
          ? 0
          : guess->score;
    chosen++;
  }
  return chosen;
}

gboolean
cuv_spectra_search_run (CuvSpectraSearch *self, const CuvAlignParams *params, gboolean pools,
    CuvSpectraGuess *guesses, int *n_guesses, GError **error)
{
  CuvCorrelationJob job = { { params->reference, params->frame },
    { get_field_map (params->reference), get_field_map (params->frame) }, .n_fields = 2,
    .field_size = FIELD_SIZE, .ignores_polarity = TRUE,
    .kept = pools && self->has_sums ? POOL_DECAY : 0 };
  Guess all[CUV_MAX_LAYERS] = { 0 };

  add_layers (&job);

  const CuvSurface *surfaces = cuv_correlator_run (&self->correlator, &job, error);
  const int count = job.n_layers - job.n_partners;

  self->has_sums = surfaces != NULL;
  if (!surfaces)
    return FALSE;
  for (int i = 0; i < count; i++)
    all[i] = make_guess (&job, &job.layer[job.n_partners + i], &surfaces[i]);
  *n_guesses = choose_guesses (all, count, cuv_levels_get_bounds (params->frame), guesses);
  return TRUE;
}
