/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/warp/plan.h"

#include <string.h>

#include "cuda/common/sample.h"
#include "cuda/geometry/geometry.h"
#include "cuda/render/warp/resample.h"

/* Scales the matrix so that |w| is at most 1 over the output, which keeps it within a float's
 * range. A lens's rays may have no w, so there all three of their coordinates count. */
static void
normalize_map (CuvMap *map, const CuvImage *dst)
{
  const gboolean has_lens = map->lens.model != CUV_LENS_NONE;
  double largest = 0;

  for (int corner = 0; corner < 4; corner++) {
    CuvVector v =
        cuv_matrix_apply (&map->matrix, corner & 1 ? dst->width : 0, corner & 2 ? dst->height : 0);

    if (has_lens)
      v = cuv_matrix_apply_to_vector (&map->lens.to_view, v);
    largest = fmax (largest, fmax (fabs (v.w), has_lens ? hypot (v.x, v.y) : 0));
  }
  for (int i = 0; i < 9; i++)
    map->matrix.m[i] /= largest;
}

/* Changes the map so that it takes the channel's sample indices instead of pixel positions. */
static void
map_from_channel (CuvMatrix *map, const CuvChannel *channel)
{
  for (double *row = map->m; row < map->m + 9; row += 3) {
    row[2] += row[0] * channel->site_x + row[1] * channel->site_y;
    row[0] *= 1 << channel->sub_x;
    row[1] *= 1 << channel->sub_y;
  }
}

static void
plan_clip (CuvWarpGrid *grid, const CuvPoint *quad, const CuvChannel *channel)
{
  /* Chroma is taken as centred, so that an edge between two of its samples is sharp. */
  const double step_x = 1 << channel->sub_x, step_y = 1 << channel->sub_y;
  const double turn = (quad[1].x - quad[0].x) * (quad[2].y - quad[1].y)
      - (quad[1].y - quad[0].y) * (quad[2].x - quad[1].x);

  for (int i = 0; i < 4; i++) {
    const CuvPoint from = quad[i], to = quad[(i + 1) % 4];
    const double a = from.y - to.y, b = to.x - from.x;
    const double c = a * ((step_x - 1) / 2 - from.x) + b * ((step_y - 1) / 2 - from.y);
    const double scale = copysign (1, turn) / hypot (a * step_x, b * step_y);

    grid->clip[i] = (CuvEdge){ (float) (a * step_x * scale), (float) (b * step_y * scale),
      (float) (c * scale + 0.5) };
  }
}

guint8 *
cuv_find_interleaved (const CuvChannel *channels, int count)
{
  guint8 *first = channels->data;

  for (int c = 1; c < count; c++)
    first = MIN (first, channels[c].data);
  for (int c = 0; c < count; c++) {
    if (channels[c].step != count || channels[c].data >= first + count
        || channels[c].width != channels->width)
      return NULL;
  }
  return first;
}

guint8 *
cuv_find_words (const CuvImage *image, gsize alignment)
{
  guint8 *words = image->n_channels == 4 ? cuv_find_interleaved (image->channel, 4) : NULL;

  return words && cuv_is_aligned (words, image->channel[0].pitch, alignment) ? words : NULL;
}

unsigned
cuv_select_channels (const CuvChannel *channels, int count, const guint8 *first)
{
  static const unsigned source_bytes[] = { 0, 1, 4, 5 };
  unsigned selector = 0;

  for (int c = 0; c < count; c++)
    selector |= source_bytes[c] << 4 * (channels[c].data - first);
  return selector;
}

/* Sorts the output's channels into grids, and notes which input channels each grid needs. */
static void
plan_grids (CuvWarpGeneralArgs *args, const CuvWarpParams *params)
{
  const CuvImage *dst = &args->dst;
  CuvMap map = params->map;

  normalize_map (&map, dst);
  for (int c = 0; c < dst->n_channels; c++) {
    const CuvChannel *channel = &dst->channel[c];
    const int index = channel->sub_x || channel->sub_y;
    CuvWarpGrid *grid = &args->grid[index];

    if (index == args->n_grids) {
      args->n_grids++;
      grid->map = map;
      map_from_channel (&grid->map.matrix, channel);
      grid->width = channel->width;
      grid->height = channel->height;
      grid->per_pixel_x = channel->sub_x ? 0.5f : 1;
      grid->per_pixel_y = channel->sub_y ? 0.5f : 1;
      if (map.clips)
        plan_clip (grid, map.clip.corner, channel);
    }
    grid->writes |= 1u << c;
    grid->reads |= (unsigned) args->sampler.weighs_alpha << CUV_ALPHA;
    for (int k = 0; k < args->sampler.image.n_channels; k++)
      grid->reads |= (unsigned) (args->color.m[c][k] != 0 || (args->converts && k < CUV_ALPHA))
          << k;
  }

  /* A row of YUY2 or UYVY ends on a whole pair of pixels, and later copies take all of it. So an
   * odd width gets one more luma sample, which would otherwise be uninitialised. */
  if (dst->model == CUV_MODEL_YUV && dst->depth == 8 && dst->channel[0].step == 2)
    args->grid[0].width = 2 * dst->channel[1].width;
}

