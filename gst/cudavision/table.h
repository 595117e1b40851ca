/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The function table through which the public library calls the plugin, since the plugin exports
 * only its entry points. This header is not installed. */
#pragma once

#include "config.h"

#include "gst/cudavision/cudavision.h"

/* The table is stored as qdata of a GType, since types are global to the process and never freed.
 * The key contains the version, so the library finds only the table of its own release. */
#define GST_CUDA_VISION_TABLE_TYPE_NAME "GstCudaVisionAllocator"
#define GST_CUDA_VISION_TABLE_KEY "gst-cuda-vision-table-" VERSION

#define GST_CUDA_VISION_ERROR_DOMAIN "gst-cuda-vision-error-quark"

/* The library checks the arguments for NULL and for their type before it calls an entry. */
typedef struct {
  __typeof__ (gst_cuda_vision_read_features) *read_features;
  __typeof__ (gst_cuda_vision_read_homography) *read_homography;
  __typeof__ (gst_cuda_vision_view_new) *view_new;
  __typeof__ (gst_cuda_vision_view_begin) *view_begin;
  __typeof__ (gst_cuda_vision_view_end) *view_end;
  __typeof__ (gst_cuda_vision_view_free) *view_free;
  __typeof__ (gst_cuda_vision_wrap_frame) *wrap_frame;
  __typeof__ (gst_cuda_vision_read_warp) *read_warp;
  __typeof__ (gst_cuda_vision_warp_points) *warp_points;
  __typeof__ (gst_cuda_vision_warp_boxes) *warp_boxes;
  __typeof__ (gst_cuda_vision_read_lens) *read_lens;
  __typeof__ (gst_cuda_vision_attach_meta) *attach_meta;
  __typeof__ (gst_cuda_vision_read_batch) *read_batch;
  __typeof__ (gst_cuda_vision_read_slot) *read_slot;
  __typeof__ (gst_cuda_vision_add_region) *add_region;
} GstCudaVisionTable;
