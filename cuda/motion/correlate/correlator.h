/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cross-correlates two images by FFT at a low resolution, for many scales and rotations at once.
 * Each image becomes a field of normalised gradients (field.h). A layer is a field resampled onto
 * the FFT's grid at one scale and rotation (fourier.h). The correlation is circular: shifts wrap
 * around the grid. */
#pragma once

#include "cuda/geometry/geometry.h"
#include "cuda/motion/correlate/fourier.h"
#include "cuda/runtime/block.h"

/* A picture should span at most this many samples of the grid, so that few wrap around. */
#define CUV_GRID_PICTURE 112

typedef struct {
  const CuvLevels *image[2];
  CuvMatrix field_map[CUV_MAX_FIELDS]; /* as CuvFieldArgs has them */
  int n_fields, field_size;
  gboolean ignores_polarity;

  CuvLayer layer[CUV_MAX_LAYERS];
  int n_partners, n_layers;

  /* The share of the last run's values to add. That run must have had the same layers. */
  float kept;
} CuvCorrelationJob;

/* The scratch memory, which is 192 KiB for each layer. Initialise it to zeros and set `stream`. */
typedef struct {
  CuvStream *stream;
  CuvBlock *scratch, *surfaces;
} CuvCorrelator;

/* Waits for the stream. */
void cuv_correlator_clear (CuvCorrelator *correlator);

/* Waits for the result: a correlation surface for each layer after the first `n_partners`, which is
 * valid until the next call. NULL on an error. */
const CuvSurface *cuv_correlator_run (
    CuvCorrelator *correlator, const CuvCorrelationJob *job, GError **error);

/* The value that a peak would have if both layers were the same but for that shift. */
double cuv_surface_get_perfect_value (const CuvSurface *surface);
