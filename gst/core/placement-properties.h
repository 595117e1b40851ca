/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties matrix, src-quad and dst-quad, of an element or a pad. Of the matrix and the quads
 * that are set, the one set last takes effect. */
#pragma once

#include "cuda/placement/placement.h"
#include "gst/core/live.h"

/* It starts as zeros. Use it under the owner's object lock. */
typedef struct {
  char *matrix_text, *quad_text[CUV_N_SIDES]; /* NULL if unset */

  /* The sizes that percentages last referred to, or 0x0 before the first frame. */
  CuvSize sizes[CUV_N_SIDES];

  /*< private >*/
  /* A counter of settings, and its value when each property was last set, or 0 if that is unset. */
  guint64 changes, matrix_set_at, quad_set_at[CUV_N_SIDES];
} GstCudaVisionPlacementProperties;

/* Installs the three as fields (see gst/common/properties.h), with this struct at `offset`. */
void gst_cuda_vision_placement_properties_install (GObjectClass *klass, gsize offset);
void gst_cuda_vision_placement_properties_clear (GstCudaVisionPlacementProperties *self);

/* These also update `placement`. NULL or "" unsets. Invalid text sets `error` and changes nothing.
 */
void gst_cuda_vision_placement_properties_set_matrix (GstCudaVisionPlacementProperties *self,
    CuvPlacement *placement, const char *text, GError **error);
void gst_cuda_vision_placement_properties_set_quad (GstCudaVisionPlacementProperties *self,
    CuvPlacement *placement, guint side, const char *text, GError **error);

/* Sets one of a quad's eight values. The quad is not checked. */
void gst_cuda_vision_placement_properties_set_coordinate (GstCudaVisionPlacementProperties *self,
    CuvPlacement *placement, guint side, guint index, double pixels);

/* The last placement that could be solved. It is for the streaming thread. */
typedef struct {
  CuvPlacement placement;
  gboolean is_in_use; /* it replaces a newer, invalid one, which has been reported */

  /*< private >*/
  gboolean is_solved; /* for these frames */
  CuvFramePair frames;
  CuvSolvedPlacement solution;
} GstCudaVisionLastPlacement;

/* Quads cannot be checked in full until a frame gives the sizes and the lens. If `wanted` proves
 * invalid while the owner is running, this solves the last good placement, with one warning. */
gboolean gst_cuda_vision_last_placement_solve (GstCudaVisionLastPlacement *self,
    GstCudaVisionLive *live, const CuvPlacement *wanted, const CuvFramePair *frames,
    CuvSolvedPlacement *solution, GError **error);
