/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a test may ask of the emulated driver. Link the test with the emulator, and the plugin's
 * dlopen() finds the same copy. Any thread may call these.
 *
 * Functions go by their names in the source ("cuMemAlloc"), without a version. cuGetErrorName,
 * cuGetErrorString and cuThreadExchangeStreamCaptureMode are not counted and cannot be made to
 * fail. A call that releases something (a free, a destroy, a pop) does so even when it is made to
 * fail, so what stays live is the caller's leak. */
#pragma once

#include <glib.h>

#pragma GCC visibility push(default)
#include <cuda.h>

#define EMU_DEVICE_NAME "CPU emulator (not a GPU)"

typedef struct {
  int allocations, streams, events, textures, libraries, graphs;
  int retains; /* of the primary contexts */
  int pushes;  /* without their pop, over all threads */
} EmuLive;

typedef struct {
  guint64 copies, bytes;
} EmuTraffic;

typedef struct {
  EmuLive live;
  EmuTraffic uploads, downloads;
  guint64 calls;
  guint64 misuses; /* calls refused because their arguments or their context were wrong */
} EmuStats;

typedef enum {
  EMU_FAULT_ONCE,
  EMU_FAULT_STICKY, /* a lost device: queued work vanishes and all later use of the context fails */
} EmuFaultKind;

/* Makes the nth call from now fail, counting from 1. Only calls of `function` count, if given. */
void emu_fail_call (const char *function, guint64 nth, CUresult result, EmuFaultKind kind);

/* Makes every call of `function` fail. With cuLibraryLoadData and CUDA_ERROR_NO_BINARY_FOR_GPU,
 * that is a build for other GPUs. */
void emu_fail_function (const char *function, CUresult result);

/* The call that was first made to fail since the fault was set, or NULL. */
const char *emu_get_failed_call (void);

/* Withdraws the fault, and brings back a lost device. */
void emu_clear_fault (void);

/* Runs `hook` once, in the next thread that calls `function` and before that call. Other threads
 * can use the driver meanwhile, so this stands for a call that takes long. */
void emu_before_call (const char *function, void (*hook) (void));

/* The references to one device's primary context. */
int emu_count_retains (CUdevice device);

/* Totals since the process began. */
EmuStats emu_get_stats (void);
guint64 emu_count_calls (const char *function);

#pragma GCC visibility pop
