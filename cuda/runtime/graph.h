/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A sequence of launches that is repeated for each frame, and costs the host one launch as a CUDA
 * graph. Only the launches whose arguments have changed since the last time are updated. On the CPU
 * back end the work runs at once, as it always does.
 *
 *   cuv_graph_begin (graph);
 *   ok = cuv_graph_end (graph, queue_first (stream, error) && queue_second (stream, error), error);
 *
 * Between the two, nothing but launches may be queued on the stream. */
#pragma once

#include "cuda/runtime/device.h"

typedef struct CuvGraph CuvGraph;

/* A graph serves one stream, which must outlive it. */
CuvGraph *cuv_graph_new (CuvStream *stream);
void cuv_graph_free (CuvGraph *graph);

void cuv_graph_begin (CuvGraph *graph);

/* Queues the launches since the beginning, unless `ok` is FALSE. Returns whether it did. */
gboolean cuv_graph_end (CuvGraph *graph, gboolean ok, GError **error);
