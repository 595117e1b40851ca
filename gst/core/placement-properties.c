/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/core/placement-properties.h"

#include <string.h>

#include "gst/common/properties.h"

#define FIELD(member) offsetof (GstCudaVisionPlacementProperties, member)

void
gst_cuda_vision_placement_properties_install (GObjectClass *klass, gsize offset)
{
  gst_cuda_vision_field_install (klass, offset + FIELD (matrix_text),
      g_param_spec_string ("matrix", "Matrix",
          "9 numbers, row by row, that map input to output as in cv2.warpPerspective, or 6 as in "
          "cv2.warpAffine (of the matrix and the quads, the one set last takes effect)",
          NULL, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, offset + FIELD (quad_text[CUV_SIDE_SRC]),
      g_param_spec_string ("src-quad", "Source quad",
          "The 4 points x,y of the input that go to those of dst-quad, in pixels or percent: top "
          "left, top right, bottom right, bottom left (unset = the whole frame)",
          NULL, GST_CUDA_VISION_PARAM_LIVE));
  gst_cuda_vision_field_install (klass, offset + FIELD (quad_text[CUV_SIDE_DST]),
      g_param_spec_string ("dst-quad", "Destination quad",
          "The 4 points x,y of the output that src-quad goes to, written in the same way (unset = "
          "the whole frame)",
          NULL, GST_CUDA_VISION_PARAM_LIVE));
}

void
gst_cuda_vision_placement_properties_clear (GstCudaVisionPlacementProperties *self)
{
  g_free (self->matrix_text);
  g_free (self->quad_text[CUV_SIDE_SRC]);
  g_free (self->quad_text[CUV_SIDE_DST]);
}

static void
choose_placement (const GstCudaVisionPlacementProperties *self, CuvPlacement *placement)
{
  placement->use_matrix = self->matrix_set_at > 0;
  for (guint side = 0; side < CUV_N_SIDES; side++) {
    placement->has_quad[side] = self->quad_set_at[side] > 0;
    placement->use_matrix &= self->matrix_set_at > self->quad_set_at[side];
  }
}

void
gst_cuda_vision_placement_properties_set_matrix (GstCudaVisionPlacementProperties *self,
    CuvPlacement *placement, const char *text, GError **error)
{
  const gboolean is_set = text && *text;

  if (is_set && !cuv_matrix_parse (&placement->matrix, text, error))
    return;
  g_free (self->matrix_text);
  self->matrix_text = is_set ? g_strdup (text) : NULL;
  self->matrix_set_at = is_set ? ++self->changes : 0;
  choose_placement (self, placement);
}

/* Takes `text`. */
static void
note_quad (GstCudaVisionPlacementProperties *self, CuvPlacement *placement, guint side, char *text)
{
  g_free (self->quad_text[side]);
  self->quad_text[side] = text;
  self->quad_set_at[side] = text ? ++self->changes : 0;
  choose_placement (self, placement);
}

void
gst_cuda_vision_placement_properties_set_quad (GstCudaVisionPlacementProperties *self,
    CuvPlacement *placement, guint side, const char *text, GError **error)
{
  const gboolean is_set = text && *text;

  if (!is_set)
    placement->quad[side] = cuv_whole_frame;
  else if (!cuv_user_quad_parse (&placement->quad[side], text, self->sizes[side], error))
    return;
  note_quad (self, placement, side, is_set ? g_strdup (text) : NULL);
}

void
gst_cuda_vision_placement_properties_set_coordinate (GstCudaVisionPlacementProperties *self,
    CuvPlacement *placement, guint side, guint index, double pixels)
{
  CuvUserQuad *quad = &placement->quad[side];

  quad->value[index] = pixels;
  quad->percent[index] = FALSE;
  note_quad (self, placement, side, cuv_user_quad_to_string (quad));
}

gboolean
gst_cuda_vision_last_placement_solve (GstCudaVisionLastPlacement *self, GstCudaVisionLive *live,
    const CuvPlacement *wanted, const CuvFramePair *frames, CuvSolvedPlacement *solution,
    GError **error)
{
  g_autoptr (GError) cause = NULL;

  /* NOLINTBEGIN(bugprone-suspicious-memory-comparison): differing padding only costs time. */
  if (self->is_solved && memcmp (wanted, &self->placement, sizeof *wanted) == 0
      && memcmp (frames, &self->frames, sizeof *frames) == 0) {
    /* NOLINTEND(bugprone-suspicious-memory-comparison) */
    *solution = self->solution;
  } else if (cuv_placement_solve (wanted, frames, solution, &cause)) {
    self->placement = *wanted;
    self->frames = *frames;
    self->solution = *solution;
    self->is_solved = TRUE;
  } else if ((!self->is_in_use && !gst_cuda_vision_live_is_running (live))
      || !cuv_placement_solve (&self->placement, frames, solution, NULL)) {
    g_propagate_error (error, g_steal_pointer (&cause));
    return FALSE;
  } else if (!self->is_in_use) {
    gst_cuda_vision_live_warn (live, GST_CUDA_VISION_VALUE_STAYS, cause->message);
  }
  self->is_in_use = cause != NULL;
  return TRUE;
}
