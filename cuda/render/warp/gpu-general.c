/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/render/warp/gpu-general.h"

#include "cuda/render/warp/plan.h"
#include "cuda/render/warp/store.h"
#include "cuda/render/warp/tiling.h"

/* From this many input pixels for each output pixel on, linear taps are read in place. */
#define SHRINK_TO_READ_IN_PLACE 4.5

/* A tile's rows should hold about this many bytes of the input. */
#define ROW_BYTES 256

/* Up to 1080p it pays to have all tiles resident at once, and at 4K to have more registers. */
#define LARGE_PIXELS (2 * 1920 * 1080)

/* The tiles to give each multiprocessor, over both grids, and the cost of a sample of subsampled
 * chroma beside one of luma. */
#define WANTED_TILES 8
#define CHROMA_COST 1.5

/* Boxes wider than this take several times as long as others, so their tiles are kept short, or the
 * last blocks would run alone. */
#define SMALL_BOX 2.01
#define LARGE_BOX_TILE_HEIGHT 32
#define NARROWEST_TILE_LOG2 3

/* Boxes too large to stage take longer still, so there each thread gets one sample. */
#define UNSTAGED_TILE_HEIGHT 4

/* A view through a lens counts as small if it is narrower than this many times CuvTiling's
 * `max_side`. */
#define SMALL_VIEW_TILES 32

static CuvOutputKind
choose_output_kind (const CuvWarpGeneralArgs *args, const guint8 *triples)
{
  if (args->store.type != CUV_STORE_LEVELS)
    return args->store.type == CUV_STORE_FLOAT32 ? CUV_OUTPUT_FLOATS : CUV_OUTPUT_HALVES;
  if (args->dst_words)
    return CUV_OUTPUT_WORDS;
  if (triples && cuv_is_aligned (triples, args->dst.channel[0].pitch, 4))
    return CUV_OUTPUT_TRIPLES;
  return args->dst.depth > 8 ? CUV_OUTPUT_SHORTS : CUV_OUTPUT_BYTES;
}

static void
describe_output (CuvWarpGeneralArgs *args)
{
  /* Adding this to a level leaves it, rounded, in the low bits of the float. */
  const float rounder = 1 << 23, largest = (float) ((1 << args->dst.depth) - 1);
  const gboolean is_float = args->store.type != CUV_STORE_LEVELS;
  const CuvChannel *channels = args->dst.channel;
  guint8 *triples = args->dst.n_channels == 3 ? cuv_find_interleaved (channels, 3) : NULL;
  CuvOutput *output = &args->output;
  CuvFiltered border;

  *output = (CuvOutput){ choose_output_kind (args, triples),
    triples ? cuv_select_channels (channels, 3, triples) : args->dst_selector,
    triples ? triples : args->dst_words, { channels[0].data, channels[1].data, channels[2].data },
    args->dst.shift, 1 / largest };

  cuv_sample_border (&args->sampler, &border);
  cuv_warp_convert (args, border, args->converts, false, output->border);
  for (int c = 0; c < CUV_MAX_CHANNELS; c++) {
    output->border[c] = cuv_saturate (output->border[c] / largest);
    for (int k = 0; k <= CUV_MAX_CHANNELS; k++)
      output->color.m[c][k] = args->color.m[c][k] / largest;
    output->scale[c] = is_float && c < 3 ? largest * args->store.scale[c] : largest;
    output->offset[c] = is_float && c < 3 ? args->store.offset[c] : rounder;
  }
  for (int c = 0; c < 3; c++) {
    const float *row = output->color.m[c];

    output->biased_black[c] = (float) (row[CUV_MAX_CHANNELS]
        - CUV_FIXED_POINT_BIAS * ((double) row[0] + row[1] + row[2]));
  }
}

