/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties of cudawarpperspective, and the settings that they make up. */
#pragma once

#include "gst/core/placement-properties.h"
#include "gst/core/sampling-properties.h"
#include "gst/elements/warp/steering.h"

/* Plain data, so that each frame can work with a consistent copy. */
typedef struct {
  CuvPlacement placement;
  CuvWarpParams params; /* all but the geometry */
  GstVideoOrientationMethod direction;
  gboolean use_meta;
  GstCudaVisionOnLost on_lost;
} GstCudaVisionWarpSettings;

/* Use all of it, and the functions that take it, under the element's object lock. */
typedef struct {
  GstCudaVisionWarpSettings settings;
  GstCudaVisionPlacementProperties placement_props; /* with use-meta, the source is the reference */
  char *visible_point_text;
} GstCudaVisionWarpProperties;

void gst_cuda_vision_warp_properties_install (GObjectClass *klass);
void gst_cuda_vision_warp_properties_init (GstCudaVisionWarpProperties *self);
void gst_cuda_vision_warp_properties_clear (GstCudaVisionWarpProperties *self);

/* An invalid value sets `error` and changes nothing. */
void gst_cuda_vision_warp_properties_set (
    GstCudaVisionWarpProperties *self, gsize field, const GValue *value, GError **error);
void gst_cuda_vision_warp_properties_get (
    const GstCudaVisionWarpProperties *self, gsize field, GValue *value);
