/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/motion/correlate/correlator.h"

#include <string.h>

#include "cuda/runtime/scratch.h"
#include "cuda/runtime/step.h"

void
cuv_correlator_clear (CuvCorrelator *self)
{
  if (self->scratch)
    cuv_stream_wait (self->stream, NULL);
  g_clear_pointer (&self->scratch, cuv_block_free);
  g_clear_pointer (&self->surfaces, cuv_block_free);
}

/* Returns the end of the scratch. */
static guintptr
lay_out (const CuvCorrelationJob *job, CuvFieldArgs *fields, CuvFourierArgs *args, guintptr next)
{
  args->values = cuv_scratch_take (
      &next, sizeof (float[CUV_GRID][CUV_GRID]) * (job->n_layers - job->n_partners));
  args->grids = cuv_scratch_take (&next, sizeof (CuvComplex[CUV_GRID][CUV_GRID]) * job->n_layers);
  args->fields = fields->fields = cuv_scratch_take (
      &next, sizeof (CuvComplex) * job->field_size * job->field_size * job->n_fields);
  return next;
}

const CuvSurface *
cuv_correlator_run (CuvCorrelator *self, const CuvCorrelationJob *job, GError **error)
{
  CuvStream *stream = self->stream;
  const int count = job->n_layers - job->n_partners, tiles = job->field_size / CUV_FIELD_TILE;
  CuvFieldArgs fields = { { *job->image[0], *job->image[1] }, .size = job->field_size,
    .ignores_polarity = job->ignores_polarity };
  CuvFourierArgs args = { .field_size = job->field_size,
    .ignores_polarity = job->ignores_polarity,
    .n_partners = job->n_partners,
    .kept = job->kept };

  if (!cuv_block_reserve (&self->scratch, stream->device, CUV_MEMORY_DEVICE,
          lay_out (job, &fields, &args, 0), error)
      || !cuv_block_reserve (
          &self->surfaces, stream->device, CUV_MEMORY_PINNED, sizeof (CuvSurface) * count, error))
    return NULL;
  lay_out (job, &fields, &args, (guintptr) cuv_block_get_data (self->scratch));
  args.surfaces = (CuvSurface *) cuv_block_get_data (self->surfaces);
  memcpy (args.layer, job->layer, sizeof args.layer);
  for (int i = 0; i < job->n_fields; i++)
    cuv_matrix_to_floats (&job->field_map[i], fields.map[i]);
  for (int i = 0; i < CUV_GRID / 2; i++) {
    const float angle = (float) (-2 * G_PI * i / CUV_GRID);

    args.twiddle[i] = (CuvComplex){ cosf (angle), sinf (angle) };
  }

  const gboolean queued = CUV_RUN_STEP (stream, cuv_correlate_field, tiles * tiles, job->n_fields,
                              CUV_TEAM_THREADS, fields, error)
      && CUV_RUN_STEP (
          stream, cuv_correlate_rows, CUV_GRID_TEAMS, job->n_layers, CUV_TEAM_THREADS, args, error)
      && CUV_RUN_STEP (
          stream, cuv_correlate_columns, CUV_GRID_TEAMS, count, CUV_TEAM_THREADS, args, error)
      && CUV_RUN_STEP (
          stream, cuv_correlate_values, CUV_GRID_TEAMS, count, CUV_TEAM_THREADS, args, error)
      && CUV_RUN_STEP (stream, cuv_correlate_peaks, count, 1, CUV_TEAM_THREADS, args, error);

  return cuv_stream_wait (stream, queued ? error : NULL) && queued ? args.surfaces : NULL;
}

double
cuv_surface_get_perfect_value (const CuvSurface *surface)
{
  double first = 0, second = 0;

  for (int i = 0; i < CUV_GRID_TEAMS; i++) {
    first += surface->energy[i][0];
    second += surface->energy[i][1];
  }
  return sqrt (first * second);
}
