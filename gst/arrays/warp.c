/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps a picture into an array, or many into a tensor. */
#include "cuda/render/warp/warp.h"

#include <string.h>

#include "cuda/geometry/geometry.h"
#include "cuda/render/array/array.h"
#include "cuda/render/batch/batch.h"
#include "gst/api/api.h"
#include "gst/arrays/options.h"

static gboolean
name_argument (GError **error, const char *name)
{
  g_autoptr (GError) cause = g_steal_pointer (error);

  g_set_error (error, CUV_ERROR, CUV_ERROR_INVALID, "%s is invalid: %s", name, cause->message);
  return FALSE;
}

static gboolean
read_geometry (CuvPlacement *placement, const GstCudaVisionGeometry *geometry, GError **error)
{
  static const char *const names[CUV_N_SIDES] = { "src_quad", "dst_quad" };
  const char *const quads[CUV_N_SIDES] = { geometry->src_quad, geometry->dst_quad };

  if (geometry->matrix) {
    placement->use_matrix = TRUE;
    memcpy (placement->matrix.m, geometry->matrix, sizeof placement->matrix.m);
    if (!cuv_matrix_check (&placement->matrix, error))
      return name_argument (error, "matrix");
  }
  for (int side = 0; side < CUV_N_SIDES; side++) {
    if (!quads[side])
      continue;
    placement->has_quad[side] = TRUE;
    if (!cuv_user_quad_parse (&placement->quad[side], quads[side], (CuvSize){ 0 }, error))
      return name_argument (error, names[side]);
  }
  return cuv_placement_check (placement, error);
}

/* Opens a picture, and places it in an output of that size. */
static gboolean
open_job (GstCudaVisionCall *call, const GstCudaVisionOptions *options,
    const CuvPlacement *placement, const GstCudaVisionPicture *picture,
    const GstCudaVisionArray *output, CuvSize size, CuvWarpJob *job, GstCudaVisionWarpInfo *warp)
{
  GstCudaVisionInput input;
  CuvSolvedPlacement solution;

  if (!gst_cuda_vision_call_open_input (call, picture, output, &input))
    return FALSE;

  const CuvFramePair frames = { { { input.image.width, input.image.height }, size },
    { input.pixel_aspect, 1 }, { 1, 1 }, input.lens,
    gst_cuda_vision_options_get_direction (options, &input) };

  if (!cuv_placement_solve (placement, &frames, &solution, &call->error))
    return FALSE;
  job->image = input.image;
  job->params = cuv_solved_placement_get_params (&solution, &options->warp.params);
  if (warp)
    gst_cuda_vision_api_describe_warp (warp, &solution.map);
  return TRUE;
}

static gboolean
warp_picture (GstCudaVisionCall *call, const GstCudaVisionOptions *options,
    const CuvPlacement *placement, const GstCudaVisionPicture *dst, const GstCudaVisionPicture *src)
{
  CuvArray items = dst->array.items;
  const gboolean is_direct = !gst_cuda_vision_call_is_remote (call, &dst->array)
      && cuv_array_suits_warp (call->stream, &items, dst->is_planar);

  if (!is_direct
      && !(items.data =
               gst_cuda_vision_call_borrow (call, cuv_array_align (&items, dst->is_planar))))
    return FALSE;

  const CuvImage image = cuv_array_get_image (&items, dst->is_planar, dst->is_bgr);
  g_autoptr (CuvBlock) scratch = NULL;
  CuvWarpJob job;

  return open_job (call, options, placement, src, &dst->array,
             (CuvSize){ image.width, image.height }, &job, NULL)
      && gst_cuda_vision_call_open_array (call, &dst->array, CUV_ACCESS_WRITE)
      && cuv_warp (call->stream, &image, &job.image, &job.params, &scratch, &call->error)
      && (is_direct || gst_cuda_vision_call_write_picture (call, dst, &items));
}

gboolean
gst_cuda_vision_arrays_warp (const GstCudaVisionPlace *place, const GstCudaVisionOptions *options,
    const GstCudaVisionGeometry *geometry, const GstCudaVisionPicture *dst,
    const GstCudaVisionPicture *src, GError **error)
{
  CuvPlacement placement = options->warp.placement;
  GstCudaVisionCall call;

  if (gst_cuda_vision_call_begin (&call, place)
      && read_geometry (&placement, geometry, &call.error))
    warp_picture (&call, options, &placement, dst, src);
  return gst_cuda_vision_call_end (&call, error);
}

static gboolean
fill_tensor (GstCudaVisionCall *call, const GstCudaVisionOptions *options,
    const CuvPlacement *placement, const GstCudaVisionArray *array,
    const GstCudaVisionPicture *pictures, GstCudaVisionWarpInfo *warps)
{
  CuvTensor tensor = gst_cuda_vision_options_get_tensor (options, &array->items);
  g_autofree CuvWarpJob *jobs = g_new (CuvWarpJob, tensor.n_slots);
  g_autoptr (CuvBatcher) batcher = cuv_batcher_new (call->stream);

  call->takes_any_rows = TRUE;
  for (int i = 0; i < tensor.n_slots; i++) {
    if (!open_job (call, options, placement, &pictures[i], array, tensor.size, &jobs[i], &warps[i]))
      return FALSE;
  }
  return gst_cuda_vision_call_open_output (call, array, &tensor.data)
      && cuv_batcher_warp (batcher, &tensor, jobs, tensor.n_slots, &call->error)
      && gst_cuda_vision_call_close_output (call, array, tensor.data);
}

gboolean
gst_cuda_vision_arrays_to_tensor (const GstCudaVisionPlace *place,
    const GstCudaVisionOptions *options, const GstCudaVisionGeometry *geometry,
    const GstCudaVisionArray *tensor, const GstCudaVisionPicture *pictures,
    GstCudaVisionWarpInfo *warps, GError **error)
{
  CuvPlacement placement = options->warp.placement;
  GstCudaVisionCall call;

  if (gst_cuda_vision_call_begin (&call, place)
      && read_geometry (&placement, geometry, &call.error))
    fill_tensor (&call, options, &placement, tensor, pictures, warps);
  return gst_cuda_vision_call_end (&call, error);
}
