/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/element-geometry.h"

#include <gst/base/gstbasetransform.h>

#include "cuda/placement/direction.h"

/* These have the properties left, right, top and bottom. */
static const char *const croppers[] = { "videocrop", "videobox", NULL };

/* These may have the properties add-borders and video-direction. */
static const char *const scalers[] = { "videoflip", "videoscale", "videoconvert",
  "videoconvertscale", "cudascale", "cudaconvert", "cudaconvertscale", NULL };

/* These leave each pixel in its place, as do the elements of the classes below. */
static const char *const keepers[] = { "videorate", "imagefreeze", "interlace", "alpha",
  "cudaupload", "cudadownload", "glupload", "gldownload", "glcolorconvert", "textoverlay",
  "timeoverlay", "clockoverlay", "overlaycomposition", NULL };
static const char *const keeper_classes[] = { "Generic", "Codec",
  "Filter/Effect/Video/Deinterlace" };

CuvRect
gst_cuda_vision_geometry_fit (const GstVideoInfo *in, const GstVideoInfo *out)
{
  int n, d;

  if (!gst_util_fraction_multiply (in->width, in->height, in->par_n, in->par_d, &n, &d)
      || !gst_util_fraction_multiply (n, d, out->par_d, out->par_n, &n, &d) || n == 0)
    return (CuvRect){ 0, 0, out->width, out->height };

  const guint64 height = gst_util_uint64_scale_int (out->width, d, n);

  if (height <= (guint64) out->height)
    return (CuvRect){ 0, (out->height - (int) height) / 2, out->width, (int) height };

  const int width = (int) gst_util_uint64_scale_int (out->height, n, d);

  return (CuvRect){ (out->width - width) / 2, 0, width, out->height };
}

static gboolean
keeps_pixels (GstElement *element, GstElementFactory *factory)
{
  const char *classes = gst_element_get_metadata (element, GST_ELEMENT_METADATA_KLASS);

  for (gsize i = 0; classes && i < G_N_ELEMENTS (keeper_classes); i++) {
    if (g_str_has_prefix (classes, keeper_classes[i]))
      return TRUE;
  }
  if (g_strv_contains (keepers, GST_OBJECT_NAME (factory)))
    return TRUE;
  if (!GST_IS_BASE_TRANSFORM (element))
    return FALSE;

  /* Our filters that move pixels drop the lens event, so any of ours that occurs here keeps them in
   * place. */
  return gst_base_transform_is_passthrough (GST_BASE_TRANSFORM (element))
      || gst_base_transform_is_in_place (GST_BASE_TRANSFORM (element))
      || g_strcmp0 (gst_plugin_feature_get_plugin_name (GST_PLUGIN_FEATURE (factory)), "cudavision")
      == 0;
}

/* Leaves *value as it is if the element has no such property. */
static void
get_optional (GstElement *element, const char *name, gpointer value)
{
  if (g_object_class_find_property (G_OBJECT_GET_CLASS (element), name))
    g_object_get (element, name, value, NULL);
}

/* Finds how much is cut from the start of one axis. It is negative for a border. */
static gboolean
find_cut (GstElement *element, const char *first, const char *last, int total, int *start)
{
  int end;

  g_object_get (element, first, start, last, &end, NULL);

  /* To videocrop, -1 means as much as the caps need. */
  if (g_str_equal (G_OBJECT_TYPE_NAME (element), "GstVideoCrop") && (*start == -1 || end == -1)) {
    if (*start == -1)
      *start = end == -1 ? total / 2 : total - end;
    return TRUE;
  }
  return (gint64) *start + end == total;
}

static gboolean
find_crop (GstElement *element, const GstVideoInfo *in, const GstVideoInfo *out, CuvMatrix *matrix)
{
  int left, top;

  if (!find_cut (element, "left", "right", in->width - out->width, &left)
      || !find_cut (element, "top", "bottom", in->height - out->height, &top))
    return FALSE;
  *matrix = (CuvMatrix){ { 1, 0, -left, 0, 1, -top, 0, 0, 1 } };
  return TRUE;
}

