/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/warp/gpu-planes.h"

#include "cuda/render/sample/point.h"
#include "cuda/render/warp/plan.h"
#include "cuda/render/warp/tiling.h"

/* Nearly square tiles keep a rotated footprint small. If the map is within 7 degrees of upright,
 * tiles are twice as wide where that fits, since longer runs of bytes use the memory better. */
static void
choose_tile_shape (
    const CuvDevice *device, CuvInterpolation interpolation, const CuvMap *map, CuvWarpPlane *plane)
{
  CuvTiling tiling = cuv_tiling_new (map, plane->dst_width, plane->dst_height);
  const int bytes = plane->src.bytes, narrow = bytes == 1 && tiling.max_side >= 48 ? 6 : 5;

  tiling.taps = cuv_tap_count (interpolation);
  tiling.bytes = bytes;
  tiling.rows = 1;
  plane->is_turned = !cuv_tiling_is_flatter (&tiling, 1.5);

  for (int wide = cuv_tiling_is_flatter (&tiling, 1 / 8.0) && tiling.max_side >= 2 << narrow;;
       wide = 0) {
    plane->tile_width_log2 = narrow + wide;
    plane->tile_height = cuv_tiling_choose_height (&tiling, device, 1 << plane->tile_width_log2,
        wide && bytes >= 3 ? CUV_MAX_TILE_HEIGHT / 2 : CUV_MAX_TILE_HEIGHT);
    if (!wide || plane->tile_height > CUV_TILE_HEIGHT_STEP)
      return;
  }
}

/* Tests whether each output channel is just the same channel of the input, resampled. */
static gboolean
is_conversion_identity (const CuvWarpGeneralArgs *general)
{
  if (general->sampler.chroma_follows_luma
      || general->dst.n_channels > general->sampler.image.n_channels)
    return FALSE;
  for (int c = 0; c < general->dst.n_channels; c++) {
    for (int k = 0; k <= CUV_MAX_CHANNELS; k++) {
      if (fabsf (general->color.m[c][k] - (float) (c == k)) > 1e-6f)
        return FALSE;
    }
  }
  return TRUE;
}

/* Tests whether the output is the input's luma in another range, which one kernel can make. */
static gboolean
only_maps_levels (const CuvWarpGeneralArgs *general, CuvInterpolation interpolation)
{
  return general->dst.n_channels == 1 && general->grid[0].reads == 1 && !general->border_needs_share
      && interpolation == CUV_INTERPOLATION_LINEAR && general->map_kind == CUV_MAP_HOMOGRAPHY;
}

/* Describes the plane that starts with channel `first`. Returns FALSE unless it has the same
 * channels in both images. */
static gboolean
plan_plane (const CuvWarpGeneralArgs *general, int first, CuvWarpPlane *plane, CuvMap *map)
{
  const CuvChannel *to = &general->dst.channel[first],
                   *from = &general->sampler.image.channel[first];
  const CuvSource *source = &general->source;

  if (first + to->step > general->dst.n_channels || source->plane[first].bytes != to->step)
    return FALSE;

  *plane = (CuvWarpPlane){
    .src = source->plane[first],
    .dst = cuv_find_interleaved (to, to->step),
    .dst_pitch = to->pitch,
    .dst_width = to->width,
    .dst_height = to->height,
  };
  if (!plane->dst || !cuv_is_aligned (plane->dst, to->pitch, CUV_PLANES_DST_ALIGNMENT))
    return FALSE;
  for (int c = 0; c < to->step; c++)
    plane->order |= (unsigned) source->byte[first + c] << 4 * (to[c].data - plane->dst);

  /* Values 2 and 3 of a word lie at bytes 4 and 5, and have bit 1 set in their numbers. */
  const unsigned values = to->step == 1 ? CUV_SELECT_BYTES (0, 1, 2, 3)
      : to->step == 2                   ? plane->order * 0x101 + CUV_SELECT_BYTES (0, 0, 2, 2)
                                        : plane->order;
  plane->selector = values + (values & 0x2222);

  /* The map's last matrix is changed so that it gives this plane's samples, not pixels. */
  *map = general->grid[to->sub_x || to->sub_y].map;
  for (int i = 0; i < 3; i++) {
    double *m = map->matrix.m;
    float *camera = map->lens.camera;

    if (map->lens.model == CUV_LENS_NONE) {
      m[i] = (m[i] - from->site_x * m[6 + i]) / (1 << from->sub_x);
      m[3 + i] = (m[3 + i] - from->site_y * m[6 + i]) / (1 << from->sub_y);
    } else {
      camera[i] = (camera[i] - from->site_x * camera[6 + i]) / (float) (1 << from->sub_x);
      camera[3 + i] = (camera[3 + i] - from->site_y * camera[6 + i]) / (float) (1 << from->sub_y);
    }
  }
  if (map->lens.model == CUV_LENS_NONE) {
    map->mesh = (CuvMapMesh){ map->mesh.nodes, map->mesh.span, (guint8) from->sub_x,
      (guint8) from->sub_y, from->site_x, from->site_y };
  }
  plane->matrix = map->matrix;
  return TRUE;
}