/* Also sets the layout of the grid's output. */
static CuvChannelSet
choose_channels (const CuvWarpGeneralArgs *args, CuvWarpGrid *grid)
{
  const CuvChannel *to = &args->dst.channel[g_bit_nth_lsf (grid->writes, -1)];
  const CuvPacking packing = args->source.packing;

  grid->dst_pitch = to->pitch;
  grid->dst_step = to->step;
  for (int c = 0; c < args->dst.n_channels; c++) {
    if (grid->writes >> c & 1
        && (args->dst.channel[c].pitch != to->pitch || args->dst.channel[c].step != to->step))
      return CUV_CHANNELS_UNSUITED;
  }
  if (packing == CUV_PACKING_OTHER || (args->dst.n_channels == 4 && !args->dst_words))
    return CUV_CHANNELS_UNSUITED;

  if (grid->reads > 7)
    return args->dst_words && !args->converts ? CUV_CHANNELS_FOUR : CUV_CHANNELS_UNSUITED;
  if (args->converts || packing >= CUV_PACKING_PACKED3 || grid->reads != grid->writes)
    return CUV_CHANNELS_THREE;
  return grid->reads == 1 ? CUV_CHANNELS_FIRST
      : grid->reads == 6  ? CUV_CHANNELS_CHROMA
                          : CUV_CHANNELS_THREE;
}

void
cuv_warp_plan_output (CuvWarpGeneralArgs *args)
{
  describe_output (args);
  for (int i = 0; i < args->n_grids; i++)
    args->grid[i].channels = choose_channels (args, &args->grid[i]);
}

/* Reading in place clamps chroma to its plane, which is right only if its border is replicated. */
static gboolean
should_read_in_place (const CuvWarpGeneralArgs *args, CuvInterpolation interpolation)
{
  const CuvWarpGrid *grid = &args->grid[0];
  const CuvChannel *from = args->sampler.image.channel;

  if (interpolation != CUV_INTERPOLATION_LINEAR || args->converts
      || args->grid[args->n_grids - 1].channels != CUV_CHANNELS_THREE
      || grid->channels != CUV_CHANNELS_THREE || args->sampler.image.depth != 8
      || args->sampler.image.n_channels < 3 || from[1].pitch != from[2].pitch
      || MIN (from[1].width, from[1].height) < 2 || args->border > CUV_BORDER_REPLICATE
      || (args->source.chroma_border == CUV_BORDER_CONSTANT && (from[1].sub_x || from[1].sub_y)))
    return FALSE;

  const CuvTiling tiling = cuv_tiling_new (&grid->map, grid->width, grid->height);
  return cuv_tiling_get_shrink (&tiling) >= SHRINK_TO_READ_IN_PLACE;
}

/* Describes what a tile stages, for each pixel of its footprint. */
static void
measure_planes (const CuvSource *source, CuvChannelSet channels, CuvTiling *tiling)
{
  const gboolean shares_plane =
      channels == CUV_CHANNELS_THREE && source->packing == CUV_PACKING_PAIRS && source->clamps;

  if (channels != CUV_CHANNELS_CHROMA && !shares_plane) {
    tiling->bytes = source->plane[0].bytes;
    tiling->rows = 1;
  }
  for (int p = 1; channels != CUV_CHANNELS_FIRST && p < source->n_planes; p++) {
    tiling->bytes += (double) source->plane[p].bytes / (1 << (source->sub_x + source->sub_y));
    tiling->rows += 1.0 / (1 << source->sub_y);
  }
}

static double
get_share_of_work (const CuvWarpGeneralArgs *args, const CuvWarpGrid *grid)
{
  const double luma = (double) args->grid[0].width * args->grid[0].height;
  const double chroma = CHROMA_COST * args->grid[1].width * args->grid[1].height;

  return (grid == args->grid ? luma : chroma) / (luma + chroma);
}

