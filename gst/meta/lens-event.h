/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Many elements drop the lens meta, but all pass a sticky event on. So cudalens also sends its lens
 * in one, and a frame without the meta is traced back to cudalens through the elements between. */
#pragma once

#include "gst/meta/lens.h"

/* `size` is that of the frames which the lens is for. */
GstEvent *gst_cuda_vision_lens_event_new (const CuvLensParams *params, CuvSize size);

/* An element that applies or replaces the lens must drop these events. */
gboolean gst_cuda_vision_is_lens_event (GstEvent *event);

/* Finds the lens of a frame that has arrived at `sink`, which is NULL for a sample outside a
 * pipeline. The model is CUV_LENS_NONE if there is none. It fails with CUV_ERROR_INVALID if the
 * frame had a lens that cannot follow it. */
gboolean gst_cuda_vision_lens_find (GstPad *sink, GstBuffer *buffer, const GstVideoInfo *info,
    CuvLensParams *params, GError **error);
