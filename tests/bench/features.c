/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The input and the results of the detectors, in device memory. */
#include "tests/bench/bench.h"

Picture *
upload_frame (Bench *bench, GBytes *pixels, int width, int height)
{
  Picture *frame =
      picture_new (bench->device, GST_VIDEO_FORMAT_GRAY8, width, height, CUV_ALIGNMENT);
  const CuvChannel *luma = frame->image.channel;
  const CuvPlaneCopy upload = { luma->data, g_bytes_get_data (pixels, NULL), luma->pitch, width,
    width, height };

  MUST (cuv_copy (bench->stream, CUV_COPY_UPLOAD_PAGEABLE, &upload, 1, &error));
  return frame;
}

void
features_reserve (Bench *bench, Features *features, guint count, gsize descriptor_size)
{
  MUST (cuv_block_reserve (&features->keypoints, bench->device, CUV_MEMORY_DEVICE,
      count * sizeof (CuvKeypoint), &error));
  MUST (cuv_block_reserve (&features->descriptors, bench->device, CUV_MEMORY_DEVICE,
      count * descriptor_size * sizeof (float), &error));
  features->count = count;
}

void
features_clear (Features *features)
{
  g_clear_pointer (&features->keypoints, cuv_block_free);
  g_clear_pointer (&features->descriptors, cuv_block_free);
}