static void
widen_tiles (const CuvTiling *tiling, CuvWarpGrid *grid)
{
  const double shrink = cuv_tiling_get_shrink (tiling);
  const double max_side = fmin (tiling->max_side, 0.75 * CUV_GENERAL_MAX_EXTENT / sqrt (shrink));
  const double widest = MIN (1.3 * ROW_BYTES / (tiling->bytes * sqrt (shrink)), max_side);

  while (cuv_tiling_is_flatter (tiling, 1 / 8.0) && grid->tile_width_log2 < CUV_WARP_THREADS_LOG2
      && (2 << grid->tile_width_log2) <= widest)
    grid->tile_width_log2++;
}

/* Narrows the tiles where that lets most of them be staged. */
static void
narrow_tiles (CuvTiling *tiling, CuvWarpGrid *grid)
{
  const gboolean has_lens = grid->map.lens.model != CUV_LENS_NONE;
  /* A wide view bends most in its middle, which is much of a small output. */
  const double max_side =
      has_lens && grid->width < SMALL_VIEW_TILES * tiling->max_side ? tiling->max_side : INFINITY;

  /* Its middle and its rim also shrink very differently. The kernel splits the tiles that do not
   * fit.
   */
  if (has_lens)
    cuv_tiling_heed_only_typical (tiling);
  while (grid->tile_width_log2 > NARROWEST_TILE_LOG2
      && (1 << grid->tile_width_log2 > max_side
          || (!cuv_tiling_can_stage_centre (tiling, 1 << grid->tile_width_log2)
              && cuv_tiling_can_stage_centre (tiling, 1 << NARROWEST_TILE_LOG2))))
    grid->tile_width_log2--;
}

static void
choose_tile_shape (const CuvDevice *device, const CuvWarpGeneralArgs *args,
    CuvInterpolation interpolation, gboolean in_place, CuvWarpGrid *grid)
{
  const gboolean is_area = interpolation == CUV_INTERPOLATION_AREA;
  CuvTiling tiling = cuv_tiling_new (&grid->map, grid->width, grid->height);
  CuvQuad inset;

  grid->runs_upwards = is_area && cuv_tiling_shrinks_most_below (&tiling);
  grid->tile_width_log2 = 5;
  if (in_place || grid->channels == CUV_CHANNELS_UNSUITED) {
    grid->tile_height = CUV_GENERAL_BATCH * CUV_WARP_THREADS >> grid->tile_width_log2;
    return;
  }

  tiling.rim = is_area ? CUV_AREA_RIM : 0;
  /* Two more allow for whole chroma samples. */
  tiling.taps = 2 * CUV_GENERAL_REACH (interpolation) + 3;
  measure_planes (&args->source, grid->channels, &tiling);
  if (is_area && cuv_warp_find_inset (args, grid, &inset))
    cuv_tiling_heed_only_quad (&tiling, &grid->map.matrix, &inset);

  const gboolean has_large_boxes = is_area
      && cuv_tiling_get_longest_step (&tiling)
          > SMALL_BOX * (grid->channels == CUV_CHANNELS_CHROMA ? 1 << args->source.sub_x : 1);

  if (has_large_boxes)
    narrow_tiles (&tiling, grid);
  else
    widen_tiles (&tiling, grid);

  const int width = 1 << grid->tile_width_log2;

  if (has_large_boxes && !cuv_tiling_can_stage_all (&tiling, width)) {
    grid->tile_height = UNSTAGED_TILE_HEIGHT;
    return;
  }
  grid->tile_height = cuv_tiling_balance_height (&tiling, device, width,
      has_large_boxes ? LARGE_BOX_TILE_HEIGHT : CUV_MAX_TILE_HEIGHT,
      has_large_boxes ? 1 : CUV_GENERAL_BATCH,
      (int) lround (WANTED_TILES * get_share_of_work (args, grid)));
}

static gboolean
is_420 (const CuvImage *image)
{
  return image->model == CUV_MODEL_YUV && image->n_channels == 3 && image->channel[1].sub_x == 1
      && image->channel[1].sub_y == 1;
}

