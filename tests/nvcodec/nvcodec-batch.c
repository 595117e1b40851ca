/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudabatchtensor with nvcodec's memory. nvcodec-traffic.c counts the copies of real decoders. */
#include "tests/batch/batch-rig.h"
#include "tests/support/nvcodec.h"

#define N_FRAMES 6
#define DECODED_FRAMES 40
#define DECODE "filesrc location=" DATA_DIR "/pattern.h264 ! h264parse ! nvh264dec"

/* nvcodec's upload takes no GRAY8. */
static Frame *
nv12_tile_new (int number, int index)
{
  g_autoptr (Frame) gray = stitch_tile_new (number, index);
  Frame *tile = frame_new_color (
      "NV12,framerate=25/1,colorimetry=1:4:0:0", TILE_WIDTH, TILE_HEIGHT, 0xff000000);

  frame_paste (tile, gray, 0, 0);
  return tile;
}

GST_START_TEST (test_any_mix_of_memory)
{
  g_autoptr (GstContext) context = __i__ ? nvcodec_new_context (NULL) : NULL;
  g_autoptr (StitchRig) rig = batch_rig_new ("", FALSE, 1);

  if (context)
    gst_element_set_context (rig->rig->pipeline, context);
  stitch_rig_link (rig, 1, THEIR_UPLOAD);
  for (int n = 0; n < N_FRAMES; n++) {
    g_autoptr (Frame) tile = nv12_tile_new (1, n);

    stitch_rig_push (rig, 0, n);
    stitch_rig_push_frame (rig, 1, tile, n);
  }
  for (int n = 0; n < N_FRAMES; n++) {
    g_autofree char *slots = g_strdup_printf ("0:%d 1:%d", n, n);

    batch_rig_expect (rig, slots);
  }
}
GST_END_TEST;

/* The appsink keeps every batch, and so every frame. */
GST_START_TEST (test_kept_frames_starve_no_decoder)
{
  g_autoptr (Rig) host = rig_new_with_source (DECODE " ! video/x-raw");
  g_autoptr (Rig) rig = rig_new_with_source (DECODE
      " name=decoder ! cudabatchtensor width=32 height=32 keep-frames=true batch-size=%d",
      __i__ ? DECODED_FRAMES : 1);
  g_autoptr (GPtrArray) batches =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_sample_unref);

  nvcodec_give_out_surfaces (rig, "decoder");
  while (batches->len < (__i__ ? 1 : DECODED_FRAMES))
    g_ptr_array_add (batches, rig_pull (rig, "sink"));
  for (int n = 0; n < DECODED_FRAMES; n++) {
    g_autoptr (Frame) expected = rig_pull_frame (host);

    frame_assert_sample (batch_get_slot (batches->pdata[__i__ ? 0 : n], __i__ ? n : 0).sample,
        expected, "a kept frame");
  }
}
GST_END_TEST;

/* Only the first two frames of the batch stay in nvcodec's memory. */
GST_START_TEST (test_waiting_frames_starve_no_decoder)
{
  g_autoptr (Rig) rig = rig_new_with_source (
      DECODE " name=decoder ! cudabatchtensor width=32 height=32 batch-size=%d", DECODED_FRAMES);

  nvcodec_give_out_surfaces (rig, "decoder");

  g_autoptr (GstSample) batch = rig_pull (rig, "sink");

  fail_unless_equals_int (batch_get_info (batch).count, DECODED_FRAMES);
}
GST_END_TEST;

GST_START_TEST (test_kept_frames_are_in_our_memory)
{
  g_autoptr (StitchRig) rig = batch_rig_new ("keep-frames=true", FALSE, 0);
  g_autoptr (Frame) tile = nv12_tile_new (0, 0);

  stitch_rig_link (rig, 0, THEIR_UPLOAD);
  stitch_rig_push_frame (rig, 0, tile, 0);

  g_autoptr (GstSample) batch = rig_pull (rig->rig, "sink");
  GstSample *kept = batch_get_slot (batch, 0).sample;

  fail_unless (gst_caps_features_contains (
      gst_caps_get_features (gst_sample_get_caps (kept), 0), "memory:CUDAVisionMemory"));
  fail_if (gst_memory_is_type (
      gst_buffer_peek_memory (gst_sample_get_buffer (kept), 0), "gst.cuda.memory"));
  frame_assert_sample (kept, tile, "a kept frame");
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  nvcodec_require (NULL);
  tcase_add_loop_test (quick, test_any_mix_of_memory, 0, 2);
  tcase_add_test (quick, test_kept_frames_are_in_our_memory);
  if (suite_can_run (gst_registry_check_feature_version (gst_registry_get (), "nvh264dec", 1, 0, 0),
          "nvcodec has no nvh264dec here")) {
    tcase_add_loop_test (quick, test_kept_frames_starve_no_decoder, 0, 2);
    tcase_add_test (quick, test_waiting_frames_starve_no_decoder);
  }
}
