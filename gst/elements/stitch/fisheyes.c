/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/stitch/fisheyes.h"

#include "cuda/rig/back-to-back.h"
#include "cuda/rig/rim-search.h"
#include "gst/core/scope.h"

static gboolean
load_luma (GstCudaVisionSession *session, const GstCudaVisionStitchInput *input, int max_side,
    CuvLumaCopy *luma, GError **error)
{
  GstCudaVisionScope scope = gst_cuda_vision_scope_begin (session, error);
  const CuvImage image =
      gst_cuda_vision_scope_open_frame (&scope, input->frame, input->info, CUV_ACCESS_READ);

  return gst_cuda_vision_scope_end (
      &scope, scope.ok && cuv_luma_copy_load (luma, session->stream, &image, max_side, error));
}

/* A lens meta overrides the pad's `lens` property. */
static gboolean
may_be_fisheye (const GstCudaVisionStitchInput *input)
{
  return input->lens.model == CUV_LENS_NONE ? input->lens_kind != CUV_LENS_KIND_ORDINARY
                                            : input->lens.model != CUV_LENS_PINHOLE;
}

gboolean
gst_cuda_vision_find_rims (GstCudaVisionSession *session, const GstCudaVisionStitchScene *scene,
    CuvCameraSet cameras, CuvRig *rig, GError **error)
{
  g_auto (CuvLumaCopy) luma = { 0 };

  CUV_FOR_CAMERAS (i, cameras) {
    const GstCudaVisionStitchInput *input = &scene->input[i];

    if (!may_be_fisheye (input))
      continue;
    if (!load_luma (session, input, CUV_RIM_SEARCH_SIDE, &luma, error))
      return FALSE;
    rig->camera[i].rim = cuv_rim_find (&luma, rig->camera[i].aspect);
  }
  return TRUE;
}

gboolean
gst_cuda_vision_place_back_to_back (GstCudaVisionSession *session,
    const GstCudaVisionStitchScene *scene, CuvCameraSet cameras, CuvRig *rig, GError **error)
{
  const int front = g_bit_nth_lsf (cameras, -1), back = g_bit_nth_lsf (cameras, front);
  CuvRigCamera pair[2] = { rig->camera[front], rig->camera[back] };
  g_auto (CuvLumaCopy) first = { 0 }, second = { 0 };

  for (int i = 0; i < 2; i++) {
    if (cuv_rig_camera_has_lens (&pair[i]) || !cuv_rim_exists (&pair[i].rim)
        || !cuv_size_equal (pair[i].size, pair[0].size))
      return TRUE;
  }
  if (!load_luma (session, &scene->input[front], CUV_BACK_TO_BACK_SIDE, &first, error)
      || !load_luma (session, &scene->input[back], CUV_BACK_TO_BACK_SIDE, &second, error))
    return FALSE;
  if (cuv_back_to_back_calibrate (
          (const CuvLumaCopy *[]){ &first, &second }, (CuvRigCamera *[]){ &pair[0], &pair[1] })) {
    rig->camera[front] = pair[0];
    rig->camera[back] = pair[1];
    rig->placed = cameras;
  }
  return TRUE;
}

gboolean
gst_cuda_vision_place_360_camera (GstCudaVisionSession *session,
    const GstCudaVisionStitchScene *scene, int camera, gboolean is_thorough, CuvRig *rig,
    gboolean *is_measured, GError **error)
{
  const GstCudaVisionStitchInput *input = &scene->input[camera];
  const double aspect = (double) input->info->par_n / input->info->par_d;
  CuvRigCamera *const lenses[2] = { &rig->camera[camera], &rig->camera[CUV_OTHER_LENS (camera)] };
  g_auto (CuvLumaCopy) luma = { 0 };
  CuvRim rims[2];

  *is_measured = FALSE;

  /* The frame holds two circles, so its copies are twice as large as those of one. */
  if (!load_luma (session, input, 2 * CUV_RIM_SEARCH_SIDE, &luma, error))
    return FALSE;

  const CuvRimFinding finding = cuv_rim_find_two (&luma, aspect, rims);
  const gboolean is_certain =
      finding == CUV_RIM_CLEAR || input->lens_kind == CUV_LENS_KIND_DUAL_FISHEYE;

  if (!is_certain && (finding == CUV_RIM_ABSENT || !is_thorough))
    return TRUE;
  if (!load_luma (session, input, 2 * CUV_BACK_TO_BACK_SIDE, &luma, error))
    return FALSE;

  for (int i = 0; i < 2; i++) {
    *lenses[i] = cuv_rig_camera_new (input->size, aspect, &input->lens);
    lenses[i]->rim = rims[i];
    lenses[i]->is_back_lens = i == 1;
  }
  *is_measured = cuv_back_to_back_calibrate ((const CuvLumaCopy *[]){ &luma, &luma }, lenses);
  if (is_certain || *is_measured)
    rig->placed = CUV_CAMERA (camera) | CUV_CAMERA (CUV_OTHER_LENS (camera));
  return TRUE;
}
