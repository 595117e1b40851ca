/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plugin's side of the public API. gst/cudavision/cudavision.h documents each function. */
#pragma once

#include "cuda/geometry/map.h"
#include "gst/cudavision/cudavision.h"

/* Publishes the function table for libgstcudavision. Call it once, when the plugin loads. */
void gst_cuda_vision_api_register (void);

void gst_cuda_vision_api_describe_warp (GstCudaVisionWarpInfo *warp, const CuvMap *map);

/* Each implements the public function without "api_" in its name. */
__typeof__ (gst_cuda_vision_attach_meta) gst_cuda_vision_api_attach_meta;
__typeof__ (gst_cuda_vision_read_batch) gst_cuda_vision_api_read_batch;
__typeof__ (gst_cuda_vision_read_slot) gst_cuda_vision_api_read_slot;
__typeof__ (gst_cuda_vision_add_region) gst_cuda_vision_api_add_region;
__typeof__ (gst_cuda_vision_view_new) gst_cuda_vision_api_view_new;
__typeof__ (gst_cuda_vision_view_begin) gst_cuda_vision_api_view_begin;
__typeof__ (gst_cuda_vision_view_end) gst_cuda_vision_api_view_end;
__typeof__ (gst_cuda_vision_view_free) gst_cuda_vision_api_view_free;
__typeof__ (gst_cuda_vision_warp_points) gst_cuda_vision_api_warp_points;
__typeof__ (gst_cuda_vision_warp_boxes) gst_cuda_vision_api_warp_boxes;
__typeof__ (gst_cuda_vision_wrap_frame) gst_cuda_vision_api_wrap_frame;
