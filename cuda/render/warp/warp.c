/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans a warp, makes the reduced copies that it needs, and hands it to the device's back end. */
#include "cuda/render/warp/warp.h"

#include "cuda/geometry/geometry.h"
#include "cuda/render/sample/area.h"
#include "cuda/render/warp/cpu/cpu.h"
#include "cuda/render/warp/gpu.h"
#include "cuda/render/warp/launch-cache.h"
#include "cuda/render/warp/mesh-copy.h"
#include "cuda/render/warp/plain.h"
#include "cuda/render/warp/plan.h"
#include "cuda/runtime/scratch.h"
#include "cuda/runtime/step.h"

static gboolean
run (CuvStream *stream, CuvWarpGeneralArgs *args, GError **error)
{
  CuvTunedArgs tuned;
  CuvLaunch launch;

  if (cuv_device_is_cuda (stream->device)
      && cuv_warp_choose_kernel (stream->device, args, &tuned, &launch))
    return cuv_launch (stream, &launch, error);
  if (!cuv_device_is_cuda (stream->device) && cuv_warp_suits_runs (args))
    return cuv_warp_in_runs (stream, args, error);
  return cuv_warp_plainly (stream, args, error);
}

static CuvImage
get_copy (const CuvImageSampler *sampler, int index)
{
  const CuvChannel first = cuv_area_find_copy (sampler, index, sampler->image.float_bytes);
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
  const int step = cuv_area_find_copy (sampler, -1, sampler->image.float_bytes).step;
  gsize bytes = 0;

  sampler->n_copies = 0;
  if (box < CUV_AREA_MAX_BOX + 0.01f)
    return TRUE;
  for (; box > CUV_AREA_MAX_BOX / 2.0f && MAX (size.width, size.height) > 1; sampler->n_copies++) {
    size = (CuvSize){ cuv_divide_up (size.width, CUV_AREA_REDUCTION),
      cuv_divide_up (size.height, CUV_AREA_REDUCTION) };
    bytes += cuv_align_up ((gsize) size.width * step, CUV_AREA_COPY_ALIGNMENT) * size.height
        * sampler->image.n_channels;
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

gboolean
cuv_warp (CuvStream *stream, const CuvImage *dst, const CuvImage *src, const CuvWarpParams *params,
    CuvBlock **scratch, GError **error)
{
  const gboolean is_cuda = cuv_device_is_cuda (stream->device);
  const CuvLaunch *launch;
  CuvLaunchRequest request;

  cuv_launch_request_init (&request, stream->device, dst, src, params);
  if (is_cuda && (launch = cuv_launch_cache_find (&request)))
    return cuv_launch (stream, launch, error);

  CuvWarpGeneralArgs args = { .dst = *dst, .sampler.image = *src };

  cuv_warp_plan (&args, params);
  if (!cuv_warp_make_reduced_copies (
          stream, &args.sampler, cuv_warp_choose_filter (&args), scratch, error))
    return FALSE;
  if (is_cuda && args.sampler.n_copies == 0
      && (launch = cuv_launch_cache_add (&request, stream->device, &args)))
    return cuv_launch (stream, launch, error);
  return run (stream, &args, error);
}

gboolean
cuv_warp_place_mesh (CuvStream *stream, CuvMap *map, CuvBlock **memory, GError **error)
{
  const CuvMesh *mesh = map->mesh.nodes;

  if (!mesh)
    return TRUE;
  if (!cuv_scratch_reserve (memory, stream, CUV_MEMORY_DEVICE, sizeof *mesh, error))
    return FALSE;

  const CuvMeshCopyArgs args = { *mesh, (CuvMesh *) cuv_block_get_data (*memory) };
  const int rows = mesh->has_rows ? CUV_MESH_ROW_NODES : mesh->rows;

  map->mesh = (CuvMapMesh){
    args.copy,
    1 / MAX (mesh->per_height * (float) (rows - 1), mesh->per_width * (float) (mesh->columns - 1))
  };
  return CUV_RUN_STEP (stream, cuv_warp_copy_mesh, 1, 1, CUV_TEAM_THREADS, args, error);
}

/* `part` starts on a whole sample of each channel. */
static gboolean
warp_part (CuvStream *stream, CuvImage dst, const CuvImage *src, CuvWarpParams params, CuvRect part,
    CuvBlock **scratch, GError **error)
{
  if (part.width <= 0 || part.height <= 0)
    return TRUE;

  dst.width = part.width;
  dst.height = part.height;
  for (CuvChannel *c = dst.channel; c < dst.channel + dst.n_channels; c++) {
    c->data = cuv_sample_address (c, part.x >> c->sub_x, part.y >> c->sub_y);
    c->width = cuv_divide_up (part.width, 1 << c->sub_x);
    c->height = cuv_divide_up (part.height, 1 << c->sub_y);
  }
  params.map.matrix = cuv_matrix_multiply (
      params.map.matrix, (CuvMatrix){ { 1, 0, part.x, 0, 1, part.y, 0, 0, 1 } });
  for (CuvPoint *p = params.map.clip.corner; p < params.map.clip.corner + 4; p++)
    *p = (CuvPoint){ p->x - part.x, p->y - part.y };
  return cuv_warp (stream, &dst, src, &params, scratch, error);
}

gboolean
cuv_warp_with_window (CuvStream *stream, const CuvImage *dst, const CuvImage *src,
    const CuvWarpParams *inside, const CuvWarpParams *outside, CuvBounds window, CuvBlock **scratch,
    GError **error)
{
  /* Pixel edges are at halves, and a window's lie between pairs of pixels. */
  const int left = CLAMP (2 * (int) floor ((window.left + 0.5) / 2), 0, dst->width & ~1);
  const int top = CLAMP (2 * (int) floor ((window.top + 0.5) / 2), 0, dst->height & ~1);
  const int right = CLAMP (2 * (int) ceil ((window.right + 0.5) / 2), left, dst->width);
  const int bottom = CLAMP (2 * (int) ceil ((window.bottom + 0.5) / 2), top, dst->height);
  const CuvRect parts[] = { { left, top, right - left, bottom - top }, { 0, 0, dst->width, top },
    { 0, bottom, dst->width, dst->height - bottom }, { 0, top, left, bottom - top },
    { right, top, dst->width - right, bottom - top } };
  gboolean ok = TRUE;

  for (guint i = 0; ok && i < G_N_ELEMENTS (parts); i++)
    ok = warp_part (stream, *dst, src, i == 0 ? *inside : *outside, parts[i], scratch, error);
  return ok;
}
