/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/stitch/negotiation.h"

#include <math.h>

#include "gst/common/format.h"
#include "gst/core/colorimetry.h"
#include "gst/core/fixate.h"

#define DEFAULT_RATE ((GstCudaVisionFraction){ GST_CUDA_VISION_USUAL_RATE, 1 })

/* The most that get_colour_loss() returns. */
#define MAX_COLOUR_LOSS 2

GstCudaVisionFraction
gst_cuda_vision_rate_or_default (GstCudaVisionFraction rate)
{
  return rate.n > 0 ? rate : DEFAULT_RATE;
}

void
gst_cuda_vision_preferred_caps_clear (GstCudaVisionPreferredCaps *self)
{
  gst_clear_caps (&self->format);
  *self = (GstCudaVisionPreferredCaps){ 0 };
}

static guint
get_worst_loss (const GstVideoFormatInfo *const from[CUV_MAX_CAMERAS], const GstVideoFormatInfo *to)
{
  guint worst = 0;

  for (guint i = 0; i < CUV_MAX_CAMERAS; i++) {
    if (from[i])
      worst = MAX (worst, gst_cuda_vision_fixate_get_loss (from[i], to));
  }
  return worst;
}

/* Of equal formats, one in HDR costs the other cameras least, and then one of wide gamut. */
static guint
get_colour_loss (const GstVideoColorimetry *colorimetry)
{
  return !gst_cuda_vision_colorimetry_is_hdr (colorimetry)
      + !gst_cuda_vision_colorimetry_exceeds_bt709 (colorimetry);
}

/* In a tie the current format wins, so that a new camera does not change the caps needlessly. */
static void
choose_format (GstCudaVisionPreferredCaps *self, GstCaps *const inputs[CUV_MAX_CAMERAS],
    const GstVideoFormatInfo *const formats[CUV_MAX_CAMERAS],
    const guint colour_losses[CUV_MAX_CAMERAS])
{
  GstCaps *best = self->format;
  guint least = G_MAXUINT;

  for (guint i = 0; i < CUV_MAX_CAMERAS; i++) {
    if (!formats[i])
      continue;

    const guint loss =
        (MAX_COLOUR_LOSS + 1) * get_worst_loss (formats, formats[i]) + colour_losses[i];

    if (loss < least || (loss == least && inputs[i] == self->format)) {
      best = inputs[i];
      least = loss;
    }
  }
  gst_caps_replace (&self->format, best);
}

void
gst_cuda_vision_preferred_caps_follow_inputs (
    GstCudaVisionPreferredCaps *self, GstCaps *const inputs[CUV_MAX_CAMERAS])
{
  const GstVideoFormatInfo *formats[CUV_MAX_CAMERAS] = { NULL };
  guint colour_losses[CUV_MAX_CAMERAS] = { 0 };

  self->rate = (GstCudaVisionFraction){ 0, 1 };
  for (guint i = 0; i < CUV_MAX_CAMERAS; i++) {
    GstVideoInfo info;

    if (!inputs[i] || !gst_cuda_vision_format_parse_caps (&info, inputs[i]))
      continue;
    formats[i] = info.finfo;
    colour_losses[i] = get_colour_loss (&info.colorimetry);
    if (gst_util_fraction_compare (info.fps_n, info.fps_d, self->rate.n, self->rate.d) > 0)
      self->rate = (GstCudaVisionFraction){ info.fps_n, info.fps_d };
  }
  choose_format (self, inputs, formats, colour_losses);
}

/* All that downstream takes and the port can give. */
static GstCaps *
get_choices (GstCudaVisionPort *out)
{
  g_autoptr (GstCaps) template = gst_pad_get_pad_template_caps (out->pad);
  g_autoptr (GstCaps) possible = gst_caps_ref (template);

  if (gst_cuda_vision_port_can_export_to_nvcodec (out))
    gst_caps_take (&possible, gst_cuda_vision_caps_keep_allocatable (template));
  else
    gst_cuda_vision_caps_prefer_memory (&possible, GST_CUDA_VISION_CAPS_OURS);

  g_autoptr (GstCaps) taken = gst_pad_peer_query_caps (out->pad, possible);

  return gst_caps_intersect_full (taken, possible, GST_CAPS_INTERSECT_FIRST);
}

/* Narrows *choices to the wanted fraction, or else to the first choice's nearest, and returns that.
 */
