/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudavisionoverlay draws a frame's keypoints, its inliers, the outline of its reference, its
 * regions, and the overlays that elements such as textoverlay attach.
 *
 *   gst-launch-1.0 videotestsrc pattern=ball ! cudavisionupload ! cudasift ! cudavisionoverlay \
 *       ! cudavisiondownload ! videoconvert ! autovideosink
 */
#include "cuda/render/overlay/overlay.h"
#include "gst/common/format.h"
#include "gst/core/array.h"
#include "gst/core/filter.h"
#include "gst/core/scope.h"
#include "gst/elements/elements.h"
#include "gst/elements/overlay/composition.h"
#include "gst/memory/memory.h"
#include "gst/meta/features.h"
#include "gst/meta/homography.h"
#include "gst/meta/lens-event.h"
#include "gst/meta/regions.h"

GST_DEBUG_CATEGORY_STATIC (overlay_debug);
#define GST_CAT_DEFAULT overlay_debug

#define FIELD(member) offsetof (GstCudaVisionOverlay, member)

typedef struct {
  guint color, inlier_color, outline_color, region_color;
  gboolean inliers_only, draws_regions;
} Settings;

static const Settings defaults = {
  .color = 0xff00ff00,
  .inlier_color = 0xffffe000,
  .outline_color = 0xffff00ff,
  .region_color = 0xff00e0ff,
  .draws_regions = TRUE,
};

G_DECLARE_FINAL_TYPE (
    GstCudaVisionOverlay, gst_cuda_vision_overlay, GST, CUDA_VISION_OVERLAY, GstCudaVisionFilter)

struct _GstCudaVisionOverlay {
  GstCudaVisionFilter parent;

  Settings settings; /* under the object lock */
  GstAllocator *keypoint_allocator, *flag_allocator;
  GArray *regions;
  GstCudaVisionCompositions compositions;
};

G_DEFINE_TYPE (GstCudaVisionOverlay, gst_cuda_vision_overlay, GST_TYPE_CUDA_VISION_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    cudavisionoverlay, "cudavisionoverlay", GST_RANK_NONE, gst_cuda_vision_overlay_get_type ())

static gboolean
draw_keypoints (GstCudaVisionOverlay *self, const CuvImage *image, const Settings *settings,
    const GstCudaVisionFeatures *features, GstBuffer *inlier_flags, GError **error)
{
  GstCudaVisionSession *session = &self->parent.session;
  guint count = features->count;
  gboolean has_flags = inlier_flags && gst_buffer_get_size (inlier_flags) == count;
  g_autoptr (GstBuffer) keypoint_array = gst_cuda_vision_array_import (
      session, &self->keypoint_allocator, features->keypoints, count, sizeof (CuvKeypoint), error);

  if (!keypoint_array)
    return FALSE;

  g_autoptr (GstBuffer) flag_array = gst_cuda_vision_array_import (
      session, &self->flag_allocator, inlier_flags, has_flags ? count : 0, 1, error);

  if (!flag_array)
    return FALSE;

  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (session, error);
  const CuvKeypoint *keypoints =
      gst_cuda_vision_scope_open_array (&scope, keypoint_array, CUV_ACCESS_READ);
  const guint8 *flags = gst_cuda_vision_scope_open_array (&scope, flag_array, CUV_ACCESS_READ);
  gboolean ok = scope.ok;

  if (ok && !settings->inliers_only) {
    ok = cuv_overlay_keypoints (
        session->stream, image, keypoints, NULL, count, settings->color, error);
  }
  if (ok && flags) {
    ok = cuv_overlay_keypoints (
        session->stream, image, keypoints, flags, count, settings->inlier_color, error);
  }
  return gst_cuda_vision_scope_end (&scope, ok);
}

static gboolean
draw_regions (GstCudaVisionOverlay *self, const CuvImage *image, GstBuffer *buffer, guint32 argb,
    GError **error)
{
  const GstVideoRectangle visible =
      gst_cuda_vision_format_get_visible_region (&self->parent.in.info, buffer);
  g_autofree CuvQuad *quads = g_new (CuvQuad, self->regions->len);
  guint count = 0;

  for (guint i = 0; i < self->regions->len; i++) {
    GstCudaVisionRegion region = g_array_index (self->regions, GstCudaVisionRegion, i);
    const CuvBounds b = region.box;

    /* The lines run through the box's outermost pixels. */
    region.box = (CuvBounds){ b.left + 0.5 - visible.x, b.top + 0.5 - visible.y,
      b.right - 0.5 - visible.x, b.bottom - 0.5 - visible.y };
    if (cuv_bounds_have_area (b))
      quads[count++] = gst_cuda_vision_region_get_corners (&region);
  }
  return cuv_overlay_quads (self->parent.session.stream, image, quads, count, argb, error);
}

