/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The geometry and the mesh in device memory. Private to cuda/render/stitch/. */
#pragma once

#include "cuda/render/stitch/make-mesh.h"
#include "cuda/render/stitch/seams.h"
#include "cuda/runtime/block.h"

/* It starts as zeros. */
typedef struct {
  CuvStitchMeshArgs args;                    /* its geometry has the nominal fields */
  CuvStitchMeshArgs made;                    /* as of the last update, or zeros */
  CuvCameraGeometry camera[CUV_MAX_CAMERAS]; /* a copy for the host */

  /* The tiles are sorted. A join can change only the first `n_moving`, and only the first
   * `n_corrected` may have a multiband correction. */
  int n_moving, n_corrected;

  /*< private >*/
  CuvBlock *block;
} CuvStitchTables;

/* The stream must be idle. */
void cuv_stitch_tables_clear (CuvStitchTables *tables);

typedef struct {
  const CuvSeams *seams;
  const CuvStitchCamera *cameras;
  const GArray *joins; /* of CuvJoin */
  CuvSize output;
  gboolean has_view;
  CuvCameraSet with_alpha;
  float ramp, reach; /* as in CuvStitchMeshArgs; the reach is 0 if there are no corrections */
} CuvStitchTablesJob;

/* Uploads the geometry, and reserves the mesh. */
gboolean cuv_stitch_tables_make (
    CuvStitchTables *tables, CuvStream *stream, const CuvStitchTablesJob *job, GError **error);

/* Queues the making of the mesh, or of those tiles that can have changed since the last call.
 * `geometry` is that of the tables, with this frame's fields, view and vignetting. */
gboolean cuv_stitch_tables_update_mesh (CuvStitchTables *tables, CuvStream *stream,
    const CuvStitchGeometry *geometry, const CuvStitchSource *sources, GError **error);
