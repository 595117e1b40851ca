/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small copy of a frame's luma in host memory, for the searches that run on the host. */
#pragma once

#include "cuda/geometry/locate.h"
#include "cuda/common/image.h"
#include "cuda/runtime/device.h"

/* It starts as zeros. */
typedef struct {
  guint16 *samples;
  CuvSize size, frame; /* of the copy, and of the frame */
  float scale;         /* the frame's pixels for each sample */
} CuvLumaCopy;

void cuv_luma_copy_clear (CuvLumaCopy *copy);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CuvLumaCopy, cuv_luma_copy_clear)

/* Halves the frame until no side exceeds `max_side`, downloads that, and waits. */
gboolean cuv_luma_copy_load (
    CuvLumaCopy *copy, CuvStream *stream, const CuvImage *frame, int max_side, GError **error);

/* The level from 0 to 255 at a position in the frame's pixels, or NaN outside the frame. */
float cuv_luma_copy_read (const CuvLumaCopy *copy, CuvSpot at);
