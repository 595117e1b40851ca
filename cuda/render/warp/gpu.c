/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/warp/gpu.h"

#include "cuda/render/sample/point.h"
#include "cuda/render/warp/floats.h"
#include "cuda/render/warp/gpu-general.h"
#include "cuda/render/warp/gpu-planes.h"
#include "cuda/render/warp/gpu-resize.h"

static CuvPacking
find_packing (const CuvImage *image)
{
  const int size = image->depth > 8 ? 2 : 1, first = image->channel[0].step;
  const int second = image->n_channels > 1 ? image->channel[1].step : first;

  if (first == size && second == 2 * size)
    return CUV_PACKING_SEMIPLANAR;
  if (first == size && second == size && image->n_channels <= 3 && image->shift == 0)
    return CUV_PACKING_PLANAR;
  if (size == 1 && first == 2 && second == 4)
    return CUV_PACKING_PAIRS;
  if (size == 1 && first == second && (first == 3 || first == 4))
    return first == 3 ? CUV_PACKING_PACKED3 : CUV_PACKING_PACKED4;
  return CUV_PACKING_OTHER;
}

static CuvSource
describe_source (const CuvWarpGeneralArgs *args)
{
  const CuvImage *src = &args->sampler.image;
  const CuvChannel *chroma = &src->channel[MIN (src->n_channels - 1, 1)];
  const CuvPacking packing = find_packing (src);
  CuvSource self = { packing,
    packing == CUV_PACKING_PLANAR        ? src->n_channels
        : packing >= CUV_PACKING_PACKED3 ? 1
                                         : 2,
    { 0 }, chroma->sub_x, chroma->sub_y, chroma->site_x, chroma->site_y,
    cuv_filter_get_border (&args->sampler, 1), FALSE, src->shift };

  for (int c = 0; packing != CUV_PACKING_OTHER && c < src->n_channels; c++) {
    const CuvChannel *channel = &src->channel[c];
    CuvSourcePlane *plane = &self.plane[MIN (c, self.n_planes - 1)];
    const int byte = self.byte[c] = (int) ((guintptr) channel->data % CUV_SOURCE_ALIGNMENT);

    if (c < self.n_planes) {
      *plane = (CuvSourcePlane){ channel->data - byte, channel->pitch, channel->width,
        channel->height, channel->step, 0 };
    }
    if (byte >= channel->step || channel->data - byte != plane->data
        || channel->pitch % CUV_SOURCE_ALIGNMENT != 0)
      return (CuvSource){ CUV_PACKING_OTHER };
    plane->border_pixel |= (guint32) args->sampler.border_color[c] << src->shift << 8 * byte;
  }
  for (int p = self.n_planes; p < CUV_SOURCE_MAX_PLANES; p++)
    self.plane[p] = self.plane[p - 1];
  return self;
}

static gboolean
border_needs_share (const CuvWarpGeneralArgs *args)
{
  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    if (fabsf (args->border_residual[c]) > 0.01f)
      return TRUE;
  }
  return args->sampler.chroma_follows_luma || args->border_opacity < 1;
}

static gboolean
has_uniform_strides (const CuvImage *image)
{
  for (int c = 1; c < image->n_channels; c++) {
    if (image->channel[c].pitch != image->channel[0].pitch
        || image->channel[c].step != image->channel[0].step)
      return FALSE;
  }
  return TRUE;
}

static const char *
get_float_kernel (const CuvWarpGeneralArgs *args)
{
  const CuvImage *src = &args->sampler.image, *dst = &args->dst;

  if (args->interpolation != CUV_INTERPOLATION_LINEAR || args->map_kind != CUV_MAP_HOMOGRAPHY
      || args->clips || dst->float_bytes != src->float_bytes || dst->n_channels != src->n_channels
      || dst->has_alpha != src->has_alpha || !has_uniform_strides (src))
    return "cuv_warp_floats";
  return src->float_bytes == 4 ? "cuv_warp_linear_float32" : "cuv_warp_linear_float16";
}

gboolean
cuv_warp_choose_kernel (
    const CuvDevice *device, CuvWarpGeneralArgs *general, CuvTunedArgs *tuned, CuvLaunch *launch)
{
  const CuvInterpolation interpolation = general->interpolation;

  if (general->sampler.image.float_bytes) {
    *launch = (CuvLaunch){ get_float_kernel (general),
      cuv_divide_up (general->dst.width, CUV_FLOATS_TILE_WIDTH),
      cuv_divide_up (general->dst.height, CUV_FLOATS_TILE_HEIGHT), CUV_FLOATS_THREADS, general,
      sizeof *general, .starts_early = TRUE };
    return TRUE;
  }

  general->source = describe_source (general);
  general->border_needs_share = border_needs_share (general);
  if (general->sampler.reads_wide_boxes)
    return cuv_warp_plan_resize (general, &tuned->resize, launch);
  if (general->converts && interpolation != CUV_INTERPOLATION_LINEAR
      && interpolation != CUV_INTERPOLATION_AREA)
    return FALSE;

  tuned->planes = (CuvWarpLensPlanesArgs){ 0 };
  if (general->converts
      || !cuv_warp_plan_planes (device, general, interpolation, &tuned->planes, launch))
    cuv_warp_plan_general (device, general, interpolation, launch);
  return TRUE;
}
