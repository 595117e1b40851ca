/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudaredact hides a frame's regions, such as faces and number plates, or fixed rectangles.
 *
 *   gst-launch-1.0 videotestsrc ! cudavisionupload ! cudaredact regions=25%,25%,50%,50% \
 *       ! cudavisiondownload ! videoconvert ! autovideosink
 */
#include "cuda/render/redact/redact.h"
#include "gst/core/filter.h"
#include "gst/core/region-choice.h"
#include "gst/core/scope.h"
#include "gst/elements/elements.h"
#include "gst/meta/analytics.h"

#define FIELD(member) offsetof (GstCudaVisionRedact, member)

G_DECLARE_FINAL_TYPE (
    GstCudaVisionRedact, gst_cuda_vision_redact, GST, CUDA_VISION_REDACT, GstCudaVisionFilter)

struct _GstCudaVisionRedact {
  GstCudaVisionFilter parent;

  /* Under the object lock. */
  CuvRedactMode mode;
  GstCudaVisionRegionChoice choice;

  CuvBlock *scratch;
};

G_DEFINE_TYPE (GstCudaVisionRedact, gst_cuda_vision_redact, GST_TYPE_CUDA_VISION_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    cudaredact, "cudaredact", GST_RANK_NONE, gst_cuda_vision_redact_get_type ())

/* The upright box around a region and its margin. */
static CuvBounds
get_box (GstCudaVisionRegion region, double margin)
{
  const CuvBounds b = region.box;
  const double x = margin * (b.right - b.left), y = margin * (b.bottom - b.top);
  CuvBounds around = CUV_BOUNDS_EMPTY;

  region.box = (CuvBounds){ b.left - x, b.top - y, b.right + x, b.bottom + y };

  const CuvQuad quad = gst_cuda_vision_region_get_corners (&region);

  for (int i = 0; i < 4; i++)
    cuv_bounds_extend (&around, quad.corner[i].x + 0.5, quad.corner[i].y + 0.5);
  return gst_cuda_vision_box_round_outwards (around);
}

static GstFlowReturn
gst_cuda_vision_redact_process (GstCudaVisionFilter *filter, GstBuffer **buffer, GError **error)
{
  GstCudaVisionRedact *self = GST_CUDA_VISION_REDACT (filter);
  const GstVideoInfo *info = &filter->out.info;

  GST_OBJECT_LOCK (self);
  const CuvRedactMode mode = self->mode;
  g_auto (GstCudaVisionRegionChoice) choice = gst_cuda_vision_region_choice_copy (&self->choice);
  GST_OBJECT_UNLOCK (self);

  if (gst_cuda_vision_analytics_are_unreadable (*buffer)) {
    g_set_error_literal (error, GST_CORE_ERROR, GST_CORE_ERROR_DISABLED,
        "The frame has analytics detections, which this build cannot read and so cannot hide. "
        "Install libgstreamer-plugins-bad1.0-dev, and build again");
    return GST_FLOW_ERROR;
  }
  if (!gst_cuda_vision_filter_import_for_writing (filter, buffer, error))
    return GST_FLOW_ERROR;

  g_autoptr (GArray) regions = gst_cuda_vision_region_choice_find (
      &choice, *buffer, gst_cuda_vision_format_get_visible_region (info, *buffer));
  g_autofree CuvBounds *boxes = g_new (CuvBounds, regions->len);

  if (regions->len == 0)
    return GST_FLOW_OK;
  for (guint i = 0; i < regions->len; i++)
    boxes[i] = get_box (g_array_index (regions, GstCudaVisionRegion, i), choice.margin);

  /* Open the whole frame, since pixels outside a crop meta are still in the buffer. */
  const GstVideoMeta *meta = gst_buffer_get_video_meta (*buffer);
  const GstVideoRectangle whole = { 0, 0,
    meta ? (int) MIN (meta->width, CUV_MAX_SIZE) : info->width,
    meta ? (int) MIN (meta->height, CUV_MAX_SIZE) : info->height };
  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (&filter->session, error);
  const CuvImage image =
      gst_cuda_vision_scope_open_region (&scope, *buffer, info, &whole, CUV_ACCESS_WRITE);
  const gboolean queued = scope.ok
      && cuv_redact (filter->session.stream, &image,
          gst_cuda_vision_port_is_interlaced (&filter->in, *buffer), boxes, regions->len, mode,
          &self->scratch, error);

  return gst_cuda_vision_flow_from_result (gst_cuda_vision_scope_end (&scope, queued));
}

static void
gst_cuda_vision_redact_stop (GstCudaVisionFilter *filter)
{
  GstCudaVisionRedact *self = GST_CUDA_VISION_REDACT (filter);

  if (self->scratch)
    cuv_stream_wait (filter->session.stream, NULL);
  g_clear_pointer (&self->scratch, cuv_block_free);
}

static void
gst_cuda_vision_redact_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  const gsize field = gst_cuda_vision_field_from_pspec (pspec);
  GstCudaVisionRedact *self = GST_CUDA_VISION_REDACT (object);
  g_autoptr (GError) error = NULL;

  gst_cuda_vision_live_begin_set (&self->parent.live);
  if (field == FIELD (mode))
    gst_cuda_vision_field_set (self, field, value);
  else
    gst_cuda_vision_region_choice_set (&self->choice, field - FIELD (choice), value, &error);
  gst_cuda_vision_live_end_set (&self->parent.live, pspec, error);
}

static void
gst_cuda_vision_redact_finalize (GObject *object)
{
  gst_cuda_vision_region_choice_clear (&GST_CUDA_VISION_REDACT (object)->choice);
  G_OBJECT_CLASS (gst_cuda_vision_redact_parent_class)->finalize (object);
}

static void
gst_cuda_vision_redact_class_init (GstCudaVisionRedactClass *klass)
{
  static const GEnumValue modes[] = {
    { CUV_REDACT_PIXELATE, "At most 6 by 4 blocks of one colour each", "pixelate" },
    { CUV_REDACT_BLUR, "A smooth blend of the same colours", "blur" },
    { CUV_REDACT_FILL, "Black", "fill" },
    { 0 },
  };
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstCudaVisionFilterClass *filter_class = GST_CUDA_VISION_FILTER_CLASS (klass);

  object_class->set_property = gst_cuda_vision_redact_set_property;
  object_class->get_property = gst_cuda_vision_field_get_property;
  object_class->finalize = gst_cuda_vision_redact_finalize;

  filter_class->preferred_memory = GST_CUDA_VISION_CAPS_OURS;
  filter_class->stop = gst_cuda_vision_redact_stop;
  filter_class->process = gst_cuda_vision_redact_process;

  gst_cuda_vision_field_install (object_class, FIELD (mode),
      g_param_spec_enum ("mode", "Mode", "What takes a region's place",
          gst_cuda_vision_register_enum ("GstCudaVisionRedactMode", modes), CUV_REDACT_PIXELATE,
          GST_CUDA_VISION_PARAM_CONTROLLABLE));
  gst_cuda_vision_region_choice_install (object_class, FIELD (choice));
  gst_cuda_vision_filter_class_add_pads (filter_class, gst_cuda_vision_caps_new_for_kernels ());
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "CUDA redaction",
      "Filter/Effect/Video/Hardware", "Pixelates, blurs or fills regions beyond recognition",
      GST_CUDA_VISION_AUTHOR);
}

static void
gst_cuda_vision_redact_init (GstCudaVisionRedact *self)
{
  self->parent.pixels = GST_CUDA_VISION_PIXELS_WRITE;
  self->choice.adds_rectangles = TRUE;
}
