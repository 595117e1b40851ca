/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The query with which cudahomography asks what a cudastabilize downstream can use. */
#pragma once

#include <gst/gst.h>

/* All FALSE if there is no stabiliser. */
typedef struct {
  gboolean local_motion; /* the meta's field of that name */
  gboolean allows_delay; /* frames are held anyway, and no live source waits for them */
  gboolean new_view;     /* a locked view cannot be held, so mode=first should start again */
} GstCudaVisionMotionNeeds;

GstCudaVisionMotionNeeds gst_cuda_vision_motion_query_ask (GstPad *src_pad);
gboolean gst_cuda_vision_is_motion_query (GstQuery *query);
void gst_cuda_vision_motion_query_answer (GstQuery *query, GstCudaVisionMotionNeeds needs);
