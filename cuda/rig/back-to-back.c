/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were chosen by hand. stitch-lenses and stitch-data exercise them. */
#include "cuda/rig/back-to-back.h"

#include "cuda/common/cholesky.h"

/* An annulus is sampled in polar coordinates. Its columns go around the rim, and its rows lie
 * ROW_STEP of the radius apart. */
#define COLUMNS 720
#define ROWS 88
#define ROW_STEP 0.004

#define SEGMENTS 24
#define SEGMENT_COLUMNS (COLUMNS / SEGMENTS)

/* The search goes this many columns either way from a quarter turn, and over the overlaps of at
 * least MIN_OVERLAP rows. Those are fields of view from 182 to 218 degrees. */
#define MAX_SHIFT 13
#define SHIFTS (2 * MAX_SHIFT + 1)
#define MIN_OVERLAP 5

/* A tilt or a wrong centre makes the matches vary around the rim, as a sinusoid whose amplitude is
 * at most this many rows or columns. */
#define MAX_AMPLITUDE 14

/* A clear match has this mean score, and this many times that of any other quarter turn. */
#define MIN_SCORE 0.07
#define MIN_SCORE_RATIO 1.4

/* A typical 360 camera: its overlap in rows, and the angle from its axis to its rim. */
#define TYPICAL_OVERLAP 32
#define TYPICAL_RIM_ANGLE CUV_DEGREES (96)

/* Gradients with a length of up to 1, which are 0 outside the picture. Row 0 is the outermost. */
typedef struct {
  float along[ROWS][COLUMNS + SEGMENT_COLUMNS], outward[ROWS][COLUMNS + SEGMENT_COLUMNS];
} Annulus;

/* For each segment of the first annulus, overlap in rows, and shift. */
typedef float Scores[SEGMENTS][ROWS][SHIFTS];

typedef struct {
  double overlap, shift;
} Match;

typedef struct {
  const CuvLumaCopy *const *luma;
  CuvRigCamera *const *cameras;
  double radius; /* of the outermost row of both annuli */
} Problem;

/* Seen from behind, the second camera's angles run the other way. */
static CuvSpot
locate (const Problem *problem, int which, double row, double column)
{
  const CuvRigCamera *camera = problem->cameras[which];
  const double turn = 2 * G_PI * column / COLUMNS, angle = which ? G_PI - turn : turn;
  const double radius = problem->radius * (1 - ROW_STEP * row);

  return (CuvSpot){ (float) (camera->rim.centre.x + radius * cos (angle) / camera->aspect),
    (float) (camera->rim.centre.y + radius * sin (angle)) };
}

/* The lens darkens towards its rim, so the mean outward gradient is taken off. */
static void
make_gradients (float (*levels)[COLUMNS], int row, Annulus *annulus)
{
  const float faint = 3, *own = levels[row + 1];
  float outward[COLUMNS];

  for (int i = 0; i < COLUMNS; i++)
    outward[i] = levels[row][i] - levels[row + 2][i];
  for (int i = 0; i < COLUMNS + SEGMENT_COLUMNS; i++) {
    float mean = 0;

    for (int k = -4; k <= 4; k++)
      mean += outward[(i + COLUMNS + 5 * k) % COLUMNS] / 9;

    const float x = own[(i + 1) % COLUMNS] - own[(i + COLUMNS - 1) % COLUMNS];
    const float y = outward[i % COLUMNS] - (isnan (mean) ? 0 : mean);
    const float length = sqrtf (x * x + y * y + faint * faint);

    annulus->along[row][i] = isnan (length) ? 0 : x / length;
    annulus->outward[row][i] = isnan (length) ? 0 : y / length;
  }
}

