/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a sample's batch meta through the C API. A missing one fails the test. */
#pragma once

#include <gst/check/gstcheck.h>
#include <gst/cudavision/cudavision.h>

static inline GstCudaVisionBatchInfo
batch_get_info (GstSample *batch)
{
  GstCudaVisionBatchInfo info;

  fail_unless (gst_cuda_vision_read_batch (gst_sample_get_buffer (batch), &info, NULL));
  return info;
}

static inline GstCudaVisionSlotInfo
batch_get_slot (GstSample *batch, guint index)
{
  GstCudaVisionSlotInfo slot;

  fail_unless (gst_cuda_vision_read_slot (gst_sample_get_buffer (batch), index, &slot, NULL));
  return slot;
}
