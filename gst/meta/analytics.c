/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/analytics.h"

#include <gst/analytics/analytics.h>
#include <string.h>

#include "gst/common/compat.h"

/* In the table from old IDs to new ones. */
#define DROPPED G_MAXUINT

gboolean
gst_cuda_vision_is_analytics_meta (const GstMeta *meta)
{
  return meta->info->api == GST_ANALYTICS_RELATION_META_API_TYPE;
}

static gboolean
is_detection (GstAnalyticsMtd *item)
{
  return gst_analytics_mtd_get_mtd_type (item) == gst_analytics_od_mtd_get_mtd_type ();
}

/* An angle that is not a number gives the square that holds the box at every angle. */
static GstCudaVisionRegion
read_detection (GstAnalyticsODMtd *detection, float *confidence)
{
  int x = 0, y = 0, width = 0, height = 0;
  float angle = 0;

#if GST_CUDA_VISION_HAVE_ORIENTED_DETECTIONS
  gst_analytics_od_mtd_get_oriented_location (
      detection, &x, &y, &width, &height, &angle, confidence);
#else
  gst_analytics_od_mtd_get_location (detection, &x, &y, &width, &height, confidence);
#endif

  const double diagonal = hypot (width, height);
  const double extra_x = isfinite (angle) ? 0 : (diagonal - width) / 2;
  const double extra_y = isfinite (angle) ? 0 : (diagonal - height) / 2;

  return (GstCudaVisionRegion){ { x - extra_x, y - extra_y, x + extra_x + MAX (width, 0),
                                    y + extra_y + MAX (height, 0) },
    isfinite (angle) ? angle : 0, gst_analytics_od_mtd_get_obj_type (detection),
    (int) gst_analytics_mtd_get_id (detection) };
}

static guint
add_detection (GstAnalyticsRelationMeta *meta, const GstCudaVisionRegion *region, float confidence)
{
  const CuvBounds b = region->box;
  const int x = (int) b.left, y = (int) b.top;
  GstAnalyticsODMtd added;

#if GST_CUDA_VISION_HAVE_ORIENTED_DETECTIONS
  const gboolean ok = gst_analytics_relation_meta_add_oriented_od_mtd (meta, region->label, x, y,
      (int) b.right - x, (int) b.bottom - y, (float) region->angle, confidence, &added);
#else
  const gboolean ok = gst_analytics_relation_meta_add_od_mtd (
      meta, region->label, x, y, (int) b.right - x, (int) b.bottom - y, confidence, &added);
#endif
  return ok ? added.id : DROPPED;
}

static GstAnalyticsRelationMeta *
get_or_add_meta (GstBuffer *buffer)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);

  if (meta)
    return meta;

  /* This meta flags itself as pooled, which would keep it on a recycled buffer. */
  meta = gst_buffer_add_analytics_relation_meta (buffer);
  GST_META_FLAG_UNSET (meta, GST_META_FLAG_POOLED);
  return meta;
}

void
gst_cuda_vision_analytics_collect (GstBuffer *buffer, GArray *regions)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);
  GstAnalyticsODMtd detection;
  gpointer state = NULL;

  while (meta
      && gst_analytics_relation_meta_iterate (
          meta, &state, gst_analytics_od_mtd_get_mtd_type (), &detection)) {
    const GstCudaVisionRegion region = read_detection (&detection, &(float){ 0 });

    g_array_append_val (regions, region);
  }
}

void
gst_cuda_vision_analytics_attach (GstBuffer *buffer, const GstCudaVisionRegion *region)
{
  add_detection (get_or_add_meta (buffer), region, 1);
}

/* An item's type is the address of its implementation. Those without a transform are plain bytes,
 * which GStreamer itself copies as they are. */
static const GstAnalyticsMtdImpl *
get_plain_type (GstAnalyticsMtd *item)
{
  const GstAnalyticsMtdImpl *type = GSIZE_TO_POINTER (gst_analytics_mtd_get_mtd_type (item));

  return type->mtd_meta_transform ? NULL : type;
}

