/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties exclude and mask-location, which choose the pixels that an element ignores. */
#pragma once

#include "gst/detect/mask-location.h"

/* It starts as zeros. */
typedef struct {
  GstCudaVisionMaskLocation location; /* the element updates and stops it */

  /*< private >*/
  char *exclude_text; /* these two are under the object lock */
  GArray *exclude;
} GstCudaVisionMaskProperties;

/* Installs both as fields (see gst/common/properties.h), with the struct at `offset`. */
void gst_cuda_vision_mask_properties_install (GObjectClass *klass, gsize offset);
void gst_cuda_vision_mask_properties_clear (GstCudaVisionMaskProperties *self);

/* Returns FALSE if `place`, the address of a property's field, is neither of the two. An invalid
 * value sets `error` and changes nothing. Call it under the object lock. */
gboolean gst_cuda_vision_mask_properties_set (
    GstCudaVisionMaskProperties *self, gconstpointer place, const GValue *value, GError **error);

/* Returns a reference to the rectangles, as in CuvMaskParams. Call it under the object lock. */
GArray *gst_cuda_vision_mask_properties_get_exclude (const GstCudaVisionMaskProperties *self);
