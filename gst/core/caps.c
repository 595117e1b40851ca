/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/caps.h"

#include "cuda/common/image.h"
#include "gst/memory/nvcodec/nvcodec.h"

#define RAW_VIDEO "video/x-raw"

/* A source with a free choice picks its preferred format from the first structure of our caps, and
 * often prefers 16 bits. So the common formats, which have the fastest kernels, get a structure of
 * their own in front. */
#define COMMON_FORMATS                                                                            \
  "NV12 I420 RGBA BGRA RGBx BGRx ARGB ABGR RGB BGR RGBP YV12 NV21 Y42B Y444 YUY2 UYVY P010_10LE " \
  "GRAY8 GRAY16_LE"

/* The others that nvcodec's memory can have. */
#define NVCODEC_FORMATS                                                                         \
  "P012_LE P016_LE I420_10LE I420_12LE Y444_10LE Y444_12LE Y444_16LE I422_10LE I422_12LE VUYA " \
  "BGRP GBR GBRA GBR_10LE GBR_12LE GBR_16LE"

/* nvcodec has these too. They can only be copied, since a CuvImage cannot describe them. */
#define BIT_PACKED_FORMATS "BGR10A2_LE RGB10A2_LE"

#define ALL_NVCODEC_FORMATS COMMON_FORMATS " " NVCODEC_FORMATS " " BIT_PACKED_FORMATS

/* What other decoders and cameras give. */
#define OTHER_FORMATS                                                                       \
  "NV16 NV61 NV24 YVYU VYUY xRGB xBGR AYUV A420 A422 A444 A420_10LE A422_10LE A444_10LE "   \
  "A420_12LE A422_12LE A444_12LE A420_16LE A422_16LE A444_16LE AYUV64 GBRA_10LE GBRA_12LE " \
  "RGBA64_LE BGRA64_LE ARGB64_LE ABGR64_LE ARGB64 GRAY10_LE16"

static const struct {
  GstCudaVisionCapsMemory memory;
  const char *name;
} feature_names[] = {
  { GST_CUDA_VISION_CAPS_OURS, GST_CAPS_FEATURE_MEMORY_CUDA_VISION },
  { GST_CUDA_VISION_CAPS_NVCODEC, GST_CUDA_VISION_NVCODEC_FEATURE },
  { GST_CUDA_VISION_CAPS_SYSTEM, GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY },
};

GstCaps *
gst_cuda_vision_caps_add (GstCaps *caps, const GstStructure *structure, guint memories)
{
  for (guint i = 0; i < G_N_ELEMENTS (feature_names); i++) {
    if (memories & feature_names[i].memory) {
      caps = gst_caps_merge_structure_full (caps, gst_structure_copy (structure),
          gst_caps_features_new_single (feature_names[i].name));
    }
  }
  return caps;
}

static GstCaps *
caps_new (const char *format_names, guint memories)
{
  g_auto (GStrv) names = g_strsplit (format_names, " ", -1);
  g_autoptr (GArray) formats = g_array_new (FALSE, FALSE, sizeof (GstVideoFormat));

  for (char **name = names; *name; name++) {
    GstVideoFormat format = gst_video_format_from_string (*name);

    /* Some are newer than the oldest GStreamer that we run on. */
    if (format != GST_VIDEO_FORMAT_UNKNOWN)
      g_array_append_val (formats, format);
  }

  g_autoptr (GstCaps) raw =
      gst_video_make_raw_caps (&g_array_index (formats, GstVideoFormat, 0), formats->len);

  gst_caps_set_simple (raw, "width", GST_TYPE_INT_RANGE, 1, CUV_MAX_SIZE, "height",
      GST_TYPE_INT_RANGE, 1, CUV_MAX_SIZE, NULL);
  return gst_cuda_vision_caps_add (
      gst_caps_new_empty (), gst_caps_get_structure (raw, 0), memories);
}

GstCaps *
gst_cuda_vision_caps_new_for_kernels (void)
{
  return gst_caps_merge (caps_new (COMMON_FORMATS, GST_CUDA_VISION_CAPS_ANY_DEVICE),
      caps_new (NVCODEC_FORMATS " " OTHER_FORMATS, GST_CUDA_VISION_CAPS_ANY_DEVICE));
}

GstCaps *
gst_cuda_vision_caps_new_for_copies (void)
{
  return gst_caps_merge (caps_new (ALL_NVCODEC_FORMATS, GST_CUDA_VISION_CAPS_ANY_MEMORY),
      caps_new (OTHER_FORMATS, GST_CUDA_VISION_CAPS_ANY_MEMORY));
}

GstCaps *
gst_cuda_vision_caps_new_for_common_formats (void)
{
  return caps_new (COMMON_FORMATS, GST_CUDA_VISION_CAPS_ANY_DEVICE);
}

