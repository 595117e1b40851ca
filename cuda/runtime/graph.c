/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/graph.h"

#include <string.h>

#include "cuda/runtime/backend.h"

struct CuvGraph {
  CuvStream *stream;
  GArray *nodes; /* of CuvGraphNode */
  guint n_recorded;
  gboolean is_reshaped; /* the kernels are not those of `instance` */
  gpointer instance;
};

static void
clear_node (gpointer node)
{
  g_free ((gpointer) ((CuvGraphNode *) node)->launch.args);
}

CuvGraph *
cuv_graph_new (CuvStream *stream)
{
  CuvGraph *self = g_new (CuvGraph, 1);

  *self = (CuvGraph){ stream, g_array_new (FALSE, TRUE, sizeof (CuvGraphNode)) };
  g_array_set_clear_func (self->nodes, clear_node);
  return self;
}

static void
drop_instance (CuvGraph *self)
{
  CuvDevice *device = self->stream->device;

  if (self->instance)
    device->backend->graph_free (device, g_steal_pointer (&self->instance));
}

void
cuv_graph_free (CuvGraph *self)
{
  drop_instance (self);
  g_array_unref (self->nodes);
  g_free (self);
}

static void
record (gpointer data, const CuvLaunch *launch)
{
  CuvGraph *self = data;

  if (self->n_recorded == self->nodes->len)
    g_array_set_size (self->nodes, self->n_recorded + 1);

  CuvGraphNode *node = &g_array_index (self->nodes, CuvGraphNode, self->n_recorded++);
  const CuvLaunch old = node->launch;

  if (g_strcmp0 (old.kernel, launch->kernel) != 0)
    self->is_reshaped = TRUE;
  else if (old.blocks_x == launch->blocks_x && old.blocks_y == launch->blocks_y
      && memcmp (old.args, launch->args, old.args_size) == 0)
    return;

  clear_node (node);
  node->launch = *launch;
  node->launch.args = g_memdup2 (launch->args, launch->args_size);
  node->has_changed = TRUE;
}

void
cuv_graph_begin (CuvGraph *self)
{
  self->n_recorded = 0;
  if (self->stream->device->backend->graph_launch) {
    self->stream->record = record;
    self->stream->recorder = self;
  }
}

gboolean
cuv_graph_end (CuvGraph *self, gboolean ok, GError **error)
{
  CuvStream *stream = self->stream;

  stream->record = NULL;
  if (self->is_reshaped || self->n_recorded != self->nodes->len)
    drop_instance (self);
  self->is_reshaped = FALSE;
  g_array_set_size (self->nodes, self->n_recorded);
  if (!ok || self->n_recorded == 0)
    return ok;

  ok = stream->device->backend->graph_launch (stream, &self->instance,
      &g_array_index (self->nodes, CuvGraphNode, 0), self->n_recorded, error);
  if (!ok)
    drop_instance (self);
  return ok;
}
