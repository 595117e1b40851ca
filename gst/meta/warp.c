/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/meta/warp.h"

#include <string.h>

#include "gst/meta/lens-fields.h"

#define META_NAME GST_CUDA_VISION_WARP_META_NAME
#define CLIP_VALUES 8

G_STATIC_ASSERT (sizeof (CuvQuad) == CLIP_VALUES * sizeof (double));

void
gst_cuda_vision_warp_meta_set (
    GstBuffer *buffer, const GstVideoInfo *info, const CuvMap *map, const CuvLensParams *lens)
{
  GstStructure *fields = gst_cuda_vision_custom_meta_add (buffer, META_NAME, info);
  const CuvMatrix forward = cuv_matrix_invert (&map->matrix);

  gst_cuda_vision_custom_meta_set_doubles (fields, "matrix", forward.m, 9);
  gst_structure_set (fields, "input-width", G_TYPE_INT, map->input.width, "input-height",
      G_TYPE_INT, map->input.height, NULL);
  if (map->clips) {
    double clip[CLIP_VALUES];

    memcpy (clip, &map->clip, sizeof clip);
    gst_cuda_vision_custom_meta_set_doubles (fields, "clip", clip, CLIP_VALUES);
  }
  gst_cuda_vision_custom_meta_set_mesh (fields, map->mesh.nodes);
  if (lens->model != CUV_LENS_NONE)
    gst_cuda_vision_lens_fields_write_nested (fields, "lens", lens);
}

gboolean
gst_cuda_vision_warp_meta_get (
    GstBuffer *buffer, const GstVideoInfo *info, CuvMap *map, CuvMesh *mesh)
{
  const GstStructure *fields = gst_cuda_vision_custom_meta_find (buffer, META_NAME, info);
  double clip[CLIP_VALUES];
  CuvMatrix forward;

  *map = (CuvMap){ 0 };
  if (!fields || !gst_cuda_vision_custom_meta_get_doubles (fields, "matrix", forward.m, 9)
      || !cuv_matrix_check (&forward, NULL)
      || !gst_structure_get (fields, "input-width", G_TYPE_INT, &map->input.width, "input-height",
          G_TYPE_INT, &map->input.height, "picture-width", G_TYPE_INT, &map->output.width,
          "picture-height", G_TYPE_INT, &map->output.height, NULL))
    return FALSE;

  map->matrix = cuv_matrix_invert (&forward);
  *mesh = gst_cuda_vision_custom_meta_get_mesh (fields);
  map->mesh.nodes = cuv_mesh_exists (mesh) ? mesh : NULL;
  map->clips = gst_cuda_vision_custom_meta_get_doubles (fields, "clip", clip, CLIP_VALUES);
  if (map->clips)
    memcpy (&map->clip, clip, sizeof clip);

  const GValue *nested = gst_structure_get_value (fields, "lens");

  if (nested && GST_VALUE_HOLDS_STRUCTURE (nested) && gst_value_get_structure (nested)) {
    const CuvLensParams lens = gst_cuda_vision_lens_fields_read (gst_value_get_structure (nested));

    map->lens = cuv_lens_from_params (&lens);
  }
  return !nested || map->lens.model != CUV_LENS_NONE;
}