gboolean
gst_cuda_vision_analytics_has_other_geometry (GstMeta *meta)
{
  gpointer state = NULL;
  GstAnalyticsMtd item;

  while (gst_analytics_relation_meta_iterate (
      (GstAnalyticsRelationMeta *) meta, &state, GST_ANALYTICS_MTD_TYPE_ANY, &item)) {
    if (!is_detection (&item) && !get_plain_type (&item))
      return TRUE;
  }
  return FALSE;
}

static guint
copy_plain_item (GstAnalyticsRelationMeta *to, GstAnalyticsMtd *item)
{
  const GstAnalyticsMtdImpl *type = get_plain_type (item);
  const gsize size = gst_analytics_mtd_get_size (item);
  GstAnalyticsMtd copy;
  gpointer data = type ? gst_analytics_relation_meta_add_mtd (to, type, size, &copy) : NULL;

  if (!data)
    return DROPPED;
  memcpy (data, gst_analytics_relation_meta_get_mtd_data (item->meta, item->id), size);
  return copy.id;
}

/* Without its detection, a classification would seem to describe the whole frame. */
static void
drop_attributes (GstAnalyticsRelationMeta *meta, guint detection, guint *new_ids)
{
  gpointer state = NULL;
  GstAnalyticsMtd item;

  while (gst_analytics_relation_meta_get_direct_related (
      meta, detection, GST_ANALYTICS_REL_TYPE_ANY, GST_ANALYTICS_MTD_TYPE_ANY, &state, &item)) {
    if (!is_detection (&item))
      new_ids[item.id] = DROPPED;
  }
}

static void
copy_relations (
    GstAnalyticsRelationMeta *to, GstAnalyticsRelationMeta *from, guint id, const guint *new_ids)
{
  gpointer state = NULL;
  GstAnalyticsMtd other;

  while (gst_analytics_relation_meta_get_direct_related (
      from, id, GST_ANALYTICS_REL_TYPE_ANY, GST_ANALYTICS_MTD_TYPE_ANY, &state, &other)) {
    if (new_ids[other.id] != DROPPED) {
      gst_analytics_relation_meta_set_relation (to,
          gst_analytics_relation_meta_get_relation (from, id, other.id), new_ids[id],
          new_ids[other.id]);
    }
  }
}

/* The analytics API cannot change or remove a detection, so the meta is built anew. */
void
gst_cuda_vision_analytics_move (
    GstBuffer *dst, GstMeta *meta, GstVideoRectangle visible, const CuvMapInverse *map)
{
  GstAnalyticsRelationMeta *from = (GstAnalyticsRelationMeta *) meta;
  GstAnalyticsRelationMeta *unfinished = gst_buffer_get_analytics_relation_meta (dst);
  const guint count = gst_analytics_relation_get_length (from);
  g_autofree guint *new_ids = g_new0 (guint, count);
  GstAnalyticsMtd item;

  /* If GStreamer's own transform has failed, it may have left a partial meta. */
  if (unfinished)
    gst_buffer_remove_meta (dst, (GstMeta *) unfinished);

  GstAnalyticsRelationMeta *to = get_or_add_meta (dst);

  for (guint id = 0; id < count; id++) {
    if (!gst_analytics_relation_meta_get_mtd (from, id, GST_ANALYTICS_MTD_TYPE_ANY, &item)
        || !is_detection (&item))
      continue;

    float confidence = 0;
    GstCudaVisionRegion region = read_detection (&item, &confidence);

    new_ids[id] = gst_cuda_vision_region_move (&region, visible, map)
        ? add_detection (to, &region, confidence)
        : DROPPED;
    if (new_ids[id] == DROPPED)
      drop_attributes (from, id, new_ids);
  }
  for (guint id = 0; id < count; id++) {
    if (new_ids[id] != DROPPED
        && gst_analytics_relation_meta_get_mtd (from, id, GST_ANALYTICS_MTD_TYPE_ANY, &item)
        && !is_detection (&item))
      new_ids[id] = copy_plain_item (to, &item);
  }
  for (guint id = 0; id < count; id++) {
    if (new_ids[id] != DROPPED)
      copy_relations (to, from, id, new_ids);
  }
}