static GstCudaVisionFraction
prefer_fraction (GstCaps **choices, const char *field, GstCudaVisionFraction wanted)
{
  int n = wanted.n, d = wanted.d;

  if (!gst_caps_is_empty (*choices)
      && !gst_cuda_vision_caps_prefer (choices, field, GST_TYPE_FRACTION, n, d, NULL)) {
    g_autoptr (GstStructure) first = gst_structure_copy (gst_caps_get_structure (*choices, 0));

    gst_structure_fixate_field_nearest_fraction (first, field, n, d);
    gst_structure_fixate_field (first, field);
    gst_structure_get_fraction (first, field, &n, &d);
    gst_cuda_vision_caps_prefer (choices, field, GST_TYPE_FRACTION, n, d, NULL);
  }
  return (GstCudaVisionFraction){ n, d };
}

GstCudaVisionFraction
gst_cuda_vision_preferred_caps_choose_rate (
    const GstCudaVisionPreferredCaps *self, GstCudaVisionPort *out)
{
  g_autoptr (GstCaps) choices = get_choices (out);

  return prefer_fraction (&choices, "framerate", gst_cuda_vision_rate_or_default (self->rate));
}

gboolean
gst_cuda_vision_stitch_size_is_fixed (GstCudaVisionPort *out)
{
  g_autoptr (GstCaps) choices = get_choices (out);

  for (guint i = 0; i < gst_caps_get_size (choices); i++) {
    const GstStructure *choice = gst_caps_get_structure (choices, i);

    if (!gst_structure_has_field_typed (choice, "width", G_TYPE_INT)
        || !gst_structure_has_field_typed (choice, "height", G_TYPE_INT))
      return FALSE;
  }
  return TRUE;
}

/* The width or height nearest to `length` that the choice allows. Encoders want even ones. */
static int
get_nearest (const GstStructure *choice, const char *field, double length)
{
  g_autoptr (GstStructure) copy = gst_structure_copy (choice);
  int nearest = 2 * (int) round (CLAMP (length, 2, CUV_MAX_SIZE) / 2);

  gst_structure_fixate_field_nearest_int (copy, field, nearest);
  gst_structure_get_int (copy, field, &nearest);
  return nearest;
}

/* If downstream fixes or limits one side, the other keeps the aspect ratio. */
static void
prefer_shape (GstCaps **choices, double width, double height)
{
  const GstStructure *first = gst_caps_get_structure (*choices, 0);
  const double shape = width / height;
  CuvSize size = { .width = get_nearest (first, "width", width) };

  size.height = get_nearest (first, "height", size.width / shape);
  if (fabs (size.height - size.width / shape) > 1)
    size.width = get_nearest (first, "width", size.height * shape);
  gst_cuda_vision_fixate_prefer_size (choices, size.width, size.height);
}

static void
prefer_size (GstCaps **choices, CuvSize size)
{
  const GstCudaVisionFraction pixel =
      prefer_fraction (choices, "pixel-aspect-ratio", (GstCudaVisionFraction){ 1, 1 });
  const double pixel_aspect = pixel.n > 0 ? (double) pixel.n / pixel.d : 1;

  if (pixel.n != pixel.d
      || !gst_cuda_vision_caps_prefer (
          choices, "width", G_TYPE_INT, size.width, "height", G_TYPE_INT, size.height, NULL))
    prefer_shape (choices, size.width / pixel_aspect, size.height);
}

GstCaps *
gst_cuda_vision_preferred_caps_choose_caps (
    const GstCudaVisionPreferredCaps *self, GstCudaVisionPort *out)
{
  g_autoptr (GstCaps) choices = get_choices (out);

  if (gst_caps_is_empty (choices))
    return NULL;

  prefer_fraction (&choices, "framerate", gst_cuda_vision_rate_or_default (self->rate));
  prefer_size (&choices, self->size);
  gst_cuda_vision_fixate_prefer_input (&choices, self->format, out->pad);
  gst_cuda_vision_caps_prefer (&choices, "interlace-mode", G_TYPE_STRING, "progressive", NULL);
  gst_cuda_vision_caps_prefer_memory (&choices, GST_CUDA_VISION_CAPS_OURS);
  choices = gst_caps_fixate (choices);

  if (gst_pad_peer_query_accept_caps (out->pad, choices))
    return g_steal_pointer (&choices);

  /* A muxer may offer every size, and yet accept no change. */
  return out->caps && gst_pad_peer_query_accept_caps (out->pad, out->caps)
      ? gst_caps_ref (out->caps)
      : NULL;
}
