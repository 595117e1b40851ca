/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU back end and the GPU side by side, for programs that give both the same input. Any
 * failure ends the program. */
#pragma once

#include "cuda/features/luma/pyramid.h"
#include "tests/kernels/picture.h"

enum { CPU, GPU };

extern CuvStream *streams[2];

/* Opens the streams, or exits as skipped without a GPU, and then calls g_test_init(). */
void sides_init (int *argc, char ***argv);
/* The same, but it needs no GPU if GST_CUDA_VISION_BACKEND is "cpu". Returns the side so named. */
int sides_init_named (int *argc, char ***argv);
void sides_close (void);
/* Runs the tests, closes the streams, and returns the exit status. */
int sides_run (void);

/* Without `bytes`, the block is filled with a pattern that no result should hold. */
CuvBlock *side_new_block (int side, CuvMemoryKind kind, const void *bytes, gsize size);

/* Waits, and returns a copy of the rows without their padding. */
void *side_download (int side, const void *data, gsize pitch, gsize row_bytes, int rows);

/* `pixels` is 8-bit gray, and `mask` may be NULL. Their rows have no padding. */
CuvPyramid *side_new_pyramid (
    int side, const guint8 *pixels, const guint8 *mask, int width, int height, float aspect);
