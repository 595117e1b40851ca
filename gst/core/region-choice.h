/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties roi-type, regions and margin, which choose the regions that an element works on.
 */
#pragma once

#include "gst/meta/regions.h"

/* Use it under the element's object lock. It starts as zeros. */
typedef struct {
  double margin;
  gboolean adds_rectangles; /* to the frame's regions, even without roi-type */

  /*< private >*/
  char *labels_text, *rectangles_text;
  GArray *labels, *rectangles; /* of GQuark and of CuvUserRect, or NULL; they never change */
} GstCudaVisionRegionChoice;

/* Installs the three as fields (see gst/common/properties.h), with the struct at `offset`. */
void gst_cuda_vision_region_choice_install (GObjectClass *klass, gsize offset);
void gst_cuda_vision_region_choice_clear (GstCudaVisionRegionChoice *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCudaVisionRegionChoice, gst_cuda_vision_region_choice_clear)

/* `field` counts from the start of `self`. An invalid value sets `error` and changes nothing. */
void gst_cuda_vision_region_choice_set (
    GstCudaVisionRegionChoice *self, gsize field, const GValue *value, GError **error);

/* Returns a copy for use without the lock. */
GstCudaVisionRegionChoice gst_cuda_vision_region_choice_copy (
    const GstCudaVisionRegionChoice *self);

/* Returns an array of GstCudaVisionRegion: the fixed ones, and then the frame's. They do not
 * include the margin. */
GArray *gst_cuda_vision_region_choice_find (
    const GstCudaVisionRegionChoice *self, GstBuffer *buffer, GstVideoRectangle visible);
