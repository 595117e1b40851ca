/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The prologue of every driver function: the lock, the counts and the faults that tests ask for. */
#include "driver/driver.h"

#include <pthread.h>
#include <string.h>

EmuStats emu_stats;

/* Not a GMutex, which ThreadSanitizer cannot see. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *calls_by_name;

typedef struct {
  const char *function; /* interned, or NULL for any */
  guint64 countdown;
  gboolean always, sticky;
  CUresult result;
  const char *failed_call;
} Fault;

static Fault fault;

static struct {
  const char *function; /* interned */
  void (*run) (void);
} before_call;

void
emu_lock (void)
{
  pthread_mutex_lock (&lock);
}

void
emu_unlock (void)
{
  pthread_mutex_unlock (&lock);
}

static const char *
intern_without_version (const char *symbol)
{
  char name[64] = "";

  g_strlcpy (name, symbol, MIN (sizeof name, strcspn (symbol, "_") + 1));
  return g_intern_string (name);
}

static gsize
count_calls (const char *name)
{
  return calls_by_name ? GPOINTER_TO_SIZE (g_hash_table_lookup (calls_by_name, name)) : 0;
}

gboolean
emu_is_lost (void)
{
  return fault.sticky && fault.failed_call;
}

static CUresult
take_fault (const char *name, EmuNeeds needs)
{
  if (emu_is_lost ())
    return needs == EMU_NEEDS_CONTEXT ? fault.result : CUDA_SUCCESS;
  if (fault.function && fault.function != name)
    return CUDA_SUCCESS;
  if (!fault.always && (fault.countdown == 0 || --fault.countdown > 0))
    return CUDA_SUCCESS;

  fault.failed_call = name;
  if (fault.sticky)
    emu_stream_finish_all ();
  return fault.result;
}

EmuCall
emu_call_begin (const char *name, EmuNeeds needs)
{
  EmuCall call = { .name = intern_without_version (name) };

  emu_lock ();
  if (call.name == before_call.function) {
    void (*hook) (void) = before_call.run;

    before_call.function = NULL;
    emu_unlock ();
    hook ();
    emu_lock ();
  }
  if (!calls_by_name)
    calls_by_name = g_hash_table_new (NULL, NULL);
  g_hash_table_insert (
      calls_by_name, (gpointer) call.name, GSIZE_TO_POINTER (count_calls (call.name) + 1));
  emu_stats.calls++;
  call.misuse = emu_context_check (needs);
  if (call.misuse != CUDA_SUCCESS) {
    call.rule = "cuInit and, for most calls, a current context";
  } else if (!emu_capture_allows_call (call.name)) {
    call.misuse = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    call.rule = "no capture of a graph that forbids it";
  }
  call.fault = take_fault (call.name, needs);
  return call;
}

void
emu_call_end (EmuCall *call)
{
  emu_unlock ();
}

CUresult
emu_call_refuse (const EmuCall *call, CUresult result, const char *condition)
{
  const char *name;

  cuGetErrorName (result, &name);
  g_printerr ("CUDA emulator: %s gives %s, as it needs: %s\n", call->name, name,
      call->misuse ? call->rule : condition);
  emu_stats.misuses++;
  return result;
}

static void
set_fault (Fault value)
{
  emu_lock ();
  fault = value;
  emu_unlock ();
}

void
emu_fail_call (const char *function, guint64 nth, CUresult result, EmuFaultKind kind)
{
  set_fault ((Fault){ .function = g_intern_string (function),
      .countdown = nth,
      .sticky = kind == EMU_FAULT_STICKY,
      .result = result });
}

void
emu_fail_function (const char *function, CUresult result)
{
  set_fault ((Fault){ .function = g_intern_string (function), .always = TRUE, .result = result });
}

void
emu_clear_fault (void)
{
  set_fault ((Fault){ 0 });
}

void
emu_before_call (const char *function, void (*hook) (void))
{
  emu_lock ();
  before_call.function = g_intern_string (function);
  before_call.run = hook;
  emu_unlock ();
}

const char *
emu_get_failed_call (void)
{
  emu_lock ();
  const char *name = fault.failed_call;
  emu_unlock ();
  return name;
}

EmuStats
emu_get_stats (void)
{
  emu_lock ();
  EmuStats stats = emu_stats;
  stats.live.streams = emu_handle_count (EMU_STREAM);
  stats.live.events = emu_handle_count (EMU_EVENT);
  stats.live.textures = emu_handle_count (EMU_TEXTURE);
  stats.live.graphs = emu_handle_count (EMU_GRAPH);
  stats.live.libraries = emu_handle_count (EMU_LIBRARY);
  emu_unlock ();
  return stats;
}

guint64
emu_count_calls (const char *function)
{
  emu_lock ();
  guint64 count = count_calls (g_intern_string (function));
  emu_unlock ();
  return count;
}