/* Tests whether subsampled input chroma goes to an output with another subsampling. */
static bool
resamples_chroma (const CuvImage *dst, const CuvImage *src)
{
  const CuvChannel *to = &dst->channel[1], *from = &src->channel[1];

  return src->model == CUV_MODEL_YUV && dst->model != CUV_MODEL_GRAY && (from->sub_x || from->sub_y)
      && (to->sub_x != from->sub_x || to->sub_y != from->sub_y);
}

void
cuv_warp_plan (CuvWarpGeneralArgs *args, const CuvWarpParams *params)
{
  const CuvImage *dst = &args->dst;

  args->border = args->sampler.border = params->border;
  args->map_kind = cuv_map_get_kind (&params->map);
  args->clips = params->map.clips;
  args->store = params->store;
  args->is_auto = params->interpolation == CUV_INTERPOLATION_AUTO;
  args->interpolation = args->is_auto ? CUV_INTERPOLATION_AREA : params->interpolation;
  args->sampler.weighs_alpha =
      dst->has_alpha && args->sampler.image.has_alpha && !args->sampler.image.channel[1].sub_x;
  args->border_opacity = dst->has_alpha && !args->sampler.image.has_alpha
      ? (float) (params->border_argb >> 24) / 255
      : 1;
  args->sampler.chroma_follows_luma =
      params->border == CUV_BORDER_CONSTANT && resamples_chroma (dst, &args->sampler.image);
  args->converts = cuv_color_needs_curve (dst, &args->sampler.image);
  if (args->converts)
    cuv_color_curve (dst, &args->sampler.image, &args->curve, &args->color);
  else
    cuv_color_matrix (dst, &args->sampler.image, &args->color);
  cuv_color_from_argb (&args->sampler.image, params->border_argb, args->sampler.border_color);
  cuv_color_from_argb (dst, params->border_argb, args->border_residual);
  for (int k = 0; k < CUV_MAX_CHANNELS && !args->sampler.image.float_bytes; k++)
    args->sampler.border_color[k] =
        (float) cuv_sample_quantize (&args->sampler.image, args->sampler.border_color[k]);

  float border[CUV_MAX_CHANNELS];

  memcpy (border, args->sampler.border_color, sizeof border);
  if (args->converts)
    cuv_light_convert (&args->curve, border);
  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    args->border_residual[c] -= args->color.m[c][CUV_MAX_CHANNELS];
    for (int k = 0; k < CUV_MAX_CHANNELS; k++)
      args->border_residual[c] -= args->color.m[c][k] * border[k];
  }
  plan_grids (args, params);

  args->dst_words = cuv_find_words (dst, 4);
  if (args->dst_words)
    args->dst_selector = cuv_select_channels (dst->channel, 4, args->dst_words);
}

gboolean
cuv_warp_only_scales (const CuvWarpGeneralArgs *args)
{
  return args->map_kind == CUV_MAP_HOMOGRAPHY && args->border == CUV_BORDER_REPLICATE
      && !args->sampler.weighs_alpha && cuv_matrix_only_scales (&args->grid[0].map.matrix);
}

static gboolean
find_shown_quad (const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid, CuvQuad *quad)
{
  const CuvImage *src = &args->sampler.image;

  if (args->clips) {
    for (int i = 0; i < 4; i++) {
      quad->corner[i] = (CuvPoint){ grid->map.clip.corner[i].x * grid->per_pixel_x,
        grid->map.clip.corner[i].y * grid->per_pixel_y };
    }
    return TRUE;
  }
  if (args->border != CUV_BORDER_CONSTANT)
    return FALSE;

  const CuvMatrix forward = cuv_matrix_invert (&grid->map.matrix);

  *quad = cuv_quad_from_bounds (cuv_bounds_from_size ((CuvSize){ src->width, src->height }, 1));
  for (CuvPoint *p = quad->corner; p < quad->corner + 4; p++) {
    const CuvVector moved = cuv_matrix_apply (&forward, p->x, p->y);

    if (!(moved.w > 0))
      return FALSE;
    *p = (CuvPoint){ moved.x / moved.w, moved.y / moved.w };
  }
  return TRUE;
}

gboolean
cuv_warp_find_inset (const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid, CuvQuad *quad)
{
  const CuvBounds output = { -1, -1, grid->width, grid->height };
  gboolean is_inset = args->map_kind == CUV_MAP_HOMOGRAPHY && find_shown_quad (args, grid, quad);

  for (int i = 0; is_inset && i < 4; i++)
    is_inset = cuv_bounds_contain (output, quad->corner[i]);
  return is_inset;
}
