/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The constants were fitted with those of plan.c, or chosen by hand. Lengths are in the samples in
 * which the patches were measured. deshake-cases and stabilize-data test them. */
#include "cuda/motion/stabilize/deformation.h"

#include "cuda/motion/stabilize/grid-fit.h"

#define ROWS CUV_MESH_ROW_NODES
#define GRID_NODES CUV_MESH_MAX_GRID_NODES

/* The time constants of the drift that is taken off the velocities, and of the running means. */
#define ROW_DRIFT_SECONDS 0.3f
#define GRID_DRIFT_SECONDS 0.7f
#define RUNNING_MEAN_SECONDS 1.0

/* A larger acceleration is a false match. */
#define MAX_ACCELERATION 30

/* The rows' gain rises from 0, where they explain MIN_ROW_SHARE of the accelerations' spread, to 1
 * at FULL_ROW_SHARE. ROW_FLOOR is added to the unexplained spread, so faint motion is ignored. */
#define MIN_ROW_SHARE 0.35f
#define FULL_ROW_SHARE 0.55f
#define ROW_FLOOR 0.2f
#define ROW_PASSES 3
#define GRID_PASSES 3

/* The biweight's cutoff is this many times the spread, plus the floor. A part of the picture that
 * accelerates more is a moving subject. */
#define CUTOFF_PER_SPREAD 3
#define CUTOFF_FLOOR 0.15f

/* A subject that fills much of the picture sets the spread itself, and so does a blurred frame.
 * This bound on the grid's cutoff keeps them from bending the scene. */
#define MAX_GRID_CUTOFF 1.2f

/* A swaying subject has no acceleration where it is fastest, so the grid also ignores what moves
 * this far against the homography in one frame. */
#define MAX_GRID_SPEED 5

/* The fit and the B-spline both flatten the grid's bumps, which this makes up for. */
#define GRID_GAIN 1.3f

/* The weight, in patches with good texture, with which each node is held at 0. */
#define PRIOR 0.07f

/* A node's noise is NOISE_FACTOR times the variance of a mean of independent samples, plus the
 * floor's square. */
#define NOISE_FACTOR 0.05f
#define NOISE_FLOOR 0.007f

void
cuv_deformation_init (CuvDeformation *self, CuvSize size, double aspect)
{
  const long wanted = lround (sqrt (GRID_NODES * aspect * size.width / size.height));
  const int columns = (int) CLAMP (wanted, 2, GRID_NODES / 2);

  *self = (CuvDeformation){ { size, columns, GRID_NODES / columns } };
}

/* A patch has an acceleration only if it was found in this frame and the one before. */
static void
find_accelerations (CuvDeformation *self, const CuvLocalMotion *local, const CuvMatrix *matrix,
    CuvGridSamples *samples)
{
  const float per_width = 1 / (float) (self->layout.size.width + 1);
  const float per_height = 1 / (float) (self->layout.size.height + 1);
  const float per_sample = 1 / local->sample_size;
  const int count = local->count == self->n_patches ? local->count : 0;
  float m[9];

  /* Less the identity, the matrix gives small numbers, for which floats are precise enough. */
  for (int i = 0; i < 9; i++)
    m[i] = (float) (matrix->m[i] / matrix->m[8] - (i % 4 == 0));
  *samples = (CuvGridSamples){ 0 };

  for (int i = 0; i < local->count; i++) {
    const CuvLocalShift before = self->previous[i];
    CuvLocalShift now = local->shift[i];
    const float w = m[6] * now.x + m[7] * now.y, per_w = 1 / (1 + w);

    now.dx -= ((m[0] - w) * now.x + m[1] * now.y + m[2]) * per_w;
    now.dy -= (m[3] * now.x + (m[4] - w) * now.y + m[5]) * per_w;
    self->previous[i] = now;

    /* The acceleration belongs to the frame before, which lies between the two shifts. */
    const float x = (now.x + local->shift[i].dx + 1) * per_width;
    const float y = (now.y + local->shift[i].dy + 1) * per_height;
    const float dx = (before.dx - now.dx) * per_sample, dy = (before.dy - now.dy) * per_sample;

    if (i < count && fabsf (dx) + fabsf (dy) < MAX_ACCELERATION && fabsf (x - 0.5f) < 0.49999f
        && fabsf (y - 0.5f) < 0.49999f) {
      samples->x[i] = x;
      samples->y[i] = y;
      samples->value[0][i] = dx;
      samples->value[1][i] = dy;
      samples->weight[0][i] = cuv_saturate (MIN (before.weight_x, now.weight_x));
      samples->weight[1][i] = cuv_saturate (MIN (before.weight_y, now.weight_y));
    }
  }
  self->n_patches = local->count;
}

static float
get_cutoff (float spread)
{
  return CUTOFF_PER_SPREAD * spread + CUTOFF_FLOOR;
}

