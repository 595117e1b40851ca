/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lays out the pyramids of bands.h and runs its steps. Private to cuda/render/stitch/. */
#pragma once

#include "cuda/render/stitch/blend.h"
#include "cuda/render/stitch/tables.h"

/* It starts as zeros. */
typedef struct {
  CuvBandSample *corrections; /* NULL if no seam needs any */

  /*< private >*/
  CuvBands bands;
  int most_cells[CUV_MAX_BAND_LEVELS]; /* that any seam has on each level */
  CuvBlock *block;
} CuvMultiband;

/* The stream must be idle. */
void cuv_multiband_clear (CuvMultiband *multiband);

/* How far from a seam the corrections reach, in pixels. */
float cuv_multiband_get_reach (const CuvSeams *seams);

/* Call it on a cleared `multiband`, after cuv_stitch_tables_make() with that reach. */
gboolean cuv_multiband_prepare (CuvMultiband *multiband, CuvStream *stream, const CuvSeams *seams,
    const GArray *joins, const CuvStitchTables *tables, GError **error);

/* Queues the making of the corrections for `blend`, once the tables' mesh is up to date.
 * `filters_areas` is as in blend.h. */
gboolean cuv_multiband_run (CuvMultiband *multiband, CuvStream *stream,
    const CuvStitchTables *tables, const CuvStitchBlendArgs *blend, gboolean filters_areas,
    GError **error);