static Annulus *
unwrap (const Problem *problem, int which)
{
  g_autofree float (*levels)[COLUMNS] = g_malloc (sizeof (float[ROWS + 2][COLUMNS]));
  Annulus *annulus = g_new (Annulus, 1);

  for (int i = 0; i < (ROWS + 2) * COLUMNS; i++) {
    const int row = i / COLUMNS, column = i % COLUMNS;
    const CuvSpot at = locate (problem, which, row - 1, column);

    levels[row][column] = cuv_rim_hides (&problem->cameras[which]->rim, at)
        ? NAN
        : (cuv_luma_copy_read (
               problem->luma[which], locate (problem, which, row - 1, column - 0.25))
              + cuv_luma_copy_read (
                  problem->luma[which], locate (problem, which, row - 1, column + 0.25)))
            / 2;
  }
  for (int row = 0; row < ROWS; row++)
    make_gradients (levels, row, annulus);
  return annulus;
}

/* With an overlap of n rows, row i of one annulus is row n - i of the other, where outward is
 * inward. The score is the mean dot product of the gradients (orientation correlation). It is
 * scaled by sqrt (n / TYPICAL_OVERLAP), since few rows correlate better by chance. */
static void
correlate (const Annulus *a, const Annulus *b, int quarter_turns, Scores scores)
{
  for (int i = 0; i < SEGMENTS * ROWS * SHIFTS; i++) {
    const int segment = i / (ROWS * SHIFTS), overlap = i / SHIFTS % ROWS, shift = i % SHIFTS;
    const int own = segment * SEGMENT_COLUMNS;
    const int other = (own + quarter_turns * COLUMNS / 4 + shift - MAX_SHIFT + COLUMNS) % COLUMNS;
    float sums[SEGMENT_COLUMNS] = { 0 }, sum = 0;

    for (int row = 0; row <= overlap && overlap >= MIN_OVERLAP; row++) {
      for (int k = 0; k < SEGMENT_COLUMNS; k++) {
        sums[k] += a->along[row][own + k] * b->along[overlap - row][other + k]
            - a->outward[row][own + k] * b->outward[overlap - row][other + k];
      }
    }
    for (int k = 0; k < SEGMENT_COLUMNS; k++)
      sum += sums[k];
    scores[segment][overlap][shift] =
        sum * SEGMENTS / COLUMNS / sqrtf ((float) (overlap + 1) * TYPICAL_OVERLAP);
  }
}

/* Returns the best score within `reach` of a match, and moves the match there. */
static float
find_peak (float (*scores)[SHIFTS], Match *match, int reach)
{
  const int row = (int) lround (match->overlap), column = (int) lround (match->shift);
  float best = 0;

  for (int y = MAX (row - reach, 0); y <= MIN (row + reach, ROWS - 1); y++) {
    for (int x = MAX (column - reach, 0); x <= MIN (column + reach, SHIFTS - 1); x++) {
      if (scores[y][x] > best) {
        best = scores[y][x];
        *match = (Match){ y, x };
      }
    }
  }
  return best;
}

static double
get_middle_column (int segment)
{
  return (segment + 0.5) * COLUMNS / SEGMENTS - 0.5;
}

/* Around the rim, the overlap and the shift are each a constant plus one period of a sine. This
 * fits both through the peaks of three segments, by trigonometric interpolation, and returns the
 * total score of all segments along the fit. */
static double
score_sinusoid (Scores scores, const Match *peaks, const int three[3], Match *matches)
{
  double total = 0;

  for (int segment = 0; segment < SEGMENTS; segment++) {
    Match *match = &matches[segment];

    *match = (Match){ 0, 0 };
    for (int i = 0; i < 3; i++) {
      double weight = 1;

      for (int k = 1; k < 3; k++) {
        const int other = three[(i + k) % 3];

        weight *=
            sin (G_PI * (segment - other) / SEGMENTS) / sin (G_PI * (three[i] - other) / SEGMENTS);
      }
      match->overlap += weight * peaks[three[i]].overlap;
      match->shift += weight * peaks[three[i]].shift;
    }
    if (fabs (match->overlap - matches[0].overlap) > 2 * MAX_AMPLITUDE
        || fabs (match->shift - matches[0].shift) > 2 * MAX_AMPLITUDE)
      return 0;
  }
  for (int segment = 0; segment < SEGMENTS; segment++) {
    Match near = matches[segment];

    total += find_peak (scores[segment], &near, 1);
  }
  return total;
}