static float
get_row_gain (const CuvDeformation *self)
{
  const float share = 1 - self->after_rows / self->before_rows;

  return cuv_saturate ((share - MIN_ROW_SHARE) / (FULL_ROW_SHARE - MIN_ROW_SHARE));
}

/* Fits the rows, subtracts them from the samples with their gain, and returns the remaining
 * spread. */
static float
fit_rows (CuvDeformation *self, CuvGridSamples *samples, float decay, float (*nodes)[2])
{
  const float before = cuv_grid_samples_get_spread (samples);
  float after = before, support[ROWS][2];

  self->before_rows = decay * self->before_rows + before;
  self->after_rows = decay * self->after_rows + ROW_FLOOR;

  /* The usual case: the motion is too faint for the rows to get any gain. */
  if (get_row_gain (self) == 0 || (before < 2 * ROW_FLOOR && self->row_gain == 0)) {
    self->after_rows += before;
    self->row_gain = 0;
    return before;
  }

  CuvGridSamples rest = *samples;

  for (int i = 0; i < ROW_PASSES; i++) {
    cuv_grid_fit_pass (
        &(CuvGridPass){ 1, ROWS, get_cutoff (after), PRIOR, TRUE }, &rest, nodes, support);
    after = cuv_grid_samples_get_spread (&rest);
  }
  self->after_rows += after;

  const float gain = self->row_gain = get_row_gain (self);

  for (int axis = 0; axis < 2; axis++) {
    for (int i = 0; i < ROWS; i++)
      nodes[i][axis] *= gain;
    for (int i = 0; i < CUV_FLOW_PATCHES; i++)
      samples->value[axis][i] += gain * (rest.value[axis][i] - samples->value[axis][i]);
  }
  return before + gain * (after - before);
}

/* Weighs each patch down by its speed against the homography, to nothing at `limit` pixels. */
static void
drop_fast_patches (const CuvDeformation *self, float limit, CuvGridSamples *samples)
{
  const float per_limit = 1 / (limit * limit);

  for (int i = 0; i < self->n_patches; i++) {
    const CuvLocalShift *own = &self->previous[i];
    const float square = (own->dx * own->dx + own->dy * own->dy) * per_limit;
    const float share = square < 1 ? 1 - square : 0;

    samples->weight[0][i] *= share;
    samples->weight[1][i] *= share;
  }
}

static void
fit_grid (
    CuvDeformation *self, CuvGridSamples *samples, float spread, float decay, float (*nodes)[2])
{
  CuvGridPass pass = { self->layout.columns, self->layout.rows,
    MIN (get_cutoff (spread), MAX_GRID_CUTOFF), PRIOR };
  float support[GRID_NODES][2];

  for (int i = 1; i <= GRID_PASSES; i++) {
    pass.subtracts = i < GRID_PASSES;
    cuv_grid_fit_pass (&pass, samples, nodes, support);
  }
  for (int i = 0; i < pass.columns * pass.rows; i++) {
    for (int axis = 0; axis < 2; axis++) {
      float *signal = &self->signal[i][axis], *noise = &self->noise[i][axis];

      *signal = decay * *signal + nodes[i][axis] * nodes[i][axis];
      *noise = decay * *noise + NOISE_FACTOR * spread * spread / (support[i][axis] + PRIOR)
          + NOISE_FLOOR * NOISE_FLOOR;
      nodes[i][axis] *= GRID_GAIN * cuv_saturate (1 - *noise / *signal);
    }
  }
}

CuvNodeValues
cuv_deformation_update (
    CuvDeformation *self, const CuvLocalMotion *local, const CuvMatrix *matrix, double seconds)
{
  const float decay = (float) exp (-seconds / RUNNING_MEAN_SECONDS);
  CuvNodeValues acceleration = { 0 };
  CuvGridSamples samples;

  find_accelerations (self, local, matrix, &samples);
  if (++self->n_frames == 1)
    return self->velocity;

  const float spread = fit_rows (self, &samples, decay, acceleration.node);

  drop_fast_patches (self, MAX_GRID_SPEED * local->sample_size, &samples);
  fit_grid (self, &samples, spread, decay, acceleration.node + ROWS);

  /* The drift starts as the plain mean, since the first velocity is not known. */
  const float most = 1 - 1 / (float) self->n_frames;
  const float of_rows = MIN (expf ((float) -seconds / ROW_DRIFT_SECONDS), most);
  const float of_grid = MIN (expf ((float) -seconds / GRID_DRIFT_SECONDS), most);

  for (int i = 0; i < CUV_MESH_NODES; i++) {
    for (int axis = 0; axis < 2; axis++) {
      float *velocity = &self->velocity.node[i][axis];

      *velocity = (i < ROWS ? of_rows : of_grid)
          * (*velocity + local->sample_size * acceleration.node[i][axis]);
    }
  }
  return self->velocity;
}
