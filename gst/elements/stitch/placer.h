/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides where each camera lies in the output: by its pad's properties, by the rig file, or by
 * calibration from the video. It keeps the maps until something changes, and posts the warnings
 * about cameras that it cannot place. The functions are for the streaming thread. */
#pragma once

#include "gst/core/session.h"
#include "gst/elements/stitch/scene.h"

typedef struct GstCudaVisionPlacer GstCudaVisionPlacer;

/* Reads the rig file if `location` is not NULL and the file exists. It allocates nothing on the
 * device, so it can be called when the element starts. Free it before the session closes. */
GstCudaVisionPlacer *gst_cuda_vision_placer_new (
    GstCudaVisionSession *session, const char *location, GError **error);
void gst_cuda_vision_placer_free (GstCudaVisionPlacer *placer);

/* Call it for each output frame, before the two below. It calibrates if that is due, and then
 * writes the rig file. A camera that cannot be placed is no error. The back lens of a 360 camera is
 * added to the scene as an input of its own. */
gboolean gst_cuda_vision_placer_update (
    GstCudaVisionPlacer *placer, GstCudaVisionStitchScene *scene, GError **error);

/* The output's size, in square pixels, that holds all cameras at their own resolution. It is even
 * and within CUV_MAX_SIZE, and 0 x 0 before any frame. It then changes only with a property or an
 * orientation tag, so it includes an estimate for the cameras that have no place yet. */
CuvSize gst_cuda_vision_placer_get_natural_size (const GstCudaVisionPlacer *placer);

/* Sets the cameras, the panorama and the view for an output of any size, and all else to zeros. The
 * masks are the scene's. While nothing changes, the result is the same byte for byte, so the
 * renderer keeps its tables. An error names the pad and property. */
gboolean gst_cuda_vision_placer_get_geometry (GstCudaVisionPlacer *placer,
    const GstCudaVisionStitchScene *scene, const GstVideoInfo *output, CuvStitchParams *params,
    GError **error);
