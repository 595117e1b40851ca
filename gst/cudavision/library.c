/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public library. It checks arguments and finds the plugin, which does the work. */
#include "gst/cudavision/table.h"

#define IS_VIDEO_INFO(info) \
  ((info)->finfo && GST_VIDEO_INFO_FORMAT (info) > GST_VIDEO_FORMAT_ENCODED)

GQuark
gst_cuda_vision_error_quark (void)
{
  return g_quark_from_string (GST_CUDA_VISION_ERROR_DOMAIN);
}

static const GstCudaVisionTable *
peek_table (void)
{
  GType type = g_type_from_name (GST_CUDA_VISION_TABLE_TYPE_NAME);

  return type ? g_type_get_qdata (type, g_quark_from_string (GST_CUDA_VISION_TABLE_KEY)) : NULL;
}

/* Returns the plugin's table, loading the plugin if necessary. */
static const GstCudaVisionTable *
find_table (GError **error)
{
  const GstCudaVisionTable *table = peek_table ();

  if (table)
    return table;
  if (!gst_is_initialized ()) {
    g_set_error_literal (error, GST_CUDA_VISION_ERROR, GST_CUDA_VISION_ERROR_PLUGIN,
        "GStreamer is not initialised: call gst_init() first");
    return NULL;
  }

  g_autoptr (GstPlugin) plugin = gst_plugin_load_by_name ("cudavision");

  table = plugin ? peek_table () : NULL;
  if (!plugin) {
    g_set_error_literal (error, GST_CUDA_VISION_ERROR, GST_CUDA_VISION_ERROR_PLUGIN,
        "GStreamer does not find the cudavision plugin: add its folder to GST_PLUGIN_PATH");
  } else if (!table) {
    g_set_error (error, GST_CUDA_VISION_ERROR, GST_CUDA_VISION_ERROR_PLUGIN,
        "The cudavision plugin has version %s, but its library has version %s. Install both from "
        "the same release, or remove %s",
        gst_plugin_get_version (plugin), VERSION, gst_plugin_get_filename (plugin));
  }
  return table;
}

gboolean
gst_cuda_vision_read_features (
    GstBuffer *buffer, GstCudaVisionFeaturesInfo *features, GError **error)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer) && features, FALSE);

  const GstCudaVisionTable *table = find_table (error);

  *features = (GstCudaVisionFeaturesInfo){ 0 };
  return table && table->read_features (buffer, features, error);
}

gboolean
gst_cuda_vision_read_homography (
    GstBuffer *buffer, GstCudaVisionHomographyInfo *homography, GError **error)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer) && homography, FALSE);

  const GstCudaVisionTable *table = find_table (error);

  *homography = (GstCudaVisionHomographyInfo){ 0 };
  return table && table->read_homography (buffer, homography, error);
}

gboolean
gst_cuda_vision_read_lens (GstBuffer *buffer, GstCudaVisionLensInfo *lens, GError **error)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer) && lens, FALSE);

  const GstCudaVisionTable *table = find_table (error);

  *lens = (GstCudaVisionLensInfo){ 0 };
  return table && table->read_lens (buffer, lens, error);
}

gboolean
gst_cuda_vision_attach_meta (
    GstBuffer *buffer, const gchar *name, const GstStructure *fields, GError **error)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer) && name && GST_IS_STRUCTURE (fields), FALSE);

  const GstCudaVisionTable *table = find_table (error);

  return table && table->attach_meta (buffer, name, fields, error);
}

gboolean
gst_cuda_vision_read_warp (GstBuffer *buffer, GstCudaVisionWarpInfo *warp, GError **error)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer) && warp, FALSE);

  const GstCudaVisionTable *table = find_table (error);

  *warp = (GstCudaVisionWarpInfo){ 0 };
  return table && table->read_warp (buffer, warp, error);
}

gboolean
gst_cuda_vision_warp_points (const GstCudaVisionWarpInfo *warp,
    GstCudaVisionWarpDirection direction, gdouble *points, gsize count, GError **error)
{
  g_return_val_if_fail (warp && (points || count == 0), FALSE);
  g_return_val_if_fail ((guint) direction <= GST_CUDA_VISION_TO_OUTPUT, FALSE);

  const GstCudaVisionTable *table = find_table (error);

  return table && table->warp_points (warp, direction, points, count, error);
}

gboolean
gst_cuda_vision_warp_boxes (const GstCudaVisionWarpInfo *warp, GstCudaVisionWarpDirection direction,
    gdouble *boxes, gsize count, GError **error)
{
  g_return_val_if_fail (warp && (boxes || count == 0), FALSE);
  g_return_val_if_fail ((guint) direction <= GST_CUDA_VISION_TO_OUTPUT, FALSE);

  const GstCudaVisionTable *table = find_table (error);

  return table && table->warp_boxes (warp, direction, boxes, count, error);
}

gboolean
gst_cuda_vision_read_batch (GstBuffer *buffer, GstCudaVisionBatchInfo *batch, GError **error)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer) && batch, FALSE);

  const GstCudaVisionTable *table = find_table (error);

  *batch = (GstCudaVisionBatchInfo){ 0 };
  return table && table->read_batch (buffer, batch, error);
}

gboolean
gst_cuda_vision_read_slot (
    GstBuffer *buffer, guint index, GstCudaVisionSlotInfo *slot, GError **error)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer) && slot, FALSE);

  const GstCudaVisionTable *table = find_table (error);

  *slot = (GstCudaVisionSlotInfo){ 0 };
  return table && table->read_slot (buffer, index, slot, error);
}

gboolean
gst_cuda_vision_add_region (GstBuffer *buffer, const gdouble box[4], const gchar *label, gint id,
    const gdouble *landmarks, guint n_landmarks, GError **error)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer) && box && (landmarks || n_landmarks == 0), FALSE);

  const GstCudaVisionTable *table = find_table (error);

  return table && table->add_region (buffer, box, label, id, landmarks, n_landmarks, error);
}

GstCudaVisionView *
gst_cuda_vision_view_new (
    GstBuffer *buffer, const GstVideoInfo *info, GstMapFlags flags, GError **error)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);
  g_return_val_if_fail (!info || IS_VIDEO_INFO (info), NULL);

  const GstCudaVisionTable *table = find_table (error);

  return table ? table->view_new (buffer, info, flags, error) : NULL;
}

gboolean
gst_cuda_vision_view_begin (GstCudaVisionView *view, gpointer stream, GError **error)
{
  g_return_val_if_fail (view, FALSE);

  const GstCudaVisionTable *table = find_table (error);

  return table && table->view_begin (view, stream, error);
}

gboolean
gst_cuda_vision_view_end (GstCudaVisionView *view, gpointer stream, GError **error)
{
  g_return_val_if_fail (view, FALSE);

  const GstCudaVisionTable *table = find_table (error);

  return table && table->view_end (view, stream, error);
}

void
gst_cuda_vision_view_free (GstCudaVisionView *view)
{
  const GstCudaVisionTable *table = view ? find_table (NULL) : NULL;

  if (table)
    table->view_free (view);
}

GstBuffer *
gst_cuda_vision_wrap_frame (GstMemoryFlags flags, gint device_id, gpointer data, gsize size,
    const GstVideoInfo *info, gpointer stream, gpointer user_data, GDestroyNotify notify,
    GError **error)
{
  g_return_val_if_fail (data && info && IS_VIDEO_INFO (info), NULL);

  const GstCudaVisionTable *table = find_table (error);

  if (!table)
    return NULL;
  return table->wrap_frame (flags, device_id, data, size, info, stream, user_data, notify, error);
}
