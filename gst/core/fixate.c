/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/fixate.h"

#include "gst/core/caps.h"
#include "gst/core/colorimetry.h"
#include "gst/common/format.h"

#define MASTERING_DISPLAY "mastering-display-info"
#define LIGHT_LEVEL "content-light-level"

void
gst_cuda_vision_fixate_remove_convertible_fields (GstStructure *structure)
{
  gst_structure_remove_fields (structure, "format", "colorimetry", "chroma-site", "width", "height",
      "pixel-aspect-ratio", "interlace-mode", "field-order", MASTERING_DISPLAY, LIGHT_LEVEL, NULL);
}

void
gst_cuda_vision_fixate_remove_hdr_fields (GstStructure *structure)
{
  GstVideoColorimetry colorimetry;

  if (gst_cuda_vision_colorimetry_from_structure (&colorimetry, structure)
      && gst_cuda_vision_colorimetry_exceeds_bt709 (&colorimetry))
    gst_structure_remove_fields (structure, "colorimetry", MASTERING_DISPLAY, LIGHT_LEVEL, NULL);
}

static guint
get_subsampling (const GstVideoFormatInfo *format)
{
  return format->w_sub[1] + format->h_sub[1];
}

guint
gst_cuda_vision_fixate_get_loss (const GstVideoFormatInfo *from, const GstVideoFormatInfo *to)
{
  return 64 * (!GST_VIDEO_FORMAT_INFO_IS_GRAY (from) && GST_VIDEO_FORMAT_INFO_IS_GRAY (to))
      + 32 * (GST_VIDEO_FORMAT_INFO_HAS_ALPHA (from) && !GST_VIDEO_FORMAT_INFO_HAS_ALPHA (to))
      + 16 * (to->depth[0] < from->depth[0]) + 8 * (get_subsampling (to) > get_subsampling (from))
      + 4 * (to->depth[0] > from->depth[0]) + 2 * (to->flags != from->flags) + (to != from);
}

static const GstVideoFormatInfo *
prefer_format (GstCaps **choices, const GstVideoFormatInfo *input)
{
  g_autoptr (GstCaps) common = gst_cuda_vision_caps_new_for_common_formats ();

  /* An encoder that also takes 10 bits, as x264enc does, then writes what every player opens. */
  if (gst_cuda_vision_caps_have_format (common, input->name))
    gst_cuda_vision_caps_narrow (choices, common);

  g_autoptr (GstCaps) each = gst_caps_normalize (gst_caps_copy (*choices));
  const GstVideoFormatInfo *best = input;
  guint least = G_MAXUINT;

  for (guint i = 0; i < gst_caps_get_size (each); i++) {
    const char *name = gst_structure_get_string (gst_caps_get_structure (each, i), "format");
    const GstVideoFormatInfo *format =
        name ? gst_video_format_get_info (gst_video_format_from_string (name)) : input;
    guint loss = gst_cuda_vision_fixate_get_loss (input, format);

    if (loss < least) {
      best = format;
      least = loss;
    }
  }

  gst_cuda_vision_caps_prefer (choices, "format", G_TYPE_STRING, best->name, NULL);
  return best;
}