/* Where each segment matches. A weight is the score there. */
typedef struct {
  int quarter_turns;
  Match match[SEGMENTS];
  double weight[SEGMENTS], total;
} Matches;

/* Like RANSAC, but it tries every three segments that are at least `apart` from each other. */
static Matches
choose_matches (Scores scores, int quarter_turns)
{
  const int apart = 3;
  Matches best = { quarter_turns };
  Match peaks[SEGMENTS] = { 0 }, trial[SEGMENTS];

  for (int i = 0; i < SEGMENTS; i++)
    find_peak (scores[i], &peaks[i], ROWS);
  for (int i = 0; i < SEGMENTS; i++) {
    for (int j = i + apart; j < SEGMENTS; j++) {
      for (int k = j + apart; k < MIN (SEGMENTS, i + SEGMENTS - apart + 1); k++) {
        const double total = score_sinusoid (scores, peaks, (int[]){ i, j, k }, trial);

        for (int n = 0; n < SEGMENTS && total > best.total; n++)
          best.match[n] = trial[n];
        best.total = fmax (best.total, total);
      }
    }
  }
  for (int i = 0; i < SEGMENTS; i++)
    best.weight[i] = find_peak (scores[i], &best.match[i], 2);
  return best;
}

/* The unknowns: the angle at the outermost row, a rotation vector of the second camera, and
 * by how much both centres are off, as a share of the radius. */
enum { ANGLE, ROTATION, OFF_CENTRE = ROTATION + 3, UNKNOWNS = OFF_CENTRE + 2 };

static void
set_cameras (const Problem *problem, int quarter_turns, const double *values)
{
  const CuvVector error = { values[ROTATION], values[ROTATION + 1], values[ROTATION + 2] };

  problem->cameras[0]->rotation = CUV_MATRIX_IDENTITY;
  problem->cameras[1]->rotation = cuv_matrix_multiply (
      cuv_matrix_multiply (cuv_rotation_from_vector ((CuvVector){ 0, 0, -quarter_turns * G_PI_2 }),
          cuv_rotation_from_vector ((CuvVector){ 0, G_PI, 0 })),
      cuv_rotation_from_vector (error));
  for (int i = 0; i < 2; i++) {
    CuvRigCamera *camera = problem->cameras[i];
    /* The centres move in opposite directions in the rig, since the matches cannot show a common
     * shift. */
    const CuvMatrix to_camera = cuv_matrix_transpose (camera->rotation);
    const CuvVector off = cuv_matrix_apply_to_vector (&to_camera,
        cuv_vector_scale ((CuvVector){ values[OFF_CENTRE], values[OFF_CENTRE + 1], 0 },
            (i ? -1 : 1) * problem->radius));

    cuv_rig_camera_set_fisheye (camera, problem->radius / values[ANGLE],
        (CuvPoint){ camera->rim.centre.x + off.x / camera->aspect, camera->rim.centre.y + off.y },
        0);
  }
}

/* The difference of each match's two rays, in radians. */
static void
find_residuals (
    const Problem *problem, const Matches *matches, const double *values, CuvVector *residuals)
{
  set_cameras (problem, matches->quarter_turns, values);
  for (int i = 0; i < SEGMENTS; i++) {
    const Match match = matches->match[i];
    const double columns[2] = { get_middle_column (i),
      get_middle_column (i) + matches->quarter_turns * (COLUMNS / 4.0) + match.shift - MAX_SHIFT };

    residuals[i] = (CuvVector){ 0 };
    for (int k = 0; k < 2; k++) {
      const CuvRigCamera *camera = problem->cameras[k];
      const CuvSpot at = locate (problem, k, match.overlap / 2, columns[k]);
      CuvVector ray = { 0 };

      cuv_lens_to_ideal (&camera->lens, (CuvPoint){ at.x, at.y }, &ray);
      ray = cuv_matrix_apply_to_vector (&camera->rotation, cuv_vector_normalize (ray));
      residuals[i] = cuv_vector_add (residuals[i], k ? -1 : 1, ray);
    }
  }
}

