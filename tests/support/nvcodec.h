/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The elements of GStreamer's nvcodec plugin, two of whose names ours also takes. */
#pragma once

#include "tests/support/rig.h"

#define THEIR_UPLOAD "nvcodecupload"
#define THEIR_DOWNLOAD "nvcodecdownload"
#define N_MIXES 4

/* The first mix is nvcodec's pair, and the last is ours. */
extern const struct Mix {
  const char *upload, *download;
} nvcodec_mixes[N_MIXES];

/* Registers their elements under the names above. Skips the program unless those and `element`,
 * which may be NULL, exist. */
void nvcodec_require (const char *element);

/* A function of their library. */
gpointer nvcodec_find_function (const char *name);

/* Makes a CUDA context on GPU 0 as an application would, which is not the primary one. Unless
 * `object` is NULL, it gets the GstCudaContext, which belongs to the result. */
GstContext *nvcodec_new_context (GstObject **object);

/* Asserts that frames reach the element as memory:CUDAMemory. */
void nvcodec_assert_input (Rig *rig, const char *element);

/* From 1.24 on, a decoder with more than one surface gives out the surfaces and not copies. */
void nvcodec_give_out_surfaces (Rig *rig, const char *decoder);
