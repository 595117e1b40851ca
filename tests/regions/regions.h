/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames with regions, and the tensors that are cropped from them. */
#pragma once

#include <gst/cudavision/cudavision.h>
#include <math.h>

#include "tests/support/batch-meta.h"
#include "tests/support/rig.h"
#include "tests/support/suite.h"

/* A tensor whose slots have the layout of RGB frames without padding. */
#define RGB_TENSOR "dtype=uint8 layout=nhwc"

/* It takes negative corners as detectors store them. */
static inline GstVideoRegionOfInterestMeta *
regions_add (GstSample *sample, const char *label, GstVideoRectangle box)
{
  return gst_buffer_add_video_region_of_interest_meta (
      gst_sample_get_buffer (sample), label, box.x, box.y, box.w, box.h);
}

static inline GstSample *
regions_sample_new (const Frame *frame, const GstVideoRectangle *boxes, int count)
{
  GstSample *sample = frame_to_sample (frame, &(Layout){ 8, FALSE });

  for (int i = 0; i < count; i++)
    regions_add (sample, "face", boxes[i])->id = 100 + i;
  return sample;
}

static inline GstSample *
regions_process (Rig *rig, const Frame *frame, const GstVideoRectangle *boxes, int count)
{
  g_autoptr (GstSample) sample = regions_sample_new (frame, boxes, count);

  return rig_process_sample (rig, sample);
}

static inline Frame *
regions_process_frame (Rig *rig, const Frame *frame, const GstVideoRectangle *boxes, int count)
{
  g_autoptr (GstSample) sample = regions_process (rig, frame, boxes, count);

  return frame_new_from_sample (sample);
}

static inline gboolean
box_contains (GstVideoRectangle box, int x, int y)
{
  return x >= box.x && y >= box.y && x - box.x < box.w && y - box.y < box.h;
}

static inline Frame *
slot_new_frame (GstSample *tensor, int index, int width, int height)
{
  const gsize size = 3 * (gsize) width * height;
  g_autofree guint8 *bytes = g_malloc (size);
  Frame *frame = frame_new ("RGB", width, height);

  fail_unless_equals_int (
      gst_buffer_extract (gst_sample_get_buffer (tensor), index * size, bytes, size), size);
  FOR_EACH_SAMPLE (frame, c, x, y)
    *frame_at (frame, c, x, y) = bytes[3 * (y * width + x) + c];
  return frame;
}

static inline void
slot_assert_near (GstSample *tensor, int index, const Frame *expected, const char *what)
{
  g_autoptr (Frame) slot =
      slot_new_frame (tensor, index, expected->info.width, expected->info.height);

  frame_assert_near (slot, expected, 1, what);
}

/* Asserts that a point of the slot shows that point of the frame. */
static inline void
slot_assert_shows (GstSample *tensor, int index, double slot_x, double slot_y, double x, double y)
{
  const GstCudaVisionSlotInfo slot = batch_get_slot (tensor, index);
  double point[2] = { slot_x, slot_y };

  fail_unless (gst_cuda_vision_warp_points (&slot.warp, GST_CUDA_VISION_TO_INPUT, point, 1, NULL));
  fail_unless (hypot (point[0] - x, point[1] - y) < 0.01, "slot %d shows %g,%g, not %g,%g", index,
      point[0], point[1], x, y);
}