/* One step of Gauss-Newton on a Cauchy loss, with numerical derivatives. */
static void
take_step (const Problem *problem, const Matches *matches, double scale, double *values)
{
  const double delta = 1e-3, damping = 1e-3;
  CuvVector residuals[SEGMENTS], moved[UNKNOWNS][SEGMENTS];
  double normal[UNKNOWNS * UNKNOWNS] = { 0 }, step[UNKNOWNS] = { 0 };
  const CuvBandMatrix matrix = { normal, UNKNOWNS, UNKNOWNS - 1 };

  find_residuals (problem, matches, values, residuals);
  for (int k = 0; k < UNKNOWNS; k++) {
    values[k] += delta;
    find_residuals (problem, matches, values, moved[k]);
    values[k] -= delta;
    *cuv_band_matrix_at (&matrix, k, k) = damping;
  }
  for (int i = 0; i < SEGMENTS; i++) {
    const double weight =
        matches->weight[i] / (1 + cuv_vector_dot (residuals[i], residuals[i]) / (scale * scale));

    for (int k = 0; k < UNKNOWNS; k++) {
      moved[k][i] = cuv_vector_scale (cuv_vector_add (moved[k][i], -1, residuals[i]), 1 / delta);
      step[k] -= weight * cuv_vector_dot (moved[k][i], residuals[i]);
      for (int n = 0; n <= k; n++)
        *cuv_band_matrix_at (&matrix, k, n) += weight * cuv_vector_dot (moved[k][i], moved[n][i]);
    }
  }
  if (!cuv_cholesky_factor (&matrix))
    return;
  cuv_cholesky_solve (&matrix, step);
  for (int k = 0; k < UNKNOWNS; k++)
    values[k] += step[k];
}

/* Ricoh's cameras put two circles at the top of a 16:9 frame, with the sky on the outer side of
 * each. */
static void
turn_upright (CuvRigCamera *const cameras[2])
{
  const CuvRim *left = &cameras[0]->rim, *right = &cameras[1]->rim;
  const CuvMatrix roll = cuv_rotation_from_vector ((CuvVector){ 0, 0, G_PI_2 });

  if (right->centre.x - left->centre.x < left->radius.x
      || left->centre.y + right->centre.y > 0.93 * cameras[0]->size.height)
    return;
  for (int i = 0; i < 2; i++)
    cameras[i]->rotation = cuv_matrix_multiply (roll, cameras[i]->rotation);
}

gboolean
cuv_back_to_back_calibrate (const CuvLumaCopy *const luma[2], CuvRigCamera *const cameras[2])
{
  const Problem problem = { luma, cameras,
    (cameras[0]->rim.radius.y + cameras[1]->rim.radius.y) / 2 };
  g_autofree Annulus *first = unwrap (&problem, 0), *second = unwrap (&problem, 1);
  g_autofree Scores *scores = g_new (Scores, 1);
  double values[UNKNOWNS] = { TYPICAL_RIM_ANGLE };
  Matches best = { 0 };
  double second_best = 0;

  for (int quarter_turns = 0; quarter_turns < 4; quarter_turns++) {
    correlate (first, second, quarter_turns, *scores);

    const Matches matches = choose_matches (*scores, quarter_turns);

    second_best = fmax (second_best, fmin (matches.total, best.total));
    best = matches.total > best.total ? matches : best;
  }

  const gboolean is_clear =
      best.total >= fmax (MIN_SCORE * SEGMENTS, MIN_SCORE_RATIO * second_best);

  /* The loss starts wide, since the typical values may be far off. */
  for (int round = 0; round < 6 && is_clear; round++)
    take_step (&problem, &best, CUV_DEGREES (round < 2 ? 20 : 0.7), values);
  set_cameras (&problem, is_clear ? best.quarter_turns : 0, values);
  turn_upright (cameras);
  return is_clear;
}
