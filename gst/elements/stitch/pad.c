/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/stitch/pad.h"

#include "gst/common/properties.h"

#define FIELD(member) offsetof (GstCudaVisionStitchPad, member)

/* A camera is silent after this long, or after SILENT_FRAMES of its own if that is longer. It only
 * causes a warning. Chosen by hand. */
#define SILENT_TIME (2 * GST_SECOND)
#define SILENT_FRAMES 3

static const GEnumValue lens_kinds[] = {
  { CUV_LENS_KIND_AUTO, "Told from the video", "auto" },
  { CUV_LENS_KIND_ORDINARY, "With little distortion", "ordinary" },
  { CUV_LENS_KIND_FISHEYE, "A fisheye or a very wide lens, with a black rim or without",
      "fisheye" },
  { CUV_LENS_KIND_DUAL_FISHEYE, "Both circles of a 360 camera in one frame", "dual-fisheye" },
  { 0 },
};

G_DEFINE_TYPE (
    GstCudaVisionStitchPad, gst_cuda_vision_stitch_pad, GST_TYPE_CUDA_VISION_AGGREGATOR_PAD)

/* Exchanges *frame with the one that is shown. */
static void
exchange (GstCudaVisionStitchPad *self, GstCudaVisionArrival *frame)
{
  const GstCudaVisionArrival next = *frame;

  GST_OBJECT_LOCK (self);
  *frame = self->shown;
  self->shown = next;
  GST_OBJECT_UNLOCK (self);
}

static void
show_nothing (GstCudaVisionStitchPad *self)
{
  g_auto (GstCudaVisionArrival) frame = { 0 };

  exchange (self, &frame);
}

/* Takes the frame that was peeked. One from outside its segment is never shown. */
static void
show_next (GstCudaVisionStitchPad *self, GstCudaVisionArrival *next)
{
  const gboolean is_shown = next->end > 0;

  self->silence = 0;
  if (is_shown)
    exchange (self, next);

  /* If the buffer is gone, a flush has come between. */
  if (!gst_aggregator_pad_drop_buffer (GST_AGGREGATOR_PAD (self)) && is_shown)
    show_nothing (self);
}

gboolean
gst_cuda_vision_stitch_pad_catch_up (GstCudaVisionStitchPad *self, GstClockTime start)
{
  for (;;) {
    g_auto (GstCudaVisionArrival) next = { 0 };

    if (!gst_cuda_vision_aggregator_pad_peek (&self->parent, &next))
      return gst_aggregator_pad_is_eos (GST_AGGREGATOR_PAD (self))
          || gst_cuda_vision_aggregator_pad_is_inactive (&self->parent);
    if (next.end > start)
      return TRUE;
    show_next (self, &next);
  }
}

gboolean
gst_cuda_vision_stitch_pad_select (
    GstCudaVisionStitchPad *self, GstClockTime start, GstClockTime end)
{
  const gboolean is_eos = gst_aggregator_pad_is_eos (GST_AGGREGATOR_PAD (self));
  g_auto (GstCudaVisionArrival) next = { 0 };

  if (gst_cuda_vision_aggregator_pad_peek (&self->parent, &next) && next.start < end)
    show_next (self, &next);

  GST_OBJECT_LOCK (self);
  /* Rounded times must not make a camera's last frame reach into one more slot. */
  const GstClockTime slack = is_eos && self->shown.start < start ? GST_MSECOND : 0;
  const gboolean is_over = !self->shown.buffer || self->shown.end <= start + slack;
  const gboolean is_repeated =
      is_eos ? self->repeats_after_eos : start - self->shown.end <= self->max_repeat;
  GST_OBJECT_UNLOCK (self);

  if (is_over && !is_repeated)
    show_nothing (self);
  return !is_eos || !is_over;
}

gboolean
gst_cuda_vision_stitch_pad_falls_silent (GstCudaVisionStitchPad *self, GstClockTime duration)
{
  GstAggregatorPad *pad = GST_AGGREGATOR_PAD (self);
  const GstClockTime period = self->parent.period, before = self->silence;
  const GstClockTime limit =
      MAX (SILENT_TIME, GST_CLOCK_TIME_IS_VALID (period) ? SILENT_FRAMES * period : 0);

  if (gst_aggregator_pad_is_eos (pad) || gst_aggregator_pad_has_buffer (pad))
    return FALSE;
  self->silence += duration;
  return before < limit && self->silence >= limit;
}

