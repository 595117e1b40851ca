/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCudaVisionBatchMeta, a GstCustomMeta that says what each slot of a tensor shows. Its slots are
 * one shared array, since a structure for each would cost more than the kernel. */
#pragma once

#include <gst/video/video.h>

#include "cuda/placement/direction.h"
#include "cuda/geometry/locate.h"

#define GST_CUDA_VISION_BATCH_META_NAME "GstCudaVisionBatchMeta"

/* The fields are those of GstCudaVisionSlotInfo. */
typedef struct {
  int pad, region;
  GQuark label;
  int id;
  GstClockTime pts;
  GstSample *sample;
  CuvMap map;
} GstCudaVisionSlot;

void gst_cuda_vision_batch_meta_register (void);

/* An empty array of slots, which owns their samples. */
GArray *gst_cuda_vision_slots_new (guint capacity);

/* Adds the meta to a writable buffer. The slots must not change afterwards. */
void gst_cuda_vision_batch_meta_add (GstBuffer *buffer, GArray *slots, guint size);

/* Returns the slots, which belong to the meta, or NULL. */
const GArray *gst_cuda_vision_batch_meta_get (GstBuffer *buffer, guint *size);

/* A sample has no tags, so the orientation of a kept frame goes into its info structure. */
GstSample *gst_cuda_vision_slot_sample_new (
    GstBuffer *frame, GstCaps *caps, const GstSegment *segment, CuvDirection orientation);
CuvDirection gst_cuda_vision_slot_sample_get_orientation (GstSample *sample);
