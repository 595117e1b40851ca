/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves an application's points and boxes through a warp. */
#include "gst/api/api.h"

#include <string.h>

/* The private part of a GstCudaVisionWarpInfo. Applications may copy that struct, so the map here
 * holds no pointer to the mesh. */
typedef struct {
  CuvMap map;
  CuvMesh mesh;
} Stored;

G_STATIC_ASSERT (sizeof (Stored) <= G_SIZEOF_MEMBER (GstCudaVisionWarpInfo, _gst_private));
G_STATIC_ASSERT ((int) GST_CUDA_VISION_TO_OUTPUT == (int) CUV_MAP_TO_OUTPUT);

void
gst_cuda_vision_api_describe_warp (GstCudaVisionWarpInfo *warp, const CuvMap *map)
{
  const CuvMatrix forward = cuv_matrix_invert (&map->matrix);

  memcpy (warp->matrix, forward.m, sizeof warp->matrix);
  warp->has_lens = map->lens.model != CUV_LENS_NONE;
  warp->input_width = map->input.width;
  warp->input_height = map->input.height;
  warp->output_width = map->output.width;
  warp->output_height = map->output.height;

  const Stored stored = { cuv_map_without_mesh (map),
    map->mesh.nodes ? *map->mesh.nodes : (CuvMesh){ 0 } };

  memcpy (warp->_gst_private, &stored, sizeof stored);
}

static const CuvMap *
get_map (const GstCudaVisionWarpInfo *warp, Stored *stored)
{
  memcpy (stored, warp->_gst_private, sizeof *stored);
  if (cuv_mesh_exists (&stored->mesh))
    stored->map.mesh.nodes = &stored->mesh;
  return &stored->map;
}

gboolean
gst_cuda_vision_api_warp_points (const GstCudaVisionWarpInfo *warp,
    GstCudaVisionWarpDirection direction, gdouble *points, gsize count, GError **error)
{
  Stored stored;
  const CuvMap *map = get_map (warp, &stored);
  const gboolean to_output = direction == GST_CUDA_VISION_TO_OUTPUT;
  const CuvMapInverse inverse = to_output ? cuv_map_invert (map) : (CuvMapInverse){ NULL };

  for (double *p = points; count > 0; count--, p += 2) {
    CuvPoint point = { p[0], p[1] };

    if (!(to_output ? cuv_map_inverse_move_point (&inverse, &point)
                    : cuv_map_move_point (map, CUV_MAP_TO_INPUT, &point)))
      point = (CuvPoint){ NAN, NAN };
    p[0] = point.x;
    p[1] = point.y;
  }
  return TRUE;
}

gboolean
gst_cuda_vision_api_warp_boxes (const GstCudaVisionWarpInfo *warp,
    GstCudaVisionWarpDirection direction, gdouble *boxes, gsize count, GError **error)
{
  Stored stored;
  const CuvMap *map = get_map (warp, &stored);

  for (double *b = boxes; count > 0; count--, b += 4) {
    CuvBounds box = { b[0] - 0.5, b[1] - 0.5, b[2] - 0.5, b[3] - 0.5 };

    if (!cuv_map_move_box (map, (CuvMapDirection) direction, &box))
      box = (CuvBounds){ NAN, NAN, NAN, NAN };
    b[0] = box.left + 0.5;
    b[1] = box.top + 0.5;
    b[2] = box.right + 0.5;
    b[3] = box.bottom + 0.5;
  }
  return TRUE;
}
