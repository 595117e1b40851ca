/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The interface between the driver and the kernels. One grid runs at a time. Kernels include this
 * file, so it uses no GLib. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(hidden)

#define EMU_WARP_SIZE 32
#define EMU_MAX_THREADS 1024

typedef struct {
  unsigned x, y, z;
} EmuDim;

typedef void (*EmuKernelFunc) (const void *argument);

typedef struct {
  const char *name;
  EmuKernelFunc entry;
  EmuDim grid, block;
  void *argument;
} EmuLaunch;

void emu_grid_run (const EmuLaunch *next);

/* The rest is for the running kernel. */

typedef struct {
  EmuDim thread, block, block_size, grid_size;
  int lane;
} EmuPosition;

extern EmuPosition emu_position;

/* The lanes of a warp must agree on which of these they are at. */
typedef enum {
  EMU_WARP_SYNC,
  EMU_WARP_VOTE,
  EMU_WARP_SHUFFLE,
} EmuWarpOp;

typedef struct {
  uint64_t value[EMU_WARP_SIZE]; /* poison for a lane that has returned */
  uint32_t ballot;               /* the lanes whose value is not 0 */
} EmuExchange;

/* Both wait for the threads that have not returned. The exchange lasts until the next wait, and
 * the barrier gives the number of threads whose predicate is not 0. */
const EmuExchange *emu_warp_exchange (EmuWarpOp op, unsigned mask, uint64_t value);
int emu_block_barrier (int predicate);

float emu_texture_read (unsigned long long handle, float x, float y);

/* `what` completes a sentence that starts with the kernel's name. */
__attribute__ ((noreturn)) void emu_kernel_abort (const char *what);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
