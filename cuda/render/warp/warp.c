/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans a warp, makes the reduced copies that it needs, and hands it to the device's back end. */
#include "cuda/render/warp/warp.h"

#include "cuda/geometry/geometry.h"
#include "cuda/render/warp/gpu.h"
#include "cuda/render/warp/plan.h"
#include "cuda/render/warp/resample.h"
#include "cuda/runtime/scratch.h"
#include "cuda/runtime/step.h"

/* Footprints are measured at this many points each way. */
#define HOMOGRAPHY_PROBES 3
#define LENS_PROBES 5

static gboolean
run (CuvStream *stream, CuvWarpGeneralArgs *args, GError **error)
{
  CuvTunedArgs tuned;
  CuvLaunch launch;

  if (cuv_device_is_cuda (stream->device)
      && cuv_warp_choose_kernel (stream->device, args, &tuned, &launch))
    return cuv_launch (stream, &launch, error);
  return CUV_RUN_STEP (stream, cuv_warp_plain,
      cuv_divide_up (args->grid[0].width, CUV_WARP_THREADS),
      args->grid[0].height + args->grid[1].height, CUV_WARP_THREADS, *args, error);
}

/* The largest of each over the part of the output that shows the input. */
typedef struct {
  float shrink, box;
} Extremes;

/* A horizon has footprints of any size, and so may a lens of which no probe shows anything. */
static Extremes
measure_footprints (const CuvWarpGeneralArgs *args)
{
  const CuvWarpGrid *grid = &args->grid[args->n_grids - 1];
  const gboolean has_lens = args->map_kind == CUV_MAP_LENS;
  const int probes = has_lens ? LENS_PROBES : HOMOGRAPHY_PROBES;
  Extremes largest = { 0 };

  for (int i = 0; i < probes * probes; i++) {
    const int x = i % probes * (grid->width - 1) / (probes - 1);
    const int y = i / probes * (grid->height - 1) / (probes - 1);
    CuvPosition at;

    if (cuv_map_locate (&grid->map, x, y, &at)) {
      const CuvJacobian j = cuv_map_get_footprint (&grid->map, x, y, at);

      if (has_lens && cuv_area_is_border (&args->sampler, at, j))
        continue;
      largest.shrink =
          fmaxf (largest.shrink, cuv_area_get_shrink (j, grid->per_pixel_x, grid->per_pixel_y));
      largest.box = fmaxf (largest.box, fmaxf (cuv_length (j.xx, j.xy), cuv_length (j.yx, j.yy)));
    } else if (!has_lens) {
      return (Extremes){ INFINITY, INFINITY };
    }
  }
  return largest.box > 0 ? largest : (Extremes){ INFINITY, INFINITY };
}

static CuvImage
get_copy (const CuvImageSampler *sampler, int index)
{
  const CuvChannel first = cuv_area_find_copy (sampler, index);
  CuvImage image = sampler->image;

  for (int c = 0; index >= 0 && c < image.n_channels; c++)
    image.channel[c] = cuv_area_get_copy_channel (first, c);
  image.width = first.width;
  image.height = first.height;
  return image;
}

/* Each copy is the one before, stretched to its size by an area warp. */
gboolean
cuv_warp_make_reduced_copies (
    CuvStream *stream, CuvImageSampler *sampler, float box, CuvBlock **scratch, GError **error)
{
  CuvSize size = { sampler->image.width, sampler->image.height };
  gsize bytes = 0;

  sampler->n_copies = 0;
  if (box < CUV_AREA_MAX_BOX + 0.01f)
    return TRUE;
  for (; box > CUV_AREA_MAX_BOX / 2.0f && MAX (size.width, size.height) > 1; sampler->n_copies++) {
    size = (CuvSize){ cuv_divide_up (size.width, CUV_AREA_REDUCTION),
      cuv_divide_up (size.height, CUV_AREA_REDUCTION) };
    bytes += cuv_align_up (
                 (gsize) size.width * (sampler->image.depth > 8 ? 2 : 1), CUV_AREA_COPY_ALIGNMENT)
        * size.height * sampler->image.n_channels;
    box /= CUV_AREA_REDUCTION;
  }
  if (bytes == 0)
    return TRUE;
  if (!cuv_scratch_reserve (scratch, stream, CUV_MEMORY_DEVICE, bytes, error))
    return FALSE;
  sampler->copies = cuv_block_get_data (*scratch);

  for (int i = 0; i < sampler->n_copies; i++) {
    CuvWarpGeneralArgs reduction = { .dst = get_copy (sampler, i),
      .sampler.image = get_copy (sampler, i - 1) };
    const CuvImage *from = &reduction.sampler.image;
    const CuvMatrix stretch =
        cuv_matrix_stretch ((CuvSize){ reduction.dst.width, reduction.dst.height },
            (CuvRect){ 0, 0, from->width, from->height });

    cuv_warp_plan (
        &reduction, &(CuvWarpParams){ { stretch }, CUV_INTERPOLATION_AREA, CUV_BORDER_REPLICATE });
    reduction.sampler.reads_wide_boxes = cuv_warp_only_scales (&reduction);
    if (!run (stream, &reduction, error))
      return FALSE;
  }
  return TRUE;
}

/* Tests whether every box is exactly 2 x 2 pixels of the input, whose mean is also the linear
 * sample at its centre. */
static gboolean
halves_exactly (const CuvWarpGeneralArgs *args)
{
  const double *m = args->grid[0].map.matrix.m, slack = 1e-9;

  return args->map_kind == CUV_MAP_HOMOGRAPHY && args->n_grids == 1
      && !args->sampler.image.channel[1].sub_x
      && fabs (m[1]) + fabs (m[3]) + fabs (m[6]) + fabs (m[7]) < slack / CUV_MAX_SIZE
      && fabs (fabs (m[0]) - 2) + fabs (fabs (m[4]) - 2) < slack
      && fabs (m[2] - floor (m[2]) - 0.5) + fabs (m[5] - floor (m[5]) - 0.5) < slack;
}

gboolean
cuv_warp (CuvStream *stream, const CuvImage *dst, const CuvImage *src, const CuvWarpParams *params,
    CuvBlock **scratch, GError **error)
{
  CuvWarpGeneralArgs args = { .dst = *dst, .sampler.image = *src };

  cuv_warp_plan (&args, params);
  if (args.interpolation != CUV_INTERPOLATION_AREA)
    return run (stream, &args, error);

  const Extremes largest = measure_footprints (&args);

  /* The margin keeps a shrink of exactly the limit linear, whatever the rounding. */
  if ((args.is_auto && largest.shrink < CUV_AUTO_LINEAR_SHRINK + 1e-4f) || halves_exactly (&args))
    args.interpolation = CUV_INTERPOLATION_LINEAR;
  else if (cuv_warp_only_scales (&args) && largest.box <= CUV_AREA_MAX_WIDE_BOX)
    args.sampler.reads_wide_boxes = TRUE;
  else if (!cuv_warp_make_reduced_copies (stream, &args.sampler, largest.box, scratch, error))
    return FALSE;
  return run (stream, &args, error);
}
