/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The code that our metas share.
 *
 * All are GstCustomMetas that describe a frame's visible region, with coordinates relative to its
 * top left corner. Each records that region in its "picture-" fields, and is valid only while the
 * frame's geometry stays the same, except that a lens follows it (lens.h). The returned structures
 * belong to the buffer. */
#pragma once

#include <gst/video/video.h>

#include "cuda/geometry/mesh.h"

#define GST_CUDA_VISION_FEATURES_META_NAME "GstCudaVisionFeaturesMeta"
#define GST_CUDA_VISION_HOMOGRAPHY_META_NAME "GstCudaVisionHomographyMeta"
#define GST_CUDA_VISION_LENS_META_NAME "GstCudaVisionLensMeta"
#define GST_CUDA_VISION_WARP_META_NAME "GstCudaVisionWarpMeta"

#define GST_CUDA_VISION_N_METAS 4
extern const char *const gst_cuda_vision_custom_meta_names[GST_CUDA_VISION_N_METAS];

/* The features and homography metas hold arrays in device memory. A GstCustomMeta can neither tell
 * an encoder from a plain copy nor choose how it is serialised. So each of the two is followed on
 * its buffer by this private meta, which copies and sends it (register.c). */
#define GST_CUDA_VISION_ARRAYS_META_NAME "GstCudaVisionArraysMeta"

typedef struct {
  GstMeta meta;
  GstBuffer *buffer; /* the one that this meta is on */
  const char *name;  /* of the custom meta; interned */
} GstCudaVisionArraysMeta;

/* From 1.24 on, the first field of those two metas, with a NULL object. GStreamer does not
 * serialise a custom meta that has an object, so the arrays are not sent a second time as text. */
#define GST_CUDA_VISION_NO_TEXT_FIELD "no-text-serialization"

/* Returns the arrays meta of a custom meta, or NULL. One that an application has added with
 * gst_buffer_add_custom_meta() has none. */
GstCudaVisionArraysMeta *gst_cuda_vision_custom_meta_get_arrays (
    GstBuffer *buffer, GstCustomMeta *meta);

/* The reverse: returns the custom meta, or NULL if the application has removed or replaced it. */
GstCustomMeta *gst_cuda_vision_arrays_meta_get_owner (const GstCudaVisionArraysMeta *arrays);

/* Adds the meta `name` to a writable buffer, in place of any earlier one, and returns its fields.
 * The visible region is already recorded in them. */
GstStructure *gst_cuda_vision_custom_meta_add (
    GstBuffer *buffer, const char *name, const GstVideoInfo *info);

/* The same, but with a copy of the fields `from` and no others. */
GstStructure *gst_cuda_vision_custom_meta_set (
    GstBuffer *dst, const char *name, const GstStructure *from);

/* Records the visible region's corner, unless there is one, for a buffer whose caps are unknown. */
void gst_cuda_vision_custom_meta_record_corner (GstStructure *fields, GstBuffer *buffer);

/* Returns the region that the meta was made for. Missing fields are taken from `visible`. */
GstVideoRectangle gst_cuda_vision_custom_meta_get_region (
    const GstStructure *fields, GstVideoRectangle visible);

/* Returns the fields of the meta `name`, or NULL if it is absent or was made for another visible
 * region. Pass NULL for `info` if the buffer is not known to be video, which skips that check. */
const GstStructure *gst_cuda_vision_custom_meta_find (
    GstBuffer *buffer, const char *name, const GstVideoInfo *info);

/* Copies our metas to `dst`, which holds just the visible region of `src`. Their coordinates are
 * relative to that region, so they stay correct. */
void gst_cuda_vision_custom_meta_copy_cropped (
    GstBuffer *dst, GstBuffer *src, const GstVideoInfo *info);

/* Returns the buffer in the field `name`, without a new reference, or NULL. */
GstBuffer *gst_cuda_vision_custom_meta_peek_buffer (const GstStructure *fields, const char *name);

/* A field that is a GstValueArray of `count` doubles. Reading fails unless all are there and
 * finite. */
void gst_cuda_vision_custom_meta_set_doubles (
    GstStructure *fields, const char *name, const double *values, guint count);
gboolean gst_cuda_vision_custom_meta_get_doubles (
    const GstStructure *fields, const char *name, double *values, guint count);

/* The field "mesh", which is absent for no mesh. One that is not valid reads as none. */
void gst_cuda_vision_custom_meta_set_mesh (GstStructure *fields, const CuvMesh *mesh);
CuvMesh gst_cuda_vision_custom_meta_get_mesh (const GstStructure *fields);
