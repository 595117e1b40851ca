/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Derives plane layouts and CuvImages from GstVideoInfo. */
#include "gst/common/format.h"

#include "cuda/runtime/block.h"
#include "gst/common/bad-frames.h"

/* SDR's own peak, and PQ's. Metadata outside this range is unset or in the wrong unit. */
#define MIN_PEAK_NITS 100
#define MAX_PEAK_NITS 10000

#define MASTERING_UNITS_PER_NIT 10000

gboolean
gst_cuda_vision_format_parse_caps (GstVideoInfo *info, const GstCaps *caps)
{
  if (!gst_video_info_from_caps (info, caps))
    return FALSE;

  /* GStreamer 1.22 resets the chroma siting to its default when the caps name no colorimetry. */
  const char *site = gst_structure_get_string (gst_caps_get_structure (caps, 0), "chroma-site");

  if (site)
    info->chroma_site = gst_video_chroma_site_from_string (site);
  if (info->par_n == 0)
    info->par_n = info->par_d = 1;
  return TRUE;
}

/* Returns the plane's component with the most horizontal subsampling. The plane can be cut only at
 * multiples of that component's pixel stride. */
static guint
coarsest_component (const GstVideoFormatInfo *format, guint plane)
{
  guint found = 0, subsampling = 0;

  for (guint c = 0; c < format->n_components; c++) {
    if (format->plane[c] == plane && format->w_sub[c] >= subsampling) {
      found = c;
      subsampling = format->w_sub[c];
    }
  }
  return found;
}

GstCudaVisionPlaneLayout
gst_cuda_vision_format_get_layout (const GstVideoInfo *info, const GstVideoRectangle *region)
{
  const GstVideoFormatInfo *format = info->finfo;
  GstVideoRectangle r = region ? *region : (GstVideoRectangle){ 0, 0, info->width, info->height };
  GstCudaVisionPlaneLayout layout = { .n_planes = format->n_planes };

  for (guint p = 0; p < layout.n_planes; p++) {
    guint c = coarsest_component (format, p);
    gsize step = format->pixel_stride[c], pitch = info->stride[p];

    layout.plane[p] = (GstCudaVisionPlane){
      .offset =
          info->offset[p] + (r.y >> format->h_sub[c]) * pitch + (r.x >> format->w_sub[c]) * step,
      .pitch = pitch,
      .row_bytes = GST_VIDEO_FORMAT_INFO_SCALE_WIDTH (format, c, r.w) * step,
      .rows = GST_VIDEO_FORMAT_INFO_SCALE_HEIGHT (format, c, r.h),
    };
  }
  return layout;
}

void
gst_cuda_vision_format_align (GstVideoInfo *info)
{
  GstCudaVisionPlaneLayout layout = gst_cuda_vision_format_get_layout (info, NULL);
  gsize size = 0;

  for (guint p = 0; p < layout.n_planes; p++) {
    gsize pitch = GST_ROUND_UP_N (layout.plane[p].row_bytes, (gsize) CUV_ALIGNMENT);

    info->offset[p] = size;
    info->stride[p] = (int) pitch;
    size += pitch * layout.plane[p].rows;
  }

  /* GStreamer's own size rounds odd heights up, and it rejects a buffer that is smaller. */
  info->size = MAX (info->size, size);
}

gboolean
gst_cuda_vision_format_has_unused_bytes (const GstVideoInfo *info)
{
  return GST_VIDEO_INFO_N_PLANES (info) == 1 && info->finfo->w_sub[1] > 0 && info->width % 2 == 1;
}

gboolean
gst_cuda_vision_format_have_same_model (const GstVideoFormatInfo *a, const GstVideoFormatInfo *b)
{
  const GstVideoFormatFlags models =
      GST_VIDEO_FORMAT_FLAG_YUV | GST_VIDEO_FORMAT_FLAG_RGB | GST_VIDEO_FORMAT_FLAG_GRAY;

  return (a->flags & models) == (b->flags & models);
}

CuvTransfer
gst_cuda_vision_format_get_transfer (const GstVideoColorimetry *colorimetry)
{
  if (colorimetry->transfer == GST_VIDEO_TRANSFER_SMPTE2084)
    return CUV_TRANSFER_PQ;
  return colorimetry->transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67 ? CUV_TRANSFER_HLG
                                                                  : CUV_TRANSFER_SDR;
}

CuvPrimaries
gst_cuda_vision_format_get_primaries (const GstVideoColorimetry *colorimetry)
{
  switch (colorimetry->primaries) {
    case GST_VIDEO_COLOR_PRIMARIES_BT2020:
      return CUV_PRIMARIES_BT2020;
    case GST_VIDEO_COLOR_PRIMARIES_SMPTEEG432:
      return CUV_PRIMARIES_DISPLAY_P3;
    case GST_VIDEO_COLOR_PRIMARIES_SMPTERP431:
      return CUV_PRIMARIES_DCI_P3;
    case GST_VIDEO_COLOR_PRIMARIES_ADOBERGB:
      return CUV_PRIMARIES_ADOBE_RGB;
    case GST_VIDEO_COLOR_PRIMARIES_UNKNOWN:
      /* BT.2100 defines HDR with these primaries only. */
      return gst_cuda_vision_format_get_transfer (colorimetry) == CUV_TRANSFER_SDR
          ? CUV_PRIMARIES_BT709
          : CUV_PRIMARIES_BT2020;
    default:
      return CUV_PRIMARIES_BT709;
  }
}

static gboolean
is_plausible_peak (guint nits)
{
  return nits >= MIN_PEAK_NITS && nits <= MAX_PEAK_NITS;
}

