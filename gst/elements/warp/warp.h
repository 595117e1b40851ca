/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCudaVisionWarp, which is cudawarpperspective. A subclass inherits its properties and geometry,
 * and replaces the output frame by a buffer of its own kind. */
#pragma once

#include "cuda/render/warp/tensor.h"
#include "gst/core/filter.h"
#include "gst/core/scope.h"
#include "gst/core/orientation.h"
#include "gst/elements/elements.h"
#include "gst/elements/warp/properties.h"

#define GST_TYPE_CUDA_VISION_WARP (gst_cuda_vision_warp_get_type ())
#define GST_CUDA_VISION_WARP(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CUDA_VISION_WARP, GstCudaVisionWarp)
#define GST_CUDA_VISION_WARP_CLASS(klass) \
  G_TYPE_CHECK_CLASS_CAST (klass, GST_TYPE_CUDA_VISION_WARP, GstCudaVisionWarpClass)
#define GST_CUDA_VISION_WARP_GET_CLASS(object) \
  G_TYPE_INSTANCE_GET_CLASS (object, GST_TYPE_CUDA_VISION_WARP, GstCudaVisionWarpClass)

typedef struct {
  GstCudaVisionFilter parent;

  /*< private >*/

  /* Under the object lock. */
  GstCudaVisionWarpProperties properties;
  GstCudaVisionWarpSettings settings; /* a copy from the end of the last g_object_set() */
  CuvMap map;                         /* of the latest frame */
  CuvMesh mesh;                       /* of that map */
  gboolean has_map;

  /* For the streaming thread. */
  GstCudaVisionSteering steering; /* zeros without use-meta */
  GstCudaVisionOrientation orientation;
  CuvDirection turn; /* what video-direction stands for at present */
  GstCudaVisionLastPlacement last_good;
  CuvLensCache lens_cache;
  gboolean warned_of_horizon;
  CuvBlock *scratch, *mesh_memory;
} GstCudaVisionWarp;

/* Both hooks run in the streaming thread. Whatever the output is, parent.out.info must give its
 * size and pixel aspect ratio, and the format that is closest to it. */
typedef struct {
  GstCudaVisionFilterClass parent_class;

  /* Returns a writable buffer for one output. */
  GstBuffer *(*acquire_output) (GstCudaVisionWarp *warp, GError **error);

  /* Opens that buffer for writing, and describes it. *store starts as CUV_STORE_LEVELS. */
  CuvImage (*open_output) (
      GstCudaVisionWarp *warp, GstCudaVisionScope *scope, GstBuffer *output, CuvStore *store);
} GstCudaVisionWarpClass;

/* The publish function of live.h. A subclass that has its own calls this from it. */
void gst_cuda_vision_warp_publish (GstObject *warp, GError **error);

/* The format that the properties of a cudawarptensor give. */
CuvTensorFormat gst_cuda_vision_warp_tensor_get_format (GstCudaVisionWarp *warp);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaVisionWarp, gst_object_unref)
