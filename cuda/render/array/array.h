/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Images that are arrays of three axes: (H, W, C), or (C, H, W) if they are planar. */
#pragma once

#include "cuda/common/array.h"
#include "cuda/common/image.h"
#include "cuda/runtime/block.h"

/* Gives the array the strides of a device frame, and returns its bytes. */
gsize cuv_array_align (CuvArray *array, gboolean is_planar);

/* Whether each row is contiguous and comes after the one before, so that it can be a CuvImage. */
gboolean cuv_array_has_rows (const CuvArray *array, gboolean is_planar);

/* Whether cuv_warp() also treats it as a device frame, with the same speed and results. */
gboolean cuv_array_suits_warp (const CuvStream *stream, const CuvArray *array, gboolean is_planar);

/* Whether the ranges of memory that two arrays span have a byte in common. */
gboolean cuv_arrays_overlap (const CuvArray *a, const CuvArray *b);

/* The channels are gray, RGB or RGBA, with red and blue swapped if `is_bgr`. */
CuvImage cuv_array_get_image (const CuvArray *array, gboolean is_planar, gboolean is_bgr);

/* Queues a copy between images of the same shape and type. Unless both are on the device, each must
 * have rows. */
gboolean cuv_array_copy (CuvStream *stream, CuvCopyKind kind, const CuvArray *dst,
    const CuvArray *src, gboolean is_planar, GError **error);

/* Queues the reduction of an image on the device to `dst`, which is (H, W, C) of 8 bits. levels.h
 * has the rule for floats. */
gboolean cuv_array_reduce_to_levels (CuvStream *stream, const CuvArray *dst, const CuvArray *src,
    gboolean is_planar, CuvBlock **scratch, GError **error);