static gpointer
make_allocatable_caps (gpointer unused)
{
  g_auto (GStrv) names = g_strsplit (ALL_NVCODEC_FORMATS, " ", -1);
  g_autoptr (GString) kept = g_string_new (NULL);

  for (char **name = names; *name; name++) {
    GstVideoFormat format = gst_video_format_from_string (*name);

    if (format != GST_VIDEO_FORMAT_UNKNOWN && gst_cuda_vision_nvcodec_has_format (format))
      g_string_append_printf (kept, "%s ", *name);
  }

  GstCaps *caps = caps_new (g_strchomp (kept->str), GST_CUDA_VISION_CAPS_NVCODEC);

  GST_MINI_OBJECT_FLAG_SET (caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  return caps;
}

GstCaps *
gst_cuda_vision_caps_keep_allocatable (GstCaps *caps)
{
  static GOnce once = G_ONCE_INIT;
  GstCaps *allocatable = g_once (&once, make_allocatable_caps, NULL);
  GstCaps *kept = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    g_autoptr (GstCaps) one = gst_caps_copy_nth (caps, i);

    gst_caps_append (kept,
        gst_cuda_vision_caps_get_memory (one, 0) == GST_CUDA_VISION_CAPS_NVCODEC
            ? gst_caps_intersect_full (one, allocatable, GST_CAPS_INTERSECT_FIRST)
            : g_steal_pointer (&one));
  }
  return kept;
}

GstCudaVisionCapsMemory
gst_cuda_vision_caps_get_memory (const GstCaps *caps, guint index)
{
  const GstCapsFeatures *features = gst_caps_get_features (caps, index);

  for (guint i = 0; i < G_N_ELEMENTS (feature_names); i++) {
    if (gst_caps_features_contains (features, feature_names[i].name))
      return feature_names[i].memory;
  }
  return GST_CUDA_VISION_CAPS_SYSTEM;
}

gboolean
gst_cuda_vision_caps_narrow (GstCaps **caps, GstCaps *preferred)
{
  g_autoptr (GstCaps) both = gst_caps_intersect_full (*caps, preferred, GST_CAPS_INTERSECT_FIRST);

  if (gst_caps_is_empty (both))
    return FALSE;
  gst_caps_replace (caps, both);
  return TRUE;
}

void
gst_cuda_vision_caps_prefer_memory (GstCaps **caps, GstCudaVisionCapsMemory memory)
{
  g_autoptr (GstStructure) any = gst_structure_new_empty (RAW_VIDEO);
  g_autoptr (GstCaps) preferred = gst_cuda_vision_caps_add (gst_caps_new_empty (), any, memory);

  gst_cuda_vision_caps_narrow (caps, preferred);
}

gboolean
gst_cuda_vision_caps_prefer (GstCaps **caps, const char *field, ...)
{
  va_list values;

  va_start (values, field);
  g_autoptr (GstStructure) fields = gst_structure_new_valist (RAW_VIDEO, field, values);
  va_end (values);

  g_autoptr (GstCaps) preferred =
      gst_cuda_vision_caps_add (gst_caps_new_empty (), fields, GST_CUDA_VISION_CAPS_ANY_MEMORY);

  return gst_cuda_vision_caps_narrow (caps, preferred);
}

gboolean
gst_cuda_vision_caps_have_format (const GstCaps *caps, const char *format)
{
  g_autoptr (GstCaps) one = gst_caps_new_simple (RAW_VIDEO, "format", G_TYPE_STRING, format, NULL);

  gst_caps_set_features_simple (one, gst_caps_features_new_any ());
  return gst_caps_can_intersect (caps, one);
}

char *
gst_cuda_vision_caps_explain_refusal (const GstCaps *offered, const GstCaps *supported)
{
  if (gst_caps_get_size (offered) == 0 || gst_caps_can_intersect (offered, supported))
    return NULL;

  const GstStructure *video = gst_caps_get_structure (offered, 0);
  const char *format = gst_structure_get_string (video, "format");
  int width = 0, height = 0;

  if (gst_structure_has_name (video, "video/x-bayer"))
    return g_strdup ("Bayer video (video/x-bayer) is not supported. Put bayer2rgb in front");
  if (!gst_structure_has_name (video, RAW_VIDEO) || !format)
    return NULL;

  if (g_strcmp0 (gst_structure_get_string (video, "interlace-mode"), "alternate") == 0)
    return g_strdup ("Fields in buffers of their own are not supported. Put deinterlace in front");

  gst_structure_get_int (video, "width", &width);
  gst_structure_get_int (video, "height", &height);
  if (MAX (width, height) > CUV_MAX_SIZE) {
    return g_strdup_printf ("Frames of %dx%d are not supported: the limit is %dx%d", width, height,
        CUV_MAX_SIZE, CUV_MAX_SIZE);
  }
  if (gst_cuda_vision_caps_have_format (supported, format))
    return NULL;
  return g_strdup_printf (
      "The format %.40s is not supported. Put videoconvert before the upload", format);
}

GstCaps *
gst_cuda_vision_caps_allow_compositions (GstCaps *caps)
{
  GstCaps *with_feature = gst_caps_copy (caps);

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    GstCapsFeatures *features = gst_caps_features_copy (gst_caps_get_features (caps, i));

    gst_caps_features_add (features, GST_CAPS_FEATURE_META_GST_VIDEO_OVERLAY_COMPOSITION);
    gst_caps_set_features (with_feature, i, features);
  }
  return gst_caps_merge (caps, with_feature);
}