/* A tag of the stream overrules a global one. */
static GstVideoOrientationMethod
get_tagged_direction (GstPad *sink)
{
  GstVideoOrientationMethod direction = GST_VIDEO_ORIENTATION_IDENTITY;

  for (guint i = 0;; i++) {
    g_autoptr (GstEvent) event = gst_pad_get_sticky_event (sink, GST_EVENT_TAG, i);
    GstTagList *tags;

    if (!event)
      return direction;
    gst_event_parse_tag (event, &tags);
    if (gst_video_orientation_from_tag (tags, &direction)
        && gst_tag_list_get_scope (tags) == GST_TAG_SCOPE_STREAM)
      return direction;
  }
}

static gboolean
find_turn_and_scale (GstElement *element, GstPad *sink, const GstVideoInfo *in,
    const GstVideoInfo *out, CuvMatrix *matrix)
{
  GstVideoOrientationMethod method = GST_VIDEO_ORIENTATION_IDENTITY;
  gboolean adds_borders = FALSE;

  get_optional (element, "video-direction", &method);
  get_optional (element, "add-borders", &adds_borders);
  if (method == GST_VIDEO_ORIENTATION_AUTO)
    method = get_tagged_direction (sink);
  if (method > GST_VIDEO_ORIENTATION_UR_LL)
    return FALSE;

  const CuvDirection direction = (CuvDirection) method;
  const CuvSize stored = { in->width, in->height },
                size = cuv_direction_turn_size (direction, stored);
  const gboolean swaps = cuv_direction_swaps_axes (direction);
  const GstVideoInfo turned = { .width = size.width,
    .height = size.height,
    .par_n = swaps ? in->par_d : in->par_n,
    .par_d = swaps ? in->par_n : in->par_d };
  const CuvRect to = adds_borders ? gst_cuda_vision_geometry_fit (&turned, out)
                                  : (CuvRect){ 0, 0, out->width, out->height };
  const CuvMatrix back = cuv_direction_get_map (direction, stored),
                  turn = cuv_matrix_invert (&back);

  *matrix = cuv_matrix_multiply (
      cuv_matrix_stretch (size, to), cuv_matrix_scale_to (&turn, (CuvPoint){ 0 }));
  return to.width > 0 && to.height > 0
      && (!g_str_equal (G_OBJECT_TYPE_NAME (element), "GstVideoFlip")
          || cuv_size_equal (size, (CuvSize){ out->width, out->height }));
}

static gboolean
get_info (GstPad *pad, GstVideoInfo *info)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

  return caps && gst_video_info_from_caps (info, caps);
}

GstCudaVisionGeometryState
gst_cuda_vision_geometry_extend (
    GstCudaVisionGeometry *geometry, GstElement *element, GstPad *sink, GstPad *src)
{
  GstElementFactory *factory = gst_element_get_factory (element);
  GstVideoInfo in, out;
  CuvMatrix step;

  if (!factory)
    return GST_CUDA_VISION_GEOMETRY_UNKNOWN;

  const gboolean crops = g_strv_contains (croppers, GST_OBJECT_NAME (factory));

  if (!crops && !g_strv_contains (scalers, GST_OBJECT_NAME (factory)))
    return keeps_pixels (element, factory) ? GST_CUDA_VISION_GEOMETRY_KNOWN
                                           : GST_CUDA_VISION_GEOMETRY_UNKNOWN;
  if (!get_info (sink, &in) || !get_info (src, &out)
      || !cuv_size_equal (geometry->input, (CuvSize){ out.width, out.height })
      || !(crops ? find_crop (element, &in, &out, &step)
                 : find_turn_and_scale (element, sink, &in, &out, &step)))
    return GST_CUDA_VISION_GEOMETRY_CHANGED;

  geometry->matrix = cuv_matrix_multiply (geometry->matrix, step);
  geometry->input = (CuvSize){ in.width, in.height };
  return GST_CUDA_VISION_GEOMETRY_KNOWN;
}