GstCudaVisionArrival
gst_cuda_vision_stitch_pad_get_shown (GstCudaVisionStitchPad *self)
{
  GST_OBJECT_LOCK (self);
  const GstCudaVisionArrival shown = self->shown;
  if (shown.buffer)
    gst_buffer_ref (shown.buffer);
  if (shown.caps)
    gst_caps_ref (shown.caps);
  GST_OBJECT_UNLOCK (self);
  return shown;
}

static GstFlowReturn
gst_cuda_vision_stitch_pad_flush (GstAggregatorPad *pad, GstAggregator *aggregator)
{
  show_nothing (GST_CUDA_VISION_STITCH_PAD (pad));
  return GST_FLOW_OK;
}

static gboolean
gst_cuda_vision_stitch_pad_start (GstCudaVisionAggregatorPad *pad, GError **error)
{
  GST_CUDA_VISION_STITCH_PAD (pad)->silence = 0;
  return gst_cuda_vision_mask_location_update (
      &GST_CUDA_VISION_STITCH_PAD (pad)->mask_location, &pad->live, NULL, error);
}

static void
gst_cuda_vision_stitch_pad_stop (GstCudaVisionAggregatorPad *pad)
{
  GstCudaVisionStitchPad *self = GST_CUDA_VISION_STITCH_PAD (pad);

  gst_cuda_vision_mask_location_stop (&self->mask_location, GST_OBJECT (self));
  show_nothing (self);
}

static void
gst_cuda_vision_stitch_pad_set_property (
    GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  const gsize field = gst_cuda_vision_field_from_pspec (pspec);
  GstCudaVisionStitchPad *self = GST_CUDA_VISION_STITCH_PAD (object);

  gst_cuda_vision_live_begin_set (&self->parent.live);
  if (field == FIELD (mask_location.path.value))
    gst_cuda_vision_live_path_set (&self->mask_location.path, g_value_get_string (value));
  else
    gst_cuda_vision_field_set (self, field, value);
  gst_cuda_vision_live_end_set (&self->parent.live, pspec, NULL);
}

static void
gst_cuda_vision_stitch_pad_finalize (GObject *object)
{
  g_clear_pointer (&GST_CUDA_VISION_STITCH_PAD (object)->mask_location.path.value, g_free);
  G_OBJECT_CLASS (gst_cuda_vision_stitch_pad_parent_class)->finalize (object);
}

static void
gst_cuda_vision_stitch_pad_class_init (GstCudaVisionStitchPadClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = gst_cuda_vision_stitch_pad_set_property;
  object_class->get_property = gst_cuda_vision_field_get_property;
  object_class->finalize = gst_cuda_vision_stitch_pad_finalize;
  GST_AGGREGATOR_PAD_CLASS (klass)->flush = gst_cuda_vision_stitch_pad_flush;
  klass->parent_class.start = gst_cuda_vision_stitch_pad_start;
  klass->parent_class.stop = gst_cuda_vision_stitch_pad_stop;

  gst_cuda_vision_field_install (object_class, FIELD (mask_location.path.value),
      g_param_spec_string ("mask-location", "Mask location",
          "An image file, scaled to the frame, whose black parts are hidden", NULL,
          GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (object_class, FIELD (lens_kind),
      g_param_spec_enum ("lens", "Lens", "The kind of lens, if the frames have no lens meta",
          gst_cuda_vision_register_enum ("GstCudaVisionLensKind", lens_kinds), CUV_LENS_KIND_AUTO,
          GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (object_class, FIELD (repeats_after_eos),
      g_param_spec_boolean ("repeat-after-eos", "Repeat after EOS",
          "Keep showing the last frame once the camera has ended", FALSE,
          GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (object_class, FIELD (max_repeat),
      g_param_spec_uint64 ("max-last-buffer-repeat", "Longest repetition",
          "The nanoseconds for which the last frame of a stalled camera is shown (-1 = for ever)",
          0, G_MAXUINT64, GST_CLOCK_TIME_NONE, GST_CUDA_VISION_PARAM_LIVE));
}

static void
gst_cuda_vision_stitch_pad_init (GstCudaVisionStitchPad *self)
{
  self->max_repeat = GST_CLOCK_TIME_NONE;
}
