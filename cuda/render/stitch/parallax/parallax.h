/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Holds a panorama's joins, and runs their steps (join.h). Private to cuda/render/stitch/. */
#pragma once

#include "cuda/render/stitch/balance.h"
#include "cuda/render/stitch/parallax/apply.h"
#include "cuda/render/stitch/source.h"
#include "cuda/runtime/block.h"

/* It starts as zeros. */
typedef struct {
  CuvJoinFieldArgs args; /* `fields` follow the scene, if `n_joins` is above 0 */

  /*< private >*/
  gboolean has_run, aligns;
  double since_alignment; /* the seconds since the disparities were measured */
  int most_samples, most_patches, most_cells, most_rows; /* of any join */
  CuvBlock *block;
} CuvParallax;

/* The stream must be idle. */
void cuv_parallax_clear (CuvParallax *parallax);

/* Call it on a cleared `parallax`. `joins` is from cuv_joins_lay_out(), and gets its pointers.
 * `geometry` has the nominal fields, which must outlive it. */
gboolean cuv_parallax_prepare (CuvParallax *parallax, CuvStream *stream, GArray *joins,
    const CuvStitchGeometry *geometry, GError **error);

typedef struct {
  const CuvStitchSource *sources; /* their matrices give RGB from 0 to 255 */
  const CuvBalance *balances;
  CuvVignetting vignetting;
  double seconds; /* since the frame before */
} CuvParallaxFrame;

/* Queues the renewal of the fields. */
gboolean cuv_parallax_run (
    CuvParallax *parallax, CuvStream *stream, const CuvParallaxFrame *frame, GError **error);
