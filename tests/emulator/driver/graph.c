/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Graphs, which here are lists of work that runs in order. An executable graph is a copy of the
 * list, and so is each launch of it. */
#include "driver/driver.h"

static void
clear_work (gpointer data)
{
  const EmuWork *work = data;

  if (work->destroy)
    work->destroy (work->data);
}

static void
release_work (gpointer work)
{
  g_rc_box_release_full (work, clear_work);
}

static gpointer
share_work (gconstpointer work, gpointer unused)
{
  return g_rc_box_acquire ((gpointer) work);
}

GPtrArray *
emu_graph_new (void)
{
  return g_ptr_array_new_with_free_func (release_work);
}

void
emu_graph_add (GPtrArray *graph, EmuWork work)
{
  g_ptr_array_add (graph, g_rc_box_dup (sizeof work, &work));
}

CUresult
cuGraphCreate (CUgraph *handle, unsigned flags)
{
  EMU_ENTER (EMU_NEEDS_INIT);
  EMU_REQUIRE (flags == 0, CUDA_ERROR_INVALID_VALUE);
  *handle = emu_handle_add (EMU_GRAPH, emu_graph_new ());
  return CUDA_SUCCESS;
}

/* A node's handle is its number, from 1. It must depend on the one before. */
CUresult
cuGraphAddKernelNode (CUgraphNode *node, CUgraph handle, const CUgraphNode *dependencies,
    size_t n_dependencies, const CUDA_KERNEL_NODE_PARAMS *params)
{
  EmuWork work;

  EMU_ENTER (EMU_NEEDS_CONTEXT);
  GPtrArray *graph = emu_handle_find (EMU_GRAPH, handle);
  EMU_REQUIRE (graph, CUDA_ERROR_INVALID_VALUE);
  EMU_REQUIRE (n_dependencies == (graph->len > 0)
          && (n_dependencies == 0 || GPOINTER_TO_UINT (*dependencies) == graph->len),
      CUDA_ERROR_NOT_SUPPORTED);

  const CUresult result = emu_launch_prepare (call, params, &work);

  if (result == CUDA_SUCCESS) {
    emu_graph_add (graph, work);
    *node = GUINT_TO_POINTER (graph->len);
  }
  return result;
}

CUresult
cuGraphInstantiateWithFlags (CUgraphExec *executable, CUgraph handle, unsigned long long flags)
{
  EMU_ENTER (EMU_NEEDS_CONTEXT);
  GPtrArray *graph = emu_handle_find (EMU_GRAPH, handle);
  EMU_REQUIRE (graph && flags == 0, CUDA_ERROR_INVALID_VALUE);
  *executable = emu_handle_add (EMU_GRAPH, g_ptr_array_copy (graph, share_work, NULL));
  return CUDA_SUCCESS;
}

CUresult
cuGraphExecKernelNodeSetParams (
    CUgraphExec executable, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *params)
{
  const guint index = GPOINTER_TO_UINT (node) - 1;
  EmuWork work;

  EMU_ENTER (EMU_NEEDS_CONTEXT);
  GPtrArray *graph = emu_handle_find (EMU_GRAPH, executable);
  EMU_REQUIRE (graph && index < graph->len, CUDA_ERROR_INVALID_VALUE);

  const CUresult result = emu_launch_prepare (call, params, &work);

  if (result == CUDA_SUCCESS) {
    emu_graph_add (graph, work);
    g_ptr_array_remove_index_fast (graph, index);
  }
  return result;
}

static void
run_graph (gpointer data)
{
  const GPtrArray *graph = data;

  for (guint i = 0; i < graph->len; i++) {
    const EmuWork *work = graph->pdata[i];

    if (work->run)
      work->run (work->data);
  }
}

CUresult
cuGraphLaunch (CUgraphExec executable, CUstream handle)
{
  EMU_ENTER (EMU_NEEDS_CONTEXT);
  GPtrArray *graph = emu_handle_find (EMU_GRAPH, executable);
  EmuStream *stream = emu_stream_find (handle);
  EMU_REQUIRE (graph && stream, CUDA_ERROR_INVALID_HANDLE);
  emu_stream_queue (stream, run_graph, g_ptr_array_copy (graph, share_work, NULL),
      (GDestroyNotify) g_ptr_array_unref);
  return CUDA_SUCCESS;
}

CUresult
cuGraphDestroy (CUgraph handle)
{
  EMU_ENTER_DESPITE_FAULT (EMU_NEEDS_INIT);
  GPtrArray *graph = emu_handle_take (EMU_GRAPH, handle);
  EMU_REQUIRE (graph, CUDA_ERROR_INVALID_VALUE);
  g_ptr_array_unref (graph);
  return call.fault;
}

CUresult
cuGraphExecDestroy (CUgraphExec executable)
{
  return cuGraphDestroy ((CUgraph) executable);
}
