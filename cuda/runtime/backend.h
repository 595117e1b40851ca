/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of functions that each back end fills, and the private fields of devices and
 * streams. Private to cuda/. */
#pragma once

#include "cuda/common/error.h"
#include "cuda/common/image.h"
#include "cuda/runtime/types.h"

typedef struct CuvTimeline CuvTimeline;

/* The work of one block on the CPU. */
typedef void (*CuvBlockFunc) (const void *args, int block_x, int block_y);

/* A GPU needs `kernel`, and the CPU needs `run_block`. A step (step.h) has both. */
typedef struct {
  const char *kernel; /* the kernel's name, a static string */
  guint blocks_x, blocks_y, threads;
  const void *args; /* the kernel's one argument, a struct */
  gsize args_size;
  /* Allows a programmatic dependent launch, which may start the kernel before the previous one has
   * ended. The kernel must call wait_for_previous_kernel(). */
  gboolean starts_early;
  CuvBlockFunc run_block;
  gboolean blocks_overlap; /* they write the same memory, so the CPU runs them in turn */
} CuvLaunch;

/* One launch of a graph (graph.h). */
typedef struct {
  CuvLaunch launch;
  gboolean has_changed; /* in its grid or argument, since the back end last saw it */
  gpointer handle;      /* the back end's */
} CuvGraphNode;

typedef struct {
  gboolean is_cuda;

  gboolean (*allocate) (
      CuvDevice *device, CuvMemoryKind kind, gsize size, guint8 **data, GError **error);
  void (*release) (CuvDevice *device, CuvMemoryKind kind, guint8 *data);
  gboolean (*copy) (CuvStream *stream, CuvCopyKind kind, const CuvPlaneCopy *plane, GError **error);

  void (*close) (CuvDevice *device);
  gboolean (*copy_foreign) (CuvStream *stream, CuvForeignSide side, gpointer context,
      const CuvPlaneCopy *planes, guint n_planes, GError **error);

  /* Fails unless kernels can access that range of memory. */
  gboolean (*check_memory) (CuvDevice *device, const guint8 *data, gsize size, GError **error);

  gboolean (*stream_open) (CuvStream *stream, GError **error);
  void (*stream_close) (CuvStream *stream);
  gboolean (*stream_wait) (CuvStream *stream, GError **error);

  gboolean (*launch) (CuvStream *stream, const CuvLaunch *launch, GError **error);

  /* The rest is NULL on the CPU, which has no graphs, events or textures. */

  /* Queues the nodes, to run in order. It makes *instance if that is NULL, and otherwise the
   * kernels are the same as when it did. After a failure, *instance may only be freed. */
  gboolean (*graph_launch) (
      CuvStream *stream, gpointer *instance, CuvGraphNode *nodes, guint count, GError **error);
  void (*graph_free) (CuvDevice *device, gpointer instance);

  /* Creates all of the events or none. `events` starts as zeros. */
  gboolean (*events_new) (CuvDevice *device, gpointer *events, guint count, GError **error);
  void (*events_free) (CuvDevice *device, gpointer *events, guint count);
  /* Marks the work queued on `stream` so far. */
  gboolean (*event_record) (CuvStream *stream, gpointer event, GError **error);
  /* If the query fails, it waits for the event before it returns. */
  gboolean (*event_query) (CuvDevice *device, gpointer event, gboolean *done, GError **error);
  /* Makes later work on `stream`, which is not CUV_ALL_STREAMS, wait for the event. */
  gboolean (*stream_wait_event) (CuvStream *stream, gpointer event, GError **error);

  /* Creates a texture with bilinear filtering and clamped coordinates over an 8-bit plane. The
   * plane must lie at the start of a block of at least one page. */
  gboolean (*texture_new) (
      CuvDevice *device, const CuvChannel *plane, guint64 *texture, GError **error);
  void (*texture_free) (CuvDevice *device, guint64 texture);
} CuvBackend;

/* A back end allocates this, or a struct that starts with it, with g_malloc(). */
struct CuvDevice {
  const CuvBackend *backend;
  int ordinal;
  int multiprocessors;
  gpointer context; /* a CUcontext, or NULL for the CPU */
  char name[128];
  guint refs;           /* guarded by devices_lock in device.c */
  gint keeps_context;   /* atomic; see cuv_device_keep_context() */
  GThreadPool *workers; /* of staging.c on a GPU, and of workers.c on the CPU; or NULL */

  /* The timelines that no stream holds: of our own streams, and of borrowed ones. */
  GQueue idle_rings, idle_singles;
};

struct CuvStream {
  CuvDevice *device;
  gpointer handle;             /* a CUstream, or CUV_ALL_STREAMS */
  CuvTimeline *timeline;       /* NULL on the CPU, and if the stream is borrowed */
  gboolean has_unmarked_work;  /* something was queued after the timeline's latest mark */
  CuvBlock *staging;           /* pinned memory for pageable uploads; see staging.c */
  GDestroyNotify free_staging; /* set with `staging`, since blocks are built on top of streams */
  gpointer own_handle;         /* what `handle` is unless the stream is redirected */
  gboolean borrowed;           /* made by cuv_stream_borrow() */
  CuvInterruptFunc is_interrupted;
  gpointer interrupt_data;
  guint cpu_threads; /* see cuv_stream_set_cpu_threads() */
  CuvLendFunc lend;  /* see cuv_stream_set_lender() */
  gpointer lender;

  /* If set, this gets the launches in place of the back end; see graph.h. */
  void (*record) (gpointer recorder, const CuvLaunch *launch);
  gpointer recorder;
};

static inline gboolean
cuv_launch (CuvStream *stream, const CuvLaunch *launch, GError **error)
{
  if (launch->blocks_x == 0 || launch->blocks_y == 0)
    return TRUE;
  if (!stream->record)
    return stream->device->backend->launch (stream, launch, error);
  stream->record (stream->recorder, launch);
  return TRUE;
}

/* Launches a kernel with `starts_early`, which hides most of its launch latency. */
#define CUV_LAUNCH_EARLY(stream, kernel, blocks_x, blocks_y, threads, args, error)             \
  cuv_launch (stream,                                                                          \
      &(CuvLaunch){                                                                            \
          kernel, blocks_x, blocks_y, threads, &(args), sizeof (args), .starts_early = TRUE }, \
      error)

static inline int
cuv_divide_up (int value, int divisor)
{
  return (value + divisor - 1) / divisor;
}

static inline gsize
cuv_align_up (gsize value, gsize alignment)
{
  return (value + alignment - 1) / alignment * alignment;
}
