/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/elements/stitch/placer.h"

#include <string.h>

#include "gst/elements/stitch/by-hand.h"

struct GstCudaVisionPlacer {
  GstCudaVisionStitchSetup setup[CUV_MAX_CAMERAS];
  int alone; /* the camera that is shown because none has a place, or -1 */
  CuvSize natural_size;
};

GstCudaVisionPlacer *
gst_cuda_vision_placer_new (GstCudaVisionSession *session, const char *location, GError **error)
{
  return g_new0 (GstCudaVisionPlacer, 1);
}

void
gst_cuda_vision_placer_free (GstCudaVisionPlacer *self)
{
  g_free (self);
}

gboolean
gst_cuda_vision_placer_update (
    GstCudaVisionPlacer *self, const GstCudaVisionStitchScene *scene, GError **error)
{
  GstCudaVisionExtent extent = { 0 };
  gboolean has_hand = FALSE;

  self->alone = -1;
  for (int i = CUV_MAX_CAMERAS - 1; i >= 0; i--) {
    const GstCudaVisionStitchInput *input = &scene->input[i];

    if (input->frame) {
      self->setup[i] = (GstCudaVisionStitchSetup){ input->is_by_hand, input->placement, input->size,
        (double) input->info->par_n / input->info->par_d, input->lens };
      self->alone = i;
    }
    if (self->setup[i].is_by_hand) {
      has_hand = TRUE;
      gst_cuda_vision_extent_add_setup (&extent, &self->setup[i]);
    }
  }
  if (has_hand)
    self->alone = -1;
  if (self->alone >= 0)
    gst_cuda_vision_extent_add_setup (&extent, &self->setup[self->alone]);
  if (has_hand || self->alone >= 0)
    self->natural_size = gst_cuda_vision_extent_get_size (&extent);
  return TRUE;
}

CuvSize
gst_cuda_vision_placer_get_natural_size (const GstCudaVisionPlacer *self)
{
  return self->natural_size;
}

gboolean
gst_cuda_vision_placer_get_maps (GstCudaVisionPlacer *self, const GstCudaVisionStitchScene *scene,
    const GstVideoInfo *output, CuvMap maps[CUV_MAX_CAMERAS], GError **error)
{
  memset (maps, 0, sizeof (CuvMap[CUV_MAX_CAMERAS]));
  for (int i = 0; i < CUV_MAX_CAMERAS; i++) {
    if (scene->input[i].frame && (self->setup[i].is_by_hand || i == self->alone)
        && !gst_cuda_vision_by_hand_solve (&self->setup[i],
            (CuvSize){ output->width, output->height }, (double) output->par_n / output->par_d,
            &maps[i], error)) {
      g_prefix_error (error, "%s: ", GST_PAD_NAME (scene->input[i].pad));
      return FALSE;
    }
  }
  return TRUE;
}
