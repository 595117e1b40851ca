/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Planning a warp takes the host as long as a small frame's kernel, and through a lens far longer.
 * But from one frame to the next, usually only the addresses change. So each thread keeps its last
 * few launches. Private to cuda/render/warp/. */
#pragma once

#include "cuda/render/warp/gpu.h"

/* All that a launch is planned from. The images' addresses keep only their alignment. */
typedef struct {
  int multiprocessors;
  CuvImage dst, src;
  CuvWarpParams params;
} CuvLaunchKey;

typedef struct {
  CuvLaunchKey key;
  guintptr dst, src; /* what was taken off the addresses */
} CuvLaunchRequest;

void cuv_launch_request_init (CuvLaunchRequest *self, const CuvDevice *device, const CuvImage *dst,
    const CuvImage *src, const CuvWarpParams *params);

/* These return a launch for the request's images, which is valid until the thread's next call. */

/* NULL if there is none yet. */
const CuvLaunch *cuv_launch_cache_find (const CuvLaunchRequest *request);

/* Chooses a kernel for a planned warp that needs no reduced copies. NULL if no tuned one suits. */
const CuvLaunch *cuv_launch_cache_add (
    const CuvLaunchRequest *request, const CuvDevice *device, const CuvWarpGeneralArgs *args);
