/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Caps: the formats, the three kinds of memory that caps can name, and choices among them. */
#pragma once

#include <gst/video/video.h>

#include "gst/cudavision/cudavision.h"

/* The memory that a caps feature names. The values are bits, so that they also make sets. */
typedef enum {
  GST_CUDA_VISION_CAPS_OURS = 1 << 0,
  GST_CUDA_VISION_CAPS_NVCODEC = 1 << 1,
  GST_CUDA_VISION_CAPS_SYSTEM = 1 << 2,
} GstCudaVisionCapsMemory;

#define GST_CUDA_VISION_CAPS_ANY_DEVICE (GST_CUDA_VISION_CAPS_OURS | GST_CUDA_VISION_CAPS_NVCODEC)
#define GST_CUDA_VISION_CAPS_ANY_MEMORY \
  (GST_CUDA_VISION_CAPS_ANY_DEVICE | GST_CUDA_VISION_CAPS_SYSTEM)

/* Caps for device frames in the formats that the kernels take. */
GstCaps *gst_cuda_vision_caps_new_for_kernels (void);

/* Caps for frames in any memory, in those formats and in all that nvcodec carries. */
GstCaps *gst_cuda_vision_caps_new_for_copies (void);

/* The part of the kernels' caps that is preferred wherever there is a choice. */
GstCaps *gst_cuda_vision_caps_new_for_common_formats (void);

/* Whether the caps allow raw video of that format, in any memory. */
gboolean gst_cuda_vision_caps_have_format (const GstCaps *caps, const char *format);

GstCudaVisionCapsMemory gst_cuda_vision_caps_get_memory (const GstCaps *caps, guint index);

/* Adds a copy of `structure` for each memory of a set. Takes `caps` and returns them. */
GstCaps *gst_cuda_vision_caps_add (GstCaps *caps, const GstStructure *structure, guint memories);

/* These narrow *caps to other caps, to a memory, or to fields given as to gst_structure_set(),
 * unless that would leave nothing. They return FALSE in that case. */
gboolean gst_cuda_vision_caps_narrow (GstCaps **caps, GstCaps *preferred);
void gst_cuda_vision_caps_prefer_memory (GstCaps **caps, GstCudaVisionCapsMemory memory);
gboolean gst_cuda_vision_caps_prefer (
    GstCaps **caps, const char *field, ...) G_GNUC_NULL_TERMINATED;

/* If `offered` is one kind of video, returns the reason why `supported` does not take it.
 * Otherwise it returns NULL. */
char *gst_cuda_vision_caps_explain_refusal (const GstCaps *offered, const GstCaps *supported);

/* Returns `caps` without the formats that nvcodec's memory cannot have, such as gray. */
GstCaps *gst_cuda_vision_caps_keep_allocatable (GstCaps *caps);

/* Adds each structure once more, with the feature for overlay compositions. Takes `caps`. */
GstCaps *gst_cuda_vision_caps_allow_compositions (GstCaps *caps);
