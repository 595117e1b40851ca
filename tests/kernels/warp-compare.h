/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Does one warp on a back end and by the CPU's plain sampler, at pitches that the elements never
 * use, and compares the results. The padding must stay as it was. */
#pragma once

#include "cuda/render/warp/warp.h"
#include "tests/kernels/sides.h"

/* The back end's stream. The program sets it to one of `streams`. */
extern CuvStream *tested_stream;

/* One warp to try. */
typedef struct {
  GstVideoFormat from, to;
  CuvSize src, dst;
  CuvWarpParams params;
  guint8 transfer[2], primaries[2]; /* of the input and the output */
} Case;

/* At most the share `allowed` of the samples may differ by more than one level, or by more than
 * `tolerance` of the range if that is more. */
void warp_compare (const Case *self, GRand *random, int seed, double tolerance, double allowed);