gboolean
gst_cuda_vision_fixate_prefer_size (GstCaps **choices, int width, int height)
{
  if (gst_cuda_vision_caps_prefer (
          choices, "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, NULL))
    return TRUE;

  *choices = gst_caps_make_writable (*choices);
  for (guint i = 0; i < gst_caps_get_size (*choices); i++) {
    GstStructure *choice = gst_caps_get_structure (*choices, i);

    gst_structure_fixate_field_nearest_int (choice, "width", width);
    gst_structure_fixate_field_nearest_int (choice, "height", height);
  }
  return FALSE;
}

static gboolean
mentions (const GstCaps *caps, const char *field)
{
  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    if (gst_structure_has_field (gst_caps_get_structure (caps, i), field))
      return TRUE;
  }
  return FALSE;
}

/* Prefers `value`, which it takes, if either side mentions the field or `force` is set. */
static void
prefer_text (
    GstCaps **choices, const GstCaps *input, const char *field, char *value, gboolean force)
{
  if (value && (force || mentions (input, field) || mentions (*choices, field)))
    gst_cuda_vision_caps_prefer (choices, field, G_TYPE_STRING, value, NULL);
  g_free (value);
}

/* Whether the primaries and the transfer function are close to those that caps imply when they
 * name none. */
static gboolean
is_ordinary (const GstVideoColorimetry *colorimetry)
{
  const GstVideoColorPrimaries primaries = colorimetry->primaries;
  const GstVideoTransferFunction transfer = colorimetry->transfer;

  return (primaries == GST_VIDEO_COLOR_PRIMARIES_UNKNOWN
             || primaries == GST_VIDEO_COLOR_PRIMARIES_BT709
             || primaries == GST_VIDEO_COLOR_PRIMARIES_BT470BG
             || primaries == GST_VIDEO_COLOR_PRIMARIES_SMPTE170M)
      && (transfer == GST_VIDEO_TRANSFER_UNKNOWN || transfer == GST_VIDEO_TRANSFER_BT709
          || transfer == GST_VIDEO_TRANSFER_BT601 || transfer == GST_VIDEO_TRANSFER_SRGB);
}

static void
prefer_colorimetry (GstCaps **choices, const GstCaps *input, const GstVideoInfo *in,
    const GstVideoFormatInfo *format, GstPad *src, gboolean spell_out)
{
  GstVideoColorimetry colorimetry = in->colorimetry;

  if (gst_cuda_vision_colorimetry_exceeds_bt709 (&colorimetry)) {
    colorimetry = gst_cuda_vision_colorimetry_choose (in, format, src);
  } else if (!gst_cuda_vision_format_have_same_model (format, in->finfo)) {
    if (is_ordinary (&colorimetry))
      return;
    colorimetry = gst_cuda_vision_colorimetry_for_format (in, format, &in->colorimetry);
  }
  /* h264parse can leave the range open. It is then limited, but videoconvert would take it as full,
   * and show a black border as gray. */
  if (GST_VIDEO_FORMAT_INFO_IS_YUV (format) && colorimetry.range == GST_VIDEO_COLOR_RANGE_UNKNOWN)
    colorimetry.range = GST_VIDEO_COLOR_RANGE_16_235;
  prefer_text (
      choices, input, "colorimetry", gst_video_colorimetry_to_string (&colorimetry), spell_out);
}

/* HDR metadata describes the input, so it is passed on only if the transfer function and the
 * primaries are kept. */
static void
prefer_hdr_metadata (GstCaps **choices, const GstCaps *input, const GstVideoInfo *in)
{
  static const char *const fields[] = { MASTERING_DISPLAY, LIGHT_LEVEL };
  GstVideoColorimetry out = { 0 };

  if (gst_caps_is_empty (*choices))
    return;
  gst_cuda_vision_colorimetry_from_structure (&out, gst_caps_get_structure (*choices, 0));
  if (!gst_cuda_vision_colorimetry_is_kept (&in->colorimetry, &out))
    return;
  for (guint i = 0; i < G_N_ELEMENTS (fields); i++) {
    const char *value = gst_structure_get_string (gst_caps_get_structure (input, 0), fields[i]);

    prefer_text (choices, input, fields[i], g_strdup (value), FALSE);
  }
}

void
gst_cuda_vision_fixate_prefer_colours (GstCaps **choices, const GstCaps *input, GstPad *src)
{
  GstVideoInfo in;

  if (gst_cuda_vision_format_parse_caps (&in, input)
      && gst_cuda_vision_colorimetry_exceeds_bt709 (&in.colorimetry)) {
    prefer_colorimetry (choices, input, &in, in.finfo, src, FALSE);
    prefer_hdr_metadata (choices, input, &in);
  }
}

void
gst_cuda_vision_fixate_prefer_input (GstCaps **choices, const GstCaps *input, GstPad *src)
{
  GstVideoInfo in;

  if (!gst_cuda_vision_format_parse_caps (&in, input))
    return;

  const GstVideoFormatInfo *format = prefer_format (choices, in.finfo);

  /* The default colorimetry and siting of YUV depend on the height, so a new size must name them.
   */
  gboolean spell_out = !gst_cuda_vision_fixate_prefer_size (choices, in.width, in.height)
      && GST_VIDEO_INFO_IS_YUV (&in);

  prefer_colorimetry (choices, input, &in, format, src, spell_out);
  prefer_hdr_metadata (choices, input, &in);
  prefer_text (choices, input, "interlace-mode", g_strdup ("progressive"), FALSE);
  if (get_subsampling (format) > 0 && get_subsampling (in.finfo) > 0) {
    prefer_text (
        choices, input, "chroma-site", gst_video_chroma_site_to_string (in.chroma_site), spell_out);
  }
  if (mentions (input, "pixel-aspect-ratio") || mentions (*choices, "pixel-aspect-ratio")) {
    gst_cuda_vision_caps_prefer (
        choices, "pixel-aspect-ratio", GST_TYPE_FRACTION, in.par_n, in.par_d, NULL);
  }
}
