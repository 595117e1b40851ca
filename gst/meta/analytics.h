/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The detections of GStreamer's analytics library. In a build without it, there are none. */
#pragma once

#include "config.h"

#include "gst/meta/region.h"

#ifdef HAVE_ANALYTICS

/* Whether the buffer may have detections that this build cannot read. */
#define gst_cuda_vision_analytics_are_unreadable(buffer) FALSE

gboolean gst_cuda_vision_is_analytics_meta (const GstMeta *meta);

/* Appends the buffer's detections to an array of GstCudaVisionRegion. */
void gst_cuda_vision_analytics_collect (GstBuffer *buffer, GArray *regions);

/* Adds a detection to a writable buffer. Its box is in whole pixels. */
void gst_cuda_vision_analytics_attach (GstBuffer *buffer, const GstCudaVisionRegion *region);

/* Whether the meta has geometry beside its detections, such as a segmentation's mask. */
gboolean gst_cuda_vision_analytics_has_other_geometry (GstMeta *meta);

/* Gives `dst` the moved detections that are shown, and all that has no geometry, such as their
 * classes and tracks, with the relations among them. */
void gst_cuda_vision_analytics_move (
    GstBuffer *dst, GstMeta *meta, GstVideoRectangle visible, const CuvMapInverse *map);

#else

static inline gboolean
gst_cuda_vision_analytics_are_unreadable (GstBuffer *buffer)
{
  const GType api = g_type_from_name ("GstAnalyticsRelationMetaAPI");

  return api && gst_buffer_get_meta (buffer, api);
}

#define gst_cuda_vision_is_analytics_meta(meta) FALSE
#define gst_cuda_vision_analytics_collect(buffer, regions) (void) 0
#define gst_cuda_vision_analytics_attach(buffer, region) (void) (region)
#define gst_cuda_vision_analytics_has_other_geometry(meta) FALSE
#define gst_cuda_vision_analytics_move(dst, meta, visible, map) (void) 0

#endif
