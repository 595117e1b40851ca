/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The differences between the versions of GStreamer that the plugin builds with, from 1.20 on. No
 * other file tests the version of the headers. */
#pragma once

#include <gst/video/navigation.h>

/* The videoscale of 1.20 reads past its list of tags, and may crash, for a tag that is not in it.
 */
#define GST_CUDA_VISION_HAVE_OWN_META_TAGS GST_CHECK_VERSION (1, 22, 0)

/* From 1.24 on, metas can be sent to other processes. */
#define GST_CUDA_VISION_HAVE_META_SERIALIZATION GST_CHECK_VERSION (1, 24, 0)

/* From 1.26 on, an analytics detection can be rotated. */
#define GST_CUDA_VISION_HAVE_ORIENTED_DETECTIONS GST_CHECK_VERSION (1, 26, 0)

/* From 1.28 on, a meta can be asked to follow a matrix. */
#define GST_CUDA_VISION_HAVE_META_MATRIX GST_CHECK_VERSION (1, 28, 0)

/* This came with 1.20.4. No meta has the tag before that. */
#ifndef GST_META_TAG_MEMORY_REFERENCE_STR
#define GST_META_TAG_MEMORY_REFERENCE_STR "memory-reference"
#endif

/* 1.28 has deprecated the function for elements in favour of this. */
#if !GST_CHECK_VERSION(1, 28, 0)
#define gst_object_call_async(object, func, data) \
  gst_element_call_async (GST_ELEMENT (object), (GstElementCallAsyncFunc) (func), data, NULL)
#endif

#if !GST_CHECK_VERSION(1, 22, 0)
static inline gboolean
gst_navigation_event_get_coordinates (GstEvent *event, double *x, double *y)
{
  return gst_structure_get (gst_event_get_structure (event), "pointer_x", G_TYPE_DOUBLE, x,
      "pointer_y", G_TYPE_DOUBLE, y, NULL);
}

static inline void
gst_navigation_event_set_coordinates (GstEvent *event, double x, double y)
{
  gst_structure_set (gst_event_writable_structure (event), "pointer_x", G_TYPE_DOUBLE, x,
      "pointer_y", G_TYPE_DOUBLE, y, NULL);
}
#endif
