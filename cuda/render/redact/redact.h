/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hides boxes of an image in place, beyond recognition at any size. */
#pragma once

#include "cuda/render/redact/cells.h"
#include "cuda/runtime/block.h"

/* Queues the hiding of every pixel that a box touches, and of all that share a sample of chroma
 * with one. A box has pixel edges at integers, and may be infinite or lie outside. *scratch starts
 * as NULL and serves one stream, which must be idle when the caller frees it. */
gboolean cuv_redact (CuvStream *stream, const CuvImage *image, gboolean is_interlaced,
    const CuvBounds *boxes, guint count, CuvRedactMode mode, CuvBlock **scratch, GError **error);