guint16
gst_cuda_vision_format_get_peak_nits (const GstCaps *caps)
{
  GstVideoContentLightLevel content;
  GstVideoMasteringDisplayInfo display;

  if (gst_video_content_light_level_from_caps (&content, caps)
      && is_plausible_peak (content.max_content_light_level))
    return content.max_content_light_level;
  if (gst_video_mastering_display_info_from_caps (&display, caps)
      && is_plausible_peak (display.max_display_mastering_luminance / MASTERING_UNITS_PER_NIT))
    return display.max_display_mastering_luminance / MASTERING_UNITS_PER_NIT;
  return 0;
}

static void
describe_colours (CuvImage *image, const GstVideoInfo *info)
{
  GstVideoColorRange range = info->colorimetry.range;
  double kr, kb;

  if (GST_VIDEO_INFO_IS_RGB (info))
    image->model = CUV_MODEL_RGB;
  else
    image->model = GST_VIDEO_INFO_IS_YUV (info) ? CUV_MODEL_YUV : CUV_MODEL_GRAY;

  if (range == GST_VIDEO_COLOR_RANGE_UNKNOWN)
    image->full_range = image->model != CUV_MODEL_YUV;
  else
    image->full_range = range == GST_VIDEO_COLOR_RANGE_0_255;

  if (!gst_video_color_matrix_get_Kr_Kb (info->colorimetry.matrix, &kr, &kb))
    gst_video_color_matrix_get_Kr_Kb (GST_VIDEO_COLOR_MATRIX_BT601, &kr, &kb);
  image->kr = (float) kr;
  image->kb = (float) kb;
  image->transfer = gst_cuda_vision_format_get_transfer (&info->colorimetry);
  image->primaries = gst_cuda_vision_format_get_primaries (&info->colorimetry);
}

/* GStreamer's table has two faults. It gives VYUY the order of UYVY, and it puts P010's V one byte
 * after U, where it is one sample after. */
static guint
get_channel_offset (const GstVideoFormatInfo *format, int c)
{
  if (format->format == GST_VIDEO_FORMAT_VYUY && c > 0)
    return c == GST_VIDEO_COMP_U ? 2 : 0;
  return GST_ROUND_UP_N (format->poffset[c], format->depth[0] > 8 ? 2u : 1u);
}

CuvImage
gst_cuda_vision_format_get_image (
    const GstVideoInfo *info, guint8 *const planes[], int width, int height)
{
  const GstVideoFormatInfo *format = info->finfo;
  float site_x = info->chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED ? 0.0f : 0.5f;
  float site_y = info->chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED ? 0.0f : 0.5f;
  CuvImage image = {
    .width = width,
    .height = height,
    .n_channels = (int) format->n_components,
    .has_alpha = GST_VIDEO_INFO_HAS_ALPHA (info),
    .depth = (int) format->depth[0],
    .shift = (int) format->shift[0],
  };

  describe_colours (&image, info);
  for (int c = 0; c < image.n_channels; c++) {
    image.channel[c] = (CuvChannel){
      .data = planes[format->plane[c]] + get_channel_offset (format, c),
      .pitch = info->stride[format->plane[c]],
      .step = format->pixel_stride[c],
      .width = GST_VIDEO_FORMAT_INFO_SCALE_WIDTH (format, c, width),
      .height = GST_VIDEO_FORMAT_INFO_SCALE_HEIGHT (format, c, height),
      .sub_x = (int) format->w_sub[c],
      .sub_y = (int) format->h_sub[c],
      .site_x = format->w_sub[c] ? site_x : 0.0f,
      .site_y = format->h_sub[c] ? site_y : 0.0f,
    };
  }

  /* GStreamer does not count the padding byte as a component. It is the first or the last. */
  if (image.model == CUV_MODEL_RGB && image.n_channels == 3 && format->pixel_stride[0] == 4) {
    image.channel[3] = image.channel[0];
    image.channel[3].data = planes[0] + (format->poffset[1] == 1 ? 3 : 0);
    image.n_channels = 4;
  }
  return image;
}

CuvImage
gst_cuda_vision_format_get_mapped_image (const GstVideoFrame *frame)
{
  guint8 *planes[GST_VIDEO_MAX_PLANES] = { NULL };

  for (guint p = 0; p < GST_VIDEO_FRAME_N_PLANES (frame); p++)
    planes[p] = frame->data[p];
  return gst_cuda_vision_format_get_image (
      &frame->info, planes, frame->info.width, frame->info.height);
}

GstVideoRectangle
gst_cuda_vision_format_get_visible_region (const GstVideoInfo *info, GstBuffer *buffer)
{
  const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta (buffer);

  if (!crop || crop->width == 0 || crop->height == 0)
    return (GstVideoRectangle){ 0, 0, info->width, info->height };
  return (GstVideoRectangle){ (int) crop->x, (int) crop->y, (int) crop->width, (int) crop->height };
}

gboolean
gst_cuda_vision_format_check_visible_region (
    const GstVideoInfo *info, GstBuffer *buffer, GError **error)
{
  if (!gst_buffer_get_video_crop_meta (buffer))
    return TRUE;

  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  const GstVideoRectangle r = gst_cuda_vision_format_get_visible_region (info, buffer);
  const int width = meta ? (int) meta->width : info->width;
  const int height = meta ? (int) meta->height : info->height;

  if (r.x >= 0 && r.y >= 0 && r.w > 0 && r.h > 0 && MAX (r.w, r.h) <= CUV_MAX_SIZE
      && (gint64) r.x + r.w <= width && (gint64) r.y + r.h <= height)
    return TRUE;
  return GST_CUDA_VISION_FAIL_AS_DAMAGED (error,
      "The crop meta, %dx%d at %d,%d, does not fit the %dx%d frame", r.w, r.h, r.x, r.y, width,
      height);
}
