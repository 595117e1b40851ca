/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides from its tags whether a meta is copied, moved or dropped. */
#include "gst/meta/carry.h"

#include <math.h>

#include "gst/common/compat.h"
#include "gst/common/format.h"
#include "gst/meta/analytics.h"
#include "gst/meta/lens.h"
#include "gst/meta/regions.h"

/* Smaller elements of a normalised matrix are rounding errors. */
#define MATRIX_NOISE 1e-12

static gboolean
has_tag (const GstMeta *meta, const char *tag)
{
  return gst_meta_api_type_has_tag (meta->info->api, g_quark_from_static_string (tag));
}

/* A meta that refers to the old memory is wrong for the new one. It would also keep a decoder's
 * surface from returning to its pool. */
static gboolean
depends_on_memory (const GstMeta *meta)
{
  return has_tag (meta, GST_META_TAG_MEMORY_STR)
      || has_tag (meta, GST_META_TAG_MEMORY_REFERENCE_STR)
      || meta->info->api == GST_PARENT_BUFFER_META_API_TYPE;
}

static gboolean
depends_on_geometry (const GstMeta *meta)
{
  return has_tag (meta, GST_META_TAG_VIDEO_SIZE_STR)
      || has_tag (meta, GST_META_TAG_VIDEO_ORIENTATION_STR)
      || meta->info->api == GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE;
}

static void
copy_meta (GstBuffer *dst, GstBuffer *src, GstMeta *meta)
{
  GstMetaTransformCopy whole = { .region = FALSE, .size = -1 };

  if (meta->info->transform_func && !depends_on_memory (meta))
    meta->info->transform_func (dst, meta, src, _gst_meta_transform_copy, &whole);
}

/* Asks a meta to move itself. GStreamer's matrix has pixel edges at integers. */
static gboolean
move_meta (GstBuffer *dst, const GstVideoInfo *dst_info, GstBuffer *src,
    const GstVideoInfo *src_info, GstMeta *meta, const CuvMap *map)
{
#if GST_CUDA_VISION_HAVE_META_MATRIX
  /* The warp has already applied the crop meta, and a matrix cannot describe a lens. */
  if (!meta->info->transform_func || depends_on_memory (meta)
      || meta->info->api == GST_VIDEO_CROP_META_API_TYPE || map->lens.model != CUV_LENS_NONE)
    return FALSE;

  const GstVideoRectangle from = gst_cuda_vision_format_get_visible_region (src_info, src);
  const GstVideoRectangle to = { 0, 0, map->output.width, map->output.height };
  const CuvMatrix to_centres = { { 1, 0, -0.5, 0, 1, -0.5, 0, 0, 1 } };
  const CuvMatrix to_edges = cuv_matrix_invert (&to_centres);
  CuvMatrix matrix = cuv_matrix_invert (&map->matrix);
  GstVideoMetaTransformMatrix transform;

  matrix = cuv_matrix_chain (&to_centres, &matrix);
  matrix = cuv_matrix_chain (&matrix, &to_edges);
  gst_video_meta_transform_matrix_init (&transform, src_info, &from, dst_info, &to);

  /* GStreamer moves a rectangle only if certain elements are exactly 0, which rounding spoils. */
  for (int i = 0; i < 9; i++)
    transform.matrix[i / 3][i % 3] = fabs (matrix.m[i]) < MATRIX_NOISE ? 0 : (float) matrix.m[i];
  return meta->info->transform_func (
      dst, meta, src, gst_video_meta_transform_matrix_get_quark (), &transform);
#else
  return FALSE;
#endif
}

/* GStreamer reports success even if it drops the detections that it cannot move, as under a
 * perspective. They must survive, since cudaredact may be meant to hide them. */
static gboolean
has_lost_detections (
    GstBuffer *dst, GstBuffer *src, GstVideoRectangle visible, const CuvMapInverse *map)
{
  g_autoptr (GArray) before = g_array_new (FALSE, FALSE, sizeof (GstCudaVisionRegion));
  g_autoptr (GArray) after = g_array_new (FALSE, FALSE, sizeof (GstCudaVisionRegion));
  guint shown = 0;

  gst_cuda_vision_analytics_collect (src, before);
  gst_cuda_vision_analytics_collect (dst, after);
  for (guint i = 0; i < before->len; i++)
    shown +=
        gst_cuda_vision_region_move (&g_array_index (before, GstCudaVisionRegion, i), visible, map);
  return after->len < shown;
}

/* `map` is NULL if the geometry is unchanged. */
static void
carry (GstBuffer *dst, const GstVideoInfo *dst_info, GstBuffer *src, const GstVideoInfo *src_info,
    const CuvMap *map, gboolean same_colours)
{
  const GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (src_info, src);
  CuvMapInverse inverse = { NULL };
  gpointer state = NULL;
  GstMeta *meta;

  gst_buffer_copy_into (dst, src, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);

  while ((meta = gst_buffer_iterate_meta (src, &state))) {
    if (!same_colours && has_tag (meta, GST_META_TAG_VIDEO_COLORSPACE_STR))
      continue;

    const gboolean is_region = meta->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;

    if (!map || !(is_region || gst_cuda_vision_is_analytics_meta (meta))) {
      if (map && depends_on_geometry (meta))
        move_meta (dst, dst_info, src, src_info, meta, map);
      else
        copy_meta (dst, src, meta);
      continue;
    }

    if (!inverse.map)
      inverse = cuv_map_invert (map);
    if (is_region)
      gst_cuda_vision_regions_move_meta (dst, (gpointer) meta, visible, &inverse);
    else if (!gst_cuda_vision_analytics_has_other_geometry (meta)
        || !move_meta (dst, dst_info, src, src_info, meta, map)
        || has_lost_detections (dst, src, visible, &inverse))
      gst_cuda_vision_analytics_move (dst, meta, visible, &inverse);
  }
}

void
gst_cuda_vision_carry_to_copy (
    GstBuffer *dst, GstBuffer *src, const GstVideoInfo *info, gboolean cropped)
{
  GstVideoRectangle visible = gst_cuda_vision_format_get_visible_region (info, src);
  gboolean moved = cropped && gst_buffer_get_video_crop_meta (src);
  const CuvMap crop = { CUV_MATRIX_IDENTITY, .input = { visible.w, visible.h },
    .output = { info->width, info->height } };

  carry (dst, info, src, info, moved ? &crop : NULL, TRUE);
  if (moved) {
    gst_cuda_vision_custom_meta_copy_cropped (dst, src, info);
    gst_cuda_vision_lens_meta_move (dst, info, src, info, &crop.matrix);
  }
}

void
gst_cuda_vision_carry_through_warp (GstBuffer *dst, const GstVideoInfo *dst_info, GstBuffer *src,
    const GstVideoInfo *src_info, const CuvMap *map)
{
  carry (dst, dst_info, src, src_info, map,
      dst_info->finfo == src_info->finfo
          && gst_video_colorimetry_is_equal (&dst_info->colorimetry, &src_info->colorimetry));
}