static GstFlowReturn
gst_cuda_vision_overlay_process (GstCudaVisionFilter *filter, GstBuffer **buffer, GError **error)
{
  GstCudaVisionOverlay *self = GST_CUDA_VISION_OVERLAY (filter);
  GstCudaVisionRegistration meta;
  GstCudaVisionFeatures features;

  GST_OBJECT_LOCK (self);
  Settings settings = self->settings;
  GST_OBJECT_UNLOCK (self);

  if (!gst_cuda_vision_filter_import_for_writing (filter, buffer, error))
    return GST_FLOW_ERROR;

  g_array_set_size (self->regions, 0);
  if (settings.draws_regions)
    gst_cuda_vision_regions_collect (*buffer, self->regions);

  gboolean has_keypoints =
      gst_cuda_vision_features_get (*buffer, &filter->in.info, &features) && features.count > 0;
  gboolean is_registered =
      gst_cuda_vision_homography_meta_get (*buffer, &filter->in.info, &meta) && meta.result.valid;

  GST_LOG_OBJECT (self, "drawing %u keypoints and %s outline", has_keypoints ? features.count : 0,
      is_registered ? "the" : "no");
  if (!has_keypoints && !is_registered && self->regions->len == 0
      && !gst_buffer_get_video_overlay_composition_meta (*buffer))
    return GST_FLOW_OK;

  CuvLensParams params = { CUV_LENS_NONE };

  if (is_registered
      && !gst_cuda_vision_lens_find (filter->in.pad, *buffer, &filter->in.info, &params, error))
    return GST_FLOW_ERROR;

  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (&filter->session, error);
  CuvImage image =
      gst_cuda_vision_scope_open_frame (&scope, *buffer, &filter->out.info, CUV_ACCESS_WRITE);
  gboolean ok = scope.ok;

  if (ok && has_keypoints) {
    ok = draw_keypoints (
        self, &image, &settings, &features, is_registered ? meta.inlier_flags : NULL, error);
  }
  if (ok && is_registered) {
    const CuvLens lens = cuv_lens_from_params (&params);

    ok = cuv_overlay_outline (filter->session.stream, &image, &lens, &meta.result.matrix,
        meta.reference, settings.outline_color, error);
  }
  ok = ok && draw_regions (self, &image, *buffer, settings.region_color, error)
      && gst_cuda_vision_compositions_blend (
          &self->compositions, &filter->session, &image, *buffer, error);
  return gst_cuda_vision_flow_from_result (gst_cuda_vision_scope_end (&scope, ok));
}

static void
gst_cuda_vision_overlay_stop (GstCudaVisionFilter *filter)
{
  GstCudaVisionOverlay *self = GST_CUDA_VISION_OVERLAY (filter);

  gst_cuda_vision_allocator_retire (&self->keypoint_allocator);
  gst_cuda_vision_allocator_retire (&self->flag_allocator);
  gst_cuda_vision_compositions_clear (&self->compositions);
}

static void
gst_cuda_vision_overlay_finalize (GObject *object)
{
  g_array_unref (GST_CUDA_VISION_OVERLAY (object)->regions);
  G_OBJECT_CLASS (gst_cuda_vision_overlay_parent_class)->finalize (object);
}

static void
install_color (GObjectClass *klass, gsize field, guint argb, const char *name, const char *nick,
    const char *blurb)
{
  gst_cuda_vision_field_install (klass, field,
      g_param_spec_uint (
          name, nick, blurb, 0, G_MAXUINT32, argb, GST_CUDA_VISION_PARAM_CONTROLLABLE));
}

static void
gst_cuda_vision_overlay_class_init (GstCudaVisionOverlayClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstCudaVisionFilterClass *filter_class = GST_CUDA_VISION_FILTER_CLASS (klass);

  GST_DEBUG_CATEGORY_INIT (overlay_debug, "cudavisionoverlay", 0, "Drawing of features");

  object_class->set_property = gst_cuda_vision_field_set_property;
  object_class->get_property = gst_cuda_vision_field_get_property;
  object_class->finalize = gst_cuda_vision_overlay_finalize;

  filter_class->preferred_memory = GST_CUDA_VISION_CAPS_OURS;
  filter_class->takes_compositions = TRUE;
  filter_class->stop = gst_cuda_vision_overlay_stop;
  filter_class->process = gst_cuda_vision_overlay_process;

  install_color (object_class, FIELD (settings.color), defaults.color, "color", "Colour",
      "The colour of the keypoints as 0xAARRGGBB, which replaces the pixels, alpha included");
  install_color (object_class, FIELD (settings.inlier_color), defaults.inlier_color, "inlier-color",
      "Inlier colour",
      "The colour of the keypoints that agree with the frame's homography, as 0xAARRGGBB");
  install_color (object_class, FIELD (settings.outline_color), defaults.outline_color,
      "outline-color", "Outline colour", "The colour of the reference's outline, as 0xAARRGGBB");
  gst_cuda_vision_field_install (object_class, FIELD (settings.inliers_only),
      g_param_spec_boolean ("inliers-only", "Inliers only",
          "Draw only the keypoints that are inliers of the frame's homography",
          defaults.inliers_only, GST_CUDA_VISION_PARAM_CONTROLLABLE));
  gst_cuda_vision_field_install (object_class, FIELD (settings.draws_regions),
      g_param_spec_boolean ("draw-regions", "Draw regions",
          "Draw the boxes of the frame's regions of interest and detections",
          defaults.draws_regions, GST_CUDA_VISION_PARAM_CONTROLLABLE));
  install_color (object_class, FIELD (settings.region_color), defaults.region_color, "region-color",
      "Region colour", "The colour of those boxes, as 0xAARRGGBB");

  gst_cuda_vision_filter_class_add_pads (filter_class, gst_cuda_vision_caps_new_for_kernels ());
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA overlay",
      "Filter/Effect/Video/Hardware",
      "Draws keypoints, inliers, the outline of the reference, boxes and overlay compositions",
      GST_CUDA_VISION_AUTHOR);
}

static void
gst_cuda_vision_overlay_init (GstCudaVisionOverlay *self)
{
  self->parent.pixels = GST_CUDA_VISION_PIXELS_WRITE;
  self->settings = defaults;
  self->regions = g_array_new (FALSE, FALSE, sizeof (GstCudaVisionRegion));
}
