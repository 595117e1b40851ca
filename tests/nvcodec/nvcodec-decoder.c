/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames from nvh264dec reach the warp without leaving the GPU. */
#include "tests/support/detector.h"
#include "tests/support/nvcodec.h"
#include "tests/support/suite.h"
#include "tests/support/warp-rig.h"

/* More frames than the decoder has surfaces, so that holding on to them stalls the test. */
#define N_FRAMES 40
#define DECODE "filesrc location=" DATA_DIR "/pattern.h264 ! h264parse ! nvh264dec"

GST_START_TEST (test_decoder_feeds_the_warp)
{
  const char *download = __i__ ? THEIR_DOWNLOAD : DOWNLOAD;
  g_autoptr (Rig) direct =
      rig_new_with_source (DECODE " ! cudawarpperspective name=warp ! %s ! video/x-raw", download);
  g_autoptr (Rig) host = rig_new_with_source (DECODE " ! video/x-raw");
  g_autoptr (Rig) uploaded = warp_rig_new ("", 320, 240);

  g_print ("%s\n", direct->description);
  warp_rig_set (direct, &warp_keystone);
  warp_rig_set (uploaded, &warp_keystone);
  for (int n = 0; n < N_FRAMES; n++) {
    g_autoptr (Frame) decoded = rig_pull_frame (host), out = rig_pull_frame (direct);
    g_autoptr (Frame) expected = rig_process_frame (uploaded, decoded);
    g_autofree char *what = g_strdup_printf ("frame %d, against the route through the host", n);

    nvcodec_assert_input (direct, "warp");
    frame_assert_near (out, expected, 0, what);
    warp_assert_right (out, decoded, &warp_keystone);
  }
}
GST_END_TEST;

static const char *const filters[] = {
  "cudawarpperspective matrix=1,0.1,3,0,1,2,0,0.0002,1",
  DETECTOR " ! cudavisionoverlay",
  DETECTOR " ! cudahomography mode=previous ! "
           "cudastabilize look-ahead=0.5 ! cudawarpperspective use-meta=true",
};

#define CONVERT "cudaconvert ! video/x-raw(memory:CUDAMemory),format=RGBA ! "

/* The queue lets the decoder run ahead. The expected frames pass through the host at each step. */
GST_START_TEST (test_between_decoder_and_converter)
{
  const char *filter = filters[__i__ / 2];
  g_autoptr (Rig) direct = rig_new_with_source (
      DECODE " name=decoder ! %s ! queue ! " CONVERT THEIR_DOWNLOAD " ! video/x-raw", filter);
  g_autoptr (Rig) host = rig_new_with_source (DECODE " ! video/x-raw ! " UPLOAD " ! %s ! " DOWNLOAD
                                                     " ! video/x-raw ! " THEIR_UPLOAD
                                                     " ! " CONVERT THEIR_DOWNLOAD " ! video/x-raw",
      filter);

  if (__i__ % 2)
    nvcodec_give_out_surfaces (direct, "decoder");
  for (int n = 0; n < N_FRAMES; n++) {
    g_autoptr (Frame) out = rig_pull_frame (direct), expected = rig_pull_frame (host);
    g_autofree char *what = g_strdup_printf ("frame %d of %s", n, filter);

    frame_assert_near (out, expected, 0, what);
  }
}
GST_END_TEST;

void
suite_add_tests (TCase *quick, TCase *heavy)
{
  nvcodec_require ("nvh264dec");
  tcase_add_loop_test (quick, test_decoder_feeds_the_warp, 0, 2);
  if (gst_registry_check_feature_version (gst_registry_get (), "cudaconvert", 1, 0, 0))
    tcase_add_loop_test (quick, test_between_decoder_and_converter, 0, 2 * G_N_ELEMENTS (filters));
}