/* `bytes` is that of a pixel in the last plane. */
static const char *
get_kernel (const CuvWarpGeneralArgs *general, CuvInterpolation interpolation, int bytes)
{
#define SMOOTH(layout) "cuv_warp_linear_" layout, "cuv_warp_cubic_" layout, "cuv_warp_lens_" layout
#define KERNELS(layout)                         \
  {                                             \
    "cuv_warp_nearest_" layout, SMOOTH (layout) \
  }
  /* The columns are for the interpolations, and the last one for a curved map. */
  static const char *const kernels[][4] = { KERNELS ("planar"), KERNELS ("semiplanar"),
    KERNELS ("packed3"), KERNELS ("packed4"), { "cuv_warp_nearest_packed4", SMOOTH ("alpha") } };
#undef KERNELS
#undef SMOOTH

  return kernels[bytes - 1 + general->sampler.weighs_alpha]
                [general->map_kind == CUV_MAP_CURVED ? 3 : interpolation];
}

gboolean
cuv_warp_plan_planes (const CuvDevice *device, const CuvWarpGeneralArgs *general,
    CuvInterpolation interpolation, CuvWarpLensPlanesArgs *args, CuvLaunch *launch)
{
  const gboolean is_curved = general->map_kind == CUV_MAP_CURVED,
                 is_identity = is_conversion_identity (general);
  const CuvPacking packing = general->source.packing;
  const CuvImage *dst = &general->dst;
  int n_planes = 0;

  if (packing == CUV_PACKING_OTHER || packing == CUV_PACKING_PAIRS
      || general->sampler.image.depth != 8 || dst->depth != 8
      || general->store.type != CUV_STORE_LEVELS || general->clips
      || interpolation == CUV_INTERPOLATION_AREA
      || (is_curved && interpolation != CUV_INTERPOLATION_LINEAR)
      || !(is_identity || only_maps_levels (general, interpolation)))
    return FALSE;

  *launch = (CuvLaunch){ .threads = CUV_WARP_THREADS,
    .args = args,
    .args_size = is_curved ? sizeof *args : sizeof args->planes };
  for (int c = 0; c < dst->n_channels; c += dst->channel[c].step, n_planes++) {
    if (n_planes == CUV_PLANES_MAX
        || !plan_plane (general, c, &args->planes.plane[n_planes], &args->map[n_planes]))
      return FALSE;

    CuvWarpPlane *plane = &args->planes.plane[n_planes];
    choose_tile_shape (device, interpolation, &args->map[n_planes], plane);
    g_assert (plane->tile_height > 0);
    plane->first_tile_row = (int) launch->blocks_y;
    launch->blocks_x = MAX (
        launch->blocks_x, (guint) cuv_divide_up (plane->dst_width, 1 << plane->tile_width_log2));
    launch->blocks_y += cuv_divide_up (plane->dst_height, plane->tile_height);
    launch->kernel = is_identity ? get_kernel (general, interpolation, plane->src.bytes)
                                 : "cuv_warp_linear_levels";
  }
  for (; n_planes < CUV_PLANES_MAX; n_planes++)
    args->planes.plane[n_planes].first_tile_row = G_MAXINT;
  args->planes.border = general->border;
  args->planes.alpha_byte = general->source.byte[CUV_ALPHA];
  args->planes.gain = general->color.m[0][0] / 255;
  args->planes.offset = general->color.m[0][CUV_MAX_CHANNELS] / 255;
  return TRUE;
}
