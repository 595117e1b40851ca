/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides where each camera lies in the output: by its pad's properties, by the rig's file, or from
 * the video itself. It posts the warnings about cameras that it cannot place. The functions are for
 * the streaming thread. */
#pragma once

#include <gst/video/video.h>

#include "gst/core/mask-file.h"
#include "gst/core/placement.h"
#include "gst/core/session.h"

typedef enum {
  GST_CUDA_VISION_CALIBRATE_ONCE,
  GST_CUDA_VISION_CALIBRATE_CONTINUOUS,
  GST_CUDA_VISION_CALIBRATE_OFF,
} GstCudaVisionCalibrate;

typedef enum {
  GST_CUDA_VISION_CANVAS_AUTO,
  GST_CUDA_VISION_CANVAS_PERSPECTIVE,
  GST_CUDA_VISION_CANVAS_CYLINDRICAL,
  GST_CUDA_VISION_CANVAS_EQUIRECTANGULAR,
} GstCudaVisionCanvasProjection;

/* One sink pad at one moment. All pointers are borrowed. */
typedef struct {
  GstPad *pad; /* NULL if there is none with this number */

  gboolean is_by_hand; /* a matrix or a quad is set */
  GstCudaVisionPlacement placement;
  GstCudaVisionMaskFile *mask_file; /* or NULL */

  /* The frame is on the session's device. It is NULL, and the rest unset, while the camera has
   * none: it has not started, has stalled or has ended. */
  GstBuffer *frame;
  const GstVideoInfo *info;
  CuvSize size; /* of the visible region */
  CuvLensParams lens;
} GstCudaVisionStitchInput;

/* All that one output frame is made from. */
typedef struct {
  GstCudaVisionStitchInput input[CUV_MAX_CAMERAS]; /* by the pad's number */
  GstCudaVisionCalibrate calibrate;
  GstCudaVisionCanvasProjection projection;
  double seconds; /* since the output frame before; always finite, and 0 or more */
} GstCudaVisionStitchScene;

typedef struct GstCudaVisionPlacer GstCudaVisionPlacer;

/* Reads the rig's file if `location` is not NULL and the file exists. It allocates nothing on the
 * device, so it can be called when the element starts. Free it before the session closes. */
GstCudaVisionPlacer *gst_cuda_vision_placer_new (
    GstCudaVisionSession *session, const char *location, GError **error);
void gst_cuda_vision_placer_free (GstCudaVisionPlacer *placer);

/* Call it once for each output frame, before the two below. It calibrates if that is due, and then
 * writes the rig's file. A camera that cannot be placed is no error. */
gboolean gst_cuda_vision_placer_update (
    GstCudaVisionPlacer *placer, const GstCudaVisionStitchScene *scene, GError **error);

/* The output's size, in square pixels, that holds the whole view at the cameras' own resolution. It
 * is even and within CUV_MAX_SIZE. It changes only when a camera is placed for the first time, or a
 * property changes, and not when a camera stalls, leaves or is knocked. It is 0 x 0 until there has
 * been a frame. */
CuvSize gst_cuda_vision_placer_get_natural_size (const GstCudaVisionPlacer *placer);

/* Gives each camera's map for an output of any size. One that has no frame or no place gets all
 * zeros. While nothing changes, the bytes stay the same. An error names the pad and the property.
 */
gboolean gst_cuda_vision_placer_get_maps (GstCudaVisionPlacer *placer,
    const GstCudaVisionStitchScene *scene, const GstVideoInfo *output, CuvMap maps[CUV_MAX_CAMERAS],
    GError **error);
