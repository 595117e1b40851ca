/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds a rig from links, of which some may be false. The surest link is followed first, and one
 * that cannot agree with the surer ones is refused. */
#pragma once

#include "cuda/rig/bundle.h"

typedef struct {
  CuvRig *rig;
  CuvCameraSet fixed; /* the cameras that were placed before, and must not change */

  gboolean bends; /* the cameras' bends are adjusted too */

  /* The links in use, which are borrowed. */
  CuvLink *links[CUV_MAX_LINKS];
  int n_links;
} CuvGraph;

/* Places the cameras that `links`, of CuvLink, connect to the rig, and sorts that array. An empty
 * rig starts with the largest connected group that includes one of `seeds`. A link with a
 * bend turns `bends` on. */
void cuv_graph_grow (CuvGraph *graph, GPtrArray *links, CuvCameraSet seeds);

/* Uses a link between two placed cameras, if the rig can change to agree with all its links. */
gboolean cuv_graph_close_loop (CuvGraph *graph, CuvLink *link);

gboolean cuv_graph_has_link (const CuvGraph *graph, CuvCameraSet pair);

/* Adjusts the rig with bends and without, and keeps them only if they remove much of its error. */
void cuv_graph_choose_bends (CuvGraph *graph);

/* Adjusts all cameras that are not fixed. */
void cuv_graph_adjust (const CuvGraph *graph);
