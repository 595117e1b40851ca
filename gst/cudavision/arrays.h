/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The function table through which the Python extension runs the plugin's work on arrays. It is
 * found as table.h's is, and is not installed either.
 *
 * Any thread may call any function. The caller has checked the arrays' shapes, types and devices.
 * Errors are in the domain GST_CUDA_VISION_ERROR. */
#pragma once

#include "cuda/common/array.h"
#include "gst/cudavision/table.h"

#define GST_CUDA_VISION_ARRAY_TABLE_KEY "gst-cuda-vision-array-table-" VERSION

typedef struct {
  CuvArray items;
  gint device_id;    /* an array of GST_CUDA_VISION_DEVICE_CPU is contiguous */
  GstBuffer *buffer; /* that holds it in our memory, or NULL; its work is then ordered by events */
} GstCudaVisionArray;

/* A call's device, stream and allocator. Scratch memory is borrowed, so a call allocates nothing
 * and keeps nothing, and a CUDA graph can capture it. */
typedef struct {
  gint device_id;
  gpointer stream;

  /* Gives memory that work on the stream may use until the call returns, or FALSE. */
  gboolean (*lend) (gpointer lender, gsize size, GstCudaVisionArray *memory);
  gpointer lender;
} GstCudaVisionPlace;

/* A sample, or an array as in cuda/render/array/array.h. */
typedef struct {
  GstSample *sample;
  GstCudaVisionArray array;
  gboolean is_planar, is_bgr;
  const GstStructure *lens; /* NULL, or valid fields of a lens meta, in place of a sample's own */
} GstCudaVisionPicture;

/* The properties of cudawarptensor, as plain data. */
typedef struct GstCudaVisionOptions GstCudaVisionOptions;

/* The geometry that may differ from call to call. Each part may be NULL. */
typedef struct {
  const gdouble *matrix;
  const gchar *src_quad, *dst_quad;
} GstCudaVisionGeometry;

/* Regions as in cuda/render/batch/regions.h. */
typedef struct {
  gint kind;
  GstCudaVisionArray points;
  const gdouble *template_points;
  gdouble margin;

  /* For points on a GPU: GST_CUDA_VISION_CROP_RECORD_BYTES there for each region. */
  GstCudaVisionArray records;
} GstCudaVisionCrops;

#define GST_CUDA_VISION_CROP_RECORD_BYTES 36
#define GST_CUDA_VISION_MAX_LANDMARKS 128

typedef struct {
  gdouble box[4], angle;
  GQuark label;
  gint id;
  guint n_landmarks;
  gdouble landmarks[2 * GST_CUDA_VISION_MAX_LANDMARKS];
} GstCudaVisionRegionInfo;

typedef struct {
  /* The device that GST_CUDA_VISION_BACKEND chooses. *fallback says why "auto" took the CPU. */
  gboolean (*find_default_device) (gint *device_id, GError **fallback, GError **error);
  GstBuffer *(*allocate) (gint device_id, gsize size, GError **error);

  /* Later work on the stream `to` waits for what is now queued on `from`. */
  gboolean (*hand_over) (gint device_id, gpointer from, gpointer to, GError **error);

  /* Copies a picture that is an array. A copy to the host is complete on return. */
  gboolean (*copy) (const GstCudaVisionPlace *place, const GstCudaVisionPicture *dst,
      const GstCudaVisionPicture *src, GError **error);

  /* The same into (H, W, C) of 8 bits on the device, as the detectors need. */
  gboolean (*reduce_to_levels) (const GstCudaVisionPlace *place, const GstCudaVisionPicture *dst,
      const GstCudaVisionPicture *src, GError **error);

  /* Copies the visible region of a frame in any memory, on the default stream of a device. */
  gboolean (*copy_frame) (
      gint device_id, GstBuffer *dst, GstBuffer *src, const GstVideoInfo *info, GError **error);
  GstBuffer *(*import_frame) (gint device_id, GstBuffer *frame, GstCaps *caps, GError **error);

  /* The result holds the GstCudaVisionOptions of a cudawarptensor that has never started. */
  GBytes *(*read_options) (GstElement *element, GError **error);

  gboolean (*warp) (const GstCudaVisionPlace *place, const GstCudaVisionOptions *options,
      const GstCudaVisionGeometry *geometry, const GstCudaVisionPicture *dst,
      const GstCudaVisionPicture *src, GError **error);

  /* A tensor has the options' format, is contiguous, and has a slot and a warp for each input. */
  gboolean (*to_tensor) (const GstCudaVisionPlace *place, const GstCudaVisionOptions *options,
      const GstCudaVisionGeometry *geometry, const GstCudaVisionArray *tensor,
      const GstCudaVisionPicture *pictures, GstCudaVisionWarpInfo *warps, GError **error);

  /* If the regions stay on a GPU, it sets *cropping and not `warps`. describe_crops() then makes
   * the warps from the downloaded records. */
  gboolean (*crop) (const GstCudaVisionPlace *place, const GstCudaVisionOptions *options,
      const GstCudaVisionCrops *crops, const GstCudaVisionArray *tensor,
      const GstCudaVisionPicture *picture, GstCudaVisionWarpInfo *warps, GBytes **cropping,
      GError **error);
  void (*describe_crops) (
      gconstpointer cropping, gconstpointer records, gsize count, GstCudaVisionWarpInfo *warps);

  /* Takes keypoints on the host and contiguous descriptors. Gives each keypoint of
   * the first set the index of its match in the second, or -1. */
  gboolean (*match) (const GstCudaVisionPlace *place, const GstCudaVisionKeypoint *keypoints[2],
      const GstCudaVisionArray descriptors[2], gdouble ratio, gint32 *matches, GError **error);

  /* Returns an array of GstCudaVisionRegionInfo, in the visible region's coordinates. */
  GArray *(*read_regions) (GstBuffer *buffer);
} GstCudaVisionArrayTable;
