/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/motion-query.h"

#define NAME "GstCudaVisionMotionQuery"

GstCudaVisionMotionNeeds
gst_cuda_vision_motion_query_ask (GstPad *src_pad)
{
  g_autoptr (GstQuery) query =
      gst_query_new_custom (GST_QUERY_CUSTOM, gst_structure_new_empty (NAME));
  GstCudaVisionMotionNeeds needs = { 0 };

  if (gst_pad_peer_query (src_pad, query)) {
    gst_structure_get (gst_query_get_structure (query), "local-motion", G_TYPE_BOOLEAN,
        &needs.local_motion, "allows-delay", G_TYPE_BOOLEAN, &needs.allows_delay, "new-view",
        G_TYPE_BOOLEAN, &needs.new_view, NULL);
  }
  return needs;
}

gboolean
gst_cuda_vision_is_motion_query (GstQuery *query)
{
  return GST_QUERY_TYPE (query) == GST_QUERY_CUSTOM && gst_query_get_structure (query)
      && gst_structure_has_name (gst_query_get_structure (query), NAME);
}

void
gst_cuda_vision_motion_query_answer (GstQuery *query, GstCudaVisionMotionNeeds needs)
{
  gst_structure_set (gst_query_writable_structure (query), "local-motion", G_TYPE_BOOLEAN,
      needs.local_motion, "allows-delay", G_TYPE_BOOLEAN, needs.allows_delay, "new-view",
      G_TYPE_BOOLEAN, needs.new_view, NULL);
}
