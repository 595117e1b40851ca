/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the parts of the emulated driver share. One lock covers all state and all running work. */
#pragma once

#include "emulator.h"

#define EMU_TEXTURE_ALIGNMENT 512
#define EMU_TEXTURE_PITCH_ALIGNMENT 32
#define EMU_TEXTURE_MAX_SIZE 65000
#define EMU_MULTIPROCESSORS 2
#define EMU_MAX_DEVICES 2

/* call.c */

typedef enum {
  EMU_NEEDS_NOTHING,
  EMU_NEEDS_INIT,
  EMU_NEEDS_CONTEXT,
} EmuNeeds;

typedef struct {
  const char *name;
  CUresult misuse;  /* the call may not be made in this state */
  const char *rule; /* what that call would have needed */
  CUresult fault;   /* a test wants it to fail */
} EmuCall;

EmuCall emu_call_begin (const char *name, EmuNeeds needs);
void emu_call_end (EmuCall *call);
CUresult emu_call_refuse (const EmuCall *call, CUresult result, const char *condition);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (EmuCall, emu_call_end)

/* Takes the lock until the function returns. The function must end with `return call.fault`. */
#define EMU_ENTER_DESPITE_FAULT(needs)                      \
  g_auto (EmuCall) call = emu_call_begin (__func__, needs); \
  EMU_REQUIRE (call.misuse == CUDA_SUCCESS, call.misuse)

#define EMU_ENTER(needs)           \
  EMU_ENTER_DESPITE_FAULT (needs); \
  if (call.fault != CUDA_SUCCESS)  \
  return call.fault

#define EMU_REQUIRE(condition, result) \
  if (!(condition))                    \
  return emu_call_refuse (&call, result, #condition)

extern EmuStats emu_stats;
gboolean emu_is_lost (void);

/* For the functions of emulator.h, which are not calls of the driver. */
void emu_lock (void);
void emu_unlock (void);

/* handle.c. Handles are never reused, so a stale one is always found out. */

typedef enum {
  EMU_STREAM,
  EMU_EVENT,
  EMU_TEXTURE,
  EMU_LIBRARY,
  EMU_GRAPH,
  EMU_N_HANDLE_TYPES,
} EmuHandleType;

gpointer emu_handle_add (EmuHandleType type, gpointer object);
gpointer emu_handle_find (EmuHandleType type, gconstpointer handle); /* NULL if there is none */
gpointer emu_handle_take (EmuHandleType type, gconstpointer handle);
int emu_handle_count (EmuHandleType type);

/* context.c */

CUresult emu_context_check (EmuNeeds needs);
CUcontext emu_context_get_primary (CUdevice device);
/* A second handle for that context, which stands for a context that someone else created. */
CUcontext emu_context_get_alias (CUdevice device);
CUdevice emu_context_get_device (CUcontext context); /* -1 if it is no context */
CUdevice emu_context_get_current_device (void);      /* -1 if no context is current */

/* stream.c */

typedef struct EmuStream EmuStream;
typedef void (*EmuWorkFunc) (gpointer data);

typedef struct {
  EmuWorkFunc run;
  gpointer data;
  GDestroyNotify destroy;
} EmuWork;

/* NULL unless the stream can be used now, in the current context. */
EmuStream *emu_stream_find (CUstream handle);
gboolean emu_stream_is_blocking (const EmuStream *stream);
void emu_stream_queue (EmuStream *stream, EmuWorkFunc run, gpointer data, GDestroyNotify destroy);
void emu_stream_finish (EmuStream *stream);
void emu_stream_finish_all (void);

/* launch.c */

/* Checks a launch on behalf of `call`, and makes its work. */
CUresult emu_launch_prepare (EmuCall call, const CUDA_KERNEL_NODE_PARAMS *params, EmuWork *work);

/* graph.c */

GPtrArray *emu_graph_new (void);
void emu_graph_add (GPtrArray *graph, EmuWork work);

/* capture.c */

/* Whether this thread may call `function`. If not, the captures that forbid it are invalidated. */
gboolean emu_capture_allows_call (const char *function);
gboolean emu_capture_allows_legacy_stream (void);

/* Adds the work to the graph that `stream` is capturing. Returns FALSE if it is not capturing. */
gboolean emu_capture_take (EmuStream *stream, EmuWork work);

/* memory.c */

typedef enum {
  EMU_MEMORY_PAGEABLE, /* anything that the driver did not allocate */
  EMU_MEMORY_PINNED,
  EMU_MEMORY_DEVICE,
  EMU_MEMORY_OVERRUN, /* the range starts in an allocation and ends outside it */
} EmuMemoryKind;

EmuMemoryKind emu_memory_classify (gconstpointer start, gsize size);

/* Allocates on the current device, or returns NULL. `context` is what the driver tells of the
 * pointer, and is NULL for stream-ordered and mapped memory. */
guint8 *emu_memory_allocate (EmuMemoryKind kind, gsize size, CUcontext context);
gboolean emu_memory_release (EmuMemoryKind kind, gconstpointer data);

static inline guint8 *
emu_pointer (guint64 address)
{
  return (guint8 *) (guintptr) address; /* NOLINT(performance-no-int-to-ptr) */
}
