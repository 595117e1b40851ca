/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The graph is built node by node. Capturing the stream would make other threads' waits for the
 * whole context fail. */
#include "cuda/runtime/graph-gpu.h"

#include "cuda/runtime/context.h"
#include "cuda/runtime/pace.h"

/* The graph is kept, since the executable is updated through the handles of its nodes. */
typedef struct {
  CUgraph graph;
  CUgraphExec executable;
} Instance;

void
cuv_gpu_graph_free (CuvDevice *device, gpointer instance)
{
  g_auto (CuvExclusive) exclusive = cuv_pace_begin_exclusive ();
  g_autofree Instance *self = instance;

  if (self->executable)
    (void) CUV_GPU_CALL (device, NULL, cuGraphExecDestroy, self->executable);
  if (self->graph)
    (void) CUV_GPU_CALL (device, NULL, cuGraphDestroy, self->graph);
}

/* Adds the node after those before it, or updates it in the executable if there is one. */
static gboolean
set_node (CuvDevice *device, Instance *self, CuvGraphNode *nodes, guint index, GError **error)
{
  CuvGraphNode *node = &nodes[index];
  const CuvLaunch *launch = &node->launch;
  size_t size = launch->args_size;
  void *extra[] = { CU_LAUNCH_PARAM_BUFFER_POINTER, (void *) launch->args,
    CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END };
  const CUDA_KERNEL_NODE_PARAMS params = { cuv_gpu_find_kernel (device, launch->kernel, error),
    launch->blocks_x, launch->blocks_y, 1, launch->threads, 1, 1, .extra = extra };

  node->has_changed = FALSE;
  if (!params.func)
    return FALSE;
  if (self->executable) {
    return CUV_GPU_CALL (
        device, error, cuGraphExecKernelNodeSetParams, self->executable, node->handle, &params);
  }
  return CUV_GPU_CALL (device, error, cuGraphAddKernelNode, (CUgraphNode *) &node->handle,
      self->graph, index > 0 ? (CUgraphNode *) &nodes[index - 1].handle : NULL, index > 0, &params);
}

static gboolean
instantiate (CuvDevice *device, Instance *self, CuvGraphNode *nodes, guint count, GError **error)
{
  g_auto (CuvExclusive) exclusive = cuv_pace_begin_exclusive ();
  gboolean ok = CUV_GPU_CALL (device, error, cuGraphCreate, &self->graph, 0);

  for (guint i = 0; ok && i < count; i++)
    ok = set_node (device, self, nodes, i, error);
  return ok
      && CUV_GPU_CALL (
          device, error, cuGraphInstantiateWithFlags, &self->executable, self->graph, 0);
}

gboolean
cuv_gpu_graph_launch (
    CuvStream *stream, gpointer *instance, CuvGraphNode *nodes, guint count, GError **error)
{
  CuvDevice *device = stream->device;
  Instance *self = *instance;

  if (!self) {
    *instance = self = g_new0 (Instance, 1);
    if (!instantiate (device, self, nodes, count, error))
      return FALSE;
  }
  for (guint i = 0; i < count; i++) {
    if (nodes[i].has_changed && !set_node (device, self, nodes, i, error))
      return FALSE;
  }
  stream->has_unmarked_work = TRUE;
  return CUV_GPU_CALL (device, error, cuGraphLaunch, self->executable, stream->handle);
}
