/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Device pictures for the programs that call cuda/ directly. Any failure ends the program. */
#pragma once

#include <gst/video/video.h>

#include "cuda/runtime/block.h"
#include "cuda/common/image.h"

typedef struct {
  GstVideoInfo info; /* with the strides and offsets of the block */
  CuvBlock *block;
  CuvImage image;
} Picture;

#define MUST(call)                                    \
  G_STMT_START                                        \
  {                                                   \
    GError *error = NULL;                             \
    if (!(call))                                      \
      g_error ("%s", error ? error->message : #call); \
  }                                                   \
  G_STMT_END

/* Pitches are rounded up to `alignment`. */
Picture *picture_new (
    CuvDevice *device, GstVideoFormat format, int width, int height, int alignment);
void picture_free (Picture *picture);

/* Both move the whole block, padding and all, and wait. */
void block_write (CuvBlock *block, CuvStream *stream, const void *bytes);
void *block_read (CuvBlock *block, CuvStream *stream);

guint8 *random_bytes (GRand *random, gsize size);
#define PICK(random, array) ((array)[g_rand_int_range (random, 0, G_N_ELEMENTS (array))])

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Picture, picture_free)