/* Whether the kernels of tone-map.cu can do the warp. */
static gboolean
suits_tone_map (const CuvWarpGeneralArgs *args)
{
  const CuvImage *src = &args->sampler.image, *dst = &args->dst;

  return args->converts && src->transfer != CUV_TRANSFER_SDR && dst->transfer == CUV_TRANSFER_SDR
      && args->interpolation == CUV_INTERPOLATION_LINEAR && args->map_kind == CUV_MAP_HOMOGRAPHY
      && !args->clips && !(args->border == CUV_BORDER_CONSTANT && args->border_needs_share)
      && is_420 (src) && src->depth > 8 && args->source.packing == CUV_PACKING_SEMIPLANAR
      && args->source.byte[1] == 0 && is_420 (dst) && args->output.kind == CUV_OUTPUT_BYTES
      && args->grid[1].channels != CUV_CHANNELS_UNSUITED && (dst->width | dst->height) % 2 == 0
      && cuv_is_aligned (dst->channel[0].data, dst->channel[0].pitch, 2);
}

static const char *
get_kernel (const CuvWarpGeneralArgs *args, gboolean in_place)
{
  const gboolean is_deep = args->sampler.image.depth > 8,
                 is_area = args->interpolation == CUV_INTERPOLATION_AREA;
  const gboolean is_linear_homography =
      args->interpolation == CUV_INTERPOLATION_LINEAR && args->map_kind == CUV_MAP_HOMOGRAPHY;

#define BY_DEPTH(name) (is_deep ? "cuv_warp_" name "16" : "cuv_warp_" name "8")
  if (in_place)
    return "cuv_warp_linear_in_place";
  if (suits_tone_map (args))
    return args->curve.from == CUV_TRANSFER_PQ ? "cuv_warp_tone_map_pq" : "cuv_warp_tone_map_hlg";
  if (args->converts)
    return is_area ? BY_DEPTH ("area_converting") : BY_DEPTH ("linear_converting");
  if (is_linear_homography && !is_deep && args->dst.width * args->dst.height > LARGE_PIXELS)
    return "cuv_warp_linear_large_homography8";
  if (is_linear_homography)
    return BY_DEPTH ("linear_homography");
  if (is_area && args->map_kind == CUV_MAP_HOMOGRAPHY)
    return BY_DEPTH ("area_homography");
  return is_area                                        ? BY_DEPTH ("area_general")
      : args->interpolation == CUV_INTERPOLATION_LINEAR ? BY_DEPTH ("linear_general")
      : args->interpolation == CUV_INTERPOLATION_CUBIC  ? BY_DEPTH ("cubic_general")
                                                        : BY_DEPTH ("nearest_general");
#undef BY_DEPTH
}

void
cuv_warp_plan_general (const CuvDevice *device, CuvWarpGeneralArgs *args,
    CuvInterpolation interpolation, CuvLaunch *launch)
{
  cuv_warp_plan_output (args);

  const gboolean in_place = should_read_in_place (args, interpolation);
  if (in_place
      || (interpolation == CUV_INTERPOLATION_LINEAR && args->sampler.image.depth == 8
          && args->sampler.chroma_follows_luma)) {
    args->source.clamps = TRUE;
    args->source.chroma_border = args->border;
  }

  *launch = (CuvLaunch){ get_kernel (args, in_place), 0, 0, CUV_WARP_THREADS, args, sizeof *args };

  /* A tile of the tone-mapping kernels includes its chroma. */
  const int tiled_grids = suits_tone_map (args) ? 1 : args->n_grids;

  for (CuvWarpGrid *grid = args->grid; grid < args->grid + tiled_grids; grid++) {
    choose_tile_shape (device, args, interpolation, in_place, grid);
    grid->first_tile_row = (int) launch->blocks_y;
    grid->tile_rows = cuv_divide_up (grid->height, grid->tile_height);
    launch->blocks_x =
        MAX (launch->blocks_x, (guint) cuv_divide_up (grid->width, 1 << grid->tile_width_log2));
    launch->blocks_y += grid->tile_rows;
  }
}
