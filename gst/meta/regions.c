/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/regions.h"

#include "gst/meta/analytics.h"
#include "gst/meta/custom.h"

#define LANDMARKS_PARAM "landmarks"
#define POINTS_FIELD "points"

/* Detectors put negative corners into the meta's unsigned fields. */
static GstCudaVisionRegion
read_meta (GstVideoRegionOfInterestMeta *meta)
{
  const GstStructure *param =
      meta->params ? gst_video_region_of_interest_meta_get_param (meta, LANDMARKS_PARAM) : NULL;
  const GValue *points = param ? gst_structure_get_value (param, POINTS_FIELD) : NULL;
  const double x = (gint32) meta->x, y = (gint32) meta->y;

  return (GstCudaVisionRegion){ { x, y, x + meta->w, y + meta->h }, 0, meta->roi_type, meta->id,
    points && GST_VALUE_HOLDS_ARRAY (points) ? points : NULL };
}

static guint
hash_region (gconstpointer data)
{
  const GstCudaVisionRegion *region = data;

  return (guint) (gint64) (region->box.left * 31 + region->box.bottom * 1021) ^ region->label;
}

static gboolean
are_same_region (gconstpointer first, gconstpointer second)
{
  const GstCudaVisionRegion *a = first, *b = second;

  return a->label == b->label && a->angle == b->angle && a->box.left == b->box.left
      && a->box.top == b->box.top && a->box.right == b->box.right && a->box.bottom == b->box.bottom;
}

/* Removes those from `first` on that repeat an earlier one. */
static void
remove_repeats (GArray *regions, guint first)
{
  g_autoptr (GHashTable) known = g_hash_table_new (hash_region, are_same_region);
  GstCudaVisionRegion *all = (GstCudaVisionRegion *) regions->data;
  guint kept = first;

  for (guint i = 0; i < first; i++)
    g_hash_table_add (known, &all[i]);
  for (guint i = first; i < regions->len; i++) {
    if (!g_hash_table_contains (known, &all[i]))
      all[kept++] = all[i];
  }
  g_array_set_size (regions, kept);
}

void
gst_cuda_vision_regions_collect (GstBuffer *buffer, GArray *regions)
{
  const GType api = GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta_filtered (buffer, &state, api))) {
    const GstCudaVisionRegion region = read_meta ((GstVideoRegionOfInterestMeta *) meta);

    g_array_append_val (regions, region);
  }

  const guint n_metas = regions->len;

  gst_cuda_vision_analytics_collect (buffer, regions);
  if (n_metas > 0 && regions->len > n_metas)
    remove_repeats (regions, n_metas);
}

static double
get_number (const GValue *array, guint index)
{
  const GValue *number = gst_value_array_get_value (array, index);

  return G_VALUE_HOLDS_DOUBLE (number) ? g_value_get_double (number) : NAN;
}

guint
gst_cuda_vision_region_get_landmarks (const GstCudaVisionRegion *region, CuvPoint *points)
{
  const CuvBounds b = region->box;
  const guint count = region->landmarks ? gst_value_array_get_size (region->landmarks) / 2 : 0;

  if (count > CUV_MAX_LANDMARKS)
    return 0;
  for (guint i = 0; i < count; i++) {
    points[i].x = b.left - 0.5 + get_number (region->landmarks, 2 * i) * (b.right - b.left);
    points[i].y = b.top - 0.5 + get_number (region->landmarks, 2 * i + 1) * (b.bottom - b.top);
  }
  return count;
}

static double
clamp_edge (double edge)
{
  return CLAMP (edge, 0, G_MAXINT / 2.0);
}

GstVideoRegionOfInterestMeta *
gst_cuda_vision_region_attach (
    GstBuffer *buffer, const GstCudaVisionRegion *region, const CuvPoint *landmarks, guint count)
{
  CuvBounds b = gst_cuda_vision_box_round_outwards (region->box);
  double shares[2 * CUV_MAX_LANDMARKS];

  b = (CuvBounds){ clamp_edge (b.left), clamp_edge (b.top), clamp_edge (b.right),
    clamp_edge (b.bottom) };
  if (!cuv_bounds_have_area (region->box) || !cuv_bounds_have_area (b))
    b = (CuvBounds){ 0 };

  GstVideoRegionOfInterestMeta *meta =
      gst_buffer_add_video_region_of_interest_meta_id (buffer, region->label, (guint) b.left,
          (guint) b.top, (guint) (b.right - b.left), (guint) (b.bottom - b.top));

  meta->id = region->id;
  if (count == 0 || !cuv_bounds_have_area (b))
    return meta;

  GstStructure *param = gst_structure_new_empty (LANDMARKS_PARAM);

  for (gsize i = 0; i < count; i++) {
    shares[2 * i] = (landmarks[i].x + 0.5 - b.left) / meta->w;
    shares[2 * i + 1] = (landmarks[i].y + 0.5 - b.top) / meta->h;
  }
  gst_cuda_vision_custom_meta_set_doubles (param, POINTS_FIELD, shares, 2 * count);
  gst_video_region_of_interest_meta_add_param (meta, param);
  return meta;
}

void
gst_cuda_vision_regions_move_meta (GstBuffer *dst, GstVideoRegionOfInterestMeta *meta,
    GstVideoRectangle visible, const CuvMapInverse *map)
{
  GstCudaVisionRegion region = read_meta (meta);
  CuvPoint landmarks[CUV_MAX_LANDMARKS];
  guint count = gst_cuda_vision_region_get_landmarks (&region, landmarks);

  if (!gst_cuda_vision_region_move (&region, visible, map))
    return;
  for (guint i = 0; i < count; i++) {
    landmarks[i] = (CuvPoint){ landmarks[i].x - visible.x, landmarks[i].y - visible.y };
    if (!cuv_map_inverse_move_point (map, &landmarks[i]))
      count = 0;
  }

  GstVideoRegionOfInterestMeta *moved =
      gst_cuda_vision_region_attach (dst, &region, landmarks, count);

  moved->parent_id = meta->parent_id;
  for (const GList *param = meta->params; param; param = param->next) {
    if (!region.landmarks || !gst_structure_has_name (param->data, LANDMARKS_PARAM))
      gst_video_region_of_interest_meta_add_param (moved, gst_structure_copy (param->data));
  }
}
