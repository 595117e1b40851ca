/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA back end's functions for graphs, as CuvBackend describes them. */
#pragma once

#include "cuda/runtime/backend.h"

gboolean cuv_gpu_graph_launch (
    CuvStream *stream, gpointer *instance, CuvGraphNode *nodes, guint count, GError **error);
void cuv_gpu_graph_free (CuvDevice *device, gpointer instance);
